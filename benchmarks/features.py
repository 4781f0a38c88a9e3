"""Function and command do the same work, from photo files to an output file, finding the face
included. `complete` removes glasses, `reconstruct` writes a GLB from three views, and `restore`
removes a box. `super_resolve` enlarges the 12 px face 16 times and redraws the large one at its own
size. A large face may cost as many times more as it has pixels. Papermill runs the feature's whole
notebook, lessons included, on the same photos; notebook 09 takes none, so its size is that of its
bank of examples.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

import facetex as ft
from benchmarks.harness import Cost, Row, cost, python, read_tables, side_by_side
from benchmarks.inputs import NEEDS_DATA, others, photo, placed, real, saved
from facetex.batch.notebooks import find_notebook
from facetex.datasets.clutter import cluttered
from facetex.datasets.portraits import Portrait

TINY, SMALL, LARGE = 12, 250, 1000


@dataclass(frozen=True)
class Feature:
    """A function of the package, its notebook, and what its photos and its output are."""

    name: str
    notebook: str
    small: int = SMALL
    views: tuple[str, ...] = ("front",)
    clutter: str | None = None
    suffix: str = ".png"

    def portraits(self, width: int) -> Iterator[Portrait]:
        for view in self.views:
            one = photo(width, view)
            if self.clutter:
                one = replace(one, image=cluttered(one.image, one.fit, self.clutter)[0])
            yield one

    def options(self, width: int) -> dict[str, int]:
        return {"scale": 16 if width == TINY else 1} if self.name == "super_resolve" else {}

    def parameters(self, width: int, paths: list[Path]) -> dict[str, Any]:
        """The notebook's."""
        if self.name == "restore":
            return {"examples": 1000 if width == LARGE else 300}
        if len(paths) > 1:
            return {"photos": list(map(str, paths))}
        return {"photo": str(paths[0]), **self.options(width)}


FEATURES = (
    Feature("super_resolve", "00", small=TINY),
    Feature("complete", "07", clutter="glasses"),
    Feature("reconstruct", "08", views=("front", "left", "right"), suffix=".glb"),
    Feature("restore", "09", clutter="box"),
)


def rows() -> Iterator[Row]:
    for feature in FEATURES:
        small = None
        for width in feature.small, LARGE:
            with TemporaryDirectory() as folder:
                job = Job(feature, width, Path(folder))
                work, called = f"`{feature.name}`, {width:,} px", job.function(warm_up=not small)
                if small is None:
                    small = called
                    yield called.row(f"{work}: function", "R", side_by_side(read_tables)[0])
                else:
                    pixels = round((width / feature.small) ** 2)
                    yield called.grown(f"{work}: function", f"{feature.small} px", small, pixels)
                yield job.command().row(f"{work}: command", "the function", called.seconds)
                work = f"{work}: papermill, notebook {feature.notebook}"
                if real():
                    yield job.notebook().row(work, "the function", called.seconds)
                else:
                    yield Row(work, None, note=NEEDS_DATA)


class Job:
    """A feature on photos of one size, which are saved in a folder."""

    def __init__(self, feature: Feature, width: int, folder: Path) -> None:
        portraits = list(feature.portraits(width))
        self.feature, self.width, self.folder = feature, width, folder
        self.paths, self.arguments = saved(folder, ".jpg" if width == LARGE else ".png", *portraits)
        self.where, self.output = placed(*portraits), folder / f"result{feature.suffix}"

    def function(self, *, warm_up: bool) -> Cost:
        task, images = getattr(ft, self.feature.name), self.paths
        options = self.feature.options(self.width) | self.where
        if len(images) == 1:
            images = images[0]
            options |= {name: value for name, (value,) in self.where.items()}
        return cost(lambda: task(images, others(), **options).save(self.output), warm_up=warm_up)

    def command(self) -> Cost:
        options = [f"--{name}={value}" for name, value in self.feature.options(self.width).items()]
        name = self.feature.name.replace("_", "-")
        return python(
            "-m", "facetex", name, *self.paths, *self.arguments, *options, "-o", self.output
        )

    def notebook(self) -> Cost:
        parameters = yaml.safe_dump(self.feature.parameters(self.width, self.paths))
        source = find_notebook(self.feature.notebook)
        return python("-m", "papermill", source, self.folder / source.name, "-y", parameters)
