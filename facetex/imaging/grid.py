"""Undo an enlargement: find the grid of the thumbnail that a picture was interpolated from."""

from itertools import product

import cv2
import numpy as np
from scipy.fft import rfft, rfftfreq

FINEST = 1.5
"""No smaller enlargement is looked for."""
PEAK, MISS = 3.0, 0.25
"""A grid's least peak over the spectrum's median, and its greatest miss over the fine contrast."""
KERNELS = cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC


def thumbnail(image: np.ndarray, coarsest: float) -> tuple[np.ndarray, float, np.ndarray] | None:
    """The pixels that an image was enlarged from, their period, and the first one's x and y.

    Interpolation makes the size of the second derivative periodic (Gallagher, 2005), and passes
    through the thumbnail's pixels. None if no period up to ``coarsest`` reproduces the image.
    """
    if coarsest <= FINEST or min(image.shape[:2]) < 16:
        return None
    grey, length = image.mean(axis=2), 16 * max(image.shape)
    frequencies, spectra = rfftfreq(length), []
    for lines in (grey, grey.T):
        curvature = np.abs(np.diff(lines, 2)).mean(axis=0)[None] + 1e-4
        trend = cv2.blur(curvature, (2 * int(coarsest) + 1, 1))
        spectra.append(rfft(np.r_[0, (curvature / trend - 1)[0]], length))
    size = np.abs(spectra).sum(axis=0) * (frequencies > 1 / coarsest)
    size[size < PEAK * np.median(size)] = 0
    best, least = None, MISS
    # A harmonic may be the highest peak, so each of the few highest is tried.
    for _ in range(4):
        if not size[peak := size.argmax()]:
            break
        size[np.abs(frequencies - frequencies[peak]) < 2 / min(grey.shape)] = 0
        period = 1 / frequencies[peak]
        crests = -np.angle([spectrum[peak] for spectrum in spectra]) / (2 * np.pi)
        contrast = (image - cv2.GaussianBlur(image, (0, 0), period / 2)).std()
        for shift, kernel in product((0, 0.5), KERNELS):
            first = (crests + shift) % 1 * period
            matrix = np.column_stack([period * np.eye(2), first])
            count = ((np.array(grey.shape[::-1]) - first - 0.5) // period + 1).astype(int).tolist()
            flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
            small = cv2.warpAffine(image, matrix, count, None, flags, border)
            again = cv2.warpAffine(small, matrix, grey.shape[::-1], None, kernel, border)
            if (miss := np.abs(again - image).mean() / (contrast + 1e-6)) < least:
                best, least = (small, float(period), first), miss
    return best
