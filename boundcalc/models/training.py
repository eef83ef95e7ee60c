"""`train`: from a dataset to a fitted oscillator."""

import hashlib
import math
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np
import torch
from torch import Tensor

from boundcalc.core.errors import InputError, check_choice, whole_number
from boundcalc.core.files import PathLike, check_writable
from boundcalc.models import recipes
from boundcalc.models.architecture import Activation, Architecture
from boundcalc.models.files import save
from boundcalc.models.loop import Checkpoint, Point, Progress, Run
from boundcalc.models.objective import Objective, l1_norm, lipschitz_sum
from boundcalc.models.oscillator import Oscillator, positive_number
from boundcalc.models.prediction import predict, relative_error, usable_device
from boundcalc.models.provenance import Provenance
from boundcalc.models.scaling import Scaling, pieces
from boundcalc.signals import Dataset

_MOST_HELD_OUT = 256


@dataclass(frozen=True, kw_only=True)
class Training:
    """A finished run. The errors are Eq. 36's, of the final model in the data's own units."""

    model: Oscillator
    training_error: float
    validation_error: float | None
    steps: int
    seconds: float  # wall-clock, with that of any run that this one resumed
    resumed_at: int  # the step, or 0
    retreats: int  # how often it diverged, and went back to earlier weights at a lower learning rate
    curve: tuple[Point, ...]


