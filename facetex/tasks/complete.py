"""Texture completion (section 6.4): remove occlusion, fill a mask, or turn a face to the front."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.datasets.load import Subjects, load_database
from facetex.errors import InputError
from facetex.head.fit import Fit
from facetex.head.ibug import Landmark
from facetex.head.view import View
from facetex.imaging.strips import Lazy
from facetex.inference.estimate import Estimate
from facetex.inference.estimators import PUBLISHED, checked_options, estimate
from facetex.io.files import PathLike, check_output, check_suffix
from facetex.io.images import IMAGE_SUFFIXES, ImageSource, Photo, read_mask, read_photo, write_image
from facetex.networks.canvas import Placement
from facetex.occlusion.fill import blended, inpaint_face, with_mirrored_detail
from facetex.occlusion.find import checked_kinds, find_occlusion
from facetex.occlusion.misfit import outliers
from facetex.occlusion.people import Person, find_people
from facetex.occlusion.sketch import (
    blanked,
    distrusted,
    proposal_sigma,
    sketched,
    territory,
    write_pixels,
)
from facetex.rendering.compose import rendered
from facetex.rendering.head import TexturedHead
from facetex.tasks.reconstruct import reconstruct
from facetex.tasks.result import Change, Face
from facetex.threads import serial_blas

logger = logging.getLogger(__name__)

PAPER_SYMMETRY = 1.0
MARGIN = 3.0
"""Centimetres around the head within which a fill is blended."""
SHAVED_AREA = 2.0
"""Square centimetres below the nose from which a hole is filled by clean-shaven examples."""


def complete(
    image: ImageSource,
    database: Database | PathLike = "london",
    *,
    mask: ImageSource | None = None,
    remove: str | Iterable[str] | None = None,
    frontal: bool = False,
    exclude: Subjects = (),
    method: str = "default",
    landmarks: Any = None,
    box: Any = None,
    face: int | str | None = None,
    fit: Fit | PathLike | None = None,
    network: PathLike | None = None,
    segmenter: PathLike | None = None,
    save_mask: PathLike | None = None,
    **options: Any,
) -> Face:
    """Replace what covers a face, and leave every other pixel as it is.

    Parameters
    ----------
    image : a path or an array.
    mask : a path or an array of the photo's size, white where it is to be replaced; nothing under
        it is ever read. By default the network finds what to ``remove``.
    remove : some of "glasses", "covers" and "beard"; by default the first two.
    segmenter : other weights to find covers with, from ``facetex train --task segmenter``.
    save_mask : an image file for the pixels that were replaced.
    frontal : give the completed head seen from the front, instead of the photo.
    exclude : a subject, or several, to leave out of the database.
    method : "default", or as published: "paper" (normalised) and "paper-basic". These replace
        whatever the examples cannot explain, facial hair included.
    landmarks, box, face, fit, network : where the face is, as in `super_resolve`.
    options : the method's own: ``detail``, ``alpha``, ``iterations``, ``symmetry``, ``seed``...

    Returns
    -------
    Face
        Its ``mask`` holds the pixels that were replaced.

    References
    ----------
    Dessein et al., "Example-Based Modeling of Facial Texture from Deficient Data", ICCV 2015, §6.4.
    """
    options, kinds = checked_options(method, options), checked_kinds(remove)
    if remove is not None and (mask is not None or method in PUBLISHED):
        raise InputError("remove chooses what the network finds: give no mask or paper method")
    if frontal and face == "all":
        raise InputError("frontal shows one head: choose a face by its rank, not 'all'")
    photo = read_photo(image)
    hole, examples = checked_mask(mask, photo, save_mask), load_database(database, exclude)
    if method in PUBLISHED and examples.layout.symmetric:
        options.setdefault("symmetry", PAPER_SYMMETRY)
    where = {"landmarks": landmarks, "box": box, "face": face, "fit": fit}
    segment = partial(find_occlusion, kinds=kinds, weights=segmenter)
    result = uncovered(photo, examples, hole, segment, where, network, method, options)
    if save_mask is not None:
        write_image(save_mask, np.asarray(result.mask))
    if frontal:
        return _from_the_front(result, **options)
    if hole is None and not np.any(result.mask):
        message = "%s: found no %s, and changed nothing; mark what to replace with --mask"
        logger.warning(message, photo.name, " or ".join(kinds))
    return result


def checked_mask(
    mask: ImageSource | None, photo: Photo, output: PathLike | None
) -> np.ndarray | None:
    """A given mask as an array, unless it is inverted or the mask's ``output`` is unfit."""
    if output is not None:
        check_suffix(output, IMAGE_SUFFIXES)
        check_output(output, [photo.name, mask])
    if mask is None:
        return None
    hole = read_mask(mask, photo.shape)
    if np.r_[hole[0], hole[-1], hole[:, 0], hole[:, -1]].mean() > 0.75 and hole.mean() > 0.5:
        raise InputError(
            f"the mask covers {'the whole' if hole.all() else 'most of the'} photo; white is "
            "what gets replaced, so invert a mask that is black on white"
        )
    return hole


