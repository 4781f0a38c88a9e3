"""The experiment that several notebooks share: a known face, degraded, its subject left out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

import facetex as ft
from facetex.datasets.portraits import FACE_WIDTH, Portrait
from facetex.evaluation.metrics import rms, sharpness
from facetex.fitting.people import fit_people
from facetex.head.view import View
from facetex.imaging.resample import shrink
from facetex.inference.costs import degraded_examples
from facetex.io.images import read_photo
from facetex.rendering.compose import rendered
from facetex.rendering.layers import Layer, composed, zoom_for
from facetex.widgets import Panel, Picture, controls, paint

PORTRAITS = ("Eileen Collins", "Grace Hopper")
"""The public-domain photos that come with scikit-image and Matplotlib."""
WORST = 0.15
"""The error at the bright end of an error map, as a share of the range."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A portrait, degraded by ``factor``, the database without its subject, and a kind of fit."""

    truth: Portrait
    others: ft.Database
    factor: float
    kind: str = "oracle"
    width: float = FACE_WIDTH

    @classmethod
    def of(cls, database: ft.Database, subject: Any, factor: float) -> Trial:
        """The trial on a subject's frontal portrait."""
        return trial_panel(database, subject, factor)["trial"]

    @cached_property
    def small(self) -> np.ndarray:
        """The input."""
        return ft.degrade(self.truth.image, self.factor)

    @cached_property
    def mask(self) -> np.ndarray:
        """Where errors are measured."""
        return self.truth.mask

    @cached_property
    def frame(self) -> tuple[slice, slice]:
        """The part of the truth that is shown."""
        return paint.close_up(self.truth.fit, self.truth.image.shape)

    @cached_property
    def fit(self) -> ft.Fit:
        """The fit on the input: the "oracle" one, its pose with the "mean shape", or "blind"."""
        if self.kind == "blind":
            return fit_people([read_photo(self.small)], self.others)[0][0]
        oracle = self.truth.fit.scaled(1 / self.factor)
        return oracle if self.kind == "oracle" else oracle.mean_shape()

    @cached_property
    def view(self) -> View:
        """The input under that fit."""
        return View.of(read_photo(self.small), self.fit)

    @cached_property
    def evidence(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, sparse.csr_array]:
        """The observed colours ``(n, 3)``, the degraded examples ``(n, 3, K)``, the face's vertices
        in each pixel ``(n,)``, and each patch's vertices in each pixel ``(M, n)``."""
        seen, face = self.view.observation, self.others.model.face
        shares, degraded = seen.shares(len(face)), degraded_examples(seen, self.others.examples)
        return seen.colours, degraded, shares @ face, self.others.patches.members @ shares.T

    def solved(self, **options: Any) -> ft.Face:
        """The input super-resolved to the size of the truth."""
        return ft.super_resolve(self.small, self.others, scale=self.factor, fit=self.fit, **options)

    def wearing(self, texture: np.ndarray) -> np.ndarray:
        """The enlarged input with a texture on its face, as the paper method draws it."""
        return self.under(rendered(self.view, texture, zoom_for(self.fit.width, self.factor)))

    def under(self, layer: Layer) -> np.ndarray:
        """The enlarged input under a layer."""
        return self.whole(composed(read_photo(self.small), [layer], self.factor).whole)

    def whole(self, image: np.ndarray) -> np.ndarray:
        """An output at the truth's size: a part pixel that the input lacks repeats the edge."""
        height, width = self.mask.shape
        missing = np.maximum(np.subtract(self.truth.image.shape[: image.ndim], image.shape), 0)
        return np.pad(image[:height, :width], [(0, size) for size in missing], mode="edge")

    def error(self, image: np.ndarray) -> float:
        """The RMS error over the face, in percent."""
        return rms(self.whole(image), self.truth.image, self.mask)

    def picture(self, image: np.ndarray, title: str, show: str = "picture") -> Picture:
        """An output, or the map of its error, with its error and sharpness under it."""
        image, truth = self.whole(image), self.truth.image
        note = f"{self.error(image):.2f}% error, {sharpness(image, truth, self.mask):.2f} sharp"
        if show == "error":
            return self.error_map(((image - truth) ** 2).mean(axis=2) ** 0.5, title, note)
        return Picture(image[self.frame], title, note)

    def error_map(self, errors: np.ndarray, title: str, note: str = "") -> Picture:
        """Each pixel's error, on a scale that all the notebooks share."""
        errors = (self.whole(errors) * self.mask)[self.frame]
        return Picture(paint.heat_map(errors, WORST), title, note)

    def given(self) -> list[Picture]:
        """The truth, and the input's pixels as squares."""
        blocks = self.whole(paint.blocks(self.small, self.factor))[self.frame]
        note = f"a face {self.width / self.factor:.3g} px wide"
        return [Picture(self.truth.image[self.frame], "Truth"), Picture(blocks, "Input", note)]


def public_portrait(name: str) -> tuple[np.ndarray, np.ndarray]:
    """One of `PORTRAITS`, cut round the head, and the box of its face, about 96 px wide."""
    from matplotlib.cbook import get_sample_data
    from skimage.data import astronaut

    if name == PORTRAITS[0]:
        image = read_photo(astronaut()[:240, 120:336]).pixels
    else:
        image = read_photo(get_sample_data("grace_hopper.jpg", asfileobj=False)).pixels
        image = shrink(image[:480, 48:480], 2)
    return image, np.array([58.0, 68, 96, 106] if name == PORTRAITS[0] else [60.0, 64, 96, 104])


def subject_panel(database: ft.Database, subject: Any, columns: int = 4, **more: Any) -> Panel:
    """A panel with a subject's portrait as ``truth``, its ``frame``, and the ``others``."""
    panel = Panel(columns=columns, subject=controls.subject_menu(database, subject), **more)
    panel.stage(lambda subject: ft.portrait(database, subject), "truth")
    panel.stage(lambda subject: database.without(subject), "others")
    panel.stage(lambda truth: paint.close_up(truth.fit, truth.image.shape), "frame")
    return panel


def trial_panel(database: ft.Database, subject: Any, factor: float, **more: Any) -> Panel:
    """A `subject_panel` with a factor, perhaps a ``kind`` of fit, and their ``trial``."""
    panel = subject_panel(database, subject, factor=controls.factor_slider(factor), **more)
    panel.stage(Trial, "trial", ["truth", "others", "factor", *more.keys() & {"kind"}])
    return panel
