"""Texture completion (section 6.4): a frontal view from a turned one."""

from collections.abc import Iterator
from zlib import crc32

import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import Portrait, portrait
from facetex.errors import NoFaceError
from facetex.evaluation.measure import Row
from facetex.evaluation.metrics import rms, skin_difference, ssim
from facetex.head.fit import Fit
from facetex.head.model import HeadModel
from facetex.head.view import View
from facetex.inference.pca import pca_texture
from facetex.inference.symmetry import near_side
from facetex.io import sources
from facetex.mesh.stitch import stitch
from facetex.tasks.complete import complete
from facetex.tasks.result import Face

POSE = "A frontal view from one three-quarter photo, against the real frontal photo"
ERROR, EYES = "RMS error, %", "ΔE between the irises"
METHODS = ("Mirroring", "PCA fill", "Paper", "Default")
IRIS = 0.2, 0.5
"""Centimetres from the middle of an eye between which the iris lies."""


def rows(database: Database, subject: str) -> Iterator[Row]:
    """One subject: blind, or without the networks under the oracle's fit."""
    others, front = database.without(subject), portrait(database, subject)
    seed = crc32(subject.encode())
    turned = portrait(database, subject, ("left", "right")[seed % 2])
    try:
        textures = pose_textures(
            complete(turned.image, others, frontal=True, fit=given_fit(turned))
        )
    except NoFaceError:  # Every method then scores as a stranger's face.
        textures = dict.fromkeys(METHODS, others.examples.texture(0))
    for name, texture in textures.items():
        image = from_the_front(texture, front)
        yield {
            "table": POSE,
            "Method": name,
            ERROR: rms(image, front.image, front.mask),
            "SSIM": ssim(image, front.image, front.mask),
            EYES: iris_difference(database.model, texture),
        }


def pose_textures(face: Face) -> dict[str, np.ndarray]:
    """The texture of a frontal completion, after those of two baselines and of the paper method.

    The baselines keep the same pixels of the photo as the default method does.
    """
    view = near_side(View.of(face.photos[0], face.fit, hidden=face.mask))
    others, model = face.database, face.database.model
    paper = complete(
        face.photos[0], others, mask=face.mask, frontal=True, fit=face.fit, method="paper"
    )
    (own, weight), mirror = view.sample(), model.sample_mirror
    both = np.array([own, own[mirror]]), np.array([weight, weight[mirror] * (weight < 0.1)])
    pca = pca_texture([view.shrunk(4).observation], others, noise=0.5)
    baselines = stitch(model.mesh, *both), stitch(model.mesh, own[None], weight[None], base=pca)
    return dict(zip(METHODS, (*baselines, paper.texture, face.texture), strict=True))


def from_the_front(texture: np.ndarray, front: Portrait) -> np.ndarray:
    """A texture drawn into the real frontal photo, on the shape that was fitted there (Fig. 6)."""
    raster = front.fit.raster(front.image.shape).finer(front.fit.model.mesh)
    return np.where(front.mask[..., None], raster.paint(texture), front.image)


def iris_difference(model: HeadModel, texture: np.ndarray) -> float:
    """ΔE between the mean colours of the two irises' lower halves, which no lid hides."""
    offsets = model.rest - model.rest[model.eyes[0]]
    distance = np.linalg.norm(offsets[:, :2], axis=1)
    iris = (distance > IRIS[0]) & (distance < IRIS[1]) & (offsets[:, 1] < 0.1) & model.face
    return skin_difference(texture[: len(iris)], texture[model.mirror], iris)


def intersection_over_union(found: np.ndarray, truth: np.ndarray) -> float:
    """The share of the pixels in either mask that are in both; 1 if both are empty."""
    return float((found & truth).sum() / union) if (union := (found | truth).sum()) else 1.0


def given_fit(truth: Portrait) -> Fit | None:
    """The oracle's fit, if there are no networks to make a blind one."""
    return None if sources.at_hand("models") else truth.fit
