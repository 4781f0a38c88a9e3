"""Find solid things before a face: a mask, dark glasses, a box."""

import numpy as np
from scipy import ndimage

from facetex.head import regions
from facetex.imaging.masks import closed, dilate, joined, opened
from facetex.imaging.resample import blurred
from facetex.keypoints.damage import find_damage
from facetex.keypoints.model import FACE_WIDTH
from facetex.occlusion.facial_hair import beard_zone
from facetex.occlusion.misfit import Misfit

SMALLEST = 3.0
"""Square centimetres of the eyes, nose and cheeks that a cover must hide, if not the lips."""


def find_covers(misfit: Misfit) -> np.ndarray:
    """Regions that no skin explains, and that end at an edge as a shadow or a blush does not."""
    model, scale, error = misfit.view.fit.model, misfit.scale, misfit.error
    brows = model.anchors[19, 1]
    reach = misfit.face & (misfit.place[..., 1] < brows + 1)
    middle = regions.features(model) & ~beard_zone(model) & (model.rest[:, 1] < brows - 1)
    middle, lips = misfit.region(middle), misfit.lips & ~misfit.polygon(range(60, 68))
    cues = [
        misfit.greyness / 0.6,
        misfit.greyness / -1.2,
        error[..., 2] / 0.13,
        error[..., 0] / 0.6,
    ]
    strange = blurred(np.max([*cues, -cues[2], -cues[3]], axis=0), 0.05 * scale)
    labels, count = ndimage.label(opened(closed(reach & (strange > 1), 0.15 * scale), 0.45 * scale))
    found = np.zeros_like(reach)
    for part in (labels == label for label in range(1, count + 1)):
        gags = (part & lips).sum() > 0.7 * lips.sum() and _more_than_a_mouth(misfit, part)
        if gags or (part & middle).sum() > SMALLEST * scale**2:
            rim = dilate(part, 0.35 * scale + 1) & ~dilate(part, 0.15 * scale) & reach
            inner = part & ~dilate(part, -0.35 * scale - 1)
            if rim.any() and np.median(strange[rim]) < 0.25 * np.median(strange[inner]):
                found |= _whole(
                    misfit, part | (dilate(part, 0.5 * scale) & (strange > 1) & misfit.head)
                )
    return found


def find_outlined(misfit: Misfit, found: np.ndarray) -> np.ndarray:
    """Covers of any colour, known by an outline that is sharp all round, unless already found."""
    view = misfit.view
    damage = find_damage(view.image, misfit.expected, misfit.face, view.fit.width / FACE_WIDTH)
    labels, count = ndimage.label(damage)
    new = [
        label
        for label in range(1, count + 1)
        if found[labels == label].mean() < 0.6 and _more_than_a_mouth(misfit, labels == label)
    ]
    return dilate(np.isin(labels, new), 1)


def _more_than_a_mouth(misfit: Misfit, part: np.ndarray) -> bool:
    """Teeth and lipstick are unlike any example, and sharply outlined."""
    return (part & ~dilate(misfit.lips, 0.5 * misfit.scale)).sum() > SMALLEST * misfit.scale**2


def _whole(misfit: Misfit, part: np.ndarray) -> np.ndarray:
    """A part with whatever continues it in its own colours, also beyond the face."""
    scale = misfit.scale
    whole = joined(opened(misfit.alike(part, 2.5), 0.08 * scale) | part, part)
    return dilate(ndimage.binary_fill_holes(closed(whole, 0.4 * scale)), 0.1 * scale + 0.5)
