import math

import mpmath
import pytest

import boundcalc as bc
from boundcalc.theories import chen_fliess

SYSTEM = {"r": 1.5, "n": 2, "m": 3, "M": 0.02, "T": 0.3, "a": 0.7, "b": 1.1, "N": 50}


@pytest.mark.parametrize(
    ("id", "values", "upper"),
    [
        ("bilinear", "r=2 m=2 M=1/2 T=1 a=3/4 N=100", "0.4234000034"),
        ("analytic", "r=1 n=2 m=2 M=1/10 T=1/20 a=9 N=100", "1.367295402"),
        ("hopfield", "r=1 n=2 M=1/10 T=1/2 a=1 b=1 N=100", "0.1618033989"),
    ],
)
def test_the_examples_on_the_command_line(cli, id, values, upper):
    run = cli("eval", f"chen_fliess.{id}", *values.split(), "--digits", 10, "--json")
    assert (run.json["upper"], run.json["unused"]) == (upper, [])


@pytest.mark.parametrize(
    ("id", "values"),
    [
        ("analytic", "r=1 n=2 m=2 M=1/16 T=1 a=1 N=1"),
        ("hopfield", "r=1 n=2 M=1/16 T=1 a=1 b=1 N=1"),
        ("theorem1", "Lambda=1 C=1 m=1 M=1 T=1 N=1"),
    ],
)
def test_a_diverging_series_is_refused_even_on_the_boundary(cli, id, values):
    run = cli("eval", f"chen_fliess.{id}", *values.split())
    assert run.status == 2
    assert "diverges" in run.stderr


@pytest.mark.parametrize(
    ("closed", "Lambda_k", "m"),
    [
        ("bilinear", "bilinear_lambda", 3),
        ("analytic", "analytic_lambda", 3),
        ("hopfield", "hopfield_lambda", 4),
        ("analytic_sharp", "analytic_lambda_sharp", 3),
    ],
)
def test_closed_forms_are_their_series(closed, Lambda_k, m):
    values = SYSTEM | {"m": m}
    Lambdas = [getattr(chen_fliess, Lambda_k)(**values, k=k).upper for k in range(1, 30)]
    first = chen_fliess.analytic_lambda(**values, k=0).upper if closed == "analytic" else 1.5
    summed = chen_fliess.theorem1_for([first, *Lambdas], complete=True)(**values)
    assert summed.value == pytest.approx(getattr(chen_fliess, closed)(**values).value, rel=1e-14)


@pytest.mark.parametrize("s", [0, 1])
def test_theorem_1_sums_given_values_and_then_the_envelope(s):
    result = chen_fliess.theorem1_for([3, 0, "1/2"])(m=2, M=0.25, T=1, N=4, Lambda=5, C=1.5, s=s)
    tail = sum(5 * 0.75**k * mpmath.factorial(k) ** (s - 1) for k in range(3, 200))
    assert result.value == pytest.approx((3 + 0.25 / 2 * 0.5 + tail) / 2, rel=1e-14)


@pytest.mark.parametrize("Lambdas", [[], "123", 4, [1] * 151])
def test_theorem_1_needs_a_list(Lambdas):
    with pytest.raises(bc.InputError, match="give a list"):
        chen_fliess.theorem1_for(Lambdas)


def test_theorem_1_refuses_a_negative_value():
    with pytest.raises(bc.InputError, match="Lambda_1 >= 0"):
        chen_fliess.theorem1_for([1, -1], complete=True)(m=1, M=1, T=1, N=1)


def test_a_series_far_past_the_range_of_floats():
    result = chen_fliess.theorem1(Lambda=1, C=1, s=0, m=1, M=1, T=10**6, N=1)
    assert mpmath.log(result.upper) == pytest.approx(10**6, rel=1e-15)
    assert result.lower <= result.value <= result.upper


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("contraction_square", lambda root: 4 * 5 * (2 / 20 + 0.1)),
        ("contraction_absolute", lambda root: 2 * 2 / 20 + 2 * 0.1),
        ("excess_risk", lambda root: 16 * 5 * (2 / 20 + 0.1) + 25 * root),
        ("excess_risk_absolute", lambda root: 4 * (2 * 2 / 20 + 2 * 0.1) + 5 * root),
        ("excess_risk_sharp", lambda root: 2 * 10 * 0.03 + 25 * root),
        ("excess_risk_absolute_sharp", lambda root: 2 * 0.03 + 5 * root),
        ("excess_risk_data", lambda root: 2 * 10 * 0.03 + 50 * root),
        ("eq9", lambda root: 4 * 0.2 + 7 * root),
        ("eq9_data", lambda root: 4 * 0.2 + 21 * root),
        ("gap", lambda root: 2 * 0.2 + 3.5 * root),
    ],
)
def test_risk_bounds(name, expected):
    statement = getattr(chen_fliess, name)
    values = {"N": 400, "delta": 0.01, "M_1": 2, "M_2": 3, "R": 0.1, "R_plus": 0.03}
    if "M_1" not in statement.symbols:
        values |= {"R_loss": 0.2, "B": 7}
    result = statement(**{name: value for name, value in values.items() if name in statement.symbols})
    assert result.value == pytest.approx(expected(math.sqrt(2 * math.log(100) / 400)))


def test_an_example_through_to_its_excess_risk():
    M_2, root = 2 * math.exp(0.75), math.sqrt(2 * math.log(20) / 1000)
    expected = 16 * (1 + M_2) ** 2 / math.sqrt(1000) + (1 + M_2) ** 2 * root
    assert chen_fliess.bilinear_risk(preset="bilinear").value == pytest.approx(expected)
    assert chen_fliess.bilinear_risk(preset="bilinear", N=100).vacuous
    assert "gap in its printed proof" in chen_fliess.analytic_risk(preset="quadratic").warnings[0]


def test_a_preset_cannot_replace_a_built_in_sigmoid():
    assert chen_fliess.hopfield_logistic(preset="hopfield", N=100).value == pytest.approx(0.124864954501687)


@pytest.mark.parametrize(("activation", "cause"), [("ReLU", "no derivative at 0"), ("gelu", "unknown")])
def test_other_activations_are_refused_with_the_reason(activation, cause):
    with pytest.raises(bc.InputError, match=f"bounded and analytic.*{cause}"):
        chen_fliess.sigmoid_constants(activation)


def test_solve_finds_the_samples_and_the_horizon():
    assert chen_fliess.bilinear.solve("N", target="0.1", preset="bilinear") == math.ceil(400 * math.exp(1.5))
    # 1/2 + 1/(2 sqrt(1 - 1.6 T)) = 3
    assert chen_fliess.hopfield.solve("T", target="0.3", preset="hopfield", N=100) == pytest.approx(0.6)


def test_the_sharper_hopfield_bound_holds_up_to_its_boundary():
    assert chen_fliess.hopfield_sharp(r=1, n=2, M="1/4", T=1, a=1, b=1, N=4, c_1=1).enclosure == 1
