"""Notebook 00: from a user's photo to a sharp face and a 3D head."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from facetex.database.database import Database
from facetex.datasets.portraits import portrait
from facetex.errors import DataError, NoFaceError
from facetex.fitting.faces import find_landmarks
from facetex.fitting.people import fit_people
from facetex.head.fit import Fit, residual_basis
from facetex.head.tables import landmark_table
from facetex.imaging.resample import degrade
from facetex.inference.estimators import ESTIMATORS
from facetex.inference.posterior import DETAIL
from facetex.io.files import PathLike
from facetex.io.images import Photo, read_photo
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
MOST_REDRAWN = 2e6
"""The confidence draws the picture many times, so a larger one than this goes without."""
FEATURE, LARGEST_NUDGE = 0.2, 0.08
"""In face widths: how far a dragged point pulls, and the drag beyond which the fit starts anew."""
STIFFNESS = 0.01
WIDTHS = {f"{width} px": width for width in (48, 32, 24, 16, 12)}
SAMPLE_FACTOR, VARIATIONS, MOST_FACES = 12, 3, 1000


@dataclass(frozen=True, eq=False)
class Start:
    """A photo, the database to use on it, and the ``fit`` that was found, or ``why`` none was."""

    photo: Photo
    database: Database
    fit: Fit | None = None
    why: str = ""
    faces: int = 1

    @classmethod
    def of(cls, photo: Photo, database: Database, **where: Any) -> "Start":
        """Fit the largest face and count them all, unless ``landmarks`` or ``face`` says which."""
        try:
            faces = 1 if where else len(find_landmarks(photo, face="all"))
            fit = fit_people([photo], database, **(where or {"face": 1}))[0][0]
        except NoFaceError:
            return cls(photo, database, why="No face was found, and no landmarks were given.")
        except DataError:
            return cls(photo, database, why="Finding faces needs `facetex fetch`.")
        return cls(photo, database, fit, faces=faces)

    def zoomed(self) -> "Start":
        """Cropped to the head and its surroundings."""
        if self.fit is None:
            return self
        left, top, right, bottom = self.fit.window(margin=0.2 * self.fit.width)
        part = slice(top := max(top, 0), bottom), slice(left := max(left, 0), right)
        alpha = None if self.photo.alpha is None else self.photo.alpha[part]
        photo = replace(self.photo, samples=self.photo.samples[part], alpha=alpha)
        return replace(self, photo=photo, fit=self.fit.cropped(left, top))

    def shrunk(self, width: float) -> "Start":
        """With the face made this wide and found again in those pixels. 0 keeps it as it is."""
        if self.fit is None or not 0 < width < self.fit.width:
            return self
        factor = self.fit.width / width
        photo = read_photo(degrade(self.photo.pixels, factor), name=f"{self.photo.name}, shrunk")
        return _found_again(photo, self.database, self.fit.scaled(1 / factor))


def sample_photo(database: Database, subject: str | int | None = None) -> Start:
    """One of the database's subjects, 16 px wide and left out. With no detector, it is placed."""
    truth = portrait(database, controls.subject_name(database, subject))
    photo = read_photo(degrade(truth.image, SAMPLE_FACTOR), name=f"subject {truth.subject}")
    return _found_again(photo, database.without(truth.subject), truth.fit.scaled(1 / SAMPLE_FACTOR))


def _found_again(photo: Photo, database: Database, known: Fit) -> Start:
    """The face found where it is ``known`` to be; failing that, placed by its five points."""
    points, start = landmarks_of(known), Start.of(photo, database)
    if start.fit and np.abs(landmarks_of(start.fit) - points).max() < known.width / 2:
        return replace(start, faces=1)
    return Start.of(photo, database, landmarks=points)


def landmarks_of(fit: Fit, count: int = 5) -> np.ndarray:
    """Where a fit puts the points of a landmark scheme."""
    return fit.camera.project(landmark_table(fit.model, count).points @ fit.vertices)[:, :2]


def nudged(fit: Fit, moves: np.ndarray) -> Fit:
    """The fit with its five points moved by these pixels, each taking its whole feature along."""
    five, every = landmarks_of(fit), np.vstack([landmarks_of(fit), landmarks_of(fit, 68)])
    pulls = np.exp(-cdist(every, five, "sqeuclidean") / (FEATURE * fit.width) ** 2)
    wanted = pulls @ np.linalg.solve(pulls[: len(five)], moves) * (1, -1) / fit.camera.scale
    tables = sparse.vstack([landmark_table(fit.model, count).points for count in (5, 68)])
    rows = (tables @ residual_basis(fit.model)).toarray()
    change = rows.T @ np.linalg.solve(rows @ rows.T + STIFFNESS * np.eye(len(rows)), wanted)
    return replace(fit, residual=fit.residual + change)


def photo_panel(
    database: Database,
    photo: PathLike | None = None,
    *,
    landmarks: Any = None,
    face: int = 1,
    scale: float | None = None,
    method: str = "default",
    detail: float | None = None,
) -> Panel:
    """Choose a photo, place or correct its fit, and get the result. Its stage ``face`` is that."""
    controls.slider("Face", face, 1, MOST_FACES)  # These refuse bad values.
    controls.steps("Scale", 1 if scale is None else scale, SCALES, high=256)
    scales = {"automatic": 0} | {f"{one:g}×": one for one in sorted({*SCALES, scale or 1})}
    panel = Panel(
        columns=4,
        size=250,
        file=PhotoPicker(photo),
        rank=widgets.Dropdown(options=[face], description="Face", style=controls.STYLE),
        zoom=controls.switch("Crop to it", True),
        width=controls.choice("Shrink it to", 0, {"its own size": 0} | WIDTHS),
        scale=controls.choice("Scale", scale or 0, scales),
        method=controls.choice("Method", method, list(ESTIMATORS)),
        detail=controls.slider("Detail", DETAIL if detail is None else detail, 0, 1, 0.05),
        points=Points(limit=len(FIVE)),
    )
    _add_placing(panel, database, landmarks)
    _add_results(panel)
    Download(panel, "Download the picture", "face.png", lambda path: panel["face"].save(path))
    Download(panel, "Download the 3D head", "head.glb", lambda path: panel["face"].save(path))
    again = widgets.Button(description="Place the points afresh", layout={"width": "auto"})
    again.on_click(lambda _: panel.set(points=[]))
    panel.actions.append(again)
    return panel


