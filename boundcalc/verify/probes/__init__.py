"""The probes of the built-in theories, one module each."""

import importlib
from types import ModuleType

from boundcalc import catalogue
from boundcalc.core.formula.bounds import Bound
from boundcalc.verify._probe import Probe, probes_in


def _module(theory: str) -> ModuleType | None:
    return importlib.import_module(f"{__name__}.{theory}") if theory in catalogue.THEORIES else None


def probes_of_theory(theory: str) -> list[Probe]:
    module = _module(theory)
    return probes_in(module) if module else []


def checked_through(statement: Bound) -> list[Bound]:
    """For a built-in statement that no probe can measure, the steps of its proof that probes can."""
    return list(getattr(_module(statement.id.partition(".")[0]), "THROUGH", {}).get(statement, ()))


def declared_reason(statement: Bound) -> str | None:
    """Why a built-in statement has no probe. One that was merely forgotten has no reason."""
    return getattr(_module(statement.id.partition(".")[0]), "UNPROBED", {}).get(statement)
