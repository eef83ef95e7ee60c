"""Uses the lemmas that a user cites, at values that make their atoms those of the goal."""

import itertools
from collections.abc import Iterator
from contextlib import suppress

from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.parameters import ListParam
from boundcalc.verify._proof_check.atoms import apply, number_of, substitute
from boundcalc.verify._proof_check.claim import parameters
from boundcalc.verify._proof_check.polynomials import Poly, Rejected
from boundcalc.verify._proof_check.reader import Reader
from boundcalc.verify._prove import algebra
from boundcalc.verify._prove.bounds import eliminating, subtracting
from boundcalc.verify._prove.context import Goal, Known, Plan

_MOST_INSTANCES = 24

Values = dict[int, Poly]


def lemmas(goal: Goal) -> Iterator[Plan]:
    for lemma in goal.context.search.claim.lemmas:
        with suppress(Rejected):
            for values in itertools.islice(_instances(goal, lemma), _MOST_INSTANCES):
                for known in goal.context.facts(f"cited {lemma.id}", *values):
                    yield from _using(goal, known)


def _using(goal: Goal, known: Known) -> Iterator[Plan]:
    p = goal.poly
    shared = sorted(p.atoms & known.poly.atoms, reverse=True)
    for x in shared:
        if algebra.args(p, x) or algebra.kind(p, x) == "unknown":
            yield from eliminating(goal, x, known)
    yield from subtracting(goal, known)


def _instances(goal: Goal, lemma: Bound) -> Iterator[list[Poly]]:
    claim, ring = goal.context.search.claim, goal.poly.ring
    declared = {name: item for name, item in parameters(lemma).items() if not isinstance(item, ListParam)}
    holes = {
        name: apply(ring, "whole" if item.domain.integer else "real", label=f"?{name}")
        for name, item in declared.items()
    }
    reader = Reader(ring, claim.labels, holes)
    pattern = reader.term(lemma, reader.top) - reader.term(lemma.lhs, reader.top)  # type: ignore[arg-type]
    numbers = {name: number_of(hole) for name, hole in holes.items()}
    at_hand = [ring.atom(x) for x in sorted(goal.poly.free | goal.poly.atoms)]
    seen = set()
    for found in _matches(
        algebra.of_kind(pattern, *{atom.kind for atom in ring.atoms if atom.args}),
        goal.poly,
        {},
        set(numbers.values()),
    ):
        choices = [
            [found[x]]
            if x in found
            else [apply(ring, "parameter", label=name)] * (name in claim.parameters) + at_hand
            for name, x in numbers.items()
        ]
        for values in itertools.islice(itertools.product(*choices), _MOST_INSTANCES // 2 if found else None):
            if values not in seen:
                seen.add(values)
                yield list(values)


def _matches(patterns: list[int], target: Poly, found: Values, holes: set[int]) -> Iterator[Values]:
    """Ways to match the atoms of a pattern with those of the target, the fullest first."""
    if not patterns:
        yield found
        return
    ring, ours = target.ring, target.ring.atoms[patterns[0]]
    ring.spend(50)
    for x in algebra.of_kind(target, ours.kind):
        if (ring.atoms[x].label, len(ring.atoms[x].args)) == (ours.label, len(ours.args)):
            partial = [found]
            for pattern, value in zip(ours.args, ring.atoms[x].args, strict=True):
                partial = [more for known in partial[:4] for more in _solved(pattern, value, known, holes)]
            for known in partial:
                yield from _matches(patterns[1:], target, known, holes)
    yield from _matches(patterns[1:], target, found, holes)


def _solved(pattern: Poly, value: Poly, found: Values, holes: set[int]) -> Iterator[Values]:
    for x, known in found.items():
        pattern = substitute(pattern, x, known)
    missing = sorted(pattern.free & holes)
    if not missing:
        yield from [found] * (pattern == value)
    elif len(missing) == 1 and (ab := algebra.linear(pattern, missing[0])):
        yield found | {missing[0]: algebra.over(value - ab[1], ab[0])}
    elif inner := [x for x in sorted(pattern.atoms) if algebra.args(pattern, x)]:
        yield from _matches(inner, value, found, holes)
    else:
        for x in sorted(value.atoms):
            yield from _solved(pattern, value, found | {missing[0]: value.ring.atom(x)}, holes)
