"""The fitting stage of every task: faces chosen, heads fitted, and the fits aligned."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.errors import InputError
from facetex.fitting.alignment import align
from facetex.fitting.locate import Landmarks, find_landmarks, fit_head
from facetex.fitting.shapes import usual_shapes
from facetex.fitting.store import load_fits
from facetex.head.fit import Fit
from facetex.head.view import SHARP_WIDTH, View
from facetex.io.images import Photo

BOX_SIGMA_CM = 0.55
"""Centimetres. On a face over 12 px wide, only a box without the networks is vaguer."""
COARSE_WIDTHS = (8, 14, 26)


def fit_people(
    photos: Sequence[Photo],
    database: Database,
    *,
    landmarks: Any = None,
    box: Any = None,
    face: Any = None,
    fit: Fit | Sequence[Fit] | str | os.PathLike[str] | None = None,
) -> list[list[Fit]]:
    """For each person, one fit a photo. There is one person, unless ``face`` is "all".

    With several photos, ``landmarks``, ``box`` and ``fit`` are lists with an item for each. With
    one photo, several fits are several people.
    """
    if fit is not None:
        if any(choice is not None for choice in (landmarks, box, face)):
            raise InputError("a fit says where the face is: give it without landmarks, box or face")
        if isinstance(fit, str | os.PathLike):
            fit = load_fits(fit, database.model, photos)
        if len(photos) == 1 and isinstance(fit, list | tuple) and fit:
            return [[one] for one in fit]
        return [_each("fit", fit, len(photos))]
    if face == "all" and len(photos) > 1:
        raise InputError("face='all' takes one photo: several photos are views of one person")
    faces = face if isinstance(face, list | tuple) else [face] * len(photos)
    choices = [_each(n, v, len(photos)) for n, v in (("landmarks", landmarks), ("box", box))]
    located = [
        find_landmarks(photo, database.model, landmarks=points, box=frame, face=rank)
        for photo, points, frame, rank in zip(
            photos, *choices, _each("face", faces, len(photos)), strict=True
        )
    ]
    usual = partial(usual_shapes, database=database)
    people = []
    for seen in zip(*located, strict=True):
        fits = zip(photos, seen, fit_head(photos, database.model, seen, usual), strict=True)
        people.append([_refined(*each, database, shared=len(photos) > 1) for each in fits])
    return people


def _refined(photo: Photo, seen: Landmarks, fit: Fit, database: Database, shared: bool) -> Fit:
    """Given landmarks are used as they are, unless they are too few to tell the shape."""
    fit = replace(fit, source="given" if seen.given else "detected")
    if seen.given and len(seen.points) > 5:
        return fit
    return aligned(photo, fit, database, shared=shared)


def aligned(
    photo: Photo,
    fit: Fit,
    database: Database,
    hidden: np.ndarray | None = None,
    *,
    shared: bool = False,
) -> Fit:
    """The fit refined against the pixels, unless the face is large enough for its landmarks."""
    if fit.width >= SHARP_WIDTH and fit.landmark_sigma_cm < 0.1:
        return fit
    view = View.of(photo, align_coarse_to_fine(photo, fit, database, hidden), hidden=hidden)
    return view.in_photo(align(view, database, shared=shared))


def align_coarse_to_fine(
    photo: Photo, fit: Fit, database: Database, hidden: np.ndarray | None = None
) -> Fit:
    """A fit from a box alone, brought onto the features from coarse to fine; any other as it is.

    A box can miss them by centimetres, which is more than fine pixels can correct.
    """
    moved = fit
    for width in COARSE_WIDTHS if fit.landmark_sigma_cm > BOX_SIGMA_CM else ():
        if (factor := fit.width / width) > 1.5:
            view = View.of(photo, moved, hidden=hidden, margin=3 * fit.camera.scale)
            moved = view.in_photo(align(view.shrunk(factor), database).scaled(factor))
            moved = replace(moved, landmark_sigma_cm=fit.landmark_sigma_cm)
    return moved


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
