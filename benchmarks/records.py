"""The record recipe on five public data sets: test errors, and the time that training took.

    python benchmarks/records.py FOLDER --budget 300              # the full protocol, in 70 minutes
    python benchmarks/records.py FOLDER --sets tanks --steps 500  # a fixed amount of work

FOLDER holds the files that docs/records.md lists. Every set gets the same call: `train(recipe="record")`.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import h5py
import numpy as np
import torch
from scipy.io import loadmat

from boundcalc import models
from boundcalc.signals import Dataset


class Test(NamedTuple):
    data: Dataset
    warm_up: int  # outputs that may set the state
    first_scored: int


class Benchmark(NamedTuple):
    training: Dataset
    tests: list[Test]
    unit: str
    factor: float | None  # from y's unit to `unit`; None scores the relative squared error


def record(u, y, dt):
    return Dataset(np.reshape(u, (1, -1, 1)), np.reshape(y, (1, -1, 1)), dt)


def silverbox(folder):
    columns = np.loadtxt(folder / "SNLS80mV.csv", delimiter=",", skiprows=1, usecols=(0, 1))
    whole = record(*columns.T, 1 / 610.35)
    tests = [Test(whole.rows(*rows), 50, 50) for rows in ((105712, 127400), (100, 40575), (100, 32100))]
    return Benchmark(whole.rows(40650, 105712), tests, "mV", 1e3)


def bouc_wen(folder):
    with h5py.File(folder / "train.h5") as file:
        training = record(file["multisine/u"][:], file["multisine/y"][:], 1 / 750)
    multisine, sweep = (
        [loadmat(folder / f"{name}.mat")[name].ravel() for name in (f"uval_{kind}", f"yval_{kind}")]
        for kind in ("multisine", "sinesweep")
    )
    two_periods = record(*np.tile(multisine, 2), 1 / 750)
    tests = [Test(two_periods, 0, len(multisine[0])), Test(record(*sweep, 1 / 750), 0, 0)]
    return Benchmark(training, tests, "1e-5 m", 1e5)


def tanks(folder):
    u, u_test, y, y_test = np.loadtxt(
        folder / "dataBenchmark.csv", delimiter=",", skiprows=1, usecols=range(4)
    ).T
    return Benchmark(record(u, y, 4), [Test(record(u_test, y_test, 4), 50, 50)], "V", 1)


def emps(folder):
    files = [loadmat(folder / name) for name in ("DATA_EMPS.mat", "DATA_EMPS_PULSES.mat")]
    training, test = (record(file["vir"], file["qm"], 0.001) for file in files)
    return Benchmark(training, [Test(test, 20, 20)], "mm", 1e3)


def hotel(folder, quantity):
    file = loadmat(folder / "data_exp.mat")
    training, test = (
        Dataset(file[f"input{part}_tf"][:, :, None], file[f"target{part}_{quantity}_tf"], 0.02)
        for part in ("", "_pred")
    )
    return Benchmark(training, [Test(test, 0, 0)], "relative squared error", None)


SETS = {
    "silverbox": silverbox,
    "bouc-wen": bouc_wen,
    "tanks": tanks,
    "emps": emps,
    "hotel-displacement": lambda folder: hotel(folder, "X"),
    "hotel-acceleration": lambda folder: hotel(folder, "Xdd"),
}


@torch.no_grad()
def errors(model, benchmark):
    """The error on each test: an RMS in the benchmark's unit, or the relative squared error."""
    found = []
    for data, warm_up, first in benchmark.tests:
        u, y = torch.tensor(data.u).float(), torch.tensor(data.y).float()
        predicted = (model(u, warm_up=y[:, :warm_up]) if warm_up else model(u, data.dt)).numpy()[:, first:]
        if benchmark.factor is None:
            found.append(models.relative_error(predicted, data.y[:, first:]))
        else:
            found.append(benchmark.factor * np.sqrt(np.square(predicted - data.y[:, first:]).mean()))
    return found


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--budget", type=float, help="seconds of wall-clock time a run")
    parser.add_argument("--steps", type=int, help="steps a run; with neither, the recipe's own number")
    options = parser.parse_args()
    for name in options.sets:
        benchmark, table = SETS[name](options.folder), []
        for seed in options.seeds:
            began = time.process_time()
            result = models.train(
                benchmark.training, recipe="record", seed=seed, budget=options.budget, steps=options.steps
            )
            work = f"{result.steps:,} steps, {time.process_time() - began:.0f} core-seconds"
            table.append(errors(result.model, benchmark))
            print(f"{name}, seed {seed}: {_figures(table[-1])} ({work})", flush=True)
        print(f"{name}, median: {_figures(np.median(table, 0))} {benchmark.unit}", flush=True)


def _figures(values):
    return " / ".join(f"{value:.3g}" for value in values)


if __name__ == "__main__":
    main()
