"""Reading and writing users' files: atomic writes, tolerant text, versioned JSON."""

import codecs
import errno
import json
import os
import re
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from boundcalc.core.errors import InputError

PathLike = str | os.PathLike[str]

MARKDOWN = (".md", ".markdown", ".qmd", ".rmd", ".txt")
MANUSCRIPTS = (".tex", ".ltx", *MARKDOWN)

_FIXES: dict[int | None, str] = {
    errno.ENOSPC: " Free some space, or write to another disk.",
    errno.EACCES: " If another program has it open, close it there.",
}

# A header has too few letters to tell code pages apart: given more, detectors read m/s² as Cyrillic or Thai.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "cp1252")


def check_writable(path: PathLike) -> Path:
    """Refuse a destination that cannot be written. Call it before long work, too."""
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder. Give the name of a file.")
    if not target.parent.is_dir():
        raise InputError(
            f"cannot write {target}: the folder {target.parent} does not exist. Create it first."
        )
    if not (os.access(target.parent, os.W_OK) or target.is_char_device()):
        raise InputError(f"cannot write {target}: the folder {target.parent} is read-only. Choose another.")
    return target


def check_dataset_name(path: PathLike) -> None:
    """Refuse a name under which `load` would take a dataset for something else."""
    target = Path(path)
    if target.suffix.lower() not in (".npz", ".mat", ".csv") and not (
        target.is_char_device() or target.is_fifo()
    ):
        raise InputError(f"cannot write a dataset to {path}. Give a name that ends in .npz, .mat or .csv.")


def file_stem(id: str) -> str:
    """A statement's id as the start of a file's name."""
    return re.sub(r"[^\w.-]", "_", id)


def make_folder(path: PathLike) -> Path:
    """Create a folder for output, with its parents, unless it is there."""
    try:
        Path(path).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot create the folder {path}: {error.strerror}. Choose another.") from error
    return Path(path)


@contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` only if the block succeeds."""
    target = check_writable(path)
    try:
        if target.is_char_device() or target.is_fifo():
            yield target  # renaming would replace the device itself
            return
        target = target.resolve()  # write through a link, as open() would
        scratch = target.with_name(f".partial-{uuid.uuid4().hex[:12]}{target.suffix}")
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            _replace(scratch, target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"cannot write {path}: {error.strerror or error}.{_FIXES.get(error.errno, '')}"
        ) from error


def _replace(scratch: Path, target: Path) -> None:
    """Windows refuses while another process has the target open, so give a reader two seconds to finish."""
    for attempt in range(8):
        with suppress(PermissionError):
            scratch.replace(target)
            return
        time.sleep(0.008 * 2**attempt)
    scratch.replace(target)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(text.encode())


def read_text(path: PathLike, *, max_bytes: int) -> str:
    """Read text as editors save it: UTF-8, UTF-16 with a byte-order mark or Windows-1252."""
    return text_and_encoding(path, max_bytes=max_bytes)[0]


def text_and_encoding(path: PathLike, *, max_bytes: int, encoding: str | None = None) -> tuple[str, str]:
    """As `read_text` unless an encoding is given, with Python's name for the one that was used."""
    import chardet  # slow to load

    try:
        with Path(path).open("rb") as file:
            # read() sets aside all that it is asked for. A pipe has no size.
            raw = file.read(min(os.fstat(file.fileno()).st_size or max_bytes, max_bytes) + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}. Check the path.") from error
    if len(raw) > max_bytes:
        raise InputError(f"{path} is larger than the limit of {max_bytes:,} bytes for this kind of file.")
    encoding = encoding or chardet.detect(raw, max_bytes=max_bytes, include_encodings=_ENCODINGS)["encoding"]
    try:
        encoding = codecs.lookup(encoding or "cp1252").name  # binary data has no encoding
        return raw.decode(encoding, errors="replace"), encoding
    except LookupError:
        raise InputError(f"{encoding!r} is not the name of an encoding. Give one such as cp1251.") from None


def write_document(path: PathLike, kind: str, version: int, body: Mapping[str, Any]) -> None:
    """Write one of our JSON formats, marked with its kind and version."""
    document = {"format": f"boundcalc.{kind}", "version": version, **body}
    write_text(path, json.dumps(document, indent=1, allow_nan=False) + "\n")


def read_document(path: PathLike, kind: str, version: int, *, max_bytes: int) -> dict[str, Any]:
    """Read one of our JSON formats at any version up to `version`."""
    text = read_text(path, max_bytes=max_bytes)
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not a {kind} file: it is not valid JSON ({error}).") from error
    if not isinstance(document, dict) or document.get("format") != f"boundcalc.{kind}":
        raise InputError(f'{path} is not a {kind} file: it lacks "format": "boundcalc.{kind}".')
    check_version(path, kind, document.get("version"), version)
    return document


def check_version(path: PathLike, kind: str, found: object, newest: int) -> None:
    """Refuse a file whose format version this release does not know."""
    if type(found) is not int or found < 1:
        raise InputError(f"{path} is damaged: its {kind} format version is {found!r}, not a whole number.")
    if found > newest:
        raise InputError(
            f"{path} has {kind} format version {found}, and this boundcalc reads up to {newest}. "
            "Upgrade boundcalc."
        )


def csv_text(cell: str) -> str:
    """Text that a spreadsheet shows as text, and does not run as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
