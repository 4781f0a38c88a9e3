"""The patch paper's estimator: one example for each patch, chosen by belief propagation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from facetex.database.database import Database
from facetex.database.overlaps import overlap_terms
from facetex.errors import InputError, NoFaceError
from facetex.imaging.formation import Observation
from facetex.inference import costs
from facetex.inference.belief import Beliefs, min_sum
from facetex.inference.estimate import Estimate
from facetex.inference.normalisation import Normalisation, normalise
from facetex.threads import serial_blas

FULL_TABLES = 256
"""Up to this many examples every label competes; beyond it, each patch keeps its best."""
CANDIDATES = 96
INVALID_COST = {True: 1.0, False: 0.02}
"""What an unobserved vertex of hair or filled-in colour costs, normalised and basic."""


@dataclass(frozen=True, eq=False)
class PatchChoice:
    """What belief propagation chose for M patches among a database's K examples.

    Attributes
    ----------
    examples : ``(M,)``, each patch's example, as a label of the database.
    subjects : the name of the person whom each of these shows.
    beliefs : ``(M, K)``, each example's cost above the patch's best; infinite if not a candidate.
    energy : that of the choice.
    energies : that of the greedy choice, and then after each iteration.
    """

    examples: np.ndarray
    subjects: list[str]
    beliefs: np.ndarray
    energy: float
    energies: np.ndarray


@dataclass(frozen=True, eq=False)
class Selection(Estimate):
    """The outcome of patch selection.

    ``unary`` is ``(M, K)``. Patch m chose among the examples ``candidates[m]``, so the labels in
    ``beliefs`` index that row. There is one of ``normalisations`` for each view.
    """

    database: Database
    unary: np.ndarray
    candidates: np.ndarray
    beliefs: Beliefs
    normalisations: list[Normalisation]

    @property
    def selection(self) -> Selection:
        """Itself."""
        return self

    @property
    def choice(self) -> PatchChoice:
        """The outcome in the database's own labels."""
        examples, beliefs = self.labels(), np.full(self.unary.shape, np.inf, np.float32)
        np.put_along_axis(beliefs, self.candidates, self.beliefs.beliefs, axis=1)
        subjects = [self.database.entry(label).subject for label in examples]
        return PatchChoice(examples, subjects, beliefs, self.beliefs.energy, self.beliefs.energies)

    def labels(self, iteration: int | None = None) -> np.ndarray:
        """Each patch's example: the best found, or as after an iteration (0 is greedy)."""
        chosen = self.beliefs.labels if iteration is None else self.beliefs.history[iteration]
        return self.candidates[np.arange(len(chosen)), chosen]

    def texture(
        self, view: int = 0, *, iteration: int | None = None, blend: sparse.csr_array | None = None
    ) -> np.ndarray:
        """The chosen patches in one view's colours, averaged where they overlap. ``(F, 3)``."""
        labels, colours = self.labels(iteration), self.normalisations[view]
        blend = self.database.layout.averaging if blend is None else blend
        affine = colours.gain.T[labels], colours.offset.T[labels]
        return self.database.examples.mosaic(blend, labels, *affine).clip(0, 1)


@serial_blas()
def select_patches(
    views: Sequence[Observation],
    database: Database,
    *,
    normalised: bool = True,
    alpha: float = 1.0,
    iterations: int = 10,
    symmetry: float = 0.0,
    discrepancy: str | costs.Discrepancy = "squared",
    candidates: int | None = None,
) -> Selection:
    """Minimise Σ_views (Σ_m E_m + α·Σ_mn C_mn + symmetry·Σ_m C_m,mirror(m)) over the examples."""
    check_weights(alpha=alpha, symmetry=symmetry)
    unary, normalisations = unary_costs(views, database, normalised, discrepancy)
    if candidates is None and len(database.layout.examples) > FULL_TABLES:
        candidates = CANDIDATES
    return choose(database, unary, normalisations, alpha, iterations, symmetry, candidates)


