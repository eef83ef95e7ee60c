"""The loss whose expectation a certificate bounds."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from flint import fmpq

from boundcalc.certify._errors import Losses
from boundcalc.certify._evidence import Evidence
from boundcalc.certify._request import Request
from boundcalc.certify._rounding import decimal, short, text
from boundcalc.core.errors import InputError
from boundcalc.core.floats import binary

if TYPE_CHECKING:
    from boundcalc.models import Oscillator


@dataclass(frozen=True)
class Loss:
    """`largest` times min(1, mean squared error / scale). `values`, one a group, lack that factor."""

    scale: fmpq
    largest: fmpq
    name: str
    values: Losses


def loss_of(request: Request, evidence: Evidence) -> Loss:
    model, data = evidence.model, evidence.data
    if request.scale is not None:
        scale, largest = decimal(request.scale), fmpq(1)
        name = f"min(1, mean squared error / {text(request.scale)}), and 1 if a prediction is not finite"
    elif model is not None and not model.paper_form:
        raise InputError(
            "the paper's loss needs an oscillator of its form, and a record model is of a wider class. "
            "Use the capped loss with a scale."
        )
    elif model is None or model.B_Pi is None or data is None or request.B_Phi is None:
        raise InputError(
            "the paper's loss needs an oscillator of its form, whose outputs are clipped. "
            "Train with --B-Pi, or use the capped loss with a scale."
        )
    else:
        scale = (clip_level(model) + decimal(request.B_Phi)) ** 2
        largest = data.u.shape[1] * decimal(data.dt) * model.architecture.q * scale
        if not fmpq(1, 10**200) < min(scale, largest) <= max(scale, largest) < 10**300:
            raise InputError(
                "B_Pi, B_Phi and the horizon put the paper's loss past the range of floats. Change units."
            )
        name = (
            "that of Huang, Zuev, Xia and Beer: the squared error, summed over outputs and steps, times dt. "
            f"It is at most {text(short(largest))}, which is also its value if a prediction is not finite"
        )
    return Loss(
        scale, largest, name, evidence.groups.means(Losses.of(evidence.predicted, evidence.targets, scale))
    )


def clip_level(model: Oscillator) -> fmpq:
    """At least B_Pi and the float32 number that stands for it."""
    assert model.B_Pi is not None
    return max(decimal(model.B_Pi), binary(model.B_Pi), binary(float(np.float32(min(model.B_Pi, 1e38)))))
