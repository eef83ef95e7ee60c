"""`predict` and `evaluate`: the warm-up, rows, unequal lengths, each channel's error and the files."""

import csv
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from scipy.io import loadmat

from boundcalc import InputError, models, signals
from boundcalc.models import _prediction
from boundcalc.models.provenance import Provenance
from boundcalc.signals import Dataset

LABELS = {
    "input_names": ("force",),
    "input_units": ("kN",),
    "target_names": ("drift", "shear"),
    "target_units": ("mm", ""),
}


def records(*lengths, seed=0, dt=0.05):
    random = np.random.default_rng(seed)
    return Dataset.join(
        Dataset(random.uniform(-1, 1, (1, n, 1)), random.normal(size=(1, n, 2)), dt, **LABELS)
        for n in lengths
    )


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    model = models.RecordOscillator(q=2, r=2, w_Gamma=4, w_Pi=8, memory=6)
    model.estimator.weight.data.normal_(std=0.3)
    model.provenance = Provenance.of(records(40))
    models.save(model, "model")
    return model


@pytest.mark.parametrize("steps", [1, 6, 15])
def test_a_warm_up_reads_its_last_target_and_no_later_one(model, steps):
    data = records(40, 40)
    predicted = models.predict(model, data, warm_up=steps)
    assert predicted.shape == (2, 40, 2)
    assert np.array_equal(models.predict(model, replace(data, y=None), warm_up=data.y[:, :steps]), predicted)
    data.y[:, steps:] = 1e6
    assert np.array_equal(models.predict(model, data, warm_up=steps), predicted)
    data.y[:, steps - 1] += 1
    assert (models.predict(model, data, warm_up=steps)[:, steps:] != predicted[:, steps:]).any((1, 2)).all()


@pytest.mark.parametrize("at_once", [1, 100, 10**6])
def test_unequal_records_give_what_each_gives_alone(model, at_once, monkeypatch):
    monkeypatch.setattr(_prediction, "_PADDED_AT_ONCE", at_once)
    data = records(20, 45, 9, 45, 30)
    for warm_up in (0, 8):
        together = models.predict(model, data, warm_up=warm_up, warn=False)
        for found, record in zip(together, data.records(), strict=True):
            alone = models.predict(model, record, warm_up=warm_up, warn=False)[0]
            np.testing.assert_allclose(found, alone, rtol=0, atol=1e-6 if warm_up else 0)


def test_rmse_and_fit_of_a_model_that_gives_zero(model):
    """After one step of warm-up, drift is 3, 5, 3, 5: a mean square of 17 and a deviation of 1."""
    for parameter in model.parameters():
        parameter.data.zero_()
    drifts = [[900.0, 3], [-900.0, 5, 3, 5]]
    data = Dataset.join(
        Dataset(np.ones((1, len(y), 1)), np.c_[y, [0.1] * len(y)][None], 0.05, **LABELS) for y in drifts
    )
    result = models.evaluate(model, data, warm_up=1)
    drift, shear = result.channels
    assert (drift.name, drift.unit, result.error) == ("drift", "mm", 1)
    assert (drift.rmse, drift.fit) == pytest.approx((17**0.5, 100 * (1 - 17**0.5)))
    assert (shear.rmse, shear.fit) == (pytest.approx(0.1), None)


def test_rows_are_cut_before_the_warm_up(model, cli):
    data = records(60)
    data.save("data.npz")
    command = ("predict", "model", "data.npz", "--rows", "10:50", "--warm-up", 5, "--out", "p.npz")
    run = cli(*command, "--json")
    u, y = (torch.tensor(signal[:, 10:50], dtype=torch.float32) for signal in (data.u, data.y))
    expected = model(u, dt=0.05, warm_up=y[:, :5]).detach().numpy()
    assert np.array_equal(signals.load("p.npz").y, expected)
    rmse = np.sqrt(np.square(expected[0, 5:] - data.y[0, 15:50]).mean(0))
    assert [channel["rmse"] for channel in run.json["channels"]] == pytest.approx(rmse)
    assert (run.json["steps"], run.json["warnings"]) == (40, [])
    assert f"drift: RMSE {rmse[0]:.3g} mm, fit " in cli(*command).stdout


@pytest.mark.parametrize("rows", ["10:40", "-30:"])
def test_the_targets_after_a_warm_up_may_be_blank(model, cli, rows):
    data = records(40)
    lines = [
        f"{u},{y[0]},{y[1]}" if k < 15 else f"{u},,"
        for k, (u, y) in enumerate(zip(data.u.ravel(), data.y[0], strict=True))
    ]
    Path("data.csv").write_text("\n".join(["u,y1,y2", *lines]))
    run = cli("predict", "model", "data.csv", "--rows", rows, "--warm-up", 5, "--out", "p.npz", "--json")
    assert (run.json["error"], run.json["warm_up"], run.stderr.count("0.05 s is assumed")) == (None, 5, 1)
    assert np.array_equal(signals.load("p.npz").y, models.predict(model, data.rows(10), warm_up=5))


