"""ESM, ITACA, K-NET, wrapped rows, LabVIEW, HDF5, spreadsheets, and what MATLAB and Simulink save."""

import zipfile
from pathlib import Path

import h5py
import numpy as np
import pytest
from scipy.io import savemat

from boundcalc.core.errors import InputError
from boundcalc.signals import load, load_records
from tests.signals.test_arrays import WRITERS

FILES = Path(__file__).parent / "files"
MOTION = [0, 0.05, -0.12, 0.3, -0.21, 0.08, 0.02, -0.01]
WAVE = np.round(np.sin(0.3 * np.arange(64)), 5)
ESM, LVM = ((FILES / name).read_text() for name in ("esm_style.txt", "labview_style.txt"))
ITACA = (
    "Event Date & Time   : 2000-01-01 01:02:03\nTime Increment (s)  : 0.005\nNumber of Data      : 3\n"
    "PGA (m/s/s)         : 2.0000000E-01\nAccelaration time series in m/s/s\n"
    " 1.0000000E-01-2.0000000E-01\n 5.0000000E-02\n"
)
KNET = (
    "Origin Time       2000/01/01 01:02:03\nSampling Freq(Hz) 5Hz\nDuration Time(s)  2\n"
    "Scale Factor      2000(gal)/8000\nMax. Acc. (gal)   100.000\nMemo.             \n"
    + "".join(f"{count:8d} " for count in (1000, 1400, 600, 1000, 1000, 1000, 1200, 800))
    + "\n    1004      996 \n"
)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text):
    Path(name).write_text(text)
    return name


def values(data):
    return [record.u[0, :, 0].tolist() for record in data.records()]


@pytest.mark.parametrize(
    ("name", "text", "expected", "dt"),
    [
        ("IT.XXX..HNE.D.ACC.ASC", ESM, MOTION, 0.005),
        ("1_H1.cor.acc", ITACA, [0.1, -0.2, 0.05], 0.005),
        ("XXX0010001010102.EW", KNET, [0, 1, -1, 0, 0, 0, 0.5, -0.5, 0.01, -0.01], 0.2),
    ],
)
def test_accelerograms_come_in_metres_per_second_squared(name, text, expected, dt):
    data = load(write(name, text))
    np.testing.assert_allclose(data.u.ravel(), expected, rtol=1e-14)
    assert (data.dt, data.input_units) == (dt, ("m/s^2",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ESM.replace("NDATA: 8", "NDATA: 9"), "line 4.*9, but 8 values.*cut short"),
        (ESM.replace("ACCELERATION", "VELOCITY"), "line 6.*holds velocity"),
        (ESM.replace("ACCELERATION", "ACCELERATION RESPONSE SPECTRUM"), "line 6.*holds spectrum"),
        (ESM.replace("cm/s^2", "counts"), "line 5: 'counts' is not a known unit"),
        (ESM.replace("0.005000", ""), "sampling interval or the count empty"),
        (ITACA.replace("Accelaration", "Velocity"), "line 5.*holds velocity"),
        (KNET.replace("(s)  2", "(s)  3"), "15, but 10 values"),
        (KNET[:-3], "narrower than its column"),
        (KNET.replace("/8000", "/0"), "'Scale Factor'"),
        (LVM.replace("Samples\t8\t8", "Samples\t9\t9"), "Samples = 9, but 8 rows"),
        (LVM.replace("X_Dimension\tTime", "X_Dimension\tFrequency"), "'Frequency', not time"),
        (LVM, "ambiguous.*'Force \\(N\\)', 'Drift \\(m\\)'"),
    ],
)
def test_bad_files_name_the_cause(text, message):
    with pytest.raises(InputError, match=rf"a\.txt.*{message}"):
        load(write("a.txt", text))


def wrap(signal, across=8, style="%10.5f"):
    return "".join(
        "".join(style % v for v in signal[i : i + across]) + "\n" for i in range(0, len(signal), across)
    )


