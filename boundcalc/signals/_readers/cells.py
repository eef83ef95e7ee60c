"""Numbers and clock times, as spreadsheets and instruments write them."""

import re
import warnings
from collections.abc import Callable, Iterable, Sequence
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from boundcalc.core.errors import InputError

NUMBER = r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eEdD][+-]?\d++)?"

_NUMBER_LIKE = re.compile(r"[+-]?[.,]?\d[\d.,' ]*+(?:[eEdD][+-]?\d+)?")
_WRITTEN = re.compile(r"[+-]?(?=[.,]?\d)\d*(?:[.,](?P<decimals>\d*))?(?:[eEdD][+-]?(?P<exponent>\d+))?")
_CLOCK = re.compile(r"(\d{4}-\d\d-\d\d[T ])?\d{1,3}:\d\d(:\d\d)?([.,]\d+)?(Z|[+-]\d\d:?\d\d)?")
_MISSING = re.compile(r"[+-]?(nan|inf|infinity)|n/?a|null|none|#[a-z/0]+[!?]|#n/a|[-?]+", re.IGNORECASE)
_EITHER_MARK = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is a thousand in some countries
_WITH_MARK = {
    mark: re.compile(rf"[+-]?([1-9]\d{{0,2}}([{group}' ]\d{{3}})+|\d*+)([{mark}]\d*+)?([eEdD][+-]?\d+)?")
    for mark, group in (".,", ",.")
}
_LOOKALIKES = {
    "\u2212": "-",
    "\u2013": "-",
    "\xa0": " ",
    "\u202f": " ",
    "\u2019": "'",
    "\x1a": "",
    "\ufeff": "",
}


def plain(text: str) -> str:
    """`text` with one kind of line end, minus sign and space."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    for lookalike, character in _LOOKALIKES.items():
        text = text.replace(lookalike, character)
    return text


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a clock time, rather than a word."""
    return bool(_NUMBER_LIKE.fullmatch(cell) or _CLOCK.fullmatch(cell))


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(cell))


def decimal_mark(cells: Iterable[str]) -> str | None:
    """'.' or ',', from the first number that can be read in only one way."""
    for cell in cells:
        if ("." in cell or "," in cell) and not _EITHER_MARK.fullmatch(cell := cell.strip()):
            for mark, pattern in _WITH_MARK.items():
                if pattern.fullmatch(cell):
                    return mark
    return None


def read_numbers(
    cells: Sequence[str], mark: str | None, place: Callable[[int], str], *, keep_gaps: bool = False
) -> NDArray[np.float64]:
    """A column of finite numbers. `mark` is the file's decimal mark, if it has shown one."""
    joined = "\n".join(cells)
    if "_" not in joined and ("." if mark == "," else ",") not in joined:
        try:
            values = np.array(joined.replace(",", ".").split("\n") if mark == "," else cells, dtype=float)
        except ValueError:
            pass
        else:
            if len(values) == len(cells) and np.isfinite(values).all():
                return values
    return np.array(
        [
            np.nan if keep_gaps and (not cell or is_missing(cell)) else _number(cell, mark, place, row)
            for row, cell in enumerate(map(str.strip, cells))
        ]
    )


def _number(cell: str, mark: str | None, place: Callable[[int], str], row: int) -> float:
    if mark is None and "," in cell and _EITHER_MARK.fullmatch(cell):
        raise InputError(
            f"{place(row)}: {cell!r} is ambiguous, since its comma may mark decimals or thousands. "
            "Save the file with decimal points and without thousands separators."
        )
    if is_value(cell) and _WITH_MARK[mark or "."].fullmatch(cell):
        digits = re.sub(r"[.' ]" if mark == "," else r"[,' ]", "", cell)
        value = float(digits.replace(",", ".").lower().replace("d", "e"))
        if np.isfinite(value):
            return value
    if not cell or is_missing(cell):
        found = f"the value is {cell}, not a finite number" if cell else "the cell is empty"
        raise InputError(f"{place(row)}: {found}. Fill the gap, or leave it out with --rows.")
    if mark and _NUMBER_LIKE.fullmatch(cell) and ("." if mark == "," else ",") in cell:
        raise InputError(
            f"{place(row)}: cannot read {cell[:40]!r}, since other numbers here have {mark!r} as their "
            "decimal mark. Use one mark throughout."
        )
    raise InputError(f"{place(row)}: {cell[:40]!r} is not a finite number. Correct it or remove the row.")


def check_last_number(cells: Sequence[str], ends_line: bool, place: str) -> None:
    """A copy that stopped early can end in half a number, and one without its exponent is far too large.

    `cells` are a signal's last values, as written. `ends_line` says that a line end follows them.
    """
    found = [_WRITTEN.fullmatch(cell.strip()) for cell in cells[-21:]]
    before, last = [match for match in found[:-1] if match], found[-1]
    if not before or last is None:
        return
    *sizes, size = (abs(float(re.sub("[dD]", "e", m[0].replace(",", ".")))) for m in (*before, last))
    exponents, own = [len(match["exponent"] or "") for match in before], len(last["exponent"] or "")
    leaps = size > 100 * max(sizes) and any(exponents)
    if own:
        lost = own == 1 and min(filter(None, exponents), default=0) > 1 and (all(exponents) or leaps)
    else:
        lost = size >= 0.1 and (leaps or (all(exponents) and len(before) > 1))
    message = f"{place}: the last value, {last[0]}, is written shorter than earlier ones ({before[-1][0]})."
    if lost and not ends_line:
        raise InputError(
            f"{message} The file seems cut short: fetch it again or, if it is whole, end its last line."
        )
    decimals = {len(match["decimals"] or "") for match in before}
    shorter = len(before) > 4 and len(decimals) == 1 and len(last["decimals"] or "") < min(decimals)
    if (lost and leaps and all(exponents) and len(before) > 1) or (shorter and not ends_line and not own):
        warnings.warn(f"{message} The file may be cut short.", stacklevel=2)


def is_clock(cell: str) -> bool:
    return bool(_CLOCK.fullmatch(cell.strip()))


def clock_origin(cell: str) -> float:
    """Seconds since 1970, or since midnight for a time without a date."""
    if "-" not in (cell := cell.strip()):
        return float(read_clock([cell], re.sub(r"\d", "0", cell), str)[0])
    moment = datetime.fromisoformat(cell)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def read_clock(cells: Sequence[str], origin: str, place: Callable[[int], str]) -> NDArray[np.float64]:
    """Seconds since `origin`, from ISO 8601 timestamps or from [h:]mm:ss times."""

    def since(cell: str, start: str) -> float:
        if not _CLOCK.fullmatch(cell) or (cell.count(":") == 1 and not re.search("[-.,]", cell)):
            raise ValueError  # 12:30 may be hours and minutes, or minutes and seconds
        if "-" in start:
            return (datetime.fromisoformat(cell) - datetime.fromisoformat(start)).total_seconds()
        now, then = ([float(part) for part in text.replace(",", ".").split(":")] for text in (cell, start))
        return sum(
            (a - b) * 60**power for power, (a, b) in enumerate(zip(now[::-1], then[::-1], strict=True))
        )

    seconds = np.empty(len(cells))
    for row, cell in enumerate(cells):
        try:
            seconds[row] = since(cell.strip(), origin.strip())
        except (ValueError, TypeError):
            raise InputError(
                f"{place(row)}: cannot read the time {cell[:40]!r}. Write every time in seconds, "
                "or as 12:30:00.01, or as 2024-01-31T12:30:00.01."
            ) from None
    return seconds
