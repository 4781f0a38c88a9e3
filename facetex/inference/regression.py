"""The local linear estimate: every example, with weights that vary smoothly over the head.

The posterior mean of the weights is P·Aᵀ·d, where (A·P·Aᵀ + E)·d = y: P is the prior's covariance
and E that of what no example explains. Conjugate gradients find d, one value for each pixel value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, lapack

from facetex.database.database import Database
from facetex.inference.evidence import Evidence
from facetex.inference.prior import OPPONENT, lattice, light_features, weight_covariance
from facetex.threads import serial_blas

BLOCK, SMALL_BLOCK = 300, 100
"""Up to this many pixels a view is solved exactly; beyond it, blocks precondition the iteration."""
TOLERANCE, MOTION_TOLERANCE, MOST_ITERATIONS = 0.06, 0.025, 60
"""The residual that is left, in standard deviations. An error in motion is amplified."""
SPREAD = 1.6
"""New faces differ from a mix of examples by more than its prior says, so draws are widened."""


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
    """A draw from the posterior: a draw from the prior, corrected by the pixels that it misses."""
    covariance, random = _prior(views, database), np.random.default_rng(seed)
    root = np.linalg.cholesky(covariance + 1e-5 * np.eye(len(covariance))).astype(np.float32)
    draw = SPREAD * root @ random.standard_normal((len(root), views[0].features.shape[2]), "f4")
    draw[:, len(database) :] = 0
    shifted = [replace(view, residual=view.residual - view.matvec(draw)) for view in views]
    return [draw + weights for weights in solve_weights(shifted, database)]


def solve_weights(
    views: Sequence[Evidence], database: Database, motion: Motion | None = None
) -> list[np.ndarray]:
    """Each view's posterior mean weights: the examples', shared by all, then its own light's.

    The solve starts from, and updates, each view's ``dual``.
    """
    ends, count = np.cumsum([len(view.dual) for view in views])[:-1], len(database)
    covariance = _prior(views, database)

    def weights_of(dual: np.ndarray) -> list[np.ndarray]:
        products = [
            view.rmatvec(part) for view, part in zip(views, np.split(dual, ends), strict=True)
        ]
        shared = covariance @ sum(product[:, :count] for product in products)
        return [np.hstack([shared, covariance @ product[:, count:]]) for product in products]

    def system(dual: np.ndarray) -> np.ndarray:
        parts = zip(views, weights_of(dual), np.split(dual, ends), strict=True)
        out = np.concatenate([view.matvec(w) + view.unexplained(part) for view, w, part in parts])
        return out if motion is None else out + motion.forward(motion.backward(dual))

    target, start = (np.concatenate([getattr(v, n) for v in views]) for n in ("residual", "dual"))
    inverse = _preconditioner(views, covariance, motion)
    tolerance = TOLERANCE if motion is None else MOTION_TOLERANCE
    dual = _conjugate_gradients(system, inverse, target, start, tolerance)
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
    offset += np.einsum("ncl,nl->nc", features, light) @ OPPONENT
    return texture + (offset if coarse else mesh.to_samples(offset))


def _prior(views: Sequence[Evidence], database: Database) -> np.ndarray:
    return weight_covariance(database.model, max(view.view.fit.width for view in views))


def _preconditioner(
    views: Sequence[Evidence], prior: np.ndarray, motion: Motion | None
) -> Callable[[np.ndarray], np.ndarray]:
    """The system's inverse within bands of each image, which hold mirror pairs of pixels.

    The motion's modes span all bands; Woodbury's identity adds them exactly.
    """
    blocks, first = [], 0
    for view in views:
        count, independent = len(view.dual), view.independent
        for rows in np.array_split(np.arange(count), 1 if count <= BLOCK else count // SMALL_BLOCK):
            places = (3 * rows + np.arange(3)[:, None]).ravel()
            matrix = view.covariance(rows, prior)
            if motion is not None:
                local = motion.bumps[places]
                local = local[:, np.unique(local.indices)].toarray()
                matrix += local @ local.T
            matrix.flat[:: len(matrix) + 1] += independent.flat[places] + 1e-4 * matrix.diagonal()
            blocks.append((first + places, cho_factor(matrix.T, True, True, check_finite=False)[0]))
        first += 3 * count

    def within_bands(values: np.ndarray) -> np.ndarray:
        out = np.empty_like(values)
        for places, factor in blocks:
            out[places] = lapack.spotrs(factor, values[places], lower=True)[0]
        return out

    if motion is None:
        return lambda values: within_bands(values.ravel()).reshape(-1, 3)
    modes = within_bands(motion.modes)
    core = np.linalg.inv(np.eye(modes.shape[1]) + motion.modes.T @ modes).astype(np.float32)
    return lambda v: (within_bands(v.ravel()) - modes @ (core @ (v.ravel() @ modes))).reshape(-1, 3)


def _conjugate_gradients(
    system: Callable[[np.ndarray], np.ndarray],
    precondition: Callable[[np.ndarray], np.ndarray],
    target: np.ndarray,
    start: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    solution, residual = start.copy(), target - system(start) if start.any() else target.copy()
    direction = precondition(residual)
    size = np.vdot(residual, direction)
    for _ in range(MOST_ITERATIONS):
        if size < tolerance**2 * target.size:
            break
        image = system(direction)
        step = size / np.vdot(direction, image)
        solution += step * direction
        residual -= step * image
        scaled, previous = precondition(residual), size
        size = np.vdot(residual, scaled)
        direction = scaled + size / previous * direction
    return solution
