"""Where a study keeps its results. A run is done once it has a row in one of the two tables."""

import csv
import io
import math
import shutil
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from boundcalc.core.errors import InputError
from boundcalc.core.files import (
    atomic_path,
    csv_text,
    make_folder,
    read_document,
    read_text,
    write_document,
    write_text,
)
from boundcalc.study._grid import Grid
from boundcalc.study._run import Run, cell
from boundcalc.study._work import Failed, Outcome

if TYPE_CHECKING:
    from filelock import BaseFileLock

Rows = dict[tuple[str, ...], tuple[str, ...]]

_KIND, _VERSION = "study-run", 1
_LARGEST_FILE = 50_000_000


@dataclass(frozen=True)
class Table:
    """A CSV file whose rows are known by their first cells."""

    path: Path
    keys: tuple[str, ...]
    values: tuple[str, ...]

    def read(self) -> Rows:
        if not self.path.exists():
            return {}
        text, header = read_text(self.path, max_bytes=_LARGEST_FILE), [*self.keys, *self.values]
        try:
            lines = [[part.strip() for part in line] for line in csv.reader(text.splitlines())]
        except csv.Error as error:
            raise InputError(f"{self.path} is not a study's table: {error}.") from error
        filled = [(number, line) for number, line in enumerate(lines, 1) if any(line)]
        if filled and filled[0][1] != header:
            raise InputError(
                f"{self.path} does not begin with the line {','.join(header)}. "
                "Restore that form, or keep this study in another folder."
            )
        rows: Rows = {}
        for number, line in filled[1:]:
            key, values = tuple(map(cell, line[: len(self.keys)])), tuple(line[len(self.keys) :])
            if len(line) != len(header) or not all(map(_is_valid, header, line)):
                raise InputError(
                    f"{self.path}, line {number}: cannot read {','.join(line)[:100]!r} "
                    f"as {','.join(header)}. Correct the line, or delete it to make that run again."
                )
            if rows.setdefault(key, values) != values:
                raise InputError(f"{self.path}, line {number}: this run has an earlier line too. Delete one.")
        return rows

    def write(self, rows: Rows) -> None:
        text = io.StringIO()
        ordered = sorted(rows, key=lambda key: (key[0], *map(float, key[1:])))
        csv.writer(text, lineterminator="\n").writerows(
            [self.keys + self.values, *(key + rows[key] for key in ordered)]
        )
        write_text(self.path, text.getvalue())


def _is_valid(column: str, text: str) -> bool:
    if column in ("recipe", "reason"):
        return column == "reason" or text in ("default", "paper")
    try:
        return 0 <= float(text) < math.inf
    except ValueError:
        return False


class Folder:
    """One study's files. Several processes may add to them at once."""

    def __init__(self, root: Path, grid: Grid) -> None:
        self.root, self.grid = root, grid
        self.finished = Table(root / f"{grid.name}.csv", grid.columns, ("error", "seconds"))
        self.failed = Table(root / f"{grid.name}-failed.csv", grid.columns, ("reason",))
        self._runs, self._checkpoints = (root / part / grid.name for part in ("runs", "checkpoints"))

    def create(self) -> None:
        for folder in (self._runs, self._checkpoints):
            make_folder(folder)
        write_text(self._checkpoints.parent / ".gitignore", "*\n")

    def key(self, run: Run) -> tuple[str, ...]:
        return run.cells(self.grid.columns)

    def scratch(self, run: Run) -> Path:
        return self._checkpoints / run.name

    def model_path(self, run: Run) -> Path:
        return self._runs / f"{run.name}.safetensors"

    def record(self, run: Run) -> dict[str, Any] | None:
        """What was measured on a finished run, refused if the grid has changed since."""
        path = self._runs / f"{run.name}.json"
        if not path.exists():
            return None
        record = read_document(path, _KIND, _VERSION, max_bytes=_LARGEST_FILE)
        if not all(isinstance(record.get(part), dict) for part in ("run", "training", "test")):
            raise InputError(f"{path} is damaged. Delete it; the run's row in {self.finished.path} stays.")
        for name, now in asdict(run).items():
            if (then := record["run"].get(name)) != now:
                raise InputError(
                    f"the run {run.name} was made with {name} = {then}, and the grid now has {now}. "
                    f"Use another folder, or delete its row in {self.finished.path} to make it again."
                )
        return record

    def claim(self, run: Run, *, even_if_failed: bool) -> "BaseFileLock | None":
        """A lock on the run, which a kill releases too. None if another process has it, or has made it."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._checkpoints / f"{run.name}.lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            return None
        if self.key(run) in self.finished.read() | ({} if even_if_failed else self.failed.read()):
            lock.release()
            return None
        self.scratch(run).mkdir(exist_ok=True)
        return lock

    def save(self, run: Run, outcome: Outcome) -> None:
        """The row comes after the files, and the checkpoint goes last, so that a kill loses nothing."""
        if isinstance(outcome, Failed):
            self._enter(run, self.failed, csv_text(" ".join(outcome.reason.split())[:1000]))
            return
        with atomic_path(self.model_path(run)) as scratch:
            scratch.write_bytes(outcome.model)
        record = {"boundcalc": version("boundcalc"), "run": asdict(run), **outcome.record}
        write_document(self._runs / f"{run.name}.json", _KIND, _VERSION, record)
        error, seconds = outcome.record["test"]["error"], outcome.record["training"]["seconds"]
        self._enter(run, self.finished, f"{error:.6g}", f"{seconds:.1f}")
        shutil.rmtree(self.scratch(run), ignore_errors=True)

    def _enter(self, run: Run, table: Table, *values: str) -> None:
        from filelock import FileLock

        with FileLock(self._checkpoints / "tables.lock"):
            table.write(table.read() | {self.key(run): values})
            if table is self.finished and self.key(run) in (failures := self.failed.read()):
                del failures[self.key(run)]
                self.failed.write(failures)
