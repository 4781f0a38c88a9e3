"""What the methods are compared with: interpolation, a PCA texture, a 2D example-based method."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facetex.database.database import Database, Entry, Layout
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.imaging.camera import Camera, rotation_matrix
from facetex.imaging.resample import enlarge, shrink
from facetex.inference.pca import pca_texture
from facetex.io.images import read_photo, to_bytes
from facetex.rendering.compose import rendered

GALLERY_SIZE, GALLERY_WIDTH, YAW_STEP = 320, 192, 15
"""Training faces are drawn this many pixels square, this wide, and at multiples of this yaw."""
MOST_EXAMPLES, PATCH, RIDGE = 256, 3, 0.01
SMOOTHNESS = 0.002, 2000
"""The weight of the gradient: the least, and more for each unit of the frames' mean variance."""
ALIGNED_ON = (36, 45, 39, 42, 33, 48, 54)
"""The corners of the eyes, the base of the nose and the corners of the mouth, among the 68."""


def bicubic(small: np.ndarray, scale: float) -> np.ndarray:
    """Bicubic interpolation."""
    return enlarge(small, scale).clip(0, 1)


def back_projection(frames: Sequence[np.ndarray], scale: int) -> np.ndarray:
    """Multi-frame super-resolution with no face prior (Irani and Peleg, 1991).

    Each frame is registered to the first by an affine map (ECC). Accelerated gradient descent then
    minimises their squared errors plus a penalty on the gradient, as heavy as their disagreement.
    """
    zoom, count = min(scale, 4), len(frames)
    greys = [enlarge(frame, zoom).mean(axis=2) for frame in frames]
    size, warps = greys[0].shape[::-1], [np.eye(2, 3, dtype=np.float32)]
    for grey in greys[1:]:
        warps.append(warps[-1].copy())
        with suppress(cv2.error):
            _, found = cv2.findTransformECC(greys[0], grey, warps[-1].copy(), cv2.MOTION_AFFINE)
            warps[-1][:] = found

    image = previous = enlarge(frames[0], zoom)
    weight = SMOOTHNESS[0]
    for step in range(60):
        ahead = image + step / (step + 3) * (image - previous)
        descent, errors = weight * cv2.Laplacian(ahead, -1), []
        for frame, warp in zip(frames, warps, strict=True):
            moved = cv2.warpAffine(ahead, warp, size, borderMode=cv2.BORDER_REFLECT)
            errors.append(frame - shrink(moved, zoom))
            spread = enlarge(errors[-1] / count, zoom, cv2.INTER_NEAREST)
            descent += cv2.warpAffine(spread, warp, size, flags=cv2.WARP_INVERSE_MAP + 1)
        image, previous = ahead + descent / (1 + 8 * weight), image
        weight = SMOOTHNESS[0] + SMOOTHNESS[1] * float(np.square(errors).mean()) / count
    return bicubic(image, scale / zoom)


