"""Evaluate, check and typeset generalization bounds. A number that we call a bound is a bound."""

from boundcalc.core.errors import InputError, Unreachable
from boundcalc.core.evaluate.growth import Growth
from boundcalc.core.evaluate.result import Result
from boundcalc.core.evaluate.sweep import Sweep
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.branches import cases, equal
from boundcalc.core.formula.calls import Function
from boundcalc.core.formula.context import Preset, Setting, Source
from boundcalc.core.formula.declarations import Definition, define
from boundcalc.core.formula.functions import (
    binomial,
    ceil,
    erf,
    erfcx,
    exp,
    expm1,
    exprel,
    factorial,
    floor,
    gamma,
    klinv,
    lambertw,
    ln,
    log,
    log1p,
    log2,
    pi,
    sqrt,
    tanh,
)
from boundcalc.core.formula.matrices import entry, identity, matrix
from boundcalc.core.formula.nodes import Condition, Expr
from boundcalc.core.formula.nodes import as_formula as formula
from boundcalc.core.formula.operators import big_o, inf, integral, oo, product, sup
from boundcalc.core.formula.operators import largest as max
from boundcalc.core.formula.operators import smallest as min
from boundcalc.core.formula.operators import sum_of as sum
from boundcalc.core.formula.parameters import Param, param
from boundcalc.core.formula.sentences import prose
from boundcalc.core.parse.pasted import parse
from boundcalc.core.typeset.export import Typeset
from boundcalc.core.typeset.sections import Explanation

__all__ = [
    "Bound",
    "Condition",
    "Definition",
    "Explanation",
    "Expr",
    "Function",
    "Growth",
    "InputError",
    "Param",
    "Preset",
    "Result",
    "Setting",
    "Source",
    "Sweep",
    "Typeset",
    "Unreachable",
    "big_o",
    "binomial",
    "cases",
    "ceil",
    "define",
    "entry",
    "equal",
    "erf",
    "erfcx",
    "exp",
    "expm1",
    "exprel",
    "factorial",
    "floor",
    "formula",
    "gamma",
    "identity",
    "inf",
    "integral",
    "klinv",
    "lambertw",
    "ln",
    "log",
    "log1p",
    "log2",
    "matrix",
    "max",
    "min",
    "oo",
    "param",
    "parse",
    "pi",
    "product",
    "prose",
    "sqrt",
    "sum",
    "sup",
    "tanh",
]
