"""The samples of a run. Each use has a random stream of its own, so that no sample serves two."""

from collections.abc import Iterator
from typing import Literal

from boundcalc import signals
from boundcalc.study._run import Run

_STREAMS = ("training", "validation", "holdout", "test")
_BLOCK_STEPS = 10_000_000  # over all samples of a block; changing it changes the test samples


def samples(run: Run, use: Literal["training", "validation", "holdout"]) -> signals.Dataset:
    """The run's samples up to T. Runs with one seed share their first samples, given one horizon."""
    count = run.N if use == "training" else run.held_out
    return up_to_T(run, _simulate(run, use, run.seed, count))


def fresh_blocks(run: Run) -> Iterator[signals.Dataset]:
    """The test samples up to the horizon, the same for every seed, in blocks that keep memory small."""
    size = _BLOCK_STEPS // round(run.horizon / run.dt)
    for block, first in enumerate(range(0, run.test_samples, size)):
        yield _simulate(run, "test", block, min(size, run.test_samples - first))


def up_to_T(run: Run, data: signals.Dataset) -> signals.Dataset:
    assert data.y is not None
    steps = round(run.T / run.dt)
    return signals.Dataset(data.u[:, :steps], data.y[:, :steps], data.dt)


def _simulate(run: Run, use: str, index: int, count: int) -> signals.Dataset:
    seed, frame = len(_STREAMS) * index + _STREAMS.index(use), signals.BoucWen(**run.frame)
    return signals.simulate(
        samples=count, T=run.horizon, dt=run.dt, seed=seed, target=run.target, frame=frame
    )
