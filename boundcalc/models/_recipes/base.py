"""What a recipe is given, and what it gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from boundcalc.core.errors import InputError
from boundcalc.models._objective import Objective, Trainable, weighted_penalty
from boundcalc.models._prediction import predict, relative_error
from boundcalc.models._scaling import Scaling
from boundcalc.models._schedule import Schedule
from boundcalc.models._scores import Scores
from boundcalc.models.architecture import Architecture
from boundcalc.models.oscillator import Oscillator
from boundcalc.signals import Dataset
from boundcalc.signals.independence import group_numbers

PAPER_SIZES: dict[int, dict[str, Any]] = {
    1: {"r": 10, "w_Gamma": 40, "w_Pi": 20, "h_Pi": 2, "activation": "relu"},
    2: {"r": 10, "w_Gamma": 20, "w_Pi": 15, "h_Pi": 3, "activation": "prelu"},
}


@dataclass(frozen=True, kw_only=True)
class Task:
    """The arguments of `train`, checked, and with the data split. `sizes` has only those that were given."""

    data: Dataset
    held_out: Dataset | None
    share: float | None  # of the data to validate on, if one was given
    case: int
    sizes: dict[str, Any]
    B_Pi: float | None
    lambda_L: float
    penalty: str
    seed: int
    budget: float | None  # the whole of it, in seconds
    device: torch.device

    @property
    def architecture(self) -> Architecture:
        assert self.data.y is not None
        p, q = self.data.u.shape[2], self.data.y.shape[2]
        return Architecture(p=p, q=q, **PAPER_SIZES[self.case] | self.sizes)

    def objective(self, scaling: Scaling, *, robust: bool) -> Objective:
        """The error on whole samples from rest, as a function of the architecture's own weights."""
        penalty = weighted_penalty(self.penalty, self.lambda_L, self.architecture, self.data, scaling)
        options: dict[str, Any] = {
            "penalty": penalty,
            "robust": robust,
            "B_Pi": self.B_Pi,
            "device": self.device,
        }
        return Objective(self.architecture, scaling, self.data, self.held_out, **options)


class Plan(NamedTuple):
    """Descend on `objective` from the flat parameters `start`."""

    objective: Trainable
    start: Tensor
    schedule: Schedule


class Recipe(ABC):
    """A way to train. The loop, the budget, checkpoints and the model file are the same for all."""

    unequal_lengths = False  # whether it takes records that differ in length

    @abstractmethod
    def plan(self, task: Task) -> Plan: ...

    def split(self, data: Dataset, share: float | None, seed: int) -> tuple[Dataset, Dataset | None]:
        """Training and validation data, in whole groups. With no `share`, a tenth, up to 256 samples."""
        groups = group_numbers(data.group, len(data))
        total = len(np.unique(groups))
        if share and total == 1:
            raise InputError(
                "this recipe validates on whole samples or groups, and the data has only one. "
                "Use --recipe record, which holds out a stretch of time, or give a file to validate on."
            )
        count = min(total // 10, max(1, 256 * total // len(data))) if share is None else round(share * total)
        count = min(max(count, bool(share)), total - 1)
        if count == 0:
            return data, None
        held_out = (np.random.default_rng([seed, 2]).permutation(total) < count)[groups]
        return data[~held_out], data[held_out]

    def finished(self, objective: Any, weights: Tensor) -> Tensor:
        """The parameters to make the model from, given those that the run selected."""
        return weights

    def scores(self, task: Task, objective: Any, weights: Tensor, model: Oscillator) -> Scores:
        """How well the finished `model` does, which `objective` made from the parameters `weights`."""

        def error(data: Dataset) -> float:
            assert data.y is not None
            return relative_error(predict(model, data, device=str(task.device), warn=False), data.y)

        return Scores(error(task.data), None if task.held_out is None else error(task.held_out))
