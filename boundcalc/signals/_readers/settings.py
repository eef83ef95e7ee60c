"""What a file of arrays states about its signals: units, times and steps. The nearest statement counts."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from boundcalc.core.arrays import Floats
from boundcalc.core.errors import InputError
from boundcalc.signals._checks import positive
from boundcalc.signals._readers import header
from boundcalc.signals._readers.contents import Choice, Timing
from boundcalc.signals._readers.names import (
    channel_of,
    in_seconds,
    is_time_of,
    role_of,
    states_step,
    stem_for,
    step_from,
)
from boundcalc.signals._readers.times import mostly_rises, simultaneous, tidy, timing_of
from boundcalc.signals._readers.variables import Variable, Variables, held, is_above, numbers

_UNIT_OF = "{0}([_ ]?|info/)units?|units?[_/]?{0}"
_TOOLBOX_UNITS = {"u": "inputunit", "inputdata": "inputunit", "y": "outputunit", "outputdata": "outputunit"}


def signal_unit(variables: Variables, name: str) -> str:
    has_y = any(v.leaf == "y" for v in variables.values())  # or else y means the values, as in a plot
    pattern = _TOOLBOX_UNITS.get(variables[name].leaf.casefold(), "units?" if has_y else "y_?units?")
    shared = _text_above(variables, name, pattern) or _text_above(variables, name, "units?")
    is_other = in_seconds(shared) or shared.casefold() in ("si", "metric", "mks")
    return _own_unit(variables, name) or ("" if is_other else shared)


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
    unit = (_own_unit(variables, name) or _time_unit(variables, name)).partition(" since ")[0]
    return timing_of(path, name, unit, [times], place, sure=sure, rows=rows)


def with_own_times(
    path: str, variables: Variables, signals: Sequence[str], time: str | None, timing: Timing, choice: Choice
) -> Timing:
    """A signal in a struct or group of its own may have other times than `time`, and then they must agree."""
    clocks = {} if time is None else {repr(time): timing}
    for signal in () if choice.has_no_time else signals:
        if (own := _own_times(variables, signal, time)) is None or own == time:
            continue
        if (times := times_of(path, variables, own, sure=False)) is not None and mostly_rises(times, 0.9):
            clocks[repr(own)] = timing_by(path, variables, own, times, choice, sure=True)
    return simultaneous(path, clocks) if clocks else timing


def _own_times(variables: Variables, signal: str, time: str | None) -> str | None:
    vectors = {n: v for n, v in variables.items() if v.kind == "number" and not v.is_scalar}
    leaf, path = variables[signal].leaf, variables[signal].path
    if named := _nearest(vectors, path, lambda v: is_time_of(v.leaf, leaf)):
        return named
    if time is not None and is_above(variables[time].path, path):
        return time
    return _nearest(vectors, path, lambda v: role_of(v.leaf) == "time")


def check_starts(path: str, variables: Variables, signals: Sequence[str], dt: float | None) -> None:
    """Signals that each state a t0 must start together."""
    names = (
        _nearest(variables, variables[each].path, lambda v: v.leaf == "t0" and v.is_scalar)
        for each in signals
    )
    if dt and (starts := {repr(n): Timing(dt, start=float(variables[n].read().item())) for n in names if n}):
        simultaneous(path, starts)


def stated_steps(path: str, variables: Variables, signals: Sequence[str]) -> dict[str, float]:
    """The steps that the file states for the `signals`, by the names that they stand under."""
    keys = {name: key for signal in signals for name, key in _named_after(variables, signal).items()}
    if not all(_named_after(variables, signal) for signal in signals):
        keys |= {name: name.rpartition(".")[2] for name in _shared_steps(variables, signals)}
    steps = {repr(name): _step(path, variables, name, key) for name, key in keys.items()}
    return {name: step for name, step in steps.items() if step}


def _named_after(variables: Variables, signal: str) -> dict[str, str]:
    """Settings such as 'fs_val' for 'u_val', each with its 'fs'."""
    leaf, path = variables[signal].leaf, variables[signal].path
    stems = {
        n: stem_for(v.leaf, leaf) for n, v in variables.items() if v.is_scalar and is_above(v.path, path)
    }
    return {name: stem for name, stem in stems.items() if states_step(stem)}


def _shared_steps(variables: Variables, signals: Sequence[str]) -> list[str]:
    """Those beside or above the signals, or in a group of settings there, or else any of a unique name."""
    settings = {name: v for name, v in variables.items() if states_step(v.leaf)}
    paths = [variables[signal].path for signal in signals]
    return (
        [name for name, v in settings.items() if any(is_above(v.path, each) for each in paths)]
        or _speaking_for(variables, settings, paths)
        or [name for name in settings if "." not in name]
    )


def _step(path: str, variables: Variables, name: str, key: str) -> float | None:
    variable = variables[name]
    if variable.kind == "text" and (found := header.stated_steps(path, [f"{key} = {variable.text}"])):
        return next(iter(found.values()))
    if not variable.is_scalar:
        if key.casefold() == "dt":
            raise InputError(f"{path}: {name!r} must be one number, the step in seconds.")
        return None
    stored = numbers(path, variables, name)
    value = positive(f"{path}: {name!r}", stored.item())
    if stored.dtype == np.float32:
        value = tidy(value, float(np.spacing(stored).item()))
    if (step := step_from(key, value, _own_unit(variables, name), _time_unit(variables, name))) is None:
        raise InputError(f"{path}: the unit of {name!r} is not known. Use s, ms, us or Hz.")
    return step


def _time_unit(variables: Variables, name: str) -> str:
    """From a text such as time_unit, or the one unit of time in an xunit or a list such as 'ms, kN, mm'."""
    for variable in _about(variables, name, rf"{_UNIT_OF.format('(t|time)')}|(x_?)?units?"):
        units = list(dict.fromkeys(variable.text.split(",")))
        if re.fullmatch("(?i)(x_?)?units?", variable.leaf):
            units = [unit for unit in units if in_seconds(unit)]
        if any(units):
            return ",".join(units)
    return ""


def _own_unit(variables: Variables, name: str) -> str:
    """In an attribute, in the name, or in a variable such as u_unit or units.u."""
    beside = _about(variables, name, _UNIT_OF.format(re.escape(variables[name].leaf)))
    return variables[name].unit or channel_of(name)[1] or next((each.text for each in beside), "")


def _about(variables: Variables, name: str, pattern: str) -> list[Variable]:
    """The settings whose paths end in `pattern` and that speak for a variable, the nearest first."""
    fitting = {n: v for n, v in variables.items() if re.search(rf"(?i)(^|/)({pattern})$", v.path)}
    return [variables[each] for each in _speaking_for(variables, fitting, [variables[name].path])]


def _speaking_for(variables: Variables, settings: Variables, paths: Sequence[str]) -> list[str]:
    """The nearest first. A setting in a group without signals, such as 'meta', speaks for the group above."""

    def groups(path: str) -> list[str]:
        return [path[: slash.end()] for slash in re.finditer("/", path)]

    signals = (v.path for v in variables.values() if v.kind == "number" and not v.is_scalar)
    with_signals = {group for path in signals for group in groups(f"{path}/")}
    scopes = {name: max(with_signals & {*groups(v.path)}, default="") for name, v in settings.items()}
    found = (name for name in scopes if any(f"{path}/".startswith(scopes[name]) for path in paths))
    return sorted(found, key=lambda name: -len(scopes[name]))


def _text_above(variables: Variables, name: str, pattern: str) -> str:
    found = _nearest(
        variables, variables[name].path, lambda v: re.fullmatch(pattern, v.leaf, re.I) and v.text
    )
    return "" if found is None else variables[found].text


def _nearest(variables: Variables, path: str, fits: Callable[[Variable], object]) -> str | None:
    above = [name for name, v in variables.items() if is_above(v.path, path) and fits(v)]
    return max(above, key=lambda name: variables[name].path.count("/"), default=None)
