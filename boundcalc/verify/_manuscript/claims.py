"""From a step and its hypotheses to a statement that the search and the prover can take."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from flint import fmpq

from boundcalc.core.formula.binders import Binder
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.declarations import parts
from boundcalc.core.formula.domains import Domain
from boundcalc.core.formula.known import conditions_for
from boundcalc.core.formula.nodes import Condition, Divide, Expr, Literal, Negate, walk
from boundcalc.core.formula.parameters import Param, param
from boundcalc.core.formula.relations import Relation
from boundcalc.core.formula.substitution import rewritten
from boundcalc.core.parse.grammar import Reader
from boundcalc.core.parse.items import COMPARISONS, Item, Row, latex
from boundcalc.core.parse.ranges import End
from boundcalc.core.parse.tokens import Cause, Unreadable
from boundcalc.verify._manuscript.hypotheses import Comparison, Hypothesis, Membership
from boundcalc.verify._manuscript.notation import Notation

_FLIPPED = {"<": ">", "<=": ">=", ">=": "<=", ">": "<"}


def names_in(*formulas: Expr) -> list[str]:
    return list(dict.fromkeys(node.name for node in walk(formulas, parts) if isinstance(node, Param)))


def _number(formula: Expr) -> fmpq | None:
    match formula:
        case Literal(value=fmpq() as value):
            return value
        case Negate(args=[operand]) if (value := _number(operand)) is not None:
            return -value
        case Divide(args=[top, bottom]) if (over := _number(top)) is not None and (under := _number(bottom)):
            return over / under
    return None


@dataclass
class Limits:
    """What the hypotheses say of one symbol alone. An end is its value, and whether it is left out."""

    lows: list[tuple[fmpq, bool]] = field(default_factory=list)
    highs: list[tuple[fmpq, bool]] = field(default_factory=list)
    whole: bool = False
    zero_is_stated: bool = True  # False for N and R_+, which some authors start above 0

    @property
    def depends_on_convention(self) -> bool:
        return not self.zero_is_stated and max(self.lows) == (0, False)

    @property
    def is_empty(self) -> bool:
        pairs = ((low, high) for low in self.lows for high in self.highs)
        return any(low > high or (low == high and (a or b)) for (low, a), (high, b) in pairs)

    def domain(self, *, narrow: bool) -> dict[str, object]:
        lows = [*self.lows, (fmpq(0), True)] if narrow and not self.zero_is_stated else self.lows
        found: dict[str, object] = {"integer": self.whole}
        if lows:
            low, is_open = max(lows)
            is_next = self.whole and is_open
            found["above" if is_open and not is_next else "at_least"] = str(
                low.floor() + 1 if is_next else low
            )
        if self.highs:
            high, is_open = min(self.highs, key=lambda end: (end[0], not end[1]))
            found["below" if is_open else "at_most"] = str(high)
        return found


class Context:
    """All the hypotheses that hold at a display. A later definition of a name replaces an earlier."""

    def __init__(self, hypotheses: Sequence[Hypothesis]) -> None:
        self.notation = Notation(hypotheses)
        self.limits: dict[str, Limits] = {}  # of every declared symbol
        self.conditions: list[Condition] = []
        self.definitions: dict[str, Expr] = {}
        self.mentions: dict[Hypothesis, set[str]] = {}
        facts = [(item, fact) for item in hypotheses for fact in item.facts]
        others = [(item, fact) for item, fact in facts if not self._defines(item, fact)]
        for hypothesis, fact in others:
            self._assume(hypothesis, fact)

    def read(self, row: Row, where: Item) -> Expr:
        return Reader(self.notation).formula(row, where)

    def _side(self, hypothesis: Hypothesis, row: Row, where: Item) -> Expr:
        formula = self.read(row, where)
        self.mentions.setdefault(hypothesis, set()).update(names_in(formula))
        return formula

    def _defines(self, hypothesis: Hypothesis, fact: Comparison | Membership) -> bool:
        if not isinstance(fact, Comparison) or fact.mark.text != "=":
            return False
        name, formula = (self._side(hypothesis, row, fact.mark) for row in (fact.left, fact.right))
        if not isinstance(name, Param) or name.name in self.behind(names_in(formula)):
            return False
        self.definitions[name.name] = formula
        return True

    def behind(self, names: Iterable[str]) -> set[str]:
        """These names, and all that their definitions use."""
        found = list(names)
        for name in found:
            used = names_in(self.definitions[name]) if name in self.definitions else []
            found += [other for other in used if other not in found]
        return set(found)

    def unfolded(self, formula: Expr) -> Expr:
        """With each defined name replaced by its formula."""
        done: dict[str, Expr] = {}
        meanings = {
            name: self.definitions[name]
            for name in self.behind(names_in(formula))
            if name in self.definitions
        }

        def replaced(node: Expr) -> Expr | None:
            return done.get(node.name) if isinstance(node, Param) else None

        for name in sorted(meanings, key=lambda name: len(self.behind([name]))):
            done[name] = rewritten(meanings[name], replaced)[meanings[name]]
        return rewritten(formula, replaced)[formula]

    def _assume(self, hypothesis: Hypothesis, fact: Comparison | Membership) -> None:
        def side(row: Row) -> Expr:
            return self.unfolded(self._side(hypothesis, row, fact.mark))

        if isinstance(fact, Comparison):
            if any(End(row).infinite_sign for row in (fact.left, fact.right)):  # as in T < \infty
                finite = fact.left if End(fact.right).infinite_sign else fact.right
                self._declare(side(finite))
            elif fact.mark.text == r"\ne":
                left, right = self._declare(side(fact.left)), self._declare(side(fact.right))
                self.conditions.append((left - right) ** 2 > 0)
            else:
                self._compare(side(fact.left), COMPARISONS[fact.mark.text], side(fact.right))
        elif fact.range:
            member = self._declare(side(fact.member))
            ends = (
                (fact.range.low, Relation.GREATER, Relation.AT_LEAST),
                (fact.range.high, Relation.LESS, Relation.AT_MOST),
            )
            is_new = isinstance(member, Param) and (fmpq(0), False) not in self.limits[member.name].lows
            for end, strict, weak in ends:
                if end and not end.infinite_sign:
                    self._compare(member, strict if end.is_open else weak, side(end.row), declares=False)
            if isinstance(member, Param):
                self.limits[member.name].whole |= bool(fact.range.whole)
                self.limits[member.name].zero_is_stated &= not (fact.range.unsure_of_zero and is_new)
            elif fact.range.whole:
                self.conditions += conditions_for(member, Domain(integer=True), "")
        else:
            self.mentions.setdefault(hypothesis, set()).add(latex(fact.member))

    def _declare(self, side: Expr) -> Expr:
        if isinstance(side, Param):
            self.limits.setdefault(side.name, Limits())
        return side

    def _compare(self, left: Expr, relation: Relation, right: Expr, *, declares: bool = True) -> None:
        self._declare(left)
        if declares:
            self._declare(right)
        if relation != Relation.EQUAL and isinstance(right, Param) and _number(left) is not None:
            left, relation, right = right, Relation(_FLIPPED[relation]), left
        value = _number(right)
        if relation == Relation.EQUAL or not isinstance(left, Param) or value is None:
            self.conditions.append(Condition(left, relation, right))
            return
        limits = self.limits[left.name]
        (limits.lows if relation.from_below else limits.highs).append((value, relation in ("<", ">")))
        limits.zero_is_stated |= declares and relation.from_below and value == 0


@dataclass(frozen=True)
class Claim:
    """A step in the parameters of its context, with every definition written out."""

    context: Context
    left: Expr
    relation: Relation
    right: Expr

    @functools.cached_property
    def conditions(self) -> list[Condition]:
        """Those that reach its symbols, directly or through one another."""
        names, waiting = set(names_in(self.left, self.right)), list(self.context.conditions)
        while reached := [
            item for item in waiting if names & set(used := names_in(item.left, item.right)) or not used
        ]:
            names.update(name for item in reached for name in names_in(item.left, item.right))
            waiting = [item for item in waiting if item not in reached]
        return [item for item in self.context.conditions if item not in waiting]

    @functools.cached_property
    def names(self) -> list[str]:
        return names_in(
            self.left, self.right, *(side for item in self.conditions for side in (item.left, item.right))
        )

    def parameter(self, name: str, *, narrow: bool) -> Param:
        symbol, limits = self.context.notation.symbols[name], self.context.limits.get(name, Limits())
        if not symbol.is_signed:
            limits = Limits(
                [*limits.lows, (fmpq(0), False)], limits.highs, limits.whole, limits.zero_is_stated
            )
        return param(name, latex=latex(symbol.row), **limits.domain(narrow=narrow))  # type: ignore[call-overload]

    def narrowed(self, formulas: Iterable[Expr], *, narrow: bool) -> Iterator[Expr]:
        parameters = {name: self.parameter(name, narrow=narrow) for name in self.names}
        for formula in formulas:
            yield rewritten(formula, lambda node: parameters[node.name] if isinstance(node, Param) else None)[
                formula
            ]

    def statement(self, *, to_refute: bool) -> Bound:
        r"""Only to refute it is 0 left out of \mathbb{N}, and a strict relation weakened."""
        sides = [side for item in self.conditions for side in (item.left, item.right)]
        left, right, *ends = self.narrowed([self.left, self.right, *sides], narrow=to_refute)
        requires = [
            Condition(ends[2 * n], item.relation, ends[2 * n + 1]) for n, item in enumerate(self.conditions)
        ]
        weak = {"<": "<=", ">": ">="}.get(self.relation, str(self.relation))
        step = Bound("step", left, right, requires=requires, relation=weak)  # type: ignore[arg-type]
        if not to_refute:
            step.relation = self.relation
        return step


def claim_of(context: Context, left: Expr, mark: Item, right: Expr) -> Claim:
    letters = {node.variable.symbol for node in walk([left, right]) if isinstance(node, Binder)}
    symbols = context.notation.symbols
    for name in names_in(left, right):
        for inner in context.behind([name]) - {name}:
            if shared := letters & symbols[inner].names:
                reason = f"{name} is defined by {min(map(str, shared))}, which is also a bound variable here."
                raise Unreadable(mark.token, reason, Cause.AMBIGUOUS)
    return Claim(context, context.unfolded(left), COMPARISONS[mark.text], context.unfolded(right))
