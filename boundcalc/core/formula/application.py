"""A lemma applied to formulas: a new statement, with those formulas written in place of its names."""

import copy
import re
from collections.abc import Iterable, Mapping
from typing import Any

from boundcalc.core.errors import InputError, hint
from boundcalc.core.formula.binders import Variable
from boundcalc.core.formula.bounds import FLAWS, Bound
from boundcalc.core.formula.chance import may_fail, pay_for
from boundcalc.core.formula.context import Setting
from boundcalc.core.formula.declarations import Declaration, Inlined, parts, parts_and_sides
from boundcalc.core.formula.known import conditions_for
from boundcalc.core.formula.nodes import Add, Condition, Expr, Literal, Multiply, Negate, as_formula, walk
from boundcalc.core.formula.parameters import Named, Param
from boundcalc.core.formula.sentences import followed_by, formulas_of, mentions, pieces_of, prose, reworded
from boundcalc.core.formula.substitution import check_fit, rewritten


def _is(node: Expr, text: str) -> bool:
    return isinstance(node, Literal) and node.text == text


def _tidy(node: Expr) -> Expr:
    """Without terms that are 0 and factors that are 1."""
    if not isinstance(node, Add | Multiply) or node.shape:
        return node
    if isinstance(node, Multiply) and any(_is(arg, "0") for arg in node.args):
        return Literal("0")
    if isinstance(node, Multiply) and isinstance(sign := node.args[0], Negate) and _is(sign.args[0], "1"):
        return -_tidy(Multiply(node.args[1:]))
    neutral = "0" if isinstance(node, Add) else "1"
    kept = [arg for arg in node.args if not _is(arg, neutral)] or [Literal(neutral)]
    return type(node)(kept) if kept[1:] else kept[0]


