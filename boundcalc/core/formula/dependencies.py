"""Which statements rest on which."""

from collections.abc import Iterable

from boundcalc.core.errors import InputError
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.declarations import parts
from boundcalc.core.formula.nodes import walk


def used_by(statement: Bound) -> list[Bound]:
    """Those that its proof cites, then those that stand inside its formulas."""
    roots = [*parts(statement), *statement._roots()[1:]]
    inside = walk(roots, lambda node: () if isinstance(node, Bound) else parts(node))
    found: dict[str, Bound] = {}
    for item in [*statement.follows, *(node for node in inside if isinstance(node, Bound))]:
        if item.id != statement.id:
            found.setdefault(item.id, item)
    return list(found.values())


def in_order(statements: Iterable[Bound]) -> list[Bound]:
    """The statements and all that they rest on, each after what it uses and otherwise as given."""
    by_id: dict[str, Bound] = {}
    for statement in statements:
        if by_id.setdefault(statement.id, statement).structure != statement.structure:
            raise InputError(f"two different statements have the id {statement.id!r}. Rename one.")
    ordered: dict[str, Bound] = {}
    entered: set[str] = set()
    stack = list(reversed(by_id.values()))
    while stack:
        # A formula may hold a specialised copy of a statement; the chain shows the statement itself.
        statement = by_id.setdefault(stack[-1].id, stack[-1])
        if statement.id in entered:
            ordered.setdefault(stack.pop().id, statement)
        else:
            entered.add(statement.id)
            stack += [item for item in reversed(used_by(statement)) if item.id not in entered]
    return list(ordered.values())
