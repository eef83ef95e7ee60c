import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]


def kinds_of_output(notebook):
    return [
        sorted({kind for output in cell.get("outputs", []) for kind in output.get("data", {})})
        for cell in notebook.cells
    ]


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_notebook_runs_and_keeps_its_outputs(path, tmp_path):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    (folder := tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(path, as_version=4)
    stored = kinds_of_output(notebook)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": folder}}).execute()
    assert any(stored)
    assert kinds_of_output(notebook) == stored
