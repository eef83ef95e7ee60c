"""HDF5 files, through h5py. Links are not followed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boundcalc.core.errors import InputError, require_extra
from boundcalc.signals._labels import LABELS
from boundcalc.signals._readers.arrays import read_arrays
from boundcalc.signals._readers.contents import Choice, Contents
from boundcalc.signals._readers.names import channel_of, in_seconds, states_step
from boundcalc.signals._readers.variables import Variable, Variables, check_size, held, kind_of, reading

_FILLS, _PACKING = ("_fillvalue", "missing_value"), {"scale_factor": 1, "add_offset": 0}
_RANGE = {"valid_range": 2, "valid_min": 1, "valid_max": 1}  # how many numbers each holds
_ABOUT_VALUES = {"units", "unit", "_unsigned", *_FILLS, *_PACKING, *_RANGE}
_LEAST_MARKER = 999  # HDF5's own fill value is 0 unless set, and a small one may well be measured too


def read_hdf5(path: str, choice: Choice) -> Contents:
    with reading(path, "an HDF5 file", "Write it again, and close it before reading."), opened(path) as root:
        variables = _attributes("", root)
        for name, node in nodes(root):
            variables |= _attributes(f"{name}/", node)
            if hasattr(node, "dtype"):
                variables |= _datasets(path, name, node)
        return read_arrays(path, variables, choice)


@contextmanager
def opened(path: str) -> Iterator[Any]:
    require_extra("train", f"Reading {path}, which is stored as HDF5,", "h5py")
    import h5py

    with h5py.File(path, "r") as root:
        yield root


def nodes(root: Any) -> list[tuple[str, Any]]:
    """Every group and dataset, once each, with its path."""
    found: list[tuple[str, Any]] = []
    root.visititems(lambda name, node: found.append((name, node)))
    return found


def is_elsewhere(node: Any) -> bool:
    return bool(node.external or node.is_virtual)


def _attributes(prefix: str, node: Any) -> Variables:
    """Those that may say how to read the signals. A dataset's own `units` goes with its values."""
    found: Variables = {}
    for key in node.attrs:
        is_step = states_step(key) or states_step(key.rpartition("_")[0])  # as fs_val is
        is_own = hasattr(node, "dtype") and key.casefold() in _ABOUT_VALUES
        if (
            is_step
            or key in ("layout", "group", "t0", *LABELS)
            or ("unit" in (prefix + key).casefold() and not is_own)
        ):
            variable = held(_plain(node.attrs[key]))
            found |= {prefix + key: variable} if variable.is_setting or key in ("group", "dt") else {}
    return found


def _datasets(path: str, name: str, node: Any) -> Variables:
    """A dataset, or the fields of a compound one."""
    if is_elsewhere(node):
        return {name: Variable((), "link to another file")}
    shape, keys = node.shape or (), {key.casefold(): key for key in node.attrs}
    stated = {key: _plain(node.attrs[keys[key]]).ravel() for key in keys.keys() & _ABOUT_VALUES}
    has_fill = node.dtype.kind in "iuf" and node.id.get_create_plist().fill_value_defined()
    if has_fill and abs(float(node.fillvalue)) >= _LEAST_MARKER:
        stated.setdefault("_fillvalue", np.ravel(node.fillvalue))
    unit = ",".join(stated.get("units", stated.get("unit", np.empty(0))).astype(str))
    if not unit and "long_name" in keys:  # as in 'Time (ms)'
        unit = next(filter(in_seconds, [channel_of(str(_plain(node.attrs[keys["long_name"]])))[1]]), "")

    def read(values: Callable[[], Any]) -> NDArray[Any]:
        check_size(path, name, shape, node.dtype.itemsize)
        stored = _plain(values())
        return _unpacked(f"{path}: {name!r}", stored, stated) if stored.dtype.kind in "iuf" else stored

    def variable(dtype: Any, key: Any) -> Variable:
        kind = (
            "text"
            if dtype.kind == "O" and (dtype.metadata or {}).get("vlen") in (str, bytes)
            else kind_of(dtype)
        )
        return Variable(shape, kind, partial(read, lambda: node[key]), unit)

    if node.dtype.names:
        return {f"{name}/{key}": variable(node.dtype[key], key) for key in node.dtype.names}
    return {name: variable(node.dtype, ())}


def _unpacked(place: str, stored: NDArray[Any], stated: dict[str, NDArray[Any]]) -> NDArray[Any]:
    """What the values mean by netCDF's attributes. Those that stand for missing ones become nan."""
    for key in stated.keys() & {*_FILLS, *_PACKING, *_RANGE}:
        count = _RANGE.get(key, 1)
        if stated[key].dtype.kind not in "iuf" or (key not in _FILLS and stated[key].size != count):
            wanted = "one number" if count == 1 else "two numbers"
            raise InputError(f"{place} has an attribute {key} that is not {wanted}. Correct or remove it.")
    fills = [fill for key in _FILLS for fill in stated.get(key, ())]
    missing = np.isin(stored, np.array(fills, stored.dtype if stored.dtype.kind == "f" else None))
    if stored.dtype.kind == "i" and "true" in np.strings.lower(
        stated.get("_unsigned", np.empty(0)).astype(str)
    ):
        stored = stored.view(stored.dtype.str.replace("i", "u"))
    elif stated.keys() & _RANGE and not stated.keys() & _PACKING:  # else writers differ on what it limits
        low, high = stated.get("valid_range", (-np.inf, np.inf))
        missing |= (stored < stated.get("valid_min", low)) | (stored > stated.get("valid_max", high))
    if stated.keys() & _PACKING:
        scale, offset = (float(stated.get(key, [usual])[0]) for key, usual in _PACKING.items())
        stored = stored.astype(np.float64) * scale + offset
    return np.where(missing, np.nan, stored) if missing.any() else stored


def _plain(values: Any) -> NDArray[Any]:
    """h5py gives text as bytes, or as objects."""
    array = np.asarray(values)
    if array.dtype.kind not in "OS":
        return array
    texts = [item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in array.flat]
    return np.array(texts).reshape(array.shape)
