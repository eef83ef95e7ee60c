"""Hypothesis strategies for networks, pairs of networks and bounded inputs.

Every width, depth and bound is drawn on its own, over many orders of magnitude. Each block of weights
is zero, aligned (all at one end of its interval), saturated (at both ends) or uniform: bounds are
attained by aligned blocks, which uniform draws never come near.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from hypothesis import strategies as st

from boundcalc.verify._networks import GROUPS, Array, Input, Network, OscillatorPair
from boundcalc.verify._parameter_strategies import magnitudes, widths

__all__ = ["bounded_inputs", "magnitudes", "network_pairs", "networks", "oscillator_pairs", "widths"]

MAX_DEPTH = 5
MAX_GROWTH = 10  # growth rate times horizon: beyond it a simulation is slow and shows nothing new

_ZERO, _PLUS, _MINUS, _SATURATED, _UNIFORM = range(5)
_styles = st.integers(_ZERO, _UNIFORM)
_seeds = st.integers(0, 999)
_entry_bounds = magnitudes(1e-6, 100)
_distances = magnitudes(1e-10, 200)
_widths = widths()
_fractions = st.integers(0, 20).map(lambda k: k / 20)
_layer_styles = {layers: st.tuples(*[_styles] * (3 * layers)) for layers in range(1, MAX_DEPTH + 1)}


def _groups(width: int) -> list[int]:
    count = min(width, GROUPS)
    return [width // count + (index < width % count) for index in range(count)]


def _pattern(style: int, shape: tuple[int, ...], *seed: int) -> Array:
    """Entries in [-1, 1]."""
    if style < _SATURATED:
        return np.full(shape, (0.0, 1.0, -1.0)[style])
    entries = np.random.default_rng(seed).uniform(-1, 1, shape)
    return np.sign(entries) if style == _SATURATED else entries.round(2)


def _network(counts: list[list[int]], styles: Sequence[int], bounds: Sequence[float], *seed: int) -> Network:
    """`bounds` are those of the weights, the biases and the slopes; `styles` has three for each layer."""
    weights, biases, slopes = [], [], []
    for j, (before, after) in enumerate(pairwise(counts)):
        weights.append(bounds[0] * _pattern(styles[3 * j], (len(after), len(before)), *seed, j, 0))
        biases.append(bounds[1] * _pattern(styles[3 * j + 1], (len(after),), *seed, j, 1))
        slopes.append(bounds[2] and bounds[2] * float(_pattern(styles[3 * j + 2], (), *seed, j, 2)))
    return Network(counts, weights, biases, slopes[:-1])


def _moved(network: Network, direction: Network, distance: float, bounds: Sequence[float]) -> Network:
    """A step against `direction`, cut off at the bounds. An aligned pair therefore starts at the edge."""

    def step(entries: Array, against: Array, bound: float) -> Array:
        return np.clip(entries - distance * against, -bound, bound)

    return Network(
        network.counts,
        [step(*pair, bounds[0]) for pair in zip(network.weights, direction.weights, strict=True)],
        [step(*pair, bounds[1]) for pair in zip(network.biases, direction.biases, strict=True)],
        step(np.array(network.slopes), np.array(direction.slopes), bounds[2]).tolist(),
    )


def _pair(
    draw: st.DrawFn, counts: list[list[int]], most_layers: int, bounds: Sequence[float], distance: float
) -> list[Network]:
    # Styles are drawn for unused layers too, so that a change of depth leaves the other choices in place.
    styles, moves, seed = draw(_layer_styles[most_layers]), draw(_layer_styles[most_layers]), draw(_seeds)
    first = _network(counts, styles, bounds, seed, 0)
    return [first, _moved(first, _network(counts, moves, (1, 1, bounds[2]), seed, 1), distance, bounds)]


@st.composite
def network_pairs(draw: st.DrawFn, *, varsigma: float | None = None, prelu: bool = False) -> list[Network]:
    """Two networks of one shape whose entries differ by at most `varsigma`, which is drawn if not given."""
    sizes, depth = [draw(_widths) for _ in range(MAX_DEPTH + 1)], draw(st.integers(2, MAX_DEPTH))
    bounds = (draw(_entry_bounds), draw(_entry_bounds), float(prelu))
    distance = draw(_distances) if varsigma is None else varsigma
    return _pair(draw, [_groups(size) for size in sizes[: depth + 1]], MAX_DEPTH, bounds, distance)


def networks(*, prelu: bool = False) -> st.SearchStrategy[Network]:
    """One network. Call it on its input groups' values, or take `dense()` for its full matrices."""
    return network_pairs(varsigma=0, prelu=prelu).map(lambda pair: pair[0])


@st.composite
def bounded_inputs(
    draw: st.DrawFn, *, channels: int = 1, T: float = 1, low: float = 1, high: float = 100
) -> Input:
    """A smooth function of an array of times, from constant to swinging, within a bound drawn from a range."""
    bound, swing, cycles = draw(magnitudes(low, high)), draw(_fractions), 3 * draw(_fractions)
    levels = _pattern(draw(_styles), (channels,), seed := draw(_seeds))
    return Input(
        bound, swing, 2 * math.pi * cycles / T, levels, math.pi * _pattern(_UNIFORM, (channels,), seed, 1)
    )


@st.composite
def oscillator_pairs(
    draw: st.DrawFn, *, least: float = 1, prelu: bool = False, widest: int = 2**16
) -> OscillatorPair:
    """Two neural oscillators within a drawn distance of each other, with an input and a horizon.

    least: the smallest horizon and input bound. prelu: draw learned slopes in some cases.
    """
    any_width = widths(1, widest)
    p, q, r, w_Gamma, w_Pi = (draw(any_width) for _ in range(5))
    depth, narrowing = draw(st.integers(2, MAX_DEPTH)), draw(_fractions)
    hidden = [w_Pi] + [max(1, round(w_Pi ** (1 - narrowing)))] * (depth - 2)
    T, slopes = draw(magnitudes(least, 30)), float(prelu and draw(st.booleans()))
    B_W, B_b, B_Wt, B_bt = (draw(_entry_bounds) for _ in range(4))
    # The field's growth rate is at most L + sqrt(L), where L = r w_Gamma B_W^2.
    fastest = (math.sqrt(1 + 4 * MAX_GROWTH / T) - 1) / 2
    B_W = min(B_W, float(f"{fastest / math.sqrt(r * w_Gamma):.2g}"))

    state, inputs, distance = _groups(r), _groups(p), draw(_distances)
    field = [[*state, *state, *inputs], _groups(w_Gamma), state]
    readout = [[*state, *inputs, 1], *map(_groups, hidden), _groups(q)]
    points = [draw(_entry_bounds) * _pattern(draw(_styles), (3 * GROUPS,), draw(_seeds)) for _ in range(2)]
    return OscillatorPair(
        fields=_pair(draw, field, 2, (B_W, B_b, slopes), distance),
        readouts=_pair(draw, readout, MAX_DEPTH, (B_Wt, B_bt, slopes), distance),
        input=draw(bounded_inputs(channels=len(inputs), T=T, low=least)),
        T=T,
        steps=draw(widths(1, 40)),
        points=np.array(points),
        narrowed=draw(st.booleans()),
    )
