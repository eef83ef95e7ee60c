"""A file's named arrays, before they are read. Nothing in a file is run, and no other file is opened."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boundcalc.core.arrays import Floats, first_gap, real_array
from boundcalc.core.errors import InputError
from boundcalc.signals._checks import check_fits
from boundcalc.signals._readers.contents import Choice
from boundcalc.signals._readers.names import natural_order, role_of


@dataclass(frozen=True)
class Variable:
    """An array that has not been read yet. `kind` is 'number', 'text', 'cell', or what the file calls it."""

    shape: tuple[int, ...]
    kind: str
    read: Callable[[], NDArray[Any]] = lambda: np.empty(0)
    unit: str = ""
    path: str = ""  # within the file; set by `by_short_names`

    @property
    def leaf(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def is_scalar(self) -> bool:
        return self.kind == "number" and math.prod(self.shape) == 1

    @property
    def is_setting(self) -> bool:
        """Scalars and text are not signals, whatever their names: T is often the duration."""
        return self.is_scalar or self.kind in ("text", "string", "MATLAB string")

    @property
    def text(self) -> str:
        return ",".join(self.texts)

    @property
    def texts(self) -> list[str]:
        """Of characters, or of a cell array that holds nothing else."""
        if self.kind != "cell":
            return self.read().astype(str).ravel().tolist() if self.kind == "text" else []
        cells = [np.ravel(cell) for cell in self.read().ravel(order="F")]
        words = all(cell.dtype.kind == "U" or not cell.size for cell in cells)
        return ["".join(cell.astype(str)) for cell in cells] if words else []


Variables = dict[str, Variable]  # a reader names them by their paths, such as 'test/u'


def kind_of(dtype: np.dtype[Any]) -> str:
    return "number" if dtype.kind in "fiubc" else "text" if dtype.kind in "US" else f"{dtype} array"


def held(array: NDArray[Any]) -> Variable:
    """An array that is in memory. One of objects is a MATLAB cell array."""
    return Variable(array.shape, "cell" if array.dtype.kind == "O" else kind_of(array.dtype), lambda: array)


def is_unit(path: str, variable: Variable) -> bool:
    """Such as 'u_unit' or 'units/u'."""
    return variable.kind == "text" and "unit" in path.casefold()


def numbers(path: str, variables: Variables, name: str, *, keep_gaps: bool = False) -> Floats:
    variable = variables[name]
    if variable.kind != "number":
        raise InputError(
            f"{path}: {name!r} is not an array of numbers (it is: {variable.kind}). "
            "Save a plain array of shape (samples, steps, channels)."
        )
    array = real_array(f"{path}: {name!r}", variable.read())
    if not keep_gaps and (gap := first_gap(array)) is not None:
        raise InputError(
            f"{path}: {name}{list(gap)} (counting from 0) is {array[gap]}, or marked as missing. "
            "Fill the gap, drop that sample, or leave the gap out with --rows."
        )
    return array


def by_short_names(variables: Variables, choice: Choice) -> tuple[Variables, Choice]:
    """Variables go by their own names, or as 'struct.field' where a name is taken.

    A name that several share goes to the one nearest the chosen input: with 'test/u', y means 'test/y'.
    It goes to none if it is that of several chosen signals, as with 'base/data' and 'roof/data'.
    """

    def path_of(wanted: Any) -> str:
        paths = (wanted, wanted.replace(".", "/").lstrip("/")) if isinstance(wanted, str) else ()
        return next((path for path in paths if path in variables), "")

    leaves = {path: path.rpartition("/")[2] for path in variables}
    of_units = {path for path, v in variables.items() if is_unit(path.rpartition("/")[0], v)}
    uses = Counter(leaf for path, leaf in leaves.items() if path not in of_units)
    inputs, targets = (choice.inputs, choice.targets or ()) if choice.inputs else choice.usual
    first = next(iter(inputs), None)
    home = path_of(first) or next((path for path in leaves if leaves[path] == first and uses[first] == 1), "")
    signals = Counter(leaves[path] for path in {*map(path_of, (*inputs, *targets))} if path)
    in_full = of_units | {path_of(name) for role in choice.usual for name in role}
    nearest = {
        leaves[path]: path
        for path in sorted(variables, key=len)
        if is_above(path, home) and path not in of_units
    }
    names = {
        path: leaf
        if path not in in_full and (uses[leaf] == 1 or (nearest.get(leaf) == path and signals[leaf] < 2))
        else path.replace("/", ".")
        for path, leaf in leaves.items()
    }

    def short(wanted: Any) -> Any:
        return [*map(short, wanted)] if isinstance(wanted, list) else names.get(path_of(wanted), wanted)

    chosen = {role: short(getattr(choice, role)) for role in ("inputs", "targets", "time", "group")}
    return {names[path]: replace(v, path=path) for path, v in variables.items()}, replace(choice, **chosen)


def is_above(path: str, other: str) -> bool:
    """Whether `path` lies in a group that holds `other`, or is an attribute of `other`."""
    return f"{other}/".startswith(path[: path.rfind("/") + 1])


def numbered_records(variables: Variables, choice: Choice) -> list[Variables]:
    """Groups such as run1, run2, ... with the same members are records. Each also has the other variables."""
    runs: dict[str, Variables] = {}
    common = {}
    for path, variable in variables.items():
        if match := re.fullmatch(r"(\D*\d+)/(.+)", path):
            runs.setdefault(match[1], {})[match[2]] = variable
        else:
            common[path] = variable
    alike = {(re.sub(r"\d+", "", name), frozenset(members)) for name, members in runs.items()}
    if len(runs) < 2 or len(alike) > 1 or {"u", "y"} & set(common):
        return []
    members = alike.pop()[1]  # without an input among them, the groups may as well be channels
    asked = {*(choice.inputs or choice.usual[0])}
    asked |= {str(name).replace(".", "/") for name in asked}
    if not (asked & members or (not choice.inputs and "input" in map(role_of, members))):
        return []
    return [common | runs[name] for name in sorted(runs, key=natural_order)]


@contextmanager
def reading(path: str, kind: str, fix: str) -> Iterator[None]:
    """The libraries report a damaged file by a dozen types of exception."""
    try:
        yield
    except InputError:
        raise
    except MemoryError as error:
        raise InputError(f"{path} does not fit in memory. Split it into smaller files.") from error
    except Exception as error:
        raise InputError(f"{path} is damaged or is not {kind} ({str(error)[:120]}). {fix}") from error


def check_size(path: str, name: str, shape: tuple[int, ...], item_size: int) -> None:
    size = min(math.prod(shape) * item_size, 10**30)
    check_fits(f"{path}: {name!r}, of shape {shape},", size, "Split the data into smaller files.")
