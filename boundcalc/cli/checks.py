"""The checker: check and replay."""

from __future__ import annotations

import contextlib
import re
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table
from rich.text import Text

from boundcalc import catalogue
from boundcalc.cli._console import JsonFlag, out, print_json, progress, wrote
from boundcalc.cli._lookup import find_all, load_file, split_file
from boundcalc.cli._outputs import check_outputs
from boundcalc.core.declarations import Bound, statements_in
from boundcalc.core.errors import InputError
from boundcalc.core.files import make_folder, write_text

if TYPE_CHECKING:
    from boundcalc.verify import Probe
    from boundcalc.verify._suite import Outcome

app = typer.Typer()
_PANEL = "Check"
_NO_PROBE = "it has no probe"


def _select(ids: list[str]) -> tuple[dict[Bound, list[Probe]], list[tuple[Bound, str]]]:
    """The probes of each statement named, and the statements that have none, with the reason."""
    from boundcalc.verify._probe import probes_in
    from boundcalc.verify.probes import checked_through, probes_of_theory

    chosen: dict[Bound, list[Probe]] = {}
    unchecked: dict[Bound, str] = {}
    for id in ids or catalogue.THEORIES:
        path, name = split_file(id)
        offered = probes_in(load_file(path)) if path else probes_of_theory(id.partition(".")[0])
        for statement in _in_file(id, path, name, offered) if path else find_all(id):
            steps = [] if path else checked_through(statement)
            for item in steps or [statement]:
                if probes := [probe for probe in offered if probe.bound is item]:
                    chosen[item] = probes
            if statement not in chosen:
                unchecked[statement] = _why_unchecked(statement, steps, built_in=path is None)
    # A file whose lemmas were never probed must not pass CI.
    if not chosen and (forgotten := [item.id for item, reason in unchecked.items() if reason == _NO_PROBE]):
        raise InputError(f"nothing to check: {forgotten[0]} has no probe. Add one with @verify.probe.")
    return chosen, list(unchecked.items())


def _in_file(id: str, path: Path, name: str, probes: list[Probe]) -> list[Bound]:
    """A file's bounds include those that only its probes hold. `name` may be that of a probe."""
    probed = [probe.bound for probe in probes if name in ("", probe.bound.id, probe.name)]
    declared = [] if name else statements_in(load_file(path))
    return [*declared, *probed] or find_all(id)


def _why_unchecked(statement: Bound, steps: list[Bound], *, built_in: bool) -> str:
    if steps:
        return "checked through the steps of its proof"
    if statement.standing == "cited only":
        return "cited only"
    if statement.kind == "definition":
        return "a definition"
    return "proved in the docs; no probe can measure it" if built_in else _NO_PROBE


def _run(chosen: dict[Bound, list[Probe]], scale: str, seed: int, trials: int | None) -> list[Outcome]:
    from boundcalc import verify
    from boundcalc.verify._suite import Outcome

    outcomes, done, total = [], 0, sum(map(len, chosen.values()))
    with progress("checking") as report:
        for statement, probes in chosen.items():
            reports, start = [], time.monotonic()
            for probe in probes:

                def advance(fraction: float, done: int = done, id: str = statement.id) -> None:
                    report((done + fraction) / total, id)

                try:
                    reports.append(
                        verify.check(probe, scale=scale, seed=seed, trials=trials, progress=advance)
                    )
                except InputError:
                    raise
                except Exception as error:
                    notes = " ".join(getattr(error, "__notes__", ()))
                    raise InputError(f"{statement.id}: its probe raised {error!r}. {notes}") from error
                done += 1
            outcomes.append(Outcome(reports, time.monotonic() - start))
    return outcomes


def _save_witnesses(outcomes: list[Outcome], folder: Path) -> None:
    for report in (outcome.decisive for outcome in outcomes):
        for kind, witness in (("smallest", report.witness), ("worst", report.worst)):
            if witness:
                path = folder / (re.sub(r"[^\w.-]", "_", report.id) + f".{kind}.json")
                witness.save(path)
                wrote(path)


def _print(outcomes: list[Outcome], unchecked: list[tuple[Bound, str]]) -> None:
    from boundcalc.verify._report import ratio_text

    reports = [outcome.decisive for outcome in outcomes]
    table = Table(box=None, pad_edge=False)
    table.add_column("id", no_wrap=True)
    for title in ("standing", "verdict", "ratio"):
        table.add_column(title, overflow="fold")
    for report in reports:
        verdict = Text(
            report.verdict.replace("_", " ") + " !" * bool(report.failure), "red" if report.failure else ""
        )
        table.add_row(report.id, report.statement.standing, verdict, ratio_text(report.log10_ratio))
    out.print(table)
    for report in reports:
        if report.failure or report.witness:
            print(f"\n{report.failure or report}")
    for reason in dict.fromkeys(reason for _, reason in unchecked):
        out.print(
            f"\nNot probed ({reason}): {', '.join(item.id for item, why in unchecked if why == reason)}"
        )
    failed = sum(report.failure is not None for report in reports)
    print(
        f"\n{len(reports) - failed} of {len(reports)} ended as recorded. Ratio: the largest observed/bound."
    )


@app.command(rich_help_panel=_PANEL)
def check(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID", help="Statements, theories or FILE.py. Default: all that is built in."),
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
    as_json: JsonFlag = False,
) -> None:
    """Search for counterexamples. Exits 1 if a verdict disagrees with a statement's standing.

    Example: boundcalc check oscillator.lemma8 oscillator.lemma8_corrected
    """
    from boundcalc.verify._suite import junit_xml

    chosen, unchecked = _select(ids or [])
    check_outputs(junit, reading=[split_file(id)[0] for id in ids or []])
    if witnesses:
        make_folder(witnesses)
    with contextlib.redirect_stdout(sys.stderr):  # what a user's probe prints is not the result
        outcomes = _run(chosen, scale, seed, trials)
    if junit:
        write_text(junit, junit_xml(outcomes, unchecked))
    if witnesses:
        _save_witnesses(outcomes, witnesses)
    if as_json:
        skipped = [{"id": statement.id, "reason": reason} for statement, reason in unchecked]
        print_json(
            {
                "checks": [item.to_json() for item in outcomes],
                "unchecked": skipped,
                "scale": scale,
                "seed": seed,
            }
        )
    else:
        _print(outcomes, unchecked)
    if any(outcome.decisive.failure for outcome in outcomes):
        raise typer.Exit(1)


@app.command(rich_help_panel=_PANEL)
def replay(
    witness: Annotated[Path, typer.Argument(metavar="WITNESS", help="A file from `check --witnesses`.")],
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FILE.py", help="The file that defines your own probe.")
    ] = None,
    plot: Annotated[Path | None, typer.Option(metavar="FILE", help="Draw it against the bound.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure a stored counterexample again. Exits 1 if it no longer refutes its bound."""
    from boundcalc import verify
    from boundcalc.verify._probe import probes_in

    check_outputs(plot=plot, reading=[witness, source])
    again = verify.replay(witness, probes_in(load_file(source)) if source else None)
    if plot:
        from boundcalc import report

        report.plot(again, plot)
        wrote(plot)
    if as_json:
        print_json(again.to_json() | {"confirmed": again.refutes})
    else:
        print(f"{again.id}: {'counterexample confirmed' if again.refutes else 'NOT confirmed'}\n  {again}")
    if not again.refutes:
        raise typer.Exit(1)
