"""The local linear estimate: every example, with weights that vary smoothly over the head.

The posterior mean of the weights is P·Aᵀ·d, where (A·P·Aᵀ + E)·d = y: P is the prior's covariance
and E that of what no example explains. Conjugate gradients find d, one value for each pixel value.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, lapack
from scipy.sparse.linalg import LinearOperator, cg

from facetex.database.database import Database
from facetex.inference.evidence import Evidence
from facetex.inference.prior import OPPONENT, lattice, light_features, weight_covariance
from facetex.mesh.mesh import dense_rows
from facetex.threads import serial_blas

logger = logging.getLogger(__name__)

BLOCK, SMALL_BLOCK = 300, 100
"""Up to this many pixels a view is solved exactly; beyond it, blocks precondition the iteration."""
TOLERANCE, MOTION_TOLERANCE, MOST_ITERATIONS = 0.06, 0.05, 200
"""The residual that is left, in standard deviations. An error in motion is amplified, and so is
one between views, of whose coupling the preconditioner knows nothing."""
SHARED = 0.5
"""The correlation of two views' weights. Separate shots differ in gaze, highlights and fit."""


@dataclass(frozen=True, eq=False)
class Motion:
    """J, how one view's ``3n`` values change with further parameters that are standard normal.

    Its first columns, ``modes``, move the whole face; the rest, ``bumps``, are local.
    """

    modes: np.ndarray
    bumps: sparse.csr_array

    def forward(self, step: np.ndarray) -> np.ndarray:
        """The change of the pixels ``(n, 3)`` for a step."""
        count = self.modes.shape[1]
        return (self.modes @ step[:count] + self.bumps @ step[count:]).reshape(-1, 3)

    def backward(self, dual: np.ndarray) -> np.ndarray:
        """The transpose of `forward`."""
        return np.concatenate([dual.ravel() @ self.modes, dual.ravel() @ self.bumps])


def solve_robustly(views: Sequence[Evidence], database: Database) -> list[np.ndarray]:
    """Solve, loosen the pixels that no mix of examples explains, and solve again if any are."""
    weights = solve_weights(views, database)
    return solve_weights(views, database) if sum(view.reweigh() for view in views) else weights


@serial_blas()
def sample_weights(views: Sequence[Evidence], database: Database, seed: int) -> list[np.ndarray]:
    """A posterior draw by Matheron's rule: w + solve(y − A·w − e), with w and e from the prior."""
    covariance, random = _prior(views, database), np.random.default_rng(seed)
    root = np.linalg.cholesky(covariance + 1e-5 * np.eye(len(covariance))).astype(np.float32)
    shape = len(views) + 1, len(root), views[0].features.shape[2]
    draws = root @ random.standard_normal(shape, "f4")
    draws = SHARED**0.5 * draws[0] + (1 - SHARED) ** 0.5 * draws[1:]
    draws[..., len(database) :] = 0
    shifted = [
        replace(view, residual=view.residual - view.matvec(draw) - view.draw_error(random))
        for view, draw in zip(views, draws, strict=True)
    ]
    return list(draws + solve_weights(shifted, database))


def solve_weights(
    views: Sequence[Evidence], database: Database, motion: Motion | None = None
) -> list[np.ndarray]:
    """Each view's posterior mean weights: the examples', partly shared, then its own light's.

    The solve starts from, and updates, each view's ``dual``.
    """
    ends, count = np.cumsum([len(view.dual) for view in views])[:-1], len(database)
    covariance = _prior(views, database)

    def weights_of(dual: np.ndarray) -> list[np.ndarray]:
        products = [
            view.rmatvec(part) for view, part in zip(views, np.split(dual, ends), strict=True)
        ]
        total = sum(product[:, :count] for product in products)
        for product in products:
            product[:, :count] += SHARED * (total - product[:, :count])
        return [covariance @ product for product in products]

    def system(dual: np.ndarray) -> np.ndarray:
        parts = zip(views, weights_of(dual), np.split(dual, ends), strict=True)
        out = np.concatenate([view.matvec(w) + view.unexplained(part) for view, w, part in parts])
        return out if motion is None else out + motion.forward(motion.backward(dual))

    target, dual = (np.concatenate([getattr(v, n) for v in views]) for n in ("residual", "dual"))
    whiten, size = _whitening(views, covariance, motion), target.size

    def whitened_system(step: np.ndarray) -> np.ndarray:
        return whiten(system(whiten(step, True).reshape(-1, 3)).ravel(), False)

    step, unfinished = cg(
        LinearOperator((size, size), whitened_system, dtype="f4"),
        whiten((target - system(dual) if dual.any() else target).ravel(), False),
        atol=(TOLERANCE / len(views) if motion is None else MOTION_TOLERANCE) * size**0.5,
        maxiter=MOST_ITERATIONS,
    )
    if unfinished:
        logger.warning("The texture had not converged after %d iterations", unfinished)
    dual += whiten(step, True).reshape(-1, 3)
    for view, part in zip(views, np.split(dual, ends), strict=True):
        view.dual = part
    return weights_of(dual)


