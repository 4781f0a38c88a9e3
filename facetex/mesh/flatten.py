"""Maps from a surface with one boundary to the unit disc."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import spsolve

from facetex.mesh.mesh import Mesh, area_vectors, path_lengths

EVENING_ROUNDS = 12


def conformal_disc(mesh: Mesh) -> np.ndarray:
    """A nearly angle-preserving map. Shape ``(N, 2)``; the plane x = 0 goes to u = 0.

    Each rim vertex takes an arc equal to the chance that a random walk from the surface's
    foremost point ends there, which makes the harmonic map the Riemann map.
    """
    rim, weights = mesh.boundary_loops()[0], _mean_value_weights(mesh)
    start = np.zeros(len(mesh.vertices))
    start[np.argmax(mesh.vertices[:, 2] - 10 * np.abs(mesh.vertices[:, 0]))] = 1
    share = spsolve(_averaging_system(weights, rim).T.tocsc(), start)[rim]
    return _harmonic(mesh, weights, rim, np.cumsum(share) - share / 2, share.sum())


def texture_coordinates(mesh: Mesh) -> np.ndarray:
    """One seamless chart in [0, 1]², v up, that gives equal areas nearly equal room."""
    rim, weights = mesh.boundary_loops()[0], _mean_value_weights(mesh)
    along = path_lengths(mesh.vertices[np.append(rim, rim[0])])

    def areas(vertices: np.ndarray) -> np.ndarray:
        each = np.linalg.norm(area_vectors(vertices, mesh.triangles), axis=1)
        return np.bincount(mesh.triangles.ravel(), np.repeat(each / each.sum(), 3)) + 1e-15

    surface = areas(mesh.vertices)
    for _ in range(EVENING_ROUNDS):
        flat = _harmonic(mesh, weights, rim, along[:-1], along[-1])
        weights = weights * (areas(np.pad(flat, ((0, 0), (0, 1)))) / surface) ** 0.3
    return (0.5 + 0.49 * flat).astype(np.float32)


def _mean_value_weights(mesh: Mesh) -> sparse.csr_array:
    """Floater's weights: always positive, so the map never folds."""
    here = mesh.triangles
    ends = [np.roll(here, shift, axis=1) for shift in (-1, 1)]
    sides = [mesh.vertices[end].astype(float) - mesh.vertices[here] for end in ends]
    lengths = [np.linalg.norm(side, axis=2) + 1e-9 for side in sides]
    cosine = np.clip((sides[0] * sides[1]).sum(axis=2) / lengths[0] / lengths[1], -0.999, 0.99999)
    half_tangent = np.sqrt((1 - cosine) / (1 + cosine))
    entries = np.ravel([half_tangent / length for length in lengths])
    return sparse.csr_array((entries, (np.ravel([here, here]), np.ravel(ends))))


def _averaging_system(weights: sparse.csr_array, rim: np.ndarray) -> sparse.csr_array:
    """Rows that make each inner vertex the mean of its neighbours, and fix the rim."""
    scale = 1 / weights.sum(axis=1)
    scale[rim] = 0
    return sparse.eye_array(len(scale)) - sparse.diags_array(scale) @ weights


def _harmonic(
    mesh: Mesh, weights: sparse.csr_array, rim: np.ndarray, along: np.ndarray, total: float
) -> np.ndarray:
    """Spread the rim on the circle by ``along``, upright, and average the inside."""
    x, y = mesh.vertices[rim, :2].T
    turn = np.exp(2j * np.pi * along / total)
    turn *= np.exp(1j * np.angle(np.vdot(turn, x + 1j * (y - y.mean()))))
    fixed = np.zeros((len(mesh.vertices), 2))
    fixed[rim] = np.stack([turn.real, turn.imag], axis=1)
    return spsolve(_averaging_system(weights, rim).tocsc(), fixed)
