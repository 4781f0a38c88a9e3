"""The database file. docs/databases.md describes the format."""

from dataclasses import replace

import numpy as np

from facetex.database.database import Database, Entry, Shot
from facetex.errors import DataError
from facetex.head.model import HeadModel
from facetex.io.archive import read_archive, write_archive
from facetex.io.files import PathLike

KIND, VERSION = "database", 1
_FIELDS = ("subject", "lighting", "facial_hair", "digest")


def save_database(path: PathLike, database: Database) -> None:
    """Write the active entries with their head model, atomically."""
    entries, stored = [database.entries[i] for i in database.active], database.examples.stored
    whole = len(entries) == len(database.entries)
    model, model_arrays = database.model.pack()
    metadata = {
        "name": database.name,
        "model": model,
        "mirrored": database.examples.mirror is not None,
        "entries": [describe(entry) for entry in entries],
    }
    arrays = {f"model.{name}": array for name, array in model_arrays.items()} | {
        "textures": stored if whole else stored.take(database.active, axis=2),
        "validity": database.layout.validity[:, database.active],
        "fits": np.array([shot.packed_fit for entry in entries for shot in entry.shots]),
    }
    write_archive(path, KIND, VERSION, metadata, arrays)


def open_database(path: PathLike) -> Database:
    """Map a database file into memory."""
    metadata, arrays = read_archive(path, KIND, VERSION)
    try:
        model_arrays = {name.removeprefix("model."): array for name, array in arrays.items()}
        model = HeadModel.unpack(metadata["model"], model_arrays)
        entries = entries_from(metadata["entries"], arrays["fits"])
        textures, validity = arrays["textures"], arrays["validity"]
        shapes = (model.mesh.sample_count, 3, len(entries)), (len(model.mirror), len(entries))
        if (textures.shape, validity.shape) != shapes or textures.dtype != np.uint8:
            raise ValueError("the textures do not fit the head model")
        mirrored = metadata["mirrored"]
        return Database.of(metadata["name"], model, entries, textures, validity, mirrored=mirrored)
    except (KeyError, TypeError, ValueError, StopIteration, RuntimeError) as error:
        raise DataError(f"{path}: not a valid facetex database ({error})") from error


def describe(entry: Entry) -> dict:
    """An entry as JSON, less its fits."""
    return {name: getattr(entry, name) for name in _FIELDS} | {
        "shots": [shot.name for shot in entry.shots]
    }


def entries_from(descriptions: list[dict], fits: np.ndarray) -> tuple[Entry, ...]:
    """The inverse of `describe`, given every shot's packed fit in order."""
    rows = iter(fits.copy())  # Entries must not keep the file that they came from in memory.
    return tuple(
        replace(Entry(**fields), shots=tuple(Shot(name, next(rows)) for name in fields["shots"]))
        for fields in descriptions
    )
