"""A photo and which face in it is meant: found, boxed, or given by five points."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from facetex.database.database import Database
from facetex.errors import FacetexError
from facetex.fitting.faces import Landmarks, find_landmarks
from facetex.fitting.people import fit_people
from facetex.head.fit import Fit, residual_basis
from facetex.head.tables import landmark_table
from facetex.io.images import Photo
from facetex.widgets.panel import described

FIVE = (
    "the eye on the left",
    "the eye on the right",
    "the tip of the nose",
    "the mouth's corner on the left",
    "the mouth's corner on the right",
)
FEATURE, LARGEST_NUDGE = 0.2, 0.08
"""In face widths: how far a dragged point pulls, and the drag beyond which the fit starts anew."""
STIFFNESS = 0.01


@dataclass(frozen=True, eq=False)
class Choice:
    """A ``photo``, the ``database`` to use on it, and ``where`` its face is, as a task's keyword.

    ``points`` are the five as the user has set them, and ``base`` is the fit that they correct.
    """

    photo: Photo
    database: Database
    where: dict[str, Any] = field(default_factory=dict)
    base: Fit | None = None
    points: list | None = None
    found: Sequence[Landmarks] = ()

    def surveyed(self, guess: bool) -> Choice:
        """With the faces that are ``found``. Of several, ``guess`` takes the largest."""
        found = []
        with suppress(FacetexError):
            found = find_landmarks(self.photo, face="all", download=False)
        first = {"face": 1} if len(found) == 1 or (found and guess) else {}
        return replace(self, found=found, where=self.where or first)

    def at(self, **where: Any) -> Choice:
        """Another face in the same photo."""
        return replace(self, where=where, base=None, points=None)

    def corrected(self, points: list) -> Choice:
        """The same face with its points here; fewer than five wait for the rest."""
        base = self.base if self.points is not None else self.fit
        return replace(self, points=points, base=base if len(points) == len(FIVE) else None)

    @property
    def placing(self) -> bool:
        """Whether the five points are still being clicked."""
        return self.points is not None and len(self.points) < len(FIVE)

    @property
    def fit(self) -> Fit | None:
        """The head on the face, if it has been placed."""
        return self._outcome if isinstance(self._outcome, Fit) else None

    @property
    def advice(self) -> str:
        """What keeps the face from being placed, and what to do about it."""
        return "" if self.fit else str(self._outcome)

    @property
    def keywords(self) -> dict[str, Any]:
        """What tells a task that fits the head itself which face this is."""
        if self.fit and (self.points or self.base):
            return {"landmarks": self.fit.landmarks}
        return self._where

    @property
    def _where(self) -> dict[str, Any]:
        rank = self.where.get("face", 0)
        return {"landmarks": self.found[rank - 1]} if 0 < rank <= len(self.found) else self.where

    @cached_property
    def _outcome(self) -> Fit | str:
        where, base = self._where, self.base
        if self.points is not None:
            if self.placing:
                return f"Click {FIVE[len(self.points)]}."
            moves = np.subtract(self.points, landmarks_of(base) if base else np.inf)
            if base and np.abs(moves).max() < LARGEST_NUDGE * base.width:
                return nudged(base, moves)
            where = {"landmarks": np.array(self.points)}
        elif base:
            return base
        if not where and self.found:
            return f"There are {len(self.found)} faces. Click the one that you mean."
        if not where:
            return "Click to zoom in on the face, then drag a box round it, from brow to chin."
        try:
            return fit_people([self.photo], self.database, **where)[0][0]
        except FacetexError as error:
            return f"{described(error)}. Drag a box round the face, or click its five points."


def joint_keywords(choices: Sequence[Choice]) -> dict[str, Any]:
    """Several photos' `Choice.keywords`, as lists with an item for each photo."""
    if all(choice.fit is choice.base for choice in choices):
        return {"fit": [choice.fit for choice in choices]}
    each = [choice.keywords for choice in choices]
    return {name: [one.get(name) for one in each] for name in set().union(*each)}


def box_around(points: np.ndarray) -> list[float]:
    """The left, top, width and height of a face with these landmarks."""
    points = points[np.isfinite(points[:, 0])]
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    side = float(np.ptp(points, axis=0).max()) * (2.5 if len(points) == len(FIVE) else 1)
    return [*(centre - side / 2).tolist(), side, side]


def landmarks_of(fit: Fit, count: int = 5) -> np.ndarray:
    """Where a fit puts the points of a landmark scheme."""
    return fit.camera.project(landmark_table(fit.model, count).points @ fit.vertices)[:, :2]


def nudged(fit: Fit, moves: np.ndarray) -> Fit:
    """The fit with its five points moved by these pixels, each taking its whole feature along."""
    five, every = landmarks_of(fit), np.vstack([landmarks_of(fit), landmarks_of(fit, 68)])
    pulls = np.exp(-cdist(every, five, "sqeuclidean") / (FEATURE * fit.width) ** 2)
    wanted = pulls @ np.linalg.solve(pulls[: len(five)], moves) * (1, -1) / fit.camera.scale
    tables = sparse.vstack([landmark_table(fit.model, count).points for count in (5, 68)])
    rows = (tables @ residual_basis(fit.model)).toarray()
    change = rows.T @ np.linalg.solve(rows @ rows.T + STIFFNESS * np.eye(len(rows)), wanted)
    return replace(fit, residual=fit.residual + change)
