"""Take in somebody else's morphable model, whatever its units, frame, extent and holes."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse
from scipy.interpolate import RBFInterpolator
from scipy.linalg import orthogonal_procrustes
from scipy.ndimage import grey_closing
from scipy.sparse.csgraph import connected_components, dijkstra
from scipy.spatial import KDTree

from facetex.errors import InputError
from facetex.head.assemble import VERTEX_COUNT, assemble_head
from facetex.head.ibug import Landmark
from facetex.head.model import HeadModel
from facetex.head.tables import reference
from facetex.imaging.raster import rasterise
from facetex.mesh.mesh import Mesh, area_vectors
from facetex.mesh.remesh import locate
from facetex.mesh.repair import sides, span, symmetrised

NEEDED = (30, 36, 39, 42, 45, 48, 54)
"""The tip of the nose and the corners of the eyes and the mouth, among the 68."""
# In centimetres, in the reference head's frame.
LOWEST, LARGEST_HOLE, WORST_LANDMARKS, LIP_GAP, LIP_DEPTH = (-13.5, -3.25), 9.0, 1.2, 0.3, 0.6


@dataclass(frozen=True, eq=False)
class RawModel:
    """A morphable model as its makers give it. docs/databases.md describes the arrays."""

    mean: np.ndarray
    triangles: np.ndarray
    modes: np.ndarray
    landmarks: np.ndarray
    expressions: np.ndarray = field(default_factory=lambda: np.empty(0))


def adopt_head(name: str, raw: RawModel, vertex_count: int = VERTEX_COUNT) -> HeadModel:
    """Turn the model to the standard frame, close its holes, trim it, and remesh it."""
    _check(name, raw)
    known, ideal = raw.landmarks >= 0, np.array(reference()["anchors"])
    given = raw.landmarks[known].astype(int)
    linear, shift = _alignment(name, raw.mean[given].astype(float), ideal[known])
    mean, triangles = raw.mean @ linear + shift, raw.triangles.astype(int)
    nose = np.linalg.norm(mean[triangles[:, 0]] - ideal[Landmark.NOSE_TIP], axis=1) < 4
    if area_vectors(mean, triangles[nose])[:, 2].sum() < 0:
        triangles = triangles[:, ::-1]

    lips = ideal[[Landmark.UPPER_LIP_INNER, Landmark.LOWER_LIP_INNER]].mean(axis=0)
    triangles = _without_inner_mouth(Mesh(mean, triangles), lips)
    closing, triangles, rest, mouth = _closed(Mesh(mean, triangles), lips)
    control = symmetrised(Mesh(rest, triangles), LOWEST)
    onto = locate(Mesh(rest, triangles), control.vertices)
    carry, mirror = onto @ closing, KDTree(control.vertices).query(control.vertices * (-1, 1, 1))[1]
    shape = carry @ mean
    shape = (shape + shape[mirror] * (-1, 1, 1)) / 2
    share = onto @ mouth

    def carried(modes: np.ndarray) -> np.ndarray:
        turned = [carry @ mode @ linear for mode in modes]
        return np.array(turned, np.float32).reshape(-1, *shape.shape)

    anchors = ideal + RBFInterpolator(ideal[known], rest[given] - ideal[known], kernel="linear")(
        ideal
    )
    landmarks = KDTree(control.vertices).query(anchors)[1]
    _, y, z = shape.T
    ear, chin = shape[landmarks[Landmark.RIGHT_TEMPLE]], shape[landmarks[Landmark.CHIN]]
    jaw = ((y - ear[1]) / (chin[1] - ear[1])).clip(0) ** 3 * (chin[2] - ear[2]) * 0.6
    return assemble_head(
        name,
        shape,
        control.triangles,
        carried(raw.modes),
        carried(raw.expressions),
        landmarks,
        rest=control.vertices,
        face=(z > ear[2] - 0.5 + jaw) & (y < 9.5) & (y > chin[1] - 2),
        mouth=share + share[mirror] > 1,
        vertex_count=vertex_count,
    )


def _check(name: str, raw: RawModel) -> None:
    def need(holds: object, what: str) -> None:
        if not holds:
            raise InputError(f"{name}: {what}")

    for key, array in vars(raw).items():
        need(
            array.dtype.kind in "fiu" and np.isfinite(array).all(), f"{key} must be finite numbers"
        )
    for key in ("mean", "triangles"):
        shape = getattr(raw, key).shape
        need(shape[1:] == (3,) and shape[0], f"{key} must have shape (n, 3), not {shape}")
    count = len(raw.mean)
    for key in ("modes", "expressions")[: 1 + bool(raw.expressions.size)]:
        shape = getattr(raw, key).shape
        need(shape[1:] == (count, 3), f"{key} must have shape (n, {count}, 3), not {shape}")
    need(raw.landmarks.shape == (68,), "landmarks must be 68 vertex numbers, -1 where unknown")
    for key, least in (("triangles", 0), ("landmarks", -1)):
        numbers = getattr(raw, key)
        fitting = (numbers >= least) & (numbers < count) & (numbers % 1 == 0)
        need(fitting.all(), f"{key} must be vertex numbers from 0 to {count - 1}")
    need((raw.landmarks[list(NEEDED)] >= 0).all(), f"landmarks {NEEDED} must be known")


def _alignment(name: str, points: np.ndarray, ideal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The similarity, as a matrix and a shift, that takes landmarks to the reference head's."""
    centred = points - points.mean(axis=0)
    rotation, gain = orthogonal_procrustes(centred, ideal - ideal.mean(axis=0))
    scale = gain / max(np.square(centred).sum(), 1e-300)
    misses = scale * centred @ rotation + ideal.mean(axis=0) - ideal
    if np.sqrt(np.square(misses).sum(axis=1).mean()) > WORST_LANDMARKS:
        raise InputError(f"{name}: the landmarks do not form a face in the 68-point iBUG order")
    unit = 10.0 ** round(np.log10(scale))
    linear = rotation * (unit if 0.85 < scale / unit < 1.18 else scale)  # Keep a true metric size.
    return linear, ideal.mean(axis=0) - points.mean(axis=0) @ linear