def texture_from(
    evidence: Evidence, weights: np.ndarray, database: Database, *, coarse: bool = False
) -> np.ndarray:
    """The estimate ``(F, 3)`` in this view's colours; if ``coarse``, at the vertices only."""
    grid, mesh, count = lattice(database.model), database.model.mesh, len(database)
    vertices, colours = len(mesh.vertices), evidence.normalisation
    mix = weights[:, :count] / np.float32(count**0.5)
    mix += 1 / count - mix.mean(axis=1, keepdims=True)
    windows = grid.vertex_windows
    texture = database.examples.combine(windows if coarse else grid.windows, mix, colours.gain)
    smooth = windows @ np.hstack([mix @ colours.offset.T, weights[:, count:]])
    offset, light = smooth[:, :3], smooth[:, 3:]
    opponent = (texture[:vertices] + offset) @ OPPONENT.T
    features = light_features(opponent, grid.traits[:vertices, :3], evidence.level)
    offset += np.einsum("ncl,nl->nc", features, np.asfortranarray(light)) @ OPPONENT
    return texture + (offset if coarse else mesh.to_samples(offset))


def _prior(views: Sequence[Evidence], database: Database) -> np.ndarray:
    return weight_covariance(database.model, min(view.view.fit.width for view in views))


def _tiles(places: np.ndarray, rows: np.ndarray, count: int) -> list[np.ndarray]:
    """The rows in so many compact groups of equal size, split as in a k-d tree."""
    if count == 1:
        return [rows]
    rows = rows[places[rows, places[rows].std(axis=0).argmax()].argsort()]
    first, second = np.split(rows, [len(rows) * (half := count // 2) // count])
    return _tiles(places, first, half) + _tiles(places, second, count - half)


def _whitening(
    views: Sequence[Evidence], prior: np.ndarray, motion: Motion | None
) -> Callable[[np.ndarray, bool], np.ndarray]:
    """A split preconditioner: W, or if asked Wᵀ, such that W·system·Wᵀ is near the identity.

    It inverts the Cholesky factors of tiles of each face, which hold mirror pairs of pixels. The
    motion's modes span all tiles, and are whitened exactly along their singular vectors.
    """
    blocks, first = [], 0
    for view in views:
        count, independent = len(view.dual), view.independent
        folded = view.windows @ lattice(view.view.fit.model).nodes
        folded[:, 0] = np.abs(folded[:, 0])
        for rows in _tiles(folded, np.arange(count), 1 if count <= BLOCK else count // SMALL_BLOCK):
            places = (3 * rows + np.arange(3)[:, None]).ravel()
            matrix = view.covariance(rows, prior)
            if motion is not None:
                local = dense_rows(motion.bumps, places)[0]
                matrix += local @ local.T
            matrix.flat[:: len(matrix) + 1] += independent.flat[places] + 1e-4 * matrix.diagonal()
            blocks.append((first + places, cho_factor(matrix.T, True, True, check_finite=False)[0]))
        first += 3 * count

    def within_tiles(values: np.ndarray, transposed: bool) -> np.ndarray:
        out = np.empty_like(values)
        for places, factor in blocks:
            out[places] = lapack.strtrs(factor, values[places], lower=True, trans=transposed)[0]
        return out

    if motion is None:
        return within_tiles
    modes = within_tiles(motion.modes, False)
    squares, axes = np.linalg.eigh((modes.T @ modes).astype(float))
    core = (axes / (1 + squares + (1 + squares) ** 0.5) @ axes.T).astype(np.float32)

    def whiten(values: np.ndarray, transposed: bool) -> np.ndarray:
        values = values if transposed else within_tiles(values, False)
        values = values - modes @ (core @ (values @ modes))
        return within_tiles(values, True) if transposed else values

    return whiten
