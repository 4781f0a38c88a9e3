"""Make a surface that was modelled for other uses into one symmetric sheet without holes."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from facetex.mesh.mesh import Mesh, interpolation, path_lengths

ACROSS = np.array([0.1, 0.5, 0.9])
"""Where the new points lie on each rung across a hole."""


def sides(vertices: np.ndarray, loop: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A hole's upper and lower edge, each from the end with the least x to the other end."""
    loop = np.roll(loop, -vertices[loop, 0].argmin())
    end = max(vertices[loop, 0].argmax(), 1)
    return loop[: end + 1], np.r_[loop[0], loop[: end - 1 : -1]]


def span(vertices: np.ndarray, loop: np.ndarray, first: int) -> tuple[sparse.csr_array, np.ndarray]:
    """Close a hole with rungs from edge to edge: new points, numbered from ``first``; triangles."""
    upper, lower = sides(vertices, loop)
    along = [path_lengths(vertices[side]) + 1e-9 * np.arange(len(side)) for side in (upper, lower)]
    order = np.argsort(np.concatenate([path[1:-1] / path[-1] for path in along]), kind="stable")
    on_upper = order < len(upper) - 2
    steps = np.stack([on_upper.cumsum(), (~on_upper).cumsum()], axis=1)
    steps = steps[steps.all(axis=1)]
    rungs = np.stack([upper[steps[:, 0]], lower[steps[:, 1]]], axis=1)
    if not len(rungs):
        fan = np.stack([np.full(len(loop), first), np.roll(loop, -1), loop], axis=1)
        return interpolation(loop[None], np.full((1, len(loop)), 1 / len(loop)), len(vertices)), fan

    weights = np.tile(np.stack([1 - ACROSS, ACROSS], axis=1), (len(rungs), 1))
    points = interpolation(np.repeat(rungs, len(ACROSS), axis=0), weights, len(vertices))
    inner = first + np.arange(len(weights)).reshape(len(rungs), -1)
    grid = np.column_stack([rungs[:, 0], inner, rungs[:, 1]])
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    triangles = [np.stack(corners, axis=-1).reshape(-1, 3) for corners in ((a, b, c), (a, c, d))]
    # What is left at each end is a polygon, closed by a fan from the middle of its rung.
    i, j = steps[0]
    start = np.r_[grid[0, 1::-1], upper[:i][::-1], lower[1:j], grid[0, :2:-1]]
    end = np.r_[grid[-1, 3:], upper[-1], grid[-1, :2]]
    for middle, rim in ((grid[0, 2], start), (grid[-1, 2], end)):
        triangles.append(np.stack([np.full(len(rim) - 1, middle), rim[:-1], rim[1:]], axis=1))
    return points, _proper(np.concatenate(triangles))


def symmetrised(mesh: Mesh, lowest: tuple[float, float]) -> Mesh:
    """The largest piece with positive x, and y and z above ``lowest``, joined to its reflection."""
    from trimesh.intersections import slice_faces_plane

    vertices, triangles = mesh.vertices.astype(float), mesh.triangles
    # A cut that grazes a vertex would leave slivers.
    vertices[np.abs(vertices[:, 0]) < 0.01, 0] = 0
    for normal in np.eye(3):
        vertices, triangles, _ = slice_faces_plane(vertices, triangles, normal, np.r_[0, lowest])
    vertices = vertices.round(5)
    both = np.concatenate([vertices, vertices * (-1, 1, 1)]) + 0.0
    triangles = np.concatenate([triangles, triangles[:, ::-1] + len(vertices)])
    vertices, merged = np.unique(both, axis=0, return_inverse=True)
    triangles = _proper(merged[triangles])
    piece = connected_components(Mesh(vertices, triangles).adjacency)[1]
    triangles = triangles[piece[triangles[:, 0]] == np.bincount(piece).argmax()]
    used, triangles = np.unique(triangles, return_inverse=True)
    return Mesh(vertices[used].astype(np.float32), triangles.reshape(-1, 3))


def _proper(triangles: np.ndarray) -> np.ndarray:
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
