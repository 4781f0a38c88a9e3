"""Both do the same work, from photo files to an output file, finding the face included. A command
also starts Python and loads the database and the networks. Papermill starts Jupyter too, which
costs every feature alike; its notebook makes the one call and displays the result.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

import facetex as ft
from benchmarks.harness import Cost, Row, python, side_by_side
from benchmarks.inputs import database, everyday, photo, saved

CELLS = (
    "task = images = database = options = output = None",
    "import facetex as ft",
    "face = getattr(ft, task)(images, database, **options)",
    "face.save(output)\nface",
)


@dataclass(frozen=True)
class Job:
    """A function of the package, with its photos' files, its options and its output."""

    task: str
    paths: list[str]
    options: dict[str, Any]
    output: Path

    @property
    def images(self) -> str | list[str]:
        return self.paths if len(self.paths) > 1 else self.paths[0]

    def function(self) -> None:
        getattr(ft, self.task)(self.images, database(), **self.options).save(self.output)

    def command(self) -> Cost:
        options = self.options | {"database": database().name, "output": self.output}
        arguments = [f"--{name}={value}" for name, value in options.items()]
        return python("-m", "facetex", self.task.replace("_", "-"), *self.paths, *arguments)

    def notebook(self) -> Cost:
        cells, path = list(map(new_code_cell, CELLS)), self.output.with_name("call.ipynb")
        cells[0].metadata.tags = ["parameters"]
        nbformat.write(new_notebook(cells=cells), path)
        values = {name: getattr(self, name) for name in ("task", "images", "options")}
        values |= {"database": database().name, "output": str(self.output)}
        options = "-k", "python3", "-l", "python", "-y", json.dumps(values)
        return python("-m", "papermill", path, path.with_stem("run"), *options)


def rows() -> Iterator[Row]:
    views = [photo(200, view).image for view in ("front", "left", "right")]
    features = {
        "`super-resolve`, 12 px": ("super_resolve", [everyday(12)], {"scale": 16}),
        "`super-resolve --method paper`": (
            "super_resolve",
            [everyday(12)],
            {"scale": 16, "method": "paper"},
        ),
        "`complete`, glasses at 200 px": ("complete", [everyday(200, 0, "glasses")], {}),
        "`restore`, a box at 200 px": ("restore", [everyday(200, 0, "box")], {}),
        "`reconstruct`, three portraits at 200 px to a GLB": ("reconstruct", views, {}),
    }
    for index, (work, (task, images, options)) in enumerate(features.items()):
        with TemporaryDirectory() as name:
            output = Path(name, "result.glb" if task == "reconstruct" else "result.png")
            job = Job(task, saved(output.parent, *images), options, output)
            (called,) = side_by_side(job.function, repeats=2)
            yield job.command().row(work, "the function", called)
            if index == 0:
                yield job.notebook().row("The same through papermill", "the function", called)
