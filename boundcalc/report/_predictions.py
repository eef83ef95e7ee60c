"""A model's predictions against its targets: the whole record, a zoom, the residuals and the spectra."""

import textwrap
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import LogFormatter
from scipy.signal import welch

from boundcalc.core.arrays import Floats
from boundcalc.core.errors import InputError
from boundcalc.core.figures import BLUE, ORANGE, PURPLE, RED, finish, literal, new_figure
from boundcalc.core.files import PathLike
from boundcalc.signals import Dataset

_MOST_CHANNELS = 4
_CYCLES_IN_A_ZOOM, _FEWEST_ZOOMED_STEPS = 8, 60
_COLUMNS = 1500  # of a long record, only each column's extremes are drawn, which is all that a screen shows
_STYLES: dict[str, dict[str, Any]] = {
    "target": {"color": "0.68", "linewidth": 2.4},
    "prediction": {"color": BLUE, "linewidth": 0.9},
    "residual": {"color": RED, "linewidth": 0.8},
}


def plot_predictions(
    data: Dataset, predicted: Any, path: PathLike | None = None, *, warm_up: int = 0
) -> Figure:
    """The best, the median and the worst sample; without targets, the first three.

    Samples are ranked by their relative squared error, averaged over channels, so neither a loud sample nor
    a large unit decides. Of more than four channels, the worst four are drawn.

    Args:
        data: the inputs and any targets.
        predicted: what `models.predict` returns, or a dataset with the predictions as y.
        path: a .png, .pdf or .svg file to write.
        warm_up: first steps that are shaded, and left out of the errors and spectra.

    >>> y = np.sin(np.arange(5000) / 10).reshape(1, -1, 1)
    >>> figure = plot_predictions(Dataset(y, y, 0.01, target_units="mm"), 0.9 * y, "fit.png")
    """
    named = predicted if isinstance(predicted, Dataset) else data
    outputs = _targets(predicted) if isinstance(predicted, Dataset) else predicted
    targets = _targets(data) if data.target_names else None
    if not len(data) or [len(y) for y in outputs] != data.lengths.tolist():
        raise InputError("the predictions need the data's samples and steps, and at least one sample.")
    q = outputs[0].shape[1]
    names = named.target_names or (["y"] if q == 1 else [f"y{k + 1}" for k in range(q)])
    samples, channels = _chosen(outputs, targets, warm_up)
    traces = {}
    for sample, title in samples.items():
        group = "" if data.group is None else f", group {data.group[sample]}"
        for k in channels:
            signals = {} if targets is None else {"target": targets[sample][:, k].astype(float)}
            signals["prediction"] = outputs[sample][:, k].astype(float)
            unit = named.target_units[k] if named.target_units else ""
            traces[f"{title}{group}{': ' * bool(title or group)}{names[k]}".lstrip(", ")] = _Trace(
                signals, data.dt, warm_up, names[k], unit
            )
    figure = new_figure(13, 0.4 + 2.9 * len(traces))
    zooms = [trace.zoom() for trace in traces.values()]
    rows = figure.subfigures(len(traces), 1, squeeze=False)[:, 0]
    for row, (title, trace), zoom in zip(rows, traces.items(), zooms, strict=True):
        row.suptitle(literal(title + trace.summary()), x=0.005, ha="left", fontsize="medium", weight="bold")
        trace.draw(row, zoom)
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    note = f"{len(channels)} of {q} channels are shown" if len(channels) < q else None
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=5, frameon=False, title=note)
    return finish(figure, path)


def _targets(data: Dataset) -> Any:
    """Each sample's y, (steps, q)."""
    if len(np.unique(data.lengths)) < 2:
        return data.y
    return [record.y[0] for record in data.records() if record.y is not None]


