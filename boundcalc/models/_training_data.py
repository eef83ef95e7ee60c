"""What training asks of a dataset, and which recipe suits it."""

import hashlib

import numpy as np

from boundcalc.core.arrays import same_step
from boundcalc.core.errors import InputError
from boundcalc.models._scaling import pieces
from boundcalc.signals import Dataset

_FEW_RECORDS, _LONG_RECORD = 16, 1000


def is_even(data: Dataset) -> bool:
    return len(np.unique(data.lengths)) < 2


def even_parts(data: Dataset) -> list[Dataset]:
    """The samples in order, in datasets whose `u` and `y` are arrays."""
    return [data] if is_even(data) else data.records()


def channels(data: Dataset, *, unequal_lengths: bool = False) -> tuple[int, int]:
    """p and q of a dataset, refused unless it can be trained on."""
    if not isinstance(data, Dataset):
        raise InputError(f"training needs a signals.Dataset(u, y, dt), not {type(data).__name__}.")
    if not data.target_names:
        raise InputError("the data has inputs u but no targets y, and training needs both.")
    if len(data) < 1 or data.lengths.max() < 2:
        raise InputError(f"training needs a sample of at least two steps, and this is {data}.")
    parts = even_parts(data)
    if len(parts) > 1 and not unequal_lengths:
        raise InputError(
            f"the records have from {data.lengths.min():,} to {data.lengths.max():,} steps, and only "
            f"--recipe record takes unequal lengths. Use it, or cut them with --rows :{data.lengths.min()}."
        )
    for name in ("u", "y"):
        peak = max(max(float(getattr(part, name).max()), -float(getattr(part, name).min())) for part in parts)
        if peak and not 1e-18 < peak < 1e18:
            sizes = [abs(getattr(record, name)[0]).max(1) for record in data.records()]
            sample = int(np.argmax([each.max() for each in sizes]))
            raise InputError(
                f"{name} peaks at {peak:.3g}, at step {sizes[sample].argmax():,} of sample {sample} (both "
                "from 0), and training in float32 needs 1e-18 to 1e18. Change its units or, if that value "
                "marks an overload, correct it or leave it out with --rows."
            )
    return len(data.input_names), len(data.target_names)


def check_validation(validation: Dataset, data: Dataset, *, unequal_lengths: bool) -> None:
    sizes = len(data.input_names), len(data.target_names)
    alike = same_step(validation.dt, data.dt) and validation.target_names
    if not alike or channels(validation, unequal_lengths=unequal_lengths) != sizes:
        raise InputError(
            f"validation data needs targets, and the training data's channels and step. "
            f"It is {validation}, against {data}."
        )


def advice(data: Dataset, recipe: str) -> str | None:
    """A sentence that names a better recipe for this data than `recipe`, if there is one.

    >>> from boundcalc import signals
    >>> advice(signals.simulate(samples=1, T=20, seed=1), "default")
    'the data is one long record, ... --recipe record is made for such data.'
    """
    if recipe == "record" or not 0 < len(data) < _FEW_RECORDS or data.lengths.max() < _LONG_RECORD:
        return None
    records = "one long record" if len(data) == 1 else f"{len(data)} long records"
    return (
        f"the data is {records}, and the {recipe} recipe is for many samples that start from rest. "
        "--recipe record is made for such data."
    )


def digest(data: Dataset) -> str:
    """A hash of a dataset's step, inputs and targets, by which a checkpoint knows its data."""
    hasher = hashlib.sha256()
    for part in even_parts(data):
        hasher.update(repr((part.dt, part.u.shape)).encode())
        for signal in (part.u, part.y):
            for piece in () if signal is None else pieces(signal):
                hasher.update(signal[piece].tobytes())  # type: ignore[index]
    return hasher.hexdigest()
