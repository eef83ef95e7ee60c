"""Gaussian ground motion with the Wigner-Ville spectrum of Eq. 35 of Huang, Zuev, Xia and Beer."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

INTENSITY, DECAY = 2500.0, 0.3  # W(t, f) = a t^2 f^2 exp(-b (1 + f^2) t), two-sided, with f in Hz


def covariance(first: Array, second: Array) -> Array:
    """The Fourier transform of Eq. 35, for every time in `first` with every time in `second`."""
    mean = np.maximum(np.add.outer(first, second) / 2, np.finfo(float).tiny)
    spread, lag = DECAY * mean, (np.pi * np.subtract.outer(first, second)) ** 2
    scale = INTENSITY * np.sqrt(np.pi) / (2 * DECAY**2.5)
    return scale * (spread - 2 * lag) / np.sqrt(mean) * np.exp(-spread - lag / spread)


def factorise(steps: int, dt: float) -> tuple[Array, Array]:
    times = dt * np.arange(steps)
    values, vectors = np.linalg.eigh(covariance(times, times))
    kept = values > 1e-10 * values[-1]
    return vectors[:, kept], np.sqrt(values[kept])
