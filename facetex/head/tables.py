"""Where each landmark scheme's points lie on a head model.

`landmark_tables.json` holds them on a reference head, with that head's 68 iBUG points. Any model
that names its own 68 gets the rest by a smooth warp. ``tools/derive_tables.py`` writes the file.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from itertools import compress
from typing import Any

import numpy as np
import scipy
from scipy import sparse

from facetex.head import ibug
from facetex.head.ibug import Landmark
from facetex.head.model import HeadModel, per_model
from facetex.mesh.mesh import Mesh
from facetex.mesh.remesh import locate

FIVE_OF_68 = (
    ibug.RIGHT_LIDS,
    ibug.LEFT_LIDS,
    [Landmark.NOSE_TIP],
    [Landmark.RIGHT_MOUTH_CORNER],
    [Landmark.LEFT_MOUTH_CORNER],
)
OUTLINE = {
    5: [],
    68: list(range(17)),
    189: [*range(109, 115), *range(125, 134), *range(185, 189)],
    478: [],
}
"""The points on the face's outline, which slide over the surface as the head turns.

The network's 478 are fixed places: it follows them behind the silhouette.
"""


@dataclass(frozen=True, eq=False)
class LandmarkTable:
    """One scheme on one model.

    ``points`` is the ``(L, N)`` interpolation from vertices and ``spread`` how far, in centimetres,
    each landmark strays from its point. Each of the ``outline`` landmarks has an ``outward``
    direction and a ``track`` of vertices that can take its place on the silhouette.
    """

    points: sparse.csr_array
    spread: np.ndarray
    outline: np.ndarray
    outward: np.ndarray
    tracks: list[np.ndarray]

    def only(self, keep: np.ndarray) -> LandmarkTable:
        """The scheme of the landmarks in a mask."""
        kept = keep[self.outline]
        outline = keep.cumsum()[self.outline[kept]] - 1, self.outward[kept]
        return LandmarkTable(
            self.points[keep], self.spread[keep], *outline, list(compress(self.tracks, kept))
        )


@cache
def reference() -> dict[str, Any]:
    """The contents of the tables file."""
    return json.loads(files(__package__).joinpath("landmark_tables.json").read_text("utf-8"))


@per_model
def landmark_table(model: HeadModel, count: int) -> LandmarkTable:
    """The scheme with 5, 68, 189 or 478 points on this model."""
    if count == 5:
        five = np.array([model.anchors[group].mean(axis=0) for group in FIVE_OF_68])
        return bind(model, five, np.full(5, 0.25))
    if count == 68:
        return bind(model, model.anchors, np.r_[np.full(27, 0.25), np.full(41, 0.08)])
    rows = np.array(reference()[str(count)])
    anchors = np.array(reference()["anchors"])
    biharmonic = scipy.interpolate.RBFInterpolator(
        anchors, model.anchors, kernel="linear", degree=1
    )
    return bind(model, biharmonic(rows[:, :3]), rows[:, 3])


def bind(model: HeadModel, positions: np.ndarray, spread: np.ndarray) -> LandmarkTable:
    """Tie landmarks at ``(L, 3)`` positions on the rest shape to the nearest surface."""
    points = locate(Mesh(model.rest, model.mesh.triangles), positions)
    outline = np.array(OUTLINE[len(positions)], int)
    places = (points @ model.rest)[outline]
    outward = places * (1, 0, 0)
    outward[:, 1] = np.minimum(places[:, 1] - model.anchors[Landmark.NOSE_TIP, 1], 0)
    outward /= np.linalg.norm(outward, axis=1, keepdims=True)
    face = np.flatnonzero(model.face)
    surface, tracks = model.rest[face], []
    for place, (x, y, _) in zip(places, outward, strict=True):
        out, aside, forward = np.array([[x, y, 0], [-y, x, 0], [0, 0, 1]]) @ (surface - place).T
        beside = np.abs(aside) + 10 * ((out < -3) | (forward < -0.2))
        tracks.append(face[beside <= beside.min() + 0.08])
    return LandmarkTable(points, spread, outline, outward, tracks)
