"""Applies the methods to the evidence, and puts what they guarantee into words."""

from dataclasses import dataclass, field, replace
from importlib.metadata import version

import numpy as np
from flint import fmpq

from boundcalc.certify import _peak, _rows, _weights
from boundcalc.certify._certificate import COMPARISON, GUARANTEE, Certificate, Peak, Row
from boundcalc.certify._errors import Losses, peak_errors, peaks
from boundcalc.certify._evidence import Evidence
from boundcalc.certify._request import Request, scale_bits
from boundcalc.certify._rounding import decimal, percent, short, text
from boundcalc.core.errors import InputError
from boundcalc.theories import learning


@dataclass
class _Draft:
    request: Request
    evidence: Evidence
    claims: list[str] = field(default_factory=list)
    spent: list[tuple[fmpq, str]] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class _Loss:
    """The figures of a certificate that are about the loss."""

    bound: float | None = None
    vacuous: bool | None = None
    empirical: float | None = None
    zero_loss: float | None = None
    trivial: float | None = None
    bits: int | None = None
    methods: tuple[Row, ...] = ()
    norms: dict[str, str] = field(default_factory=dict)


def issue(request: Request, evidence: Evidence) -> Certificate:
    if (request.threshold is None) != (evidence.further is None):
        raise InputError(
            "a threshold and further inputs go together: the predictions on those inputs give the "
            "probability of passing it."
        )
    draft = _Draft(request, evidence, assumptions=_assumptions(request, evidence), notes=[*evidence.notes])
    peak_draft = _Draft(request, evidence)
    peak = None if request.alpha is None else _certify_peak(peak_draft, request.alpha)  # refuses early
    loss = _certify_loss(draft) if request.has_loss else _Loss()
    return Certificate(
        **vars(loss),
        guarantees=(*draft.claims, *peak_draft.claims, *_together(request)),
        method=request.method if request.has_loss else "order statistic",
        delta=request.delta,
        samples=len(evidence.targets),
        peak=peak,
        spent=tuple(
            ("all" if share == 1 else str(share), use) for share, use in draft.spent + peak_draft.spent
        ),
        assumptions=tuple(draft.assumptions),
        notes=tuple(draft.notes),
        hashes=evidence.hashes,
        request=request,
        release=version("boundcalc"),
    )


def _together(request: Request) -> list[str]:
    if request.share == 1 and request.threshold is None:
        return []
    return [f"These statements hold together with confidence {percent(request.delta)}."]


def _assumptions(request: Request, evidence: Evidence) -> list[str]:
    data, count = evidence.data, len(evidence.targets)
    further = "" if evidence.further is None else f", the {len(evidence.further):,} further inputs"
    form = f"samples of shape {evidence.targets.shape[1:]}, at their own step and horizon"
    if data is not None:
        steps = data.u.shape[1]
        form = f"{steps:,} steps of {text(data.dt)} from rest (t = 0 to {(steps - 1) * data.dt:.10g})"
    choices = [
        name
        for name, is_chosen in (
            ("the scale", request.scale is not None and not request.scale_from_data),
            ("B_Phi", request.loss == "paper"),
            ("alpha", request.alpha is not None),
            ("the threshold", request.threshold is not None),
        )
        if is_chosen
    ]
    found = [
        f"The {count:,} samples{further} and future inputs are independent, and come from one distribution.",
        f"It is for {form}, and says nothing of other times.",
        f"{', '.join(['The method', *choices])} and delta were fixed before the samples were seen.",
    ]
    if request.source != "training" and (request.method != "weights" or request.alpha is not None):
        found.append("The samples played no part in training, tuning or choosing the model.")
    if evidence.model is None:
        found.append("Each prediction depends on its own sample's input alone.")
    elif request.method != "weights":
        found.append("The model is the floating-point program that `boundcalc predict` runs on this CPU.")
    return found


def _certify_loss(draft: _Draft) -> _Loss:
    request, evidence = draft.request, draft.evidence
    scale, largest, name = _loss_of(draft)
    losses = Losses.of(evidence.predicted, evidence.targets, scale)
    paid = scale_bits(request.scale) if request.scale and request.scale_from_data else 0
    delta, bits, rows = request.delta_each / 2**paid, None, []
    if request.method == "occam":
        bits = _bits(draft)
        found = learning.occam(
            empirical=_rows.above(losses.mean), bits=bits, N=len(losses), delta=request.delta
        )
        rows = [_rows.row("occam", f"Occam, {bits:,} bits", GUARANTEE, found, largest)]
    else:
        if request.source != "training":
            assert request.seed is not None
            rows = _rows.held_out(losses, request.method, delta, request.seed, largest)
        _spend_on_loss(draft, paid)
    reading = _weights.Reading()
    if evidence.model is not None:
        reading = _weights.read(request, evidence, delta, scale, largest)
    for item in reading.rows:
        is_chosen = request.method == item.name and item.role == COMPARISON
        rows.append(replace(item, role=GUARANTEE) if is_chosen else item)
        draft.assumptions += _weights.ASSUMPTIONS if is_chosen else ()

    chosen = next((item for item in rows if item.role == GUARANTEE), None)
    trivial, vacuous = short(largest), chosen is None or chosen.vacuous
    bound = trivial if chosen is None or vacuous else float(chosen.bound)
    zero = Losses.of(np.broadcast_to(np.float32(0), evidence.targets.shape), evidence.targets, scale)
    claim = f"the model's expected loss on a new input is at most {text(bound)}"
    draft.claims.append(
        (
            f"Vacuous: {claim}, as every loss is."
            if vacuous
            else f"With confidence {percent(request.delta)}, {claim}."
        )
        + f" The loss is {name}."
    )
    if not vacuous and decimal(bound) >= largest * zero.mean:
        draft.notes.append("The bound is no lower than the measured loss of predicting zero.")
    if failed := int((~np.isfinite(peaks(evidence.predicted))).sum()):
        draft.notes.append(
            f"In {failed:,} of the samples a prediction is not finite. Those have the largest loss."
        )
    if any(item.role == COMPARISON for item in rows):
        draft.notes.append(
            "A comparison would hold had it been chosen beforehand. Do not pick one afterwards."
        )
    draft.notes += reading.notes
    empirical, zero_loss = short(largest * losses.mean), short(largest * zero.mean)
    return _Loss(bound, vacuous, empirical, zero_loss, trivial, bits, tuple(rows), reading.norms)


