"""Image formation (section 4.1): how a texture on a mesh becomes the colours that were observed."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numba import njit
from scipy import sparse

from facetex.imaging.raster import Raster, rasterise
from facetex.mesh.mesh import Mesh

DEPTH_TOLERANCE = 0.1
"""Centimetres by which a point may lie behind the depth buffer and still count as seen."""


@dataclass(frozen=True, eq=False)
class Observation:
    """n observed colours, each a weighted mean of the texture: ``colours ≈ operator @ texture``.

    Attributes
    ----------
    colours : ``(n, 3)``.
    operator : ``(n, F)`` over the mesh's samples, with rows that sum to one (eq. 8).
    pixels : ``(n, 2)``, the x and y of each colour in the image.
    coverage : ``(n,)``, the share of the pixel that the mesh covers; below 1 on the border.
    grey : whether the colours are luminances.
    """

    colours: np.ndarray
    operator: sparse.csr_array
    pixels: np.ndarray
    coverage: np.ndarray
    grey: bool = False

    def where(self, keep: np.ndarray) -> Observation:
        """Only these rows."""
        return replace(
            self,
            colours=self.colours[keep],
            operator=self.operator[keep],
            pixels=self.pixels[keep],
            coverage=self.coverage[keep],
        )

    def without_border(self) -> Observation:
        """Drop the pixels on the outline, which mix the surface with the background."""
        return self.where(self.coverage > 0.999)

    def shares(self, vertex_count: int) -> sparse.csr_array:
        """``(n, N)``: each visible vertex counted once, in the pixels that it falls in (V_r)."""
        vertices = self.operator[:, :vertex_count]
        vertices.data /= vertices.sum(axis=0)[vertices.indices]
        return vertices


def aggregate(
    image: np.ndarray, usable: np.ndarray, raster: Raster, mesh: Mesh, *, grey: bool = False
) -> Observation:
    """A coarse image's usable pixels, each as the mean of the surface seen in it (eq. 8).

    ``raster`` is the depth buffer on a grid a whole number of times finer than the image. Summing
    its barycentric weights drops hidden samples and weights the rest by projected area.
    """
    fine = raster.finer(mesh)
    *matrix, pixels, coverage = _pool(
        fine.triangle, fine.weights, fine.triangles, usable, mesh.sample_count
    )
    operator = sparse.csr_array(tuple(matrix), shape=(len(pixels), mesh.sample_count))
    return Observation(image[pixels[:, 1], pixels[:, 0]], operator, pixels, coverage, grey)


def back_project(
    image: np.ndarray, usable: np.ndarray, points: np.ndarray, raster: Raster
) -> tuple[np.ndarray, np.ndarray]:
    """The colours of a sharp image at projected points ``(P, 3)``, and which points are seen.

    Sampling is bilinear, but nearest where the four pixels around straddle a visibility boundary.
    """
    inside = usable & raster.mask
    colours, seen = _sample(np.ascontiguousarray(image), inside, raster.nearness, points)
    return colours, seen & raster.sees(points, DEPTH_TOLERANCE)


def observe_sharp(
    image: np.ndarray, usable: np.ndarray, points: np.ndarray, mesh: Mesh, *, grey: bool = False
) -> Observation:
    """A sharp image's colour at each visible vertex: formation with no aggregation (6.4)."""
    raster = rasterise(points, mesh.triangles, image.shape)
    inner = cv2.erode(raster.mask.view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    colours, seen = back_project(image, usable & inner, points, raster)
    operator = sparse.eye_array(len(points), mesh.sample_count, format="csr", dtype="f4")[seen]
    return Observation(colours[seen], operator, points[seen, :2], np.ones(seen.sum(), "f4"), grey)


def clearance(raster: Raster, step: float = 1.0) -> np.ndarray:
    """Each pixel's distance to the outline, or to a jump in depth of over ``step`` centimetres."""
    nearness = np.maximum(raster.nearness, -1e6)
    jump = cv2.morphologyEx(nearness, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    return cv2.distanceTransform((raster.mask & (jump < step)).view(np.uint8), cv2.DIST_L2, 3)


@njit(cache=True, nogil=True)
def _pool(
    triangle: np.ndarray, weights: np.ndarray, triangles: np.ndarray, usable: np.ndarray, count: int
) -> tuple[np.ndarray, ...]:
    height, width = usable.shape
    fine = triangle.shape[0] // height
    covered = int((triangle >= 0).sum())
    data, columns = np.zeros(3 * covered, np.float32), np.empty(3 * covered, np.int32)
    starts = np.zeros(min(covered, usable.size) + 1, np.int32)
    pixels, coverage = np.empty((len(starts), 2), np.int32), np.empty(len(starts), np.float32)
    slot = np.full(count, -1, np.int32)
    rows = end = 0
    for y in range(height):
        for x in range(width):
            hits = 0
            for v in range(y * fine, (y + usable[y, x]) * fine):
                for u in range(x * fine, (x + 1) * fine):
                    if triangle[v, u] < 0:
                        continue
                    hits += 1
                    for corner in range(3):
                        sample = triangles[triangle[v, u], corner]
                        if slot[sample] < starts[rows]:
                            slot[sample], columns[end] = end, sample
                            end += 1
                        data[slot[sample]] += weights[v, u, corner] + 1e-12
            if hits:
                for entry in range(starts[rows], end):
                    data[entry] /= hits
                pixels[rows, 0], pixels[rows, 1], coverage[rows] = x, y, hits / fine**2
                rows += 1
                starts[rows] = end
    return data[:end], columns[:end], starts[: rows + 1], pixels[:rows], coverage[:rows]


@njit(cache=True, nogil=True)
def _sample(
    image: np.ndarray, inside: np.ndarray, nearness: np.ndarray, points: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    height, width, channels = image.shape
    colours, seen = np.zeros((len(points), channels), np.float32), np.zeros(len(points), np.bool_)
    for i in range(len(points)):
        x, y = min(max(points[i, 0], 0), width - 1), min(max(points[i, 1], 0), height - 1)
        near_x, near_y = int(x + 0.5), int(y + 0.5)
        seen[i] = inside[near_y, near_x]
        x0, y0 = int(x), int(y)
        x1, y1 = min(x0 + 1, width - 1), min(y0 + 1, height - 1)
        smooth = True
        for v, u in ((y0, x0), (y0, x1), (y1, x0), (y1, x1)):
            smooth &= inside[v, u] and abs(nearness[v, u] - nearness[near_y, near_x]) < 1
        s, t = (x - x0, y - y0) if smooth else (float(near_x - x0), float(near_y - y0))
        for k in range(channels):
            above = (1 - s) * image[y0, x0, k] + s * image[y0, x1, k]
            below = (1 - s) * image[y1, x0, k] + s * image[y1, x1, k]
            colours[i, k] = (1 - t) * above + t * below
    return colours, seen
