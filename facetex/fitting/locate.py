"""From photos to fits: choose the face, get its landmarks, and fit the head."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from facetex.errors import DataError, InputError, NoFaceError
from facetex.fitting.correspondences import LabCrop
from facetex.fitting.joint import PhotoTerm, fit_jointly, outline_fits
from facetex.fitting.landmarks import LandmarkTerm, fit_landmarks
from facetex.fitting.profile import ProfileTerm
from facetex.head.fit import Fit
from facetex.head.model import HeadModel
from facetex.head.tables import landmark_table
from facetex.io import sources
from facetex.io.images import Photo
from facetex.io.landmarks import parse_box, read_landmarks
from facetex.networks.bias import landmark_sigma_cm
from facetex.networks.landmarker import Detection, Networks, profile_side
from facetex.threads import serial_blas

logger = logging.getLogger(__name__)

SMALLEST_WIDTH = 4
OUTLINE_WIDTH, JOINT_OUTLINE_WIDTH = 72, 20
"""From this face width in pixels on, the outline says more than the network's landmarks do.

With several photos it does so sooner, because their outlines give the head its depth.
"""


@dataclass(frozen=True, eq=False)
class Landmarks:
    """One face's ``(L, 2)`` landmarks, and their extra uncertainty in centimetres.

    ``given`` landmarks are the user's, and the pixels do not overrule them.
    """

    points: np.ndarray
    sigma_cm: float | np.ndarray = 0.0
    given: bool = False

    @property
    def profile(self) -> bool:
        """Whether these are the five points of a face seen from the side."""
        return len(self.points) == 5 and profile_side(self.points) != 0


class UnfittedPhoto(NoFaceError):
    """One ``photo`` has no face that can be fitted; others of the same person still may."""

    photo: Photo

    @classmethod
    def because(cls, photo: Photo, reason: str) -> "UnfittedPhoto":
        """The error that names this photo and the reason."""
        error = cls(f"{photo.name}: {reason}")
        error.photo = photo
        return error


def networks(model: HeadModel | None = None) -> Networks:
    """The landmark networks. They are downloaded on first use, except for the studio's head."""
    if model is not None and model.name == "studio" and not sources.at_hand("models"):
        raise DataError(
            "the landmark networks are not here: give --landmarks or --box, or run `facetex fetch`"
        )
    return _loaded(sources.locate("models"))


@cache
def _loaded(folder: Path) -> Networks:
    return Networks(folder)


def find_landmarks(
    photo: Photo,
    model: HeadModel,
    *,
    landmarks: Any = None,
    box: Any = None,
    face: int | str | None = None,
) -> list[Landmarks]:
    """The chosen face: by ``landmarks``, by ``box``, by its rank in size from 1, or "all"."""
    if sum(choice is not None for choice in (landmarks, box, face)) > 1:
        raise InputError("give only one of landmarks, box and face")
    if landmarks is not None:
        return [Landmarks(read_landmarks(landmarks), given=True)]
    if box is None:
        return [_landmarks_of(photo, model, found) for found in _chosen(photo, model, face)]
    found = Detection.in_box(*parse_box(box))
    if model.name == "studio" and not sources.at_hand("models"):
        return [Landmarks(found.points, sigma_cm=0.5)]
    return [_landmarks_of(photo, model, found)]


