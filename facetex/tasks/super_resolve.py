"""Super-resolution (section 6.3): solve for the texture, and render it in the observed pose."""

import math
from collections.abc import Sequence
from typing import Any

from facetex.database.database import Database
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.imaging.resample import enlarge, greyed
from facetex.inference.estimators import checked_options, estimate
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, check_output_size
from facetex.tasks.compose import paste, rendered
from facetex.tasks.inputs import fit_people, read_photos
from facetex.tasks.load import load_database
from facetex.tasks.result import Face


def super_resolve(
    images: ImageSource | Sequence[ImageSource],
    database: Database | PathLike = "london",
    *,
    scale: float = 8,
    method: str = "default",
    landmarks: Any = None,
    box: Any = None,
    face: int | str | None = None,
    fit: Fit | Sequence[Fit] | None = None,
    **options: Any,
) -> Face:
    """Enlarge a photo ``scale`` times, with its face rebuilt from the database.

    Parameters
    ----------
    images : a path or an array; or several views of one person, of which the first is enlarged.
    method : "default", or as published: "paper" (normalised) and "paper-basic".
    landmarks, box, face, fit : where the face is, if not the largest that is detected: points or
        a file of them; ``(x, y, width, height)``; a rank by size from 1, or "all"; a finished fit.
    options : the method's own: ``detail``, ``alpha``, ``iterations``, ``symmetry``, ``seed``...
    """
    options, photos = checked_options(method, options), read_photos(images)
    photo, database = photos[0], load_database(database)
    check_output_size(photo.shape, scale)
    people = fit_people(photos, database, landmarks=landmarks, box=box, face=face, fit=fit)

    image = enlarge(photo.pixels, scale).clip(0, 1)
    for fits in reversed(people):  # The largest face comes last, and is the one that is returned.
        views = tuple(map(View.of, photos, fits))
        solved = estimate(views, database, method, **options)
        paste(image, rendered(views[0], solved.texture(), math.ceil(scale)), views[0].origin, scale)
    alpha = None
    if photo.alpha is not None:
        alpha = enlarge(photo.opacity(0, 0, *photo.shape[::-1]), scale).clip(0, 1)
    image = greyed(image) if photo.grey else image
    return Face(image, tuple(photos), views, database, solved, method, alpha)
