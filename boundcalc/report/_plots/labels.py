"""Symbols and titles for plots."""

import functools
import textwrap

from matplotlib.mathtext import MathTextParser

from boundcalc.core.figures import literal
from boundcalc.core.formula.bounds import FLAWS
from boundcalc.core.formula.declarations import Declaration
from boundcalc.core.formula.parameters import Named
from boundcalc.core.typeset.layout.metrics import measure
from boundcalc.core.typeset.passage import left_side
from boundcalc.core.typeset.printer import Printer
from boundcalc.core.typeset.symbols import symbol_of


@functools.lru_cache(256)
def math_or(latex: str, otherwise: str) -> str:
    """The formula, if it is short and within the part of LaTeX that matplotlib reads."""
    label = f"${latex}$"
    try:
        MathTextParser("path").parse(label)
    except ValueError:
        return literal(otherwise)
    return label if measure(latex).width < 150 else literal(otherwise)


def symbol_label(named: Named) -> str:
    return math_or(symbol_of(named), named.name)


def axis_label(named: Named) -> str:
    return symbol_label(named) + f", {literal(textwrap.shorten(named.description, 60))}" * bool(
        named.description
    )


def subject(statement: Declaration) -> str:
    return math_or(str(left_side(statement, Printer())), "the left side")


def title(statement: Declaration, note: str = "") -> str:
    standing = getattr(statement, "standing", "")
    flaw = f" ({standing})" * (standing in FLAWS)
    about = note or statement.description
    return literal(textwrap.fill(f"{statement.id}{flaw}{': ' * bool(about)}{about}", 75, max_lines=2))
