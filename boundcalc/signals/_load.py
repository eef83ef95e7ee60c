"""Datasets from files."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from boundcalc.core.arrays import first_gap, same_step
from boundcalc.core.errors import InputError
from boundcalc.core.files import PathLike
from boundcalc.signals._checks import positive, whole
from boundcalc.signals._dataset import Dataset, join
from boundcalc.signals._files import files_of, targets_of
from boundcalc.signals._labels import check_alike, warn_of_lookalikes
from boundcalc.signals._readers import read
from boundcalc.signals._readers.contents import Choice, Contents
from boundcalc.signals._readers.names import in_si
from boundcalc.signals._readers.times import simultaneous

Column = str | int
Rows = str | slice | tuple[int | None, int | None]


def load(
    path: PathLike | Iterable[PathLike],
    *,
    dt: float | None = None,
    inputs: Column | Sequence[Column] | None = None,
    targets: Column | Sequence[Column] | None = None,
    time: Column | None = None,
    sample: Column | None = None,
    layout: str | None = None,
    group: Column | None = None,
    rows: Rows | None = None,
    sheet: str | int | None = None,
    encoding: str | None = None,
    like: Any = None,
    warm_up: int | None = None,
) -> Dataset:
    r"""Read a dataset. A unit, step or count that a file states is used; an ambiguous file is refused.

    Args:
        path: a file, a folder, a pattern such as `runs/*.csv`, or a list of these. Records may differ in
            length. Files named like u_test.mat and y_test.mat are the inputs and targets of one record.
        dt: the step of a file that states none. It must agree with a file that does.
        inputs, targets, time, sample, group: columns or variables, by name or by position from 0. Those
            called u, y, t, sample and group are found without it.
        layout: the axes of arrays that are not (samples, steps, channels), such as "steps,samples"; or
            "wrapped", for a text file in which one signal runs along the rows.
        rows: the steps to keep of each record, as "FROM:TO", a pair or a slice, counted as in Python.
            Values may be missing in the other rows.
        sheet: a spreadsheet's sheet, if several hold numbers.
        encoding: of a text file that is not in UTF-8, UTF-16 or Windows-1252.
        like: a dataset, or anything else with its `input_names`, `target_names` and units. Channels of
            those names are read unless `inputs` or `targets` is given. Accelerations are converted to its
            units, and other units are refused. Its `dt` serves a file that states no step, with a warning.
        warm_up: targets may be missing after this many of the kept steps. If any are, `y` is None.

    >>> from pathlib import Path
    >>> _ = Path("rig.csv").write_text("Time (ms),Force (kN),Drift (mm)\n0,0.5,0\n20,1.5,0.1\n40,2.5,0.3\n")
    >>> rig = load("rig.csv", inputs="Force", targets="Drift")
    >>> rig, rig.target_names, rig.target_units
    (Dataset(samples=1, steps=3, p=1, q=1, dt=0.02), ('Drift',), ('mm',))
    >>> load("rig.csv", like=rig, rows="1:").y.ravel()
    array([0.1, 0.3])
    """
    dt, kept = None if dt is None else positive("dt", dt), None if rows is None else _ends(rows)
    choice = Choice(_several(inputs), _several(targets), time, sample, layout, group, sheet, encoding)
    if choice.inputs == []:
        raise InputError("inputs is empty. Name at least one column or variable.")
    usual = [getattr(like, names, None) or () for names in ("input_names", "target_names")]
    warm_up = None if warm_up is None else whole("warm_up", warm_up, least=0)
    keep_gaps = kept is not None or warm_up is not None
    choice = replace(choice, usual=(usual[0], usual[1]), keep_gaps=keep_gaps, rows=kept)
    parts = []
    for file, contents in _contents(files_of(path), choice):
        step = _step(file, contents, dt, getattr(like, "dt", None))
        try:
            data = _cut(_in_units_of(like, file, contents), step, kept, warm_up)
        except InputError as error:
            raise InputError(f"{file}: {error}") from error
        for role in ("input", "target"):
            check_alike(role, data, like, (file, "the data that it is used with"))
        warn_of_lookalikes(file, data.group)
        parts.append((file, data))
    return join(parts) if len(parts) > 1 else data


def _contents(files: list[str], choice: Choice) -> Iterator[tuple[str, Contents]]:
    """What each file holds, or each pair of a file of inputs and one of targets."""
    if not (pairs := targets_of(files)):
        yield from ((file, read(file, choice)) for file in files)
    for file, other in pairs.items():
        first = read(file, replace(choice, targets=None))
        if first.y is not None:  # whole records, whose names pair up by chance
            yield from ((each, read(each, choice)) for each in (file, other))
            continue
        as_inputs = replace(
            choice, inputs=choice.targets, targets=None, usual=(choice.usual[1], ()), group=None
        )
        second = read(other, replace(as_inputs, targets_alone=True))
        lengths = [[x.u.shape[1]] * len(x.u) if x.lengths is None else x.lengths for x in (first, second)]
        if not np.array_equal(lengths[0], lengths[1]):
            raise InputError(
                f"{file} and {other} are named as inputs and their targets, but differ in their numbers of "
                "samples or steps. Cut them alike or, if they are separate records, rename one."
            )
        timing = simultaneous("the pair of files", {file: first.timing, other: second.timing})
        y = second.u.reshape(*first.u.shape[:2], -1)
        yield file, replace(first, y=y, targets=second.inputs, timing=timing)


def _in_units_of(like: Any, path: str, contents: Contents) -> Contents:
    """Accelerations are converted, since ground motions come in g or gal and `simulate` gives m/s^2."""
    for role, field in (("input", "u"), ("target", "y")) if like is not None else ():
        channels, signal = list(getattr(contents, f"{role}s")), getattr(contents, field)
        wanted = [*(getattr(like, f"{role}_units", None) or ()), *[""] * len(channels)]
        factors = np.ones(len(channels))
        for i, (name, unit) in enumerate(channels):
            size, usual = in_si(unit), in_si(wanted[i])
            if size and usual and size != usual:
                factors[i], channels[i] = size / usual, (name, wanted[i])
                warnings.warn(f"{path}: the {role} is converted from {unit} to {wanted[i]}.", stacklevel=3)
            elif size not in (None, 1) and not wanted[i]:
                warnings.warn(
                    f"{path}: the {role} stays in {unit}, as its unit in training is not known.", stacklevel=3
                )
        if (factors != 1).any():
            contents = replace(contents, **{field: signal * factors, f"{role}s": channels})
    return contents


def _step(path: str, contents: Contents, dt: float | None, usual: float | None) -> float:
    if dt is None and usual and contents.timing.dt is None:
        dt = step_of(path, contents, usual)
        warnings.warn(
            f"{path} states no time step beyond doubt, so {dt:g} s is assumed, as in training. "
            "If it has another, give --time or --dt.",
            stacklevel=3,
        )
    step = step_of(path, contents, dt)
    if dt is not None and not same_step(step, dt):
        raise InputError(
            f"{path} has a step of {step:g} s, but dt = {dt:g} was given. Leave out --dt "
            "(dt= in Python), which is for files that state no step; it does not resample."
        )
    return step


def _cut(contents: Contents, dt: float, rows: tuple[Any, Any] | None, warm_up: int | None) -> Dataset:
    """The rows that are wanted, which may have no gaps but in the targets after a warm-up."""

    def kept(u: Any, y: Any) -> Dataset:
        data = replace(contents, u=u, y=y).dataset(dt)
        return data if rows is None else data.rows(*rows)

    signals = (contents.u, contents.y)
    if not any(signal is not None and first_gap(signal) for signal in signals):
        return kept(*signals)
    gaps = kept(*(None if signal is None else ~np.isfinite(signal) for signal in signals)).records()
    for sample, record in enumerate(gaps):
        needed = [(record.u, record.input_names)]
        needed += [] if record.y is None else [(record.y[:, :warm_up], record.target_names)]
        for missing, names in needed:
            for _, step, channel in np.argwhere(missing)[:1]:
                raise InputError(
                    f"{names[channel]!r} has no finite value at step {step} of the rows kept, in sample "
                    f"{sample} (both from 0). Fill the gap, or leave it out with --rows."
                )
    data = kept(*(None if signal is None else np.nan_to_num(signal) for signal in signals))
    if any(record.y is not None and record.y.any() for record in gaps):
        return Dataset.join(replace(record, y=None) for record in data.records())
    return data


def _ends(rows: Rows) -> tuple[Any, Any]:
    if isinstance(rows, slice | range) and rows.step in (None, 1):
        return rows.start, rows.stop
    if isinstance(rows, tuple | list) and len(rows) == 2:
        return rows[0], rows[1]
    if isinstance(rows, str) and (ends := re.fullmatch(r" *(-?\d{1,18})? *: *(-?\d{1,18})? *", rows)):
        return ends[1] and int(ends[1]), ends[2] and int(ends[2])
    raise InputError(f"cannot read the rows {rows!r:.40}. Write FROM:TO, such as 100:4000 or :4000.")


def step_of(path: PathLike, contents: Contents, dt: float | None) -> float:
    """The file's own step, or else the caller's."""
    timing = contents.timing
    low, high = timing.rounded_from
    if dt is not None and (low <= dt <= high or any(same_step(dt, step) for step in timing.possible)):
        return dt
    if timing.question:
        raise InputError(timing.question)
    if step := timing.dt or dt:
        return step
    raise InputError(
        f"{path} does not state its time step. Give it with --dt (dt= in Python), or add the times "
        "in seconds to the file, under the name t."
    )


def _several(columns: Column | Sequence[Column] | None) -> list[Column] | None:
    if columns is None:
        return None
    return [columns] if isinstance(columns, str | int) else list(columns)
