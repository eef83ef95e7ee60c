"""The cases that probes simulate: networks whose units come in a few groups of identical ones.

A group of any size costs as much as one unit, so widths in the thousands are free. A layer of at most
`GROUPS` units has a group for each, and is then fully general.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

GROUPS = 3
Array = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Network:
    """A multilayer perceptron with a PReLU after each hidden layer. Slope 0 is ReLU.

    counts[j] holds the number of units in each group of layer j, where layer 0 is the input.
    weights[j][a, b] is every weight from a unit of group b to a unit of group a.
    """

    counts: list[list[int]]
    weights: list[Array]
    biases: list[Array]
    slopes: list[float]

    def __post_init__(self) -> None:
        shapes = [(len(after), len(before)) for before, after in pairwise(self.counts)]
        if (
            [np.shape(weight) for weight in self.weights] != shapes
            or [np.shape(bias) for bias in self.biases] != [shape[:1] for shape in shapes]
            or len(self.slopes) != len(shapes) - 1
            or not all(type(count) is int and count >= 1 for layer in self.counts for count in layer)
            or not all(-1 <= slope <= 1 for slope in self.slopes)
        ):
            raise ValueError("the network's counts, weights, biases and slopes do not fit together")

    @property
    def widths(self) -> list[int]:
        return [sum(layer) for layer in self.counts]

    @property
    def maps(self) -> list[Array]:
        """Each layer's matrix on the groups' values: a weight times the size of the group that it reads."""
        return [weight * before for weight, before in zip(self.weights, self.counts, strict=False)]

    def __call__(self, z: Array) -> Array:
        """One value for each output group, from one for each input group along the last axis."""
        for j, (matrix, bias) in enumerate(zip(self.maps, self.biases, strict=True)):
            z = z @ matrix.T + bias
            if j < len(self.slopes):
                z = np.maximum(z, self.slopes[j] * z)
        return z

    def envelope(self, size: Array) -> Array:
        """The output if nothing cancelled, which sets the scale of rounding errors."""
        for matrix, bias in zip(self.maps, self.biases, strict=True):
            size = size @ np.abs(matrix.T) + np.abs(bias)
        return size

    def layer_norms(self) -> list[float]:
        """Each layer's l1 operator norm, its largest column sum."""
        return [
            float((after @ np.abs(w)).max()) for w, after in zip(self.weights, self.counts[1:], strict=True)
        ]

    def distance(self, other: Network) -> float:
        """The largest difference between two entries or slopes."""
        mine, theirs = ([*net.weights, *net.biases, np.array([0.0, *net.slopes])] for net in (self, other))
        return max(float(np.abs(a - b).max()) for a, b in zip(mine, theirs, strict=True))

    def dense(self) -> list[tuple[Array, Array]]:
        """The full weight matrix and bias of each layer."""
        return [
            (weight.repeat(after, axis=0).repeat(before, axis=1), bias.repeat(after))
            for weight, bias, (before, after) in zip(
                self.weights, self.biases, pairwise(self.counts), strict=True
            )
        ]


@dataclass(frozen=True, eq=False)
class Input:
    """u(t) = bound * ((1 - swing) * level + swing * sin(frequency * t + phase)), for each group."""

    bound: float
    swing: float
    frequency: float
    levels: Array
    phases: Array

    def __post_init__(self) -> None:
        if not (self.bound >= 0 and 0 <= self.swing <= 1 and np.abs(self.levels).max() <= 1):
            raise ValueError("the input does not keep within its bound")

    def __call__(self, times: Array) -> Array:
        waves = np.sin(self.frequency * times[:, None] + self.phases)
        return self.bound * ((1 - self.swing) * self.levels + self.swing * waves)


@dataclass(frozen=True, eq=False)
class OscillatorPair:
    """Two oscillators of one shape, and what drives them.

    steps: how many Heun steps cover the horizon T, for statements about the discrete map.
    points: two inputs for each network on its own; as many leading columns as it has input groups.
    narrowed: describe the pair by its own operator norms, not just by its largest entries.
    """

    fields: list[Network]
    readouts: list[Network]
    input: Input
    T: float
    steps: int
    points: Array
    narrowed: bool

    def __post_init__(self) -> None:
        (field, other_field), (readout, other_readout) = self.fields, self.readouts
        state, inputs = field.counts[-1], self.input_counts
        if (
            (field.counts, readout.counts) != (other_field.counts, other_readout.counts)
            or len(field.counts) != 3
            or field.counts[0] != [*state, *state, *inputs]
            or readout.counts[0] != [*state, *inputs, 1]
            or len(inputs) != len(self.input.levels)
            or not (self.T > 0 and type(self.steps) is int and 1 <= self.steps <= 100_000)
        ):
            raise ValueError("the fields, readouts, input and steps do not fit together")

    @property
    def input_counts(self) -> list[int]:
        field = self.fields[0]
        return field.counts[0][2 * len(field.counts[-1]) :]
