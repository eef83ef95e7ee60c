"""Simulates a pair of oscillators in float64, and says how wrong the simulation may be."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from boundcalc.verify._networks import Array, OscillatorPair

_UNIT_ROUNDOFF = 2.0**-53
_TOLERANCE = 1e-3
_MAX_STEPS = 512
_MAX_GROWTH = 60


@dataclass(frozen=True)
class Motion:
    """Both oscillators at the given times. Arrays are (2, times, groups)."""

    times: Array
    x: Array
    v: Array
    y: Array


def _growth_rate(pair: OscillatorPair) -> float:
    groups = len(pair.fields[0].counts[-1])
    gains = [np.abs(field.maps[1]) @ np.abs(field.maps[0]) for field in pair.fields]
    on_x, on_v = (
        max(gain[:, k * groups : (k + 1) * groups].sum(axis=1).max() for gain in gains) for k in (0, 1)
    )
    return float(on_v + math.sqrt(on_x))


def _motion(pair: OscillatorPair, steps: int, heun: bool) -> Motion:
    groups, h = len(pair.fields[0].counts[-1]), pair.T / steps
    half_times = np.linspace(0, pair.T, 2 * steps + 1)
    u = pair.input(half_times)
    first, second = (np.stack([field.maps[j].T for field in pair.fields]) for j in (0, 1))
    b_1, b_2 = (np.stack([field.biases[j] for field in pair.fields])[:, None] for j in (0, 1))
    slopes = np.array([field.slopes for field in pair.fields])[:, None]
    on_state = first[:, : 2 * groups]
    drive = (u @ first[:, 2 * groups :] + b_1).transpose(1, 0, 2)[:, :, None]

    def rate(z: Array, half_step: int) -> Array:
        hidden = z @ on_state + drive[half_step]
        return np.concatenate([z[..., groups:], np.maximum(hidden, slopes * hidden) @ second + b_2], axis=-1)

    states = [z := np.zeros((2, 1, 2 * groups))]
    for i in range(0, 2 * steps, 2):
        k_1 = rate(z, i)
        if heun:
            z = z + h / 2 * (k_1 + rate(z + h * k_1, i + 2))
        else:
            k_2 = rate(z + h / 2 * k_1, i + 1)
            k_3 = rate(z + h / 2 * k_2, i + 1)
            z = z + h / 6 * (k_1 + 2 * (k_2 + k_3) + rate(z + h * k_3, i + 2))
        states.append(z)
    x, v = np.split(np.concatenate(states, axis=1), 2, axis=-1)
    times = half_times[::2]
    constant = np.column_stack([np.broadcast_to(u[0], (len(times), u.shape[1])), times])
    y = [readout(np.hstack([own, constant])) for readout, own in zip(pair.readouts, x, strict=True)]
    return Motion(times, x, v, np.stack(y))


def _rounding(pair: OscillatorPair, steps: int, growth: float) -> Motion:
    """The scale of rounding errors: a few units of roundoff a step, on sizes at which nothing cancels."""
    groups, inputs = len(pair.fields[0].counts[-1]), np.full(len(pair.input_counts), pair.input.bound)
    force = max(field.envelope(np.append(np.zeros(2 * groups), inputs)).max() for field in pair.fields)
    speed = force * pair.T * math.exp(growth)
    position = np.full(groups, speed * pair.T)
    y = np.maximum(*(net.envelope(np.concatenate([position, inputs, [pair.T]])) for net in pair.readouts))
    unit = 32 * (steps + 8) * _UNIT_ROUNDOFF
    # Opposite signs, so that a difference of the two oscillators adds their errors.
    x, v, y = (unit * np.stack([size, -size])[:, None] for size in (position, position / pair.T, y))
    return Motion(np.zeros(1), x, v, y)


def observe(
    pair: OscillatorPair, quantity: Callable[[Motion], Array], *, heun: bool
) -> tuple[Array, Array, float] | None:
    """Times, a norm of the motion at each, and its error; None for a pair too stiff to simulate.

    The Heun map is exact but for rounding. For the ODE, Runge-Kutta steps are halved until the result
    settles; kinks of the activation spoil the method's order, so the whole last change counts twice.
    """
    growth = _growth_rate(pair) * pair.T
    if not growth <= _MAX_GROWTH:
        return None
    swings = abs(pair.input.frequency) * pair.T if pair.input.swing else 0
    steps = pair.steps if heun else min(math.ceil(2 + 1.5 * growth + swings), _MAX_STEPS)
    motion, change = _motion(pair, steps, heun), 0.0
    values = quantity(motion)
    while True:
        rounding = float(quantity(_rounding(pair, steps, growth))[0])
        if heun:
            break
        steps, coarse = 2 * steps, values
        values = quantity(motion := _motion(pair, steps, heun))
        change = float(np.abs(values[::2] - coarse).max())
        if change <= _TOLERANCE * values.max() + rounding or steps >= _MAX_STEPS:
            break
    return motion.times, values, 2 * change + 2 * rounding
