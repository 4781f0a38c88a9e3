import csv
import json
import os
import sys
from functools import partial
from pathlib import Path

import pytest

from facetex import read_image
from facetex.batch import run_notebooks
from facetex.batch.execute import Product
from facetex.cli import main


def table(folder):
    with (folder / "metrics.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_a_run_keeps_its_files_and_its_text(make_notebook, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    notebook = make_notebook("a {b} é", "import ipywidgets; ipywidgets.IntSlider()")
    label = "=\"; raise SystemExit('<b>') # {x} \\ ../脸"
    assert main(["run", str(notebook), "-p", "factor", "3", "-p", "label", label]) == 0
    folder = Path(capsys.readouterr().out.strip())
    assert folder.parent == Path("runs")
    assert (folder / "comparison.png").read_text() == "3"
    assert "widgets" not in json.loads((folder / notebook.name).read_bytes())["metadata"]
    (row,) = table(folder.parent)
    assert (row["square"], row["seen"], row["label"]) == ("9", repr(label), f"'{label}")
    assert (row["python"], row["here"]) == (sys.executable, os.getcwd())


def test_demo_says_where_the_picture_is(ship, small, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("facetex.load_database", lambda *_: small)
    assert main(["demo", "-o", str(tmp_path / "out")]) == 0
    assert read_image(capsys.readouterr().out.removeprefix("The picture is ").strip()).std() > 0.1
    assert [path.read_text() for path in tmp_path.glob("out/*/comparison.png")] == ["4"]


def test_an_unknown_parameter_stops_everything(make_notebook, tmp_path, capsys):
    assert main(["run", str(make_notebook()), "-p", "facter", "3", "-o", str(tmp_path / "o")]) == 1
    assert "facter" in capsys.readouterr().err
    assert not (tmp_path / "o").exists()


def test_a_sweep_outlives_failures_and_reruns_only_what_it_must(make_notebook, tmp_path, capsys):
    notebook, grid, output = make_notebook(), tmp_path / "grid.yaml", tmp_path / "out"
    grid.write_text("factor: [-1, 0, 2, 3]")
    width = str(max(2, os.cpu_count()))
    assert (
        main(["run", str(notebook), "--grid", str(grid), "-o", str(output), "--jobs", width]) == 1
    )
    assert "2 of 4 runs failed" in capsys.readouterr().err.splitlines()[-1]
    negative, crashed, two, three = table(output)
    assert negative["failure"] == "ValueError: factor is negative"
    assert (output / negative["run"] / "tiny.ipynb").exists()
    assert "Kernel died" in crashed["failure"]
    assert (two["square"], three["square"], two["status"]) == ("4", "9", "finished")
    assert int(two["threads"]) <= max(1, os.cpu_count() // 4)

    grid.write_text("factor: [2, 3]")
    (output / three["run"] / "comparison.png").unlink()
    kept, redone = run_notebooks([notebook], grid=grid, output=output)
    assert str(kept.metrics["pid"]) == two["pid"] and str(redone.metrics["pid"]) != three["pid"]
    assert len(table(output)) == 4


@pytest.fixture
def executed(monkeypatch):
    """Stand in for the kernel, and list the parameters of each run that reaches it."""
    calls = []

    def execute(_, parameters, **__):
        calls.append(parameters)
        files = {"metrics.json": b'{"factor": 0.5, "status": 1}', f"{len(calls)}.png": b""}
        return Product(files, error="failed" if parameters["factor"] < 0 else None)

    monkeypatch.setattr("facetex.batch.pools.execute", execute)
    return calls


def test_failures_and_changed_inputs_are_run_again(make_notebook, tmp_path, executed):
    grid, photo = tmp_path / "grid.yaml", tmp_path / "photo.png"
    grid.write_text("factor: [-1, 2]")

    def sweep(*cells):
        executed.clear()
        notebook = make_notebook("tiny", *cells)
        run_notebooks([notebook], {"label": photo}, grid=grid, output=tmp_path / "out", jobs=1)
        return [parameters["factor"] for parameters in executed]

    photo.write_text("a")
    assert (sweep(), sweep()) == ([-1, 2], [-1])
    photo.write_text("ab")
    assert (sweep(), sweep(), sweep("edited = True")) == ([-1, 2], [-1], [-1, 2])


@pytest.mark.parametrize("name", ["~/in/a.png", "~/in", ".", [["in/a.png"]], None])
def test_an_input_counts_however_it_is_named(make_notebook, tmp_path, monkeypatch, executed, name):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    notebook, photo = make_notebook(), Path("in/a.png")
    if name is None:  # by the notebook's own default
        notebook.write_text(notebook.read_text().replace("plain", "in/a.png"))
    Path("grid.yaml").write_text("factor: 2")
    photo.parent.mkdir()
    photo.write_text("a")
    for change, runs in [("", 1), ("", 1), ("ab", 2), ("", 2)]:
        if change:
            photo.write_text(change)
        run_notebooks([notebook], {"anything": name}, grid="grid.yaml")
        assert len(executed) == runs


def test_a_failed_rerun_leaves_the_earlier_results(make_notebook, tmp_path, executed, monkeypatch):
    run = partial(run_notebooks, [make_notebook()], {"factor": 2}, output=tmp_path / "out")
    folder = tmp_path / "out" / run()[0].run
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with monkeypatch.context() as patch:
        failure = Product({"metrics.json": b"{}"}, error="no such photo")
        patch.setattr("facetex.batch.pools.execute", lambda *_, **__: failure)
        assert run()[0].error == table(tmp_path / "out")[0]["failure"] == "no such photo"
    assert {path: path.read_bytes() for path in before} == before
    assert (folder / "failed-rerun" / "metrics.json").read_bytes() == b"{}"
    assert not run()[0].error and not (folder / "failed-rerun").exists()


def test_a_rerun_replaces_its_own_files_only(make_notebook, tmp_path, executed):
    (outcome,) = run_notebooks([make_notebook()], {"factor": 2}, output=tmp_path)
    (tmp_path / outcome.run / "notes.txt").touch()
    run_notebooks([make_notebook()], {"factor": 2}, output=tmp_path)
    names = {path.name for path in (tmp_path / outcome.run).iterdir()}
    assert names == {"2.png", "metrics.json", "notes.txt", "run.json"}
    (row,) = table(tmp_path)
    assert (row["factor"], row["metric_factor"], row["status"]) == ("2", "0.5", "finished")