NOISE = np.round(np.random.default_rng(0).uniform(-1, 1, 64), 5)


@pytest.mark.parametrize(
    ("text", "expected", "options"),
    [
        (wrap(WAVE), WAVE, {"dt": 0.02}),
        (wrap(WAVE, style="%8.5f"), WAVE, {"dt": 0.02}),
        (wrap(WAVE, style="%.5f,"), WAVE, {"dt": 0.02}),
        (wrap(WAVE).replace(".", ","), WAVE, {"dt": 0.02}),
        ("A made-up record\ndt = 0.02 s\n" + wrap(NOISE[:61], 5), NOISE[:61], {}),
        ("64 points at equal spacing, dt=0.02\n" + wrap(NOISE), NOISE, {}),
        (wrap(NOISE), NOISE, {"dt": 0.02, "layout": "wrapped"}),
    ],
)
def test_a_signal_wrapped_over_columns(text, expected, options):
    data = load(write("a.dat", text), **options)
    assert (values(data), data.dt) == ([expected.tolist()], 0.02)


def test_a_wrapped_record_has_its_titles_unit():
    data = load_records(write("a.dat", "Units: gal\ndt: 0.02\n" + wrap(WAVE)))
    np.testing.assert_allclose(data.u.ravel(), WAVE / 100)


@pytest.mark.parametrize(
    "text",
    [
        wrap(NOISE),
        wrap(WAVE.reshape(4, 16).T.ravel(), 4),
        wrap((WAVE[:16, None] + [0, 2, 4, 6]).ravel()[:-1], 4),
        "a b c d\n" + wrap(WAVE[:-1], 4),
        "NPTS = 72\n" + wrap(WAVE),
    ],
    ids=["noise", "channels", "cut channels", "named", "cut"],
)
def test_columns_that_may_be_channels_are_not_read_as_one_signal(text):
    with pytest.raises(InputError, match=r"ambiguous|cut short"):
        load(write("a.dat", text), dt=1)


@pytest.mark.parametrize(
    "text",
    [
        LVM,
        LVM.replace(".", ","),
        LVM.replace("\t", ",").replace("Tab", "Comma"),
        "".join(line[8:] if line.startswith("0.0") else line for line in LVM.splitlines(keepends=True)),
    ],
    ids=["plain", "decimal commas", "commas", "no times"],
)
def test_labview(text):
    data = load(write("a.lvm", text), inputs="Force", targets="Drift")
    assert (values(data), data.y.ravel().tolist(), data.dt) == ([MOTION], [2 * v for v in MOTION], 0.01)
    assert (data.input_units, data.target_names, data.target_units) == (("N",), ("Drift",), ("m",))


def test_labview_segments_continue_a_record_or_start_one():
    def segment(start, *rows):
        head = f"\nChannels\t1\nSamples\t2\nX0\t{start}\nDelta_X\t0.000977\nX_Value\tF\tComment\n"
        return head + "".join(f"\t{value}\n" for value in rows)

    text = "LabVIEW Measurement\n***End_of_Header***\n" + segment(0, 1, 2) + segment(2 / 1024, 3, 4)
    data = load(write("a.lvm", text + segment(0, 5, 6)))
    assert (values(data), data.dt) == ([[1, 2, 3, 4], [5, 6]], 1 / 1024)


def labview_at(step):
    return write("a.lvm", f"LabVIEW Measurement\nChannels\t1\nDelta_X\t{step}\nX_Value\tF\n\t1\n\t2\n")


@pytest.mark.parametrize(
    ("printed", "rate"),
    [("0.000333", 3000), ("0.001333", 750), ("0,000391", 2560), ("3.906250E-5", 25600), ("0.000020", 50000)],
)
def test_labview_steps_regain_the_digits_of_a_round_rate(printed, rate):
    assert load(labview_at(printed)).dt == pytest.approx(1 / rate, rel=1e-12)


