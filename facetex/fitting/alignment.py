"""Refine a fit against the pixels, through image formation and the texture prior.

A small change δ of pose and shape changes the pixels by J·δ. Each round adds J·Σ·Jᵀ to the
regression's covariance, so that shape and texture compete for the residual by their priors, and
then moves the fit by the posterior mean of δ. At first the estimate is only the mean example, so J
takes the mean of its gradient and that of the network's picture (efficient second-order
minimisation). One round then often suffices.
"""

from dataclasses import replace

import cv2
import numpy as np
from scipy import sparse

from facetex.database.database import Database
from facetex.fitting.landmarks import EXPRESSION_SPREAD
from facetex.head.fit import POSE, Fit, SurfacePoints
from facetex.head.tables import landmark_table
from facetex.head.view import View
from facetex.imaging.resample import enlarge
from facetex.inference.evidence import Evidence, gather_evidence, working_view
from facetex.inference.prior import LIGHTS, OPPONENT, lattice
from facetex.inference.regression import Motion, solve_weights, texture_from
from facetex.threads import serial_blas

LEAST_SIGMA_CM, VAGUENESS, SHIFT = 0.05, 5.0, 0.5
"""Landmarks err together: each counts as this many times the sigma off, and all shift at once."""
TURN, IDENTITY, EXPRESSION, BEND = 0.15, 0.7, 0.4 * EXPRESSION_SPREAD, 0.5
"""How far the pixels may move the pose in radians, the coefficients, and the residual's."""
MOST_ROUNDS, STILL = 4, 0.005
"""Alignment ends once the move in centimetres, times the landmarks' variance in pixels, is under
this share of the misfit: J holds over part of a pixel, and examples that misfit count little."""
GRID_WIDTH, CELLS_ACROSS = 96, 44
"""The face's width on the depth buffer, and in the cells that each move as one."""


@serial_blas()
def align(view: View, database: Database, *, shared: bool = False) -> Fit:
    """The most probable fit near the view's, given its pixels and the fit's ``landmark_sigma_cm``.

    An identity that is ``shared`` with other views is left as it is.
    """
    working = replace(working_view(view), grid_width=GRID_WIDTH)
    start, ratio = working.fit, view.fit.width / working.fit.width
    sigma = np.hypot(start.landmark_sigma_cm, LEAST_SIGMA_CM)
    root, bend = _prior_root(start, sigma, shared), np.float32(BEND)
    step = np.zeros(len(root) + start.residual.size, np.float32)
    dual, outlier_scale = np.zeros_like(working.image), np.zeros(working.usable.shape, np.float32)
    weights = np.zeros((len(lattice(database.model).nodes), len(database) + LIGHTS), np.float32)
    for round_ in range(MOST_ROUNDS):
        evidence = gather_evidence(working, database)
        image = _drawn(working, texture_from(evidence, weights, database, coarse=True))
        if (found := view.restoration) and not round_:
            image += found.onto(found.picture, image.shape, view.origin, working.refinement / ratio)
            image /= 2
        motion = _motion(evidence, image, root)
        evidence.residual += motion.forward(step)
        evidence.dual, evidence.outlier_scale = (
            dual[evidence.index],
            outlier_scale[evidence.index].clip(1),
        )
        (weights,) = solve_weights([evidence], database, motion)
        step = motion.backward(evidence.dual)
        misfit = evidence.mean_excess
        evidence.reweigh()
        dual, outlier_scale = (
            evidence.on_grid(evidence.dual),
            evidence.on_grid(evidence.outlier_scale),
        )
        fit = start.stepped(root @ step[: len(root)])
        residual = start.residual + bend * step[len(root) :].reshape(2, -1).T
        fit = replace(fit, expression=fit.expression.clip(-0.15, 1), residual=residual)
        moves = (fit.points - working.fit.points)[fit.model.face, :2] / fit.camera.scale
        working = replace(working, fit=fit)
        if np.abs(moves).mean() * (sigma * start.camera.scale) ** 2 < STILL * misfit:
            break
    return replace(working.fit, landmark_sigma_cm=start.landmark_sigma_cm / 2).scaled(ratio)


