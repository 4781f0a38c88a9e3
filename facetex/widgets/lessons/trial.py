"""The experiment that several notebooks share: a known face, degraded, its subject left out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH, Portrait, portrait
from facetex.evaluation.baselines import bicubic
from facetex.evaluation.metrics import rms
from facetex.head.view import View
from facetex.imaging.raster import Raster
from facetex.imaging.resample import degrade
from facetex.io.images import read_photo
from facetex.rendering.compose import face_opacity
from facetex.tasks.result import Face
from facetex.tasks.super_resolve import super_resolve
from facetex.widgets.controls import factor_slider, subject_menu, subject_name
from facetex.widgets.paint import blocks, close_up, heat
from facetex.widgets.panel import Panel
from facetex.widgets.pictures import Picture

WORST = 0.25
"""The error at the bright end of an error map, as a share of the range."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A portrait, degraded by ``factor``, and the database without its subject."""

    truth: Portrait
    others: Database
    factor: float

    @classmethod
    def of(cls, database: Database, subject: str | int | None, factor: float) -> "Trial":
        """The trial on a subject's frontal portrait."""
        subject = subject_name(database, subject)
        factor_slider(factor)  # Refuses a bad one.
        return cls(portrait(database, subject), database.without(subject), factor)

    @cached_property
    def small(self) -> np.ndarray:
        """The input."""
        return degrade(self.truth.image, self.factor)

    @cached_property
    def mask(self) -> np.ndarray:
        """Where errors are measured."""
        return self.truth.mask

    @cached_property
    def frame(self) -> tuple[slice, slice]:
        """The part of the truth that is shown."""
        return close_up(self.truth.fit, self.truth.image.shape)

    @cached_property
    def view(self) -> View:
        """The input under the oracle's fit."""
        return View.of(read_photo(self.small), self.fit())

    @cached_property
    def raster(self) -> Raster:
        """The oracle's head at the size of the truth."""
        return self.truth.fit.raster(self.mask.shape)

    @cached_property
    def _layers(self) -> tuple[Raster, np.ndarray, np.ndarray]:
        model = self.others.model
        opacity = self.raster.paint(face_opacity(model))[..., None]
        behind = self.whole(bicubic(self.small, self.factor)) * (1 - opacity)
        return self.raster.finer(model.mesh), opacity, behind

    def with_truth(self, image: np.ndarray) -> "Trial":
        """The same head in another picture."""
        trial = replace(self, truth=replace(self.truth, image=image))
        vars(trial).update(mask=self.mask, frame=self.frame, raster=self.raster)
        return trial

    def wearing(self, texture: np.ndarray) -> np.ndarray:
        """The enlarged input with a texture on its face."""
        raster, opacity, behind = self._layers
        return raster.paint(texture) * opacity + behind

    def fit(self, kind: str = "oracle") -> Any:
        """The fit on the input that the protocol gives; None leaves the method to find its own."""
        oracle = self.truth.fit.scaled(1 / self.factor)
        return {"oracle": oracle, "mean shape": oracle.mean_shape(), "blind": None}[kind]

    def solved(self, fit: Any, method: str = "default", **options: Any) -> Face:
        """The input super-resolved to the size of the truth."""
        return super_resolve(
            self.small, self.others, scale=self.factor, method=method, fit=fit, **options
        )

    def whole(self, image: np.ndarray) -> np.ndarray:
        """An output at the truth's size: a part pixel that the input lacks repeats the edge."""
        height, width = self.mask.shape
        missing = np.maximum(np.subtract((height, width, 3), image.shape), 0)
        return np.pad(image[:height, :width], [(0, size) for size in missing], mode="edge")

    def error(self, image: np.ndarray) -> float:
        """The RMS error over the face, in percent."""
        return rms(self.whole(image), self.truth.image, self.mask)

    def picture(self, image: np.ndarray, title: str, show: str = "picture") -> Picture:
        """An output, or the map of its error, with the error under it."""
        shown = self.whole(image)
        if show == "error":
            shown = heat(((shown - self.truth.image) ** 2).mean(axis=2) ** 0.5 * self.mask, WORST)
        return Picture(shown[self.frame], title, f"{self.error(image):.2f}% error")

    def input_picture(self) -> Picture:
        """The input's pixels as squares, in the same frame."""
        note = f"a face {FACE_WIDTH / self.factor:.3g} px wide"
        return Picture(self.whole(blocks(self.small, self.factor))[self.frame], "Input", note)


def trial_panel(database: Database, subject: str | int | None, factor: float, **more: Any) -> Panel:
    """A panel with controls for the subject and the factor, and their ``trial`` as a stage."""
    panel = Panel(subject=subject_menu(database, subject), factor=factor_slider(factor), **more)
    panel.stage(lambda subject: portrait(database, subject), "truth")
    panel.stage(lambda subject: database.without(subject), "others")
    panel.stage(Trial, "trial")
    return panel
