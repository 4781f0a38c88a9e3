"""From the landmarks on one person's photos to a fitted head."""

from collections.abc import Callable, Sequence
from typing import Any

from facetex.errors import InputError
from facetex.fitting.correspondences import LabCrop
from facetex.fitting.faces import SMALLEST_WIDTH, Landmarks, UnfittedPhoto
from facetex.fitting.joint import PhotoTerm, fit_jointly, outline_fits
from facetex.fitting.landmarks import LandmarkTerm, fit_landmarks
from facetex.fitting.profile import ProfileTerm
from facetex.head.fit import Fit
from facetex.head.model import HeadModel
from facetex.head.tables import landmark_table
from facetex.io.images import Photo
from facetex.threads import serial_blas

OUTLINE_WIDTH, JOINT_OUTLINE_WIDTH = 72, 20
"""From this face width in pixels on, the outline says more than the network's landmarks do.

With several photos it does so sooner, because their outlines give the head its depth.
"""
ROUGH_ROUNDS = 2
"""Enough to tell a head's pose and size."""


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

    def fitted(**options: Any) -> list[Fit]:
        fits = iter(fit_landmarks(model, views, noise=noise, **options) if plain else ())
        return [
            ProfileTerm(model, seen.points).first_guess() if seen.profile else next(fits)
            for seen in located
        ]

    fits = fitted(rounds=ROUGH_ROUNDS)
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
        return fitted(usual=usual(fits) if usual else ())

    fits = fitted()
    shapes = usual(fits) if usual and not all(canvases) else ()
    fits = fit_jointly(list(map(_term, located, canvases, fits, strict=True)), fits, shapes)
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
    points = fit.camera.project(fit.model.mesh.vertices[fit.model.face][::20])[:, :2]
    if ((points > -0.5) & (points < photo.shape[::-1])).all(axis=1).mean() < 0.1:
        raise InputError(f"{photo.name}: the landmarks or box put the face outside the photo")
    if not SMALLEST_WIDTH <= fit.width < 20 * max(photo.shape):
        raise InputError(
            f"{photo.name}: the landmarks or box make the face {fit.width:.3g} px wide; "
            f"they must be in pixels, and the face at least {SMALLEST_WIDTH} px wide"
        )
