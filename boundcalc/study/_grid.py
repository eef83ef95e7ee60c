"""A grid of runs: one of the paper's, or a user's from a TOML file."""

import itertools
import math
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from boundcalc.core.errors import InputError, hint
from boundcalc.core.files import PathLike, check_version, read_text
from boundcalc.study import _paper
from boundcalc.study._run import AXES, Run, cell

VERSION = 1
MOST_RUNS = 10_000
MOST_STEPS = 100_000  # of a sample
QUICK_STEPS, QUICK_TEST_SAMPLES = 400, 2000

_CHOICES = {"recipe": ("default", "paper"), "target": ("response", "extreme"), "case": (1, 2)}
_WHOLE = {"N": (2, 10**6), "seed": (0, 10**9), "steps": (1, 10**9), "test_samples": (2, 10**7)}
_SHARED = ("target", "case", "horizon", "dt", "test_samples", "scale")
_OF_A_BLOCK = (*AXES, "steps")
_DEFAULTS = {"recipe": "default", "seed": 0, "lambda_L": 0, "T": 10}  # in the order of nesting, with N last
_MODEL = ("r", "w_Gamma", "w_Pi", "h_Pi", "activation")


@dataclass(frozen=True)
class Grid:
    """Runs in the order in which they are made. `columns` are the axes that its tables show."""

    name: str
    runs: tuple[Run, ...]
    columns: tuple[str, ...] = AXES

    def values(self, axis: str) -> list[Any]:
        return sorted({getattr(run, axis) for run in self.runs})

    def select(self, only: Mapping[str, Any]) -> list[Run]:
        """The runs whose value on each axis of `only` is that given, or one of a list."""
        _check_names("the selection", only, AXES)
        chosen = list(self.runs)
        for axis, given in only.items():
            wanted, known = {cell(value) for value in _listed(given)}, list(map(cell, self.values(axis)))
            if absent := sorted(wanted.difference(known)):
                raise InputError(
                    f"{self.name} has no run with {axis} = {absent[0]}. It has {', '.join(known)}."
                )
            chosen = [run for run in chosen if cell(getattr(run, axis)) in wanted]
        if not chosen:
            raise InputError(f"no run of {self.name} meets every condition of the selection. Drop one.")
        return chosen

    def quick(self) -> "Grid":
        """One short run of the default recipe at each size, under a name of its own."""
        short = {"recipe": "default", "lambda_L": 0.0, "seed": 0, "steps": QUICK_STEPS}
        runs: Iterable[Run] = (
            replace(run, **short, test_samples=min(run.test_samples, QUICK_TEST_SAMPLES))  # type: ignore[arg-type]
            for run in self.runs
        )
        return Grid(f"{self.name}-quick", tuple(dict.fromkeys(runs)), self.columns)


def find_grid(name: PathLike, *, quick: bool = False) -> Grid:
    if isinstance(name, str) and name in _paper.GRIDS:
        grid = Grid(name, _runs(_paper.GRIDS[name]), _paper.COLUMNS[name])
    elif Path(name).suffix.lower() == ".toml" or Path(name).is_file():
        grid = _read(Path(name))
    else:
        fix = f"Give case1, case2 or a .toml file. {hint(str(name), _paper.GRIDS)}".rstrip()
        raise InputError(f"there is no study {str(name)!r}. {fix}")
    return grid.quick() if quick else grid


