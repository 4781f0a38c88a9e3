"""Remove white noise by shrinkage in overlapping cosine blocks."""

import numpy as np
from scipy.fft import dct

THRESHOLD = 2.8
"""In deviations of the noise: a smaller coefficient is dropped from the pilot."""
_STRIP, _OVERLAP = 480, 48
"""Rows at a time, and those read beyond them: multiples of every block size, so no seam is left."""


def denoised(image: np.ndarray, noise: float) -> np.ndarray:
    """An ``(H, W, C)`` image less white noise of this deviation in each channel.

    A hard threshold gives a pilot, whose spectrum then drives a Wiener filter, at two block sizes.
    """
    if not noise:
        return image
    result = np.empty(image.shape, np.float32)
    for top in range(0, len(image), _STRIP):
        above = min(top, _OVERLAP)
        planes = _decorrelated(image[top - above : top + _STRIP + _OVERLAP])
        pilot = (_shrunk(planes, noise, 8) + _shrunk(planes, noise, 16)) / 2
        planes = (_shrunk(planes, noise, 8, pilot) + _shrunk(planes, noise, 24, pilot)) / 2
        kept = planes[:, above : above + _STRIP]
        result[top : top + _STRIP] = np.tensordot(kept, _basis(len(planes)), (0, 0))
    return result


def _shrunk(
    planes: np.ndarray, level: float, size: int, pilot: np.ndarray | None = None
) -> np.ndarray:
    """The mean over 16 shifts of the blocks, each block counting for more the sparser it is."""
    height, width = planes.shape[1:]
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
