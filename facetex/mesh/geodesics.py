"""Geodesic distances on a triangle mesh by fast marching (Kimmel and Sethian, 1998).

The front crosses a triangle as a circle when the two known corners were reached from the same
source, which is exact on a flat mesh, and as a straight line otherwise. An obtuse corner is first
split in two by unfolding the triangles that lie opposite.
"""

from functools import lru_cache

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import ArrayLike

from facetex.errors import InputError
from facetex.mesh.mesh import Mesh

# What a settled vertex passes on: the triangle it forms with a partner and a target, laid flat
# with itself at the origin, the partner at (base, 0) and the target at (x, y), `length` away.
_UPDATE = np.dtype(
    {"names": ["target", "partner", "length", "base", "x", "y"], "formats": 2 * ["i4"] + 4 * ["f4"]}
)
_UNSEEN, _SETTLED = -1, -2  # any other state of a vertex is its place in the heap
_SEVERAL = -1  # the origin of a vertex reached by a straight front
_MOST_UNFOLDINGS = 12


def geodesic_distance(
    mesh: Mesh,
    sources: ArrayLike,
    *,
    limit: float = np.inf,
    within: np.ndarray | None = None,
    until: ArrayLike = (),
) -> np.ndarray:
    """The distance along the surface from each vertex to the nearest source.

    Parameters
    ----------
    sources
        One vertex index or several.
    limit
        The front stops at this distance.
    within
        An existing distance map ``(N,)``. The front stops just past where it no longer beats
        the map, so the work follows the region that changes.
    until
        Vertex indices. The front stops once it has reached them all.

    Returns
    -------
    A float32 array ``(N,)``, infinite where the front did not arrive.

    Examples
    --------
    >>> corners = np.array([[0, 0, 0], [3, 0, 0], [0, 4, 0], [3, 4, 0]], float)
    >>> geodesic_distance(Mesh(corners, np.array([[0, 1, 2], [1, 3, 2]])), 0).tolist()
    [0.0, 3.0, 4.0, 5.0]
    """
    count = len(mesh.vertices)
    sources, until = (
        vertex_indices(sources, count, "sources"),
        vertex_indices(until, count, "until"),
    )
    if not limit >= 0:
        raise InputError(f"limit must be zero or more, not {limit}.")
    if within is not None and np.shape(within) != (count,):
        raise InputError(f"within must have shape ({count},), not {np.shape(within)}.")
    bound = np.ascontiguousarray(() if within is None else within, np.float32)
    return _march(*_updates(mesh), sources, float(limit), bound, until)


def vertex_indices(values: ArrayLike, count: int, name: str) -> np.ndarray:
    """The parameter called ``name`` as a flat array of indices below ``count``."""
    indices = np.ravel(values)
    if indices.size and (
        indices.dtype.kind not in "iu" or indices.min() < 0 or indices.max() >= count
    ):
        raise InputError(f"{name} must be vertex indices from 0 to {count - 1}.")
    return indices.astype(np.int32)


