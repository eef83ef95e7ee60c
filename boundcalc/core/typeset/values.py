"""What a result puts in place of each name, and the sentence that lists its inputs."""

import contextlib
from collections.abc import Iterable

from boundcalc.core.errors import InputError
from boundcalc.core.evaluate.result import Input, Result
from boundcalc.core.formula.binders import Binder
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.calls import Call
from boundcalc.core.formula.declarations import Definition
from boundcalc.core.formula.matrices import ENTRY
from boundcalc.core.formula.nodes import Expr, walk
from boundcalc.core.formula.parameters import Item, ListParam, Named
from boundcalc.core.numbers import Exact, Real
from boundcalc.core.typeset import numerals
from boundcalc.core.typeset.blocks import (
    Block,
    Math,
    Paragraph,
    Span,
    enumerated,
)
from boundcalc.core.typeset.printer import shown_below
from boundcalc.core.typeset.symbols import symbol_of


def derived_values(result: Result) -> dict[str, Real]:
    """Of the named quantities in the formula, and in the trivial bound."""
    found = {
        name: step.enclosure
        for name, step in result.steps.items()
        if isinstance(step.declaration, Definition)
    }
    if result.trivial is not None and isinstance(result.statement, Bound) and result.statement.trivial:
        for node in walk(
            [result.statement.trivial], lambda node: () if _is_given(node, result) else node.args
        ):
            if isinstance(node, Definition) and not (
                node.name in found or node.shape or _is_given(node, result)
            ):
                with contextlib.suppress(InputError):
                    found[node.name] = result.enclosure_of(node)
    return {name: value for name, value in found.items() if value is not None}


def _is_given(node: Expr, result: Result) -> bool:
    return isinstance(node, Named) and (node.name in result.inputs or node.name in result.unused)


def _shows_its_value(node: Expr, result: Result) -> bool:
    """Whether there is no way to write it with the inputs put in."""
    if node.variables:
        return False
    if isinstance(node, Binder):
        lists = (part.of.name for part in walk([node.body]) if isinstance(part, Item) and part.variables)
        return any(name in result.inputs and isinstance(result.inputs[name].value, tuple) for name in lists)
    is_entry = isinstance(node, Call) and node.function is ENTRY and isinstance(node.args[0], Named)
    return is_entry or isinstance(node, Item)


def values_of(result: Result, derived: dict[str, Real]) -> dict[str | Expr, str]:
    """What stands for each name, and each entry of a matrix or a list, when the values are put in."""
    found: dict[str | Expr, Real | None] = {}
    found.update(derived.items())
    for node in walk([step.declaration.formula for step in result.steps.values()], shown_below):
        if _shows_its_value(node, result):
            with contextlib.suppress(InputError):
                found[node] = result.enclosure_of(node)
    digits = result.shown_digits
    texts = {key: numerals.leading(value, digits) for key, value in found.items() if value is not None}
    texts |= {
        name: numerals.given(item.value, digits)
        for name, item in result.inputs.items()
        if not isinstance(item.value, tuple)
    }
    return {key: text for key, text in texts.items() if text}


def assignment(symbol: Named, value: Exact | tuple[Exact, ...], digits: int) -> str:
    """n = 3, s = (1, 2), or s = (2, ..., 2) where one number fills a list."""
    text = numerals.given(value, digits)
    if isinstance(symbol, ListParam) and not isinstance(value, tuple):
        text = rf"({text}, \dots, {text})"
    return f"{symbol_of(symbol)} = {text}"


def values_sentence(inputs: Iterable[Input], digits: int, *, origins: bool = True) -> list[Block]:
    """The inputs, grouped by where they came from."""
    groups: dict[str, dict[str, None]] = {}
    inputs = list(inputs)
    lists = {f"length of {item.symbol.name}": symbol_of(item.symbol) for item in inputs}
    for item in inputs:
        groups.setdefault(item.origin * origins, {})[assignment(item.symbol, item.value, digits)] = None
    spans: list[Span] = []
    for origin, items in groups.items():
        spans += ["; " if spans else "Here ", *enumerated([[Math(item)] for item in items])]
        spans += (
            [" (the length of ", Math(lists[origin]), ")"] if origin in lists else [f" ({origin})"] * origins
        )
    return [Paragraph([*spans, "."], continues=True)] if spans else []
