"""Probes for steps of a proof: one formula against another, over the parameter space."""

from collections.abc import Mapping
from typing import Any

from boundcalc.core.errors import InputError
from boundcalc.core.evaluate.inputs import symbol_named
from boundcalc.core.evaluate.program import program_for
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.nodes import Expr
from boundcalc.core.formula.parameters import ListParam
from boundcalc.verify._probe import DEFAULT_TRIALS, Probe
from boundcalc.verify._search.space import Space, axis_of, entry_names
from boundcalc.verify._trial import LeftFormula


def compare(step: Bound, *, over: Mapping[str, Any] | None = None, trials: int = DEFAULT_TRIALS) -> Probe:
    """The probe of a bound whose `lhs` is a formula too. Both sides are enclosed, so a refutation is certain.

    Each parameter ranges over its whole domain, at sizes from 1e-300 to 1e300. A list repeats five
    values that are searched apart; one of more than 100 entries has them all equal.

    over: gives a name a narrower range (low, high) or a fixed value, and may name derived quantities.
    trials: the budget, counted in points compared.

    >>> import boundcalc as bc
    >>> from boundcalc import verify
    >>> g = bc.param("g", at_least=1)
    >>> step = bc.Bound("step", bc.ceil(g), 1.95 * g)
    >>> verify.check(verify.compare(step)).verdict
    'refuted'
    >>> report = verify.check(verify.compare(step, over={"g": (2, 100)}))
    >>> report.verdict, report.searched
    ('not_refuted', 'g from 2 to 100')
    """
    if not isinstance(step, Bound) or not isinstance(step.lhs, Expr):
        raise InputError(
            "compare needs a Bound whose lhs is a formula, as in Bound('step', lhs=a + b, rhs=c)."
        )
    return comparison(step, step.lhs, over or {}, "compare", trials)


def comparison(bound: Bound, left: Expr, over: Mapping[str, Any], name: str, trials: int) -> Probe:
    """The probe that takes the formula `left` for the bound's left side."""
    symbols = {key: symbol_named(bound, key) for key in over}
    for part in (None, left):
        symbols |= program_for(bound, over, part=part).inputs
    lists = {key: symbol for key, symbol in symbols.items() if isinstance(symbol, ListParam)}
    try:
        axes = {
            place: axis_of(symbol, over.get(key))
            for key, symbol in symbols.items()
            for place in (entry_names(key) if key in lists else [key])
        }
        space = Space(axes, {key: program_for(bound, over, part=item.length) for key, item in lists.items()})
    except InputError as error:
        raise InputError(f"{bound.id}: {error}") from None
    return Probe(bound, space, LeftFormula(bound, left), name, trials)
