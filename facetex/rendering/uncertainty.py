"""How far a result may be from the truth, judged by how other plausible results differ from it."""

from collections.abc import Iterable

import numpy as np
from scipy.special import erf

from facetex.imaging.resample import blurred

DRAWS = 2
UNRESOLVED, FINE, LEAST = 0.52, 1.05, 0.0095
"""An enlargement's error beyond the draws' spread: of contrast at two scales, and a floor."""
FILLED = 2.5
"""A filled hole's error, over the draws' spread."""
CLOSE = 8 / 255
"""A colour within this of the truth counts as right."""


def deviation_of(
    image: np.ndarray, changes: Iterable[np.ndarray], centimetre: float, pixel: float
) -> np.ndarray:
    """The standard deviation of the error at each pixel of a result. Shape ``(H, W)``.

    ``changes`` are draws from the posterior less its mean; a ``centimetre`` and an input ``pixel``
    are so many pixels of the result. Draws hold the shape fixed and leave out hair and backdrop,
    so in an enlargement the result's own contrast counts too.
    """
    spread = np.mean([np.square(change).mean(axis=2) for change in changes], axis=0)
    if pixel <= 1:
        return FILLED * np.sqrt(blurred(spread, 0.3 * centimetre))
    variance = blurred(spread, 0.15 * centimetre) + LEAST**2
    for weight, sigma in (UNRESOLVED, pixel / 2), (FINE, min(0.15 * centimetre, pixel / 2)):
        contrast = np.square(image - blurred(image, sigma)).mean(axis=2)
        variance += weight**2 * blurred(contrast, 1.15 * sigma)
    return np.sqrt(variance)


def interpolation_sigma(image: np.ndarray, scale: float) -> np.ndarray:
    """The deviation of an interpolated picture's error, from its local contrast. ``(H, W)``."""
    contrast = np.square(image - blurred(image, scale / 2)).mean(axis=2)
    return np.sqrt(UNRESOLVED**2 * blurred(contrast, scale / 2) + LEAST**2)


def confidence_of(deviation: np.ndarray) -> np.ndarray:
    """The chance that a colour with a Gaussian error of this deviation is close to the truth."""
    return erf(CLOSE / np.maximum(deviation * 2**0.5, 1e-6))
