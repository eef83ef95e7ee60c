"""The probes of the built-in theories, one module each."""

import importlib

from boundcalc import catalogue
from boundcalc.verify._probe import Probe, probes_in


def probes_of_theory(theory: str) -> list[Probe]:
    if theory not in catalogue.THEORIES:
        return []
    try:
        return probes_in(importlib.import_module(f"{__name__}.{theory}"))
    except ModuleNotFoundError:
        return []
