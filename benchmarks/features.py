"""All three do the same work, from photo files to an output file, finding the face included.
`super_resolve` enlarges the 12 px face 16 times and redraws the large one at its own size,
`complete` removes glasses, `reconstruct` writes a GLB from three views, and `restore` removes a
box. Papermill runs a notebook that makes that one call and displays the result; the shipped
notebooks are timed with their sliders. A large face may cost as many times more as it has pixels.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from nbformat.v4 import new_code_cell, new_notebook

import facetex as ft
from benchmarks.harness import Cost, Row, peak_memory, python, read_tables, side_by_side
from benchmarks.inputs import database, others, photo, saved, subject
from facetex.datasets.occluders import occluded
from facetex.datasets.portraits import Portrait

TINY, SMALL, LARGE = 12, 200, 600
PARAMETERS = ("task", "images", "database", "subject", "options", "output")
CELLS = (
    "\n".join(f"{name} = None" for name in PARAMETERS),
    "import facetex as ft",
    "face = getattr(ft, task)(images, ft.load_database(database).without(subject), **options)",
    "face.save(output)\nface",
)


@dataclass(frozen=True)
class Feature:
    """A function of the package, and what its photos and its output are."""

    name: str
    small: int = SMALL
    views: tuple[str, ...] = ("front",)
    clutter: str | None = None
    suffix: str = ".png"

    def portraits(self, width: int) -> Iterator[Portrait]:
        for view in self.views:
            one = photo(width, view)
            if self.clutter:
                one = replace(one, image=occluded(one.image, one.fit, self.clutter)[0])
            yield one

    def options(self, width: int) -> dict[str, object]:
        return {"scale": 16 if width == TINY else 1} if self.name == "super_resolve" else {}


FEATURES = (
    Feature("super_resolve", small=TINY),
    Feature("complete", clutter="glasses"),
    Feature("reconstruct", views=("front", "left", "right"), suffix=".glb"),
    Feature("restore", clutter="box"),
)


def rows() -> Iterator[Row]:
    for feature in FEATURES:
        small = None
        for width in feature.small, LARGE:
            with TemporaryDirectory() as folder:
                job = Job(feature, width, Path(folder))
                work, called = f"`{feature.name}`, {width:,} px", job.function(1 if small else 2)
                if small is None:
                    small = called
                    yield called.row(f"{work}: function", "R", side_by_side(read_tables)[0])
                else:
                    pixels = round((width / feature.small) ** 2)
                    yield called.dilate(f"{work}: function", f"{feature.small} px", small, pixels)
                for name, run in ("command", job.command), ("papermill", job.notebook):
                    yield run().row(f"{work}: {name}", "the function", called.seconds)


class Job:
    """A feature on photos of one size, which are saved in a folder."""

    def __init__(self, feature: Feature, width: int, folder: Path) -> None:
        self.task, self.folder = feature.name, folder
        self.output = str(folder / f"result{feature.suffix}")
        self.paths, landmarks, self.arguments = saved(folder, *feature.portraits(width))
        self.arguments += [f"--{name}={value}" for name, value in feature.options(width).items()]
        several = len(self.paths) > 1
        self.images, self.options = self.paths if several else self.paths[0], feature.options(width)
        if landmarks:
            self.options["landmarks"] = landmarks if several else landmarks[0]

    def function(self, repeats: int) -> Cost:
        """Timed apart from the tracing of its memory, which the other two do not bear."""
        call = partial(getattr(ft, self.task), self.images, others(), **self.options)

        def work() -> None:
            call().save(self.output)

        return Cost(side_by_side(work, repeats=repeats)[0], peak_memory(work))

    def command(self) -> Cost:
        name = self.task.replace("_", "-")
        return python("-m", "facetex", name, *self.paths, *self.arguments, "-o", self.output)

    def notebook(self) -> Cost:
        cells, path = list(map(new_code_cell, CELLS)), self.folder / "call.ipynb"
        cells[0].metadata.tags = ["parameters"]
        nbformat.write(new_notebook(cells=cells), path)
        values = {name: getattr(self, name) for name in ("task", "images", "options", "output")}
        values |= {"database": database().name, "subject": subject()}
        options = "-k", "python3", "-l", "python", "-y", json.dumps(values)
        return python("-m", "papermill", path, self.folder / "run.ipynb", *options)
