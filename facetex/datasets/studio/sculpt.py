"""The mean head of the studio, as a control mesh."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from facetex.datasets.studio import anatomy, features, lattice, solid
from facetex.datasets.studio.fields import ramp, smooth_max
from facetex.mesh.mesh import Mesh

_CENTRE = np.array([0, 0.3, 1.5])
_STEP = 0.0066
_BACK, _BOTTOM = -3.8, -12.0


@dataclass(frozen=True, eq=False)
class Sculpture:
    """The control mesh with closed lips, and what its positions alone do not tell."""

    mesh: Mesh
    parted: np.ndarray  # (B, 3) the same with the lips apart
    blank: np.ndarray  # (B, 3) the same before the ears were lifted off it
    lip_side: np.ndarray  # (B,) 1 above the mouth, -1 below, in between on the strip that shuts it


def _directions(polar: np.ndarray, around: np.ndarray) -> np.ndarray:
    sine = np.sin(polar)
    return np.stack([sine * np.sin(around), sine * np.cos(around), np.cos(polar)], axis=1)


def _rim_angles(around: np.ndarray) -> np.ndarray:
    """How far from the nose the surface reaches: to behind the ears, and down the neck."""
    inner, outer = np.zeros_like(around), np.full_like(around, 2.6)
    for _ in range(14):
        middle = (inner + outer) / 2
        _, y, z = solid.cast(solid.skull, _CENTRE, _directions(middle, around)).T
        kept = smooth_max(_BACK + 2.3 * ramp(y, 0, -12) - z, _BOTTOM - y, 1.5) < 0
        inner, outer = np.where(kept, middle, inner), np.where(kept, outer, middle)
    return inner


def _wrap(disc: np.ndarray, shape: solid.Solid) -> np.ndarray:
    """Lay points of the unit disc over the solid, the centre on the nose."""
    radius, around = np.hypot(*disc.T), np.arctan2(*disc.T)
    table = np.linspace(0, np.pi, 361)
    rim = np.interp(around, table, _rim_angles(table))
    return solid.cast(
        shape, _CENTRE, _directions(radius * (1.55 + (rim - 1.55) * radius**2), around)
    )


def _is_detailed(disc: np.ndarray) -> np.ndarray:
    x, y, z = _wrap(disc, solid.skull).T
    front = (z > 5) & (x < np.where(y > 1.8, 5.3, 3.4)) & (y > -5.4) & (y < 5.0)
    return front | ((x > 4) & (anatomy.ear_frame(y, z)[2] < 1.1))


def _spread_over_nose(half: Mesh, on_axis: np.ndarray) -> np.ndarray:
    """Even out the points where rays from the centre graze the nose."""
    points = half.vertices.copy()
    x, y, z = points.T
    near = (np.hypot(x / 2.5, (y - 0.3) / 2.3) < 1) & (z > 7)
    neighbours = half.adjacency[near]
    for _ in range(16):
        points[near] = solid.project(solid.head, neighbours @ points / neighbours.sum(1)[:, None])
        points[on_axis, 0] = 0
    return points


def _shut_lips(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rise of each point that squeezes a strip into the line of the lips, and its side."""
    x, y, z = points.T
    height = y - anatomy.lip_line(x)
    gap = 0.3 * np.maximum(1 - (x / anatomy.MOUTH_CORNER) ** 2, 0) ** 0.7 * (z > 7)
    side = np.clip(height / np.maximum(gap, 1e-6), -1, 1)
    return -0.93 * gap * side * ramp(np.abs(height), 2.0, 0.3), side


@cache
def sculpt() -> Sculpture:
    """Model one half of the head and mirror it."""
    disc, triangles = lattice.half_disc(_STEP, _is_detailed)
    on_axis = disc[:, 0] == 0
    blank = _spread_over_nose(Mesh(_wrap(disc, solid.head), triangles), on_axis)
    rise, side = _shut_lips(blank)
    blank[:, 1] += rise
    x, y, z = blank.T
    relief = features.eye(x, y, z + features.flesh(x, y)) + features.lips(x, y) - z
    blank[:, 2] += ramp(z, 4, 7) * (relief - 0.12 * (1 - side**2))
    mean = features.with_ear(blank)
    parted = mean - rise[:, None] * [0, 1, 0]

    source, triangles = lattice.mirrored(on_axis, triangles)
    flip = np.where(np.arange(len(source))[:, None] < len(disc), 1, [-1, 1, 1])
    mean, parted, blank = ((half[source] * flip).astype("f4") for half in (mean, parted, blank))
    return Sculpture(Mesh(mean, triangles.astype("i4")), parted, blank, side[source].astype("f4"))
