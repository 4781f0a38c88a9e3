"""Small smooth functions from which the studio's shapes and colours are composed."""

import numpy as np
import scipy
from numpy.typing import ArrayLike

Field = np.ndarray | float


def ramp(value: Field, start: Field, end: Field) -> np.ndarray:
    """Rise smoothly from 0 at ``start`` to 1 at ``end``, which may lie on either side."""
    t = np.clip((value - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)


def bell(*offsets: Field) -> np.ndarray:
    """A Gaussian of height 1 in offsets that are already divided by their widths."""
    return np.exp(-np.minimum(sum(offset * offset for offset in offsets), 40))


def curve(at: np.ndarray, knots: ArrayLike, values: ArrayLike) -> np.ndarray:
    """A smooth curve through the knots that never overshoots them, level beyond the ends."""
    spline = scipy.interpolate.PchipInterpolator(knots, values)
    return spline(np.clip(at, spline.x[0], spline.x[-1])).astype(at.dtype)


def smooth_min(a: Field, b: Field, radius: Field) -> np.ndarray:
    """The minimum with its crease rounded: the union of two solids, with a fillet."""
    overlap = np.maximum(1 - np.abs(a - b) / radius, 0)
    return np.minimum(a, b) - overlap**3 * radius / 6


def smooth_max(a: Field, b: Field, radius: Field) -> np.ndarray:
    """The maximum with its crease rounded: the intersection of two solids."""
    return -smooth_min(-a, -b, radius)


def unit(vectors: np.ndarray) -> np.ndarray:
    """Vectors of length 1 along the last axis."""
    return vectors / np.sqrt(np.einsum("...i,...i", vectors, vectors) + 1e-20)[..., None]
