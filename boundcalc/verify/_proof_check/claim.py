"""What a proof must show, and all that it may rest on. It comes from declarations, never from a proof."""

import functools
from collections.abc import Sequence

from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.calls import Call
from boundcalc.core.formula.declarations import parts_and_sides
from boundcalc.core.formula.nodes import Expr, walk
from boundcalc.core.formula.parameters import ListParam, Param
from boundcalc.verify._proof_check.atoms import count, number_of
from boundcalc.verify._proof_check.facts import FACTS, Equal, Fact, Instance, Premises, whole
from boundcalc.verify._proof_check.polynomials import Poly, Rejected, Ring, need
from boundcalc.verify._proof_check.ranges import RANGE_FACTS, integrate
from boundcalc.verify._proof_check.reader import Reader, compared, limits


def parameters(statement: Bound) -> dict[str, Param]:
    """By name, in order of name. A name has one declaration."""
    found: dict[str, Param] = {}
    for node in walk([statement], parts_and_sides):
        if isinstance(node, Param):
            need(
                found.setdefault(node.name, node).structure == node.structure, f"{node.name} has two meanings"
            )
    return dict(sorted(found.items()))


def _sides(statement: Bound, reader: Reader) -> tuple[Poly, Poly]:
    if not isinstance(statement.lhs, Expr):
        raise Rejected(f"the left side of {statement.id} is no formula")
    return reader.term(statement.lhs, reader.top), reader.term(statement, reader.top)


class Claim:
    """Every one of `goals` holds at each point that meets the hypotheses and has both sides defined."""

    def __init__(self, statement: Bound, lemmas: Sequence[Bound], allowance: float) -> None:
        self.statement, self.lemmas, self.ring = statement, lemmas, Ring(allowance)
        self.parameters = parameters(statement)
        self.ring.whole_names = {name for name, item in self.parameters.items() if item.domain.integer}
        self.labels: dict[object, str] = {}  # tells apart the functions and formulas that are opaque
        for node in walk([statement, *lemmas], parts_and_sides):
            for thing in (node, node.function) if isinstance(node, Call) else (node,):
                self.labels.setdefault(thing, str(len(self.labels)))
        self.reader = Reader(self.ring, self.labels, None)
        self.left, self.right = _sides(statement, self.reader)
        self.goals = compared(self.left, statement.relation, self.right)
        self.defined = {term for _, term, always in self.reader.opaque if always}
        self.facts: dict[str, Fact] = FACTS | RANGE_FACTS
        self.facts |= {"integrate": functools.partial(integrate, self.defined), "entry": self._entry}
        self.facts |= {f"cited {lemma.id}": functools.partial(self._cited, lemma) for lemma in lemmas}
        need(len({lemma.id for lemma in lemmas}) == len(lemmas), "two cited lemmas have one id")

    def _entry(self, item: Poly, which: Poly) -> Instance:
        """An entry of a list lies in the list's domain."""
        _, name, (index,), _, _ = self.ring.atoms[number_of(item, "item")]
        declared, length = self.reader.lists[name]
        return [whole(index) >= 1, index <= length], limits(item, declared.domain)[count(which, 0)]

    def _cited(self, lemma: Bound, *values: Poly) -> Instance:
        """A lemma at values of its parameters, at which its hypotheses must hold and its sides be defined."""
        names = [name for name, item in parameters(lemma).items() if not isinstance(item, ListParam)]
        reader = Reader(self.ring, self.labels, dict(zip(names, values, strict=True)))
        left, right = _sides(lemma, reader)
        need(all(term in self.defined for _, term, _ in reader.opaque), f"{lemma.id} may be undefined here")
        for name, (declared, length) in reader.lists.items():
            ours, our_length = self.reader.lists[name]
            need((str(declared.domain), length) == (str(ours.domain), our_length), f"the lists {name} differ")
        premises: Premises = [*reader.hypotheses, *(guard.premise for guard in reader.guards)]
        signs = compared(left, lemma.relation, right)
        return premises, signs[0] if len(signs) == 1 else Equal(left, right)
