"""Make an enlarged picture agree with the small image that it came from."""

import cv2
import numpy as np

from facetex.imaging.resample import enlarge

ROUNDS, RELAXATION = 3, 1.25


def reconcile(picture: np.ndarray, small: np.ndarray, usable: np.ndarray | float = 1) -> np.ndarray:
    """Iterative back-projection: a smooth change after which the box averages are ``small``.

    ``picture`` is a whole number of times as large. Only the ``usable`` pixels count.
    """
    zoom, weight = len(picture) / len(small), np.atleast_3d(usable).astype(np.float32)
    for _ in range(ROUNDS):
        miss = small - cv2.resize(picture, small.shape[1::-1], interpolation=cv2.INTER_AREA)
        picture = picture + enlarge(miss * weight * (RELAXATION if zoom > 1 else 1), zoom)
    return picture


def unobserved(change: np.ndarray, pixel: float) -> np.ndarray:
    """The part of a change to a picture that box averages of this size do not show."""
    size = _shrunk_size(change, pixel)
    for _ in range(ROUNDS if pixel > 1 else 1):
        seen = cv2.resize(change, size, interpolation=cv2.INTER_AREA)
        back = cv2.resize(seen, change.shape[1::-1], interpolation=cv2.INTER_CUBIC)
        change = change - (RELAXATION if pixel > 1 else 1) * back
    return change


def without_ringing(picture: np.ndarray, pixel: float, slack: np.ndarray) -> np.ndarray:
    """Kept within ``slack`` of the range of the box averages around, and with the same averages.

    An edge within that range can have no bright rim.
    """
    size, square = picture.shape[1::-1], np.ones((3, 3), np.uint8)
    small = cv2.resize(picture, _shrunk_size(picture, pixel), interpolation=cv2.INTER_AREA)
    low, high = (cv2.resize(bound(small, square), size) for bound in (cv2.erode, cv2.dilate))
    low, high = low - slack[..., None], high + slack[..., None]
    for _ in range(ROUNDS):
        picture = picture.clip(low, high)
        miss = small - cv2.resize(picture, small.shape[1::-1], interpolation=cv2.INTER_AREA)
        picture += cv2.resize(RELAXATION * miss, size, interpolation=cv2.INTER_CUBIC)
    return picture.clip(low, high, out=picture)


def _shrunk_size(picture: np.ndarray, pixel: float) -> list[int]:
    return [max(1, round(side / pixel)) for side in picture.shape[1::-1]]
