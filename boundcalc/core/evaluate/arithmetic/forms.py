"""Sums of simple terms in the variables of nested binders: those that `closed_forms` can sum or integrate."""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from boundcalc.core.evaluate.arithmetic import intervals
from boundcalc.core.evaluate.arithmetic.intervals import ONE, ZERO, along_a_range, is_point
from boundcalc.core.evaluate.arithmetic.lists import Entries
from boundcalc.core.evaluate.arithmetic.signed import Signed
from boundcalc.core.evaluate.refusals import Unknown
from boundcalc.core.formula import functions as f
from boundcalc.core.formula.calls import Function

_MAX_TERMS, _MAX_DEGREE = 400, 100


@dataclass(frozen=True, eq=False)
class Index:
    """It runs between two limits, which may hold outer indices. A `high` of None is infinity."""

    low: Any
    high: Any
    whole: bool
    depth: int


@dataclass(frozen=True, eq=False)
class Factor:
    """x^degree, times ratio^x (x!)^factorials if x is whole, or exp(rate x) (a + b x)^exponent if it is real.

    `line` is (a, b), and a + b x is never negative.
    """

    degree: int = 0
    ratio: Any = ONE
    factorials: Any = ZERO
    rate: Any = ZERO
    exponent: Any = ZERO
    line: tuple[Any, Any] = (ZERO, ONE)

    @property
    def key(self) -> tuple[object, ...]:
        line = () if self.exponent == 0 else self.line
        numbers = (self.ratio, self.factorials, self.rate, self.exponent, *line)
        return self.degree, *((item.p, item.q) if type(item) is fmpq else id(item) for item in numbers)

    @property
    def is_polynomial(self) -> bool:
        return self.key[1:] == _UNIT.key[1:]

    def __mul__(self, other: Factor) -> Factor:
        lines = [item.line for item in (self, other) if not item.exponent == 0]  # noqa: SIM201 (balls)
        if lines and not all(a is b or a == b for a, b in zip(lines[0], lines[-1], strict=True)):
            raise Unknown
        return Factor(
            self.degree + other.degree,
            self.ratio * other.ratio,
            self.factorials + other.factorials,
            self.rate + other.rate,
            self.exponent + other.exponent,
            *lines[:1],
        )

    def raised(self, power: Any) -> Factor:
        assert not self.degree
        ratio = intervals.power(self.ratio, power)
        return Factor(0, ratio, self.factorials * power, self.rate * power, self.exponent * power, self.line)


_UNIT = Factor()
Factors = dict[Index, Factor]
Term = tuple[Any, Factors]


class Form(Signed):
    """A sum of numbers times `Factors`. Comparisons are true where they are certain."""

    def __init__(self, terms: list[Term]) -> None:
        self.terms = terms
        self.power_of: tuple[Form, int] | None = None  # so that 1/(1 + x)^2 is known once it is expanded

    def __add__(self, other: Any) -> Any:
        return collected([*self.terms, *terms_of(other)])

    def __mul__(self, other: Any) -> Any:
        product = collected([(a * b, _times(s, t)) for a, s in self.terms for b, t in terms_of(other)])
        base, count = self.power_of or (self, 1)
        if other is base and type(product) is Form:
            product.power_of = base, count + 1
        return product

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: Any) -> Any:
        return self * power(other, -ONE)

    def __rtruediv__(self, other: Any) -> Any:
        return power(self, -ONE) * other

    def __ge__(self, other: Any) -> bool:
        return bool(_lowest(self - other) >= 0)

    def __gt__(self, other: Any) -> bool:
        return bool(_lowest(self - other) > 0)

    def __le__(self, other: Any) -> bool:
        return bool(_lowest(other - self) >= 0)

    def __lt__(self, other: Any) -> bool:
        return bool(_lowest(other - self) > 0)

    def __eq__(self, other: Any) -> bool:
        return self >= other and self <= other

    def __ne__(self, other: Any) -> bool:
        return self > other or self < other


def terms_of(value: Any) -> list[Term]:
    if type(value) is Form:
        return value.terms
    if not is_point(value):
        raise Unknown
    return [(fmpq(value) if type(value) is int else value, {})]


def collected(terms: list[Term]) -> Any:
    """A form with like terms merged, or a plain number if no index is left."""
    merged: dict[object, Term] = {}
    for coefficient, factors in terms:
        kept = {index: item for index, item in factors.items() if item.degree or not item.is_polynomial}
        key = frozenset((index, item.key) for index, item in kept.items())
        merged[key] = (merged[key][0] + coefficient if key in merged else coefficient, kept)
    left = [term for term in merged.values() if type(term[0]) is not fmpq or term[0] != 0]
    if len(left) > _MAX_TERMS or any(item.degree > _MAX_DEGREE for _, own in left for item in own.values()):
        raise Unknown
    return Form(left) if any(factors for _, factors in left) else left[0][0] if left else ZERO


def _times(first: Factors, second: Factors) -> Factors:
    return first | second | {index: first[index] * second[index] for index in first if index in second}


