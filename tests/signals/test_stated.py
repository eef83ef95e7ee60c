"""A unit, step or count that a file states is used, or the file is refused with that cause."""

import warnings
from pathlib import Path

import numpy as np
import pytest

from boundcalc.core.errors import InputError
from boundcalc.signals import Dataset, load, load_records

FILES = Path(__file__).parent / "files"
G = 9.80665
MOTION = np.array([0, 0.05, -0.12, 0.3, -0.21, 0.08, 0.02, -0.01])


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(text, name="a.txt", encoding="utf-8"):
    Path(name).write_bytes(text.encode(encoding))
    return name


@pytest.mark.parametrize(
    ("name", "scale", "dt"),
    [
        ("spaced_header.dat", G, 0.01),
        ("esm_style.txt", 1, 0.005),
        ("esm_style.AT2", 1, 0.005),
        ("itaca_style.AT2", 1, 0.005),
        ("step_in_title.txt", 1, 0.005),
        ("sampling_time.csv", 1, 1e-5),
        ("ts_column.csv", 1, 4),
    ],
)
def test_files_that_state_their_unit_and_step(name, scale, dt):
    data = load_records(FILES / name)
    np.testing.assert_allclose(data.u.ravel(), scale * MOTION, rtol=1e-14)
    assert data.dt == load(FILES / name).dt == dt
    with pytest.raises(InputError, match=f"has a step of {dt:g} s, but dt = 0.02"):
        load(FILES / name, dt=0.02)


@pytest.mark.parametrize(
    ("title", "scale"),
    [
        ("Units: g", G),
        ("# units = cm/s^2", 0.01),
        ("Ground acceleration in gal, from a shaker", 0.01),
        ("Time(s),Acc(g)", G),
        ("# Time [s]   Ground motion [cm/s²]", 0.01),
        ("Units: s, in/sec/sec", 0.0254),
        ("Units: SI", 1),
        ("Steel frame (g = 9.81)", 1),
        ("Trigger level (mg): 4", 1),
        ("Station (G)", 1),
        ("Peak value: 0.03 (g)", 1),
        ("Recorded in Greece, site G", 1),
    ],
)
def test_a_unit_in_the_title(title, scale):
    assert load_records(write(f"{title}\n0\t1\n0.5\t-2\n")).u.ravel().tolist() == [scale, -2 * scale]


@pytest.mark.parametrize("title", ["Units: furlongs", "Acceleration (g)\nConverted: acc in cm/s2"])
def test_a_unit_that_is_unknown_or_in_doubt_is_refused(title):
    with pytest.raises(InputError, match="not a known unit of acceleration"):
        load_records(write(f"{title}\n0\t1\n0.5\t-2\n"))


def test_a_peer_file_is_not_taken_for_g_if_it_speaks_of_another_unit():
    with pytest.raises(InputError, match="'g or cm/s2' is not a known unit"):
        load(write("PGA 30 cm/s2\nNPTS= 2, DT= .01\n1 30\n", "a.AT2"))


def test_a_row_of_units_without_a_time():
    data = load(write("Force,Drift\nkN,mm\n1,2\n3,4\n"), inputs="Force", targets="Drift", dt=1)
    assert (data.input_units, data.target_units) == (("kN",), ("mm",))


@pytest.mark.parametrize(
    "title",
    [
        "dt=0.004",
        "# DT = 4.0E-3 sec, 2 channels",
        "Time step: 4 ms",
        "Sampling interval (ms),4",
        "Delta t = 0,004 s",
        "dt = 1/250",
        "Sampled at 250 Hz",
        "2 points at equal spacing of 0.004 sec",
        "step = 4 ms\nLoading rate: 2 Hz\nstep 3",
        "Fs = 250 Hz",
        "Sample Rate: 0.25 kHz",
        "sampling_frequency_hz,250.0",
        "Sample time: 12:30:00\ndt=0.004",
    ],
)
def test_a_step_in_the_title(title):
    assert load(write(f"{title}\nu,y\n1.5,2\n3,4\n")).dt == 0.004


