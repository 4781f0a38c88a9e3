"""Build a database from photos, a subject at a time, so that a killed build resumes."""

import hashlib
import logging
import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm.auto import tqdm

from facetex.database.database import Database
from facetex.database.store import describe, entries_from, save_database
from facetex.errors import FacetexError, NoFaceError
from facetex.head.model import HeadModel
from facetex.io.archive import read_archive, write_archive
from facetex.io.images import read_photo
from facetex.io.landmarks import landmarks_beside
from facetex.tasks.subject import Built, build_subject

logger = logging.getLogger(__name__)


def assemble_database(
    name: str, model: HeadModel, built: Sequence[Built], *, mirrored: bool = True
) -> Database:
    """The database of these entries."""
    entries, textures, validity = zip(*built, strict=True)
    arrays = np.stack(textures, axis=-1), np.stack(validity, axis=-1)
    return Database.of(name, model, entries, *arrays, mirrored=mirrored)


def build_from_files(
    name: str,
    model: HeadModel,
    subjects: Mapping[str, Sequence[Path]],
    output: Path,
    *,
    facial_hair: Collection[str] = (),
    landmark_files: bool = True,
) -> None:
    """Build and store the database of these subjects' photos.

    Each finished subject waits in a folder beside ``output`` until the database is written.
    """
    parts = output.with_name(f".{output.name}.parts")

    def one(subject: str) -> Built | None:
        paths = subjects[subject]
        points = [landmarks_beside(path) if landmark_files else None for path in paths]
        digest = _digest(model, subject, [*paths, *filter(None, points)])
        if not (part := parts / digest).exists():
            try:
                built = build_subject(model, subject, [read_photo(p) for p in paths], points)
            except FacetexError as error:
                logger.warning("Skipped %s", error)
                return None
            _write_part(part, built)
        entry, texture, valid = _read_part(part)
        return replace(entry, digest=digest, facial_hair=subject in facial_hair), texture, valid

    with threadpool_limits(1), ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        progress = tqdm(pool.map(one, subjects), f"Building {name}", len(subjects), unit="subject")
        done = [built for built in progress if built is not None]
    if not done:
        raise NoFaceError("no subject has a usable photo")
    save_database(output, assemble_database(name, model, done))
    shutil.rmtree(parts)


def _digest(model: HeadModel, subject: str, files: Sequence[Path]) -> str:
    digest = hashlib.sha256(f"{model.fingerprint} {subject}".encode())
    for path in files:
        digest.update(os.fsencode(path.name) + path.read_bytes())
    return digest.hexdigest()[:24]


def _write_part(path: Path, built: Built) -> None:
    entry, texture, valid = built
    fits = np.array([shot.packed_fit for shot in entry.shots])
    arrays = {"texture": texture, "valid": valid, "fits": fits}
    write_archive(path, "subject", 1, describe(entry), arrays)


def _read_part(path: Path) -> Built:
    description, arrays = read_archive(path, "subject", 1)
    return entries_from([description], arrays["fits"])[0], arrays["texture"], arrays["valid"]
