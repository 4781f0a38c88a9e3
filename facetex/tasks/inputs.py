"""What the tasks share at the door: photos read, faces chosen, heads fitted."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.errors import InputError
from facetex.head.fit import Fit
from facetex.io.images import ImageSource, Photo, read_photo
from facetex.tasks.locate import fit_sightings, sight_faces


def read_photos(images: ImageSource | Sequence[ImageSource]) -> list[Photo]:
    """One photo, or a list of them."""
    if not isinstance(images, list | tuple):
        return [read_photo(images)]  # type: ignore[arg-type]
    if not images:
        raise InputError("no images were given")
    return [read_photo(image) for image in images]


def fit_people(
    photos: Sequence[Photo],
    database: Database,
    *,
    landmarks: Any = None,
    box: Any = None,
    face: Any = None,
    fit: Fit | Sequence[Fit] | None = None,
) -> list[list[Fit]]:
    """For each person, one fit a photo. There is one person, unless ``face`` is "all".

    With several photos, ``landmarks``, ``box`` and ``fit`` are lists with an item for each.
    """
    if fit is not None:
        return [_each("fit", fit, len(photos))]
    if face == "all" and len(photos) > 1:
        raise InputError("face='all' takes one photo: several photos are views of one person")
    faces = face if isinstance(face, list | tuple) else [face] * len(photos)
    choices = [_each(n, v, len(photos)) for n, v in (("landmarks", landmarks), ("box", box))]
    sightings = [
        sight_faces(photo, database.model, landmarks=points, box=frame, face=rank)
        for photo, points, frame, rank in zip(
            photos, *choices, _each("face", faces, len(photos)), strict=True
        )
    ]
    return [fit_sightings(photos, database.model, seen) for seen in zip(*sightings, strict=True)]


def _each(name: str, value: Any, count: int) -> list[Any]:
    """An option as a list with one item for each of ``count`` photos."""
    if value is None:
        return [None] * count
    listed = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 3)
    if count == 1 and not (listed and len(value) == 1):
        return [value]
    if not listed or len(value) != count:
        raise InputError(f"{name} needs one item for each of the {count} images")
    return list(value)
