"""Texture normalisation (section 5): a gain and an offset per channel, for each view."""

from dataclasses import dataclass

import numpy as np

_FLAT = 1e-5


@dataclass(frozen=True, eq=False)
class Normalisation:
    """Example p appears in a view as ``gain[:, p] * t + offset[:, p]``, each ``(3, K)``.

    ``deviation`` ``(3,)`` is the view's σ, the unit in which errors are measured.
    """

    gain: np.ndarray
    offset: np.ndarray
    deviation: np.ndarray

    @classmethod
    def none(cls, count: int) -> Normalisation:
        """The basic variant: examples as they are."""
        return cls(np.ones((3, count), "f4"), np.zeros((3, count), "f4"), np.ones(3, "f4"))

    def apply(self, examples: np.ndarray) -> np.ndarray:
        """Examples ``(..., 3, K)`` in the view's colours. Commutes with degradation (eq. 16)."""
        return examples * self.gain + self.offset


def normalise(colours: np.ndarray, degraded: np.ndarray, weights: np.ndarray) -> Normalisation:
    """Give each degraded example ``(n, 3, K)`` the mean and deviation of ``colours`` ``(n, 3)``.

    a_p = σ / σ_p and b_p = μ − a_p·μ_p, each pixel weighted by the vertices that it holds.
    """
    mean, deviation = _moments(colours, weights)
    means, deviations = _moments(degraded, weights)
    gain = deviation[:, None] / deviations
    return Normalisation(gain, mean[:, None] - gain * means, deviation)


def _moments(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    shares = (weights / weights.sum()).astype(np.float32)
    mean = np.tensordot(shares, values, 1)
    return mean, np.maximum(np.tensordot(shares, (values - mean) ** 2, 1) ** 0.5, _FLAT)
