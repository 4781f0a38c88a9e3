"""The ICT Face Model Light as a closed, ear-to-ear `HeadModel`."""

import json
import re

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from facetex.head.assemble import VERTEX_COUNT, assemble_head
from facetex.head.model import HeadModel
from facetex.io import sources
from facetex.mesh.mesh import Mesh, edge_graph, interpolation

VERSION = 1
FACE_VERTICES, FACE_QUADS, NARROW_VERTICES = 9409, 9230, 6706
EYEBALL_RADIUS = 1.5
# Rings of vertices inside the lids and lips, never seen from outside.
HIDDEN_LID_RINGS, HIDDEN_LIP_RINGS = 2, 7
RUNGS = 6


def ict_head(vertex_count: int = VERTEX_COUNT) -> HeadModel:
    """Read the model from its archive, close its eyes and mouth with surface, and remesh it."""
    shapes, quads, names, landmarks = _read()
    mirror = KDTree(shapes[0]).query(shapes[0] * (-1, 1, 1))[1]
    shapes += ((shapes[0, mirror] * (-1, 1, 1)) - shapes[0]) / 2
    quads = _peel(shapes[0], quads)

    _, mouth_loop, *eye_loops = Mesh(shapes[0], _split(shapes[0], quads)).boundary_loops()
    left = min(eye_loops, key=lambda loop: shapes[0, loop[0], 0])
    left_points, left_quads = _ladder(shapes[0], left, FACE_VERTICES)
    eye_size = left_points.shape[0]
    eye_mirror = np.r_[mirror, FACE_VERTICES + eye_size + np.arange(eye_size)]
    eyes = [
        _eyeball(shapes, points, loop)
        for points, loop in ((left_points, left), (left_points[:, mirror], mirror[left]))
    ]
    mouth_start = FACE_VERTICES + 2 * eye_size
    mouth_points, mouth_quads = _ladder(shapes[0], mouth_loop, mouth_start)
    shapes = np.concatenate([shapes, *eyes, [mouth_points @ shape for shape in shapes]], axis=1)
    quads = np.concatenate([quads, left_quads, eye_mirror[left_quads[:, ::-1]], mouth_quads])

    mean, modes = shapes[0], shapes[1:] - shapes[0]
    identity, expression = modes[: -len(names)], modes[-len(names) :]
    rest = mean + 0.2 * expression[names.index("jawOpen")]
    used, triangles = np.unique(_split(rest, quads), return_inverse=True)
    return assemble_head(
        "ict",
        mean[used],
        triangles.reshape(-1, 3),
        identity[:, used],
        expression[:, used],
        np.searchsorted(used, landmarks),
        expression_names=names,
        rest=rest[used],
        face=(used < NARROW_VERTICES) | (used >= FACE_VERTICES),
        mouth=used >= mouth_start,
        vertex_count=vertex_count,
    )


def _read() -> tuple[np.ndarray, np.ndarray, list[str], np.ndarray]:
    """The mean, identity and expression shapes, the quads, the expressions' names, the 68."""
    shapes = {}
    for name, content in sources.ict_members():
        if name == "vertex_indices.json":
            index = json.loads(content)
        elif name.endswith(".obj"):
            lines = content[content.index(b"\nv ") + 1 :].split(b"\n", FACE_VERTICES)[:-1]
            shapes[name.removesuffix(".obj")] = np.loadtxt(lines, usecols=(1, 2, 3))
        if name == "generic_neutral_mesh.obj":
            faces = re.findall(rb"\nf" + rb" (\d+)\S*" * 4, content)
            quads = np.array(faces[:FACE_QUADS]).astype(int) - 1
    names = index["expressions"]
    order = ["generic_neutral_mesh", *(f"identity{i:03}" for i in range(100)), *names]
    landmarks = np.array(index["idx_to_landmark_verts"])
    return np.array([shapes[name] for name in order]), quads, names, landmarks


def _split(vertices: np.ndarray, quads: np.ndarray) -> np.ndarray:
    """Triangles, cut from the corner with the least |x| + y / 10, as in the mirror image."""
    key = np.abs(vertices[:, 0]) + 0.1 * vertices[:, 1]
    first = key[quads].argmin(axis=1)
    quads = np.take_along_axis(quads, (first[:, None] + np.arange(4)) % 4, axis=1)
    triangles = np.concatenate([quads[:, :3], quads[:, [0, 2, 3]]])
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def _peel(vertices: np.ndarray, quads: np.ndarray) -> np.ndarray:
    """Cut the openings back to the lid margins and to where the lips meet."""
    _, mouth, *eyes = Mesh(vertices, _split(vertices, quads)).boundary_loops()
    graph = edge_graph(np.stack([quads, np.roll(quads, 1, 1)], -1).reshape(-1, 2), len(vertices))
    for loop, rings in ((mouth, HIDDEN_LIP_RINGS), (np.concatenate(eyes), HIDDEN_LID_RINGS)):
        ring = dijkstra(graph, indices=loop, min_only=True, unweighted=True)
        quads = quads[ring[quads].min(axis=1) >= rings]
    return quads


def _ladder(
    vertices: np.ndarray, loop: np.ndarray, first: int
) -> tuple[sparse.csr_array, np.ndarray]:
    """Span a slit with rungs from one edge to the other: new points, numbered from ``first``."""
    steps = np.arange(len(loop) // 2 + 1)
    pairings = [
        np.stack([loop[(start + steps) % len(loop)], loop[start - steps]], axis=1)
        for start in steps
    ]
    ends = min(pairings, key=lambda pairs: np.abs(np.diff(vertices[pairs, 0])).sum())
    across = np.arange(1, RUNGS) / RUNGS
    weights = np.tile(np.stack([1 - across, across], axis=1), (len(ends) - 2, 1))
    points = interpolation(np.repeat(ends[1:-1], len(across), axis=0), weights, len(vertices))
    grid = np.repeat(ends[:, :1], RUNGS + 1, axis=1)
    grid[:, -1] = ends[:, 1]
    grid[1:-1, 1:-1] = first + np.arange(points.shape[0]).reshape(-1, len(across))
    quads = np.stack([grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]], axis=-1)
    return points, quads.reshape(-1, 4)


def _eyeball(shapes: np.ndarray, points: sparse.csr_array, loop: np.ndarray) -> np.ndarray:
    """Place an eye's points on every shape, raised from their rung to the eyeball's curve."""
    eyes = []
    for shape in shapes:
        offsets = shape[:, :2] - shape[loop, :2].mean(axis=0)
        sag = points @ (offsets**2).sum(axis=1) - ((points @ offsets) ** 2).sum(axis=1)
        eyes.append(points @ shape + np.outer(sag / (2 * EYEBALL_RADIUS), (0, 0, 1)))
    return np.array(eyes)
