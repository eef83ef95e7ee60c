import numpy as np
import pytest

from boundcalc.core.errors import InputError
from boundcalc.signals import load

U, Y = [1.5, -2.25, 1000.5], [4, 5, 6]


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        path = tmp_path / "a.CSV"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return load(path, **options)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "t,u,y\n0,1.5,4\n0.01,-2.25,5\n0.02,1000.5,6",
        "\ufeffY , Time , U\r\n4, 7.00, 1.5\r\n5, 7.01, -2.25\r\n6, 7.02, 1000.5\r\n",
        "t;u;y\r0;1,5;4\r0,01;\u22122,25;5\r0,02;1.000,5;6\r",
        "t\tu\ty\n0\t1.5\t4\n0.01\t-2.25\t5\n0.02\t1,000.5\t6\n".encode("utf-16"),
        "time [µs],u,y\n0,1.5,4\n10000,-2.25,5\n20000,1000.5,6\n".encode("cp1252"),
        'sep=,\n"t","u","y"\n"0","1,5","4"\n"0,01","-2,25","5"\n"0,02","1000,5","6"\n',
        "Shaker test,,,\nrate,100,,\n,,,\nt,u,y,\n0,1.5,4,\n,,,\n0.01,-2.25,5,\n0.02,1000.5,6,\n,,,\n",
        "Time,Input,Response\nms,kN,mm\n0,1.5,4\n10,-2.25,5\n20,1000.5,6\n",
        "# the time of day was noon\n# t u y\n0 1.5D0 4\n1e-2   -2.25 5\n# a note\n2e-2 1.0005E+03 6\n",
        "time (s)  u(t)  y [m]\n0,00  1,5  4\n0,01  -2,25  5\n0,02  1000,5  6\n",
        ",time_ms,u_base,y_roof,note,celsius\n0,0,1.5,4,ok,20\n1,10,-2.25,5,,20\n2,20,1000.5,6,,21\n",
        "Zeit (s),Kraft,y\n0,1.5,4\n0.01,-2.25,5\n0.02,1000.5,6\n",
        "sample,t,u,y\n1,0,1.5,4\n2,0.01,-2.25,5\n3,0.02,1000.5,6\n",
        "timestamp,u,y\n2024-01-31 23:59:59.99,1.5,4\n2024-02-01 00:00:00,-2.25,5\n"
        "2024-02-01 00:00:00.01,1000.5,6",
        "time,u,y\n10:59:59.99,1.5,4\n11:00:00.00,-2.25,5\n11:00:00.01,1000.5,6\n",
        "time,u,y\n1700000000.00,1.5,4\n1700000000.01,-2.25,5\n1700000000.02,1000.5,6\n",
    ],
)
def test_one_table_saved_in_many_ways(read, text):
    data = read(text)
    assert (data.u.tolist(), data.y.tolist(), data.dt) == ([[[u] for u in U]], [[[y] for y in Y]], 0.01)


@pytest.mark.parametrize(
    ("text", "dt"),
    [
        ("1.5\n-2.25\n1000.5\n", 0.01),
        ("1.5\r\r\n-2.25\r\r\n1000.5\r\r\n\r\r\n", 0.01),
        ('"Test 4, east"\n""\nacceleration\n1,5\n-2,25\n1000,5\n', 0.01),
        ("A record of 1940\n0.00 1.5\n0.01 -2.25\n0.02 1000.5\n", None),
        ("1 1.5\n2 -2.25\n3 1000.5\n", 0.01),
        ("step,force\n1,1.5\n2,-2.25\n3,1000.5\n", 0.01),
        ("Time (s),Acceleration (g)\n0,1.5\n0.01,-2.25\n0.02,1000.5\n", 0.01),
    ],
)
def test_an_input_alone(read, text, dt):
    data = read(text, dt=dt)
    assert (data.u.ravel().tolist(), data.y, data.dt) == (U, None, 0.01)


def test_several_samples_and_channels(read):
    data = read("run,t,u1,u2,y\nb,0,1,2,3\na,5,4,5,6\nb,0.5,7,8,9\na,5.5,10,11,12\n")
    assert data.u.tolist() == [[[1, 2], [7, 8]], [[4, 5], [10, 11]]]
    assert data.y.tolist() == [[[3], [9]], [[6], [12]]]
    assert data.dt == 0.5


def test_options_choose_columns_by_name_or_position(read):
    data = read(
        "clock,Force (N),disp,vel\n0,1,2,3\n2,4,5,6\n", time="clock", inputs="force", targets=[3, "disp"]
    )
    assert (data.u.tolist(), data.y.tolist(), data.dt) == ([[[1], [4]]], [[[3, 2], [6, 5]]], 2)
    data = read("0 1 2\n1 3 4\n", time=0, inputs=[1, -1])
    assert (data.u.tolist(), data.y, data.dt) == ([[[1, 2], [3, 4]]], None, 1)
    with pytest.raises(InputError, match="Did you mean 'force'"):
        read("t,force\n0,1\n1,2\n", inputs="froce")


