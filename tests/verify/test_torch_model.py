"""The bounds against the torch model's own trajectories, with drawn weights and with trained ones."""

import copy
import functools

import pytest
from hypothesis import strategies as st

from boundcalc import verify
from boundcalc.theories import oscillator, sharp
from boundcalc.verify.strategies import magnitudes

torch = pytest.importorskip("torch")
from boundcalc import models, signals  # noqa: E402

SIZES = {"r": 2, "w_Gamma": 8, "w_Pi": 4, "h_Pi": 2}
ROUNDING = 1e-12


@functools.cache
def trained():
    data = signals.simulate(samples=64, T=2, seed=3)
    # In units of its own size, so that the bounds' exponentials leave the search something to find.
    unit = signals.Dataset(data.u / data.u.std(), data.y / data.y.std(), 10 * data.dt)
    return models.train(unit, steps=300, **SIZES).model.double()


def cases(source, *, least, prelu=False):
    return st.fixed_dictionaries(
        {
            "source": st.just(source),
            "prelu": st.booleans() if prelu else st.just(False),
            "aligned": st.booleans(),
            "seed": st.integers(0, 999),
            "size": magnitudes(1e-3, 0.4),
            "varsigma": magnitudes(1e-7, 0.5),
            "T": magnitudes(least, 3),
            "steps": st.integers(1, 30),
            "B_K": magnitudes(least, 10),
            "frequency": st.sampled_from([0, 0.5, 3]),
        }
    )


def pair_of(case):
    generator = torch.Generator().manual_seed(case["seed"])

    def pattern(like):
        return (
            torch.ones_like(like) if case["aligned"] else 2 * torch.rand(like.shape, generator=generator) - 1
        )

    if case["source"] == "trained":
        first = copy.deepcopy(trained())
    else:
        options = {"activation": "prelu", "backend": "reference"} if case["prelu"] else {}
        first = models.Oscillator(**SIZES, **options).double()
        for parameter in first.parameters():
            parameter.copy_(case["size"] * pattern(parameter))
    second = copy.deepcopy(first)
    for parameter in second.parameters():
        parameter -= case["varsigma"] * pattern(parameter)
    return first, second


def described(case, pair):
    def largest(read):
        return max(read(model).abs().max().item() for model in pair)

    def entries(network, kind):
        return largest(
            lambda m: torch.cat([getattr(layer, kind).flatten() for layer in getattr(m, network).layers])
        )

    def row_sum(network, layer, columns=slice(None)):
        return largest(lambda m: getattr(m, network).layers[layer].weight[:, columns].abs().sum(1))

    def column_sums(model, network):
        return torch.stack([layer.weight.abs().sum(0).max() for layer in getattr(model, network).layers])

    return SIZES | {
        "p": 1, "q": 1, "T": case["T"], "B_K": case["B_K"], "prelu": int(case["prelu"]),
        "varsigma": case["varsigma"] * (1 + 1e-8),
        "B_W": entries("Gamma", "weight"), "B_b": entries("Gamma", "bias"),
        "B_Wt": entries("Pi", "weight"), "B_bt": entries("Pi", "bias"),
        "R_x": row_sum("Gamma", 0, slice(2)), "R_v": row_sum("Gamma", 0, slice(2, 4)),
        "R_u": row_sum("Gamma", 0, slice(4, 5)), "R_2": row_sum("Gamma", 1),
        "L_Gamma": largest(lambda m: column_sums(m, "Gamma").prod()),
        "L_layer": largest(lambda m: column_sums(m, "Pi")),
    }  # fmt: skip


def run(case, pair, steps):
    """Each model's x and y, as (2, times, channels), and the input."""
    times = torch.linspace(0, case["T"], steps + 1, dtype=torch.float64)
    u, dt = case["B_K"] * torch.cos(case["frequency"] * times)[None, :, None], case["T"] / steps
    return torch.cat([m.states(u, dt)[0] for m in pair]), torch.cat([m(u, dt) for m in pair]), u


HEUN = {
    sharp.state_heun: lambda x, y: x.abs().max(),
    sharp.state_perturbation_heun: lambda x, y: (x[0] - x[1]).abs().max(),
    sharp.output_perturbation_heun: lambda x, y: (y[0] - y[1]).abs().max(),
}


@pytest.mark.parametrize(("source", "reaches"), [("drawn", 0.99), ("trained", 0.05)])
@pytest.mark.parametrize("bound", HEUN, ids=lambda bound: bound.id)
def test_sharp_heun_bounds(bound, source, reaches):
    trained()

    @verify.probe(bound, cases=cases(source, least=0.02, prelu=source == "drawn"), trials=120)
    @torch.no_grad()
    def on_the_model(case):
        pair = pair_of(case)
        x, y, _ = run(case, pair, case["steps"])
        at = described(case, pair) | {"dt": case["T"] / case["steps"] * (1 + 1e-14)}
        size = y.abs().max() + 1 if bound is sharp.output_perturbation_heun else x.abs().max()
        return verify.Observation(HEUN[bound](x, y), error=ROUNDING * size, at=at)

    verify.check(on_the_model, reaches=reaches).require()


def readout_input(x, u, T):
    return torch.cat([x[0, -1], u[0, 0], torch.tensor([T], dtype=x.dtype)])


CONVERGED = {
    oscillator.lemma7: lambda pair, x, y, z: (x[0] - x[1]).abs().sum(1).max(),
    oscillator.lemma8_corrected: lambda pair, x, y, z: (pair[0].Pi(z) - pair[1].Pi(z)).abs().sum(),
    oscillator.lemma9_corrected: lambda pair, x, y, z: (y[0] - y[1]).abs().sum(1).max(),
}


@pytest.mark.parametrize("source", ["drawn", "trained"])
@pytest.mark.parametrize("bound", CONVERGED, ids=lambda bound: bound.id)
def test_lemmas_with_the_step_refined(bound, source):
    trained()

    @verify.probe(bound, cases=cases(source, least=1), trials=80)
    @torch.no_grad()
    def on_the_model(case):
        pair, coarse = pair_of(case), None
        for steps in (4**k for k in range(3, 8)):
            x, y, u = run(case, pair, steps)
            z = readout_input(x, u, case["T"])
            value = CONVERGED[bound](pair, x, y, z)
            rounding = ROUNDING * (1 + x.abs().max() + y.abs().max())
            if coarse is not None and abs(value - coarse) <= 1e-3 * value + rounding:
                at = described(case, pair) | {"x_norm": z.abs().sum()}
                return verify.Observation(value, error=abs(value - coarse) + rounding, at=at)
            coarse = value
        return verify.Observation(float("nan"))

    report = verify.check(on_the_model).require()
    assert len(report.log10_ratios) == report.trials
    assert verify.check(on_the_model, scale=report.ratio / 2, shrink=False).verdict == "refuted"