def telea(image: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """OpenCV's inpainting by fast marching (Telea, 2004)."""
    filled = cv2.inpaint(to_bytes(image), hole.astype(np.uint8), 3, cv2.INPAINT_TELEA)
    return filled / np.float32(255)


def pca_fit(image: np.ndarray, database: Database, fit: Fit) -> np.ndarray:
    """The undegraded ``image`` with its face redrawn by a PCA texture model fitted to it."""
    view, result = View.of(read_photo(image), fit), image.copy()
    layer = rendered(view, pca_texture([view.observation], database), 1)
    result[view.window] += layer.opacity[..., None] * (layer.colours - view.image)
    return result


def position_patches(small: np.ndarray, database: Database, fit: Fit, scale: int) -> np.ndarray:
    """Face hallucination by position patches, after Ma, Zhang and Qi (2010).

    The database's faces are aligned with the input by an affine map and degraded like it. Each
    `PATCH` × `PATCH` window of the input, less its mean colour, is written as a combination of
    the examples' windows at the same position, with weights that sum to one; the same weights
    then mix the detail that the examples lost. ``fit``, on the small image, gives only the seven
    points to align on and the nearest pose: there is no correspondence within the face.
    """
    result, view = bicubic(small, scale), View.of(read_photo(small), fit)
    (left, top), (height, width) = np.multiply(view.origin, scale), view.usable.shape
    window = result[top : top + height * scale, left : left + width * scale]
    labels = np.arange(len(database))[:: math.ceil(len(database) / MOST_EXAMPLES)]
    points = _key_points(view.fit.scaled(scale))
    yaw = YAW_STEP * round(fit.camera.angles[0] / YAW_STEP)
    backdrop = to_bytes(window)
    faces, covers = zip(
        *(_aligned(database, k, yaw, points, backdrop) for k in labels), strict=True
    )
    degraded = np.stack([shrink(face, scale) / 255 for face in faces])
    weights = _patch_weights(view.image, degraded)
    # Where most examples have ended there is nothing to learn from.
    weights *= np.clip(2 * shrink(np.mean(covers, axis=0, dtype="f4") / 255, scale) - 1, 0, 1)
    for face, coarse, weight in zip(faces, degraded, weights, strict=True):
        detail = cv2.subtract(face, enlarge(coarse * 255, scale), dtype=cv2.CV_32F)
        shares = enlarge(np.dstack([weight / 255] * 3), scale, cv2.INTER_LINEAR)
        window += detail * shares
    return result.clip(0, 1)


def _patch_weights(small: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """``(K, height, width)``: the weights of the windows that hold each pixel, averaged."""
    mean, reach = examples.mean(axis=0), PATCH // 2
    offsets = np.concatenate([small[None], examples]) - mean
    offsets = np.pad(offsets, ((0, 0), (reach, reach), (reach, reach), (0, 0)), "edge")
    weights = np.empty((*small.shape[:2], len(examples)), np.float32)
    for y, row in enumerate(sliding_window_view(offsets, (PATCH, PATCH), (1, 2)).swapaxes(0, 1)):
        row = (row - row.mean(axis=(-2, -1), keepdims=True)).reshape(*row.shape[:2], -1)
        target, basis = row[0, :, :, None], row[1:].swapaxes(0, 1)
        penalty = RIDGE**2 * len(examples) * np.eye(target.shape[1], dtype=np.float32)
        weights[y] = (basis @ np.linalg.solve(basis.mT @ basis + penalty, target))[..., 0]
    averaged = [cv2.blur(each, (3, 3)) for each in np.moveaxis(weights, -1, 0)]
    return np.array(averaged) + np.float32(1 / len(examples))


def _aligned(
    database: Database, label: int, yaw: int, points: np.ndarray, backdrop: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One example with its key points moved to ``points``, on the backdrop; and where it lies."""
    flipped, column = database.examples.flipped[label], database.examples.columns[label]
    face, own = _drawn(
        database.layout, database.entry(label), int(column), -yaw if flipped else yaw
    )
    if flipped:
        own = own[[1, 0, 3, 2, 4, 6, 5]]
    affine = np.linalg.lstsq(np.column_stack([own, np.ones(len(own))]), points)[0].T
    face = cv2.warpAffine(face, affine, backdrop.shape[1::-1])
    covered = cv2.inRange(cv2.extractChannel(face, 3), np.array(255), np.array(255))
    return cv2.copyTo(cv2.cvtColor(face, cv2.COLOR_RGBA2RGB), covered, backdrop.copy()), covered


@lru_cache(maxsize=MOST_EXAMPLES)
def _drawn(layout: Layout, entry: Entry, column: int, yaw: int) -> tuple[np.ndarray, np.ndarray]:
    """A stored face on its own shape as 8-bit RGBA, and its key points."""
    model, shaped = layout.model, Fit.unpack(layout.model, entry.shots[0].packed_fit)
    camera = Camera(GALLERY_WIDTH / model.width, np.zeros(2), rotation_matrix(yaw))
    centre = camera.project(np.array([[0.0, 0.0, 5.0]]))[0, :2]
    camera = camera.cropped(*(centre - GALLERY_SIZE / 2))
    fit = Fit.of(model, camera, shaped.identity, shaped.expression)
    raster = fit.raster((GALLERY_SIZE, GALLERY_SIZE)).finer(model.mesh)
    colours = raster.paint(layout.examples.texture(column))
    return to_bytes(np.dstack([colours, raster.mask])), _key_points(fit)


def _key_points(fit: Fit) -> np.ndarray:
    rest, anchors = fit.model.rest, fit.model.anchors[list(ALIGNED_ON)]
    nearest = (np.square(rest).sum(axis=1) - 2 * anchors @ rest.T).argmin(axis=1)
    return fit.camera.project(fit.vertices[nearest])[:, :2]
