"""`train`: from a dataset to a fitted oscillator."""

import functools
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Literal, ParamSpec

import numpy as np
import torch

from boundcalc.core.claims import claimed
from boundcalc.core.errors import InputError, check_choice, whole_number
from boundcalc.core.files import PathLike, check_writable
from boundcalc.models._files import save
from boundcalc.models._loop import Checkpoint, Point, Progress, Run
from boundcalc.models._prediction import usable_device
from boundcalc.models._recipes import RECIPES
from boundcalc.models._recipes.base import Recipe, Task
from boundcalc.models._reserve import set_aside
from boundcalc.models._scores import Scores
from boundcalc.models._training_data import advice, channels, check_validation, digest
from boundcalc.models.architecture import Activation
from boundcalc.models.oscillator import Oscillator, positive_number
from boundcalc.models.provenance import Provenance
from boundcalc.signals import Dataset

Arguments = ParamSpec("Arguments")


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
    rows: dict[str, int] | None = None  # steps of "training" and "validation", if the data was split in time
    validation_rmse: tuple[float, ...] = ()  # of each output, in its units, on those validation rows
    cross_validated: bool = False  # whether each row was scored by the models that were trained without it
    warnings: tuple[str, ...] = ()  # what a user should know about this fit, a sentence each


def _claiming_out(run: Callable[Arguments, Training]) -> Callable[Arguments, Training]:
    @functools.wraps(run)
    def alone(*data: Arguments.args, **options: Arguments.kwargs) -> Training:
        with claimed(options.get("out")):  # type: ignore[arg-type]
            return run(*data, **options)

    return alone