@pytest.mark.parametrize(
    ("text", "dt"),
    [
        ("u,y,dt\n1,2,0.5\n3,4,0.5\n", 0.5),
        ("u,Fs (kHz)\n1,2\n3,\n", 0.0005),
        ("Duration time (min) 2\nTime (h): 3\nt,u\n0,1\n0.5,2\n", 0.5),
        ("ts,u\n0,1\n0.5,2\n", 0.5),
        ("Zeit,u,y\n0,1,2\n0.5,2,3\n", 0.5),
        ("# Time (ms) and the motion\n0 1.5\n20 2.5\n", 0.02),
        ("Site period Ts = 0.4 s\nt,u\n0,1\n0.5,2\n", 0.5),
        ("t,u,y,Ts\n0,1,2,21\n0.5,2,3,21\n", 0.5),
    ],
)
def test_a_step_in_a_column(text, dt):
    assert load(write(text)).dt == dt


UNEVEN, EVEN = (0, 0.1, 0.2, 0.45, 0.5, 0.6), (0, 20, 40, 60, 80, 100)


def timed(name, times):
    return f"{name},u,y\n" + "".join(f"{t},1,2\n" for t in times)


@pytest.mark.parametrize(
    ("text", "dt", "message"),
    [
        (timed("Zeit", UNEVEN), 0.1, "line 5.*uneven"),
        (timed("Aika", UNEVEN), 0.1, "line 5.*uneven.*--time none"),
        (timed("Aika", EVEN), 0.1, "'Aika' rises like a time, by 20"),
        (timed("Aika", EVEN), None, "give --time 0"),
        (timed("Uhr", ("10:00:00", "10:00:01", "10:00:02", "10:00:07")), 1, "line 5.*uneven.*--time none"),
        ("dt=0.005, fs=100\nu\n1\n2\n", None, "different steps"),
        (timed("Zeit", EVEN), 0.1, "has a step of 20 s"),
        (timed("timestamp", 1700000000000 + np.arange(3) * 10), None, r"ms since 1970.*--dt 0\.01"),
        (timed("timestamp", 1700000000000 + np.arange(3) * 10), 10, "ms since 1970"),
        ("dt=0.1\n" + timed("t", EVEN), None, "different steps: 0.1 by line 1, 20 by the times"),
        ("NPTS = 7\n" + timed("t", EVEN), None, "line 1: the header counts 7 values, but 6 rows.*cut short"),
        (timed("step", (0, 1, 2, 0, 1, 2)), 1, "line 5.*goes from 2 to 0.*--sample"),
        (timed("", (0, 1, 2, 4, 5)), 1, "line 5.*goes from 2 to 4"),
        (timed("k", (1, 2, 3, 4, 1, 2, 3, 4)), 1, "line 6.*goes from 4 to 1"),
        (timed("sample", (1, 2, 3, 1, 2, 3)), 1, "'sample' changes in every row"),
    ],
)
def test_times_and_counts_that_do_not_bear_out_the_step(text, dt, message):
    with pytest.raises(InputError, match=message):
        load(write(text), dt=dt)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        (timed("Zeit", EVEN), {}),
        (timed("Aika", EVEN), {}),
        (timed("k", range(6)), {}),
        (timed("heat", UNEVEN), {"time": "none"}),
        (timed("timestamp", 1700000000000 + np.array(EVEN)), {}),
    ],
)
def test_a_step_that_fits_is_taken(text, options):
    assert load(write(text), dt=0.02, **options).dt == 0.02


def test_experiments_do_not_run_together():
    data = load(write("experiment,step,u,y\n1,0,1,5\n1,1,2,6\n2,0,3,7\n2,1,4,8\n"), dt=1)
    assert data.u.tolist() == [[[1], [2]], [[3], [4]]]


@pytest.mark.parametrize("name", ["cut_record.AT2", "cut_recorder.txt"])
def test_a_lost_exponent_is_refused(name):
    with pytest.raises(InputError, match="cut short"):
        load(FILES / name)


