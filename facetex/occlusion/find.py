"""Find what covers or damages a face, from the network's segmentation."""

from collections.abc import Collection, Iterable

import cv2
import numpy as np
from scipy import ndimage
from scipy.special import expit, logit

from facetex.database.sampling import beyond_jaw
from facetex.errors import InputError
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.imaging.masks import closed, dilate, joined
from facetex.io.files import PathLike
from facetex.io.images import Photo
from facetex.networks.canvas import Placement
from facetex.networks.restorer import Restoration, segmenter

KINDS = {"glasses": ("glasses", "lenses"), "covers": ("cover", "scratch"), "beard": ("beard",)}
"""What can be removed, and the network's classes that make up each."""
USUAL = ("glasses", "covers")
PRESENT = {"glasses": (0.7, 0.006), "covers": (0.8, 0.006), "beard": (0.8, 0.01)}
"""A kind is there if it has this probability over this area of the face, in squared widths."""
SEED, LIKELY = 0.5, 0.25
"""Hysteresis: the likely pixels count if they join a seed. What is left shows badly."""
BINS, MOST_EVIDENCE = 24, 6.0
"""The colour histograms' bins along each axis, and the log odds that a colour can add."""
REACH = 0.22
"""Face widths beyond the face's outline at which the head ends."""
LEAST_WIDTH = 24


def checked_kinds(remove: str | Iterable[str] | None) -> tuple[str, ...]:
    """Some of `KINDS`, from their names or from one string of them with commas.

    >>> checked_kinds("Glasses, beard")
    ('glasses', 'beard')
    """
    if remove is None:
        return USUAL
    text = ",".join(map(str, remove)) if isinstance(remove, list | tuple | set) else str(remove)
    kinds = tuple(text.lower().replace(",", " ").split())
    if not kinds or not KINDS.keys() >= set(kinds):
        raise InputError(f"remove must be some of {', '.join(KINDS)}, not {remove!r}")
    return kinds


def find_occlusion(
    photo: Photo, head: Placement, kinds: Collection[str] = USUAL, weights: PathLike | None = None
) -> dict[str, np.ndarray]:
    """The ``(H, W)`` mask of each of these `KINDS` that is on a head; the absent are left out.

    ``weights`` names another segmenter than the shipped one.
    """
    if head.width < LEAST_WIDTH:
        return {}
    seen = segmenter(weights).run(photo, head)
    return {kind: _outlined(photo, seen, kind) for kind in kinds if _is_present(seen, kind)}


def foreign(photo: Photo, fit: Fit) -> np.ndarray:
    """The pixels that must stay out of a head's texture. Shape ``(H, W)``.

    They are its covers, and the collar or backdrop that shows where a frontal fit has the jaw.
    """
    mask = np.zeros(photo.shape, bool)
    if fit.width < LEAST_WIDTH:
        return mask
    seen = segmenter().run(photo, fit.placement, mirrored=False)
    view = View.of(photo, fit)
    if _is_present(seen, "covers"):
        mask[view.window] = dilate(_outlined(photo, seen, "covers")[view.window], fit.width / 64)
    mask[view.window] |= beyond_jaw(view, seen)
    return mask


def head_window(
    seen: Restoration, shape: tuple[int, ...]
) -> tuple[tuple[slice, slice], tuple[int, int]]:
    """The rows and columns of a photo that lie under a head's canvas, and their first x and y."""
    left, top, right, bottom = np.clip(seen.window, 0, shape[1::-1] * 2).tolist()
    return np.s_[top:bottom, left:right], (left, top)


def _is_present(seen: Restoration, kind: str) -> bool:
    least, area = PRESENT[kind]
    sure = _probability(seen, kind) * seen.canvas.oval > least
    return sure.sum() > area * seen.canvas.face_width**2


def _probability(seen: Restoration, kind: str) -> np.ndarray:
    return np.sum([seen.masks[name] for name in KINDS[kind]], axis=0)


def _outlined(photo: Photo, seen: Restoration, kind: str) -> np.ndarray:
    """One kind's pixels in the photo, followed over the head."""
    whole, (window, origin) = np.zeros(photo.shape, bool), head_window(seen, photo.shape)
    near = dilate(seen.canvas.oval > 0, REACH * seen.canvas.face_width)
    maps = np.dstack([_probability(seen, kind), np.pad(near[1:-1, 1:-1], 1)])
    probability, inside = cv2.split(seen.onto(maps, whole[window].shape, origin))
    head, pixel = inside > 0.5, seen.head.width / seen.canvas.face_width
    seeds, probability = head & (probability > SEED), probability * head
    if kind == "covers":
        rows, columns = window
        shown = head & (photo.opacity(*origin, columns.stop, rows.stop) > 0.5)
        pixels = Photo(photo.samples[window]).pixels
        probability[shown] = _by_colour(probability[shown], pixels[shown])
    mask = joined(closed(probability > LIKELY, 1.5 * pixel), seeds)
    whole[window] = dilate(mask, pixel) if kind == "glasses" else mask  # Frames have halos.
    return whole


def _by_colour(probability: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """Pixels' probabilities, given the colour histograms of the cover and of the rest.

    As in GrabCut, the two are estimated in turns. A cover then ends where its colours do.
    """
    shape, prior = (BINS,) * 3, logit(probability.clip(0.002, 0.999))
    levels = np.rint(colours.clip(0, 1) * (BINS - 1)).astype(int)
    cell = np.ravel_multi_index(tuple(levels.T), shape)
    for _ in range(2):
        cover, rest = (
            np.bincount(cell, share * (share > 0.5), BINS**3).reshape(shape) / (share.sum() + 1)
            for share in (probability, 1 - probability)
        )
        cover, rest = (ndimage.gaussian_filter(counts, 0.6) + 1e-6 for counts in (cover, rest))
        evidence = np.log(cover / rest).clip(-MOST_EVIDENCE, MOST_EVIDENCE)
        probability = expit(prior + evidence.ravel()[cell])
    return probability
