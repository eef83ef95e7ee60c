"""Grids of training runs that resume where they stopped. docs/study.md describes them."""

from boundcalc.study._results import Results, load
from boundcalc.study._runner import run

__all__ = ["Results", "load", "run"]
