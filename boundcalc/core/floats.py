"""Between exact numbers and floats, in a stated direction."""

import math
import sys

from flint import arb, fmpq

from boundcalc.core.numbers import Real, ends


def nearest(number: fmpq) -> float:
    try:
        return int(number.p) / int(number.q)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def binary(value: float) -> fmpq:
    """The exact value of a finite float."""
    return fmpq(*float(value).as_integer_ratio())


def float_above(number: Real) -> float:
    """A float that is no less than `number`; NaN if that is undefined."""
    if isinstance(number, arb):
        if not number.is_finite():
            return math.nan
        number = ends(number)[1]
        near = max(float(number), -sys.float_info.max)
        return near if near == math.inf or arb(near) >= number else math.nextafter(near, math.inf)
    near = max(nearest(number), -sys.float_info.max)
    return near if near == math.inf or binary(near) >= number else math.nextafter(near, math.inf)


def float_below(number: Real) -> float:
    return -float_above(-number)
