"""The database and the photos that the benchmarks share."""

from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np

import facetex as ft
from facetex.database.database import Database
from facetex.datasets.occluders import occluded
from facetex.datasets.portraits import FACE_WIDTH, Portrait
from facetex.evaluation import everyday as protocol
from facetex.evaluation.protocol import split
from facetex.fitting.people import fit_people
from facetex.imaging.resample import enlarge
from facetex.io.images import read_photo, write_image

NEEDS_DATA = "needs the real data: run `facetex fetch`"


@cache
def database() -> Database:
    """London if it is at hand, else the studio."""
    return ft.load_database("auto")


def real() -> bool:
    """Whether there are real photos, and a detector to find their faces."""
    return database().name == "london"


def subject() -> str:
    """The person in the photos."""
    return split(database())[1][0]


@cache
def others() -> Database:
    """The database without that person."""
    return database().without(subject())


@cache
def photo(width: int, view: str | float = "front", who: str | None = None) -> Portrait:
    """A portrait with a face this wide, in 8 bits. Beyond twice the usual width it is enlarged."""
    source = FACE_WIDTH if width <= FACE_WIDTH else 2 * FACE_WIDTH
    truth, factor = ft.portrait(database(), who or subject(), view, width=source), source / width
    image = ft.degrade(truth.image, factor) if factor >= 1 else enlarge(truth.image, 1 / factor)
    return Portrait(truth.subject, ft.degrade(image), truth.fit.scaled(1 / factor))


@cache
def everyday(width: int, index: int = 0, cover: str | None = None) -> np.ndarray:
    """An everyday photo of a head, with a face this wide and perhaps a cover drawn on it.

    Without such photos, it is a portrait of one of the database's subjects.
    """
    if cover:
        image = everyday(width, index)
        return occluded(image, fit_people([read_photo(image)], database())[0][0], cover)[0]
    if not (real() and protocol.default_folder()):
        return photo(width, who=split(database())[1][index]).image
    return protocol.KERNELS["bicubic"](_sharp(index)[1], protocol.FACE_WIDTH / width)


@cache
def _sharp(index: int) -> tuple[int, np.ndarray]:
    """The position and the picture of a usable photo. The folder's sources take turns."""
    paths = list(
        chain(*zip(*protocol.sources(Path(str(protocol.default_folder()))).values(), strict=False))
    )
    for position in range(_sharp(index - 1)[0] + 1 if index else 0, len(paths)):
        if head := protocol.placed(paths[position]):
            return position, protocol.framed(paths[position], head)[0]
    raise LookupError("too few everyday photos")


def saved(folder: Path, *images: np.ndarray) -> list[str]:
    """The images as new files in a folder."""
    first = len(list(folder.iterdir()))
    paths = [str(folder / f"{first + index}.png") for index in range(len(images))]
    for path, image in zip(paths, images, strict=True):
        write_image(path, image)
    return paths
