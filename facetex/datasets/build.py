"""Build or extend a database from a user's folder of photos."""

import logging
from collections.abc import Sequence
from pathlib import Path

from filelock import FileLock

from facetex.database.database import Database
from facetex.database.store import open_database, save_database
from facetex.datasets import london
from facetex.datasets.build_report import write_report
from facetex.datasets.folder import REPORT_SUFFIX, facial_hair_in, subjects_in
from facetex.datasets.gather import Files, Parts, assemble_database, flagged, read_part
from facetex.datasets.load import NAMES, load_database, studio_model
from facetex.datasets.subject import Built
from facetex.errors import DataError, InputError, NoFaceError
from facetex.head.model import HeadModel
from facetex.io.files import PathLike, check_output

logger = logging.getLogger(__name__)


def build_database(
    folder: PathLike,
    output: PathLike,
    *,
    add: bool = False,
    model: HeadModel | PathLike | None = None,
) -> Database:
    """Fit every photo in ``folder``, and store the subjects' textures in the file ``output``.

    A table of the fits and a contact sheet go into the folder ``OUTPUT.report``. A build that was
    stopped continues when it is run again.

    Parameters
    ----------
    folder : a sub-folder of views for each subject, or one photo for each; see docs/databases.md.
    add : keep the subjects that ``output`` holds, and compute only those that are new or changed.
    model : "ict", "studio" or a model file. The default is the extended database's, else "ict".

    Returns
    -------
    Database
        As `load_database` opens it from ``output``.
    """
    folder, output = Path(folder), Path(output)
    photos = subjects_in(folder)
    check_output(output, [folder, *(path for paths in photos.values() for path in paths)])
    if output.is_dir():
        raise InputError(f"{output}: the output is a folder, but a database is one file")
    output.parent.mkdir(parents=True, exist_ok=True)
    target = output.resolve()
    with FileLock(target.with_name(f".{target.name}.lock")):
        stored = _stored(output, list(photos), add)
        parts = Parts(target, _model(model, stored if add else None))
        skipped = _update(folder, [Files.of(*each) for each in photos.items()], parts, stored, add)
        database = load_database(output)
        write_report(output.with_name(output.name + REPORT_SUFFIX), database, photos, skipped)
        parts.discard()
    return database


def _stored(output: Path, subjects: Sequence[str], add: bool) -> Database | None:
    """The database that is there, if any. Refuses an output whose content would be lost."""
    if not output.exists() or not output.stat().st_size:
        if add:
            logger.warning("%s does not exist yet; starting a new database", output)
        return None
    try:
        stored = open_database(output)
    except DataError as error:
        raise DataError(f"{error}; it was left as it is") from error
    if not add and (lost := sorted({*stored.subjects} - {*subjects})):
        raise InputError(
            f"{output} holds subjects that are not in the folder ({len(lost)}, such as {lost[0]}); "
            "keep them with --add, or delete the file to start afresh"
        )
    return stored


def _model(source: HeadModel | PathLike | None, stored: Database | None) -> HeadModel:
    from facetex.datasets.custom import read_head

    if source is None:
        return london.head() if stored is None else stored.model
    if isinstance(source, HeadModel):
        model = source
    else:
        named = {"ict": london.head, "studio": studio_model}.get(str(source))
        model = named() if named else read_head(source)
    if stored is not None and model.fingerprint != stored.model.fingerprint:
        raise InputError(
            f"the database was built on the head model {stored.model.name} "
            f"({stored.model.fingerprint}), not on {model.name} ({model.fingerprint})"
        )
    return model


def _update(
    folder: Path, subjects: Sequence[Files], parts: Parts, stored: Database | None, add: bool
) -> list[dict[str, str]]:
    """Write the database, and return the photos that were skipped."""
    entries = () if stored is None else stored.entries
    digests = {entry.subject: entry.digest for entry in entries if add}
    names = {files.subject for files in subjects}
    listed = facial_hair_in(folder, {*names, *digests})
    facial_hair = (listed or set()) | {
        e.subject
        for e in entries
        if add and e.facial_hair and (listed is None or e.subject not in names)
    }
    new = [files for files in subjects if files.digest != digests.get(files.subject)]
    done, skipped = parts.build(new)
    fresh = {read_part(part)[0].subject: part for part in done}
    for files in (files for files in new if files.subject in digests.keys() & fresh.keys()):
        if not files.shares_a_photo(digests[files.subject]):
            raise InputError(
                f"subject {files.subject} is already stored, from other photos; "
                "rename the new one, or rebuild without --add"
            )
        logger.warning("The files of subject %s have changed; it was built again", files.subject)
    if not add and (lost := [e.subject for e in entries if e.subject not in fresh]):
        raise InputError(
            f"the stored subject {lost[0]} no longer has a usable photo, so the database was "
            "left as it is; mend the photo, keep the subject with --add, or delete the file"
        )
    if new and not fresh and stored is None:
        raise NoFaceError(f"{folder}: no subject has a usable photo")
    members: list[tuple[str, Built | Path]] = list(fresh.items())
    if stored is not None:
        textures, validity = stored.examples.stored, stored.layout.validity
        members += [
            (entry.subject, (entry, textures[..., column], validity[:, column]))
            for column, entry in enumerate(entries)
            if entry.subject not in fresh
        ]
    ordered = [built for _, built in sorted(members, key=lambda member: member[0])]
    name = parts.output.stem + " (own)" * (parts.output.stem in NAMES)
    mirrored = not add or stored is None or stored.examples.mirror is not None
    database = assemble_database(name, parts.model, ordered, mirrored=mirrored)
    save_database(parts.output, flagged(database, facial_hair))
    return skipped
