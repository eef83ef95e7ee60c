import csv
import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import boundcalc as bc
from boundcalc.theories import oscillator, sharp

n, x, c = bc.param("n", integer=True, at_least=1), bc.param("x", above=0), bc.param("c")


def bound(formula, **details):
    return bc.Bound("b", "b", formula, **details)


@settings(max_examples=30)
@given(st.integers(1, 10**40), st.integers(1, 10**6))
def test_integers_are_exact_even_when_the_target_is_hit(scale, inverse_target):
    target = Fraction(1, inverse_target)
    assert bound(c / bc.sqrt(n)).solve("n", target=target, c=scale) == (scale * inverse_target) ** 2
    assert bound(n**2).solve("n", target=scale) == math.isqrt(scale)


@settings(max_examples=20)
@given(st.integers(1, 10**6))
def test_reals_land_on_the_safe_side(k):
    with mpmath.workdps(50):
        rising, falling = (
            bound(bc.exp(x)).solve("x", target=k + 1),
            bound(bc.exp(-x)).solve("x", target=f"1/{k + 1}"),
        )
        assert 0 < 1 - rising / mpmath.log(k + 1) < 1e-14
        assert 0 < falling / mpmath.log(k + 1) - 1 < 1e-14


def test_solutions_beyond_float_range_and_below_zero():
    varsigma = oscillator.lemma9.solve("varsigma", target=1, preset="case1")
    assert float(varsigma * mpmath.mpf("1.427925473792694250612103e+347466")) == pytest.approx(1, rel=1e-13)
    assert float(bound(bc.exp(c)).solve("c", target=0.5)) == pytest.approx(-math.log(2))


def test_a_narrow_dip_is_found():
    assert bound((n - 4321) ** 2).solve("n", target=4) == 4319
    assert float(bound((x - 2.2) ** 2).solve("x", target=1e-8)) == pytest.approx(2.1999)


def test_side_conditions_limit_the_answer():
    assert bound(x, requires=[x <= 7]).solve("x", target=100) == 7
    assert bound(1 / n, requires=[n > 12345]).solve("n", target=1) == 12346
    with pytest.raises(bc.InputError, match=r"no value of x is admissible.*c > 1"):
        bound(x, requires=[c > 1]).solve("x", target=1, c=0)


def test_unreachable_says_why():
    with pytest.raises(bc.Unreachable, match=r"least value is about 10\b.*as N grows"):
        oscillator.theorem1.solve("N", target=1, preset="case1", eps_y=1)
    with pytest.raises(bc.Unreachable, match="at T = 1\\."):
        oscillator.theorem1.solve("T", target=1, preset="case1")


def test_solving_for_derived_and_hidden_names():
    B_max = oscillator.theorem1.solve("B_max", target="165122186.8486242703485429", preset="case1")
    assert float(B_max) == pytest.approx(10, rel=1e-13)
    with pytest.raises(bc.InputError, match="does not depend on B_W once B_max is given"):
        oscillator.theorem1.solve("B_W", target=1, preset="case1", B_max=3)


def test_grid_encloses_each_point():
    grid = bound(bc.sqrt(x) / n).sweep({"x": "1:4:7", "n": np.array([1, 3, 7])})
    truth = np.sqrt(np.linspace(1, 4, 7))[:, None] / [1, 3, 7]
    assert grid["x"].tolist() == np.linspace(1, 4, 7).tolist()
    assert np.all((grid.lower <= truth) & (truth <= grid.upper))
    assert np.allclose(grid.upper, truth, rtol=1e-15)


def test_ranges():
    assert bound(n).sweep({"n": "1:1e6:7:log"})["n"].tolist() == [10**k for k in range(7)]
    assert bound(n).sweep({"n": "1:3:50"})["n"].tolist() == [1, 2, 3]
    assert bound(c).sweep({"c": "1:-1:5"})["c"].tolist() == [1, 0.5, 0, -0.5, -1]
    assert bound(x).sweep({"x": "1e-9000:1e9000:3:log"}).log10.tolist() == pytest.approx(
        [-9000, 0, 9000], abs=1e-9
    )


@pytest.mark.parametrize(
    "spec", ["1:10", "1:10:0", "1:10:2.5", "0:10:5", "1:10:99999999999", [], 5, range(1, 10**12)]
)
def test_bad_ranges_are_refused(spec):
    with pytest.raises(bc.InputError, match="x"):
        bound(x).sweep({"x": spec})


def test_values_past_float_range():
    grid = bound(bc.exp(c)).sweep({"c": [-1e6, 1e6, "1e40"]})
    assert grid.upper[0] > 0
    assert grid.upper[1] == math.inf
    assert grid.lower[1] < math.inf
    assert grid.log10 == pytest.approx(np.array([-1e6, 1e6, 1e40]) / math.log(10))


def test_csv_rounds_outward_and_notes_broken_conditions(tmp_path):
    bound(1 / x, requires=[x >= 2], trivial=0.25).sweep({"x": [1, 3, 6]}).to_csv(tmp_path / "s.csv")
    broken, third, sixth = csv.DictReader((tmp_path / "s.csv").read_text().splitlines())
    assert (broken["upper"], broken["note"]) == ("", "it needs x >= 2, but x = 1.")
    assert (third["lower"], third["upper"], third["vacuous"]) == (
        "0.333333333333333",
        "0.333333333333334",
        "true",
    )
    assert sixth["vacuous"] == "false"
    assert bound(bc.param("=a")).sweep({"=a": [1]}).to_csv().startswith("'=a,")


def test_sweep_falls_back_to_fractions_at_a_jump():
    grid = sharp.state_heun.sweep({"T": [0.9, 1.2]}, preset="case1", dt=0.3)
    singles = [float(sharp.state_heun(preset="case1", dt=0.3, T=T).value) for T in (0.9, 1.2)]
    assert grid.upper.tolist() == pytest.approx(singles)


@pytest.mark.parametrize(
    ("formula", "local", "limiting"),
    [
        (x**3 + 8 * x, 5 / 3, 3),
        (bc.ln(x) / bc.sqrt(x), 1 / math.log(2) - 0.5, Fraction(-1, 2)),
        (bc.exp(x), 2, math.inf),
        (bc.exp(-x), -2, -math.inf),
        (x**bc.pi, math.pi, pytest.approx(math.pi, abs=1e-5)),
        (1 + 1 / x, -1 / 3, 0),
    ],
)
def test_growth(formula, local, limiting):
    growth = bound(formula).growth(x=2)["x"]
    assert growth.local == pytest.approx(local)
    assert growth.limiting == limiting


def test_growth_towards_zero_and_under_side_conditions():
    delta = bc.param("delta", above=0, below=1)
    assert bound(1 + delta**-2).growth(delta=0.5)["delta"].limiting == -2
    growth = bound(x**2, requires=[x <= 2]).growth(x=2)["x"]
    assert (growth.local, growth.limiting) == (pytest.approx(2), None)
