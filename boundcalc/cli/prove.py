"""The `prove` command."""

from pathlib import Path
from typing import Annotated

import typer

from boundcalc import catalogue, verify
from boundcalc.cli._console import JsonFlag, flag, print_json, progress, wrote
from boundcalc.cli._lookup import find, find_all
from boundcalc.core.errors import InputError, printable
from boundcalc.core.files import file_stem, make_folder, write_text
from boundcalc.core.formula.bounds import Bound

app = typer.Typer()


def _steps(ids: list[str]) -> list[Bound]:
    steps: list[Bound] = []
    for id in ids:
        if not (found := [item for item in find_all(id) if not isinstance(item.lhs, str)]) and (
            id not in catalogue.THEORIES or len(ids) == 1
        ):
            raise InputError(
                f"nothing to prove in {id}: only a statement with a formula on each side can be proved. "
                "`boundcalc check` searches the others for counterexamples."
            )
        steps += found
    return list(dict.fromkeys(steps))


def _save(proof: verify.Proof, stem: str, latex: bool) -> None:
    if proof.witness:
        proof.witness.save(path := Path(f"{stem}.witness.json"))
        wrote(path)
    elif proof.verdict == "proved":
        proof.save(path := Path(f"{stem}.proof.json"))
        wrote(path)
        if latex:
            write_text(path := Path(f"{stem}.proof.tex"), proof.latex(standalone=True))
            wrote(path)


def show(proof: verify.Proof, explain: bool) -> None:
    text = proof.explain() if explain and proof.verdict == "proved" else proof.failure or str(proof)
    print("\n".join(map(printable, text.split("\n"))), end="\n\n", flush=True)


@app.command(rich_help_panel="Check")
def prove(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID", help="Statements, theories or FILE.py. Default: all that is built in."),
    ] = None,
    using: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Take this statement on trust, as a lemma. Repeatable."),
    ] = None,
    budget: Annotated[
        int, typer.Option(metavar="WORK", help="The most work for each. A million take about a second.")
    ] = 10_000_000,
    folder: Annotated[
        Path | None, typer.Option("--out", metavar="FOLDER", help="Save ID.proof.json, or ID.witness.json.")
    ] = None,
    latex: Annotated[bool, flag("--latex", "With --out, also save ID.proof.tex.")] = False,
    explain: Annotated[bool, flag("--explain", "Print each proof, step by step.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Prove algebraic steps for all parameter values. Exits 1 if one stays open, or belies its standing.

    Example: boundcalc prove oscillator.step_86 --explain
    """
    steps, lemmas = _steps(ids or list(catalogue.THEORIES)), [find(id) for id in using or []]
    if latex and not folder:
        raise InputError("--latex writes files. Add --out FOLDER.")
    if folder:
        if len({file_stem(step.id).lower() for step in steps}) < len(steps):
            raise InputError("two of the statements would be saved under one name. Give them different ids.")
        make_folder(folder)
    proofs = []
    with progress("proving") as advance:
        for done, step in enumerate(steps):
            advance(done / len(steps), step.id)
            proofs.append(
                verify.prove(step, using=[item for item in lemmas if item is not step], budget=budget)
            )
            if folder:
                _save(proofs[-1], f"{folder}/{file_stem(step.id)}", latex)
    if as_json:
        print_json({"proofs": [proof.to_json() for proof in proofs]})
    else:
        for proof in proofs:
            show(proof, explain)
        verdicts = [proof.verdict for proof in proofs]
        print(", ".join(f"{verdicts.count(word)} {word}" for word in ("proved", "refuted", "open")) + ".")
    if any(proof.failure for proof in proofs):
        raise typer.Exit(1)
