"""The command line. Commands parse, call and print; they import what is slow only when they run."""

import importlib
import pkgutil
import sys

import typer

from boundcalc.cli._console import err
from boundcalc.core.errors import InputError

app = typer.Typer(
    help="Evaluate, check and typeset generalization bounds for neural oscillators and neural ODEs.",
    epilog="Exit status: 0 done; 1 a check did not end as recorded; 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for _module in pkgutil.iter_modules(__path__):
    if not _module.name.startswith("_"):
        app.add_typer(importlib.import_module(f"{__name__}.{_module.name}").app)


@app.callback()
def _root() -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    try:
        app(arguments, prog_name="boundcalc")
    except InputError as error:
        err.print(f"error: {error}", style="red")
        sys.exit(2)
