"""LaTeX, reports and the comparison of the two chains."""

import contextlib
from pathlib import Path
from typing import Annotated, Any

import typer

from boundcalc import catalogue
from boundcalc.cli._console import JsonFlag, flag, print_json, warn, wrote
from boundcalc.cli._lookup import (
    Assignments,
    ParamsOption,
    PresetOption,
    complete_id,
    find,
    find_all,
    gather,
    ranges_of,
    split_file,
)
from boundcalc.cli._outputs import check_outputs
from boundcalc.core.errors import InputError
from boundcalc.core.evaluate.inputs import symbol_named
from boundcalc.core.evaluate.ranges import axis
from boundcalc.core.evaluate.result import Result, evaluate
from boundcalc.core.evaluate.sweep import sweep
from boundcalc.core.files import write_text
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.dependencies import in_order
from boundcalc.core.typeset.chain import evaluate_all
from boundcalc.core.typeset.tables import MAX_ROWS

app = typer.Typer()
_PANEL = "Typeset"

Subject = Annotated[
    str,
    typer.Argument(
        metavar="ID",
        help="A statement, a theory, FILE.py or FILE.py:name.",
        show_default=False,
        autocompletion=complete_id,
    ),
]
Digits = Annotated[int | None, typer.Option(metavar="D", help="Significant figures, rounded up.")]


def _statements(id: str) -> Any:
    return id if id == "all" or id in catalogue.THEORIES else find_all(id)


def _keywords(values: dict[str, Any]) -> dict[str, Any]:
    for name in values.keys() & {"digits", "line_width", "font_size", "standalone"}:
        raise InputError(f"unknown parameter {name!r}. It is an option: write --{name.replace('_', '-')}.")
    return values


def _check_rows(statement: Bound, ranges: dict[str, str]) -> None:
    """Refuse a long table before its sweep. Whole numbers may repeat, so COUNT alone does not tell."""
    rows = 1
    for name, spec in ranges.items():
        parts = spec.split(":")
        with contextlib.suppress(IndexError, ValueError):  # `axis` says what is wrong with the range
            parts[2] = str(min(int(parts[2]), 5 * MAX_ROWS))
        rows *= len(axis(symbol_named(statement, name), ":".join(parts), 5 * MAX_ROWS))
    if rows > MAX_ROWS:
        raise InputError(
            f"a table holds at most {MAX_ROWS:,} rows. Sweep fewer points, or write them as CSV."
        )


def _names_several(id: str) -> bool:
    path, name = split_file(id)
    return id == "all" or id in catalogue.THEORIES or (path is not None and not name)


