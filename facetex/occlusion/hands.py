"""Find fingers over the mouth or an eye.

A hand has the face's own colour. It shows as a feature that is missing, and in its place skin
crossed by long parallel edges that the model does not have.
"""

import cv2
import numpy as np
from scipy import ndimage

from facetex.imaging.masks import closed, dilate, joined, opened
from facetex.imaging.resample import blurred
from facetex.occlusion.misfit import Misfit, tones

MISSING = 0.55
"""The correlation with the model below which a feature does not show. Bare ones are near 0.9."""
EDGE, PARALLEL = 0.2, 0.4
"""The least change of lightness per centimetre at a finger's edge, and its edges' coherence."""
FINGER, SMALLEST = 2.2, 15
"""The widest finger in centimetres, and the least that a hand covers in square centimetres."""
LIKE_SKIN = np.array([0.7, 0.2, 0.08], np.float32)


def find_hands(misfit: Misfit) -> np.ndarray:
    """The pixels of fingers that hide a feature, and of what lies between them."""
    scale, found = misfit.scale, np.zeros_like(misfit.face)
    features = misfit.lips, misfit.polygon(range(36, 42)), misfit.polygon(range(42, 48))
    for feature in features:
        around = dilate(feature, 0.7 * scale) & misfit.face
        if (feature & misfit.face).sum() > scale**2 and _likeness(misfit, around) < MISSING:
            found |= _fingers(misfit, feature)
    return found


def _likeness(misfit: Misfit, where: np.ndarray) -> float:
    """How well the photo's pattern follows the model's, in lightness or in tint."""
    seen, expected = (
        (blurred(each, 0.12 * misfit.scale) - misfit.mean(each, misfit.face, 0.9))[where]
        for each in (misfit.tones, tones(misfit.expected))
    )
    sizes = np.linalg.norm(seen, axis=0) * np.linalg.norm(expected, axis=0)
    return float(((seen * expected).sum(axis=0) / (sizes + 1e-3))[[0, 2]].max())


def _fingers(misfit: Misfit, feature: np.ndarray) -> np.ndarray:
    scale, usual = misfit.scale, np.median(tones(misfit.expected)[misfit.face], axis=0)
    skin = (np.abs(blurred(misfit.tones, 0.1 * scale) - usual) < LIKE_SKIN).all(axis=2)
    slope, known = (_slope(each, scale) for each in (misfit.tones, tones(misfit.expected)))
    known = cv2.dilate(
        np.abs(known) * (misfit.face & ~dilate(feature, 0.6 * scale)),
        np.ones((round(0.4 * scale) | 1,) * 2),
    )
    near = dilate(feature, FINGER * scale) & misfit.face
    edges = (np.abs(slope) > EDGE + known) & dilate(skin, 0.2 * scale)
    # Squaring makes the two sides of a finger agree.
    heading = (slope[edges & near] ** 2).sum() / (np.sum(np.abs(slope[edges & near]) ** 2) + 1e-6)
    if skin[feature].mean() < 0.85 or abs(heading) < PARALLEL:
        return np.zeros_like(feature)
    along = edges & ((slope**2 * heading.conjugate()).real > 0.6 * np.abs(slope**2 * heading))
    labels, _ = ndimage.label(along, np.ones((3, 3)))
    spans = [
        0,
        *(np.hypot(*(s.stop - s.start for s in box)) for box in ndimage.find_objects(labels)),
    ]
    long = (np.array(spans) > 2 * scale)[labels]
    long |= joined(edges & dilate(long, 0.6 * scale) & misfit.face, long)  # The fingertips.
    hand = opened(closed(long, 0.6 * FINGER * scale), 0.6 * scale) & closed(skin, 0.3 * scale)
    hand = joined(hand, feature)
    if (hand & misfit.face).sum() < SMALLEST * scale**2:
        return np.zeros_like(feature)
    return dilate(hand | feature, 0.45 * scale) & misfit.view.usable


def _slope(image: np.ndarray, scale: float) -> np.ndarray:
    """The gradient of lightness per centimetre, as complex numbers."""
    down, across = np.gradient(blurred(image[..., 0], 0.08 * scale))
    return (across + 1j * down) * np.float32(scale)
