"""How far a result may be from the truth, judged by how other plausible results differ from it."""

from collections.abc import Iterable

import numpy as np
from scipy.special import erf

from facetex.imaging.resample import blurred

DRAWS = 3
DRAWN, UNRESOLVED, LEAST = 1.0, 1.0, 0.004
"""The variance's parts, as deviations: the draws' spread, the local contrast, and a floor."""
CLOSE = 8 / 255
"""A colour within this of the truth counts as right."""


def deviation_of(
    image: np.ndarray, changes: Iterable[np.ndarray], centimetre: float, pixel: float
) -> np.ndarray:
    """The standard deviation of the error at each pixel of a result. Shape ``(H, W)``.

    ``changes`` are draws from the posterior less its mean. They hold the shape fixed and leave out
    hair and backdrop, so contrast within an input ``pixel`` counts too; both sizes are in pixels.
    """
    spread = np.mean([np.square(change).mean(axis=2) for change in changes], axis=0)
    variance = DRAWN**2 * blurred(spread, 0.15 * centimetre)
    if pixel > 1:
        contrast = np.square(image - blurred(image, pixel / 2)).mean(axis=2)
        variance += UNRESOLVED**2 * blurred(contrast, pixel / 2)
    return np.sqrt(variance + LEAST**2)


def confidence_of(deviation: np.ndarray) -> np.ndarray:
    """The chance that a colour with a Gaussian error of this deviation is close to the truth."""
    return erf(CLOSE / (deviation * 2**0.5))
