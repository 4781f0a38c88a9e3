"""Similarity transforms in the image plane."""

from dataclasses import dataclass
from functools import partial

import numpy as np


@dataclass(frozen=True)
class Similarity:
    """Rotation, scale and translation: z ↦ ``gain``·z + ``shift``, with points as x + iy."""

    gain: complex = 1
    shift: complex = 0

    @classmethod
    def between(
        cls, source: np.ndarray, target: np.ndarray, weights: np.ndarray | None = None
    ) -> Similarity:
        """Weighted Procrustes: the one that takes ``source`` nearest to ``target``.

        OpenCV's and scikit-image's estimates take no weights.

        >>> Similarity.between(np.array([[0, 0], [1, 0]]), np.array([[5, 0], [5, 2]]))
        Similarity(gain=2j, shift=(5+0j))
        """
        z, w = source @ (1, 1j), target @ (1, 1j)
        mean = partial(np.average, weights=weights)
        centred = z - mean(z)
        gain = mean(centred.conj() * (w - mean(w))) / mean(np.abs(centred) ** 2)
        return cls(complex(gain), complex(mean(w - gain * z)))

    def __call__(self, points: np.ndarray) -> np.ndarray:
        moved = self.gain * (points @ (1, 1j)) + self.shift
        return np.stack([moved.real, moved.imag], axis=-1).astype(np.float32)

    @property
    def inverse(self) -> Similarity:
        """The way back."""
        return Similarity(1 / self.gain, -self.shift / self.gain)
