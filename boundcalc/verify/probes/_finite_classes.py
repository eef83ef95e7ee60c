"""Small finite classes of step functions, on which every expectation over signs is an exact sum."""

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from boundcalc.verify._networks import Array

MAX_FUNCTIONS = 6
MAX_SIGNS = 12


def _all_signs(count: int) -> Array:
    return 1.0 - 2 * (np.arange(2**count)[:, None] >> np.arange(count) & 1)


@dataclass(frozen=True, eq=False)
class FiniteClass:
    """outputs[f, i, j, k] is output j of function f on sample i, over the k-th of equal pieces of [0, T]."""

    outputs: Array
    targets: Array
    T: float
    w: float

    def __post_init__(self) -> None:
        fits = self.outputs.ndim == 4 and self.targets.shape == self.outputs.shape[1:]
        if not fits or len(self.outputs) > MAX_FUNCTIONS or self.targets.size > MAX_SIGNS:
            raise ValueError("the class is too large to enumerate, or its targets do not fit it")

    @property
    def at(self) -> dict[str, Any]:
        samples, outputs, _ = self.targets.shape
        bounds = {"B_Pi": np.abs(self.outputs).max(), "B_Phi": np.abs(self.targets).max()}
        return {"N": samples, "q": outputs, "T": self.T, **bounds}

    @cached_property
    def coefficients(self) -> Array:
        """Each function in the orthonormal basis of the pieces' indicators."""
        return self.outputs.reshape(len(self.outputs), -1) * math.sqrt(self.T / self.targets.shape[-1])

    @cached_property
    def distances(self) -> Array:
        return np.linalg.norm(self.coefficients[:, None] - self.coefficients, axis=-1)

    @cached_property
    def kappa(self) -> Array:
        """The process for every choice of signs, less its value on the first function. That has mean zero."""
        return _all_signs(self.targets.size) @ (self.coefficients - self.coefficients[0]).T

    @property
    def expected_supremum(self) -> float:
        return float(self.kappa.max(axis=1).mean())

    @property
    def losses(self) -> Array:
        return ((self.outputs - self.targets) ** 2).sum(axis=(2, 3)) * self.T / self.targets.shape[-1]

    @property
    def rademacher(self) -> float:
        samples = len(self.targets)
        return float((_all_signs(samples) @ self.losses.T).max(axis=1).mean() / samples)

    def entropy_integral(self, upper_limit: float) -> float:
        """Exact, since the covering number is constant between neighbouring distances."""
        members = range(len(self.outputs))
        # The least radius at which `size` members cover the class.
        radii = [math.inf] + [
            min(
                self.distances[list(centres)].min(axis=0).max()
                for centres in itertools.combinations(members, size + 1)
            )
            for size in members
        ]
        lengths = -np.diff(np.minimum(radii, upper_limit))
        return float(lengths @ np.sqrt(np.log(np.arange(1, len(radii)))))


def finite_classes() -> Any:
    from hypothesis import strategies as st

    from boundcalc.verify.strategies import magnitudes

    levels = st.integers(-8, 8)

    @st.composite
    def classes(draw: st.DrawFn) -> FiniteClass:
        functions = draw(st.integers(2, MAX_FUNCTIONS))
        shape = (draw(st.integers(1, 3)), draw(st.integers(1, 2)), draw(st.integers(1, 2)))
        B_Pi, B_Phi, w = (draw(magnitudes(1e-3, 1e3)) for _ in range(3))
        T = draw(magnitudes(1, 100))
        table = np.array([[draw(levels) / 8 for _ in range(math.prod(shape))] for _ in range(functions + 1)])
        return FiniteClass(B_Pi * table[1:].reshape(functions, *shape), B_Phi * table[0].reshape(shape), T, w)

    return classes()
