"""What the shapes of the database's people say of a face whose landmarks are vague."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from facetex.database.database import Database, Entry
from facetex.head.fit import Fit
from facetex.head.model import HeadModel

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
