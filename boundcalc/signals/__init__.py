"""Sampled inputs and targets: their files, and a simulated structure that produces them."""

from boundcalc.signals._dataset import Dataset
from boundcalc.signals._frame import BoucWen
from boundcalc.signals._load import load
from boundcalc.signals._records import load_records
from boundcalc.signals._simulate import respond, simulate

__all__ = ["BoucWen", "Dataset", "load", "load_records", "respond", "simulate"]
