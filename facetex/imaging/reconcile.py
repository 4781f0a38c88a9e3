"""Make an enlarged picture agree with the small image that it came from."""

import cv2
import numpy as np

ROUNDS, RELAXATION = 3, 1.25


def reconcile(picture: np.ndarray, small: np.ndarray, usable: np.ndarray | float = 1) -> np.ndarray:
    """Iterative back-projection: a smooth change after which the box averages are ``small``.

    Only the ``usable`` pixels count.
    """
    for _ in range(ROUNDS):
        picture = _back_projected(picture, small, np.asarray(usable, np.float32)[..., None])
    return picture


def unobserved(change: np.ndarray, pixel: float) -> np.ndarray:
    """The part of a change to a picture that box averages of this size do not show."""
    return reconcile(change, 0 * _averages(change, pixel))


def without_ringing(picture: np.ndarray, pixel: float, slack: np.ndarray) -> np.ndarray:
    """Kept within ``slack`` of the range of the box averages around, and with the same averages.

    An edge within that range can have no bright rim.
    """
    size, square = picture.shape[1::-1], np.ones((3, 3), np.uint8)
    small = _averages(picture, pixel)
    low, high = (cv2.resize(bound(small, square), size) for bound in (cv2.erode, cv2.dilate))
    low, high = low - slack[..., None], high + slack[..., None]
    for _ in range(ROUNDS):
        picture = _back_projected(picture.clip(low, high), small)
    return picture.clip(low, high, out=picture)


def _back_projected(
    picture: np.ndarray, small: np.ndarray, weight: np.ndarray | float = 1
) -> np.ndarray:
    miss = small - cv2.resize(picture, small.shape[1::-1], interpolation=cv2.INTER_AREA)
    miss *= weight * (RELAXATION if len(picture) > len(small) else 1)
    return picture + cv2.resize(miss, picture.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def _averages(picture: np.ndarray, pixel: float) -> np.ndarray:
    size = [max(1, round(side / pixel)) for side in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
