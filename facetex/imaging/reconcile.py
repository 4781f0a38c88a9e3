"""Make an enlarged picture agree with the small image that it came from."""

import cv2
import numpy as np

from facetex.imaging.denoise import denoised
from facetex.imaging.resample import blurred, enlarge, shrink, spread_inward

FOREGROUND_SHARE = 0.1
"""Where a pixel mixes both, how readily the foreground changes, beside the background's 1."""
ROUNDS = 4
SLACK, FREE = 0.005, 0.2
"""How far the background, and the foreground, may leave the range of the colours around."""


def reconcile(
    small: np.ndarray,
    usable: np.ndarray,
    colours: np.ndarray,
    opacity: np.ndarray,
    *,
    noise: float = 0.0,
    blur: float = 0.0,
) -> np.ndarray:
    """Lay ``colours`` over a smooth background so that degrading the result gives ``small``.

    ``colours`` and ``opacity`` are a whole number of times as large. The background is unmixed
    from the pixels; what then still differs, less its noise, is spread back smoothly.
    """
    zoom, opacity = len(colours) // len(small), opacity[..., None]

    def degraded(image: np.ndarray) -> np.ndarray:
        return np.atleast_3d(blurred(shrink(image, zoom), blur))

    image, open_share = colours * opacity, 1 - degraded(opacity)
    behind = (small - degraded(image)) / np.maximum(open_share, 1e-3)
    known = open_share**2 * usable[..., None]
    around = spread_inward(behind, (known**2 * (open_share > 0.3))[..., 0], 0.6)
    behind = denoised((behind * known + 0.02 * around) / (known + 0.02), noise)
    image += (1 - opacity) * enlarge(behind, zoom)

    target = degraded(image)
    target += denoised((small - target) * usable[..., None], noise)
    freedom = 1 - (1 - FOREGROUND_SHARE) * opacity
    step = (1.3 if zoom > 1 else 1.0) / degraded(freedom)
    low, high = _bounds(target, colours, opacity, zoom) if not blur else (-1, 2)
    for _ in range(ROUNDS):
        image += freedom * enlarge((target - degraded(image)) * step, zoom)
        image.clip(low, high, out=image)
    return image


def _bounds(
    small: np.ndarray, colours: np.ndarray, opacity: np.ndarray, zoom: int
) -> tuple[np.ndarray, np.ndarray]:
    """The range of the pixels around and of the foreground: an edge within it cannot ring."""
    slack, square = SLACK + FREE * np.square(np.square(opacity)), np.ones((3, 3), np.uint8)
    low, high = (enlarge(f(small, square), zoom, cv2.INTER_LINEAR) for f in (cv2.erode, cv2.dilate))
    shown = (opacity > 0.02).view(np.uint8)
    cv2.copyTo(np.minimum(low, colours), shown, low)
    cv2.copyTo(np.maximum(high, colours), shown, high)
    return np.subtract(low, slack, out=low), np.add(high, slack, out=high)
