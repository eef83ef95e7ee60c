"""Neural oscillators in torch: the model, its training and its files. Needs the extra `train`."""

from boundcalc.core.errors import require_extra

require_extra("train", "boundcalc.models", "torch", "numba", "safetensors")

from boundcalc.models.oscillator import Oscillator  # noqa: E402

__all__ = ["Oscillator"]
