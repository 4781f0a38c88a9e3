"""The paper's outlier mask (section 6.4): the pixels that a fit of the examples cannot explain.

The estimator that fills holes is too supple for this: it would explain the occlusion too. Here one
mix of the examples, under smooth light, must serve the whole face.
"""

import cv2
import numpy as np

from facetex.database.database import Database
from facetex.head.ibug import Landmark
from facetex.head.view import View
from facetex.imaging.masks import closed, dilate, joined
from facetex.imaging.resample import greyed

WORKING_WIDTH, MODES, ROUNDS, PROBES = 128, 16, 6, 1500
AXES = (np.array([[1, 3, 1.5], [1, 0, -3], [1, -3, 1.5]]) / 3 / (0.14, 0.07, 0.03)).astype("f4")
"""From logarithms of RGB to lightness, warmth and tint, in units of how far bare skin strays."""
LIGHT = (10, 2, 1.7)
"""How far exposure and a colour cast may move the whole face along those axes."""
OUTLIER = 12.0
"""The squared error at which a pixel is as likely occlusion as skin."""


def outliers(view: View, database: Database) -> np.ndarray:
    """The pixels of a view whose `fitting_error` is large, with a margin."""
    error, scale = fitting_error(view, database), view.fit.camera.scale
    found = joined(closed(error > OUTLIER / 2, 0.2 * scale), error > 3 * OUTLIER)
    return dilate(found, 0.15 * scale) & view.usable


def fitting_error(view: View, database: Database) -> np.ndarray:
    """Each pixel's squared error under a robust fit of the examples' main modes and the light.

    It is zero off the face. Occlusion may hide half of that, so the fit starts from each half,
    and the upper one counts double.
    """
    small, model = view.shrunk(view.fit.width / WORKING_WIDTH), database.model
    raster, error = small.fit.raster(small.usable.shape), np.zeros(small.usable.shape, np.float32)
    below_hair = model.rest[:, 1] < model.anchors[Landmark.RIGHT_BROW, 1] + 1
    face = (raster.paint(model.face & below_hair & (small.gape < 0.5)) > 0.99) & small.usable
    if face.sum() < MODES:
        return np.zeros(view.usable.shape, np.float32)
    probes = raster.matrix(len(model.face), np.flatnonzero(face))
    examples = np.moveaxis(database.examples.project(probes), 2, 0)
    examples = _tones(greyed(examples) if view.grey else examples)
    examples[..., 0] -= examples[..., 0].mean(axis=1, keepdims=True)
    mean = examples.mean(axis=0)
    changes = (examples - mean).reshape(len(examples), -1)
    mixes = np.linalg.eigh(changes @ changes.T)[1][:, -MODES:] / len(examples) ** 0.5
    light = np.zeros((*mean.shape, 6), np.float32)
    light[..., :3], light[:, 0, 3:] = np.diag(LIGHT), 1.5 * probes @ small.fit.normals
    basis = np.dstack([(changes.T @ mixes).reshape(*mean.shape, -1), light])

    seen, some = _tones(small.image[face]) - mean, slice(None, None, len(mean) // PROBES + 1)
    x, y, _ = (probes @ model.rest)[some].T
    upper = y > model.anchors[Landmark.NOSE_DORSUM, 1]
    trials = [
        _reweighted(basis[some], seen[some], half, 1 + upper)
        for half in (upper, ~upper, x < 0, x > 0)
    ]
    expected = np.zeros_like(small.image)
    expected[face] = mean + basis @ min(trials, key=lambda trial: trial[0])[1]
    # A feature that the fit misplaces by a pixel or two is no outlier.
    near, tones = np.ones((5, 5), np.uint8), _tones(small.image)
    expected = np.where(face[..., None], expected, np.median(expected[face], axis=0))
    beyond = tones - tones.clip(cv2.erode(expected, near), cv2.dilate(expected, near))
    error[face] = np.square(beyond[face]).sum(axis=1)
    return cv2.resize(error, view.usable.shape[::-1])


def _tones(colours: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(colours, 0) + np.float32(0.06)) @ AXES


def _reweighted(
    basis: np.ndarray, seen: np.ndarray, start: np.ndarray, worth: np.ndarray
) -> tuple[float, np.ndarray]:
    """Iteratively reweighted least squares for skin among outliers: the cost and the solution."""
    worth = 150 * worth / worth.sum()  # Neighbouring pixels are not independent.
    share, rows = start.astype(float), basis.reshape(seen.size, -1)
    for round_ in range(ROUNDS):
        weighted = rows.T * np.repeat(share * worth, 3).astype(np.float32)
        solution = np.linalg.solve(weighted @ rows + np.eye(len(weighted)), weighted @ seen.ravel())
        squares = np.minimum(np.square(seen - basis @ solution).sum(axis=1), 100)
        share = start / (1 + squares) if round_ < 2 else 1 / (1 + np.exp((squares - OUTLIER) / 2))
    return float(worth @ np.minimum(squares, OUTLIER) + solution @ solution), solution
