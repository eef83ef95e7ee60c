"""The record recipe, on systems whose responses SciPy gives."""

import signal
from dataclasses import replace

import numpy as np
import pytest
import scipy.signal
import torch

from boundcalc import models
from boundcalc.core.errors import InputError
from boundcalc.models import _loop as loop
from boundcalc.models._records import members, timeline
from boundcalc.models._scaling import Scaling
from boundcalc.models.architecture import RecordArchitecture
from boundcalc.signals import Dataset


def response(system, steps, dt, seed=0, smoothing=0.3):
    """A record that starts in mid-motion."""
    noise = np.random.default_rng(seed).normal(size=steps + 300)
    u = scipy.signal.lfilter(*scipy.signal.butter(4, smoothing), noise)
    _, y, _ = scipy.signal.lsim(system, u, dt * np.arange(len(u)))
    return Dataset(u[None, 300:, None], y[None, 300:, None], dt)


ACCELERATION = ([1, 0, 0], [1, 0.2, 1])  # of a damped mass: it follows the force at once


def error(model, data, warm_up=0):
    """Relative to y's variation, after the warm-up."""
    u, y = torch.tensor(data.u).float(), torch.tensor(data.y).float()
    with torch.no_grad():
        predicted = model(u, warm_up=y[:, :warm_up]) if warm_up else model(u)
    return float((predicted - y)[:, warm_up:].square().mean() / y.var())


@pytest.fixture(scope="module")
def record():
    return response(ACCELERATION, 3000, 0.7)


@pytest.fixture(scope="module")
def fitted(record):
    shifted = replace(
        record, u=1e3 * record.u + 100, y=1e-4 * record.y, target_names="roof", target_units="g"
    )
    return models.train(shifted, recipe="record", steps=400)


def test_it_fits_a_fast_system_that_follows_its_input(fitted):
    fresh = response(ACCELERATION, 9000, 0.7, seed=1)
    fresh = replace(fresh, u=1e3 * fresh.u + 100, y=1e-4 * fresh.y)
    assert fitted.model.architecture.substeps == 2
    assert fitted.rows == {"training": 2550, "validation": 450}
    assert max(fitted.validation_error, error(fitted.model, fresh, 50)) < 2e-3
    assert not fitted.warnings
    for warm_up in (4, 16):
        assert error(fitted.model, fresh.rows(0, 40), warm_up) < 0.1 * error(fitted.model, fresh.rows(0, 40))


def test_the_reported_error_is_that_of_the_saved_model(fitted, record, tmp_path):
    models.save(fitted.model, tmp_path / "model")
    model, held_out = models.load(tmp_path / "model"), record.rows(2550)
    u, y = torch.tensor(1e3 * held_out.u + 100).float(), torch.tensor(1e-4 * held_out.y).float()
    predicted = model(u, warm_up=y[:, :16]).detach()
    assert models.relative_error(predicted[:, 16:].numpy(), y[:, 16:].numpy()) == pytest.approx(
        fitted.validation_error, rel=0.01
    )
    known = model.provenance
    assert (known.target_names, known.target_units, known.input_names) == (("roof",), ("g",), ("u",))


def test_zeros_are_rest(fitted):
    """This system's output settles at 0 for any steady input, and 0 is close to the inputs' mean."""
    assert fitted.model(torch.zeros(1, 200, 1)).abs().max() < 0.02 * 1e-4


def test_an_output_with_an_offset_rests_at_its_mean_and_a_poor_one_is_named(record):
    noise = np.random.default_rng(1).normal(size=record.y.shape)
    data = Dataset(record.u, np.dstack([5000 + record.y, 5000 + noise]), 0.7, target_names=["gauge", "hiss"])
    result = models.train(data, recipe="record", steps=200)
    assert [warning.split()[0] for warning in result.warnings if "poorly" in warning] == ["hiss"]
    assert result.validation_rmse[1] == pytest.approx(1, abs=0.15)
    assert (result.model(torch.zeros(1, 100, 1))[..., 0] - 5000).abs().max() < 0.5 * record.y.std()


