"""Steps 1 to 6 as published: shape and texture completed from the matched keypoints alone."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from facetex.imaging.resample import LUMINANCE
from facetex.imaging.similarity import Similarity
from facetex.keypoints.matching import Matches
from facetex.keypoints.model import MorphableModel
from facetex.keypoints.warp import FRAME, backward, forward, reference_places, selection

KAPPA, TEXTURE_KAPPA = 10.0, 0.2
"""κ for shapes in pixels, and for each channel of textures in [0, 1]."""
PATCH = 21


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """A face's completed ``shape`` in its image, and its completed ``texture``.

    ``observed`` is the image warped back, and ``known`` marks the part of it that was used.
    """

    shape: np.ndarray
    observed: np.ndarray
    known: np.ndarray
    texture: np.ndarray


def complete_shape(
    model: MorphableModel, points: np.ndarray, targets: np.ndarray, kappa: float = KAPPA
) -> np.ndarray:
    """Step 3: the whole shape of a face on which the reference's ``targets`` lie at ``points``."""
    chosen = selection(targets)
    placed = Similarity.between(chosen @ model.shape.mean, points)
    return placed(model.loose_shape.completed(chosen, placed.inverse(points), kappa))


def patches_at(targets: np.ndarray, size: int) -> np.ndarray:
    """Step 4b: the n × n squares around reference points, as a mask."""
    centres = np.zeros(FRAME, bool)
    centres[tuple(np.rint(targets).astype(int).T[::-1])] = True
    return ndimage.maximum_filter(centres, size)


def reconstruct(
    image: np.ndarray,
    model: MorphableModel,
    matches: Matches,
    *,
    usable: np.ndarray | None = None,
    kappa: float = KAPPA,
    patch: int = PATCH,
) -> Reconstruction:
    """Steps 3 to 5 on an image ``(H, W, 1 or 3)``, in whose pixels the ``matches`` are."""
    matches.require_enough()
    points, targets = matches.pairs
    shape = complete_shape(model, points, targets, kappa)
    observed, known = backward(image, shape), patches_at(targets, patch) & model.reference.mask
    if usable is not None:
        known &= backward(usable, shape) > 0.99
    channels = image.shape[2]
    texture = model.texture(channels).completed(
        np.flatnonzero(known), observed[known], channels * TEXTURE_KAPPA
    )
    texture = texture.reshape(observed.shape)
    if channels > 1 and known.any():  # The paper is grey. Keep the photo's tint, not the model's.
        gains = (observed[known].mean(axis=0) + 0.01) / (texture[known].mean(axis=0) + 0.01)
        texture *= gains / (gains @ LUMINANCE)
    return Reconstruction(shape, observed, known, texture)


def overlaid(
    image: np.ndarray, model: MorphableModel, shape: np.ndarray, texture: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Step 6: the image with the internal face drawn over it, and where that is."""
    places = reference_places(shape, image.shape)
    inside = forward(model.reference.mask, places) > 0.5
    return np.where(inside[..., None], forward(texture, places).clip(0, 1), image), inside
