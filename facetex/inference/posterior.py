"""The default estimator: regression for what the pixels determine, real patches for the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from facetex.database.database import Database
from facetex.errors import InputError
from facetex.head.view import View
from facetex.imaging.resample import blurred
from facetex.inference import regression
from facetex.inference.costs import observation_costs
from facetex.inference.estimate import Estimate
from facetex.inference.evidence import Evidence, gather_evidence, working_view
from facetex.inference.normalisation import normalise
from facetex.inference.selection import Selection, check_weights, choose
from facetex.mesh.mesh import interpolation
from facetex.mesh.stitch import smoothed
from facetex.threads import serial_blas

DETAIL = 0.85
CANDIDATES, PROBE_STEP, OVERLAP_STEP = 16, 17, 7
"""The mean is smooth, so patches are compared with it, and with each other, at few vertices."""
DETAIL_ROUNDS = 6


@dataclass(frozen=True, eq=False)
class Solution:
    """The regression's weights for each view, and the real patches that are chosen for them."""

    database: Database
    evidence: tuple[Evidence, ...]
    weights: tuple[np.ndarray, ...]
    alpha: float
    iterations: int
    symmetry: float

    @cached_property
    def mean(self) -> np.ndarray:
        """The estimate with no added detail, in the first view's colours. Shape ``(F, 3)``."""
        return regression.texture_from(self.evidence[0], self.weights[0], self.database)

    @cached_property
    def selection(self) -> Selection:
        """Real patches that resemble the mean and fit together, by belief propagation."""
        database, members = self.database, self.database.patches.members
        probes = np.arange(0, members.shape[1], PROBE_STEP * members.shape[1] // 52_000 or 1)
        operator = interpolation(probes[:, None], np.ones((len(probes), 1)), len(self.mean))
        examples, mean = database.examples.project(operator), self.mean[probes]
        colours = normalise(mean, examples, database.model.face[probes])
        counts = members[:, probes] * np.float32(members.shape[1] / len(probes))
        unary = observation_costs(mean, examples, counts, colours)
        options = self.alpha, self.iterations, self.symmetry
        return choose(database, unary, [colours], *options, CANDIDATES, OVERLAP_STEP)

    @cached_property
    def fine_detail(self) -> np.ndarray:
        """What the real patches have beyond the mean at scales under about 3 mm. ``(F, 3)``."""
        mesh = self.database.model.mesh
        change = self.selection.texture(blend=self.database.layout.feathering) - self.mean
        return change - mesh.to_samples(smoothed(mesh, change[: len(mesh.vertices)], DETAIL_ROUNDS))


@dataclass(frozen=True, eq=False)
class Posterior(Estimate):
    """A `Solution` with a ``strength`` of fine detail, and perhaps one ``drawn`` around it."""

    solution: Solution
    strength: float
    drawn: Solution | None = None

    @serial_blas()
    def texture(self, view: int = 0) -> np.ndarray:
        solution = self.drawn or self.solution
        own, first = solution.evidence[view], solution.evidence[0]
        mean = solution.mean
        if view:
            mean = regression.texture_from(own, solution.weights[view], solution.database)
        if not self.detail:
            return mean.clip(0, 1)
        gain = own.normalisation.deviation / first.normalisation.deviation
        return (mean + np.float32(self.detail) * gain * solution.fine_detail).clip(0, 1)

    def mean_texture(self) -> np.ndarray:
        return self.solution.mean.clip(0, 1)

    @property
    def selection(self) -> Selection:
        return (self.drawn or self.solution).selection

    @property
    def detail(self) -> float:
        return self.strength

    @property
    def misfit(self) -> np.ndarray:
        evidence = self.solution.evidence[0]
        excess, usual = evidence.excess, evidence.mean_excess
        around = blurred(evidence.on_grid(excess - usual), 1.2) + usual
        return (usual * np.sqrt(around.clip(0) + 0.3)).astype(np.float32)

    def vertex_colours(self, view: int = 0, *, lit: bool = True) -> np.ndarray:
        database, weights = self.solution.database, self.solution.weights[view].copy()
        weights[:, len(database) :] *= lit
        return regression.texture_from(self.solution.evidence[view], weights, database, coarse=True)

    def with_detail(self, detail: float) -> Posterior:
        return replace(self, strength=_checked_detail(detail))

    def sample(self, seed: int) -> Posterior:
        weights = regression.sample_weights(self.solution.evidence, self.solution.database, seed)
        return replace(self, drawn=replace(self.solution, weights=tuple(weights)))


@serial_blas()
def solve_posterior(
    views: Sequence[View],
    database: Database,
    *,
    detail: float = DETAIL,
    alpha: float = 0.02,
    iterations: int = 10,
    symmetry: float = 0.1,
    seed: int | None = None,
) -> Posterior:
    """Estimate the texture from all the views.

    Parameters
    ----------
    detail : from 0, the least error, to 1, where the finest scales are wholly real patches.
    alpha, iterations, symmetry : for the belief propagation that chooses those patches.
    seed : if given, draw one plausible texture in place of the most probable.
    """
    check_weights(alpha=alpha, symmetry=symmetry, seed=seed or 0)
    detail = _checked_detail(detail)
    if database.patches.mirror is None:
        symmetry = 0
    evidence = [gather_evidence(working_view(v), database, lone=len(views) == 1) for v in views]
    weights = regression.solve_robustly(evidence, database)
    solution = Solution(database, tuple(evidence), tuple(weights), alpha, iterations, symmetry)
    solved = Posterior(solution, detail)
    return solved if seed is None else solved.sample(int(seed))


def _checked_detail(detail: float) -> float:
    if not (isinstance(detail, int | float | np.number) and 0 <= float(detail) <= 1):
        raise InputError(f"detail must be a number from 0 to 1, not {detail!r}")
    return float(detail)
