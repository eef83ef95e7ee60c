"""Text files. Their first lines tell the format, since records are often saved under another extension."""

import re
import warnings
from dataclasses import replace

from boundcalc.core.errors import InputError
from boundcalc.core.files import text_and_encoding
from boundcalc.signals._readers.cells import plain
from boundcalc.signals._readers.contents import Choice, Contents
from boundcalc.signals._readers.esm import is_esm, read_esm
from boundcalc.signals._readers.knet import is_knet, read_knet
from boundcalc.signals._readers.labview import is_labview, read_labview
from boundcalc.signals._readers.peer import is_peer, read_peer
from boundcalc.signals._readers.rows import split_table
from boundcalc.signals._readers.table import read_table
from boundcalc.signals._readers.wrapped import is_wrapped, read_wrapped

MAX_BYTES = 2_000_000_000
_RECORDS = ((is_esm, read_esm), (is_knet, read_knet), (is_peer, read_peer))
# Any letter above ASCII may stand for another. The signs in units are taken at their word.
_DEPENDS_ON_CODE_PAGE = re.compile(r"\w{0,20}[^\0-\x7f°²µ±·]\w{0,20}")


def read_text_file(path: str, choice: Choice) -> Contents:
    if choice.layout not in (None, "wrapped"):
        raise InputError(
            f"in {path}, time runs down the rows. The only other layout of a text file is 'wrapped', "
            "for one signal that runs along them."
        )
    text = _text(path, choice.encoding)
    if is_labview(text):
        return read_labview(path, text, choice)
    otherwise = read_peer if path.lower().endswith(".at2") else read_wrapped if choice.layout else None
    if reader := next((read for recognises, read in _RECORDS if recognises(text)), otherwise):
        if replace(choice, layout=None) != Choice():
            raise InputError(
                f"{path} holds one signal, so there are no columns to choose. Pass only its path."
            )
        return reader(path, text)
    try:
        return read_table(path, split_table(path, text), choice)
    except InputError:
        if choice != Choice() or not is_wrapped(text):
            raise
    return read_wrapped(path, text)


def _text(path: str, encoding: str | None) -> str:
    text, used = text_and_encoding(path, max_bytes=MAX_BYTES, encoding=encoding)
    text = plain(text)
    if not encoding and used == "cp1252" and (word := _DEPENDS_ON_CODE_PAGE.search(text, 0, 10_000)):
        warnings.warn(
            f"{path} does not state its code page, so it is read as Western text, which gives {word[0]!r}. "
            "Give --encoding (encoding= in Python): cp1252 if that is right, or another such as cp1251.",
            stacklevel=3,
        )
    return text
