"""From subjects' files to one database, a subject at a time, so that a killed build resumes."""

import hashlib
import logging
import os
import shutil
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from tqdm.auto import tqdm

from facetex.database.database import Database
from facetex.database.store import describe, entries_from, save_database
from facetex.datasets.subject import Built, build_subject
from facetex.errors import DataError, NoFaceError
from facetex.head.model import HeadModel
from facetex.io.archive import read_archive, write_archive
from facetex.io.landmarks import landmarks_beside
from facetex.threads import THREADS, serial_blas

logger = logging.getLogger(__name__)

BLOCK = 64


@dataclass(frozen=True)
class Files:
    """One subject's photos, each with its landmark file or None, and a digest of them all."""

    subject: str
    photos: Sequence[Path]
    landmarks: Sequence[Path | None]
    digest: str

    @classmethod
    def of(cls, subject: str, photos: Sequence[Path], *, landmark_files: bool = True) -> Files:
        """The digest has a word a photo: a hash of its content, and one of its name and points."""
        landmarks = [landmarks_beside(path) if landmark_files else None for path in photos]
        words = [
            f"{_hash(_content(photo))}:{_hash(os.fsencode(photo.name) + _content(points))}"
            for photo, points in zip(photos, landmarks, strict=True)
        ]
        return cls(subject, photos, landmarks, " ".join(words))

    def shares_a_photo(self, digest: str) -> bool:
        """Whether one of these photos went into an entry with this digest."""
        return any(word.partition(":")[0] in digest for word in self.digest.split())


@dataclass(frozen=True)
class Parts:
    """The folder beside ``output`` where finished subjects wait until the database is written."""

    output: Path
    model: HeadModel

    @property
    def folder(self) -> Path:
        """A hidden folder named after the database."""
        return self.output.with_name(f".{self.output.name}.parts")

    def build(self, subjects: Sequence[Files]) -> tuple[list[Path], list[dict[str, str]]]:
        """The file of each subject that has a usable photo, and the skipped photos with reasons."""
        with serial_blas(), ThreadPoolExecutor(THREADS) as pool:
            results = pool.map(self._one, subjects)
            done = list(tqdm(results, "Building", len(subjects), unit="subject", delay=1))
        return [part for part, _ in done if part], [row for _, rows in done for row in rows]

    def discard(self) -> None:
        """Remove the folder."""
        shutil.rmtree(self.folder, ignore_errors=True)

    def _one(self, files: Files) -> tuple[Path | None, list[dict[str, str]]]:
        key = ascii((self.model.fingerprint, files.subject, files.digest))
        part = self.folder / _hash(key.encode())
        try:
            skipped = read_archive(part, "subject", 1)[0]["skipped"]
        except DataError:
            part.unlink(missing_ok=True)
            built, skipped = build_subject(self.model, files.subject, files.photos, files.landmarks)
            if built is not None:
                entry, texture, valid = built
                fits = np.array([shot.packed_fit for shot in entry.shots])
                metadata = {
                    "entry": describe(replace(entry, digest=files.digest)),
                    "skipped": skipped,
                }
                arrays = {"texture": texture, "valid": valid, "fits": fits}
                write_archive(part, "subject", 1, metadata, arrays)
        for row in skipped:
            logger.warning("%s", row["note"])
        return part if part.exists() else None, skipped


def assemble_database(
    name: str, model: HeadModel, built: Sequence[Built | Path], *, mirrored: bool = True
) -> Database:
    """The database of these entries. Those in files are read a few at a time, to spare memory."""
    textures = np.empty((model.mesh.sample_count, 3, len(built)), np.uint8)
    validity, entries = np.empty((len(model.mirror), len(built)), bool), []
    for start in range(0, len(built), BLOCK):
        some = [read_part(b) if isinstance(b, Path) else b for b in built[start : start + BLOCK]]
        entries += [entry for entry, _, _ in some]
        for whole, place in ((textures, 1), (validity, 2)):
            block = np.array([each[place] for each in some])
            whole[..., start : start + BLOCK] = np.moveaxis(block, 0, -1)
    return Database.of(name, model, tuple(entries), textures, validity, mirrored=mirrored)


def flagged(database: Database, facial_hair: Collection[str]) -> Database:
    """The database with exactly these subjects flagged for facial hair."""
    entries = [replace(e, facial_hair=e.subject in facial_hair) for e in database.entries]
    return replace(database, entries=tuple(entries))


def build_from_files(
    name: str,
    model: HeadModel,
    subjects: Mapping[str, Sequence[Path]],
    output: Path,
    *,
    facial_hair: Collection[str] = (),
    landmark_files: bool = True,
) -> None:
    """Build and store the database of these subjects' photos."""
    parts = Parts(output, model)
    files = [Files.of(*subject, landmark_files=landmark_files) for subject in subjects.items()]
    if not (done := parts.build(files)[0]):
        raise NoFaceError("no subject has a usable photo")
    save_database(output, flagged(assemble_database(name, model, done), facial_hair))
    parts.discard()


def read_part(path: Path) -> Built:
    """A finished subject."""
    metadata, arrays = read_archive(path, "subject", 1)
    (entry,) = entries_from([metadata["entry"]], arrays["fits"])
    return entry, arrays["texture"], arrays["valid"]


def _content(path: Path | None) -> bytes:
    return path.read_bytes() if path and os.access(path, os.R_OK) else b""


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
