import math
from fractions import Fraction

import mpmath
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

import boundcalc as bc
from boundcalc import catalogue
from boundcalc.theories import oscillator
from tests.theories.reference_values import ALL_DIFFERENT, CASE1, DERIVED, THEOREM2, VALUES


@pytest.mark.parametrize(("id", "inputs", "expected"), VALUES)
def test_reference_values(id, inputs, expected):
    result = catalogue.find(id)(**inputs)
    with mpmath.workdps(80):
        truth = mpmath.mpf(expected)
        assert result.lower <= result.value <= result.upper
        for number in (result.lower, result.value, result.upper):
            assert abs(number / truth - 1) < 1e-23


def test_case1_is_the_reference_point():
    from_preset = oscillator.lemma9(preset="case1")
    assert from_preset.upper == oscillator.lemma9(**CASE1).upper
    assert from_preset.inputs["w_Gamma"].origin == "preset case1"
    assert from_preset.inputs["B_W"].origin == "preset case1, illustrative"


@pytest.mark.parametrize(
    ("preset", "layers"),
    [
        ("case1", [(21, 40), (40, 10), (12, 20), (20, 1)]),
        ("case2", [(21, 20), (20, 10), (12, 15), (15, 15), (15, 1)]),
    ],
)
def test_parameter_count_is_that_of_the_layers(preset, layers):
    assert oscillator.parameter_count(preset=preset).upper == sum((n + 1) * m for n, m in layers)


def test_smallest_sample_size():
    assert oscillator.theorem1.solve("N", target="0.1", preset="case1") == 8724907708695035502521


def test_growth_exponents_of_the_estimation_term():
    found = oscillator.theorem1_estimation.growth("T", "w_max", "B_max", "N", "h_Pi", preset="case1")
    expected = {"T": "3/2", "w_max": "5/2", "B_max": "1", "N": "-1/2", "h_Pi": "3/2"}
    assert {name: item.limiting for name, item in found.items()} == {
        k: Fraction(v) for k, v in expected.items()
    }
    assert found["h_Pi"].local == pytest.approx(1, abs=1e-4)
    assert next(iter(found)) == "w_max"


@pytest.mark.parametrize(("theorem", "inputs"), [("theorem1", ALL_DIFFERENT), ("theorem2", THEOREM2)])
def test_terms_add_up(theorem, inputs):
    parts = (
        getattr(oscillator, theorem + term)(**inputs).value for term in ("_approximation", "_estimation", "")
    )
    approximation, estimation, total = parts
    by_hand = {"theorem1": 2.5 * 0.02**2, "theorem2": 40 * (2.25 * 0.64 * 16 * 0.4 / 16 + 27 * 0.6 / 32)}
    assert float(approximation) == pytest.approx(by_hand[theorem], rel=1e-14)
    assert float(approximation + estimation) == pytest.approx(float(total), rel=1e-15)


def test_theorem2_needs_no_depth_and_refuses_another():
    without = {name: value for name, value in THEOREM2.items() if name != "h_Pi"}
    assert oscillator.theorem2(**without).upper == oscillator.theorem2(**THEOREM2).upper
    with pytest.raises(bc.InputError, match="h_Pi <= 2"):
        oscillator.theorem2(**THEOREM2 | {"h_Pi": 3})


def test_theorem2_refuses_the_papers_own_widths():
    with pytest.raises(bc.InputError, match=r"w_Gamma > .*but w_Gamma = 40"):
        oscillator.theorem2(preset="case1", L_h=1, B_beta=1, C_Gamma=1, C_Pi=1, alpha=1000)


def test_side_condition_at_equality_is_decided_exactly():
    boundary = THEOREM2 | {"alpha": "0.4", "C_Gamma": "0.005"}  # 8 * 64 * 0.005 / 0.16 + 32 = 48
    with pytest.raises(bc.InputError, match="= 48"):
        oscillator.theorem2(**boundary)


@pytest.mark.parametrize(
    ("statement", "names"), [("theorem2", ["C_Gamma", "C_Pi"]), ("lemma1", ["c_1", "c_2"])]
)
def test_open_constants_must_be_given(statement, names):
    with pytest.raises(bc.InputError, match="missing") as error:
        getattr(oscillator, statement)(preset="case1")
    assert all(name in str(error.value) for name in names)


