"""Whole studies, on real worker processes."""

import csv
import multiprocessing
import shutil
import socket
import subprocess
import sys
import threading
import time

import psutil
import pytest

from boundcalc import InputError, models, study
from boundcalc.study import _pools, _runner
from boundcalc.study._folder import Folder
from boundcalc.study._grid import find_grid
from boundcalc.study._work import perform

SHORT, DIVERGING = "N = 8\nT = 1\nsteps = 20", "N = 8\nT = 1\nlambda_L = 1e100"


def wait_until(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_a_failure_stops_nothing_and_the_tables_alone_prevent_repeats(cli, grid_file, tmp_path, monkeypatch):
    grid, out = grid_file(DIVERGING, "N = [8, 16]\nT = 1\nsteps = 20"), tmp_path / "out"
    result = cli("study", grid, "--out", out, "--workers", 1, "--json")
    assert result.status == 0
    assert "1 run(s) of tiny failed" in result.stderr
    (summary,) = result.json["studies"]
    assert [row["N"] for row in summary["rows"]] == [8, 16]
    assert [float(row["error"]) for row in rows(out / "tiny.csv")] == [
        row["error"] for row in summary["rows"]
    ]
    assert ["diverged" in row["reason"] for row in rows(out / "tiny-failed.csv")] == [True]
    assert summary["figures"] == [
        str(out / f"tiny-{name}.png") for name in ("error-N", "pdf", "cdf", "bounds")
    ]
    assert [len(models.load(row.model).provenance.training) for row in study.load(grid, out).rows] == [8, 16]

    clone = tmp_path / "clone"
    clone.mkdir()
    for table in out.glob("*.csv"):
        shutil.copy(table, clone)
    monkeypatch.delattr(_runner, "LocalPool")
    assert study.run(grid, clone).to_json() == study.load(grid, out).to_json()

    grid.write_text(grid.read_text().replace("steps = 20", "steps = 30"))
    with pytest.raises(InputError, match="made with steps = 20, and the grid now has 30"):
        study.run(grid, out)


def test_a_killed_command_takes_its_workers_along_and_repeats_nothing(grid_file, tmp_path):
    grid, out = grid_file(SHORT, "N = 16\nT = 1\nsteps = 1000"), tmp_path / "out"
    arguments = [sys.executable, "-m", "boundcalc", "study", grid, "--out", out, "--workers", "1"]
    with subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as command:
        try:
            wait_until(lambda: (out / "tiny.csv").exists() or command.poll() is not None)
            children = psutil.Process(command.pid).children()
        finally:
            command.kill()
    assert children
    wait_until(lambda: all(map(has_ended, children)))
    (first,) = rows(out / "tiny.csv")

    news = []
    results = study.run(grid, out, workers=1, progress=lambda fraction, line: news.append((fraction, line)))
    assert {line.partition(":")[0] for _, line in news if line} == {"default-N16-T1-lambda0-seed0"}
    assert news[-1][0] == 1
    assert len(results.rows) == 2
    assert rows(out / "tiny.csv")[0] == first


def test_a_killed_worker_fails_its_own_run_alone_and_a_retry_makes_it(grid_file, tmp_path):
    grid, others = grid_file(SHORT + "\nseed = [0, 1]"), set(multiprocessing.active_children())

    def kill_the_first(fraction, news):
        if news and news.endswith("seed0: started"):
            (worker,) = set(multiprocessing.active_children()) - others
            worker.kill()

    results = study.run(grid, tmp_path, workers=1, progress=kill_the_first)
    assert [row.run.seed for row in results.rows] == [1]
    assert [(run.seed, "killed" in reason) for run, reason in results.failed.items()] == [(0, True)]

    assert len(study.run(grid, tmp_path, retry=True).rows) == 2
    assert rows(tmp_path / "tiny-failed.csv") == []


def test_a_run_that_another_command_holds_or_has_made_is_left_alone(grid_file, tmp_path):
    grid = grid_file(SHORT + "\nseed = [0, 1]")
    other = Folder(tmp_path, find_grid(grid))
    other.create()
    held, made = other.grid.runs
    lock, news = other.claim(held, even_if_failed=False), []

    def make_the_second(fraction, line):
        if line and not news:
            other.save(made, perform(made))
        news.append(line)

    results = study.run(grid, tmp_path, workers=1, progress=make_the_second)
    lock.release()
    assert list(filter(None, news)) == [f"{run.name}: taken by another process" for run in (held, made)]
    assert results.missing == (held,)


def test_a_cluster_outlives_a_killed_worker_and_needs_no_shared_disk(grid_file, tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    grid, remote, home = grid_file(SHORT + "\nseed = [0, 1, 2]"), tmp_path / "remote", tmp_path / "home"
    remote.mkdir()
    home.mkdir()
    monkeypatch.chdir(remote)  # so that a path of ours would lead a worker astray
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path / "dask",
        memory_limit=None,
    ) as cluster:
        monkeypatch.chdir(home)
        killed = []

        def kill_a_busy_worker():
            busy = wait_until(
                lambda: [one for one in list(cluster.scheduler.workers.values()) if one.executing]
            )[0]
            killed.extend(task.key for task in list(busy.executing))
            (nanny,) = (one for one in cluster.workers.values() if one.worker_address == busy.address)
            psutil.Process(nanny.pid).kill()

        killer = threading.Thread(target=kill_a_busy_worker, daemon=True)
        killer.start()
        results = study.run(grid, "out", scheduler=cluster.scheduler_address)
        killer.join()
        starts = [
            step
            for step in cluster.scheduler.story(killed[0])
            if step[0] == killed[0] and step[2] == "processing"
        ]

    assert len(starts) >= 2
    assert [row.run.seed for row in results.rows] == [0, 1, 2]
    assert not any(remote.iterdir())
    assert all(row.model.read_bytes() == perform(row.run).model for row in results.rows)


def test_an_absent_scheduler_is_bad_input(cli, grid_file, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(_pools, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unheard.getsockname()[1]}"
        result = cli("study", grid_file(SHORT), "--out", tmp_path, "--scheduler", address)
    assert result.status == 2
    assert f"cannot reach a Dask scheduler at {address}" in result.stderr
    assert not list(tmp_path.glob("*.csv"))
