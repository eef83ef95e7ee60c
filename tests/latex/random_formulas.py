"""Random formulas, each with its value computed apart from boundcalc as it is built."""

import operator
from dataclasses import dataclass
from fractions import Fraction

import mpmath
from hypothesis import strategies as st

import boundcalc as bc

VALUES = {"a": "1.37", "b": "-0.61", "x_1": "2.903", "delta": "0.047", "w_Gamma": "40"}
PARAMETERS = {name: bc.param(name) for name in VALUES}
mp = mpmath.mp.clone()
mp.dps = 60


@dataclass
class Valued:
    formula: bc.Expr
    value: object


def _leaf(formula, text):
    return Valued(formula, mp.mpf(Fraction(text).numerator) / Fraction(text).denominator)


LEAVES = [_leaf(PARAMETERS[name], text) for name, text in VALUES.items()] * 2 + [
    _leaf(bc.formula(text), text) for text in ("2", "3", "86", "0.5", "-4", "1/3", "-2/7", "1e-7", "2.5e9")
]


def _is_positive(x):
    return x > 1e-9


def _off_whole(x):
    return abs(x) < 1e6 and abs(x - mp.nint(x)) > 1e-9


# For formulas, for numbers, and where it is defined and tame.
UNARY = [
    (operator.neg, operator.neg, lambda x: True),
    (abs, abs, lambda x: True),
    (bc.sqrt, mp.sqrt, _is_positive),
    (bc.ln, mp.ln, _is_positive),
    (bc.log, mp.ln, _is_positive),
    (bc.log1p, mp.log1p, lambda x: _is_positive(1 + x)),
    (bc.exp, mp.exp, lambda x: abs(x) < 20),
    (bc.expm1, mp.expm1, lambda x: abs(x) < 20),
    (bc.ceil, mp.ceil, _off_whole),
    (bc.floor, mp.floor, _off_whole),
    (bc.factorial, mp.factorial, lambda x: 0 < x < 9),
    (lambda x: x**2, lambda x: x**2, lambda x: abs(x) < 1e9),
    (lambda x: x**-1, lambda x: x**-1, lambda x: _is_positive(abs(x))),
    (lambda x: bc.Bound("inner", "y", x), lambda x: x, lambda x: True),
]
BINARY = [
    *[(same, same, lambda x, y: True) for same in (operator.add, operator.sub, operator.mul)] * 2,
    *[(operator.truediv, operator.truediv, lambda x, y: _is_positive(abs(y)))] * 2,
    (operator.pow, operator.pow, lambda x, y: _is_positive(x) and abs(y * mp.ln(x)) < 20 and abs(y) < 50),
    (bc.max, max, lambda x, y: True),
    (bc.min, min, lambda x, y: True),
]


def applied(rule, *operands):
    of_formulas, of_numbers, allows = rule
    numbers = [operand.value for operand in operands]
    if not allows(*numbers) or abs(value := of_numbers(*numbers)) > 1e15:
        return operands[0]
    return Valued(of_formulas(*(operand.formula for operand in operands)), value)


def built(choose, size):
    """A formula of about `size` leaves; `choose` picks one item of a list."""
    if size == 1:
        made = choose(LEAVES)
    else:
        left = choose(range(1, size))
        made = applied(choose(BINARY), built(choose, left), built(choose, size - left))
    return applied(choose(UNARY), made) if choose([False, False, True]) else made


@st.composite
def formulas(draw, most):
    return built(lambda items: draw(st.sampled_from(items)), draw(st.integers(2, most)))
