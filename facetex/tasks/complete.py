"""Texture completion (section 6.4): remove clutter, fill a mask, or turn a face to the front."""

from dataclasses import replace
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.errors import InputError
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.inference.estimators import Estimate, checked_options, estimate
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, read_mask, read_photo
from facetex.tasks.covered import blanked, fit_around
from facetex.tasks.fill import filled, window_of
from facetex.tasks.inputs import fit_people
from facetex.tasks.load import load_database
from facetex.tasks.own_pixels import with_own_pixels
from facetex.tasks.result import Face


def complete(
    image: ImageSource,
    database: Database | PathLike = "london",
    *,
    mask: ImageSource | None = None,
    frontal: bool = False,
    method: str = "default",
    landmarks: Any = None,
    box: Any = None,
    face: int | str | None = None,
    fit: Fit | PathLike | None = None,
    **options: Any,
) -> Face:
    """Replace what covers a face, and leave every other pixel as it is."""
    options, photo = checked_options(method, options), read_photo(image)
    if mask is None:
        raise InputError("give a mask")
    hidden, database = read_mask(mask, photo.shape), load_database(database)
    photo = blanked(photo, hidden)
    if fit is None:
        fit = fit_around(photo, hidden, database, landmarks=landmarks, box=box, face=face)[0]
    view = View.of(photo, fit_people([photo], database, fit=fit)[0][0], hidden=hidden)
    solved = estimate([view], database, method, **options)

    def draw(other: Estimate) -> np.ndarray:
        canvas, window = photo.pixels, window_of(view)
        canvas[window] = filled(view, other.texture(), hidden[window])
        return canvas

    own = with_own_pixels(solved, [view], [photo])
    result = Face(draw(solved), (photo,), (view,), database, own, method, None, hidden, draw)
    return replace(result, image=result.render()) if frontal else result