def _prior_root(fit: Fit, sigma: float, shared: bool) -> np.ndarray:
    """A square root of the covariance that vague landmarks leave on pose and shape."""
    surface = SurfacePoints.at(fit.model, landmark_table(fit.model, 68).points)
    rows = surface.linearise(fit)[1].reshape(136, -1) / (fit.camera.scale * VAGUENESS * sigma)
    counts = 3, 3, len(fit.identity), len(fit.expression)
    spreads = np.repeat([TURN, 10, 1e-3 if shared else IDENTITY, EXPRESSION], counts)
    covariance = np.linalg.inv(rows.T @ rows + np.diag(spreads**-2))
    covariance[[POSE - 2, POSE - 1], [POSE - 2, POSE - 1]] += (SHIFT * sigma) ** 2
    return np.linalg.cholesky(covariance).astype(np.float32)


def _drawn(view: View, colours: np.ndarray) -> np.ndarray:
    """Vertex colours before the view's backdrop, on its depth buffer."""
    backdrop = enlarge(view.backdrop[0], view.refinement, cv2.INTER_LINEAR)
    return cv2.copyTo(view.raster.paint(colours), view.raster.mask.view(np.uint8), backdrop)


def _motion(evidence: Evidence, image: np.ndarray, root: np.ndarray) -> Motion:
    """J = −Σ ∇image·(motion of the surface), summed over a few cells in each pixel."""
    view, pixels = evidence.view, evidence.seen.pixels
    fit, raster, (height, width) = view.fit, view.raster, view.usable.shape
    split = max(1, round(CELLS_ACROSS / fit.width))
    size = width * split, height * split
    slopes = [
        cv2.resize(cv2.Sobel(image, -1, *order, ksize=1), size, interpolation=cv2.INTER_AREA)
        for order in ((1, 0), (0, 1))
    ]
    # A cell on the outline moves with the surface beside it.
    triangle = cv2.dilate(raster.triangle.astype("f4"), np.ones((5, 5), np.uint8))
    triangle = np.where(raster.mask, raster.triangle, triangle).astype("f4")
    triangle = cv2.resize(triangle, size, interpolation=cv2.INTER_NEAREST_EXACT).astype(int)
    within = np.mgrid[:split, :split].reshape(2, 1, -1)
    cells = tuple(pixels.T[::-1, :, None] * split + within)
    slope = np.stack([each[cells] @ OPPONENT.T for each in slopes], axis=-1)
    slope *= (triangle[cells] >= 0)[..., None, None] * np.float32(-0.5 * view.refinement / split**2)

    vertices = raster.triangles[triangle[cells].ravel(), 0]
    surface = SurfacePoints.at(
        fit.model, sparse.eye_array(len(fit.vertices), format="csr", dtype="f4")[vertices]
    )
    moves = surface.linearise(fit)[1].reshape(len(pixels), 2 * split**2, -1)
    modes = slope.transpose(0, 2, 1, 3).reshape(len(pixels), 3, -1) @ moves
    # The residual's bumps act along the camera's x and y.
    cell = np.broadcast_to(
        np.arange(len(vertices)).reshape(-1, 1, split**2), (len(pixels), 3, split**2)
    )
    starts = np.arange(0, cell.size + 1, split**2)
    reach = np.float32(BEND * fit.camera.scale)
    blocks = [
        sparse.csr_array(
            (sign * reach * slope[..., axis].transpose(0, 2, 1).ravel(), cell.ravel(), starts)
        )
        @ surface.basis
        for axis, sign in ((0, 1), (1, -1))
    ]
    return Motion(modes.reshape(3 * len(pixels), -1) @ root, sparse.hstack(blocks, format="csr"))
