"""A formula for all y past some start: a few terms, each a scale of growth times a factor with a known range.

This is an enclosure and no approximation. It bounds the tail of a series or an integral, and with
x = end + 1/y it follows a formula into a singular end.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

from flint import arb, fmpq

from boundcalc.core.evaluate.arithmetic import intervals, scales
from boundcalc.core.evaluate.arithmetic.intervals import (
    ONE,
    ZERO,
    Interval,
    along_a_range,
    interval,
    is_point,
)
from boundcalc.core.evaluate.arithmetic.lists import Entries
from boundcalc.core.evaluate.arithmetic.scales import Onward, Scale, times, trend
from boundcalc.core.evaluate.arithmetic.signed import Signed
from boundcalc.core.evaluate.refusals import Unknown
from boundcalc.core.formula import functions as f
from boundcalc.core.formula.calls import Function

_MAX_TERMS = 4
_HALF = fmpq(1, 2)
Term = tuple[Any, Scale]  # the factor is a number, or an interval that it stays in


def _joined(first: Term, second: Term) -> Term:
    """Two terms of which neither is known to outgrow the other."""
    (a, s), (b, t) = first, second
    if not times(s, t, -1):
        return a + b, s
    scale = {key: interval(s.get(key, 0)).hull(t.get(key, 0)) for key in s.keys() | t.keys()}
    same_sign = (a >= 0 and b >= 0) or (a <= 0 and b <= 0)
    return a + b if same_sign else interval(a).hull(0) + interval(b).hull(0), scale


class Expansion(Signed):
    """Its terms are in order, each outgrowing the next. Comparisons are true where they are certain."""

    def __init__(self, onward: Onward, terms: Iterable[Term], whole: bool = False) -> None:
        self.onward, self.whole = onward, whole
        self.terms: list[Term] = []
        for term in terms:
            self._insert(term)
        if len(self.terms) > _MAX_TERMS:
            self.terms[_MAX_TERMS - 1 :] = [self._collapsed(self.terms[_MAX_TERMS - 1 :])]

    def _insert(self, term: Term) -> None:
        if term[0] == 0:
            return None
        for place, other in enumerate(self.terms):
            order = trend(times(term[1], other[1], -1))
            if order == 1:
                return self.terms.insert(place, term)
            if order != -1:
                return self._insert(_joined(self.terms.pop(place), term))
        return self.terms.append(term)

    def _collapsed(self, terms: list[Term]) -> Term:
        """As one term, from the smallest up, so that each keeps its sign against those below it."""
        factor, scale = terms[-1] if terms else (ZERO, {})
        for larger, own in reversed(terms[:-1]):
            factor, scale = larger + factor * self.onward.range_of(times(scale, own, -1)), own
        return factor, scale

    def like(self, value: Any) -> Expansion:
        if type(value) is Expansion:
            return value
        number = fmpq(value) if type(value) is int else value
        return Expansion(self.onward, [(number, {})], interval(number).whole)

    def _of(self, terms: Iterable[Term]) -> Expansion:
        return Expansion(self.onward, terms)

    @property
    def sign(self) -> Any:
        """Numbers of its sign."""
        return self._collapsed(self.terms)[0]

    @property
    def trend(self) -> int | None:
        """That of its first scale. None if a factor is unbounded, and so may outgrow any scale."""
        if any(type(factor) is Interval and not factor.is_bounded for factor, _ in self.terms):
            return None
        return trend(self.terms[0][1]) if self.terms else -1

    @property
    def range(self) -> Interval:
        factor, scale = self._collapsed(self.terms)
        found = interval(factor * self.onward.range_of(scale))
        return Interval(found.low, found.high, self.whole)

    @property
    def limit(self) -> Any:
        """The number or the interval that it tends to; None if there is none."""
        return ZERO if self.trend == -1 else self.terms[0][0] if self.trend == 0 else None

    def total(self, *, discrete: bool) -> Interval:
        parts = (factor * self.onward.total(scale, discrete=discrete) for factor, scale in self.terms)
        return sum(parts, interval(0))

    @property
    def diverges(self) -> bool:
        """Whether its integral is certainly infinite: it keeps a sign, and is no less than 1/(y L1 L2)."""
        over_slowest = self * self._of([(ONE, dict.fromkeys(scales.LOGARITHMS, ONE))])
        return over_slowest.trend in (0, 1) and bool(self.terms[0][0] != 0)

    def __add__(self, other: Any) -> Expansion:
        other = self.like(other)
        return Expansion(self.onward, [*self.terms, *other.terms], self.whole and other.whole)

    def __mul__(self, other: Any) -> Expansion:
        other = self.like(other)
        terms = [(a * b, times(s, t)) for a, s in self.terms for b, t in other.terms]
        return Expansion(self.onward, terms, self.whole and other.whole)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Expansion:
        return self * self.like(other).power(-ONE)

    def __rtruediv__(self, other: Any) -> Expansion:
        return self.power(-ONE) * other

    def __ge__(self, other: Any) -> bool:
        return other is self or bool((self - other).sign >= 0)

    def __gt__(self, other: Any) -> bool:
        return bool((self - other).sign > 0)

    def __le__(self, other: Any) -> bool:
        return other is self or bool((self - other).sign <= 0)

    def __lt__(self, other: Any) -> bool:
        return bool((self - other).sign < 0)

    def __eq__(self, other: Any) -> bool:
        return self >= other and self <= other

    def __ne__(self, other: Any) -> bool:
        return self > other or self < other

    def _factored(self) -> tuple[Any, Scale, Expansion, Interval]:
        """c, S, u and u's range with 0, such that this is c S (1 + u) and u is small."""
        if not self.terms:
            raise Unknown
        (factor, scale), *rest = self.terms
        if factor != 0:
            small = self._of((item / factor, times(own, scale, -1)) for item, own in rest)
            if abs(spread := small.range.hull(0)) < _HALF:
                return factor, scale, small, spread
        return *self._collapsed(self.terms), self._of([]), interval(0)

    def power(self, exponent: Any) -> Expansion:
        if not self.terms and exponent > 0:
            return self
        factor, scale, u, spread = self._factored()
        bend = intervals.power(1 + spread, exponent - 2) * (exponent * (exponent - 1) * _HALF)
        leading = self._of([(intervals.power(factor, exponent), times({}, scale, exponent))])
        return leading * (1 + u * exponent + u * u * bend)

    def log(self) -> Expansion:
        factor, scale, u, spread = self._factored()
        growth = self._of((value, scales.of_monomial(key)) for key, value in scale.items())
        return growth + intervals.apply(f.ln, factor) + u - u * u * (_HALF / ((1 + spread) * (1 + spread)))

    def exp(self) -> Expansion:
        scale: Scale = {}
        constant, small = ZERO, []
        is_steep = self.trend == 1 and max(self.terms[0][1]) > scales.LOG
        for factor, own in [self._collapsed(self.terms)] if is_steep else self.terms:
            if trend(own) == -1:
                small.append((factor, own))
            elif trend(own) != 1:
                constant += factor * self.onward.range_of(own)
            else:
                below = scales.as_monomial(own) or _monomial_below(own)
                excess = self.onward.range_of(times(own, scales.of_monomial(below), -1))
                scale = times(scale, {below: factor * excess})
        u = self._of(small)
        spread = u.range.hull(0)
        if not abs(spread) < 1:
            constant, u, spread = constant + spread, self._of([]), interval(0)
        leading = self._of([(intervals.apply(f.EXP, constant), scale)])
        return leading * (1 + u + u * u * (intervals.apply(f.EXP, spread) * _HALF))


