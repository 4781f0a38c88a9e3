"""Several views, one head (section 6.2): one shape and one ear-to-ear texture explain them all."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.errors import InputError
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.inference.estimators import checked_options, estimate
from facetex.io.files import PathLike
from facetex.io.images import ImageSource
from facetex.tasks.inputs import fit_people, read_photos
from facetex.tasks.load import load_database
from facetex.tasks.own_pixels import with_own_pixels
from facetex.tasks.result import Face


def reconstruct(
    images: ImageSource | Sequence[ImageSource],
    database: Database | PathLike = "london",
    *,
    method: str = "default",
    landmarks: Any = None,
    box: Any = None,
    face: int | str | Sequence[int] | None = None,
    fit: Fit | Sequence[Fit] | None = None,
    **options: Any,
) -> Face:
    """A textured head from views of one person, each with its own pose, size and colour cast.

    Sharp views keep their own pixels, and the database supplies the rest. The result's picture is
    the head from the front, in the first view's colours.

    Parameters
    ----------
    images : paths or arrays, or one of them.
    method : "default", or as published: "paper" (normalised) and "paper-basic".
    landmarks, box, face, fit : where the face is, as in `super_resolve`; an item for each image.
    options : the method's own: ``detail``, ``alpha``, ``iterations``, ``symmetry``, ``seed``...
    """
    if face == "all":
        raise InputError("reconstruct makes one head: choose a face by its rank, not 'all'")
    options, photos = checked_options(method, options), read_photos(images)
    database = load_database(database)
    (fits,) = fit_people(photos, database, landmarks=landmarks, box=box, face=face, fit=fit)
    views = tuple(map(View.of, photos, fits))
    solved = with_own_pixels(estimate(views, database, method, **options), views)
    head = Face(np.empty((0, 0, 3), np.float32), tuple(photos), views, database, solved, method)
    pictured = replace(head, image=head.render())
    vars(pictured)["texture"] = head.texture
    return pictured
