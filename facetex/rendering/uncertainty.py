"""How far a result may be from the truth, judged by how other plausible results differ from it."""

from collections.abc import Iterable

import numpy as np
from scipy.special import erf

from facetex.imaging.resample import blurred

DRAWS = 2
UNRESOLVED, LEAST = 0.52, 0.0095
"""An interpolation's error: a share of the local contrast, and a floor."""
FILLED = 2.5
"""A filled hole's error, over the draws' spread."""
CLOSE = 8 / 255
"""A colour within this of the truth counts as right."""


def deviation_of(changes: Iterable[np.ndarray], centimetre: float) -> np.ndarray:
    """The Monte Carlo deviation ``(H, W)`` of a picture's error, from draws less their mean.

    A ``centimetre`` is so many of its pixels.
    """
    spread = np.mean([np.square(change).mean(axis=2) for change in changes], axis=0)
    return FILLED * np.sqrt(blurred(spread, 0.3 * centimetre))


def interpolation_sigma(image: np.ndarray, scale: float) -> np.ndarray:
    """The deviation of an interpolated picture's error, from its local contrast. ``(H, W)``."""
    contrast = np.square(image - blurred(image, scale / 2)).mean(axis=2)
    return np.sqrt(UNRESOLVED**2 * blurred(contrast, scale / 2) + LEAST**2)


def confidence_of(deviation: np.ndarray) -> np.ndarray:
    """The chance that a colour with a Gaussian error of this deviation is close to the truth."""
    return erf(CLOSE / np.maximum(deviation * 2**0.5, 1e-6))
