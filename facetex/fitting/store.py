"""Fits in a file, so that photos are fitted once and solved for many times."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facetex.errors import DataError, InputError
from facetex.head.fit import Fit
from facetex.head.model import HeadModel
from facetex.io.archive import read_archive, write_archive
from facetex.io.files import PathLike
from facetex.io.images import Photo, to_bytes

KIND, VERSION = "fit", 1


def save_fits(path: PathLike, fits: Sequence[Fit], photos: Sequence[Photo]) -> None:
    """Write one fit for each photo, with what identifies the photo and the head model."""
    model = fits[0].model
    metadata = {
        "model": model.name,
        "sources": [fit.source for fit in fits],
        "fingerprint": model.fingerprint,
        "sizes": [photo.shape[::-1] for photo in photos],
        "checksums": list(map(_checksum, photos)),
        "doubts": [float(fit.landmark_sigma_cm) for fit in fits],
    }
    write_archive(path, KIND, VERSION, metadata, {"fits": np.array([fit.pack() for fit in fits])})


def load_fits(path: PathLike, model: HeadModel, photos: Sequence[Photo] | None = None) -> list[Fit]:
    """The fits in a file. They must be on this head model, and for these ``photos``."""
    metadata, arrays = read_archive(path, KIND, VERSION)
    if metadata["fingerprint"] != model.fingerprint:
        raise DataError(
            f"{path}: made for another head model ({metadata['model']} {metadata['fingerprint']}) "
            f"than this database's ({model.name} {model.fingerprint}); fit the photos again"
        )
    stored = _sizes(metadata["sizes"])
    if photos is not None and (given := _sizes([p.shape[::-1] for p in photos])) != stored:
        raise InputError(f"{path}: made for photos of {stored} pixels, not {given}")
    for photo, checksum in zip(photos or (), metadata.get("checksums", ()), strict=False):
        if _checksum(photo) != checksum:
            raise InputError(f"{path}: made for another photo than {photo.name}, or another order")
    fits = [Fit.unpack(model, vector) for vector in arrays["fits"]]
    rows = zip(fits, metadata["doubts"], metadata.get("sources", [""] * len(fits)), strict=True)
    return [replace(fit, landmark_sigma_cm=sigma, source=source) for fit, sigma, source in rows]


def _checksum(photo: Photo) -> int:
    return zlib.crc32(np.ascontiguousarray(to_bytes(photo.samples)).data)


def _sizes(sizes: Sequence[Sequence[int]]) -> str:
    return ", ".join(f"{width}×{height}" for width, height in sizes)
