"""Find a face by its matches alone, where the detector fails or is not at hand."""

import cv2
import numpy as np

from facetex.imaging.denoise import denoised
from facetex.imaging.noise import noise_level
from facetex.imaging.similarity import Similarity
from facetex.keypoints.bank import Bank
from facetex.keypoints.matching import Matches, match, match_placed
from facetex.keypoints.paper import complete_shape

AREA = 340**2
"""The image is searched at this many pixels; a face must span about a third of it or more."""
EXAMPLES, STRONGEST = 250, 40
AGREEMENT = 8.0
"""Pixels on the reference face within which a match agrees with a placement."""
ZOOMS = 0.35, 2.0
FEWEST = 15
"""More than an aligned face needs: the best of many placements is better even by chance."""


def search(grey: np.ndarray, bank: Bank) -> np.ndarray:
    """The shape of the face in an image. Raises `NoFaceError` if too few keypoints match one."""
    zoom, bank = (AREA / grey.size) ** 0.5, bank.first(EXAMPLES)
    size = np.rint(np.multiply(grey.shape[::-1], zoom)).astype(int).clip(1)
    small = cv2.resize(grey, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
    small, usable = small[..., None], np.ones(small.shape, bool)
    small = denoised(small, noise_level(small, usable))
    placement = _consensus(match(small[..., 0], bank, farthest=np.inf))
    matches = match_placed(small, usable, bank, placement)
    matches.require_enough(FEWEST)
    return (complete_shape(bank.model, *matches.pairs) + 0.5) / zoom - 0.5


def _consensus(matches: Matches) -> Similarity:
    """Of the placements that two strong matches give, the one that most votes agree with."""
    order = np.argsort(-matches.support, kind="stable")[:STRONGEST]
    (points, targets), support = (side[order] for side in matches.pairs), matches.support[order]
    w, z = points @ (1, 1j), targets @ (1, 1j)
    i, j = np.nonzero(np.triu(np.abs(z[:, None] - z) > 3 * AGREEMENT))
    gains = ((w[i] - w[j]) / (z[i] - z[j]))[:, None]
    misses = np.abs(gains * (z - z[i, None]) + w[i, None] - w)
    agreeing = (misses < AGREEMENT * abs(gains)) & (ZOOMS[0] < abs(gains)) & (abs(gains) < ZOOMS[1])
    if not agreeing.any():
        return Similarity()
    best = agreeing[(agreeing @ np.sqrt(support)).argmax()]
    return Similarity.between(targets[best], points[best])
