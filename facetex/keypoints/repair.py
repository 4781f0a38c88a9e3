"""The default method: reject what is damaged, keep every other pixel, and blend the rest in.

Images are ``(H, W, 1 or 3)`` at the photo's own resolution, and shapes are in their pixels.
"""

import cv2
import numpy as np

from facetex.imaging.inpaint import inpaint
from facetex.imaging.masks import around, dilate
from facetex.imaging.noise import noise_level
from facetex.imaging.resample import blurred, shrink
from facetex.keypoints.damage import find_damage
from facetex.keypoints.matching import Matches
from facetex.keypoints.model import MorphableModel
from facetex.keypoints.paper import complete_shape
from facetex.keypoints.prediction import across_holes, overall
from facetex.keypoints.warp import NODES, at, backward, extend_offsets, forward, reference_places

USUAL_SUPPORT, NODE_WEIGHT = 0.06, 0.02
"""A match's weight is about its support over the usual. A fit's nodes share their errors."""
MISLED = 20
"""Pixels of the reference frame around damage within which the landmark network is not believed."""
FRONTAL_MISS = 2.0
"""The shape model misses a frontal, neutral face by less than this many pixels."""
LEVEL = 6
"""Degrees of tilt up to which a head is level with the photo."""
BLEED = 4
"""Pixels over which compression spreads a cover's colour, though not its brightness."""
GRAIN_SHARE = 0.7
SKIN_GRAIN = 4 / 255
"""A clean photo measures up to this much noise, and is left alone."""


def visible_noise(image: np.ndarray, usable: np.ndarray) -> float:
    """The deviation of the noise to remove. A box that was painted over it says nothing of it."""
    swing = cv2.morphologyEx(image[..., 0], cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    noise = noise_level(image, usable & ~dilate(swing == 0, 2))
    return noise * float(np.clip(2 * (noise / SKIN_GRAIN - 1), 0, 1))


def damage_in(
    image: np.ndarray, usable: np.ndarray, model: MorphableModel, shape: np.ndarray
) -> np.ndarray:
    """The pixels of whatever covers the face, with their rim."""
    zoom, size = _zoom(model, shape), usable.shape
    factor = max(1, int(zoom + 0.3))
    image, shape = np.atleast_3d(shrink(image, factor)), (shape + 0.5) / factor - 0.5
    usable, places = shrink(usable, factor) > 0.99, reference_places(shape, image.shape)
    face = model.reference.face
    expected = np.multiply(*overall(model, backward(image, shape), face & _seen(usable, shape)))
    # The face ends with the frame. The photo's own edge must not pass for the side of a cover.
    found, part = np.zeros_like(usable), around(usable, 0)
    expected, face = forward(expected, places), at(np.pad(face, 1), places + 1) & usable
    found[part] = find_damage(image[part], expected[part], face[part], zoom / factor)
    placed = model.reference.placement(shape)
    if abs(np.angle(placed.gain, deg=True)) > LEVEL:  # A cover may be tilted with the head.
        frame = placed(NODES)
        level = find_damage(
            backward(image, frame), backward(expected, frame), _seen(face, frame), 1
        )
        found |= forward(level, reference_places(frame, image.shape)) > 0.3
    return at(dilate(found, 1.5), np.indices(size)[::-1].transpose(1, 2, 0) // factor)


def shape_around(
    holes: np.ndarray, model: MorphableModel, matches: Matches, fitted: np.ndarray
) -> np.ndarray:
    """Step 3 from the matches outside the holes, weighted by their votes, and from a fit far off.

    The model is of frontal, neutral faces, so of a turn or a smile the ``fitted`` shape knows more.
    """
    zoom = _zoom(model, fitted)
    matches, clear = matches.within(~dilate(holes, 4 * zoom)), ~dilate(holes, MISLED * zoom)
    nodes = at(clear, fitted) & model.reference.inner_nodes
    (points, targets), weights = matches.pairs, (matches.support / USUAL_SUPPORT) ** 0.8
    shape = complete_shape(
        model,
        np.r_[points, fitted[nodes]],
        np.r_[targets, NODES[nodes]],
        weights=np.r_[weights, np.full(nodes.sum(), NODE_WEIGHT)],
    )
    misses = (fitted - shape)[nodes]
    miss = np.sqrt(np.square(misses).sum() / max(len(misses), 1)) / zoom
    return shape + np.float32(np.clip(miss / FRONTAL_MISS - 1, 0, 1)) * extend_offsets(
        misses, nodes
    )


def filled(
    image: np.ndarray,
    usable: np.ndarray,
    holes: np.ndarray,
    model: MorphableModel,
    shape: np.ndarray,
    seed: int = 0,
) -> np.ndarray:
    """Steps 4 to 6 from every usable pixel. The holes alone change, and meet their rims."""
    face, places = model.reference.face, reference_places(shape, image.shape)
    known = face & _seen(usable & ~holes, shape)
    texture = across_holes(model, backward(image, shape), known, ~_seen(~holes, shape))
    # Hair and backdrop are not the model's to predict: there the rim's colours run on.
    guide = forward(inpaint(texture, ~dilate(face, -2)), places)
    level = (image - guide).mean(axis=2, keepdims=True)
    result = guide + inpaint(level, holes) + inpaint(image - guide - level, dilate(holes, BLEED))
    result += _grain(image, guide, holes, _zoom(model, shape), seed)
    return np.where(holes[..., None], result.clip(0, 1), image)


def _grain(
    image: np.ndarray, guide: np.ndarray, holes: np.ndarray, zoom: float, seed: int
) -> np.ndarray:
    """Random grain that makes the guide as rough as the skin around the holes."""

    def fine(plane: np.ndarray) -> np.ndarray:
        return plane - blurred(plane, max(zoom, 1))

    def roughness(colours: np.ndarray) -> np.ndarray:
        levels = np.abs(fine(colours.mean(axis=2))) * 2550  # The median ignores edges.
        return cv2.medianBlur(levels.clip(0, 255).astype(np.uint8), 2 * int(5 * zoom) + 3) / 1720

    rim = dilate(holes, 5 * zoom + 2)
    wanted = inpaint(roughness(image)[..., None], rim)[..., 0]
    lacking = np.sqrt((wanted**2 - roughness(guide) ** 2).clip(0))
    random = np.random.default_rng(seed).standard_normal(holes.shape, np.float32)
    grain = fine(blurred(random, 0.6))
    return (GRAIN_SHARE * lacking * grain / grain.std())[..., None]


def _seen(usable: np.ndarray, shape: np.ndarray) -> np.ndarray:
    return backward(usable, shape) > 0.98


def _zoom(model: MorphableModel, shape: np.ndarray) -> float:
    return abs(model.reference.placement(shape).gain)
