"""Probes for `chen_fliess`: signatures, Lie derivatives, complexities, tails and risks of small systems."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from hypothesis import strategies as st
from scipy.stats import binom

from boundcalc import series, verify
from boundcalc.core.floats import binary, float_above, float_below
from boundcalc.core.formula.bounds import Bound
from boundcalc.series.internals import (
    Floats,
    Interval,
    Majorant,
    MajorantFlow,
    NoEnclosure,
    Polynomials,
    reachable_box,
)
from boundcalc.theories import chen_fliess as theory
from boundcalc.verify import Observation, Probe
from boundcalc.verify.probes._small_systems import SmallSystem, complexity, small_systems, tables

Case = dict[str, Any]
_QUICK, _SLOW = 120, 40  # trials
_HOPFIELD = ("tanh", "logistic")
_RATES = {"tanh": 1, "logistic": 1 / math.pi}  # a, with b = 1


def _probes(
    measure: Callable[[Any], Observation | None], cases: Any, trials: int, *bounds: Bound
) -> list[Probe]:
    return [verify.probe(bound, cases=cases, trials=trials)(measure) for bound in bounds]


def _known_witness(probe: Probe) -> Probe:
    return dataclasses.replace(probe, known_witness=True)


# Signatures and sums with signs

_paths = st.fixed_dictionaries(
    {
        "u": tables(4, 2),
        "sampled": st.booleans(),
        "M": st.floats(0.1, 10),
        "T": st.floats(0.1, 10),
        "k": st.integers(1, 6),
    }
)


def _level(case: Case) -> tuple[Floats, Case]:
    u = case["M"] * np.array(case["u"])
    control = (series.Control.sampled if case["sampled"] else series.Control.steps)(u, T=case["T"])
    first, last = control.ends(abs(u))
    ell = case["T"] * (first + last).sum(axis=1).mean() / 2
    at = {"M": case["M"], "T": case["T"], "k": case["k"], "ell": ell}
    return abs(series.signature(control, case["k"]).levels[-1]), at


@verify.probe(theory.signature, cases=_paths, trials=_QUICK)
def largest_integral(case: Case) -> Observation:
    level, at = _level(case)
    return Observation(level.max(), at=at)


@verify.probe(theory.signature_level, cases=_paths, trials=_QUICK)
def all_integrals_of_a_length(case: Case) -> Observation:
    level, at = _level(case)
    return Observation(level.sum(), at=at)


@verify.probe(theory.lemma2, cases=tables(2, 8), trials=_QUICK)
def sum_with_signs(table: list[list[float]]) -> Observation:
    psi = np.array(table[:1])
    return Observation(psi.size * complexity(psi), at={"N": psi.size, "psi": abs(psi).max()})


# Lambda_k, with the sample as the domain


def _features(lie: series.LieDerivatives, depth: int, boxes: Interval) -> Interval:
    return Polynomials(lie.ring, list(lie.levels[depth].values())).over(boxes)


def _points(case: SmallSystem) -> Interval:
    return Interval(case.sample.T, case.sample.T)


_lie = functools.lru_cache(64)(series.lie_derivatives)


def _Lambda(case: SmallSystem, **at: Any) -> Observation:
    sizes = _features(_lie(case.system, case.order), case.order, _points(case)).least
    return Observation(sizes.max(initial=0), at=case.at | at)


def _norm(case: SmallSystem) -> float:
    return float(np.linalg.norm(case.coefficients, 2, axis=(1, 2)).max())


@verify.probe(theory.bilinear_lambda, cases=small_systems("linear", orders=(1, 5)), trials=_QUICK)
def bilinear_derivatives(case: SmallSystem) -> Observation:
    return _Lambda(case, a=_norm(case))


def analytic_derivatives(case: SmallSystem) -> Observation:
    return _Lambda(case, a=case.modulus(2 * case.r))


def analytic_derivatives_at_any_radius(case: SmallSystem) -> Observation:
    rho = 4 * (1 - case.share) * case.r
    return _Lambda(case, a=case.modulus(rho), rho=rho)


def hopfield_derivatives(case: SmallSystem) -> Observation:
    return _Lambda(case, a=_RATES[case.kind], b=1)


_quadratic = small_systems("quadratic", orders=(1, 5))
of_derivatives = [
    *_probes(analytic_derivatives, _quadratic, 2 * _SLOW, theory.analytic_lambda),
    *_probes(
        analytic_derivatives_at_any_radius,
        _quadratic,
        2 * _SLOW,
        theory.analytic_lambda_sharp,
        theory.analytic_growth,
    ),
    *_probes(
        hopfield_derivatives,
        small_systems(*_HOPFIELD, orders=(1, 5)),
        _QUICK,
        theory.hopfield_lambda,
        theory.hopfield_lambda_sharp,
    ),
]


@_known_witness
@verify.probe(theory.hopfield_multinomial, cases=small_systems("tanh", orders=(2, 2)), trials=_QUICK)
def factors_at_two_points(case: SmallSystem) -> Observation:
    """At k = 2 the product is tanh(x) tanh'(x) = s - s^3, which is at most 2 / sqrt(27) on the whole line."""
    return _Lambda(case, P=2 / math.sqrt(27))


