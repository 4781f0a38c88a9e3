"""One person's photos, made into one example for a database."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from facetex.database.database import Entry, Shot
from facetex.database.sampling import backdrop_colours, subject_texture
from facetex.errors import InputError, NoFaceError
from facetex.fitting.faces import UnfittedPhoto, find_landmarks
from facetex.fitting.head import fit_head
from facetex.head.model import HeadModel
from facetex.head.view import View
from facetex.io.images import read_photo, to_bytes
from facetex.occlusion.find import foreign

Built = tuple[Entry, np.ndarray, np.ndarray]
"""An entry, its 8-bit ``(F, 3)`` texture and its ``(N,)`` validity."""


def build_subject(
    model: HeadModel, subject: str, photos: Sequence[Path], landmarks: Sequence[Path | None]
) -> tuple[Built | None, list[dict[str, str]]]:
    """Fit, sample and stitch those of a person's photos that can be used; and why others cannot."""
    located, fits, skipped = {}, None, []

    def skip(name: str, error: object) -> None:
        reason = str(error) if name in str(error) else f"{name}: {error}"
        skipped.append({"subject": subject, "photo": Path(name).name, "note": f"Skipped {reason}"})

    for path, points in zip(photos, landmarks, strict=True):
        try:
            photo = read_photo(path)
            (seen,) = find_landmarks(photo, landmarks=points, face=None if points else 1)
            if points:  # Points that belong to another photo must not spoil the joint fit.
                fit_head([photo], model, [seen])
            located[photo] = seen
        except (NoFaceError, InputError) as error:
            skip(str(path), error)
    while located and not fits:
        try:
            fits = fit_head(list(located), model, list(located.values()))
        except UnfittedPhoto as error:
            skip(error.photo.name, error)
            del located[error.photo]
        except (NoFaceError, InputError) as error:
            skip("", f"subject {subject}: {error}")
            return None, skipped
    if not fits:
        skip("", f"subject {subject}: no usable photo")
        return None, skipped
    fitted = zip(located, fits, strict=True)
    ordered = sorted(fitted, key=lambda pair: -pair[1].camera.frontality)
    texture, valid = subject_texture(
        [View.of(photo, fit, hidden=foreign(photo, fit)) for photo, fit in ordered],
        [backdrop_colours(photo.samples) for photo, _ in ordered],
    )
    shots = tuple(Shot(Path(photo.name).name, fit.pack()) for photo, fit in ordered)
    return (Entry(subject, shots=shots), to_bytes(texture), valid), skipped
