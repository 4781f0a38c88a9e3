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
from facetex.fitting.faces import Landmarks, UnfittedPhoto, find_landmarks
from facetex.fitting.head import fit_head
from facetex.fitting.shapes import usual_shapes
from facetex.fitting.store import load_fits
from facetex.head.fit import Fit
from facetex.head.view import SHARP_WIDTH, View
from facetex.io.files import PathLike
from facetex.io.images import Photo
from facetex.networks.restorer import Restoration, restorer


def fit_people(photos: Sequence[Photo], database: Database, **where: Any) -> list[list[Fit]]:
    """For each person, one fit a photo. There is one person, unless ``face`` is "all".

    ``where`` is ``landmarks``, ``box``, ``face`` or ``fit``, and perhaps a ``network``. With
    several photos they are lists with an item for each. With one, several fits are several people.
    """
    if where.get("fit") is not None:
        return _given_fits(photos, database, **where)
    people = view_people(photos, database, **where)
    return [[view.in_photo(view.fit) for view in views] for views in people]


def view_people(
    photos: Sequence[Photo],
    database: Database,
    *,
    landmarks: Any = None,
    box: Any = None,
    face: Any = None,
    fit: Any = None,
    network: PathLike | None = None,
    any_profile: bool = False,
    cleaned: bool = True,
) -> list[tuple[View, ...]]:
    """As `fit_people`, but each fit is on its photo's crop, as the network restores it.

    A profile whose outline the head does not fit is an error, unless ``any_profile`` will do.
    The network does not look at a given fit if the pixels need not be ``cleaned``.
    """
    where = {"landmarks": landmarks, "box": box, "face": face}
    if fit is not None:
        people = _given_fits(photos, database, fit=fit, **where)
        view = partial(_view, network=network) if cleaned else View.of
        return [tuple(map(view, photos, fits, strict=True)) for fits in people]
    find = partial(find_landmarks, network=network, download=database.model.name != "studio")
    choices = choices_for(len(photos), **where)
    located = [find(photo, **choice) for photo, choice in zip(photos, choices, strict=True)]
    person = partial(_person, photos, database, network, any_profile)
    return list(map(person, zip(*located, strict=True)))


def choices_for(count: int, *, face: Any = None, **where: Any) -> list[dict[str, Any]]:
    """For each of ``count`` photos, its own ``landmarks``, ``box`` and ``face``."""
    if face == "all" and count > 1:
        raise InputError("face='all' takes one photo: several photos are views of one person")
    where["face"] = face if isinstance(face, list | tuple) else [face] * count
    choices = zip(*(_each(*option, count) for option in where.items()), strict=True)
    return [dict(zip(where, choice, strict=True)) for choice in choices]


def _person(
    photos: Sequence[Photo],
    database: Database,
    network: PathLike | None,
    any_profile: bool,
    located: Sequence[Landmarks],
) -> tuple[View, ...]:
    fitted = partial(
        fit_head, photos, database.model, usual=partial(usual_shapes, database=database)
    )
    try:
        fits = fitted(located)
    except UnfittedPhoto:
        if not any_profile:
            raise
        fits = fitted([Landmarks.of(s.restoration) if s.restoration else s for s in located])
    views = []
    for photo, seen, fit in zip(photos, located, fits, strict=True):
        view = _view(photo, replace(fit, source=seen.source), seen.restoration, network)
        # Given landmarks are used as they are, unless they are too few to tell the shape.
        if not (seen.given and np.isfinite(seen.points[:, 0]).sum() > 5):
            view = aligned(view, database, shared=len(photos) > 1)
        views.append(view)
    return tuple(views)


def _view(
    photo: Photo, fit: Fit, found: Restoration | None = None, network: PathLike | None = None
) -> View:
    net = restorer(network)
    if found is None:
        found = net.refine(photo, net.run(photo, fit.placement, mirrored=False))
    return View.restored(photo, fit, net.finest(photo, found))


def aligned(view: View, database: Database, *, shared: bool = False) -> View:
    """With the fit refined against the pixels, unless the landmarks of a sharp face suffice."""
    fit = view.fit
    frontal = fit.source == "mediapipe" and fit.camera.squareness > 0.5
    if frontal or (fit.width >= SHARP_WIDTH and fit.landmark_sigma_cm < 0.1):
        return view
    return replace(view, fit=align(view, database, shared=shared))


def _given_fits(
    photos: Sequence[Photo], database: Database, *, fit: Any, network: Any = None, **where: Any
) -> list[list[Fit]]:
    if any(choice is not None for choice in where.values()):
        raise InputError("a fit says where the face is: give it without landmarks, box or face")
    if isinstance(fit, str | os.PathLike):
        fit = load_fits(fit, database.model, photos)
    if len(photos) == 1 and isinstance(fit, list | tuple) and fit:
        return [[one] for one in fit]
    return [_each("fit", fit, len(photos))]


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
