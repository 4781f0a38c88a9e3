"""Find what covers or damages a face, from the network's segmentation."""

from collections.abc import Collection, Iterable

import numpy as np

from facetex.errors import InputError
from facetex.head.fit import Fit
from facetex.head.ibug import Landmark
from facetex.head.view import View
from facetex.imaging.masks import closed, dilate, joined
from facetex.io.files import PathLike
from facetex.io.images import Photo
from facetex.networks.canvas import Placement
from facetex.networks.restorer import Restoration, segmenter

KINDS = {"glasses": ("glasses", "lenses"), "covers": ("cover", "scratch"), "beard": ("beard",)}
"""What can be removed, and the network's classes that make up each."""
USUAL = ("glasses", "covers")
PRESENT = {"glasses": (0.7, 0.006), "covers": (0.9, 0.002), "beard": (0.5, 0.01)}
"""A kind is there if it has this probability over this area of the face, in squared widths."""
LIKELY = 0.2
"""Hysteresis: the pixels above this count too, if they join those. What is left shows badly."""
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
    masks = {kind: _on_canvas(seen, kind) for kind in kinds}
    return {kind: _in_photo(seen, mask, photo.shape) for kind, mask in masks.items() if mask.any()}


def foreign(photo: Photo, fit: Fit) -> np.ndarray:
    """The pixels that must stay out of a head's texture. Shape ``(H, W)``.

    They are its covers, and the collar or backdrop that shows where a frontal fit has the jaw.
    """
    if fit.width < LEAST_WIDTH:
        return np.zeros(photo.shape, bool)
    seen = segmenter().run(photo, fit.placement, mirrored=False)
    mask = _in_photo(seen, dilate(_on_canvas(seen, "covers"), 2), photo.shape)
    view = View.of(photo, fit)
    mask[view.window] |= beyond_jaw(view, seen)
    return mask


def beyond_jaw(view: View, seen: Restoration | None) -> np.ndarray:
    """The pixels of a frontal view in which the fit has the jaw, and the network sees no face."""
    model = view.fit.model
    if seen is None or view.fit.camera.squareness <= 0.5:
        return np.zeros_like(view.usable)
    jaw = view.paint(model.face & (model.rest[:, 1] < model.anchors[Landmark.UPPER_LIP, 1]))
    own = seen.onto(seen.masks["face"] + seen.masks["beard"], jaw.shape, view.origin)
    return (jaw > 0) & (own < LIKELY)


def head_window(
    seen: Restoration, shape: tuple[int, ...]
) -> tuple[tuple[slice, slice], tuple[int, int]]:
    """The rows and columns of a photo that lie under a head's canvas, and their first x and y."""
    left, top, right, bottom = np.clip(seen.window, 0, shape[1::-1] * 2).tolist()
    return np.s_[top:bottom, left:right], (left, top)


def _on_canvas(seen: Restoration, kind: str) -> np.ndarray:
    """One kind's pixels. It must show on the face itself, and is then followed over the head."""
    width, face = seen.canvas.face_width, seen.canvas.oval > 0
    probability = sum(seen.masks[name] for name in KINDS[kind]) * dilate(face, REACH * width)
    least, area = PRESENT[kind]
    if (sure := face & (probability > least)).sum() < area * width**2:
        return np.zeros_like(sure)
    mask = joined(closed(probability > LIKELY, 2), sure)
    return dilate(mask, 1) if kind == "glasses" else mask  # Frames have shadows and halos.


def _in_photo(seen: Restoration, mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    whole, (window, origin) = np.zeros(shape, bool), head_window(seen, shape)
    whole[window] = (
        seen.onto(np.pad(mask[1:-1, 1:-1], 1).astype("f4"), whole[window].shape, origin) > 0.4
    )
    return whole
