"""Datasets from the Bouc-Wen frame, under random or given ground motion."""

import math
from collections.abc import Callable
from typing import Literal

import numpy as np

from boundcalc.signals._dataset import Dataset
from boundcalc.signals._frame import BoucWen
from boundcalc.signals._ground_motion import factorise

Target = Literal["response", "extreme"]
Progress = Callable[[float], object]
PAPER_FRAME = BoucWen()


def simulate(
    *,
    samples: int,
    T: float = 10.0,
    dt: float = 0.01,
    seed: int = 0,
    target: Target = "response",
    frame: BoucWen = PAPER_FRAME,
    progress: Progress | None = None,
) -> Dataset:
    """Random ground motions and the frame's response."""
    steps = round(T / dt)
    modes, deviations = factorise(steps, dt)
    u = np.empty((samples, steps, 1), np.float32)
    rng = np.random.default_rng(seed)
    for start in range(0, samples, 64):
        u[start : start + 64, :, 0] = (((rng.standard_normal((64, steps)) @ modes) * deviations) @ modes.T)[
            : samples - start
        ]
    return respond(Dataset(u, None, dt), target=target, frame=frame, progress=progress)


def respond(
    data: Dataset,
    *,
    target: Target = "response",
    frame: BoucWen = PAPER_FRAME,
    progress: Progress | None = None,
) -> Dataset:
    """The frame's response to given ground motions."""
    from boundcalc.signals._rk4 import integrate

    y = np.empty_like(data.u)
    w = frame.k / frame.m
    for start in range(0, len(data), 64):
        u = np.ascontiguousarray(data.u[start : start + 64, :, 0].T, dtype=float)
        roof = np.empty_like(u)
        integrate(
            u,
            data.dt,
            math.ceil(data.dt / 0.01),
            frame.damping_matrix() / frame.m,
            (frame.lam * w, (1 - frame.lam) * w, float(frame.beta), float(frame.gamma), float(frame.s)),
            roof,
        )
        y[start : start + 64, :, 0] = (roof if target == "response" else np.maximum.accumulate(abs(roof))).T
        if progress:
            progress(min(1, (start + 64) / len(data)))
    return Dataset(data.u, y, data.dt)
