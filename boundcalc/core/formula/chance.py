"""The probability with which a statement holds: its own, or by a union bound that of the bounds in it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from boundcalc.core.formula.binders import Binder, Sum, Variable
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.declarations import Declaration, parts
from boundcalc.core.formula.nodes import Add, Expr, Literal, Negate, walk
from boundcalc.core.formula.sentences import mentions


@dataclass(frozen=True)
class Chance:
    probability: Expr
    words: str  # what follows it in a sentence, with the space or comma before


def _failures_of(probability: Expr) -> list[Expr]:
    """Of 1 - a - b, a and b."""
    first, *rest = probability.args if isinstance(probability, Add) else [probability]
    if rest and isinstance(first, Literal) and first.text == "1" and all(type(t) is Negate for t in rest):
        return [term.args[0] for term in rest]
    return [1 - probability]


def _varies(node: Expr, variable: Variable) -> bool:
    """Whether each value of the variable makes it another claim, if only by its left side."""
    if not isinstance(node, Bound):
        return variable in node.variables
    in_words = isinstance(node.lhs, str) and mentions(node.lhs, variable.name, variable.symbol)
    return in_words or any(variable in root.variables for root in node._roots())


def _events(roots: Iterable[Expr]) -> tuple[list[Expr], list[str]]:
    """The chance of each way in which these can fail, and what no union bound can cover."""
    roots = list(roots)
    failures: dict[Expr, dict[object, tuple[Expr, tuple[Expr, ...]]]] = {}  # with what each belongs to
    provisos: dict[str, None] = {}

    def stated(node: Expr) -> Expr | None:
        return node.stated_probability if isinstance(node, Bound) else None

    for node in walk(roots, lambda node: () if stated(node) else parts(node)):
        if isinstance(node, Bound) and (own := stated(node)):
            claim = node.structure, own.structure, getattr(node.lhs, "structure", node.lhs)
            failures[node] = {
                (claim, place): (failure, (node,)) for place, failure in enumerate(_failures_of(own))
            }
            provisos |= dict.fromkeys(node.provisos)
            continue
        found = failures[node] = {key: item for part in parts(node) for key, item in failures[part].items()}
        if not isinstance(node, Binder):
            continue
        for key, (failure, owners) in list(found.items()):
            if not any(_varies(owner, node.variable) for owner in owners):
                continue
            if node.variable.domain.integer:
                failure = Sum(failure, node.variable, node.low, node.high)
            else:
                provisos[f"the bound inside holds for every {node.variable.name} at once"] = None
            del found[key]
            found[key, node.structure] = failure, (*owners, node)
    merged = {key: failure for root in roots for key, (failure, _) in failures[root].items()}
    return list(merged.values()), list(provisos)


def _less(failures: list[Expr]) -> Expr:
    counts = Counter(failure.structure for failure in failures)
    distinct = {failure.structure: failure for failure in failures}
    return Add([Literal("1"), *(-(counts[key] * failure) for key, failure in distinct.items())])


def chance_of(statement: Declaration) -> Chance | None:
    """None if it holds for certain."""
    failures, provisos = _events([statement])
    words = f", provided that {' and '.join(provisos)}" * bool(provisos)
    if isinstance(statement, Bound) and statement.stated_probability:
        joint = " " if statement.scope.startswith("over ") else ", "
        return Chance(statement.stated_probability, (statement.scope and joint + statement.scope) + words)
    return Chance(_less(failures), words) if failures else None


def pay_for(bound: Bound, formulas: Iterable[Expr]) -> None:
    """A stated probability does not cover formulas that are put in later, so their failures count too."""
    if not bound.stated_probability:
        return
    failures, provisos = _events(formulas)
    if failures:
        bound.stated_probability = _less(_failures_of(bound.stated_probability) + failures)
        bound.provisos = tuple(dict.fromkeys([*bound.provisos, *provisos]))


def may_fail(formula: Expr) -> bool:
    return bool(_events([formula])[0])
