import math

import numpy as np
import pytest
from hypothesis import strategies as st

import boundcalc as bc
from boundcalc import report, verify
from boundcalc.theories import oscillator

x, y = bc.param("x", "costs $5_"), bc.param("y")


def line(figure, label):
    return next(
        item for axes in figure.axes for item in axes.get_lines() if item.get_label().startswith(label)
    )


def ticks(figure):
    figure.draw_without_rendering()
    return [label.get_text() for label in figure.axes[0].get_yticklabels()]


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("pdf", b"%PDF"), ("svg", b"<?xml")])
def test_formats(tmp_path, suffix, start):
    report.plot(bc.Bound("$odd_", r"\unknown{y}", x).sweep({"x": [1, 2]}), tmp_path / f"plot.{suffix}")
    assert [path.read_bytes()[: len(start)] for path in tmp_path.iterdir()] == [start]


def test_a_power_law_with_its_trivial_bound_and_slope():
    figure = report.plot(bc.Bound("b", "z", 100 / bc.sqrt(x), trivial=3).sweep({"x": "1:1e6:7:log"}))
    assert line(figure, "bound").get_ydata() == pytest.approx(100 / np.sqrt(10.0 ** np.arange(7)))
    assert set(line(figure, "trivial").get_ydata()) == {3}
    assert line(figure, "fitted").get_label() == "fitted slope $-0.5$ (log-log)"
    assert figure.axes[0].get_xscale() == figure.axes[0].get_yscale() == "log"


def test_an_axis_up_to_ten_to_the_million():
    figure = report.plot(bc.Bound("b", "z", 10 ** (10**5 * x), trivial=1).sweep({"x": "1:10:10"}))
    assert line(figure, "bound").get_ydata() == pytest.approx(1e5 * np.arange(1, 11))
    assert "$10^{1000000}$" in ticks(figure)
    assert "$10^{5}$ decades per unit" in line(figure, "fitted").get_label()


def test_an_axis_of_towers():
    figure = report.plot(bc.Bound("b", "z", 10**x).sweep({"x": ["1e20", "1e200", "1e400"]}))
    assert line(figure, "bound").get_ydata() == pytest.approx([20, 200, 400])
    assert "$10^{10^{400}}$" in ticks(figure)


def test_a_small_change_in_a_vast_bound_stays_visible_beside_the_trivial_one():
    figure = report.plot(bc.Bound("b", "z", x * bc.formula("1e1000000"), trivial=2).sweep({"x": [1, 2, 3]}))
    assert line(figure, "bound").get_ydata() == pytest.approx([1, 2, 3])
    assert "10^{1000000}" in figure.axes[0].get_ylabel()
    assert line(figure, "trivial").axes is figure.axes[1]


@pytest.mark.parametrize("points", [[0], [-1, 0, 1], [3, 1, 2], [2, 2], ["-1e5000", 1], [0, "1e-5000", 1]])
def test_awkward_sweeps_draw(points):
    figure = report.plot(bc.Bound("b", "z", x, trivial=0).sweep({"x": points}))
    figure.draw_without_rendering()
    assert np.isfinite(line(figure, "bound").get_ydata()).any()


def test_points_without_a_value_are_counted():
    figure = report.plot(bc.Bound("b", "z", x, requires=[x > 1]).sweep({"x": [1, 2, 3]}))
    assert figure.legends[0].get_title().get_text().startswith("1 of 3 points have no value")


def test_grids():
    bound = bc.Bound("b", "z", x * y + bc.param("w", default=0), trivial=20)
    assert line(
        report.plot(bound.sweep({"y": [1, 5], "x": [1, 2, 3]})), "$y$ = $5$"
    ).get_ydata() == pytest.approx([5, 10, 15])
    figure = report.plot(bound.sweep({"x": "1:8:8", "y": "1:7:7"}))
    assert np.array_equal(figure.axes[0].collections[0].get_array(), np.outer(range(1, 8), range(1, 9)))
    assert figure.get_supxlabel().startswith("hatched")
    with pytest.raises(bc.InputError, match="Sweep two names"):
        report.plot(bound.sweep(dict.fromkeys("xyw", "1:3:3")))


def test_the_comparison(cli, tmp_path):
    small = dict.fromkeys(("B_W", "B_b", "B_Wt", "B_bt"), "0.1")
    comparison = report.compare(preset="case1", **small)
    bars = report.plot(comparison).axes[1].patches
    expected = [float(row.printed.upper / row.sharp.upper) for row in comparison.rows]
    assert [bar.get_x() + bar.get_width() for bar in bars] == pytest.approx(expected)
    run = cli("compare", "--preset", "case1", "--json", "--plot", tmp_path / "lost.svg")
    assert run.json["steps"][0]["id"] == "oscillator.lemma6"
    assert (tmp_path / "lost.svg").exists()
    assert "factor lost" in cli("compare", "--preset", "case1").stdout
    assert cli("compare").status == 2


@pytest.fixture(scope="module")
def checked():
    @verify.probe(bc.Bound("growth", "|z(t)|", 2 * x), cases=st.floats(0.5, 4), trials=30)
    def squares(end):
        times = np.linspace(0, end, 9)
        return verify.Observation(end**2, at={"x": end}, trajectory=(times, times**2))

    return verify.check(squares)


def test_a_checks_ratios(checked):
    figure = report.plot(checked)
    assert line(figure, "largest").get_ydata()[-1] == pytest.approx(checked.ratio)
    assert set(line(figure, "the bound").get_ydata()) == {1}
    assert line(report.plot([checked, checked]), "refuted").get_xdata() == pytest.approx([checked.ratio] * 2)


def test_a_witness_crosses_its_bound(checked):
    figure, end = report.plot(checked.worst), checked.worst.case
    assert line(figure, "measured").get_ydata()[-1] == pytest.approx(end**2)
    assert line(figure, "bound").get_ydata()[0] == pytest.approx(2 * end)


def test_a_check_with_nothing_to_show():
    probe = verify.probe(bc.Bound("b", "z", x), cases=st.just(1), trials=3)
    for observation in (None, verify.Observation(0, at={"x": 1})):
        outcome = verify.check(probe(lambda case, seen=observation: seen))
        for thing in filter(None, (outcome, [outcome], outcome.closest)):
            figure = report.plot(thing)
            figure.draw_without_rendering()
            assert figure.legends


def test_the_graph_runs_downward_and_no_boxes_overlap():
    axes = report.plot(oscillator).axes[0]
    place = {text.get_text(): text.get_position() for text in axes.texts}
    assert (
        place["lemma5"][1]
        > place["lemma6"][1]
        > place["lemma7"][1]
        > place["lemma10"][1]
        > place["theorem1"][1]
    )
    boxes = [patch.get_bbox() for patch in axes.patches if hasattr(patch, "get_boxstyle")]
    assert len(boxes) == len(place)
    assert all(box.count_overlaps(boxes) == 1 and math.isfinite(box.x0) for box in boxes)


def test_bad_input(tmp_path):
    with pytest.raises(bc.InputError, match="cannot plot a int"):
        report.plot(3)
    with pytest.raises(bc.InputError, match=r"\.png, \.pdf or \.svg"):
        report.plot(oscillator.lemma5, tmp_path / "plot.jpg")
