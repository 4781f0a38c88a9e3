"""Who is in a folder of photos."""

import logging
import re
from collections.abc import Collection
from pathlib import Path

from facetex.errors import InputError
from facetex.io.files import composed, read_text
from facetex.io.images import PHOTO_SUFFIXES, photos_in
from facetex.io.landmarks import LANDMARK_SUFFIXES

logger = logging.getLogger(__name__)

REPORT_SUFFIX = ".report"
_FLAGS = re.compile(r"facial[_ -]?hair(\.txt)+", re.IGNORECASE)


def subjects_in(folder: Path) -> dict[str, list[Path]]:
    """Each subject's photos: a sub-folder is a subject, and so is a loose photo, by its stem."""
    subjects: dict[str, list[Path]] = {}
    for photo in photos_in(folder):
        subjects.setdefault(composed(photo.stem), []).append(photo)
    for inner in _visible(folder):
        if not inner.is_dir():
            _name_if_unused(inner)
            continue
        if not (photos := photos_in(inner)):
            logger.warning("Skipped %s: no photo lies directly in this folder", inner)
            continue
        subjects.setdefault(composed(inner.name), []).extend(photos)
        for other in _visible(inner):
            _name_if_unused(other)
    if not subjects:
        raise InputError(f"{folder}: holds no photo, and no sub-folder with photos")
    return dict(sorted(subjects.items()))


def facial_hair_in(folder: Path, subjects: Collection[str]) -> set[str] | None:
    """The subjects that the folder's ``facial_hair.txt`` lists, one a line. None without one."""
    flagged, paths = set(), [path for path in _visible(folder) if _FLAGS.fullmatch(path.name)]
    for path in paths:
        for line in filter(None, map(str.strip, composed(read_text(path)).splitlines())):
            if names := [name for name in (line, Path(line).stem) if name in subjects]:
                flagged.add(names[0])
            elif not line.startswith("#"):
                raise InputError(f"{path}: there is no subject {line!r}; write one name a line")
    return flagged if paths else None


def _name_if_unused(path: Path) -> None:
    known = path.suffix.lower() in (*PHOTO_SUFFIXES, *LANDMARK_SUFFIXES, ".facetex")
    if path.is_dir() or not (known or _FLAGS.fullmatch(path.name)):
        logger.warning("Skipped %s: not a photo in a format that facetex reads", path)


def _visible(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir())
    return [p for p in paths if not p.name.startswith((".", "__")) and p.suffix != REPORT_SUFFIX]