@pytest.mark.parametrize("lengths", [(30,), (30, 30, 30), (30, 12, 21)])
@pytest.mark.parametrize("suffix", ["npz", "mat", "csv"])
def test_each_format_holds_the_predictions_with_their_labels(model, cli, lengths, suffix):
    data = records(*lengths)
    Path("runs").mkdir()
    for number, record in enumerate(data.records()):
        record.save(f"runs/{number}.npz")
    assert cli("predict", "model", "runs", "--out", f"p.{suffix}").status == 0
    written = signals.load(f"p.{suffix}", like=data)
    assert {name: getattr(written, name) for name in LABELS} == LABELS
    assert written.dt == 0.05
    for back, record, y in zip(written.records(), data.records(), models.predict(model, data), strict=True):
        assert np.array_equal(back.u, record.u)
        assert np.array_equal(back.y[0].astype(np.float32), y)
    assert "overwrite an input" in cli("predict", "model", "runs", "--out", "runs/0.npz").stderr


def test_the_model_supplies_names_and_units(model, cli):
    rows = "".join(f"{k / 20},7,2,{k % 2},0.5\n" for k in range(9))
    Path("named.csv").write_text("t,other,shear,drift,force\n" + rows)
    run = cli("predict", "model", "named.csv", "--json")
    assert [(each["name"], each["unit"], each["fit"] is None) for each in run.json["channels"]] == [
        ("drift", "mm", False),
        ("shear", "", True),
    ]
    Path("newtons.csv").write_text("t,other,shear,drift,force (N)\n" + rows)
    assert "is in N" in cli("predict", "model", "newtons.csv").stderr

    plain = Dataset(np.ones((1, 9, 1)), None, 0.05)
    predicted = models.evaluate(model, plain).predicted
    assert {name: getattr(predicted, name) for name in LABELS} == LABELS
    with pytest.raises(InputError, match="is in N in the data, but in kN in the model"):
        models.predict(model, replace(plain, input_units="N"))


def test_other_programs_read_the_files(tmp_path):
    u = np.array([[[1.5], [2]], [[3], [4e-9]]])
    data = Dataset(u, -u, 0.1, group=["=1+1", "a,b"], input_names="@x", target_units="m/s²")
    data.save(tmp_path / "p.csv")
    with (tmp_path / "p.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["sample", "group", "t (s)", "'@x", "y (m/s²)"],
            ["0", "'=1+1", "0", "1.5", "-1.5"],
            ["0", "'=1+1", "0.1", "2.0", "-2.0"],
            ["1", "a,b", "0", "3.0", "-3.0"],
            ["1", "a,b", "0.1", "4e-09", "-4e-09"],
        ]
    data.save(tmp_path / "p.mat")
    variables = loadmat(tmp_path / "p.mat")
    assert np.array_equal(variables["y"], -u)
    assert (variables["dt"].item(), variables["target_units"].item()) == (0.1, "m/s²")
    assert signals.load(tmp_path / "p.mat").group.tolist() == ["=1+1", "a,b"]


def test_a_step_that_was_rounded_is_the_trained_step():
    model, data = models.Oscillator(q=2), records(40, dt=1 / 750)
    model.provenance = Provenance.of(data)
    assert models.extrapolations(model, replace(data, dt=0.00133333)) == []
    assert (
        "0.00134, and the model was trained at 0.00133333"
        in (models.extrapolations(model, replace(data, dt=0.00134))[0])
    )


@pytest.mark.parametrize(
    ("low", "high", "warns"), [(451, 549, False), (490, 510, False), (460, 551, True), (260, 340, True)]
)
def test_an_offset_does_not_hide_an_input_beyond_the_training_range(model, low, high, warns):
    """A range of 500 +- 40 allows 500 +- 50."""

    def ramp(*ends):
        return replace(records(40), u=np.linspace(*ends, 40)[None, :, None])

    model.provenance = Provenance.of(ramp(460, 540))
    models.save(model, "model")
    found = models.extrapolations(models.load("model"), ramp(low, high))
    assert [f"from {low} to {high} here, and from 460 to 540" in each for each in found] == [True] * warns


def test_a_missing_target_is_named(model, cli):
    Path("some.csv").write_text("t,force,drift\n0,1,2\n0.05,0,3\n0.1,-1,4\n")
    assert "Add a column for 'shear'" in cli("predict", "model", "some.csv", "--out", "p.csv").stderr


def test_a_poor_fit_from_rest_suggests_a_warm_up(model, cli):
    records(30).save("data.npz")
    assert "give --warm-up" in cli("predict", "model", "data.npz").stderr
    assert "give --warm-up" not in cli("predict", "model", "data.npz", "--warm-up", "5").stderr


def test_only_a_readout_that_sees_t_minds_a_longer_record(model):
    paper = models.Oscillator(q=2)
    paper.provenance = model.provenance
    assert models.extrapolations(model, records(400)) == []
    assert "depends on t" in models.extrapolations(paper, records(40, 400))[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("model data.npz --warm-up -1", "from 0 up"),
        ("model data.npz --warm-up 30", "leaves nothing of a record of 30"),
        ("model data.npz --rows 20:90", "30"),
        ("model inputs.npz --warm-up 3 --out p.npz", "the data has none"),
        ("paper data.npz --warm-up 3", "--recipe record"),
    ],
)
def test_bad_input(model, cli, options, message):
    records(30).save("data.npz")
    replace(records(30), y=None).save("inputs.npz")
    models.save(models.Oscillator(q=2), "paper")
    run = cli("predict", *options.split())
    assert (run.status, run.stdout) == (2, "")
    assert message in run.stderr


@pytest.mark.parametrize("warm_up", [2.5, True, np.zeros((5, 2)), np.full((1, 5, 2), np.nan)])
def test_a_bad_warm_up_in_python(model, warm_up):
    with pytest.raises(InputError, match=r"warm.up"):
        models.predict(model, records(30), warm_up=warm_up)
