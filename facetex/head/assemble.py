"""Turn any morphable model's arrays into a `HeadModel`."""

from collections.abc import Callable, Sequence

import numpy as np

from facetex.errors import InputError
from facetex.head.model import HeadModel
from facetex.io.archive import read_archive, write_archive
from facetex.io.cache import built
from facetex.mesh.flatten import texture_coordinates
from facetex.mesh.mesh import Mesh
from facetex.mesh.remesh import remesh

VERTEX_COUNT = 52_000


def assemble_head(
    name: str,
    mean: np.ndarray,
    triangles: np.ndarray,
    identity_modes: np.ndarray,
    expression_modes: np.ndarray,
    landmarks: np.ndarray,
    *,
    expression_names: Sequence[str] | None = None,
    rest: np.ndarray | None = None,
    face: np.ndarray | None = None,
    mouth: np.ndarray | None = None,
    vertex_count: int = VERTEX_COUNT,
) -> HeadModel:
    """Remesh a model evenly and symmetrically, and carry its modes over.

    Parameters
    ----------
    mean, triangles : ``(B, 3)`` and ``(T, 3)``: a surface with one boundary, symmetric in x.
    identity_modes : ``(S, B, 3)``, offsets for coefficients that are N(0, 1).
    expression_modes : ``(E, B, 3)``, offsets for weights from 0 to 1.
    landmarks : the 68 iBUG landmarks' vertices.
    rest : the mean with its lips parted, so that the mouth gets vertices of its own.
    face, mouth : masks of the narrow face (default: all) and of the strip between the lips.
    """
    control = Mesh(np.asarray(mean if rest is None else rest, np.float32), np.asarray(triangles))
    if (loops := len(control.boundary_loops())) != 1:
        raise InputError(f"head model {name!r} needs one boundary and no holes, not {loops} loops")
    lips = None
    if mouth is not None and mouth.any():
        strip = control.triangles[mouth[control.triangles].any(axis=1)]
        lips = Mesh(control.vertices, strip).boundary_loops()[0]
    refine, fine_triangles, mirror = remesh(control, vertex_count, crease=lips)

    def carried(mask: np.ndarray | None, default: bool) -> np.ndarray:
        share = refine @ (np.full(len(mean), default) if mask is None else mask).astype("f4")
        return share + share[mirror] > 1

    modes = np.concatenate([identity_modes, np.reshape(expression_modes, (-1, *mean.shape))])
    names = expression_names or [f"expression{i}" for i in range(len(expression_modes))]
    return HeadModel(
        name=name,
        mesh=Mesh(refine @ mean.astype(np.float32), fine_triangles),
        mirror=mirror,
        uv=refine @ texture_coordinates(control),
        modes=np.ascontiguousarray(modes.transpose(1, 2, 0), np.float32),
        refine=refine,
        expression_names=tuple(names),
        rest=refine @ control.vertices,
        face=carried(face, True),
        mouth=carried(mouth, False),
        anchors=control.vertices[landmarks],
    )


def cached_head(name: str, make: Callable[[], HeadModel]) -> HeadModel:
    """A head model, assembled on first use."""
    return built(
        f"{name}.head",
        lambda path: write_archive(path, "head model", 1, *make().pack()),
        lambda path: HeadModel.unpack(*read_archive(path, "head model", 1)),
    )
