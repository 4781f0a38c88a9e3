"""Super-resolution (section 6.3): the network's picture, and the examples' texture on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from facetex.errors import InputError
from facetex.fitting.faces import find_landmarks, restoration_at
from facetex.inference.estimate import Estimate
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, Photo, check_output_size
from facetex.io.video import Clip, Frames, read_footage
from facetex.networks.canvas import POINTS
from facetex.networks.restorer import Restoration
from facetex.rendering.layers import (
    Layer,
    composed,
    composed_alpha,
    composed_sigma,
    finished,
    network_layer,
    photo_noise,
    unpixelated,
    zoom_for,
)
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
    frames: Frames = None,
    network: PathLike | None = None,
    **options: Any,
) -> Face:
    """Enlarge a photo ``scale`` times, with its face rebuilt.

    Parameters
    ----------
    images : a path or an array; or several views of one person, of which the first is enlarged;
        or the path of a video clip, of which the first frame with a face is.
    method : "default"; "network", which needs no database and makes no head; or as published,
        "paper" (normalised) and "paper-basic".
    exclude : a subject, or several, to leave out of the database.
    landmarks, box, face, fit : where the face is, if not the largest that is detected: points or
        a file of them; ``(x, y, width, height)``; a rank by size from 1, or "all"; a finished fit.
    frames : the part of a clip to use, as "10:40", a slice or a pair; counted from 0.
    network : other weights than the shipped ones, from `facetex train`.
    options : the method's own: ``detail``, ``alpha``, ``iterations``, ``symmetry``, ``seed``...

    Returns
    -------
    Face
        Its ``image`` is the whole photo, enlarged.

    References
    ----------
    Dessein et al., "Example-Based Modeling of Facial Texture from Deficient Data", ICCV 2015, §6.3.
    """
    footage, photo = read_footage(images, frames)
    check_output_size(photo.shape, scale)
    where = {"landmarks": landmarks, "box": box, "face": face, "network": network}
    if method != "network":
        return _with_examples(
            footage, database, exclude, scale, method, where | {"fit": fit}, options
        )
    if given := [name for name, value in (options | {"fit": fit}).items() if value is not None]:
        raise InputError(f"method network has no option {given[0]}")
    if isinstance(footage, Clip) or len(footage) > 1:
        raise InputError("method network takes one photo; the default method joins several")
    located = find_landmarks(photo, **where)
    heads = [restoration_at(photo, seen, network) for seen in located]
    layers = [
        network_layer(photo, head, head.window, zoom_for(head.head.width, scale)) for head in heads
    ]
    face_of = _picture((photo,), layers, scale, method, heads[0])
    first, *others = (face_of(points=head.points[POINTS]) for head in heads)
    return replace(first, others=tuple(others))


def _with_examples(
    footage: Clip | list[Photo],
    database: Database | PathLike,
    exclude: Subjects,
    scale: float,
    method: str,
    where: dict[str, Any],
    options: dict[str, Any],
) -> Face:
    # The stages on the mesh need Numba, which is slow to import.
    from facetex.database.sampling import unclothed
    from facetex.datasets.load import load_database
    from facetex.fitting.footage import view_footage
    from facetex.head.view import View
    from facetex.inference.estimators import PUBLISHED, checked_options, estimate
    from facetex.rendering.blend import detailed
    from facetex.rendering.frames import Joined, join
    from facetex.rendering.head import TexturedHead, pictured

    options, examples = checked_options(method, options), load_database(database, exclude)
    cleaned = method not in PUBLISHED
    photos, seen = view_footage(footage, examples, enlarging=True, cleaned=cleaned, **where)

    def gathered(views: Sequence[View]) -> Joined:
        if cleaned:
            return join(photos, views, examples, where["network"])
        fits = (view.in_photo(view.fit) for view in views)  # The paper sees the pixels as they are.
        return Joined.apart(photos, list(map(View.of, photos, fits, strict=True)))

    people = list(map(gathered, seen))
    shown = [list(map(unclothed, one.keys)) if cleaned else one.keys for one in people]
    solved = [estimate(views, examples, method, **options) for views in shown]
    smooth = [person.least_error(its, scale) for person, its in zip(people, solved, strict=True)]
    found, known = people[0].views[0].restoration, solved[0].misfit is not None

    def head(person: Joined, estimate: Estimate, layer: Layer) -> TexturedHead:
        def texture(view: int) -> np.ndarray:
            return pictured(estimate.texture(person.key(view)), estimate, person.keys[0], layer)

        return TexturedHead(examples, person.photos, person.views, estimate, texture)

    def draw(estimates: Sequence[Estimate]) -> list[Face]:
        layers = [
            detailed(layer, person.keys[0], estimate)
            for person, layer, estimate in zip(people, smooth, estimates, strict=True)
        ]
        placed = list(map(Joined.placed, people, layers, strict=True))
        face_of = _picture(people[0].photos, placed, scale, method, found, known=known)
        return [
            face_of(textured=each) for each in map(head, people, estimates, layers, strict=True)
        ]

    return Face.drawn(draw, solved)


def _picture(
    photos: tuple[Photo, ...],
    layers: Sequence[Layer],
    scale: float,
    method: str,
    found: Restoration | None,
    *,
    known: bool = True,
) -> Callable[..., Face]:
    """What all the people in a photo share: the picture, and its error if that is ``known``."""
    photo = photos[0]
    layers = [finished(layer, found.pixel) for layer in layers] if found else layers
    layers = [*sorted(layers, key=lambda layer: layer.depth), *unpixelated(photo, found)]
    image = composed(photo, layers, scale, photo_noise(photo, found) if found else 0)
    alpha = composed_alpha(photo, scale)
    sigma = partial(composed_sigma, image, layers, scale) if known else None
    return partial(Face, image, photos, method, alpha, sigma=sigma)
