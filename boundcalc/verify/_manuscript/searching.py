"""The search for a counterexample to one step, kept short enough for a paper that has hundreds."""

import random
import time
from fractions import Fraction

from boundcalc.core.errors import InputError
from boundcalc.core.evaluate.refusals import Undefined
from boundcalc.core.formula.binders import Binder, infinite_sign
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.nodes import Expr, walk
from boundcalc.core.formula.parameters import Named
from boundcalc.core.numbers import exact
from boundcalc.verify._comparing import compare
from boundcalc.verify._manuscript.claims import Claim
from boundcalc.verify._report import Report, check

MAX_SECONDS = 20  # of CPU time, for one search: a net under the budget of trials, which usually ends it
_MOST_TERMS, _LARGEST, _MARGIN = 12, 30, Fraction(1, 100)
_TRIALS_A_QUADRATURE = 10
_SIMPLE, _POINTS = ("0", "1", "2", "3", "-1", "1/2"), 30


class TooSlow(Exception):
    pass


def search(
    claim: Claim, trials: int, seed: int, *, shrink: bool = False, seconds: float = MAX_SECONDS
) -> Report:
    """A step with a sum or an integral is tried at modest values, since extreme ones are slow."""
    step = claim.statement(to_refute=True)
    binders = [node for node in walk([claim.left, claim.right]) if isinstance(node, Binder)]
    over = {name: _modest(symbol) for name, symbol in step.symbols.items()} if binders else {}
    if any(not node.variable.domain.integer or infinite_sign(node.high) for node in binders):
        trials = max(trials // _TRIALS_A_QUADRATURE, 1)
    end = time.process_time() + seconds

    def watch(fraction: float) -> None:
        if time.process_time() > end:
            raise TooSlow

    return check(compare(step, over=over), seed=seed, trials=trials, shrink=shrink, progress=watch)


def _modest(symbol: Named) -> tuple[Fraction, Fraction]:
    domain = symbol.domain
    span = _MOST_TERMS if domain.integer else _LARGEST
    low, high = (None if end is None else Fraction(str(end)) for end in (domain.low, domain.high))
    first = min(high or Fraction(0), Fraction(0)) - span if low is None else low
    last = max(first, Fraction(0)) + span if high is None else high
    last = min(last, max(first, Fraction(0)) + span)
    margin = 0 if domain.integer else _MARGIN * min(last - first, Fraction(1))
    return first + margin * domain.low_open, last - margin * domain.high_open


def undefined_point(claim: Claim) -> str:
    """Simple values that meet the hypotheses and at which a side has no value, if some are found."""
    step, rng = claim.statement(to_refute=True), random.Random(0)
    assert isinstance(step.lhs, Expr)
    gap = Bound("step", "gap", step.rhs - step.lhs, requires=step.requires)
    choices = {
        name: [text for text in _SIMPLE if exact(text) in symbol.domain] or [str(_modest(symbol)[0])]
        for name, symbol in gap.symbols.items()
    }
    for point in sorted({tuple(map(rng.choice, choices.values())) for _ in range(_POINTS)}):
        try:
            gap(digits=3, **dict(zip(choices, point, strict=True)))
        except Undefined:
            return (
                ", ".join(f"{name}={text}" for name, text in zip(choices, point, strict=True))
                or "every point"
            )
        except InputError:
            continue
    return ""
