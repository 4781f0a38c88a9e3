"""Super-resolution (section 6.3): the network's picture, and the examples' texture on it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from facetex.errors import InputError
from facetex.fitting.faces import find_landmarks, restoration_at
from facetex.inference.estimate import Estimate
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, Photo, check_output_size, read_photos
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
    network: PathLike | None = None,
    **options: Any,
) -> Face:
    """Enlarge a photo ``scale`` times, with its face rebuilt.

    Parameters
    ----------
    images : a path or an array; or several views of one person, of which the first is enlarged.
    method : "default"; "network", which needs no database and makes no head; or as published,
        "paper" (normalised) and "paper-basic".
    exclude : a subject, or several, to leave out of the database.
    landmarks, box, face, fit : where the face is, if not the largest that is detected: points or
        a file of them; ``(x, y, width, height)``; a rank by size from 1, or "all"; a finished fit.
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
    photos = tuple(read_photos(images))
    check_output_size(photos[0].shape, scale)
    where = {"landmarks": landmarks, "box": box, "face": face, "network": network}
    if method != "network":
        return _with_examples(
            photos, database, exclude, scale, method, where | {"fit": fit}, options
        )
    if given := [name for name, value in (options | {"fit": fit}).items() if value is not None]:
        raise InputError(f"method network has no option {given[0]}")
    if len(photos) > 1:
        raise InputError("method network takes one photo; the default method joins several")
    photo, located = photos[0], find_landmarks(photos[0], **where)
    heads = [restoration_at(photo, seen, network) for seen in located]
    layers = [
        network_layer(photo, head, head.window, zoom_for(head.head.width, scale)) for head in heads
    ]
    face_of = _picture(photos, layers, scale, method, heads[0])
    first, *others = (face_of(points=head.points[POINTS]) for head in heads)
    return replace(first, others=tuple(others))


def _with_examples(
    photos: tuple[Photo, ...],
    database: Database | PathLike,
    exclude: Subjects,
    scale: float,
    method: str,
    where: dict[str, Any],
    options: dict[str, Any],
) -> Face:
    # The stages on the mesh need Numba, which is slow to import.
    from facetex.datasets.load import load_database
    from facetex.fitting.people import view_people
    from facetex.head.view import View
    from facetex.inference.estimators import PUBLISHED, checked_options, estimate
    from facetex.rendering.blend import detailed, weighed
    from facetex.rendering.compose import rendered
    from facetex.rendering.head import TexturedHead

    photo, options, published = photos[0], checked_options(method, options), method in PUBLISHED
    examples = load_database(database, exclude)
    people = view_people(photos, examples, any_profile=True, **where)
    if published:  # The paper's methods see the pixels as they are.
        people = [
            tuple(View.of(p, v.in_photo(v.fit)) for p, v in zip(photos, views, strict=True))
            for views in people
        ]
    solved = [estimate(views, examples, method, **options) for views in people]

    def least_error(views: Sequence[View], estimate: Estimate) -> Layer:
        view, zoom = views[0], zoom_for(views[0].fit.width, scale)
        if view.restoration is None:
            return rendered(view, estimate.texture(), zoom)
        return weighed(network_layer(photo, view.restoration, view.box, zoom), view, estimate)

    smooth = list(map(least_error, people, solved))
    found = people[0][0].restoration

    def draw(estimates: Sequence[Estimate]) -> list[Face]:
        layers = list(map(detailed, smooth, (views[0] for views in people), estimates))
        face_of = _picture(photos, layers, scale, method, found, known=solved[0].misfit is not None)
        heads = map(partial(TexturedHead, examples, photos), people, estimates)
        return [face_of(textured=head) for head in heads]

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