class _Application:
    def __init__(self, lemma: Bound, formulas: dict[str, Expr]) -> None:
        self._lemma, self._formulas = lemma, formulas
        self.conditions: list[Condition] = []
        nodes = list(walk([lemma], parts_and_sides))
        self._varies_with = {
            node.name: {item.name for item in node.variables if isinstance(item, Variable)}
            for node in nodes
            if isinstance(node, Named)
        }
        self._bound = {node.name: node for node in nodes if isinstance(node, Variable)}
        names = {node.name for node in nodes if isinstance(node, Named | Variable)}
        if unknown := sorted(formulas.keys() - names):
            raise InputError(f"{lemma.id} has no {unknown[0]!r}. {hint(unknown[0], names)}".rstrip())
        for node in nodes:
            if isinstance(node, Variable) and not isinstance(formulas.get(node.name), Param | None):
                raise InputError(f"{lemma.id}: {node.name} is a bound variable. Give your parameter for it.")

    def __call__(self, root: Expr) -> Expr:
        return rewritten(root, self._replacement, self._finished)[root]

    def _replacement(self, node: Expr) -> Expr | None:
        return self._in_place_of(node) if isinstance(node, Named) and node.name in self._formulas else None

    def _finished(self, node: Expr, twin: Expr) -> Expr:
        twin = _tidy(twin)
        if isinstance(node, Declaration) and isinstance(twin, Declaration):
            twin.assuming = tuple(self._sentence(text) for text in node.assuming)
        if isinstance(node, Bound) and isinstance(twin, Bound):
            pay_for(twin, self._events_in(twin))
        return twin

    def _events_in(self, twin: Bound) -> list[Expr]:
        """A formula in a bound variable may fail at each of its values, so it counts where it now stands."""
        varying = [name for name in self._formulas if self._varies_with.get(name)]
        fixed = [formula for name, formula in self._formulas.items() if name not in varying]
        return fixed + [twin.formula] * any(may_fail(self._formulas[name]) for name in varying)

    def _running(self) -> set[str]:
        """The variables that the lemma's assumptions range over, as t does in v'(t) <= c."""
        found = set()
        for text in self._lemma.assumptions:
            nodes = walk(formulas_of(text).values(), parts)
            found |= {node.name for node in nodes if isinstance(node, Param)}
            math = " ".join(latex for kind, latex in pieces_of(text) if kind != "words")
            found |= {name for name, item in self._bound.items() if mentions(math, name, item.symbol)}
        return found - self._lemma.symbols.keys()

    def refuse_capture(self) -> None:
        """With such a variable's namesake in it, a constant would read as varying, and the lemma be false."""
        for running in sorted(self._running()):
            taken = getattr(self._formulas.get(running), "name", running)
            for name, formula in self._formulas.items():
                if name == running or running in self._varies_with.get(name, ()):
                    continue
                if any(isinstance(node, Param) and node.name == taken for node in walk([formula], parts)):
                    raise InputError(
                        f"{self._lemma.id}: its assumptions range over {taken}, and {name} may not vary "
                        f"with it. If your {taken} is a constant here, give it another name."
                    )

    def _in_place_of(self, old: Named) -> Expr:
        formula = self._formulas[old.name]
        for variable in old.variables:
            assert isinstance(variable, Variable)
            formula = self._varying(formula, variable, old)
        conditions = check_fit(old, formula, self._lemma.id)
        if formula.variables:
            return Inlined(formula, conditions) if conditions else formula
        self.conditions += conditions
        return formula

    def _varying(self, formula: Expr, variable: Variable, old: Named) -> Expr:
        """With the lemma's bound variable in place of the caller's parameter for it."""
        name = getattr(self._formulas.get(variable.name), "name", variable.name)
        for node in walk([formula], parts):
            if isinstance(node, Param) and node.name == name:
                self._formulas.setdefault(variable.name, node)  # so that assumptions use the caller's symbol
        if variable.name not in self._formulas:
            raise InputError(
                f"{self._lemma.id}: {old.name} is a function of {name}, which this formula lacks. "
                f"Say which parameter stands for it, as in {name}=my_{name}."
            )

        def replacement(node: Expr) -> Expr | None:
            if not (isinstance(node, Param) and node.name == name):
                return None
            if str(node.domain) == str(variable.domain):
                return variable
            conditions = conditions_for(variable, node.domain, f"{name} must be {node.domain}")
            return Inlined(variable, conditions) if conditions else variable

        return rewritten(formula, replacement)[formula]

    def _sentence(self, text: str) -> str:
        """Words that name a replaced parameter must say what it now is."""
        if formulas_of(text):
            in_words = copy.copy(self)
            in_words.conditions = []  # words are not evaluated
            return reworded(text, in_words)
        for name, formula in self._formulas.items():
            is_same = isinstance(formula, Named) and formula.name == name
            if not is_same and name not in "aAI" and re.search(rf"\b{re.escape(name)}\b", text):
                slot = f"given{len(formulas_of(text))}"
                text = followed_by(text, prose(f"Here {name} is ${{{slot}}}$.", **{slot: formula}))
        return text


def applied(
    lemma: Bound,
    id: str,
    assuming: Iterable[str],
    because: str,
    values: Mapping[str, Any],
) -> Bound:
    """Implements `Bound.applied`."""
    if not isinstance(id, str) or not id:
        raise InputError('applied starts with an id for the new statement, as in applied("state", T=2).')
    application = _Application(lemma, {name: as_formula(value) for name, value in values.items()})
    twin = copy.copy(application(lemma))
    if not because:
        application.refuse_capture()
    assert isinstance(twin, Bound)
    twin.id, twin.setting = id, Setting()
    twin.follows, twin.remark = (), lemma.remark if lemma.standing in FLAWS else ""
    twin.requires += tuple({repr(item): item for item in application.conditions}.values())
    own = (assuming,) if isinstance(assuming, str) else tuple(assuming)
    twin.assuming = own + (() if because else twin.assuming)
    cited = f"The claim now follows from {lemma.description or lemma.id}."
    twin.proof = followed_by(because, cited) if because else ""
    twin._hold(twin.formula)
    return twin
