"""Tables with one time step in each row: CSV and its relatives, and the rows of other formats."""

import re
import warnings
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np

from boundcalc.core.arrays import same_step
from boundcalc.core.errors import InputError
from boundcalc.signals._readers import header
from boundcalc.signals._readers.cells import clock_origin, is_clock, is_value
from boundcalc.signals._readers.columns import Columns
from boundcalc.signals._readers.contents import Choice, Contents, Timing
from boundcalc.signals._readers.names import (
    Channel,
    channel_of,
    in_si,
    role_of,
    split_unit,
    states_step,
    step_from,
)
from boundcalc.signals._readers.roles import Roles, assign_roles
from boundcalc.signals._readers.rows import Table
from boundcalc.signals._readers.times import agreed, mostly_rises, timing_of

_NOT_TIMES = "If this column does not follow the time, give --time none (time='none' in Python)."


def read_table(path: str, table: Table, choice: Choice) -> Contents:
    settings = [i for i, label in enumerate(table.labels) if states_step(label) and _is_constant(table, i)]
    roles = _roles(path, table, choice, settings)
    if choice.group is None and roles.group is not None and not _cells(table, roles.group):
        roles.group = None  # a column that nobody filled in
    if roles.time is None and not choice.has_no_time:
        roles.time, roles.sure_of_time = _clock_column(table, roles), False
    taken = {*roles.inputs, *roles.targets, roles.time, roles.sample, roles.group}
    settings = [i for i in settings if i not in taken]
    untimed = roles.time is None and not choice.has_no_time
    witnesses = [i for i in sorted(table.numeric)[:3] if untimed and i not in {*taken, *settings}]
    columns = Columns(path, table, roles, settings + witnesses, keep_gaps=choice.keep_gaps)

    group, timing = columns.group_of_samples(), _timing(columns, choice, witnesses)
    stated, doubt = header.steps_or_doubt(path, table.title, columns.mark, beside_times=timing.dt is not None)
    timing = doubt if doubt and timing == Timing() else timing
    for i in settings:
        if timing.dt is None or split_unit(table.labels[i])[0] not in ("ts", "fs"):
            stated[f"the column {table.labels[i]!r}"] = _setting(columns, i)
    _check_count(columns)
    if not table.labels and roles.time is None:
        _warn_of_numbered_header(path, table)
    u, y = (
        np.stack([columns.values[i][columns.order] for i in chosen], axis=1)[None] if chosen else None
        for chosen in (roles.inputs, roles.targets)
    )
    assert u is not None
    channels, p = _channels(table, roles), len(roles.inputs)
    return Contents(u, y, _settled(path, timing, stated), channels[:p], channels[p:], group, columns.lengths)


def _settled(path: str, timing: Timing, stated: dict[str, float]) -> Timing:
    """A title may describe the data as it was before resampling, so a caller's dt can side with the times."""
    try:
        both = agreed(path, timing, stated)
    except InputError as error:
        if timing.dt is None:
            raise
        question = f"{error} If the times are right, --dt {timing.dt:g} (dt= in Python) says so."
        return Timing(None, (timing.dt,), question)
    return timing if timing.dt and both.dt and same_step(timing.dt, both.dt) else both


def _cells(table: Table, column: int) -> set[str]:
    return {cells[column] for _, cells in table.first_rows if column < len(cells)} - {""}


def _is_constant(table: Table, column: int) -> bool:
    cells = _cells(table, column)
    return len(cells) == 1 and is_value(cell := cells.pop()) and bool(re.match(r"\+?[0.,]*[1-9]", cell))


def _clock_column(table: Table, roles: Roles) -> int | None:
    """Cells such as 12:30:00 are times, whatever their column is called."""
    cells = table.first_rows[0][1] if table.first_rows else []
    clocks = (i for i, cell in enumerate(cells) if cell.count(":") > 1 and is_clock(cell))
    return next((i for i in clocks if i not in (roles.sample, roles.group)), None)


