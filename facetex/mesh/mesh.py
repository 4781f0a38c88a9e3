"""A triangle mesh and what follows from its connectivity."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Mesh:
    """Vertices ``(N, 3)`` and counter-clockwise triangles ``(T, 3)``.

    A mesh also has a finer level of *samples*: its vertices, then the midpoint of each edge.
    """

    vertices: np.ndarray
    triangles: np.ndarray

    @cached_property
    def _edge_table(self) -> tuple[np.ndarray, np.ndarray]:
        count = len(self.vertices)
        start = self.triangles.astype(np.int64)
        end = np.roll(start, -1, axis=1)
        keys = np.minimum(start, end) * count + np.maximum(start, end)
        unique, inverse = np.unique(keys, return_inverse=True)
        edges = np.stack(np.divmod(unique, count), axis=1)
        return edges.astype(np.int32), inverse.reshape(-1, 3).astype(np.int32)

    @property
    def edges(self) -> np.ndarray:
        """Each edge once, as a sorted pair, in sorted order. Shape ``(E, 2)``."""
        return self._edge_table[0]

    @property
    def triangle_edges(self) -> np.ndarray:
        """For each triangle, the edges from corner 0 to 1, 1 to 2 and 2 to 0. Shape ``(T, 3)``."""
        return self._edge_table[1]

    @property
    def sample_count(self) -> int:
        """The number of samples at the finer level."""
        return len(self.vertices) + len(self.edges)

    @cached_property
    def adjacency(self) -> sparse.csr_array:
        """The symmetric vertex graph, with ones on the edges."""
        return edge_graph(self.edges, len(self.vertices))

    @cached_property
    def finer(self) -> Mesh:
        """The mesh whose vertices are this one's samples: every triangle split in four."""
        a, b, c = self.triangles.T
        ab, bc, ca = (self.triangle_edges + len(self.vertices)).T
        parts = np.array([[a, ab, ca], [ab, b, bc], [ca, bc, c], [ab, bc, ca]])
        return Mesh(self.to_samples(self.vertices), parts.transpose(2, 0, 1).reshape(-1, 3))

    @cached_property
    def upsampling(self) -> sparse.csr_array:
        """`to_samples` as an ``(F, N)`` matrix."""
        middles = interpolation(self.edges, np.full(self.edges.shape, 0.5), len(self.vertices))
        return sparse.vstack([sparse.eye_array(len(self.vertices), dtype="f4"), middles], "csr")

    def to_samples(self, values: np.ndarray) -> np.ndarray:
        """Interpolate per-vertex values to the samples; a mask holds where both ends hold."""
        first, second = (values.take(end, axis=0) for end in self.edges.T)
        middle = first & second if values.dtype == bool else (first + second) * 0.5
        return np.concatenate([values, middle])

    def sample_permutation(self, permutation: np.ndarray) -> np.ndarray:
        """Extend a symmetry of the vertices, such as the mirror map, to the samples."""
        count = len(self.vertices)
        key = np.array([count, 1], np.int64)
        images = np.sort(permutation[self.edges], axis=1) @ key
        found = np.searchsorted(self.edges @ key, images)
        return np.concatenate([permutation, found + count]).astype(np.int32)

    def boundary_loops(self) -> list[np.ndarray]:
        """Each boundary as vertices in order, the surface on their left; the longest first."""
        alone = np.bincount(self.triangle_edges.ravel())[self.triangle_edges] == 1
        ends = np.roll(self.triangles, -1, axis=1)[alone]
        following = dict(zip(self.triangles[alone].tolist(), ends.tolist(), strict=True))
        loops = []
        while following:
            loop = [next(iter(following))]
            while (vertex := following.pop(loop[-1], loop[0])) != loop[0]:
                loop.append(vertex)
            loops.append(np.array(loop))
        return sorted(loops, key=lambda loop: -path_lengths(self.vertices[loop])[-1])


def edge_graph(edges: np.ndarray, count: int) -> sparse.csr_array:
    """The symmetric graph on ``count`` nodes with a one for each of the ``(E, 2)`` edges."""
    both = np.concatenate([edges, edges[:, ::-1]]).T
    return sparse.csr_array((np.ones(both.shape[1], np.float32), both), shape=(count, count))


def path_lengths(points: np.ndarray) -> np.ndarray:
    """The distance along a polyline to each of its points."""
    return np.concatenate([[0], np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum()])


def area_vectors(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Each triangle's normal times its area. Shape ``(T, 3)``."""
    a, b, c = (vertices.take(corner, axis=0) for corner in triangles.T)
    return np.cross(b - a, c - a) * 0.5


def vertex_normals(vertices: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """Unit normals, area-weighted over the triangles around each vertex. Shape ``(N, 3)``."""
    corners = triangles.ravel()
    sums = np.stack(
        [
            np.bincount(corners, np.repeat(axis, 3), len(vertices))
            for axis in area_vectors(vertices, triangles).T
        ],
        axis=1,
    )
    return (sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-20)).astype("f4")


def interpolation(corners: np.ndarray, weights: np.ndarray, count: int) -> sparse.csr_array:
    """The ``(P, count)`` matrix whose row p holds ``weights[p]`` in the columns ``corners[p]``."""
    rows = np.arange(0, corners.size + 1, corners.shape[1], dtype=np.int32)
    entries = (weights.astype(np.float32).ravel(), corners.astype(np.int32).ravel(), rows)
    return sparse.csr_array(entries, shape=(len(corners), count))


def dense_rows(matrix: sparse.csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some rows of a matrix as an array without its empty columns, and the columns that it has."""
    dense = matrix[rows].toarray()
    columns = np.flatnonzero(dense.any(axis=0))
    return dense.take(columns, axis=1), columns


def kernel_arrays(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A matrix's starts, columns and values, in the one set of types that kernels compile for."""
    starts, columns = (np.asarray(part, np.int32) for part in (matrix.indptr, matrix.indices))
    return starts, columns, np.asarray(matrix.data, np.float32)