def test_an_integrator_needs_its_warm_up():
    data = response(([1], [1, 1, 0]), 6000, 0.2, smoothing=0.05)
    model = models.train(data, recipe="record", steps=200, r=2).model
    furthest = int(abs(data.y[0, :5000]).argmax())
    late = data.rows(furthest, furthest + 200)
    assert error(model, late, 16) < 0.05 * error(model, late)


def test_scarce_data_is_fitted_by_several_models_and_all_validated_on(record):
    result = models.train(record.rows(0, 600), recipe="record", steps=120)
    assert (result.rows, result.model.architecture.r) == ({"training": 600, "validation": 600}, 5 * 4)
    assert result.cross_validated
    assert error(result.model, record.rows(600), 16) < 0.2


@pytest.mark.parametrize(("rows", "models_averaged"), [(600, 10), (3000, 2)])
def test_a_budget_buys_more_models(rows, models_averaged, record):
    result = models.train(record.rows(0, rows), recipe="record", steps=1, budget=100)
    assert result.model.architecture.r == 4 * models_averaged
    assert result.rows["validation"] == {600: 600, 3000: 450}[rows]


def test_held_out_rows_do_not_move_the_weights(record):
    spoiled = replace(record, y=np.where(np.arange(3000)[:, None] < 2400, record.y, 7.0))
    one, other = (models.train(data, recipe="record", steps=1, validation=0.2) for data in (record, spoiled))
    assert one.training_error == other.training_error
    assert torch.equal(one.model.estimator.whitening, other.model.estimator.whitening)


def test_it_warns_when_the_held_out_stretch_is_fitted_far_worse(record):
    changed = replace(record, y=np.where(np.arange(3000)[:, None] < 2550, record.y, 0.7 * record.y))
    assert "overfits" in models.train(changed, recipe="record", steps=150).warnings[-1]


def test_records_of_unequal_length_with_a_validation_file(record):
    data = Dataset.join([record.rows(0, 1800), record.rows(1800, 1805), record.rows(2000, 2500)])
    result = models.train(data, recipe="record", steps=150, validation=record.rows(2600))
    assert result.rows == {"training": 2300, "validation": 400}
    assert "1 of 3 records are too short" in result.warnings[0]
    assert "sample 1, of 5 steps" in result.warnings[0]
    assert result.validation_error < 0.02
    with pytest.raises(InputError, match="only --recipe record"):
        models.train(data)


def test_an_interrupted_run_resumes_exactly(record, tmp_path, monkeypatch):
    options = {"recipe": "record", "steps": 12, "checkpoint": tmp_path / "run"}
    whole, review = models.train(record.rows(0, 400), **options), loop.Run._review

    def interrupt(run):
        review(run)
        if run.state.step == 5:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(loop.Run, "_review", interrupt)
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        models.train(record.rows(0, 400), **options)
    signal.signal(signal.SIGINT, inherited)
    with pytest.raises(InputError, match="differs in: share"):
        models.train(record.rows(0, 400), validation=0, **options)
    resumed = models.train(record.rows(0, 400), **options)
    assert (resumed.resumed_at, resumed.training_error) == (5, whole.training_error)


def test_the_mean_of_members_is_the_mean_of_their_outputs():
    kinds = {"linear_Gamma": 2, "squared_Gamma": 1, "linear_Pi": 1, "memory": 3}
    sizes = RecordArchitecture(p=2, q=2, r=2, w_Gamma=6, w_Pi=3, h_Pi=3, **kinds)
    each = np.random.default_rng(0).normal(0, 0.3, (3, members.estimator(sizes).stop))
    u, y = torch.randn(2, 2, 20, 2)

    def outputs(sizes, parameters):
        options = {"origin": np.ones(sizes.r), "dt": 0.1, "B_Pi": None}
        model = members.in_units(sizes, parameters, Scaling.identity(2, 2), np.eye(12), **options)
        model.backend = "reference"
        return torch.stack([model(u, warm_up=y[:, :3]), model(u)])

    joint = outputs(members.widened(sizes, 3), members.mean(sizes, each))
    torch.testing.assert_close(joint, sum(outputs(sizes, member) for member in each) / 3)


