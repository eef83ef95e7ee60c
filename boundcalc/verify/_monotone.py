"""Proves that a bound moves one way with a parameter."""

from collections.abc import Mapping
from typing import Any, Literal

from boundcalc.core.errors import InputError, check_choice
from boundcalc.core.evaluate.inputs import read_values, symbol_named
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.declarations import Declaration, Definition, Inlined, parts
from boundcalc.core.formula.nodes import Expr, walk
from boundcalc.core.formula.parameters import ListParam, Named, Param
from boundcalc.verify._proof import Proof
from boundcalc.verify._proving import DEFAULT_BUDGET, prove

Direction = Literal["increasing", "decreasing"]


def prove_monotone(
    bound: Declaration,
    name: str,
    direction: Direction,
    *,
    at: Mapping[str, Any] | None = None,
    preset: str | None = None,
    budget: int = DEFAULT_BUDGET,
) -> Proof:
    """Prove that a bound's right side never falls ("increasing") or never rises ("decreasing") with `name`.

    It compares the right side at any two values of `name` that both meet the side conditions.

    at, preset: fix some of the other parameters. The rest range over their domains.
    budget: as for `prove`.

    >>> import boundcalc as bc
    >>> from boundcalc import verify
    >>> n, d = bc.param("n", at_least=1), bc.param("d", at_least=1)
    >>> rate = bc.Bound("rate", "gap", bc.sqrt(d / n))
    >>> [verify.prove_monotone(rate, name, "decreasing").verdict for name in ("n", "d")]
    ['proved', 'refuted']
    """
    check_choice("direction", direction, ["increasing", "decreasing"])
    if not isinstance(bound, Declaration):
        raise InputError("prove_monotone needs a Bound, or a quantity named by define.")
    formula, symbol = in_one_name(bound, name, at or {}, preset, defaults=False)
    return prove(comparison(bound.id, formula, symbol, direction), budget=budget)


def in_one_name(
    bound: Declaration, name: str, given: Mapping[str, Any], preset: str | None, defaults: bool
) -> tuple[Expr, Param]:
    """The right side with the values put in, and with `name` as a parameter even if it was derived."""
    old = symbol_named(bound, name)
    if isinstance(old, ListParam):
        raise InputError(f"{name} is a list. Put one number in its place first, with where({name}=...).")
    symbol = Param(name, old.description, old.symbol, old.domain, None)
    formula: Expr = Inlined(bound.formula, bound.requires)
    used = {
        node.name: node for node in walk([formula], parts) if isinstance(node, Named) and not node.variables
    }
    if name not in used:
        raise InputError(f"the right side of {bound.id} does not use {name}.")
    values = {key: getattr(item, "default", None) for key, item in used.items()} if defaults else {}
    values |= read_values(bound, given, preset)
    fixed = {key: value for key, value in values.items() if key in used and value is not None}
    if any(isinstance(value, tuple) for value in fixed.values()):
        raise InputError(
            "a list cannot be fixed here. Leave it free, or give one number for all its entries."
        )
    return formula.where(**fixed | {name: symbol}), symbol


def comparison(id: str, formula: Expr, symbol: Param, direction: Direction) -> Bound:
    """The formula against a copy in which the parameter, and all that depends on it, has a new name."""
    taken = {node.name for node in walk([formula], parts) if isinstance(node, Named)}
    mark = next(
        mark for count in range(1, len(taken) + 2) if not any(n.endswith(mark := "'" * count) for n in taken)
    )
    later = Param(
        symbol.name + mark,
        symbol.description,
        symbol.symbol and f"{{{symbol.symbol}}}{mark}",
        symbol.domain,
        None,
    )
    new: dict[Expr, Expr] = {}
    for node in walk([formula], parts):
        if isinstance(node, Param) and node.name == symbol.name:
            new[node] = later
        elif all(new[part] is part for part in parts(node)):
            new[node] = node
        elif isinstance(node, Bound):
            new[node] = Inlined(new[node.formula], [item.rebuilt(new.__getitem__) for item in node.requires])
        else:
            new[node] = twin = node.rebuilt(new.__getitem__)
            if isinstance(twin, Definition):
                latex = twin.symbol and f"{{{twin.symbol}}}{mark}"
                new[node] = Definition(
                    twin.name + mark, twin.formula, twin.description, latex, twin.domain, twin.requires
                )
    relation: Literal["<=", ">="] = "<=" if direction == "increasing" else ">="
    return Bound(
        f"{id}.{direction}_in_{symbol.name}",
        formula,
        new[formula],
        requires=symbol <= later,
        relation=relation,
    )
