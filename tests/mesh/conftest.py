import numpy as np
import pytest

from facetex.mesh.mesh import Mesh


@pytest.fixture(scope="session")
def sheet():
    """Makes a flat mesh with unit spacing, symmetric about x = 0, and its mirror map."""

    def make(half, jitter=0.25):
        ids = np.arange((2 * half + 1) ** 2).reshape(2 * half + 1, -1)
        mirror = ids[:, ::-1].ravel()
        y, x = np.divmod(ids.ravel(), len(ids))
        shift = np.random.default_rng(0).uniform(-jitter, jitter, (ids.size, 3)) * (1, 1, 0)
        shift[(x % (2 * half) == 0) | (y % (2 * half) == 0)] = 0
        vertices = np.c_[x - half, y - half, 0 * x] + (shift + shift[mirror] * (-1, 1, 1)) / 1.5
        a = ids[:-1, :half].ravel()
        b, c, d = a + 1, a + 1 + len(ids), a + len(ids)
        left = np.r_[np.c_[a, b, c], np.c_[a, c, d]]
        return Mesh(vertices, np.r_[left, mirror[left][:, ::-1]]), mirror

    return make
