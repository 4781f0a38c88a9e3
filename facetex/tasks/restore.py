"""Restore a damaged photo: by the network and the patches, or by the keypoint paper."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.datasets.load import Subjects, load_database
from facetex.errors import InputError, NoFaceError, check_whole
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.imaging.denoise import without_grain
from facetex.imaging.resample import LUMINANCE
from facetex.imaging.similarity import Similarity
from facetex.inference.selection import check_weights
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, Photo, read_photo, write_image
from facetex.keypoints import paper
from facetex.keypoints.bank import EXAMPLES, Bank
from facetex.keypoints.matching import Matches, match_placed
from facetex.keypoints.store import MOST_EXAMPLES, load_bank
from facetex.keypoints.warp import SIZE
from facetex.occlusion.find import find_occlusion
from facetex.occlusion.people import find_people
from facetex.occlusion.sketch import blanked
from facetex.rendering.head import TexturedHead
from facetex.tasks.complete import checked_mask, uncovered
from facetex.tasks.result import Face

logger = logging.getLogger(__name__)

METHODS = ("default", "paper")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class RestoredFace(Face):
    """A `Face`, and the deviation of the ``noise`` that was removed from the whole photo."""

    noise: float
    match: Callable[[], Matches]

    @cached_property
    def matches(self) -> Matches:
        """The keypoint paper's matches on the input, in the photo's pixels."""
        return self.match()


def restore(
    image: ImageSource,
    database: Database | PathLike = "london",
    *,
    exclude: Subjects = (),
    method: str = "default",
    landmarks: Any = None,
    box: Any = None,
    face: int | str | None = None,
    fit: Fit | PathLike | None = None,
    network: PathLike | None = None,
    mask: ImageSource | None = None,
    segmenter: PathLike | None = None,
    save_mask: PathLike | None = None,
    examples: int = EXAMPLES,
    kappa: float | None = None,
    patch: int | None = None,
    seed: int = 0,
) -> RestoredFace:
    """The photo at its own size, less its grain and whatever damages or covers its face.

    Parameters
    ----------
    exclude : a subject, or several, to leave out of the database.
    method : "default" replaces only what is damaged; "paper" redraws the inner face as published.
    landmarks, box, face, fit, network : where the face is, as in `super_resolve`.
    mask : white where the photo is damaged; by default the network finds that.
    segmenter : other weights to find damage with, as in `complete`.
    save_mask : an image file for the pixels that were replaced.
    examples, seed : how many synthetic faces the keypoints are matched with, and which.
    kappa, patch : the paper method's κ for the shape, and the side n of its texture patches.

    Returns
    -------
    RestoredFace
        Its ``mask`` holds the pixels that were replaced.

    References
    ----------
    "Reconstructing a Whole Face Image from a Partially Damaged or Occluded Image by Multiple
    Matching", attributed to Hwang and Lee, 2007.
    """
    options, photo = _checked(method, kappa=kappa, patch=patch), read_photo(image)
    check_whole("examples", examples, 1, MOST_EXAMPLES)
    check_whole("seed", seed, 0)
    marked, subjects = checked_mask(mask, photo, save_mask), load_database(database, exclude)
    hole = np.zeros(photo.shape, bool) if marked is None else marked
    blank, bank = blanked(photo, hole), partial(load_bank, subjects, examples, seed)
    where = {"landmarks": landmarks, "box": box, "face": face, "fit": fit}
    if method == "paper":
        fits = [one.fitted(blank) for one in find_people(blank, subjects, marked, network, **where)]
        faces, noise = _redrawn(blank, hole, fits, subjects, bank(), options), 0.0
    else:
        clean, noise = _without_grain(blank, hole)
        segment = partial(find_occlusion, kinds=["covers"], weights=segmenter)
        faces = uncovered(clean, subjects, marked, segment, where, network, method, {}).people
        if not noise and marked is None and not np.any(faces[0].mask):
            message = (
                "%s: found no grain, damage or cover, and changed nothing; mark it with --mask"
            )
            logger.warning(message, photo.name)
    if save_mask is not None:
        write_image(save_mask, np.asarray(faces[0].mask))

    def restored(one: Face) -> RestoredFace:
        parts = {name: getattr(one, name) for name in ("picture", "opacity", "mask", "textured")}
        match = lambda: _matches(blank, hole, one.fit, bank())  # noqa: E731
        return RestoredFace(photos=(photo,), method=method, noise=noise, match=match, **parts)

    first, *others = map(restored, faces)
    return replace(first, others=tuple(others))


def _checked(method: str, **options: Any) -> dict[str, Any]:
    """The options that are not None, once the method is known to take them."""
    if method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
    given = {name: value for name, value in options.items() if value is not None}
    if given and method != "paper":
        raise InputError(f"{next(iter(given))} applies to method 'paper' only")
    check_weights(kappa=given.get("kappa", 0))
    check_whole("patch", given.get("patch", 1), 1, SIZE)
    return given


def _without_grain(photo: Photo, hole: np.ndarray) -> tuple[Photo, float]:
    pixels, noise = without_grain(_channels(photo.pixels, photo), (photo.opacities > 0.5) & ~hole)
    if not noise:
        return photo, 0.0
    planes = [pixels] if photo.alpha is None else [pixels, photo.opacities]
    return read_photo(np.dstack(planes), name=photo.name), noise


def _channels(pixels: np.ndarray, photo: Photo) -> np.ndarray:
    return pixels @ LUMINANCE[:, None] if photo.grey else pixels


def _crop(photo: Photo, hole: np.ndarray, fit: Fit) -> tuple[np.ndarray, np.ndarray, Similarity]:
    """A head's pixels ``(H, W, 1 or 3)``, which are usable, and their shift to the photo."""
    image, usable, origin = photo.crop(fit.window(0.1 * fit.width), hole)
    return _channels(image, photo), usable, Similarity(1, complex(*origin))


def _matches(photo: Photo, hole: np.ndarray, fit: Fit, bank: Bank) -> Matches:
    (image, usable, shift), reference = _crop(photo, hole, fit), bank.model.reference
    placement = reference.placement(shift.inverse(reference.shape_of(fit)))
    return match_placed(image, usable, bank, placement).moved(shift)


def _redrawn(
    photo: Photo, hole: np.ndarray, fits: list[Fit], database: Database, bank: Bank, options: dict
) -> list[Face]:
    """Each inner face as the paper rebuilds it. One with too few matches is left as it is."""
    pixels, replaced, done, errors = photo.pixels, np.zeros(photo.shape, bool), [], []
    for fit in fits:
        image, usable, shift = _crop(photo, hole, fit)
        matches = _matches(photo, hole, fit, bank).moved(shift.inverse)
        try:
            built = paper.reconstruct(image, bank.model, matches, usable=usable, **options)
        except NoFaceError as error:
            errors.append(f"{photo.name}: {error}")
            continue
        image, inside = paper.overlaid(image, bank.model, built.shape, built.texture)
        rows, columns = np.add(
            np.nonzero(inside), [[int(shift.shift.imag)], [int(shift.shift.real)]]
        )
        pixels[rows, columns], replaced[rows, columns] = image[inside], True
        done.append(fit)
    if not done:
        raise NoFaceError(errors[0])
    for reason in errors:
        logger.warning("%s; that face is left as it is", reason)
    whole = Photo(pixels, None if photo.alpha is None else photo.opacities, photo.grey, photo.name)
    heads = (TexturedHead(database, (whole,), (View.of(whole, fit),)) for fit in done)
    return [Face(pixels, (photo,), "paper", whole.alpha, replaced, textured=head) for head in heads]
