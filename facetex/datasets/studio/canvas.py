"""What every subject on one head model shares."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from facetex.datasets.studio.anatomy import ear_frame
from facetex.datasets.studio.fields import ramp
from facetex.datasets.studio.sculpt import sculpt
from facetex.errors import InputError
from facetex.head.model import HeadModel
from facetex.imaging.lighting import ambient_occlusion


@dataclass(frozen=True, eq=False)
class Canvas:
    """Properties of the mean head's F samples."""

    place: np.ndarray  # (3, F)
    spacing: float
    ears: np.ndarray  # 1 on the ears
    openness: np.ndarray  # the ambient light that arrives
    gradient: sparse.csr_array  # (3 F, F): from heights to their slopes along x, y and z


def _gradient(model: HeadModel) -> sparse.csr_array:
    """Each sample's mean slope toward its six neighbours, on the head with parted lips."""
    points = model.mesh.to_samples(model.rest)
    graph = model.mesh.finer.adjacency.tocoo()
    steps = points[graph.col] - points[graph.row]
    slopes = steps.T / (3 * np.einsum("ij,ij->i", steps, steps) + 1e-6)
    parts = [sparse.csr_array((slope, graph.coords), graph.shape) for slope in slopes]
    return sparse.vstack([part - sparse.diags_array(part.sum(axis=1)) for part in parts], "csr")


@lru_cache(maxsize=2)
def canvas_of(model: HeadModel) -> Canvas:
    """Prepare a studio head for painting."""
    head, mesh = sculpt(), model.mesh
    if model.name != "studio" or model.refine.shape[1] != len(head.blank):
        raise InputError(f"studio subjects need the model from studio_head(), not {model.name!r}")
    _, y, z = head.blank.T
    ears = ramp(ear_frame(y, z)[2], 0.8, 0.4) * (np.abs(head.blank[:, 0]) > 4)
    lengths = np.linalg.norm(np.subtract(*model.rest[mesh.edges.T]), axis=1)
    openness = ambient_occlusion(mesh, model.normals, directions=40)
    return Canvas(
        place=np.ascontiguousarray(mesh.to_samples(mesh.vertices).T),
        spacing=float(lengths.mean() / 2),
        ears=mesh.to_samples(model.refine @ ears),
        openness=mesh.to_samples((openness + openness[model.mirror]) / 2),
        gradient=_gradient(model),
    )
