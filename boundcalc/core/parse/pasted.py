"""Reads one formula or relation, as it is pasted from a paper."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from boundcalc.core.errors import InputError
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.calls import Call, Function
from boundcalc.core.formula.context import Setting
from boundcalc.core.formula.declarations import parts_and_sides
from boundcalc.core.formula.nodes import Expr, as_formula, walk
from boundcalc.core.formula.parameters import Named
from boundcalc.core.parse import calls
from boundcalc.core.parse.arrays import trimmed
from boundcalc.core.parse.grammar import Reader
from boundcalc.core.parse.grouping import items_of
from boundcalc.core.parse.items import RELATIONS, Row, has, latex, unbroken
from boundcalc.core.parse.macros import Expander
from boundcalc.core.parse.tokens import Origin, Token, tokenize
from boundcalc.core.parse.vocabulary import Meaning, OpenVocabulary, Vocabulary
from boundcalc.core.typeset.symbols import function_symbol, symbol_of

MAX_CHARACTERS = 100_000
_DELIMITERS = {"$": "$", r"\[": r"\]", r"\(": r"\)"}
_NUMBER_OF_EQUATION = re.compile(r"\((\\mathrm\{[\w.-]+\}|([A-Z]\.?)?[0-9][0-9.]*[a-z]?)\)")


def parse(text: str, symbols: Any = None, *, macros: str | Mapping[str, str] = "") -> Any:
    r"""Read LaTeX into a formula, in the author's order. What is ambiguous is refused, with its place.

    A relation gives a `Condition`, and a chain of them a tuple. Nothing in the text is run.

    symbols: parameters, named quantities and functions, matched by their LaTeX; a statement stands for all
        of its own. A dict maps any other LaTeX to a formula. With None, each name is a new real parameter.
    macros: a preamble with \newcommand and its kin, or a dict such as {r"\eps": r"\varepsilon"}.

    >>> import boundcalc as bc
    >>> n, delta = bc.param("n"), bc.param("delta")
    >>> bc.parse(r"\sqrt{\frac{\log(2/\delta)}{2n}}", [n, delta])
    sqrt(log(2/delta)/(2*n))
    >>> bc.parse(r"\log 2/\delta", [delta])
    Traceback (most recent call last):
    boundcalc.core.parse.tokens.Unreadable: column 7: \log2/\delta can be read in two ways. Write ...
    """
    row = pasted_row(text, macros)
    reader = Reader(OpenVocabulary() if symbols is None else Vocabulary(_entries(symbols, macros)))
    if not has(row, RELATIONS):
        return reader.formula(row, row[0])
    conditions = reader.conditions(row, row[0])
    return conditions[0] if len(conditions) == 1 else tuple(conditions)


def pasted_row(text: str, macros: str | Mapping[str, str] = "") -> Row:
    """The formula alone: no dollars, line breaks, final punctuation or number of the equation."""
    if not isinstance(text, str):
        raise InputError(f"parse reads LaTeX as text, not a {type(text).__name__}.")
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"a formula may have at most {MAX_CHARACTERS:,} characters.")
    if found := re.search(
        r"[\a\b\f\v]|\t(?=au|heta|imes|ext|ilde|anh|frac)|\r(?=ho|ight|ceil|floor|vert)", text
    ):
        lost = found[0].encode("unicode_escape").decode()
        raise InputError(f'the text holds the control character {lost}. In Python, write LaTeX as r"...".')
    tokens = _undelimited(_expander(macros).expanded(tokenize(Origin(text))))
    row = trimmed(items_of(tokens))
    if len(row) > 2 and row[-2].text == r"\quad" and _NUMBER_OF_EQUATION.fullmatch(latex(row[-1:])):
        row = trimmed(row[:-1])
    if not (row := unbroken(row)):
        raise InputError("there is no formula in the text.")
    return row


def _expander(macros: str | Mapping[str, str]) -> Expander:
    if isinstance(macros, Mapping):
        counts = {name: max(re.findall("#([1-9])", body), default="0") for name, body in macros.items()}
        macros = "\n".join(
            rf"\newcommand{{\{name.removeprefix(chr(92))}}}[{counts[name]}]{{{body}}}"
            for name, body in macros.items()
        )
    expander = Expander()
    expander.expanded(tokenize(Origin(macros, "the macros")))
    return expander


def _undelimited(tokens: list[Token]) -> list[Token]:
    solid = [place for place, token in enumerate(tokens) if token.text[0] not in " %"]
    while len(solid) > 1 and _DELIMITERS.get(tokens[solid[0]].text) == tokens[solid[-1]].text:
        solid = solid[1:-1]
    return tokens[solid[0] : solid[-1] + 1] if solid else []


def _entries(symbols: Any, macros: str | Mapping[str, str]) -> Iterator[tuple[str, Meaning]]:
    if isinstance(symbols, Mapping):
        for text, meaning in symbols.items():
            yield (
                latex(pasted_row(text, macros)),
                meaning if isinstance(meaning, Function) else as_formula(meaning),
            )
    elif isinstance(symbols, Bound):
        nodes = list(walk([symbols], parts_and_sides))
        functions = [
            node.function for node in nodes if isinstance(node, Call) and not calls.is_built_in(node.function)
        ]
        varying = [node for node in nodes if isinstance(node, Named) and node.variables]
        yield from _entries([*symbols.symbols.values(), *varying, *dict.fromkeys(functions)], macros)
    elif isinstance(symbols, Setting):
        yield from _entries(symbols.symbols.values(), macros)
    elif isinstance(symbols, Named):
        yield symbol_of(symbols), symbols
    elif isinstance(symbols, Function):
        yield function_symbol(symbols), symbols
    elif isinstance(symbols, Iterable) and not isinstance(symbols, str | Expr):
        for item in symbols:
            yield from _entries(item, macros)
    else:
        raise InputError(
            f"symbols are parameters, named quantities, functions or statements, not {symbols!r:.60}."
        )
