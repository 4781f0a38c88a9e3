"""The rasteriser: which triangle each pixel centre sees, and where in it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from scipy import sparse

from facetex.mesh.mesh import Mesh, interpolation


@dataclass(frozen=True, eq=False)
class Raster:
    """A depth buffer with its triangles.

    ``triangle`` is ``(H, W)``, -1 where empty; ``weights`` is ``(H, W, 3)``, barycentric;
    ``nearness`` is ``(H, W)``, -inf where empty; ``triangles`` is what was drawn.
    """

    triangle: np.ndarray
    weights: np.ndarray
    nearness: np.ndarray
    triangles: np.ndarray

    @cached_property
    def mask(self) -> np.ndarray:
        """Where the mesh covers the pixel centre."""
        return self.triangle >= 0

    def paint(self, values: np.ndarray) -> np.ndarray:
        """Interpolate ``(N,)`` or ``(N, C)`` vertex values over the image; zero where empty."""
        columns = np.ascontiguousarray(values, np.float32).reshape(len(values), -1)
        image = _paint(self.triangle, self.weights, self.triangles, columns)
        return image.reshape(self.triangle.shape + values.shape[1:])

    def matrix(self, count: int, pixels: np.ndarray | None = None) -> sparse.csr_array:
        """`paint` as a matrix: ``pixels``, by flat index, by ``count`` vertices.

        The pixels must be covered. By default they are all that are, in reading order.
        """
        pixels = np.flatnonzero(self.mask) if pixels is None else pixels
        corners = self.triangles.take(self.triangle.take(pixels), axis=0)
        return interpolation(corners, self.weights.reshape(-1, 3).take(pixels, axis=0), count)

    def finer(self, mesh: Mesh) -> Raster:
        """The same picture in terms of ``mesh.finer``, to paint values held at the samples."""
        return Raster(*_subdivide(self.triangle, self.weights), self.nearness, mesh.finer.triangles)

    def sees(self, points: np.ndarray, tolerance: float) -> np.ndarray:
        """The depth test: which projected points lie in the image with nothing in front."""
        return _sees(self.nearness, np.ascontiguousarray(points, np.float32), tolerance)


def rasterise(
    points: np.ndarray, triangles: np.ndarray, shape: tuple[int, ...], *, cull: bool = True
) -> Raster:
    """Draw triangles into an image of this (height, width), keeping the nearest at each pixel.

    ``points`` is ``(N, 3)`` as `Camera.project` gives them, or ``(N, 2)`` for a flat warp.
    With ``cull``, triangles that appear clockwise (seen from behind) are skipped.

    >>> corners = np.array([[0, 0], [0, 2], [2, 0]])
    >>> int(rasterise(corners, np.array([[0, 1, 2]]), (3, 3)).mask.sum())
    6
    """
    if points.shape[1] == 2:
        points = np.pad(points, ((0, 0), (0, 1)))
    points = np.ascontiguousarray(points, np.float32)
    triangles = np.ascontiguousarray(triangles, np.int32)
    return Raster(*_draw(points, triangles, int(shape[0]), int(shape[1]), cull), triangles)


@njit(cache=True, nogil=True, error_model="numpy")
def _draw(
    points: np.ndarray, triangles: np.ndarray, height: int, width: int, cull: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    triangle = np.full((height, width), -1, np.int32)
    weights = np.zeros((height, width, 3), np.float32)
    nearness = np.full((height, width), -np.inf, np.float32)
    for t in range(len(triangles)):
        a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
        # In double precision these products are exact, so neighbours leave no crack.
        ax, ay = np.float64(points[a, 0]), np.float64(points[a, 1])
        bx, by = np.float64(points[b, 0]), np.float64(points[b, 1])
        cx, cy = np.float64(points[c, 0]), np.float64(points[c, 1])
        area = (bx - ax) * (cy - ay) - (by - ay) * (cx - ax)
        if not (area < 0 or (area > 0 and not cull)):
            continue
        left, right = np.ceil(max(min(ax, bx, cx), 0)), np.floor(min(max(ax, bx, cx), width - 1))
        top, bottom = np.ceil(max(min(ay, by, cy), 0)), np.floor(min(max(ay, by, cy), height - 1))
        if left > right or top > bottom:
            continue
        inverse = 1 / area
        for y in range(int(top), int(bottom) + 1):
            for x in range(int(left), int(right) + 1):
                u = ((bx - x) * (cy - y) - (by - y) * (cx - x)) * inverse
                v = ((cx - x) * (ay - y) - (cy - y) * (ax - x)) * inverse
                w = ((ax - x) * (by - y) - (ay - y) * (bx - x)) * inverse
                if min(u, v, w) < 0:
                    continue
                z = u * points[a, 2] + v * points[b, 2] + w * points[c, 2]
                if z > nearness[y, x]:
                    nearness[y, x], triangle[y, x] = z, t
                    weights[y, x, 0], weights[y, x, 1], weights[y, x, 2] = u, v, w
    return triangle, weights, nearness


@njit(cache=True, nogil=True)
def _paint(
    triangle: np.ndarray, weights: np.ndarray, triangles: np.ndarray, values: np.ndarray
) -> np.ndarray:
    height, width = triangle.shape
    image = np.zeros((height, width, values.shape[1]), np.float32)
    for y in range(height):
        for x in range(width):
            t = triangle[y, x]
            if t >= 0:
                a, b, c = triangles[t, 0], triangles[t, 1], triangles[t, 2]
                u, v, w = weights[y, x, 0], weights[y, x, 1], weights[y, x, 2]
                for k in range(values.shape[1]):
                    image[y, x, k] = u * values[a, k] + v * values[b, k] + w * values[c, k]
    return image


@njit(cache=True, nogil=True)
def _subdivide(triangle: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find each pixel's quarter of its triangle, in the order of `Mesh.finer`."""
    quarter, inner = triangle.copy(), np.zeros_like(weights)
    for y in range(triangle.shape[0]):
        for x in range(triangle.shape[1]):
            if triangle[y, x] < 0:
                continue
            u, v, w = 2 * weights[y, x, 0], 2 * weights[y, x, 1], 2 * weights[y, x, 2]
            if u >= 1:
                part, u = 0, u - 1
            elif v >= 1:
                part, v = 1, v - 1
            elif w >= 1:
                part, w = 2, w - 1
            else:
                part, u, v, w = 3, 1 - w, 1 - u, 1 - v
            quarter[y, x] = 4 * triangle[y, x] + part
            inner[y, x, 0], inner[y, x, 1], inner[y, x, 2] = u, v, w
    return quarter, inner


@njit(cache=True, nogil=True)
def _sees(nearness: np.ndarray, points: np.ndarray, tolerance: float) -> np.ndarray:
    """Compare with the farthest of the four pixels around, so a slope does not hide itself."""
    height, width = nearness.shape
    seen = np.zeros(len(points), np.bool_)
    for i in range(len(points)):
        x, y = points[i, 0], points[i, 1]
        if -0.5 <= x < width - 0.5 and -0.5 <= y < height - 0.5:
            left, top = int(max(x, 0)), int(max(y, 0))
            right, bottom = min(left + 1, width - 1), min(top + 1, height - 1)
            above = min(nearness[top, left], nearness[top, right])
            below = min(nearness[bottom, left], nearness[bottom, right])
            seen[i] = points[i, 2] >= min(above, below) - tolerance
    return seen
