"""How well a record model fits, and what its user should be warned of."""

import math
from collections.abc import Iterator

import numpy as np
from torch import Tensor

from boundcalc.models._optimiser import Doubles
from boundcalc.models._prediction import predict
from boundcalc.models._records import timeline
from boundcalc.models._records.objective import WindowObjective
from boundcalc.models._scores import Scores
from boundcalc.models.oscillator import Oscillator
from boundcalc.signals import Dataset

_OVERFIT = 4  # validation's squared error over training's
_CLOSE_FIT, _POOR_FIT = 1e-4, 0.25  # squared errors, over y's variance
_FIRST_ROWS = 2000


def scores(objective: WindowObjective, weights: Tensor, model: Oscillator, data: Dataset) -> Scores:
    squares, error = objective.errors(weights, [objective.fitted])
    rows = {"training": int(timeline.lengths(objective.fitted.stretches).sum())}
    unused = list(_unused(objective, data))
    if not (checks := objective.validation):
        return Scores(error, None, rows, (*unused, *_faults(model, data, squares)))
    held_squares, held_error = objective.errors(weights, checks)
    rows["validation"] = sum(int(timeline.lengths(check.stretches).sum()) for check in checks)
    warnings = [*unused, *_faults(model, data, np.maximum(squares, held_squares))]
    # By both measures, so that a stretch which is only louder or quieter raises no alarm.
    if held_squares.mean() > max(_OVERFIT * squares.mean(), _CLOSE_FIT) and held_error > _OVERFIT * error > 0:
        warnings.append(
            f"the model overfits: its RMS error is {math.sqrt(held_squares.mean() / squares.mean()):.1f} "
            "times as large on rows that it was not trained on. Go by the validation error. More data helps "
            "most, above all of the kinds of motion that you will predict."
        )
    rmse = tuple((np.sqrt(held_squares) * objective.scaling.y_scale).tolist())
    return Scores(error, held_error, rows, tuple(warnings), rmse, cross_validated=len(checks) > 1)


def _unused(objective: WindowObjective, data: Dataset) -> Iterator[str]:
    firsts = np.concatenate([check.stretches[:, 0] for check in (objective.fitted, *objective.validation)])
    used = np.searchsorted(data.lengths.cumsum(), firsts, "right")
    if len(unused := np.setdiff1d(np.arange(len(data)), used)):
        yield (
            f"{len(unused):,} of {len(data):,} records are too short to set a state and run on, and were not "
            f"used. The first is sample {unused[0]}, of {data.lengths[unused[0]]:,} steps."
        )


def _faults(model: Oscillator, data: Dataset, squares: Doubles) -> Iterator[str]:
    """Eq. 36's error hides these: an offset flatters it, and its runs had a warm-up."""
    for name, square in zip(data.target_names, squares, strict=True):
        if square > _POOR_FIT:
            yield (
                f"{name} is fitted poorly: its RMS error is {math.sqrt(square):.0%} of its deviation. "
                "Train for longer, or raise --r."
            )
    first = data[int(data.lengths.argmax())].rows(0, min(_FIRST_ROWS, int(data.lengths.max())))
    if not np.isfinite(predict(model, first, warn=False)).all():
        yield "without a warm-up, the model overflows on its own data. Train for longer, or use --warm-up."