@_claiming_out
def train(
    data: Dataset,
    *,
    validation: Dataset | float | None = None,
    reserve: float | None = None,
    recipe: Literal["default", "paper", "record", "contracting"] = "default",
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
    spent: float = 0.0,
    device: str = "cpu",
    out: PathLike | None = None,
    checkpoint: PathLike | None = None,
    progress: Progress | None = None,
) -> Training:
    """Fit an oscillator to `data`. Without a budget, the same call gives the same model on one machine.

    Args:
        validation: a dataset, or the share of `data` to hold out. Left out, the recipe chooses.
        reserve: a share of the samples, in whole groups, to set aside before anything else. The model
            records which, and `certify.holdout(..., reserved=True)` certifies it on them.
        recipe: "default" for many samples from rest, "record" for one or a few long records,
            "contracting" for a model that is provably stable, or "paper". docs/training.md describes them.
        case: one of the paper's two architectures, and the paper recipe's schedule.
        r, w_Gamma, w_Pi, h_Pi, activation, B_Pi: as in `Oscillator`; they override the recipe's sizes.
        lambda_L, penalty: the weight of the penalty of Eq. C.3 ("l1") or Eq. 32 ("lipschitz").
        steps, budget: the run ends after so many steps or seconds of wall-clock time, and its schedule is
            fitted to that.
        spent: seconds of the budget that have gone already, on loading the data, say.
        out: where to write the model.
        checkpoint: where to save the run, every ten seconds and on Ctrl-C. The same call then resumes it.
            The file is removed at the end.
        progress: called with the share done and a note.

    >>> from boundcalc import signals
    >>> result = train(signals.simulate(samples=40, T=1, seed=1), steps=100)
    >>> result.validation_error < 0.5, result.model.architecture.r
    (True, 10)
    """
    started = time.monotonic()
    check_choice("recipe", recipe, tuple(RECIPES))
    check_choice("case", case, (1, 2))
    check_choice("penalty", penalty, ("l1", "lipschitz"))
    seed = whole_number("seed", seed, 0, 2**63 - 1)
    steps = None if steps is None else whole_number("steps", steps, 1, 10**9)
    seconds = remaining(budget, spent)
    B_Pi = None if B_Pi is None else positive_number("B_Pi", B_Pi)
    lambda_L = 0.0 if lambda_L == 0 else positive_number("lambda_L", lambda_L)
    if out is not None:
        check_writable(out)

    data, reserved = set_aside(data, reserve, seed)
    channels(data, unequal_lengths=RECIPES[recipe].unequal_lengths)
    sizes: dict[str, Any] = {"r": r, "w_Gamma": w_Gamma, "w_Pi": w_Pi, "h_Pi": h_Pi, "activation": activation}
    data, held_out = _split(RECIPES[recipe], data, validation, seed)
    provenance = Provenance.of(data, held_out, reserved)
    if shared := np.isin(provenance.validation, provenance.training).sum() * isinstance(validation, Dataset):
        raise InputError(f"{shared:,} validation sample(s) are also training samples. Give separate data.")

    settings: dict[str, Any] = {
        "case": case,
        "seed": seed,
        "B_Pi": B_Pi,
        "lambda_L": lambda_L,
        "penalty": penalty,
    }
    sizes = {name: size for name, size in sizes.items() if size is not None}
    share = None if isinstance(validation, Dataset) else validation
    task = Task(
        data=data,
        held_out=held_out,
        share=share,
        budget=budget,
        sizes=sizes,
        device=usable_device(device),
        **settings,
    )
    objective, start, schedule = RECIPES[recipe].plan(task)
    steps = steps or (schedule.steps if schedule.capped else None)
    kept = None
    if checkpoint is not None:
        settings |= {"recipe": recipe, "steps": steps, **asdict(objective.architecture)}
        settings |= {"data": digest(data), "validation": held_out and digest(held_out)}
        settings["share"] = share if held_out is None and not objective.architecture.paper_form else None
        kept = Checkpoint(check_writable(checkpoint), settings)

    with torch.enable_grad():
        run = Run(
            objective,
            start,
            schedule,
            seed=seed,
            steps=steps,
            budget=seconds,
            started=started,
            checkpoint=kept,
        )
        closing = objective.closing_seconds(start) if budget else 0.0
        weights = RECIPES[recipe].finished(objective, run.finish(progress, reserve=closing))
        model = objective.model(weights)
    model.provenance = provenance
    scores = RECIPES[recipe].scores(task, objective, weights, model)
    result = Training(
        model=model,
        training_error=scores.training,
        validation_error=scores.validation,
        rows=scores.rows,
        validation_rmse=scores.rmse,
        cross_validated=scores.cross_validated,
        warnings=_warnings(scores, run.state.retreats, advice(data, recipe)),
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


def remaining(budget: float | None, spent: float) -> float | None:
    """What is left of a budget. One that has run out still allows a first step."""
    return None if budget is None else max(positive_number("budget", budget) - spent, 1e-3)


def _warnings(scores: Scores, retreats: int, advised: str | None) -> tuple[str, ...]:
    found = [advised] if advised else []
    if retreats:
        found.append(
            f"training's error jumped {retreats} time(s), and it went on from earlier weights at a "
            "lower rate. A few such returns are normal."
        )
    if not all(error is None or error < 0.5 for error in (scores.training, scores.validation)):
        from_rest = "" if scores.rows else "the samples start from rest and that "
        found.append(
            f"the fit is poor: predicting zero has an error of 1. Train for longer, and check that "
            f"{from_rest}y follows from u."
        )
    return (*found, *scores.warnings)


def _split(
    recipe: Recipe, data: Dataset, validation: Dataset | float | None, seed: int
) -> tuple[Dataset, Dataset | None]:
    if isinstance(validation, Dataset):
        check_validation(validation, data, unequal_lengths=recipe.unequal_lengths)
        return data, validation
    if validation is not None and not (isinstance(validation, int | float) and 0 <= validation < 1):
        raise InputError(f"validation must be a dataset, or a share from 0 to below 1, not {validation!r}.")
    return recipe.split(data, validation, seed)