def test_lemmas_1_and_2_and_their_sizes():
    one = {
        "p": 2,
        "q": 3,
        "T": 2,
        "M_Gamma": 8,
        "H_Pi": 2**19,
        "L_K": 1.5,
        "c_1": 3,
        "c_2": 0.001,
        "L_Phi": 5,
    }
    assert float(oscillator.lemma1(**one, a_Phi=0.5).value) == pytest.approx(5 * 3 + 0.001 * 3 * 8 * 512 / 2)
    sizes = [oscillator.lemma1_r, oscillator.lemma1_w_Gamma, oscillator.lemma1_w_Pi, oscillator.lemma1_h_Pi]
    assert [size(**one).upper for size in sizes] == [16, 32, 63, 2**19 + 1]

    two = {"r": 4, "q": 3, "L_h": 2, "B_beta": 5, "eps_1": 0.1, "eps_2": 0.5, "C_Gamma": 0.07, "C_Pi": 0.3}
    assert oscillator.lemma2(**two, alpha=0.4).upper == 3.5
    assert oscillator.lemma2_w_Gamma(**two).upper == 8 * 4 * 7  # in floats, 0.07 / 0.1**2 rounds up to 8
    assert oscillator.lemma2_w_Pi(**two).upper == 8 * 3 * 2
    with pytest.raises(bc.InputError, match="eps_1 <= alpha/r"):
        oscillator.lemma2(**two, alpha=0.39)


def test_stability_bound_from_given_functions():
    h, t, rate = bc.param("h"), bc.param("t"), bc.param("rate", above=0)
    bound = oscillator.stability_bound([3 * h * bc.exp(-rate * t), (h + h**2) / (1 + t) ** 2], h=h, t=t)
    assert bound(rate=4).upper == 3 / 4 + 1
    x, s = sympy.symbols("x s")
    gaussian = oscillator.stability_bound([sympy.tanh(x) * sympy.exp(-(s**2))], h=x, t=s)
    assert float(gaussian().value) == pytest.approx(math.sqrt(math.pi) / 2, rel=1e-15)
    assert oscillator.eq4(r=3, c_beta=2, lambda_beta=4).upper == 3
    for function, cause in [(bc.sqrt(h) * bc.exp(-t), "slope"), (h / (1 + t), "diverges"), (1 + h, "vanish")]:
        with pytest.raises(bc.InputError, match=cause):
            oscillator.stability_bound([function], h=h, t=t)


def test_lemma3_lemma4_and_eq21():
    values = {"T": 2, "q": 3, "B_Pi": 1, "B_Phi": 4, "N": 50, "delta": 0.1, "train_loss": 0.25}
    complexity = 2 * 2 * 3 * 5 / 50 * 7
    assert float(oscillator.lemma3(**values, E_sup=7).value) == pytest.approx(complexity)
    assert float(oscillator.lemma4(**values).value) == pytest.approx(2 * math.sqrt(300))
    risk = 0.25 + 2 * complexity + 3 * 150 * math.sqrt(math.log(20) / 100)
    assert float(oscillator.eq21(**values, E_sup=7).value) == pytest.approx(risk)


def test_dudley_integral_against_its_closed_form():
    """With a huge Delta the integrand is sqrt(a - P ln s), an incomplete gamma function."""
    with mpmath.workdps(60):
        log_scale = mpmath.log(20 * mpmath.mpf("2.325408269060396461983204e+347469"))
        integral = mpmath.sqrt(1571) * mpmath.exp(log_scale) * mpmath.gammainc(1.5, log_scale)
        expected = 4 * mpmath.sqrt(2) * mpmath.sqrt(32000) * integral
        assert abs(oscillator.eq22(preset="case1").upper / expected - 1) < 1e-23


@pytest.mark.parametrize("Delta", ["1e-9", "0.3", "1e7"])
def test_dudley_integral_is_the_integral_of_the_covering_number(Delta):
    values = ALL_DIFFERENT | {"Delta": Delta}
    radius = mpmath.sqrt(777 * 2.5 * 3) * 2.3
    with mpmath.workdps(15):
        integral = mpmath.quad(
            lambda e: mpmath.sqrt(oscillator.log_covering(**values, epsilon=e).upper), [0, radius]
        )
    quadrature = oscillator.eq22(**values, digits=12)
    assert float(quadrature.value) == pytest.approx(4 * math.sqrt(2) * float(integral), rel=1e-7)
    assert quadrature.upper < oscillator.eq22_majorant(**values).lower < oscillator.lemma10(**values).lower