def _alone(index: Index, factor: Factor) -> Any:
    return collected([(ONE, {index: factor})])


def index_between(low: Any, high: Any, outer: Iterable[Any], *, whole: bool) -> tuple[Index, Form]:
    """A new index, inside those of `outer`. Closed forms hold only if its range never runs backwards."""
    if low is None or (whole and not all(end is None or _is_whole(end) for end in (low, high))):
        raise Unknown
    if high is not None and not high + int(whole) >= low:
        raise Unknown
    forms = [item for item in (low, high, *outer) if type(item) is Form]
    depths = (index.depth for form in forms for _, factors in form.terms for index in factors)
    index = Index(low, high, whole, 1 + max(depths, default=0))
    return index, _alone(index, Factor(1))


def _linear(value: Any) -> tuple[Any, dict[Index, Any]]:
    """The constant and the slopes of what is linear in the indices."""
    constant, slopes = ZERO, {}
    for coefficient, factors in terms_of(value):
        if not factors:
            constant = coefficient
            continue
        (index, factor), *others = factors.items()
        if others or factor.degree != 1 or not factor.is_polynomial:
            raise Unknown
        slopes[index] = coefficient
    return constant, slopes


def _lowest(value: Any) -> Any:
    """Of what is linear, by moving each index to one of its limits, the innermost first."""
    while slopes := _linear(value)[1]:
        index = max(slopes, key=lambda item: item.depth)
        end = index.low if slopes[index] > 0 else index.high if slopes[index] < 0 else None
        if end is None:
            raise Unknown
        value = collected([term for term in value.terms if index not in term[1]]) + slopes[index] * end
    return value


def _is_whole(value: Any) -> bool:
    return all(
        type(number) is fmpq
        and number.q == 1
        and all(i.whole and item.is_polynomial for i, item in own.items())
        for number, own in terms_of(value)
    )


def _exponential(exponent: Any, of_number: Any, logarithm: Any) -> Any:
    """A positive base, or any but 0 to whole powers, given by its powers and by its logarithm."""
    constant, slopes = _linear(exponent)
    factors = {
        index: Factor(ratio=of_number(slope)) if index.whole else Factor(rate=slope * logarithm())
        for index, slope in slopes.items()
    }
    return collected([(of_number(constant), factors)])


def power(base: Any, exponent: Any) -> Any:
    if type(exponent) is Form:
        if type(base) is not Form and base == 0 and exponent > 0:
            return ZERO
        if type(base) is Form or not (
            base != 0 or (base == 0 and _linear(exponent)[0] == 0 and exponent >= 0)
        ):
            raise Unknown
        return _exponential(
            exponent, functools.partial(intervals.power, base), lambda: intervals.apply(f.ln, base)
        )
    if type(base) is not Form:
        return intervals.power(terms_of(base)[0][0], exponent)
    if _is_whole(exponent) and 0 <= exponent <= _MAX_DEGREE:
        return functools.reduce(operator.mul, [base] * int(exponent)) if exponent else ONE
    if len(base.terms) > 1:
        base, count = base.power_of or (base, 1)
        constant, slopes = _linear(base)
        (index, slope), *others = slopes.items()
        if others or index.whole or not base >= 0:
            raise Unknown
        return _alone(index, Factor(exponent=exponent * count, line=(constant, slope)))
    ((coefficient, factors),) = base.terms
    raised = {index: _without_degree(index, factor).raised(exponent) for index, factor in factors.items()}
    return collected([(intervals.power(coefficient, exponent), raised)])


def _without_degree(index: Index, factor: Factor) -> Factor:
    if not factor.degree:
        return factor
    if index.whole or not index.low >= 0:
        raise Unknown
    return factor * Factor(-factor.degree, exponent=fmpq(factor.degree))


def apply(function: Function, *args: Any) -> Any:
    if all(map(is_point, args)):
        return intervals.apply(function, *args)
    x = args[0]
    match function:
        case f.EXP:
            return _exponential(x, functools.partial(intervals.apply, f.EXP), lambda: ONE)
        case f.expm1:
            return apply(f.EXP, x) - 1
        case f.sqrt:
            return power(x, fmpq(1, 2))
        case f.ceil | f.floor if _is_whole(x):
            return x
        case f.factorial if _is_whole(x) and x >= 0 and _linear(x) == (0, dict.fromkeys(x.terms[0][1], 1)):
            return _alone(next(iter(x.terms[0][1])), Factor(factorials=ONE))
        case f.ln | f.log | f.log2 if len(x.terms) == 1:
            ((coefficient, factors),) = x.terms
            if all(item.key == Factor(ratio=item.ratio).key for item in factors.values()):
                logarithms = (
                    apply(function, item.ratio) * _alone(i, Factor(1)) for i, item in factors.items()
                )
                return sum(logarithms, apply(function, coefficient))
    raise Unknown


def _item(entries: Entries, index: Any) -> Any:
    if is_point(index):
        return entries[index]
    if entries.values is not None or not (_is_whole(index) and index >= 1 and index <= entries.length):
        raise Unknown
    return entries.fill


FORMS = along_a_range(apply, power, _item)
