"""Intervals with exact ends, for the range of a formula over a wide piece of its variable's range.

A ball cannot hold [0, 1] or [1, oo) without slipping below its lower end, and a root then fails.
An interval bounds the formula wherever that is defined, so 1/x on [0, 1] is [1, oo).
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from flint import arb, ctx, fmpq

from boundcalc.core.evaluate.arithmetic.backends import BALLS, Backend, unchanged
from boundcalc.core.evaluate.arithmetic.effort import current
from boundcalc.core.evaluate.arithmetic.lists import Entries
from boundcalc.core.evaluate.arithmetic.signed import Signed
from boundcalc.core.evaluate.arithmetic.traced import Traced, ball
from boundcalc.core.evaluate.refusals import Outgrown, Unknown
from boundcalc.core.formula import functions as f
from boundcalc.core.formula.calls import Function

ZERO, ONE = fmpq(0), fmpq(1)
_LONGEST_END = 4000  # bits of a fraction
_LOGARITHMS = {f.ln: 0, f.log: 0, f.log2: 0, f.log1p: -1}  # and where each falls to -oo
# The values at -oo and at oo; None where it is unbounded.
_FAR: dict[Function, tuple[Any, Any]] = {
    f.EXP: (ZERO, None),
    f.expm1: (-ONE, None),
    f.exprel: (ZERO, None),
    f.tanh: (-ONE, ONE),
    f.erf: (-ONE, ONE),
    f.erfcx: (None, ZERO),
    f.ceil: (None, None),
    f.floor: (None, None),
}
_EXPONENTIALS = (f.EXP, f.expm1, f.exprel)
_UNBOUNDED_ABOVE = {*_LOGARITHMS, f.sqrt, f.lambertw}


def is_point(value: Any) -> bool:
    return type(value) in (fmpq, arb, Traced, int)


def _is_whole(number: Any) -> bool:
    return type(number) is int or (type(number) is fmpq and number.q == 1)


def _end(value: Any, outward: Callable[[arb], arb]) -> Any:
    """An end has a definite sign. It is a fraction, an exact ball, a traced number, or None for infinity."""
    if value is None:
        return None
    if type(value) is fmpq and value.height_bits() <= _LONGEST_END:
        return value
    if type(value) is Traced and (value.nonnegative or value.ball < 0):
        return value
    enclosure = value if type(value) is arb else arb(ball(value))
    if not enclosure.is_finite():
        raise Unknown
    return ZERO if enclosure.is_zero() else outward(enclosure)


def _least(a: Any, b: Any) -> Any:
    if a is None or b is None:
        return None
    return a if a <= b else b if b <= a else arb(ball(a)).min(arb(ball(b)))


def _minus(a: Any) -> Any:
    return None if a is None else -a


def _greatest(a: Any, b: Any) -> Any:
    return _minus(_least(_minus(a), _minus(b)))


def _times(a: Any, b: Any) -> Any:
    if a is None or b is None:
        other = b if a is None else a
        return ZERO if other is not None and other == 0 else None
    return a * b


class Interval(Signed):
    """`whole` says that it stands for whole numbers only. Comparisons are true where they are certain."""

    __slots__ = ("high", "low", "whole")

    def __init__(self, low: Any, high: Any, whole: bool = False) -> None:
        self.low, self.high, self.whole = _end(low, arb.lower), _end(high, arb.upper), whole

    @property
    def is_bounded(self) -> bool:
        return self.low is not None and self.high is not None

    @property
    def ball(self) -> arb:
        if not self.is_bounded:
            raise Unknown
        return arb(ball(self.low)).union(ball(self.high))

    def hull(self, other: Any) -> Interval:
        other = interval(other)
        return Interval(
            _least(self.low, other.low), _greatest(self.high, other.high), self.whole and other.whole
        )

    def __add__(self, other: Any) -> Any:
        if not (type(other) is Interval or is_point(other)):
            return NotImplemented
        other = interval(other)
        low = None if self.low is None or other.low is None else self.low + other.low
        high = None if self.high is None or other.high is None else self.high + other.high
        return Interval(low, high, self.whole and other.whole)

    def __neg__(self) -> Interval:
        return Interval(_minus(self.high), _minus(self.low), self.whole)

    def __abs__(self) -> Interval:
        if self >= 0 or self <= 0:
            return self if self >= 0 else -self
        return Interval(ZERO, _greatest(_minus(self.low), self.high), self.whole)

    def __mul__(self, other: Any) -> Any:
        if not (type(other) is Interval or is_point(other)):
            return NotImplemented
        if type(other) is not Interval and self.is_bounded and other > 0:  # the usual case, directly
            return Interval(self.low * other, self.high * other, self.whole and _is_whole(other))
        a, b = (abs(self), abs(self)) if other is self else (self, interval(other))
        whole = a.whole and b.whole
        if not a >= 0:
            a, b = b, a
        if a >= 0:
            low = _times(a.low if b >= 0 else a.high, b.low)
            return Interval(low, _times(a.low if b <= 0 else a.high, b.high), whole)
        if a <= 0 or b <= 0:
            return -(-a * b) if a <= 0 else -(a * -b)
        low = _least(_times(a.low, b.high), _times(a.high, b.low))
        return Interval(low, _greatest(_times(a.low, b.low), _times(a.high, b.high)), whole)

    __radd__, __rmul__ = __add__, __mul__

    def reciprocal(self) -> Interval:
        if not self != 0:  # noqa: SIM202
            current.get().poles += 1
        if self >= 0:
            if self.high is not None and not self.high > 0:
                raise Unknown
            return Interval(
                ZERO if self.high is None else 1 / self.high, 1 / self.low if self.low > 0 else None
            )
        return -(-self).reciprocal() if self <= 0 else Interval(None, None)

    def __truediv__(self, other: Any) -> Any:
        return (
            self * interval(other).reciprocal()
            if type(other) is Interval or is_point(other)
            else NotImplemented
        )

    def __rtruediv__(self, other: Any) -> Any:
        return self.reciprocal() * other

    def _sides(self, other: Any) -> tuple[Any, Any]:
        return (other.low, other.high) if type(other) is Interval else (other, other)

    def __ge__(self, other: Any) -> bool:
        high = self._sides(other)[1]
        return other is self or (self.low is not None and high is not None and bool(self.low >= high))

    def __gt__(self, other: Any) -> bool:
        high = self._sides(other)[1]
        return self.low is not None and high is not None and bool(self.low > high)

    def __le__(self, other: Any) -> bool:
        low = self._sides(other)[0]
        return other is self or (self.high is not None and low is not None and bool(self.high <= low))

    def __lt__(self, other: Any) -> bool:
        low = self._sides(other)[0]
        return self.high is not None and low is not None and bool(self.high < low)

    def __eq__(self, other: Any) -> bool:
        return self >= other and self <= other

    def __ne__(self, other: Any) -> bool:
        return self > other or self < other


def interval(value: Any) -> Interval:
    if type(value) is Interval:
        return value
    number = fmpq(value) if type(value) is int else value
    return Interval(number, number, _is_whole(number))


@functools.cache
def _at_points(backend: Backend, function: Function) -> Callable[..., Any]:
    return backend.function(function)


def _is_finite(value: Any) -> bool:
    return type(value) is not arb or value.is_finite()


def apply(function: Function, *args: Any) -> Any:
    """A function of intervals, or of single numbers."""
    at = _at_points(current.get().points, function)
    if all(map(is_point, args)):
        if not _is_finite(value := at(*args)):
            raise Outgrown if function in _EXPONENTIALS and _is_finite(args[0]) else Unknown
        return value
    x, *_ = ranges = [interval(arg) for arg in args]
    if function is f.absolute:
        return abs(x)
    if function is f.maximum:
        return functools.reduce(_larger, ranges)
    if function is f.minimum:
        return -functools.reduce(_larger, [-item for item in ranges])
    if function in (f.ceil, f.floor) and x.whole:
        return x
    if function is f.factorial:
        return apply(f.gamma, x + 1)
    if function is f.gamma and x >= 0:  # it grows from 2 on
        if not x >= 2:
            return apply(f.gamma, x + 1) / x
        return Interval(_greatest(at(x.low), ONE), None if x.high is None else at(x.high))
    if function.slope and len(args) == 1:
        return _monotone(function, at, x)
    if function.slope and all(item.is_bounded for item in ranges):
        ends = [at(*(item.low for item in ranges)), at(*(item.high for item in ranges))]
        return Interval(*ends[:: function.slope])
    return interval(BALLS.function(function)(*(item.ball for item in ranges)))


def _larger(a: Interval, b: Interval) -> Interval:
    low = a.low if b.low is None or (a.low is not None and a.low >= b.low) else b.low
    return Interval(low, _greatest(a.high, b.high), a.whole and b.whole)


def _monotone(function: Function, at: Callable[[Any], Any], x: Interval) -> Interval:
    low, high = x.low, x.high
    if function in _EXPONENTIALS:  # past this, Arb keeps no digit of an exponential
        vast = arb(2) ** (ctx.prec - 16)
        low = None if low is None or low < -vast else _least(low, vast)
        high = None if high is None or high > vast else _greatest(high, -vast)
    if (low is None and function not in _FAR) or (
        high is None and function not in _FAR.keys() | _UNBOUNDED_ABOVE
    ):
        raise Unknown
    far = _FAR.get(function, (None, None))
    at_pole = function in _LOGARITHMS and low >= _LOGARITHMS[function] and not low > _LOGARITHMS[function]
    current.get().poles += at_pole
    ends = [far[0] if low is None or at_pole else at(low), far[1] if high is None else at(high)]
    found = (
        Interval(ends[0], ends[1], function.stepwise and function in _FAR)
        if function.slope > 0
        else Interval(ends[1], ends[0])
    )
    floor = ZERO if function is f.sqrt else far[0] if function.slope > 0 else far[1]
    return found if floor is None else _larger(found, Interval(floor, floor))


def power(base: Any, exponent: Any) -> Any:
    at = current.get().points.power
    if is_point(base) and is_point(exponent):
        if (base == 0 and exponent < 0) or not _is_finite(value := at(base, exponent)):
            raise Outgrown if base > 0 and _is_finite(exponent) else Unknown
        return value
    x, e = interval(base), interval(exponent)
    if is_point(exponent) and (e.whole or (x >= 0 and e != 0)):
        if e <= 0:
            return ONE if e == 0 else power(x, -exponent).reciprocal()
        exponent = fmpq(exponent) if e.whole else exponent
        x = abs(x) if e.whole and exponent.p % 2 == 0 else x
        ends = [None if end is None else at(end, exponent) for end in (x.low, x.high)]
        found = Interval(ends[0], ends[1], x.whole and e.whole)
        return _larger(found, interval(0)) if x >= 0 else found
    if x == 0 and e >= 0:
        return Interval(ZERO, ZERO if e > 0 else ONE)
    if x >= 0:
        return apply(f.EXP, e * apply(f.ln, x))
    if not e.whole:
        raise Unknown
    size = interval(power(abs(x), e))
    return size.hull(-size)


def _item(entries: Entries, index: Any) -> Any:
    if is_point(index):
        return entries[index]
    if not (index.whole and index >= 1 and index <= entries.length):
        raise Unknown
    if entries.values is None:
        return entries.fill
    chosen = entries.values[
        int(index.ball.lower().ceil().fmpz()) - 1 : int(index.ball.upper().floor().fmpz())
    ]
    return Interval(functools.reduce(_least, chosen), functools.reduce(_greatest, chosen))


def no_matrices(*_: Any) -> Any:
    raise Unknown


def along_a_range(
    function: Callable[..., Any],
    power: Callable[[Any, Any], Any],
    item: Callable[[Entries, Any], Any],
    **more: Any,
) -> Backend:
    """A back end in which what does not vary stays a single number."""
    return Backend(
        lambda number: current.get().points.number(number),
        lambda which: functools.partial(function, which),
        power,
        no_matrices,
        unchanged,
        item=item,
        **more,
    )


INTERVALS = along_a_range(apply, power, _item)
