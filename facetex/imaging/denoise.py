"""Measure noise and grain, and remove them by shrinkage in overlapping cosine blocks."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct, dctn

from facetex.imaging.resample import shrink

THRESHOLD = 2.8
"""In deviations of the noise: a smaller coefficient is dropped from the pilot."""
_STRIP, OVERLAP = 480, 48
"""Rows at a time, and those read beyond them: multiples of every block size, so no seam is left."""
BLOCK, FLATTEST = 16, 0.07
VISIBLE = 4.5 / 255
"""The skin of a clean photo measures up to this much noise."""


def without_grain(image: np.ndarray, usable: np.ndarray) -> tuple[np.ndarray, float]:
    """An ``(H, W, C)`` image less its noise or grain, and the deviation of that; 0 if it is clean.

    Grain too coarse for the blocks is taken from the image at half its size.
    """
    spectrum = noise_spectrum(image, usable)
    level = float(np.sqrt(np.square(spectrum).mean()))
    level *= level > VISIBLE
    if level:
        image = denoised(image, 1.1 * spectrum).clip(0, 1)  # The flattest blocks understate it.
    if min(usable.shape) >= (12 if level else 100) * BLOCK:
        half = np.atleast_3d(shrink(image, 2))
        smooth, coarse = without_grain(half, shrink(usable, 2) > 0.99)
        if coarse:
            image = (image + np.atleast_3d(cv2.resize(smooth - half, usable.shape[::-1]))).clip(
                0, 1
            )
            level = float(np.hypot(level, coarse))
    return image, level


def noise_spectrum(image: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """The noise's deviation ``(C, BLOCK, BLOCK)`` in each cosine of brightness and of colour.

    It is read from the flattest blocks (Ponomarenko et al., 2007), and is zero if there are too
    few. A block that is clipped or painted flat says nothing of the noise.
    """
    step = max(BLOCK // 4, int((usable.size / 4000) ** 0.5))
    if min(usable.shape) < 4 * BLOCK:
        return np.zeros((image.shape[2], BLOCK, BLOCK), np.float32)
    blocks, whole = (
        sliding_window_view(plane, (BLOCK, BLOCK), (0, 1))[::step, ::step]
        for plane in (image, usable)
    )
    blocks = blocks[whole.all(axis=(2, 3))]
    blocks = blocks[((blocks <= 0) | (blocks >= 1)).mean(axis=(1, 2, 3)) < 0.07]
    count = int(FLATTEST * len(blocks))
    blocks = blocks[(np.diff(blocks[:, 0]) == 0).mean(axis=(1, 2)) < 0.5]
    if not len(blocks):
        return np.zeros((image.shape[2], BLOCK, BLOCK), np.float32)
    power = np.square(dctn(blocks, axes=(1, 2, 3), norm="ortho"))
    ring = np.rint(np.hypot(*np.indices((BLOCK, BLOCK)))).astype(int)
    order = np.argsort(power[:, 0][:, ring > 2].sum(axis=1))
    flattest = power[order[:count]]
    mean = flattest.sum(axis=0) / max(len(flattest), 1)
    rings = np.array([mean[:, ring == radius].mean(axis=1) for radius in range(ring.max() + 1)])
    # The lowest frequencies hold shading, so they take the level of the next.
    return np.sqrt(rings.T[:, ring.clip(3)])


def denoised(image: np.ndarray, noise: float | np.ndarray) -> np.ndarray:
    """An ``(H, W, C)`` image less white noise of this deviation, or less a `noise_spectrum`.

    A hard threshold gives a pilot, whose spectrum then drives a Wiener filter, at two block sizes.
    """
    if not np.any(noise):
        return image
    result = np.empty(image.shape, np.float32)
    for top in range(0, len(image), _STRIP):
        above = min(top, OVERLAP)
        planes = _decorrelated(image[top - above : top + _STRIP + OVERLAP])
        pilot = (_shrunk(planes, noise, 8) + _shrunk(planes, noise, 16)) / 2
        planes = (_shrunk(planes, noise, 8, pilot) + _shrunk(planes, noise, 24, pilot)) / 2
        kept = planes[:, above : above + _STRIP]
        result[top : top + _STRIP] = np.tensordot(kept, _basis(len(planes)), (0, 0))
    return result


def _shrunk(
    planes: np.ndarray, noise: float | np.ndarray, size: int, pilot: np.ndarray | None = None
) -> np.ndarray:
    """The mean over 16 shifts of the blocks, each block counting for more the sparser it is."""
    height, width = planes.shape[1:]
    nearest = np.arange(size) * BLOCK // size
    spectrum = np.broadcast_to(np.float32(noise), (len(planes), BLOCK, BLOCK))
    level = spectrum[:, nearest][..., nearest][:, None, :, None] + np.float32(1e-6)
    margins = (0, 0), (size, 2 * size - height % size), (size, 2 * size - width % size)
    padded = np.pad(planes, margins, "symmetric")
    guess = None if pilot is None else np.pad(pilot, margins, "symmetric")
    total, shares = np.zeros_like(padded), np.zeros_like(padded)
    basis, taper = _basis(size), np.hanning(size + 4)[2:-2].astype(np.float32)
    for top, left in np.ndindex(4, 4):
        top, left = top * size // 4, left * size // 4
        part = np.s_[:, top : top - size, left : left - size]
        blocks = _cosines(padded[part], size)
        if guess is None:
            gains = (np.abs(blocks) > THRESHOLD * level).astype(np.float32)
        else:
            power = np.square(_cosines(guess[part], size))
            gains = power / (power + level**2)
        gains[:, :, 0, :, 0] = 1
        share = taper[:, None, None] * taper / np.square(gains).sum(axis=(2, 4), keepdims=True)
        shape = padded[part].shape
        total[part] += (_transformed(blocks * gains, basis.T) * share).reshape(shape)
        shares[part] += share.reshape(shape)
    inner = np.s_[:, size : size + height, size : size + width]
    return total[inner] / shares[inner]


def _cosines(planes: np.ndarray, size: int) -> np.ndarray:
    """``(C, H, W)`` as the spectra of its blocks: ``(C, rows, size, columns, size)``."""
    count, height, width = planes.shape
    blocks = planes.reshape(count, height // size, size, width // size, size)
    return _transformed(blocks, _basis(size))


def _transformed(blocks: np.ndarray, basis: np.ndarray) -> np.ndarray:
    along = blocks.reshape(-1, len(basis)) @ basis.T
    return (basis @ along.reshape(*blocks.shape[:3], -1)).reshape(blocks.shape)


def _decorrelated(image: np.ndarray) -> np.ndarray:
    """Brightness and two colour differences, as planes; white noise stays white."""
    return np.tensordot(_basis(image.shape[2]), image, (1, 2))


def _basis(size: int) -> np.ndarray:
    return dct(np.eye(size, dtype=np.float32), axis=0, norm="ortho")
