"""The checker: check and replay."""

import contextlib
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table
from rich.text import Text

from boundcalc import catalogue, verify
from boundcalc.cli import _manuscripts as manuscripts
from boundcalc.cli._console import JsonFlag, flag, out, print_json, progress, wrote
from boundcalc.cli._lookup import find_all, load_file, split_file
from boundcalc.cli._outputs import check_outputs
from boundcalc.cli.prove import show
from boundcalc.core.errors import InputError
from boundcalc.core.files import make_folder, write_text
from boundcalc.core.formula.bounds import statements_in
from boundcalc.verify.probes import probes_in

app = typer.Typer()
_PANEL = "Check"


def _subjects(id: str) -> list[Any]:
    """What a word names. After FILE.py: may come the name of a probe or of a bound."""
    path, name = split_file(id)
    if path is None:
        return [id]
    module = load_file(path)
    offered = probes_in(module)
    if offered and not name:
        return [module]
    named = [probe for probe in offered if name in (probe.bound.id, probe.name)]
    statements = [] if named else find_all(id)
    return [*statements, *named, *(probe for probe in offered if probe.bound in statements)]


def _print(suite: verify.Suite) -> None:
    reports, unchecked = suite.reports, suite.unchecked
    table = Table(box=None, pad_edge=False)
    table.add_column("id", no_wrap=True)
    for title in ("standing", "verdict", "ratio"):
        table.add_column(title, overflow="fold")
    for report, outcome in zip(reports, suite.outcomes, strict=True):
        word = "proved" if outcome.proof else report.verdict.replace("_", " ")
        verdict = Text(word + " !" * bool(report.failure), "red" if report.failure else "")
        table.add_row(Text(report.id), catalogue.claim(report.statement), verdict, report.ratio_text)
    for statement, _ in unchecked:
        table.add_row(Text(statement.id), catalogue.claim(statement), "unchecked")
    out.print(table)
    for report, outcome in zip(reports, suite.outcomes, strict=True):
        print(f"\n{report.failure or report}" + f"\n{outcome.proof}" * bool(outcome.proof))
    for reason in dict.fromkeys(reason for _, reason in unchecked):
        out.print(f"\nUnchecked ({reason}): {', '.join(item.id for item, why in unchecked if why == reason)}")
    failed = len(suite.failures)
    print(
        f"\n{len(reports) - failed} of {len(reports)} ended as recorded; {len(unchecked)} unchecked.\n"
        "Standing: what the author claims. Verdict: what this search found; 'not refuted' is no proof.\n"
        "'proved' is one: a checker accepted it, for all values that meet the hypotheses.\n"
        "Ratio: how near it came, where above 1 is a violation."
    )


@app.command(rich_help_panel=_PANEL)
def check(
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="ID",
            help="Statements, theories, FILE.py, or a manuscript. Default: all that is built in.",
        ),
    ] = None,
    scale: Annotated[
        str,
        typer.Option(
            metavar="FACTOR", help="Check this multiple of each bound: could its constant be smaller?"
        ),
    ] = "1",
    seed: Annotated[int, typer.Option(metavar="S", help="The same seed gives the same search.")] = 0,
    trials: Annotated[
        int | None, typer.Option(metavar="N", help="Cases for each probe, in place of its own number.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML, for CI.")] = None,
    witnesses: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Save each refutation's smallest and worst witness.")
    ] = None,
    page: manuscripts.PageOption = None,
    annotate: manuscripts.AnnotateFlag = False,
    as_json: JsonFlag = False,
) -> None:
    """Search for counterexamples. Exits 1 if a verdict disagrees with a statement's standing.

    Example: boundcalc check oscillator.lemma8 oscillator.lemma8_corrected

    Given a manuscript (.tex, .md or .txt), it proves or refutes the steps of its displays, and exits 1 for
    a refutation: boundcalc check paper.tex --page steps.html
    """
    if page or annotate or any(map(manuscripts.is_manuscript, ids or [])):
        unused = {"--scale": scale != "1", "--witnesses": witnesses}
        manuscripts.check(ids or [], unused, seed, trials, junit, page, annotate=annotate, as_json=as_json)
        return
    subjects = [subject for id in ids or [] for subject in _subjects(id)]
    check_outputs(junit, reading=[split_file(id)[0] for id in ids or []])
    if witnesses:
        make_folder(witnesses)
    # What a user's probe prints is not the result.
    with contextlib.redirect_stdout(sys.stderr), progress("checking") as advance:
        suite = verify.check_all(*subjects, scale=scale, seed=seed, trials=trials, progress=advance)
    if junit:
        write_text(junit, suite.junit_xml())
    for path in suite.save_witnesses(witnesses) if witnesses else ():
        wrote(path)
    if as_json:
        print_json(suite.to_json() | {"scale": scale, "seed": seed})
    else:
        _print(suite)
    if suite.failures:
        raise typer.Exit(1)


@app.command(rich_help_panel=_PANEL)
def replay(
    witness: Annotated[
        Path,
        typer.Argument(metavar="WITNESS_OR_PROOF", help="A file from `check --witnesses` or `prove --out`."),
    ],
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="FILE.py", help="The file that defines your own probe or step."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw a witness against the bound.")
    ] = None,
    explain: Annotated[bool, flag("--explain", "Print a proof step by step.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Confirm a stored counterexample or proof. Exits 1 if it no longer refutes, or proves, its statement."""
    check_outputs(plot=plot, reading=[witness, source])
    module = load_file(source) if source else None
    again = verify.replay(witness, module and [*probes_in(module), *statements_in(module)])
    if isinstance(again, verify.Proof):
        _replayed_proof(again, plot, explain, as_json)
        return
    if plot:
        from boundcalc import report  # loads matplotlib

        report.plot(again, plot)
        wrote(plot)
    if as_json:
        print_json(again.to_json() | {"confirmed": again.refutes})
    else:
        print(f"{again.id}: {'counterexample confirmed' if again.refutes else 'NOT confirmed'}\n  {again}")
    if not again.refutes:
        raise typer.Exit(1)


def _replayed_proof(proof: verify.Proof, plot: Path | None, explain: bool, as_json: bool) -> None:
    if plot:
        raise InputError("a proof has no plot. Use --explain, or `boundcalc prove --latex`.")
    if as_json:
        print_json(proof.to_json() | {"confirmed": proof.verdict == "proved"})
    else:
        show(proof, explain)
    if proof.verdict != "proved":
        raise typer.Exit(1)
