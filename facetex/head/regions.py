"""Parts of any head model, found from its shape and its 68 landmarks."""

from functools import lru_cache

import numpy as np
import scipy

from facetex.head import ibug
from facetex.head.ibug import Landmark
from facetex.head.model import HeadModel
from facetex.mesh.stitch import smoothed


@lru_cache(maxsize=4)
def ear_centre(model: HeadModel) -> np.ndarray:
    """The middle of the ear at positive x."""
    x, y, z = model.rest.T
    cheek = model.anchors[Landmark.LEFT_CHEEK]
    beside = (
        (z < cheek[2] - 0.5)
        & (y > model.anchors[Landmark.LEFT_JAW_ANGLE, 1])
        & (y < model.anchors[Landmark.LEFT_BROW, 1])
    )
    # The ear is where the surface folds: its normals disagree with the skull's.
    folded = beside & (x > cheek[0] - 1) & (model.normals[:, 0] < 0.3)
    return model.rest[folded].mean(axis=0) if folded.any() else cheek - (0, 0, 2)


@lru_cache(maxsize=4)
def ear_distance(model: HeadModel) -> np.ndarray:
    """Per vertex, the distance from the nearer ear's middle, in half-lengths of an ear."""
    x, y, z = (np.abs(model.rest[:, 0]), *model.rest.T[1:]) - ear_centre(model)[:, None]
    return np.sqrt((x / 3) ** 2 + (y / 3.3) ** 2 + ((z + 0.25 * y) / 2.3) ** 2)


@lru_cache(maxsize=4)
def rim_distance(model: HeadModel) -> np.ndarray:
    """Per vertex, the centimetres to the mesh's open edge, up to 2."""
    rim = scipy.spatial.KDTree(model.rest[model.mesh.boundary_loops()[0][::3]])
    return np.minimum(rim.query(model.rest, distance_upper_bound=2)[0], 2)


@lru_cache(maxsize=4)
def features(model: HeadModel) -> np.ndarray:
    """The middle of the face, from the brows to the chin, which hair and backdrop do not reach."""
    x, y, z = model.rest.T
    brows = model.anchors[ibug.BROWS]
    return (np.abs(x) < brows[-1, 0]) & (y < brows[:, 1].max() + 0.6) & (z > brows[0, 2] - 1)


@lru_cache(maxsize=4)
def neck(model: HeadModel) -> np.ndarray:
    """What lies below the jaw, outside the narrow face."""
    return ~model.face & (model.rest[:, 1] < model.anchors[Landmark.RIGHT_JAW_ANGLE, 1] - 1)


@lru_cache(maxsize=4)
def near_eyes(model: HeadModel) -> np.ndarray:
    """Per vertex: 1 on the eyes and their lids, falling to 0 over a centimetre."""
    return np.clip(
        2.5 - scipy.spatial.KDTree(model.rest[model.eyes]).query(model.rest)[0], 0, 1
    ).astype("f4")


def interior(model: HeadModel, region: np.ndarray) -> np.ndarray:
    """``(F,)``: from 0 at the edge of a region of samples to 1 within; soonest on the features."""
    mesh, region = model.mesh, region[: len(model.rest)]
    narrow, wide = (np.clip(2.5 * smoothed(mesh, region, n) - 1.25, 0, 1) for n in (10, 100))
    return mesh.to_samples(wide + smoothed(mesh, features(model), 20) * (narrow - wide))
