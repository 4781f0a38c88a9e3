"""Find what covers or damages a face, from the network's segmentation."""

from collections.abc import Collection, Iterable

import cv2
import numpy as np

from facetex.errors import InputError
from facetex.imaging.masks import dilate, joined
from facetex.io.images import Photo
from facetex.networks.canvas import POINTS
from facetex.networks.restorer import Restoration, Restorer

KINDS = {"glasses": ("glasses", "lenses"), "covers": ("cover", "scratch"), "beard": ("beard",)}
"""What can be removed, and the network's classes that make up each."""
USUAL = ("glasses", "covers")
SURE, LIKELY = 0.8, 0.35
"""Hysteresis: a region of likely pixels counts if it holds a sure one."""
LEAST_AREA = {"glasses": 0.006, "lenses": 0.02, "cover": 0.003, "scratch": 0.001, "beard": 0.02}
"""In squared face widths, the sure pixels without which a class is absent."""
REACH = 0.22
"""Face widths beyond the face's outline at which the head ends."""
LEAST_WIDTH = 16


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
    photo: Photo, seen: Restoration, network: Restorer, kinds: Collection[str] = USUAL
) -> dict[str, np.ndarray]:
    """The ``(H, W)`` mask of each of these `KINDS` on a head that the network has seen.

    A kind that is absent is left out.
    """
    found = {kind: [name for name in KINDS[kind] if _is_present(seen, name)] for kind in kinds}
    if seen.head.width < LEAST_WIDTH or not any(found.values()):
        return {}
    fine, masks = network.finest(photo, seen), {}
    window, origin = head_window(fine, photo.shape)
    for kind, names in found.items():
        if names:
            mask = masks[kind] = np.zeros(photo.shape, bool)
            for name in names:
                probability = sum(
                    look.onto(_probability(look, name), mask[window].shape, origin) / 2
                    for look in (seen, fine)
                )
                mask[window] |= joined(probability > LIKELY, probability > (SURE + LIKELY) / 2)
    return masks


def head_window(
    seen: Restoration, shape: tuple[int, ...]
) -> tuple[tuple[slice, slice], tuple[int, int]]:
    """The rows and columns of a photo that lie under a head's canvas, and their first x and y."""
    left, top, right, bottom = np.clip(seen.window, 0, shape[1::-1] * 2).tolist()
    return np.s_[top:bottom, left:right], (left, top)


def _is_present(seen: Restoration, name: str) -> bool:
    return (_probability(seen, name) > SURE).sum() > LEAST_AREA[name] * seen.canvas.face_width**2


def _probability(seen: Restoration, name: str) -> np.ndarray:
    """One class's map on the canvas, zero beyond the head."""
    points = (seen.points[POINTS] @ (1, 1j) - seen.head.centre) / seen.head.across
    points = points * seen.canvas.face_width + seen.canvas.middle
    hull = cv2.convexHull(np.column_stack([points.real, points.imag]).astype(np.int32))
    face = cv2.fillConvexPoly(np.zeros(seen.canvas.shape, np.uint8), hull, 1)
    return seen.masks[name] * dilate(face > 0, REACH * seen.canvas.face_width)
