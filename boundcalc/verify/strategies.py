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
_depths = st.integers(2, MAX_DEPTH)
_flags = st.booleans()


def _groups(width: int) -> list[int]:
    count = min(width, GROUPS)
    return [width // count + (index < width % count) for index in range(count)]


def _pattern(style: int, shape: tuple[int, ...], *seed: int) -> Array:
    """Entries in [-1, 1]."""
    if style < _SATURATED:
        return np.full(shape, (0.0, 1.0, -1.0)[style])
    entries = np.random.default_rng(seed).uniform(-1, 1, shape)
    return np.sign(entries) if style == _SATURATED else entries.round(2)


def _draw_network(
    draw: st.DrawFn, counts: list[list[int]], roles: int, bounds: Sequence[float], *seed: int
) -> Network:
    """`bounds` are those of the weights, the biases and the slopes.

    Styles are drawn for the first layer, the last and, with three `roles`, all between. A change of
    depth therefore leaves the other choices in place.
    """
    styles = [(draw(_styles), draw(_styles)) for _ in range(roles)]
    first, *middle, last = styles
    weights, biases = [], []
    layers = zip(pairwise(counts), [first, *middle * (len(counts) - 3), last], strict=True)
    for j, ((before, after), (weight_style, bias_style)) in enumerate(layers):
        weights.append(bounds[0] * _pattern(weight_style, (len(after), len(before)), *seed, j, 0))
        biases.append(bounds[1] * _pattern(bias_style, (len(after),), *seed, j, 1))
    slope_style = draw(_styles)
    slopes = _pattern(slope_style if bounds[2] else _ZERO, (len(counts) - 2,), *seed)
    return Network(counts, weights, biases, slopes.tolist())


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
    draw: st.DrawFn, counts: list[list[int]], roles: int, bounds: Sequence[float], distance: float
) -> list[Network]:
    seed = draw(_seeds)
    first = _draw_network(draw, counts, roles, bounds, seed, 0)
    direction = _draw_network(draw, counts, roles, (1, 1, bounds[2]), seed, 1)
    return [first, _moved(first, direction, distance, bounds)]


@st.composite
def network_pairs(draw: st.DrawFn, *, varsigma: float | None = None, prelu: bool = False) -> list[Network]:
    """Two networks of one shape whose entries differ by at most `varsigma`, which is drawn if not given."""
    sizes, depth = [draw(_widths) for _ in range(MAX_DEPTH + 1)], draw(_depths)
    bounds = (draw(_entry_bounds), draw(_entry_bounds), float(prelu))
    distance = draw(_distances) if varsigma is None else varsigma
    return _pair(draw, [_groups(size) for size in sizes[: depth + 1]], 3, bounds, distance)


def networks(*, prelu: bool = False) -> st.SearchStrategy[Network]:
    """One network. Call it on its input groups' values, or take `dense()` for its full matrices."""
    return network_pairs(varsigma=0, prelu=prelu).map(lambda pair: pair[0])


def _draw_input(draw: st.DrawFn, channels: int, T: float, bounds: st.SearchStrategy[float]) -> Input:
    bound, swing, cycles, seed = draw(bounds), draw(_fractions), 3 * draw(_fractions), draw(_seeds)
    levels, phases = _pattern(draw(_styles), (channels,), seed), _pattern(_UNIFORM, (channels,), seed, 1)
    return Input(bound, swing, 2 * math.pi * cycles / T, levels, math.pi * phases)


@st.composite
def bounded_inputs(
    draw: st.DrawFn, *, channels: int = 1, T: float = 1, low: float = 1, high: float = 100
) -> Input:
    """A smooth function of an array of times, from constant to swinging, whose `bound` is drawn too."""
    return _draw_input(draw, channels, T, magnitudes(low, high))


@st.composite
def oscillator_pairs(
    draw: st.DrawFn, *, least: float = 1, prelu: bool = False, widest: int = 2**16
) -> OscillatorPair:
    """Two neural oscillators within a drawn distance of each other, with an input and a horizon.

    least: the smallest horizon and input bound. prelu: draw learned slopes in some cases.
    """
    p, q, r, w_Gamma, w_Pi = (draw(widths(1, widest)) for _ in range(5))
    depth, narrowing = draw(_depths), draw(_fractions)
    hidden = [w_Pi] + [max(1, round(w_Pi ** (1 - narrowing)))] * (depth - 2)
    T, slopes = draw(magnitudes(least, 30)), float(prelu and draw(_flags))
    B_W, B_b, B_Wt, B_bt = (draw(_entry_bounds) for _ in range(4))
    # The field's growth rate is at most L + sqrt(L), where L = r w_Gamma B_W^2.
    fastest = (math.sqrt(1 + 4 * MAX_GROWTH / T) - 1) / 2
    B_W = min(B_W, float(f"{fastest / math.sqrt(r * w_Gamma):.2g}"))

    state, inputs, distance = _groups(r), _groups(p), draw(_distances)
    field = [[*state, *state, *inputs], _groups(w_Gamma), state]
    readout = [[*state, *inputs, 1], *map(_groups, hidden), _groups(q)]
    seed = draw(_seeds)
    points = [draw(_entry_bounds) * _pattern(draw(_styles), (3 * GROUPS,), seed, k) for k in range(2)]
    return OscillatorPair(
        fields=_pair(draw, field, 2, (B_W, B_b, slopes), distance),
        readouts=_pair(draw, readout, 3, (B_Wt, B_bt, slopes), distance),
        input=_draw_input(draw, len(inputs), T, magnitudes(least, 100)),
        T=T,
        steps=draw(widths(1, 40)),
        points=np.array(points),
        narrowed=draw(_flags),
    )
