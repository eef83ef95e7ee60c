import csv
import json
from decimal import Decimal

import pytest

THEOREM1 = Decimal("165122186.8486242703485429")
CASE1 = ("oscillator.theorem1", "--preset", "case1")


@pytest.mark.parametrize("digits", [1, 3, 20])
def test_eval_rounds_outward(cli, digits):
    answer = cli("eval", *CASE1, "--digits", digits, "--json").json
    lower, upper = Decimal(answer["lower"]), Decimal(answer["upper"])
    assert lower < THEOREM1 < upper
    assert upper - lower == Decimal(10) ** (9 - digits)
    assert answer["vacuous"] is True


def test_eval_in_words(cli):
    run = cli("eval", *CASE1, "N=3200", "--explain", "--growth")
    for part in [
        "1.65123e+8",
        "Vacuous: 4.13e+6 times",
        "Eq. 29",
        "preset case1, illustrative",
        "w_Gamma matters most",
    ]:
        assert part in run.stdout
    assert (run.status, run.stderr) == (0, "")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.toml", "\ufeff# sizes\r\nN = 3.2e3\r\ndelta = 1e-5000\r\n".encode()),
        ("a.JSON", '\ufeff{"N": 3.2e3,\r\n "delta": 1e-5000}\r\n'.encode()),
        ("a.json", '{"N": "3200", "delta": "1e-5000", "preset": "case1"}'.encode("utf-16")),
    ],
)
def test_parameter_files_as_people_save_them(cli, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    answer = cli("eval", *CASE1, "--params", tmp_path / name, "--json").json
    assert answer["upper"].startswith("165122344.91995279624")


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.toml", "N = ", "not valid TOML"),
        ("a.toml", "[sizes]\nN = 3", "sizes is a table"),
        ("a.toml", "T = nan", "T (horizon)"),
        ("a.toml", "T = 2020-01-01", "T (horizon)"),
        ("a.json", '{"N": 1, "N": 2}', "N is given twice"),
        ("a.json", '{"T": NaN}', "T (horizon)"),
        ("a.json", "[1]", "map names to numbers"),
        ("a.json", "[" * 100_000, "not valid JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_parameter_files(cli, tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    run = cli("eval", *CASE1, "--params", tmp_path / name)
    assert run.status == 2
    assert cause in run.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([*CASE1, "T=0.5"], "T >= 1"),
        ([*CASE1, "delta=1"], "delta (probability that the bound fails) must be a number > 0 and < 1"),
        ([*CASE1, "w_Gamma=2.5"], "must be a whole number"),
        ([*CASE1, "B_W=nan"], "B_W"),
        ([*CASE1, "w_gamma=3"], "Did you mean 'w_Gamma'"),
        ([*CASE1, "digits=3"], "unknown parameter"),
        ([*CASE1, "T"], "NAME=VALUE"),
        ([*CASE1, "T=2", "T=3"], "twice"),
        ([*CASE1, "--digits", "0"], "from 1 to 1000"),
        ([*CASE1, "B_max=1e999999"], "past the limit"),
        ([*CASE1, "--params", "absent.toml"], "absent.toml"),
        (["sharp.net", "--preset", "case1", "T=1e900"], "past the limit"),
        (["sharp.net_heun", "--preset", "case1", "dt=1e-900"], "past the limit"),
        (["oscillator.eq22", "--preset", "case1", "--digits", "500"], "from 1 to 60"),
        (["oscillator.theorem1", "N=5"], "missing"),
        (["oscillator.theorem1", "--preset", "case3"], "case1 or case2"),
        (["lemma6"], "Did you mean 'oscillator.lemma6'"),
        (["oscilator"], "Did you mean 'oscillator'"),
        (["oscillator"], "several statements"),
        (["absent.py:lemma"], "no such file"),
    ],
)
def test_bad_input(cli, arguments, cause):
    run = cli("eval", *arguments)
    assert (run.status, run.stdout) == (2, "")
    assert cause in run.stderr


def test_one_file_serves_the_whole_chain(cli):
    assert (
        cli("eval", "oscillator.lemma8", "--preset", "case1", "R_x=3", "Delta=5", "--json").json["upper"]
        == "6528.48"
    )
    assert cli("eval", "sharp.state", "--preset", "case1", "C_Pi=1", "--json").json["unused"] == ["C_Pi"]


def test_solve(cli):
    assert (
        cli("solve", *CASE1, "--for", "N", "--target", "0.1", "--json").json["value"]
        == "8724907708695035502521"
    )
    run = cli("solve", *CASE1, "eps_y=1", "--for", "N", "--target", "0.1", "--json")
    assert (run.status, run.json["value"], run.json["status"]) == (0, None, "unreachable")
    assert cli("solve", *CASE1, "--for", "N", "--target", "nan").status == 2


def test_sweep(cli, tmp_path):
    arguments = ("sweep", *CASE1, "--over", "N=3200:12800:2", "--over", "T=0.5:10:2")
    assert "2 of 4 points have no value" in cli(*arguments, "--out", tmp_path / "s.csv").stderr
    rows = list(csv.DictReader((tmp_path / "s.csv").read_text().splitlines()))
    assert Decimal(rows[3]["lower"]) < THEOREM1 / 2 < Decimal(rows[3]["upper"])
    assert cli(*arguments).stdout == (tmp_path / "s.csv").read_text()
    assert cli(*arguments, "--json").json["points"][1]["upper"] == rows[1]["upper"]
    assert cli(*arguments, "--out", tmp_path / "no" / "s.csv").status == 2


def test_list_and_show(cli):
    listed = {item["id"]: item for item in cli("list", "--json").json["statements"]}
    assert listed["oscillator.lemma8"]["correction"] == "oscillator.lemma8_corrected"
    assert "sharp.state_heun" in cli("list", "sharp").stdout
    assert "w_Pi > 8*q" in cli("show", "oscillator.theorem2").stdout
    assert (
        json.dumps(cli("show", "oscillator.lemma6", "--json").json["derived"])
        == '{"L_Gamma": "r*w_Gamma*B_W^2"}'
    )


def test_a_users_own_file(cli, tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(
        "import boundcalc as bc\nprint('loading')\nlemma = bc.Bound('half', 'y', bc.param('a') / 2)\n"
    )
    assert cli("eval", f"{path}:lemma", "a=3", "--json").json["upper"] == "1.5"
    assert cli("eval", f"{path}:half", "a=3", "--json").json["vacuous"] is None
    assert "It declares half" in cli("eval", f"{path}:other").stderr
    (tmp_path / "broken.py").write_text("\n1 / 0\n")
    assert "broken.py, line 2: ZeroDivisionError" in cli("list", tmp_path / "broken.py").stderr


def test_version(cli):
    run = cli("--version")
    assert (run.status, run.stdout.split()[0]) == (0, "boundcalc")
