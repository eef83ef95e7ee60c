"""What a model was trained on: what a certificate must know, and what `predict` warns by."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from boundcalc.models._training_data import even_parts
from boundcalc.signals import Dataset
from boundcalc.signals.independence import Traces

Fingerprints = NDArray[np.uint64]
LABELS = ("input_names", "input_units", "target_names", "target_units")


@dataclass(frozen=True, eq=False, kw_only=True)
class Provenance:
    """The data behind a set of weights. Fingerprints are those of `Dataset.fingerprints`, in order."""

    dt: float
    steps: int
    training: Fingerprints
    validation: Fingerprints  # seen only to choose among candidate weights, or to draw the loss curve
    lowest_peaks: tuple[float, ...]  # for each channel, the least of the training samples' peaks of |u|
    highest_peaks: tuple[float, ...]
    ranges: tuple[tuple[float, float], ...] = ()  # of each input channel, where they were kept
    # One a channel, or empty for a model from the first release.
    input_names: tuple[str, ...] = ()
    input_units: tuple[str, ...] = ()
    target_names: tuple[str, ...] = ()
    target_units: tuple[str, ...] = ()
    traces: Traces = Traces()  # noqa: RUF009 (frozen; and what torch.save stored without one finds it here)

    @classmethod
    def of(
        cls, training: Dataset, validation: Dataset | None = None, reserved: Fingerprints | None = None
    ) -> "Provenance":
        peaks = np.concatenate([input_peaks(part) for part in even_parts(training)])
        return cls(
            dt=training.dt,
            steps=int(training.lengths.max()),
            training=training.fingerprints(),
            validation=np.empty(0, np.uint64) if validation is None else validation.fingerprints(),
            lowest_peaks=tuple(peaks.min(0).tolist()),
            highest_peaks=tuple(peaks.max(0).tolist()),
            ranges=input_ranges(training),
            traces=Traces.of([training] if validation is None else [training, validation], reserved),
            **{label: getattr(training, label) for label in LABELS},
        )

    @property
    def seen(self) -> Fingerprints:
        """Every sample that training or selection saw."""
        return np.concatenate([self.training, self.validation])


def input_peaks(data: Dataset) -> NDArray[np.floating]:
    """The peak of |u|, by sample and channel."""
    return np.maximum(abs(data.u.max(1)), abs(data.u.min(1)))


def input_ranges(data: Dataset) -> tuple[tuple[float, float], ...]:
    """The least and the greatest value of each input channel."""
    ends = np.array([[part.u.min((0, 1)), part.u.max((0, 1))] for part in even_parts(data)])
    return tuple(zip(ends.min((0, 1)).tolist(), ends.max((0, 1)).tolist(), strict=True))
