"""Text into a header and rows: finding the delimiter, and passing over titles, comments and units."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from boundcalc.core.errors import InputError
from boundcalc.signals._readers.cells import is_missing, is_value
from boundcalc.signals._readers.names import in_seconds, in_si, role_of, split_unit

Row = tuple[int, list[str]]  # a line number from 1, and the cells

MAX_COLUMNS = 10_000
_HEAD = 400  # rows that are studied to find the layout
_COMMENT = re.compile(r"\s*(#(?!N/A|[A-Z/0]+[!?])|%|//)+")
_WORD = re.compile(r'"([^"]*)"|(\S+(?: +[(\[][^)\]]{0,30}[)\]])?)')  # keeps 'time (s)' whole
_TABS_FOR_ALIGNMENT = r"\d\t\t+[-+.\d]|\.\d+ +[-+.\d]"
_COMMON_UNIT = re.compile(r"[kMcmuµ]?(N|N·?m|V|Pa|Hz|rad|[cm]m|m/s(\^?2|²)?)|[mk]A|m|g|deg|°C|%|-")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+(,\d+)?([eE][+-]?\d+)?")


@dataclass(frozen=True)
class Table:
    """`labels` is empty if there is no header. `numeric` lists the columns that hold values.

    `first_rows` are the first of `rows` again, and `title` has the lines above them, apart from the header.
    """

    labels: list[str]
    width: int
    numeric: set[int]
    rows: Iterator[Row]
    first_rows: Sequence[Row] = ()
    title: Sequence[str] = ()
    ends_line: bool = True
    resumes_at: Sequence[int] = ()  # the lines of rows that follow a further header


def split_table(path: str, text: str, delimiter: str | None = None) -> Table:
    if "\0" in text[:4096]:
        raise InputError(f"{path} is not text. Save it as CSV, in UTF-8.")
    delimiter = delimiter or _delimiter(path, text)
    rows = _rows(path, text, delimiter)
    head = [(line, [cell.strip() for cell in cells]) for line, cells in islice(rows, _HEAD)]
    with_values = [cells for _, cells in head if any(map(is_value, cells)) and not _is_comment(cells)]
    if not with_values:
        raise InputError(f"{path} has no rows of numbers. It needs one row for each time step.")
    typical = with_values[len(with_values) // 2 :]
    width = Counter(map(filled_width, typical)).most_common(1)[0][0]
    if width > MAX_COLUMNS:
        raise InputError(
            f"{path} has {width:,} columns, above the limit of {MAX_COLUMNS:,}. "
            "Put one time step in each row."
        )
    counts = Counter(
        i for cells in typical for i, cell in enumerate(cells) if is_value(cell) or is_missing(cell)
    )
    numeric = {i for i, count in counts.items() if 2 * count >= len(typical)}

    labels, header, start = _header(head, width, numeric, delimiter)
    body = (row for row in chain(head[start:], rows) if not _is_comment(row[1]))
    if labels and len(labels) < width:
        raise InputError(
            f"{path}, line {head[min(start, len(head) - 1)][0]}: the header has {len(labels)} names, but the "
            f"rows have {width} values. Name every column; with decimal commas, separate columns by ';'."
        )
    if width == 1 and labels and role_of(labels[0]) == "input" and start + 1 < len(head):
        above, first, second = (line for line, _ in head[start - 1 : start + 2])
        if first - above > second - first:  # in a single column, an empty cell looks like a blank line
            raise InputError(f"{path}, line {first - 1}: the first cell is empty. Fill it or delete the row.")
    first_rows = [row for row in head[start:] if not _is_comment(row[1])]
    skipped = {line for line, _ in head[header:start]} if labels and width > 1 else set()
    numbered = enumerate(islice(lines_of(text), first_rows[0][0] - 1 if first_rows else 0), 1)
    title = ["" if number in skipped else line for number, line in numbered]
    return Table(labels, len(labels) or width, numeric, body, first_rows, title, text[-1].isspace())


def filled_width(cells: list[str]) -> int:
    """The number of cells, without the empty ones that spreadsheets leave at the end."""
    width = len(cells)
    while width and not cells[width - 1].strip():
        width -= 1
    return width


def _is_comment(cells: list[str]) -> bool:
    return bool(_COMMENT.match(cells[0]))


def lines_of(text: str) -> Iterator[str]:
    """One line at a time, so that a large file is not held twice."""
    return map(re.Match.group, re.finditer("^.*$", text, re.MULTILINE))


def _delimiter(path: str, text: str) -> str | None:
    """The character between cells, or None for runs of spaces."""
    if declared := re.match(r'"?sep=(.)', text):
        return declared[1]
    lines = list(islice((line for line in lines_of(text) if line.strip()), _HEAD))
    bare = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in lines if not _COMMENT.match(line)]
    numbered = [line for line in bare if re.search(r"\d|^x\b", line)]
    typical = numbered[len(numbered) // 2 :]

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in typical) > len(typical)

    for delimiter in ";|":
        if mostly(re.escape(delimiter)):
            return delimiter
    if mostly(r"[^,]\t"):
        return None if mostly(_TABS_FOR_ALIGNMENT) else "\t"
    if not mostly(","):
        return "," if mostly("^x$") else None  # one quoted column
    if all(_DECIMAL_COMMA.fullmatch(word) for line in typical for word in line.split()):
        words = [line for line in bare if re.search("[a-df-zA-DF-Z]", line)]
        if len(typical[0].split()) > 1 or (words and "," not in words[-1]):
            return None
        if not words:
            raise InputError(
                f"{path} is ambiguous: {typical[0][:40]!r} may be two columns, or one with a decimal comma. "
                "Add a first line that names the columns, such as 'u' or 't,u'."
            )
    return ","


def _rows(path: str, text: str, delimiter: str | None) -> Iterator[Row]:
    """The rows that are not blank."""
    if delimiter is None:
        for number, line in enumerate(lines_of(text), 1):
            cells = _words(line) if '"' in line or "(" in line or "[" in line else line.split()
            if "".join(cells).strip():
                yield number, cells
        return
    reader = csv.reader(lines_of(text), delimiter=delimiter, skipinitialspace=delimiter != " ")
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Look for an unclosed quote.") from error


def _words(line: str) -> list[str]:
    return [quoted or word for quoted, word in _WORD.findall(line)]


def _header(
    head: list[Row], width: int, numeric: set[int], delimiter: str | None
) -> tuple[list[str], int, int]:
    """The columns' labels, and the indices in `head` of their row and of the first row of data."""
    rows = [cells for _, cells in head]
    complete = (i for i, cells in enumerate(rows) if not _is_comment(cells) and _is_complete(cells, numeric))
    above = [_as_labels(cells, width, delimiter) for cells in rows[: next(complete, len(rows))]]

    if rows[0][0] == "TOA5" and len(rows) > 4:  # Campbell's loggers: station, names, units, processing
        return _with_units(rows[1], ["" if unit in ("TS", "RN") else unit for unit in rows[2]]), 0, 4

    def could_be_header(i: int) -> bool:
        labels = above[i]
        # Between spaces, a title or a comment falls into words, which may well include 'time'.
        fits = len(labels) == width or (len(labels) > 1 and delimiter and not _is_comment(rows[i]))
        has_values = any(is_value(label) or is_missing(label) for label in labels)
        return bool(fits) and not has_values and not _are_units(labels, above[i - 1] if i else [])

    headers = [i for i in range(len(above)) if could_be_header(i)]
    if recognised := [i for i in headers if any(map(role_of, above[i]))]:
        index = recognised[-1]
        start = index + 1  # from here on nothing is passed over, so a damaged first row is reported
    else:
        start = next((i for i in range(len(above)) if _begins_like_data(rows[i], numeric)), len(above))
        plausible = [i for i in headers if i < start and len(above[i]) >= width]
        plausible = [i for i in plausible if width == 1 or not _is_comment(rows[i])]
        if not plausible:
            return [], start, start
        index = plausible[-1]
        start = next((i for i in range(index + 1, start) if _is_damaged_data(rows[i], numeric)), start)

    labels = above[index]
    if index + 1 < len(above) and _are_units(above[index + 1], labels):
        labels, start = _with_units(labels, above[index + 1]), max(start, index + 2)
    return labels, index, start


