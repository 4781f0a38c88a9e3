"""The morphable head: a uniform mesh whose shape is linear in identity and expression (eq. 1)."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from typing import Any

import numpy as np
from scipy import sparse

from facetex.head import ibug
from facetex.head.ibug import Landmark
from facetex.mesh.mesh import Mesh, vertex_normals

_CSR = ("data", "indices", "indptr")
_ARRAYS = ("mirror", "uv", "modes", "rest", "face", "mouth", "anchors")


@dataclass(frozen=True, eq=False)
class HeadModel:
    """A head in centimetres, y up, z out of the face. `assemble_head` makes one.

    Attributes
    ----------
    mesh : the mean shape: N near-uniform vertices, with F samples at the finer level.
    mirror : ``(N,)``, each vertex's mirror image.
    uv : ``(N, 2)``, one chart in [0, 1]², v up.
    modes : ``(B, 3, S + E)``, identity then expression modes on a coarser control mesh.
    refine : ``(N, B)``, the interpolation from the control mesh.
    rest : ``(N, 3)``, the mean with parted lips, where nearness means nearness on the surface.
    face, mouth : ``(N,)`` masks of the narrow face and of the strip between the lips.
    anchors : ``(68, 3)``, the iBUG landmarks on ``rest``.
    """

    name: str
    mesh: Mesh
    mirror: np.ndarray
    uv: np.ndarray
    modes: np.ndarray
    refine: sparse.csr_array
    expression_names: tuple[str, ...]
    rest: np.ndarray
    face: np.ndarray
    mouth: np.ndarray
    anchors: np.ndarray

    def __repr__(self) -> str:
        return (
            f"HeadModel({self.name!r}: {len(self.mirror):,} vertices, {self.identity_count} "
            f"identity and {self.expression_count} expression modes)"
        )

    @property
    def expression_count(self) -> int:
        """E, the number of expression modes; their weights run from 0 to 1."""
        return len(self.expression_names)

    @property
    def identity_count(self) -> int:
        """S, the number of identity modes; their coefficients are N(0, 1)."""
        return self.modes.shape[2] - self.expression_count

    def shape(self, identity: Any = (), expression: Any = ()) -> np.ndarray:
        """The vertices for these coefficients; those not given are zero. Shape ``(N, 3)``."""
        weights = np.zeros(self.modes.shape[2], np.float32)
        weights[: len(identity)] = identity
        weights[self.identity_count :][: len(expression)] = expression
        offsets = self.modes.reshape(-1, len(weights)) @ weights
        return self.mesh.vertices + self.refine @ offsets.reshape(-1, 3)

    def modes_at(self, points: sparse.csr_array) -> np.ndarray:
        """The modes at points given as a ``(P, N)`` interpolation. Shape ``(P, 3, S + E)``."""
        values = (points @ self.refine) @ self.modes.reshape(len(self.modes), -1)
        return values.reshape(-1, *self.modes.shape[1:])

    @cached_property
    def normals(self) -> np.ndarray:
        """The mean shape's vertex normals."""
        return vertex_normals(self.mesh.vertices, self.mesh.triangles)

    @cached_property
    def sample_mirror(self) -> np.ndarray:
        """Each sample's mirror image. Shape ``(F,)``."""
        return self.mesh.sample_permutation(self.mirror)

    @cached_property
    def eyes(self) -> np.ndarray:
        """The vertices at the centres of the eyes, image-left first."""
        centre = self.anchors[ibug.RIGHT_LIDS].mean(axis=0)
        left = np.linalg.norm(self.rest - centre, axis=1).argmin()
        return np.array([left, self.mirror[left]])

    @cached_property
    def width(self) -> float:
        """The face's width in centimetres, between the cheeks at the top of the ears."""
        return float(self.anchors[Landmark.LEFT_TEMPLE, 0] - self.anchors[Landmark.RIGHT_TEMPLE, 0])

    @cached_property
    def fingerprint(self) -> str:
        """Tells models apart: textures and fits mean something only on their own model."""
        digest = hashlib.sha256(self.mesh.triangles.tobytes() + self.mesh.vertices.tobytes())
        digest.update(self.modes[::64].tobytes())
        return digest.hexdigest()[:16]

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """The metadata and arrays that an archive stores."""
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        arrays |= {"vertices": self.mesh.vertices, "triangles": self.mesh.triangles}
        arrays |= {f"refine_{part}": getattr(self.refine, part) for part in _CSR}
        return {"name": self.name, "expression_names": list(self.expression_names)}, arrays

    @classmethod
    def unpack(cls, metadata: dict[str, Any], arrays: dict[str, np.ndarray]) -> HeadModel:
        """The inverse of `pack`."""
        size = len(arrays["vertices"]), len(arrays["modes"])
        return cls(
            name=metadata["name"],
            mesh=Mesh(np.array(arrays["vertices"]), np.array(arrays["triangles"])),
            refine=sparse.csr_array(tuple(arrays[f"refine_{p}"] for p in _CSR), size, copy=True),
            expression_names=tuple(metadata["expression_names"]),
            **{name: np.array(arrays[name]) for name in _ARRAYS},
        )


def per_model[T](compute: Callable[..., T]) -> Callable[..., T]:
    """Keep a function's results on the model that is its first argument, as a cached property."""

    @wraps(compute)
    def cached(model: HeadModel, *arguments: Any) -> T:
        if (name := f"{compute.__name__}{arguments}") not in vars(model):
            vars(model)[name] = compute(model, *arguments)
        return vars(model)[name]

    return cached
