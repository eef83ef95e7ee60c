"""What a file of arrays states about its signals: units, times and steps. The nearest statement counts."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from boundcalc.core.arrays import Floats
from boundcalc.core.errors import InputError
from boundcalc.signals._checks import positive
from boundcalc.signals._readers.contents import Choice, Timing
from boundcalc.signals._readers.names import channel_of, in_seconds, role_of, states_step, step_from
from boundcalc.signals._readers.times import mostly_rises, simultaneous, tidy, timing_of
from boundcalc.signals._readers.variables import Variable, Variables, held, is_above, numbers

_TIME_UNIT = "(t|time)[_ ]?units?"


def signal_unit(variables: Variables, name: str) -> str:
    unit = _own_unit(variables, name) or _text_above(variables, name, "units?")
    return "" if unit.casefold() in ("si", "metric", "mks") else unit


def times_of(path: str, variables: Variables, name: str, *, sure: bool) -> Floats | None:
    """A vector of times. Unless `sure`, a variable that does not look like one gives None."""
    variable = variables[name]
    if variable.kind == "number" and (stored := variable.read()).dtype.kind in "iu":
        variable = held(stored.astype(np.float64))  # nanoseconds since 1970 pass 2^53
    times = np.atleast_1d(numbers(path, {name: variable}, name).squeeze())
    if not sure and not (times.ndim == 1 and mostly_rises(times, 0.5)):
        return None
    if times.ndim != 1:
        raise InputError(f"{path}: the times {name!r} have shape {times.shape}. Save them as one vector.")
    return times


def timing_by(
    path: str, variables: Variables, name: str, times: Floats, choice: Choice, *, sure: bool
) -> Timing:
    def place(sample: int, step: int) -> str:
        return f"{path}, {name}[{step}] (counting from 0)"

    rows = None if "lengths" in variables else choice.rows
    return timing_of(path, name, _time_unit(variables, name), [times], place, sure=sure, rows=rows)


def with_own_times(
    path: str, variables: Variables, signals: Sequence[str], time: str | None, timing: Timing, choice: Choice
) -> Timing:
    """A signal in a struct or group of its own may have other times than `time`, and then they must agree."""
    clocks = {} if time is None else {repr(time): timing}
    for signal in () if choice.has_no_time else signals:
        if time is not None and is_above(variables[time].path, variables[signal].path):
            continue
        own = _nearest(variables, signal, lambda v: role_of(v.leaf) == "time" and not v.is_setting)
        if own is not None and (times := times_of(path, variables, own, sure=False)) is not None:
            clocks[repr(own)] = timing_by(path, variables, own, times, choice, sure=True)
    return simultaneous(path, clocks) if clocks else timing


def stated_steps(path: str, variables: Variables, signals: Sequence[str]) -> dict[str, float]:
    """The steps that stand beside or above the `signals`, or else anywhere under a name of their own."""
    settings = {name: v for name, v in variables.items() if states_step(v.leaf or name)}
    paths = [variables[signal].path for signal in signals]
    near = {name: v for name, v in settings.items() if any(is_above(v.path, signal) for signal in paths)}
    steps = {}
    for name, variable in (near or {name: v for name, v in settings.items() if "." not in name}).items():
        key = name.rpartition(".")[2]
        if not variable.is_scalar:
            if key.casefold() == "dt":
                raise InputError(f"{path}: {name!r} must be one number, the step in seconds.")
            continue
        stored = numbers(path, variables, name)
        value = positive(f"{path}: {name!r}", stored.item())
        if stored.dtype == np.float32:
            value = tidy(value, float(np.spacing(stored).item()))
        step = step_from(key, value, _own_unit(variables, name), _text_above(variables, name, _TIME_UNIT))
        if step is None:
            raise InputError(f"{path}: the unit of {name!r} is not known. Use s, ms, us or Hz.")
        steps[repr(name)] = step
    return steps


def _time_unit(variables: Variables, name: str) -> str:
    shared = _text_above(variables, name, "units?")  # it may be the signals' unit instead
    unit = _own_unit(variables, name) or _text_above(variables, name, _TIME_UNIT)
    return (unit or (shared if in_seconds(shared) else "")).partition(" since ")[0]


def _own_unit(variables: Variables, name: str) -> str:
    """In an attribute, in the name, or in a variable such as u_unit. That may be anywhere if u is unique."""
    variable = variables[name]
    pattern = rf"{re.escape(variable.leaf or name)}[_ ]?units?"
    unique = sum(other.leaf == variable.leaf for other in variables.values()) == 1
    anywhere = (v.text for v in variables.values() if unique and re.fullmatch(pattern, v.leaf))
    return variable.unit or channel_of(name)[1] or _text_above(variables, name, pattern) or next(anywhere, "")


def _text_above(variables: Variables, name: str, pattern: str) -> str:
    found = _nearest(variables, name, lambda v: v.kind == "text" and re.fullmatch(pattern, v.leaf, re.I))
    return "" if found is None else variables[found].text


def _nearest(variables: Variables, name: str, fits: Callable[[Variable], object]) -> str | None:
    above = [other for other, v in variables.items() if is_above(v.path, variables[name].path) and fits(v)]
    return max(above, key=lambda other: variables[other].path.count("/"), default=None)
