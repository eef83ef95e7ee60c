"""What a proof adds to the answer of `solve`: that it is the best, or that there is none."""

from collections.abc import Mapping
from typing import Any

from flint import arb, fmpq

from boundcalc.core.errors import InputError
from boundcalc.core.evaluate.result import evaluate
from boundcalc.core.evaluate.solve import DIGITS, Solution
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.nodes import as_formula
from boundcalc.core.formula.relations import Relation
from boundcalc.core.numbers import exact, precision, real
from boundcalc.verify._monotone import Direction, comparison, in_one_name
from boundcalc.verify._proving import prove

_BUDGET = 1_000_000


def _is_proved(step: Bound) -> bool:
    return prove(step, budget=_BUDGET, refute=False).verdict == "proved"


def _misses(bound: Bound, values: Mapping[str, Any], preset: str | None, target: Any) -> bool:
    """Whether the bound is certainly worse than the target there."""
    value = evaluate(bound, values, preset, 2 * DIGITS).enclosure
    with precision(256):
        return bound.relation.beats(arb(real(exact(target))), arb(value))


def _worsens(bound: Bound, upward: bool) -> Direction:
    """The direction of a bound that gets worse as the parameter goes up, or as it goes down."""
    return "increasing" if upward != bound.relation.from_below else "decreasing"


def is_best(
    bound: Bound, name: str, target: Any, solution: Solution, given: Mapping[str, Any], preset: str | None
) -> bool:
    """Whether it is proved that nothing beyond the solution meets the target (to 14 digits, if real)."""
    upward, answer = solution.side == "largest", solution.exact
    if not isinstance(answer, fmpq):
        return False
    step = 1 if solution.integer else abs(answer) / 10 ** (DIGITS - 1)
    beyond = answer + (step if upward else -step)
    try:
        formula, symbol = in_one_name(bound, name, given, preset, defaults=True)
        if answer == (symbol.domain.high if upward else symbol.domain.low):
            return True
        if not _misses(bound, {**given, name: beyond}, preset, target):
            return False
        return _is_proved(comparison(bound.id, formula, symbol, _worsens(bound, upward)))
    except InputError:
        return False


def is_out_of_reach(
    bound: Bound, name: str, target: Any, given: Mapping[str, Any], preset: str | None
) -> bool:
    """Whether it is proved that no value of `name` meets the target."""
    try:
        formula, _ = in_one_name(bound, name, given, preset, defaults=True)
        always_worse = Bound(bound.id, formula, as_formula(target))
    except InputError:
        return False
    always_worse.relation = Relation.LESS if bound.relation.from_below else Relation.GREATER
    return _is_proved(always_worse)
