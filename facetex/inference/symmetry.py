"""Soft symmetry for the default estimator: the hidden side borrows from the person's own pixels."""

import numpy as np

from facetex.head import regions
from facetex.head.model import HeadModel
from facetex.mesh.stitch import smoothed

S = dict(skin=0.4, eye=0.7)


def symmetrised(
    model: HeadModel, texture: np.ndarray, own: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """Add, where nothing was seen, a share of what the estimate missed on the other side.

    ``own`` ``(F, 3)`` are the photo's samples, seen as well as ``weight`` ``(F,)`` says. Light is
    not symmetric, so the broad part of the difference stays behind.
    """
    mesh, count = model.mesh, len(model.mirror)
    seen = np.clip(weight / 0.2, 0, 1)
    missed = (own - texture) * seen[:, None]
    sums = smoothed(mesh, np.column_stack([missed[:count], seen[:count]]), 60)
    missed -= seen[:, None] * mesh.to_samples(sums[:, :3] / (sums[:, 3:] + 0.05))
    eye = np.linalg.norm(model.rest[:, None] - model.rest[model.eyes], axis=2).min(axis=1)
    share = np.interp(eye, (1.5, 2.5), (S["eye"], S["skin"])) * smoothed(
        mesh, regions.features(model), 20
    )
    share *= np.clip(1 - 2 * smoothed(mesh, seen[:count], 6), 0, 1)
    return (
        texture + mesh.to_samples(share.astype("f4"))[:, None] * missed[model.sample_mirror]
    ).clip(0, 1)
