"""Super-resolution (section 6.3): solve for the texture, and render it in the observed pose."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.datasets.load import Subjects, load_database
from facetex.fitting.people import fit_people
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.imaging.denoise import denoised
from facetex.imaging.resample import enlarge, greyed, spread_inward
from facetex.inference.estimators import Estimate, checked_options, estimate
from facetex.inference.posterior import Posterior
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, Photo, check_output_size, read_photos
from facetex.rendering.compose import layer_of, paste
from facetex.rendering.own_pixels import with_own_pixels, without_own_pixels
from facetex.tasks.result import Face
from facetex.threads import serial_blas


@serial_blas()
def super_resolve(
    images: ImageSource | Sequence[ImageSource],
    database: Database | PathLike = "london",
    *,
    scale: float = 8,
    method: str = "default",
    exclude: Subjects = (),
    landmarks: Any = None,
    box: Any = None,
    face: int | str | None = None,
    fit: Fit | Sequence[Fit] | PathLike | None = None,
    **options: Any,
) -> Face:
    """Enlarge a photo ``scale`` times, with its face rebuilt from the database.

    Parameters
    ----------
    images : a path or an array; or several views of one person, of which the first is enlarged.
    method : "default", or as published: "paper" (normalised) and "paper-basic".
    exclude : a subject, or several, to leave out of the database.
    landmarks, box, face, fit : where the face is, if not the largest that is detected: points or
        a file of them; ``(x, y, width, height)``; a rank by size from 1, or "all"; a finished fit.
    options : the method's own: ``detail``, ``alpha``, ``iterations``, ``symmetry``, ``seed``...
    """
    options, photos = checked_options(method, options), read_photos(images)
    photo, database = photos[0], load_database(database, exclude)
    check_output_size(photo.shape, scale)
    people = fit_people(photos, database, landmarks=landmarks, box=box, face=face, fit=fit)

    seen = [tuple(map(View.of, photos, fits)) for fits in people]
    (views, solved), *smaller = [(v, estimate(v, database, method, **options)) for v in seen]
    noise = solved.noise(views[0]) if isinstance(solved, Posterior) else 0
    image = _background(photo, scale, noise)
    for other, its_estimate in smaller:
        paste(image, layer_of(other[0], its_estimate, math.ceil(scale)), other[0].origin, scale)

    view, zoom = views[0], math.ceil(scale)
    left, top = (int(start * scale) for start in view.origin)
    height, width = (math.ceil(size * scale) + 2 for size in view.usable.shape)
    window = np.s_[top : top + height, left : left + width]
    behind = image[window].copy()

    def draw(estimate: Estimate, canvas: np.ndarray | None = None) -> np.ndarray:
        canvas = image.copy() if canvas is None else canvas
        canvas[window] = behind
        paste(canvas, layer_of(view, without_own_pixels(estimate), zoom), view.origin, scale)
        if photo.grey:
            canvas[:] = greyed(canvas)
        return canvas

    alpha = None
    if photo.alpha is not None:
        alpha = enlarge(photo.opacities, scale).clip(0, 1)
    whole = with_own_pixels(solved, views, photos)
    return Face(
        draw(solved, image), tuple(photos), views, database, whole, method, alpha, draw=draw
    )


def _background(photo: Photo, scale: float, noise: float) -> np.ndarray:
    """The photo interpolated bicubically, less its noise and whatever lies under transparency."""
    pixels = photo.pixels
    if photo.alpha is not None:
        opacity = photo.opacities
        pixels = np.where(opacity[..., None] > 0, pixels, spread_inward(pixels, opacity))
    image = enlarge(denoised(pixels, noise), scale)
    return image.clip(0, 1, out=image)
