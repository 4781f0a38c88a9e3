"""The enlarged photo, and heads laid into it. Nothing here needs the mesh, or Numba."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from facetex.imaging.denoise import OVERLAP, denoised
from facetex.imaging.grid import MISS
from facetex.imaging.reconcile import without_ringing
from facetex.imaging.resample import blurred, greyed, pull_push, shrink
from facetex.imaging.strips import Lazy
from facetex.io.images import Photo, check_output_size
from facetex.networks.restorer import Restoration
from facetex.rendering.uncertainty import interpolation_sigma

FINEST_WIDTH = 400
"""Neither the network nor the examples hold more than a face of this many pixels does."""
RINGING = 0.006
VISIBLE_NOISE = 2.5 / 255
MEDIAN_TO_SIGMA = 1.48


@dataclass(frozen=True, eq=False)
class Layer:
    """``colours`` and their ``opacity`` over the crop from ``origin``, ``zoom`` times as large.

    ``face`` is the opacity of the face itself, and ``sigma`` the deviation of the colours' error.
    Of overlapping faces, the one of less ``depth`` is in front. ``understated`` is the fine detail
    that the colours, being a mean, hold back, and ``share`` how far they are the examples', if
    they were weighed against them.
    """

    colours: np.ndarray
    opacity: np.ndarray
    face: np.ndarray
    sigma: np.ndarray
    origin: tuple[int, int]
    zoom: int
    depth: float = 0.0
    understated: np.ndarray | float = 0.0
    share: np.ndarray | None = None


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
    return Layer(colours, np.minimum(8 * opacity, 1), face, sigma, origin, zoom, found.vagueness)


def finished(layer: Layer, pixel: float) -> Layer:
    """With no ringing beside the face, where the photo resolves one ``pixel`` in so many."""
    if (pixel := pixel * layer.zoom) == 1:
        return layer
    return replace(layer, colours=without_ringing(layer.colours, pixel, RINGING + layer.face / 3))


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


def composed(photo: Photo, layers: Sequence[Layer], scale: float, noise: float = 0) -> Lazy:
    """The photo interpolated bicubically, less its noise, under the layers; the first on top."""
    height, width = check_output_size(photo.shape, scale)
    pastes = _pastes(layers, [layer.colours for layer in layers], scale)

    def draw(top: int, bottom: int) -> np.ndarray:
        window = _rows_under(photo, top, bottom, scale, OVERLAP if noise else 3)
        pixels = photo.region(*window)
        if photo.alpha is not None:
            pixels = pull_push(pixels, photo.opacity(*window) > 0)
        strip = _placed(
            denoised(pixels, noise), scale, (0, window[1] * scale - top), (bottom - top, width)
        )
        for paste in pastes:
            paste(strip, top)
        strip.clip(0, 1, out=strip)
        return greyed(strip) if photo.grey else strip

    return Lazy((height, width, 3), draw)


def composed_alpha(photo: Photo, scale: float) -> Lazy | None:
    """The photo's opacity, if it has any, enlarged like its colours."""
    height, width = check_output_size(photo.shape, scale)

    def draw(top: int, bottom: int) -> np.ndarray:
        window = _rows_under(photo, top, bottom, scale, 3)
        corner = 0, window[1] * scale - top
        return _placed(photo.opacity(*window), scale, corner, (bottom - top, width)).clip(0, 1)

    return None if photo.alpha is None else Lazy((height, width), draw)


def composed_sigma(image: Lazy, layers: Sequence[Layer], scale: float) -> np.ndarray:
    """The deviation of the error at each pixel of the `composed` image. Shape ``(H, W)``."""
    sigma = interpolation_sigma(image.whole, scale)
    for paste in _pastes(layers, [layer.sigma[..., None] for layer in layers], scale):
        paste(sigma[..., None], 0)
    return sigma


def _rows_under(photo: Photo, top: int, bottom: int, scale: float, margin: int) -> tuple[int, ...]:
    """The photo's window under these rows of the output, from a multiple of the margin."""
    first = max(0, int(top / scale) // margin - 1) * margin
    return 0, first, photo.shape[1], min(math.ceil(bottom / scale) + margin, photo.shape[0])


def _pastes(
    layers: Sequence[Layer], values: Sequence[np.ndarray], scale: float
) -> list[Callable[[np.ndarray, int], None]]:
    """Every head's surroundings first, so that none of them is drawn over another's face."""
    steps = [(layer, value, layer.opacity) for layer, value in zip(layers, values, strict=True)][
        ::-1
    ]
    if len(steps) > 1:
        steps += [
            (one, value, np.minimum(3 * blurred(one.face, one.zoom), 1)) for one, value, _ in steps
        ]
    pastes: list = []
    for layer, value, opacity in steps:
        stack, factor = np.dstack([value * opacity[..., None], opacity]), scale / layer.zoom
        stack = shrink(stack, 1 / factor) if factor < 1 else stack
        pastes.append(partial(_paste, stack, max(factor, 1), np.multiply(layer.origin, scale)))
    return pastes


def _paste(
    stack: np.ndarray, factor: float, corner: np.ndarray, strip: np.ndarray, row: int
) -> None:
    """Lay premultiplied values and their opacity over a strip that starts at this row."""
    corner = corner - (0, row)
    left, top = np.floor(corner).clip(0).astype(int)
    right, bottom = np.ceil(corner + np.multiply(stack.shape[1::-1], factor)).clip(0).astype(int)
    if (part := strip[top:bottom, left:right]).size:
        stack = _placed(stack, factor, corner - (left, top), part.shape)
        part *= 1 - stack[..., -1:]
        part += stack[..., :-1]


def _placed(image: np.ndarray, factor: float, corner: Any, shape: tuple[int, ...]) -> np.ndarray:
    """An image enlarged bicubically, with its corner at this place of a picture of this shape."""
    matrix = np.column_stack([factor * np.eye(2), np.add(corner, (factor - 1) / 2)])
    size = shape[1], shape[0]
    return cv2.warpAffine(image, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
