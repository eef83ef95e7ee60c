"""Datasets from named arrays."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boundcalc.core.arrays import Floats
from boundcalc.core.errors import InputError
from boundcalc.core.files import check_version
from boundcalc.signals._dataset import FORMAT, VERSION
from boundcalc.signals._labels import LABELS, plain_names
from boundcalc.signals._readers.axes import AXES, arrange, layout_fix
from boundcalc.signals._readers.contents import Choice, Contents, Timing, end_to_end
from boundcalc.signals._readers.names import Channel, channel_of, natural_order, role_of, states_step
from boundcalc.signals._readers.roles import assign_roles, find
from boundcalc.signals._readers.settings import (
    check_starts,
    signal_unit,
    stated_steps,
    times_of,
    timing_by,
    with_own_times,
)
from boundcalc.signals._readers.times import agreed
from boundcalc.signals._readers.variables import (
    Variable,
    Variables,
    by_short_names,
    held,
    numbered_records,
    numbers,
)

_NAMES = re.compile("(headers?|names|labels|columns)$")  # of a list that names a matrix's columns


def read_arrays(path: str, variables: Variables, choice: Choice) -> Contents:
    """`variables` go by their paths in the file."""
    if (kind := variables.get("format", Variable((), "")).text).startswith("boundcalc."):
        if kind != FORMAT:
            raise InputError(f"{path} is a {kind[:40]} file, not a dataset.")
        version = variables.get("version")
        check_version(path, "dataset", version.read().squeeze().tolist() if version else None, VERSION)
        if "lengths" in variables or len(variables.get("u", Variable((), "")).shape) == 3:
            choice = replace(choice, layout=choice.layout or ",".join(AXES))
    if choice.sample is not None:
        raise InputError(f"{path} holds arrays, whose samples lie along an axis. Use layout=, not sample=.")
    if records := numbered_records(variables, choice):
        parts = [
            _read(f"{path}, record {i + 1}", *by_short_names(each, choice)) for i, each in enumerate(records)
        ]
        return end_to_end(path, parts)
    variables = _columns(variables, choice) or variables | _saved_channels(path, variables, choice)
    return _read(path, *by_short_names(variables, choice))


def _read(path: str, variables: Variables, choice: Choice) -> Contents:
    group, choice = _group(path, variables, choice), replace(choice, group=None)
    apart = (*LABELS, "lengths", "dt", group)
    names = [n for n, v in variables.items() if n in ("u", "y") or not (v.is_setting or n in apart)]
    # Such as 'u.time': a signal's own times, which must not pass for a channel of u.
    asked = {*(choice.inputs or ()), *(choice.targets or ()), choice.time}
    clocks = {n for n in names if "." in n and n not in asked and role_of(variables[n].leaf) == "time"}
    numeric = {i for i, name in enumerate(names) if variables[name].kind == "number" and name not in clocks}
    roles = assign_roles(path, "variable", ["" if n in clocks else n for n in names], numeric, choice)
    inputs, targets = ([names[i] for i in chosen] for chosen in (roles.inputs, roles.targets))
    if choice.inputs is None:
        inputs = _in_order(inputs)
    if choice.targets is None:
        targets = _in_order([name for name in targets if not _is_placeholder(variables[name])])
    labels = None if group is None else np.atleast_1d(_labels(path, variables, group))
    time = None if roles.time is None else names[roles.time]
    if variables[inputs[0]].kind == "cell":
        others = {name: variable for name, variable in variables.items() if name != group}
        return replace(
            _cells(path, others, replace(choice, inputs=inputs, targets=targets), time), group=labels
        )

    gaps = choice.keep_gaps or "lengths" in variables
    arrays = {name: numbers(path, variables, name, keep_gaps=gaps) for name in (*inputs, *targets)}
    times = None if time is None else times_of(path, variables, time, sure=roles.sure_of_time)
    time = None if times is None else time
    layout = choice.layout or (
        "layout" in variables and "".join(np.ravel(_labels(path, variables, "layout")).astype(str))
    )
    signals = arrange(path, arrays, None if times is None else len(times), layout or None)
    u, y = (_join([signals[name] for name in chosen]) for chosen in (inputs, targets))
    assert u is not None

    timing = Timing()
    if time is not None and times is not None:
        if len(times) != u.shape[1]:
            raise InputError(
                f"{path}: {time!r} has {len(times)} times, but {inputs[0]!r}, of shape "
                f"{arrays[inputs[0]].shape}, has {u.shape[1]} steps. {layout_fix('steps,channels,samples')}"
            )
        timing = timing_by(path, variables, time, times, choice, sure=roles.sure_of_time)
    timing = with_own_times(path, variables, list(arrays), time, timing, choice)
    timing = agreed(path, timing, stated_steps(path, variables, list(arrays)))
    if not choice.has_no_time:
        check_starts(path, variables, list(arrays), timing.dt)
    contents = Contents(
        u,
        y,
        timing,
        _channels(path, variables, "input", {name: signals[name] for name in inputs}),
        _channels(path, variables, "target", {name: signals[name] for name in targets}),
        labels,
    )
    return _cut_to_lengths(path, contents, variables) if "lengths" in variables else contents


def _columns(variables: Variables, choice: Choice) -> Variables | None:
    """In a file with just one matrix, such as data = [t u y], positions mean its columns."""
    signals = [name for name, variable in variables.items() if not variable.is_setting]
    signals = [name for name in signals if variables[name].kind == "number"] or signals
    asked = [*(choice.inputs or ()), *(choice.targets or ()), choice.time]
    if len(signals) != 1 or choice.layout or not any(isinstance(each, int) and each > 0 for each in asked):
        return None
    matrix = variables[signals[0]]
    if matrix.kind != "number" or len(matrix.shape) != 2 or matrix.shape[0] < matrix.shape[1]:
        return None
    others, count = {name: v for name, v in variables.items() if name != signals[0]}, matrix.shape[1]
    lists = {name.casefold(): v.texts for name, v in others.items() if len(v.texts) == count}
    names = next((lists[key] for key in lists if _NAMES.search(key)), None)
    units = (
        matrix.unit.split(",") if matrix.unit.count(",") == count - 1 else lists.get("units", [""] * count)
    )
    columns: Variables = {}
    for i, column in enumerate(matrix.read().T):
        name, unit = channel_of(names[i]) if names else ("", "")
        if not name or name in columns or "/" in name:
            name = f"column {i + 1}"
        columns[name] = replace(held(column), unit=unit or units[i].strip())
    return columns | {name: v for name, v in others.items() if name not in columns}


def _in_order(names: list[str]) -> list[str]:
    """HDF5 and MATLAB's save list variables by the alphabet, which puts u10 before u2."""
    return sorted(names, key=natural_order) if names == sorted(names) else names


