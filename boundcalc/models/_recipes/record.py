"""The recipe for measured records: a time-invariant model, fitted on windows that start anywhere.

Every setting follows from the typical frequency of y, and from how many radians of it the data holds.
"""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from boundcalc.core.errors import InputError
from boundcalc.models._recipes.base import Plan, Recipe, Task
from boundcalc.models._records import members, timeline, whitening
from boundcalc.models._records.objective import Check, WindowObjective
from boundcalc.models._records.scores import scores
from boundcalc.models._records.timeline import Stretches
from boundcalc.models._scaling import FASTEST, Scaling, typical_frequency
from boundcalc.models._schedule import Schedule
from boundcalc.models._scores import Scores
from boundcalc.models.architecture import RecordArchitecture
from boundcalc.models.oscillator import Oscillator
from boundcalc.signals import Dataset

_SHORTEST = 64  # steps, of the longest record
_MOST_CHANNELS = 256
_HELD_OUT = 0.15
_FIRST_WINDOW, _LAST_WINDOW = 15, 100  # radians
_MOST_STEPS = 1024  # in a window
_SLOWEST = 0.02  # radians a step; training skips rows to reach this
_SCARCE = 1000  # radians of data, below which one model overfits and several are averaged
_FOLDS = 5
_SECONDS_A_MEMBER = 50  # of a budget; for scarce data, for one member in each fold
_MEMORY, _LONGEST_MEMORY = 16, 64  # samples that the estimator sees
_BENT, _SQUARED, _READOUT = 16, 8, 8  # hidden units, besides the linear ones
_RATE, _DECAY = 0.01, 0.003
_NONLINEAR_DECAY = 0.1  # with up to 100 radians of data; it falls as 1 over that