def test_a_given_step_need_only_round_to_labviews():
    assert load(labview_at("0.000020"), dt=1 / 51200).dt == 1 / 51200
    for printed, dt in [("0.000020", 1.9e-5), ("2.000000E-5", 1 / 51200)]:
        with pytest.raises(InputError, match="has a step of 2e-05 s"):
            load(labview_at(printed), dt=dt)


@pytest.mark.parametrize(("rate", "timed"), [(750, False), (2560, False), (25600, False), (51200, True)])
def test_long_labview_segments_continue_though_their_step_is_rounded(rate, timed):
    def segment(first):
        head = f"\nChannels\t1\nSamples\t900\nX0\t{first / rate:.16E}\nDelta_X\t{1 / rate:.6f}\nX_Value\tF\n"
        return head + "".join(f"{k / rate:.6f}" * timed + f"\t{k}\n" for k in range(first, first + 900))

    text = "LabVIEW Measurement\n" + segment(0) + segment(900)
    data = load(write("a.lvm", text))
    assert (values(data), data.dt) == ([list(range(1800))], pytest.approx(1 / rate, rel=1e-12))
    assert load(write("a.lvm", text + segment(1900))).lengths.tolist() == [1800, 900]


def save_hdf5(datasets, attributes=()):
    with h5py.File("a.h5", "w") as file:
        file.update(datasets)
        for (node, key), value in dict(attributes).items():
            file[node].attrs[key] = value
    return "a.h5"


@pytest.mark.parametrize(
    ("stored", "attributes"),
    [
        (np.int16([-4, 0, 396]), {"scale_factor": 0.5, "add_offset": 3, "_FillValue": -32768}),
        (np.float32([2, 6, 402]), {"scale_factor": np.float32([0.5]), "_FillValue": np.nan}),
        (np.float64([0, 2, 200]), {"add_offset": 1}),
        (np.int8([1, 3, -55]), {"_Unsigned": "true"}),
    ],
)
def test_packed_hdf5_values_are_unpacked(stored, attributes):
    file = save_hdf5({"u": stored}, {("u", key): value for key, value in attributes.items()})
    assert values(load(file, dt=1)) == [[1, 3, 201]]


@pytest.mark.parametrize(
    ("kind", "key", "fill"),
    [("f8", "_FillValue", -9999), ("f4", "missing_value", 1e20), ("i2", "_FillValue", -32768)],
)
def test_an_hdf5_fill_value_is_a_gap(kind, key, fill):
    file = save_hdf5({"u": np.array([1, 2, fill], kind)}, {("u", key): fill})
    with pytest.raises(InputError, match=r"u\[2\].* is nan"):
        load(file, dt=1)
    assert values(load(file, dt=1, rows=":2")) == [[1, 2]]


@pytest.mark.parametrize("limits", [{"valid_range": [-5, 2]}, {"valid_min": 0}])
def test_an_hdf5_value_outside_the_valid_range_is_a_gap(limits):
    file = save_hdf5({"u": [1.0, 2, -99]}, {("u", key): value for key, value in limits.items()})
    with pytest.raises(InputError, match=r"u\[2\].* missing"):
        load(file, dt=1)


def test_hdf5_rows_that_were_never_written_are_a_gap():
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("u", (4,), "f4", fillvalue=-9999)[:3] = 1, 0, -1
        file.create_dataset("y", (4,), "i2", fillvalue=-1)[:] = -1, 0, 1, 2
    with pytest.raises(InputError, match=r"u\[3\].* missing.*--rows"):
        load("a.h5", dt=1)
    assert load("a.h5", dt=1, rows=":3").y.ravel().tolist() == [-1, 0, 1]


@pytest.mark.parametrize("scale", ["0.5", [1, 2]])
def test_an_hdf5_scale_must_be_one_number(scale):
    with pytest.raises(InputError, match="scale_factor that is not one number"):
        load(save_hdf5({"u": [1.0, 2.0]}, {("u", "scale_factor"): scale}), dt=1)


