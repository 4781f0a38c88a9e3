"""A Gaussian over shapes or textures (eq. 1 to 3), and its completion from a part (eq. 4 to 9)."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from facetex.inference.completion import regularised_coefficients

type Entries = np.ndarray | sparse.csr_array
"""P of eq. 4: indices, or a matrix that interpolates."""


@dataclass(frozen=True, eq=False)
class LinearModel:
    """``mean`` ``(N, C)`` plus ``modes`` ``(N, C, M)``, the eigenvectors times their deviations."""

    mean: np.ndarray
    modes: np.ndarray

    @classmethod
    def of(cls, samples: np.ndarray) -> LinearModel:
        """The principal components of ``(N, C, K)`` samples, the largest first."""
        mean, count = samples.mean(axis=2), samples.shape[2]
        centred = (samples - mean[..., None]).reshape(-1, count)
        squares, mixes = np.linalg.eigh((centred.T @ centred).astype(float))
        mixes = mixes[:, squares >= 1e-6 * squares[-1]][:, ::-1]
        # An eigenvector's sign is arbitrary; fixing it makes a seed mean the same face everywhere.
        mixes = mixes * np.sign(np.sqrt(np.arange(count)) @ mixes) / np.sqrt(count - 1)
        return cls(mean, (centred @ mixes.astype(samples.dtype)).reshape(*mean.shape, -1))

    def __len__(self) -> int:
        return self.modes.shape[2]

    def __call__(self, coefficients: np.ndarray) -> np.ndarray:
        """The mean plus S·diag(σ)·c (eq. 9)."""
        offsets = self.modes.reshape(-1, len(self)) @ coefficients.astype(self.modes.dtype)
        return self.mean + offsets.reshape(self.mean.shape)

    def part(self, selection: Entries) -> LinearModel:
        """The model of some entries (eq. 4 and 5)."""
        if isinstance(selection, np.ndarray):
            return LinearModel(self.mean[selection], self.modes[selection])
        modes = selection @ self.modes.reshape(len(self.mean), -1)
        return LinearModel(selection @ self.mean, modes.reshape(-1, *self.modes.shape[1:]))

    def completed(self, selection: Entries, values: np.ndarray, kappa: float) -> np.ndarray:
        """The whole, from the ``values`` of a `part`: the data completion of steps 3 and 5.

        Its c minimises ‖Q·c − F‖² + κ·‖c‖² (eq. 6 to 8).
        """
        part = self.part(selection)
        offsets = (values - part.mean).astype(part.modes.dtype).ravel()
        return self(regularised_coefficients(part.modes.reshape(-1, len(self)), offsets, kappa))
