"""Soft symmetry: a hidden side borrows from the person's own pixels."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from facetex.database.database import Database
from facetex.head import regions
from facetex.head.view import OWN_PIXELS_WIDTH, View
from facetex.inference.completion import regularised_coefficients
from facetex.mesh.stitch import smoothed

MIRRORED = 0.8
"""How much of a whole unseen side is the mirror image of the seen one."""
GRAZING = 0.45
"""Below this cosine a pixel is smeared over too much skin to be seen from the front."""
TURNED = 20
"""From this yaw in degrees on, the far side is seen too badly to use."""


def can_mirror(view: View, symmetry: float | None) -> bool:
    """Whether the view is sharp enough to lend one side to the other, and ``symmetry`` allows."""
    return symmetry != 0 and view.fit.width >= OWN_PIXELS_WIDTH


def mirrored(texture: np.ndarray, view: View) -> np.ndarray:
    """A turned view's estimated ``(F, 3)`` texture, its unseen side borrowed from the seen one."""
    model, (own, weight) = view.fit.model, view.sample()
    mesh, count = model.mesh, len(model.mirror)
    seen = np.clip(weight / 0.25 - 0.2, 0, 1)
    missed = (own - texture) * seen[:, None]
    unseen = np.clip(1 - 2 * smoothed(mesh, seen[:count], 8), 0, 1)
    change = (texture + missed)[model.sample_mirror] - texture
    share = np.maximum(MIRRORED, regions.near_eyes(model)) * _far(view).clip(0, 1)
    return (texture + mesh.to_samples(share * unseen)[:, None] * change).clip(0, 1)


def is_turned(view: View) -> bool:
    """Whether one side of the face shows much better than the other."""
    return abs(view.fit.camera.angles[0]) >= TURNED


def evenly_lit(view: View, database: Database) -> View:
    """A turned view in the examples' light. Its own darkens the midline, and creases when mirrored.

    The logarithm of the skin's colour over the examples' mean is fitted, with Cauchy weights, by
    second-order spherical harmonics of the normal and by the darkening toward the outline.
    """
    fit, model = view.fit, view.fit.model
    normals = smoothed(model.mesh, fit.normals, 80)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    x, y, z = normals.T
    grazing = (1 - fit.camera.facing(normals).clip(0)) ** 3
    terms = np.column_stack([np.ones_like(x), normals, x * y, y * z, z * x, x * x, y * y, grazing])
    colours, weight = view.sample()
    skin = np.flatnonzero((weight[: len(x)] > 0) & model.face)[::8]
    if not len(skin):
        return view
    chosen = sparse.eye_array(len(colours), format="csr", dtype="f4")[skin]
    usual = database.examples.project(chosen).mean(axis=2)
    ratios = np.log((colours[skin] + 0.02) / (usual + 0.02))
    ratios -= np.median(ratios, axis=0)
    shading = np.zeros((len(x), 3))
    for _ in range(4):
        root = 1 / np.hypot(1, 4 * np.linalg.norm(ratios - shading[skin], axis=1, keepdims=True))
        fitted = [regularised_coefficients(terms[skin] * root, c, 1) for c in (ratios * root).T]
        shading = terms @ np.transpose(fitted)
    gain = np.exp(-view.paint(shading.clip(-0.7, 0.7)))
    return replace(view, image=(view.image * gain).clip(0, 1))


def near_side(view: View) -> View:
    """A turned view less its far side and its grazing rim, which are foreshortened.

    An open mouth stays whole, since no example has teeth.
    """
    if not is_turned(view):
        return view
    fit, mesh = view.fit, view.fit.model.mesh
    grazing = smoothed(mesh, fit.camera.facing(fit.normals), 60) < GRAZING
    far = ((_far(view) > 1) | grazing) & (smoothed(mesh, view.gape, 60) < 0.01)
    return replace(view, usable=view.usable & (view.paint(far) < 0.5))


def _far(view: View) -> np.ndarray:
    """Per vertex, the centimetres beyond the middle of the face, away from the camera."""
    return view.fit.model.rest[:, 0] * np.float32(np.sign(view.fit.camera.angles[0]))
