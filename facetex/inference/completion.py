"""The regularised completion of a linear model from some of its entries."""

import numpy as np


def regularised_coefficients(basis: np.ndarray, offsets: np.ndarray, kappa: float) -> np.ndarray:
    """The c that minimises ‖Q·c − F‖² + κ·‖c‖², for Q = ``basis`` and F = ``offsets``.

    With Q = U·W·Vᵀ, c = V·diag(w / (w² + κ))·Uᵀ·F. V and w² come from QᵀQ, which is far smaller
    than Q when many entries are known; at κ = 0 this is the solution of least norm.

    >>> regularised_coefficients(np.eye(2), np.array([2.0, 4.0]), 1.0).tolist()
    [1.0, 2.0]
    """
    squares, v = np.linalg.eigh((basis.T @ basis).astype(float))
    spanned = squares > 8 * np.finfo(basis.dtype).eps * squares[-1]
    v = v[:, spanned]
    return v @ (v.T @ (basis.T @ offsets) / (squares[spanned] + kappa))
