"""Boolean masks: morphology with discs, through OpenCV's distance transform.

scikit-image's isotropic operations do the same, and take ten times as long.
"""

import cv2
import numpy as np


def around(mask: np.ndarray, margin: int) -> tuple[slice, slice]:
    """The mask's bounding box, with a margin."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return np.s_[max(y - margin, 0) : y + height + margin, max(x - margin, 0) : x + width + margin]


def dilate(mask: np.ndarray, radius: float) -> np.ndarray:
    """The pixels within ``radius`` of a mask; if that is negative, those so deep inside it."""
    if radius < 0:
        return ~dilate(~mask, -radius)
    return cv2.distanceTransform((~mask).astype(np.uint8), cv2.DIST_L2, 5) <= radius


def closed(mask: np.ndarray, radius: float) -> np.ndarray:
    """The mask with every gap filled that a disc of this radius cannot enter."""
    return mask | dilate(dilate(mask, radius), -radius)


def opened(mask: np.ndarray, radius: float) -> np.ndarray:
    """The parts of a mask that a disc of this radius can reach."""
    return ~closed(~mask, radius)


def joined(mask: np.ndarray, seeds: np.ndarray) -> np.ndarray:
    """The connected parts of a mask that hold a seed."""
    _, labels = cv2.connectedComponents(mask.astype(np.uint8))
    return mask & np.isin(labels, np.unique(labels[seeds]))
