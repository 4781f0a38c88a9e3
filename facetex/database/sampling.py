"""From a subject's fitted photos to one ear-to-ear texture (section 6.1)."""

from collections.abc import Sequence

import cv2
import numpy as np

from facetex.head import regions
from facetex.head.ibug import Landmark
from facetex.head.model import HeadModel
from facetex.head.view import View
from facetex.io.images import white_of
from facetex.mesh.bumps import nearest_distance
from facetex.mesh.stitch import smoothed, stitch
from facetex.networks.restorer import Restoration

FIRST_VIEW_PREFERENCE = 2.5
"""The views are separate shots that never align exactly, so one of them supplies the features."""
GRAZING = 0.15
"""Under the chin no view is good, and weights below this would let the backdrop's fringe in."""
RIM, RIM_WIDTH = 0.3, 40
"""The weight below which a sample is on the rim, and the face width that can spare its rim."""
JAW_WIDTH = 16
"""A narrower face cannot spare the pixels along its jaw."""


def subject_texture(
    views: Sequence[View], backdrops: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The stitched ``(F, 3)`` texture, and the ``(N,)`` vertices that are seen and are not hair.

    The first view gives the colours. ``backdrops`` holds each photo's `backdrop_colours`.
    """
    model = views[0].fit.model
    layers, weights = _samples(views, backdrops)
    count = len(model.mirror)
    for index in range(1, len(layers)):
        layers[index] *= _gain(model, layers[: index + 1, :count], weights[: index + 1, :count])
    texture = stitch(model.mesh, layers, _shared_out(views, weights))
    seen = (weights[:, :count] > 0).any(axis=0) | regions.features(model)
    return texture, seen & ~_hair(model, texture)


def weighted_layers(
    views: Sequence[View], backdrops: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Each view's ``(F, 3)`` samples and ``(F,)`` weights, with backdrop and clothing left out.

    The views come in order, the most frontal first.
    """
    layers, weights = _samples(views, backdrops)
    return layers, _shared_out(views, weights)


def bare(view: View, backdrop: np.ndarray) -> View:
    """The view less its clothing and, unless it is tiny, its rim, where the backdrop may show."""
    if view.fit.width < RIM_WIDTH:
        return unclothed(view)
    model = view.fit.model
    weights = _samples([view], [backdrop])[1][0, : len(model.mirror)]
    return _without(view, (weights < RIM) & ~regions.features(model))


def unclothed(view: View) -> View:
    """The view less the clothing that lies where the head has its neck or jaw."""
    fit, last = view.fit, np.subtract(view.usable.shape[::-1], 1)
    view = view.within(~beyond_jaw(view, view.restoration))
    x, y = np.rint(fit.points[:, :2]).astype(int).clip(0, last).T
    seen = view.usable[y, x] & (fit.camera.facing(fit.normals) > 0)
    return _without(view, _clothes(fit.model, view.image[y, x].clip(0), seen))


def beyond_jaw(view: View, seen: Restoration | None) -> np.ndarray:
    """The pixels of a frontal view in which the fit has the jaw, and the network sees no face."""
    model = view.fit.model
    if seen is None or view.fit.camera.squareness <= 0.5 or view.fit.width < JAW_WIDTH:
        return np.zeros_like(view.usable)
    jaw = view.paint(model.face & (model.rest[:, 1] < model.anchors[Landmark.UPPER_LIP, 1]))
    own = seen.onto(seen.masks["face"] + seen.masks["beard"], jaw.shape, view.origin)
    return (jaw > 0) & (own < 0.2)


def _without(view: View, vertices: np.ndarray) -> View:
    return view.within(view.paint(vertices) < 0.25)


def backdrop_colours(samples: np.ndarray) -> np.ndarray:
    """The median colours of a photo's two top corners, in [0, 1]."""
    height, width = (max(1, size // 8) for size in samples.shape[:2])
    corners = samples[:height:3, :width:3], samples[:height:3, -width::3]
    white = white_of(samples)
    return np.array([np.median(corner, axis=(0, 1)) / white for corner in corners], np.float32)


def _samples(
    views: Sequence[View], backdrops: Sequence[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """Each view's samples, and how squarely it sees each that is the person's own."""
    model = views[0].fit.model
    mesh, count = model.mesh, len(model.mirror)
    layers, weights = map(np.array, zip(*(view.sample() for view in views), strict=True))
    for view, colours, weight, backdrop in zip(views, layers, weights, backdrops, strict=True):
        seen, lab = weight[:count] > 0, _lab(colours[:count])
        alike = np.linalg.norm((lab[:, None] - _lab(backdrop)) / (14, 6, 6), axis=2).min(axis=1) < 1
        foreign = alike & ~_eyes(view) & (~model.face | (weight[:count] < 0.6))
        foreign |= _clothes(model, colours[:count], seen)
        weight *= mesh.to_samples(np.clip(1 - 20 * smoothed(mesh, foreign & seen, 8), 0, 1))
    under_chin = mesh.to_samples(model.rest[:, 1] < model.anchors[Landmark.LOWER_LIP, 1] - 2)
    return layers, (weights - np.float32(GRAZING) * under_chin).clip(0)


def _eyes(view: View) -> np.ndarray:
    """The eyes, whose whites may look like the backdrop; less a far corner on the outline."""
    model, turn = view.fit.model, view.fit.camera.side
    x, centres = model.rest[:, 0], model.rest[model.eyes]
    far_corner = (turn * np.sign(x) < -0.4) & (np.abs(x) > centres[1, 0] + 0.9)
    return (nearest_distance(model.rest, centres) < 1.6) & ~far_corner


def _clothes(model: HeadModel, colours: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Vertices below the jaw whose colour is not the skin's."""
    light, warmth, tint = _against_skin(model, colours, seen)
    unlike = (light < -1) | (warmth < np.where(light > -0.1, -0.65, -1.3)) | (tint > 0.3)
    below_jaw = regions.neck(model) & (model.rest[:, 1] < model.anchors[Landmark.CHIN, 1] + 2)
    return below_jaw & (smoothed(model.mesh, unlike & seen, 6) > 0.4)


def _shared_out(views: Sequence[View], weights: np.ndarray) -> np.ndarray:
    """Give the face to the most frontal view that sees it well, and an ear to the most turned."""
    model = views[0].fit.model
    mesh, count = model.mesh, len(model.mirror)
    # Judge a view by its whole neighbourhood, so that a crease does not switch views.
    quality = smoothed(mesh, weights[:, :count].T, 20).T
    ears = np.clip(4 * (1.5 - regions.ear_distance(model)), 0, 1)
    enough = np.where(regions.features(model), 0.3, 0.5)
    shares = quality.copy()
    for index in range(1, len(views)):
        taken = np.clip((quality[:index].max(axis=0) - enough) / 0.15 + 1, 0, 1)
        shares[index] *= 1 - 0.9 * taken * model.face * (1 - ears)
    for index, view in enumerate(views):
        toward = (view.fit.camera.side * np.sign(model.rest[:, 0])).clip(0)
        shares[index] *= 1 - ears * (1 - np.maximum(toward, 0.3) ** 2) * (len(views) > 1)
    shares[0] *= FIRST_VIEW_PREFERENCE ** (1 - ears)
    return weights * mesh.to_samples(shares.T).T


def _gain(model: HeadModel, layers: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """What takes the last layer's colours to the earlier ones', where they see the face alike."""
    rival = np.minimum(weights[:-1], weights[-1]).sum(axis=1).argmax()
    both = model.face & (weights[rival] > 0.5) & (np.abs(weights[rival] - weights[-1]) < 0.15)
    if both.sum() < 50:
        return np.ones(3, np.float32)
    return np.median((layers[rival, both] + 0.01) / (layers[-1, both] + 0.01), axis=0)


def _cheeks(model: HeadModel) -> np.ndarray:
    y = model.rest[:, 1]
    return (
        regions.features(model)
        & (y < model.anchors[Landmark.RIGHT_LOWER_LID, 1] - 1)
        & (y > model.anchors[Landmark.NOSE_TIP, 1])
    )


def _hair(model: HeadModel, texture: np.ndarray) -> np.ndarray:
    """Vertices outside the features that are much rougher than the cheeks, or unlike them.

    Dark skin in shadow is as grey as hair, so greyness counts only on the scalp.
    """
    mesh, count, y = model.mesh, len(model.mirror), model.rest[:, 1]
    logs = np.log(texture[:count, 1] + 0.04)
    rough = smoothed(mesh, np.minimum(np.abs(logs - smoothed(mesh, logs, 1)), 0.06), 20)
    rough /= 0.006 + 1.8 * np.median(rough[_cheeks(model)])
    light, warmth, tint = _against_skin(model, texture[:count])
    above_ears = (y > model.anchors[Landmark.RIGHT_CHEEK, 1]) & (regions.ear_distance(model) > 1.05)
    scalp = above_ears & ((y > model.anchors[Landmark.RIGHT_BROW, 1] + 3) | ~model.face)
    odd = (light < np.where(above_ears, -0.7, -1.0)) | (tint > 0.3)
    odd |= (above_ears & (rough > 1)) | (scalp & (warmth < -0.65))
    return (smoothed(mesh, odd, 6) > 0.4) & ~regions.features(model)


def _against_skin(
    model: HeadModel, colours: np.ndarray, seen: np.ndarray | bool = True
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """How much lighter, warmer (−1 is grey) and greener or more purple than the cheeks.

    These are logarithms of ratios, so they mean the same for every skin tone and colour cast.
    """
    logs, cheeks = np.log(colours + 0.02), _cheeks(model) & seen
    skin = np.median(logs[cheeks], axis=0) if cheeks.any() else logs[0]
    red, green, blue = (logs - skin).T * cheeks.any()
    return red, (red - blue) / np.clip(skin[0] - skin[2], 0.25, 0.6), np.abs(red + blue - 2 * green)


def _lab(colours: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(np.ascontiguousarray(colours[None], np.float32), cv2.COLOR_RGB2Lab)[0]
