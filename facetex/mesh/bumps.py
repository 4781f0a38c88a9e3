"""Smooth, local basis functions on a set of points."""

import numpy as np
from numba import njit
from scipy import sparse


def bumps(
    points: np.ndarray, spacing: float, reach: float, region: np.ndarray | None = None
) -> tuple[sparse.csc_array, np.ndarray]:
    """``(N, C)`` bumps (1 − d²/reach²)³ and their centres, which are points of the ``region``.

    Going through the points in order, each with no centre within ``spacing`` becomes one.
    """
    covered = np.zeros(len(points), bool) if region is None else ~region
    columns = np.ascontiguousarray(points.T, np.float32)
    centres, counts = _centres(columns, covered, np.float32(spacing**2), np.float32(reach**2))
    starts = np.concatenate([[0], counts.cumsum()]).astype(np.int32)
    values, rows = _heights(columns, centres, starts[-1], np.float32(reach**2))
    return sparse.csc_array((values, rows, starts), shape=(len(points), len(centres))), centres


def nearest_distance(points: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Each of the ``(N, 3)`` points' distance to the nearest of a few ``targets``."""
    columns, nearest = np.ascontiguousarray(points.T, np.float32), np.full(len(points), np.inf)
    for target in targets.astype(np.float32):
        np.minimum(nearest, _squared_distances(columns, target), out=nearest)
    return np.sqrt(nearest)


@njit(cache=True, nogil=True)
def _squared_distances(columns: np.ndarray, target: np.ndarray) -> np.ndarray:
    squared, (a, b, c) = np.empty(columns.shape[1], np.float32), target
    for i in range(len(squared)):
        x, y, z = columns[0, i] - a, columns[1, i] - b, columns[2, i] - c
        squared[i] = x * x + y * y + z * z
    return squared


@njit(cache=True, nogil=True)
def _centres(
    columns: np.ndarray, covered: np.ndarray, spacing: np.float32, reach: np.float32
) -> tuple[np.ndarray, np.ndarray]:
    centres, counts, found = np.empty(len(covered), np.int32), np.empty(len(covered), np.int32), 0
    for centre in range(len(covered)):
        if not covered[centre]:
            squared, count = _squared_distances(columns, columns[:, centre].copy()), 0
            for i in range(len(covered)):
                covered[i] |= squared[i] < spacing
                count += squared[i] < reach
            centres[found], counts[found] = centre, count
            found += 1
    return centres[:found], counts[:found]


@njit(cache=True, nogil=True)
def _heights(
    columns: np.ndarray, centres: np.ndarray, total: int, reach: np.float32
) -> tuple[np.ndarray, np.ndarray]:
    values, rows, entry = np.empty(total, np.float32), np.empty(total, np.int32), 0
    for centre in centres:
        squared = _squared_distances(columns, columns[:, centre].copy())
        for i in range(len(squared)):
            if squared[i] < reach:
                values[entry], rows[entry] = (1 - squared[i] / reach) ** 3, i
                entry += 1
    return values, rows
