"""From a subject's fitted photos to one ear-to-ear texture (section 6.1)."""

from collections.abc import Sequence

import cv2
import numpy as np

from facetex.head.model import HeadModel
from facetex.head.view import View
from facetex.mesh.stitch import smoothed, stitch

FIRST_VIEW_PREFERENCE = 2.5
"""The views are separate shots that never align exactly, so one of them supplies the features."""


def subject_texture(
    views: Sequence[View], backdrops: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The stitched ``(F, 3)`` texture, and the ``(N,)`` vertices that are seen and are not hair.

    The first view gives the colours. ``backdrops`` holds each photo's `backdrop_colours`.
    """
    layers, weights = weighted_layers(views, backdrops)
    model = views[0].fit.model
    texture, count = stitch(model.mesh, layers, weights), len(model.mirror)
    seen = (weights[:, :count] > 0).any(axis=0) | _features(model)
    return texture, seen & ~_unlike_skin(model, texture[:count])


def weighted_layers(
    views: Sequence[View], backdrops: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Each view's samples and weights, with backdrop and clothing left out."""
    model = views[0].fit.model
    mesh, count = model.mesh, len(model.mirror)
    neck = ~model.face & (model.rest[:, 1] < model.anchors[3, 1] - 1)
    eyes = np.linalg.norm(model.rest[:, None] - model.rest[model.eyes], axis=2).min(axis=1) < 1.6
    layers, weights = map(np.array, zip(*(view.sample() for view in views), strict=True))
    for colours, weight, backdrop in zip(layers, weights, backdrops, strict=True):
        seen, lab = weight[:count] > 0, _lab(colours[:count])
        alike = np.linalg.norm((lab[:, None] - _lab(backdrop)) / (14, 6, 6), axis=2).min(axis=1) < 1
        foreign = alike & ~eyes & (~model.face | (weight[:count] < 0.6))
        foreign |= neck & _unlike_skin(model, colours[:count], seen)
        weight *= mesh.to_samples(np.clip(1 - 8 * smoothed(mesh, foreign & seen, 8), 0, 1))
        # Judge a view by its whole neighbourhood, so that a crease does not switch views.
        weight *= mesh.to_samples(smoothed(mesh, weight[:count], 20))
    weights[0] *= FIRST_VIEW_PREFERENCE
    return layers, weights


def backdrop_colours(samples: np.ndarray) -> np.ndarray:
    """The median colours of a photo's two top corners, in [0, 1]."""
    height, width = (max(1, size // 8) for size in samples.shape[:2])
    corners = samples[:height:3, :width:3], samples[:height:3, -width::3]
    white = np.iinfo(samples.dtype).max if samples.dtype.kind == "u" else 1
    return np.array([np.median(corner, axis=(0, 1)) / white for corner in corners], np.float32)


def _features(model: HeadModel) -> np.ndarray:
    """The middle of the face, from the brows to the chin, which hair and backdrop do not reach."""
    x, y, z = model.rest.T
    brows = model.anchors[17:27]
    return (np.abs(x) < brows[-1, 0]) & (y < brows[:, 1].max() + 0.6) & (z > brows[0, 2] - 1)


def _unlike_skin(
    model: HeadModel, colours: np.ndarray, seen: np.ndarray | bool = True
) -> np.ndarray:
    """Vertices outside the features whose colour is not the cheeks' under more or less light."""
    y, features = model.rest[:, 1], _features(model)
    cheeks = features & seen & (y < model.anchors[40, 1] - 1) & (y > model.anchors[30, 1])
    if not cheeks.any():
        return np.zeros(len(y), bool)
    lab = _lab(colours)
    skin = np.median(lab[cheeks], axis=0)
    light = (lab[:, 0] + 16) / (skin[0] + 16)
    tint = np.linalg.norm(lab[:, 1:] - skin[1:] * np.minimum(light, 1)[:, None] ** 0.5, axis=1)
    odd = (light < 0.52) | (tint > 5 + 0.4 * np.linalg.norm(skin[1:]))
    return (smoothed(model.mesh, odd & seen, 6) > 0.4) & ~features


def _lab(colours: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(np.ascontiguousarray(colours[None], np.float32), cv2.COLOR_RGB2Lab)[0]
