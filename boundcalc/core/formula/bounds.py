"""Statements: a formula that bounds something, with what is known about the claim."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, Self, get_args

from boundcalc.core.errors import InputError, check_choice
from boundcalc.core.formula.context import Setting, Source
from boundcalc.core.formula.declarations import Declaration
from boundcalc.core.formula.domains import Domain
from boundcalc.core.formula.nodes import Condition, Expr, as_number
from boundcalc.core.formula.nodes import Literal as Number
from boundcalc.core.formula.relations import Relation

Standing = Literal["holds", "false as printed", "proof gap", "cited only"]
FLAWS = {"false as printed": "is false as printed", "proof gap": "has a gap in its printed proof"}
Kind = Literal["lemma", "proposition", "theorem", "corollary", "definition"]


class Bound(Declaration):
    """The statement lhs <= rhs, or with another `relation`. Declaring one registers nothing anywhere.

    lhs: what is bounded, in LaTeX; or a formula, for a step of a proof that compares two formulas.
    rhs: the formula. Another bound inside it stands for its right side and passes on its assumptions.
    requires: side conditions, checked at every evaluation. assuming: assumptions in words.
    trivial: a bound that holds for free. A result that does not beat it is vacuous.
    standing, correction, remark: what is known about the statement, and the id that repairs it.
    follows: the statements that its proof cites. They order a chain and add nothing to the formula.
    relation: "<=", ">=" for a lower bound, or "=". The kind "definition" states an equality.
    kind: "lemma", "proposition", "theorem", "corollary" or "definition". proof: its text, for LaTeX.
    probability: as in `1 - delta`, for a statement that may fail. It covers the bounds inside `rhs` too.
    scope: words that follow the probability, as in "over the samples, for all models at once".

    >>> import boundcalc as bc
    >>> L, T = bc.param("L", above=0), bc.param("T", at_least=0)
    >>> gronwall = bc.Bound("gronwall", "|x(T)|", bc.expm1(L * T) / L, assuming=["x(0) = 0"])
    >>> gronwall(L=2, T=1)
    gronwall
      |x(T)| <= 3.19453
      It rests on 1 assumption, which the explanation lists.
    """

    provisos: tuple[str, ...] = ()  # of the probabilities that were added to the stated one
    scope = proof = ""

    def __init__(
        self,
        id: str,
        lhs: str | Expr,
        rhs: Any,
        *,
        description: str = "",
        requires: Condition | Iterable[Condition] = (),
        assuming: Iterable[str] = (),
        source: Source | str | None = None,
        trivial: Any = None,
        standing: Standing = "holds",
        correction: str = "",
        remark: str = "",
        follows: Sequence[Bound] = (),
        kind: Kind = "lemma",
        setting: Setting | None = None,
        relation: Literal["<=", ">=", "="] | None = None,
        probability: Any = None,
        scope: str = "",
        proof: str = "",
    ) -> None:
        for option, value, choices in (("standing", standing, Standing), ("kind", kind, Kind)):
            if value not in get_args(choices):
                raise InputError(f"{id}: {option} must be one of {get_args(choices)}, not {value!r}.")
        self.id = id
        self.lhs = lhs if isinstance(lhs, str) else as_number(lhs, f"{id}: the left side")
        self.description = description
        self.trivial = None if trivial is None else as_number(trivial, f"{id}: the trivial bound")
        self.standing = standing
        self.correction = correction
        self.remark = remark
        self.follows = tuple(follows)
        self.kind = kind
        if scope and probability is None:
            raise InputError(f"{id}: scope= is words that follow a probability. Give probability= too.")
        if probability is not None:
            self.stated_probability = stated = as_number(probability, f"{id}: the probability")
            if isinstance(stated, Number) and stated.value not in Domain(above=0, at_most=1):
                raise InputError(f"{id}: a probability lies above 0 and up to 1, not at {stated}.")
        self.scope, self.proof = scope, proof
        relations = ["="] if kind == "definition" else ["<=", ">=", "="]
        check_choice(f"{id}: relation", relation or relations[0], relations)
        self.relation = Relation(relation or relations[0])
        self.setting = setting or Declaration.setting
        self._state(as_number(rhs, f"{id}: the right side"), requires, assuming, source)

    @property
    def rhs(self) -> Expr:
        return self.formula

    def _roots(self) -> list[Expr]:
        sides = (self, self.lhs, self.trivial, self.stated_probability)
        return [side for side in sides if isinstance(side, Expr)]

    def applied(
        self,
        id: str,
        lhs: str | None = None,
        /,
        *,
        assuming: Iterable[str] = (),
        because: str = "",
        description: str | None = None,
        kind: Kind | None = None,
        **formulas: Any,
    ) -> Bound:
        """This lemma as a statement of your own, with your formulas written in place of its names.

        Unlike `where`, it keeps none of the replaced names, so one lemma can serve twice in a chain.
        lhs: what is now bounded. assuming: further assumptions. because: why the lemma's own assumptions
        hold here; it takes their place and becomes the proof, which boundcalc does not check.

        >>> import boundcalc as bc
        >>> from boundcalc.theories import textbook
        >>> a, U = bc.param("a"), bc.param("U", at_least=0)
        >>> textbook.gronwall.applied("state", "|x(T)|", rate=a, start=0, forcing=U)
        state: |x(T)| <= U*T*exprel(a*T)
        """
        from boundcalc.core.formula.application import applied
        from boundcalc.core.typeset.prose import left_side_with

        check_choice(f"{id}: kind", kind or self.kind, get_args(Kind))
        statement = applied(self, id, assuming, because, formulas)
        statement.lhs = lhs or left_side_with(statement.lhs, self.symbols, formulas)
        statement.kind = kind or self.kind
        statement.description = self.description if description is None else description
        return statement

    def rebuilt(self, change: Callable[[Expr], Expr]) -> Self:
        twin = super().rebuilt(change)
        twin.lhs = self.lhs if isinstance(self.lhs, str) else change(self.lhs)
        twin.trivial = self.trivial and change(self.trivial)
        twin.stated_probability = self.stated_probability and change(self.stated_probability)
        return twin

    def __repr__(self) -> str:
        from boundcalc.core.formula.text import formula_text, lhs_text

        return f"{self.title}: {lhs_text(self)} {self.relation} {formula_text(self.formula)}"


def statements_in(namespace: object) -> list[Bound]:
    """The bounds that a module holds, in the order of its `__all__` or else of their declaration."""
    members = vars(namespace)
    items = (members[name] for name in members.get("__all__", members))
    return list(dict.fromkeys(item for item in items if isinstance(item, Bound)))
