"""Puts formulas in place of names."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

from boundcalc.core.errors import InputError, hint
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.chance import pay_for
from boundcalc.core.formula.declarations import Definition, Inlined, parts, parts_and_sides
from boundcalc.core.formula.known import conditions_for
from boundcalc.core.formula.nodes import Condition, Expr, Literal, Negate, as_formula, walk
from boundcalc.core.formula.parameters import ListParam, Named
from boundcalc.core.formula.text import formula_text

Root = TypeVar("Root", bound=Expr)


def rewritten(
    root: Expr,
    replacement: Callable[[Expr], Expr | None],
    finished: Callable[[Expr, Expr], Expr] = lambda node, twin: twin,
) -> dict[Expr, Expr]:
    """What becomes of each node, where `replacement` gives a new one or None. What is untouched is shared.

    `finished` has the last word on each node that was rebuilt around a change.
    """
    new: dict[Expr, Expr] = {}

    def below(node: Expr) -> list[Expr]:
        if (other := replacement(node)) is None:
            return parts_and_sides(node)
        new[node] = other
        return []

    for node in walk([root], below):
        if node not in new:
            untouched = all(new[part] is part for part in parts_and_sides(node))
            new[node] = node if untouched else finished(node, node.rebuilt(new.__getitem__))
    return new


def substituted(root: Root, values: Mapping[str, Any]) -> Root:
    """Implements `Expr.where`. The new formulas are taken as they are, not rewritten in turn."""
    formulas = {name: as_formula(value) for name, value in values.items()}
    names = {
        node.name for node in walk([root], parts_and_sides) if isinstance(node, Named) and not node.variables
    }
    if unused := sorted(formulas.keys() - names):
        raise InputError(
            f"where: the formula does not use {', '.join(unused)}. {hint(unused[0], names)}".rstrip()
        )
    mentioned = {node.name for node in walk(formulas.values(), parts) if isinstance(node, Named)}

    def is_replaced(node: Expr) -> bool:
        return isinstance(node, Named) and node.name in formulas and not node.variables

    def replacement(node: Expr) -> Expr | None:
        if isinstance(node, Named) and is_replaced(node):
            return _in_place_of(node, formulas[node.name], node.name in mentioned)
        return None

    new = rewritten(root, replacement)
    replaced: dict[Expr, set[Named]] = {}  # below each node
    for node in walk([root], lambda node: () if is_replaced(node) else parts_and_sides(node)):
        if isinstance(node, Named) and is_replaced(node):
            replaced[node] = {node}
            continue
        replaced[node] = set().union(*(replaced[part] for part in parts_and_sides(node)))
        if isinstance(twin := new[node], Bound):
            for name, old in sorted({old.name: old for old in replaced[node]}.items()):
                _mark(twin, old, formulas[name])
            pay_for(twin, (formulas[old.name] for old in replaced[node]))
    return cast(Root, new[root])


def check_fit(old: Named, formula: Expr, caller: str) -> list[Condition]:
    """Refuse a formula that cannot stand for `old`, and return the conditions on which it can."""
    if isinstance(formula, ListParam):
        if not isinstance(old, ListParam) or conditions_for(formula[1], old.domain, ""):
            raise InputError(
                f"{caller}: {old.name} must be {old.domain}, which the list {formula.name} is not."
            )
        return []
    if formula.shape != old.shape:
        raise InputError(f"{caller}: {old.name} and {formula_text(formula)} are not of one size.")
    if isinstance(formula.args[0] if isinstance(formula, Negate) else formula, Literal):
        old.read(formula_text(formula))
    return [] if old.shape else conditions_for(formula, old.domain, f"{old.name} must be {old.domain}")


def _in_place_of(old: Named, formula: Expr, name_is_taken: bool) -> Expr:
    conditions = check_fit(old, formula, "where")
    if isinstance(formula, ListParam):
        return formula
    if not name_is_taken:
        formula = Definition(old.name, formula, old.description, old.symbol, old.domain, conditions)
        conditions = []
    if isinstance(formula, Definition) and formula.name == old.name:
        formula = copy.copy(formula)
        formula.replaces = old
    return Inlined(formula, conditions) if conditions else formula


def _mark(twin: Bound, old: Named, formula: Expr) -> None:
    """Fixing a parameter only narrows a statement. Redefining a derived quantity may make it false."""
    if formula.structure == old.structure:
        return
    if not (isinstance(formula, Named) and formula.name == old.name):
        twin.changes += (f"{old.name} = {formula_text(formula)}",)
    elif isinstance(formula, Definition):
        twin.changes += (repr(formula),)
    elif isinstance(old, Definition):
        twin.changes += (f"{old.name} is an input",)
    if isinstance(old, Definition):
        twin.assuming += (f"What stands in place of {old.label} is valid for it; its formula was not used.",)
