"""The rows of a certificate's table, and the four bounds from held-out losses."""

from dataclasses import replace

from flint import fmpq

from boundcalc.certify._betting import betting
from boundcalc.certify._certificate import ALSO_HOLDS, COMPARISON, GUARANTEE, Row
from boundcalc.certify._errors import Losses
from boundcalc.certify._rounding import DIGITS, decimal, short
from boundcalc.core.decimals import exact_text, rounded
from boundcalc.core.errors import InputError
from boundcalc.core.numbers import Real, exact, precision, real
from boundcalc.core.result import Result
from boundcalc.theories import learning

_ZERO = fmpq(0)


def row(
    name: str,
    title: str,
    role: str,
    found: Result | fmpq,
    largest: fmpq,
    *,
    units: fmpq | None = None,
    plus: fmpq = _ZERO,
) -> Row:
    """The bound (found + plus) units. Left out, `units` takes a loss in [0, 1] to one in [0, largest]."""
    with precision(128):
        value = found.enclosure if isinstance(found, Result) else found
        value = (value + plus) * (largest if units is None else units)
        safe = decimal(short(value)) if value < 10**300 else value
    bound = str(rounded(safe, DIGITS, "up"))
    plain = Row(name=name, title=title, bound=bound, vacuous=not size(bound) < largest, role=role)
    if not isinstance(found, Result):
        return plain
    inputs = {key: exact_text(item.value) for key, item in found.inputs.items()}
    return replace(plain, statement=found.statement.id, inputs=inputs)


def size(bound: str) -> Real:
    with precision(128):
        return real(exact(bound))


def above(number: fmpq) -> str:
    """Twelve digits, for an input that a bound grows with."""
    return str(rounded(number, 12, "up"))


def held_out(losses: Losses, method: str, delta: fmpq, seed: int, largest: fmpq) -> list[Row]:
    """With "best", the bounds share delta and all hold together. Otherwise each has all of it."""
    if method == "best":
        delta /= 4
    N, mean = len(losses), above(losses.mean)
    found: dict[tuple[str, str], Result | fmpq] = {
        ("betting", "betting"): betting(losses, delta, seed),
        ("kl", "inverse KL"): learning.kl(empirical=mean, N=N, delta=delta),
        ("hoeffding", "Hoeffding"): learning.hoeffding(empirical=mean, N=N, delta=delta),
    }
    if N > 1:
        found["bernstein", "empirical Bernstein"] = learning.bernstein(
            empirical=mean, variance=above(losses.variance), N=N, delta=delta
        )
    elif method == "bernstein":
        raise InputError("the empirical Bernstein bound needs at least 2 samples, and there is 1.")
    rows = [
        row(*names, ALSO_HOLDS if method == "best" else COMPARISON, value, largest)
        for names, value in found.items()
    ]
    if method == "best":
        method = min(rows, key=lambda item: float(item.bound)).name
    return [replace(item, role=GUARANTEE) if item.name == method else item for item in rows]
