"""Dudley's integral for a product of one-dimensional covers, by rigorous quadrature."""

from typing import Any

import mpmath
from flint import acb, arb, ctx

import boundcalc as bc
from boundcalc.theories._marked import Marked

_MAX_DIGITS = 60
_MAX_BITS = 256


def _by_arb(*arguments: arb) -> arb:
    """With s = exp(-t) the integrand is sqrt(S(t)) exp(-t), which is analytic for |Im t| < pi/2."""
    if not all(argument.is_finite() and argument >= 0 for argument in arguments):
        return arb("nan")
    groups = list(zip(arguments[::2], arguments[1::2], strict=True))

    def entropy(t: Any) -> Any:
        growth = t.exp()
        return sum(count * (scale * growth).log1p() for count, scale in groups)

    with ctx.workprec(min(ctx.prec, _MAX_BITS)):
        at_start = entropy(arb(0))
        if not at_start > 0:
            return at_start.sqrt()

        def integrand(t: acb, analytic: bool) -> acb:
            if analytic and not abs(t.imag) < 1.5:
                return acb("nan")
            return (entropy(t) / at_start).sqrt() * (-t).exp()

        # S(t) <= S(end) exp(t - end) bounds the tail. It is at most 2 exp(-end/2) of the whole.
        end = arb(8)
        while not (tail := 2 * integrand(acb(end), False).real) < arb(2) ** -ctx.prec and end < 2 * ctx.prec:
            end += 8
        body = acb.integral(integrand, 0, end, eval_limit=20_000).real
        return at_start.sqrt() * (body + tail.union(arb(0)))


def _by_mpmath(*arguments: Any) -> Any:
    groups = list(zip(arguments[::2], arguments[1::2], strict=True))

    def root_entropy(s: Any) -> Any:
        return mpmath.sqrt(sum(count * mpmath.log1p(scale / s) for count, scale in groups))

    with mpmath.workprec(min(mpmath.mp.prec, _MAX_BITS + 64)):
        size = root_entropy(1)
        return size and size * mpmath.quad(lambda s: root_entropy(s) / size, [0, 1e-12, 1e-6, 1e-3, 0.1, 1])


entropy_integral = bc.Function(
    "J",
    Marked(
        "`J(n_1, c_1, n_2, c_2, ...)` is the integral over `s` from 0 to 1 of the square root of "
        "`sum of n_i ln(1 + c_i/s)`"
    ),
    arb=_by_arb,
    mpmath=_by_mpmath,
    latex="J",
    max_digits=_MAX_DIGITS,
)