def train(
    data: Dataset,
    *,
    validation: Dataset | float | None = None,
    recipe: Literal["default", "paper"] = "default",
    case: int = 1,
    r: int | None = None,
    w_Gamma: int | None = None,
    w_Pi: int | None = None,
    h_Pi: int | None = None,
    activation: Activation | None = None,
    B_Pi: float | None = None,
    lambda_L: float = 0.0,
    penalty: Literal["l1", "lipschitz"] = "l1",
    seed: int = 0,
    steps: int | None = None,
    budget: float | None = None,
    device: str = "cpu",
    out: PathLike | None = None,
    checkpoint: PathLike | None = None,
    progress: Progress | None = None,
) -> Training:
    """Fit an oscillator to `data`. docs/training.md describes the recipes.

    `validation` is a dataset, or the share of `data` to hold out. Left out, it is a tenth (256 samples at
    the most) for the default recipe and nothing for the paper's. `case` picks one of the paper's two
    architectures, whose sizes the next five options override, and the paper recipe's schedule. `lambda_L`
    weighs the penalty of Eq. C.3 ("l1") or Eq. 32 ("lipschitz").

    The run ends after `steps` steps or `budget` seconds of wall-clock time, and its schedule is fitted to
    that. It is saved to `checkpoint` every ten seconds and on Ctrl-C; the same call then resumes it. The
    file is removed at the end, once the model is written to `out` if that is given. `progress` is called
    with the share done and a note.
    """
    started = time.monotonic()
    check_choice("recipe", recipe, ("default", "paper"))
    check_choice("case", case, (1, 2))
    check_choice("penalty", penalty, ("l1", "lipschitz"))
    seed = whole_number("seed", seed, 0, 2**63 - 1)
    steps = None if steps is None else whole_number("steps", steps, 1, 10**9)
    budget = None if budget is None else positive_number("budget", budget)
    B_Pi = None if B_Pi is None else positive_number("B_Pi", B_Pi)
    lambda_L = 0.0 if lambda_L == 0 else positive_number("lambda_L", lambda_L)
    if out is not None:
        check_writable(out)

    p, q = channels(data)
    sizes: dict[str, Any] = {"r": r, "w_Gamma": w_Gamma, "w_Pi": w_Pi, "h_Pi": h_Pi, "activation": activation}
    chosen = {name: size for name, size in sizes.items() if size is not None}
    architecture = Architecture(p=p, q=q, **recipes.PAPER_SIZES[case] | chosen)
    if validation is None:
        validation = 0 if recipe == "paper" else min(len(data) // 10, _MOST_HELD_OUT) / len(data)
    data, held_out = _split(data, validation, seed)
    provenance = Provenance.of(data, held_out)
    if shared := np.isin(provenance.validation, provenance.training).sum() * isinstance(validation, Dataset):
        raise InputError(f"{shared:,} validation sample(s) are also training samples. Give separate data.")

    if recipe == "paper":
        plan, scaling = recipes.PAPER[case], Scaling.identity(p, q)
        start, steps = recipes.random_start(architecture, seed), steps or plan.steps
    else:
        scaling = Scaling.of(data)
        plan, start = recipes.default(data, scaling), recipes.stable_start(architecture, seed)
    objective = Objective(
        architecture,
        scaling,
        data,
        held_out,
        penalty=_penalty(penalty, lambda_L, architecture, data, scaling),
        robust=recipe == "default",
        B_Pi=B_Pi,
        device=usable_device(device),
    )
    kept = None
    if checkpoint is not None:
        settings: dict[str, Any] = {
            "recipe": recipe,
            "case": case,
            "seed": seed,
            "steps": steps,
            "B_Pi": B_Pi,
        }
        settings |= {"lambda_L": lambda_L, "penalty": penalty, **asdict(architecture)}
        settings |= {"data": digest(data), "validation": held_out and digest(held_out)}
        kept = Checkpoint(check_writable(checkpoint), settings)

    with torch.enable_grad():
        run = Run(
            objective, start, plan, seed=seed, steps=steps, budget=budget, started=started, checkpoint=kept
        )
        reserve = _closing_seconds(objective, start, len(provenance.seen)) if budget else 0.0
        model = objective.model(run.finish(progress, reserve=reserve))
    model.provenance = provenance
    result = Training(
        model=model,
        training_error=_error(model, data, device),
        validation_error=None if held_out is None else _error(model, held_out, device),
        steps=run.state.step,
        seconds=run.seconds(),
        resumed_at=run.resumed_at,
        retreats=run.state.retreats,
        curve=tuple(run.state.curve),
    )
    if out is not None:
        save(model, out)
    if kept:
        kept.path.unlink(missing_ok=True)
    return result


def channels(data: Dataset) -> tuple[int, int]:
    """p and q of a dataset, refused unless it can be trained on."""
    if not isinstance(data, Dataset):
        raise InputError(f"training needs a signals.Dataset(u, y, dt), not {type(data).__name__}.")
    if data.y is None:
        raise InputError("the data has inputs u but no targets y, and training needs both.")
    if len(data) < 1 or data.u.shape[1] < 2:
        raise InputError(f"training needs a sample of at least two steps, and u has shape {data.u.shape}.")
    for name, signal in (("u", data.u), ("y", data.y)):
        peak = max(float(signal.max()), -float(signal.min()))
        if peak and not 1e-18 < peak < 1e18:
            raise InputError(
                f"{name} peaks at {peak:.3g}, and training in float32 needs 1e-18 to 1e18. Change its units."
            )
    return data.u.shape[2], data.y.shape[2]


def digest(data: Dataset) -> str:
    """A hash of a dataset's step, inputs and targets, by which a checkpoint knows its data."""
    hasher = hashlib.sha256(repr((data.dt, data.u.shape)).encode())
    for signal in (data.u, data.y):
        for piece in () if signal is None else pieces(signal):
            hasher.update(signal[piece].tobytes())  # type: ignore[index]
    return hasher.hexdigest()


def _split(data: Dataset, validation: Dataset | float, seed: int) -> tuple[Dataset, Dataset | None]:
    if isinstance(validation, Dataset):
        same_step = math.isclose(validation.dt, data.dt, rel_tol=1e-6)
        if not same_step or validation.y is None or channels(validation) != channels(data):
            raise InputError(
                f"validation data needs targets, and the training data's channels and step. "
                f"It is {validation}, against {data}."
            )
        return data, validation
    if not isinstance(validation, int | float) or not 0 <= validation < 1:
        raise InputError(f"validation must be a dataset, or a share from 0 to below 1, not {validation!r}.")
    count = min(round(validation * len(data)), len(data) - 1)
    if count == 0:
        return data, None
    held_out = np.random.default_rng([seed, 2]).permutation(len(data)) < count
    return data[~held_out], data[held_out]


def _penalty(
    kind: str, lambda_L: float, architecture: Architecture, data: Dataset, scaling: Scaling
) -> Callable[[Tensor], Tensor] | None:
    if lambda_L == 0:
        return None
    weight = lambda_L / math.sqrt(len(data))
    if kind == "l1":
        return lambda weights: weight * l1_norm(architecture, weights)
    # Eq. 32's first term integrates over time and sums over outputs, so it is T q times the mean.
    T = data.u.shape[1] * data.dt / scaling.T
    return lambda weights: weight / (T * architecture.q) * lipschitz_sum(architecture, weights)


def _closing_seconds(objective: Objective, weights: Tensor, samples: int) -> float:
    """A generous guess at the time for the last review and the final errors, from a few samples."""
    batch = torch.arange(min(128, objective.samples))
    objective.batch_errors(weights, batch[:1])  # compiles
    began = time.monotonic()
    objective.batch_errors(weights, batch)
    return 0.05 + 3 * (time.monotonic() - began) * samples / len(batch)


def _error(model: Oscillator, data: Dataset, device: str) -> float:
    assert data.y is not None
    return relative_error(predict(model, data, device=device, warn=False), data.y)