def _derivative_of(activation: str) -> Probe:
    @functools.cache
    def derivatives() -> series.LieDerivatives:
        net = series.hopfield(1, output=[1], activation=activation)
        (x,), ((sigma,),) = net.states, net.fields
        y = type(x)("y")
        return series.lie_derivatives(series.System([x, y], [[1, sigma]], output=y), 21)

    def sigmoid_derivative(case: Case) -> Observation:
        point = np.array([[case["x"]], [0.0]])
        return Observation(
            _features(derivatives(), case["k"] + 1, Interval(point, point)).least.max(), at={"k": case["k"]}
        )

    cases = st.fixed_dictionaries({"x": st.floats(-8, 8), "k": st.integers(0, 20)})
    return _probes(sigmoid_derivative, cases, _QUICK, getattr(theory, f"{activation}_derivatives"))[0]


of_sigmoids = [_derivative_of(activation) for activation in _HOPFIELD]

# Complexities of flows, and errors of their series. Each family turns `share` into a horizon.


def _bilinear(case: SmallSystem) -> Case | None:
    """The exponent m M T a lies between 0.9 and 3, so that reaching the bound means something."""
    if (a := _norm(case)) == 0:
        return None
    symmetric = (case.coefficients + case.coefficients.transpose(0, 2, 1)) / 2
    vertices = case.M * np.array(list(itertools.product((1, -1), repeat=case.m)))
    mu = np.linalg.eigvalsh(np.tensordot(vertices, symmetric, axes=1)).max()
    return {"T": 3 * case.share / (case.m * case.M * a), "a": a, "mu": mu, "Lambda": case.r, "C": a, "s": 0}


def _analytic(case: SmallSystem, *, factor: float | None = None) -> Case | None:
    if (a := case.modulus(2 * case.r)) * case.r == 0:
        return None
    return {"T": case.share * case.r / ((factor or 2**case.n * case.n) * case.m * case.M * a), "a": a}


def _analytic_sharp(case: SmallSystem) -> Case | None:
    return _analytic(case, factor=math.e / 2)


def _hopfield(case: SmallSystem, *, factor: float | None = None) -> Case:
    a = _RATES[case.kind]
    return {"T": case.share / ((factor or 4 * case.n**2) * case.M * a), "a": a, "b": 1}


def _hopfield_sharp(case: SmallSystem) -> Case:
    return _hopfield(case, factor=2 * case.n)


def _of_flows(family: Callable[[SmallSystem], Case | None], *, absolute: bool = True) -> Callable[..., Any]:
    def complexity_of_flows(case: SmallSystem) -> Observation | None:
        if (at := family(case)) is None:
            return None
        outputs, error = case.outputs(at["T"])
        return Observation(complexity(outputs, absolute=absolute), error=error, at=case.at | at)

    return complexity_of_flows


