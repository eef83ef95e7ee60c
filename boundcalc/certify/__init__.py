"""Guarantees for a trained model, from held-out data or its training set. Only a model loads torch."""

from typing import TYPE_CHECKING, Any

from boundcalc.certify._calls import arrays, confirm, holdout, training
from boundcalc.certify._certificate import Certificate

if TYPE_CHECKING:
    from boundcalc.certify.system import SystemBounds, system_bounds
    from boundcalc.certify.system_truncation import Truncation, truncation

__all__ = [
    "Certificate",
    "SystemBounds",
    "Truncation",
    "arrays",
    "confirm",
    "holdout",
    "system_bounds",
    "training",
    "truncation",
]


def __getattr__(name: str) -> Any:
    """The bounds for control-affine systems load on first use, since they need SymPy."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from boundcalc.certify import system, system_truncation

    return getattr(system, name, None) or getattr(system_truncation, name)
