"""Fit one head to the landmarks, the outlines and the ears of all its photos together."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facetex.fitting import relief
from facetex.fitting.correspondences import Correspondences, LabCrop
from facetex.fitting.landmarks import LandmarkTerm, gauss_newton_step
from facetex.fitting.profile import ProfileTerm
from facetex.fitting.silhouette import Outline, find_outline
from facetex.head import ibug
from facetex.head.fit import POSE, Fit

TURNED = 0.26
"""The sine of the yaw from which the network's far cheek and chin give way to the outline."""
WORST_OUTLINE = 0.24
"""The `outline_distance` from which the fit of a sharp profile has failed."""
PROFILE_ZOOM = 1.13
"""The detector's five points make a profile too small by this factor."""
PROFILE_REACHES, REACHES = (2.2, 1.5, 1.0), (1.0, 0.8, 0.6)
"""Centimetres searched in each round: first for the profiles alone, then for every view."""
EAR_REACHES = (3.5, 0, 2.0)
"""The same for the ear; at zero the last match is kept."""


class PhotoTerm:
    """One photo's landmarks and pixels as a term of the objective."""

    def __init__(self, landmarks: LandmarkTerm, canvas: LabCrop | None, fit: Fit) -> None:
        self.landmarks, self.noise, self.canvas = landmarks, landmarks.noise, canvas
        self.profile = isinstance(landmarks, ProfileTerm)
        self.turned = abs(fit.camera.side) > TURNED
        self.parts: list[Correspondences] = []
        self.matches: Correspondences | None = None

    def look(self, fit: Fit, reach: float, parts: float = 0) -> Outline | None:
        """Find the outline within ``reach`` centimetres, and the ear anew within ``parts``."""
        if (canvas := self.canvas) is None:
            return None
        drawn = canvas.onto(fit)
        raster = drawn.raster(canvas.lab.shape)
        outline = find_outline(canvas, drawn, raster, reach, face=self.turned)
        if parts and self.turned:
            self.parts = relief.find_parts(canvas, drawn, raster, (relief.EAR,), parts)
            if self.profile:
                self.parts += relief.find_parts(canvas, drawn, raster, relief.FEATURES, 0.8)
        matches = Correspondences.joined([outline.matches, *self.parts])
        self.matches = matches if len(matches) else None
        if self.turned and not self.profile:
            self._distrust(outline.matches, fit)
        return outline

    def normal_equations(self, fit: Fit, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        """JᵀWJ and JᵀWr at this fit."""
        curvature, slope = self.landmarks.normal_equations(fit)
        if self.matches is None:
            return curvature, slope
        more = self.matches.normal_equations(fit, tolerance)
        return curvature + more[0], slope + more[1]

    def fit_residual(self, fit: Fit) -> Fit:
        """Displace onto the landmarks; then, holding the reliable ones, onto outline and ear."""
        term = self.landmarks
        fit = replace(term.fit_residual(fit), landmark_sigma_cm=fit.landmark_sigma_cm)
        self.look(fit, REACHES[-1])
        if self.matches is None:
            return fit
        held = np.flatnonzero(term.noise < 0.3)
        held = held[:: len(held) // 150 + 1]
        points = term.table.points[held]
        places = fit.camera.project(points @ fit.vertices)[:, :2]
        still = Correspondences.pinned(fit.model, points, places, 0, 0.03 + 0.2 * term.spread[held])
        return Correspondences.joined([self.matches, still]).fit_residual(fit)

    def _distrust(self, outline: Correspondences, fit: Fit) -> None:
        """Downweight the landmarks beside a clear outline, except those of the features."""
        term = self.landmarks
        places = term.table.points @ fit.model.rest
        plain = (
            np.linalg.norm(places[:, None] - fit.model.anchors[ibug.FEATURES], axis=2).min(axis=1)
            > 1.3
        )
        apart = np.linalg.norm(term.points[:, None] - outline.targets, axis=2)
        beside = apart.min(axis=1, initial=np.inf) < 1.5 * fit.camera.scale
        term.noise = np.hypot(self.noise, 1.0 * (plain & beside))


def fit_jointly(
    terms: Sequence[PhotoTerm], fits: Sequence[Fit], usual: Sequence[Fit] = ()
) -> list[Fit]:
    """Refine one person's fits. A profile's ``error`` is then its `outline_distance`.

    The ``usual`` shapes, one for each fit, take the mean's place in the prior.
    """
    known = next((fit for term, fit in zip(terms, fits, strict=True) if not term.profile), fits[0])
    fits = [replace(fit, identity=known.identity, residual=0 * fit.residual) for fit in fits]
    for index, shape in enumerate(usual):
        fits[index] = replace(fits[index], residual=shape.residual)
    for index, term in enumerate(terms):
        if term.profile:
            fits[index] = _posed(term, fits[index])
        else:
            term.landmarks.slide(fits[index])
    for reach, parts in zip(REACHES, EAR_REACHES, strict=True):
        for term, fit in zip(terms, fits, strict=True):
            term.look(fit, reach, parts)
        for tolerance in (3, 1.5):
            pairs = zip(terms, fits, strict=True)
            fits = gauss_newton_step(
                fits, [term.normal_equations(f, tolerance) for term, f in pairs], usual
            )
    return [_judged(term, term.fit_residual(fit)) for term, fit in zip(terms, fits, strict=True)]


def outline_distance(offsets: np.ndarray, limit: float = 0.5) -> float:
    """The mean centimetres from the face's outline to the photo's; ``limit`` where unclear."""
    distances = np.nan_to_num(np.abs(offsets), nan=limit).clip(0, limit)
    return float(distances.mean()) if len(distances) else limit


def outline_fits(fit: Fit) -> bool:
    """Whether a profile's outline is near enough to the photo's for the fit to be used."""
    return fit.error * fit.model.width < WORST_OUTLINE + 0.05 / fit.camera.scale


def _posed(term: PhotoTerm, fit: Fit) -> Fit:
    """A profile's roll, size and place alone, so that the shape does not bend to wrong ones."""
    anchor = term.landmarks.surface.positions(fit).mean(axis=0, keepdims=True)
    larger = fit.scaled(PROFILE_ZOOM)
    fit = larger.cropped(*(larger.camera.project(anchor) - fit.camera.project(anchor))[0, :2])
    for reach in PROFILE_REACHES:
        term.look(fit, reach)
        fit = _placed(term, fit)
    return fit


def _placed(term: PhotoTerm, fit: Fit) -> Fit:
    flat = slice(2, POSE)
    for tolerance in (4, 2):
        curvature, slope = term.normal_equations(fit, tolerance)
        step = np.zeros(len(slope))
        step[flat] = np.linalg.solve(curvature[flat, flat] + np.eye(4), slope[flat])
        fit = fit.stepped(step)
    return fit


def _judged(term: PhotoTerm, fit: Fit) -> Fit:
    outline = term.look(fit, REACHES[-1]) if term.profile else None
    if outline is None:
        return fit
    # A head that is too small can follow the chin and the neck, but it then misses the nose.
    distance = max(map(outline_distance, (outline.offsets, outline.offsets[outline.nose])))
    return replace(
        fit, error=distance / fit.model.width, landmark_sigma_cm=0.05 + 0.3 / fit.camera.scale
    )
