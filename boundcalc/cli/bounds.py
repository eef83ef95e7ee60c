"""The calculator: list, show, eval, solve and sweep."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from boundcalc import catalogue
from boundcalc.cli._console import JsonFlag, flag, out, print_json, warn, wrote
from boundcalc.cli._lookup import (
    Assignments,
    IdArgument,
    ParamsOption,
    PresetOption,
    find,
    find_all,
    gather,
    ranges_of,
    split_file,
)
from boundcalc.cli._outputs import check_outputs
from boundcalc.cli._pasted import MacrosOption, OptionalIdArgument, TexOption, named_or_pasted
from boundcalc.core.decimals import exact_text
from boundcalc.core.errors import Unreachable, printable
from boundcalc.core.evaluate import growth as slopes
from boundcalc.core.evaluate import solve as solver
from boundcalc.core.evaluate.result import evaluate
from boundcalc.core.evaluate.sweep import sweep as run_sweep
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.parameters import Param
from boundcalc.core.formula.text import formula_text
from boundcalc.core.typeset.description import describe
from boundcalc.verify.solving import is_best, is_out_of_reach

app = typer.Typer()
_PANEL = "Evaluate"
_MEANINGS = {
    "unchecked": "no search for a counterexample to this statement itself is on record.",
    "not refuted": "the recorded search found no counterexample, which is no proof.",
    "proved": "a checked proof covers all values that meet its hypotheses. `boundcalc prove` lists them.",
    "refuted": "the recorded search found a counterexample.",
}


def _record(statement: Bound) -> dict[str, Any]:
    return {
        "id": statement.id,
        "description": statement.description,
        "source": str(statement.source or "") or None,
        "standing": statement.standing,
        "verdict": catalogue.verdict(statement).replace(" ", "_"),
        "correction": statement.correction or None,
    }


@app.command("list", rich_help_panel=_PANEL)
def list_statements(
    theory: Annotated[str | None, typer.Argument(help="Only this theory, or the bounds in FILE.py.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """List the statements, main results first.

    `checked` is how the search for a counterexample or a proof ended, if one is on record. The author claims
    each statement true, unless its line says otherwise in brackets.
    """
    statements = find_all(theory) if theory else catalogue.statements()
    if as_json:
        print_json({"statements": [_record(statement) for statement in statements]})
        return
    rows = [("id", "checked", "[standing, unless claimed true] what it bounds")]
    for item in sorted(
        statements,
        key=lambda item: (item.kind not in ("theorem", "corollary"), not isinstance(item.lhs, str)),
    ):
        about = f"[{item.standing}] " * (item.standing != "holds") + " ".join(item.description.split())
        rows.append((printable(item.id), catalogue.verdict(item), about))
    width = max(len(id) for id, _, _ in rows)
    for id, verdict, about in rows:
        line = f"{id:{width}}  {verdict:11}  {about}".rstrip()
        if out.is_terminal:
            out.print(line, no_wrap=True, overflow="ellipsis")
        else:
            print(line)


@app.command(rich_help_panel=_PANEL)
def show(id: IdArgument, as_json: JsonFlag = False) -> None:
    """Show a statement's formula, parameters, side conditions and assumptions."""
    statement = find(id)
    if not as_json:
        verdict = catalogue.verdict(statement)
        print(f"{describe(statement)}\n\nChecked\n  {verdict}: {_MEANINGS[verdict]}")
        return
    symbols = statement.symbols.items()
    print_json(
        _record(statement)
        | {
            "relation": str(statement.relation),
            "formula": formula_text(statement.rhs),
            "parameters": {
                name: {"description": item.description, "domain": str(item.domain)}
                for name, item in symbols
                if isinstance(item, Param)
            },
            "derived": {
                name: formula_text(item.args[0]) for name, item in symbols if not isinstance(item, Param)
            },
            "conditions": list(map(repr, statement.conditions)),
            "assumptions": list(statement.assumptions),
            "probability": statement.probability and formula_text(statement.probability),
            "presets": list(statement.setting.presets),
        }
    )


