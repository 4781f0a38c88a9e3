"""The reference frame, and warps to and from it.

A *shape* ``(N, 2)`` says where each node of a triangulated grid over the reference face lies in an
image. A *texture* is a face in the reference frame.
"""

from functools import cache

import cv2
import numpy as np
from scipy import sparse

from facetex.imaging.inpaint import inpaint
from facetex.imaging.raster import Raster, rasterise
from facetex.imaging.resample import blurred
from facetex.imaging.similarity import Similarity
from facetex.mesh.mesh import interpolation

SIZE, SPACING = 256, 4
FRAME = (SIZE, SIZE)
SIDE = SIZE // SPACING + 1

NODES = (np.indices((SIDE, SIDE))[::-1].reshape(2, -1).T * SPACING - 0.5).astype(np.float32)
"""The reference face's own shape."""
_CELLS = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)[:-1, :-1].reshape(-1, 1, 1)
TRIANGLES = (_CELLS + np.array([[0, SIDE, 1], [1, SIDE, SIDE + 1]])).reshape(-1, 3)


def backward(image: np.ndarray, shape: np.ndarray) -> np.ndarray:
    """The texture of the face that has this shape in the image."""
    zoom = abs(Similarity.between(NODES, shape).gain)
    smooth = blurred(np.asarray(image, np.float32), 0.4 * np.sqrt(max(zoom**2 - 1.2, 0)))
    return _sampled(smooth.reshape(image.shape), _reference_raster().paint(shape))


def forward(texture: np.ndarray, places: np.ndarray) -> np.ndarray:
    """A texture on the shape whose `reference_places` are given."""
    return _sampled(np.asarray(texture, np.float32), places)


def reference_places(shape: np.ndarray, size: tuple[int, ...] = FRAME) -> np.ndarray:
    """For each pixel, its point on the reference face by triangle interpolation. ``(H, W, 2)``.

    Beyond the shape, the similarity that is nearest to it carries on.
    """
    raster = rasterise(shape, TRIANGLES, size)
    places = raster.paint(NODES)
    places[~raster.mask] = Similarity.between(shape, NODES)(np.argwhere(~raster.mask)[:, ::-1])
    return places


def selection(points: np.ndarray) -> sparse.csr_array:
    """The matrix P of eq. 4: it takes a shape to the places of these reference points."""
    cell, within = np.divmod((points + 0.5).clip(0, SIZE - 1e-3) / SPACING, 1)
    (x, y), first = within.T, (cell @ (1, SIDE)).astype(int)
    far = x + y > 1
    corners = np.column_stack([first + far * (SIDE + 1), first + 1, first + SIDE])
    weights = np.column_stack([abs(1 - x - y), np.minimum(x, 1 - y), np.minimum(y, 1 - x)])
    return interpolation(corners, weights, len(NODES))


def extend_offsets(offsets: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """The ``offsets`` of the ``nodes`` in a mask, carried smoothly over all the others."""
    field = np.zeros_like(NODES)
    field[nodes] = offsets
    return inpaint(field.reshape(SIDE, SIDE, 2), ~nodes.reshape(SIDE, SIDE)).reshape(-1, 2)


def at(image: np.ndarray, points: np.ndarray) -> np.ndarray:
    """An image's nearest pixel to each point."""
    x, y = np.moveaxis(np.rint(points).astype(int), -1, 0)
    return image[y.clip(0, image.shape[0] - 1), x.clip(0, image.shape[1] - 1)]


@cache
def _reference_raster() -> Raster:
    return rasterise(NODES, TRIANGLES, FRAME)


def _sampled(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    sampled = cv2.remap(image, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    return sampled.reshape(places.shape[:2] + image.shape[2:])
