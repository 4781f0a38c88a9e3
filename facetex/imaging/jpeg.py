"""What JPEG compression did to an image, read from the pixels, so a converted file tells it too.

An ``origin`` is where a crop's first pixel lies in the photo, and so on its grid of blocks.
"""

import io
from functools import cache

import numpy as np
from PIL import Image
from scipy.fft import dctn, idctn

from facetex.imaging.resample import LUMINANCE

_LOW = [0, 1, 1, 0, 2], [1, 0, 1, 2, 0]
"""The five lowest waves of a block, whose steps are about equal."""


def quantisation_step(image: np.ndarray, usable: np.ndarray, origin: tuple[int, int]) -> float:
    """The step of which the blocks' low cosine coefficients are multiples; 0 if none is."""
    left, top = -origin[0] % 8, -origin[1] % 8
    rows, columns = (max(0, size // 8) for size in (len(usable) - top, usable.shape[1] - left))
    window, stride = np.s_[top : top + 8 * rows, left : left + 8 * columns], 1 + rows // 24
    blocks = image[window].reshape(rows, 8, columns, 8, 3)[::stride, :, ::stride] @ LUMINANCE
    whole = usable[window].reshape(rows, 8, columns, 8)[::stride, :, ::stride].all(axis=(1, 3))
    cosines = dctn(255 * blocks.transpose(1, 3, 0, 2)[:, :, whole], axes=(0, 1), norm="ortho")
    steps = np.arange(4, 80)
    phases = cosines[_LOW][:, None] / steps[:, None]
    telling = np.abs(phases) > 0.5
    counts = telling.sum(axis=2)
    # Few blocks can be on some grid by chance, so they must be on it more exactly, and agree.
    needed = np.maximum(0.7 * counts, 2.3 * np.sqrt(counts))
    found = (((np.cos(2 * np.pi * phases) * telling).sum(axis=2) > needed) * steps).max(axis=1)
    step = float(np.median(found))
    return step / 255 if (np.abs(found - step) <= 0.25 * step).sum() >= 3 else 0.0


def rounding_covariance(planes: np.ndarray, step: float, origin: tuple[int, int]) -> np.ndarray:
    """The covariance of the rounding error, times an image of brightness and two colour axes.

    Fine waves are rounded so coarsely that their absence says little. Colour is also halved.
    """
    out, (height, width) = np.empty_like(planes), planes.shape[:2]
    for channel, variances in enumerate(_variances()):
        side = len(variances)
        left, top = np.mod(origin, side)
        margins = (top, -(height + top) % side), (left, -(width + left) % side)
        padded = np.pad(planes[..., channel], margins)
        waves = dctn(padded.reshape(len(padded) // side, side, -1, side), axes=(1, 3), norm="ortho")
        blocks = idctn(waves * variances[:, None], axes=(1, 3), norm="ortho")
        out[..., channel] = blocks.reshape(padded.shape)[top:, left:][:height, :width]
    return out * np.float32(step**2)


@cache
def _variances() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each wave's variance under the standard tables, for a low step of 1."""
    Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "JPEG", quality=50)
    tables = Image.open(file).quantization  # type: ignore[attr-defined]
    brightness, colour = (np.reshape(tables[index], (8, 8)) for index in (0, 1))
    colour = 2 * np.pad(colour, (0, 8), "edge")
    unit = 12 * np.median(brightness[_LOW]) ** 2
    return 3 * brightness**2 / unit, colour**2 / unit, colour**2 / unit
