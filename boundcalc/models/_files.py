"""Model files and checkpoints: safetensors, with a versioned JSON description in the header."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from boundcalc.core.errors import InputError, check_choice, whole_number
from boundcalc.core.files import PathLike, atomic_path, check_version
from boundcalc.models.oscillator import Oscillator, positive_number
from boundcalc.models.provenance import LABELS, Provenance
from boundcalc.models.record_oscillator import RecordOscillator
from boundcalc.signals.independence import Traces

Arrays = dict[str, NDArray[Any]]

VERSIONS = {"model": 2, "checkpoint": 2}
_LARGEST_FILE = 2**31
_EXTRA = "extra."


def write_arrays(path: PathLike, kind: str, arrays: Arrays, description: Mapping[str, Any]) -> None:
    """Write one of our safetensors formats, atomically. The same contents give the same bytes."""
    header = {"format": f"boundcalc.{kind}", "version": VERSIONS[kind], **description}
    header["sha256"] = _checksum(arrays, header)
    contents = safetensors.numpy.save(
        {name: np.asarray(array, order="C") for name, array in arrays.items()},
        metadata={"boundcalc": json.dumps(header, allow_nan=False)},
    )
    with atomic_path(path) as scratch:
        scratch.write_bytes(contents)


def read_arrays(path: PathLike, kind: str) -> tuple[Arrays, dict[str, Any]]:
    """Read what `write_arrays` wrote, and refuse anything else."""
    wrong_kind = f"{path} is not a boundcalc {kind} file"
    if not Path(path).is_file():
        raise InputError(f"cannot read {path}: there is no such file. Check the path.")
    if Path(path).stat().st_size > _LARGEST_FILE:
        raise InputError(f"{wrong_kind}: it is larger than the limit of 2 GiB.")
    try:
        with safe_open(path, framework="numpy") as file:
            header = json.loads((file.metadata() or {}).get("boundcalc", "null"))
            if not isinstance(header, dict) or header.get("format") != f"boundcalc.{kind}":
                raise InputError(f"{wrong_kind}: it is safetensors, but not marked as boundcalc.{kind}.")
            check_version(path, kind, header.get("version"), VERSIONS[kind])
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}.") from error
    except (SafetensorError, ValueError, TypeError, RecursionError) as error:
        raise InputError(
            f"{wrong_kind}, or it was cut short ({error}). Give a file that `boundcalc train` wrote."
        ) from error
    if header.pop("sha256", None) != _checksum(arrays, header):
        raise InputError(f"{path} is damaged or was edited: its checksum does not match. Use the original.")
    return arrays, header


def _checksum(arrays: Arrays, header: Mapping[str, Any]) -> str:
    digest = hashlib.sha256(json.dumps(header).encode())
    for name, array in sorted(arrays.items()):
        digest.update(name.encode() + array.tobytes())
    return digest.hexdigest()


@dataclass(frozen=True)
class ModelFile:
    """A model, with any further arrays and JSON notes that travel beside it."""

    model: Oscillator
    arrays: Arrays
    notes: dict[str, Any]

    def write(self, path: PathLike) -> None:
        model, provenance = self.model, self.model.provenance
        tensors = model.state_dict()
        if {tensor.dtype for tensor in tensors.values()} not in ({torch.float32}, {torch.float64}):
            raise InputError("only float32 and float64 models can be saved. Call model.float() first.")
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        arrays |= {_EXTRA + name: array for name, array in self.arrays.items()}
        data = None if provenance is None else asdict(provenance)
        if provenance and data:
            arrays |= {f"fingerprints.{name}": data.pop(name) for name in ("training", "validation")}
            arrays |= provenance.traces.arrays()
            del data["traces"]
        description: dict[str, Any] = {
            "architecture": asdict(model.architecture),
            "B_Pi": model.B_Pi,
            "data": data,
        }
        if isinstance(model, RecordOscillator):
            description |= {"form": "record", "dt": model.dt}
        elif provenance is None and "dt" in vars(model):  # trained, and changed since
            description["dt"] = model.dt
        write_arrays(path, "model", arrays, description | {"notes": self.notes})

    @classmethod
    def read(cls, path: PathLike) -> "ModelFile":
        arrays, header = read_arrays(path, "model")
        try:
            extra = {
                name.removeprefix(_EXTRA): array for name, array in arrays.items() if name.startswith(_EXTRA)
            }
            return cls(_model(arrays, header), extra, dict(header["notes"]))
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
            raise InputError(f"{path} does not describe a valid model: {cause}") from error


def _model(arrays: Arrays, header: dict[str, Any]) -> Oscillator:
    dtype = torch.float64 if arrays["Gamma.layers.0.weight"].dtype == np.float64 else torch.float32
    check_choice("its form", form := header.get("form", "paper"), ("paper", "record"))
    kind = Oscillator if form == "paper" else partial(RecordOscillator, dt=header["dt"])
    with torch.random.fork_rng(devices=[]):
        model = kind(**header["architecture"], B_Pi=header["B_Pi"]).to(dtype)
    model.load_state_dict({name: torch.tensor(arrays[name]) for name in model.state_dict()})
    if "dt" in header:
        model.dt = positive_number("dt", header["dt"])
    if (data := header["data"]) is not None:
        fingerprints = {name: arrays[f"fingerprints.{name}"] for name in ("training", "validation")}
        peaks = {name: tuple(map(float, data[name])) for name in ("lowest_peaks", "highest_peaks")}
        if any(array.dtype != np.uint64 or array.ndim != 1 for array in fingerprints.values()):
            raise ValueError("its fingerprints are not lists of 64-bit unsigned numbers.")
        if any(len(channels) != model.architecture.p for channels in peaks.values()):
            raise ValueError("its input peaks do not have one entry a channel.")
        ranges = tuple((float(low), float(high)) for low, high in data.get("ranges", ()))
        if len(ranges) not in (0, model.architecture.p):
            raise ValueError("its input ranges do not have one entry a channel.")
        labels = {label: tuple(map(str, data.get(label, ()))) for label in LABELS}
        counts = [model.architecture.p] * 2 + [model.architecture.q] * 2
        if any(len(texts) not in (0, count) for texts, count in zip(labels.values(), counts, strict=True)):
            raise ValueError("its names and units do not have one entry a channel.")
        dt, steps = positive_number("dt", data["dt"]), whole_number("steps", data["steps"], 1, 2**62)
        traces = Traces.read(arrays, model.architecture.p)
        known: dict[str, Any] = fingerprints | peaks | labels
        model.provenance = Provenance(dt=dt, steps=steps, traces=traces, ranges=ranges, **known)
    return model


def save(model: Oscillator, path: PathLike) -> None:
    """Write a model, and what is known of its training data, as safetensors. The write is atomic.

    >>> save(Oscillator(), "model.safetensors")
    """
    ModelFile(model, {}, {}).write(path)


def load(path: PathLike) -> Oscillator:
    """Read a model that `save` or `boundcalc train` wrote. Loading runs no code from the file.

    >>> save(Oscillator(r=3), "model.safetensors")
    >>> load("model.safetensors").architecture.r
    3
    """
    return ModelFile.read(path).model
