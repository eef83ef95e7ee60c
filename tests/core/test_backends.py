"""Arb, mpmath and SymPy held against one another, and against decimal arithmetic."""

import decimal
import operator
from fractions import Fraction

import flint
import mpmath
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

import boundcalc as bc
from boundcalc.core.decimals import exact_text, rounded
from boundcalc.core.numbers import exact

x, y = bc.param("x", above=0), bc.param("y", above=0)

# Each formula comes with its own evaluator, and is positive.
leaves = st.sampled_from(
    [(x, lambda a, b: a), (y, lambda a, b: b), (bc.formula("7/3"), lambda a, b: mpmath.mpf(7) / 3)]
)
UNARY = [
    (bc.sqrt, mpmath.sqrt),
    (bc.log1p, mpmath.log1p),
    (lambda v: bc.exp(1 / (1 + v)), lambda v: mpmath.exp(1 / (1 + v))),
    (lambda v: v**1.5, lambda v: v**1.5),
    (lambda v: v**-2, lambda v: v**-2),
    (bc.lambertw, mpmath.lambertw),
    (lambda v: abs(-v) + bc.pi - 3, lambda v: v + mpmath.pi - 3),
]
BINARY = [(op, op) for op in (operator.add, operator.mul, operator.truediv)] + [(bc.max, max), (bc.min, min)]


def applied(function, *parts):
    return function[0](*(part[0] for part in parts)), lambda a, b: function[1](
        *(part[1](a, b) for part in parts)
    )


formulas = st.recursive(
    leaves,
    lambda inner: (
        st.builds(applied, st.sampled_from(UNARY), inner)
        | st.builds(applied, st.sampled_from(BINARY), inner, inner)
    ),
    max_leaves=8,
)
inputs = st.builds(lambda m, e: f"{m}e{e}", st.integers(1, 99999), st.integers(-30, 30))


@settings(max_examples=300)
@given(formulas, inputs, inputs, st.integers(1, 120))
def test_enclosure_holds_the_truth_to_the_digits_asked(formula, a, b, digits):
    result = bc.Bound("b", "b", formula[0], setting=bc.Setting([x, y]))(x=a, y=b, digits=digits)
    with mpmath.workdps(500):
        truth, noise = formula[1](mpmath.mpf(a), mpmath.mpf(b)), mpmath.mpf(10) ** -400
        assert result.lower <= truth * (1 + noise)
        assert result.upper >= truth * (1 - noise)
        assert result.upper - result.lower < truth * mpmath.mpf(10) ** -digits
        assert result.lower <= result.value <= result.upper
        shown = result.to_json()
        assert mpmath.mpf(shown["lower"]) <= truth * (1 + noise)
        assert mpmath.mpf(shown["upper"]) >= truth * (1 - noise)


@settings(max_examples=25)
@given(formulas)
def test_sympy_form_has_the_same_value(formula):
    value = formula[0].expr.subs({x.expr: sympy.Rational(3, 7), y.expr: 5}).evalf(30)
    assert float(value) == pytest.approx(float(formula[1](mpmath.mpf(3) / 7, mpmath.mpf(5))), rel=1e-10)


def test_formulas_come_from_sympy_too():
    a = sympy.Symbol("a", positive=True)
    bound = bc.Bound("b", "b", sympy.sqrt(a) / 3 + sympy.exp(-a) * sympy.Max(a, 1) - sympy.log(a) ** 2)
    assert float(bound(a=4).value) == pytest.approx(2 / 3 + 4 * 0.01831563888873418 - 1.3862943611198906**2)
    with pytest.raises(bc.InputError, match="> 0"):
        bound(a=-1)
    with pytest.raises(bc.InputError, match="no rigorous form"):
        bc.formula(sympy.zeta(a))


def test_a_thousand_digits():
    with mpmath.workdps(1100):
        assert (
            abs(bc.Bound("b", "b", 1 + bc.sqrt(x))(x=2, digits=1000).value - 1 - mpmath.sqrt(2))
            < mpmath.mpf(10) ** -1000
        )


def test_back_ends_that_disagree_are_reported():
    mismatched = bc.Function("f", arb=flint.arb.sqrt, mpmath=lambda v: v / 2)
    result = bc.Bound("b", "b", mismatched(x))(x=2)
    with pytest.raises(ArithmeticError, match="disagree"):
        _ = result.value


def test_global_precision_is_left_alone():
    before = flint.ctx.prec, mpmath.mp.prec
    bound = bc.Bound("b", "b", bc.ln(x - 1))
    assert bound(x=3, digits=200).value > 0
    with pytest.raises(bc.InputError, match=r"ln\(x - 1\) is undefined"):
        bound(x=0.5)
    assert (flint.ctx.prec, mpmath.mp.prec) == before


def test_matrices():
    rotation = bc.matrix([[0, 1], [-1, 0]])
    assert float(bc.Bound("b", "b", bc.entry(bc.exp(x * rotation), 1, 2))(x=1).value) == pytest.approx(
        0.8414709848078965
    )
    fibonacci = bc.Bound("b", "b", bc.entry((bc.matrix([[0, 1], [1, -1]]) + bc.identity(2)) ** x, 1, 2))
    assert fibonacci(x=90).upper == 2880067194370816120
    with pytest.raises(bc.InputError, match="do not fit"):
        rotation + 1


@given(st.fractions().filter(bool), st.integers(-400, 400), st.integers(1, 30))
def test_rounding_is_that_of_decimal_arithmetic(fraction, exponent, digits):
    number = fraction * Fraction(10) ** exponent
    for direction, mode in (("up", decimal.ROUND_CEILING), ("down", decimal.ROUND_FLOOR)):
        expected = decimal.Context(digits, mode).divide(number.numerator, number.denominator)
        assert decimal.Decimal(str(rounded(exact(number), digits, direction))) == expected
    assert exact(exact_text(exact(number))) == exact(number)


@given(st.integers(-(10**30), 10**30).filter(bool), st.integers(-(10**25), 10**25), st.integers(1, 30))
def test_vast_numbers_round_outward(mantissa, twos, digits):
    number = flint.arb((mantissa, twos))
    with mpmath.workdps(100):
        truth = mpmath.ldexp(mantissa, twos)
        down, up = (mpmath.mpf(str(rounded(number, digits, direction))) for direction in ("down", "up"))
        noise = abs(truth) * mpmath.mpf(10) ** -70
        assert down - noise <= truth <= up + noise
        assert up - down <= 1.01 * abs(truth) * mpmath.mpf(10) ** (1 - digits)
