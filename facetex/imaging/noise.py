"""How noisy an image is, judged from its flattest parts."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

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