@serial_blas()
def uncovered(
    photo: Photo,
    database: Database,
    hole: np.ndarray | None,
    segment: Callable[[Photo, Placement], dict[str, np.ndarray]],
    where: dict[str, Any],
    network: PathLike | None,
    method: str,
    options: dict[str, Any],
) -> Face:
    """The stages of `complete` and `restore`: find the hole unless it is given, and fill it."""
    published = method in PUBLISHED
    people = find_people(
        photo if hole is None else blanked(photo, hole), database, hole, network, **where
    )
    if hole is None:
        hole = np.zeros(photo.shape, bool)
        for one in people:
            found = [_outliers(photo, one)] if published else segment(photo, one.head).values()
            hole |= np.any([*found], axis=0)
    blank, unknown = blanked(photo, hole), distrusted(hole, people[0].head.width)
    looks = [one.proposal(blank, unknown) for one in people] if hole.any() else []
    proposals = [] if published else looks
    sketch = sketched(blank, unknown, proposals)
    fits = [one.fitted_around(sketch, hole, look) for one, look in zip(people, looks, strict=False)]
    fits = fits or [one.fitted(blank) for one in people]
    views = [View.of(sketch, fit, hidden=unknown, margin=MARGIN * fit.camera.scale) for fit in fits]
    sigma = partial(proposal_sigma, hole, proposals) if proposals else None
    mirror = not published and options.get("symmetry") != 0

    def filled(rank: int, solved: Estimate) -> np.ndarray:
        view = views[rank]
        layer = rendered(view, solved.texture(), 1)
        colours = with_mirrored_detail(view, layer.colours) if mirror else layer.colours
        guide = inpaint_face(view, colours, layer.opacity, proposals[rank] if proposals else None)
        known = ~hole[view.window] & (view.usable | unknown[view.window])
        pixels = Photo(blank.samples[view.window]).pixels
        return blended(pixels, guide, known, layer.opacity > 0.5, view.fit.camera.scale)

    def draw(estimates: Sequence[Any]) -> list[Face]:
        whole = replace(blank, samples=blank.samples.copy())
        whole.samples[hole] = sketch.samples[hole]
        for rank, window in enumerate(view.window for view in views):
            own = hole[window] & territory([one.head for one in people], rank, window)
            if own.any():
                write_pixels(whole.samples[window], own, filled(rank, estimates[rank]))
        image = Lazy(whole.samples.shape, lambda top, end: Photo(whole.samples[top:end]).pixels)
        alpha = None if blank.alpha is None else blank.opacities
        heads = [
            TexturedHead(database, (whole,), (View.of(whole, fit),), its)
            for fit, its in zip(fits, estimates, strict=True)
        ]
        return [Face(image, (photo,), method, alpha, hole, textured=h, sigma=sigma) for h in heads]

    if not looks and method == "default":  # The heads are solved only if they are asked for.
        return Face.drawn(lambda _: draw([None] * len(views)), [])
    return Face.drawn(
        draw, [estimate([v], _examples(v, database), method, **options) for v in views]
    )


def _outliers(photo: Photo, person: Person) -> np.ndarray:
    view, mask = View.of(photo, person.fitted(photo)), np.zeros(photo.shape, bool)
    mask[view.window] = outliers(view, _clean_shaven(person.database))
    return mask


def _clean_shaven(database: Database) -> Database:
    """The subjects without facial hair; all of them, if each has some."""
    hairy = all(database.entries[column].facial_hair for column in database.active)
    return database if hairy else database.clean_shaven()


def _examples(view: View, database: Database) -> Database:
    """The subjects that fill this face's hole."""
    model = database.model
    lower = model.face & (model.rest[:, 1] < model.anchors[Landmark.NOSE_BASE, 1])
    area = view.paint(lower)[~view.usable].sum() / view.fit.camera.scale**2
    return _clean_shaven(database) if area > SHAVED_AREA else database


def _from_the_front(face: Face, **options: Any) -> Face:
    """The head that a completed photo gives. A change is made both to the fill and to the head."""

    def head_of(filled: Face) -> Face:
        head = reconstruct(
            filled.head.photos, face.database, method=face.method, fit=face.fit, **options
        )
        return replace(head, photos=face.photos, mask=face.mask)

    def redraw(change: Change) -> Face:
        again = head_of(face._changed(change)) if np.any(face.mask) else first
        return replace(again._changed(change), photos=face.photos, mask=face.mask, redraw=redraw)

    first = head_of(face)
    return replace(first, redraw=redraw)
