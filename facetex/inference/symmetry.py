"""Soft symmetry: a hidden side borrows from the person's own pixels."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from facetex.database.database import Database
from facetex.head import regions
from facetex.head.ibug import Landmark
from facetex.head.view import OWN_PIXELS_WIDTH, View
from facetex.mesh.stitch import smoothed

MIRRORED = 0.8
"""How much of a whole unseen side is the mirror image of the seen one."""
GRAZING = 0.6
"""Below this cosine a pixel is smeared over too much skin to be seen from the front."""
TURNED = 20
"""From this yaw in degrees on, the far side is seen too badly to use."""
LIGHT_REACH_CM, LIGHT_REACH, LIGHT_PROBES = 12, 0.6, 700
"""Shading is alike over this distance and this change of normal. So many vertices measure it."""
ALBEDO, OUTLYING = 0.1, 0.17
"""The skin's own variance over the shading's, and the log ratio from which it is hair or cloth."""


def can_mirror(view: View, symmetry: float | None) -> bool:
    """Whether the view is sharp enough to lend one side to the other, and ``symmetry`` allows."""
    return symmetry != 0 and view.fit.width >= OWN_PIXELS_WIDTH


def mirrored(texture: np.ndarray, view: View) -> np.ndarray:
    """A turned view's estimated ``(F, 3)`` texture, its unseen side borrowed from the seen one."""
    model, (own, weight) = view.fit.model, view.sample()
    opacity = regions.interior(model, weight > 0) * (weight > 0)
    whole = texture + opacity[:, None] * (own - texture)
    share = np.maximum(MIRRORED, regions.near_eyes(model) + view.gape).clip(0, 1)
    share = model.mesh.to_samples(share * (0.5 + _far(view) / 2).clip(0, 1))[:, None]
    return (texture + share * (whole[model.sample_mirror] - texture)).clip(0, 1)


def is_turned(view: View) -> bool:
    """Whether one side of the face shows much better than the other."""
    return abs(view.fit.camera.angles[0]) >= TURNED


def evenly_lit(view: View, database: Database) -> View:
    """A turned view in the examples' light. Its own darkens the midline, and creases when mirrored.

    The logarithm of the skin's colour over the examples' mean is regressed on place and normal, by
    a Gaussian process with Cauchy weights. Seen from the front, the face keeps its mean colour.
    """
    fit, model = view.fit, view.fit.model
    colours, weight = (each[: len(model.rest)] for each in view.sample())
    seen = np.flatnonzero((weight > 0) & model.face)
    seen = seen[:: len(seen) // LIGHT_PROBES + 1]
    if not (near := ~_badly_seen(view)[seen]).any():
        return view
    chosen = sparse.eye_array(model.mesh.sample_count, format="csr", dtype="f4")[seen]
    own, usual = colours[seen] + 0.02, database.examples.project(chosen).mean(axis=2) + 0.02
    normals, skin = smoothed(model.mesh, fit.normals, 60), seen[near]
    frontal = normals[seen, 2].clip(0.01)
    ratios = np.log(own / usual * (frontal @ usual) / (frontal @ own))[near]
    ratios = (ratios + ratios.mean(axis=1, keepdims=True)) / 2  # Half of a tint is the skin's own.
    places = np.hstack([model.rest / LIGHT_REACH_CM, normals / LIGHT_REACH])
    kernel = np.exp(cdist(places, places[skin], "sqeuclidean").astype("f4") / -2)
    shading = np.zeros_like(colours)
    for _ in range(3):
        noise = ALBEDO * (1 + np.square((ratios - shading[skin]) / OUTLYING).mean(axis=1))
        shading = kernel @ np.linalg.solve(kernel[skin] + np.diag(noise), ratios)
    gain = np.exp(-view.paint(shading))
    return replace(view, image=(view.image * gain).clip(0, 1))


def near_side(view: View) -> View:
    """A turned view less what it shows badly."""
    return replace(view, usable=view.usable & (view.paint(_badly_seen(view)) < 0.5))


def _badly_seen(view: View) -> np.ndarray:
    """The foreshortened far side and rim, and the neck, which does not turn with the head."""
    fit, model = view.fit, view.fit.model
    grazing = smoothed(model.mesh, fit.camera.facing(fit.normals), 60) < GRAZING
    neck = regions.neck(model) | (model.rest[:, 1] < model.anchors[Landmark.CHIN, 1])
    return (_far(view) > 1) | grazing | neck


def _far(view: View) -> np.ndarray:
    """Per vertex, the centimetres beyond the middle of the face, away from the camera."""
    return view.fit.model.rest[:, 0] * np.float32(np.sign(view.fit.camera.angles[0]))
