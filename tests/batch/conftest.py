import nbformat
import pytest

PARAMETERS = """
subject: str | None = None
factor = 4  # a comment, with = in it
label = "plain"
exact = False
sizes = [1, 2]
anything = None
output = None
"""

BODY = """
import json, os, pathlib, sys
if factor < 0:
    raise ValueError("factor\\nis negative")
if factor == 0:
    os._exit(1)
metrics = {"square": factor**2, "seen": repr(label), "python": sys.executable, "pid": os.getpid()}
metrics |= {"threads": os.environ.get("NUMBA_NUM_THREADS"), "here": os.getcwd()}
pathlib.Path(output, "metrics.json").write_text(json.dumps(metrics))
pathlib.Path(output, "comparison.png").write_text(str(factor))
"""


@pytest.fixture
def make_notebook(tmp_path):
    """Write a tiny notebook whose kernel is registered nowhere, with extra cells first."""

    def make(name="tiny", *cells):
        cell = nbformat.v4.new_code_cell
        notebook = nbformat.v4.new_notebook(
            cells=[cell(PARAMETERS, metadata={"tags": ["parameters"]}), *map(cell, [*cells, BODY])],
            metadata={"kernelspec": {"name": "absent", "display_name": "", "language": "python"}},
        )
        path = tmp_path / "source" / f"{name}.ipynb"
        path.parent.mkdir(exist_ok=True)
        nbformat.write(notebook, path)
        return path

    return make


@pytest.fixture
def ship(make_notebook, monkeypatch):
    """Make a tiny super-resolution notebook the only one that comes with the package."""
    path = make_notebook("06_super_resolution")
    monkeypatch.setattr("facetex.batch.shipped._FOLDER", path.parent)
    monkeypatch.setattr("facetex.batch.shipped._INSTALLED", path.parent)
    return path
