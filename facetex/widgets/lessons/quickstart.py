"""Notebook 00: from a user's photo to a sharp face and a 3D head."""

from dataclasses import dataclass, replace
from typing import Any

import ipywidgets as widgets
import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import portrait
from facetex.errors import DataError, NoFaceError
from facetex.head.fit import Fit
from facetex.head.tables import landmark_table
from facetex.imaging.resample import degrade
from facetex.inference.estimators import ESTIMATORS
from facetex.io.files import PathLike
from facetex.io.images import Photo, read_photo
from facetex.tasks.inputs import fit_people
from facetex.tasks.result import Face
from facetex.tasks.super_resolve import super_resolve
from facetex.widgets import controls, paint
from facetex.widgets.canvas import Points
from facetex.widgets.display import face_pictures
from facetex.widgets.files import Download, File, PhotoPicker
from facetex.widgets.panel import Panel
from facetex.widgets.pictures import Picture

FIVE = (
    "the eye on the left",
    "the eye on the right",
    "the tip of the nose",
    "the mouth's corner on the left",
    "the mouth's corner on the right",
)
SCALES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
GOAL_WIDTH, MOST_PIXELS = 256, 16e6
"""An automatic scale makes the face about this wide, unless the picture would pass this size."""


@dataclass(frozen=True, eq=False)
class Start:
    """A photo, the database to use on it, and the ``fit`` that was found, or ``why`` none was."""

    photo: Photo
    database: Database
    fit: Fit | None = None
    why: str = ""

    @classmethod
    def of(cls, photo: Photo, database: Database, **where: Any) -> "Start":
        """Look for the face; ``where`` is ``landmarks``, ``box`` or ``face``."""
        try:
            return cls(photo, database, fit_people([photo], database, **where)[0][0])
        except NoFaceError:
            return cls(photo, database, why="No face was found.")
        except DataError:
            return cls(photo, database, why="Finding faces needs `facetex fetch`.")

    def zoomed(self) -> "Start":
        """Cropped to the head and its surroundings."""
        if self.fit is None:
            return self
        left, top, right, bottom = self.fit.window(margin=0.3 * self.fit.width)
        part = slice(top := max(top, 0), bottom), slice(left := max(left, 0), right)
        alpha = None if self.photo.alpha is None else self.photo.alpha[part]
        photo = replace(self.photo, samples=self.photo.samples[part], alpha=alpha)
        return replace(self, photo=photo, fit=self.fit.cropped(left, top))


def sample_photo(database: Database, subject: str | int | None = None) -> Start:
    """One of the database's subjects, 16 px wide and left out. With no detector, it is placed."""
    truth = portrait(database, controls.subject_name(database, subject))
    photo = read_photo(degrade(truth.image, 12), name=f"subject {truth.subject}, shrunk")
    start = Start.of(photo, database.without(truth.subject))
    points = landmarks_of(truth.fit.scaled(1 / 12))
    return start if start.fit else Start.of(photo, start.database, landmarks=points)


def landmarks_of(fit: Fit, count: int = 5) -> np.ndarray:
    """Where a fit puts the points of a landmark scheme."""
    return fit.camera.project(landmark_table(fit.model, count).points @ fit.vertices)[:, :2]


def corrected(fit: Fit, points: np.ndarray) -> np.ndarray:
    """A fit's 68 landmarks, moved as a whole and then locally, to take its five to ``points``."""
    old, every, new = (xy @ (1, 1j) for xy in (landmarks_of(fit), landmarks_of(fit, 68), points))
    similarity = np.polyfit(old, new, 1)
    bumps = np.exp(-((np.abs(np.r_[old, every][:, None] - old) / (0.2 * fit.width)) ** 2))
    heights = np.linalg.solve(bumps[:5], new - np.polyval(similarity, old))
    moved = np.polyval(similarity, every) + bumps[5:] @ heights
    return np.stack([moved.real, moved.imag], axis=1)


def photo_panel(
    database: Database,
    photo: PathLike | None = None,
    landmarks: Any = None,
    scale: float | None = None,
    method: str = "default",
) -> Panel:
    """Choose a photo, place or correct its fit, and get the result. Its stage ``face`` is that."""
    if scale is not None:
        controls.steps("Scale", scale, SCALES, high=256)
    scales = {"automatic": 0} | {f"{one:g}×": one for one in sorted({*SCALES, scale or 1})}
    panel = Panel(
        columns=4,
        size=232,
        file=PhotoPicker(photo),
        rank=controls.choice("Face", 1, range(1, 10)),
        zoom=controls.switch("Crop to it", True),
        scale=controls.choice("Scale", scale or 0, scales),
        method=controls.choice("Method", method, list(ESTIMATORS)),
        points=Points(limit=5),
    )
    named = panel["file"]

    @panel.stage
    def found(file: File | None, rank: int) -> Start:
        """Looking for the face."""
        if file is None:
            return sample_photo(database)
        if file is named and landmarks is not None:
            return Start.of(file.read(), database, landmarks=landmarks)
        return Start.of(file.read(), database, face=rank)

    @panel.stage
    def start(found: Start, zoom: bool) -> Start:
        shown = found.zoomed() if zoom else found
        panel.set(points=landmarks_of(shown.fit).tolist() if shown.fit else [])
        return shown

    @panel.stage
    def fit(start: Start, points: list) -> Fit:
        """Fitting the head."""
        if len(points) < len(FIVE):
            raise NoFaceError(
                f"{start.why} Click five points on the photo; next, {FIVE[len(points)]}.".strip()
            )
        if start.fit and np.allclose(points, landmarks_of(start.fit), atol=1e-3):
            return start.fit
        given = corrected(start.fit, np.array(points)) if start.fit else np.array(points)
        return fit_people([start.photo], start.database, landmarks=given)[0][0]

    @panel.stage
    def face(start: Start, fit: Fit, scale: float, method: str) -> Face:
        """Rebuilding the face."""
        room = (MOST_PIXELS / np.prod(start.photo.shape)) ** 0.5
        scale = scale or max(1, int(min(GOAL_WIDTH / fit.width + 0.5, room)))
        return super_resolve(start.photo, start.database, scale=scale, method=method, fit=fit)

    @panel.tile_on("points")
    def given(start: Start) -> Picture:
        hint = "drag a point to correct the fit" if start.fit else "click the five points"
        return Picture(start.photo.samples, start.photo.name, hint)

    @panel.tile
    def placed(start: Start, fit: Fit) -> Picture:
        note = f"{fit.width:.0f} px wide, turned {abs(fit.camera.angles[0]):.0f}°"
        return Picture(paint.fitted(start.photo.pixels, fit), "The fit", note)

    panel.tile(lambda face: face_pictures(face), "result")
    panel.stage(lambda face: {"face_width": face.fit.width}, "metrics")
    Download(panel, "Download the picture", "face.png", lambda path: panel["face"].save(path))
    Download(panel, "Download the 3D head", "head.glb", lambda path: panel["face"].save(path))
    again = widgets.Button(description="Place the points afresh", layout={"width": "auto"})
    again.on_click(lambda _: panel.set(points=[]))
    panel.actions.append(again)
    return panel
