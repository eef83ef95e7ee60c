"""Runs a probe and says what came of it."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from flint import fmpq

from boundcalc.core.decimals import Direction, exact_text, readable
from boundcalc.core.errors import InputError
from boundcalc.core.floats import binary
from boundcalc.core.formula.bounds import Bound
from boundcalc.verify._comparing import compare
from boundcalc.verify._probe import Probe
from boundcalc.verify._search import points
from boundcalc.verify._search.space import Space
from boundcalc.verify._trial import LeftFormula
from boundcalc.verify._witness import SCALE, Witness, ratio_from

Verdict = Literal["refuted", "not_refuted", "inconclusive"]
MAX_TRIALS = 10**7
_INWARD: tuple[Direction, Direction] = ("up", "down")


@dataclass(frozen=True, repr=False)
class Report:
    """The outcome of one search.

    ratio: the largest observed/bound that was reached, with the error taken off the observation.
        For a lower bound it is bound/observed, so that above 1 always means a violation.
    witness, worst: the smallest counterexample and the one with the largest ratio, if refuted.
    closest: the case that reached `ratio`, refuting or not.
    ranges: for each parameter, the least and the greatest value among the cases that were compared.
    skipped: how many of the `trials` gave no comparison, by cause.
    """

    statement: Bound
    verdict: Verdict
    log10_ratios: tuple[float, ...]  # one for each admissible trial, in order
    trials: int
    witness: Witness | None
    closest: Witness | None
    reason: str  # why it is inconclusive
    reaches: float | None
    scale: str
    seed: int
    ranges: Mapping[str, tuple[Fraction, Fraction]] = field(default_factory=dict)
    skipped: Mapping[str, int] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return self.statement.id

    @property
    def worst(self) -> Witness | None:
        return self.closest if self.verdict == "refuted" else None

    @property
    def log10_ratio(self) -> float:
        return max(self.log10_ratios, default=-math.inf)

    @property
    def ratio(self) -> float:
        return ratio_from(self.log10_ratio)

    @property
    def ratio_text(self) -> str:
        """Four digits, rounded down, so that a near miss does not show as 1."""
        if not math.isfinite(size := self.log10_ratio):
            return "0" if size < 0 else "inf"
        if abs(size) > 300:
            return f"10^{size:.4g}"
        if self.verdict == "refuted" and 1e-25 < size < 4.35e-4:
            return f"1+{readable(binary(math.expm1(size * math.log(10))), 2, 'down')}"
        unit = 10.0 ** (math.floor(size) - 3)
        return f"{math.floor(10**size / unit) * unit:.4g}"

    @property
    def expected(self) -> Verdict:
        """The verdict that the statement's standing calls for.

        A statement with a gap in its proof may still be true. The step that has the gap is not.
        """
        standing, is_step = self.statement.standing, not isinstance(self.statement.lhs, str)
        return (
            "refuted"
            if standing == "false as printed" or (standing == "proof gap" and is_step)
            else "not_refuted"
        )

    @property
    def failure(self) -> str | None:
        """Why this check fails, or None if it ended as recorded."""
        if self.verdict == "inconclusive":
            return str(self)
        if self.verdict != self.expected:
            return f"{self}\nIts author claims the standing '{self.statement.standing}'."
        if self.reaches is not None and self.ratio < self.reaches:
            return (
                f"{self}\nThat is short of reaches={self.reaches}, so the pass says little. "
                "Draw the extreme cases too, raise trials=, or accept that the bound is loose."
            )
        return None

    def require(self) -> Report:
        """Raise an AssertionError unless the verdict agrees with the standing and `reaches` was met."""
        __tracebackhide__ = True  # for pytest
        if self.failure:
            raise AssertionError(self.failure)
        return self

    @property
    def searched(self) -> str:
        """The ranges that the verdict rests on, in words."""
        spans = ((name, *range_texts(*ends)) for name, ends in self.ranges.items())
        return ", ".join(f"{name} = {a}" if a == b else f"{name} from {a} to {b}" for name, a, b in spans)

    @property
    def is_known_witness(self) -> bool:
        """Whether the probe only confirms a counterexample that was known, and searches no further."""
        return self.closest is not None and self.closest._probe.known_witness

    def __repr__(self) -> str:
        subject = f"{self.scale} times " * (self.scale != "1") + self.statement.title
        counts = [f"{self.trials} trials", f"{len(self.log10_ratios)} admissible"]
        counts += [f"{count} {cause}" for cause, count in self.skipped.items()]
        search = f"({', '.join(counts)}, seed {self.seed})"
        ratio = "bound/observed" if self.closest and self.closest.falls_short else "observed/bound"
        if self.verdict == "inconclusive":
            lines = [f"{subject}: inconclusive {search}: {self.reason}"]
        else:
            lines = [
                f"{subject}: {self.verdict.replace('_', ' ')}; {ratio} reached {self.ratio_text} {search}"
            ]
        if self.is_known_witness:
            lines.append("This probe is built around a known witness. It is no general search.")
        if self.witness:
            lines += [f"smallest witness: {self.witness}", f"worst witness: {self.worst}"]
        return "\n  ".join(lines + [f"searched: {self.searched}"] * bool(self.ranges))


def range_texts(low: Fraction, high: Fraction) -> list[str]:
    """Rounded inward, so that it claims no more than was searched. One value gives one text twice."""
    ends = [fmpq(end.numerator, end.denominator) for end in (low, high)]
    for digits in (4, 8, 16):
        texts = [
            str(end) if end.q == 1 and abs(end) < 10**6 else readable(end, digits, way)
            for end, way in zip(ends, _INWARD, strict=True)
        ]
        if Fraction(texts[0]) < Fraction(texts[1]):
            return texts
    return [readable(end, 16) for end in ends]


def check(
    probe: Probe | Bound,
    *,
    reaches: float | None = None,
    scale: Any = 1,
    seed: int = 0,
    trials: int | None = None,
    shrink: bool = True,
    progress: Callable[[float], None] | None = None,
) -> Report:
    """Search for a case that breaks `scale` times the probe's bound. The same seed gives the same search.

    A refutation holds as surely as the probe's `error` does. "not_refuted" proves nothing.

    probe: from `probe` or `compare`; or a bound whose two sides are formulas, which needs none.
    reaches: the ratio observed/bound that the search must reach for `require` to pass.
    shrink: False stops at the first counterexample, without seeking the smallest and the worst.

    >>> import boundcalc as bc
    >>> from boundcalc import verify
    >>> delta = bc.param("delta", above=0, below=1)
    >>> report = verify.check(bc.Bound("geometric", 1 / (1 - delta), 20))
    >>> report.verdict, report.witness.at["delta"] > 0.95
    ('refuted', True)
    """
    if isinstance(probe, Bound) and not isinstance(probe.lhs, str):
        probe = compare(probe)
    if not isinstance(probe, Probe):
        raise InputError(
            "check needs a probe. Make one with @verify.probe(bound, cases=...), "
            "or give a Bound whose lhs is a formula."
        )
    trials = probe.trials if trials is None else trials
    if type(trials) is not int or not 1 <= trials <= MAX_TRIALS:
        raise InputError(f"trials must be a whole number from 1 to {MAX_TRIALS:,}, not {trials!r}.")
    if reaches is not None and not reaches > 0:
        raise InputError(f"reaches must be a ratio above 0, not {reaches!r}.")
    factor = SCALE.read(scale)
    if isinstance(probe.cases, Space) and isinstance(probe.measure, LeftFormula):
        search = points.search
    else:
        from boundcalc.verify._search.cases import search  # loads Hypothesis
    found = search(probe, factor, seed, trials, shrink, progress or (lambda fraction: None))

    verdict: Verdict = "refuted" if found.smallest else "not_refuted"
    reason = ""
    if not found.smallest and (found.not_finite or found.best is None):
        verdict = "inconclusive"
        reason = found.not_finite or f"no case was admissible; {found.reason or 'the strategy gave none'}"
    smallest, closest = (
        Witness(probe, trial, factor) if trial else None for trial in (found.smallest, found.best)
    )
    ratios = tuple(found.log10_ratios)
    return Report(
        probe.bound,
        verdict,
        ratios,
        found.tried,
        smallest,
        closest,
        reason,
        reaches,
        exact_text(factor),
        seed,
        {name: (_fraction(low), _fraction(high)) for name, (low, high) in found.ranges.items()},
        dict(+found.skipped),
    )


def _fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))
