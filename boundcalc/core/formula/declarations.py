"""Named quantities, and what they share with bounds. Each is declared once, and all else reads it."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self, Unpack

from boundcalc.core.caching import cached
from boundcalc.core.errors import InputError
from boundcalc.core.formula.branches import Cases
from boundcalc.core.formula.context import Setting, Source
from boundcalc.core.formula.domains import Domain, Limits
from boundcalc.core.formula.nodes import Condition, Expr, Multiply, as_formula, walk
from boundcalc.core.formula.parameters import ListParam, Named
from boundcalc.core.formula.relations import Relation

if TYPE_CHECKING:
    import mpmath

    from boundcalc.core.evaluate.growth import Growth
    from boundcalc.core.evaluate.result import Result
    from boundcalc.core.evaluate.sweep import Sweep
    from boundcalc.core.typeset.export import Typeset


class _Help:
    """Gives each statement a docstring of its own, for `help` and Jupyter, and leaves the class its own."""

    def __init__(self, of_class: str | None) -> None:
        self._of_class = of_class

    def __get__(self, statement: Declaration | None, owner: type | None = None) -> str | None:
        if statement is None:
            return self._of_class
        from boundcalc.core.typeset.description import docstring

        return docstring(statement)


class _Keywords:
    """Gives each statement its parameters as a signature, so that a shell completes them."""

    def __get__(self, statement: Declaration | None, owner: type | None = None) -> inspect.Signature | None:
        if statement is None:
            return None
        from boundcalc.core.typeset.description import signature

        return signature(statement)


class Declaration(Expr):
    """A formula with its side conditions, assumptions and source. Call it to evaluate it."""

    id: str
    description: str
    setting = Setting()
    relation = Relation.EQUAL
    changes: tuple[str, ...] = ()  # what `where` put in place of what
    trivial: Expr | None = None
    stated_probability: Expr | None = None

    __signature__ = _Keywords()

    def __init_subclass__(cls) -> None:
        cls.__doc__ = _Help(cls.__doc__)  # type: ignore[assignment]

    def _state(
        self,
        formula: Any,
        requires: Condition | Iterable[Condition],
        assuming: Iterable[str],
        source: Source | str | None,
    ) -> None:
        self.requires = (requires,) if isinstance(requires, Condition) else tuple(requires)
        if not all(isinstance(condition, Condition) for condition in self.requires):
            raise InputError(f"{self.id}: requires= takes comparisons such as T >= 1. Words go in assuming=.")
        self.assuming = (assuming,) if isinstance(assuming, str) else tuple(assuming)
        self.source = Source(place=source) if isinstance(source, str) else source
        self._hold(as_formula(formula))

    def _hold(self, formula: Expr) -> None:
        Expr.__init__(self, self.id, [formula])
        self.formula = formula
        self.shape = formula.shape
        below = (item for part in parts(self) for item in part.variables)
        self.variables = tuple(dict.fromkeys(below))

    def rebuilt(self, change: Callable[[Expr], Expr]) -> Self:
        twin = copy.copy(self)
        twin.requires = tuple(condition.rebuilt(change) for condition in self.requires)
        twin._hold(change(self.formula))
        return twin

    @cached
    def programs(self) -> dict[object, Any]:
        """Where the evaluator keeps what it has compiled."""
        return {}

    @property
    def title(self) -> str:
        """Its id, and what was changed in it."""
        return f"{self.id}, where {' and '.join(self.changes)}" if self.changes else self.id

    def _roots(self) -> list[Expr]:
        return [self]

    @cached
    def symbols(self) -> dict[str, Named]:
        """Every parameter and named quantity that it mentions, each after those that it needs."""
        found: dict[str, Named] = {}
        for node in walk(self._roots(), _parts_and_probability):
            if isinstance(node, Named) and not node.variables:
                first = found.setdefault(node.name, node)
                if first is not node and first.structure != node.structure:
                    raise InputError(
                        f"{self.id}: two different declarations are named {node.name}. Rename one."
                    )
                if isinstance(node, Definition) and node.replaces:
                    found[node.name] = node
        return found

    @property
    def sympy_symbols(self) -> dict[str, Any]:
        """The symbols of `expr`, by name. To SymPy, a namesake without their assumptions is another symbol.

        >>> import boundcalc as bc
        >>> growth = bc.Bound("growth", "y", bc.param("T", above=0) ** 3)
        >>> growth.expr.diff(growth.sympy_symbols["T"])
        3*T**2
        """
        return {name: item.expr for name, item in self.symbols.items() if not isinstance(item, Definition)}

    @cached
    def redefined(self) -> tuple[str, ...]:
        """The names that `where` gave a formula, which no preset may overrule."""
        return tuple(
            name for name, item in self.symbols.items() if isinstance(item, Definition) and item.replaces
        )

    @cached
    def lists(self) -> tuple[ListParam, ...]:
        return tuple(item for item in self.symbols.values() if isinstance(item, ListParam))

    def _used(self) -> list[Declaration]:
        return [node for node in walk([self], parts) if isinstance(node, Declaration)]

    @property
    def assumptions(self) -> tuple[str, ...]:
        """Its own assumptions and those of everything that it uses."""
        return tuple(dict.fromkeys(text for node in [self, *self._used()] for text in node.assuming))

    @property
    def conditions(self) -> tuple[Condition, ...]:
        """Its own side conditions and those of everything that it uses, which every evaluation must meet."""
        always = walk([self], lambda node: () if isinstance(node, Cases) else parts(node))
        return _distinct(item for node in always for item in _required(node) if not item.variables)

    @property
    def local_conditions(self) -> tuple[Condition, ...]:
        """Those that must hold only in a branch of `cases`, or all along the range of a bound variable."""
        always = self.conditions
        return _distinct([*always, *(item for node in self._used() for item in node.requires)])[len(always) :]

    @property
    def probability(self) -> Expr | None:
        """The least probability with which it holds, or None if it is certain.

        Unless a bound states its own, the chances that the bounds inside it fail are added up.
        """
        from boundcalc.core.formula.chance import chance_of

        return chance.probability if (chance := chance_of(self)) else None

    def __call__(self, /, *, preset: str | None = None, digits: int | None = None, **values: Any) -> Result:
        """Evaluate rigorously. A derived quantity may be given, and its inputs are then not needed."""
        from boundcalc.core.evaluate.result import evaluate

        return evaluate(self, values, preset, digits)

    def solve(
        self, name: str, /, *, target: Any, preset: str | None = None, **values: Any
    ) -> int | mpmath.mpf:
        """The value of `name` at which this just reaches `target`, rounded to the side that meets it.

        That is the smallest such value where the bound falls with `name`, and the largest where it
        grows. A lower bound meets a target by being at least that. Raises `Unreachable`, with the reason,
        when no value meets the target.
        """
        from boundcalc.core.evaluate.solve import solve

        return solve(self, name, target, values, preset).value

    def sweep(self, over: Mapping[str, Any], /, *, preset: str | None = None, **values: Any) -> Sweep:
        """Evaluate on a grid. `over` maps names to lists of values, or to "FROM:TO:COUNT[:log]"."""
        from boundcalc.core.evaluate.sweep import sweep

        return sweep(self, over, values, preset)

    def growth(self, /, *names: str, preset: str | None = None, **values: Any) -> dict[str, Growth]:
        """Local and limiting exponents in `names` (default: every input), largest local effect first."""
        from boundcalc.core.evaluate.growth import growth

        return growth(self, names, values, preset)

    def latex(
        self,
        /,
        *,
        preset: str | None = None,
        digits: int | None = None,
        line_width: float = 345,
        font_size: float = 10,
        standalone: bool = False,
        **values: Any,
    ) -> Typeset:
        """LaTeX for a line of `line_width` points. With values or a preset, it is worked out at them.

        `plain=True` gives the statement as a paper prints it, without boundcalc's remarks.
        """
        from boundcalc.core.typeset.export import take_plain, typeset

        plain = take_plain(values)
        result = self(preset=preset, digits=digits, **values) if values or preset is not None else None
        return typeset(self, result, line_width, font_size, standalone, plain)

    def _repr_latex_(self) -> None:
        """Jupyter takes the Markdown, which has room for the "where" lines."""

    def _repr_markdown_(self) -> str:
        return self.latex().markdown


def _required(node: Expr) -> tuple[Condition, ...]:
    return node.requires if isinstance(node, Declaration) else ()


def _distinct(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(
        {(item.left.structure, item.relation, item.right.structure): item for item in conditions}.values()
    )


class Definition(Declaration, Named):
    """A named quantity. See `define`."""

    replaces: Named | None = None  # what stood here before `where`

    def __init__(
        self,
        name: str,
        formula: Any,
        description: str,
        latex: str | None,
        domain: Domain,
        requires: Condition | Iterable[Condition] = (),
        assuming: Iterable[str] = (),
        source: Source | str | None = None,
    ) -> None:
        self._declare(name, description, latex, domain)
        self.id = name
        self._state(formula, requires, assuming, source)

    def _hold(self, formula: Expr) -> None:
        super()._hold(formula)
        self._label = (self.name, str(self.domain))
        self._nesting = 1  # above here it is only a name

    def __repr__(self) -> str:
        from boundcalc.core.formula.text import formula_text

        return f"{self.name} = {formula_text(self.formula)}"


def define(
    name: str,
    formula: Any,
    description: str = "",
    *,
    latex: str | None = None,
    requires: Condition | Iterable[Condition] = (),
    assuming: Iterable[str] = (),
    source: Source | str | None = None,
    **limits: Unpack[Limits],
) -> Definition:
    """Name a formula. It keeps its name in explanations and LaTeX, and a caller may give its value.

    The limits are those of `param`, and apply to a value that is given.

    >>> import boundcalc as bc
    >>> gain = bc.define("G", bc.exp(bc.param("T")), "Gronwall factor")
    >>> bc.Bound("growth", "y", 3 * gain)(G=2).upper
    mpf('6.0')
    """
    return Definition(name, formula, description, latex, Domain(**limits), requires, assuming, source)


class Inlined(Declaration):
    """A formula with no name of its own that carries side conditions or assumptions."""

    def __init__(
        self, formula: Expr, requires: Iterable[Condition] = (), assuming: Iterable[str] = ()
    ) -> None:
        self.id = self.description = ""
        self._state(formula, requires, assuming, None)

    __repr__ = Expr.__repr__


class Order(Inlined):
    """O(inner). Its formula is `constant * inner`."""

    def __init__(self, constant: Named, inner: Expr, logarithms: bool) -> None:
        hidden = ", its logarithmic factors included" * logarithms
        valid = f"The value given for {constant.name} is a valid constant for O(.){hidden}."
        super().__init__(Multiply((constant, inner)), assuming=[valid])
        self.logarithms = logarithms

    @property
    def constant(self) -> Expr:
        return self.formula.args[0]

    @property
    def inner(self) -> Expr:
        return self.formula.args[1]


def parts(node: Expr) -> list[Expr]:
    """What lies directly below a node, its side conditions first."""
    return [side for condition in _required(node) for side in (condition.left, condition.right)] + [
        *node.args
    ]


def _parts_and_probability(node: Expr) -> list[Expr]:
    stated = node.stated_probability if isinstance(node, Declaration) else None
    return parts(node) + ([stated] if stated else [])


def parts_and_sides(node: Expr) -> list[Expr]:
    """As `parts`, with a bound's left side, its trivial bound and its probability."""
    return parts(node) + (node._roots()[1:] if isinstance(node, Declaration) else [])
