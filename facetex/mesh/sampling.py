"""Farthest-point sampling of a mesh and its geodesic Voronoi tessellation (eq. 2 to 4)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facetex.errors import InputError, check_whole
from facetex.mesh.geodesics import geodesic_distance, vertex_indices
from facetex.mesh.mesh import Mesh


@dataclass(frozen=True, eq=False)
class Sampling:
    """The centres chosen so far, and for each vertex the nearest of them.

    Attributes
    ----------
    centres
        Vertex indices ``(M,)``, in the order chosen.
    distance
        From each vertex to the nearest centre, ``(N,)``: the paper's D.
    owner
        Which centre that is, ``(N,)``, from 0 to M - 1; -1 where none can be reached.
    """

    centres: np.ndarray
    distance: np.ndarray
    owner: np.ndarray


def farthest_point_steps(
    mesh: Mesh, seeds: ArrayLike, *, patches: int = 200, mirror: np.ndarray | None = None
) -> Iterator[Sampling]:
    """Yield the sampling after each seed, then after each new centre, up to ``patches`` centres.

    With ``mirror``, a step adds a vertex of the midline or a mirror pair. An odd count ends
    one short only if the mesh has no midline vertex to spare.
    """
    count = len(mesh.vertices)
    mirror = mirror_map(mesh, mirror)
    seeds = vertex_indices(seeds, count, "seeds")
    if not len(seeds):
        raise InputError("seeds must name at least one vertex.")
    check_whole("patches", patches, len(np.union1d(seeds, mirror[seeds])), count)

    sampling = Sampling(
        np.empty(0, np.int32), np.full(count, np.inf, "f4"), np.full(count, -1, "i4")
    )
    for seed in seeds:
        if seed not in sampling.centres:
            yield (sampling := add_centre(mesh, sampling, seed, mirror))

    on_midline = mirror == np.arange(count)
    room = _distance_to_mirror_image(mesh, mirror)
    while (left := patches - len(sampling.centres)) > 0:
        room[sampling.centres] = -1
        if left == 1:
            room[~on_midline] = -1
        elif left % 2 == 0 and on_midline.sum() - on_midline[sampling.centres].sum() == 1:
            room[on_midline] = -1  # taking the last one would leave an odd count for pairs
        vertex = farthest_vertex(sampling.distance, room)
        if room[vertex] < 0:
            return
        yield (sampling := add_centre(mesh, sampling, vertex, mirror))


def farthest_vertex(distance: np.ndarray, room: np.ndarray) -> int:
    """The vertex farthest from all centres (eq. 2), counting one more at ``room`` from each."""
    return int(np.minimum(distance, room).argmax())


def add_centre(mesh: Mesh, sampling: Sampling, vertex: int, mirror: np.ndarray) -> Sampling:
    """Give a new centre and its mirror image the vertices now nearest to them (eq. 3 and 4)."""
    added = np.array([vertex] if mirror[vertex] == vertex else [vertex, mirror[vertex]], np.int32)
    first, last = len(sampling.centres), len(sampling.centres) + len(added) - 1
    new = geodesic_distance(mesh, vertex, within=sampling.distance)
    won = np.flatnonzero(new < sampling.distance)
    here, there = new[won], new[mirror[won]]
    won = won[(here < there) | ((here == there) & (won <= mirror[won]))]

    distance, owner = sampling.distance.copy(), sampling.owner.copy()
    distance[won] = distance[mirror[won]] = new[won]
    owner[mirror[won]], owner[won] = last, first
    owner[added[-1]], owner[vertex] = last, first  # even where another centre coincides
    return Sampling(np.concatenate([sampling.centres, added]), distance, owner)


def mirror_map(mesh: Mesh, mirror: ArrayLike | None) -> np.ndarray:
    """Each vertex's mirror image, checked. Without symmetry every vertex is its own."""
    identity = np.arange(len(mesh.vertices), dtype=np.int32)
    if mirror is None:
        return identity
    mirror = vertex_indices(mirror, len(identity), "mirror")
    if len(mirror) != len(identity) or (mirror[mirror] != identity).any():
        raise InputError(f"mirror must pair each of the {len(identity)} vertices with its image.")
    return mirror


def _distance_to_mirror_image(mesh: Mesh, mirror: np.ndarray) -> np.ndarray:
    """How far apart a pair of centres would be; infinite for a vertex that is its own image."""
    on_midline = mirror == np.arange(len(mirror))
    if on_midline.all():
        return np.full(len(mirror), np.inf, np.float32)
    apart = 2 * geodesic_distance(mesh, np.flatnonzero(on_midline))
    return np.where(on_midline, np.inf, apart)
