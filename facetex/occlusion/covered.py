"""Fit a head to a photo of which a part is covered, without ever reading that part."""

from dataclasses import replace

import numpy as np

from facetex.database.database import Database
from facetex.fitting.alignment import align
from facetex.fitting.landmarks import fit_landmarks
from facetex.fitting.locate import Landmarks, fit_head, networks
from facetex.fitting.people import aligned
from facetex.fitting.shapes import LANDMARKS, completed_landmarks
from facetex.head.fit import Fit
from facetex.head.tables import landmark_table
from facetex.head.view import View
from facetex.imaging.inpaint import inpaint
from facetex.imaging.masks import around, opened
from facetex.imaging.resample import shrink
from facetex.inference.pca import pca_texture
from facetex.io.images import Photo, read_photo, white_of
from facetex.networks.landmarker import Detection
from facetex.occlusion.fill import inpaint_face, wide_view

GUESS, PREDICTION = 2.0, 0.1
"""Centimetres of sigma on a covered landmark: where the network has it, and once predicted."""
SLACK = 0.06
"""Centimetres by which the pixels around a hole may then move the fit."""
THIN = 0.35
"""A cover that is nowhere twice as many centimetres wide does not mislead the network."""
SKETCH_WIDTH = 128


def blanked(photo: Photo, mask: np.ndarray) -> Photo:
    """The photo with the masked pixels, and their opacity, interpolated from those around."""
    if not mask.any():
        return photo
    planes = (
        photo.samples.copy() if photo.alpha is None else np.dstack([photo.samples, photo.alpha])
    )
    window = around(mask, 2)
    smooth = inpaint(planes[window], mask[window])
    planes[window] = np.rint(smooth) if planes.dtype.kind == "u" else smooth
    return read_photo(planes, name=photo.name)


def fit_around(
    photo: Photo, mask: np.ndarray, database: Database, seen: Landmarks, *, exact: bool = True
) -> Fit:
    """The fit to what shows of a face in a `blanked` photo.

    A cover also shifts the landmarks near it. So a first fit sketches a face into the hole, and
    the network looks again. The pixels at the rim then refine the fit, if the mask is ``exact``:
    around a found one there are shadows.
    """
    covered = (
        len(seen.points) == LANDMARKS and not seen.given and _covered(seen, mask, database).any()
    )
    if covered:
        first = _predicted(seen, mask, database)
        again = _looked_again(photo, mask, database, rough_fit(photo, database, first))
        seen = first if again is None else _predicted(replace(seen, points=again), mask, database)
    (fit,) = fit_head([_cut_out(photo, mask)], database.model, [seen])
    if not (covered and exact):
        return aligned(photo, fit, database, mask)
    view = View.of(
        photo, replace(fit, landmark_sigma_cm=max(fit.landmark_sigma_cm, SLACK)), hidden=mask
    )
    return view.in_photo(align(view, database))


def rough_fit(photo: Photo, database: Database, seen: Landmarks) -> Fit:
    """A quick fit, to the landmarks alone where they suffice."""
    return fit_head([photo], database.model, [replace(seen, given=not seen.profile)])[0]


def _cut_out(photo: Photo, mask: np.ndarray) -> Photo:
    """The photo, transparent under the mask."""
    opaque = photo.samples.dtype.type(white_of(photo.samples))
    return replace(photo, alpha=(opaque if photo.alpha is None else photo.alpha) * ~mask)


def _covered(seen: Landmarks, mask: np.ndarray, database: Database) -> np.ndarray:
    """Which landmarks lie under a solid part of the mask."""
    scale = float(np.linalg.norm(np.ptp(seen.points, axis=0))) / (1.5 * database.model.width)
    x, y = np.rint(seen.points).astype(int).clip(0, np.array(mask.shape[::-1]) - 1).T
    solid, window = np.zeros_like(mask), around(mask, 2)
    solid[window] = opened(mask[window], THIN * scale)
    return solid[y, x]


def _predicted(seen: Landmarks, mask: np.ndarray, database: Database) -> Landmarks:
    """The sighting with its covered landmarks put where the others suggest."""
    covered = _covered(seen, mask, database)
    (fit,) = fit_landmarks(
        database.model, [seen.points], noise=[np.hypot(seen.sigma_cm, GUESS * covered)]
    )
    points = completed_landmarks(seen.points, covered, fit, database)
    noise = np.hypot(seen.sigma_cm, PREDICTION * covered)
    return Landmarks(np.where(covered[:, None], points, seen.points), noise)


def _looked_again(
    photo: Photo, mask: np.ndarray, database: Database, fit: Fit
) -> np.ndarray | None:
    """The network's landmarks once a PCA texture fills the hole; None if it sees no face."""
    view = wide_view(photo, fit, mask)
    small = view.shrunk(factor := max(1, int(fit.width / SKETCH_WIDTH)))
    texture = pca_texture(
        [small.shrunk(small.fit.width / 32).pooled.without_border()], database, noise=0.3
    )
    sketch = inpaint_face(small, texture, shrink(mask[view.window], factor) > 0)
    five = small.fit.camera.project(landmark_table(fit.model, 5).points @ fit.vertices)[:, :2]
    found = Detection(five.mean(axis=0), 1.2 * small.fit.width, five, 1.0)
    points, presence = networks(fit.model).landmarks(sketch, found)
    return (points + 0.5) * factor - 0.5 + view.origin if presence > 0 else None
