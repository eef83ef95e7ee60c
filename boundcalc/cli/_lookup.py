"""From words on the command line to statements and values. Users' code is loaded here and nowhere else."""

import contextlib
import functools
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

from boundcalc import catalogue
from boundcalc.core.errors import InputError
from boundcalc.core.evaluate.parameter_files import read_parameters
from boundcalc.core.formula.bounds import Bound, statements_in

_USERS_MODULE = "_boundcalc_user_"


def complete_id(incomplete: str) -> list[str]:
    ids = [*catalogue.THEORIES, *(statement.id for statement in catalogue.statements())]
    return [id for id in ids if id.startswith(incomplete)]


IdArgument = Annotated[
    str,
    typer.Argument(
        metavar="ID",
        help="A statement, such as oscillator.theorem1 or my_file.py:gronwall.",
        autocompletion=complete_id,
    ),
]
Assignments = Annotated[
    list[str] | None,
    typer.Argument(metavar="NAME=VALUE", help="Values, such as N=1e6 or delta=1/20.", show_default=False),
]
PresetOption = Annotated[
    str | None, typer.Option("--preset", metavar="NAME", help="Start from a preset, such as case1.")
]
ParamsOption = Annotated[
    Path | None,
    typer.Option("--params", metavar="FILE", help="Values from TOML or JSON. NAME=VALUE overrides them."),
]


def split_file(id: str) -> tuple[Path | None, str]:
    """For "my_file.py:gronwall" or "my_file.py", the path and the name; else no path and the id."""
    if id.lower().endswith(".py"):
        return Path(id), ""
    path, _, name = id.rpartition(":")
    return (Path(path), name) if path.lower().endswith(".py") else (None, id)


def place_in_users_file(error: BaseException) -> str | None:
    """The last line of a user's file that ran before the error."""
    places = [
        f"{Path(frame.f_code.co_filename).name}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").startswith(_USERS_MODULE)
    ]
    return places[-1] if places else None


@functools.cache
def _execute(path: Path, modified: int) -> ModuleType:
    name = f"{_USERS_MODULE}{len(sys.modules)}_{path.stem}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.insert(0, str(path.parent))  # as Python does for a script
    try:
        with contextlib.redirect_stdout(sys.stderr):  # stdout is for results
            exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # sys.exit(0) there must not pass for a check that succeeded
        place = place_in_users_file(error) or path.name
        raise InputError(f"cannot load {place}: {type(error).__name__}: {error}") from error
    return module


def load_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise InputError(f"cannot load {path}: there is no such file. Check the path.")
    return _execute(path.resolve(), path.stat().st_mtime_ns)


def find_all(id: str) -> list[Bound]:
    """The statements that a word names: one id, a whole theory, or all those in a user's file."""
    path, name = split_file(id)
    if path is None:
        return catalogue.statements(id) if id in catalogue.THEORIES else [catalogue.find(id)]
    module = load_file(path)
    declared = statements_in(module)
    chosen = [item for item in declared if not name or item.id == name or item is getattr(module, name, None)]
    if not chosen:
        has = (
            f"It declares {', '.join(item.id for item in declared)}."
            if declared
            else "Declare a boundcalc.Bound."
        )
        raise InputError(f"{path} has no bound {name!r} at its top level. {has}".replace(" ''", ""))
    return chosen[:1] if name else chosen


def find(id: str) -> Bound:
    first, *others = find_all(id)
    if others:
        raise InputError(f"{id} has several statements. Name one; `boundcalc list {id}` shows them.")
    return first


def gather(
    assignments: list[str] | None, params: Path | None, preset: str | None
) -> tuple[dict[str, Any], str | None]:
    """The given values, still as text, and the preset, which a parameter file may also name."""
    typed: dict[str, str] = {}
    for assignment in assignments or []:
        name, value = _split_assignment(assignment, "NAME=VALUE, as in N=3200, with no spaces around =")
        if name in typed:
            raise InputError(f"{name} is given twice. Give it once.")
        typed[name] = value
    values = (read_parameters(params) if params else {}) | typed
    named = values.pop("preset", None)
    return values, preset or named


def ranges_of(over: list[str]) -> dict[str, str]:
    ranges = dict(_split_assignment(item, "--over NAME=FROM:TO:COUNT") for item in over)
    if len(ranges) < len(over):
        raise InputError("--over names one parameter twice. Give each one range.")
    return ranges


def _split_assignment(text: str, form: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if not name or not value:
        raise InputError(f"cannot read {text[:60]!r}. Write {form}.")
    return name, value
