"""Restore a noisy or covered face by multiple SIFT matching: the keypoint paper."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.datasets.load import Subjects, load_database
from facetex.errors import InputError, NoFaceError, check_whole
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.imaging.denoise import denoised
from facetex.imaging.inpaint import inpaint
from facetex.imaging.resample import LUMINANCE
from facetex.imaging.similarity import Similarity
from facetex.inference.selection import check_weights
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, Photo, read_mask, read_photo
from facetex.keypoints import paper, repair
from facetex.keypoints.bank import EXAMPLES, Bank
from facetex.keypoints.matching import Matches, match_placed
from facetex.keypoints.seeding import ROUGH, detected_landmarks, refitted, searched, seeded_fits
from facetex.keypoints.store import load_bank
from facetex.keypoints.warp import SIZE
from facetex.rendering.head import TexturedHead
from facetex.tasks.result import Face

logger = logging.getLogger(__name__)

METHODS = ("default", "paper")
FEWEST_WEAK = 7
"""Matches of any strength that suffice on a face which the landmark network sees."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Restoration(Face):
    """A `Face` with the ``matches`` and the 2D ``shape`` behind it, in the photo's pixels.

    ``noise`` is the deviation of the noise that was removed from the whole photo.
    """

    matches: Matches
    shape: np.ndarray
    noise: float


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
    mask: ImageSource | None = None,
    examples: int = EXAMPLES,
    kappa: float | None = None,
    patch: int | None = None,
    seed: int = 0,
) -> Restoration:
    """The photo at its own size, with its face freed of noise and of whatever covers it.

    Parameters
    ----------
    exclude : a subject, or several, to leave out of the database.
    method : "default" replaces only what is damaged; "paper" redraws the inner face as published.
    landmarks, box, face, fit : where the face is, as in `super_resolve`.
    mask : white where the photo is damaged; by default that is found.
    examples, seed : how many synthetic faces are matched, and which.
    kappa, patch : the paper method's κ for the shape, and the side n of its texture patches.
    """
    options, photo = _checked(method, kappa=kappa, patch=patch), read_photo(image)
    marked = None if mask is None else read_mask(mask, photo.shape)
    database = load_database(database, exclude)
    bank = partial(load_bank, database, examples, seed)
    fits = seeded_fits(photo, database, bank, landmarks=landmarks, box=box, face=face, fit=fit)
    canvas = _Canvas.of(photo, marked)
    noise = canvas.denoise(fits[0]) if method == "default" else 0.0
    given = landmarks is not None or fit is not None
    redraw = (
        partial(_repaired, given=given) if method == "default" else partial(_redrawn, **options)
    )

    done, errors = [], []
    for one in fits:
        try:
            done.append(canvas.restore(one, bank(), redraw))
        except NoFaceError as error:
            errors.append(error)
    if not done:
        raise NoFaceError(f"{photo.name}: {errors[0]}")
    for reason in errors:
        logger.warning("%s: left a face as it is, since %s", photo.name, reason)
    if not (noise or canvas.replaced.any()):
        logger.warning("%s: no noise or cover was found; mark the damage with --mask", photo.name)

    restored = canvas.photo()
    first, *others = (
        Restoration(
            image=restored.samples,
            photos=(photo,),
            method=method,
            alpha=None if photo.alpha is None else photo.opacities,
            mask=canvas.replaced,
            textured=TexturedHead(database, (restored,), (View.of(restored, fitted),)),
            matches=matches,
            shape=shape,
            noise=noise,
        )
        for fitted, matches, shape in done
    )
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


@dataclass(frozen=True, eq=False)
class _Crop:
    """One head's ``image`` ``(H, W, 1 or 3)``, with what is known of it in its own pixels.

    Pixels are ``usable`` unless they are transparent, outside the photo or ``marked`` as damaged.
    """

    image: np.ndarray
    usable: np.ndarray
    marked: np.ndarray | None
    fit: Fit
    matches: Matches
    bank: Bank


Outcome = tuple[np.ndarray, np.ndarray, np.ndarray, Fit]
"""A crop's new pixels, which of them were replaced, its shape and its fit."""


def _redrawn(crop: _Crop, **options: Any) -> Outcome:
    model = crop.bank.model
    result = paper.reconstruct(crop.image, model, crop.matches, usable=crop.usable, **options)
    return *paper.overlaid(crop.image, model, result.shape, result.texture), result.shape, crop.fit


