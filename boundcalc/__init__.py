"""Evaluate, check and typeset generalization bounds. A number that we call a bound is a bound."""

from boundcalc.core.context import Preset, Setting, Source
from boundcalc.core.declarations import Bound, Definition, define
from boundcalc.core.errors import InputError, Unreachable
from boundcalc.core.formula import Expr, Function
from boundcalc.core.formula import as_formula as formula
from boundcalc.core.functions import (
    ceil,
    erfcx,
    exp,
    expm1,
    factorial,
    floor,
    klinv,
    lambertw,
    ln,
    log,
    log1p,
    pi,
    sqrt,
)
from boundcalc.core.functions import maximum as max
from boundcalc.core.functions import minimum as min
from boundcalc.core.matrices import entry, identity, matrix
from boundcalc.core.parameters import param
from boundcalc.core.result import Result

__all__ = [
    "Bound",
    "Definition",
    "Expr",
    "Function",
    "InputError",
    "Preset",
    "Result",
    "Setting",
    "Source",
    "Unreachable",
    "ceil",
    "define",
    "entry",
    "erfcx",
    "exp",
    "expm1",
    "factorial",
    "floor",
    "formula",
    "identity",
    "klinv",
    "lambertw",
    "ln",
    "log",
    "log1p",
    "matrix",
    "max",
    "min",
    "param",
    "pi",
    "sqrt",
]
