"""Run a model over a dataset, and say where it is asked for more than it has seen."""

import copy
import math
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from boundcalc.core.arrays import first_gap, real_array, same_step
from boundcalc.core.errors import InputError, whole_number
from boundcalc.models._scaling import Floats, pieces
from boundcalc.models._training_data import even_parts, is_even
from boundcalc.models.oscillator import Oscillator
from boundcalc.models.provenance import input_ranges
from boundcalc.signals import Dataset

# Fresh samples from the training distribution often pass its extremes by a little. A long record has quiet
# stretches too, so its own peak says less about how low an input may be.
_HIGH_PEAK, _LOW_PEAK, _LOW_PEAK_OF_A_RECORD = 1.25, 0.5, 0.1
_PADDED_AT_ONCE = 1 << 20


def predict(
    model: Oscillator,
    data: Dataset,
    *,
    warm_up: int | ArrayLike = 0,
    device: str = "cpu",
    warn: bool = True,
    progress: Callable[[float], None] | None = None,
) -> Any:
    """The model's outputs (samples, steps, q), in its own precision. They can be nan or infinite.

    Records of unequal length give a list, with one array (steps, q) for each.

    Args:
        warm_up: how many of each sample's first targets set the state of a `record` model, or those targets
            themselves, (samples, N, q). No later target is read, and the output keeps the input's length.
        warn: whether to warn where dt, length or amplitude lie outside what the model was trained on.
        progress: called with the share done.

    >>> predict(Oscillator(q=2), Dataset(np.ones((3, 50, 1)), None, 0.01)).shape
    (3, 50, 2)
    """
    _check_channels(model, data)
    known = first_targets(model, data, warm_up)
    for message in extrapolations(model, data) if warn else ():
        warnings.warn(message, stacklevel=2)
    model = copy.deepcopy(model).to(usable_device(device))
    like, lengths, done = next(model.parameters()), data.lengths, 0
    result: Any = [None] * len(data)
    if is_even(data):
        result = torch.empty(*data.u.shape[:2], model.architecture.q, dtype=like.dtype).numpy()
    for samples, u in _batches(data):
        start = {} if known is None else {"warm_up": torch.from_numpy(known[samples].copy()).to(like)}
        with torch.no_grad():
            y = model(torch.from_numpy(u).to(like), data.dt, **start).cpu().numpy()
        if isinstance(samples, slice):
            result[samples] = y
        else:
            for sample, padded in zip(samples, y, strict=True):
                result[sample] = padded[: lengths[sample]].copy()
        done += len(u)
        if progress:
            progress(done / len(data))
    return result