def _of_series(family: Callable[[SmallSystem], Case | None]) -> Callable[..., Any]:
    def error_of_series(case: SmallSystem) -> Observation | None:
        if (at := family(case)) is None:
            return None
        outputs, error = case.outputs(at["T"])
        u, lie = case.M * case.controls[0], _lie(case.system, case.order)
        weights = series.signature(series.Control.steps(u, T=at["T"]), case.order)
        total = sum(
            np.array([weights[word] for word in level]) @ _features(lie, depth, _points(case)).low
            for depth, level in enumerate(lie.levels)
        )
        ell = at["T"] * abs(u).sum(axis=1).mean()
        return Observation(abs(outputs[0] - total).max(), error=error, at=case.at | at | {"ell": ell})

    return error_of_series


_linear, _polynomial, _nets = small_systems("linear"), small_systems("quadratic"), small_systems(*_HOPFIELD)

of_flows = [
    *_probes(_of_flows(_bilinear), _linear, _QUICK, theory.bilinear, theory.theorem1, theory.log_norm),
    *_probes(_of_flows(_bilinear, absolute=False), _linear, _QUICK, theory.one_sided),
    *_probes(_of_flows(_analytic), _polynomial, 2 * _SLOW, theory.analytic),
    *_probes(_of_flows(_analytic_sharp), _polynomial, 2 * _SLOW, theory.analytic_sharp),
    *_probes(_of_flows(_hopfield), _nets, 2 * _SLOW, theory.hopfield),
    *_probes(_of_flows(_hopfield), small_systems("tanh"), _SLOW, theory.hopfield_tanh),
    *_probes(_of_flows(_hopfield), small_systems("logistic"), _SLOW, theory.hopfield_logistic),
    *_probes(_of_flows(_hopfield_sharp), _nets, 2 * _SLOW, theory.hopfield_sharp),
]
of_series = [
    *_probes(
        _of_series(_bilinear),
        _linear,
        2 * _SLOW,
        theory.tail,
        theory.bilinear_tail,
        theory.bilinear_tail_closed,
    ),
    *_probes(_of_series(_analytic), _polynomial, _SLOW, theory.analytic_tail),
    *_probes(_of_series(_hopfield_sharp), _nets, 2 * _SLOW, theory.hopfield_tail),
]


@_known_witness
@verify.probe(theory.reduction, cases=st.lists(st.integers(0, 7), min_size=1, max_size=6), trials=_SLOW)
def control_that_depends_on_the_state(sample: list[int]) -> Observation:
    """x1' = 0 and x2' = cos(u x1), from x2 = 0. The field e_2 spans it, and its series sums to 1."""
    outputs = np.cos(np.outer(np.linspace(0, np.pi, 9), sample))
    return Observation(complexity(outputs), at={"N": len(sample), "S": 1})


# Bounds whose inputs are measured on the system


def _measured(bound: Bound) -> Callable[[SmallSystem], Case | None]:
    """A family that measures what `bound` reads, at a horizon well inside the majorant's."""

    def inputs(case: SmallSystem) -> Case | None:
        polynomial = case.kind not in _HOPFIELD
        if (at := _analytic(case, factor=0.7) if polynomial else _hopfield(case, factor=3 * case.n)) is None:
            return None
        T, K, needs = at["T"], case.order, bound.symbols.keys()
        box = series.Box(case.sample.min(axis=0), case.sample.max(axis=0))
        limits = dict.fromkeys(case.system.channels, binary(case.M))
        lie = _lie(case.system, K + 1)
        scales = [(case.M * T) ** k / math.factorial(k) for k in range(K + 2)]
        sizes = [scales[k] * _features(lie, k, _points(case)).most for k in range(K + 1)]
        at["Lambda_0"] = sizes[0].max()
        at["H"] = sum(size.max(axis=1).sum() for size in sizes[1:])
        at["H_data"] = sum(np.sqrt(np.square(size).mean(axis=1)).sum() for size in sizes)
        if needs & {"E", "Lambda_reached"}:
            try:
                reached = reachable_box(case.system, box, limits, binary(T)).hull(case.n)
            except NoEnclosure:
                return None
            far = _features(lie, K + 1, reached[:, None]).most
            at |= {"E": scales[-1] * far.sum(), "Lambda_reached": far.max(initial=0)}
        elif split := MajorantFlow(Majorant(case.system, box), limits).split(binary(T), K):
            at |= {"Z": float_above(split[0]), "Z_K": float_below(split[1])}
            at["tail"] = at["Z"] - at["Z_K"]
        else:
            return None
        return {name: value for name, value in at.items() if name in needs or name == "T"}

    return inputs