def _repaired(crop: _Crop, *, given: bool) -> Outcome:
    model, fit, holes = crop.bank.model, crop.fit, crop.marked
    shape = model.reference.shape_of(fit)
    if holes is None:
        holes = repair.damage_in(crop.image, crop.usable, model, shape)
    try:
        crop.matches.within(~holes).require_enough()
    except NoFaceError:
        # Beards, glasses and turns match only weakly. That is enough if the network sees a face.
        if not detected_landmarks(read_photo(crop.image), model.reference.landmarks(shape)):
            raise
        crop.matches.within(~holes).require_enough(FEWEST_WEAK, support=0)
    if not holes.any():
        return crop.image, holes, shape, fit
    fill = partial(repair.filled, crop.image, crop.usable, holes, model, seed=crop.bank.seed)
    if not given:
        shape = repair.shape_around(holes, model, crop.matches, shape)
        fit = refitted(read_photo(fill(shape)), model.reference, shape)
        shape = model.reference.shape_of(fit)
    return fill(shape), holes, shape, fit


@dataclass(frozen=True, eq=False)
class _Canvas:
    """The photo's ``pixels`` ``(H, W, 1 or 3)`` as they are restored, face by face, in place."""

    source: Photo
    pixels: np.ndarray
    opaque: np.ndarray
    marked: np.ndarray | None
    replaced: np.ndarray

    @classmethod
    def of(cls, photo: Photo, marked: np.ndarray | None) -> "_Canvas":
        pixels = photo.pixels @ LUMINANCE[:, None] if photo.grey else photo.pixels
        opaque = np.ones(photo.shape, bool)
        if photo.alpha is not None:
            opaque = photo.opacities > 0
            pixels = inpaint(pixels, ~opaque)
        return cls(photo, pixels, opaque, marked, np.zeros(photo.shape, bool))

    def photo(self) -> Photo:
        pixels = self.pixels.repeat(3, axis=2) if self.source.grey else self.pixels
        return replace(self.source, samples=pixels)

    def denoise(self, fit: Fit) -> float:
        """Measure the noise around a head, and remove it everywhere. Returns its deviation."""
        image, opaque = (_cut(plane, fit.window(margin=20)) for plane in (self.pixels, self.opaque))
        noise = repair.visible_noise(image, opaque)
        np.clip(denoised(self.pixels, noise), 0, 1, out=self.pixels)
        return noise

    def restore(
        self, fit: Fit, bank: Bank, redraw: Callable[[_Crop], Outcome]
    ) -> tuple[Fit, Matches, np.ndarray]:
        """Redraw one face. Returns its fit, matches and shape, in the photo's pixels."""
        if fit.landmark_sigma_cm >= ROUGH:
            with suppress(NoFaceError):
                fit = searched(self.photo(), bank, fit.window())
        window, reference = fit.window(margin=0.1 * fit.width), bank.model.reference
        image, usable = _cut(self.pixels, window), _cut(self.opaque, window)
        marked = None if self.marked is None else _cut(self.marked, window)
        usable, fit = usable if marked is None else usable & ~marked, fit.cropped(*window[:2])
        matches = match_placed(image, usable, bank, reference.placement(reference.shape_of(fit)))
        image, replaced, shape, fit = redraw(_Crop(image, usable, marked, fit, matches, bank))

        whole, part = _overlap(self.opaque.shape, window)
        np.copyto(self.pixels[whole], image[part], where=replaced[part][..., None])
        self.replaced[whole] |= replaced[part]
        back = Similarity(1, complex(*window[:2]))
        return fit.cropped(-window[0], -window[1]), matches.moved(back), back(shape)


def _overlap(shape: tuple[int, ...], window: tuple[int, ...]) -> tuple[Any, Any]:
    """What a window and an image share, as slices of the image and as slices of the window."""
    left, top = window[:2]
    x0, y0, x1, y1 = np.clip(window, 0, shape[1::-1] * 2)
    return np.s_[y0:y1, x0:x1], np.s_[y0 - top : y1 - top, x0 - left : x1 - left]


def _cut(plane: np.ndarray, window: tuple[int, ...]) -> np.ndarray:
    """A window of an image or a mask. Beyond its edge, an image runs on and a mask is false."""
    whole, (rows, columns) = _overlap(plane.shape, window)
    height, width = window[3] - window[1], window[2] - window[0]
    margins = (rows.start, height - rows.stop), (columns.start, width - columns.stop), (0, 0)
    return np.pad(plane[whole], margins[: plane.ndim], "constant" if plane.ndim == 2 else "edge")
