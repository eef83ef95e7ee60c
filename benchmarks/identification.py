"""The record recipe against jax-sysid: the CPU time that we need to pass its final error on every test.

    python -m venv build/peer && build/peer/bin/pip install jax-sysid
    python benchmarks/identification.py FOLDER --peer build/peer/bin/python

FOLDER is that of records.py. Both train on one core. The peer's results are kept in --keep, and a second run
uses them again; delete them on another machine.
"""

import argparse
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import torch
from records import SETS, errors

from boundcalc import models

PEER_WARM_UP = 50  # its state of zeros means nothing, so it gets these targets on every test
RACES = ["bouc-wen", "silverbox"]


def peer_result(name, benchmark, options):
    """Its CPU seconds, and its error on each test."""
    task, result = (options.keep / f"{name}{part}.npz" for part in ("-task", ""))
    arrays = {"u": benchmark.training.u[0], "y": benchmark.training.y[0], "tests": len(benchmark.tests)}
    for k, test in enumerate(benchmark.tests):
        arrays |= {f"u{k}": test.data.u[0], f"y{k}": test.data.y[0, :PEER_WARM_UP]}
    np.savez(task, **arrays)
    subprocess.run(
        [options.peer, Path(__file__).with_name("identification_peer.py"), task, result], check=True
    )
    found = np.load(result)
    misses = [
        (found[f"y{k}"] - test.data.y[0])[test.first_scored :] for k, test in enumerate(benchmark.tests)
    ]
    return float(found["seconds"]), [benchmark.factor * np.sqrt(np.square(miss).mean()) for miss in misses]


def time_to_pass(benchmark, goal, seed, limit):
    """Whole runs of twice the steps each, since the schedule is fitted to a run's length."""
    steps, seconds = 125, 0
    while seconds < limit:
        began = time.process_time()
        model = models.train(benchmark.training, recipe="record", seed=seed, steps=steps).model
        seconds, found = time.process_time() - began, errors(model, benchmark)
        print(f"  seed {seed}, {steps:,} steps, {seconds:.1f} s: {figures(found)}", flush=True)
        if np.less(found, goal).all():
            return seconds
        steps *= 2
    return np.inf


def figures(values):
    return " / ".join(f"{value:.3g}" for value in values)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", required=True, help="a Python that has jax-sysid")
    parser.add_argument("--keep", type=Path, default=Path("build/identification"))
    parser.add_argument("--sets", nargs="+", choices=RACES, default=RACES)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument(
        "--share", type=float, default=0.2, help="give up after a run this share of the peer's"
    )
    options = parser.parse_args()
    options.keep.mkdir(parents=True, exist_ok=True)
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    torch.set_num_threads(1)
    for name in options.sets:
        benchmark = SETS[name](options.folder)
        seconds, goal = peer_result(name, benchmark, options)
        print(f"{name}: jax-sysid ends at {figures(goal)} {benchmark.unit}, in {seconds:.0f} s", flush=True)
        times = [time_to_pass(benchmark, goal, seed, options.share * seconds) for seed in options.seeds]
        print(f"{name}: passed in {figures(times)} s; median: {np.median(times) / seconds:.1%} of its time")


if __name__ == "__main__":
    main()
