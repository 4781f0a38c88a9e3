"""The door of the tasks that take several views: photos or a clip in, fitted views out."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.errors import InputError
from facetex.fitting.faces import Landmarks, UnfittedPhoto, find_landmarks
from facetex.fitting.people import choices_for, view_people
from facetex.fitting.tracking import Shot, shots_in_clip, shots_in_photos
from facetex.head.fit import POSE, Fit, SurfacePoints
from facetex.head.tables import landmark_table
from facetex.head.view import View
from facetex.io.files import PathLike
from facetex.io.images import Photo
from facetex.io.video import Clip
from facetex.networks.canvas import POINTS

logger = logging.getLogger(__name__)


def view_footage(
    footage: Clip | Sequence[Photo],
    database: Database,
    *,
    fit: Any = None,
    network: PathLike | None = None,
    enlarging: bool = False,
    cleaned: bool = True,
    **where: Any,
) -> tuple[tuple[Photo, ...], list[tuple[View, ...]]]:
    """The photos or frames that show the person, and for each person a view of each.

    The options are `view_people`'s. Frames that are like the first share its shape; their fits'
    ``source`` is "tracked". A photo that cannot be fitted is named in a warning and left out,
    unless it is the first and the task is ``enlarging`` it. That one is fitted alone, since a shape
    that also suits other poses puts its features further from their places.
    """
    view = partial(view_people, database=database, network=network, any_profile=enlarging)
    find = partial(find_landmarks, network=network, download=database.model.name != "studio")
    if isinstance(footage, Clip):
        if fit is not None or where.get("face") == "all":
            raise InputError(
                f"{footage.path}: choose one face of a clip, by face, box or landmarks"
            )
        shots = shots_in_clip(footage, partial(find, **choices_for(1, **where)[0]), network)
    elif len(footage) == 1 or fit is not None:
        return tuple(footage), view(footage, fit=fit, cleaned=cleaned, **where)
    else:
        choices = choices_for(len(footage), **where)
        shots = shots_in_photos(footage, choices, find, network, first_needed=enlarging)

    def fit_together(keys: list[Shot]) -> tuple[View, ...]:
        photos = [key.photo for key in keys]
        return view(photos, landmarks=[key.landmarks for key in keys])[0] if keys else ()

    while True:
        keys = [shot for shot in shots if not shot.tracked]
        try:
            alone = int(enlarging)
            views = fit_together(keys[:alone]) + fit_together(keys[alone:])
            break
        except UnfittedPhoto as error:
            if len(shots) == 1:
                raise
            logger.warning("Skipped %s", error)
            shots = [shot for shot in shots if shot.photo is not error.photo]
            if error.photo is keys[0].photo:
                shots = [Shot(shot.photo, shot.landmarks) for shot in shots]

    first, fitted = views[0].in_photo(views[0].fit), dict(zip(keys, views, strict=True))
    surface = SurfacePoints.at(first.model, landmark_table(first.model, 478).points[POINTS])
    for shot in set(shots) - set(keys):
        fitted[shot] = View.of(
            shot.photo, _posed(first, surface, shots[0].landmarks, shot.landmarks)
        )
    return tuple(shot.photo for shot in shots), [tuple(fitted[shot] for shot in shots)]


def _posed(first: Fit, surface: SurfacePoints, before: Landmarks, after: Landmarks) -> Fit:
    """The first fit, moved rigidly as the landmarks have moved, by Gauss-Newton steps."""
    assert before.restoration
    target = surface.linearise(first)[0] + (after.points - before.restoration.points)[POINTS]
    weights, fit = 1 / before.restoration.point_sigma[POINTS, None], first
    for _ in range(4):
        points, jacobian = surface.linearise(fit)
        rows = (jacobian[..., :POSE] * weights[..., None]).reshape(-1, POSE)
        step = np.linalg.lstsq(rows, ((target - points) * weights).ravel())[0]
        fit = fit.stepped(np.pad(step, (0, jacobian.shape[2] - POSE)))
    return replace(first, source="tracked").seen_by(fit.camera)