def test_hdf5_with_units_and_a_rate_in_attributes():
    attributes = {("rig/u", "units"): "kN", ("rig/y", "unit"): np.bytes_("mm"), ("rig", "sample_rate"): 50}
    data = load(save_hdf5({"rig/u": WAVE, "rig/y": -WAVE[:, None], "group": ["Kobe"]}, attributes))
    assert (values(data), data.y.ravel().tolist(), data.dt) == ([WAVE.tolist()], (-WAVE).tolist(), 0.02)
    assert (data.input_units, data.target_units, data.group.tolist()) == (("kN",), ("mm",), ["Kobe"])


@pytest.mark.parametrize("inputs", ["test/u", "/test/u", "test.u"])
def test_the_chosen_input_brings_its_own_target_and_step(inputs):
    sets = {"train/u": WAVE, "train/y": WAVE, "train/dt": 1, "test/u": [1, 2], "test/y": [3, 4], "test/dt": 2}
    data = load(save_hdf5(sets), inputs=inputs)
    assert (values(data), data.y.ravel().tolist(), data.dt) == ([[1, 2]], [3, 4], 2)
    with pytest.raises(InputError, match="ambiguous"):
        load("a.h5")


def test_numbered_groups_are_records_only_if_they_have_an_input():
    data = load(save_hdf5({"run10/u": [1, 2, 3], "run2/u": [4, 5], "dt": 1}))
    assert values(data) == [[4, 5], [1, 2, 3]]
    with pytest.raises(InputError, match="ambiguous"):
        load(save_hdf5({"ch1/values": [1, 2], "ch2/values": [4, 5], "dt": 1}))


def test_a_compound_dataset_and_times_in_their_unit():
    table = np.array([(0, 1.5), (20, 2.5)], [("time", "i4"), ("force", "f8")])
    assert values(load(save_hdf5({"log": table}))) == [[1.5, 2.5]]
    assert load(save_hdf5({"t": [0, 20], "u": [1, 2]}, {("t", "units"): "ms"})).dt == 0.02
    with pytest.raises(InputError, match="'days' is not a known unit of time"):
        load(save_hdf5({"t": [0, 20], "u": [1, 2]}, {("t", "units"): "days"}))


@pytest.mark.parametrize("name", WRITERS)
def test_numbered_channels_keep_their_order(name):
    WRITERS[name](Path(name), {"dt": 1, **dict(sorted({f"u{i}": [i, i] for i in range(1, 12)}.items()))})
    assert load(name).u[0, 0].tolist() == list(range(1, 12))


@pytest.mark.parametrize("name", WRITERS)
def test_what_simulink_logs(name):
    u, y = WAVE.reshape(1, 1, -1), np.stack([WAVE, -WAVE])[:, None]
    WRITERS[name](Path(name), {"u": u, "y": y, "tout": np.arange(64)[:, None] / 4, "u_unit": "N"})
    data = load(name)
    assert (values(data), data.y[0].T.tolist()) == ([WAVE.tolist()], y[:, 0].tolist())
    assert (data.dt, data.input_units) == (0.25, ("N",))


@pytest.mark.parametrize("name", ["v5.MAT", "v73.mat"])
def test_simulinks_structures_with_time(name):
    def logged(signal):
        return {"time": np.arange(64)[:, None] / 4, "signals": {"values": signal[:, None], "dimensions": 1}}

    WRITERS[name](Path(name), {"force": logged(WAVE), "drift": logged(-WAVE)})
    data = load(name, inputs="force.signals.values", targets="drift.signals.values")
    assert (values(data), data.y.ravel().tolist(), data.dt) == ([WAVE.tolist()], (-WAVE).tolist(), 0.25)


def test_a_matlab_string_beside_the_signals():
    data = load(FILES / "with_a_string.mat")
    assert (data.u.shape, data.dt) == ((1, 50, 1), 0.01)
    np.testing.assert_allclose(data.y.ravel(), np.cos(0.01 * np.arange(50)))


