"""One run of a study, as plain data that can travel to a worker and into a file."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

AXES = ("recipe", "N", "T", "lambda_L", "seed")


@dataclass(frozen=True, kw_only=True)
class Run:
    """Everything that decides a result. Within a grid, the first five fields tell the runs apart."""

    recipe: Literal["default", "paper"]
    N: int
    T: float
    lambda_L: float
    seed: int
    steps: int | None = None  # None is the recipe's own length
    case: int = 1
    target: Literal["response", "extreme"] = "response"
    horizon: float  # samples are simulated to here and cut to T; the error is relative to the whole of them
    dt: float = 0.01
    test_samples: int = 50_000
    scale: float | None = None  # a sample's capped loss is min(1, its mean squared error / scale)
    model: dict[str, Any] = field(default_factory=dict, hash=False)
    frame: dict[str, Any] = field(default_factory=dict, hash=False)

    @property
    def name(self) -> str:
        return "{}-N{}-T{}-lambda{}-seed{}".format(*self.cells(AXES))

    @property
    def held_out(self) -> int:
        """The size of the validation set, and of the hold-out set: the paper's 20 for 100, else a quarter."""
        return max(1, self.N // (5 if self.N <= 100 else 4))

    def cells(self, columns: Iterable[str]) -> tuple[str, ...]:
        """The run's values in these columns of a table."""
        return tuple(cell(getattr(self, column)) for column in columns)


def cell(value: object) -> str:
    """One spelling for each value on an axis: 10, 10.0 and "1e1" are all "10"."""
    try:
        return f"{float(str(value)) + 0.0:.12g}"
    except ValueError:
        return str(value).strip()
