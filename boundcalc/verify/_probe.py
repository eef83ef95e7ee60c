"""A probe measures the left side of a bound on one case."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from boundcalc.core.errors import InputError
from boundcalc.core.formula.bounds import Bound

DEFAULT_TRIALS = 1500


@dataclass(frozen=True)
class Observation:
    """The left side as measured on one case.

    error: how far `value` may be from the truth, through discretisation and rounding.
    at: the parameters that describe the case, for the right side. A float means its binary value.
    trajectory: times and the left side at each, for a plot of the witness.
    """

    value: Any
    _: KW_ONLY
    error: Any = 0
    at: Mapping[str, Any] = field(default_factory=dict)
    trajectory: tuple[Any, Any] | None = None


@dataclass(frozen=True)
class Probe:
    """A bound, a source of cases, and the function that measures the bound's left side. See `probe`."""

    bound: Bound
    cases: Any
    measure: Callable[[Any], Observation | None]
    name: str
    trials: int = DEFAULT_TRIALS
    known_witness: bool = False  # its cases are those of a known counterexample

    def __call__(self, case: Any) -> Observation | None:
        return self.measure(case)

    def against(self, bound: Bound) -> Probe:
        """The same measurements, set against another bound."""
        return replace(self, bound=bound)


def probe(
    bound: Bound, *, cases: Any, trials: int = DEFAULT_TRIALS
) -> Callable[[Callable[[Any], Observation | None]], Probe]:
    """Decorate a function that takes one case and returns an `Observation`, or None to skip the case.

    cases: a Hypothesis strategy, or a function of no arguments that returns one.
    trials: how many cases a check tries.

    >>> import boundcalc as bc
    >>> from boundcalc import verify
    >>> from hypothesis import strategies as st
    >>> n = bc.param("n", integer=True, at_least=1)
    >>> harmonic = bc.Bound("harmonic", "H_n", 1 + bc.ln(n))
    >>> @verify.probe(harmonic, cases=st.integers(1, 100), trials=50)
    ... def summed(terms):
    ...     return verify.Observation(sum(1 / k for k in range(1, terms + 1)), at={"n": terms})
    >>> verify.check(summed).verdict
    'not_refuted'
    """
    if not isinstance(bound, Bound):
        raise InputError("probe needs the Bound that it measures, as in @verify.probe(my_bound, cases=...).")
    return lambda measure: Probe(bound, cases, measure, getattr(measure, "__name__", "probe"), trials)


def probes_in(namespace: object) -> list[Probe]:
    """The probes that a module holds, alone or in lists."""
    groups: Iterable[Any] = (
        item if isinstance(item, list | tuple) else [item] for item in vars(namespace).values()
    )
    return list({id(item): item for group in groups for item in group if isinstance(item, Probe)}.values())
