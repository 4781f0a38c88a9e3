"""How near a fitted head's outline comes to the real one, on photos with a plain backdrop."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from facetex.database.database import Database
from facetex.datasets import london
from facetex.errors import NoFaceError
from facetex.evaluation.protocol import Job, Plan, Study, Unavailable
from facetex.evaluation.tables import Line, Row, Table, counted, means, noted
from facetex.fitting.people import fit_people
from facetex.head.fit import Fit
from facetex.head.ibug import Landmark
from facetex.imaging.resample import blurred, degrade
from facetex.io.images import read_photo

NEAR = 2
"""Millimetres: a fit is good if its outline is this near the real one on average."""
WIDTHS = {"left_profile": 192, "right_profile": 48}
"""The face width in pixels at which each profile is fitted alone."""


def jobs(plan: Plan) -> Iterator[Job]:
    """Profiles, on which the landmark network fails."""
    if plan.database.name != "london":
        raise Unavailable("only london has real profiles")
    return (Study(rows, subject) for subject in plan.subjects(12))


def rows(database: Database, subject: str) -> Iterator[Row]:
    """Both of a London subject's profiles: as the database has them, and each fitted alone."""
    stored, others = database.fits(subject), database.without(subject)
    width = next(iter(stored.values())).width
    for view, size in WIDTHS.items():
        image = read_photo(path := london.photo(subject, view)).pixels
        fits = {"With the other four views": stored.get(path.name)}
        fits[f"Alone, {size} px"] = _alone(image, width / size, others)
        for name, fit in fits.items():
            row: Row = {"fit": name, "good": 0.0}
            if fit is not None:
                distance = silhouette_distance(degrade(image, 2), fit.scaled(0.5))
                row |= {"good": 100.0 * (distance <= NEAR), "distance": distance}
            yield row


def tables(rows: Sequence[Row]) -> Iterator[Table]:
    """Nine profiles in ten fit."""
    good, distances = (means(rows, "fit", measure) for measure in ("good", "distance"))
    line = Line(f"Within {NEAR} mm (the mean mm, if accepted)", good, 90, notes=noted(distances))
    yield Table(counted("A fitted profile against its silhouette", rows), "Photos, %", [line])


def silhouette_distance(image: np.ndarray, fit: Fit) -> float:
    """The mean millimetres from a turned face's leading outline to the edge of the backdrop.

    The outline runs from the eyes to the chin. The backdrop is whatever is light and grey, as
    London's is; the fit knows nothing of that rule.
    """
    model, lab = fit.model, cv2.cvtColor(blurred(image, 0.7), cv2.COLOR_RGB2Lab)
    backdrop = ((lab[..., 0] > 65) & (np.hypot(lab[..., 1], lab[..., 2]) < 6)).view(np.uint8)
    outside, inside = (cv2.distanceTransform(m, cv2.DIST_L2, 5) for m in (backdrop, 1 - backdrop))
    raster, side = fit.raster(image.shape), np.sign(fit.camera.rotation[0, 2])
    rows = np.flatnonzero(raster.mask.any(axis=1))
    columns = (raster.mask[rows] * (side * np.arange(image.shape[1]) + image.shape[1])).argmax(1)
    vertices = raster.triangles[raster.triangle[rows, columns], 0]
    height = model.rest[vertices, 1]
    leading = (
        model.face[vertices]
        & (height < model.anchors[Landmark.NASION, 1])
        & (height > model.anchors[Landmark.CHIN, 1])
    )
    distances = np.abs(outside - inside + 1)[rows[leading], columns[leading]]
    return 10 * float(distances.mean()) / fit.camera.scale


def _alone(image: np.ndarray, factor: float, database: Database) -> Fit | None:
    """The blind fit to the degraded image, at the image's own size; None if it is refused."""
    try:
        ((fit,),) = fit_people([read_photo(degrade(image, factor))], database, face=1)
    except NoFaceError:
        return None
    return fit.scaled(factor)
