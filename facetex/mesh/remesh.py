"""Resample a surface as a near-uniform, mirror-symmetric mesh."""

import numpy as np
import scipy
from scipy import sparse

from facetex.mesh.flatten import conformal_disc
from facetex.mesh.mesh import Mesh, area_vectors, interpolation, path_lengths, vertex_normals


def locate(mesh: Mesh, points: np.ndarray, *, candidates: int = 24) -> sparse.csr_array:
    """The ``(P, N)`` barycentric matrix of the places on the surface nearest to the points."""
    corners = mesh.vertices.astype(float)[mesh.triangles]
    tree = scipy.spatial.KDTree(corners.mean(axis=1), balanced_tree=False, compact_nodes=False)
    near = tree.query(points, min(candidates, len(corners)))[1]
    spokes = corners[near] - points[:, None, None]
    areas = np.cross(np.roll(spokes, -1, axis=2), np.roll(spokes, -2, axis=2))
    weights = np.maximum(np.einsum("pkcx,pkx->pkc", areas, areas.sum(axis=2)), 1e-30)
    weights /= weights.sum(axis=2, keepdims=True)
    misses = np.linalg.norm(np.einsum("pkc,pkcx->pkx", weights, spokes), axis=2)
    best = np.arange(len(points)), misses.argmin(axis=1)
    return interpolation(mesh.triangles[near[best]], weights[best], len(mesh.vertices))


def remesh(
    mesh: Mesh, count: int, *, crease: np.ndarray | None = None, seed: int = 0
) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
    """Spread about ``count`` vertices evenly over a disc-like surface that is symmetric in x.

    Points are relaxed on one half, triangulated in a conformal map, where Delaunay triangles are
    also well shaped on the surface, and mirrored. ``crease`` is a loop of vertices across the
    midline that new edges follow. Returns the ``(N, B)`` matrix that interpolates old vertex
    values to new, the triangles, and each vertex's mirror image.
    """
    disc = conformal_disc(mesh)
    area = np.linalg.norm(area_vectors(mesh.vertices, mesh.triangles), axis=1).sum()
    spacing = np.sqrt(area / count / np.sin(np.pi / 3))
    midline = _evenly(mesh, _midline(mesh, disc), spacing)
    outline = [midline[:1], _half_loop(mesh, mesh.boundary_loops()[0])[1:-1], midline[-1:]]
    rim = _evenly(mesh, sparse.vstack(outline, format="csr"), spacing)[1:-1]
    border = sparse.vstack([midline, rim], format="csr")
    fixed = border
    if crease is not None:
        path = _evenly(mesh, _half_loop(mesh, crease), 0.7 * spacing)
        fixed = sparse.vstack([border, path[1:-1]], format="csr")
    inner_count = (count + midline.shape[0] + 1) // 2 - fixed.shape[0]
    inner = _relax(mesh, disc, fixed, inner_count, np.random.default_rng(seed))
    half = sparse.vstack([fixed, inner], format="csr")

    shared, size = midline.shape[0], half.shape[0]
    flat = half @ disc
    flat[:shared, 0] = 0
    on_rim = np.r_[0, shared - 1 : border.shape[0]]
    flat[on_rim] /= np.linalg.norm(flat[on_rim], axis=1, keepdims=True)
    flat[:, 0] -= 0.01 * (1 - flat[:, 1] ** 2)  # A bowed midline stays on the convex hull.
    triangles = scipy.spatial.Delaunay(flat).simplices

    other = locate(mesh, (half @ mesh.vertices)[shared:] * (-1, 1, 1), candidates=48)
    mirror = np.r_[:shared, size : 2 * size - shared, shared:size]
    triangles = np.concatenate([triangles, mirror[triangles[:, ::-1]]])
    # Neighbours on the surface become neighbours in memory.
    flat = np.concatenate([flat, flat[shared:] * (-1, 1)])
    order = scipy.spatial.KDTree(flat, leafsize=4).indices
    rank = np.argsort(order).astype(np.int32)
    triangles = rank[triangles]
    return (
        sparse.vstack([half, other], format="csr")[order].astype(np.float32),
        triangles[np.argsort(triangles.min(axis=1), kind="stable")],
        rank[mirror[order]],
    )


def _midline(mesh: Mesh, disc: np.ndarray) -> sparse.csr_array:
    """Where edges cross the plane x = 0, from bottom to top."""
    x = mesh.vertices[:, 0].astype(float)[mesh.edges] - 1e-6
    crossing = x[:, 0] * x[:, 1] < 0
    reach = np.abs(x[crossing, ::-1])
    points = interpolation(mesh.edges[crossing], reach / reach.sum(1, keepdims=True), len(disc))
    return points[np.argsort(points @ disc[:, 1])]


def _half_loop(mesh: Mesh, loop: np.ndarray) -> sparse.csr_array:
    """The part of a loop with positive x, and the vertex beyond each end."""
    loop = np.roll(loop, -mesh.vertices[loop, 0].argmin())
    positive = np.flatnonzero(mesh.vertices[loop, 0] > 1e-4)
    half = loop[positive[0] - 1 : positive[-1] + 2]
    return sparse.eye_array(len(mesh.vertices), format="csr")[half]


def _evenly(mesh: Mesh, path: sparse.csr_array, spacing: float) -> sparse.csr_array:
    """Resample a path on the surface at equal steps, keeping its ends."""
    along = path_lengths(path @ mesh.vertices.astype(float))
    steps = np.linspace(0, along[-1], round(along[-1] / spacing) + 1)
    position = np.interp(steps, along, np.arange(len(along)))
    before = np.minimum(position.astype(int), len(along) - 2)
    weights = np.stack([before + 1 - position, position - before], axis=1)
    return interpolation(np.stack([before, before + 1], axis=1), weights, len(along)) @ path


def _relax(
    mesh: Mesh, disc: np.ndarray, fixed: sparse.csr_array, count: int, random: np.random.Generator
) -> sparse.csr_array:
    """Lloyd's relaxation of ``count`` points among the fixed ones, on the side of positive x."""
    density = 16
    triangles = mesh.triangles[mesh.vertices[mesh.triangles, 0].max(axis=1) > 1e-4]
    triangles = triangles[
        scipy.spatial.KDTree(mesh.vertices[triangles].mean(axis=1), leafsize=1).indices
    ]
    area = np.linalg.norm(area_vectors(mesh.vertices.astype(float), triangles), axis=1).cumsum()
    chosen = np.searchsorted(area, np.linspace(0, area[-1], density * count, endpoint=False))
    weights = random.dirichlet(np.ones(3), len(chosen))
    cloud = interpolation(triangles[chosen], weights, len(disc))
    cloud = cloud[(cloud @ mesh.vertices[:, 0] > 0) & (cloud @ disc[:, 0] > 0)]
    # Normals keep the two sides of a thin part, such as an ear, from sharing points.
    features = np.hstack([mesh.vertices, 0.05 * vertex_normals(mesh.vertices, mesh.triangles)])
    points, anchors = cloud @ features, fixed @ features
    centres = points[np.linspace(0, len(points) - 1, count).astype(int)]
    for _ in range(8):
        owner = scipy.spatial.KDTree(np.concatenate([centres, anchors])).query(points)[1]
        sums = np.stack([np.bincount(owner, axis, count)[:count] for axis in points.T], axis=1)
        centres = (sums + 1e-3 * centres) / (np.bincount(owner, None, count)[:count, None] + 1e-3)
    return locate(mesh, centres[:, :3])
