"""A view's noise and blur, as the values under which the middle of its face is most likely."""

from dataclasses import replace

import numpy as np

from facetex.database.database import Database
from facetex.head.view import View
from facetex.inference.evidence import GRAIN, Evidence, gather_evidence
from facetex.inference.prior import weight_covariance

WORKING_WIDTH = 64
"""Larger faces are averaged down to this width or less: the examples predict nothing finer."""
BLURS = (0.0, 0.7, 1.0, 1.4, 2.0, 2.8)
PIXELS = 220
BLUR_EVIDENCE, NOISE_EVIDENCE = 15.0, 4.0
"""How much likelier, in nats, blur or noise must make the pixels before it is believed."""


def assessed_evidence(view: View, database: Database, blur: float | None = None) -> Evidence:
    """The evidence of a view at its working size, with its noise and blur estimated.

    The view's own noise level, from flat areas, is the most that is considered: a photo with no
    flat area overstates it. A ``blur`` that is given is kept.
    """
    view = view.degraded_by(view.noise, blur or 0.0).shrunk(np.ceil(view.fit.width / WORKING_WIDTH))
    best, nose = gather_evidence(view, database), database.model.anchors[28:29]
    distance = np.linalg.norm(best.seen.pixels - view.fit.camera.project(nose)[:, :2], axis=1)
    rows = np.flatnonzero(best.inner > 0.9)
    rows = rows[np.argsort(distance[rows])[:PIXELS]]
    if len(rows) < 20:
        return replace(best, view=view.degraded_by(0.0, view.blur))
    score, noise = _likelihood(best, rows, database)
    needed = BLUR_EVIDENCE * (1 + (64 * view.compression) ** 2)  # Compression looks like blur.
    for sigma in BLURS[1:] if blur is None else ():
        softer = gather_evidence(view.degraded_by(view.noise, sigma), database, like=best)
        new_score, new_noise = _likelihood(softer, rows, database)
        if new_score < score + (needed if sigma == BLURS[1] else 1):
            break
        best, score, noise = softer, new_score, new_noise
    return replace(best, view=best.view.degraded_by(noise, best.view.blur))


def _likelihood(evidence: Evidence, rows: np.ndarray, database: Database) -> tuple[float, float]:
    """The log likelihood of the rows' brightness at the best noise and scale, and that noise."""
    view = evidence.view
    prior = weight_covariance(database.model, view.fit.width)
    spectrum, basis = np.linalg.eigh(evidence.covariance(rows, prior, 1, view.blur))
    spectrum = spectrum.clip(0) + (0 if view.blur else GRAIN**2) + view.compression**2 + 1.5e-6
    power = (basis.T @ evidence.residual[rows, 0]) ** 2
    # Compression hides noise from the flat areas and from this test, but leaves its coarse part.
    noises = np.maximum(view.noise * np.linspace(0, 1, 11), min(1.5 * view.noise, view.compression))
    variance = 2 ** np.arange(-2, 4, 0.5)[:, None, None] * spectrum + noises[:, None] ** 2
    scores = -0.5 * (power / variance + np.log(variance)).sum(axis=2).min(axis=0)
    scores[1:] -= NOISE_EVIDENCE
    return float(scores.max()), float(noises[scores.argmax()])
