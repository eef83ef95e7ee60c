"""The four rules. A line says that its sign holds at every point at which its assumptions do."""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from flint import fmpq

from boundcalc.core.formula.bounds import Bound
from boundcalc.verify._proof_check.atoms import apply
from boundcalc.verify._proof_check.claim import Claim
from boundcalc.verify._proof_check.facts import Equal
from boundcalc.verify._proof_check.polynomials import (
    MAX_WEIGHT,
    Exhausted,
    Poly,
    Premise,
    Rejected,
    Sign,
    need,
)
from boundcalc.verify._proof_check.reader import Guard

MAX_WORK = 20_000_000  # operations on terms
_FRACTION = re.compile(r"(-?[0-9]{1,4000})(?:/([1-9][0-9]{0,4000}))?")


@dataclass(frozen=True)
class Line:
    sign: Sign
    assumes: frozenset[Sign]
    equation: Equal | None = None  # the one that it multiplies, for an explanation


@dataclass(frozen=True)
class Checked:
    claim: Claim
    lines: Sequence[Line]
    unsettled: Sequence[Guard]  # those that the proof does not show to hold


def check(statement: Bound, lemmas: Sequence[Bound], proof: Mapping[str, Any]) -> Checked:
    """Raise `Rejected` unless the proof shows the statement, given the lemmas, wherever it is defined."""
    try:
        return _Checker(Claim(statement, lemmas, MAX_WORK)).run(proof)
    except (Exhausted, RecursionError):
        raise Rejected("it is larger than the checker's limits") from None
    except (LookupError, TypeError, ValueError) as error:
        raise Rejected(f"it is malformed ({error!r:.100})") from None


def _at(items: Sequence[Any], place: object) -> Any:
    if type(place) is not int or not 0 <= place < len(items):
        raise Rejected("it refers to something that does not come before")
    return items[place]


def _fraction(text: str) -> fmpq:
    if not (match := _FRACTION.fullmatch(text)):
        raise Rejected("a coefficient is no fraction")
    return fmpq(int(match[1]), int(match[2] or 1))


def _left_open(lines: Sequence[Line], premise: Premise) -> frozenset[Sign]:
    """What is still assumed once one of the lines has shown the premise."""
    within = _with_weaker(premise.within)
    rests = [line.assumes - within for line in lines if line.sign.implies(premise.sign)]
    need(bool(rests), "no line shows what is needed")
    if premise.variables:
        rests = [rest for rest in rests if all(premise.variables.isdisjoint(s.poly.free) for s in rest)]
        need(bool(rests), "a line that must hold along a range assumes more of its variable")
    return min(rests, key=len)


def _with_weaker(signs: Sequence[Sign]) -> set[Sign]:
    return {*signs, *(Sign(sign.poly, strict=False) for sign in signs)}


class _Checker:
    def __init__(self, claim: Claim) -> None:
        self.claim, self.ring = claim, claim.ring
        self.atoms: list[Poly] = []
        self.lines: list[Line] = []

    def run(self, proof: Mapping[str, Any]) -> Checked:
        for kind, label, args in proof["atoms"]:
            need(type(kind) is type(label) is str, "an atom's kind and label are text")
            self.atoms.append(apply(self.ring, kind, *map(self._term, args), label=label))
        rules = {"assume": self._assume, "combine": self._combine, "split": self._split, "fact": self._fact}
        for rule, places, *data in proof["lines"]:
            used = [_at(self.lines, place) for place in places]
            self.ring.spend(10 + sum(len(s.poly.terms) + 1 for line in used for s in line.assumes))
            self.lines.append(rules[rule](used, *data))  # type: ignore[operator]

        # A guard may rest on the necessary guards before it. A goal may rest on all of them.
        given, unsettled = _with_weaker(list(self.claim.reader.hypotheses)), []
        for guard, place in zip(self.claim.reader.guards, proof["guards"], strict=True):
            if place is None:
                unsettled.append(guard)
            else:
                self._conclude(place, guard.premise, given)
            given |= _with_weaker([guard.premise.sign] if guard.necessary else [])
        for goal, place in zip(self.claim.goals, proof["goals"], strict=True):
            self._conclude(place, Premise(goal), given)
        return Checked(self.claim, self.lines, unsettled)

    def _conclude(self, place: object, wanted: Premise, given: set[Sign]) -> None:
        need(_left_open([_at(self.lines, place)], wanted) <= given, "it assumes what the statement does not")

    def _term(self, terms: Any) -> Poly:
        return self._evaluate([(_fraction(c), places) for c, places in terms], self.atoms)

    def _evaluate(self, terms: list[tuple[fmpq, list[int]]], values: Sequence[Poly]) -> Poly:
        """The sum of c times the product of the values at its places, by Horner's rule."""
        need(all(type(places) is list and len(places) <= MAX_WEIGHT for _, places in terms), "a bad term")
        self.ring.spend(len(terms))
        parts = [self.ring.poly(c) for c, places in terms if not places]
        rest = sorted((term for term in terms if term[1]), key=lambda term: term[1][0])
        for first, group in itertools.groupby(rest, key=lambda term: term[1][0]):
            parts.append(
                _at(values, first) * self._evaluate([(c, places[1:]) for c, places in group], values)
            )
        return self.ring.total(parts)

    def _assume(self, used: list[Line], term: Any, strict: Any) -> Line:
        need(not used and type(strict) is bool, "an assumption is malformed")
        sign = Sign(self._term(term), strict)
        return Line(sign, frozenset([sign]))

    def _combine(self, used: list[Line], terms: Any) -> Line:
        """A sum of products of lines, with positive weights. It is strict if one product is."""
        weighted = [(_fraction(c), places) for c, places in terms]
        need(all(c > 0 for c, _ in weighted), "a weight is not positive")
        poly = self._evaluate(weighted, [line.sign.poly for line in used])
        strict = any(all(_at(used, place).sign.strict for place in places) for _, places in weighted)
        return Line(Sign(poly, strict), frozenset().union(*(line.assumes for line in used)))

    def _split(self, used: list[Line], term: Any) -> Line:
        """The first line holds if term >= 0, and the second if term < 0."""
        (first, second), case = used, self._term(term) >= 0
        sign = Sign(first.sign.poly, first.sign.strict and second.sign.strict)
        rest = _left_open([first], Premise(sign, (case,)))
        return Line(sign, rest | _left_open([second], Premise(sign, (case.negated(),))))

    def _fact(self, used: list[Line], name: Any, terms: Any, multiplier: Any) -> Line:
        """An instance of a fact, with a line for each premise. An equation is multiplied by any term."""
        premises, conclusion = self.claim.facts[name](*map(self._term, terms))
        equation = conclusion if isinstance(conclusion, Equal) else None
        if isinstance(conclusion, Equal):
            conclusion = (conclusion.left - conclusion.right) * self._term(multiplier) >= 0
        else:
            need(multiplier is None, "only an equation may be multiplied")
        self.ring.spend(len(premises) * sum(1 + len(line.assumes) for line in used))
        wanted = (Premise(item) if isinstance(item, Sign) else item for item in premises)
        return Line(
            conclusion, frozenset().union(*(_left_open(used, premise) for premise in wanted)), equation
        )
