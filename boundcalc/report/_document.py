"""The report: a chain's statements, values, standings and plots in one document."""

from __future__ import annotations

import base64
import contextlib
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from flint import fmpq

from boundcalc import catalogue
from boundcalc.core.decimals import exact_text
from boundcalc.core.errors import InputError
from boundcalc.core.evaluate.result import Result
from boundcalc.core.files import PathLike, check_writable, write_text
from boundcalc.core.formula.bounds import FLAWS, Bound
from boundcalc.core.formula.dependencies import used_by
from boundcalc.core.formula.parameters import Named
from boundcalc.core.typeset import numerals
from boundcalc.core.typeset.blocks import (
    Block,
    Code,
    Heading,
    Math,
    Paragraph,
    Picture,
    Spans,
    Strong,
    Table,
    enumerated,
)
from boundcalc.core.typeset.chain import Outcomes, chain_blocks, evaluate_all
from boundcalc.core.typeset.layout.breaking import Page
from boundcalc.core.typeset.tex import to_tex
from boundcalc.report._chains import EVERYTHING, Statements, chain_of
from boundcalc.report._comparison import compare, compared_ids
from boundcalc.report._html import to_html
from boundcalc.report._plots import plot

_SWEEPS, _POINTS = 3, 25
_HTML_PAGE = Page(420)


def write(
    statements: Statements,
    path: PathLike,
    /,
    *,
    preset: str | None = None,
    digits: int | None = None,
    **values: Any,
) -> list[Path]:
    """Write a report on the statements at these values, as .html or .tex, and return the files written.

    The HTML file holds everything. The LaTeX file has its plots as PDF files beside it.

    statements: a statement, a list, a module, an id or a theory's name. digits: significant figures.

    >>> import boundcalc as bc
    >>> from boundcalc import report
    >>> [path.name for path in report.write(bc.Bound("third", "y", bc.param("x") / 3), "third.html")]
    ['third.html']
    """
    target = check_writable(path)
    if target.suffix.lower() not in (".html", ".htm", ".tex"):
        raise InputError(f"cannot write a report to {path}. Give a name that ends in .html or .tex.")
    if statements == EVERYTHING:
        raise InputError("a report is on one theory. Name it; `boundcalc list` shows them.")
    chain, is_tex = chain_of(statements), target.suffix.lower() == ".tex"
    outcomes = evaluate_all(chain, values, preset, digits)
    page = Page() if is_tex else _HTML_PAGE
    title = f"Report on {statements if isinstance(statements, str) else _subject(chain)}"
    blocks: list[Block] = [Heading(title, 0), *_summary(chain, outcomes)]
    body = chain_blocks(chain, page, outcomes if values or preset or _results(outcomes) else {})
    plots, files = list(_plots(chain, outcomes, values, preset)), [target]
    blocks += [Heading("Plots")] * bool(plots)
    for number, (thing, caption) in enumerate(plots, 1):
        if is_tex:
            files.append(target.with_name(f"{re.sub(r'[^A-Za-z0-9-]', '-', target.stem)}-plot-{number}.pdf"))
            plot(thing, files[-1])
        blocks.append(Picture(files[-1].name if is_tex else _embedded(thing), caption))
    if is_tex:
        write_text(target, to_tex(blocks + body, page, standalone=True))
    else:
        write_text(target, to_html(blocks + body, title))
    return files


def _subject(chain: Sequence[Bound]) -> str:
    used = {item.id for statement in chain for item in used_by(statement)}
    last = [item.id for item in chain if item.id not in used]
    theories = {id.rpartition(".")[0] for id in last}
    if len(last) > 1 and len(theories) == 1 and theories != {""}:
        return theories.pop()
    return " and ".join(last) if len(last) <= 2 else f"{len(chain)} statements"


def _results(outcomes: Outcomes) -> list[Result]:
    return [outcome for outcome in outcomes.values() if isinstance(outcome, Result)]


def _embedded(thing: Any) -> str:
    with tempfile.TemporaryDirectory() as folder:
        plot(thing, image := Path(folder, "plot.svg"))
        return "data:image/svg+xml;base64," + base64.b64encode(image.read_bytes()).decode()


