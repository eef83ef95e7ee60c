"""One statement in formulas and words: its display, its "where" lines, its conditions and its standing."""

from collections.abc import Iterator, Sequence

from boundcalc.core.evaluate.result import Result
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.calls import Function
from boundcalc.core.formula.chance import chance_of
from boundcalc.core.formula.declarations import Declaration, Definition
from boundcalc.core.formula.known import goes_without_saying, states_domain
from boundcalc.core.formula.nodes import Condition, Expr, walk
from boundcalc.core.formula.parameters import Named
from boundcalc.core.formula.relations import Relation
from boundcalc.core.numbers import Real
from boundcalc.core.typeset import numerals
from boundcalc.core.typeset.blocks import (
    Block,
    Citation,
    Display,
    Math,
    Paragraph,
    Proof,
    Reference,
    Span,
    Spans,
    Statement,
    Strong,
    enumerated,
)
from boundcalc.core.typeset.characters import authored, upright
from boundcalc.core.typeset.layout.breaking import Chain, Page, set_lines
from boundcalc.core.typeset.layout.metrics import measure
from boundcalc.core.typeset.layout.pieces import Level, Printed, numeral, solid
from boundcalc.core.typeset.notes import against_trivial, remarks, unprinted_warnings
from boundcalc.core.typeset.printer import RELATIONS, Printer, shown_below
from boundcalc.core.typeset.prose import Prose, functions_in
from boundcalc.core.typeset.symbols import symbol_of
from boundcalc.core.typeset.values import derived_values, values_of, values_sentence

# Which statement first spelled out a function or a definition. A definition's key is what it says,
# and whether its value was shown: one name can stand for different formulas in different statements.
Introduced = dict[tuple[int, bool] | Function, str]


def left_side(statement: Declaration, printer: Printer) -> Printed:
    if not isinstance(statement, Bound):
        return printer(statement)
    if isinstance(statement.lhs, Expr):
        return printer(statement.lhs)
    return solid(authored(statement.lhs, statement.id) or upright(statement.id), Level.SUM)


