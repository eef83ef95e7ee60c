"""The estimate of the complexity from below, and the neural ODE."""

import math

import numpy as np
import pytest
import sympy
import torch
from scipy.stats import binom

from boundcalc import InputError, certify, series

x, y = X = sympy.symbols("x y")
NET = series.hopfield(2, output=[1, 0])


def test_the_sampling_error_is_honest():
    """For x' = u x from equal samples, the complexity is e^(M T) E|sum of signs| / N."""
    ones = np.arange(31)
    sizes, chances = math.e * abs(2 * ones - 30) / 30, binom.pmf(ones, 30, 0.5)
    mean = chances @ sizes
    estimate = series.estimate_complexity(
        series.bilinear([[[1]]], output=[1]), np.ones((30, 1)), M=2, T=0.5, draws=1000
    )
    assert abs(estimate.value - mean) < 3 * estimate.error
    assert estimate.error == pytest.approx(math.sqrt(chances @ (sizes - mean) ** 2 / 1000), rel=0.1)


def test_the_search_finds_an_optimum_inside_the_box_of_controls():
    """y(T) = sin of the integral of u, whose largest value no extreme control gives."""
    system = series.System(X, [[1, sympy.cos(x)]], output=y)
    found = [
        series.estimate_complexity(system, [[0, 0]], M=3, T=1, pieces=1, iterations=count).value
        for count in (0, 30)
    ]
    assert found == pytest.approx([math.sin(3), 1], abs=1e-4)


def test_the_estimate_is_seeded():
    sample = np.random.default_rng(0).uniform(-1, 1, (12, 2))
    first, again, other = (
        series.estimate_complexity(NET, sample, M=0.3, T=1, draws=8, seed=s).value for s in (0, 0, 1)
    )
    assert first == again != other


def test_the_module_is_the_flow_of_its_control_within_the_bounds():
    system = series.System(
        X, [[sympy.sqrt(2), 0], [0, sympy.tanh(x)]], drift=[y, -sympy.sin(x)], output=[1, 2]
    )
    model = series.NeuralODE(system, M=[0.5, 0.1], T=1, pieces=3, substeps=16)
    with torch.no_grad():
        model.weights.copy_(torch.tensor([[9, -9], [0.25, 0.05], [-9, 0]]))
    assert abs(model.control.values).max(axis=0) == pytest.approx([0.5, 0.1])
    starts = np.random.default_rng(0).normal(size=(2, 5, 2))
    assert model(starts).detach().numpy() == pytest.approx(
        series.flow(system, model.control, starts), abs=1e-7
    )


@pytest.mark.parametrize(("loss", "slope"), [("square", 7 / 3), ("absolute", 2)])
def test_fit_minimises_the_empirical_risk(loss, slope):
    """The class is x -> k x with k in [1/e, e], so the minimiser is the mean, or the median."""
    model = series.NeuralODE(series.bilinear([[[1]]], output=[1]), M=1, T=1, pieces=1, substeps=8)
    assert model.fit([[1]] * 3, [1, 2, 4], loss=loss)([1.0]).item() == pytest.approx(slope, abs=1e-3)
    assert model.fit([[1]], [100], loss=loss).weights.item() == 1


def test_the_measured_gap_lies_within_the_bound():
    random = np.random.default_rng(0)
    starts = random.uniform(-1, 1, (4000, 2))
    targets = series.flow(NET, series.Control.steps([[0.3, -0.3, 0.2, 0]], T=1), starts) + random.uniform(
        -0.1, 0.1, 4000
    )
    model = series.NeuralODE(NET, M=0.3, T=1, pieces=2, substeps=1)
    before = model.risk(starts[:2000], targets[:2000])
    model.fit(starts[:2000], targets[:2000], iterations=20, starts=0)
    train, test = model.risk(starts[:2000], targets[:2000]), model.risk(starts[2000:], targets[2000:])
    assert train == pytest.approx(0.01 / 3, rel=0.1)
    assert before > 5 * train
    gap = certify.system_bounds(NET, series.Box(-1, 1), M=0.3, T=1, N=2000, depth=2).excess_risk(M_1=1.7)[
        "gap"
    ]
    assert abs(test - train) < gap.lower
    assert not gap.vacuous


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.fit([[0, 0]], [1, 2]), "one target a sample"),
        (lambda model: model.fit([[0, np.nan]], [1]), "NaN"),
        (lambda model: model.risk([[0, 0]], [1], loss="hinge"), "'square' or 'absolute'"),
        (lambda model: model([[0, 0, 0]]), r"\(\.\.\., 2\)"),
        (lambda model: series.estimate_complexity(NET, [[0, 0]], M=1, T=1, draws=1), "draws"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call(series.NeuralODE(NET, M=1, T=1))
