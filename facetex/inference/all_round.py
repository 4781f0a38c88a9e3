"""One light for a whole head, from views that each have their own.

The default estimator gives every view a smooth light, which is only a guess where that view does
not look: a frontal photo darkens toward its outline, and would leave the sides of the head dark.
"""

from dataclasses import fields
from functools import cached_property

import numpy as np

from facetex.head import regions
from facetex.head.view import View
from facetex.imaging.formation import DEPTH_TOLERANCE
from facetex.imaging.resample import greyed
from facetex.inference.estimators import Estimate
from facetex.inference.posterior import Posterior
from facetex.inference.regression import texture_from
from facetex.mesh.stitch import smoothed

SQUARELY = 0.6
"""The cosine from which the most frontal view alone lights the surface."""
UNLIT = 0.4
"""The examples' own light counts as a view that sees everything at this cosine."""


def lit_all_round(estimate: Estimate) -> Estimate:
    """The estimate as an `AllRound`, if it has a light for each view."""
    if not isinstance(estimate, Posterior):
        return estimate
    return AllRound(*(getattr(estimate, field.name) for field in fields(estimate)))


class AllRound(Posterior):
    """The face lit as in the most frontal view, and the rest as in the views that see it best."""

    @cached_property
    def sight(self) -> np.ndarray:
        """``(V, N)``: how squarely each view sees each vertex's neighbourhood; 0 if not at all."""
        each = np.column_stack([_sight(evidence.view) for evidence in self.evidence])
        return smoothed(self.database.model.mesh, each, 80).T

    @cached_property
    def shares(self) -> np.ndarray:
        """``(V + 1, N)``: each view's part in the light, and then the examples' own."""
        model, sight = self.database.model, self.sight
        cosines = [evidence.view.fit.camera.frontality for evidence in self.evidence]
        front = np.argmax(cosines)
        # A truly frontal view also keeps the steep sides of the nose and the lips.
        features = smoothed(model.mesh, regions.features(model) & (sight[front] > 0.05), 40)
        features *= np.clip((cosines[front] - 0.85) / 0.1, 0, 1)
        kept = np.maximum(np.minimum(sight[front] / SQUARELY, 1), features)
        shares = np.pad(sight, ((0, 1), (0, 0)), constant_values=UNLIT) ** 2
        shares *= (1 - kept) / shares.sum(axis=0)
        shares[front] += kept
        return shares

    @cached_property
    def lit(self) -> list[np.ndarray]:
        """The ``(N, 3)`` vertex colours in each view's light."""
        pairs = zip(self.evidence, self.weights, strict=True)
        return [texture_from(*each, self.database, coarse=True) for each in pairs]

    def texture(self, view: int = 0, *, strength: float = 1.0) -> np.ndarray:
        """The whole ``(F, 3)`` texture, in the colours of one of the views."""
        database, count = self.database, len(self.database)
        own, plain = self.lit[view], self.weights[view].copy()
        plain[:, count:] = 0
        unlit = texture_from(self.evidence[view], plain, database, coarse=True)
        change = self.shares[-1, :, None] * (unlit - own)
        for index, evidence in enumerate(self.evidence):
            difference = _recoloured(self.lit[index], own, self._common(index, view)) - own
            difference = greyed(difference) if evidence.view.grey else difference
            change += self.shares[index, :, None] * difference
        texture = super().texture(view, strength=strength)
        return (texture + database.model.mesh.to_samples(change)).clip(0, 1)

    def _common(self, first: int, second: int) -> np.ndarray:
        """Weights on the part of the face that two views share; on all of it if they share none."""
        weights = (self.sight[[first, second]].min(axis=0) ** 2 + 1e-3) * self.database.model.face
        return weights / weights.sum()


def _sight(view: View) -> np.ndarray:
    points = view.fit.scaled(view.refinement).points
    x, y = np.clip(np.rint(view.fit.points[:, :2]), 0, np.subtract(view.usable.shape[::-1], 1)).T
    seen = view.raster.sees(points, DEPTH_TOLERANCE) & view.usable[y.astype(int), x.astype(int)]
    return seen * view.fit.camera.facing(view.fit.normals).clip(0)


def _recoloured(colours: np.ndarray, like: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """``colours`` with the weighted mean and deviation of ``like``, per channel."""
    own, wanted = (each - weights @ each for each in (colours, like))
    gain = np.sqrt((weights @ wanted**2 + 1e-8) / (weights @ own**2 + 1e-8))
    return weights @ like + gain * own