def _add_placing(panel: Panel, database: Database, landmarks: Any) -> None:
    """The stages from the chosen file to ``placed``: a `Start` that has a fit."""
    named, menu = panel["file"], panel.controls["rank"]

    @panel.stage
    def opened(file: File | None) -> Start:
        """Looking for faces."""
        if file is None:
            start = sample_photo(database)
        elif file is named and landmarks is not None:
            start = Start.of(file.read(), database, landmarks=landmarks)
        else:
            start = Start.of(file.read(), database)
        rank = menu.value if file and file is named else 1
        menu.options, menu.value = range(1, max(start.faces, rank) + 1), rank
        return start

    @panel.stage
    def found(opened: Start, rank: int) -> Start:
        """Fitting the head."""
        return opened if rank == 1 else Start.of(opened.photo, opened.database, face=rank)

    @panel.stage
    def start(found: Start, zoom: bool, width: int) -> Start:
        shown = (found.zoomed() if zoom else found).shrunk(width)
        panel.set(points=landmarks_of(shown.fit).tolist() if shown.fit else [])
        return shown

    @panel.stage
    def placed(start: Start, points: list, zoom: bool, width: int) -> Start:
        """Fitting the head to the points."""
        if len(points) < len(FIVE):
            asked = f"Click five points on the photo; next, {FIVE[len(points)]}."
            raise NoFaceError(f"{start.why} {asked}".strip())
        if start.fit:
            moves = points - landmarks_of(start.fit)
            if np.abs(moves).max() < LARGEST_NUDGE * start.fit.width:
                return replace(start, fit=nudged(start.fit, moves))
        clicked = Start.of(start.photo, start.database, landmarks=np.array(points))
        return clicked if start.fit else (clicked.zoomed() if zoom else clicked).shrunk(width)

    @panel.tile_on("points")
    def given(start: Start) -> Picture:
        hint = "drag a point to correct the fit" if start.fit else "click the five points"
        return Picture(
            start.photo.samples, Path(start.photo.name).name, hint, 1 if start.fit else 2
        )

    @panel.note
    def others(opened: Start, rank: int) -> str:
        if opened.faces < 2:
            return ""
        which = "the largest" if rank == 1 else f"number {rank} by size"
        return f"There are {opened.faces} faces; this is {which}. Choose another under Face."


def _add_results(panel: Panel) -> None:
    """The stages from ``placed`` to the ``face``, and how far it can be trusted."""

    @panel.tile
    def overlay(placed: Any) -> Picture:
        note = f"{placed.fit.width:.0f} px wide, turned {abs(placed.fit.camera.angles[0]):.0f}°"
        return Picture(paint.fitted(placed.photo.pixels, placed.fit), "The fit", note)

    @panel.stage
    def times(placed: Any, scale: float) -> float:
        room = (MOST_PIXELS / np.prod(placed.photo.shape)) ** 0.5
        return scale or max(1, int(min(GOAL_WIDTH / placed.fit.width + 0.5, room)))

    @panel.stage
    def solved(placed: Start, times: float, method: str) -> Face:
        """Rebuilding the face."""
        panel.controls["detail"].disabled = method != "default"
        options: dict[str, Any] = {"scale": times, "method": method, "fit": placed.fit}
        return super_resolve(placed.photo, placed.database, **options)

    @panel.stage
    def face(solved: Face, detail: float) -> Face:
        as_solved = solved.method != "default" or detail == DETAIL
        return solved if as_solved else solved.with_detail(detail)

    panel.tile(face_pictures, "result", ("face",))

    @panel.note
    def no_doubts(solved: Face) -> str:
        if solved.fit.width >= GOAL_WIDTH / 2:
            return "This face is large already, so little changes. Shrink it to see it rebuilt."
        if solved.method != "default":
            return "Detail, confidence and other plausible faces come with the default method."
        if solved.image[..., 0].size > MOST_REDRAWN:
            return "For the confidence and other plausible faces, crop or choose a smaller scale."
        return ""

    @panel.tile
    def doubts(solved: Face, times: float, no_doubts: str) -> list[Picture]:
        """Drawing other faces that fit the pixels."""
        if no_doubts:
            return []
        frame = paint.close_up(solved.fit.scaled(times), solved.image.shape)
        trust = paint.heat(solved.confidence[frame], name="viridis")
        trust *= 0.45 + 0.55 * solved.image[frame].mean(axis=2, keepdims=True)
        return [
            Picture(trust, "Confidence", "yellow: sure; blue: a guess"),
            *(
                Picture(image[frame], "Also plausible", "it fits the same pixels")
                for image in solved.variations(VARIATIONS)
            ),
        ]

    @panel.stage
    def metrics(opened: Start, solved: Face, times: float) -> dict[str, Any]:
        return {"faces": opened.faces, "face_width": solved.fit.width, "scale_used": times}