def _summary(chain: Sequence[Bound], outcomes: Outcomes) -> list[Block]:
    rows: list[list[Spans]] = []
    for statement in sorted(chain, key=lambda item: isinstance(outcomes[item.id], str)):
        outcome, claim = outcomes[statement.id], catalogue.claim(statement)
        value: Spans = ["not evaluated"]
        if isinstance(outcome, Result):
            figure = numerals.directed(
                outcome.enclosure, min(outcome.shown_digits, 4), statement.relation.outward
            )
            value = [Math(r"\ge " * statement.relation.from_below + figure)]
            value = [*value, *{True: [" (vacuous)"], False: [" (not vacuous)"], None: []}[outcome.vacuous]]
        standing = Strong(claim) if statement.standing in FLAWS else claim
        rows.append([[Code(statement.id, link=True)], [standing], [catalogue.verdict(statement)], value])
    results = _results(outcomes)
    compared = [item.vacuous for item in results if item.vacuous is not None]
    claims, verdicts = (
        ", ".join(f"{word}: {count}" for word, count in Counter(map(say, chain)).items())
        for say in (catalogue.claim, catalogue.verdict)
    )
    text = (
        f"Statements: {len(chain)}. The standing is what a statement's declaration claims ({claims}). "
        f"Checked is how the search for a counterexample or a proof ended, if one is on record ({verdicts}); "
        f'"not refuted" proves nothing. The values suffice for {len(results)}. '
        f"Vacuous: {sum(compared)} of the {len(compared)} that have a trivial bound to beat. "
        "Each figure is a right side, rounded up, or down for a lower bound. "
        "It is a bound only under the statement's assumptions. "
        "Digits followed by dots are the first digits of a longer number."
    )
    header = [["Statement"], ["Standing"], ["Checked"], ["Right side"]]
    table = Table(header, rows, (0.37, 0.2, 0.18, 0.249))
    return [Heading("Summary"), Paragraph([text]), table, *_warnings(results)]


def _warnings(results: Sequence[Result]) -> Iterator[Block]:
    """Each once, with the statements whose values it is about."""
    raised: dict[str, list[Spans]] = {}
    for result in results:
        for warning in result.warnings:
            raised.setdefault(warning, []).append([Code(result.statement.id, link=True)])
    for warning, ids in raised.items():
        yield Paragraph([Strong("Warning"), " on ", *enumerated(ids), f": {warning}"], alert=True)


def _plots(
    chain: Sequence[Bound], outcomes: Outcomes, values: Mapping[str, Any], preset: str | None
) -> Iterator[tuple[Any, str]]:
    if len(chain) > 1:
        yield chain, "Which statement rests on which. Arrows that a longer path implies are left out."
    if compared_ids() & outcomes.keys():
        with contextlib.suppress(InputError):  # the values may describe only one of the two chains
            yield compare(preset=preset, **values), "The factor that the printed chain loses at each step."
    if results := _results(outcomes):
        yield from _sweeps(_headline(results))


def _headline(results: Sequence[Result]) -> Result:
    """The first theorem that has a value, or else the result that takes the most steps."""
    sound = [item for item in results if not item.warnings] or results
    theorems = [item for item in sound if getattr(item.statement, "kind", "") == "theorem"]
    return theorems[0] if theorems else max(sound, key=lambda item: len(item.steps))


def _sweeps(result: Result) -> Iterator[tuple[Any, str]]:
    """Over the number of samples and the horizon, where it has them, and then what matters most."""
    statement = result.statement
    point: dict[str, Any] = {name: item.value for name, item in result.inputs.items()}
    names: list[str] = [name for name in ("N", "T") if name in point]
    with contextlib.suppress(InputError):
        names += [name for name, growth in statement.growth(**point).items() if growth.local]
    drawn = 0
    for name in dict.fromkeys(names):
        if drawn < _SWEEPS and (spec := _around(result.inputs[name].symbol, point[name])):
            with contextlib.suppress(InputError):
                sweep = statement.sweep({name: spec}, **point)
                drawn += 1
                yield sweep, f"{statement.id} against {name}, with the other values fixed."


def _around(symbol: Named, value: object) -> str | None:
    """A range of up to a decade either side of the value, within the symbol's domain."""
    if not isinstance(value, fmpq) or not value > 0:
        return None
    factors = (10, 5, 2, 1)
    whole = (lambda x: type(value)(x.ceil())) if symbol.domain.integer else (lambda x: x)
    low = next(end for factor in factors if (end := whole(value / factor)) in symbol.domain)
    high = next(end for factor in factors if (end := value * factor) in symbol.domain)
    return f"{exact_text(low)}:{exact_text(high)}:{_POINTS}:log" if low < high else None
