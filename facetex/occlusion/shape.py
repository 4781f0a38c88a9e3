"""Where a face's hidden landmarks lie, from all that shows of it."""

from functools import lru_cache

import numpy as np

from facetex.database.database import Database, Entry
from facetex.head.fit import Fit, SurfacePoints
from facetex.head.model import HeadModel
from facetex.head.tables import landmark_table
from facetex.imaging.resample import LUMINANCE
from facetex.inference.completion import regularised_coefficients
from facetex.io.images import Photo
from facetex.networks.canvas import MIRROR

INNER_LIPS = [13, 14]
KAPPA = 20.0
"""Neighbouring landmarks share their errors, so together they count for this much less."""
JITTER, GUESSED = 0.08, 12.0
"""Centimetres by which any landmark is off, and how many times more one that is hidden."""
EXPOSURE = 0.15
"""The deviation of a face's log brightness that says nothing of its skin. Less would suit a
studio, but a dim photo would then get a darker person's features."""


def completed_landmarks(
    photo: Photo, points: np.ndarray, hidden: np.ndarray, fit: Fit, database: Database
) -> np.ndarray:
    """The ``(478, 2)`` points, with the ``hidden`` ones predicted from the others and the skin.

    This is ridge regression on the shapes and skin tones of the database's people, in the fit's
    pose and expression. No example has teeth, so a hidden mouth keeps its smile but is closed.
    """
    model, scale = database.model, fit.camera.scale
    entries = {
        database.entries[c].subject: (i, database.entries[c]) for i, c in enumerate(database.active)
    }
    labels, people = zip(*entries.values(), strict=True)
    table, surface = landmark_table(model, len(points)), _surface(model)
    shapes = np.array([_shape(model, entry) for entry in people])
    shapes = np.concatenate([shapes, shapes[:, MIRROR] * (-1, 1, 1)])
    shown = [not hidden[INNER_LIPS].all() or "smile" in name.lower() for name in fit.expressions]
    shapes += (
        surface.positions(Fit.of(model, fit.camera, (), fit.expression * shown)) - surface.mean
    )
    flat = fit.camera.project(shapes.reshape(-1, 3))[:, :2].reshape(len(shapes), -1, 2)
    mean = flat.mean(axis=0)
    centred, shifts = mean - mean.mean(axis=0), np.eye(2)[:, None] * np.ones_like(mean)
    similarity = [*(0.4 * scale * shifts), 0.05 * centred, centred[:, ::-1] * (0.05, -0.05)]
    modes = np.concatenate([(flat - mean) / len(flat) ** 0.5, similarity])
    spread = (np.hypot(table.spread, JITTER) * scale * np.where(hidden, GUESSED, 1))[:, None]
    basis, offsets = (modes / spread).reshape(len(modes), -1).T, ((points - mean) / spread).ravel()

    x, y = np.rint(points[~hidden]).astype(int).clip(0, np.array(photo.shape[::-1]) - 1).T
    examples = database.examples.project(table.points[~hidden])[..., list(labels)]
    tones = np.tile(_tone(np.moveaxis(examples, 2, 0)), 2)
    seen = np.clip(_tone(Photo(photo.samples[y, x]).pixels), tones.min(), tones.max())
    weight = KAPPA**0.5 / EXPOSURE
    row = np.pad((tones - tones.mean()) / len(tones) ** 0.5, (0, len(similarity)))
    basis, offsets = (
        np.vstack([basis, weight * row]),
        np.r_[offsets, weight * (seen - tones.mean())],
    )
    predicted = mean + np.tensordot(regularised_coefficients(basis, offsets, KAPPA), modes, 1)
    return np.where(hidden[:, None], predicted, points)


def _tone(colours: np.ndarray) -> np.ndarray:
    return np.log(np.median(colours @ LUMINANCE, axis=-1) + 0.05)


@lru_cache(maxsize=4)
def _surface(model: HeadModel) -> SurfacePoints:
    return SurfacePoints.at(model, landmark_table(model, len(MIRROR)).points)


@lru_cache(maxsize=1024)
def _shape(model: HeadModel, entry: Entry) -> np.ndarray:
    return _surface(model).positions(Fit.unpack(model, entry.shots[0].packed_fit))
