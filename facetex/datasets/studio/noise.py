"""Smooth random fields."""

from functools import cache

import numpy as np
from numba import njit

from facetex.datasets.studio.fields import Field

_SIZE = 64


@cache
def _table() -> np.ndarray:
    return np.random.default_rng(0).standard_normal((_SIZE,) * 3, np.float32) * np.float32(1.56)


def noise(rng: np.random.Generator, u: np.ndarray, v: Field = 0.0, w: Field = 0.0) -> np.ndarray:
    """A fresh field of about unit variance whose features are one unit of u, v and w wide."""
    u, v, w = (np.full(u.shape, part, np.float32) for part in (u, v, w))
    return _interpolate(_table(), u, v, w, rng.uniform(4096, 4096 + _SIZE, 3))


@njit(cache=True, nogil=True)
def _interpolate(
    table: np.ndarray, u: np.ndarray, v: np.ndarray, w: np.ndarray, start: np.ndarray
) -> np.ndarray:
    values = np.empty_like(u)
    for n in range(len(u)):
        x, y, z = u[n] + start[0], v[n] + start[1], w[n] + start[2]
        i, j, k = int(x), int(y), int(z)
        x, y, z = x - i, y - j, z - k
        x, y, z = x * x * (3 - 2 * x), y * y * (3 - 2 * y), z * z * (3 - 2 * z)
        total = 0.0
        for row, across in ((i & (_SIZE - 1), 1 - x), ((i + 1) & (_SIZE - 1), x)):
            for column, up in ((j & (_SIZE - 1), 1 - y), ((j + 1) & (_SIZE - 1), y)):
                near, far = (
                    table[row, column, k & (_SIZE - 1)],
                    table[row, column, (k + 1) & (_SIZE - 1)],
                )
                total += across * up * (near + z * (far - near))
        values[n] = total
    return values
