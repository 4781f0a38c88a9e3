"""Fit pose, identity and expression to landmarks by regularised least squares."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from facetex.errors import InputError
from facetex.head.fit import POSE, Fit, SurfacePoints
from facetex.head.model import HeadModel
from facetex.head.tables import LandmarkTable, landmark_table
from facetex.imaging.camera import Camera, rotation_matrix
from facetex.imaging.similarity import Similarity

EXPRESSION_SPREAD = 0.15
ROUNDS = 8
FIRST_YAWS = (0, -20, 20, -40, 40, -65, 65)


def fit_landmarks(
    model: HeadModel,
    views: Sequence[np.ndarray],
    *,
    noise: float | Sequence[float | np.ndarray] = 0.0,
    tables: Sequence[LandmarkTable] | None = None,
    usual: Sequence[Fit] = (),
    rounds: int = ROUNDS,
) -> list[Fit]:
    """One fit per view, all with one identity.

    Minimises Σ ρ(‖projected − landmark‖ / spread) + ‖identity‖² + ‖expression / 0.15‖², with
    Huber's ρ and expressions kept in [0, 1]; then adds each view's residual displacement.

    Parameters
    ----------
    views : for each photo its ``(L, 2)`` landmarks; NaN marks a point that is not known.
    noise : extra uncertainty of the landmarks in centimetres; per view, and there per point.
    usual : for each photo a fit to start from, whose shape takes the mean's place in the prior.
    """
    tables = tables or [landmark_table(model, len(points)) for points in views]
    noises = noise if isinstance(noise, Sequence) else [noise] * len(views)
    terms = [LandmarkTerm(model, *view) for view in zip(tables, views, noises, strict=True)]
    fits = list(usual) or [term.first_guess() for term in terms]
    for round_ in range(rounds):
        if round_ % 3 == 0:
            for term, fit in zip(terms, fits, strict=True):
                term.slide(fit)
        systems = [term.normal_equations(fit) for term, fit in zip(terms, fits, strict=True)]
        fits = gauss_newton_step(fits, systems, usual)
    return [term.fit_residual(fit) for term, fit in zip(terms, fits, strict=True)]


def gauss_newton_step(
    fits: Sequence[Fit], systems: Sequence[tuple[np.ndarray, np.ndarray]], usual: Sequence[Fit] = ()
) -> list[Fit]:
    """Add the priors to each view's JᵀJ and Jᵀr, and take one step with the identity shared."""
    shared, own = len(fits[0].identity), POSE + len(fits[0].expression)
    size = shared + own * len(fits)
    hessian, descent = np.zeros((size, size)), np.zeros(size)
    precision, value = np.ones(size), np.r_[fits[0].identity, np.zeros(size - shared)]
    bounded, places = np.zeros(size, bool), []
    for view, (fit, (curvature, slope)) in enumerate(zip(fits, systems, strict=True)):
        pose, expression = np.split(shared + view * own + np.arange(own), [POSE])
        places.append(np.r_[pose, :shared, expression])
        hessian[np.ix_(places[-1], places[-1])] += curvature
        descent[places[-1]] += slope
        precision[expression], value[expression] = EXPRESSION_SPREAD**-2, fit.expression
        bounded[expression] = True
    hessian[np.diag_indices(size)] += precision
    centre = np.zeros(size)
    for fit, place in zip(usual, places, strict=False):
        centre[place[POSE:]] = np.r_[usual[0].identity, fit.expression]
    descent -= precision * (value - centre)

    step, free = np.zeros(size), ~(bounded & (value <= 0) & (descent < 0))
    for _ in range(4):
        rest = descent[free] - hessian[np.ix_(free, ~free)] @ step[~free]
        step[free] = cho_solve(cho_factor(hessian[np.ix_(free, free)], check_finite=False), rest)
        outside = free & bounded & (np.abs(value + step - 0.5) > 0.5)
        step[outside] = np.clip((value + step)[outside], 0, 1) - value[outside]
        free &= ~outside
        if not outside.any():
            break
    return [fit.stepped(step[place]) for fit, place in zip(fits, places, strict=True)]


