"""One light for a whole head, from views that each have their own.

The default estimator gives every view a smooth light, which is only a guess where that view does
not look: a frontal photo darkens toward its outline, and would leave the sides of the head dark.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facetex.head import regions
from facetex.head.view import View
from facetex.imaging.formation import DEPTH_TOLERANCE
from facetex.imaging.resample import greyed
from facetex.inference.estimate import Estimate
from facetex.inference.evidence import WORKING_WIDTH
from facetex.mesh.stitch import smoothed

SQUARELY = 0.6
"""The cosine from which the most frontal view alone lights the surface."""
UNLIT = 0.4
"""The examples' own light counts as a view that sees everything at this cosine."""


def lit_all_round(estimate: Estimate, views: Sequence[View], view: int = 0) -> np.ndarray:
    """The ``(F, 3)`` texture in one view's colours, each part lit as in the views that see it best.

    An estimate without a light for each view is left as it is.
    """
    model, texture = views[0].fit.model, estimate.texture(view)
    unlit = estimate.vertex_colours(view, lit=False)
    if unlit is None:
        return texture
    lit: list[Any] = [estimate.vertex_colours(index) for index in range(len(views))]
    sight = smoothed(model.mesh, np.column_stack(list(map(_sight, views))), 80).T
    shares = _shares(views, sight)
    change = shares[-1, :, None] * (unlit - lit[view])
    for index, other in enumerate(views):
        common = (sight[[index, view]].min(axis=0) ** 2 + 1e-3) * model.face
        difference = _recoloured(lit[index], lit[view], common / common.sum()) - lit[view]
        change += shares[index, :, None] * (greyed(difference) if other.grey else difference)
    return (texture + model.mesh.to_samples(change)).clip(0, 1)


def _shares(views: Sequence[View], sight: np.ndarray) -> np.ndarray:
    """``(V + 1, N)``: each view's part in the light, and then the examples' own."""
    model, front = (
        views[0].fit.model,
        int(np.argmax([view.fit.camera.frontality for view in views])),
    )
    # A truly frontal view also keeps the steep sides of the nose and the lips.
    features = smoothed(model.mesh, regions.features(model) & (sight[front] > 0.05), 40)
    features *= views[front].fit.camera.squareness
    kept = np.maximum(np.minimum(sight[front] / SQUARELY, 1), features)
    shares = np.pad(sight, ((0, 1), (0, 0)), constant_values=UNLIT) ** 2
    shares *= (1 - kept) / shares.sum(axis=0)
    shares[front] += kept
    return shares


def _sight(view: View) -> np.ndarray:
    """How squarely a view sees each vertex; 0 if not at all."""
    view = view.shrunk(np.ceil(view.fit.width / WORKING_WIDTH))
    points = view.fit.scaled(view.refinement).points
    x, y = np.clip(np.rint(view.fit.points[:, :2]), 0, np.subtract(view.usable.shape[::-1], 1)).T
    seen = view.raster.sees(points, DEPTH_TOLERANCE) & view.usable[y.astype(int), x.astype(int)]
    return seen * view.fit.camera.facing(view.fit.normals).clip(0)


def _recoloured(colours: np.ndarray, like: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """``colours`` with the weighted mean and deviation of ``like``, per channel."""
    own, wanted = (each - weights @ each for each in (colours, like))
    gain = np.sqrt((weights @ wanted**2 + 1e-8) / (weights @ own**2 + 1e-8))
    return weights @ like + gain * own
