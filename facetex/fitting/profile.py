"""Profiles, on which the landmark network fails: a first fit from the detector's five points."""

import numpy as np

from facetex.fitting.landmarks import LandmarkTerm
from facetex.head.fit import Fit
from facetex.head.model import HeadModel
from facetex.head.tables import landmark_table
from facetex.networks.detector import profile_side

YAW, YAW_SPREAD, TILT_SPREAD = 82, 4, 2.5
"""Degrees: how a profile is turned, and how far it leans toward the camera or away.

The spreads are tighter than people are, as the outline's many points do not err independently.
"""


class ProfileTerm(LandmarkTerm):
    """The detector's points on a profile. Only the near ones are more than a guess."""

    def __init__(self, model: HeadModel, points: np.ndarray) -> None:
        self.side = profile_side(points)
        noise = np.array([0.3, 1.5, 0.5, 0.5, 1.5])
        noise = noise if self.side > 0 else noise[[1, 0, 2, 4, 3]]
        super().__init__(model, landmark_table(model, 5), points, noise)

    def first_guess(self) -> Fit:
        """The mean head in profile, placed by a similarity in the image."""
        return Fit.of(self.model, self._placed(self.side * YAW, 1 / self.noise)[1])

    def slide(self, fit: Fit) -> None:
        """Nothing slides: the hidden points are distrusted from the start."""

    def normal_equations(self, fit: Fit) -> tuple[np.ndarray, np.ndarray]:
        """The points' terms, and a prior on the two angles that an outline hardly shows."""
        curvature, slope = super().normal_equations(fit)
        _, up, forward = fit.camera.rotation.T
        for axis, wanted, spread in ((forward, 90 - YAW, YAW_SPREAD), (up, 0, TILT_SPREAD)):
            row = np.cross(axis, (0, 0, 1)) / np.radians(spread)
            curvature[:3, :3] += np.outer(row, row)
            slope[:3] += row * (np.sin(np.radians(wanted)) - axis[2]) / np.radians(spread)
        return curvature, slope

    def fit_residual(self, fit: Fit) -> Fit:
        """The points are too rough to land on."""
        return fit
