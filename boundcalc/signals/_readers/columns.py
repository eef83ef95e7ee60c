"""A table's columns as numbers, and its rows as samples."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from boundcalc.core.errors import InputError
from boundcalc.signals._readers.cells import (
    check_last_number,
    decimal_mark,
    is_clock,
    read_clock,
    read_numbers,
)
from boundcalc.signals._readers.roles import Roles
from boundcalc.signals._readers.rows import Row, Table, filled_width

Array = NDArray[np.float64]
Indices = NDArray[np.intp]

_DAY = 86_400  # seconds, after which a time of day starts again
_ROWS_AT_ONCE = 400  # more is slower: the garbage collector keeps revisiting them


class Columns:
    """The columns in use, as numbers, with the line that each row came from.

    `spare` columns are only evidence of the timing, and are nan where they cannot be read. `order` lists the
    rows sample after sample, in the order in which the samples first appear, and `lengths` counts them.
    """

    def __init__(
        self, path: str, table: Table, roles: Roles, spare: Iterable[int], *, keep_gaps: bool
    ) -> None:
        self.path, self.table, self.roles, self.keep_gaps = path, table, roles, keep_gaps
        self.names: dict[str, dict[str, int]] = {"sample": {}, "group": {}}
        self.mark: str | None = None
        self.first_time: str | None = None
        self.last_rows: list[Row] = []
        self.used = sorted({*roles.inputs, *roles.targets, *([] if roles.time is None else [roles.time])})
        self.spare = sorted(set(spare) - set(self.used))
        blocks = [self._read(rows) for rows in iter(lambda: list(islice(table.rows, _ROWS_AT_ONCE)), [])]
        if not blocks:
            raise InputError(f"{path} has no rows of numbers below its header.")
        self.lines, self.samples, self.groups, *values = map(np.concatenate, zip(*blocks, strict=True))
        self.values: dict[int, Array] = dict(zip(self.used + self.spare, values, strict=True))
        self.order, self.lengths = self._rows_by_sample()
        self.starts = np.cumsum(self.lengths) - self.lengths
        if (last := len(self.last_rows[-1][1]) - 1) in (*roles.inputs, *roles.targets):
            ends = [cells[last] for _, cells in self.last_rows]
            check_last_number(ends, table.ends_line, self._place(self.lines, last, -1))

    def by_sample(self, column: int) -> list[Array]:
        parts = np.split(self.values[column][self.order], self.starts[1:])
        if column == self.roles.time and re.fullmatch(r"\d\d?:\d\d:[\d.,]+", (self.first_time or "").strip()):
            return [part + _DAY * np.cumsum(np.diff(part, prepend=part[0]) < -_DAY / 2) for part in parts]
        return parts

    def place(self, column: int, sample: int, step: int) -> str:
        return self._place(self.lines, column, self.order[self.starts[sample] + step])

    def _read(self, rows: list[Row]) -> list[NDArray[np.generic]]:
        width, last = self.table.width, max([*self.used, *self.table.numeric])
        for line, cells in rows:
            if len(cells) != width and (len(cells) <= last or filled_width(cells) > width):
                raise InputError(
                    f"{self.path}, line {line}: this row has {filled_width(cells)} values, where "
                    f"{'the header has' if self.table.labels else 'the others have'} {width}. "
                    "Complete the row or remove it."
                )
        lines = np.array([line for line, _ in rows])
        texts = {i: [cells[i] for _, cells in rows] for i in self.used}
        self.mark = self.mark or decimal_mark(cell for column in texts.values() for cell in column)
        values = [self._numbers(i, texts[i], partial(self._place, lines, i)) for i in self.used]
        values += [self._spare_numbers(i, rows) for i in self.spare]
        self.last_rows = (self.last_rows + rows)[-30:]
        return [lines, self._numbered(rows, "sample"), self._numbered(rows, "group"), *values]

    def _numbers(self, column: int, cells: list[str], place: Callable[[int], str]) -> Array:
        if column == self.roles.time:
            self.first_time = self.first_time or cells[0]
            if is_clock(self.first_time):
                return read_clock(cells, self.first_time, place)
        return read_numbers(cells, self.mark, place, keep_gaps=self.keep_gaps and column != self.roles.time)

    def _spare_numbers(self, column: int, rows: list[Row]) -> Array:
        texts = [cells[column] if column < len(cells) else "" for _, cells in rows]
        try:
            return read_numbers(texts, self.mark or decimal_mark(texts), str, keep_gaps=True)
        except InputError:
            return np.full(len(rows), np.nan)

    def _numbered(self, rows: list[Row], role: str) -> NDArray[np.integer]:
        column, known = getattr(self.roles, role), self.names[role]
        if column is None:
            return np.zeros(len(rows), np.int8)
        names = [cells[column].strip() if column < len(cells) else "" for _, cells in rows]
        if "" in names:
            line = rows[names.index("")][0]
            raise InputError(f"{self.path}, line {line}: the {role} is not named. Name it in every row.")
        return np.array([known.setdefault(normalize("NFC", name), len(known)) for name in names])

    def _place(self, lines: Indices, column: int, row: int) -> str:
        name = f" ({self.table.labels[column][:40]!r})" if self.table.labels else ""
        return f"{self.path}, line {lines[row]}, column {column + 1}{name}"

    def _rows_by_sample(self) -> tuple[Indices, Indices]:
        lengths = np.bincount(self.samples)
        if lengths.max() == 1:  # the column only numbers the rows
            return np.arange(len(self.samples)), np.array([len(self.samples)])
        if lengths.min() == 1:
            alone = int(lengths.argmin())
            raise InputError(
                f"{self.path}, line {self.lines[self.samples == alone][0]}: sample "
                f"{list(self.names['sample'])[alone][:40]!r} has 1 rows. Check how its name is spelled."
            )
        return np.argsort(self.samples, kind="stable"), lengths

    def group_of_samples(self) -> NDArray[np.generic] | None:
        if self.roles.group is None:
            return None
        groups = self.groups[self.order]
        firsts = groups[self.starts]
        if (strays := groups != np.repeat(firsts, self.lengths)).any():
            raise InputError(
                f"{self.place(self.roles.group, 0, int(strays.argmax()))}: the group changes "
                "within a sample. Check its spelling. If a new sample starts here, give it a name of its own "
                "in a column 'sample'. If the column means something else, rename it."
            )
        names = list(self.names["group"])
        whole = all(re.fullmatch(r"0|-?[1-9]\d{0,17}", name) for name in names)
        return np.array(names).astype(np.int64 if whole else str)[firsts]

    def refuse_blank_rows(self) -> None:
        """Without times to show otherwise, a blank row may be a lost value or the start of another sample."""
        if self.lengths[0] < 3 or len(self.lengths) > 1:
            return
        gaps = np.diff(self.lines)
        gaps[np.isin(self.lines[1:], self.table.resumes_at)] = gaps.min()
        if gaps.max() > gaps.min():
            raise InputError(
                f"{self.path}, line {self.lines[gaps.argmax()] + 1}: a row without values interrupts the "
                "signal. Fill it or delete it. If a new sample starts here, add a column 'sample'."
            )
