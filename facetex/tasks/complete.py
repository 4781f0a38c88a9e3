"""Texture completion (section 6.4): remove occlusion, fill a mask, or turn a face to the front."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.datasets.load import Subjects, load_database
from facetex.errors import InputError
from facetex.fitting.faces import find_landmarks
from facetex.fitting.people import BOX_SIGMA_CM, align_coarse_to_fine, fit_people
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.imaging.masks import dilate, opened
from facetex.inference.estimate import Estimate
from facetex.inference.estimators import PUBLISHED, checked_options, estimate
from facetex.inference.symmetry import can_mirror, evenly_lit, is_turned, mirrored, near_side
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, Photo, read_mask, read_photo
from facetex.occlusion.covered import THIN, blanked, fit_around, rough_fit
from facetex.occlusion.facial_hair import beard_zone
from facetex.occlusion.fill import inpaint_face, wide_view
from facetex.occlusion.find import LEAST_WIDTH, find_occlusion
from facetex.rendering.head import TexturedHead
from facetex.tasks.result import Face
from facetex.threads import serial_blas

logger = logging.getLogger(__name__)

PAPER_SYMMETRY = 1.0
SHADOW = 0.6
"""Centimetres around a found moustache or cover that say little about the colour under it."""
SHAVED_AREA = 2.0
"""Square centimetres of the upper lip, chin and jaw from which a hole is filled clean-shaven."""


@serial_blas()
def complete(
    image: ImageSource,
    database: Database | PathLike = "london",
    *,
    mask: ImageSource | None = None,
    frontal: bool = False,
    exclude: Subjects = (),
    method: str = "default",
    landmarks: Any = None,
    box: Any = None,
    face: int | str | None = None,
    fit: Fit | PathLike | None = None,
    **options: Any,
) -> Face:
    """Replace what covers a face, and leave every other pixel as it is.

    The result's ``mask`` holds the pixels that were replaced.

    Parameters
    ----------
    image : a path or an array.
    mask : a path or an array of the photo's size, white where it is to be replaced; nothing under
        it is ever read. By default glasses, facial hair and solid covers are looked for.
    frontal : give the completed head seen from the front, instead of the photo. Facial hair is
        then part of the head, and stays unless it is masked.
    exclude : a subject, or several, to leave out of the database.
    method : "default", or as published: "paper" (normalised) and "paper-basic".
    landmarks, box, face, fit : where the face is, as in `super_resolve`.
    options : the method's own: ``detail``, ``alpha``, ``iterations``, ``symmetry``, ``seed``...
    """
    options, photo = checked_options(method, options), read_photo(image)
    if frontal and face == "all":
        raise InputError("frontal shows one head: choose a face by its rank, not 'all'")
    hidden = None if mask is None else read_mask(mask, photo.shape)
    if hidden is not None and hidden.all():
        raise InputError("the mask covers the whole photo; white is what gets replaced")
    examples, published = load_database(database, exclude), method in PUBLISHED
    if published and examples.layout.symmetric:
        options.setdefault("symmetry", PAPER_SYMMETRY)
    where = {"landmarks": landmarks, "box": box, "face": face}
    blank, hole, fits = _located(photo, hidden, examples, fit, where, shave=not frontal)

    views = [wide_view(blank, each, hole) for each in fits]
    symmetry = 0 if published else options.get("symmetry")
    if turned := frontal and is_turned(views[0]) and can_mirror(views[0], symmetry):
        views = [evenly_lit(views[0], examples)]
    trusted = views if mask is not None else list(map(_clear_of_shadows, views))
    if turned:
        views, trusted = [near_side(views[0])], [near_side(trusted[0])]
    solved = [estimate([v], _examples(v, hole, examples), method, **options) for v in trusted]

    def finish(view: View, solved: Estimate, _: int) -> np.ndarray:
        texture = solved.texture()
        return mirrored(texture, view, turned=turned) if can_mirror(view, symmetry) else texture

    def draw(estimates: Sequence[Estimate]) -> list[Face]:
        heads = [
            TexturedHead(examples, (blank,), (view,), its, partial(finish, view, its))
            for view, its in zip(views, estimates, strict=True)
        ]
        image = heads[0].render() if frontal else _inpainted(blank, hole, heads)
        alpha = None if frontal or blank.alpha is None else blank.opacities
        return [Face(image, (photo,), method, alpha, hole, frontal, head) for head in heads]

    return Face.drawn(draw, solved)


def _located(
    photo: Photo,
    hidden: np.ndarray | None,
    database: Database,
    fit: Any,
    where: dict[str, Any],
    *,
    shave: bool,
) -> tuple[Photo, np.ndarray, list[Fit]]:
    """The blanked photo, the mask, found if none is given, and a fit for each chosen face."""
    given, source = hidden is not None, photo if hidden is None else blanked(photo, hidden)
    fits = (
        [] if fit is None else [one for (one,) in fit_people([photo], database, fit=fit, **where)]
    )
    located = [] if fits else find_landmarks(source, database.model, **where)
    if hidden is None:
        hidden, shaven = np.zeros(photo.shape, bool), _clean_shaven(database)
        for first in fits or [rough_fit(photo, database, seen) for seen in located]:
            if first.landmark_sigma_cm > BOX_SIGMA_CM and first.width >= LEAST_WIDTH:
                logger.warning("From a box, occlusion may be misjudged: give --mask or --landmarks")
            view = wide_view(photo, align_coarse_to_fine(photo, first, database))
            hidden[view.window] |= find_occlusion(view, shaven, shave=shave)
        source = blanked(photo, hidden)
    fits = fits or [fit_around(source, hidden, database, seen, exact=given) for seen in located]
    return source, hidden, fits


def _clear_of_shadows(view: View) -> View:
    """The view less the skin around solid occlusion, which lies in its shadow."""
    scale = view.fit.camera.scale
    shaded = dilate(opened(~view.usable, THIN * scale), SHADOW * scale)
    return replace(view, usable=view.usable & ~shaded)


def _clean_shaven(database: Database) -> Database:
    """The subjects without facial hair; all of them, if each has some."""
    if all(database.entries[column].facial_hair for column in database.active):
        logger.warning(
            "Every subject of %s has facial hair, so it cannot be removed", database.name
        )
        return database
    return database.clean_shaven()


def _examples(view: View, hidden: np.ndarray, database: Database) -> Database:
    """The subjects that fill this face's hole."""
    model = database.model
    area = view.paint(beard_zone(model) & model.face)[hidden[view.window]].sum()
    return _clean_shaven(database) if area > SHAVED_AREA * view.fit.camera.scale**2 else database


def _inpainted(blank: Photo, hidden: np.ndarray, heads: Sequence[TexturedHead]) -> np.ndarray:
    """The photo with its hole filled around each head; no head draws over an earlier one."""
    canvas, hole = blank.pixels, hidden.copy()
    for head in heads:
        (view,) = head.views
        if (part := hole[view.window]).any():
            canvas[view.window][part] = inpaint_face(view, head.estimated(), part)[part]
            part &= view.paint(np.ones(len(view.fit.vertices))) == 0
    return canvas