class Record(Recipe):
    unequal_lengths = True

    def split(self, data: Dataset, share: float | None, seed: int) -> tuple[Dataset, Dataset | None]:
        return data, None  # `plan` holds out a stretch of time

    def plan(self, task: Task) -> Plan:
        _check(task)
        data, records = timeline.chain([task.data] if task.held_out is None else [task.data, task.held_out])
        given = int(task.data.lengths.sum())
        seen = data.rows(0, max(_SHORTEST, given - round((task.share or 0) * given)))
        assert seen.y is not None
        frequency = typical_frequency(seen.y, clearance=30, otherwise=FASTEST)
        scaling, radians = Scaling.of(seen, frequency), frequency * seen.u.shape[1]
        scarce, longest = radians < _SCARCE, int(task.data.lengths.max())
        stride = max(1, min(int(_SLOWEST / frequency), longest // 512))
        p, q = data.u.shape[2], seen.y.shape[2]
        most_memory = min(_LONGEST_MEMORY, longest // 32, 1024 // (p + q))
        noise = whitening.noise(seen, scaling, np.array([[0, seen.u.shape[1]]]), min(_MEMORY, most_memory))
        # Enough samples for y's motion to stand clear of its noise.
        sizes = _sizes(task, frequency, min(max(_MEMORY, round(10 * noise / frequency)), most_memory))
        # What of u moves the state by less than y's noise in a step tells the estimator nothing.
        floors = np.repeat([min(1, noise / frequency), 0], [p, q])

        count = _count(task, scarce)
        training, fitted, validation = _stretches(task, records, count, scarce, 2 * (sizes.memory + stride))
        window = min(_LAST_WINDOW / frequency, timeline.lengths(fitted).max() / 2, _MOST_STEPS * stride)
        objective = WindowObjective(
            sizes,
            scaling,
            data,
            training=training,
            fitted=fitted,
            validation=validation,
            window=math.ceil(window),
            stride=stride,
            whitening=whitening.whitening(data, scaling, fitted, sizes.memory, floors),
            jitter=np.maximum(floors, noise) * scarce,  # or the estimator learns each window by heart
            anchor=float(scarce or stride > 1),
            B_Pi=task.B_Pi,
            device=task.device,
        )
        decay = _DECAY + _NONLINEAR_DECAY * min(1, 100 / radians) * members.nonlinear(sizes)
        schedule = Schedule(
            steps=min(max(1500, round(20 * radians)), 10_000),
            capped=scarce,
            batch=16 if scarce and count > 1 else 32,
            rate=lambda fraction: _RATE * (1 - fraction) ** 2,
            betas=(0.95, 0.99),
            warm_up=50,
            rotated=members.matrices(sizes, count),
            weight_decay=np.tile(decay, count),
            spike=30,
            first_share=max(min(_FIRST_WINDOW / frequency / window, 0.25), 2 * stride / window),
            grown_at=0.5,
        )
        # Well below 1 where y drifts, and so wanders further than its motion at that frequency takes it.
        speed = float(np.min(np.diff(seen.y[0], axis=0).std(0) / scaling.y_scale)) / frequency
        slowest, seeds = min(max(0.3 * speed, 1e-3), 0.3), range(task.seed * count, (task.seed + 1) * count)
        start = np.concatenate([members.start(sizes, seed, slowest, objective.whitening) for seed in seeds])
        return Plan(objective, torch.from_numpy(start), schedule)

    def finished(self, objective: WindowObjective, weights: Tensor) -> Tensor:
        return objective.without_fragile_members(weights)

    def scores(self, task: Task, objective: WindowObjective, weights: Tensor, model: Oscillator) -> Scores:
        return scores(objective, weights, model, task.data)


def _check(task: Task) -> None:
    if task.lambda_L or task.case != 1:
        raise InputError(
            "the paper's cases and penalties are for Eqs. 1-3, and the record recipe trains a wider class. "
            "Leave out --case and --lambda-L, or use another recipe."
        )
    if (longest := task.data.lengths.max()) < _SHORTEST:
        raise InputError(
            f"the record recipe needs a record of at least {_SHORTEST} steps, and the longest has {longest}. "
            "For short samples from rest, use the default recipe."
        )
    if (channels := len(task.data.input_names) + len(task.data.target_names)) > _MOST_CHANNELS:
        raise InputError(
            f"the record recipe takes up to {_MOST_CHANNELS} channels in all, and the data has {channels}. "
            "Choose some with --inputs and --targets."
        )


def _count(task: Task, scarce: bool) -> int:
    """How many models to average. Past a point, a further one is worth more than further steps."""
    affordable = max(1, int((task.budget or 0) / _SECONDS_A_MEMBER))
    return 1 if task.sizes else _FOLDS * min(affordable, 3) if scarce else min(affordable, 5)


def _sizes(task: Task, frequency: float, memory: int) -> RecordArchitecture:
    p, q = len(task.data.input_names), len(task.data.target_names)
    r = task.sizes.get("r", min(2 + 2 * q, 16))
    sizes: dict[str, Any] = {
        "r": r,
        "w_Gamma": r + _BENT + _SQUARED,
        "w_Pi": q + _READOUT,
        "h_Pi": 2,
    } | task.sizes
    RecordArchitecture(p=p, q=q, memory=1, **sizes)  # refuses bad sizes, before any sum on them
    linear = min(r, sizes["w_Gamma"])
    return RecordArchitecture(
        p=p,
        q=q,
        **sizes,
        linear_Gamma=linear,
        squared_Gamma=(sizes["w_Gamma"] - linear) * _SQUARED // (_BENT + _SQUARED),
        linear_Pi=min(q, sizes["w_Pi"]),
        substeps=math.ceil(frequency / FASTEST),
        memory=memory,
    )


def _stretches(
    task: Task, records: Stretches, count: int, scarce: bool, shortest: int
) -> tuple[list[Stretches], Stretches, list[Check]]:
    """What each of `count` members is trained on, what any is, and where they are validated."""
    given = int(task.data.lengths.sum())
    if scarce and count > 1 and task.held_out is None and task.share is None:
        # Scarce data is all needed, so each member leaves out a stretch of its own.
        edges = [given * k // _FOLDS for k in range(_FOLDS + 1)]
        folds = [timeline.split(records, edges[k], edges[k + 1], shortest) for k in range(_FOLDS)]
        if all(len(outside) and len(inside) for outside, inside in folds):
            checks = [Check(range(k, count, _FOLDS), inside) for k, (_, inside) in enumerate(folds)]
            training = [folds[k % _FOLDS][0] for k in range(count)]
            return training, timeline.split(records, 0, 0, shortest)[0], checks
    share = 0 if task.held_out is not None else _HELD_OUT if task.share is None else task.share
    fitted, held_out = timeline.split(records, given - round(share * given), int(records[-1, 1]), shortest)
    asked = task.held_out is not None or task.share
    if not len(fitted) or (asked and not len(held_out)):
        raise InputError(
            f"training and validation each need a stretch of at least {shortest} steps, and "
            f"{'validation' if len(fitted) else 'training'} has none. Give another --validation."
        )
    return [fitted] * count, fitted, [Check(range(count), held_out)] if len(held_out) else []
