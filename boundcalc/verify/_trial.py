"""A trial sets the two sides of a statement against each other on one case. It alone decides what refutes."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from flint import arb, fmpq

from boundcalc.core.errors import InputError
from boundcalc.core.evaluate.arithmetic.effort import Account
from boundcalc.core.evaluate.enclosure import enclose
from boundcalc.core.evaluate.inputs import fill_defaults, fill_lengths, require_all, symbol_named
from boundcalc.core.evaluate.program import Program, program_for
from boundcalc.core.evaluate.refusals import Inadmissible
from boundcalc.core.floats import binary
from boundcalc.core.formula.bounds import Bound
from boundcalc.core.formula.domains import Domain
from boundcalc.core.formula.nodes import Expr
from boundcalc.core.formula.parameters import ListParam, entries_of
from boundcalc.core.numbers import Exact, Real, exact, is_whole, log10_size, precision, real
from boundcalc.verify._case_codec import snapshot
from boundcalc.verify._probe import Observation, Probe
from boundcalc.verify._rounding import DOUBLE, Format, coarsest, format_of, in_floats, widened

_ACCURACY = 56
_CLOSE_ACCURACY = 320  # for two formulas that agree to _ACCURACY bits
_FIRST_LOOK = 16  # bits, where each one costs subdivisions
_MAX_BITS = 4096
MAX_TERMS = 200_000  # of one side at one point
_ROUNDING = fmpq(1, 10**12)  # relative, for the steps of a measurement that the formula does not show

# Why a case gave no comparison. Each reads on from a count.
OUTSIDE = "outside the hypotheses"
UNEVALUATED = "undefined or too large"
DECLINED = "skipped by the probe"
BLURRED = "lost in rounding"
NOT_FINITE = "not finite"
UNBUILT = "could not be built"


class Skipped(Exception):
    """The case gives no comparison. `kind` is the heading under which it is counted."""

    def __init__(self, reason: str, kind: str = OUTSIDE) -> None:
        super().__init__(reason)
        self.kind = kind


class NotFinite(Skipped):
    """The probe gave nan or inf, which makes a search inconclusive."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason, NOT_FINITE)


@dataclass(frozen=True)
class Trial:
    """A claim that one side does not exceed the other. The rest of the checker knows no direction."""

    case: Any
    observation: Observation
    values: Mapping[str, Exact]  # `at`, as it was read
    least: arb  # the side that should be the smaller is at least this
    most: arb  # and the other is at most this
    flipped: bool  # whether it is the right side that should be the smaller

    @property
    def refutes(self) -> bool:
        return bool(self.least > self.most)

    @cached_property
    def log10_ratio(self) -> float:
        if self.least > 0 and self.most > 0:
            with precision(96):
                return log10_size(self.least / self.most)
        return math.inf if self.refutes else -math.inf

    @property
    def score(self) -> tuple[float, float]:
        """What a climb maximises. Where a side is not positive, the difference breaks the tie."""
        ratio = self.log10_ratio
        return ratio, 0.0 if math.isfinite(ratio) else float((self.least - self.most).mid().asinh())


def _oriented(bound: Bound, left: arb, right: arb) -> tuple[arb, arb, bool]:
    """A trial's `least`, `most` and `flipped`. An equality is tested in the direction in which it leans."""
    flipped = {"<=": False, ">=": True, "=": bool(right.mid() > left.mid())}[bound.relation]
    smaller, larger = (right, left) if flipped else (left, right)
    return smaller.lower(), larger.upper(), flipped


def enclosed(
    program: Program, values: Mapping[str, Any], accuracy: int = _ACCURACY, account: Account | None = None
) -> Real:
    try:
        account = account or Account(MAX_TERMS)
        return enclose(program, values, accuracy, max_bits=_MAX_BITS, account=account)[0][program.result]
    except (InputError, OverflowError) as reason:
        raise Skipped(str(reason), OUTSIDE if isinstance(reason, Inadmissible) else UNEVALUATED) from None


def _program(bound: Bound, values: dict[str, Exact], part: Expr | None = None) -> Program:
    program = program_for(bound, values, part=part)
    require_all(bound, program, values)
    return program


def _read(bound: Bound, at: Mapping[str, Any], *, typed: bool) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, value in at.items():
        symbol = symbol_named(bound, name)
        if isinstance(symbol, ListParam) and (entries := entries_of(value)) is not None:
            values[name] = tuple(_number(entry, name, symbol.domain, typed) for entry in entries)
        else:
            values[name] = _number(value, name, symbol.domain, typed)
    fill_lengths(bound, values, at)
    return values


def _number(value: Any, name: str, domain: Domain, typed: bool) -> Exact:
    """A typed float means its decimal and a measured one its binary value, if that is in the domain."""
    number = _measured(value, name)
    if isinstance(value, float) and (typed or number not in domain):
        number = exact(float(value))
    if number not in domain:
        raise Skipped(f"{name} must be {domain}")
    return number


