"""What a worker does with a run: simulate, train and measure. It needs no disk that others can see."""

import math
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from boundcalc.core.errors import InputError
from boundcalc.core.files import read_document, write_document
from boundcalc.study._run import Run

_KIND, _VERSION = "study-progress", 1
_PROGRESS, _CHECKPOINT, _MODEL = "progress.json", "checkpoint.safetensors", "model.safetensors"


@dataclass(frozen=True)
class Finished:
    record: dict[str, Any]
    model: bytes  # the contents of a model file


@dataclass(frozen=True)
class Failed:
    reason: str


Outcome = Finished | Failed


def perform(run: Run, scratch: Path | None = None) -> Outcome:
    """Make a run on one thread. With `scratch`, it carries on from what an earlier attempt left there."""
    if scratch is None:
        with tempfile.TemporaryDirectory() as temporary:
            return perform(run, Path(temporary))

    # A worker that cannot import these is at fault, and not the run: let that stop the study.
    from boundcalc import models
    from boundcalc.study._measure import measure

    # isort: split
    import torch
    from threadpoolctl import threadpool_limits  # type: ignore[import-untyped, unused-ignore]

    torch.set_num_threads(1)
    try:
        if saved_progress(scratch).get("run") != asdict(run):
            for name in (_MODEL, _CHECKPOINT, _PROGRESS):
                (scratch / name).unlink(missing_ok=True)
        with threadpool_limits(1):
            if not (scratch / _MODEL).exists():
                _train(run, scratch)
            measured = measure(run, models.load(scratch / _MODEL))
        return Finished(
            {"training": saved_progress(scratch)["training"], **measured}, (scratch / _MODEL).read_bytes()
        )
    except Exception as error:
        return Failed(str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}")


def saved_progress(scratch: Path) -> dict[str, Any]:
    """The share of the training that is saved in `scratch`, and the CPU seconds that it took."""
    try:
        return read_document(scratch / _PROGRESS, _KIND, _VERSION, max_bytes=10_000)
    except InputError:
        return {"fraction": 0.0, "seconds": 0.0}


def _train(run: Run, scratch: Path) -> None:
    from boundcalc import models
    from boundcalc.study._samples import samples

    data, checkpoint = samples(run, "training"), scratch / _CHECKPOINT
    options = {
        "recipe": run.recipe,
        "case": run.case,
        "lambda_L": run.lambda_L,
        "seed": run.seed,
        **run.model,
    }
    # The paper selects by training loss, so that its validation samples play no part.
    validation = None if run.recipe == "paper" else samples(run, "validation")
    with suppress(InputError):  # one step compiles the kernel off the clock; only the real run may fail
        models.train(data[:2], steps=1, **options)

    earlier = saved_progress(scratch)["seconds"] if checkpoint.exists() else 0.0
    origin, noted = time.thread_time() - earlier, _modified(checkpoint)

    def note(fraction: float, **more: Any) -> None:
        body = {"run": asdict(run), "fraction": fraction, "seconds": time.thread_time() - origin, **more}
        write_document(scratch / _PROGRESS, _KIND, _VERSION, body)

    def note_each_checkpoint(fraction: float, _: str) -> None:
        nonlocal noted
        if (modified := _modified(checkpoint)) != noted:
            note(fraction)
            noted = modified

    result = models.train(
        data,
        validation=validation,
        steps=run.steps,
        checkpoint=checkpoint,
        progress=note_each_checkpoint,
        **options,
    )
    errors = {"error": result.training_error, "validation_error": result.validation_error}
    training = {"seconds": time.thread_time() - origin}
    training |= {name: getattr(result, name) for name in ("steps", "resumed_at", "retreats")}
    training |= {name: error for name, error in errors.items() if error is not None and math.isfinite(error)}
    note(1.0, training=training)
    models.save(result.model, scratch / _MODEL)


def _modified(path: Path) -> int | None:
    return path.stat().st_mtime_ns if path.exists() else None
