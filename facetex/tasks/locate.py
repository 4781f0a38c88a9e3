"""From photos to fits: choose the face, get its landmarks, and fit the head."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from facetex.datasets import sources
from facetex.errors import DataError, InputError, NoFaceError
from facetex.head.fit import Fit
from facetex.head.fitting import fit_landmarks
from facetex.head.model import HeadModel
from facetex.head.networks import Detection, Networks
from facetex.io.images import Photo
from facetex.io.landmarks import parse_box, read_landmarks

logger = logging.getLogger(__name__)

SMALLEST_WIDTH = 4


@dataclass(frozen=True, eq=False)
class Sighting:
    """One face's ``(L, 2)`` landmarks, and their extra uncertainty in centimetres."""

    points: np.ndarray
    noise: float = 0.0


def networks(model: HeadModel | None = None) -> Networks:
    """The landmark networks. They are downloaded on first use, except for the studio's head."""
    if model is not None and model.name == "studio" and not sources.at_hand("models"):
        raise DataError(
            "the landmark networks are not here: give --landmarks or --box, or run `facetex fetch`"
        )
    return _loaded(sources.locate("models"))


@cache
def _loaded(folder: Path) -> Networks:
    return Networks(folder)


def sight_faces(
    photo: Photo,
    model: HeadModel,
    *,
    landmarks: Any = None,
    box: Any = None,
    face: int | str | None = None,
) -> list[Sighting]:
    """The chosen face: by ``landmarks``, by ``box``, by its rank in size from 1, or "all"."""
    if sum(choice is not None for choice in (landmarks, box, face)) > 1:
        raise InputError("give only one of landmarks, box and face")
    if landmarks is not None:
        return [Sighting(read_landmarks(landmarks))]
    if box is None:
        return [_sighting(photo, model, found) for found in _chosen(photo, model, face)]
    found = Detection.in_box(*parse_box(box))
    if model.name == "studio" and not sources.at_hand("models"):
        return [Sighting(found.points, noise=0.5)]
    return [_sighting(photo, model, found)]


def fit_sightings(
    photos: Sequence[Photo], model: HeadModel, sightings: Sequence[Sighting]
) -> list[Fit]:
    """One fit for each photo of one person."""
    views, noise = [seen.points for seen in sightings], [seen.noise for seen in sightings]
    fits = fit_landmarks(model, views, noise=noise)
    for photo, fit in zip(photos, fits, strict=True):
        points = fit.camera.project(fit.vertices[model.face][::20])[:, :2]
        if ((points > -0.5) & (points < photo.shape[::-1])).all(axis=1).mean() < 0.1:
            raise InputError(f"{photo.name}: the landmarks or box put the face outside the photo")
        if not SMALLEST_WIDTH <= fit.width < 20 * max(photo.shape):
            raise InputError(
                f"{photo.name}: the landmarks or box make the face {fit.width:.3g} px wide; "
                f"they must be in pixels, and the face at least {SMALLEST_WIDTH} px wide"
            )
    return fits


def _chosen(photo: Photo, model: HeadModel, face: int | str | None) -> list[Detection]:
    if face not in (None, "all") and not (str(face).isdecimal() and int(str(face)) > 0):
        raise InputError(f"face must be a rank from 1 or 'all', not {face!r}")
    faces = networks(model).detect(photo.samples)
    if photo.alpha is not None:
        faces = [found for found in faces if _opaque(photo, found)]
    if not faces:
        raise NoFaceError(f"{photo.name}: no face found; place it with --landmarks or --box")
    if face == "all":
        return faces
    if face is None and len(faces) > 1:
        logger.warning(
            "%s: %d faces; using the largest. Choose with --face N or --face all",
            photo.name,
            len(faces),
        )
    if (rank := int(face or 1)) > len(faces):
        raise InputError(f"{photo.name}: face {rank} was asked for, but there are {len(faces)}")
    return [faces[rank - 1]]


def _opaque(photo: Photo, found: Detection) -> bool:
    """Whether enough of a face shows; what lies under transparency is not part of the photo."""
    corners = np.r_[found.centre - found.size / 3, found.centre + found.size / 3 + 1]
    return bool(photo.opacity(*corners.astype(int).tolist()).mean() > 0.2)


def _sighting(photo: Photo, model: HeadModel, found: Detection) -> Sighting:
    points, presence = networks(model).landmarks(photo.samples, found)
    return Sighting(points) if presence > 0 else Sighting(found.points, noise=0.4)