def _measured(value: Any, what: str) -> Exact:
    is_float = format_of(value) is not None
    try:
        return binary(value) if is_float else exact(value)
    except (ValueError, OverflowError) as error:
        if is_float or (hasattr(value, "is_finite") and not value.is_finite()) or _is_special_mpf(value):
            raise NotFinite(f"{what} is {value}") from None
        raise InputError(f"an observation's {what}: {error}.") from None


def _is_special_mpf(value: Any) -> bool:
    return not isinstance(value, arb) and hasattr(value, "_mpf_") and not abs(value) < math.inf


def evaluate_side(bound: Bound, at: Mapping[str, Any], part: Expr | None = None) -> Real:
    """The right side of `bound`, or another `part` of it, at typed values."""
    values = _read(bound, at, typed=True)
    return enclosed(_program(bound, values, part), values)


@dataclass(frozen=True)
class LeftFormula:
    """The measure of a probe whose left side is a formula in the parameters of `step`."""

    step: Bound
    formula: Expr

    def __call__(self, case: Mapping[str, Any]) -> Observation:
        return Observation(evaluate_side(self.step, case, self.formula), at=case)


def compare_formulas(
    bound: Bound,
    sides: tuple[Program, Program],
    values: Mapping[str, Exact],
    scale: Exact,
    case: Any,
    account: Account | None = None,
) -> Trial:
    """Both sides are enclosed, and more tightly if that does not part them."""
    has_scopes = any(side.has_scopes for side in sides)
    for accuracy in (_FIRST_LOOK, _ACCURACY) if has_scopes else (_ACCURACY, _CLOSE_ACCURACY):
        accuracy = min([accuracy, *(3 * side.max_digits for side in sides if side.max_digits)])
        right, left = (enclosed(side, values, accuracy, account) for side in reversed(sides))
        is_exact = type(left) is fmpq and type(right) is fmpq
        with precision(accuracy + 64 + (left.height_bits() + right.height_bits() if is_exact else 0)):
            balls = arb(left), arb(right * real(scale))
            ends = _oriented(bound, *balls)
        if is_exact or not balls[0].overlaps(balls[1]):
            break
    return Trial(case, Observation(left, at=case), values, *ends)


def run_trial(tested: Probe, case: Any, scale: Exact) -> Trial:
    """Raises `Skipped` for a case that gives no comparison."""
    bound, measure = tested.bound, tested.measure
    if isinstance(measure, LeftFormula):
        values = _read(bound, case, typed=True)
        sides = _program(measure.step, values, measure.formula), _program(bound, values)
        return compare_formulas(bound, sides, values, scale, case)
    drawn = snapshot(case)  # a probe may work in place
    try:
        seen = measure(case)
    except ArithmeticError as cause:
        raise NotFinite(f"the probe raised {cause!r}") from cause
    if seen is None:
        raise Skipped("the probe returned None", DECLINED)
    if not isinstance(seen, Observation):
        raise InputError(
            f"the probe {tested.name} must return a verify.Observation, not a {type(seen).__name__}."
        )
    values = _read(bound, seen.at, typed=False)
    filled = dict(values)
    program = _program(bound, filled)
    right = enclosed(program, filled)
    with precision(128):
        left, floats = _observed(tested, seen)
        ends = _oriented(bound, left, arb(right) * real(scale))
        if ends[0] > ends[1] and floats:
            rounded = [
                name
                for name, value in seen.at.items()
                if (own := format_of(value))
                and not isinstance(values[name], tuple)
                and not (own is DOUBLE and is_whole(values[name]))
            ]
            right = in_floats(program, filled, rounded, floats)
            if isinstance(bound.lhs, Expr):
                formula = program_for(bound, values, part=bound.lhs)
                if not fill_defaults(formula, filled):
                    left += arb(0, 2) * in_floats(formula, filled, rounded, floats).rad()
            if not (left.is_finite() and right.is_finite()):
                raise Skipped("floats cannot evaluate the formula here with any accuracy", BLURRED)
            # A clear refutation keeps its true ratio.
            if not (blurred := _oriented(bound, left, right * real(scale)))[0] > blurred[1]:
                ends = blurred
    return Trial(
        drawn, Observation(seen.value, at=snapshot(dict(seen.at)), trajectory=seen.trajectory), values, *ends
    )


def _observed(tested: Probe, seen: Observation) -> tuple[arb, Format | None]:
    """The left side with its error, and the coarsest floats that the probe shows itself to work in."""
    error = arb(real(_measured(seen.error, "error")))
    if error < 0:
        raise InputError(f"the probe {tested.name} gave a negative error. Give its absolute value.")
    if isinstance(seen.value, arb | fmpq):  # an enclosure, which carries its own rounding
        value, floats = arb(seen.value), None
    else:
        value = arb(real(_measured(seen.value, "value")))
        error += abs(value) * _ROUNDING
        firsts = [(entries_of(item) or [item])[0] for item in seen.at.values()]
        floats = coarsest(map(format_of, (seen.value, *firsts)))
        value = widened(value, floats) if floats else value
    if not value.is_finite():
        raise NotFinite("the value is not finite")
    return value + arb(0, 1) * error, floats
