"""Datasets from files, by extension."""

import os
from collections.abc import Sequence
from pathlib import Path

from boundcalc.core.errors import InputError
from boundcalc.core.files import PathLike
from boundcalc.signals._arrays import read_arrays
from boundcalc.signals._checks import positive
from boundcalc.signals._containers import open_mat, open_npz
from boundcalc.signals._contents import Choice, Contents
from boundcalc.signals._dataset import Dataset
from boundcalc.signals._peer import read_peer
from boundcalc.signals._table import read_table
from boundcalc.signals._times import same_step

Column = str | int

_CONTAINERS = {".npz": open_npz, ".mat": open_mat}
_TABLES = (".csv", ".tsv", ".txt", ".dat")
_ADVICE = {
    ".xlsx": "Save the sheet as CSV.",
    ".xls": "Save the sheet as CSV.",
    ".ods": "Save the sheet as CSV.",
    ".npy": "Use numpy.savez(path, u=u, y=y, dt=dt).",
    ".vt2": "This is a velocity record: use the .AT2 file of the same name.",
    ".dt2": "This is a displacement record: use the .AT2 file of the same name.",
}


def load(
    path: PathLike,
    *,
    dt: float | None = None,
    inputs: Column | Sequence[Column] | None = None,
    targets: Column | Sequence[Column] | None = None,
    time: Column | None = None,
    sample: Column | None = None,
    layout: str | None = None,
) -> Dataset:
    """Read .npz, MATLAB .mat, PEER .AT2 (into m/s^2), or columns of text (.csv, .tsv, .txt, .dat).

    `dt` is the step of a file that states none, and must agree with a file that does. Columns and variables
    called u, y, t and sample need no options; `inputs`, `targets`, `time` and `sample` choose others, by
    name or by position from 0. `layout` names the axes of arrays that are not (samples, steps, channels),
    for instance "steps,samples".
    """
    dt = None if dt is None else positive("dt", dt)
    choice = Choice(_several(inputs), _several(targets), time, sample)
    if choice.inputs == []:
        raise InputError("inputs is empty. Name at least one column or variable.")
    contents = read(path, choice, layout)
    if contents.dt is not None and dt is not None and not same_step(contents.dt, dt):
        raise InputError(
            f"{path} has a step of {contents.dt:g} s, but dt = {dt:g} was given. Leave out --dt "
            "(dt= in Python), which is for files that state no step; it does not resample."
        )
    return Dataset(contents.u, contents.y, step_of(path, contents, dt))


def step_of(path: PathLike, contents: Contents, dt: float | None) -> float:
    """The file's own step, or else the caller's."""
    if step := contents.dt or dt:
        return step
    raise InputError(
        f"{path} does not state its time step. Give it with --dt (dt= in Python), or add the times "
        "in seconds to the file, under the name t."
    )


def read(path: PathLike, choice: Choice, layout: str | None = None) -> Contents:
    name, suffix = os.fspath(path), Path(path).suffix.lower()
    try:
        Path(path).open("rb").close()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}. Check the path.") from error
    if suffix in _CONTAINERS:
        with _CONTAINERS[suffix](name) as variables:
            return read_arrays(name, variables, choice, layout)
    if suffix not in (".at2", *_TABLES):
        raise InputError(
            f"cannot tell the format of {path} from its extension. boundcalc reads .npz, .mat, .AT2, "
            f"{', '.join(_TABLES)}. {_ADVICE.get(suffix, 'If it is one of these, rename it.')}"
        )
    if layout is not None:
        raise InputError(f"layout= is for .npz and .mat files. In {path}, time runs down the rows.")
    if suffix in _TABLES:
        return read_table(name, choice)
    if choice != Choice():
        raise InputError(f"{path} holds one signal, so there are no columns to choose. Pass only its path.")
    return read_peer(name)


def _several(columns: Column | Sequence[Column] | None) -> list[Column] | None:
    if columns is None:
        return None
    return [columns] if isinstance(columns, str | int) else list(columns)