def _chosen(outputs: Any, targets: Any, warm_up: int) -> tuple[dict[int, str], list[int]]:
    """The samples to draw, with their titles, and the channels."""
    count, q = len(outputs), outputs[0].shape[1]
    if targets is None:
        titles = {sample: f"sample {sample}" * (count > 1) for sample in range(min(3, count))}
        return titles, list(range(min(q, _MOST_CHANNELS)))
    errors, sizes = np.empty((2, count, q))
    for sample, (output, target) in enumerate(zip(outputs, targets, strict=True)):
        exact = target[warm_up:].astype(float)
        errors[sample], sizes[sample] = np.square(output[warm_up:] - exact).mean(0), np.square(exact).mean(0)
    # A target that is all 0 has no size of its own, so it is measured by the channel's usual one.
    sizes = np.where(sizes > 0, sizes, sizes.mean(0))
    relative = np.divide(errors, sizes, out=np.zeros_like(errors), where=sizes > 0)
    order = np.argsort(relative.mean(1), kind="stable").tolist()
    ranks = {order[count // 2]: "median", order[0]: "best", order[-1]: "worst"}
    titles = {k: f"sample {k} ({ranks[k]} of {count:,})" * (count > 1) for k in order if k in ranks}
    return titles, sorted(np.argsort(-relative.mean(0), kind="stable")[:_MOST_CHANNELS].tolist())


@dataclass
class _Trace:
    """One channel of one sample."""

    signals: dict[str, Floats]
    dt: float
    warm_up: int
    name: str
    unit: str

    def __post_init__(self) -> None:
        self.steps = len(self.signals["prediction"])
        if "target" in self.signals:
            self.signals["residual"] = self.signals["target"] - self.signals["prediction"]

    def summary(self) -> str:
        if "target" not in self.signals:
            return ""
        error, size = (
            np.square(self.signals[kind][self.warm_up :]).mean() for kind in ("residual", "target")
        )
        relative = f", relative squared error {error / size:.3g}" if size else ""
        return f", RMSE {np.sqrt(error):.3g} {self.unit}".rstrip() + relative

    def zoom(self) -> range | None:
        """A few cycles where the residual, or else the prediction, is largest. None for a short record."""
        scored = [signal[self.warm_up :] for signal in self.signals.values()]
        first, last = scored[0], scored[-1]
        cycles = max(1, np.count_nonzero(np.diff(first > first.mean())) / 2)
        width = int(np.clip(_CYCLES_IN_A_ZOOM * len(first) / cycles, _FEWEST_ZOOMED_STEPS, _COLUMNS))
        if 2 * width > len(first):
            return None
        energy = np.cumsum(np.square(np.r_[0, last]))
        start = int(np.argmax(energy[width:] - energy[:-width]))
        if 0 < energy[-1] < np.inf:  # centre it, or a lone spike would sit at its edge
            middle = np.searchsorted(energy, (energy[start] + energy[start + width]) / 2)
            start = int(np.clip(middle - width // 2, 0, len(first) - width))
        return range(self.warm_up + start, self.warm_up + start + width)

    def draw(self, row: SubFigure, zoom: range | None) -> None:
        scored = "residual" in self.signals
        spans = [range(self.steps), *([zoom] if zoom else [])]
        grid = row.add_gridspec(
            1 + scored,
            len(spans) + 1,
            height_ratios=[2, 1][: 1 + scored],
            width_ratios=[5, 4, 3] if zoom else [9.6, 3],
        )
        for column, span in enumerate(spans):
            panels = [row.add_subplot(grid[0, column])]
            if scored:
                panels.append(row.add_subplot(grid[1, column], sharex=panels[0]))
                panels[0].tick_params(labelbottom=False)
            for kind, signal in self.signals.items():
                steps = _visible(signal, span)
                panels[kind == "residual"].plot(self.dt * steps, signal[steps], label=kind, **_STYLES[kind])
            for axes, name in zip(panels, (self.name, "residual"), strict=False):
                axes.margins(x=0)
                axes.ticklabel_format(axis="y", scilimits=(-3, 4))
                if column == 0:
                    axes.set_ylabel(_label(name, self.unit, 20 if axes is panels[0] else 10))
                    self._shade(axes, zoom)
            panels[-1].set_xlabel("t (s), zoomed" if column else "t (s)")
        self._draw_spectra(row.add_subplot(grid[:, -1]))

    def _shade(self, axes: Axes, zoom: range | None) -> None:
        for label, span, colour in (("warm-up", range(self.warm_up), PURPLE), ("zoom", zoom, ORANGE)):
            if span:
                ends = self.dt * span[0], self.dt * span[-1]
                axes.axvspan(*ends, color=colour, alpha=0.3, label=label)

    def _draw_spectra(self, axes: Axes) -> None:
        steps = self.steps - self.warm_up
        segment = min(steps, max(256, min(steps // 4, 4096)))
        for kind, signal in self.signals.items():
            frequencies, power = welch(signal[self.warm_up :], 1 / self.dt, nperseg=segment)
            if (power[1:] > 0).any():
                axes.loglog(frequencies[1:], np.sqrt(power[1:]), **_STYLES[kind])
        unit = f"({self.unit})" if "/" in self.unit else self.unit or "1"
        axes.set(xlabel="frequency (Hz)", ylabel=_label("spectrum", f"{unit}/√Hz"))
        axes.margins(x=0)
        axes.xaxis.set_minor_formatter(LogFormatter())  # '3 x 10^1' is too wide for this panel


def _label(name: str, unit: str, width: int = 20) -> str:
    return literal(textwrap.fill(f"{name} ({unit})" if unit else name, width, max_lines=3))


def _visible(signal: Floats, span: range) -> Any:
    """The steps to draw: all, or those where the signal is least and greatest in each column of the plot."""
    if len(span) <= 4 * _COLUMNS:
        return np.array(span)
    width = -(-len(span) // _COLUMNS)
    columns = np.pad(signal[span.start : span.stop], (0, -len(span) % width), "edge").reshape(-1, width)
    starts = span.start + width * np.arange(len(columns))
    return np.unique([*(starts + columns.argmin(1)), *(starts + columns.argmax(1)), span[0], span[-1]])