def _roles(path: str, table: Table, choice: Choice, settings: list[int]) -> Roles:
    numeric = table.numeric - set(settings) or set(table.numeric)
    if table.labels:
        if not table.labels[0] and table.width > 1:  # the row numbers that pandas and R write
            numeric.discard(0)
        # With its unit, 'Ts (s)' would pass for the time.
        labels = [channel_of(x)[0] if i in settings else x for i, x in enumerate(table.labels)]
        return assign_roles(path, "column", labels, numeric, choice)
    labels = [f"column {i + 1}" for i in range(table.width)]
    if replace(choice, sheet=None) != Choice() or len(numeric) == 1:
        return assign_roles(path, "column", labels, numeric, choice)
    if len(numeric) == 2:
        time, signal = sorted(numeric)
        return Roles(inputs=[signal], time=time)  # a guess, which the times have to bear out
    raise _needs_header(path, table.width)


def _needs_header(path: str, width: int) -> InputError:
    examples = {2: "'t,u', 'u,y' or 'u1,u2'", 3: "'t,u,y' or 't,u1,u2'"}.get(width, "'sample,t,u1,u2,y'")
    return InputError(
        f"{path} is ambiguous: it has {width} columns and no header to say what they are. With one time step "
        f"in each row, add a first line that names them, such as {examples}, or choose them by position, as "
        "in --time 0 --inputs 1. If they are one signal, row after row, give --layout wrapped."
    )


def _timing(columns: Columns, choice: Choice, witnesses: list[int]) -> Timing:
    path, table, roles = columns.path, columns.table, columns.roles
    if roles.time is not None:
        times, guessed = columns.by_sample(roles.time), not table.labels and choice.time is None
        if guessed and not mostly_rises(times[0], 0.9):
            raise _needs_header(path, table.width)
        if roles.sure_of_time or mostly_rises(times[0], 0.5):
            name, unit = channel_of(table.labels[roles.time]) if table.labels else ("time", "")
            unit = "s" if is_clock(columns.first_time or "") else unit or header.stated_time_unit(table.title)
            timing = _timing_of(columns, roles.time, name, unit, choice, sure=roles.sure_of_time)
            if timing.start is not None and is_clock(first := columns.first_time or ""):
                timing = replace(timing, start=timing.start + clock_origin(first))
            return Timing() if guessed and not unit and timing.dt == 1 else timing  # it counts the rows
    columns.refuse_blank_rows()
    if len(columns.lengths) > 1 and choice.sample is None and np.diff(columns.samples).all():
        assert roles.sample is not None
        raise InputError(
            f"{path} is ambiguous: {table.labels[roles.sample]!r} changes in every row, so it may count "
            "steps rather than name records. Choose the column that names them with --sample."
        )
    return next(filter(None, [_witness(columns, i, choice) for i in witnesses]), Timing())


def _timing_of(columns: Columns, column: int, name: str, unit: str, choice: Choice, *, sure: bool) -> Timing:
    times, place = columns.by_sample(column), partial(columns.place, column)
    try:
        return timing_of(columns.path, name, unit, times, place, sure=sure, rows=choice.rows)
    except InputError as error:
        raise InputError(str(error) if sure else f"{error} {_NOT_TIMES}") from None


