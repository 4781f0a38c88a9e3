"""Eyes, lips, cheeks and ears, modelled onto the points of the half head with x >= 0."""

import numpy as np

from facetex.datasets.studio import anatomy, solid
from facetex.datasets.studio.fields import bell, curve, ramp, smooth_max


def flesh(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """How far the brow, cheeks, muzzle and chin stand forward of the skull."""
    fold, strength = anatomy.smile_fold(x, y)
    return (
        0.28 * bell((y - 5.5 + 0.02 * x * x) / 1.15) * ramp(x, 6.5, 4)
        + 0.36 * bell((x - 3.9) / 1.9, (y - 0.5) / 1.7)
        + 0.11 * strength * np.tanh(fold / 0.5) * bell(fold / 1.3)
        + 0.42 * bell(x / 2.0, (y + 2.7) / 1.9)
        - 0.22 * bell(x / 1.7, (y + 5.05 + 0.08 * x * x) / 0.5)
        + 0.42 * bell((x / 2.0) ** 1.3, (y + 6.6) / 1.15)
        - 0.2 * bell((x - 2.7) / 0.55, (y + 3.5) / 0.55)
    )


def eye(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    """The depth after hollowing the socket and filling it with the lids and the eyeball."""
    socket = 0.85 * bell((x - 3.1) / 1.9, (y - 3.65) / 1.15) * ramp(x, 0.3, 1.7)
    socket += 0.25 * bell((x - 1.75) / 0.7, (y - 3.6) / 1.0)
    lids = 9.68 - 0.33 * (x - 2.95) ** 2 - 0.33 * (y - 3.65) ** 2
    opening = ramp(anatomy.eye_distance(x, y), 0.1, -0.1)
    return smooth_max(z - socket, lids, 0.35) - 0.13 * opening


def lips(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """How far the lips and the ridges above them stand forward."""
    line = anatomy.lip_line(x)
    above = (y - line) / (anatomy.upper_lip(x) - line + 0.06)
    below = (line - y) / (line - anatomy.lower_lip(x) + 0.06)
    upper = curve(above, [0, 0.25, 0.65, 0.95, 1.5, 2.6], [0, 0.3, 0.5, 0.5, 0.22, 0])
    lower = curve(below, [0, 0.2, 0.55, 0.9, 1.3, 1.8], [0, 0.33, 0.56, 0.45, 0.13, 0])
    taper = np.maximum(1 - (x / (anatomy.MOUTH_CORNER + 0.1)) ** 2, 0) ** 1.2
    groove = 0.05 * bell((x - 0.52) / 0.25) - 0.07 * bell(x / 0.3)
    return (upper + lower) * taper + groove * ramp(y, -1.1, -1.7) * ramp(y, -2.9, -2.4)


def ear_relief(back: np.ndarray, up: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """The folds of the ear: rim, groove, inner ridge, bowl, and the flap before the canal."""
    bowl = np.hypot((back + 0.3) / 0.8, (up + 0.3) / 1.05)
    above_lobe = ramp(up, -2.0, -0.8)
    rim = 0.26 * bell((distance + 0.15) / 0.24) - 0.22 * bell((distance + 0.55) / 0.2)
    return (
        rim * above_lobe * np.maximum(ramp(back, -0.9, 0), ramp(up, 0.2, 1.2))
        + 0.14 * bell((bowl - 1.3) / 0.3) * ramp(back, -0.9, 0)
        - 0.95 * ramp(bowl, 1.2, 0.35)
        - 0.25 * bell((back + 0.3) / 0.45, (up - 1.6) / 0.35)
        + 0.35 * bell((back + 1.1) / 0.32, (up + 0.55) / 0.45)
    )


def with_ear(points: np.ndarray) -> np.ndarray:
    """Lift the ear off the head, and tuck the collar around it under as the ear's back."""
    points = points.copy()
    near = (points[:, 0] > 4) & (anatomy.ear_frame(*points.T[1:])[2] < 1.9)
    _, y, z = points[near].T
    back, up, distance = anatomy.ear_frame(y, z)
    free = ramp(back + 0.3 * np.abs(up), -1.1, 0.5)
    tuck = free * curve(distance, [-0.1, 0.2, 0.45, 0.8, 1.1, 1.9], [0, 0.1, 0.45, 1.1, 1.05, 0])
    moved = points[near]
    outward = np.stack([y - 0.8, z - 0.25], axis=1) / (np.hypot(back, up) + 1e-6)[:, None]
    moved[:, 1:] -= tuck[:, None] * outward
    for _ in range(4):
        moved[:, 0] -= 0.9 * solid.skull(moved)
    flare = 0.2 + 0.38 * smooth_max(back + 1.3, 0, 1.0) + 0.03 * up * up
    lifted = curve(distance, [-0.3, 0, 0.2, 0.45, 0.8, 1.05], [1, 0.92, 0.74, 0.5, 0.1, 0])
    moved[:, 0] += lifted * (flare + ear_relief(back, up, distance))
    points[near] = moved
    return points
