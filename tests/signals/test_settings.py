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
        (channels({"DataInfo": {"Units": "g"}}, {"xunit": "s", "yunit": "mm"}), ("g", "mm")),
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
        {"t": COUNT * 10, "units": {"t": "ms", "u": "kN"}},
        {"t": COUNT * 10, "meta": {"time_unit": "[ms]"}},
        {"t": COUNT * 10, "units": "ms, kN, mm"},
        {"t": COUNT * 10, "unitTime": "millisecond"},
        {"t": COUNT * 10, "xunit": "ms"},
        {"Time": COUNT * 10, "TimeInfo": {"Units": "milliseconds"}},
        {"sample_rate": "100 Hz"},
    ],
)
def test_a_unit_of_time_beside_the_step_or_the_times(save, stated):
    tree = {"u": WAVE, "y": WAVE, **stated}
    assert load(save(tree)).dt == load(save({"test": tree})).dt == 0.01


@either_format
def test_the_times_in_a_signals_struct_are_no_channel(save):
    data = load(save({name: {"time": COUNT / 4, "signals": {"values": WAVE}} for name in "uy"}))
    assert (data.u.shape, data.y.shape, data.dt) == ((1, 20, 1), (1, 20, 1), 0.25)


@either_format
@pytest.mark.parametrize("timing", [{"t": COUNT, "t_val": COUNT / 4}, {"fs": 1, "fs_val": 4}])
def test_a_record_has_the_step_that_is_named_after_it(save, timing):
    file = save({"u": WAVE, "y": WAVE, "u_val": -WAVE, "y_val": -WAVE, **timing})
    assert load(file, inputs="u_val", targets="y_val").dt == 0.25
    assert load(file, inputs="u", targets="y").dt == 1


@either_format
@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ({"t": COUNT, "u": WAVE, "t_y": 2 * COUNT, "y": WAVE}, "different steps"),
        ({"dt": 1, "u": WAVE, "dt_y": 2, "y": WAVE}, "different steps"),
        ({"dt": 1, "a": {"u": WAVE, "t0": 0}, "b": {"y": WAVE, "t0": 3}}, "start at different times"),
    ],
)
def test_signals_that_are_not_simultaneous_are_refused(save, tree, message):
    with pytest.raises(InputError, match=message):
        load(save(tree))


@either_format
def test_a_lone_target_is_not_taken_for_the_input(save):
    first = load(save(channels({}, {}, dt=1)), **BOTH)
    with pytest.raises(InputError, match=r"has the target 'Roof\.data', but no input"):
        load(save({"Roof": {"data": WAVE}, "dt": 1}), like=first)


def test_units_and_names_in_cells():
    def cell(*texts):
        return np.array(texts, object)

    toolbox = {"u": WAVE, "y": WAVE, "Ts": 10, "TimeUnit": cell("ms"), "InputUnit": cell("kN")}
    data = load(as_matlab(toolbox))
    assert (data.dt, data.input_units, data.target_units) == (0.01, ("kN",), ("",))
    imported = {"data": np.column_stack([COUNT * 10, WAVE]), "colheaders": cell("Time (ms)", "Base (m/s^2)")}
    data = load(as_matlab(imported), time=0, inputs=1)
    assert (data.dt, data.input_names, data.input_units) == (0.01, ("Base",), ("m/s^2",))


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


@pytest.mark.parametrize("other", ["T_base", "t_base"])
def test_a_temperature_is_not_a_signals_time(other):
    Path("a.csv").write_text(f"t,u_base,{other}\n0,1,20\n0.5,2,21\n1,3,22\n")
    assert load("a.csv", inputs="u_base").dt == 0.5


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
    "title",
    [
        "Sample rate: 6000 samples/min",
        "dt = 10 x 10^-3 s",
        "dt = 1.0*10**-2",
        "fs = 0.1 kSPS",
        "dt = 10\nTime unit: ms",
        '# {"fs": 100, "by": "me"}',
    ],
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


@pytest.mark.parametrize(
    "title",
    ["Sample rate: 48k", "Sample rate: 1 sample every 10 s", "Sample interval: 1 min 30 s", "fs = 2 MHz"],
)
def test_a_step_in_an_unclear_unit_is_left_to_the_caller(title):
    file = write("a.csv", f"{title}\ny,u", [3, 1, 2])
    with pytest.raises(InputError, match="line 1: the unit of this step is not clear"):
        load(file)
    assert load(file, dt=7).dt == 7


@pytest.mark.parametrize(
    "title",
    [
        "Solver time step: 0.001 s",
        "Sample rate: 20 Hz, decimated by 10",
        "dT = 5 K",
        "Sample rate: 2.0002 Hz",
    ],
)
def test_a_remark_in_the_title_leaves_the_times_alone(title):
    assert load(write("a.csv", f"{title}\nt,u", [0, 0.5, 1])).dt == 0.5


def test_a_caller_can_side_with_the_times_against_the_title():
    file = write("a.csv", "Sample rate: 20 Hz\nt,u", [0, 0.5, 1])
    for dt in (None, 0.05):
        with pytest.raises(InputError, match=r"different steps.*--dt 0\.5"):
            load(file, dt=dt)
    assert load(file, dt=0.5).dt == 0.5


def test_labview_channels_must_start_together():
    head = "LabVIEW Measurement\nChannels\t2\nX0\t0\t0.5\nDelta_X\t0.1\t0.1\nX_Value\tu\ty\n"
    Path("a.lvm").write_text(head + "\t1\t2\n\t3\t4\n")
    with pytest.raises(InputError, match="differ in X0"):
        load("a.lvm")


def test_numbers_that_may_be_a_header_give_a_warning():
    Path("a.csv").write_text("0,1\n0.5,2.5\n0.25,1.5\n")
    with pytest.warns(UserWarning, match="If it is a header"):
        load("a.csv", inputs=0, targets=1, dt=1)
