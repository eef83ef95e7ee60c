"""The built-in statements, by theory and by id, and how their checks ended."""

import functools
import importlib
import json
from importlib import resources

from boundcalc.core.errors import InputError, closest
from boundcalc.core.formula.bounds import Bound, statements_in

THEORIES = ("oscillator", "sharp", "learning", "stable", "chen_fliess", "textbook", "bartlett")


def statements(*theories: str) -> list[Bound]:
    """The statements of these theories, or of all."""
    for name in theories:
        if name not in THEORIES:
            raise InputError(f"there is no theory {name[:60]!r}. Choose from {', '.join(THEORIES)}.")
    modules = [importlib.import_module(f"boundcalc.theories.{name}") for name in theories or THEORIES]
    return [statement for module in modules for statement in statements_in(module)]


def find(id: str) -> Bound:
    """The statement with this id, such as "oscillator.theorem1"."""
    theory = id.partition(".")[0]
    for statement in statements(theory) if theory in THEORIES else ():
        if statement.id == id:
            return statement
    ids = [statement.id for statement in statements()]
    guess = next((known for known in ids if known.partition(".")[2] == id), None)
    guess = guess or closest(id, ids if "." in id else [*THEORIES, *ids])
    hint = f"Did you mean {guess!r}?" if guess and id not in THEORIES else "`boundcalc list` shows the ids."
    raise InputError(f"there is no statement {id[:60]!r}. {hint}")


@functools.cache
def _verdicts() -> dict[str, str]:
    return json.loads(resources.files("boundcalc").joinpath("verdicts.json").read_bytes())


def verdict(statement: Bound) -> str:
    """What was done to a statement: "unchecked", "not refuted", "refuted" or "proved". It runs no search.

    Only the built-in object itself has a record: a copy made by `where`, or a namesake, is unchecked.
    """
    recorded = _verdicts().get(statement.id)
    return recorded.replace("_", " ") if recorded and find(statement.id) is statement else "unchecked"


def claim(statement: Bound) -> str:
    """The standing, in words that cannot be taken for the result of a check."""
    return "claimed true" if statement.standing == "holds" else statement.standing
