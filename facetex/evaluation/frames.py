"""Several frames of one face, against one frame and against plain multi-frame super-resolution."""

from collections.abc import Callable, Sequence
from functools import cache

import cv2
import numpy as np

from facetex.imaging.resample import degrade

ROLL, YAW = 2, 15
"""The most degrees by which a frame is turned in the plane, and a head to the side."""


def burst(
    image: np.ndarray, count: int, factor: float, *, noise: float = 0, seed: int = 0
) -> list[np.ndarray]:
    """Small frames of an image, as from a hand-held camera. The first has not moved.

    The others are shifted by up to one of their pixels, and turned by up to `ROLL` degrees. All are
    then degraded by ``factor``, with ``noise`` in grey levels.
    """
    return _shaken([image] * count, factor, noise, seed)


def turning(
    photo: Callable[[float], np.ndarray], count: int, factor: float, *, noise: float, seed: int = 0
) -> list[np.ndarray]:
    """A `burst` of a head that turns by `YAW` to each side. ``photo`` draws it at a yaw."""
    yaws = np.round(YAW * np.sin(2 * np.pi * np.arange(count) / count), 3).tolist()
    return _shaken(list(map(cache(photo), yaws)), factor, noise, seed)


def _shaken(
    images: Sequence[np.ndarray], factor: float, noise: float, seed: int
) -> list[np.ndarray]:
    rng, size = np.random.default_rng(seed), images[0].shape[1::-1]
    frames = []
    for index, image in enumerate(images):
        *shift, roll = rng.uniform(-1, 1, 3) * (factor, factor, ROLL) * bool(index)
        matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), roll, 1)
        matrix[:, 2] += shift
        moved = cv2.warpAffine(image, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
        frames.append(degrade(moved, factor, noise=noise, seed=int(rng.integers(1 << 31))))
    return frames
