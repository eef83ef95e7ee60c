"""Neural oscillators in torch: the model, its training and its files. Needs the extra `train`."""

# ruff: noqa: E402
from boundcalc.core.errors import require_extra

require_extra("train", "Working with a model", "torch", "numba", "safetensors")

from boundcalc.models.compression import compress
from boundcalc.models.files import load, save
from boundcalc.models.oscillator import Oscillator
from boundcalc.models.prediction import predict, relative_error
from boundcalc.models.training import train

__all__ = ["Oscillator", "compress", "load", "predict", "relative_error", "save", "train"]
