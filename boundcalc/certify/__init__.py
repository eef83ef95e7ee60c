"""Guarantees for a trained model, from held-out data or its training set. Only a model loads torch."""

from boundcalc.certify._calls import arrays, confirm, holdout, training
from boundcalc.certify._certificate import Certificate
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
