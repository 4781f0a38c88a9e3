"""Soft symmetry for the default estimator: a hidden side borrows from the person's own pixels."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from facetex.head import regions
from facetex.head.model import HeadModel
from facetex.head.view import View
from facetex.inference.posterior import Posterior
from facetex.mesh.stitch import smoothed

EYE_SHARE, SKIN_SHARE = 0.75, 0.4
"""How much of one side's peculiarities the other has: lashes and irises match, freckles do not."""


@dataclass(frozen=True, eq=False)
class Symmetric:
    """An estimate of one sharp view, and where that sees nothing, what it missed on the other side.

    Its other attributes are ``base``'s.
    """

    base: Posterior
    view: View

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "base":
            raise AttributeError(name)
        return getattr(self.base, name)

    def texture(self, view: int = 0) -> np.ndarray:
        """The whole ``(F, 3)`` texture."""
        model, texture, (own, weight) = self.view.fit.model, self.base.texture(), self.view.sample()
        mesh, count = model.mesh, len(model.mirror)
        seen = np.clip(weight / 0.25 - 0.2, 0, 1)
        missed = (own - texture) * seen[:, None]
        # Light is not symmetric, so the broad part of the difference stays behind.
        sums = smoothed(mesh, np.column_stack([missed[:count], seen[:count]]), 50)
        missed -= seen[:, None] * mesh.to_samples(sums[:, :3] / (sums[:, 3:] + 0.05))
        share = _shares(model) * np.clip(1 - 2 * smoothed(mesh, seen[:count], 8), 0, 1)
        return (texture + mesh.to_samples(share)[:, None] * missed[model.sample_mirror]).clip(0, 1)


@lru_cache(maxsize=4)
def _shares(model: HeadModel) -> np.ndarray:
    eye = np.linalg.norm(model.rest[:, None] - model.rest[model.eyes], axis=2).min(axis=1)
    share = np.interp(eye, (1.5, 2.5), (EYE_SHARE, SKIN_SHARE))
    return smoothed(model.mesh, share * regions.features(model), 20)
