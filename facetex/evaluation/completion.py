"""Texture completion (section 6.4): a frontal view from a turned one."""

from collections.abc import Iterator, Sequence
from itertools import cycle

import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import Portrait, portrait
from facetex.evaluation.measure import tried
from facetex.evaluation.metrics import rms, skin_difference, ssim
from facetex.evaluation.protocol import Job, Plan, Study
from facetex.evaluation.tables import Line, Row, Table, counted, means, noted
from facetex.head.view import View
from facetex.inference.pca import pca_texture
from facetex.inference.symmetry import near_side
from facetex.mesh.stitch import stitch
from facetex.tasks.complete import complete
from facetex.tasks.result import Face

METHODS = ("Mirroring", "PCA fill", "Paper", "Default")
METRICS = {"rms": rms, "ssim": ssim, "colour": skin_difference}


def jobs(plan: Plan) -> Iterator[Job]:
    """Left and right three-quarter views in turn."""
    for subject, view in zip(plan.subjects(12), cycle(("left", "right"))):
        yield Study(rows, subject, (view,))


def rows(database: Database, subject: str, view: str = "left") -> Iterator[Row]:
    """One subject, blind. If that fails, every method scores as a stranger's face."""
    others, front = database.without(subject), portrait(database, subject)
    face = tried(complete, portrait(database, subject, view).image, others, frontal=True)
    textures = pose_textures(face) if face else [others.examples.texture(0)] * len(METHODS)
    for name, texture in zip(METHODS, textures, strict=True):
        image = from_the_front(texture, front)
        yield {"method": name} | {k: f(image, front.image, front.mask) for k, f in METRICS.items()}


def tables(rows: Sequence[Row]) -> Iterator[Table]:
    """The methods side by side."""
    errors, *others = (means(rows, "method", measure) for measure in METRICS)
    title = counted("A frontal view from one three-quarter photo", rows)
    line = Line("Against the real frontal photo", errors, notes=noted(*others))
    yield Table(title, "RMS error, % (SSIM / ΔE of the mean colour)", [line])


def pose_textures(face: Face) -> list[np.ndarray]:
    """The texture that each of the `METHODS` gives in place of a frontal completion.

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
    return [*baselines, paper.texture, face.texture]


def from_the_front(texture: np.ndarray, front: Portrait) -> np.ndarray:
    """A texture drawn into the real frontal photo, on the shape that was fitted there (Fig. 6)."""
    raster = front.fit.raster(front.image.shape).finer(front.fit.model.mesh)
    return np.where(front.mask[..., None], raster.paint(texture), front.image)
