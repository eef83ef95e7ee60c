"""What a reader is asked, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundcalc.core.arrays import Floats, same_step
from boundcalc.core.errors import InputError
from boundcalc.signals._dataset import Dataset, unchain
from boundcalc.signals._labels import LABELS
from boundcalc.signals._readers.names import Channel


@dataclass(frozen=True)
class Choice:
    """The caller's word on a file. Columns and variables go by name, or by position from 0.

    It equals `Choice()` if nothing is chosen that a file of one signal would have to refuse.
    """

    inputs: Sequence[str | int] | None = None
    targets: Sequence[str | int] | None = None
    time: str | int | None = None
    sample: str | int | None = None
    layout: str | None = None
    group: str | int | None = None
    sheet: str | int | None = None
    encoding: str | None = field(default=None, compare=False)
    # The inputs and targets to take if the file has them and nothing else was asked for.
    usual: tuple[Sequence[str], Sequence[str]] = field(default=((), ()), compare=False)
    keep_gaps: bool = field(default=False, compare=False)  # as nan, for the caller to cut out or refuse
    rows: tuple[Any, Any] | None = field(default=None, compare=False)  # those that the caller will keep
    targets_alone: bool = field(default=False, compare=False)  # they come back in the place of inputs

    @property
    def has_no_time(self) -> bool:
        return self.time == "none"


@dataclass(frozen=True)
class Timing:
    """A file's step, or None. Where the unit of its times is open, `possible` has each step that fits."""

    dt: float | None = None
    possible: tuple[float, ...] = ()
    question: str = ""  # for a caller who gave none of those
    rounded_from: tuple[float, float] = (0, 0)  # the range of a caller's steps that the file may mean
    start: float | None = None  # the time of the first row that is kept, in seconds


@dataclass(frozen=True)
class Contents:
    """A file's signals. With `lengths`, records lie end to end."""

    u: Floats
    y: Floats | None
    timing: Timing
    inputs: Sequence[Channel] = ()
    targets: Sequence[Channel] = ()
    group: Any = None
    lengths: ArrayLike | None = None

    def dataset(self, dt: float) -> Dataset:
        texts = ([channel[i] for channel in role] for role in (self.inputs, self.targets) for i in (0, 1))
        labels: dict[str, Any] = dict(zip(LABELS, texts, strict=True))
        if self.lengths is None:
            return Dataset(self.u, self.y, dt, group=self.group, **labels)
        return unchain(Dataset(self.u, self.y, dt, **labels), self.lengths, self.group)


def end_to_end(path: str, parts: list[Contents]) -> Contents:
    """The records of one file, as one."""
    first = parts[0]
    for number, part in enumerate(parts, 1):
        timed = same_step(part.timing.dt or 0, first.timing.dt or 0)
        if (
            not timed
            or (part.inputs, part.targets) != (first.inputs, first.targets)
            or part.lengths is not None
        ):
            raise InputError(
                f"{path}: record {number} differs from the first in its step, channels or units. "
                "Make them alike, or save them as separate files."
            )
    u, y = (
        np.concatenate([signal.reshape(-1, signal.shape[2]) for signal in signals])[None] if signals else None
        for signals in ([part.u for part in parts], [part.y for part in parts if part.y is not None])
    )
    assert u is not None
    group = None if first.group is None else np.concatenate([part.group for part in parts])
    return replace(first, u=u, y=y, group=group, lengths=[len(sample) for part in parts for sample in part.u])