@pytest.mark.parametrize(
    ("rows", "limits", "sources"),
    [
        (3000, [9, 9, 9, 9, 9], [0, 1, 2, 3, 4]),
        (3000, [9, 1.1, 9, 1.9, 9], [0, 0, 2, 2, 4]),
        (3000, [1.6, 1.4, 1.6, 9, 1.6], [0, 0, 2, 3, 4]),  # at gains of 2 and 1.75, too few would be left
        (3000, [1.1, 1.1, 1.1, 9, 9], [0, 1, 2, 3, 4]),
        (600, [9, 1.1, 1.1, 9, 9, 9, 9, 1.1, 9, 9], [0, 6, 2, 3, 4, 5, 6, 7, 8, 9]),  # k and k + 5 share rows
    ],
)
def test_members_that_overflow_first_are_replaced(rows, limits, sources, record, monkeypatch):
    """Member k is x'' = -x - x' + u + 1e6 relu(u - limit)^2 + relu(x - 50)^2, and |u| is about 1."""

    def planted(run, *_, **__):
        sizes = run.objective.sizes
        weights, r = np.zeros((len(limits), members.estimator(sizes).stop), np.float32), sizes.r
        for k, (member, limit) in enumerate(zip(weights, limits, strict=True)):
            W1, W2 = (layer.matrix(member) for layer in sizes.field)
            W1[0, [0, r, 2 * r]], W1[-1, [2 * r, -1]], W1[-2, [0, -1]] = (-1, -1, 1), (1, -limit), (1, -50)
            W2[0, [0, -2, -3]] = 1, 1e6, 1  # the last column is the bias
            sizes.readout[0].matrix(member)[0, 0], sizes.readout[1].matrix(member)[0, 0] = 1, 1 + k
        return torch.from_numpy(weights.ravel())

    monkeypatch.setattr(loop.Run, "finish", planted)
    data = replace(record, u=(-1.0) ** (np.arange(3000) // 5)[None, :, None]).rows(0, rows)
    model = models.train(data, recipe="record", steps=1, budget=250 if rows == 3000 else 100).model
    gains = model.Pi.layers[-1].weight.detach().numpy()[0, : len(limits)]
    assert gains / gains[0] == pytest.approx(1 + np.array(sources))


def test_windows_stay_inside_their_records_and_cover_them():
    records = np.array([[0, 100], [100, 110], [150, 200]])
    found = timeline.windows(records, np.arange(160) / 160, 30)
    assert all(any(a <= first and stop <= b for a, b in records) for first, stop in found)
    assert {row for window in found for row in range(*window)} == {*range(110), *range(150, 200)}
    assert set(timeline.lengths(found)) == {30, 10}


@pytest.mark.parametrize("y", [0.0, 3.0])
def test_a_constant_target(y, record):
    result = models.train(replace(record, y=np.full_like(record.y, y)), recipe="record", steps=3)
    assert result.model(torch.zeros(1, 5, 1)).isfinite().all()


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (50, {}, "at least 64 steps"),
        (3000, {"lambda_L": 0.1}, "wider class"),
        (3000, {"validation": 0.001}, "validation has none"),
        (3000, {"validation": 0.999}, "training has none"),
        (3000, {"r": 0}, "r must be"),
        (3000, {"recipe": "default", "validation": 0.2}, "Use --recipe record"),
    ],
)
def test_refusals(rows, options, message, record):
    with pytest.raises(InputError, match=message):
        models.train(record.rows(0, rows), **{"recipe": "record", "steps": 1} | options)


def test_the_command_recommends_it_and_takes_rows(cli, record, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record.save("data.npz")
    run = cli("train", "data.npz", "--out", "m", "--steps", 1)
    assert run.stderr.count("--recipe record is made for such data") == 1
    run = cli(
        *[
            "train",
            "data.npz",
            "--out",
            "m",
            "--steps",
            "1",
            "--recipe",
            "record",
            "--rows",
            "500:2500",
            "--validation",
            "0.25",
        ]
    )
    assert "on 1,500 training rows" in run.stdout
    assert "on 500 validation rows" in run.stdout
    assert "is made for" not in run.stderr
