"""Every shipped notebook has the same form, and runs through papermill."""

import json
import re
import subprocess
import sys

import nbformat
import pytest
from papermill import inspect_notebook

import facetex as ft
from facetex.batch import run_notebooks
from facetex.batch.notebooks import find_notebook, read_notebook
from facetex.batch.shipped import EDITION, shipped_notebooks
from facetex.io.images import read_photo

every_notebook = pytest.mark.parametrize("path", shipped_notebooks(), ids=lambda path: path.stem)


def executed(path, output, **parameters):
    """Run a notebook, check that it reads well with no kernel, and give its metrics."""
    (outcome,) = run_notebooks([path], parameters, output=output)
    assert outcome.error is None
    cells = nbformat.read(output / outcome.run / path.name, 4).cells
    for cell in (cell for cell in cells if cell.cell_type == "code"):
        assert not [out.text for out in cell.outputs if "Warning" in out.get("text", "")]
        for name in re.findall(r'report\.keep\(\s*"(\w+)"', cell.source):
            assert any("image/png" in out.get("data", {}) for out in cell.outputs), name
            assert read_photo(output / outcome.run / f"{name}.png").pixels.std() > 0.02
    assert not outcome.metrics.get("failed_checks")
    assert outcome.metrics["database_used"] == parameters["database"]
    return outcome.metrics


def papermill(folder, *parameters):
    """Notebook 06 under papermill's own command line."""
    command = [sys.executable, "-m", "papermill", find_notebook("06"), folder / "out.ipynb"]
    for name, value in (*parameters, ("output", folder)):
        command += ["-p", name, str(value)]
    return subprocess.run(command, capture_output=True, text=True)


@every_notebook
def test_a_notebook_has_the_form_and_no_outputs(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    assert notebook.metadata.facetex.edition == EDITION
    first, parameters, start, *_, last = notebook.cells
    assert re.search(r"\*\*.+\?\*\*", first.source, re.DOTALL), "it opens with a question"
    assert parameters.metadata.tags == ["parameters"] and "begin(database, output)" in start.source
    assert "## What to take away" in last.source or "## Exercise" in last.source
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in notebook.cells)
    text = "".join(cell.source for cell in notebook.cells)
    for link in re.findall(r"\]\((\w+\.ipynb)\)", text):
        assert path.with_name(link).is_file()


@every_notebook
def test_papermill_sees_every_parameter(path):
    """It skips one annotated with a union, and then warns that the parameter is unknown."""
    assert inspect_notebook(str(path)).keys() == read_notebook(path).kinds.keys()


@pytest.mark.slow
@every_notebook
def test_a_notebook_runs_on_the_studio_with_no_data(path, tmp_path, monkeypatch):
    ft.load_database("studio")  # Built here, so that its progress bar is in no notebook.
    monkeypatch.delenv("FACETEX_DATA", raising=False)
    executed(path, tmp_path, database="studio")


def test_super_resolution_runs_on_london(london, tmp_path):
    metrics = executed(find_notebook("06"), tmp_path, database="london", subject="004", fit="blind")
    assert metrics["subject_used"] == "004" and metrics["default_rms"] < metrics["bicubic_rms"]


@pytest.mark.slow
def test_a_parameter_changes_the_result(small_path, tmp_path):
    results = []
    for factor in (8, 32):
        run = papermill(tmp_path, ("database", small_path), ("factor", factor))
        assert run.returncode == 0, run.stderr
        results.append(json.loads((tmp_path / "metrics.json").read_text()))
    assert results[0]["bicubic_rms"] < 0.7 * results[1]["bicubic_rms"]
    assert results[0]["default_rms"] < results[1]["default_rms"]


@pytest.mark.slow
def test_an_unknown_parameter_is_an_error_under_plain_papermill(tmp_path):
    run = papermill(tmp_path, ("facter", 8))
    assert run.returncode and "there is no parameter 'facter'" in run.stderr
    assert not (tmp_path / "metrics.json").exists()
