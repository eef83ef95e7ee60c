"""Formulas as plain text, for terminals and error messages."""

import math
import re

from boundcalc.core.formula.binders import Binder, Infinity, Variable
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.branches import Cases
from boundcalc.core.formula.calls import Call
from boundcalc.core.formula.declarations import Declaration, Order
from boundcalc.core.formula.matrices import ENTRY, IDENTITY, MATRIX
from boundcalc.core.formula.nodes import Add, Divide, Expr, Literal, Multiply, Negate, Power, unknown_kind
from boundcalc.core.formula.parameters import Item, Named
from boundcalc.core.formula.sentences import plain_math

_SUM, _PRODUCT, _POWER, _ATOM = range(4)


def formula_text(node: Expr) -> str:
    """Named quantities appear by name; a bound inside a formula appears as its right side."""
    return _render(node)[0]


def lhs_text(statement: Declaration) -> str:
    """The left side, for a terminal."""
    if not isinstance(statement, Bound):
        return statement.id
    return formula_text(statement.lhs) if isinstance(statement.lhs, Expr) else plain_math(statement.lhs)


def factor_text(node: Expr) -> str:
    """In brackets unless it is one symbol or one call."""
    return _at_least(_ATOM, node)


def _at_least(level: int, node: Expr) -> str:
    text, own = _render(node)
    return text if own >= level else f"({text})"


def _render(node: Expr) -> tuple[str, int]:
    match node:
        case Named() | Variable():
            return node.name, _ATOM
        case Literal():
            return node.text, _PRODUCT if re.search(r"[/*]", node.text) else _ATOM
        case Add(args=[first, *rest]):
            return formula_text(first) + "".join(map(_signed, rest)), _SUM
        case Negate(args=[operand]):
            return "-" + _at_least(_PRODUCT, operand), _SUM
        case Multiply():
            return "*".join(_at_least(_POWER, factor) for factor in node.args), _PRODUCT
        case Divide(args=[top, bottom]):
            return f"{_at_least(_PRODUCT, top)}/{_at_least(_POWER, bottom)}", _PRODUCT
        case Power(args=[base, exponent]):
            return f"{_at_least(_ATOM, base)}^{_at_least(_ATOM, exponent)}", _POWER
        case Call():
            return _call(node), _ATOM
        case Item():
            return f"{node.of.name}[{formula_text(node.index)}]", _ATOM
        case Infinity():
            return "oo", _ATOM
        case Binder():
            body, low, high = map(formula_text, node.args)
            return f"{node.word}({body}, ({node.variable.name}, {low}, {high}))", _ATOM
        case Cases():
            lines = [
                f"{formula_text(value)} if {' and '.join(map(repr, tests))}" for value, tests in node.branches
            ]
            lines += [f"{formula_text(node.otherwise)} otherwise"] if node.otherwise else []
            return f"cases({'; '.join(lines)})", _ATOM
        case Order():
            return f"O{'~' * node.logarithms}({formula_text(node.inner)})", _ATOM
        case Declaration():
            return _render(node.formula)
    raise unknown_kind(node)


def _signed(term: Expr) -> str:
    if isinstance(term, Negate):
        return " - " + _at_least(_PRODUCT, term.args[0])
    return " + " + _at_least(_PRODUCT, term)


def _call(node: Call) -> str:
    args = [formula_text(arg) for arg in node.args]
    if node.function is ENTRY:
        return f"{_at_least(_ATOM, node.args[0])}[{args[1]}, {args[2]}]"
    if node.function is IDENTITY:
        return "I"
    if node.function is MATRIX:
        size = math.isqrt(len(args))
        return "[" + "; ".join(", ".join(args[i : i + size]) for i in range(0, len(args), size)) + "]"
    return f"{node.function.name}({', '.join(args)})" if args else node.function.name
