"""What the shapes of the database's people say of a face whose landmarks are vague or covered."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from facetex.database.database import Database, Entry
from facetex.head.fit import Fit, SurfacePoints
from facetex.head.model import HeadModel
from facetex.head.tables import landmark_table
from facetex.inference.completion import regularised_coefficients
from facetex.networks.canvas import MIRROR

LANDMARKS, LIPS = 478, [13, 14]
KAPPA = 20.0
"""Neighbouring landmarks share their errors, so together they count for this much less."""
JITTER, GUESSED = 0.08, 6.0
"""Centimetres by which any landmark is off, and how many times more one that is covered."""
ALIKE = 0.3
"""Photos whose directions of view differ by this many radians are fitted much alike."""


def usual_shapes(fits: Sequence[Fit], database: Database) -> list[Fit]:
    """In each fit's pose, the mean of the database's own fits from about that direction.

    It is far from the head model's mean: it has learned where the landmarks and the outline of
    real people lie, and the examples' textures were sampled on it.
    """
    columns, directions, shapes, shifts = _stored_fits(database.entries, database.model)
    active, usual = np.isin(columns, database.active), []
    if not active.any():
        return list(fits)
    for fit in fits:
        rotation = fit.camera.rotation
        weights = active * np.exp((directions @ rotation[2] - 1) / ALIKE**2)
        weights /= weights.sum() * (1 + 2 / len(database.subjects))  # A few people say little.
        mean = Fit.of(fit.model, fit.camera, *np.split(weights @ shapes, [len(fit.identity)]))
        usual.append(replace(mean, residual=np.tensordot(weights, shifts, 1) @ rotation[:2].T))
    return [replace(fit, identity=usual[0].identity) for fit in usual]


@lru_cache(maxsize=2)
def _stored_fits(entries: tuple[Entry, ...], model: HeadModel) -> list[np.ndarray]:
    """For each stored photo: its entry, direction of view, coefficients and residual in space."""
    rows = []
    for column, entry in enumerate(entries):
        for fit in (Fit.unpack(model, shot.packed_fit) for shot in entry.shots):
            axes, coefficients = fit.camera.rotation, np.r_[fit.identity, fit.expression]
            rows.append((column, axes[2], coefficients, fit.residual @ axes[:2]))
    return [np.array([row[part] for row in rows]) for part in range(4)]


def completed_landmarks(
    points: np.ndarray, covered: np.ndarray, fit: Fit, database: Database
) -> np.ndarray:
    """The ``(478, 2)`` points of the likeliest mix of shapes, in the fit's pose and expression."""
    surface, model = _surface(database.model), database.model
    people = {entry.subject: entry for entry in (database.entries[i] for i in database.active)}
    shapes = np.array([_shape(model, entry) for entry in people.values() if entry.shots])
    if not len(shapes):
        return points
    shapes = np.concatenate([shapes, shapes[:, MIRROR] * (-1, 1, 1)])
    if not covered[LIPS].all():  # No example has teeth, so a hidden mouth is a closed one.
        shapes += surface.positions(Fit.of(model, fit.camera, (), fit.expression)) - surface.mean
    flat = fit.camera.project(shapes.reshape(-1, 3))[:, :2].reshape(len(shapes), -1, 2)
    mean, scale = flat.mean(axis=0), fit.camera.scale
    centred = mean - mean.mean(axis=0)
    shifts = np.broadcast_to(0.4 * scale * np.eye(2)[:, None], (2, *mean.shape))
    similarity = [*shifts, 0.05 * centred, centred[:, ::-1] * (0.05, -0.05)]
    modes = np.concatenate([(flat - mean) / len(flat) ** 0.5, similarity])
    spread = np.hypot(landmark_table(model, LANDMARKS).spread, JITTER) * scale
    spread = (spread * np.where(covered, GUESSED, 1))[:, None]
    basis, offsets = (modes / spread).reshape(len(modes), -1).T, ((points - mean) / spread).ravel()
    return mean + np.tensordot(regularised_coefficients(basis, offsets, KAPPA), modes, 1)


@lru_cache(maxsize=4)
def _surface(model: HeadModel) -> SurfacePoints:
    return SurfacePoints.at(model, landmark_table(model, LANDMARKS).points)


@lru_cache(maxsize=1024)
def _shape(model: HeadModel, entry: Entry) -> np.ndarray:
    return _surface(model).positions(Fit.unpack(model, entry.shots[0].packed_fit))