def _cells(path: str, variables: Variables, choice: Choice, time: str | None) -> Contents:
    """MATLAB cell arrays, with one record in each cell: a vector, or a matrix of (steps, channels)."""
    used = map(str, (*(choice.inputs or ()), *(choice.targets or ()), time, *filter(states_step, variables)))
    cells = {
        n: variables[n].read().ravel(order="F")
        for n in used
        if n in variables and variables[n].kind == "cell"
    }
    if len(counts := {len(values) for values in cells.values()}) > 1 or 0 in counts:
        raise InputError(f"{path}: the cell arrays {', '.join(cells)} need one cell for each record.")
    parts = []
    for i in range(counts.pop()):
        own = {name: np.asarray(values[i]) for name, values in cells.items()}
        vectors = {
            name: replace(held(x.ravel() if x.size in x.shape else x), path=variables[name].path)
            for name, x in own.items()
        }
        as_rows = replace(choice, layout=choice.layout or "steps,channels")
        parts.append(_read(f"{path}, cell {i + 1}", variables | vectors, as_rows))
    return end_to_end(path, parts)


def _saved_channels(path: str, variables: Variables, choice: Choice) -> Variables:
    """The channels of u and y that the caller asks for by the names saved with them."""
    wanted, found = {*(choice.inputs or ()), *(choice.targets or ())} - set(variables), {}
    for role, letter in (("input", "u"), ("target", "y")):
        if (
            wanted
            and f"{role}_names" in variables
            and letter in variables
            and len(variables[letter].shape) == 3
        ):
            whole = variables[letter].read()
            for i, (name, unit) in enumerate(_channels(path, variables, role, {letter: whole})):
                if name in wanted:
                    found[name] = replace(held(whole[:, :, i : i + 1]), unit=unit)
    return found


