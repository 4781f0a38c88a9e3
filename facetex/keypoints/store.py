"""The offline steps, done once for each set of subjects; cached for the built-in databases."""

import hashlib
import os
import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from facetex.database.database import Database
from facetex.errors import check_whole
from facetex.head.fit import Fit
from facetex.head.model import HeadModel
from facetex.io.archive import read_archive, write_archive
from facetex.io.cache import built
from facetex.keypoints.bank import EXAMPLES, Bank
from facetex.keypoints.model import MorphableModel, Reference

KIND, VERSION = "keypoint bank", 1
"""The version is part of the cached file's name: raise it when the examples or SIFT change."""
MOST_EXAMPLES = 10_000
MOST_FILES = 10
"""Leaving out each subject in turn makes a bank for each; only the last used are kept."""
PUBLIC = ("london", "studio")
"""A bank holds its subjects' faces, so that of any other database is never written to disk."""
_ARRAYS = ("starts", "points", "descriptors", "lookup")


def load_bank(database: Database, examples: int = EXAMPLES, seed: int = 0) -> Bank:
    """The model of a database's active subjects, and so many examples drawn from it."""
    check_whole("examples", examples, 1, MOST_EXAMPLES)
    check_whole("seed", seed, 0)
    if database.name not in PUBLIC:
        return _in_memory(database, examples, seed)

    def build(path: Path) -> None:
        _save(path, Bank.of(MorphableModel.of(database), examples, seed))
        _prune(path.parent)

    def read(path: Path) -> Bank:
        with suppress(OSError):  # The cache may be read-only.
            os.utime(path, ns=(time.time_ns(),) * 2)
        return _opened(path, database.model, int(seed))

    return built(
        f"keypoints-{VERSION}-{_fingerprint(database)}-{examples}-{seed}.bank", build, read
    )


@lru_cache(maxsize=1)
def _in_memory(database: Database, examples: int, seed: int) -> Bank:
    return Bank.of(MorphableModel.of(database), examples, seed)


def _fingerprint(database: Database) -> str:
    """Differs between databases whose active faces differ."""
    digest = hashlib.sha256(database.model.fingerprint.encode())
    digest.update(database.examples.stored[::199][..., database.active].tobytes())
    for entry in (database.entries[column] for column in database.active):
        digest.update(entry.lighting.encode() + entry.shots[0].packed_fit.tobytes())
    return digest.hexdigest()[:16]


def _save(path: Path, bank: Bank) -> None:
    model, arrays = bank.model, {name: getattr(bank, name) for name in _ARRAYS}
    arrays |= {
        "fit": model.reference.fit.pack(),
        "shapes": model.shapes,
        "textures": model.textures,
    }
    write_archive(path, KIND, VERSION, {}, arrays)


@lru_cache(maxsize=2)
def _opened(path: Path, head: HeadModel, seed: int) -> Bank:
    arrays = read_archive(path, KIND, VERSION)[1]
    reference = Reference(Fit.unpack(head, arrays["fit"]))
    model = MorphableModel(reference, arrays["shapes"], arrays["textures"])
    return Bank(model, seed, *(arrays[name] for name in _ARRAYS))


def _prune(folder: Path) -> None:
    with suppress(OSError):  # Another process may be pruning too.
        paths = sorted(folder.glob("keypoints-*.bank"), key=lambda path: path.stat().st_mtime_ns)
        for path in paths[:-MOST_FILES]:
            path.unlink()
            path.with_name(f".{path.name}.lock").unlink(missing_ok=True)