def test_a_false_statement_says_so_and_names_its_correction():
    text = repr(oscillator.lemma8(preset="case1"))
    assert "false as printed" in text
    assert "oscillator.lemma8_corrected" in text
    assert not oscillator.lemma8_corrected(preset="case1").warnings
    doubled = bc.Bound("doubled", "x", 2 * oscillator.lemma8)
    assert (
        "lemma8 is false" in doubled(**dict.fromkeys(oscillator.lemma8(preset="case1").inputs, 2)).warnings[0]
    )


@pytest.mark.parametrize("statement", catalogue.statements(), ids=lambda statement: statement.id)
def test_every_statement_is_described_and_every_correction_holds(statement):
    assert statement.description
    assert catalogue.find(statement.id) is statement
    assert statement.symbols  # refuses two declarations of one name
    if statement.correction:
        assert catalogue.find(statement.correction).standing == "holds"


def test_sympy_form_has_the_same_value():
    form = oscillator.theorem1.expr
    value = form.evalf(
        25, subs={symbol: sympy.Rational(ALL_DIFFERENT[symbol.name]) for symbol in form.free_symbols}
    )
    assert abs(value / sympy.Float("240157604.2214837865602959", 30) - 1) < 1e-22


GROWING = ["w_max", "B_max", "T", "h_Pi", "q", "B_Phi", "B_K", "eps_y"]
points = st.fixed_dictionaries(
    dict.fromkeys(["w_max", "h_Pi", "q", "N"], st.integers(2, 10**9))
    | dict.fromkeys(
        ["B_max", "T", "B_Phi", "B_K", "eps_y", "B_Pi"], st.fractions(1, 10**6, max_denominator=1000)
    )
    | {"delta": st.fractions(Fraction(1, 1000), Fraction(1, 3), max_denominator=1000)}
)


@given(points, st.sampled_from([*GROWING, "N", "delta"]))
def test_theorem1_is_monotone(point, name):
    before = oscillator.theorem1(**point, digits=90)
    after = oscillator.theorem1(**point | {name: 2 * point[name]}, digits=90)
    assert before.upper < after.lower if name in GROWING else after.upper < before.lower


@given(points)
def test_theorem1_encloses_a_direct_computation(point):
    with mpmath.workdps(120):
        v = {name: mpmath.mpf(Fraction(x).numerator) / Fraction(x).denominator for name, x in point.items()}
        w, B, T, h = v["w_max"], v["B_max"], v["T"], v["h_Pi"]
        L = w**2 * B**2 + 1
        Delta = 30 * w**5.5 * h**2 * ((w * B) ** h + 1) * L * T**2 * mpmath.exp(2 * T * L) * (B**3 + 1)
        entropy = mpmath.log(3 + 6 * B * Delta * v["B_K"] / v["B_Pi"])
        bracket = 86 * w**1.5 * h * mpmath.sqrt(entropy) + mpmath.sqrt(mpmath.log(2 / v["delta"]) / 2)
        truth = (
            T * v["eps_y"] ** 2
            + 3 * T * v["q"] * (v["B_Pi"] + v["B_Phi"]) ** 2 / mpmath.sqrt(v["N"]) * bracket
        )
        result = oscillator.theorem1(**point)
        assert result.lower <= truth <= result.upper
        assert result.upper - result.lower < 1e-25 * truth


def test_a_given_derived_quantity_replaces_its_inputs():
    result = oscillator.theorem1(**DERIVED)
    assert "w_Gamma" not in result.inputs
    assert any("w_max" in text for text in result.assumptions)
    assert oscillator.theorem1(**DERIVED, L_Gamma=1).upper < result.lower / 100


def test_B_max_beside_a_presets_entry_bounds_is_pointed_out():
    assert not oscillator.theorem1(preset="case1", B_max=1000, w_max=50).warnings
    (warning,) = oscillator.lemma10(preset="case1", B_max=1000).warnings
    assert "B_W, B_Wt still come from the preset" in warning