@serial_blas()
def fit_head(
    photos: Sequence[Photo],
    model: HeadModel,
    located: Sequence[Landmarks],
    usual: Callable[[Sequence[Fit]], list[Fit]] | None = None,
) -> list[Fit]:
    """One fit for each photo of one person. A profile that cannot be fitted is an error.

    Where only landmarks are known, the fits lean toward the ``usual`` shapes in their poses.
    """
    plain = [seen for seen in located if not seen.profile]
    views, noise = [seen.points for seen in plain], [seen.sigma_cm for seen in plain]
    fitted = iter(fit_landmarks(model, views, noise=noise) if plain else ())
    fits = [
        ProfileTerm(model, seen.points).first_guess() if seen.profile else next(fitted)
        for seen in located
    ]
    for photo, fit in zip(photos, fits, strict=True):
        _check_place(photo, fit)
    narrowest = OUTLINE_WIDTH if len(photos) == 1 else JOINT_OUTLINE_WIDTH
    canvases = [
        LabCrop.of(photo, fit)
        if seen.profile or (fit.width >= narrowest and not seen.given)
        else None
        for photo, seen, fit in zip(photos, located, fits, strict=True)
    ]
    if not any(canvases):
        return (
            fits if usual is None else fit_landmarks(model, views, noise=noise, usual=usual(fits))
        )

    fits = fit_jointly(list(map(_term, located, canvases, fits)), fits)
    for photo, seen, fit in zip(photos, located, fits, strict=True):
        if seen.profile and not seen.given and not outline_fits(fit):
            reason = "the head does not fit this profile's outline; place it with --landmarks"
            raise UnfittedPhoto.because(photo, reason)
    return fits


def _term(seen: Landmarks, canvas: LabCrop | None, fit: Fit) -> PhotoTerm:
    model = fit.model
    if seen.profile:
        return PhotoTerm(ProfileTerm(model, seen.points), canvas, fit)
    table = landmark_table(model, len(seen.points))
    return PhotoTerm(LandmarkTerm(model, table, seen.points, seen.sigma_cm), canvas, fit)


def _check_place(photo: Photo, fit: Fit) -> None:
    points = fit.camera.project(fit.vertices[fit.model.face][::20])[:, :2]
    if ((points > -0.5) & (points < photo.shape[::-1])).all(axis=1).mean() < 0.1:
        raise InputError(f"{photo.name}: the landmarks or box put the face outside the photo")
    if not SMALLEST_WIDTH <= fit.width < 20 * max(photo.shape):
        raise InputError(
            f"{photo.name}: the landmarks or box make the face {fit.width:.3g} px wide; "
            f"they must be in pixels, and the face at least {SMALLEST_WIDTH} px wide"
        )


def _chosen(photo: Photo, model: HeadModel, face: int | str | None) -> list[Detection]:
    if face not in (None, "all") and not (str(face).isdecimal() and int(str(face)) > 0):
        raise InputError(f"face must be a rank from 1 or 'all', not {face!r}")
    faces = networks(model).detect(photo.samples, thorough=str(face) != "1")
    if photo.alpha is not None:
        faces = [found for found in faces if _opaque(photo, found)]
    if not faces:
        raise UnfittedPhoto.because(photo, "no face found; place it with --landmarks or --box")
    if face == "all":
        return faces
    if face is None and len(faces) > 1:
        logger.warning(
            "%s: %d faces; using the largest. Choose with --face N or --face all",
            photo.name,
            len(faces),
        )
    if (rank := int(face or 1)) > len(faces):
        raise InputError(f"{photo.name}: face {rank} was asked for, but there are {len(faces)}")
    return [faces[rank - 1]]


def _opaque(photo: Photo, found: Detection) -> bool:
    """Whether enough of a face shows; what lies under transparency is not part of the photo."""
    corners = np.r_[found.centre - found.size / 3, found.centre + found.size / 3 + 1]
    return bool(photo.opacity(*corners.astype(int).tolist()).mean() > 0.2)


def _landmarks_of(photo: Photo, model: HeadModel, found: Detection) -> Landmarks:
    both = networks(model)
    # The landmark network accepts a few profiles, and misplaces them.
    again = both.steadied(photo.samples, found) if profile_side(found.points) else None
    if again is None or not profile_side(again.points):
        points, presence = both.landmarks(photo.samples, found)
        if presence > 0:
            return Landmarks(points, landmark_sigma_cm(points))
        again = both.steadied(photo.samples, found)
    profile = again is not None and profile_side(again.points)
    return Landmarks(again.points if again and profile else found.points, sigma_cm=0.4)
