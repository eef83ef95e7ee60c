"""What the record recipe minimises: the error on windows, each run from an estimate of its first state."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from boundcalc.models._optimiser import Doubles
from boundcalc.models._records import members, timeline
from boundcalc.models._records.timeline import Stretches
from boundcalc.models._scaling import Scaling
from boundcalc.models.architecture import RecordArchitecture
from boundcalc.models.oscillator import path_for
from boundcalc.models.record_oscillator import RecordOscillator, refined
from boundcalc.signals import Dataset

_PLACES = 1 << 16  # at which a window can lie
_SETTLING = 200  # of Heun's steps
_TILE = 16
_GAINS = (2, 1.75, 1.5, 1.25)  # on u about its mean, to find the members that overflow first


@dataclass(frozen=True)
class Check:
    """Stretches on which the mean of some members is scored."""

    members: Sequence[int]
    stretches: Stretches


class WindowObjective:
    """A function of all the members' parameters. Member k is trained on `training[k]`, in the rows of `data`.

    A window is up to `window` rows long, and a `share` is of that. Training takes every `stride`-th row or,
    so that no weight comes to rely on one coarse step, a shorter window at a half, quarter or eighth of that.
    The estimator sees its samples through `whitening`, and in training with noise of the sizes `jitter`, one
    a channel. `anchor` is the further weight of the error on those samples.
    """

    samples = _PLACES

    def __init__(
        self,
        sizes: RecordArchitecture,
        scaling: Scaling,
        data: Dataset,
        *,
        training: Sequence[Stretches],
        fitted: Stretches,
        validation: Sequence[Check],
        window: int,
        stride: int,
        whitening: Doubles,
        jitter: Doubles,
        anchor: float,
        B_Pi: float | None,
        device: torch.device,
    ) -> None:
        self.sizes, self.scaling, self.dt, self.B_Pi = sizes, scaling, data.dt, B_Pi
        self.architecture = members.widened(sizes, len(training))
        self.training, self.validation = training, validation
        self.fitted = Check(range(len(training)), fitted)
        self.window, self.stride = window, stride
        self._u, self._y = (signal[0].to(device) for signal in scaling.scaled(data))
        strides = sorted({max(1, stride >> halvings) for halvings in range(4)})
        self._inputs = [(each, _running_mean(self._u, each | 1)) for each in strides]
        self._step = scaling.omega * data.dt / sizes.substeps
        self._signals = torch.cat([self._u, self._y], 1)
        self.whitening, self.jitter, self.anchor = whitening, np.tile(jitter, sizes.memory), anchor
        self._whiten = torch.from_numpy(whitening.T).to(self._u)
        self._limits = [
            torch.from_numpy((limit - scaling.y_mean) / scaling.y_scale).to(self._u)
            for limit in (() if B_Pi is None else (-B_Pi, B_Pi))
        ]
        self._checks = [
            Check(check.members, timeline.cut(check.stretches, 8 * window, 4 * _TILE))
            for check in validation or [self.fitted]
        ]
        self._probes = [
            Check(check.members, timeline.cut(training[check.members[0]], 8 * window, 64 * _TILE))
            for check in self._checks
            if len(check.members) > 1
        ]
        # As many windows as cost the same. A tile costs the same however full it is.
        rows = sum(_tile_rows(check) for check in self._checks)
        self.checked_samples = math.ceil(rows * stride / window / len(training))

    def loss(self, weights: Tensor, batch: Tensor, share: float) -> tuple[Tensor, float]:
        """What to descend on for the windows at these places, and their mean error."""
        (stride, u), memory = self._inputs[int(batch[0]) % len(self._inputs)], self.sizes.memory
        length = memory + math.ceil(share * self.window * stride / self.stride)
        early = math.ceil(memory / stride)
        generator, found = np.random.default_rng(batch.numpy()), []
        for member, stretches in zip(self._members(weights), self.training, strict=True):
            windows = timeline.windows(stretches, batch.numpy() / _PLACES, length)
            (rows, within), first = self._rows(windows, stride), self._first_samples(windows[:, 0])
            if self.jitter.any():
                first = first + torch.from_numpy(self.jitter * generator.normal(size=first.shape)).to(first)
            importance = within / within.sum(1, keepdim=True).to(u)
            importance[:, :early] += self.anchor / early
            misses = self._outputs(member, u[rows], first, stride) - self._y[rows]
            found.append((misses.square().mean(2) * importance).sum(1))
        errors = torch.stack(found).cpu()
        # Errors count logarithmically well above their median, so that no one window sets the direction.
        knee = 2 * errors.detach().median(1, keepdim=True).values + 1e-12
        return (errors + knee).log().mean(1).sum(), errors.mean().item()

    def checked_loss(self, weights: Tensor, share: float) -> float:
        """The mean error on pieces of the validation stretches or, with none, of the training stretches."""
        misses, _, rows = self._squares(weights, self._checks)
        return float(misses.mean() / rows)

    def training_loss(self, weights: Tensor, *, unless_above: float = math.inf) -> float:
        return float(self.errors(weights, [self.fitted])[0].mean())

    def errors(self, weights: Tensor, checks: Sequence[Check]) -> tuple[Doubles, float]:
        """Each output's scaled mean squared error, and Eq. 36's, with each stretch run whole."""
        misses, targets, rows = self._squares(weights, checks)
        miss, size = float(misses @ self.scaling.y_scale**2), float(targets.sum())
        return misses / rows, miss / size if size else math.inf if miss else 0.0

    def closing_seconds(self, weights: Tensor) -> float:
        """A generous guess at the time for the last review and the final errors."""
        trial = Check([0], timeline.cut(self.fitted.stretches, 4096, _TILE))
        self._squares(
            weights, [Check([0], timeline.cut(trial.stretches, 2 * self.sizes.memory + 2, 1))]
        )  # compiles
        began = time.monotonic()
        self._squares(weights, [trial])
        rows = sum(map(_tile_rows, [self.fitted, *self.validation, *self._checks]))
        rows += len(_GAINS) * sum(map(_tile_rows, self._probes))
        return 0.1 + 2 * (time.monotonic() - began) * rows / _tile_rows(trial)

    def without_fragile_members(self, weights: Tensor) -> Tensor:
        """The mean overflows when any member does, so the sturdier half may stand in for the others.

        Only members with the same training rows replace one another, which keeps validation honest.
        """
        each, result = self._members(weights), weights.view(len(self.training), -1).clone()
        for probe in self._probes:
            for gain in _GAINS:
                sturdy = [k for k in probe.members if self._stays_finite(each[k], probe.stretches, gain)]
                if 2 * len(sturdy) >= len(probe.members):
                    fragile = [k for k in probe.members if k not in sturdy]
                    result[fragile] = result[sturdy[: len(fragile)]]
                    break
        return result.flatten()

    @torch.no_grad()
    def _stays_finite(self, member: Sequence[Tensor], stretches: Stretches, gain: float) -> bool:
        for part in _tiles(stretches):
            (rows, within), first = self._rows(part, 1), self._first_samples(part[:, 0])
            if not self._outputs(member, gain * self._u[rows], first, 1)[within].isfinite().all():
                return False
        return True

    def model(self, weights: Tensor) -> RecordOscillator:
        """The members' mean, with zeros for its state of rest."""
        mean = members.mean(self.sizes, weights.detach().double().numpy().reshape(len(self.training), -1))
        origin = np.concatenate([self._rest(member) for member in self._members(weights)])
        return members.in_units(
            self.architecture, mean, self.scaling, self.whitening, origin=origin, dt=self.dt, B_Pi=self.B_Pi
        )

    @torch.no_grad()
    def _rest(self, member: Sequence[Tensor]) -> Doubles:
        """x, a while after each channel has been held at 0, or at its mean if the data keeps clear of 0."""
        scaling, sizes = self.scaling, self.sizes
        zero = torch.from_numpy(-np.r_[scaling.u_mean / scaling.u_scale, scaling.y_mean / scaling.y_scale])
        zero = zero.to(self._u)
        held = zero * ((self._signals.amin(0) - 0.1 < zero) & (zero < self._signals.amax(0) + 0.1))
        start, u = self._start(member, held.repeat(1, sizes.memory)), held[: sizes.p].expand(1, _SETTLING, -1)
        x = path_for(u).states(sizes, member[0], u, self._step, start)[0][0]
        settled = x[-1].norm() < 3 + x[0].norm()  # and not on its way to infinity
        return x[-1 if settled else 0].double().cpu().numpy()

    def _members(self, weights: Tensor) -> list[Sequence[Tensor]]:
        """Each member's flat weights and estimator."""
        sizes = [self.sizes.size, members.estimator(self.sizes).stop - self.sizes.size]
        parts = weights.to(self._u.device).split(sizes * len(self.training))
        return list(zip(parts[::2], parts[1::2], strict=True))

    def _rows(self, stretches: Stretches, stride: int) -> tuple[Tensor, Tensor]:
        """Each stretch's rows, with its last repeated to fill a batch, and which of them are no repeats."""
        first, stop = torch.from_numpy(stretches.T[:, :, None]).to(self._u.device)
        rows = first + torch.arange(0, int(timeline.lengths(stretches).max()), stride, device=first.device)
        return rows.minimum(stop - 1), rows < stop

    def _first_samples(self, starts: Stretches) -> Tensor:
        rows = torch.from_numpy(starts[:, None] + np.arange(self.sizes.memory))
        return self._signals[rows.to(self._u.device)].flatten(1)

    def _start(self, member: Sequence[Tensor], first_samples: Tensor) -> Tensor:
        innovations = functional.pad(first_samples @ self._whiten, (0, 1), value=1)
        return functional.linear(innovations, member[1].view(2 * self.sizes.r, -1))

    def _outputs(self, member: Sequence[Tensor], u: Tensor, first_samples: Tensor, stride: int) -> Tensor:
        substeps, start = self.sizes.substeps, self._start(member, first_samples)
        y = path_for(u).outputs(self.sizes, member[0], refined(u, substeps), self._step * stride, start)
        y = y[:, ::substeps]
        return y.clamp(*self._limits) if self._limits else y

    @torch.no_grad()
    def _squares(self, weights: Tensor, checks: Sequence[Check]) -> tuple[Doubles, Doubles, int]:
        """By channel, the sums of squared scaled errors and of squared targets; and the rows scored."""
        each, misses, targets, count = (
            self._members(weights),
            np.zeros(self.sizes.q),
            np.zeros(self.sizes.q),
            0,
        )
        for check in checks:
            for part in _tiles(check.stretches):
                (rows, scored), first = self._rows(part, 1), self._first_samples(part[:, 0])
                scored[:, : self.sizes.memory] = False  # the estimator has seen these
                total = sum(self._outputs(each[k], self._u[rows], first, 1)[scored] for k in check.members)
                y = self._y[rows[scored]].double()
                misses += (total / len(check.members) - y).square().sum(0).cpu().numpy()
                targets += np.square(y.cpu().numpy() * self.scaling.y_scale + self.scaling.y_mean).sum(0)
                count += len(y)
        return np.where(np.isnan(misses), np.inf, misses), targets, count


def _tiles(stretches: Stretches) -> list[Stretches]:
    """Groups of like length, each to be run as one batch."""
    ordered = stretches[np.argsort(-timeline.lengths(stretches), kind="stable")]
    return np.split(ordered, range(2 * _TILE, len(ordered), 2 * _TILE))


def _tile_rows(check: Check) -> int:
    rows = (-(-len(part) // _TILE) * _TILE * timeline.lengths(part).max() for part in _tiles(check.stretches))
    return len(check.members) * int(sum(rows))


def _running_mean(signal: Tensor, rows: int) -> Tensor:
    return functional.avg_pool1d(signal.T, rows, 1, rows // 2, count_include_pad=False).T.contiguous()
