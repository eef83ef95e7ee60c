"""Balls that remember how they were made, so that like terms cancel exactly.

No precision shows that ln(a) - ln(b) is zero at a = b = 2. Here an irrational number is also a Laurent
polynomial in the irrational steps that led to it, and one that comes out constant is a fraction again.
"""

from __future__ import annotations

import weakref
from collections import Counter
from collections.abc import Hashable
from typing import Any

from flint import arb, fmpq

from boundcalc.core.evaluate.arithmetic.signed import Signed

_MAX_TERMS = 16
_MAX_BITS = 2000

Monomial = frozenset[tuple["_Step", int]]
Polynomial = dict[Monomial, fmpq]
_ONE: Monomial = frozenset()


class _Step:
    """One irrational step. Equal steps are the same object for as long as any is in use."""


_steps: weakref.WeakValueDictionary[Hashable, _Step] = weakref.WeakValueDictionary()


def ball(value: Any) -> Any:
    """Without its history."""
    return value.ball if type(value) is Traced else value


def is_nonnegative(value: Any) -> bool:
    return value.nonnegative if type(value) is Traced else bool(value >= 0)


def step(value: Any, what: Hashable, *args: Any, nonnegative: bool = False) -> Any:
    """`value`, remembered as `what` of these arguments."""
    if type(value) is not arb or not value.is_finite() or not all(map(_is_known, args)):
        return value
    if value.is_exact() and abs(value.man_exp()[1]) < _MAX_BITS:
        return value.fmpq()
    key = (what, *(frozenset(_terms(arg).items()) for arg in args))
    return Traced(value, {frozenset([(_steps.setdefault(key, _Step()), 1)]): fmpq(1)}, nonnegative)


def _is_known(value: Any) -> bool:
    return type(value) in (Traced, fmpq, int)


def _terms(value: Any) -> Polynomial:
    return value.terms if type(value) is Traced else {_ONE: fmpq(value)} if value else {}


def _times(first: Monomial, second: Monomial, sign: int = 1) -> Monomial:
    powers = Counter(dict(first))
    powers.update({item: sign * power for item, power in second})
    return frozenset(entry for entry in powers.items() if entry[1])


def _collected(value: arb, terms: list[tuple[Monomial, fmpq]], nonnegative: bool) -> Any:
    total: Polynomial = {}
    for monomial, coefficient in terms:
        total[monomial] = total.get(monomial, 0) + coefficient
    total = {monomial: coefficient for monomial, coefficient in total.items() if coefficient}
    if total.keys() <= {_ONE}:
        return total.get(_ONE, fmpq(0))
    if len(total) > _MAX_TERMS or any(item.height_bits() > _MAX_BITS for item in total.values()):
        return step(value, frozenset(total.items()), nonnegative=nonnegative)
    return Traced(value, total, nonnegative)


class Traced(Signed):
    """With a plain ball it gives a plain ball. A type that it does not know must answer itself."""

    __slots__ = ("ball", "nonnegative", "terms")

    def __init__(self, value: arb, terms: Polynomial, nonnegative: bool) -> None:
        self.ball, self.terms = value, terms
        self.nonnegative = nonnegative or bool(value >= 0)

    def __add__(self, other: Any) -> Any:
        if not _is_known(other):
            return self.ball + other if _is_flint(other) else NotImplemented
        terms = [*self.terms.items(), *_terms(other).items()]
        return _collected(self.ball + ball(other), terms, self.nonnegative and is_nonnegative(other))

    def __mul__(self, other: Any) -> Any:
        if not _is_known(other):
            return self.ball * other if _is_flint(other) else NotImplemented
        terms = [(_times(m, n), c * d) for m, c in self.terms.items() for n, d in _terms(other).items()]
        nonnegative = (self.nonnegative and is_nonnegative(other)) or self.terms == _terms(other)
        return _collected(self.ball * ball(other), terms, nonnegative)

    def __truediv__(self, other: Any) -> Any:
        if not _is_known(other):
            return self.ball / other if _is_flint(other) else NotImplemented
        return _quotient(self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return _quotient(other, self) if _is_known(other) else other / self.ball

    __radd__, __rmul__ = __add__, __mul__

    def __ge__(self, other: Any) -> bool:
        return bool(self.ball >= ball(other)) or is_nonnegative(self - other)

    def __le__(self, other: Any) -> bool:
        return bool(self.ball <= ball(other)) or is_nonnegative(other - self)

    def __gt__(self, other: Any) -> bool:
        return bool(self.ball > ball(other) or ball(self - other) > 0)

    def __lt__(self, other: Any) -> bool:
        return bool(self.ball < ball(other) or ball(self - other) < 0)

    def __eq__(self, other: Any) -> bool:
        return bool(ball(self - other) == 0)

    def __ne__(self, other: Any) -> bool:
        return bool(ball(self - other) != 0)


def _is_flint(value: Any) -> bool:
    return type(value).__module__.startswith("flint")


def _quotient(top: Any, bottom: Any) -> Any:
    if type(bottom) is not Traced:
        return top * (1 / fmpq(bottom))
    value = ball(top) / bottom.ball
    if not value.is_finite():
        return value
    nonnegative = is_nonnegative(top) and bottom.nonnegative
    over = _terms(top)
    (monomial, coefficient), *others = bottom.terms.items()
    if not others:
        return _collected(
            value, [(_times(m, monomial, -1), c / coefficient) for m, c in over.items()], nonnegative
        )
    ratio = over.get(monomial, fmpq(0)) / coefficient
    if over == {m: c * ratio for m, c in bottom.terms.items() if ratio}:
        return ratio
    return step(value, "/", top, bottom, nonnegative=nonnegative)
