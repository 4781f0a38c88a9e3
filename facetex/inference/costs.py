"""The energy's terms: how well an example explains a view, and how well two examples meet."""

from collections.abc import Callable, Sequence

import numpy as np
from numba import njit
from scipy import sparse

from facetex.database.examples import Examples
from facetex.database.overlaps import OverlapTerms
from facetex.imaging.formation import Observation
from facetex.imaging.resample import LUMINANCE
from facetex.inference.normalisation import Normalisation
from facetex.threads import in_parallel

Discrepancy = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
"""Maps observed ``(n, 3, 1)``, predicted ``(n, 3, K)`` and σ ``(3, 1)`` to costs ``(n, 3, K)``."""


def squared(observed: np.ndarray, predicted: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """For Gaussian noise (eq. 11 and 15)."""
    return ((predicted - observed) / deviation) ** 2


def absolute(observed: np.ndarray, predicted: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """For salt-and-pepper noise."""
    return np.abs(predicted - observed) / deviation


def poisson(observed: np.ndarray, predicted: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """For photon noise: the deviance, scaled to equal `squared` near mid-grey."""
    observed, predicted = np.maximum(observed, 1 / 510), np.maximum(predicted, 1 / 510)
    return (predicted - observed + observed * np.log(observed / predicted)) / deviation**2


DISCREPANCIES: dict[str, Discrepancy] = {f.__name__: f for f in (squared, absolute, poisson)}


def degraded_examples(view: Observation, examples: Examples) -> np.ndarray:
    """What the view would show of each example (eq. 9). Shape ``(n, 3, K)``."""
    degraded = examples.project(view.operator)
    return np.repeat((LUMINANCE @ degraded)[:, None], 3, axis=1) if view.grey else degraded


def observation_costs(
    colours: np.ndarray,
    degraded: np.ndarray,
    counts: sparse.csr_array,
    normalisation: Normalisation,
    discrepancy: Discrepancy = squared,
) -> np.ndarray:
    """Each example's error against one view, per patch (eq. 11 and 15). Shape ``(M, K)``.

    ``counts`` ``(M, n)`` says how many of a patch's vertices fall in each pixel. A hidden vertex
    falls in none, and so costs nothing.
    """
    errors = np.empty((len(colours), degraded.shape[2]), np.float32)
    deviation = normalisation.deviation[:, None]
    for start in range(0, len(colours), 128):  # Blocks that stay in the processor's cache.
        rows = slice(start, start + 128)
        predicted = normalisation.apply(degraded[rows])
        errors[rows] = discrepancy(colours[rows, :, None], predicted, deviation).sum(axis=1)
    return counts @ errors


def compatibilities(
    terms: OverlapTerms,
    positions: np.ndarray,
    labels: np.ndarray,
    normalisations: Sequence[Normalisation],
    weight: float = 1.0,
    out: np.ndarray | None = None,
) -> np.ndarray:
    """Weight × Σ_views Σ_channels C_pq / σ² (eq. 13 and 17), updated from the terms. ``(E, C, C)``.

    C_pq = a_p²·S_pp + a_q²·S_qq − 2·a_p·a_q·S_pq + |O|·(a_p·m_p + b_p − a_q·m_q − b_q)², with m
    the mean over the overlap. ``labels`` ``(E, 2, C)`` are the examples at each end of each edge,
    and ``positions`` ``(C,)`` is where they stand in the terms.
    """
    unit = [np.float32(weight**0.5) / view.deviation[:, None] for view in normalisations]
    gain = np.array([view.gain * u for view, u in zip(normalisations, unit, strict=True)], "f4")
    offset = np.array([view.offset * u for view, u in zip(normalisations, unit, strict=True)], "f4")
    if out is None:
        out = np.empty((len(labels), len(positions), len(positions)), np.float32)
    sums = terms.products, terms.squares, terms.means, terms.sizes
    return in_parallel(_update, out, *sums, positions, np.ascontiguousarray(labels), gain, offset)


@njit(cache=True, nogil=True, fastmath=True)
def _update(
    start: int,
    stop: int,
    out: np.ndarray,
    products: np.ndarray,
    squares: np.ndarray,
    means: np.ndarray,
    sizes: np.ndarray,
    positions: np.ndarray,
    labels: np.ndarray,
    gain: np.ndarray,
    offset: np.ndarray,
) -> None:
    views, stored = len(gain), products.shape[2]
    for e in range(start, stop):
        # Work on whole stored rows, which vectorises, and gather the wanted columns last.
        a = np.zeros((2, views, 3, stored), np.float32)
        level, own = np.zeros_like(a), np.zeros((2, stored), np.float32)
        for end in range(2):
            for v in range(views):
                for c in range(3):
                    for k in range(len(positions)):
                        at, label = positions[k], labels[e, end, k]
                        a[end, v, c, at] = gain[v, c, label]
                        mean = gain[v, c, label] * means[e, end, c, at] + offset[v, c, label]
                        level[end, v, c, at] = mean * np.sqrt(sizes[e])
                        own[end, at] += gain[v, c, label] ** 2 * squares[e, end, c, at]
        row = np.empty(stored, np.float32)
        for k in range(len(positions)):
            p = positions[k]
            for q in range(stored):
                row[q] = own[0, p] + own[1, q]
            for v in range(views):
                for c in range(3):
                    twice, mine = np.float32(2) * a[0, v, c, p], level[0, v, c, p]
                    gains, levels, cross = a[1, v, c], level[1, v, c], products[e, c, p]
                    for q in range(stored):
                        gap = mine - levels[q]
                        row[q] += gap * gap - twice * gains[q] * cross[q]
            for j in range(len(positions)):
                out[e, k, j] = row[np.uint64(positions[j])]
