"""Training from Python: what it fits, and how it stops, resumes and fails."""

import itertools
import math
import signal
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from boundcalc import models
from boundcalc.core.errors import InputError
from boundcalc.models import _loop as loop
from boundcalc.models import _training as training
from boundcalc.models._objective import Objective, l1_norm, lipschitz_sum
from boundcalc.models._optimiser import Optimiser
from boundcalc.models._recipes import default, paper
from boundcalc.models._scaling import Scaling, typical_frequency
from boundcalc.models._starts import random_start, stable_start
from boundcalc.models.oscillator import flat_weights, from_flat_weights
from boundcalc.signals import Dataset, simulate

CASE1 = models.Oscillator().architecture


@pytest.fixture(autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def error_on(data, model):
    return models.relative_error(models.predict(model, data, warn=False), data.y)


def same_weights(first, second):
    return torch.equal(flat_weights(first.model), flat_weights(second.model))


def test_it_fits_a_duffing_oscillator_in_any_units(duffing):
    data, fresh = duffing(300), duffing(200, seed=1)
    errors = []
    for u_unit, y_unit, t_unit in [(1, 1, 1), (1000, 1e-3, 1000)]:
        converted = [Dataset(d.u * u_unit, d.y * y_unit, d.dt * t_unit) for d in (data, fresh)]
        # So short a run depends on the order of the kernel's sums, which differs between processors.
        runs = (models.train(converted[0], steps=600, seed=seed) for seed in range(3))
        errors.append(np.median([error_on(converted[1], run.model) for run in runs]))
    # The best linear causal filter shows how much of this response is nonlinear.
    lagged = np.stack([np.pad(fresh.u[..., 0], ((0, 0), (k, 0)))[:, :120].ravel() for k in range(120)], 1)
    linear_error = np.linalg.lstsq(lagged, fresh.y.ravel())[1][0] / np.square(fresh.y).sum()
    assert max(errors) < 2e-3 < linear_error / 20
    assert 0.5 < errors[0] / errors[1] < 2


@pytest.mark.parametrize(("case", "target", "limit"), [(1, "response", 0.02), (2, "extreme", 0.03)])
def test_it_fits_the_papers_structure(case, target, limit):
    data = simulate(samples=300, T=2, seed=1, target=target)
    assert error_on(data[200:], models.train(data[:200], case=case, steps=400).model) < limit


def test_folding_the_scales_keeps_the_function():
    generator = np.random.default_rng(0)
    u = generator.normal(size=(5, 20, 2)) * [3, 1e-3] + [10, 0]
    data = Dataset(u, generator.normal(size=(5, 20, 3)) * [1e3, 1, 1] + [0, 5, -2], 0.3)
    architecture = models.Oscillator(
        p=2, q=3, r=3, w_Gamma=13, w_Pi=7, h_Pi=3, activation="prelu"
    ).architecture
    scaling, weights = Scaling.of(data), random_start(architecture, 0)
    model = from_flat_weights(architecture, scaling.fold(architecture, weights))
    scaled_errors = np.square((models.predict(model, data) - data.y) / data.y.std((0, 1))).mean((1, 2))
    objective = Objective(architecture, scaling, data)
    np.testing.assert_allclose(objective.batch_errors(weights, torch.arange(5)), scaled_errors, rtol=1e-4)


@pytest.mark.parametrize("noise", [0, 0.2])
def test_the_frequency_comes_from_the_data(noise):
    generator, steps = np.random.default_rng(0), np.arange(1000)
    y = np.sin(0.05 * steps + generator.uniform(0, 7, (20, 1))) + steps / 300
    y += noise * generator.normal(size=y.shape)
    assert typical_frequency(y[:, :, None]) == pytest.approx(0.05, rel=0.1)


@pytest.mark.parametrize(("samples", "steps", "level"), [(1, 2, 0.0), (2, 3, 5.0), (12, 20, 0.0)])
def test_constant_and_tiny_data(samples, steps, level):
    data = Dataset(np.full((samples, steps, 1), level), np.full((samples, steps, 1), level), 1.0)
    model = models.train(data, steps=150).model
    np.testing.assert_allclose(models.predict(model, data), level, atol=0.05)


@pytest.mark.parametrize("quiet", [0, 2000])
def test_the_fitted_span_starts_at_five_periods_of_motion_and_grows(quiet):
    y = np.sin(2 * np.pi / 50 * np.maximum(np.arange(5000) - quiet, 0))[None, :, None]
    data = Dataset(y, y, 0.3)
    spans = [
        5000 * default.schedule(data, Objective(CASE1, Scaling.of(data), data)).share(done)
        for done in (0, 0.4, 0.8, 1)
    ]
    assert spans[0] == pytest.approx(quiet + 5 * 50, abs=50)
    assert spans[0] < spans[1] < spans[2] == spans[3] == 5000


def test_loud_mixtures_count_only_beyond_the_datas_peak():
    u = np.zeros((8, 5, 1))
    u[:4], u[4:] = 1, -1  # mixtures of these are sqrt(2) times their loudness
    data = Dataset(u, u, 1.0)
    architecture = models.Oscillator(r=1, w_Gamma=1, w_Pi=1, h_Pi=1).architecture
    objective = Objective(architecture, Scaling.identity(1, 1), data, robust=True)
    for gain in (0.5, 2.0):
        weights = torch.zeros(architecture.size)
        architecture.layers[-1].matrix(weights)[0, 1] = gain  # y = gain u(0)
        error = (gain - 1) ** 2
        excess = np.array([1, 1.5, 2, 3]) * max(0, gain * math.sqrt(2) - 1)
        expected = 2 * error * np.log1p(np.r_[[error] * 8, excess**2] / (2 * error)).sum() / 8
        loss, mean_error = objective.loss(weights, torch.arange(8), 1.0)
        assert (loss.item(), mean_error) == pytest.approx((expected, error), rel=1e-5)


def test_the_papers_schedules():
    first, second = paper.SCHEDULES[1], paper.SCHEDULES[2]
    assert (first.steps, second.steps) == (1000 * 32, 3000 * 16)
    rates = [first.rate(32 * epoch / first.steps) for epoch in (0, 99, 100, 999)]
    assert rates == pytest.approx([0.01, 0.01, 0.00965, 0.01 * 0.965**9])
    rates = [second.rate(16 * epoch / second.steps) for epoch in (0, 20, 40, 139, 140)]
    assert rates == pytest.approx([0.0005, 0.01025, 0.02, 0.02, 0.019])


@pytest.mark.parametrize("case", [1, 2])
def test_the_papers_recipe_is_adam_on_equation_C3(case, small):
    data = Dataset(small.u * 5, small.y * 50, small.dt)  # large enough for clipping to act
    result = models.train(data, recipe="paper", case=case, lambda_L=0.5, steps=8)

    architecture, recipe = result.model.architecture, paper.SCHEDULES[case]
    model = from_flat_weights(architecture, random_start(architecture, 0))
    model.backend = "reference"
    adam = torch.optim.Adam(model.parameters(), betas=[(0.9, 0.999), (0.95, 0.999)][case - 1])
    u, y = torch.tensor(data.u).float(), torch.tensor(data.y).float()
    for step in range(8):
        adam.zero_grad()
        norms = sum(value.abs().sum() for name, value in model.named_parameters() if "slopes" not in name)
        ((model(u, data.dt) - y).square().mean() + 0.5 / math.sqrt(40) * norms).backward()
        for mlp in (model.Gamma, model.Pi):
            torch.nn.utils.clip_grad_norm_(mlp.parameters(), 1)
        adam.param_groups[0]["lr"] = recipe.rate(step / 8)
        adam.step()
    torch.testing.assert_close(flat_weights(result.model), flat_weights(model), rtol=0, atol=2e-4)


@pytest.mark.parametrize("measure", ["training_loss", "checked_loss"])
def test_the_best_weights_are_kept(measure, small):
    recipe = (
        paper.SCHEDULES[1]
        if measure == "training_loss"
        else default.schedule(small, Objective(CASE1, Scaling.of(small), small))
    )
    objective = Objective(CASE1, Scaling.identity(1, 1), small[:30], small[30:])
    losses, offered = itertools.chain([3, 1], itertools.repeat(2)), []
    setattr(objective, measure, lambda weights, *_, **__: (offered.append(weights.clone()), next(losses))[1])
    best = loop.Run(objective, stable_start(CASE1, 0), recipe, seed=0, steps=100).finish()
    assert torch.equal(best, offered[1])
    assert not torch.equal(best, offered[-1])


@pytest.mark.parametrize("rotated", [True, False])
def test_only_rotated_adam_ignores_the_choice_of_basis(rotated):
    layer, generator = CASE1.layers[2], np.random.default_rng(0)
    left, right = (np.linalg.qr(generator.normal(size=(n, n)))[0] for n in (20, 13))
    gradients = generator.normal(size=(70, CASE1.size))
    turned = gradients.copy()
    for gradient in turned:
        layer.matrix(gradient)[:] = left @ layer.matrix(gradient) @ right
    last = []
    for sequence in (gradients, turned):
        optimiser = Optimiser(CASE1.size, betas=(0.9, 0.5), rotated=[layer] * rotated)
        last.append(layer.matrix([optimiser.direction(gradient) for gradient in sequence][-1]))
    assert np.allclose(left @ last[0] @ right, last[1], atol=1e-6) == rotated


def test_the_lipschitz_sum_on_known_weights():
    model = models.Oscillator(r=1, w_Gamma=2, w_Pi=1, activation="prelu")
    values = [[[1, -2, 0], [3, 1, -1]], [[2, -1]], [[0.5, -3, 1]], [[4]]]
    for layer, W in zip([*model.Gamma.layers, *model.Pi.layers], values, strict=True):
        layer.weight.data[:] = torch.tensor(W)
    # The field's columns sum to 5, 5 and 1; the readout's layers have norms 3 and 4.
    assert lipschitz_sum(model.architecture, flat_weights(model)) == 5 + 2 * 4
    model.Pi.slopes.data[:] = -2
    assert lipschitz_sum(model.architecture, flat_weights(model)) == 5 + 2 * 6


@pytest.mark.parametrize(("penalty", "measure"), [("l1", l1_norm), ("lipschitz", lipschitz_sum)])
def test_a_penalty_shrinks_its_measure(penalty, measure, small):
    def trained(lambda_L):
        model = models.train(small, recipe="paper", penalty=penalty, lambda_L=lambda_L, steps=150).model
        return measure(CASE1, flat_weights(model))

    assert trained(0.3) < trained(0) / 2


def test_clipped_training(small):
    result = models.train(small, B_Pi=0.2, steps=150)
    assert abs(models.predict(result.model, small)).max() == np.float32(0.2)
    assert np.square(models.predict(result.model, small) - small.y.clip(-0.2, 0.2)).mean() < 0.1 * 0.2**2


def test_provenance_lists_every_sample_seen(small):
    known = models.train(small, steps=1).model.provenance
    assert (known.dt, known.steps, len(known.training), len(known.validation)) == (0.1, 30, 36, 4)
    assert sorted(known.seen) == sorted(small.fingerprints())
    model = models.train(small[:30], validation=small[30:], steps=1).model
    assert model.provenance.training.tolist() == small[:30].fingerprints().tolist()
    assert model.double().provenance.validation.tolist() == small[30:].fingerprints().tolist()
    model.Pi.layers[0].bias.data[0] += 1e-3
    assert model.provenance is None


def test_a_seed_fixes_the_result_and_leaves_global_state_alone(small):
    before = torch.get_rng_state()
    first, again, other = (models.train(small, steps=10, seed=seed) for seed in (1, 1, 2))
    assert same_weights(first, again)
    assert not same_weights(first, other)
    assert torch.equal(torch.get_rng_state(), before)


@pytest.fixture
def clock(monkeypatch):
    """A clock that moves only when the test moves it."""
    clock = SimpleNamespace(now=0.0)
    clock.monotonic = lambda: clock.now
    monkeypatch.setattr(loop, "time", clock)
    monkeypatch.setattr(training, "time", clock)
    return clock


def ticking(clock, fractions, *, stop_after=None, stop=None):
    """A progress callback under which each step takes a second."""

    def progress(fraction, note):
        clock.now += 1
        fractions.append(fraction)
        if len(fractions) == stop_after:
            stop()

    return progress


def kill():
    raise SystemExit


def test_the_schedule_follows_the_budget_across_a_resume(small, clock, tmp_path):
    options, fractions = {"budget": 50, "checkpoint": tmp_path / "run"}, []
    with pytest.raises(SystemExit):
        models.train(small, progress=ticking(clock, fractions, stop_after=25, stop=kill), **options)
    assert fractions == pytest.approx(np.arange(25) / 50, abs=0.01)
    result = models.train(small, progress=ticking(clock, fractions), **options)
    assert 25 - loop.CHECKPOINT_SECONDS <= result.resumed_at < 25
    assert result.seconds == pytest.approx(50, abs=1.1)
    assert fractions[-1] == 1


@pytest.mark.parametrize("recipe", ["default", "paper"])
@pytest.mark.parametrize(
    ("stop", "raised", "most_lost"),
    [(lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt, 0), (kill, SystemExit, 11)],
    ids=["Ctrl-C", "kill"],
)
def test_a_resumed_run_ends_as_an_unbroken_one(recipe, stop, raised, most_lost, small, clock, tmp_path):
    options = {"recipe": recipe, "steps": 70, "checkpoint": tmp_path / "run"}
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(raised):
        models.train(small, progress=ticking(clock, [], stop_after=37, stop=stop), **options)
    assert signal.signal(signal.SIGINT, inherited) is signal.default_int_handler
    with pytest.raises(InputError, match="differs in: seed, data"):
        models.train(small[1:], seed=1, **options)
    resumed = models.train(small, **options)
    assert 37 - most_lost <= resumed.resumed_at <= 37
    assert not list(tmp_path.iterdir())
    assert same_weights(resumed, models.train(small, **options))


def test_a_foreign_file_is_not_taken_for_a_checkpoint(small, tmp_path):
    (tmp_path / "run").write_text("notes")
    with pytest.raises(InputError, match="cannot resume"):
        models.train(small, steps=1, checkpoint=tmp_path / "run")
    assert (tmp_path / "run").read_text() == "notes"


@pytest.mark.parametrize("blow", [1e3, math.nan])
def test_a_run_recovers_from_divergence(blow, small):
    objective = Objective(CASE1, Scaling.of(small), small, robust=True)
    recipe = default.schedule(small, objective)
    run = loop.Run(objective, stable_start(CASE1, 0), recipe, seed=0, steps=200)

    def sabotage(fraction, note):
        if run.state.step == 80:
            CASE1.layers[-1].matrix(run.weights.data)[:] *= blow

    run.finish(sabotage)
    assert run.state.retreats == 1
    assert objective.training_loss(run.weights) < 0.02


def run_with_errors(small, error_at, steps):
    """A default run that is told these batch errors, and the weights that it held at each step."""
    objective, held = Objective(CASE1, Scaling.of(small), small), []
    objective.loss = lambda weights, *_: (held.append(weights.clone()) or weights.mean(), error_at(len(held)))
    objective.checked_loss = lambda *_: 1.0
    recipe = default.schedule(small, objective)
    run = loop.Run(objective, stable_start(CASE1, 0), recipe, seed=0, steps=steps)
    run.finish()
    return run, held


def test_a_gradual_collapse_goes_back_to_before_it_began(small):
    # 3% a step: no batch is twice its recent level, but by step 150 that level is three times its low.
    run, held = run_with_errors(small, lambda step: 1.03 ** min(max(0, step - 100), 80), steps=250)
    assert run.state.retreats == 1
    assert sum(torch.equal(weights, held[99]) for weights in held) == 2


def test_an_error_that_drifts_up_or_keeps_relapsing_does_not_end_a_run(small):
    assert run_with_errors(small, lambda step: 1.001**step, steps=2000)[0].state.retreats == 0
    assert run_with_errors(small, lambda step: 1.05**step, steps=700)[0].state.retreats == 3


def test_the_training_loss_stops_early_only_when_it_is_too_large(duffing):
    data, weights = duffing(1300), stable_start(CASE1, 0)
    objective = Objective(CASE1, Scaling.identity(1, 1), data, penalty=lambda _: torch.tensor(0.5))
    predicted = models.predict(objective.model(weights), data, warn=False)
    expected = np.square(predicted - data.y).mean() + 0.5
    first = objective.training_loss(weights)
    assert first == pytest.approx(expected, rel=1e-5)
    assert objective.training_loss(weights, unless_above=first) == first
    assert objective.training_loss(weights, unless_above=first * (1 - 1e-6)) == math.inf

    seen, errors = [], objective.batch_errors
    objective.batch_errors = lambda weights, batch: seen.extend(batch.tolist()) or errors(weights, batch)
    assert objective.training_loss(weights, unless_above=0.5 + (first - 0.5) / 10) == math.inf
    assert len(seen) < len(data) / 2
    assert seen[0] == np.square(predicted - data.y).sum((1, 2)).argmax()


def test_lasting_divergence_is_explained(small):
    with pytest.raises(InputError, match=r"diverged by step .* Use the default recipe"):
        models.train(Dataset(small.u, small.y, 1e4), recipe="paper")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"recipe": "best"}, "'default', 'paper'"),
        ({"case": 3}, "case must be 1 or 2"),
        ({"steps": 0}, "steps must be"),
        ({"budget": math.inf}, "budget must be"),
        ({"seed": -1}, "seed must be"),
        ({"lambda_L": -1}, "lambda_L must be"),
        ({"validation": 1}, "share from 0 to below 1"),
        ({"device": "abacus"}, "cannot be used here"),
    ],
)
def test_bad_options(options, message, small):
    with pytest.raises(InputError, match=message):
        models.train(small, **options)


def test_bad_data(small):
    overloaded = small.y.copy()
    overloaded[2, 7] = 9.9e37
    for data, validation, message in [
        (Dataset(small.u, None, 0.1), None, "no targets"),
        (small[:0], None, "needs a sample"),
        (Dataset(small.u * 1e30, small.y, 0.1), None, "Change its units"),
        (Dataset(small.u, overloaded, 0.1), None, "at step 7 of sample 2 .* overload"),
        (small, small[:3], "3 validation sample"),
        (small[3:], Dataset(small.u[:3], small.y[:3], 0.2), "channels and step"),
    ]:
        with pytest.raises(InputError, match=message):
            models.train(data, validation=validation)


def test_validation_takes_whole_groups(small):
    grouped = Dataset(small.u, small.y, small.dt, group=np.arange(len(small)) % 10)
    known = models.train(grouped, validation=0.2, steps=1).model.provenance
    held_out = np.isin(grouped.fingerprints(), known.validation)
    assert (held_out.sum(), len(set(grouped.group[held_out]))) == (8, 2)