def _witness(columns: Columns, column: int, choice: Choice) -> Timing | None:
    """An unused column that counts the rows, or that comes first and rises, must show an even step."""
    label = columns.table.labels[column] if columns.table.labels else f"column {column + 1}"
    values = columns.by_sample(column)
    if not np.isfinite(columns.values[column]).all():
        return None
    gaps = np.concatenate([np.diff(each) for each in values])
    named = not label or role_of(label) == "counter"
    stride = np.median(gaps) if named and len(gaps) else 1
    if stride > 0 and len(gaps) > (1 if named else 4) and np.mean(gaps == stride) >= (0.5 if named else 0.7):
        for sample, own in enumerate(values):
            if len(breaks := np.flatnonzero(~np.isclose(np.diff(own), stride, rtol=1e-3))):
                at = int(breaks[0]) + 1
                raise InputError(
                    f"{columns.place(column, sample, at)}: the count goes from {own[at - 1]:.12g} to "
                    f"{own[at]:.12g}. If a new sample starts here, choose the column that names it with "
                    f"--sample, or add a column 'sample'. If rows are missing, fill them in. {_NOT_TIMES}"
                )
        return None
    if named or column != min(columns.table.numeric) or len(gaps) < 4 or np.mean(gaps > 0) < 0.9:
        return None
    timing = _timing_of(columns, column, label, "", choice, sure=False)
    if not timing.possible:  # its name gives the unit
        return timing
    question = (
        f"{columns.path}: {label!r} rises like a time, by {timing.possible[0]:g} in each row. If it is in "
        f"seconds, give --time {column}; in another unit, give the --dt that matches. {_NOT_TIMES}"
    )
    return Timing(None, timing.possible, timing.question or question)


def _setting(columns: Columns, column: int) -> float:
    """The step that a column such as Ts gives, in its first row or in all of them."""
    label, values = columns.table.labels[column], columns.values[column]
    values = values[np.isfinite(values)]
    steady = len(values) and values.min() > 0 and same_step(values.min(), values.max())
    if not (step := steady and step_from(label, float(values[0]))):
        raise InputError(
            f"{columns.path}: the column {label!r} does not give one step above zero, in s, ms or Hz. "
            "Correct it or, if it means something else, rename it."
        )
    return float(step)


def _check_count(columns: Columns) -> None:
    if stated := header.stated_count(columns.table.title):
        (line, count), lengths = stated, columns.lengths
        if "samples" in columns.table.title[line - 1].lower() and count < lengths.sum() / 10:
            return  # specimens
        if (
            count not in (lengths.sum(), len(lengths) if len(lengths) > 1 else None)
            and (lengths != count).any()
        ):
            cause = (
                "The file is cut short: fetch it again" if lengths.sum() < count else "Remove the extra rows"
            )
            raise InputError(
                f"{columns.path}, line {line}: the header counts {count:,} values, but {lengths.sum():,} "
                f"rows follow. {cause}, or correct the count."
            )


def _warn_of_numbered_header(path: str, table: Table) -> None:
    """pandas calls columns that have no names 0, 1, ..."""
    first, *others = [cells for _, cells in table.first_rows] or [[]]
    decimals = all(re.search("[.,]", cell) for cells in others for cell in cells)
    if len(first) > 1 and first == [str(i) for i in range(len(first))] and others and decimals:
        warnings.warn(
            f"{path}: the first row, {', '.join(first[:4])}, is read as values. If it is a header, "
            "leave it out with --rows 1: or name the columns.",
            stacklevel=2,
        )


def _channels(table: Table, roles: Roles) -> list[Channel]:
    """Names and units. A unit in the title serves the channels that it can mean, if they state none."""
    every = [channel_of(label) for label in table.labels] or [("", "")] * table.width
    uses = Counter(name for name, _ in every)  # 'Acc (X)' and 'Acc (Y)' need their brackets
    channels = [
        (table.labels[i], every[i][1]) if every[i][0] and uses[every[i][0]] > 1 else every[i]
        for i in roles.inputs + roles.targets
    ]
    if table.width == 1 and (len(channels[0][0]) > 40 or set(channels[0][0]) & set(":=")):
        channels = [("", channels[0][1])]  # a line of the title, and no name
    unit, meant = header.stated_unit(table.title), list(range(len(channels)))
    if len(channels) > 1 and in_si(unit.split(" or ")[0]):
        meant = [i for i in meant if channels[i][0].casefold().startswith("acc")] or [
            i for i in meant[: len(roles.inputs)] if not channels[i][0] or role_of(channels[i][0])
        ]
    return [(name, own or (unit if i in meant else "")) for i, (name, own) in enumerate(channels)]