def _with_units(labels: list[str], cells: list[str]) -> list[str]:
    units = [unit.strip("()[]") for unit in cells] + [""] * len(labels)
    return [
        label if unit in ("", "-") or split_unit(label)[1] else f"{label} ({unit})"
        for label, unit in zip(labels, units, strict=False)
    ]


def _is_complete(cells: list[str], numeric: set[int]) -> bool:
    return all(i < len(cells) and is_value(cells[i]) for i in numeric)


def _begins_like_data(cells: list[str], numeric: set[int]) -> bool:
    """Titles and settings such as 'rate,100' begin with a word; a damaged row of data does not."""
    first = next((cell for cell in cells[min(numeric, default=0) :] if cell), "")
    return not _is_comment(cells) and bool(re.match(r"[+-]?[.,]?\d", first) or is_missing(first))


def _is_damaged_data(cells: list[str], numeric: set[int]) -> bool:
    """Such as '<0.1,2' or 'about 3,4', which is to be reported, not passed over as a setting."""
    own = [cells[i] for i in sorted(numeric) if i < len(cells)]
    whole = len(own) == len(numeric) > 1 and all(map(is_value, own[1:])) and not _is_comment(cells)
    return whole and bool(re.search(r"(?<![\w.])\d", own[0]))


def _as_labels(cells: list[str], width: int, delimiter: str | None) -> list[str]:
    first, *others = cells[: filled_width(cells)]
    if comment := _COMMENT.match(first):  # a header may be written '# t u y'
        first = first[comment.end() :].strip()
    labels = [first, *others] if first or delimiter else others
    if len(labels) == 1 < width:  # the header may be divided in another way than the rows
        for names in (_words(first), re.split(r" *[,;\t] *", first)):
            if len(names) == width and all(role_of(name) or split_unit(name)[1] for name in names):
                return names
    return [" ".join(labels)] if width == 1 and not delimiter else labels


def _are_units(cells: list[str], labels: list[str]) -> bool:
    """Whether a row gives the units of the labels above it."""
    if any(map(is_value, cells)) or not any(cells):
        return False
    if len(cells) > 1 and set(cells) == {"-"}:
        return True
    if any(in_seconds(cell) and role_of(label) == "time" for cell, label in zip(cells, labels, strict=False)):
        return True
    has_one = any(cell.strip("-") for cell in cells)
    if has_one and 1 < len(cells) <= len(labels) and all(map(_COMMON_UNIT.fullmatch, filter(None, cells))):
        return all(labels) and not any(map(is_value, labels))
    return all(re.fullmatch(r"[(\[].*[)\]]", cell) or in_si(cell) for cell in cells if cell)
