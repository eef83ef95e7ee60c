"""That a model contracts, from its weights alone: how fast it forgets, its gain, and a bound on its state."""

import math
from typing import Any

from boundcalc.certify._certificate import GUARANTEE, Row
from boundcalc.certify._methods.base import Draft, Method
from boundcalc.certify._rounding import decimal, short, text
from boundcalc.certify._stability import conditions, constants
from boundcalc.certify._stability.records import Metric, OdeMetric, Stability
from boundcalc.certify._stability.system import System, Unproved, system_of
from boundcalc.core.errors import InputError
from boundcalc.core.formula.bounds import Bound
from boundcalc.theories import stable

_NONE = "No certificate of stability was found."
_LIMITS = (
    "The structure. These claims are about the model: they say neither that it is accurate, nor that what it "
    "stands for is stable.",
    "Rounding. They are about real arithmetic, and `boundcalc predict` computes in floating point.",
    "Other time steps, and other weights, such as those after further training or quantisation.",
)


class Contraction(Method):
    name, sources = "stability", ("model",)
    spends_delta, needs_model, needs_unseen_samples, ignores_rounding = False, True, False, True

    def certify(self, draft: Draft) -> None:
        model, recorded = draft.evidence.model, draft.evidence.recorded
        assert model is not None
        if recorded and not recorded.stability:
            raise InputError("this file says that no metric was found, so it has no claim to confirm.")
        try:
            system = system_of(model)
            _state(draft, system, *(_stored(system, recorded.stability) if recorded else _found(system)))
        except Unproved as reason:
            draft.rows.clear()
            draft.guarantees[:] = [f"{_NONE} {reason}" if recorded else _NONE]
            draft.notes += [
                str(reason),
                "That does not prove it unstable. `boundcalc train --recipe contracting` trains a model that "
                "can be certified.",
            ]


def _found(system: System) -> tuple[float, Metric, OdeMetric | None]:
    from boundcalc.certify._stability.search import find  # confirming never loads it

    return find(system)


def _stored(system: System, old: Any) -> tuple[float, Metric, OdeMetric | None]:
    conditions.verify(system, old.rate, old.metric)
    if old.ode:
        conditions.verify_ode(system, old.ode)
    return old.rate, old.metric, old.ode


def _state(draft: Draft, system: System, rate: float, metric: Metric, ode: OdeMetric | None) -> None:
    """Say what a verified metric proves."""
    model, B_K = draft.evidence.model, draft.request.B_K
    assert model is not None
    gain = _bound(stable.gain, constants.of_gain(metric), draft, "the change of output")
    known = model.provenance
    units = [_units(getattr(known, name, ())) for name in ("target_units", "input_units")]
    draft.guarantees += [
        f"If no input changes by more than d{units[1]}, no output changes by more than {text(gain)} "
        f"d{units[0]}. That holds for every input, at every step, however long the run.",
        f"It forgets at a rate of at least {text(rate)} per unit of time: a time t after two inputs"
        f"{' with the same first value' * bool(system.first_inputs)} have become the same, that bound has "
        f"shrunk by the factor exp(-{text(rate)} t).",
    ]
    entries = [at | {"rate": rate, "dt": model.dt} for at in constants.of_state(system, metric)]
    still = {"anchor_entry": 0, "anchor": 0, "drift": 0, "B_K": 1}
    x, velocity = (
        (_bound(stable.state, at | {"B_K": 0}), _bound(stable.state, at | still)) for at in entries
    )
    sizes = [f"{text(offset)} + {text(slope)} B_K" for offset, slope in (x, velocity)]
    if B_K:
        sizes = [text(_bound(stable.state, entries[0] | {"B_K": B_K}, draft, "x"))]
        sizes.append(text(_bound(stable.state, entries[1] | {"B_K": B_K})))
    draft.guarantees.append(
        f"While every input stays within {text(B_K) if B_K else 'B_K'}{units[1]}, each entry of the model's "
        f"inner state x stays within {sizes[0]}, and each of its velocity within {sizes[1]}."
    )
    beta, B_beta = _of_the_ode(draft, ode) if ode else (None, None)
    if not ode:
        draft.notes.append("No metric was found for the ODE, so nothing is said of Definition 1 and Eq. 4.")
    draft.assumptions.append(
        f"The model runs from rest, by Heun's method with a step of {text(model.dt)}, in real arithmetic. "
        "No data and no probability are involved."
    )
    draft.limits += _LIMITS
    draft.notes.append("The metric was verified from the weights in interval arithmetic, and is in the JSON.")
    figures: dict[str, Any] = {"x": x, "velocity": velocity, "beta": beta, "B_beta": B_beta}
    draft.figures["stability"] = Stability(
        rate=rate, gain=gain, dt=model.dt, metric=metric, ode=ode, **figures
    )


def _of_the_ode(draft: Draft, ode: OdeMetric) -> tuple[tuple[float, ...], float]:
    start = {"rate": ode.rate, "eta": 1, "t": 0}
    beta = tuple(_bound(stable.beta, at | start) for at in constants.of_ode(ode))
    overshoot = text(short(sum(map(decimal, beta), decimal(0))))
    B_beta = _bound(stable.B_beta, {"overshoot": overshoot, "rate": ode.rate}, draft, "Eq. 4")
    draft.guarantees.append(
        "Its ODE is uniformly asymptotically incrementally stable for all inputs and states (Definition 1 of "
        f"Huang, Zuev, Xia and Beer), with stability functions of at most {text(max(beta))} h "
        f"exp(-{text(ode.rate)} t). The stability bound of their Eq. 4 is at most {text(B_beta)}."
    )
    return beta, B_beta


def _bound(statement: Bound, at: dict[str, Any], draft: Draft | None = None, name: str = "") -> float:
    """The statement's value, rounded up. With a draft, it also gets a row there."""
    value = short(statement(**at).enclosure)
    if not math.isfinite(value):
        raise Unproved("The metric gives a bound past the range of floats.")
    if draft:
        inputs = {key: str(item) for key, item in at.items()}
        row = {
            "name": statement.id.removeprefix("stable."),
            "title": f"bound on {name}",
            "statement": statement.id,
        }
        draft.rows.append(Row(**row, bound=text(value), vacuous=False, role=GUARANTEE, inputs=inputs))
    return value


def _units(units: tuple[str, ...]) -> str:
    if len(set(units)) > 1:
        return " (each in its own unit)"
    return f" (in {units[0]})" if any(units) else ""