def derivatives_under_the_majorant(case: SmallSystem) -> Observation | None:
    at = _measured(theory.majorant_growth)(case)
    return None if at is None else _Lambda(case, **at)


_any = small_systems("quadratic", *_HOPFIELD, orders=(1, 3))
of_measured_inputs = [
    *(
        verify.probe(bound, cases=_any, trials=_SLOW)(measure(_measured(bound)))
        for measure, bounds in (
            (_of_flows, [theory.wordwise, theory.wordwise_data, theory.majorant, theory.smooth_flow]),
            (_of_series, [theory.majorant_tail, theory.remainder]),
        )
        for bound in bounds
    ),
    *_probes(derivatives_under_the_majorant, _any, _SLOW, theory.majorant_growth),
]

# Risks


def _contraction(power: int) -> Callable[[list[list[float]]], Observation]:
    def complexity_of_loss(table: list[list[float]]) -> Observation:
        y, outputs = np.array(table[0]), np.array(table[1:])
        at = {"N": len(y), "M_1": abs(y).max(), "M_2": abs(outputs).max(), "R": complexity(outputs)}
        return Observation(complexity(abs(outputs - y) ** power), at=at)

    return complexity_of_loss


_coins = st.fixed_dictionaries(
    {"N": st.integers(1, 300), "p": st.floats(0.5, 1), "delta": st.floats(-8, -0.3).map(lambda x: 10**x)}
)


def _excess(bound: Bound, power: int) -> Probe:
    def choice_between_two_constants(case: Case) -> Observation:
        """Targets are 1 with probability p, else -1; the class is {1, -1}. A tie picks the worse."""
        N, p, B = case["N"], case["p"], 2**power
        ones = np.arange(N + 1)
        errors = B * (abs(ones / N - p) if bound is theory.gap else (2 * p - 1) * (2 * ones <= N))
        # The largest error that is reached with a probability above delta.
        order = np.argsort(-errors)
        worst = errors[order][binom.pmf(order, N, p).cumsum() > case["delta"]][0]
        R = binom.pmf(ones, N, 0.5) @ abs(2 * ones - N) / N
        # The two losses have disjoint supports, so Jensen's inequality gives B / sqrt(N) on any sample.
        known = {"R": R, "R_plus": R, "R_loss": B / math.sqrt(N), "B": B, "M_1": 1, "M_2": 1}
        at = {name: value for name, value in (case | known).items() if name in bound.symbols}
        return Observation(worst, at=at)

    return _probes(choice_between_two_constants, _coins, 2 * _SLOW, bound)[0]


of_risks = [
    *_probes(_contraction(2), tables(5, 6), _QUICK, theory.contraction_square),
    *_probes(_contraction(1), tables(5, 6), _QUICK, theory.contraction_absolute),
    *(_excess(bound, 1) for bound in (theory.eq9, theory.eq9_data, theory.gap)),
    *(
        _excess(getattr(theory, f"excess_risk{loss}{route}"), power)
        for loss, power in (("", 2), ("_absolute", 1))
        for route in ("", "_sharp", "_data")
    ),
]

THROUGH = {
    theory.reduction_corrected: [theory.theorem1],
    theory.bilinear_risk: [theory.bilinear, theory.excess_risk],
    theory.analytic_risk: [theory.analytic, theory.excess_risk],
    theory.hopfield_risk: [theory.hopfield, theory.excess_risk],
}