@pytest.mark.parametrize("name", ["a.txt", "a.AT2"])
def test_no_cut_through_the_last_value_passes_in_silence(name):
    whole = "NPTS= 8, DT= .01\n" + "\n".join(f"{v:.5E}" for v in 1e-11 * MOTION)
    assert load(write(whole, name)).u.shape == (1, 8, 1)
    for lost in range(1, len("-1.00000E-13")):
        with pytest.raises(InputError):
            load(write(whole[:-lost], name))


def test_lost_decimals_give_a_warning():
    with pytest.warns(UserWarning, match="may be cut short"):
        load(write("\n".join(f"{v:.4f}" for v in MOTION)[:-3]), dt=1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", ["1.25e-05 2.75e-05 0.00012", "1.25e-05 2.75e-05 0", "0.5 1e-05 0.75"])
def test_short_numbers_are_not_taken_for_a_cut(values):
    assert load(write(values.replace(" ", "\n")), dt=1).u[0, -1, 0] == float(values.split()[-1])


@pytest.mark.filterwarnings("ignore:.*code page")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_names_and_units_in_each_encoding(encoding):
    data = load(write("t (µs);Stütze [m/s²];y (°)\n0;1;2\n5;3;4\n", encoding=encoding))
    assert (data.dt, *data.input_names, *data.input_units, *data.target_units) == (
        5e-6,
        "Stütze",
        "m/s²",
        "°",
    )


@pytest.mark.parametrize(
    ("name", "unit", "encoding"),
    [("Сила", "", "cp1251"), ("F", "кН", "cp1251"), ("Siła", "N", "cp1250"), ("力", "N", "gbk")],
)
def test_a_code_page_is_never_assumed_silently(name, unit, encoding):
    file = write(f"t;{name} [{unit}];y\n0;1;2\n5;3;4\n", encoding=encoding)
    with pytest.warns(UserWarning, match="does not state its code page.*--encoding"):
        assert load(file).u.ravel().tolist() == [1, 3]
    with warnings.catch_warnings(action="error"):
        data = load(file, encoding=encoding)
    assert (*data.input_names, *data.input_units) == (name, unit)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("unit", "encoding"), [("m/s²", "cp1252"), ("µm", "cp1252"), ("кН", "utf-8")])
def test_text_that_is_beyond_doubt_gives_no_warning(unit, encoding):
    assert load(write(f"t;u [{unit}]\n0;1\n5;3\n", encoding=encoding)).input_units == (unit,)


def test_an_unknown_encoding_is_refused():
    with pytest.raises(InputError, match="'russian' is not the name of an encoding"):
        load(write("t;u\n0;1\n5;3\n"), encoding="russian")


@pytest.mark.parametrize(
    "text",
    [
        "# Sampling rate: 20 ms\nu,y\n1,2\n3,4\n",
        "# Sampling interval: 50 Hz\nu,y\n1,2\n3,4\n",
        "t (мс),u,y\n0,1,2\n20,3,4\n",
        *(
            f"{name},u,y\n" + "".join(f"{7 + 20 * i},1,2\n" for i in range(6))
            for name in ("millis", "TimeMs")
        ),
    ],
)
def test_a_unit_of_time_counts_wherever_it_stands(text):
    assert load(write(text)).dt == 0.02


def test_names_of_ours_that_plainly_mean_something_else(tmp_path):
    np.savez(tmp_path / "a.npz", u=np.ones((4, 9, 1)), dt=0.1, groups=3, lengths=[3.0, 4.5])
    data = load(tmp_path / "a.npz")
    assert (data.u.shape, data.group) == ((4, 9, 1), None)
    assert load(write("t,u,y,group\n0,1,2,\n1,3,4,\n")).group is None


def test_a_campbell_logger():
    head = '"TOA5","Bridge","CR1000","1234"\n"TIMESTAMP","RECORD","acc","strain"\n"TS","RN","g","ue"\n'
    rows = "".join(f'"2024-03-01 10:00:{t}",{i},{i + 1},9\n' for i, t in enumerate(["00", "00.5", "01"]))
    data = load(write(head + '"","","Smp","Smp"\n' + rows), inputs="acc", targets="strain")
    assert (data.dt, data.u.ravel().tolist(), *data.input_units, *data.target_units) == (
        0.5,
        [1, 2, 3],
        "g",
        "ue",
    )