@pytest.mark.parametrize(
    ("dt", "style"),
    [(1 / 256, "%.3f"), (1 / 30, "%.5g"), (1 / 300, "%g"), (0.005, "float32"), (0.0123, "%r")],
)
def test_rounded_times_give_the_true_step(read, dt, style):
    times = dt * np.arange(30_000)
    if style == "float32":
        times, style = times.astype(np.float32), "%r"
    assert read("t,u\n" + "".join(f"{style % t},1\n" for t in times.tolist())).dt == dt


@pytest.mark.parametrize(("shift", "rows"), [(0.01, slice(70_000, None)), (0.001, 70_000)])
def test_a_lost_or_late_row_is_found_far_into_a_file(read, shift, rows):
    times = 0.01 * np.arange(80_000)
    times[rows] += shift
    with pytest.raises(InputError, match=r"line 70002, column 1 \('t'\): the time step is uneven"):
        read("t,u\n" + "".join(f"{t:.3f},1\n" for t in times))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no rows of numbers"),
        ("PK\x03\x04\x00\x00", "is not text"),
        ("t,u\n0,1\n1,nan\n2,3\n", r"line 3, column 2 \('u'\): the value is nan"),
        ("t,u\n0,#N/A\n1,2\n2,3\n", "line 2, column 2.*#N/A"),
        ("0.0 n/a\n0.1 2\n0.2 3\n", "line 1, column 2.*n/a"),
        ("0.0 nan\n0.1 nan\n0.2 nan\n0.3 1\n0.4 nan\n", "line 1, column 2.*nan"),
        ("nan\n1\n2\n", "line 1.*nan"),
        ("u\noops\n1\n2\n", "line 2.*'oops' is not a finite number"),
        ("t,u\n0,1\n1,1e999\n", "line 3.*not a finite number"),
        ("t,u\n0,1\n1,1_0\n", "line 3.*not a finite number"),
        ("t,u,y\n0,1,2\n1,,3\n2,3,4\n", "line 3, column 2.*empty"),
        (
            "t u y c\n0 1 2 9\n1 2 9\n2 3 4 9\n3 3 4 9\n",
            "line 3: this row has 3 values, where the header has 4",
        ),
        ("t,u\n0,1\n1,2,5\n2,3\n3,4\n", "line 3: this row has 3 values"),
        ("t,u\n0,0,1,5\n0,1,2,5\n", "the header has 2 names, but the rows have 4"),
        ("t,u\n0,1\n0.01,1\n0.02,1\n0.04,1\n0.05,1\n", "line 5.*uneven"),
        ("0 1\n0.01 1\n0.02 1\n0.035 1\n0.04 1\n", "line 4.*uneven"),
        ("t,u\n0,1\n1,1\n0,1\n1,1\n", "line 4.*must rise.*'sample'"),
        ("t,u\n0,1\n", "at least two times"),
        ("t (days),u\n0,1\n1,1\n", "not a known unit of time"),
        ("t,u\n12:30,1\n12:31,1\n", "cannot read the time '12:30'"),
        ("id,t,u\na,0,1\na,1,1\nb,0,1\n", "line 4: sample 'b' has 1 rows"),
        ("id,t,u\na,0,1\na,1,1\nb,0,1\nb,2,1\n", "line 5.*this sample's step is 2"),
        ("id,t,u\na,0,1\n,1,1\n", "line 3: the sample is not named"),
        ("u\n1\n2\n\n3\n", "line 4: a row without values"),
        ('u\n""\n1\n2\n', "line 2: the first cell is empty"),
        ("u\n1\n2\n", "does not state its time step.*--dt"),
        ("0 5.5\n1 6.5\n2 7.5\n", "does not state its time step"),
        ("0.3 1\n0.1 2\n0.2 3\n", "ambiguous.*2 columns.*'u,y'"),
        ("0 1 2\n0.1 3 4\n", "ambiguous.*3 columns.*'t,u,y'"),
        ("0,5\n1,25\n", "ambiguous.*decimal comma"),
        ("t;u\n0;1,234\n1;2,345\n", "line 2.*ambiguous.*decimals or thousands"),
        ("t;u\n0;1,5\n1;2.5\n", "line 3.*one mark throughout"),
        ("t,force,disp\n0,1,2\n1,3,4\n", "ambiguous.*'force', 'disp'.*Name the inputs u"),
        ("t,u,disp\n0,1,2\n1,3,4\n", "ambiguous"),
        ("t,u,u\n0,1,2\n1,3,4\n", "ambiguous.*Rename all but one"),
        ("t,y\n0,1\n1,3\n", "has no input"),
        ("1.5," * 10_001, "limit of 10,000"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_tables_name_the_file_the_place_and_the_cause(read, text, message):
    with pytest.raises(InputError, match=rf"a\.CSV.*{message}"):
        read(text)


def test_a_step_that_contradicts_the_file_is_refused(read):
    with pytest.raises(InputError, match=r"has a step of 0\.5 s, but dt = 0\.01.*Leave out --dt"):
        read("t,u\n0,1\n0.5,2\n", dt=0.01)


def test_unknown_and_missing_files(tmp_path):
    (tmp_path / "a.xlsx").touch()
    with pytest.raises(InputError, match="Save the sheet as CSV"):
        load(tmp_path / "a.xlsx")
    with pytest.raises(InputError, match=r"cannot read.*No such file"):
        load(tmp_path / "b.npz")
