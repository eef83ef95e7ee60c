"""The same arrays in .npz, MATLAB v5 and MATLAB v7.3 files."""

import zipfile

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from boundcalc.core.errors import InputError
from boundcalc.signals import load

U = np.arange(60.0).reshape(4, 5, 3)
Y = -np.arange(20, dtype=np.float32).reshape(4, 5, 1)
SMOOTH = np.sin(np.arange(50)[:, None] * 2.0 + 0.05 * np.arange(40))  # 50 samples of 40 steps


def save_v73(path, variables):
    """As MATLAB does: axes reversed, at least two of them, text as UTF-16, behind a 512-byte header."""

    def fill(group, variables):
        for name, value in variables.items():
            if isinstance(value, dict):
                fill(group.create_group(name), value)
                continue
            text = isinstance(value, str)
            array = np.atleast_2d(np.array([ord(c) for c in value], np.uint16) if text else value)
            group[name] = array.T
            matlab_class = "char" if text else "single" if array.dtype == np.float32 else "double"
            group[name].attrs["MATLAB_class"] = np.bytes_(matlab_class)

    with h5py.File(path, "w", userblock_size=512) as file:
        fill(file, variables)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


WRITERS = {
    "a.npz": lambda path, variables: np.savez(path, **variables),
    "v5.MAT": lambda path, variables: savemat(path, variables, appendmat=False, do_compression=True),
    "v73.mat": save_v73,
}


@pytest.fixture(params=WRITERS)
def read(request, tmp_path):
    def read(variables, **options):
        WRITERS[request.param](tmp_path / request.param, variables)
        return load(tmp_path / request.param, **options)

    return read


@pytest.mark.parametrize(
    "step", [{"dt": 0.01}, {"dt": np.float32(0.01)}, {"Fs": 100}, {"t": 0.01 * np.arange(5), "dt": 0.01}]
)
def test_arrays_keep_their_axes_and_types(read, step):
    data = read({"u": U, "y": Y[:, :, 0], "T": 10.0, "note": "rig 2", "modes": np.eye(3), **step})
    np.testing.assert_array_equal(data.u, U, strict=True)
    np.testing.assert_array_equal(data.y, Y, strict=True)
    assert data.dt == 0.01


@pytest.mark.parametrize(
    ("variables", "options", "expected"),
    [
        ({"u": U[0, :, 0]}, {}, U[:1, :, :1]),
        ({"acc": U[0, :, :1]}, {}, U[:1, :, :1]),
        ({"u": U[:, :, 0]}, {}, U[:, :, :1]),
        ({"u": SMOOTH}, {}, SMOOTH[:, :, None]),
        ({"u": U[0], "y": Y[0]}, {}, U[:1]),
        ({"u": U[0], "y": U[0, :, :2], "t": np.arange(5)}, {}, U[:1]),
        ({"u": U[0], "t": np.arange(3)}, {}, U[0][:, :, None]),
        ({"u1": U[:, :, 0], "u2": U[:, :, 1:]}, {}, U),
        ({"u": U[:, :, 0].T, "layout": "steps,samples"}, {}, U[:, :, :1]),
        ({"u": U.transpose(1, 2, 0)}, {"layout": "steps, channels, samples"}, U),
        ({"force": U, "disp": Y}, {"inputs": "force", "targets": "disp"}, U),
    ],
)
def test_layouts(read, variables, options, expected):
    np.testing.assert_array_equal(read(variables, dt=1, **options).u, expected, strict=True)


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"u": U}, "does not state its time step"),
        ({"u": U[0], "dt": 1}, r"ambiguous.*shape \(5, 3\).*layout = 'samples,steps'"),
        ({"u": SMOOTH.T, "dt": 1}, "ambiguous.*down its columns"),
        ({"u": U[:, :, 0], "t": np.arange(4)}, "ambiguous"),
        ({"force": U, "disp": Y, "dt": 1}, "ambiguous.*Name the inputs u"),
        ({"u": U, "y": Y[:3], "dt": 1}, "disagree on the number of samples or steps"),
        ({"u": U, "t": np.arange(4)}, "'t' has 4 times.*has 5 steps"),
        ({"u": U, "t": [0, 1, 2, 4, 5]}, r"t\[3\].*uneven"),
        ({"u": U, "t": np.arange(5), "dt": 2}, "different steps"),
        ({"u": np.where(U == 17, np.nan, U), "dt": 1}, r"u\[1, 0, 2\].*is nan"),
        ({"u": U * 1j, "dt": 1}, "real numbers"),
        ({"u": U[..., None] * [1, 2], "dt": 1}, r"has shape \(4, 5, 3, 2\)"),
        ({"u": "words", "dt": 1}, "not an array of numbers"),
        ({"u": U, "dt": [1, 2]}, "must be one number"),
        ({"u": U, "dt": -1}, "above zero"),
        ({"dt": 1}, "has no input"),
    ],
)
def test_bad_arrays_name_the_file_and_the_cause(read, variables, message):
    with pytest.raises(InputError, match=rf"\.(npz|mat|MAT).*{message}"):
        read(variables)


@pytest.mark.parametrize("name", ["v5.MAT", "v73.mat"])
def test_the_fields_of_a_struct_are_variables(tmp_path, name):
    WRITERS[name](tmp_path / name, {"data": {"u": U, "y": Y, "dt": 0.5}})
    data = load(tmp_path / name)
    assert (data.u.tolist(), data.y.tolist(), data.dt) == (U.tolist(), Y.tolist(), 0.5)


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("share", [0, 0.1, 0.7])
def test_a_file_cut_short_is_refused(tmp_path, name, share):
    path = tmp_path / name
    WRITERS[name](path, {"dt": 1, "u": SMOOTH})
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        load(path)


def test_pickles_are_never_opened(tmp_path):
    class LeavesAMark:
        def __reduce__(self):
            return (tmp_path / "mark").touch, ()

    np.savez(tmp_path / "a.npz", u=np.array([LeavesAMark()]), dt=1)
    with pytest.raises(InputError, match="not an array of numbers"):
        load(tmp_path / "a.npz")
    np.savez(tmp_path / "a.npz", u=U, y=None, dt=1, extra=np.array([LeavesAMark()]))
    assert load(tmp_path / "a.npz").y is None
    assert not (tmp_path / "mark").exists()


def test_other_files_are_never_opened(tmp_path):
    (tmp_path / "other").write_bytes(bytes(80))
    with h5py.File(tmp_path / "a.mat", "w") as file:
        file.create_dataset("u", (10, 1), "f8", external=[(tmp_path / "other", 0, 80)])
    with pytest.raises(InputError, match="link to another file"):
        load(tmp_path / "a.mat", dt=1)


def test_an_array_larger_than_memory_is_refused_before_it_is_read(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("u.npy", "w") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "<f8", "fortran_order": False, "shape": (10**7,) * 2}
        )
    with pytest.raises(InputError, match=r"would take 800,000\.0 GB"):
        load(tmp_path / "a.npz", dt=1)