@app.command("eval", rich_help_panel=_PANEL)
def evaluate_statement(
    id: OptionalIdArgument = None,
    assignments: Assignments = None,
    tex: TexOption = None,
    macros: MacrosOption = None,
    preset: PresetOption = None,
    params: ParamsOption = None,
    digits: Annotated[
        int | None, typer.Option(metavar="D", help="Significant digits, rounded outward: 6, or 25 in JSON.")
    ] = None,
    explain: Annotated[bool, flag("--explain", "Show every step and assumption.")] = False,
    growth: Annotated[bool, flag("--growth", "Show the growth exponent in each input.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Evaluate a statement rigorously.

    Example: boundcalc eval oscillator.theorem1 --preset case1 N=1e6 --explain

    Or paste a formula: boundcalc eval --tex '\\sqrt{\\ln(2/\\delta)/n}' delta=0.05 n=100
    """
    statement, values, preset = named_or_pasted(id, assignments, tex, macros, params, preset)
    result = evaluate(statement, values, preset, digits)
    exponents = slopes.growth(statement, (), values, preset) if growth else {}
    rows = {name: (_exponent(item.local), _exponent(item.limiting)) for name, item in exponents.items()}
    if as_json:
        extra = {name: {"local": local, "limiting": limiting} for name, (local, limiting) in rows.items()}
        reading = {"reading": formula_text(statement.rhs)} if tex else {}
        print_json(result.to_json() | reading | ({"growth": extra} if growth else {}))
        return
    if tex:
        print(f"Read as: {formula_text(statement.rhs)}\n")
    print(result.explain() if explain else result)
    if rows:
        print(f"\nGrowth exponents; {next(iter(rows))} matters most here")
        table = Table("  input", "here", "in the limit", box=None, pad_edge=False)
        for name, cells in rows.items():
            table.add_row(f"  {name}", *(cell or "-" for cell in cells))
        out.print(table)


def _exponent(value: Any) -> str | None:
    if isinstance(value, float):
        return f"{value:.4g}" if math.isfinite(value) else str(value)
    return None if value is None else str(value)


@app.command(rich_help_panel=_PANEL)
def solve(
    id: IdArgument,
    name: Annotated[str, typer.Option("--for", metavar="NAME", help="The parameter to find.")],
    target: Annotated[
        str,
        typer.Option(metavar="VALUE", help="The most that an upper bound may be, or the least for a lower."),
    ],
    assignments: Assignments = None,
    preset: PresetOption = None,
    params: ParamsOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Find where one parameter makes a bound meet a target, on the safe side.

    Example: boundcalc solve oscillator.theorem1 --preset case1 --for N --target 0.1
    """
    statement = find(id)
    values, preset = gather(assignments, params, preset)
    question = {"id": statement.id, "for": name, "target": target}
    try:
        solution = solver.solve(statement, name, target, values, preset)
    except Unreachable as reason:
        proved = is_out_of_reach(statement, name, target, values, preset)
        if as_json:
            print_json(
                question | {"value": None, "status": "unreachable", "reason": str(reason), "proved": proved}
            )
        else:
            print(f"unreachable: {reason}" + f"\nIt is proved that no {name} meets {target}." * proved)
        return
    value = str(solution.value) if solution.integer else exact_text(solution.exact)
    proved = is_best(statement, name, target, solution, values, preset)
    if as_json:
        answer = {"value": value, "status": "solved", "side": solution.side, "proved": proved}
        print_json(question | answer | {"result": solution.result.to_json()})
    else:
        print(f"{name} = {value} is the {solution.side} value found that meets {target}.")
        if proved:
            digits = "" if solution.integer else ", to 14 digits"
            print(f"It is proved to be the best{digits}.")
        print(f"\n{solution.result}")


@app.command(rich_help_panel=_PANEL)
def sweep(
    id: IdArgument,
    over: Annotated[
        list[str],
        typer.Option(
            metavar="NAME=FROM:TO:COUNT",
            help="A range in equal steps; add :log for equal ratios. Repeat for a grid.",
        ),
    ],
    assignments: Assignments = None,
    preset: PresetOption = None,
    params: ParamsOption = None,
    csv: Annotated[
        Path | None, typer.Option("--out", metavar="FILE.csv", help="Write here, not to stdout.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw it, as .png, .pdf or .svg.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Evaluate a statement over a range or a grid, as CSV.

    Example: boundcalc sweep oscillator.theorem1 --preset case1 --over N=100:1e20:10:log
    """
    statement = find(id)
    values, preset = gather(assignments, params, preset)
    ranges = ranges_of(over)
    check_outputs(csv, plot=plot, reading=[params, split_file(id)[0]])
    result = run_sweep(statement, ranges, values, preset)
    for warning in result.warnings:
        warn(warning)
    if result.reasons:
        warn(
            f"{len(result.reasons)} of {len(result.enclosures)} points have no value; their `note` says why."
        )
    if csv:
        result.to_csv(csv)
    if plot:
        from boundcalc import report

        report.plot(result, plot)
    wrote(csv, plot)
    if as_json:
        print_json({"id": statement.id, "points": list(result.rows()), "warnings": list(result.warnings)})
    elif not csv and not plot:
        print(result.to_csv(), end="")
