"""The `predict` command."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from boundcalc.cli._console import JsonFlag, print_json, progress, warn
from boundcalc.cli._datasets import read_dataset, reads_data
from boundcalc.cli._models import Device, finite
from boundcalc.cli._outputs import check_outputs
from boundcalc.core.errors import InputError, require_extra
from boundcalc.core.files import check_dataset_name

if TYPE_CHECKING:
    from boundcalc.models import Evaluation
    from boundcalc.signals import Dataset

app = typer.Typer()

_POOR_FIT = 50  # percent


@app.command()
@reads_data
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A file that `train` wrote.")],
    data: Annotated[list[Path], typer.Argument(metavar="DATA...", help="Files of records, or a folder.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Write the inputs and the predictions, as .npz, .mat or .csv."),
    ] = None,
    warm_up: Annotated[
        int, typer.Option(metavar="STEPS", help="Let this many first targets set a record model's state.")
    ] = 0,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the best, median and worst sample.")
    ] = None,
    device: Device = "cpu",
    as_json: JsonFlag = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Run a trained model on a dataset, and report each channel's error if there are targets."""
    require_extra("train", "boundcalc predict", "torch", "numba", "safetensors")
    check_outputs(out, plot=plot, reading=[model, *data])
    if out:
        check_dataset_name(out)
    if warm_up < 0:
        raise InputError(f"--warm-up must be a number of steps from 0 up, not {warm_up}.")
    from boundcalc import models

    oscillator = models.load(model)
    dataset, known = _read(data, warm_up, reading | {"like": oscillator.provenance})
    if not isinstance(known, int):
        warn("some targets after the warm-up are missing, so none is scored. --rows can leave a gap out.")
    if not (dataset.target_names or out or plot):
        raise InputError(f"{data[0]} has no targets to measure an error on. Add --out FILE or --plot FILE.")
    with progress("Predicting") as report:
        result = models.evaluate(oscillator, dataset, warm_up=known, device=device, progress=report)
    for caution in result.warnings:
        warn(caution)
    if not (oscillator.paper_form or warm_up) and any((c.fit or 100) < _POOR_FIT for c in result.channels):
        warn("the model started from rest. If the records do not, give --warm-up, such as --warm-up 50.")
    if out:
        result.predicted.save(out)
    if plot:
        from boundcalc.report.training import plot_predictions

        plot_predictions(dataset, result.predicted, plot, warm_up=warm_up)
    (_print_json if as_json else _print_text)(result, out)


def _read(paths: list[Path], warm_up: int, reading: dict[str, Any]) -> tuple["Dataset", Any]:
    """The data, and its warm-up: a number of steps or, where the later targets are blank, the first ones."""
    dataset = read_dataset(paths, **reading, warm_up=warm_up or None)
    if dataset.target_names or not 0 < warm_up < dataset.lengths.min():
        return dataset, warm_up
    first = int(reading.get("rows", ":").partition(":")[0].strip() or 0)
    start = read_dataset(paths, **reading | {"rows": (first, first + warm_up), "dt": dataset.dt})
    return dataset, warm_up if start.y is None else start.y


def _print_json(result: "Evaluation", out: Path | None) -> None:
    lengths = result.predicted.lengths.tolist()
    channels = [
        asdict(each) | {"rmse": finite(each.rmse), "fit": finite(each.fit)} for each in result.channels
    ]
    print_json(
        {"out": out and str(out), "samples": len(lengths), "steps": max(lengths), "warm_up": result.warm_up}
        | ({"lengths": lengths} if min(lengths) < max(lengths) else {})
        | {"error": finite(result.error), "channels": channels, "warnings": result.warnings}
    )


def _print_text(result: "Evaluation", out: Path | None) -> None:
    lengths = result.predicted.lengths
    steps = " to ".join(f"{count:,}" for count in sorted({lengths.min(), lengths.max()}))
    count = f"{len(lengths):,} sample{'s' * (len(lengths) != 1)} of {steps} steps"
    print(f"Wrote {out}: {count}." if out else f"Predicted {count}.")
    if result.error is None:
        return
    if result.warm_up:
        print(f"The first {result.warm_up:,} steps set the state, and are not scored.")
    print(f"Relative squared error (Eq. 36): {result.error:.3g}")
    for channel in result.channels:
        fit = "no fit, as the target is constant" if channel.fit is None else f"fit {channel.fit:.2f}%"
        print(f"{channel.name}: RMSE {f'{channel.rmse:.3g} {channel.unit}'.strip()}, {fit}")
