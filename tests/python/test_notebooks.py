import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

ROOT = Path(__file__).resolve().parents[2]
each_notebook = pytest.mark.parametrize(
    "notebook", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem
)


def plots_in(notebook):
    cells = nbformat.read(notebook, as_version=4).cells
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    return sum("image/png" in output.get("data", {}) for output in outputs)


@each_notebook
def test_is_stored_with_its_plots(notebook):
    assert plots_in(notebook) > 0


@pytest.mark.slow
@each_notebook
def test_runs_and_draws_the_stored_plots(notebook, tmp_path):
    script = ROOT / "scripts/notebooks"
    subprocess.run([sys.executable, script, notebook.stem, "--output", tmp_path], check=True)
    assert plots_in(tmp_path / notebook.name) == plots_in(notebook)
