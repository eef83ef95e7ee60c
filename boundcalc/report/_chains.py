"""Chains of statements as LaTeX and Markdown, with their sources and their numbers."""

from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import Any

from boundcalc import catalogue
from boundcalc.core.errors import InputError
from boundcalc.core.evaluate.result import Result
from boundcalc.core.formula.bounds import Bound, statements_in
from boundcalc.core.formula.dependencies import in_order
from boundcalc.core.typeset.bibliography import bibtex_entries
from boundcalc.core.typeset.blocks import Block, Code, Heading, Paragraph, Spans, Table
from boundcalc.core.typeset.chain import chain_blocks, evaluate_all
from boundcalc.core.typeset.export import Typeset, take_plain
from boundcalc.core.typeset.layout.breaking import Page
from boundcalc.core.typeset.macros import macro_file

# A statement, several, a module that declares them, an id, a theory's name, or "all".
Statements = Bound | Iterable[Bound] | str | ModuleType
EVERYTHING = "all"


def names_statements(thing: object) -> bool:
    return isinstance(thing, Bound | str | ModuleType | list | tuple)


def chain_of(statements: Statements) -> list[Bound]:
    """The statements and all that they rest on, in dependency order."""
    if isinstance(statements, str):
        if statements == EVERYTHING:
            return in_order(catalogue.statements())
        is_theory = statements in catalogue.THEORIES
        return in_order(catalogue.statements(statements) if is_theory else [catalogue.find(statements)])
    if isinstance(statements, Bound):
        return in_order([statements])
    listed = statements_in(statements) if isinstance(statements, ModuleType) else []
    if isinstance(statements, Iterable):
        listed = list(statements)
    if not listed or not all(isinstance(item, Bound) for item in listed):
        raise InputError("give a Bound, a list of them, a module that declares some, or a theory's name.")
    return in_order(listed)


def _catalogue(page: Page) -> list[Block]:
    command = Code("boundcalc latex all --markdown --out docs/catalogue.md")
    blocks: list[Block] = [
        Heading("Catalogue of bounds", 0),
        Paragraph(["This page is generated from the declarations by ", command, "."]),
    ]
    for theory in catalogue.THEORIES:
        own = catalogue.statements(theory)
        ids = {item.id for item in own}
        rows: list[list[Spans]] = [
            [
                [Code(item.id, link=True)],
                [item.description],
                [catalogue.claim(item)],
                [catalogue.verdict(item)],
            ]
            for item in own
        ]
        header: list[Spans] = [["Statement"], ["About"], ["Standing"], ["Checked"]]
        blocks += [Heading(theory), Table(header, rows, (0.25, 0.43, 0.16, 0.159))]
        blocks += chain_blocks([item for item in in_order(own) if item.id in ids], page, {}, level=2)
    return blocks


def latex(
    statements: Statements,
    /,
    *,
    preset: str | None = None,
    digits: int | None = None,
    line_width: float = 345,
    font_size: float = 10,
    standalone: bool = False,
    **values: Any,
) -> Typeset:
    r"""The statements, and all that they rest on, as lemmas and theorems with a table of symbols.

    With values or a preset, each statement that they suffice for is worked out at them.
    The result is a string; its `.markdown` is the same text as Markdown.

    statements: a statement, a list, a module, an id or a theory's name. digits: significant figures.
    line_width, font_size: of your text, in points. standalone: a whole document, and not a fragment.
    plain=True: the statements and their proofs alone, without boundcalc's remarks, headings and table.

    >>> from boundcalc import report
    >>> r"\begin{lemma}" in report.latex("oscillator.lemma7", preset="case1")
    True
    """
    plain = take_plain(values)
    page, has_values = Page(line_width, font_size), bool(values) or preset is not None
    if statements == EVERYTHING and (has_values or not plain):
        if has_values:
            raise InputError(
                "the theories give one name different meanings, so `all` takes no values. Name one."
            )
        return Typeset.of(_catalogue(page), page, standalone)
    chain = chain_of(statements)
    outcomes = evaluate_all(chain, values, preset, digits) if has_values else {}
    return Typeset.of(chain_blocks(chain, page, outcomes, plain=plain), page, standalone)


def bibtex(statements: Statements, /) -> str:
    """BibTeX entries for the works that `latex` cites for these statements.

    >>> from boundcalc import report
    >>> print(report.bibtex("oscillator.lemma7"))
    @...Upper Generalization Bounds for Neural Oscillators...
    """
    sources = [item.source for item in chain_of(statements) if item.source]
    return bibtex_entries(dict.fromkeys(source.at() for source in sources if source.title or source.authors))


def macros(results: Result | Iterable[Result] | Mapping[str, Result], /) -> str:
    r"""A LaTeX file with a macro for each bound, input and step.

    Macros are named after the statement's id, or after the key if the results come in a mapping.

    >>> import boundcalc as bc
    >>> from boundcalc import report
    >>> third = bc.Bound("third", "y", bc.param("x") / 3)
    >>> print(report.macros(third(x=1)))
    %...
    \newcommand{\bcThird}{\ensuremath{0.333334}} % the bound, rounded up
    ...
    """
    if isinstance(results, Mapping):
        named = list(results.items())
    else:
        listed = list(results) if isinstance(results, Iterable) else [results]
        named = [(item.statement.id if isinstance(item, Result) else "", item) for item in listed]
    if not named or not all(isinstance(name, str) and isinstance(item, Result) for name, item in named):
        raise InputError("macros takes results, as in macros(theorem1(preset='case1')), or a dict of them.")
    if len(dict(named)) < len(named):
        raise InputError(
            "two results are of one statement. Name them, as in macros({'small': a, 'large': b})."
        )
    return macro_file(dict(named))
