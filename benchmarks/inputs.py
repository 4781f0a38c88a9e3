"""The database and the photos that the benchmarks share."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

import facetex as ft
from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH, Portrait
from facetex.evaluation.protocol import split
from facetex.head.tables import landmark_table
from facetex.imaging.resample import enlarge
from facetex.io.images import write_image

NEEDS_DATA = "needs the real data: run `facetex fetch`"


@cache
def database() -> Database:
    """London if it is at hand, else the studio."""
    return ft.load_database("auto")


def real() -> bool:
    """Whether there are real photos, and networks to find their faces."""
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


def placed(*portraits: Portrait) -> dict[str, Any]:
    """The option that says where the faces are: none, unless there are no networks to find them."""
    if real():
        return {}
    table = landmark_table(database().model, 68)
    return {"landmarks": [(table.points @ one.fit.points)[:, :2] for one in portraits]}


def saved(folder: Path, *portraits: Portrait) -> tuple[list[str], list[str], list[str]]:
    """The portraits as files, any landmarks that they need as files, and a command's options."""
    photos = [str(folder / f"{index}.png") for index in range(len(portraits))]
    for path, one in zip(photos, portraits, strict=True):
        write_image(path, one.image)
    landmarks = []
    for index, points in enumerate(placed(*portraits).get("landmarks", ())):
        landmarks.append(str(folder / f"{index}.txt"))
        np.savetxt(landmarks[-1], points)
    options = [f"--database={database().name}", f"--exclude={subject()}"]
    return photos, landmarks, options + [f"--landmarks={path}" for path in landmarks]
