"""Photos of a database's own subjects, with the truth known: the inputs of every experiment."""

from dataclasses import dataclass

import numpy as np

from facetex.database.database import Database
from facetex.datasets import london
from facetex.errors import InputError
from facetex.head.fit import Fit
from facetex.imaging.camera import Camera, rotation_matrix
from facetex.imaging.resample import shrink
from facetex.io.images import read_photo
from facetex.io.landmarks import read_landmarks

FACE_WIDTH = 192
FRAME = (448, 384)
"""Height and width: room for hair and neck, and a whole number of pixels at factors up to 64."""
YAWS = {"front": 0, "left": -35, "right": 35, "left_profile": -80, "right_profile": 80}


@dataclass(frozen=True, eq=False)
class Portrait:
    """An undegraded ``image`` and the oracle's ``fit`` on it."""

    subject: str
    image: np.ndarray
    fit: Fit

    @property
    def mask(self) -> np.ndarray:
        """The narrow face, over which errors are measured."""
        return self.fit.raster(self.image.shape).paint(self.fit.model.face) > 0.5


def portrait(
    database: Database,
    subject: str | int,
    view: str | float = "front",
    *,
    lighting: str | None = None,
    width: int = FACE_WIDTH,
) -> Portrait:
    """A photo of one of a database's subjects, with its true fit.

    London's named views are the real photos. Everything else is the stored texture rendered on
    the stored shape.

    Parameters
    ----------
    view : "front", "left", "right", "left_profile", "right_profile", or a yaw in degrees.
    lighting : one that the subject is stored in; by default the first.
    width : of the frontal face, in pixels.

    Returns
    -------
    Portrait
        Its ``image``, ``fit`` and the face's ``mask``.
    """
    if isinstance(view, str) and view not in YAWS:
        raise InputError(f"view must be an angle or one of {', '.join(YAWS)}, not {view!r}")
    label = database.label(subject, lighting)
    subject, shape = database.entry(label).subject, np.multiply(FRAME, width) // FACE_WIDTH
    if database.name == "london" and isinstance(view, str):
        return _photographed(database, subject, view, width, shape)

    shaped = next(iter(database.fits(subject).values()))
    rotation = rotation_matrix(YAWS[view] if isinstance(view, str) else view)
    camera = Camera(width / database.model.width / 1.025, np.zeros(2), rotation)
    centre = camera.project(np.array([[0.0, -0.5, 5.0]]))[0, :2]
    camera = camera.cropped(*(centre - (shape[::-1] - 1) / 2))
    fit = Fit.of(database.model, camera, shaped.identity, shaped.expression)
    raster = fit.scaled(2).raster(tuple(2 * shape)).finer(database.model.mesh)
    backdrop = np.linspace((0.62, 0.65, 0.69), (0.42, 0.45, 0.5), 2 * shape[0], dtype="f4")[:, None]
    image = np.where(
        raster.mask[..., None], raster.paint(database.examples.texture(label)), backdrop
    )
    return Portrait(subject, shrink(image, 2), fit)


def _photographed(
    database: Database, subject: str, view: str, width: int, shape: np.ndarray
) -> Portrait:
    path, fits = london.photo(subject, view), database.fits(subject)
    if path.name not in fits:
        raise InputError(f"subject {subject} has no fitted {view} view")
    template, fit = read_landmarks(london.template(subject)), fits[path.name]
    factor = float(np.linalg.norm(template[112] - template[109])) / width
    photo, (height, width) = read_photo(path), shape
    size = np.ceil(np.multiply((width, height), factor)).astype(int)
    left, top = (fit.camera.project(np.array([[0.0, 0.5, 5.0]]))[0, :2] - size / 2).astype(int)
    image = shrink(photo.region(left, top, left + size[0], top + size[1]), factor)
    return Portrait(subject, image[:height, :width], fit.cropped(left, top).scaled(1 / factor))
