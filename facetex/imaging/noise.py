"""How noisy an image is, judged from its flattest parts."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facetex.imaging.resample import LUMINANCE

STEP_NOISE = 1.2
"""The noise that compression amounts to, over its quantisation step for the lowest waves."""
SIDE = 5
_TENTH_PERCENTILE = 14.04 / 22
"""Of χ²/n for the n = 22 degrees of freedom that a plane leaves in a window."""


def noise_level(image: np.ndarray, usable: np.ndarray) -> float:
    """The deviation of the noise in each channel of ``(H, W, 1 or 3)``, or 0 if nothing can tell.

    It is what a plane fails to explain in the flattest tenth of the usable, unclipped windows.
    Brightness alone is used, because compression wipes out the noise in colour.
    """
    if min(usable.shape) < SIDE:
        return 0.0
    channels, stride = image.shape[2], max(1, int((usable.size / 4000) ** 0.5))
    windows, whole = (
        sliding_window_view(plane, (SIDE, SIDE), (0, 1))[::stride, ::stride]
        for plane in (image, usable)
    )
    values = windows[whole.all(axis=(2, 3))].reshape(-1, channels, SIDE**2)
    brightness = values.mean(axis=1)
    clipped = ((brightness < 0.004) | (brightness > 0.996)).mean(axis=1) > 0.2
    if clipped.all():
        return 0.0
    plane = np.linalg.qr(np.vstack([np.ones(SIDE**2), *np.mgrid[:SIDE, :SIDE].reshape(2, -1)]).T)[0]
    rest = values[~clipped] - values[~clipped] @ plane @ plane.T
    energies = [(part**2).sum(axis=1) / 22 for part in (rest.mean(axis=1), rest[:, channels // 2])]
    in_brightness, in_green = (np.percentile(e, 10) / _TENTH_PERCENTILE for e in energies)
    # Independent noise is three times as strong in a channel as in the mean of the three.
    return float(np.sqrt(max(min(channels * in_brightness, 2 * in_green), in_green)))


def compression_level(image: np.ndarray, usable: np.ndarray, origin: tuple[int, int]) -> float:
    """The noise that JPEG compression amounts to, or 0; ``origin`` places a crop on its 8 px grid.

    Compression shows in the pixels: the blocks' low cosine coefficients are multiples of a step.
    """
    left, top = -origin[0] % 8, -origin[1] % 8
    rows, columns = (max(0, size // 8) for size in (len(usable) - top, usable.shape[1] - left))
    window, stride = np.s_[top : top + 8 * rows, left : left + 8 * columns], 1 + rows // 24
    blocks = image[window].reshape(rows, 8, columns, 8, 3)[::stride, :, ::stride] @ (
        255 * LUMINANCE
    )
    whole = usable[window].reshape(rows, 8, columns, 8)[::stride, :, ::stride].all(axis=(1, 3))
    waves = np.cos(np.outer(np.arange(3), np.arange(8) + 0.5) * np.pi / 8)
    waves /= np.linalg.norm(waves, axis=1, keepdims=True)
    cosines = waves @ blocks.transpose(0, 2, 1, 3)[whole] @ waves.T
    values = cosines[:, [0, 1, 1, 0, 2], [1, 0, 1, 2, 0]].T[:, None]
    steps = np.arange(4, 80)
    phases = values / steps[:, None]
    telling = np.abs(phases) > 0.5
    counts = telling.sum(axis=2)
    on_grid = (counts >= 6) & ((np.cos(2 * np.pi * phases) * telling).sum(axis=2) > 0.7 * counts)
    return float(np.median((on_grid * steps).max(axis=1))) * STEP_NOISE / 255
