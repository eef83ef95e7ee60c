import json
import math
import subprocess
import sys
from collections import namedtuple
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import assume
from hypothesis import strategies as st

import boundcalc as bc
from boundcalc import verify
from tests.verify import gronwall

ROOT = Path(__file__).parents[2]
x, y = bc.param("x"), bc.param("y", above=0)


def probe_of(measure, rhs=x, cases=None, error=0, **details):
    bound = bc.Bound("b", "f(x)", rhs, **details)
    cases = st.floats(1, 100) if cases is None else cases
    return verify.probe(bound, cases=cases, trials=150)(
        lambda case: verify.Observation(measure(case), error=error, at={"x": case})
    )


def test_an_attained_bound_in_dimension_20_is_reached_and_not_refuted():
    report = verify.check(gronwall.final_state, reaches=0.999).require()
    assert report.verdict == "not_refuted"
    assert report.witness is None
    assert report.ratio <= 1
    assert "not refuted" in str(report)


def test_a_failure_reads_well_in_pytest():
    with pytest.raises(
        AssertionError, match=r"(?s)0.97 times gronwall: refuted.*smallest witness: \|x\(T\)\| >= .*L="
    ):
        verify.check(gronwall.final_state, scale=0.97).require()


def test_the_smallest_and_the_worst_witness():
    report = verify.check(probe_of(lambda n: n * n / 50, cases=st.integers(1, 1000)))
    assert (report.verdict, report.witness.case, report.worst.case) == ("refuted", 51, 1000)
    assert report.ratio == pytest.approx(20)


def test_ascent_finds_a_peak_that_random_draws_miss():
    def measure(point):
        return verify.Observation(1.01 / (1 + sum((value - 0.3 * k) ** 2 for k, value in enumerate(point))))

    peak = verify.probe(bc.Bound("b", "b", 1), cases=st.tuples(*[st.floats(-10, 10)] * 4))(measure)
    assert verify.check(peak).verdict == "refuted"


def test_a_refutation_must_clear_the_error():
    assert verify.check(probe_of(lambda v: v * (1 + 1e-13))).verdict == "not_refuted"
    assert verify.check(probe_of(lambda v: v + 0.5, error=0.5)).verdict == "not_refuted"
    assert verify.check(probe_of(lambda v: v + 0.5, error=0.4)).verdict == "refuted"


def test_cases_that_break_a_side_condition_refute_nothing():
    assert verify.check(probe_of(lambda v: v * v / 50, requires=[x <= 50])).verdict == "not_refuted"


def test_a_right_side_past_float_range_still_compares():
    report = verify.check(probe_of(lambda v: 1e-300, rhs=bc.exp(-1000 * x)))
    assert report.verdict == "refuted"
    assert report.log10_ratio == pytest.approx(1e5 / math.log(10) - 300)
    assert verify.check(probe_of(lambda v: 1e300, rhs=bc.exp(1000 * x))).log10_ratio < -100


def test_negative_sides():
    assert verify.check(probe_of(lambda v: -v - 1, rhs=-x)).verdict == "not_refuted"
    assert verify.check(probe_of(lambda v: -50, rhs=-x)).verdict == "refuted"


@pytest.mark.parametrize(
    ("probe", "reason"),
    [
        (probe_of(lambda v: math.nan if v > 90 else 0), "nan"),
        (probe_of(lambda v: math.inf), "inf"),
        (probe_of(lambda v: 0, error=math.nan), "nan"),
        (probe_of(lambda v: math.exp(10 * v) * 0), "OverflowError"),
        (probe_of(lambda v: 0, requires=[x < 0]), "no case was admissible; it needs x < 0"),
        (probe_of(lambda v: assume(False)), "no case was admissible"),
        (probe_of(lambda v: 0, cases=st.floats(1, 2).filter(lambda v: v > 3)), "no case was admissible"),
    ],
)
def test_inconclusive_searches_fail(probe, reason):
    report = verify.check(probe)
    assert report.verdict == "inconclusive"
    with pytest.raises(AssertionError, match=reason):
        report.require()


def test_reaches_fails_a_search_that_never_came_near():
    report = verify.check(probe_of(lambda v: v / 20), reaches=0.9)
    assert (report.verdict, report.ratio) == ("not_refuted", pytest.approx(0.05))
    with pytest.raises(AssertionError, match=r"short of reaches=0\.9"):
        report.require()


def test_a_false_statement_must_be_refuted():
    verify.check(probe_of(lambda v: 2 * v, standing="false as printed")).require()
    with pytest.raises(AssertionError, match="false as printed"):
        verify.check(probe_of(lambda v: v, standing="false as printed")).require()


def test_a_seed_fixes_the_search():
    runs = [verify.check(probe_of(math.sqrt), seed=seed).log10_ratios for seed in (1, 1, 2)]
    assert runs[0] == runs[1] != runs[2]


def test_a_probes_own_error_is_shown_with_its_case():
    with pytest.raises(KeyError) as error:
        verify.check(probe_of(lambda v: {}[v], cases=st.just(7)))
    assert "case 7" in error.value.__notes__[0]


