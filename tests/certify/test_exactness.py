"""Ways in which a certified number could quietly stop being a bound."""

import decimal

import numpy as np
import pytest
import sympy

import boundcalc as bc
from boundcalc import certify, series
from boundcalc.certify._request import scale_bits


def test_the_price_of_a_scale_ignores_the_decimal_context():
    with decimal.localcontext(prec=3):
        # Gamma codes of 123456789012 (37 binary digits) and of the exponent's place 21 (5 digits).
        assert scale_bits(12.3456789012) == (2 * 37 - 1) + (2 * 5 - 1)


def test_integers_that_floats_would_round_are_refused():
    targets = 2**60 + np.arange(100)
    with pytest.raises(bc.InputError, match=r"past 2\^53"):
        certify.arrays(targets + 1, targets, scale=1)


def test_lie_derivatives_do_not_grow_past_their_ring():
    x = sympy.Symbol("x")
    lie = series.lie_derivatives(series.System([x], [[sympy.sin(x)]], output=[1]), 1)
    with pytest.raises(bc.InputError, match="larger depth"):
        lie.extend_to(3)


def test_a_vast_horizon_still_gives_the_bilinear_bound():
    system = series.bilinear([[[1]]], output=[1])
    assert certify.system_bounds(system, series.Ball(1), M=1e100, T=1e100, N=4)["bilinear"].upper > 1e300
