"""What the probes of `oscillator` and `sharp` share. A pair's parameters are measured from it."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from boundcalc.verify._networks import Array, OscillatorPair
from boundcalc.verify._probe import Observation
from boundcalc.verify._simulation import Motion, observe


def pairs(**options: Any) -> Callable[[], Any]:
    """`strategies.oscillator_pairs`, deferred so that a replay never loads Hypothesis."""

    def strategy() -> Any:
        from boundcalc.verify.strategies import oscillator_pairs

        return oscillator_pairs(**options)

    return strategy


def largest(arrays: Iterable[Array]) -> float:
    return max(float(np.abs(array).max()) for array in arrays)


def smallest_class(pair: OscillatorPair) -> dict[str, Any]:
    """The sizes and the least entry bounds of a class that holds the pair."""
    field, readout = pair.fields[0].widths, pair.readouts[0].widths
    return {
        "p": sum(pair.input_counts),
        "q": readout[-1],
        "r": field[-1],
        "w_Gamma": field[1],
        "w_Pi": max(readout[1:-1]),
        "h_Pi": len(readout) - 1,
        "B_W": largest(weight for net in pair.fields for weight in net.weights),
        "B_b": largest(bias for net in pair.fields for bias in net.biases),
        "B_Wt": largest(weight for net in pair.readouts for weight in net.weights),
        "B_bt": largest(bias for net in pair.readouts for bias in net.biases),
        "B_K": pair.input.bound,
        "T": pair.T,
    }


def field_distance(pair: OscillatorPair) -> float:
    return pair.fields[0].distance(pair.fields[1])


def readout_distance(pair: OscillatorPair) -> float:
    return pair.readouts[0].distance(pair.readouts[1])


def distance(pair: OscillatorPair) -> float:
    return max(field_distance(pair), readout_distance(pair))


def peak(
    pair: OscillatorPair, quantity: Callable[[Motion], Array], at: dict[str, Any], *, heun: bool = False
) -> Observation | None:
    """The largest value of a norm along the trajectory."""
    if (seen := observe(pair, quantity, heun=heun)) is None:
        return None
    times, values, error = seen
    return Observation(values.max(), error=error, at=at, trajectory=(times, values))
