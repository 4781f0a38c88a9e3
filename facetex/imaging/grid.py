"""Undo an enlargement: find the grid of the thumbnail that a picture was interpolated from."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from scipy.fft import next_fast_len, rfft, rfftfreq

PEAK, MISS = 2.5, 0.2
"""A grid's least peak over the spectrum's median, and its greatest miss over the fine contrast."""
ROUNDING = 0.4 / 255
LINES = 256
"""The period is looked for in about this many rows and columns."""
_KERNELS = cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC


@dataclass(frozen=True)
class Grid:
    """A thumbnail's pixels lie ``period`` apart from ``first`` (x + iy), joined by ``kernel``."""

    period: float
    first: complex
    kernel: int

    def cropped(self, left: float, top: float) -> Grid:
        """The same grid in a crop whose first pixel is ``(left, top)``."""
        x, y = (self.first.real - left) % self.period, (self.first.imag - top) % self.period
        return Grid(self.period, complex(x, y), self.kernel)

    def snapped(self, window: Sequence[int]) -> tuple[int, int, int, int]:
        """Left, top, right and bottom, moved out to the edges of the thumbnail's pixels."""
        edge = np.array([self.first.real, self.first.imag]) - (self.period - 1) / 2
        low, high = (np.reshape(window, (2, 2)) - edge) / self.period
        corners = np.rint(edge + self.period * np.array([np.floor(low), np.ceil(high)]))
        return tuple(corners.astype(int).ravel().tolist())

    def thumbnail(self, image: np.ndarray) -> np.ndarray:
        """The pixels that a float32 image was enlarged from."""
        spans = np.subtract(image.shape[1::-1], (self.first.real, self.first.imag))
        size = np.maximum((spans - 0.5) // self.period + 1, 1).astype(int).tolist()
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        small = self._warped(image, size, flags)
        return small + self._warped(image - self.enlarged(small, image.shape), size, flags)

    def enlarged(
        self, small: np.ndarray, shape: tuple[int, ...], smooth: bool = False
    ) -> np.ndarray:
        """A thumbnail at this ``shape`` again: as it was enlarged, or if ``smooth`` bicubically."""
        return self._warped(small, shape[1::-1], cv2.INTER_CUBIC if smooth else self.kernel)

    def smoothed(self, image: np.ndarray) -> np.ndarray:
        """The image without its blocks."""
        return self.enlarged(self.thumbnail(image), image.shape, smooth=True)

    def miss(self, samples: np.ndarray) -> float:
        """How much of an RGB image's fine contrast the grid fails to reproduce, rounding aside."""
        grey = _grey(samples)
        contrast = (grey - cv2.GaussianBlur(grey, (0, 0), self.period / 2)).std()
        misses = np.abs(self.enlarged(self.thumbnail(grey), grey.shape) - grey)
        rim = int(min(2 * self.period, min(grey.shape) / 4))
        return float(misses[rim:-rim, rim:-rim].mean() / (contrast + ROUNDING))

    def _warped(self, image: np.ndarray, size: Sequence[int], flags: int) -> np.ndarray:
        matrix = np.array([[self.period, 0, self.first.real], [0, self.period, self.first.imag]])
        return cv2.warpAffine(image, matrix, size, None, flags, cv2.BORDER_REPLICATE)


def find_grid(
    samples: np.ndarray, coarsest: float, origin: tuple[int, int] = (0, 0)
) -> Grid | None:
    """The coarsest grid that reproduces an RGB image of any type, with a period over 2, if any.

    Interpolation makes the size of the second derivative periodic (Gallagher, 2005). The image
    may be a crop from ``origin``.
    """
    if coarsest <= 2 or min(shape := samples.shape[:2]) < 16:
        return None
    length, spectra = next_fast_len(16 * max(shape)), []
    for lines in (samples, samples.swapaxes(0, 1)):
        some = _grey(lines[:: len(lines) // LINES + 1])
        curvature = np.abs(np.diff(some, 2)).mean(axis=0)[None] + 1e-4
        trend = cv2.blur(curvature, (2 * int(coarsest) + 1, 1))
        spectra.append(rfft(np.r_[0, (curvature / trend - 1)[0]], length))
    frequencies, size = rfftfreq(length), np.abs(spectra).sum(axis=0)
    size[(size < PEAK * np.median(size)) | (frequencies < 1 / coarsest)] = 0
    nearby = cv2.dilate(size[None], np.ones((1, 4 * length // min(shape) + 1), np.uint8))[0]
    peaks = np.flatnonzero((size == nearby) & (size > 0))
    peaks = peaks[np.argsort(-size[peaks])[:3]]
    # The highest peak may be the grid's second harmonic.
    for peak, multiple in sorted(product(peaks, (1, 2)), key=lambda pair: pair[0] / pair[1]):
        if (period := multiple / float(frequencies[peak])) > coarsest:
            continue
        crest = complex(*(-np.angle([each[peak] for each in spectra]) / (2 * np.pi))) * period
        from_corner = (period - 1) * (0.5 + 0.5j) - complex(*origin)
        firsts = [from_corner, crest, crest + period * (0.5 + 0.5j)][: 3 if multiple == 1 else 1]
        top, left = (max(0, int(side / 2 - 6 * period)) for side in shape)
        middle = samples[top : shape[0] - top, left : shape[1] - left]
        grids = (Grid(period, *choice).cropped(0, 0) for choice in product(firsts, _KERNELS))
        misses = {grid: grid.cropped(left, top).miss(middle) for grid in grids}
        best = min(misses, key=misses.__getitem__)
        if misses[best] < MISS and best.miss(samples) < MISS:
            return best
    return None


def _grey(samples: np.ndarray) -> np.ndarray:
    white = np.iinfo(samples.dtype).max if samples.dtype.kind == "u" else 1
    return samples @ np.full(3, 1 / 3 / white, np.float32)
