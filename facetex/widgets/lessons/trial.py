"""The experiment that several notebooks share: a known face, degraded, its subject left out."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH, Portrait, portrait
from facetex.evaluation.metrics import rms, sharpness
from facetex.head.view import View
from facetex.imaging.raster import Raster
from facetex.imaging.resample import degrade, shrink
from facetex.inference.costs import degraded_examples
from facetex.io.images import read_photo
from facetex.rendering.compose import rendered
from facetex.rendering.layers import composed, zoom_for
from facetex.tasks.result import Face
from facetex.tasks.super_resolve import super_resolve
from facetex.widgets import Panel, Picture
from facetex.widgets.controls import factor_slider, subject_menu, subject_name
from facetex.widgets.paint import blocks, close_up, percent_map

PORTRAITS = ("Eileen Collins", "Grace Hopper")
"""The public-domain photos that come with scikit-image and Matplotlib."""
WORST = 0.15
"""The error at the bright end of an error map, as a share of the range."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A portrait, degraded by ``factor``, and the database without its subject."""

    truth: Portrait
    others: Database
    factor: float
    width: float = FACE_WIDTH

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
    def evidence(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, sparse.csr_array]:
        """The observed colours ``(n, 3)``, the degraded examples ``(n, 3, K)``, the face's vertices
        in each pixel ``(n,)``, and each patch's vertices in each pixel ``(M, n)``."""
        seen, face = self.view.observation, self.others.model.face
        shares, degraded = seen.shares(len(face)), degraded_examples(seen, self.others.examples)
        return seen.colours, degraded, shares @ face, self.others.patches.members @ shares.T

    def wearing(self, texture: np.ndarray) -> np.ndarray:
        """The enlarged input with a texture on its face, as the paper method draws it."""
        layer = rendered(self.view, texture, zoom_for(self.view.fit.width, self.factor))
        return self.whole(composed(read_photo(self.small), [layer], self.factor).whole)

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
        return Picture(
            percent_map((self.whole(errors) * self.mask)[self.frame], WORST), title, note
        )

    def truth_picture(self) -> Picture:
        """The truth, in that frame."""
        return Picture(self.truth.image[self.frame], "Truth")

    def input_picture(self) -> Picture:
        """The input's pixels as squares, in the same frame."""
        note = f"a face {self.width / self.factor:.3g} px wide"
        return Picture(self.whole(blocks(self.small, self.factor))[self.frame], "Input", note)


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


def trial_panel(
    database: Database, subject: Any, factor: float, columns: int = 4, **more: Any
) -> Panel:
    """A panel with controls for the subject and the factor, and their ``trial`` as a stage."""
    panel = Panel(
        columns=columns,
        subject=subject_menu(database, subject),
        factor=factor_slider(factor),
        **more,
    )
    panel.stage(lambda subject: portrait(database, subject), "truth")
    panel.stage(lambda subject: database.without(subject), "others")
    panel.stage(Trial, "trial", ("truth", "others", "factor"))
    return panel
