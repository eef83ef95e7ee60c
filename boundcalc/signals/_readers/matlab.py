"""MATLAB's .mat files, from v5 to v7.3. Arrays have the shapes that MATLAB shows."""

import math
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boundcalc.signals._readers.arrays import read_arrays
from boundcalc.signals._readers.contents import Choice, Contents
from boundcalc.signals._readers.hdf5 import is_elsewhere, nodes, opened
from boundcalc.signals._readers.names import role_of
from boundcalc.signals._readers.variables import Variable, Variables, check_size, held, is_unit, reading

_NUMBERS = {"double", "single", "logical"} | {f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)}


def read_matlab(path: str, choice: Choice) -> Contents:
    with reading(path, "a MATLAB file", "In MATLAB or Octave, save it again with -v7."):
        with Path(path).open("rb") as file:
            start = file.read(520)
        if b"\x89HDF" not in (start[:4], start[512:516]):
            return read_arrays(path, _outermost(_version_5(path), choice), choice)
        with opened(path) as root:
            return read_arrays(path, _outermost(_version_73(path, root), choice), choice)


def _outermost(variables: Variables, choice: Choice) -> Variables:
    """Structs within structs hold settings, unless they are asked for or no signal lies outside them."""
    outer = {path: v for path, v in variables.items() if path.count("/") < 2 or is_unit(path, v)}
    signals = [path for path, v in outer.items() if v.kind == "number" and math.prod(v.shape) > 1]
    return (
        variables
        if choice.inputs or all(role_of(path.rpartition("/")[2]) == "time" for path in signals)
        else outer
    )


def _version_5(path: str) -> Variables:
    from scipy.io import loadmat

    def read(name: str, shape: tuple[int, ...], item_size: int = 8) -> NDArray[Any]:
        check_size(path, name, shape, item_size)
        with warnings.catch_warnings(action="error"):  # SciPy only warns of an unreadable array
            return loadmat(path, variable_names=[name], appendmat=False)[name]

    variables: Variables = {}
    for name, shape, matlab_class in _listed(path):
        if matlab_class == "struct":
            variables |= _fields(name, read(name, shape))
        elif not name.startswith("__"):
            size = 4 if matlab_class == "single" else 8
            variables[name] = Variable(shape, _kind(matlab_class), partial(read, name, shape, size))
    return variables


def _listed(path: str) -> list[tuple[str, tuple[int, ...], str]]:
    """Each variable's name, shape and class."""
    from scipy.io import loadmat, matlab, whosmat

    try:
        return whosmat(path, appendmat=False)
    except TypeError:  # SciPy cannot list an object, such as a string or a table, so ask one at a time
        with Path(path).open("rb") as file:
            singles = matlab.varmats_from_mat(file)
    listed = []
    for name, single in singles:
        try:
            listed += whosmat(single)
        except TypeError:
            own_name, _, matlab_class, *_ = loadmat(single)[name][0]
            listed.append((own_name.decode(), (), f"MATLAB {matlab_class.decode()}"))
    return listed


def _fields(name: str, value: Any) -> Variables:
    """A struct's fields, at any depth. The elements of a struct array are numbered."""
    if not isinstance(value, np.ndarray):
        return {name: Variable((), "sparse matrix")}
    if not value.dtype.names:
        return {name: held(value)}
    variables: Variables = {}
    for i, element in enumerate(value.ravel(order="F"), 1):
        for key in value.dtype.names:
            variables |= _fields(f"{name}{i if value.size > 1 else ''}/{key}", element[key])
    return variables


def _version_73(path: str, root: Any) -> Variables:
    def read(node: Any, kind: str) -> NDArray[Any]:
        check_size(path, node.name.lstrip("/"), node.shape[::-1], node.dtype.itemsize)
        values = np.asarray(node[()]).T  # HDF5 lists MATLAB's axes in reverse
        if kind == "cell":
            return np.frompyfunc(lambda reference: variable(root[reference]).read(), 1, 1)(values)
        return (
            np.array(["".join(map(chr, row)) for row in np.atleast_2d(values)]) if kind == "text" else values
        )

    def variable(node: Any) -> Variable:
        if not hasattr(node, "dtype"):
            return Variable((), "struct or sparse matrix")
        if is_elsewhere(node):
            return Variable((), "link to another file")
        if node.attrs.get("MATLAB_empty"):
            return held(np.empty((0, 0)))
        # A field of a struct array has no class, and refers to each element's value as a cell array does.
        label = node.attrs.get("MATLAB_class", "cell" if node.dtype.kind == "O" else "double")
        kind = _kind(label.decode() if isinstance(label, bytes) else str(label))
        return Variable(node.shape[::-1], kind, partial(read, node, kind))

    return {
        name: variable(node)
        for name, node in nodes(root)
        if not name.startswith("#")
        and "MATLAB_sparse" not in node.parent.attrs
        and (hasattr(node, "dtype") or "MATLAB_sparse" in node.attrs)
    }


def _kind(matlab_class: str) -> str:
    return "number" if matlab_class in _NUMBERS else "text" if matlab_class == "char" else matlab_class
