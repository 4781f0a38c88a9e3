"""Several views, one head (section 6.2): one shape and one ear-to-ear texture explain them all."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.database.sampling import backdrop_colours, bare
from facetex.datasets.load import Subjects, load_database
from facetex.errors import InputError
from facetex.fitting.footage import view_footage
from facetex.head.fit import Fit
from facetex.head.view import GRID_WIDTH, OWN_PIXELS_WIDTH, View
from facetex.inference.all_round import lit_all_round
from facetex.inference.estimate import Estimate
from facetex.inference.estimators import PUBLISHED, checked_options, estimate
from facetex.inference.symmetry import can_mirror, evenly_lit, is_turned, mirrored, near_side
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, Photo
from facetex.io.video import Frames, read_footage
from facetex.occlusion.find import foreign
from facetex.rendering.blend import detailed
from facetex.rendering.frames import Joined, join
from facetex.rendering.head import TexturedHead, pictured
from facetex.tasks.result import Face
from facetex.threads import serial_blas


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
    frames: Frames = None,
    network: PathLike | None = None,
    **options: Any,
) -> Face:
    """A textured head from views of one person, each with its own pose, size and colour cast.

    Sharp views keep their own pixels, a small face is enlarged, and the database supplies the rest.
    The result's picture is the head from the front, in the first view's colours. A photo that
    cannot be fitted is named in a warning and left out.

    Parameters
    ----------
    images : paths or arrays, or one of them; or the path of a video clip.
    exclude : a subject, or several, to leave out of the database.
    method : "default", or as published: "paper" (normalised) and "paper-basic".
    landmarks, box, face, fit : where the face is, as in `super_resolve`; an item for each image.
    frames, network : as in `super_resolve`.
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
    options, (footage, _) = checked_options(method, options), read_footage(images, frames)
    examples, published = load_database(database, exclude), method in PUBLISHED
    where = {"landmarks": landmarks, "box": box, "face": face, "fit": fit, "network": network}
    photos, (views, *_) = view_footage(footage, examples, **where)
    if published or all(view.fit.source != "tracked" for view in views):
        raw = [_raw(*shot, published) for shot in zip(photos, views, strict=True)]
        lone = len(raw) == 1 and is_turned(raw[0]) and not published
        if mirror := lone and can_mirror(raw[0], options.get("symmetry")):
            raw = [near_side(evenly_lit(raw[0], examples))]
        joined = Joined.apart(photos, raw)
        order = sorted(range(len(raw)), key=lambda index: -raw[index].fit.camera.frontality)
        found = None if published else views[order[0]].restoration
        front = Joined.apart([photos[order[0]]], [replace(raw[order[0]], restoration=found)])
    else:
        front = joined = join(photos, views, examples, network)
        mirror, order = False, list(range(len(joined.keys)))
    own = [photo for index, photo in enumerate(joined.photos) if not index or joined.key(index)]
    skin = [bare(joined.keys[key], backdrop_colours(own[key].samples)) for key in order]
    solved, first = estimate(skin, examples, method, **options), front.keys[0]
    small = first.restoration is not None and first.fit.width < OWN_PIXELS_WIDTH
    smooth = front.least_error(solved, GRID_WIDTH / views[order[0]].fit.width) if small else None

    def finish(solved: Estimate, view: int) -> np.ndarray:
        if mirror:
            return mirrored(solved.texture(), skin[0])
        texture = lit_all_round(solved, skin, order.index(joined.key(view)))
        if smooth is None:
            return texture
        return pictured(texture, solved, first, detailed(smooth, first, solved))

    def draw(estimates: Sequence[Estimate]) -> list[Face]:
        (solved,) = estimates
        head = TexturedHead(examples, joined.photos, joined.views, solved, partial(finish, solved))
        return [Face(head.render(), head.photos, method, frontal=True, textured=head)]

    return Face.drawn(draw, [solved])


def _raw(photo: Photo, view: View, published: bool) -> View:
    """The photo's own pixels; less what covers the head, unless the method is as published."""
    fit = view.in_photo(view.fit)
    return View.of(photo, fit, hidden=None if published else foreign(photo, fit))
