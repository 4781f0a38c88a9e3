"""Soft symmetry: a hidden side borrows from the person's own pixels."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from facetex.head import regions
from facetex.head.model import HeadModel
from facetex.head.view import OWN_PIXELS_WIDTH, View
from facetex.imaging.resample import LUMINANCE
from facetex.inference.completion import regularised_coefficients
from facetex.mesh.stitch import smoothed

EYE_SHARE, SKIN_SHARE = 0.65, 0.35
"""How much of one side's peculiarities the other has: lashes match better than freckles."""
MIRRORED = 0.8
"""How much of a whole unseen side is the mirror image of the seen one."""
STIFFNESS = 30.0
"""How many mirror pairs it takes to believe in a side light."""
KEPT_EXPOSURE = 0.7
"""How much is made up of the light that the near side loses. All of it would burn the nose."""
TURNED = 20
"""From this yaw in degrees on, the far side is seen too badly to use."""


def can_mirror(view: View, symmetry: float | None) -> bool:
    """Whether the view is sharp enough to lend one side to the other, and ``symmetry`` allows."""
    return symmetry != 0 and view.fit.width >= OWN_PIXELS_WIDTH


def mirrored(texture: np.ndarray, view: View, *, turned: bool = False) -> np.ndarray:
    """A sharp view's estimated ``(F, 3)`` texture, borrowing from the other side where unseen.

    A hole borrows only what the examples missed, and keeps its own light. A side that is
    ``turned`` away has no light of its own, and borrows that too.
    """
    model, (own, weight) = view.fit.model, view.sample()
    mesh, count = model.mesh, len(model.mirror)
    seen = np.clip(weight / 0.25 - 0.2, 0, 1)
    missed = (own - texture) * seen[:, None]
    unseen = np.clip(1 - 2 * smoothed(mesh, seen[:count], 8), 0, 1)
    if turned:
        change = (texture + missed)[model.sample_mirror] - texture
        share = np.maximum(MIRRORED, _eyes(model)) * _far(view).clip(0, 1)
    else:
        sums = smoothed(mesh, np.column_stack([missed[:count], seen[:count]]), 80)
        broad = mesh.to_samples(sums[:, :3] / (sums[:, 3:] + 0.05))
        change = (missed - seen[:, None] * broad)[model.sample_mirror]
        share = np.maximum(SKIN_SHARE, EYE_SHARE * _eyes(model)) * _middle(model)
    return (texture + mesh.to_samples(share * unseen)[:, None] * change).clip(0, 1)


def is_turned(view: View) -> bool:
    """Whether one side of the face shows much better than the other."""
    return abs(view.fit.camera.angles[0]) >= TURNED


def evenly_lit(view: View) -> View:
    """A turned view without the shading that tells left from right, which a mirror would crease.

    The ratio of brightness between mirror points that are both seen is fitted by their normals.
    """
    if not is_turned(view):
        return view
    model, count = view.fit.model, len(view.fit.normals)
    colours, weight = (part[:count] for part in view.sample())
    x, y, z = smoothed(model.mesh, model.normals, 30).T
    terms = np.column_stack([x, x * y, x * (z - 1), model.rest[:, 0] / model.width])
    level = np.log(colours @ LUMINANCE + 0.03)
    both = (np.minimum(weight, weight[model.mirror]) > 0.15) & model.face
    if not both.any():
        return view
    ratios = (level - level[model.mirror])[both].clip(-1, 1) / 2
    shading = (terms @ regularised_coefficients(terms[both], ratios, STIFFNESS)).clip(-0.15, 0.4)
    shading -= KEPT_EXPOSURE * np.average(shading, weights=weight * regions.features(model) + 1e-9)
    gain = np.exp(-view.paint(shading))
    return replace(view, image=(view.image * gain[..., None]).clip(0, 1))


def near_side(view: View) -> View:
    """A turned view less its far side, which is foreshortened, and worse than a mirror image.

    An open mouth stays whole, since no example has teeth.
    """
    if not is_turned(view):
        return view
    far = (_far(view) > 1) & (smoothed(view.fit.model.mesh, view.gape, 60) < 0.01)
    far = view.paint(far) > 0.5
    return replace(view, usable=view.usable & ~far)


def _far(view: View) -> np.ndarray:
    """Per vertex, the centimetres beyond the middle of the face, away from the camera."""
    return view.fit.model.rest[:, 0] * np.float32(np.sign(view.fit.camera.angles[0]))


@lru_cache(maxsize=4)
def _eyes(model: HeadModel) -> np.ndarray:
    distance = np.linalg.norm(model.rest[:, None] - model.rest[model.eyes], axis=2).min(axis=1)
    return np.clip(2.5 - distance, 0, 1)


@lru_cache(maxsize=4)
def _middle(model: HeadModel) -> np.ndarray:
    return smoothed(model.mesh, regions.features(model), 20)
