"""Several views, one head (section 6.2): one shape and one ear-to-ear texture explain them all."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.database.sampling import backdrop_colours, bare
from facetex.datasets.load import Subjects, load_database
from facetex.errors import InputError
from facetex.fitting.locate import UnfittedPhoto
from facetex.fitting.people import fit_people
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.inference.all_round import lit_all_round
from facetex.inference.estimators import checked_options, estimate
from facetex.inference.posterior import Posterior
from facetex.inference.symmetry import Symmetric, evenly_lit, is_turned, near_side
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, Photo, read_photos
from facetex.rendering.own_pixels import NARROWEST, with_own_pixels
from facetex.tasks.result import Face
from facetex.threads import serial_blas

logger = logging.getLogger(__name__)


@serial_blas()
def reconstruct(
    images: ImageSource | Sequence[ImageSource],
    database: Database | PathLike = "london",
    *,
    exclude: Subjects = (),
    method: str = "default",
    landmarks: Any = None,
    box: Any = None,
    face: int | str | Sequence[int] | None = None,
    fit: Fit | Sequence[Fit] | PathLike | None = None,
    **options: Any,
) -> Face:
    """A textured head from views of one person, each with its own pose, size and colour cast.

    Sharp views keep their own pixels, and the database supplies the rest. The result's picture is
    the head from the front, in the first view's colours. A photo that cannot be fitted is named in
    a warning and left out.

    Parameters
    ----------
    images : paths or arrays, or one of them.
    exclude : a subject, or several, to leave out of the database.
    method : "default", or as published: "paper" (normalised) and "paper-basic".
    landmarks, box, face, fit : where the face is, as in `super_resolve`; an item for each image.
    options : the method's own: ``detail``, ``alpha``, ``iterations``, ``symmetry``, ``seed``...
    """
    if face == "all":
        raise InputError("reconstruct makes one head: choose a face by its rank, not 'all'")
    options, photos = checked_options(method, options), read_photos(images)
    database = load_database(database, exclude)
    photos, fits = _fitted(photos, database, landmarks=landmarks, box=box, face=face, fit=fit)
    views = tuple(map(View.of, photos, fits))
    lone = len(views) == 1 and views[0].fit.width >= NARROWEST and is_turned(views[0])
    if mirrored := lone and method == "default" and options.get("symmetry") != 0:
        views = (near_side(evenly_lit(views[0])),)
    skin = list(map(bare, views, (backdrop_colours(photo.samples) for photo in photos)))
    solved = estimate(skin, database, method, **options)
    if mirrored and isinstance(solved, Posterior):
        solved = Symmetric(solved, skin[0], turned=True)
    else:
        solved = lit_all_round(solved)
    whole = with_own_pixels(solved, views, photos)
    head = Face(np.empty((0, 0, 3), np.float32), tuple(photos), views, database, whole, method)
    return replace(
        head,
        image=head.render(),
        draw=lambda other: replace(head, estimate=other).render(),
        frontal=True,
    )


def _fitted(photos: list[Photo], database: Database, **where: Any) -> tuple[list[Photo], list[Fit]]:
    """The photos that can be fitted, and their fits. The others are named and left out."""
    try:
        return photos, fit_people(photos, database, **where)[0]
    except UnfittedPhoto as error:
        if len(photos) == 1:
            raise
        logger.warning("Skipped %s", error)
        failed = photos.index(error.photo)

    def others(items: Any) -> Any:
        listed = isinstance(items, list | tuple | np.ndarray)
        return [item for index, item in enumerate(items) if index != failed] if listed else items

    return _fitted(others(photos), database, **{key: others(where[key]) for key in where})
