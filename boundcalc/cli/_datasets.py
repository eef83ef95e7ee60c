"""The options that say how to read a dataset, for every command that takes one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from boundcalc.cli._console import showing_warnings

if TYPE_CHECKING:
    from boundcalc.signals import Dataset


def _file_option(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=meaning, show_default=False, rich_help_panel="Reading DATA")


Step = Annotated[float | None, _file_option("SECONDS", "The time step, for a file that states none.")]
Inputs = Annotated[str | None, _file_option("A,B", "The columns or variables that hold u.")]
Targets = Annotated[str | None, _file_option("A,B", "The columns or variables that hold y.")]
Layout = Annotated[str | None, _file_option("AXES", "The axes of its arrays, such as steps,samples.")]


def read_dataset(path: Path, *, inputs: str | None, targets: str | None, **options: Any) -> "Dataset":
    from boundcalc import signals

    for option, text in (("inputs", inputs), ("targets", targets)):
        if text is not None:
            names = [name.strip() for name in text.split(",")]
            options[option] = [int(name) if name.isdecimal() else name for name in names]
    with showing_warnings():
        return signals.load(path, **options)
