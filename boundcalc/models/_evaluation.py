"""`evaluate`: a model's predictions as a dataset, with each channel's error in its own unit."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from boundcalc.core.errors import InputError
from boundcalc.models._prediction import extrapolations, predict, share_of
from boundcalc.models._scaling import Floats, pieces
from boundcalc.models._training_data import even_parts, is_even
from boundcalc.models.oscillator import Oscillator
from boundcalc.signals import Dataset


@dataclass(frozen=True)
class ChannelError:
    """One output's error, over all samples. `fit` is None for a constant target."""

    name: str
    unit: str
    rmse: float
    fit: float | None  # 100 (1 - RMSE / the targets' standard deviation), in percent


@dataclass(frozen=True, kw_only=True, eq=False)
class Evaluation:
    """Predictions and their errors after the warm-up. Without targets, there are no errors."""

    predicted: Dataset  # the inputs, with the predictions as y
    warm_up: int
    error: float | None  # Eq. 36's
    channels: tuple[ChannelError, ...]
    warnings: tuple[str, ...]  # those of `extrapolations`


def evaluate(
    model: Oscillator,
    data: Dataset,
    *,
    warm_up: int | ArrayLike = 0,
    device: str = "cpu",
    progress: Callable[[float], None] | None = None,
) -> Evaluation:
    """Run `predict`, and score the steps after the warm-up. An output that overflows is refused.

    Names and units that the data lacks are taken from the model. The arguments are those of `predict`.

    >>> u = np.ones((1, 50, 1))
    >>> result = evaluate(Oscillator(), Dataset(u, u, 0.01, target_names="drift", target_units="mm"))
    >>> result.channels
    (ChannelError(name='drift', unit='mm', rmse=..., fit=None),)
    >>> result.predicted.save("predicted.csv")
    """
    outputs = predict(model, data, warm_up=warm_up, device=device, warn=False, progress=progress)
    cautions = tuple(extrapolations(model, data))
    blocks = [outputs] if is_even(data) else [record[None] for record in outputs]
    finite = np.concatenate([np.isfinite(block).all((1, 2)) for block in blocks])
    steps = int(np.shape(warm_up)[1] if np.ndim(warm_up) else np.asarray(warm_up))
    if not finite.all():
        raise InputError(
            f"the model overflowed on {(~finite).sum():,} of {len(data):,} samples, first on sample "
            f"{finite.argmin()}: it is unstable for these inputs. Check their step, length and units."
            + " Records that do not start from rest need --warm-up." * (not model.paper_form and not steps)
            + "".join(f" Note that {caution}" for caution in cautions)
        )
    labels, measured = _labels(data, model.provenance), even_parts(data)
    parts = [replace(part, y=block, **labels) for part, block in zip(measured, blocks, strict=True)]
    predicted = parts[0] if is_even(data) else Dataset.join(parts)
    result = Evaluation(predicted=predicted, warm_up=steps, error=None, channels=(), warnings=cautions)
    return _scored(result, measured, blocks) if data.target_names and len(data) else result


def _labels(data: Dataset, known: Any) -> dict[str, Any]:
    """The data's names and units, and the model's where the data has only u1, y1, ... or no unit."""
    labels: dict[str, Any] = {}
    for role, letter in (("input", "u"), ("target", "y")):
        for what in (f"{role}_names", f"{role}_units"):
            own, trained = getattr(data, what), getattr(known, what, ())
            blank = [
                not text or (what.endswith("names") and text.rstrip("0123456789") == letter) for text in own
            ]
            choices = zip(own, trained or own, blank, strict=False)
            labels[what] = [theirs if is_blank else ours for ours, theirs, is_blank in choices] or trained
    return labels


def _scored(result: Evaluation, measured: list[Dataset], blocks: list[Floats]) -> Evaluation:
    def pairs() -> Iterator[tuple[Floats, Floats]]:
        for part, block in zip(measured, blocks, strict=True):
            assert part.y is not None
            for piece in pieces(block):
                yield block[piece, result.warm_up :], part.y[piece, result.warm_up :].astype(np.float64)

    def total(term: Callable[[Floats, Floats], Floats]) -> Floats:
        return np.sum([term(*pair).sum((0, 1)) for pair in pairs()], 0)

    count = int((result.predicted.lengths - result.warm_up).sum())
    first = next(pairs())[1][0, 0]  # so that a constant target has a spread of exactly 0
    with np.errstate(over="ignore"):
        mean = total(lambda _, y: y - first) / count
        errors, sizes = total(lambda predicted, y: (predicted - y) ** 2), total(lambda _, y: y**2)
        spreads = total(lambda _, y: (y - first - mean) ** 2)
    named = zip(result.predicted.target_names, result.predicted.target_units, strict=True)
    channels = tuple(
        ChannelError(
            *label, math.sqrt(error / count), 100 * (1 - math.sqrt(error / spread)) if spread else None
        )
        for label, error, spread in zip(named, errors.tolist(), spreads.tolist(), strict=True)
    )
    return replace(result, error=share_of(float(errors.sum()), float(sizes.sum())), channels=channels)
