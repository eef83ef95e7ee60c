"""What a study records about a trained model: enough to draw every figure without the model."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from boundcalc import models
from boundcalc.core.errors import InputError
from boundcalc.signals import Dataset
from boundcalc.study._run import Run
from boundcalc.study._samples import fresh_blocks, samples, up_to_T

Doubles = NDArray[np.float64]

_LEVELS = 121  # at which the distribution of the extreme is kept


def measure(run: Run, model: models.Oscillator) -> dict[str, Any]:
    record = _on_test_samples(run, model)
    if run.scale is not None:
        holdout = samples(run, "holdout")
        errors = _mean_squares(models.predict(model, holdout, warn=False), holdout.y)
        record["holdout_losses"] = np.fmin(1, errors / run.scale).tolist()  # fmin counts nan as 1
        record["observed"] = _observed(run, model, samples(run, "training"))
    return record


def _on_test_samples(run: Run, model: models.Oscillator) -> dict[str, Any]:
    blocks = []
    for whole in fresh_blocks(run):
        data = up_to_T(run, whole)
        assert data.y is not None
        predicted = models.predict(model, data, warn=False)
        squares = _mean_squares(predicted, data.y), _mean_squares(data.y, 0), _mean_squares(whole.y, 0)
        blocks.append(np.stack([*squares, data.y[:, -1, 0], predicted[:, -1, 0]]))
    errors, sizes_to_T, sizes, true_ends, predicted_ends = np.concatenate(blocks, axis=1)
    if overflows := int((~np.isfinite(errors)).sum()):
        raise InputError(f"the trained model overflows on {overflows:,} of {len(errors):,} test samples.")

    sizes *= run.horizon / run.T  # Eq. 37 sums the errors up to T, and the targets up to the horizon
    error = errors.mean() / sizes.mean()
    test = {
        "error": error,
        "standard_error": (errors - error * sizes).std(ddof=1) / math.sqrt(len(errors)) / sizes.mean(),
        "error_within_T": errors.mean() / sizes_to_T.mean(),
    }
    if run.scale is not None:
        test["capped_loss"] = np.minimum(1, errors / run.scale).mean()
    record: dict[str, Any] = {"test": {name: float(value) for name, value in test.items()}}
    if run.target == "extreme":
        record["extreme"] = distributions(true_ends, predicted_ends)
    return record


def distributions(true: Doubles, predicted: Doubles) -> dict[str, Any]:
    """How many of each lie at or below evenly spaced levels, and the largest gap between their CDFs."""

    def counts(levels: Doubles) -> list[NDArray[np.intp]]:
        return [np.searchsorted(np.sort(values), levels, side="right") for values in (true, predicted)]

    levels = np.linspace(0, 1.1 * true.max(), _LEVELS)
    true_counts, predicted_counts = counts(levels)
    return {
        "levels": levels.tolist(),
        "true": true_counts.tolist(),
        "predicted": predicted_counts.tolist(),
        "largest_gap": float(np.abs(np.subtract(*counts(np.append(true, predicted)))).max() / len(true)),
    }


def _observed(run: Run, model: models.Oscillator, training: Dataset) -> dict[str, float]:
    """The smallest class that holds the model and its training samples, in the theories' parameters."""
    assert training.y is not None
    predicted = models.predict(model, training, warn=False)
    sizes = model.architecture
    r, p = sizes.r, sizes.p
    (W1, W2), (Wt1, *later) = ([layer.weight for layer in mlp.layers] for mlp in (model.Gamma, model.Pi))
    b, bt = ([layer.bias for layer in mlp.layers] for mlp in (model.Gamma, model.Pi))
    entries = {"B_W": [W1, W2], "B_b": b, "B_b1": b[:1], "B_b2": b[1:], "B_Wt": [Wt1, *later], "B_bt": bt}
    entries |= {"B_K": [training.u], "B_Phi": [training.y], "B_Pi": [predicted]}
    rows = {"R_x": [W1[:, :r]], "R_v": [W1[:, r : 2 * r]], "R_u": [W1[:, 2 * r :]], "R_2": [W2]}
    rows |= {"Rt_x": [Wt1[:, :r]], "Rt_u": [Wt1[:, r : r + p]], "Rt_t": [Wt1[:, -1:]], "Rt_2": later}
    return (
        {name: getattr(sizes, name) for name in ("p", "q", "r", "w_Gamma", "w_Pi", "h_Pi")}
        | {"prelu": int(sizes.activation == "prelu")}
        | {name: max(abs(array).max().item() for array in arrays) for name, arrays in entries.items()}
        | {
            name: max((abs(W).double().sum(1).max().item() for W in Ws), default=0)
            for name, Ws in rows.items()
        }
        | {"train_loss": run.T * float(_mean_squares(predicted, training.y).mean())}
    )


def _mean_squares(signal: Any, other: Any) -> Doubles:
    """Each sample's mean squared difference."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.square(np.subtract(signal, other, dtype=np.float64)).mean((1, 2))
