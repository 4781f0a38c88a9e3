"""Overlapping patches on a mesh: the patch paper's section 3."""

from collections import deque
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from facetex.errors import InputError
from facetex.mesh.geodesics import geodesic_distance
from facetex.mesh.mesh import Mesh
from facetex.mesh.sampling import Sampling, farthest_point_steps, mirror_map


@dataclass(frozen=True, eq=False)
class Patches:
    """M overlapping patches on N vertices, and the E pairs of neighbours that overlap.

    Attributes
    ----------
    centres
        Vertex indices ``(M,)``, in sampling order.
    owner
        Each vertex's patch before growth, ``(N,)``. A midline vertex tied between a mirror
        pair is listed under the first, and is a member of both.
    members
        Ones on the vertices of each grown patch, ``(M, N)``.
    edges
        Pairs m < n, ``(E, 2)``, in sorted order.
    overlaps
        Ones where either patch of a pair has grown onto the other, ``(E, N)``.
    mirror
        Each patch's mirror patch, ``(M,)``, if the segmentation is symmetric.
    overlap
        The overlap ratio.
    """

    centres: np.ndarray
    owner: np.ndarray
    members: sparse.csr_array
    edges: np.ndarray
    overlaps: sparse.csr_array
    mirror: np.ndarray | None
    overlap: float


def segment(
    mesh: Mesh,
    seeds: ArrayLike,
    *,
    patches: int = 200,
    overlap: float = 0.5,
    mirror: np.ndarray | None = None,
) -> Patches:
    """Cut a mesh into uniform patches and grow them until they overlap (eq. 2 to 7).

    Parameters
    ----------
    seeds
        The first centres, as vertex indices: for a face, the centres of the eyes.
    patches
        How many patches.
    overlap
        How far a patch grows onto a neighbour, as a share of the distance between their centres.
    mirror
        Each vertex's mirror image ``(N,)``. Every patch then equals its mirror patch vertex for
        vertex, even if the shape is only roughly symmetric.
    """
    _check_overlap(overlap)
    (sampling,) = deque(farthest_point_steps(mesh, seeds, patches=patches, mirror=mirror), 1)
    return grow_patches(mesh, sampling, overlap=overlap, mirror=mirror)


def grow_patches(
    mesh: Mesh, sampling: Sampling, *, overlap: float = 0.5, mirror: np.ndarray | None = None
) -> Patches:
    """Join each Voronoi cell with its overlaps onto its neighbours (eq. 7).

    One patch of each mirror pair is grown, and the other is its reflection.
    """
    _check_overlap(overlap)
    if sampling.owner.min() < 0:
        raise InputError("The mesh has a separate piece that no patch reaches.")
    image = mirror_map(mesh, mirror)
    twin = sampling.owner[image[sampling.centres]]
    count, vertex_count = len(twin), len(image)

    def with_reflection(
        rows: np.ndarray, images: np.ndarray, at: np.ndarray, height: int
    ) -> sparse.csr_array:
        both = np.concatenate([rows, images]), np.concatenate([at, image[at]])
        return _indicator(*both, (height, vertex_count))

    cells = with_reflection(sampling.owner, twin[sampling.owner], np.arange(vertex_count), count)
    neighbours = neighbouring_cells(mesh, cells, twin)
    reach = overlap * centre_distances(mesh, sampling.centres, neighbours, twin)  # eq. 5
    grown = [(m, *project(mesh, cells, reach, m)) for m in range(count) if m <= twin[m]]
    m = np.concatenate([np.full(len(onto), patch) for patch, onto, _ in grown])
    n, vertices = (np.concatenate([parts[i] for parts in grown]) for i in (1, 2))

    keys = [np.minimum(a, b) * count + np.maximum(a, b) for a, b in ((m, n), (twin[m], twin[n]))]
    pairs = np.union1d(*keys)
    edge, mirror_edge = np.searchsorted(pairs, keys)
    return Patches(
        centres=sampling.centres,
        owner=sampling.owner,
        members=cells.maximum(with_reflection(m, twin[m], vertices, count)),
        edges=np.stack(np.divmod(pairs, count), axis=1).astype(np.int32),
        overlaps=with_reflection(edge, mirror_edge, vertices, len(pairs)),
        mirror=None if mirror is None else twin,
        overlap=float(overlap),
    )


def neighbouring_cells(mesh: Mesh, cells: sparse.csr_array, twin: np.ndarray) -> sparse.csr_array:
    """Ones ``(M, M)`` for the pairs of cells that an edge of the mesh joins."""
    starts, ends = mesh.triangles.ravel(), mesh.triangles[:, [1, 2, 0]].ravel()
    cell = np.empty(cells.shape[1], np.int32)
    cell[cells.indices] = np.repeat(np.arange(cells.shape[0]), np.diff(cells.indptr))
    crossing = cell[starts] != cell[ends]
    joins = _indicator(starts[crossing], ends[crossing], (len(cell), len(cell)))
    m, n = (cells @ (joins + joins.T) @ cells.T).nonzero()
    m, n = m[m != n], n[m != n]
    return _indicator(np.r_[m, twin[m]], np.r_[n, twin[n]], (len(twin), len(twin)))


def centre_distances(
    mesh: Mesh, centres: np.ndarray, neighbours: sparse.csr_array, twin: np.ndarray
) -> sparse.csr_array:
    """The geodesic distance between the centres of each pair of neighbours, ``(M, M)``."""
    rows, columns = neighbours.nonzero()
    known: dict[tuple[int, int], float] = {}
    for m in range(len(centres)):
        if wanted := [n for n in _row(neighbours, m).tolist() if (m, n) not in known]:
            distance = geodesic_distance(mesh, centres[m], until=centres[wanted])
            for n in wanted:
                for a, b in (m, n), (twin[m], twin[n]):
                    known[a, b] = known[b, a] = distance[centres[n]]
    lengths = [known[pair] for pair in zip(rows.tolist(), columns.tolist(), strict=True)]
    return sparse.csr_array((lengths, neighbours.indices, neighbours.indptr), neighbours.shape)


def project(
    mesh: Mesh, cells: sparse.csr_array, reach: sparse.csr_array, m: int
) -> tuple[np.ndarray, np.ndarray]:
    """The vertices of each neighbour n within ``reach[m, n]`` of cell m (eq. 6).

    Returns the neighbour and the vertex, as two arrays of one length.
    """
    neighbours, limits = _row(reach, m), reach.data[reach.indptr[m] : reach.indptr[m + 1]]
    if not len(neighbours):
        return neighbours, neighbours
    parts = [_row(cells, n) for n in neighbours]
    vertices, sizes = np.concatenate(parts), [len(part) for part in parts]
    distance = geodesic_distance(mesh, _row(cells, m), limit=limits.max(), until=vertices)
    near = distance[vertices] <= np.repeat(limits, sizes)
    return np.repeat(neighbours, sizes)[near], vertices[near]


def _check_overlap(overlap: float) -> None:
    if not isinstance(overlap, Real) or not 0 <= overlap < np.inf:
        raise InputError(f"overlap must be a number, zero or more, not {overlap!r}.")


def _row(matrix: sparse.csr_array, row: int) -> np.ndarray:
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _indicator(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """A one at each place, however often it is listed, with sorted indices."""
    places = rows.astype(np.int32), columns.astype(np.int32)
    matrix = sparse.csr_array((np.ones(len(rows), np.float32), places), shape=shape)
    matrix.data[:] = 1
    return matrix
