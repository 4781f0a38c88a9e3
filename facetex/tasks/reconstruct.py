"""Several views, one head (section 6.2): one shape and one ear-to-ear texture explain them all."""

import logging
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.database.sampling import backdrop_colours, bare
from facetex.datasets.load import Subjects, load_database
from facetex.errors import InputError
from facetex.fitting.faces import UnfittedPhoto
from facetex.fitting.people import fit_people
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.inference.all_round import lit_all_round
from facetex.inference.estimate import Estimate
from facetex.inference.estimators import PUBLISHED, checked_options, estimate
from facetex.inference.symmetry import can_mirror, evenly_lit, is_turned, mirrored, near_side
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, Photo, read_photos
from facetex.rendering.head import TexturedHead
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

    Returns
    -------
    Face
        ``save("head.glb")`` writes the head.

    References
    ----------
    Dessein et al., "Example-Based Modeling of Facial Texture from Deficient Data", ICCV 2015, §6.2.
    """
    if face == "all":
        raise InputError("reconstruct makes one head: choose a face by its rank, not 'all'")
    options, photos = checked_options(method, options), read_photos(images)
    examples = load_database(database, exclude)
    photos, fits = _fitted(photos, examples, landmarks=landmarks, box=box, face=face, fit=fit)
    views = tuple(map(View.of, photos, fits))
    lone = len(views) == 1 and is_turned(views[0]) and method not in PUBLISHED
    if mirror := lone and can_mirror(views[0], options.get("symmetry")):
        views = (near_side(evenly_lit(views[0], examples)),)
    skin = list(map(bare, views, (backdrop_colours(photo.samples) for photo in photos)))
    solved = estimate(skin, examples, method, **options)

    def finish(solved: Estimate, view: int) -> np.ndarray:
        if mirror:
            return mirrored(solved.texture(), skin[0])
        return lit_all_round(solved, skin, view)

    def draw(estimates: Sequence[Estimate]) -> list[Face]:
        (solved,) = estimates
        head = TexturedHead(examples, tuple(photos), views, solved, partial(finish, solved))
        return [Face(head.render(), head.photos, method, frontal=True, textured=head)]

    return Face.drawn(draw, [solved])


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