def _batches(data: Dataset) -> Iterator[tuple[Any, Floats]]:
    """Which samples, and their inputs. Shorter records are padded at the end, which changes no output."""
    if is_even(data):
        yield from ((piece, data.u[piece].copy()) for piece in pieces(data.u))
        return
    inputs, waiting = [record.u[0] for record in data.records()], np.argsort(-data.lengths, kind="stable")
    while len(waiting):
        longest = inputs[waiting[0]]
        samples, waiting = np.split(waiting, [max(1, _PADDED_AT_ONCE // longest.size)])
        u = np.zeros((len(samples), *longest.shape), longest.dtype)
        for row, sample in zip(u, samples, strict=True):
            row[: len(inputs[sample])] = inputs[sample]
        yield samples, u


def _check_channels(model: Oscillator, data: Dataset) -> None:
    if not isinstance(data, Dataset):
        raise InputError(f"predicting needs a signals.Dataset(u, y, dt), not {type(data).__name__}.")
    p, q = model.architecture.p, model.architecture.q
    if (count := len(data.input_names)) != p:
        raise InputError(f"the model takes {p} input channel(s), and the data has {count}.")
    if (count := len(data.target_names)) not in (0, q):
        raise InputError(f"the model gives {q} output channel(s), and the targets have {count}.")
    data.check_like(model.provenance, "the model")


def first_targets(model: Oscillator, data: Dataset, warm_up: Any) -> Floats | None:
    """The targets that may set the state, (samples, N, q), or None without a warm-up."""
    known = None if np.ndim(warm_up) == 0 else real_array("warm_up", warm_up)
    if known is not None and (known.ndim != 3 or known.shape[::2] != (len(data), model.architecture.q)):
        raise InputError(
            f"warm_up has shape {known.shape}. Give a number of steps, or the first targets, of shape "
            f"(samples = {len(data)}, steps, q = {model.architecture.q})."
        )
    if known is not None and first_gap(known):
        raise InputError("warm_up holds nan or an infinity. Give only the targets that were measured.")
    steps = whole_number("the warm-up", warm_up, 0, 10**12) if known is None else known.shape[1]
    if steps == 0 or len(data) == 0:
        return None
    if not hasattr(model, "estimate_state"):
        raise InputError(
            "this model always starts from rest, so a warm-up cannot set its state. Leave the warm-up out, "
            "or train with --recipe record."
        )
    if steps >= (shortest := data.lengths.min()):
        raise InputError(
            f"a warm-up of {steps:,} steps leaves nothing of a record of {shortest:,}. Shorten it."
        )
    if known is not None:
        return known
    if not data.target_names:
        raise InputError(
            "a warm-up sets the state from the first targets, and the data has none. Name them with "
            "--targets (targets= of signals.load), or leave the warm-up out."
        )
    return np.concatenate([part.y[:, :steps] for part in even_parts(data) if part.y is not None])


def relative_error(predicted: Floats, targets: Floats) -> float:
    """Eq. 36: the sum of squared errors over the sum of squared targets.

    It is infinite if a prediction is not finite, or if the targets are all 0 and the predictions are not.

    >>> targets = np.ones((2, 10, 1))
    >>> relative_error(0.5 * targets, targets)
    0.25
    """
    if predicted.shape != targets.shape or targets.ndim != 3:
        raise InputError(
            f"predictions {predicted.shape} and targets {targets.shape} need one shape: (samples, steps, q)."
        )
    error = size = 0.0
    with np.errstate(over="ignore", invalid="ignore"):
        for piece in pieces(targets):
            exact = targets[piece].astype(np.float64)
            error += float(np.square(predicted[piece] - exact).sum())
            size += float(np.square(exact).sum())
    return share_of(error, size)


def share_of(error: float, size: float) -> float:
    if error == 0:
        return 0.0
    return error / size if size and math.isfinite(error) else math.inf


def extrapolations(model: Oscillator, data: Dataset) -> list[str]:
    """A sentence for each way in which the inputs lie outside what the model was trained on.

    >>> from boundcalc import models, signals
    >>> model = models.train(signals.simulate(samples=10, T=1, seed=1), steps=1).model
    >>> extrapolations(model, signals.simulate(samples=10, T=2, seed=1))[0]
    'the data runs to t = 1.99, and the model was trained up to t = 0.99. ...'
    """
    known = model.provenance
    if known is None or len(data.input_names) != model.architecture.p or len(data) == 0:
        return []
    found = []
    if not same_step(data.dt, known.dt):
        found.append(
            f"the data's step is {data.dt:g}, and the model was trained at {known.dt:g}. "
            "Its weights make up for Heun's error at that step alone, so resample the data to it."
        )
    end, known_end = (data.lengths.max() - 1) * data.dt, (known.steps - 1) * known.dt
    rounding = data.dt / known.dt if same_step(data.dt, known.dt) else 1
    if model.paper_form and end > (known_end + known.dt) * rounding:
        found.append(
            f"the data runs to t = {end:g}, and the model was trained up to t = {known_end:g}. "
            "Later outputs are extrapolated, since the readout depends on t."
        )
    all_peaks = np.concatenate([np.maximum(part.u.max(1), -part.u.min(1)) for part in even_parts(data)])
    lowest, ranges = _LOW_PEAK if model.paper_form else _LOW_PEAK_OF_A_RECORD, input_ranges(data)
    for channel, peaks in enumerate(abs(all_peaks).T):
        low, high = known.lowest_peaks[channel], known.highest_peaks[channel]
        outside = int(((peaks > _HIGH_PEAK * high) | (peaks < lowest * low)).sum())
        if outside:
            found.append(
                f"{outside:,} of {len(data):,} samples lie outside the amplitudes seen in training: input "
                f"channel {channel} ({data.input_names[channel]}) peaks at {_span(peaks.min(), peaks.max())} "
                f"here, and at {_span(low, high)} there. If that is most of them, check the units."
            )
        elif known.ranges and not model.paper_form and _leaves(ranges[channel], known.ranges[channel]):
            here, there = (_span(*ends[channel], digits=5) for ends in (ranges, known.ranges))
            found.append(
                f"input channel {channel} ({data.input_names[channel]}) runs from {here} here, and from "
                f"{there} in training. Outputs beyond that range are extrapolated."
            )
    return found


def _leaves(found: tuple[float, float], known: tuple[float, float]) -> bool:
    """The rule for peaks, about the middle of the range: an offset, such as a preload, hides it from them."""
    low, high = known
    margin = (_HIGH_PEAK - 1) * (high - low) / 2 + 1e-6 * max(-low, high)  # a constant may have been rounded
    return found[0] < low - margin or found[1] > high + margin


def _span(low: float, high: float, digits: int = 3) -> str:
    return " to ".join(dict.fromkeys([f"{low:.{digits}g}", f"{high:.{digits}g}"]))


def usable_device(name: Any) -> torch.device:
    """The torch device of this name, refused unless it can hold data here."""
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        cause = str(error).splitlines()[0].split(". ")[0][:150]
        raise InputError(f"the device {name!r} cannot be used here ({cause}). Use 'cpu'.") from error
    return torch.device(name)
