"""Several statements as one text: assumptions, lemmas in dependency order, and a table of symbols."""

from collections.abc import Mapping, Sequence
from typing import Any

from boundcalc.core.errors import InputError
from boundcalc.core.evaluate.inputs import read_values, symbol_named
from boundcalc.core.evaluate.result import Result, evaluate
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.declarations import Definition
from boundcalc.core.formula.dependencies import used_by
from boundcalc.core.formula.domains import Domain
from boundcalc.core.formula.parameters import ListParam, Named
from boundcalc.core.typeset import numerals
from boundcalc.core.typeset.blocks import (
    Block,
    Code,
    Heading,
    Items,
    Math,
    Paragraph,
    Reference,
    Span,
    Spans,
    Statement,
    Table,
    enumerated,
)
from boundcalc.core.typeset.layout.breaking import Page
from boundcalc.core.typeset.layout.metrics import TEXT, measure
from boundcalc.core.typeset.notes import remarks, unprinted_warnings
from boundcalc.core.typeset.passage import Introduced, Passage
from boundcalc.core.typeset.printer import Printer
from boundcalc.core.typeset.prose import Prose
from boundcalc.core.typeset.symbols import symbol_of
from boundcalc.core.typeset.values import values_sentence

Outcomes = Mapping[str, Result | str]  # by id: the result, or why there is none


def evaluate_all(
    statements: Sequence[Bound], values: Mapping[str, Any], preset: str | None, digits: int | None
) -> dict[str, Result | str]:
    """Each statement at the values that it takes. Input that is wrong for all of them is an error."""
    shares = [
        {
            name: value
            for name, value in values.items()
            if name in item.symbols or name in item.setting.symbols
        }
        for item in statements
    ]
    for name in values.keys() - {name for share in shares for name in share}:
        symbol_named(statements[-1], name)
    if preset is not None and not any(preset in item.setting.presets for item in statements):
        read_values(statements[-1], {}, preset)
    if digits is not None and (type(digits) is not int or not 1 <= digits <= 50):
        raise InputError(f"digits must be a whole number from 1 to 50 for a chain, not {digits!r}.")
    outcomes: dict[str, Result | str] = {}
    readable: set[str] = set()
    refused: dict[str, InputError] = {}
    for item, share in zip(statements, shares, strict=True):
        for name, value in share.items():
            try:
                read_values(item, {name: value}, None)
                readable.add(name)
            except InputError as error:
                refused.setdefault(name, error)
        try:
            outcomes[item.id] = evaluate(
                item, share, preset if preset in item.setting.presets else None, digits
            )
        except InputError as error:
            outcomes[item.id] = str(error).partition(": ")[2].partition(". Give ")[0].rstrip(".")
    for name in refused.keys() - readable:
        raise refused[name]
    return outcomes


def _ranges(numbers: Sequence[int]) -> list[Spans]:
    """H1, H3–H6."""
    runs: list[list[int]] = []
    for number in sorted(numbers):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return [
        [text] for run in runs for text in ([f"H{run[0]}–H{run[-1]}"] if run[2:] else [f"H{n}" for n in run])
    ]


def _statement(
    passage: Passage, numbers: Mapping[str, int], introduced: Introduced, outcome: object, plain: bool
) -> Statement:
    statement, result = passage.statement, passage.result
    assert isinstance(statement, Bound)
    hypotheses = enumerated(_ranges([numbers[text] for text in passage.assumptions]))
    lead = passage.lead(["Under ", *hypotheses, ","] if hypotheses else [])
    body: list[Block] = [Paragraph(lead if plain else passage.opening() + lead)]
    body += passage.body(statement.id, introduced, with_trivial=not plain, plain=plain)
    if result:  # statements may differ in their defaults
        defaults = [item for item in result.inputs.values() if item.origin == "default"]
        body += values_sentence(defaults, result.shown_digits, origins=not plain)
    if plain:
        return Statement(
            statement.kind,
            statement.id,
            body,
            unprinted_warnings(statement, result) + passage.proof(),
            passage.title(),
        )
    notes = passage.proof() + remarks(statement) + passage.verdict()
    if isinstance(outcome, str):
        notes.append(Paragraph(["Not evaluated: ", outcome, "."]))
    if used := used_by(statement):
        notes.append(Paragraph(["It rests on ", *enumerated([[Reference(item.id)] for item in used]), "."]))
    return Statement(statement.kind, statement.id, body, notes)


