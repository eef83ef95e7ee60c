"""`eval --tex`: a formula in LaTeX, in place of a statement's id."""

from pathlib import Path
from typing import Annotated, Any

import typer

from boundcalc.cli._lookup import complete_id, find, gather
from boundcalc.core.errors import InputError
from boundcalc.core.files import read_text
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.parse.assigned import assigned

_MAX_BYTES = 1_000_000

OptionalIdArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="ID",
        help="A statement, such as oscillator.theorem1 or my_file.py:gronwall. With --tex there is none.",
        autocompletion=complete_id,
        show_default=False,
    ),
]
TexOption = Annotated[
    str | None,
    typer.Option("--tex", metavar="LATEX", help="Evaluate this formula, and show how it was read."),
]
MacrosOption = Annotated[
    Path | None, typer.Option("--macros", metavar="FILE.tex", help="The macros that --tex uses.")
]


def named_or_pasted(
    id: str | None,
    assignments: list[str] | None,
    tex: str | None,
    macros: Path | None,
    params: Path | None,
    preset: str | None,
) -> tuple[Bound, dict[str, Any], str | None]:
    """The statement, its values and its preset."""
    if tex is None:
        if id is None or macros:
            raise InputError("give a statement's ID, or a formula with --tex. Only --tex takes --macros.")
        return find(id), *gather(assignments, params, preset)
    if id and "=" not in id:
        raise InputError(f"cannot read {id[:60]!r}. With --tex, give no ID, and each value as NAME=VALUE.")
    values, preset = gather([*filter(None, [id]), *(assignments or [])], params, preset)
    return *assigned(tex, values, read_text(macros, max_bytes=_MAX_BYTES) if macros else ""), preset