def choose(
    database: Database,
    unary: np.ndarray,
    normalisations: list[Normalisation],
    alpha: float,
    iterations: int,
    symmetry: float,
    candidates: int | None,
    step: int = 1,
) -> Selection:
    """Run belief propagation over all the examples, or over each patch's best ``candidates``.

    Candidates may be compared at every ``step``-th vertex only.
    """
    shortlist = _shortlist(unary, candidates)
    edges, pairwise = pairwise_costs(
        database, normalisations, alpha, symmetry, None if candidates is None else shortlist, step
    )
    beliefs = min_sum(
        np.take_along_axis(unary, shortlist, axis=1), edges, pairwise, iterations=iterations
    )
    return Selection(database, unary, shortlist, beliefs, normalisations)


def unary_costs(
    views: Sequence[Observation],
    database: Database,
    normalised: bool = True,
    discrepancy: str | costs.Discrepancy = "squared",
) -> tuple[np.ndarray, list[Normalisation]]:
    """Observation errors summed over the views ``(M, K)``, and each view's normalisation."""
    if not callable(discrepancy):
        if discrepancy not in costs.DISCREPANCIES:
            names = ", ".join(costs.DISCREPANCIES)
            raise InputError(f"discrepancy must be one of {names}, not {discrepancy!r}")
        discrepancy = costs.DISCREPANCIES[discrepancy]
    model, members = database.model, database.patches.members
    unary = np.zeros((members.shape[0], len(database)), np.float32)
    normalisations, unseen = [], np.ones(len(model.face), np.float32)
    for view in views:
        shares = view.shares(len(model.face))
        if not (on_face := shares @ model.face).any():
            raise NoFaceError("no whole pixel shows the face: it is too small, hidden or outside")
        degraded = costs.degraded_examples(view, database.examples)
        colours = Normalisation.none(len(database))
        if normalised:
            colours = normalise(view.colours, degraded, on_face)
        counts = members @ shares.T
        unary += costs.observation_costs(view.colours, degraded, counts, colours, discrepancy)
        normalisations.append(colours)
        unseen[shares.indices] = 0
    # Where the pixels do not decide, prefer real skin.
    penalty = INVALID_COST[normalised] * (members @ unseen) / np.diff(members.indptr).astype("f4")
    unary += penalty[:, None] * database.layout.invalid_counts[:, database.stored_labels]
    return unary, normalisations


def pairwise_costs(
    database: Database,
    normalisations: Sequence[Normalisation],
    alpha: float = 1.0,
    symmetry: float = 0.0,
    shortlist: np.ndarray | None = None,
    step: int = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """The edges and their tables: from the stored terms, or on demand for an ``(M, C)`` list."""
    layout, patches = database.layout, database.patches
    edges = np.concatenate([patches.edges, layout.mirror_edges]) if symmetry else patches.edges
    near, mirrored = slice(len(patches.edges)), slice(len(patches.edges), None)
    if shortlist is None:
        positions = database.stored_labels
        labels = np.broadcast_to(np.arange(len(database)), (len(edges), 2, len(database)))
    else:
        positions, labels = np.arange(shortlist.shape[1]), shortlist[edges]
    tables = np.empty((len(edges), len(positions), len(positions)), np.float32)

    if shortlist is None:
        terms = layout.terms
    else:
        terms = overlap_terms(database.examples, patches.overlaps, labels[near], step=step)
    costs.compatibilities(
        terms, positions, labels[near], normalisations, alpha * step, tables[near]
    )
    if symmetry:
        if shortlist is None:
            terms = layout.mirror_terms
        else:
            regions, mirror = patches.members[edges[mirrored, 0]], database.model.mirror
            terms = overlap_terms(database.examples, regions, labels[mirrored], mirror, step)
        ends, out = labels[mirrored], tables[mirrored]
        costs.compatibilities(terms, positions, ends, normalisations, symmetry * step, out)
    return edges, tables


def check_weights(**values: float) -> None:
    """Refuse any of these options that is not a finite number from 0 up."""
    for name, value in values.items():
        if not (isinstance(value, int | float | np.number) and 0 <= float(value) < np.inf):
            raise InputError(f"{name} must be a number from 0 up, not {value!r}")


def _shortlist(unary: np.ndarray, count: int | None) -> np.ndarray:
    """Each patch's best examples; an unobserved patch takes those that suit the whole face."""
    if count is None:
        return np.broadcast_to(np.arange(unary.shape[1]), unary.shape)
    return np.sort(np.argsort(unary + 0.05 * unary.mean(axis=0), axis=1)[:, :count], axis=1)
