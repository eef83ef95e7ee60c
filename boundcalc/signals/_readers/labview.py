"""LabVIEW measurement files (.lvm): a header, then segments that may each have a header of their own."""

import math
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from boundcalc.core.errors import InputError
from boundcalc.signals._readers.cells import check_last_number, decimal_mark, read_numbers
from boundcalc.signals._readers.contents import Choice, Contents, Timing
from boundcalc.signals._readers.names import channel_of
from boundcalc.signals._readers.rows import Row, Table, filled_width, lines_of
from boundcalc.signals._readers.table import read_table
from boundcalc.signals._readers.times import tidy

_ROUNDING = 5e-7
_USUAL_RATES = [2**k * 10**j for j in range(3) for k in range(16)]  # such as 1024, 2560 and 25600


@dataclass
class _Segment:
    line: int = 1
    entries: dict[str, list[str]] = field(default_factory=dict)  # X_Value has the columns' names
    rows: int = 0
    first_row: int = 0  # its line

    def cell(self, key: str, column: int) -> str:
        """Entries stand above their channels' columns."""
        return "".join(self.entries.get(key, [])[column : column + 1]).strip()


def is_labview(text: str) -> bool:
    return bool(re.match(r'\s*"?LabVIEW Measurement', text[:200]))


def read_labview(path: str, text: str, choice: Choice) -> Contents:
    file = _File(path, text)
    first = file.segments[0]
    names = first.entries["X_Value"]
    # Columns keep their places. The last is ours, and numbers the records.
    labels = ["" if name in ("X_Value", "Comment") else name for name in names]
    for i in file.channels:
        unit = first.cell("Y_Unit_Label", i)
        labels[i] = f"{names[i]} ({unit})" if unit and not names[i].endswith(f"({unit})") else names[i]
    labels[0] = "X_Value (s)" if file.has_times else ""
    numeric = {*file.channels, *([0] if file.has_times else [])}
    resumes_at = [segment.first_row for segment in file.segments]
    table = Table([*labels, "record"], len(labels) + 1, numeric, file.rows(), resumes_at=resumes_at)
    time = choice.time if choice.time is not None else 0 if file.has_times else "none"
    contents = read_table(path, table, replace(choice, time=time, sample=len(labels)))

    read = {name for name, _ in (*contents.inputs, *contents.targets)}
    used = [i for i in file.channels if channel_of(labels[i])[0] in read]
    steps = {file.number(segment, "Delta_X", i) for segment in file.segments for i in used}
    if len(steps) > 1:
        raise InputError(f"{path}: the channels or segments differ in Delta_X. Choose channels of one rate.")
    starts = [file.number(first, "X0", i) or 0 for i in used]
    if not choice.has_no_time and max(starts) - min(starts) > (next(iter(steps)) or 0) / 2:
        raise InputError(
            f"{path}: the channels differ in X0, so they do not start together. To pair their rows as they "
            "are, give --time none and --dt (time='none' and dt= in Python)."
        )
    if file.has_times or choice.time is not None or (dt := steps.pop()) in (None, 1):  # 1 stands for unknown
        return contents
    if dt is None or dt <= 0:
        raise InputError(f"{path}: Delta_X must be above zero. Correct it.")
    return replace(contents, timing=_unrounded(dt, first.cell("Delta_X", used[0])))


def _unrounded(dt: float, written: str) -> Timing:
    """Without an exponent, LabVIEW prints six decimals: 0.000977 for 1/1024, and 0.000333 for 1/3000."""
    if not re.fullmatch(r"\d+[.,]\d{6}", written) or dt <= 0:
        return Timing(dt)
    rates = (rate for rate in _USUAL_RATES if abs(1 / rate - dt) <= _ROUNDING)
    is_round = math.isclose(1 / dt, round(1 / dt))
    likeliest = dt if is_round else next((1 / rate for rate in rates), tidy(dt, _ROUNDING))
    return Timing(likeliest, rounded_from=(dt - _ROUNDING, dt + _ROUNDING))