class Passage:
    """A statement, with its values if there is a result."""

    def __init__(self, statement: Declaration, page: Page, result: Result | None = None) -> None:
        self.statement, self.page, self.result = statement, page, result
        self.prose = Prose(statement)
        self._given = result.inputs if result else {}
        self._digits = result.shown_digits if result else 0
        self._found = derived_values(result) if result else {}
        self._values = values_of(result, self._found) if result else {}
        e_is_taken = "e" in map(symbol_of, statement.symbols.values())
        self._print = Printer(page.solid_room, e_is_taken=e_is_taken)
        self._substitute = Printer(page.solid_room, self._values, e_is_taken=e_is_taken)

    def _worked(self, left: Printed, relation: str, formula: Expr, value: Real | None) -> Chain:
        """The formula, the formula at the values, and the result, leaving out a repeated step."""
        steps = [(RELATIONS[relation], self._print(formula))]
        if value is not None:
            exact = numerals.is_exact(value, max(self._digits, 10))
            facing: Relation = self.statement.relation
            digits = max(self._digits, 10) if exact else self._digits
            final = numeral(numerals.directed(value, digits, facing.outward))
            substituted = self._substitute(formula)
            if not (isinstance(formula, Named) and str(substituted) == self._values.get(formula.name)):
                steps.append(("=", substituted))
            steps.append(("=" if exact else RELATIONS[facing.after_rounding], final))
        shown = [
            step for index, step in enumerate(steps) if not index or str(step[1]) != str(steps[index - 1][1])
        ]
        return Chain(left, shown)

    def _display(self, chains: Sequence[Chain], mark: str, id: str | None = None) -> Display:
        ended = [*(chain.ending(",") for chain in chains[:-1]), chains[-1].ending(mark)]
        return Display(set_lines(ended, self.page, numbered=id is not None), id)

    def _conditions(self) -> list[Condition]:
        stated = self.statement.conditions
        conditions = [item for item in stated if not goes_without_saying(item, stated)]
        return [item for item in conditions if self.result is None or repr(item) in self.result.conditions]

    def _local_conditions(self) -> list[Condition]:
        return [item for item in self.statement.local_conditions if not goes_without_saying(item)]

    def _shown_name(self, definition: Definition) -> str:
        """One name may stand both free and under a binder, and is then spelled out for each."""
        return " ".join([definition.name, *map(repr, definition.variables)])

    def _definitions(
        self, introduced: Introduced, with_trivial: bool
    ) -> tuple[list[Definition], dict[str, list[Definition]]]:
        """Those to spell out, each after the first formula that mentions it, and those stated earlier."""
        statement = self.statement
        queue = [
            statement.formula,
            *(
                side
                for item in (*self._conditions(), *self._local_conditions())
                for side in (item.left, item.right)
            ),
        ]
        if isinstance(statement, Bound):
            queue = [
                side
                for side in (
                    statement.lhs,
                    *queue,
                    statement.probability,
                    statement.trivial if with_trivial else None,
                )
                if isinstance(side, Expr)
            ]
        new: list[Definition] = []
        earlier: dict[str, list[Definition]] = {}
        seen = {*self._given, *(self.result.unused if self.result else ())}
        for formula in queue:  # it grows as definitions are met
            for node in walk([formula], shown_below):
                if not isinstance(node, Definition) or (shown := self._shown_name(node)) in seen:
                    continue
                seen.add(shown)
                if (key := (node.structure, shown in self._found)) in introduced:
                    earlier.setdefault(introduced[key], []).append(node)
                else:
                    introduced[key] = statement.id
                    introduced.setdefault((node.structure, False), statement.id)
                    new.append(node)
                    queue.append(node.formula)
        return new, earlier

    def body(
        self, label: str, introduced: Introduced, *, with_trivial: bool = True, plain: bool = False
    ) -> list[Block]:
        """The display, then every named quantity in it, and the side conditions."""
        statement = self.statement
        new, earlier = self._definitions(introduced, with_trivial)
        main = self._worked(
            left_side(statement, self._print),
            statement.relation,
            statement.formula,
            self.result.enclosure if self.result else None,
        )
        recalled = [
            [*enumerated([[Math(str(self._print(item)))] for item in items]), " as in ", Reference(id)]
            for id, items in earlier.items()
        ]
        blocks: list[Block] = [self._display([main], "," if new or recalled else ".", label)]
        if new:
            lines = [
                self._worked(self._print(item), "=", item.formula, self._found.get(self._shown_name(item)))
                for item in new
            ]
            blocks += [Paragraph(["where"], continues=True), self._display(lines, "," if recalled else ".")]
        spans: list[Span] = []
        for index, clause in enumerate(recalled):
            spans += [
                ", and " if index == len(recalled) - 1 > 0 else ", " if index else "with ",
                *clause,
                ". " * (index == len(recalled) - 1),
            ]
        functions = [item for item in functions_in([statement]) if item not in introduced]
        introduced |= dict.fromkeys(functions, statement.id)
        if functions:
            spans += ["Here ", *enumerated([self.prose.function(item) for item in functions]), ". "]
        if spans:
            blocks.append(Paragraph(spans, continues=True))
        opening = "The values meet the side conditions" if self.result else "This requires"
        blocks += self._requirements([opening], self._conditions(), plain)
        local: dict[tuple[str, ...], list[Condition]] = {}
        for item in self._local_conditions():
            local.setdefault(tuple(sorted(str(self._print(part)) for part in item.variables)), []).append(
                item
            )
        for variables, conditions in local.items():
            each = [
                "For each ",
                *enumerated([[Math(item)] for item in variables]),
                " in its range, it requires",
            ]
            blocks += self._requirements(
                each if variables else ["The case that uses it requires"], conditions, plain
            )
        return blocks

    def _fits_in_text(self, printed: Printed) -> bool:
        box = measure(str(printed))
        return box.width < 0.6 * self.page.room and box.reach < 10

    def _requirements(self, opening: Spans, conditions: Sequence[Condition], plain: bool) -> Iterator[Block]:
        if not conditions:
            return
        why = ["" if plain and states_domain(item) else item.reason for item in conditions]
        printed = [self._print.condition(item, inline=True) for item in conditions]
        if all(map(self._fits_in_text, printed)):
            items: list[Spans] = [
                [Math(str(math)), *([" (", *self.prose(reason), ")"] if reason else [])]
                for math, reason in zip(printed, why, strict=True)
            ]
            yield Paragraph([*opening, " ", *enumerated(items), "."], continues=True)
            return
        yield Paragraph(opening, continues=True)
        yield self._display([Chain(self._print.condition(item)) for item in conditions], ".")
        if reasons := list(dict.fromkeys(filter(None, why))):
            listed = [span for reason in reasons for span in ("; ", *self.prose(reason))]
            yield Paragraph(["(", *listed[1:], ".)"], continues=True)

    def verdict(self) -> list[Block]:
        """The comparison with the trivial bound."""
        trivial = self.statement.trivial
        if trivial is None:
            return []
        spans: list[Span] = ["The trivial bound is"]
        steps, facing = [], self.statement.relation
        if (result := self.result) and result.trivial is not None:
            spans = against_trivial(result)
            value = numerals.leading(result.trivial, self._digits)
            if value != str(self._print(trivial)):
                steps = [
                    (
                        "=" if value else RELATIONS[facing.after_rounding],
                        numeral(value or numerals.directed(result.trivial, self._digits, facing.outward)),
                    )
                ]
        if self._fits_in_text(free := self._print(trivial, inline=True)):
            stated = "".join(f" {relation} {number}" for relation, number in steps)
            return [Paragraph([*spans, " ", Math(f"{free}{stated}"), "." * (not stated.endswith(r"\ldots"))])]
        return [Paragraph(spans), self._display([Chain(self._print(trivial), steps)], ".")]

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (self.result or self.statement).assumptions

    def title(self) -> list[Span]:
        """What it is about, and where it is from."""
        statement = self.statement
        spans = self.prose.sentence(statement.description, closed=False)
        if statement.source:
            spans += [" " * bool(spans), Citation(statement.source)]
        if statement.changes:
            spans += [", changed so that " if spans else "Changed so that ", " and ".join(statement.changes)]
        return spans

    def opening(self) -> list[Span]:
        return [*spans, ". "] if (spans := self.title()) else []

    def lead(self, first_words: Spans = ()) -> list[Span]:
        """What stands before the display: "Under H1, with probability at least 1 - delta,"."""
        if (chance := chance_of(self.statement)) is None:
            return list(first_words)
        math = str(self._print(chance.probability, inline=True))
        if self.result and (value := self.result.probability) is not None:
            number = numerals.directed(value, 10, "down")
            sign = "=" if numerals.is_exact(value, 10) else r"\ge"
            math += f" {sign} {number}" * (number != math)
        opening = " with" if first_words else "With"
        return [*first_words, f"{opening} probability at least ", Math(math), *self.prose(chance.words), ","]

    def proof(self) -> list[Block]:
        text = getattr(self.statement, "proof", "")
        return [Proof(self.prose.sentence(text))] if text else []

    def stated_assumptions(self) -> list[Span]:
        return [span for text in self.assumptions for span in (" ", *self.prose.sentence(text))]

    def alone(self, *, plain: bool = False) -> list[Block]:
        """The statement on its own: to be set in running text or, if `plain`, as a lemma or a theorem."""
        statement, result = self.statement, self.result
        label = statement.id + ".values" * bool(result)
        blocks = self.body(label, {}, with_trivial=bool(result) and not plain, plain=plain)
        blocks += values_sentence(self._given.values(), self._digits, origins=not plain)
        if plain:
            stated = self.stated_assumptions()
            blocks.insert(0, Paragraph(self.lead([*stated, " Then"] if stated else [])))
            kind = getattr(statement, "kind", "definition")
            return [
                *unprinted_warnings(statement, result),
                Statement(kind, label, blocks, self.proof(), self.title()),
            ]
        if lead := self.lead():
            blocks.insert(0, Paragraph(lead))
        blocks += (self.verdict() if result else []) + remarks(statement)
        if self.assumptions:
            blocks.append(Paragraph([Strong("Assumptions."), *self.stated_assumptions()]))
        return blocks + self.proof()
