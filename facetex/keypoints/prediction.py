"""What the texture model expects a face to look like, given every pixel that can be trusted.

All images here are in the reference frame, ``(256, 256, 1 or 3)``.
"""

import cv2
import numpy as np
from scipy import ndimage

from facetex.keypoints.model import MorphableModel
from facetex.keypoints.warp import FRAME, SIZE

OVERALL_KAPPA, HOLE_KAPPA = 1.0, 0.3
LIGHT_REACH, HOLE_REACH = 20, 12
"""Pixels over which the light may change, and over which a pixel tells of a hole."""
MIRROR_SHARE = 0.8
"""How much of what the model misses on one side of a face is expected on the other."""
_SPARSE = np.zeros(FRAME, bool)
_SPARSE[::3, ::3] = True
_CHEQUER = np.indices(FRAME).sum(axis=0) % 2 == 0


def overall(
    model: MorphableModel, observed: np.ndarray, known: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """One completion of the whole face that gives outliers no say, and the light that falls on it.

    Their product is the prediction. The light is a smooth gain for each channel.
    """
    textures, chosen = model.texture(observed.shape[2]), known & _SPARSE
    part, values = textures.part(np.flatnonzero(chosen)), observed[chosen]
    face = textures.mean.reshape(observed.shape)
    tint = (np.median(values, axis=0) + 0.01) / (np.median(part.mean, axis=0) + 0.01)
    light, weights = np.broadcast_to(tint, observed.shape), np.zeros(FRAME, np.float32)
    for round_ in range(3):
        misses = np.abs(observed / light - face).mean(axis=2)[chosen]
        weights[chosen] = 1 / (1 + (misses / (3 * np.median(misses) + 0.01)) ** 2) ** 2
        if not round_:  # Dark skin is not light skin in the dark, so the model explains it first.
            light = np.broadcast_to(np.sqrt(tint), observed.shape)
        coefficients = part.coefficients(values / light[chosen], OVERALL_KAPPA, weights[chosen])
        face = textures(coefficients).reshape(observed.shape).clip(0.02)
        light = _smooth_ratio(observed, face, weights)
    return face, light


def across_holes(
    model: MorphableModel, observed: np.ndarray, known: np.ndarray, holes: np.ndarray
) -> np.ndarray:
    """The prediction for the holes: completed mainly from the pixels near them.

    What the model misses on the other side of the face is copied across.
    """
    textures, light = model.texture(observed.shape[2]), overall(model, observed, known)[1]
    even = observed / light
    weights = np.exp(-ndimage.distance_transform_edt(~holes) / HOLE_REACH) + 0.003
    # Far from the holes every ninth pixel stands for the others.
    chosen = known & _CHEQUER & ((weights > 0.05) | _SPARSE)
    weights = np.where(weights > 0.05, weights, 9 * weights)[chosen]
    part = textures.part(np.flatnonzero(chosen))
    coefficients = part.coefficients(even[chosen], HOLE_KAPPA * observed.shape[2], weights)
    face = textures(coefficients).reshape(observed.shape)
    trust = np.minimum(ndimage.distance_transform_edt(known) / 5, 1)[..., None]
    missed = (even - face) * trust
    missed -= _mean_around(missed, trust[..., 0], HOLE_REACH) * trust
    return (face + MIRROR_SHARE * missed[:, ::-1]) * light


def _smooth_ratio(observed: np.ndarray, face: np.ndarray, weights: np.ndarray) -> np.ndarray:
    above, below = (_mean_around(image, weights, LIGHT_REACH) for image in (observed, face))
    return (above + 0.01) / (below + 0.01)


def _mean_around(image: np.ndarray, weights: np.ndarray, sigma: float) -> np.ndarray:
    """A weighted Gaussian mean, which becomes the overall mean where no weight is near."""
    stack = np.dstack([image * weights[..., None], weights]).astype(np.float32)
    small = cv2.resize(stack, (SIZE // 4, SIZE // 4), interpolation=cv2.INTER_AREA)
    small = cv2.GaussianBlur(small, (0, 0), sigma / 4) + 0.01 * small.mean(axis=(0, 1))
    return cv2.resize(small[..., :-1] / small[..., -1:], FRAME).reshape(image.shape)