class _File:
    def __init__(self, path: str, text: str) -> None:
        self.path, self.text = path, text
        self.separator = "," if re.search(r"^Separator.Comma", text[:2000], re.MULTILINE) else "\t"
        self.segments: list[_Segment] = []
        self.has_times = False
        for _, cells in self._scan(self.segments):
            self.has_times = self.has_times or bool(cells[0].strip())
        self.segments = [segment for segment in self.segments if segment.rows]
        if not self.segments:
            raise InputError(f"{path} has no rows of numbers below a line that starts with X_Value.")
        first = self.segments[0]
        self.channels = [
            i
            for i, name in enumerate(first.entries["X_Value"])
            if name not in ("X_Value", "Comment") and first.cell("Samples", i) != "0"
        ]
        if not self.channels:
            raise InputError(f"{path} has no channel with samples.")
        for segment in self.segments:
            self._check(segment)

    def _scan(self, segments: list[_Segment]) -> Iterator[Row]:
        """The rows of data. Each belongs to the last of `segments`, which grows on the way."""
        segments.append(_Segment())
        for number, line in enumerate(lines_of(self.text), 1):
            cells, segment = line.split(self.separator), segments[-1]
            if not filled_width(cells):
                continue
            if cells[0] == "Channels" or (cells[0] == "X_Value" and segment.rows):
                segments.append(segment := _Segment(number))
            if "X_Value" in segment.entries and not re.match(r"[A-Z*]", line):
                segment.rows, segment.first_row = segment.rows + 1, segment.first_row or number
                yield number, cells
            elif segment.rows and re.match("NaN|Inf", line):
                raise InputError(f"{self.path}, line {number}: the time is not a finite number. Correct it.")
            else:
                segment.entries[cells[0]] = cells[: filled_width(cells)]

    def _check(self, segment: _Segment) -> None:
        place, first = f"{self.path}, line {segment.line}", self.segments[0]
        if any(segment.entries.get(key) != first.entries.get(key) for key in ("X_Value", "Y_Unit_Label")):
            raise InputError(f"{place}: this segment has other channels or units. Save it as its own file.")
        for i in self.channels:
            if (dimension := segment.cell("X_Dimension", i)) not in ("", "Time"):
                raise InputError(f"{place}: X is {dimension[:40]!r}, not time. Save the signals themselves.")
        # Under a single header, Samples counts only the first of the blocks that were written.
        if (count := self.number(segment, "Samples", self.channels[0]) or 0) > segment.rows:
            raise InputError(
                f"{place}: the header says Samples = {count:.12g}, but {segment.rows} rows follow. "
                "The file is cut short: fetch it again, or correct Samples."
            )

    def number(self, segment: _Segment, key: str, column: int) -> float | None:
        return self._value(segment.cell(key, column), key)

    def _value(self, cell: str, place: str) -> float | None:
        if not cell:
            return None
        mark = decimal_mark([cell]) or ("," if "," in cell else ".")
        return float(read_numbers([cell], mark, lambda _: f"{self.path}, {place}")[0])

    def rows(self) -> Iterator[Row]:
        """Rows with their record's number. A segment that starts where the last one ended continues it."""
        width, seen = len(self.segments[0].entries["X_Value"]), list[_Segment]()
        recent = deque[list[str]](maxlen=21)
        counts = {segment.line: segment.rows for segment in self.segments}
        record, current, ends_at = 0, None, list[float]()
        for number, cells in self._scan(seen):
            if seen[-1] is not current:
                current = seen[-1]
                start, step = (self.number(current, key, self.channels[0]) or 0 for key in ("X0", "Delta_X"))
                misses = [start - end for end in ends_at]
                if self.has_times and recent:
                    last, now = (self._value(row[0].strip(), "X_Value") or 0 for row in (recent[-1], cells))
                    misses.append(now - last - step)
                record += not any(abs(miss) <= step / 2 for miss in misses)
                likeliest = _unrounded(step, current.cell("Delta_X", self.channels[0])).dt or 0
                ends_at = [start + counts[current.line] * each for each in (step, likeliest)]
            recent.append(cells)
            yield number, [*(cells + [""] * width)[:width], str(record)]
        ends = ["".join(cells[len(recent[-1]) - 1 :][:1]) for cells in recent]
        check_last_number(ends, self.text[-1].isspace(), f"{self.path}, line {number}")
