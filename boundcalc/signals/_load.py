"""Datasets from files."""

import numpy as np

from boundcalc.core.files import PathLike
from boundcalc.signals._dataset import Dataset


def load(path: PathLike, *, dt: float | None = None) -> Dataset:
    """Read a dataset."""
    with np.load(path) as file:
        return Dataset(file["u"], file.get("y"), file.get("dt", dt))
