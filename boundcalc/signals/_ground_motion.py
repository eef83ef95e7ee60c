"""Gaussian ground motion with the Wigner-Ville spectrum of Eq. 35 of Huang, Zuev, Xia and Beer."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

INTENSITY, DECAY = 2500.0, 0.3  # W(t, f) = a t^2 f^2 exp(-b (1 + f^2) t), two-sided, with f in Hz
MAX_STEPS = 100_000
_SMALLEST_MODE = 1e-10  # as a share of the largest eigenvalue
_QUIET_AFTER = 120.0  # seconds; by then the variance is below 1e-14 of its peak


def covariance(first: Array, second: Array) -> Array:
    """The Fourier transform of Eq. 35, for every time in `first` with every time in `second`."""
    total = np.add.outer(first, second)
    mean = np.where(total > 0, total / 2, 1.0)
    spread, lag = DECAY * mean, (np.pi * np.subtract.outer(first, second)) ** 2
    exponent = spread + lag / spread
    scale = INTENSITY * np.sqrt(np.pi) / (2 * DECAY**2.5)
    values = scale * (spread - 2 * lag) / np.sqrt(mean) * np.exp(-np.minimum(exponent, 100))
    # Exact zeros in the far tails keep slow subnormal numbers out of the linear algebra.
    return np.where((total > 0) & (exponent < 100), values, 0.0)


def factorise(steps: int, dt: float) -> Array:
    """F, of shape (modes, steps), such that F.T @ F is the covariance without its negative part.

    Eq. 35 does not give a positive semidefinite matrix, so there is no Cholesky factor. The matrix has
    low rank, though: a few hundred of its columns determine it (Nystrom's method), so that it is never
    formed, and the cost is linear in `steps`.
    """
    from scipy.linalg import qr

    times: Array = np.arange(steps, dtype=np.float64) * dt
    indices = _nodes(steps, dt)
    nodes = times[indices]
    values, vectors = np.linalg.eigh(covariance(nodes, nodes))
    resolved = np.abs(values) > 1e-14 * np.abs(values).max()
    if not resolved.any():
        return np.zeros((0, steps))
    signs, weights = np.sign(values[resolved]), vectors[:, resolved] / np.sqrt(np.abs(values[resolved]))

    columns = np.empty((steps, len(signs)), order="F")  # covariance = columns diag(signs) columns.T
    for start in range(0, steps, 256):
        columns[start : start + 256] = covariance(times[start : start + 256], nodes) @ weights
    basis, triangle = qr(columns, mode="economic", overwrite_a=True, check_finite=False)
    values, vectors = np.linalg.eigh((triangle * signs) @ triangle.T)

    kept = values > _SMALLEST_MODE * values[-1]
    mixing = (vectors[:, kept] * np.sqrt(values[kept])).T
    return _standard_rotation(mixing @ basis[indices].T) @ mixing @ basis.T


def _standard_rotation(factor: Array) -> Array:
    """The rotation that makes `factor` triangular, with a positive diagonal, against fixed probes.

    Eigenvectors' signs are the library's whim. So are their directions here, where some eigenvalues agree
    to ten digits. After this rotation the factor depends on the covariance alone.
    """
    probes = np.random.Generator(np.random.PCG64(0)).standard_normal(factor.shape)
    rotation, triangle = np.linalg.qr(factor @ probes.T)
    return (rotation * np.copysign(1.0, np.diag(triangle))).T


def _nodes(steps: int, dt: float) -> NDArray[np.intp]:
    """Steps that resolve the covariance: its width grows as sqrt(t), and it has a cusp at 0."""
    end = min((steps - 1) * dt, _QUIET_AFTER)
    spaced = np.linspace(0, np.sqrt(end), 2 + int(np.sqrt(end) / 0.0125)) ** 2
    near_ends = np.geomspace(min(dt, end), end, 40)
    return np.unique(np.rint(np.concatenate([spaced, near_ends, end - near_ends]) / dt).astype(np.intp))
