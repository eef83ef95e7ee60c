import re
from collections import Counter

import pytest

from boundcalc import InputError
from boundcalc.study._grid import find_grid


def test_case1_is_the_papers_grid_and_three_seeds_of_the_default():
    runs = find_grid("case1").runs
    assert Counter((run.recipe, run.lambda_L, run.seed) for run in runs) == {
        ("paper", 0, 0): 6,
        ("paper", 0.003, 0): 6,
        **{("default", 0, seed): 6 for seed in range(3)},
    }
    splits = [(100, 20), (200, 50), (400, 100), (800, 200), (1600, 400), (3200, 800)]
    assert [(run.N, run.held_out) for run in runs] == splits * 5
    assert {(run.T, run.horizon, run.target, run.test_samples) for run in runs} == {
        (10, 10, "response", 50_000)
    }


def test_case2_divides_by_the_whole_thirty_seconds():
    runs = find_grid("case2").runs
    assert [run.T for run in runs] == [5, 10, 15, 20, 25, 30] * 4
    assert {(run.N, run.horizon, run.target, run.case) for run in runs} == {(1600, 30, "extreme", 2)}


@pytest.mark.parametrize("name", ["case1", "case2"])
def test_the_paper_recipe_is_never_shortened(name):
    assert {run.steps for run in find_grid(name).runs if run.recipe == "paper"} == {None}
    quick = find_grid(name, quick=True)
    assert quick.name == f"{name}-quick"
    assert [run.recipe for run in quick.runs] == ["default"] * 6


def test_selection_meets_every_condition_in_any_spelling():
    chosen = find_grid("case1").select({"lambda_L": "3e-3", "N": [200.0, "100"]})
    assert [run.name for run in chosen] == [f"paper-N{N}-T10-lambda0.003-seed0" for N in (100, 200)]


@pytest.mark.parametrize(
    ("only", "message"),
    [
        ({"N": 150}, "no run with N = 150. It has 100, 200"),
        ({"n": 100}, "Did you mean 'N'"),
        ({"recipe": "paper", "seed": 1}, "meets every condition"),
    ],
)
def test_an_empty_selection_is_refused(only, message):
    with pytest.raises(InputError, match=message):
        find_grid("case1").select(only)


def test_a_file_gives_the_union_of_its_products(grid_file):
    grid = find_grid(grid_file("N = [8, 1e1]\nseed = [0, 1]", "N = 8\nT = [10, 2.5]", top=""))
    assert [(run.N, run.T, run.seed) for run in grid.runs] == [
        (8, 10, 0), (10, 10, 0), (8, 10, 1), (10, 10, 1), (8, 2.5, 0)
    ]  # fmt: skip
    assert all(run.horizon == run.T for run in grid.runs)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(grid_file, encoding):
    path = grid_file("N = [8, 16]", top="scale = 2")
    expected = find_grid(path)
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert find_grid(path) == expected


@pytest.mark.parametrize(
    ("top", "blocks", "message"),
    [
        ("", [], "it has no runs"),
        ("", ["T = 5"], "needs a number of training samples"),
        ("", ["N = []"], "N is an empty list"),
        ("", ["N = 2.5"], "N must be a whole number"),
        ("", ["N = true"], "N must be a whole number"),
        ("", ["N = 8\nT = nan"], "T must be a finite number"),
        ("", ["N = 8\nT = 1.005"], "whole number of steps"),
        ("", ["N = 8\nlambda_L = -1"], "0 or more"),
        ("", ["N = 8\nseeds = [1]"], "Did you mean 'seed'"),
        ("", ["N = 8\nrecipe = '../x'"], "recipe must be 'default' or 'paper'"),
        ("", ["N = 8\nscale = 2"], "belongs at the top of the file"),
        ("N = [8]", [], "belongs under a line [[runs]]"),
        ("", ["N = 8", "N = 8\nsteps = 5"], "given twice"),
        ("", [f"N = {[*range(2, 200)]}\nseed = {[*range(200)]}"], "limit of 10,000"),
        ("horizon = 5", ["N = 8"], "lies past horizon"),
        ("version = 2", ["N = 8"], "Upgrade boundcalc"),
        ("frame = 3", ["N = 8"], "[frame] must be a table"),
        ("[frame]\nlam = 2", ["N = 8"], "lam must be from 0 to 1"),
        ("[model]\nr = 0", ["N = 8"], "r must be a whole number"),
        ("scale = ", ["N = 8"], "not valid TOML"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(grid_file, top, blocks, message):
    with pytest.raises(InputError, match=re.escape(message)):
        find_grid(grid_file(*blocks, top=top))


def test_a_file_cannot_take_the_name_of_the_papers_grid(grid_file, tmp_path):
    with pytest.raises(InputError, match="reserved"):
        find_grid(grid_file("N = 8").rename(tmp_path / "case1.toml"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["case_1"], "Did you mean 'case1'"),
        (["case1", "absent.toml"], "cannot read absent.toml"),
        (["case1", "--only", "paper"], "Write it like"),
        (["case1", "case2", "--only", "N=100"], "case2 has no run with N = 100"),
        (["case1", "--workers", "0"], "workers must be"),
        (["case1", "--workers", "2", "--scheduler", "unused"], "Leave one of the two out"),
        (["case1", "--no-runs"], "there is no folder"),
        (["case1", "--no-runs", "--retry"], "do not apply"),
        (["case1", "--page", "case1.csv"], "does not end in .md"),
    ],
)
def test_bad_arguments_stop_the_command_before_any_run(cli, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    result = cli("study", *arguments)
    assert result.status == 2
    assert message in result.stderr
    assert not any(tmp_path.iterdir())
