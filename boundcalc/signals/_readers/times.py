"""The step of a list of times."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boundcalc.core.arrays import Floats, same_step
from boundcalc.core.errors import InputError
from boundcalc.signals._checks import row_range
from boundcalc.signals._readers.contents import Timing
from boundcalc.signals._readers.names import in_seconds

_EPOCH_UNITS = {"ms": 1e-3, "us": 1e-6, "ns": 1e-9}


def timing_of(
    path: str,
    name: str,
    unit: str,
    times: Sequence[Floats],
    place: Callable[[int, int], str],
    *,
    sure: bool,
    rows: tuple[Any, Any] | None = None,
) -> Timing:
    """The step of each sample's `times`. Unless `sure`, a caller's dt may show them not to be in seconds.

    All the times give the most exact step. If they are uneven, those of the kept `rows` decide.
    """
    if not unit and len(rest := re.sub(r"(?i)^(time(stamp)?|elapsed)", "", name)) > 1 and in_seconds(rest):
        unit = rest  # as in 'millis' and 'TimeMs'
    scale = in_seconds(unit) if unit else 1.0
    if scale is None:
        raise InputError(f"{path}: {unit!r} is not a known unit of time. Use s, ms, us, min or h.")
    kept = [_kept(path, rows, len(own)) for own in times]
    try:
        step = even_step(times, place)
    except InputError:
        if rows is None:
            raise
        parts = [own[part] for own, part in zip(times, kept, strict=True)]
        step = even_step(parts, lambda sample, row: place(sample, kept[sample].start + row))
    for likely, size in _EPOCH_UNITS.items():
        if not unit and 1e8 <= times[0][0] * size < 1e11:  # as seconds, that date would be past the year 5000
            dt = tidy(step * size, 0.0)
            return Timing(
                None,
                (dt,),
                f"{path}: {name!r} starts at {times[0][0]:.0f}, which looks like {likely} since 1970. "
                f"If so, give --dt {dt:g} (dt= in Python). Or name the unit, as in '{name} ({likely})'.",
            )
    others = (
        () if sure or unit else tuple(step * size for size in (1.0, 60.0, 3600.0, *_EPOCH_UNITS.values()))
    )
    return Timing(tidy(step * scale, 0.0), others, start=float(times[0][kept[0].start]) * scale)


def _kept(path: str, rows: tuple[Any, Any] | None, steps: int) -> slice:
    try:
        return slice(*row_range(*rows, steps).indices(steps)) if rows else slice(0, steps)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def simultaneous(path: str, clocks: dict[str, Timing]) -> Timing:
    """The one timing of signals that each have their own. The keys say where those stand."""
    steps = {where: timing.dt for where, timing in clocks.items() if timing.dt}
    starts = {where: timing.start for where, timing in clocks.items() if timing.start is not None}
    if not steps:
        return next(iter(clocks.values()))
    agreed(path, Timing(), steps)
    first = clocks[next(iter(steps))]
    for timing in clocks.values():
        if (
            timing.question
            and timing.possible
            and not any(same_step(first.dt or 0, x) for x in timing.possible)
        ):
            raise InputError(timing.question)
    if starts and np.ptp(list(starts.values())) > min(steps.values()) / 2:
        found = ", ".join(f"{start:.15g} s by {where}" for where, start in starts.items())
        raise InputError(
            f"the signals of {path} start at different times: {found}. Cut them to the same times or, to "
            "pair their rows as they are, give --time none and --dt (time='none' and dt= in Python)."
        )
    return first


def agreed(path: str, timing: Timing, stated: dict[str, float]) -> Timing:
    """The one step that a file's times and its `stated` steps give. The keys say where those stand."""
    if any(same_step(step, possible) for step in stated.values() for possible in timing.possible):
        timing = Timing()
    steps = stated if timing.dt is None else {**stated, "the times": timing.dt}
    dt = next(iter(steps.values()), None)
    if dt is not None and not all(same_step(dt, other) for other in steps.values()):
        found = ", ".join(f"{step:g} by {where}" for where, step in steps.items())
        raise InputError(f"{path} states different steps: {found}. Correct one, or remove it.")
    return Timing(dt, start=timing.start) if stated and not timing.question else timing