def test_cell_arrays_hold_records_and_labels():
    def cells(*items):
        return np.array([*items, None], object)[:-1]

    savemat("a.mat", {"u": cells([1.0, 2, 3], [[4.0], [5]]), "Ts": 2, "group": cells("Kobe", "Lima")})
    data = load("a.mat")
    assert (values(data), data.group.tolist(), data.dt) == ([[1, 2, 3], [4, 5]], ["Kobe", "Lima"], 2)


def test_files_of_inputs_and_of_targets_pair_up():
    savemat("uval_sine.mat", {"uval_sine": WAVE})
    savemat("yval_sine.mat", {"yval_sine": -WAVE, "fs": 750})
    data = load("?val_sine.mat")
    assert (values(data), data.y.ravel().tolist(), data.dt) == ([WAVE.tolist()], (-WAVE).tolist(), 1 / 750)
    data = load([write("y.csv", "y\n3\n4\n"), write("u.csv", "u\n1\n2\n")], dt=1)
    assert (values(data), data.y.ravel().tolist()) == ([[1, 2]], [3, 4])
    with pytest.raises(InputError, match="differ in their numbers of samples or steps"):
        load([write("y.csv", "y\n3\n4\n5\n"), "u.csv"], dt=1)


def test_a_saved_channel_is_chosen_by_its_name():
    load(write("a.csv", "t,A (N),B (m),C\n0,1,2,3\n1,4,5,6\n"), inputs=["A", "B"], targets="C").save("a.npz")
    data = load("a.npz", inputs="B", targets="C")
    assert (values(data), data.input_names, data.input_units) == ([[2, 5]], ("B",), ("m",))


def save_xlsx(**sheets):
    """The least that the standard asks of a workbook."""

    def cell(value):
        text = isinstance(value, str)
        return f'<c t="inlineStr"><is><t>{value}</t></is></c>' if text else f"<c><v>{value}</v></c>"

    office = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    listed = "".join(
        f'<sheet name="{name}" sheetId="{i}" r:id="{name}"/>' for i, name in enumerate(sheets, 1)
    )
    links = (
        f'<Relationship Id="{n}" Type="{office}/worksheet" Target="worksheets/{n}.xml"/>' for n in sheets
    )
    root = f'<Relationship Id="book" Type="{office}/officeDocument" Target="xl/workbook.xml"/>'
    with zipfile.ZipFile("a.xlsx", "w") as book:
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{office}"><sheets>{listed}</sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{''.join(links)}</Relationships>")
        for name, rows in sheets.items():
            data = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
            book.writestr(
                f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>"
            )
    return "a.xlsx"


def test_a_sheet_with_notes_beside_its_table_and_a_unit_left_blank():
    rows = [["t", "u", "y"], ["", "kN", "mm"], [0, 1, 2, "", "peak", 7], *([k, 3, 4] for k in range(1, 6))]
    data = load(save_xlsx(Rig=rows))
    assert (values(data), *data.input_units, *data.target_units) == ([[1, 3, 3, 3, 3, 3]], "kN", "mm")


def test_spreadsheets():
    rig = [["Test 4, east"], [], ["Time (ms)", "u [kN]", "y"], [0, 1.234, 1e-7], [20, -1 / 3, 1000]]
    data = load(save_xlsx(Notes=[["Made up"]], Rig=rig))
    assert (values(data), data.y.ravel().tolist(), data.dt) == ([[1.234, -1 / 3]], [1e-7, 1000], 0.02)
    with pytest.raises(InputError, match="'Rig', 'Bad' all hold numbers"):
        load(save_xlsx(Rig=rig, Bad=[[], ["t", "u"], [0, 1], [1, "broken"], [2, 3]]))
    assert load("a.xlsx", sheet="Rig").input_units == ("kN",)
    with pytest.raises(InputError, match=r"sheet 'Bad', line 4, column 2.*'broken'"):
        load("a.xlsx", sheet="Bad")