def _range_of(domain: Domain) -> str:
    low, high = (numerals.literal(text) for text in (domain.low_text, domain.high_text))
    if not low and not high:
        return r"\mathbb{Z}" if domain.integer else r"\mathbb{R}"
    interval = ("(" if domain.low_open or not low else "[") + (low or r"-\infty")
    interval += ", " + (high or r"\infty") + (")" if domain.high_open or not high else "]")
    return rf"\mathbb{{Z}} \cap {interval}" if domain.integer else interval


def _order_of(statements: Sequence[Bound]) -> dict[str, int]:
    return {name: place for item in statements for place, name in enumerate(item.setting.symbols)}


def symbol_table(statements: Sequence[Bound], page: Page) -> list[Block]:
    """Parameters first, in the order of their setting."""
    rows: dict[tuple[str, str, str], tuple[Named, Prose]] = {}
    for statement in statements:
        prose = Prose(statement)
        for item in statement.symbols.values():
            rows.setdefault((item.name, symbol_of(item), item.description), (item, prose))
    order = _order_of(statements)
    cells: list[list[Spans]] = []
    for item, prose in sorted(
        rows.values(), key=lambda row: (isinstance(row[0], Definition), order.get(row[0].name, len(order)))
    ):
        kind: Span = "derived" if isinstance(item, Definition) else Math(_range_of(item.domain))
        if isinstance(item, ListParam):
            entries, length = _range_of(item.domain), Printer()(item.length, inline=True)
            kind = Math(f"({entries})^{{{length}}}" if r"\cap" in entries else f"{entries}^{{{length}}}")
        cells.append([[Math(symbol_of(item))], [Code(item.name)], prose(item.description), [kind]])
    header = [["Symbol"], ["Name"], ["Meaning"], ["Range"]]
    widest = max((measure(symbol, TEXT).width for _, symbol, _ in rows), default=0)
    first = min(0.4, (max(widest, 35) + 12) / page.room)
    return (
        [Table(header, cells, (first, *(share * (1 - first) for share in (0.25, 0.5, 0.249))))]
        if cells
        else []
    )


def chain_blocks(
    statements: Sequence[Bound], page: Page, outcomes: Outcomes, level: int = 1, *, plain: bool = False
) -> list[Block]:
    """The statements in the order given, with headings of this level. If `plain`, they alone."""
    passages = [
        Passage(item, page, found if isinstance(found := outcomes.get(item.id), Result) else None)
        for item in statements
    ]
    worded: dict[str, Prose] = {}
    for passage in passages:
        for text in passage.assumptions:
            worded.setdefault(text, passage.prose)
    numbers = {text: number for number, text in enumerate(worded, 1)}
    blocks: list[Block] = []
    if worded:
        items = [(f"H{numbers[text]}", prose(text)) for text, prose in worded.items()]
        blocks += [
            Paragraph(["We use these assumptions."]) if plain else Heading("Assumptions", level),
            Items(items),
        ]
    results = [passage.result for passage in passages if passage.result]
    if shared := [item for result in results for item in result.inputs.values() if item.origin != "default"]:
        order = _order_of(statements)
        shared.sort(key=lambda item: order.get(item.symbol.name, len(order)))
        blocks += [Heading("Values", level)] * (not plain)
        blocks += values_sentence(shared, results[0].shown_digits, origins=not plain)
    introduced: Introduced = {}
    stated = [
        _statement(item, numbers, introduced, outcomes.get(item.statement.id), plain) for item in passages
    ]
    if plain:
        return [*blocks, *stated]
    blocks.append(Heading("Statements", level))
    if any(item.source and item.source.title and item.source.location for item in statements):
        note = "Numbers quoted in descriptions and remarks, as in “Eq. 4”, are those of the source."
        blocks.append(Paragraph([note]))
    blocks += stated
    table = symbol_table(statements, page)
    return blocks + ([Heading("Symbols", level), *table] if table else [])
