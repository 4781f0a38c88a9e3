"""Fill holes in an image from their rims alone."""

import cv2
import numpy as np

from facetex.imaging.masks import around, dilate
from facetex.mesh.poisson import grid_edges, solve_poisson

MOST_UNKNOWNS = 6000
"""A larger hole is solved at half the size, and only its rim at full size."""


def inpaint(image: np.ndarray, hole: np.ndarray, reach: float = np.inf) -> np.ndarray:
    """An ``(H, W, C)`` image with the smoothest values in its ``hole``, which is never read.

    The values fade to zero over about ``reach`` pixels from the rim.

    >>> row = np.array([[[0.0], [9.0], [1.0]]])
    >>> inpaint(row, row[..., 0] > 1).round(3).ravel().tolist()
    [0.0, 0.5, 1.0]
    """
    result = np.where(hole[..., None], np.float32(0), image).astype(np.float32, copy=False)
    if hole.any() and not hole.all():
        window = around(hole, 2)
        result[window] = _membrane(result[window], hole[window], reach**-2)
    return result


def _membrane(values: np.ndarray, hole: np.ndarray, screening: float) -> np.ndarray:
    free, start = hole, values
    if hole.sum() > MOST_UNKNOWNS:
        size = (hole.shape[1] + 1) // 2, (hole.shape[0] + 1) // 2
        known = _resized((~hole[..., None]).astype(np.float32), size, cv2.INTER_AREA)
        coarse = _resized(values, size, cv2.INTER_AREA) / np.maximum(known, 1e-6)
        coarse = _membrane(coarse, known[..., 0] < 1e-6, 4 * screening)
        free = hole & dilate(~hole, 3)
        deep = (hole & ~free)[..., None]
        start = np.where(deep, _resized(coarse, hole.shape[::-1], cv2.INTER_LINEAR), values)
    weights = np.where(free, np.float32(screening), np.inf).ravel()
    flat = start.reshape(hole.size, -1)
    return solve_poisson(grid_edges(hole.shape), flat, weights).reshape(values.shape)


def _resized(image: np.ndarray, size: tuple[int, ...], kernel: int) -> np.ndarray:
    return np.atleast_3d(cv2.resize(image, size, interpolation=kernel))