def _without_inner_mouth(mesh: Mesh, lips: np.ndarray) -> np.ndarray:
    """The triangles less the cavity that lies behind the lips, which leaves a hole between them."""
    vertices, triangles, per_cm = mesh.vertices, mesh.triangles, 20
    points = (vertices - vertices.min(axis=0)) * (per_cm, per_cm, 1)
    x, y = points[:, :2].round().astype(int).T
    front = rasterise(points, triangles, (y.max() + 1, x.max() + 1), cull=False).nearness
    behind = grey_closing(front, size=per_cm // 2)[y, x] - points[:, 2] > LIP_DEPTH
    piece = connected_components(mesh.adjacency.multiply(behind).multiply(behind[:, None]) > 0)[1]
    near = behind & (np.linalg.norm(vertices - lips, axis=1) < 3 * LIP_DEPTH)
    gone = np.isin(piece, piece[near])
    while gone.any():  # until the hole's edge no longer touches itself
        mesh = Mesh(vertices, triangles := triangles[~gone[triangles].any(axis=1)])
        rim = mesh.edges[np.bincount(mesh.triangle_edges.ravel()) == 1]
        gone = np.bincount(rim.ravel(), minlength=len(vertices)) > 2
    return triangles


def _closed(
    mesh: Mesh, lips: np.ndarray
) -> tuple[sparse.csr_array, np.ndarray, np.ndarray, np.ndarray]:
    """Span the small holes. Gives the vertices' interpolation, triangles, rest shape and mouth."""
    rest, count = mesh.vertices.copy(), len(mesh.vertices)
    points, triangles = [sparse.eye_array(count, format="csr")], [mesh.triangles]
    mouth = np.zeros(count)
    for loop in mesh.boundary_loops():
        edge = mesh.vertices[loop]
        if len(loop) < 3 or np.ptp(edge, axis=0).max() > LARGEST_HOLE:
            continue
        new, cover = span(mesh.vertices, loop, len(mouth))
        is_mouth = np.linalg.norm((edge.mean(axis=0) - lips)[:2]) < 1.5 and np.ptp(edge[:, 0]) > 2
        if is_mouth:
            rest[:, 1] -= LIP_GAP * _lower_lip(mesh, loop)
        points, triangles = [*points, new], [*triangles, cover]
        mouth = np.r_[mouth, np.full(new.shape[0], is_mouth)]
    closing = sparse.vstack(points, format="csr")
    return closing, np.concatenate(triangles), closing @ rest, mouth


def _lower_lip(mesh: Mesh, loop: np.ndarray) -> np.ndarray:
    """Per vertex: 1 in the middle of the lower lip, fading to the corners and the chin."""
    lengths = np.linalg.norm(np.subtract(*mesh.vertices[mesh.edges.T]), axis=1) + 1e-9
    graph = sparse.csr_array((lengths, mesh.edges.T), shape=(len(mesh.vertices),) * 2)
    above, below = (
        dijkstra(graph, directed=False, indices=side, min_only=True).clip(max=99)
        for side in sides(mesh.vertices, loop)
    )
    return np.clip((above - below) / 2, 0, 1) * np.exp(-np.square(below / 2))