def _group(path: str, variables: Variables, choice: Choice) -> str | None:
    """The variable that labels the samples."""
    if choice.group is not None:
        return list(variables)[find(path, "variable", list(variables), choice.group)]
    named = (name for name in variables if role_of(name) == "group")
    return next((n for n in named if not (n.casefold() == "groups" and variables[n].is_scalar)), None)


def _labels(path: str, variables: Variables, name: str) -> NDArray[Any]:
    kind = variables[name].kind
    if kind not in ("number", "text", "cell"):
        raise InputError(f"{path}: {name!r} must be an array of numbers or of characters (it is: {kind}).")
    values = variables[name].read()
    if kind == "cell":
        values = np.array(["".join(np.ravel(cell).astype(str)) for cell in values.ravel(order="F")])
    return (
        values.squeeze() if kind == "number" else np.strings.strip(values.astype(str)).squeeze()
    )  # MATLAB pads


def _channels(path: str, variables: Variables, role: str, signals: dict[str, Floats]) -> list[Channel]:
    """A channel is called after its variable, unless the file lists the names and units of u or y."""
    channels: list[Channel] = []
    for label, signal in signals.items():
        name, count = channel_of(label)[0], signal.shape[2]
        unit = signal_unit(variables, label)
        units = unit.split(",") if unit.count(",") == count - 1 else ["" if "," in unit else unit] * count
        names = plain_names(name if count == 1 or name in ("u", "y") else f"{name}.", count)
        channels += zip(names, map(str.strip, units), strict=True)
    if list(signals) != [{"input": "u", "target": "y"}[role]]:
        return channels
    columns = list(zip(*channels, strict=True))
    for i, key in enumerate((f"{role}_names", f"{role}_units")):
        if key in variables:
            columns[i] = tuple(np.ravel(_labels(path, variables, key)).astype(str).tolist())
            if len(columns[i]) != len(channels):
                raise InputError(f"{path}: {key!r} must hold one text for each of {len(channels)} channels.")
    return list(zip(*columns, strict=True))


def _cut_to_lengths(path: str, contents: Contents, variables: Variables) -> Contents:
    """Records lie end to end in one sample, or each is padded to the longest."""
    lengths, (samples, steps, _) = numbers(path, variables, "lengths").ravel(), contents.u.shape
    if (lengths % 1).any():  # of a structure's members, say
        return contents
    if lengths.size and lengths.min() >= 1:
        if samples == 1 and lengths.sum() == steps:
            return replace(contents, lengths=lengths)
        if len(lengths) == samples and lengths.max() <= steps:
            kept = np.arange(steps) < lengths[:, None]
            y = None if contents.y is None else contents.y[kept][None]
            return replace(contents, u=contents.u[kept][None], y=y, lengths=lengths)
    raise InputError(
        f"{path}: 'lengths' does not give the records' numbers of steps, for {samples} samples of {steps} "
        "steps. Correct it or, if it means something else, rename it."
    )


def _is_placeholder(variable: Variable) -> bool:
    """`y = []` in MATLAB and `y=None` in numpy.savez both mean that there are no targets."""
    return variable.shape == (0, 0) or (variable.shape, variable.kind) == ((), "object array")


def _join(signals: list[Floats]) -> Floats | None:
    if len(signals) > 1:
        return np.concatenate(signals, axis=2)
    return np.ascontiguousarray(signals[0]) if signals else None