def mostly_rises(values: Floats, share: float) -> bool:
    return len(values) > 1 and float(np.mean(np.diff(values) > 0)) >= share


def even_step(times: Sequence[Floats], place: Callable[[int, int], str]) -> float:
    """The common step of each sample's times. `place(sample, step)` says where a time is in its file."""
    step = _step(times[0], partial(place, 0))
    for sample in (i for i, own in enumerate(times) if not np.array_equal(own, times[0][: len(own)])):
        other = _step(times[sample], partial(place, sample))
        if not same_step(other, step):
            raise InputError(
                f"{place(sample, 1)}: this sample's step is {other:.6g}, and the first sample's is "
                f"{step:.6g}. Resample them to one step, or keep them in separate files."
            )
    return step


def _step(times: Floats, place: Callable[[int], str]) -> float:
    """The step of evenly spaced times, allowing for the digits that they were rounded to."""
    if len(times) < 2:
        raise InputError(f"{place(0)}: a signal needs at least two times, and there is only one.")
    values = times.astype(np.float64)
    with np.errstate(over="ignore"):
        single = times.astype(np.float32)
    # Times that were once float32 keep its errors, in whatever type they are stored now.
    noise = 2 * float(np.spacing(np.abs(single if (single == values).all() else values).max()))
    gaps, step = np.diff(values), float(values[-1] - values[0]) / (len(values) - 1)
    if gaps.min() <= 0:
        at = int(np.argmax(gaps <= 0)) + 1
        raise InputError(
            f"{place(at)}: the time goes from {values[at - 1]:.12g} to {values[at]:.12g}, and must rise. "
            "Remove repeated rows, or save more digits. If a new sample starts here, add a column 'sample'."
        )
    if not 1e-300 < step < 1e300:
        raise InputError(f"{place(1)}: a step of {step:g} is out of range. Give the times in seconds.")
    drift = np.abs(values - values[0] - step * np.arange(len(values)))
    error = max(float(np.ptp(gaps)), float(drift.max()))
    rounding = _rounding(values, step / 2.5)
    if error > min(max(1e-3 * step, 1.001 * rounding) + noise, 0.41 * step):
        usual = float(np.median(gaps))
        at = int(np.argmax(np.abs(gaps - usual) >= 0.49 * np.abs(gaps - usual).max())) + 1
        raise InputError(
            f"{place(at)}: the time step is uneven. From {values[at - 1]:.12g} to {values[at]:.12g} is "
            f"{gaps[at - 1]:.6g}, where the usual step is {usual:.6g}. "
            "Fill the gap, keep an even stretch with --rows, resample, or save the times with more digits."
        )
    return tidy(step, (error + 2 * float(np.spacing(np.abs(times).max()))) / (len(values) - 1))


def tidy(step: float, doubt: float) -> float:
    """The plainest step or rate within `doubt` of `step`: 0.01 for 0.0099999998, 1/256 for 0.003906."""
    for digits in range(15):
        for candidate in (float(f"{step:.{digits}e}"), 1 / float(f"{1 / step:.{digits}e}")):
            if abs(candidate - step) <= doubt + 1e-15 * step:
                return candidate
    return step


def _rounding(values: NDArray[np.float64], most: float) -> float:
    """The last decimal place that the largest times were printed to, if it is no coarser than `most`."""
    sizes = np.abs(values)
    decades = np.floor(np.log10(np.maximum(sizes, 1e-6 * most)))
    coarsest = int(np.floor(np.log10(most)))
    for place in range(coarsest, coarsest - 4, -1):
        for unit in (10.0**place, 10.0 ** (place + decades - decades.max())):  # as by %f, and as by %g
            if np.abs(values / unit - np.rint(values / unit)).max() < 1e-3:
                return 10.0**place
    return 0.0
