"""The Face Research Lab London Set (DeBruine and Jones, 2017; CC BY 4.0) on the ICT head."""

import csv
from functools import cache
from pathlib import Path

from facetex.head.assemble import cached_head
from facetex.head.model import HeadModel
from facetex.io import sources

_FOLDERS = {
    "front": ("neutral_front", 3),
    "left": ("neutral_left_3quarter", 2),
    "right": ("neutral_right_3quarter", 4),
    "left_profile": ("neutral_left_profile", 1),
    "right_profile": ("neutral_right_profile", 5),
}
VIEWS = tuple(_FOLDERS)
"""Left and right are three-quarter views, named for where the nose points in the image."""

FACIAL_HAIR = frozenset(
    f"{number:03}"
    for group in (
        (4, 8, 18, 22, 29, 33, 36, 37, 41, 42, 44, 69, 70, 92, 96),
        (101, 103, 104, 105, 108, 114, 119, 121, 123, 125, 131, 132, 138, 140, 143),
    )
    for number in group
)
"""Subjects with a beard, a moustache or plain stubble. Model-labelled from the frontal photos."""


def at_hand() -> bool:
    """Whether everything that the london database needs is here without a download."""
    return all(sources.at_hand(group) for group in sources.GROUPS)


def head() -> HeadModel:
    """The ICT head model."""
    from facetex.datasets import ict

    return cached_head(f"ict-{ict.VERSION}", ict.ict_head)


def people() -> dict[str, dict[str, str]]:
    """Each subject's self-reported age, gender and ethnicity."""
    with (_folder() / "london_faces_info.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    columns = {"age": "face_age", "gender": "face_gender", "ethnicity": "face_eth"}
    return {row["face_id"]: {key: row[name] for key, name in columns.items()} for row in rows}


def subjects() -> list[str]:
    """The 102 subjects' three-digit names."""
    return sorted(people())


def photo(subject: str, view: str = "front") -> Path:
    """One of a subject's five photos."""
    folder, number = _FOLDERS[view]
    return _folder() / folder / f"{subject}_{number:02}.jpg"


def template(subject: str) -> Path:
    """The authors' 189 points on the frontal photo."""
    return photo(subject).with_suffix(".tem")


@cache
def _folder() -> Path:
    return sources.locate("london")
