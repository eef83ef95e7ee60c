"""A pasted formula whose symbols are the names that were given values, as on the command line."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from boundcalc.core.errors import InputError, hint
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.parameters import param
from boundcalc.core.parse.arrays import trimmed
from boundcalc.core.parse.grammar import Reader
from boundcalc.core.parse.items import COMPARISONS, RELATIONS, Item, Row, everything, latex, shown, split
from boundcalc.core.parse.names import is_name, name_and_power, plain_name
from boundcalc.core.parse.pasted import pasted_row
from boundcalc.core.parse.refusals import check_comparison
from boundcalc.core.parse.tokens import Cause, Unreadable
from boundcalc.core.parse.vocabulary import Vocabulary
from boundcalc.core.typeset.symbols import from_name


class _Given(Vocabulary):
    def undeclared(self, name: Item) -> Any:
        raise Unreadable(
            name.token, f"{shown([name])} has no value. Add {plain_name([name])}=VALUE.", Cause.UNKNOWN
        )


def assigned(text: str, values: Mapping[str, Any], macros: str = "") -> tuple[Bound, dict[str, Any]]:
    r"""The statement, and the values under its names. \hat{w}_{\max} is given as w_hat_max, or as its LaTeX.

    Of a relation, the left side is only what the result is called.
    """
    sides, marks = split(pasted_row(text, macros), RELATIONS)
    if len(marks) > 1:
        raise Unreadable(marks[1].token, "this is a second relation. Paste one formula, or one relation.")
    for mark in marks:
        check_comparison(mark)
    right = trimmed(sides[-1])
    vocabulary, renamed = _Given(), {}
    taken: dict[str, str] = {}
    for given, value in values.items():
        entries = _count(value)
        row = _symbol_for(given, right, macros, is_list=entries is not None)
        if latex(row) in taken:
            raise InputError(f"{taken[latex(row)]} and {given} both give {shown(row)}. Give it once.")
        taken[latex(row)] = given
        name = vocabulary.name_for(row)
        vocabulary.add(row, param(name, latex=latex(row), length=entries))
        renamed[name] = value
    formula = Reader(vocabulary).formula(right, [*marks, *right][0])
    relation: Any = (
        {"<": "<=", ">": ">="}.get(sign := str(COMPARISONS[marks[0].text]), sign) if marks else "="
    )
    statement = Bound(
        "formula", latex(sides[0]) if marks and sides[0] else "value", formula, relation=relation
    )
    for name, given in zip(renamed, values, strict=True):
        if name not in statement.symbols:
            raise InputError(f"{given} is not free in the formula as it was read: {formula}")
    return statement, renamed


def _count(value: Any) -> int | None:
    if isinstance(value, str):
        return value.strip("[], ").count(",") + 1 if value.startswith("[") else None
    return len(value) if isinstance(value, list | tuple) else None


def _symbol_for(given: str, formula: Row, macros: str, *, is_list: bool) -> Row:
    items = list(everything(formula))
    names = [item.bare if is_list else name_and_power(item)[0] for item in items if is_name(item)]
    names += [item.lowered for item in items if item.close in ("|", r"\|") and not is_list]
    found = {name.key: name for name in names if plain_name([name]) == given}
    if given in found:
        return [found[given]]
    if len(found) > 1:
        raise InputError(f"{given} may be {' or '.join(found)}. Give each by its LaTeX, in quotes.")
    if found:
        return list(found.values())
    row = pasted_row(from_name(given) if given.isidentifier() else given, macros)
    if latex(row) not in {name.key for name in names} and (given.isidentifier() or len(row) == 1):
        spoken = sorted({plain_name([name]) for name in names})
        raise InputError(
            f"the formula has no {given}. {hint(given, spoken, 'It has ' + ', '.join(spoken) + '.')}"
        )
    return row
