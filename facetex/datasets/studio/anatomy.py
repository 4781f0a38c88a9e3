"""The outlines that the sculpture, the landmarks and the paint share.

All are in centimetres on the mean head, as seen from the front, for the half with x >= 0.
"""

import numpy as np

from facetex.datasets.studio.fields import curve, ramp

PUPIL = (3.13, 3.57)
INNER_CORNER, OUTER_CORNER = 1.72, 4.55
MOUTH_CORNER = 2.55
NOSTRIL = (0.8, -0.66)


def _lid(x: np.ndarray, height: float, skew: float) -> np.ndarray:
    along = np.clip((x - INNER_CORNER) / (OUTER_CORNER - INNER_CORNER), 0, 1)
    arch = along**skew
    return 3.25 + 0.2 * along + height * 4 * arch * (1 - arch)


def upper_lid(x: np.ndarray) -> np.ndarray:
    """The height of the upper eyelid's margin."""
    return _lid(x, 0.6, 0.88) - 0.07 * np.exp(-(((x - INNER_CORNER - 0.22) / 0.14) ** 2))


def lower_lid(x: np.ndarray) -> np.ndarray:
    """The height of the lower eyelid's margin."""
    return _lid(x, -0.35, 1.25)


def eye_distance(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """About the distance to the opening between the lids; negative inside it."""
    across = np.maximum(y - upper_lid(x), lower_lid(x) - y)
    beyond = np.maximum(np.maximum(INNER_CORNER - x, x - OUTER_CORNER), 0)
    return np.where(beyond > 0, np.hypot(across, beyond), across)


def brow_line(x: np.ndarray) -> np.ndarray:
    """The height of the middle of the eyebrow."""
    return curve(x, [0.9, 2.3, 4.0, 5.0, 5.9], [5.2, 5.47, 5.65, 5.45, 4.9])


def lip_line(x: np.ndarray) -> np.ndarray:
    """The height at which the lips meet."""
    return curve(x, [-0.75, 0, 0.75, 1.7, 2.55, 3], [-3.33, -3.39, -3.33, -3.4, -3.37, -3.37])


def upper_lip(x: np.ndarray) -> np.ndarray:
    """The height of the upper lip's border, with its bow."""
    return curve(x, [-0.55, 0, 0.55, 1.2, 1.9, 2.55], [-2.52, -2.62, -2.52, -2.69, -3.02, -3.36])


def lower_lip(x: np.ndarray) -> np.ndarray:
    """The height of the lower lip's border."""
    return curve(x, [-0.9, 0, 0.9, 1.7, 2.2, 2.55], [-4.37, -4.44, -4.37, -4.1, -3.75, -3.38])


def smile_fold(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The offset outward from the fold between nose and mouth corner, and the fold's strength."""
    fold = curve(y, [-4.6, -3.2, -1.8, -0.6, 0.4], [3.35, 3.3, 2.8, 2.1, 1.6])
    return x - fold, ramp(y, 0.5, -0.5) * ramp(y, -4.6, -1.2)


def ear_frame(y: np.ndarray, z: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Backward and upward from the middle of the tilted ear, and the distance to its outline."""
    back = 0.965 * (0.25 - z) - 0.26 * (y - 0.8)
    up = 0.26 * (0.25 - z) + 0.965 * (y - 0.8)
    radius = np.hypot(back, up) + 1e-6
    half_width = 1.66 + 0.1 * up / radius
    return back, up, radius - radius / (np.hypot(back / half_width, up / 2.85) + 1e-6)
