"""The enlarged photo, and heads laid into it. Nothing here needs the mesh, or Numba."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from facetex.imaging.denoise import denoised
from facetex.imaging.grid import MISS
from facetex.imaging.resample import blurred, enlarge, greyed, shrink
from facetex.io.images import Photo
from facetex.networks.canvas import POINTS, pull_push
from facetex.networks.restorer import Restoration
from facetex.rendering.uncertainty import interpolation_sigma

FINEST_WIDTH = 400
"""Neither the network nor the examples hold more than a face of this many pixels does."""
VISIBLE_NOISE = 2.5 / 255
MEDIAN_TO_SIGMA = 1.48


@dataclass(frozen=True, eq=False)
class Layer:
    """``colours`` and their ``opacity`` over the crop from ``origin``, ``zoom`` times as large.

    ``face`` is the opacity of the face itself, and ``sigma`` the deviation of the colours' error.
    Of overlapping faces, the one of less ``depth`` is in front.
    """

    colours: np.ndarray
    opacity: np.ndarray
    face: np.ndarray
    sigma: np.ndarray
    origin: tuple[int, int]
    zoom: int
    depth: float = 0.0


def zoom_for(width: float, scale: float) -> int:
    """How many times to enlarge the crop of a face this wide, for an output at this scale."""
    return math.ceil(min(scale, FINEST_WIDTH / width))


def network_layer(
    photo: Photo, found: Restoration, window: tuple[int, int, int, int], zoom: int
) -> Layer:
    """The network's picture of a head, over a window of the photo."""
    image, usable, origin = photo.crop(window)
    colours = found.restored(image, usable, origin, zoom)
    shown = np.max([found.masks[kind] for kind in ("face", "glasses", "lenses")], axis=0)
    maps = np.dstack([found.opacity, shown * found.opacity, found.sigma])
    opacity, face, sigma = cv2.split(found.onto(maps, colours.shape, origin, zoom).clip(0, 1))
    # A head that is partly hidden has vaguer landmarks than the one that hides it.
    depth = float(found.point_sigma[POINTS].mean()) / found.head.width
    return Layer(colours, np.minimum(8 * opacity, 1), face, sigma, origin, zoom, depth)


def unpixelated(photo: Photo, found: Restoration | None) -> list[Layer]:
    """A layer for the rest of the photo, if all of it is an enlarged thumbnail like this head."""
    if not (found and found.grid and photo.alpha is None and found.grid.miss(photo.samples) < MISS):
        return []
    colours, whole = found.grid.smoothed(photo.pixels), np.ones(photo.shape, np.float32)
    return [Layer(colours, whole, 0 * whole, interpolation_sigma(colours, found.pixel), (0, 0), 1)]


def photo_noise(photo: Photo, found: Restoration) -> float:
    """The deviation of the noise that the network took out of a head; 0 if it would not show."""
    removed = np.abs(found.picture - found.base)[found.masks["face"] < 0.5]
    noise = min(MEDIAN_TO_SIGMA * float(np.median(removed)), found.noise)
    return noise * (noise > VISIBLE_NOISE and found.pixel == 1)


def composed(photo: Photo, layers: Sequence[Layer], scale: float, noise: float = 0) -> np.ndarray:
    """The photo interpolated bicubically, less its noise, under the layers; the first on top."""
    pixels = photo.pixels
    if photo.alpha is not None:
        pixels = pull_push(pixels, photo.opacities > 0)
    image = enlarge(denoised(pixels, noise), scale)
    _stack(image, layers, [layer.colours for layer in layers], scale)
    image.clip(0, 1, out=image)
    return greyed(image) if photo.grey else image


def composed_sigma(image: np.ndarray, layers: Sequence[Layer], scale: float) -> np.ndarray:
    """The deviation of the error at each pixel of the `composed` image. Shape ``(H, W)``."""
    sigma = interpolation_sigma(image, scale)
    _stack(sigma[..., None], layers, [layer.sigma[..., None] for layer in layers], scale)
    return sigma


def _stack(
    canvas: np.ndarray, layers: Sequence[Layer], values: Sequence[np.ndarray], scale: float
) -> None:
    """Every head's surroundings first, so that none of them is drawn over another's face."""
    pairs = list(zip(layers, values, strict=True))[::-1]
    for layer, value in pairs:
        _paste(canvas, layer, value, layer.opacity, scale)
    for layer, value in pairs if len(pairs) > 1 else ():
        _paste(canvas, layer, value, np.minimum(3 * blurred(layer.face, layer.zoom), 1), scale)


def _paste(
    canvas: np.ndarray, layer: Layer, values: np.ndarray, opacity: np.ndarray, scale: float
) -> None:
    stack = np.dstack([values * opacity[..., None], opacity])
    corner = np.multiply(layer.origin, scale)
    left, top = corner.astype(int)
    if (factor := scale / layer.zoom) != 1:
        stack = shrink(stack, 1 / factor) if factor < 1 else enlarge(stack, factor)
        shift = np.column_stack([np.eye(2), corner - (left, top)])
        size = stack.shape[1] + 1, stack.shape[0] + 1
        stack = cv2.warpAffine(stack, shift, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    part = canvas[top : top + stack.shape[0], left : left + stack.shape[1]]
    stack = stack[: part.shape[0], : part.shape[1]]
    part[:] = part * (1 - stack[..., -1:]) + stack[..., :-1]
