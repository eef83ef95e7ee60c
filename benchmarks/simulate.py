"""Speed and memory of `simulate`: against NumPy, at ten times the size, and at the limit on steps.

Run: python benchmarks/simulate.py    (about three minutes and 5 GB; Linux or macOS)
"""

import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numba
import numpy as np
import scipy.linalg  # noqa: F401  (loaded outside the timings, and before its threads are limited)
from threadpoolctl import threadpool_limits

from boundcalc.signals import BoucWen, load, respond, simulate
from boundcalc.signals._ground_motion import MAX_STEPS, factorise


def numpy_rk4(u: np.ndarray, dt: float) -> np.ndarray:
    """The peer: the same scheme in NumPy, vectorised over samples. `u` is (steps, samples)."""
    frame = BoucWen()
    drift = np.eye(5) - np.eye(5, k=-1)
    damping, shear = frame.damping_matrix() / frame.m, frame.k / frame.m * drift.T

    def field(state: np.ndarray, ground: np.ndarray) -> np.ndarray:
        x, v, z = state
        w = drift @ v
        dv = -damping @ v - shear @ (frame.lam * (drift @ x) + (1 - frame.lam) * z) - ground
        return np.stack([v, dv, w - z * z * (frame.beta * abs(w) * z + frame.gamma * w * abs(z))])

    state, roof = np.zeros((3, 5, u.shape[1])), np.zeros_like(u)
    for i in range(1, len(u)):
        middle = (u[i - 1] + u[i]) / 2
        k1 = field(state, u[i - 1])
        k2 = field(state + dt / 2 * k1, middle)
        k3 = field(state + dt / 2 * k2, middle)
        state = state + dt / 6 * (k1 + 2 * (k2 + k3) + field(state + dt * k3, u[i]))
        roof[i] = state[0, -1]
    return roof


def timed(call: Callable[[], Any]) -> tuple[Any, float, float]:
    """The result, and the seconds of wall-clock and of CPU time."""
    with threadpool_limits(1):  # as in simulate; idle BLAS threads would count as CPU time
        wall, cpu = time.perf_counter(), time.process_time()
        return call(), time.perf_counter() - wall, time.process_time() - cpu


def peak_memory() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def against_numpy() -> str:
    data = simulate(samples=1000)
    _, _, ours = timed(lambda: respond(data))
    roof, _, theirs = timed(lambda: numpy_rk4(np.ascontiguousarray(data.u[:, :, 0].T, float), data.dt))
    gap = np.sum((roof.T - data.y[:, :, 0]) ** 2) / np.sum(roof**2)
    return (
        f"RK4 alone: {theirs / ours:.1f} times NumPy's speed a core (relative squared difference {gap:.0e})"
    )


def accuracy() -> str:
    data = simulate(samples=500)
    u = data.u[:, :, 0].T.astype(float)
    shares = np.arange(8)[:, None] / 8
    joined = (u[:-1, None] + shares * np.diff(u, axis=0)[:, None]).reshape(-1, len(data))
    roof = numpy_rk4(np.vstack([joined, u[-1:]]), data.dt / 8)[::8].T
    error = np.sum((roof - data.y[:, :, 0]) ** 2) / np.sum(roof**2)
    return f"relative squared error against a step 8 times shorter: {error:.0e}"


def at_size(samples: int, T: float, dt: float) -> str:
    simulate(samples=1, T=0.1)
    before = peak_memory()
    data, wall, cpu = timed(lambda: simulate(samples=samples, T=T, dt=dt))
    size = data.u.nbytes + data.y.nbytes
    return (
        f"{samples:>7,} samples, T = {T:>3}, dt = {dt:<5}: {wall:5.1f} s, "
        f"{1e9 * cpu / data.u.size:4.0f} CPU ns a step, data {size / 1e6:5.0f} MB, "
        f"peak memory {(peak_memory() - before) / size:.2f} times that"
    )


def factorisation(steps: int, dt: float) -> str:
    before = peak_memory()
    factor, _, cpu = timed(lambda: factorise(steps, dt))
    memory = (peak_memory() - before) / 1e6
    return f"factorising {steps:>7,} steps of {dt:<5}: {len(factor)} modes, {cpu:.1f} CPU s, {memory:.0f} MB"


def reading_csv(rows: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.csv")
        with path.open("w") as file:
            file.write("sample,t,u,y\n")
            for sample in range(rows // 1000):
                values = np.random.default_rng(sample).standard_normal((1000, 2)).tolist()
                file.writelines(f"{sample},{i / 100},{u:.7g},{y:.7g}\n" for i, (u, y) in enumerate(values))
        before, size = peak_memory(), path.stat().st_size
        _, _, cpu = timed(lambda: load(path))
    memory = (peak_memory() - before) / size
    return f"reading {rows:,} rows of CSV ({size / 1e6:.0f} MB): {cpu:.1f} CPU s, {memory:.1f} times its size"


def main() -> None:
    print(f"{numba.config.NUMBA_NUM_THREADS} threads")
    sizes = [(50_000, 10, 0.01), (500_000, 10, 0.01), (50_000, 100, 0.01), (50_000, 10, 0.001)]
    grids = [(1000, 0.01), (10_000, 0.01), (MAX_STEPS, 0.001)]
    jobs: list[tuple[Any, ...]] = [(against_numpy,), (accuracy,), *((at_size, *size) for size in sizes)]
    jobs += [*((factorisation, *grid) for grid in grids), (reading_csv, 3_200_000)]
    for job in jobs:  # a process each, since a process's peak memory never falls
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            print(pool.submit(*job).result(), flush=True)


if __name__ == "__main__":
    main()
