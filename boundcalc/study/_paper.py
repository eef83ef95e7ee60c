"""Section 4 of Huang, Zuev, Xia and Beer: its two grids, in the form of a grid file, and its results."""

from dataclasses import dataclass
from typing import Any

_N = [100, 200, 400, 800, 1600, 3200]
_T = [5, 10, 15, 20, 25, 30]
LAMBDA_L = 0.003

GRIDS: dict[str, dict[str, Any]] = {
    "case1": {
        "scale": 12.3,  # about the mean square of the response
        "runs": [
            {"recipe": "paper", "N": _N, "T": 10, "lambda_L": [0, LAMBDA_L]},
            {"recipe": "default", "N": _N, "T": 10, "seed": [0, 1, 2]},
        ],
    },
    "case2": {
        "case": 2,
        "target": "extreme",
        "horizon": 30,
        "runs": [
            {"recipe": "paper", "N": 1600, "T": _T},
            {"recipe": "default", "N": 1600, "T": _T, "seed": [0, 1, 2]},
        ],
    },
}
COLUMNS = {"case1": ("recipe", "N", "lambda_L", "seed"), "case2": ("recipe", "T", "seed")}


@dataclass(frozen=True)
class Published:
    """Errors that the authors report, by N or by T."""

    label: str
    errors: dict[float, float]
    revised: bool = False  # from a later revision of their study


@dataclass(frozen=True)
class PowerLaw:
    """The paper's claim that the error goes as this power of N or T, between two sizes."""

    exponent: float
    sizes: tuple[float, float]


def _by(sizes: list[int], *errors: float) -> dict[float, float]:
    return dict(zip(sizes, errors, strict=True))


# Read from the figure files in the authors' repository.
PUBLISHED = {
    "case1": (
        Published("authors", _by(_N, 0.13429, 0.03124, 0.00639, 0.00428, 0.00355, 0.00224)),
        Published("authors, penalty", _by(_N, 0.03033, 0.01463, 0.00698, 0.00338, 0.00304, 0.00252)),
        Published("authors, revised", _by(_N, 0.13464, 0.05396, 0.00479, 0.00231, 0.00155, 0.00128), True),
        Published(
            "authors, revised, penalty", _by(_N, 0.03959, 0.01211, 0.00417, 0.00291, 0.00195, 0.00139), True
        ),
    ),
    "case2": (
        Published("authors", _by(_T, 0.00011, 0.00057, 0.00107, 0.00100, 0.00222, 0.00347)),
        Published("authors, revised", _by(_T, 0.000094, 0.00049, 0.00075, 0.00129, 0.00233, 0.00268), True),
    ),
}
POWER_LAWS = {
    "case1": (PowerLaw(-2.2, (100, 400)), PowerLaw(-0.5, (400, 3200))),
    "case2": (PowerLaw(1.5, (5, 30)),),
}
PENALTY_HELPS_AT = (100, 200)
OTHER_DATA = (
    "The authors' errors are on their own data, which another integrator made and which is easier to learn; "
    "ours are on true RK4 data."
)
