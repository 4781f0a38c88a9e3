"""Head fits that start from keypoint matches, where damage misleads the networks."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.errors import DataError, NoFaceError
from facetex.fitting.locate import Landmarks, fit_head, networks
from facetex.fitting.people import fit_people
from facetex.head.fit import Fit
from facetex.head.tables import FIVE_OF_68
from facetex.imaging.denoise import denoised
from facetex.imaging.resample import LUMINANCE
from facetex.io import sources
from facetex.io.images import Photo
from facetex.keypoints.bank import Bank
from facetex.keypoints.model import Reference
from facetex.keypoints.repair import visible_noise
from facetex.keypoints.search import search
from facetex.networks.landmarker import Detection

ROUGH = 0.25
"""A fit with this much sigma, in centimetres, comes from a box or from five points."""


def seeded_fits(
    photo: Photo, database: Database, bank: Callable[[], Bank], **where: Any
) -> list[Fit]:
    """Each face's fit. If the detector fails, it tries without the noise; then the matches."""
    try:
        return [fit for (fit,) in fit_people([photo], database, **where)]
    except (NoFaceError, DataError):
        if any(where.get(name) is not None for name in ("landmarks", "box", "fit")):
            raise
        if noise := visible_noise(photo.pixels, photo.opacities > 0):
            cleaned = replace(photo, samples=denoised(photo.pixels, noise).clip(0, 1))
            with suppress(NoFaceError, DataError):
                return [fit for (fit,) in fit_people([cleaned], database, **where)]
        if str(where.get("face")) in ("None", "1", "all"):
            with suppress(NoFaceError):
                return [searched(photo, bank(), (0, 0, *photo.shape[::-1]))]
        raise


def searched(photo: Photo, bank: Bank, window: tuple[int, ...]) -> Fit:
    """The fit on the face that the matches find in a window: left, top, right and bottom."""
    window = tuple(np.clip(window, 0, photo.shape[::-1] * 2).tolist())
    grey = (photo.region(*window) @ LUMINANCE - 0.5) * photo.opacity(*window) + 0.5
    points = bank.model.reference.landmarks(search(grey, bank)) + window[:2]
    head = bank.model.reference.fit.model
    return fit_head([photo], head, [Landmarks(points, given=True)])[0]


def refitted(repaired: Photo, reference: Reference, shape: np.ndarray) -> Fit:
    """The fit on a face whose holes were filled for this shape: the network now sees all of it."""
    points = reference.landmarks(shape)
    sighting = detected_landmarks(repaired, points) or Landmarks(points, given=True)
    return fit_head([repaired], reference.fit.model, [sighting])[0]


def detected_landmarks(photo: Photo, points: np.ndarray) -> Landmarks | None:
    """The network's landmarks near these 68, if it is at hand and sees a face there."""
    if not sources.at_hand("models"):
        return None
    five = np.array([points[group].mean(axis=0) for group in FIVE_OF_68])
    size = 1.2 * float(np.linalg.norm(np.ptp(points, axis=0))) / 2**0.5
    found, presence = networks().landmarks(photo.samples, Detection(points[30], size, five, 1))
    return Landmarks(found) if presence > 0 else None