def _read(path: Path) -> Grid:
    if path.stem.lower() in _paper.GRIDS or path.stem.endswith(("-quick", "-failed")) or path.stem[0] == ".":
        raise InputError(
            f"a study takes its name from its file, and {path.stem!r} is reserved. Rename {path}."
        )
    text = read_text(path, max_bytes=1_000_000)
    try:
        description = tomllib.loads("\n".join(text.splitlines()))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from error
    check_version(path, "grid", description.pop("version", VERSION), VERSION)
    try:
        return Grid(path.stem, _runs(description))
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def _runs(description: Mapping[str, Any]) -> tuple[Run, ...]:
    if misplaced := [name for name in _OF_A_BLOCK if name in description]:
        raise InputError(f"{misplaced[0]} belongs under a line [[runs]].")
    _check_names("the top of the file", description, (*_SHARED, "model", "frame", "runs"))
    shared = {name: _checked(name, description[name]) for name in _SHARED if name in description}
    shared |= {"model": _model(description.get("model", {})), "frame": _frame(description.get("frame", {}))}
    blocks = _listed(description.get("runs", []))
    if not blocks:
        raise InputError("it has no runs. Add a line [[runs]], and under it one like N = [100, 200].")
    runs: dict[str, Run] = {}
    for block in blocks:
        if misplaced := [name for name in _SHARED if isinstance(block, Mapping) and name in block]:
            raise InputError(f"{misplaced[0]} is shared by all runs, and belongs at the top of the file.")
        _check_names("[[runs]]", block, _OF_A_BLOCK)
        if "N" not in block:
            raise InputError("each [[runs]] needs a number of training samples, like N = [100, 200].")
        axes = {axis: _listed((_DEFAULTS | block)[axis]) for axis in (*_DEFAULTS, "N")}
        if empty := [axis for axis, values in axes.items() if not values]:
            raise InputError(f"{empty[0]} is an empty list. Give at least one value.")
        if len(runs) + math.prod(map(len, axes.values())) > MOST_RUNS:
            raise InputError(
                f"it has more runs than the limit of {MOST_RUNS:,}. Split it into several files."
            )
        steps = _checked("steps", block["steps"]) if "steps" in block else None
        for values in itertools.product(*axes.values()):
            point = {axis: _checked(axis, value) for axis, value in zip(axes, values, strict=True)}
            run = Run(**{"horizon": point["T"]} | shared | point, steps=steps)
            _check_times(run)
            if runs.setdefault(run.name, run) != run:
                raise InputError(f"the run {run.name} is given twice, with different steps. Keep one.")
    return tuple(runs.values())


def _checked(name: str, value: Any) -> Any:
    if name in _CHOICES:
        if type(value) not in (str, int) or value not in _CHOICES[name]:
            raise InputError(f"{name} must be {' or '.join(map(repr, _CHOICES[name]))}, not {value!r}.")
        return value
    is_number = type(value) in (int, float) and abs(value) < 1e300
    if name in _WHOLE:
        least, most = _WHOLE[name]
        if not (is_number and least <= value <= most and value == int(value)):
            raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}.")
        return int(value)
    if not is_number or value < 0 or (value == 0 and name != "lambda_L"):
        least_text = "0 or more" if name == "lambda_L" else "above 0"
        raise InputError(f"{name} must be a finite number, {least_text}, not {value!r}.")
    return float(value)


def _check_times(run: Run) -> None:
    if run.horizon < run.T:
        raise InputError(
            f"T = {run.T:g} lies past horizon = {run.horizon:g}. Raise the horizon, or leave it out."
        )
    for name, time in (("T", run.T), ("horizon", run.horizon)):
        steps = time / run.dt
        if not 1.5 < steps < MOST_STEPS + 0.5 or abs(steps - round(steps)) > 1e-6:
            raise InputError(
                f"{name} = {time:g} must be a whole number of steps dt = {run.dt:g}, "
                f"from 2 to {MOST_STEPS:,} of them."
            )


def _model(table: Any) -> dict[str, Any]:
    _check_names("[model]", table, _MODEL)
    if table:
        from boundcalc.models import Oscillator

        Oscillator(**table)  # refuses bad sizes now, and not in every run
    return dict(table)


def _frame(table: Any) -> dict[str, Any]:
    from boundcalc.signals import BoucWen

    _check_names("[frame]", table, [field.name for field in fields(BoucWen)])
    BoucWen(**table)
    return dict(table)


def _check_names(where: str, table: Any, known: Iterable[str]) -> None:
    if not isinstance(table, Mapping):
        raise InputError(f"{where} must be a table of names and values, not {table!r}.")
    for name in table:
        if name not in known:
            fix = hint(name, known, f"It takes {', '.join(known)}.")
            raise InputError(f"{where} has no setting {name!r}. {fix}")


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range | set) else [value]
