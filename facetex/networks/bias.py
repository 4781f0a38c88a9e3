"""The landmark network's systematic error on small faces, and the sigma that remains.

On an enlarged thumbnail the network closes the eyes, lifts the face and understates a turn. The
mean error of each point was measured at a few sizes, for a frontal face and per unit of turn.
"""

import numpy as np

from facetex.head.tables import reference

SIZES = (8, 12, 24, 48)
"""The face widths in pixels at which the error is tabulated; at twice the last it is gone."""


def face_frame(points: np.ndarray) -> tuple[complex, float]:
    """The face's downward axis as a complex number as long as the face is wide, and its turn.

    The turn runs from −1 to 1: how far the nose is off the middle of the cheeks.
    """
    z = points @ (1, 1j)
    down = (z[152] - z[10]) / 1.14
    aside = ((z[4] - (z[234] + z[454]) / 2) / down * 1j).real
    return complex(down), float(np.clip(aside / 0.5, -1, 1))


def unbiased(points: np.ndarray) -> np.ndarray:
    """The network's ``(478, 2)`` points less their expected error."""
    down, turn = face_frame(points)
    table = np.array(reference()["bias"]).reshape(len(SIZES), 2, -1, 2) / 1000
    knots = np.log([*SIZES, 2 * SIZES[-1]])
    shares = [np.interp(np.log(abs(down)), knots, row) for row in np.eye(len(knots))[:-1]]
    error = np.einsum("s,t,stpc,c->p", shares, (1, turn), table, (1, 1j)) * down
    return points - np.column_stack([error.real, error.imag])


def landmark_sigma_cm(points: np.ndarray) -> float:
    """How far, in centimetres, the corrected points stray from where a sharp photo has them."""
    down, turn = face_frame(points)
    return 0.22 * min(12 / abs(down), 2) ** 1.4 * (1 + abs(turn))