@lru_cache(maxsize=1)
def _updates(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """Every update, grouped by the vertex that passes it on, and where each group starts."""
    vertices = np.ascontiguousarray(mesh.vertices, np.float64)
    if not np.isfinite(vertices).all():
        raise InputError("The mesh has vertices that are not finite.")
    corners = vertex_indices(mesh.triangles, len(vertices), "triangles")
    wedges, sides = _acute_wedges(vertices, corners, _facing_corners(corners, len(vertices)))
    return _group_updates(wedges, sides, len(vertices))


@register_jitable
def _next(corner: int) -> int:
    return corner - 2 if corner % 3 == 2 else corner + 1


@njit(cache=True)
def _facing_corners(corners: np.ndarray, count: int) -> np.ndarray:
    """For each corner, the one across its opposite edge, or -1 on the boundary."""
    facing = np.full(len(corners), -1, np.int32)
    first, following = np.full(count, -1, np.int32), np.empty(len(corners), np.int32)
    for corner in range(len(corners)):
        a, b = corners[_next(corner)], corners[_next(_next(corner))]
        other = first[min(a, b)]
        while other >= 0 and corners[_next(other)] + corners[_next(_next(other))] != a + b:
            other = following[other]
        if other >= 0:
            facing[corner], facing[other] = other, corner
        else:
            following[corner], first[min(a, b)] = first[min(a, b)], corner
    return facing


@register_jitable
def _span(vertices: np.ndarray, a: int, b: int) -> float:
    x, y = vertices[a, 0] - vertices[b, 0], vertices[a, 1] - vertices[b, 1]
    return np.sqrt(x * x + y * y + (vertices[a, 2] - vertices[b, 2]) ** 2)


@register_jitable(error_model="numpy")
def _apex(base: float, left: float, right: float) -> complex:
    """The point above the axis that is ``left`` from 0 and ``right`` from ``base``."""
    x = (left * left - right * right + base * base) / (2 * base)
    return complex(x, np.sqrt(max(left * left - x * x, 0.0)))


@register_jitable(error_model="numpy")
def _unfold(
    vertices: np.ndarray, corners: np.ndarray, facing: np.ndarray, corner: int
) -> tuple[int, float, float, float]:
    """A vertex that splits an obtuse corner into acute ones, or -1; and its distances, laid
    flat, to the corner and to the two that follow it."""
    tip, a, b = corners[corner], corners[_next(corner)], corners[_next(_next(corner))]
    first = complex(_span(vertices, tip, a))
    second = _apex(first.real, _span(vertices, tip, b), _span(vertices, a, b))
    at_a, at_b = first, second
    for _ in range(_MOST_UNFOLDINGS):
        corner, base = facing[corner], abs(at_a - at_b)
        if corner < 0 or corners[corner] == tip or not base > 0:
            break
        new = corners[corner]
        apex = _apex(base, _span(vertices, b, new), _span(vertices, a, new))
        at_new = at_b + (at_a - at_b) / base * apex
        if (at_new * second.conjugate()).real < 0:
            dropped, a, at_a = a, new, at_new
        elif at_new.real < 0:
            dropped, b, at_b = b, new, at_new
        else:
            return new, abs(at_new), abs(at_new - first), abs(at_new - second)
        corner = _next(corner) if corners[_next(corner)] == dropped else _next(_next(corner))
    return -1, 0.0, 0.0, 0.0


@njit(cache=True)
def _acute_wedges(
    vertices: np.ndarray, corners: np.ndarray, facing: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each corner as vertices (tip, a, b) and lengths (a-b, tip-a, tip-b); obtuse ones as two."""
    room = len(corners) + len(corners) // 3
    wedges, sides = np.empty((room, 3), np.int32), np.empty((room, 3), np.float32)
    size = 0
    for corner in range(len(corners)):
        tip, a, b = corners[corner], corners[_next(corner)], corners[_next(_next(corner))]
        base, to_a, to_b = _span(vertices, a, b), _span(vertices, tip, a), _span(vertices, tip, b)
        if base * base > (to_a * to_a + to_b * to_b) * 1.0001:
            new, to_new, a_new, b_new = _unfold(vertices, corners, facing, corner)
            if new >= 0:
                wedges[size, 0], wedges[size, 1], wedges[size, 2] = tip, a, new
                sides[size, 0], sides[size, 1], sides[size, 2] = a_new, to_a, to_new
                size += 1
                a, base, to_a = new, b_new, to_new
        wedges[size, 0], wedges[size, 1], wedges[size, 2] = tip, a, b
        sides[size, 0], sides[size, 1], sides[size, 2] = base, to_a, to_b
        size += 1
    return wedges[:size], sides[:size]


@njit(cache=True, error_model="numpy")
def _group_updates(
    wedges: np.ndarray, sides: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    starts = np.zeros(count + 1, np.int32)
    for wedge in range(len(wedges)):
        starts[wedges[wedge, 1]] += 1
        starts[wedges[wedge, 2]] += 1
    starts[:] = np.cumsum(starts)
    updates = np.empty(starts[-1], _UPDATE)
    for wedge in range(len(wedges)):
        for end in (1, 2):
            starts[wedges[wedge, end]] -= 1
            update = updates[starts[wedges[wedge, end]]]
            base, length = np.float64(sides[wedge, 0]), np.float64(sides[wedge, end])
            apex = _apex(base, length, np.float64(sides[wedge, 3 - end]))
            update.target, update.partner = wedges[wedge, 0], wedges[wedge, 3 - end]
            update.length, update.base, update.x, update.y = length, base, apex.real, apex.imag
    return starts, updates


@register_jitable(error_model="numpy")
def _circular_front(here: float, there: float, base: float, x: float, y: float) -> float:
    """The distance at (x, y) from the point that is ``here`` from 0 and ``there`` from
    ``base``, or infinity unless the path runs between the two."""
    source = _apex(base, here, there)
    along, rise = x - source.real, y + source.imag
    crossing = source.real * rise + along * source.imag
    if source.imag > 0 and 0 <= crossing <= base * rise:
        return np.sqrt(along * along + rise * rise)
    return np.inf


@register_jitable(error_model="numpy")
def _straight_front(here: float, there: float, base: float, x: float, y: float) -> float:
    """As `_circular_front`, for a source infinitely far away."""
    cosine = (there - here) / base
    sine = np.sqrt(max(1 - cosine * cosine, 0.0))
    if sine > 0 and 0 <= x * sine - y * cosine <= base * sine:
        return here + x * cosine + y * sine
    return np.inf


@register_jitable
def _lift(heap: np.ndarray, state: np.ndarray, place: int, key: int) -> None:
    """Put a key, a distance's bits above a vertex's, at ``place`` or as far up as it belongs."""
    while place > 0 and heap[(place - 1) >> 1] > key:
        heap[place] = heap[(place - 1) >> 1]
        state[np.uint32(heap[place])] = place
        place = (place - 1) >> 1
    heap[place], state[np.uint32(key)] = key, place


@register_jitable
def _drop_top(heap: np.ndarray, state: np.ndarray, size: int) -> None:
    """Remove the least key, which leaves ``size``."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1 + (heap[2 * place + 2] < heap[2 * place + 1])
        heap[place] = heap[child]
        state[np.uint32(heap[place])] = place
        place = child
    if place < size:
        _lift(heap, state, place, heap[size])


@njit(cache=True, error_model="numpy", nogil=True)
def _march(
    starts: np.ndarray,
    updates: np.ndarray,
    sources: np.ndarray,
    limit: float,
    bound: np.ndarray,
    until: np.ndarray,
) -> np.ndarray:
    count = len(starts) - 1
    distance, state = np.full(count, np.inf, np.float32), np.full(count, _UNSEEN, np.int32)
    origin, heap = np.empty(count, np.int32), np.empty(count, np.int64)
    bits, size, reached = distance.view(np.int32), 0, 0
    for source in sources:
        if state[source] == _UNSEEN:
            distance[source], origin[source] = 0, source
            _lift(heap, state, size, source)
            size += 1
    while size > 0:
        vertex = np.uint32(heap[0])
        here = np.float64(distance[vertex])
        if here > limit:
            break
        size -= 1
        _drop_top(heap, state, size)
        state[vertex] = _SETTLED
        while reached < len(until) and state[until[reached]] == _SETTLED:
            reached += 1
        if reached == len(until) > 0:
            break
        behind = here - bound[vertex] if len(bound) else 0.0
        for index in range(starts[vertex], starts[vertex + 1]):
            update = updates[np.uint32(index)]
            target, partner = np.uint32(update.target), np.uint32(update.partner)
            # The margin keeps the triangles along the new region's rim whole.
            if state[target] == _SETTLED or behind > 2 * update.length:
                continue
            arrival, source = here + update.length, origin[vertex]
            if state[partner] == _SETTLED:
                there, base = np.float64(distance[partner]), np.float64(update.base)
                x, y = update.x, update.y
                if source == origin[partner] and source != _SEVERAL:
                    arrival = min(arrival, _circular_front(here, there, base, x, y))
                else:
                    across = _straight_front(here, there, base, x, y)
                    if across < arrival:
                        arrival, source = across, _SEVERAL
            rounded = np.float32(max(arrival, here))
            if rounded < distance[target]:
                distance[target], origin[target] = rounded, source
                if state[target] == _UNSEEN:
                    state[target] = size
                    size += 1
                _lift(heap, state, state[target], bits[target] * 2**32 + target)
    for key in heap[:size]:
        distance[np.uint32(key)] = np.inf
    return distance
