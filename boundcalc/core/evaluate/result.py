"""A statement evaluated at given values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import mpmath
from flint import arb

from boundcalc.core.caching import cached, without_caches
from boundcalc.core.decimals import exact_text, readable, rounded
from boundcalc.core.errors import InputError
from boundcalc.core.evaluate.arithmetic.effort import Account
from boundcalc.core.evaluate.enclosure import (
    DEFAULT_DIGITS,
    MAX_DIGITS,
    approximate,
    bits_for,
    enclose,
)
from boundcalc.core.evaluate.failures import is_accurate
from boundcalc.core.evaluate.inputs import fill_defaults, lists_that_set, read_values, refusal, require_all
from boundcalc.core.evaluate.program import Program, program_for
from boundcalc.core.evaluate.refusals import Inadmissible, Unevaluable
from boundcalc.core.formula.bounds import FLAWS, Bound
from boundcalc.core.formula.calls import Call
from boundcalc.core.formula.declarations import Declaration, Definition
from boundcalc.core.formula.functions import maximum
from boundcalc.core.formula.nodes import Expr
from boundcalc.core.formula.parameters import Named, Param
from boundcalc.core.numbers import Exact, Real, point_to_mpf, precision

if TYPE_CHECKING:
    from boundcalc.core.typeset.export import Typeset
    from boundcalc.core.typeset.sections import Explanation

SHOWN_DIGITS = 6
_DEFAULT_ACCURACY = bits_for(DEFAULT_DIGITS)


@dataclass(frozen=True)
class Input:
    symbol: Named
    value: Exact | tuple[Exact, ...]
    origin: str  # "given", "default", "preset case1" or "preset case1, illustrative"


@dataclass(frozen=True)
class Step:
    declaration: Declaration
    enclosure: Real | None  # None for a matrix


class Result:
    """An enclosure of a statement's right side: lower <= truth <= upper. `upper` is the bound.

    For a statement with the relation ">=", the bound is `lower`.

    >>> from boundcalc.theories import oscillator
    >>> result = oscillator.theorem1(preset="case1")
    >>> result.lower <= result.value <= result.upper, result.vacuous
    (True, True)
    """

    def __init__(
        self,
        statement: Declaration,
        program: Program,
        values: dict[str, Exact],
        given: Mapping[str, Any],
        preset: str | None,
        digits: int | None,
    ) -> None:
        self.statement = statement
        self.preset = preset
        self.digits = digits or DEFAULT_DIGITS
        self.shown_digits = digits or SHOWN_DIGITS
        self._program, self._values, self._given = program, values, given
        self._accuracy = bits_for(digits) if digits else _DEFAULT_ACCURACY
        account = Account() if program.has_scopes else None
        found, self._bits = enclose(program, values, self._accuracy, account=account)
        self.best_points = {repr(node): at for node, at in account.best_points.items()} if account else {}
        self._found = found if account else None  # costly, so kept for `steps`
        self.enclosure: Real = found[program.result]  # a flint.arb, or a flint.fmpq when exact

    def __getstate__(self) -> dict[str, Any]:
        return without_caches(self) | {"_given": dict.fromkeys(self._given), "_found": None}

    @cached
    def _program(self) -> Program:
        return program_for(self.statement, self._values)

    def _end(self, side: Callable[[arb], arb]) -> mpmath.mpf:
        with precision(self._bits + 32):
            return point_to_mpf(side(arb(self.enclosure)))

    @property
    def lower(self) -> mpmath.mpf:
        return self._end(arb.lower)

    @property
    def upper(self) -> mpmath.mpf:
        return self._end(arb.upper)

    @cached
    def value(self) -> mpmath.mpf:
        """The right side by mpmath, correct to `digits` digits. It is not rounded outward, so it is no bound.

        With a list, a binder or `cases` in the formula, it is the middle of the enclosure.
        """
        return approximate(self._program, self._values, self._bits, self.lower, self.upper)

    def enclosure_of(self, part: Expr | None) -> Real | None:
        """Another formula at the same values, or None if it needs one that was not given."""
        if part is None:
            return None
        values = dict(self._values)
        program = program_for(self.statement, values, part=part)
        if fill_defaults(program, values):
            return None
        return enclose(program, values, self._accuracy)[0][program.result]

    def _if_defined(self, part: Expr | None) -> Real | None:
        try:
            return self.enclosure_of(part)
        except (Inadmissible, Unevaluable):
            return None

    @cached
    def trivial(self) -> Real | None:
        """The enclosure of the bound that holds for free, where there is one and it is defined."""
        return self._if_defined(self.statement.trivial)

    @cached
    def probability(self) -> Real | None:
        """The enclosure of the least probability with which it holds, if it may fail and that is known."""
        return self._if_defined(self.statement.probability)

    @property
    def vacuous(self) -> bool | None:
        """False only if it certainly beats the trivial bound; None if there is none to compare with."""
        with precision(self._bits):
            return (
                None
                if self.trivial is None
                else not self.statement.relation.beats(self.enclosure, self.trivial)
            )

    @property
    def over_trivial(self) -> Real | None:
        """The enclosure of this bound divided by the trivial one."""
        with precision(self._bits):
            return self.enclosure / self.trivial if self.trivial is not None and self.trivial > 0 else None

    @cached
    def inputs(self) -> dict[str, Input]:
        """The values that the formula and its side conditions read, and where each came from."""
        order = [*self.statement.setting.symbols, *self._program.inputs]
        return {
            name: Input(self._program.inputs[name], self._values[name], self._origin(name))
            for name in order
            if name in self._program.inputs
        }

    @property
    def unused(self) -> tuple[str, ...]:
        """The names that were given and had no effect."""
        unread = tuple(name for name in self._given if name not in self._program.inputs)
        if unread and (chance := self.statement.probability):
            read = program_for(self.statement, self._values, part=chance).inputs
            return tuple(name for name in unread if name not in read)
        return unread

    def _origin(self, name: str) -> str:
        preset = self.statement.setting.presets.get(self.preset or "")
        if name not in self._given and (counted := lists_that_set(self.statement, self._values).get(name)):
            return f"length of {counted.name}"
        if name in self._given:
            return "given"
        if preset and name in preset.stated:
            return f"preset {self.preset}"
        return f"preset {self.preset}, illustrative" if preset and name in preset.illustrative else "default"

    @cached
    def steps(self) -> dict[str, Step]:
        """Every named quantity and bound that was computed, in order; the statement itself is last."""
        program = self._program
        slots = [program.slots[step] for step in program.steps if not step.shape]
        found = self._found
        if found is None or not all(is_accurate(found[slot], 32) for slot in slots[:-1]):
            found, _ = enclose(program, self._values, self._accuracy, slots=slots, max_bits=16 * self._bits)
        steps, seen = {}, Counter[str]()
        for step in reversed(program.steps):  # so that the statement itself keeps its bare id
            seen[step.id] += 1
            key = step.id if seen[step.id] == 1 else f"{step.id} ({seen[step.id]})"
            steps[key] = Step(step, None if step.shape else found[program.slots[step]])
        return dict(reversed(steps.items()))

    @property
    def conditions(self) -> tuple[str, ...]:
        """The side conditions, all of which were checked and hold."""
        return tuple(map(repr, self._program.conditions))

    @property
    def assumptions(self) -> tuple[str, ...]:
        """What the result rests on and boundcalc cannot check."""
        stated = [text for step in [self.statement, *self._program.declarations] for text in step.assuming]
        taken = [
            f"The value given for {symbol.label} is valid for it; its formula was not used."
            for symbol in self._program.inputs.values()
            if isinstance(symbol, Definition)
        ]
        return tuple(dict.fromkeys(stated + taken))

    @property
    def warnings(self) -> tuple[str, ...]:
        """One for each statement used that is false as printed or has a gap, and for a misleading input."""
        return (*self._seen_false(), *standing_warnings(self._program), *self._overruled(), *self._too_wide())

    def _too_wide(self) -> Iterator[str]:
        if not is_accurate(self.enclosure, self._accuracy - 8):
            low, high = (readable(self.enclosure, self.digits, way) for way in ("down", "up"))
            yield f"The enclosure has fewer than {self.digits} right digits. It still holds: {low} to {high}."

    def _seen_false(self) -> Iterator[str]:
        statement = self.statement
        if not isinstance(statement, Bound) or isinstance(statement.lhs, str):
            return
        if (left := self._if_defined(statement.lhs)) is not None:
            with precision(self._bits):
                fails, exceeds = statement.relation.fails(left, self.enclosure), left > self.enclosure
            if fails:
                side = readable(left, self.shown_digits, "down" if exceeds else "up")
                yield (
                    f"It is false at these values: the left side, {side}, "
                    f"{'exceeds' if exceeds else 'is below'} the right."
                )

    def _overruled(self) -> Iterator[str]:
        """B_max=1000 looks like all entry bounds, but a formula that reads B_W still takes the preset's."""
        from_preset = {name for name, item in self.inputs.items() if item.origin.startswith("preset")}
        for symbol in self._program.inputs.values():
            formula = symbol.formula if isinstance(symbol, Definition) else None
            if isinstance(symbol, Definition) and isinstance(symbol.replaces, Param):
                yield f"{symbol.name} is given, which overrules {symbol!r}."
            if isinstance(formula, Call) and formula.function is maximum:
                parts = {part.name for part in formula.args if isinstance(part, Named)} & from_preset
                if len(parts) > 1:  # q alone is no sign: the theorems read it beside w_max
                    names = ", ".join(sorted(parts))
                    yield f"{symbol.name} is given, but {names} still come from the preset. Give those too."

    def explain(self) -> Explanation:
        """Every step with its formula, value and source, then the assumptions."""
        from boundcalc.core.typeset.explanation import explain

        return explain(self)

    def latex(
        self, *, line_width: float = 345, font_size: float = 10, standalone: bool = False, plain: bool = False
    ) -> Typeset:
        """The formula, the formula at these values, and the result rounded outward."""
        from boundcalc.core.typeset.export import typeset

        return typeset(self.statement, self, line_width, font_size, standalone, plain)

    def to_json(self) -> dict[str, Any]:
        """Plain data. Numbers are decimal strings, rounded outward to `digits`."""

        def outward(value: Real | None, digits: int = self.digits) -> dict[str, str | None]:
            if value is None:
                return {"lower": None, "upper": None}
            return {"lower": str(rounded(value, digits, "down")), "upper": str(rounded(value, digits, "up"))}

        chance = self.statement.probability
        return {
            "id": self.statement.id,
            "changes": list(self.statement.changes),
            "relation": str(self.statement.relation),
            **outward(self.enclosure),
            "vacuous": self.vacuous,
            "probability": chance and {"formula": repr(chance), "lower": outward(self.probability)["lower"]},
            "trivial": outward(self.trivial)["upper"],
            "over_trivial": outward(self.over_trivial)["upper"],
            "standing": getattr(self.statement, "standing", None),
            "correction": getattr(self.statement, "correction", None) or None,
            "warnings": list(self.warnings),
            "source": str(self.statement.source or "") or None,
            "inputs": {
                name: {"value": exact_text(item.value), "origin": item.origin}
                for name, item in self.inputs.items()
            },
            "best_points": self.best_points,
            "unused": list(self.unused),
            "steps": {name: outward(step.enclosure) for name, step in self.steps.items()},
            "conditions": list(self.conditions),
            "assumptions": list(self.assumptions),
        }

    def __repr__(self) -> str:
        from boundcalc.core.typeset.explanation import summary

        return summary(self)

    def _repr_html_(self) -> str:
        from boundcalc.core.typeset.explanation import summary_html

        return summary_html(self)


def standing_warnings(program: Program) -> tuple[str, ...]:
    flawed = (
        f"{step.id} {FLAWS[step.standing]}."
        + (f" Its correction is {step.correction}." if step.correction else "")
        for step in program.declarations
        if isinstance(step, Bound) and step.standing in FLAWS
    )
    return tuple(dict.fromkeys(flawed))


def evaluate(
    statement: Declaration, given: Mapping[str, Any], preset: str | None, digits: int | None
) -> Result:
    values = read_values(statement, given, preset)
    program = program_for(statement, values)
    require_all(statement, program, values)
    if statement.shape:
        raise refusal(statement, "it is a matrix. Evaluate one entry of it.")
    most = program.max_digits or MAX_DIGITS
    if digits is not None and (type(digits) is not int or not 1 <= digits <= most):
        raise refusal(statement, f"digits must be a whole number from 1 to {most}, not {digits!r}.")
    try:
        return Result(statement, program, values, given, preset, digits)
    except InputError as error:
        raise type(error)(refusal(statement, error).args[0]) from None
