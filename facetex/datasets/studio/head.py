"""The studio's morphable head: the sculpture, its modes and its landmarks."""

import numpy as np

from facetex.datasets.studio import anatomy
from facetex.datasets.studio.modes import expression_modes, identity_modes
from facetex.datasets.studio.sculpt import Sculpture, sculpt
from facetex.head.assemble import VERTEX_COUNT, assemble_head
from facetex.head.model import HeadModel

# The iBUG landmarks with x >= 0, each with the number of its mirror image.
_JAW = {
    (8, 8): (0, -7.55, 10.4),
    (9, 7): (1.55, -7.3, 10.2),
    (10, 6): (3.05, -6.9, 8.8),
    (11, 5): (4.3, -6.2, 7.35),
    (12, 4): (5.7, -4.5, 6.1),
    (13, 3): (6.55, -2.35, 5.2),
    (14, 2): (6.95, -0.45, 4.5),
    (15, 1): (7.3, 1.5, 3.9),
    (16, 0): (7.35, 3.7, 3.65),
}
_NOSE = {
    (27, 27): (0, 3.75, 10.7),
    (28, 28): (0, 2.65, 11.5),
    (29, 29): (0, 1.6, 12.3),
    (30, 30): (0, 0.4, 13.1),
    (33, 33): (0, -1.2, 11.55),
    (34, 32): (0.62, -1.15, 11.3),
    (35, 31): (1.25, -1.05, 10.85),
}
_ON_OUTLINES = (
    (anatomy.brow_line, 0.3, {(22, 21): 1.2, (23, 20): 2.4, (24, 19): 3.8, (25, 18): 4.9}),
    (anatomy.brow_line, 0.15, {(26, 17): 5.8}),
    (anatomy.upper_lid, 0, {(42, 39): 1.8, (43, 38): 2.75, (44, 37): 3.85, (45, 36): 4.5}),
    (anatomy.lower_lid, 0, {(46, 41): 3.85, (47, 40): 2.75}),
    (anatomy.upper_lip, 0, {(51, 51): 0, (52, 50): 0.7, (53, 49): 1.7, (54, 48): 2.55}),
    (anatomy.lower_lip, 0, {(55, 59): 1.8, (56, 58): 1.0, (57, 57): 0}),
    (anatomy.lip_line, 0.06, {(62, 62): 0, (63, 61): 1.0}),
    (anatomy.lip_line, 0, {(64, 60): 2.2}),
    (anatomy.lip_line, -0.06, {(65, 67): 1.05, (66, 66): 0}),
)


def landmark_vertices(head: Sculpture) -> np.ndarray:
    """The control vertices nearest to the 68 iBUG landmarks."""
    places: dict[tuple[int, int], tuple[float, ...]] = {**_JAW, **_NOSE}
    for outline, rise, columns in _ON_OUTLINES:
        places |= {key: (x, outline(np.array(x, float)) + rise) for key, x in columns.items()}
    vertices, found = head.mesh.vertices, np.zeros(68, int)
    for numbers, place in places.items():
        allowed = (vertices[:, 2] > 2.5) & ((vertices[:, 0] == 0) == (place[0] == 0))
        for number, sign in zip(numbers, (1, -1), strict=True):
            offsets = (vertices * (sign, 1, 1))[:, : len(place)] - place
            found[number] = np.where(allowed, np.linalg.norm(offsets, axis=1), np.inf).argmin()
    return found


def narrow_face(head: Sculpture) -> np.ndarray:
    """Forehead to under the chin, without ears, neck or scalp. Shape ``(B,)``."""
    _, y, z = head.mesh.vertices.T
    return (z > 3.2 + 0.08 * np.minimum(y + 2.5, 0) ** 2) & (y < 3.5 + 0.62 * z) & (y < 9.3)


def studio_head(vertex_count: int = VERTEX_COUNT) -> HeadModel:
    """Sculpt the studio's head model, with about this many vertices."""
    head = sculpt()
    expressions = expression_modes(head)
    return assemble_head(
        "studio",
        head.mesh.vertices,
        head.mesh.triangles,
        np.stack(list(identity_modes(head).values())),
        np.stack(list(expressions.values())),
        landmark_vertices(head),
        expression_names=tuple(expressions),
        rest=head.parted,
        face=narrow_face(head),
        mouth=np.abs(head.lip_side) < 1,
        vertex_count=vertex_count,
    )