def test_the_columns_of_a_single_matrix(tmp_path):
    np.savez(tmp_path / "a.npz", data=[[0, 1, 2], [0.5, 3, 4], [1, 5, 6], [1.5, 7, 8]], gain=2)
    data = load(tmp_path / "a.npz", time=0, inputs=2, targets=1)
    assert (data.dt, data.u.ravel().tolist(), data.y.ravel().tolist()) == (0.5, [2, 4, 6, 8], [1, 3, 5, 7])


def test_an_acceleration_is_converted_to_the_unit_of_training():
    name, ones = write("Time[s] Accel[g]\n0\t0.1\n0.01\t0.3\n"), np.ones((1, 2, 1))
    with pytest.warns(UserWarning, match=r"converted from g to m/s\^2"):
        data = load(name, like=Dataset(ones, None, 0.01, input_units="m/s^2"))
    assert (data.u.max(), data.input_units) == (pytest.approx(2.941995), ("m/s^2",))
    with pytest.warns(UserWarning, match="stays in g"):
        assert load(name, like=Dataset(ones, None, 0.01)).u.max() == 0.3


def test_values_may_be_missing_outside_the_rows_and_after_a_warm_up():
    name = write("t,u,y\n0,nan,1\n1,2,3\n2,4,5\n3,6,\n4,7,\n")
    assert load(name, rows="1:3").y.ravel().tolist() == [3, 5]
    data = load(name, rows="1:", warm_up=2)
    assert (data.u.ravel().tolist(), data.y) == ([2, 4, 6, 7], None)
    for options in ({"rows": "1:"}, {"rows": "1:", "warm_up": 3}):
        with pytest.raises(InputError, match="'y' has no finite value at step 2"):
            load(name, **options)


def test_the_step_of_training_serves_a_file_without_one():
    like = Dataset(np.ones((1, 2, 1)), None, 0.25)
    with pytest.warns(UserWarning, match=r"0\.25 s is assumed"):
        assert load(write("u\n1\n2\n"), like=like).dt == 0.25
    assert load(write("t,u\n0,1\n1,2\n"), like=like).dt == 1


def test_a_unit_in_wide_brackets():
    assert load_records(write("t,acc（g）\n0,1\n1,2\n")).u.ravel().tolist() == [G, 2 * G]


def test_a_damaged_first_row_is_not_passed_over():
    with pytest.raises(InputError, match=r"line 2.*'<0\.1' is not a finite number"):
        load(write("Force,Drift\n<0.1,2\n3,4\n5,6\n"), inputs="Force", dt=1)


def test_two_spellings_of_a_group_give_a_warning():
    with pytest.warns(UserWarning, match="'Kobe' and 'kobe' count as different groups"):
        load(write("run,group,u\n1,Kobe,1\n1,Kobe,2\n2,kobe,3\n2,kobe,4\n"), dt=1)


def test_columns_that_differ_only_in_their_brackets_are_found_again():
    name = write("t,Acc (X),Acc (Y)\n0,1,2\n1,3,4\n")
    assert load(name, like=load(name, inputs="Acc (Y)", targets="Acc (X)")).u.ravel().tolist() == [2, 4]


@pytest.mark.parametrize(
    ("one", "other"), [("m/s^2", "M/SEC/SEC"), ("mm", "MM"), ("N", "Newtons"), ("µm", "um")]
)
def test_spellings_of_a_unit_are_one_unit(one, other):
    files = [
        write(f"t,u ({unit})\n0,1\n1,2\n", f"{i}.csv") for i, unit in enumerate((one, other, "MN", "mN"))
    ]
    assert load(files[:2]).input_units == (one,)
    with pytest.raises(InputError, match="is in MN"):
        load(files[2:])