def test_any_strategy_can_be_searched():
    cases = st.tuples(
        st.lists(st.integers()), st.text(), st.binary(), st.booleans(), st.floats(allow_nan=False)
    )
    long = verify.probe(bc.Bound("b", "b", 3), cases=cases, trials=200)(
        lambda case: verify.Observation(len(case[0]))
    )
    assert verify.check(long).witness.case == ([0] * 4, "", b"", False, 0)


def test_one_formula_against_another():
    a = bc.param("a", at_least=0)
    assert verify.check(
        verify.compare(bc.Bound("s", 2 * a * y, a**2 + y**2), trials=300), reaches=0.99
    ).require()
    wrong = bc.Bound("s", (a + y) ** 2, 1.99 * (a**2 + y**2))
    assert verify.check(verify.compare(wrong)).verdict == "refuted"
    assert (
        verify.check(verify.compare(wrong, over={"a": (2, 5), "y": 1}, trials=100)).verdict == "not_refuted"
    )
    with pytest.raises(bc.InputError, match="lhs is a formula"):
        verify.compare(gronwall.gronwall)


Point = namedtuple("Point", "a b")


def test_every_kind_of_case_survives_its_file(tmp_path):
    case = {
        "$": Point(Fraction(1, 3), (1, None)),
        2: [np.eye(2, dtype=np.float32), -math.inf, np.int64(3), "é"],
    }
    probe = verify.probe(bc.Bound("b", "b", 1), cases=st.just(case), trials=5)(
        lambda case: verify.Observation(2)
    )
    verify.check(probe).witness.save(tmp_path / "w.json")
    again = verify.replay(tmp_path / "w.json", probe).case
    assert again["$"] == case["$"]
    assert again["$"].a == Fraction(1, 3)
    assert (again[2][0].dtype, again[2][0].tolist(), again[2][1:]) == (
        np.float32,
        [[1, 0], [0, 1]],
        case[2][1:],
    )


def test_check_and_replay_a_users_file(cli, tmp_path):
    source = gronwall.__file__
    passed = cli("check", source, "--json", "--trials", 50)
    assert (passed.status, passed.json["checks"][0]["verdict"]) == (0, "not_refuted")

    options = ("--scale", 0.5, "--trials", 50, "--junit", tmp_path / "j.xml", "--witnesses", tmp_path)
    failed = cli("check", f"{source}:gronwall", *options)
    assert failed.status == 1
    assert "refuted" in ElementTree.parse(tmp_path / "j.xml").find(".//failure").get("message")
    for kind in ("smallest", "worst"):
        assert cli("replay", tmp_path / f"gronwall.{kind}.json", "--from", source, "--json").json["confirmed"]
    assert "--from" in cli("replay", tmp_path / "gronwall.worst.json").stderr


def test_one_entry_an_id(cli, tmp_path):
    (tmp_path / "two.py").write_text(
        "import boundcalc as bc\nfrom boundcalc import verify\nfrom hypothesis import strategies as st\n"
        "b, idle = bc.Bound('b', 'b', 1), bc.Bound('idle', 'b', 1)\n"
        "low = verify.probe(b, cases=st.just(0.5), trials=3)(verify.Observation)\n"
        "high = verify.probe(b, cases=st.just(2), trials=3)(verify.Observation)\n"
    )
    run = cli("check", tmp_path / "two.py", "--json")
    assert [(item["id"], item["verdict"]) for item in run.json["checks"]] == [("b", "refuted")]
    assert (run.status, run.json["unchecked"]) == (1, [{"id": "idle", "reason": "it has no probe"}])
    assert cli("check", f"{tmp_path / 'two.py'}:idle").status == 2


@pytest.mark.parametrize(
    "arguments", [["--scale", "0"], ["--scale", "x"], ["--trials", "0"], ["oscillator.lemma55"]]
)
def test_bad_options(cli, arguments):
    assert cli("check", "oscillator.lemma4", *arguments).status == 2


def test_stored_witnesses_replay_without_hypothesis():
    paths = [*ROOT.glob("data/witnesses/*.json"), ROOT / "tests/samples/witness-v1.json"]
    code = (
        "import sys; sys.modules['hypothesis'] = None; from boundcalc import verify; "
        "print(sum(verify.replay(path).refutes for path in sys.argv[1:]))"
    )
    run = subprocess.run([sys.executable, "-c", code, *paths], capture_output=True, text=True, check=True)
    assert int(run.stdout) == len(paths) > 10


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"scale": "1e9"}, 1, "NOT confirmed"),
        ({"id": "oscillator.lemma8_corrected", "observed": "1e9", "ratio": 5}, 1, "NOT confirmed"),
        ({"version": 2}, 2, "Upgrade"),
        ({"case": {"$": "record", "name": "Path", "value": {}}}, 2, "damaged"),
        ({"case": None}, 2, "damaged"),
        ({"id": "other.py:lemma"}, 2, "--from"),
        ({"probe": 3}, 2, "damaged"),
    ],
)
def test_replay_trusts_nothing_in_the_file(cli, tmp_path, change, status, cause):
    witness = json.loads((ROOT / "tests/samples/witness-v1.json").read_text())
    (tmp_path / "w.json").write_text(json.dumps(witness | change))
    run = cli("replay", tmp_path / "w.json")
    assert run.status == status
    assert cause in run.stdout + run.stderr