def _loss_of(draft: _Draft) -> tuple[fmpq, fmpq, str]:
    """The loss is `largest` times min(1, mean squared error / scale). Returns those two, and its name."""
    request, model, data = draft.request, draft.evidence.model, draft.evidence.data
    if request.scale is not None:
        name = f"min(1, mean squared error / {text(request.scale)}), and 1 if a prediction is not finite"
        return decimal(request.scale), fmpq(1), name
    if model is None or model.B_Pi is None or data is None or request.B_Phi is None:
        raise InputError(
            "the paper's loss needs a model whose outputs are clipped, and this one's are not. "
            "Train with --B-Pi, or use the capped loss with a scale."
        )
    square = (_weights.clip_level(model) + decimal(request.B_Phi)) ** 2
    largest = data.u.shape[1] * decimal(data.dt) * model.architecture.q * square
    if not fmpq(1, 10**200) < min(square, largest) <= max(square, largest) < 10**300:
        raise InputError(
            "B_Pi, B_Phi and the horizon put the paper's loss past the range of floats. Change units."
        )
    draft.assumptions.append(f"Every target of the distribution stays within B_Phi = {text(request.B_Phi)}.")
    name = (
        "that of Huang, Zuev, Xia and Beer: the squared error, summed over outputs and steps, times dt. "
        f"It is at most {text(short(largest))}, which is also its value if a prediction is not finite"
    )
    return square, largest, name


def _bits(draft: _Draft) -> int:
    """The model's code, a bit for whether the scale was fixed before training, and if not, the scale."""
    request, compressed = draft.request, draft.evidence.compressed
    assert compressed is not None
    assert request.scale is not None
    is_fixed = request.scale == compressed.scale and not request.scale_from_data
    on_scale = 1 if is_fixed else 1 + scale_bits(request.scale)
    if request.scale != compressed.scale:
        draft.notes.append(
            f"The model was trained for the scale {text(compressed.scale)}. Another may have been chosen "
            "after seeing the data, so its digits are paid for."
        )
    total, scale = (
        len(compressed.code) + on_scale,
        "the scale fixed for training" if is_fixed else "the scale",
    )
    draft.spent.append(
        (
            request.share,
            f"on every coded model at once. This one gets 2^-{total} of it: {len(compressed.code):,} bits "
            f"hold its sizes, scales and weights, and {on_scale} more for {scale}.",
        )
    )
    return total


def _spend_on_loss(draft: _Draft, paid: int) -> None:
    request = draft.request
    shuffle = f"The losses were shuffled with the seed {request.seed}."
    uses = {
        "best": f"on the expected loss: a quarter of that on each of four bounds. {shuffle}",
        "betting": f"on the expected loss, by betting. {shuffle}",
        "weights": "on the expected loss of every class on a fixed grid of norms, which union_cost pays for.",
    }
    use = uses.get(request.method, "on the expected loss.")
    if paid:
        use += f" The scale was chosen from the data, so this one gets 2^-{paid} of that."
    if request.method in ("best", "betting"):
        draft.assumptions.append("The shuffle's seed was drawn at random, once, without regard to the data.")
    draft.spent.append((request.share, use))


def _certify_peak(draft: _Draft, alpha: float) -> Peak:
    request, evidence = draft.request, draft.evidence
    errors, share = peak_errors(evidence.predicted, evidence.targets), request.share
    if request.threshold is None or evidence.further is None:
        peak = _peak.peak_error(errors, alpha, request.delta_each)
    else:
        peak = _peak.exceedance(errors, peaks(evidence.further), alpha, request.threshold, request.delta_each)
        share /= 3
    draft.spent.append(
        (share, f"on the peak error: the bound is number {peak.rank:,} of the errors, from the largest.")
    )
    draft.claims.append(
        "Vacuous: too many predictions are not finite for any bound on the peak error."
        if peak.epsilon is None
        else f"With confidence {percent(request.delta)}, the largest error over the sampled steps and "
        f"outputs is at most {text(peak.epsilon)} for at least {percent(alpha)} of inputs."
    )
    if peak.threshold is not None and peak.lower is not None and peak.upper is not None:
        draft.spent += [(share, f"on the {side} limit of the probability.") for side in ("upper", "lower")]
        draft.claims.append(
            f"{'Vacuous: the' if (peak.lower, peak.upper) == (0, 1) else 'The'} probability that the true "
            f"response passes {text(peak.threshold)} in size at a sampled step is between "
            f"{text(peak.lower)} and {text(peak.upper)}."
        )
    return peak