@app.command(rich_help_panel=_PANEL)
def latex(
    id: Subject,
    assignments: Assignments = None,
    preset: PresetOption = None,
    params: ParamsOption = None,
    digits: Digits = None,
    standalone: Annotated[bool, flag("--standalone", "A whole document, not a fragment.")] = False,
    chain: Annotated[bool, flag("--chain", "With all that it rests on, as lemmas and theorems.")] = False,
    plain: Annotated[bool, flag("--plain", "The statements alone, without boundcalc's remarks.")] = False,
    macros: Annotated[bool, flag("--macros", "One macro for each number.")] = False,
    bibtex: Annotated[bool, flag("--bibtex", "BibTeX for the sources that the chain cites.")] = False,
    markdown: Annotated[bool, flag("--markdown", "Markdown in place of LaTeX.")] = False,
    over: Annotated[
        list[str] | None, typer.Option(metavar="NAME=FROM:TO:COUNT", help="A sweep, as a table.")
    ] = None,
    line_width: Annotated[float, typer.Option(metavar="POINTS", help="The width of your text.")] = 345,
    font_size: Annotated[float, typer.Option(metavar="POINTS", help="The size of your type.")] = 10,
    path: Annotated[
        Path | None, typer.Option("--out", metavar="FILE", help="Write here, not to stdout.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Typeset a statement, a chain or a sweep. With values, each formula is worked out.

    Example: boundcalc latex oscillator.theorem1 --preset case1 --standalone --out theorem1.tex
    """
    from boundcalc import report

    chosen = {"--macros": macros, "--bibtex": bibtex, "--markdown": markdown, "--standalone": standalone}
    clash = [name for name, on in chosen.items() if on]
    clash += ["--over"] * bool(over and (macros or bibtex or chain)) + ["--chain"] * bool(over and chain)
    if plain and (macros or bibtex or over):
        raise InputError("--plain is for statements. It does not apply to --macros, --bibtex or --over.")
    if len(clash) > 1:
        raise InputError(f"{clash[0]} and {clash[1]} ask for different files. Run the command once for each.")
    check_outputs(path, reading=[params, split_file(id)[0]])
    values, preset = gather(assignments, params, preset)
    layout: dict[str, Any] = {"line_width": line_width, "font_size": font_size, "standalone": standalone}
    several = chain or _names_several(id)
    if plain and several and "plain" in values:
        raise InputError(
            "a chain cannot take both --plain and a parameter named plain. Rename the parameter."
        )
    layout |= {"plain": True} if plain else {}
    if bibtex:
        text = report.bibtex(_statements(id))
        if not text:
            warn(f"{id} cites no publication.")
    elif macros and several:
        statements = catalogue.statements() if id == "all" else find_all(id)
        outcomes = evaluate_all(in_order(statements), values, preset, digits)
        results = [item for item in outcomes.values() if isinstance(item, Result)]
        if not results:
            raise InputError(f"no statement of {id} has a value: {next(iter(outcomes.values()))}.")
        if len(results) < len(outcomes):
            warn(f"{len(outcomes) - len(results)} statements have no value here, and so no macros.")
        text = report.macros(results)
    elif macros:
        text = report.macros(evaluate(find(id), values, preset, digits))
    else:
        if over:
            _check_rows(find(id), ranges := ranges_of(over))
            table = sweep(find(id), ranges, values, preset)
            typeset = table.latex(digits=4 if digits is None else digits, **layout)
        elif several:
            typeset = report.latex(
                _statements(id), preset=preset, digits=digits, **layout, **_keywords(values)
            )
        elif values or preset:
            typeset = evaluate(find(id), values, preset, digits).latex(**layout)
        else:
            typeset = find(id).latex(**layout)
        text = typeset.markdown if markdown else typeset
    if path:
        write_text(path, text)
        wrote(path)
    if as_json:
        print_json({"id": id, "text": text})
    elif not path:
        print(text, end="")


@app.command("report", rich_help_panel=_PANEL)
def write_report(
    id: Subject,
    assignments: Assignments = None,
    preset: PresetOption = None,
    params: ParamsOption = None,
    digits: Digits = None,
    path: Annotated[Path, typer.Option("--out", metavar="FILE", help="An .html or .tex file.")] = Path(
        "report.html"
    ),
    as_json: JsonFlag = False,
) -> None:
    """Write one document with a theory's statements, values, standings and plots.

    Example: boundcalc report oscillator --preset case1 --out report.html
    """
    from boundcalc import report

    values, preset = gather(assignments, params, preset)
    files = report.write(_statements(id), path, preset=preset, digits=digits, **_keywords(values))
    wrote(*files)
    if as_json:
        print_json({"id": id, "files": list(map(str, files))})


@app.command(rich_help_panel="Evaluate")
def compare(
    assignments: Assignments = None,
    preset: PresetOption = None,
    params: ParamsOption = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw it, as .png, .pdf or .svg.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Set the printed chain against the sharp one: the factor lost at each step.

    Example: boundcalc compare --preset case1 --plot lost.png
    """
    from boundcalc import report

    values, preset = gather(assignments, params, preset)
    check_outputs(plot=plot, reading=[params])
    comparison = report.compare(preset=preset, **values)
    if plot:
        report.plot(comparison, plot)
        wrote(plot)
    if as_json:
        print_json(comparison.to_json())
    else:
        print(comparison)
