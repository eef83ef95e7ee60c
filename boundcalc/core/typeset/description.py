"""A statement in words, without values: for `show`, `help` and a shell's completion."""

import inspect
import keyword

from flint import fmpq

from boundcalc.core.decimals import input_text
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.declarations import Declaration, Definition
from boundcalc.core.formula.parameters import Named, Param
from boundcalc.core.formula.text import formula_text
from boundcalc.core.typeset.explanation import heading, probability_line, step_row, varying_rows
from boundcalc.core.typeset.sections import Explanation, Section, lines_of


def describe(statement: Declaration) -> Explanation:
    """A statement without values: its formula, parameters, conditions and standing."""
    symbols = statement.symbols.values()
    parameters = [
        [symbol.name, str(symbol.domain), symbol.description + _default(symbol)]
        for symbol in symbols
        if isinstance(symbol, Param)
    ]
    derived = [
        step_row(symbol, "")
        for symbol in symbols
        if isinstance(symbol, Definition) and symbol is not statement
    ]
    conditions = [f"{item}  ({item.reason})" if item.reason else repr(item) for item in statement.conditions]
    presets = [[name, preset.description] for name, preset in statement.setting.presets.items()]
    return Explanation.of(
        [
            heading(statement),
            Section("Statement", [step_row(statement, "")[:1]], stacked=True),
            lines_of("Probability", [probability_line(statement)]),
            Section("Derived quantities (any may be given)", derived, stacked=True),
            Section("Quantities that vary with a bound variable", varying_rows(statement), stacked=True),
            Section("Parameters", parameters),
            lines_of("Side conditions", conditions),
            lines_of("Assumptions", statement.assumptions),
            lines_of("Trivial bound", [formula_text(statement.trivial)] if statement.trivial else []),
            lines_of("Its author's claim", [_claim(statement)]),
            Section("Presets", presets),
        ]
    )


def _default(symbol: Param) -> str:
    return "" if symbol.default is None else f" (default {input_text(symbol.default)})"


def _claim(statement: Declaration) -> str:
    if not isinstance(statement, Bound):
        return ""
    claim = "claimed true" if statement.standing == "holds" else statement.standing
    correction = f"; corrected by {statement.correction}" if statement.correction else ""
    return claim + correction + "; that was before it was changed" * bool(statement.changes)


def docstring(statement: Declaration) -> str:
    return f"{describe(statement)}\n\n{Explanation.of([lines_of('Example', _example(statement))])}"


def _example(statement: Declaration) -> list[str]:
    needed = [item for item in statement.symbols.values() if isinstance(item, Param) and item.default is None]
    preset = next(iter(statement.setting.presets), None)
    words = [f"preset={preset!r}"] if preset else []
    known = statement.setting.values_of(preset) if preset else {}
    words += [f"{item.name}={_sample(item)}" for item in needed if item.name not in known]
    return [f"result = {statement.id}({', '.join(words)})", "result.explain()"]


def _sample(symbol: Named) -> str:
    domain = symbol.domain
    near = [end + step for end in (domain.low, domain.high) if isinstance(end, fmpq) for step in (0, 1, -1)]
    inside = [value for value in (fmpq(1), fmpq(1, 20), *near) if value in domain]
    return input_text(inside[0]) if inside else "..."


class _Optional:
    def __repr__(self) -> str:
        return "..."


def signature(statement: Declaration) -> inspect.Signature:
    """Every name is optional, since a preset or a derived quantity may stand in for it."""
    names = [
        name
        for name, symbol in statement.symbols.items()
        if name.isidentifier() and not keyword.iskeyword(name) and not symbol.shape
    ]
    defaults = {"preset": None, "digits": None} | dict.fromkeys(names, _Optional())
    rest = "others"
    while rest in defaults:
        rest += "_"
    return inspect.Signature(
        [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=item)
            for name, item in defaults.items()
        ]
        + [inspect.Parameter(rest, inspect.Parameter.VAR_KEYWORD)]
    )
