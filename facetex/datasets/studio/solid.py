"""The head as a solid: a lofted skull and jaw, a neck and a nose, melted together.

Each function is negative inside its solid, and near the surface about the distance to it.
"""

from collections.abc import Callable

import numpy as np
import scipy

from facetex.datasets.studio.anatomy import NOSTRIL
from facetex.datasets.studio.fields import bell, ramp, smooth_max, smooth_min

Solid = Callable[[np.ndarray], np.ndarray]

# Horizontal sections are superellipses: y, z of the front, half width, z where widest, power.
_SECTIONS = np.array(
    [
        [-10.0, 10.6, 3.7, 3.0, 1.8],
        [-6.5, 10.75, 5.35, 3.0, 1.8],
        [-3.4, 10.85, 6.5, 2.6, 2.05],
        [0.0, 10.45, 7.2, 1.2, 2.6],
        [2.5, 10.2, 7.45, 0.6, 2.7],
        [5.8, 10.55, 7.7, 0.0, 2.35],
        [9.0, 10.6, 7.85, 0.0, 2.15],
        [16.0, 10.6, 7.7, 0.0, 2.0],
    ]
)


def skull(points: np.ndarray) -> np.ndarray:
    """The head and neck without their features."""
    x, y, z = points.T
    section = scipy.interpolate.CubicSpline(_SECTIONS[:, 0], _SECTIONS[:, 1:], bc_type="natural")
    front, width, middle, power = section(np.clip(y, -10, 16)).T
    depth = np.where(z > middle, front - middle, 8.5 + 2 * ramp(y, -4, 4) - 3 * ramp(y, 0, -5))
    section = (np.abs(x / width) ** power + np.abs((z - middle) / depth) ** power) ** (1 / power)
    crown = np.maximum(y - 4.0, 0) / 10.4
    head = 8 * ((section**2.45 + crown**2.45) ** (1 / 2.45) - 1)
    jaw = -8.2 + 0.058 * x * x + 0.06 * np.maximum(7.0 - z, 0) ** 2 + 0.03 * (z - 8) - y
    head = smooth_max(head, 0.85 * jaw, 2.4)
    throat = 5.3 + 0.3 * (np.minimum(y, -6) + 10)
    girth = 5.6 + 0.02 * np.minimum(y + 7, 0) ** 2 + 0.6 * ramp(y, -6, 0)
    neck = 5.5 * (np.hypot(x / girth, (z + 1) / (throat + 1)) - 1) + np.maximum(y, 0)
    hair = 0.65 * ramp(y - 0.62 * z, 2.6, 7.5) * ramp(y, 1, 12)
    return smooth_min(head, neck, 1.8) - hair


def _ellipsoid(points: np.ndarray, centre: tuple, radii: tuple) -> np.ndarray:
    scaled = (points - centre) / radii
    size = np.linalg.norm(scaled, axis=1)
    return size * (size - 1) / (np.linalg.norm(scaled / radii, axis=1) + 1e-9)


def _cone(points: np.ndarray, start: tuple, end: tuple, radii: tuple) -> np.ndarray:
    offset, axis = points - start, np.subtract(end, start)
    along = np.clip(offset @ axis / (axis @ axis), 0, 1)
    distance = np.linalg.norm(offset - along[:, None] * axis, axis=1)
    return distance - radii[0] - along * (radii[1] - radii[0])


def head(points: np.ndarray) -> np.ndarray:
    """The skull with a nose: bridge, flanks, tip, wings, septum and nostrils."""
    value = skull(points)
    near = (np.abs(points[:, 0]) < 4) & (np.abs(points[:, 1] - 1.5) < 5) & (points[:, 2] > 7)
    points = np.column_stack([np.abs(points[near, 0]), points[near, 1:]])
    x, y, _ = points.T
    bridge = _cone(points, (0, 3.9, 9.7), (0, 0.7, 11.95), (0.74, 0.78))
    flanks = _cone(points, (0, 2.8, 9.2), (0, 0.55, 10.55), (1.0, 1.38))
    tip = _ellipsoid(points, (0, 0.2, 12.05), (0.98, 0.88, 0.95))
    septum = _cone(points, (0, -0.25, 12.1), (0, -0.7, 10.9), (0.42, 0.4))
    wing = _cone(points, (1.15, -0.25, 10.65), (0.55, 0.1, 11.7), (0.68, 0.55))
    nose = smooth_min(smooth_min(bridge, flanks, 0.9), smooth_min(tip, septum, 0.4), 0.4)
    muzzle = value[near] - 0.32 * bell(x / 1.3, (y + 1.3) / 0.9)
    face = smooth_min(muzzle, nose, 0.8 + 1.1 * ramp(y, -0.5, 1.8))
    nostril = bell((x - NOSTRIL[0]) / 0.36, (y - NOSTRIL[1]) / 0.24, (points[:, 2] - 11.45) / 0.55)
    value[near] = smooth_min(face, wing, 0.35 + 0.4 * ramp(y, -0.2, 0.8)) + 0.3 * nostril
    return value


def cast(solid: Solid, origin: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """Where rays from a point inside the solid leave it."""
    inner, outer = np.zeros(len(directions)), np.full(len(directions), 22.0)
    for _ in range(14):
        middle = (inner + outer) / 2
        inside = solid(origin + middle[:, None] * directions) < 0
        inner, outer = np.where(inside, middle, inner), np.where(inside, outer, middle)
    return origin + inner[:, None] * directions


def project(solid: Solid, points: np.ndarray) -> np.ndarray:
    """One Newton step from points near the surface onto it."""
    value = solid(points)
    slope = np.stack([solid(points + step) - value for step in 1e-4 * np.eye(3)], axis=1) / 1e-4
    return points - slope * (value / np.maximum((slope**2).sum(axis=1), 0.2))[:, None]
