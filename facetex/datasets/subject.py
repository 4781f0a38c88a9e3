"""One person's photos, made into one example for a database."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from facetex.database.database import Entry, Shot
from facetex.database.sampling import backdrop_colours, subject_texture
from facetex.errors import InputError, NoFaceError
from facetex.fitting.faces import UnfittedPhoto, find_landmarks
from facetex.fitting.head import fit_head
from facetex.head.model import HeadModel
from facetex.head.view import View
from facetex.io.images import Photo, to_bytes
from facetex.occlusion.find import foreign

logger = logging.getLogger(__name__)

Built = tuple[Entry, np.ndarray, np.ndarray]
"""An entry, its 8-bit ``(F, 3)`` texture and its ``(N,)`` validity."""


def build_subject(
    model: HeadModel,
    subject: str,
    photos: Sequence[Photo],
    landmarks: Sequence[Path | None],
    *,
    skip: Callable[[str, Exception], None] = lambda _, error: logger.warning("Skipped %s", error),
) -> Built:
    """Fit, sample and stitch one person's photos. A photo that cannot be fitted is left out."""
    located, fits = {}, None
    for photo, points in zip(photos, landmarks, strict=True):
        try:
            face = None if points else 1
            (located[photo],) = find_landmarks(photo, landmarks=points, face=face)
        except (NoFaceError, InputError) as error:
            skip(photo.name, error)
    while located and not fits:
        try:
            fits = fit_head(list(located), model, list(located.values()))
        except UnfittedPhoto as error:
            skip(error.photo.name, error)
            del located[error.photo]
    if not fits:
        raise NoFaceError(f"subject {subject}: no usable photo")
    fitted = zip(located, fits, strict=True)
    ordered = sorted(fitted, key=lambda pair: -pair[1].camera.frontality)
    texture, valid = subject_texture(
        [View.of(photo, fit, hidden=foreign(photo, fit)) for photo, fit in ordered],
        [backdrop_colours(photo.samples) for photo, _ in ordered],
    )
    shots = tuple(Shot(Path(photo.name).name, fit.pack()) for photo, fit in ordered)
    return Entry(subject, shots=shots), to_bytes(texture), valid