def _monomial_below(scale: Scale) -> scales.Monomial:
    """One that a growing scale outgrows, such as y for exp(y)."""
    leading = max(scale)
    if leading > scales.LOG:
        return scales.Y
    if leading != scales.LOG:
        raise Unknown
    power = interval(scale[leading]).ball.lower().min(arb(2**20)).lower()
    if not power > 2**-20:
        raise Unknown
    return (power.fmpq() * fmpq(15, 16), 0, 0, 0)


def _gamma(x: Expansion) -> Expansion:
    if x.trend == -1 and x > 0:
        return x.like(intervals.apply(f.gamma, x.range + 1)) / x
    if x.trend != 1 or not x > 0:
        return x.like(intervals.apply(f.gamma, x.range))
    # Stirling's formula, whose remainder lies between 0 and 1/(12x).
    return ((x - _HALF) * x.log() - x + (2 * arb.pi()).log() / 2 + Interval(ZERO, fmpq(1, 12)) / x).exp()


def _erfcx(x: Expansion) -> Expansion:
    return (1 - Interval(ZERO, _HALF) / (x * x)) / (x * arb.pi().sqrt())


def _apply(function: Function, *args: Any) -> Any:
    model = next((arg for arg in args if type(arg) is Expansion), None)
    if model is None:
        return intervals.apply(function, *args)
    x, *_ = items = [model.like(arg) for arg in args]
    match function:
        case f.EXP:
            return x.exp()
        case f.expm1:
            return x.exp() - 1
        case f.exprel if x != 0:
            return (x.exp() - 1) / x
        case f.ln | f.log:
            return x.log()
        case f.log1p:
            return (1 + x).log()
        case f.log2:
            return x.log() / arb.const_log2()
        case f.sqrt:
            return x.power(_HALF)
        case f.tanh:
            return 1 - 2 / ((2 * x).exp() + 1)
        case f.erf if x.trend == -1:
            return x * (
                2 / arb.pi().sqrt() * intervals.apply(f.EXP, -intervals.power(x.range.hull(0), fmpq(2)))
            )
        case f.erf if x.trend == 1 and x != 0:
            return 1 - _erfcx(x) * (-x * x).exp() if x > 0 else -_apply(f.erf, -x)
        case f.erfcx if x.trend == 1 and x > 0:
            return _erfcx(x)
        case f.lambertw if x >= 3:  # W = ln(x) - ln(W), and 1 <= W <= ln(x)
            return x.log() - x.log().log() * Interval(ZERO, ONE)
        case f.lambertw if x.trend == -1:
            return x * intervals.apply(f.EXP, -intervals.apply(f.lambertw, x.range))
        case f.gamma:
            return _gamma(x)
        case f.factorial:
            return _gamma(x + 1)
        case f.binomial if x >= items[1] and items[1] >= 0:
            return _gamma(x + 1) / (_gamma(items[1] + 1) * _gamma(x - items[1] + 1))
        case f.ceil | f.floor if x.whole:
            return x
        case f.ceil | f.floor if x.trend == -1 and x != 0 and abs(x.range) < 1:
            return intervals.apply(function, _HALF if x > 0 else -_HALF)
        case f.ceil | f.floor if x.trend == 1:
            return x + (Interval(ZERO, ONE) if function is f.ceil else Interval(-ONE, ZERO))
        case f.absolute:
            return _larger(x, -x)
        case f.maximum:
            return functools.reduce(_larger, items)
        case f.minimum:
            return -functools.reduce(_larger, [-item for item in items])
    return model.like(intervals.apply(function, *(item.range for item in items)))


def _larger(a: Expansion, b: Expansion) -> Expansion:
    if a >= b or b >= a:
        return a if a >= b else b
    factor, scale = a._collapsed((a - b).terms)
    return b + a._of([(intervals.apply(f.maximum, factor, ZERO), scale)])


def _power(base: Any, exponent: Any) -> Any:
    if type(exponent) is not Expansion:
        if type(base) is not Expansion:
            return intervals.power(base, exponent)
        if is_point(exponent):
            return base.power(exponent)
    model = base if type(base) is Expansion else exponent
    x, e = model.like(base), model.like(exponent)
    if not x.terms and e > 0:
        return x
    if x < 0 and e.whole:
        return (e * (-x).log()).exp() * Interval(-ONE, ONE)
    return (e * x.log()).exp()


def _item(entries: Entries, index: Any) -> Any:
    return intervals.INTERVALS.item(entries, index.range if type(index) is Expansion else index)


def variable(start: fmpq, *, whole: bool) -> Expansion:
    """y itself."""
    return Expansion(Onward(start), [(ONE, {scales.LOG: ONE})], whole)


ASYMPTOTIC = along_a_range(_apply, _power, _item)
