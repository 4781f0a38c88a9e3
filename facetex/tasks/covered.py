"""Fit a head to a photo of which a part is covered, without ever reading that part."""

from dataclasses import replace
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.head.fit import Fit
from facetex.imaging.inpaint import around, inpaint
from facetex.io.images import Photo, read_photo
from facetex.tasks.inputs import aligned
from facetex.tasks.locate import Sighting, fit_sightings, sight_faces

GUESS = 0.5
"""How far, in centimetres, a network may misplace a landmark that it cannot see."""


def blanked(photo: Photo, mask: np.ndarray) -> Photo:
    """The photo with the masked pixels, and their opacity, interpolated from those around."""
    if not mask.any():
        return photo
    planes = photo.samples.copy() if photo.alpha is None else np.dstack([photo.samples, photo.alpha])
    window = around(mask, 2)
    filled = inpaint(planes[window], mask[window])
    planes[window] = np.rint(filled) if planes.dtype.kind == "u" else filled
    return read_photo(planes, name=photo.name)


def fit_around(photo: Photo, mask: np.ndarray, database: Database, **where: Any) -> list[Fit]:
    """A fit for each chosen face of a `blanked` photo. ``where`` is as in `sight_faces`."""
    sightings = sight_faces(photo, database.model, **where)
    return [fit_sighting(photo, mask, database, seen) for seen in sightings]


def fit_sighting(photo: Photo, mask: np.ndarray, database: Database, seen: Sighting) -> Fit:
    """The fit to a face's landmarks and pixels, with little faith in those under the mask."""
    if not seen.given and not seen.profile:
        x, y = np.rint(seen.points).astype(int).clip(0, np.array(photo.shape[::-1]) - 1).T
        seen = replace(seen, noise=np.hypot(seen.noise, GUESS * mask[y, x]))
    opaque = np.iinfo(photo.samples.dtype).max if photo.samples.dtype.kind == "u" else 1
    alpha = np.full(photo.shape, opaque, photo.samples.dtype) if photo.alpha is None else photo.alpha
    (fit,) = fit_sightings([replace(photo, alpha=alpha * ~mask)], database.model, [seen])
    return aligned(photo, fit, database, mask)
