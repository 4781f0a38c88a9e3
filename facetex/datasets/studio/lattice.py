"""A triangulated half disc that is finer where asked, and its mirror image."""

from collections.abc import Callable

import numpy as np
import scipy


def half_disc(
    step: float, is_fine: Callable[[np.ndarray], np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Points ``(P, 2)`` of the unit disc with x >= 0, and counter-clockwise triangles.

    The points are ``step`` apart where ``is_fine(points)`` holds, and twice that elsewhere.
    """
    reach = int(2 / step)
    column, row = np.mgrid[:reach, -reach:reach].reshape(2, -1)
    points = step * np.stack([column * np.sqrt(0.75), row + column / 2], axis=1)
    inside = np.hypot(*points.T) < 1 - step
    coarse = ((column % 2 == 0) & (row % 2 == 0))[inside]
    points = points[inside]
    angle = np.linspace(0, np.pi, int(np.pi / step / 2))
    rim = np.stack([np.sin(angle), np.cos(angle)], axis=1)
    rim[-1, 0] = 0
    points = np.concatenate([points[coarse | is_fine(points)], rim])
    # The shear decides between equally good diagonals, the same way on every machine.
    return points, scipy.spatial.Delaunay(points @ [[1, 0.013], [0, 1]]).simplices


def mirrored(on_axis: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Join a half mesh to its reflection, whose vertices come last.

    Returns each vertex's source in the half, and the triangles of the whole.
    """
    own = np.arange(len(on_axis))
    twin = np.where(on_axis, own, len(own) + np.cumsum(~on_axis) - 1)
    return np.concatenate([own, own[~on_axis]]), np.concatenate(
        [triangles, twin[triangles][:, ::-1]]
    )
