"""Prints what ranges over a variable or chooses among values: sums, integrals, infima and cases."""

from collections.abc import Callable

from boundcalc.core.formula.binders import Binder, Infimum, Integral, Product, Sum, infinite_sign
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.branches import Cases
from boundcalc.core.formula.declarations import Inlined
from boundcalc.core.formula.nodes import Condition, Expr, Literal, Multiply, walk
from boundcalc.core.formula.parameters import Item
from boundcalc.core.typeset.layout.pieces import LAST_RESORT, Level, Printed, fenced, joined, solid

Print = Callable[[Expr, bool], Printed]

_BREAK_OPERATOR, _BREAK_CONDITION = 30.0, 3.0


def unwrapped(node: Expr) -> Expr:
    """A bound inside a formula, or a formula that only carries conditions, prints as what it holds."""
    return unwrapped(node.formula) if isinstance(node, Bound) or type(node) is Inlined else node


def binder(node: Binder, show: Print, small: bool) -> Printed:
    """The body runs to the next + or -, or to an integral's differential. Else it is in brackets."""
    variable, low, high = (str(show(part, True)) for part in (node.variable, node.low, node.high))
    body = show(node.body, small)
    if body.level == Level.SUM or (isinstance(node, Product) and _may_end_early(node, body)):
        body = fenced(body, small=small)
    if isinstance(node, Integral):
        head = rf"\int_{{{low}}}^{{{high}}}"
        body = joined([body, solid(f"d{variable}")], [(r" \, ", "")], LAST_RESORT, Level.PRODUCT)
    elif isinstance(node, Sum | Product):
        head = rf"\{'sum' if isinstance(node, Sum) else 'prod'}_{{{variable}={low}}}^{{{high}}}"
    else:
        head = _extreme(node, variable, low, high)
    return joined([solid(head), body], [(" ", "")], _BREAK_OPERATOR, Level.OPERATOR)


def _may_end_early(node: Product, body: Printed) -> bool:
    """A last factor or a divisor without the index could be read as standing outside the product."""
    inner = unwrapped(node.body)
    while isinstance(inner, Multiply):
        inner = unwrapped(inner.args[-1])
    return body.level == Level.QUOTIENT or node.variable not in inner.variables


def _extreme(node: Binder, variable: str, low: str, high: str) -> str:
    domain = node.variable.domain
    if domain.integer and not (infinite_sign(node.low) or infinite_sign(node.high)):
        name = "min" if isinstance(node, Infimum) else "max"
        if any(isinstance(part, Item) and part.index is node.variable for part in walk([node.body])):
            return rf"\{name}_{{{low} \le {variable} \le {high}}}"
        return rf"\{name}_{{{variable} \in \{{{low}, \dots, {high}\}}}}"
    opening = "(" if _is_open(node.low, domain.low_open, domain.low_text) else "["
    closing = ")" if _is_open(node.high, domain.high_open, domain.high_text) else "]"
    whole = r"\mathbb{Z} \cap " * domain.integer
    return rf"\{node.word}_{{{variable} \in {whole}{opening}{low}, {high}{closing}}}"


def _is_open(limit: Expr, domain_is_open: bool, end_of_domain: str) -> bool:
    limit = unwrapped(limit)
    touches = isinstance(limit, Literal) and limit.text == end_of_domain
    return bool(infinite_sign(limit)) or (domain_is_open and touches)


def case_rows(
    node: Cases, show: Print, show_condition: Callable[[Condition], Printed]
) -> list[tuple[Printed, Printed]]:
    """Each value, and when it applies."""
    rows = []
    for value, conditions in node.branches:
        joints = [(r" \text{ and } ", r"\text{and } ")] * (len(conditions) - 1)
        when = joined([show_condition(item) for item in conditions], joints, 0, Level.SUM)
        rows.append((show(value, True), when.after(r"\text{if } ", Level.SUM)))
    if node.otherwise is not None:
        rows.append((show(node.otherwise, True), solid(r"\text{otherwise}")))
    return rows


def stacked_cases(rows: list[tuple[Printed, Printed]]) -> Printed:
    body = r", \\ ".join(f"{cell(value)} & {when}" for value, when in rows)
    return solid(rf"\begin{{cases}} {body} \end{{cases}}", Level.OPERATOR)


def running_cases(rows: list[tuple[Printed, Printed]], small: bool) -> Printed:
    """{a if x < 0; b otherwise}, which can break."""
    items = [joined(row, [(r" \ ", "")], _BREAK_CONDITION, Level.SUM) for row in rows]
    marked = [*(item.then(";") for item in items[:-1]), items[-1]]
    return fenced(
        joined(marked, [(r" \ ", "")] * (len(items) - 1), 0, Level.SUM), (r"\{", r"\}"), small=small
    )


def cell(printed: Printed) -> str:
    text = str(printed)
    return "{}" * text.startswith("[") + text  # after \\, a bracket would be read as an option
