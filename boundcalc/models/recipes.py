"""The two ways to train: the paper's, and the default."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from boundcalc.models.architecture import Architecture
from boundcalc.models.scaling import Scaling, pieces
from boundcalc.signals import Dataset

_FIRST_RADIANS = 30

PAPER_SIZES: dict[int, dict[str, Any]] = {
    1: {"r": 10, "w_Gamma": 40, "w_Pi": 20, "h_Pi": 2, "activation": "relu"},
    2: {"r": 10, "w_Gamma": 20, "w_Pi": 15, "h_Pi": 3, "activation": "prelu"},
}


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to descend. `rate` gives the learning rate from the share of the run that is done."""

    steps: int  # in a run with no budget
    batch: int
    rate: Callable[[float], float]
    betas: tuple[float, float]
    warm_up: int = 1  # steps
    rotated: bool = False  # SOAP in place of Adam
    weight_decay: float = 0.0
    clip_each_network: float | None = None  # None clips the whole gradient at twice its recent size
    spike: float = math.inf  # an error this many times the usual one counts as divergence
    collapse: float = math.inf  # and so does a usual error this many times its lowest
    epoch: int | None = None  # keep the best training loss after this many steps; None keeps best validation
    first_share: float = 1.0

    def share(self, fraction: float) -> float:
        """How much of each sample's length to fit, when `fraction` of the run is done."""
        return self.first_share ** max(0.0, 1 - (fraction / 0.8) ** 2)


def _case1_rate(fraction: float) -> float:
    return 0.01 * 0.965 ** (_epoch(fraction, 1000) // 100)


def _case2_rate(fraction: float) -> float:
    epoch = _epoch(fraction, 3000)
    return 0.0005 + (0.02 - 0.0005) * epoch / 40 if epoch < 40 else 0.02 * 0.95 ** ((epoch - 40) // 100)


def _epoch(fraction: float, epochs: int) -> int:
    return math.floor(fraction * epochs + 1e-9)


PAPER = {
    1: Recipe(steps=32_000, batch=100, rate=_case1_rate, betas=(0.9, 0.999), clip_each_network=1, epoch=32),
    2: Recipe(steps=48_000, batch=100, rate=_case2_rate, betas=(0.95, 0.999), clip_each_network=1, epoch=16),
}


def default(data: Dataset, scaling: Scaling) -> Recipe:
    """The default recipe for this data."""
    return Recipe(
        steps=5000,
        batch=28,  # the objective's four mixtures fill the second tile
        rate=lambda fraction: 0.03 * (1 - fraction),
        betas=(0.95, 0.99),
        warm_up=50,
        rotated=True,
        weight_decay=0.01,
        spike=30,
        collapse=6,
        first_share=_first_share(data, scaling),
    )


def _first_share(data: Dataset, scaling: Scaling) -> float:
    """A few periods, from when y starts to move. Long samples stall a model that has learned nothing yet."""
    assert data.y is not None
    y = data.y[:: len(pieces(data.y))]
    motion = np.square(np.diff(y, axis=1) / scaling.y_scale).sum((0, 2)).cumsum()
    quiet = np.searchsorted(motion, 0.01 * motion[-1]) / len(motion)
    return min(1.0, float(quiet) + _FIRST_RADIANS / (scaling.omega * scaling.T))


def random_start(architecture: Architecture, seed: int) -> Tensor:
    """Flat weights drawn as torch draws them for `nn.Linear` and `nn.PReLU`."""
    generator = np.random.default_rng(seed)
    weights = np.full(architecture.size, 0.25, np.float32)
    for layer in architecture.layers:
        matrix = layer.matrix(weights)
        matrix[:] = generator.uniform(-1, 1, matrix.shape) / math.sqrt(layer.inputs)
    return torch.from_numpy(weights)


def stable_start(architecture: Architecture, seed: int) -> Tensor:
    """Scaled weights whose field is close to a bank of damped linear oscillators around omega."""
    weights = random_start(architecture, seed)
    r, p = architecture.r, architecture.p
    W1, W2, readout = (layer.matrix(weights) for layer in architecture.layers[:3])
    W2 *= 0.02
    readout[:, r : r + p] = 0  # u(0) is often the same in every sample, and then nothing would train these
    count = min(r, architecture.w_Gamma)
    for j, frequency in enumerate(np.geomspace(1.5, 0.15 if count > 2 else 0.6, count)):
        # Unit j is linear while its input is above -1, and supplies the whole force on x_j.
        drive = W1[j, 2 * r : -1].sign() * 0.6 / math.sqrt(p)
        W1[j] = 0
        W1[j, j], W1[j, r + j], W1[j, 2 * r : -1], W1[j, -1] = -frequency, -0.4, frequency * drive, 1
        W2[j, j], W2[j, -1] = frequency, -frequency
    return weights
