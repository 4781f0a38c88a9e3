"""What a photo's pixels say of a fit: points on the head, each with the place where it is seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve

from facetex.head.fit import Fit, SurfacePoints
from facetex.head.model import HeadModel
from facetex.imaging.resample import enlarge, shrink
from facetex.io.images import Photo

PIXELS_PER_CENTIMETRE = 8
MARGIN = 3.5
"""Centimetres around the head within which anything is looked for."""


@dataclass(frozen=True, eq=False)
class LabCrop:
    """The photo around a head in CIELAB, at about the same size whatever the photo's.

    The fourth channel of ``lab`` is opacity; ``grain`` is the photo's pixel in centimetres.
    """

    lab: np.ndarray
    origin: tuple[int, int]
    zoom: float
    grain: float

    @classmethod
    def of(cls, photo: Photo, fit: Fit) -> LabCrop:
        """The canvas for a rough fit."""
        scale = fit.camera.scale
        window = fit.window(MARGIN * scale)
        image, opacity = photo.region(*window), photo.opacity(*window)
        if photo.alpha is not None:
            image[opacity <= 0.5] = 0.5
        if (factor := round(scale / PIXELS_PER_CENTIMETRE)) > 1:
            zoom, image, opacity = 1 / factor, shrink(image, factor), shrink(opacity, factor)
        else:
            zoom = round(PIXELS_PER_CENTIMETRE / scale) or 1
            image, opacity = enlarge(image, zoom).clip(0, 1), enlarge(opacity, zoom)
        lab = np.dstack([cv2.cvtColor(image, cv2.COLOR_RGB2Lab), opacity])
        return cls(lab, window[:2], zoom, 1 / scale)

    def onto(self, fit: Fit) -> Fit:
        """A fit on the photo, as a fit on the canvas."""
        return fit.cropped(*self.origin).scaled(self.zoom)

    def in_photo(self, points: np.ndarray) -> np.ndarray:
        """Points on the canvas, as points in the photo."""
        return (points + 0.5) / self.zoom - 0.5 + self.origin

    def at(self, points: np.ndarray) -> np.ndarray:
        """The four channels at a ``(rows, columns, 2)`` grid of points; zero off the canvas."""
        return cv2.remap(self.lab, points.astype(np.float32), None, cv2.INTER_LINEAR)  # type: ignore[call-overload]


@dataclass(frozen=True, eq=False)
class Correspondences:
    """P constraints: along its unit direction, each point lies level with its target.

    Attributes
    ----------
    points : ``(P, N)``, the interpolation from the vertices.
    targets, directions : ``(P, 2)``, in the photo.
    spread : ``(P,)``, how far in centimetres the linear model is expected to miss.
    error : ``(P,)``, how far the target itself may be wrong.
    """

    model: HeadModel
    points: sparse.csr_array
    targets: np.ndarray
    directions: np.ndarray
    spread: np.ndarray
    error: np.ndarray

    @classmethod
    def pinned(
        cls,
        model: HeadModel,
        points: sparse.csr_array,
        targets: np.ndarray,
        spread: float,
        error: float | np.ndarray,
    ) -> Correspondences:
        """Points that are known in both x and y."""
        twice = np.repeat(np.arange(len(targets)), 2)
        directions = np.tile(np.eye(2), (len(targets), 1))
        sizes = (np.broadcast_to(size, len(targets))[twice] for size in (spread, error))
        return cls(model, points[twice], targets[twice], directions, *sizes)

    @classmethod
    def joined(cls, parts: Sequence[Correspondences]) -> Correspondences:
        """All of these together."""
        names = ("targets", "directions", "spread", "error")
        arrays = (np.concatenate([getattr(part, name) for part in parts]) for name in names)
        return cls(parts[0].model, sparse.vstack([part.points for part in parts], "csr"), *arrays)

    def __len__(self) -> int:
        return len(self.targets)

    @cached_property
    def surface(self) -> SurfacePoints:
        """The points, with the rows of the model that move them."""
        return SurfacePoints.at(self.model, self.points)

    def misses(self, fit: Fit) -> np.ndarray:
        """How many centimetres each point falls short of its target."""
        projected = fit.camera.project(self.surface.positions(fit))[:, :2]
        return ((self.targets - projected) * self.directions).sum(axis=1) / fit.camera.scale

    def normal_equations(self, fit: Fit, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        """JᵀWJ and JᵀWr, with Cauchy weights that halve at a miss of ``tolerance`` spreads."""
        misses, spread = self.misses(fit), np.hypot(self.spread, self.error)
        root = 1 / spread / np.hypot(1, misses / (tolerance * spread))
        along = (self.directions * root[:, None] / fit.camera.scale).astype(np.float32)
        rows = np.einsum("pk,pkm->pm", along, self.surface.linearise(fit)[1])
        return rows.T @ rows, rows.T @ (misses * root)

    def fit_residual(self, fit: Fit) -> Fit:
        """The smoothest displacement onto the targets, by iteratively reweighted least squares."""
        misses, basis = self.misses(fit), self.surface.basis.toarray()
        along = self.directions * (1, -1)
        gram, error = (basis @ basis.T) * (along @ along.T), self.error
        for _ in range(3):
            duals = cho_solve(cho_factor(gram + np.diag(error**2)), misses)
            error = np.hypot(self.error, misses - gram @ duals)
        return replace(fit, residual=fit.residual + basis.T @ (duals[:, None] * along))
