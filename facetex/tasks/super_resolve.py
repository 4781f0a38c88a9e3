"""Super-resolution (section 6.3): solve for the texture, and render it in the observed pose."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from facetex.imaging.resample import enlarge, greyed
from facetex.inference.estimate import Estimate
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, check_output_size, read_photos
from facetex.tasks.result import Face
from facetex.threads import serial_blas

if TYPE_CHECKING:
    from facetex.database.database import Database
    from facetex.datasets.load import Subjects
    from facetex.head.fit import Fit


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
    # The stages on the mesh need Numba, which is slow to import.
    from facetex.datasets.load import load_database
    from facetex.fitting.people import fit_people
    from facetex.head.view import View
    from facetex.inference.estimators import PUBLISHED, checked_options, estimate
    from facetex.rendering.compose import background, paste, reconciled, rendered
    from facetex.rendering.head import TexturedHead

    options, photos = checked_options(method, options), tuple(read_photos(images))
    check_output_size(photos[0].shape, scale)
    photo, zoom = photos[0], math.ceil(scale)
    examples = load_database(database, exclude)
    fits = fit_people(photos, examples, landmarks=landmarks, box=box, face=face, fit=fit)
    people = [tuple(map(View.of, photos, each)) for each in fits]
    solved = [estimate(views, examples, method, **options) for views in people]

    def draw(estimates: Sequence[Estimate]) -> list[Face]:
        heads = [TexturedHead(examples, photos, *p) for p in zip(people, estimates, strict=True)]
        image = background(photo, scale, noise=estimates[0].degradation[0])
        for head in reversed(heads):  # The largest face lies on top.
            view = head.views[0]
            if method in PUBLISHED:
                layer = rendered(view, head.estimate.texture(), zoom)
            else:
                layer = reconciled(view, head.estimate, zoom)
            paste(image, layer, view.origin, scale)
        image = greyed(image) if photo.grey else image
        alpha = None if photo.alpha is None else enlarge(photo.opacities, scale).clip(0, 1)
        return [Face(image, photos, method, alpha, textured=head) for head in heads]

    return Face.drawn(draw, solved)