class LandmarkTerm:
    """One view's known landmarks as a term of the objective."""

    def __init__(
        self, model: HeadModel, table: LandmarkTable, points: np.ndarray, noise: float | np.ndarray
    ) -> None:
        known = np.isfinite(points).all(axis=1) & (table.spread < 1)
        self.model, self.table = model, table.only(known)
        self.points = np.asarray(points, float)[known]
        self.noise, self.spread = np.broadcast_to(noise, known.shape)[known], self.table.spread
        if len(self.points) < 3 or np.ptp(self.points, axis=0).min() < 1e-3:
            raise InputError("landmarks must include at least three points that span an area")
        self.normals = self.table.points @ model.normals
        self.surface = SurfacePoints.at(model, self.table.points)

    def first_guess(self) -> Fit:
        """The mean head in the best of a few turns, each placed by a similarity in the image."""
        trials = (self._placed(yaw, self.table.spread**-2) for yaw in FIRST_YAWS)
        return Fit.of(self.model, min(trials, key=lambda trial: trial[0])[1])

    def slide(self, fit: Fit) -> None:
        """Move hidden outline points to the silhouette, and distrust the other hidden points."""
        table, facing = self.table, fit.camera.facing(self.normals)
        self.spread = table.spread * (
            1 + 10 * np.clip(np.minimum(self.normals[:, 2], 0.4) - 0.15 - facing, 0, 0.5)
        )
        self.spread[table.outline] = table.spread[table.outline]
        if not len(table.outline):
            return
        turned = fit.vertices @ fit.camera.rotation[:2].T.astype(np.float32)
        outward = table.outward @ fit.camera.rotation[:2].T
        rim = np.array(
            [t[(turned[t] @ o).argmax()] for t, o in zip(table.tracks, outward, strict=True)]
        )
        hidden = facing[table.outline] < 0.1
        rows = np.arange(len(facing))
        rows[table.outline[hidden]] = len(facing) + np.arange(hidden.sum())
        vertices = sparse.eye_array(len(turned), format="csr", dtype=np.float32)[rim[hidden]]
        points = sparse.vstack([table.points, vertices], format="csr")[rows]
        self.surface = SurfacePoints.at(self.model, points)

    def normal_equations(self, fit: Fit) -> tuple[np.ndarray, np.ndarray]:
        """JᵀWJ and JᵀWr at this fit."""
        projected, jacobian = self.surface.linearise(fit)
        # A dense scheme's errors are shared by neighbours, so its points count for less each.
        spread = np.hypot(self.spread, self.noise) * max(1, len(self.points) / 60) ** 0.5
        misses = self.points - projected
        root = self._root_weights(misses / fit.camera.scale, spread) / fit.camera.scale
        rows = (jacobian * root[:, None, None].astype(np.float32)).reshape(-1, jacobian.shape[2])
        return rows.T @ rows, rows.T @ (misses * root[:, None]).ravel()

    def fit_residual(self, fit: Fit) -> Fit:
        """Add the Gaussian-process displacement onto the landmarks, with Huber weights."""
        projected = fit.camera.project(self.surface.positions(fit))
        zoom = fit.camera.scale / (1 - projected[:, 2:] / fit.camera.distance)
        misses = (self.points - projected[:, :2]) / zoom * (1, -1)
        root = self._root_weights(misses / 2, np.hypot(self.spread**2 * 3, self.noise) + 0.01)
        rows = self.surface.basis.toarray() * root[:, None]
        gram = rows @ rows.T + np.eye(len(rows))
        residual = fit.residual + rows.T @ cho_solve(cho_factor(gram), misses * root[:, None])
        error = np.median(np.linalg.norm(misses, axis=1)) / self.model.width
        sigma = np.hypot(np.median(self.noise), 0.3 if len(self.points) < 20 else 0)
        return replace(fit, residual=residual, error=float(error), landmark_sigma_cm=float(sigma))

    def _placed(self, yaw: float, weights: np.ndarray) -> tuple[float, Camera]:
        """The weighted squared miss of the mean head at this yaw, and its best camera."""
        camera = Camera(1.0, np.zeros(2), rotation_matrix(yaw))
        flat = camera.project(self.surface.mean)[:, :2]
        placed = Similarity.between(flat, self.points, weights)
        rotation = rotation_matrix(yaw, 0, -np.degrees(np.angle(placed.gain)))
        camera = Camera(
            abs(placed.gain), np.array([placed.shift.real, placed.shift.imag]), rotation
        )
        return float(weights @ np.square(placed(flat) - self.points).sum(axis=1)), camera

    def _root_weights(self, misses: np.ndarray, spread: np.ndarray) -> np.ndarray:
        limit = 2 * np.hypot(self.spread, self.noise)
        return 1 / spread / np.maximum(np.linalg.norm(misses, axis=1) / limit, 1) ** 0.5
