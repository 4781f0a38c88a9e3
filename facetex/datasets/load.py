"""Open a database by name or path; the two named ones are built on first use."""

import os
import zipfile
from collections.abc import Sequence
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from facetex.database.database import Database, Entry, Shot
from facetex.database.store import open_database, save_database
from facetex.datasets import london, studio
from facetex.datasets.prepared import prepare
from facetex.errors import DataError
from facetex.head.assemble import cached_head
from facetex.head.fit import Fit
from facetex.head.model import HeadModel
from facetex.imaging.camera import Camera
from facetex.io.cache import built
from facetex.io.files import PathLike
from facetex.io.images import to_bytes

NAMES = ("london", "studio", "auto")
LONDON_VERSION = 2
"""Part of the cached file's name: raise it when fitting or sampling changes the textures."""
Subjects = str | int | Sequence[str | int] | None


def load_database(source: PathLike | Database = "london", exclude: Subjects = ()) -> Database:
    """Open a database, building a named one on first use.

    Parameters
    ----------
    source : "london", which is downloaded; "studio"; a file; or "auto", which never downloads: it
        is london if its files are at hand, else the studio.
    exclude : a subject, or several, to leave out.

    Returns
    -------
    Database
    """
    database = source if isinstance(source, Database) else _found(source)
    left_out = [exclude] if isinstance(exclude, str | int) else list(exclude or ())
    return database.without(*left_out) if left_out else database


def studio_model() -> HeadModel:
    """The studio's head model."""
    return cached_head(f"studio-{studio.VERSION}", studio.studio_head)


def studio_database(model: HeadModel, subjects: tuple[str, ...] = studio.SUBJECTS) -> Database:
    """These studio subjects in each of the five lightings, with their true shapes as fits."""
    from tqdm.auto import tqdm

    from facetex.datasets.gather import assemble_database

    examples = []
    for name in tqdm(subjects, "Building studio", unit="subject", delay=3):
        subject = studio.studio_subject(model, name)
        shots = (Shot("front", Fit.of(model, Camera(1.0, np.zeros(2)), subject.identity).pack()),)
        entry = partial(Entry, name, facial_hair=subject.facial_hair, shots=shots)
        for light in studio.LIGHTINGS:
            examples.append((entry(light), to_bytes(subject.texture(light)), subject.skin))
    # As in the paper there are no mirror images: the left light's is already there, on the right.
    return assemble_database("studio", model, examples, mirrored=False)


def _found(source: PathLike) -> Database:
    if source in NAMES and zipfile.is_zipfile(source):
        raise DataError(
            f"{source} names a built-in database and a file; write ./{source} for yours"
        )
    if source == "auto":
        source = "london" if london.at_hand() else "studio"
    if source == "london":
        return built(f"london-{LONDON_VERSION}.facetex", _build_london, _opened)
    if source == "studio":
        return built(f"studio-{studio.VERSION}.facetex", _build_studio, _opened)
    if not Path(source).is_file():
        raise DataError(f"{source}: no such database; give london, studio or a database file")
    return _opened(Path(source))


def _opened(path: Path) -> Database:
    return _opened_as_of(path.resolve(), os.stat(path).st_mtime_ns)


@lru_cache(maxsize=2)
def _opened_as_of(path: Path, _modified: int) -> Database:
    prepare((database := open_database(path)).layout)
    return database


def _build_studio(path: Path) -> None:
    save_database(path, studio_database(studio_model()))


def _build_london(path: Path) -> None:
    from facetex.datasets.gather import build_from_files

    photos = {name: [london.photo(name, v) for v in london.VIEWS] for name in london.subjects()}
    # Users' photos are fitted through the network, so the examples are too, not by the templates.
    build_from_files(
        "london", london.head(), photos, path, facial_hair=london.FACIAL_HAIR, landmark_files=False
    )
