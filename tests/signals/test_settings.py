"""Units and times that stand beside a signal belong to that signal, and to no other."""

from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from boundcalc.core.errors import InputError
from boundcalc.signals import load

WAVE, COUNT = np.sin(np.arange(20)), np.arange(20)
BOTH = {"inputs": "Base/data", "targets": "Roof/data"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def as_matlab(tree):
    savemat("a.mat", tree)
    return "a.mat"


def as_hdf5(tree):
    """Texts and single numbers become attributes."""

    def fill(group, members):
        for name, value in members.items():
            if isinstance(value, dict):
                fill(group.create_group(name), value)
            else:
                (group if np.ndim(value) else group.attrs)[name] = value

    with h5py.File("a.h5", "w") as file:
        fill(file, tree)
    return "a.h5"


either_format = pytest.mark.parametrize("save", [as_matlab, as_hdf5])


def channels(base, roof, **common):
    return {"Base": {"data": WAVE, **base}, "Roof": {"data": -WAVE, **roof}, **common}


@either_format
@pytest.mark.parametrize(
    ("tree", "units"),
    [
        (channels({"units": "g"}, {"units": "mm"}), ("g", "mm")),
        (channels({"unit": "g"}, {}), ("g", "")),
        (channels({}, {"Unit": "mm"}), ("", "mm")),
        (channels({}, {"data_unit": "mm"}), ("", "mm")),
        (channels({}, {"units": "mm"}, units="g"), ("g", "mm")),
        (channels({}, {}, units="SI"), ("", "")),
    ],
)
def test_each_channel_has_the_unit_nearest_to_it(save, tree, units):
    data = load(save(tree), dt=1, **BOTH)
    assert data.input_units + data.target_units == units


@either_format
def test_channels_in_structs_are_found_again(save):
    file = save(channels({"time": COUNT / 4}, {"time": COUNT / 4}))
    first = load(file, **BOTH)
    assert first.input_names + first.target_names == ("Base.data", "Roof.data")
    with pytest.raises(InputError, match=r"step of 0\.25"):
        load(file, like=first, dt=1)
    again = load(file, like=first)
    assert np.array_equal([again.u.ravel(), again.y.ravel()], [WAVE, -WAVE])


@either_format
@pytest.mark.parametrize(
    ("roof", "message"),
    [({"time": COUNT / 50}, "different steps"), ({"time": 0.01 + COUNT / 100}, "start at different times")],
)
def test_a_target_with_other_times_is_refused(save, roof, message):
    file = save(channels({"time": COUNT / 100}, roof))
    with pytest.raises(InputError, match=message):
        load(file, **BOTH)
    assert load(file, time="none", dt=2, **BOTH).dt == 2


@either_format
def test_the_same_times_may_come_in_two_units(save):
    tree = channels({"time": COUNT / 100}, {"time": COUNT * 10, "time_unit": "ms"})
    assert load(save(tree), **BOTH).dt == 0.01


@either_format
@pytest.mark.parametrize(
    "stated",
    [
        {"dt": 10, "dt_unit": "ms"},
        {"Ts": 10, "TimeUnit": "milliseconds"},
        {"sample_rate": 0.1, "sample_rate_units": "kHz"},
        {"fs": 100, "time_unit": "ms"},
        {"dt_s": 0.01, "time_unit": "ms"},
        {"time": COUNT * 10, "time_units": "ms"},
        {"t": COUNT * 10, "time_unit": "ms", "units": "kN"},
        {"time": 1_700_000_000 * 10**9 + COUNT * 10**7, "time_unit": "ns"},
    ],
)
def test_a_unit_of_time_beside_the_step_or_the_times(save, stated):
    assert load(save({"u": WAVE, "y": WAVE, **stated})).dt == 0.01


def write(name, header, times):
    Path(name).write_text(header + "\n" + "".join(f"{time},{k}\n" for k, time in enumerate(times)))
    return name


@pytest.mark.parametrize("form", ["{}", "12:00:0{}", "2024-01-31T12:00:0{}"])
def test_a_pair_of_files_must_start_together(form):
    def pair(shift):
        names = {"run_input.csv": 0, "run_output.csv": shift}
        return [write(n, "t,x", [form.format(k + own) for k in range(5)]) for n, own in names.items()]

    assert load(pair(0)).dt == 1
    with pytest.raises(InputError, match="start at different times"):
        load(pair(1))
    assert load(pair(1), time="none", dt=1).y.ravel().tolist() == [0, 1, 2, 3, 4]


def test_rows_choose_an_even_stretch():
    times = [0, 0.5, 1, 1.5, 2.5, 3, 3.5]
    for file in (write("a.csv", "t,u", times), as_matlab({"t": times, "u": np.arange(7.0)})):
        for rows, kept in {":4": [0, 1, 2, 3], "-3:": [4, 5, 6]}.items():
            data = load(file, rows=rows)
            assert (data.dt, data.u.ravel().tolist()) == (0.5, kept)
        with pytest.raises(InputError, match=r"(line 6|t\[4\]).*uneven"):
            load(file, rows="1:")


def test_a_time_of_day_may_pass_midnight():
    assert load(write("a.csv", "time,u", ["23:59:59.0", "23:59:59.5", "00:00:00.0", "00:00:00.5"])).dt == 0.5


@pytest.mark.parametrize(
    "title", ["Sample rate: 6000 samples/min", "dt = 10 x 10^-3 s", "dt = 1.0*10**-2", "fs = 0.1 samples/ms"]
)
def test_a_factor_or_a_slower_unit_in_the_title(title):
    assert load(write("a.csv", f"{title}\ny,u", [3, 1, 2])).dt == pytest.approx(0.01, rel=1e-12)


@pytest.mark.parametrize(("rate", "rows"), [("1.000", "0,5;1\n0,25;2\n"), ("1,000", "0.5;1\n0.25;2\n")])
def test_a_rate_with_two_readings_is_asked_about(rate, rows):
    Path("a.csv").write_text(f"Sample rate: {rate} Hz\nu;y\n{rows}")
    for dt in (None, 0.5):
        with pytest.raises(InputError, match=r"ambiguous: the step is 0\.001 s .* and 1 s"):
            load("a.csv", dt=dt)
    assert load("a.csv", dt=0.001).dt == 0.001


def test_numbers_that_may_be_a_header_give_a_warning():
    Path("a.csv").write_text("0,1\n0.5,2.5\n0.25,1.5\n")
    with pytest.warns(UserWarning, match="If it is a header"):
        load("a.csv", inputs=0, targets=1, dt=1)
