"""What is measured: the subjects, the degraded inputs, and one case of one method on one input."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH, portrait
from facetex.evaluation import everyday
from facetex.head.fit import Fit
from facetex.head.ibug import Landmark
from facetex.imaging.resample import degrade
from facetex.networks.canvas import Placement

TUNED_ALPHA = 0.003
"""From the sweep on London's odd-numbered subjects: below this α the error stops falling."""
HOLE_SIZE = 60
HOLES = {
    "eye": [Landmark.RIGHT_EYE_OUTER, Landmark.RIGHT_EYE_INNER],
    "nose": [Landmark.NOSE_DORSUM, Landmark.NOSE_BASE],
    "mouth": [Landmark.UPPER_LIP, Landmark.LOWER_LIP],
}
"""Each hole is centred between two of the 68 landmarks."""


@dataclass(frozen=True)
class Scene:
    """One degraded input, of a subject or of the ``head`` in a ``photo`` from elsewhere.

    A photo's ``subject`` is its name, its ``view`` its source, and its ``groups`` its labels.
    """

    subject: str
    view: str = "front"
    lighting: str | None = None
    factor: int = 1
    noise: int = 0
    jpeg: int | None = None
    hole: str | None = None
    kernel: str = "box"
    groups: str | None = None
    photo: Path | None = None
    head: Placement | None = None

    @property
    def name(self) -> str:
        """The stem of the input's exported file.

        >>> Scene("002", factor=8, noise=10, jpeg=60).name
        '002_front_x8_noise10_jpeg60'
        """
        parts: list[object] = [self.subject, self.view, self.lighting, f"x{self.factor}"]
        parts += [self.noise and f"noise{self.noise}", self.jpeg and f"jpeg{self.jpeg}", self.hole]
        parts += [self.photo and self.kernel]
        return "_".join(str(part) for part in parts if part)


@dataclass(frozen=True)
class Case:
    """A method on a scene. ``fit`` is "oracle", "mean shape" or "blind"; None keeps a default."""

    scene: Scene
    method: str
    fit: str | None = None
    detail: float | None = None
    alpha: float | None = None
    patches: int | None = None
    overlap: float | None = None

    def labels(self) -> dict[str, Any]:
        """The case as the first columns of a table; ``width`` is the face's in the input."""
        scene = {
            key: value for key, value in vars(self.scene).items() if key not in ("photo", "head")
        }
        own = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        width = everyday.FACE_WIDTH if self.scene.photo else FACE_WIDTH
        return scene | {"width": width // self.scene.factor} | own


@dataclass(frozen=True)
class Study:
    """One subject in an experiment that has its own protocol: a module that offers ``rows``."""

    module: str
    subject: str


def split(database: Database) -> tuple[list[str], list[str]]:
    """The subjects for tuning and those for reporting: odd and even, by number or else by rank."""
    names = sorted(database.subjects)
    numbers = [int(name) if name.isdecimal() else 0 for name in names]
    if not all(numbers) or len({number % 2 for number in numbers}) < 2:
        numbers = list(range(1, len(names) + 1))
    odd = [name for name, number in zip(names, numbers, strict=True) if number % 2]
    return odd, [name for name in names if name not in odd]


@dataclass(frozen=True, eq=False)
class Truth:
    """A sharp ``image``, its face's ``mask``, and the database with its subject left out.

    A subject of the database also has the oracle's ``fit``.
    """

    image: np.ndarray
    mask: np.ndarray
    others: Database
    fit: Fit | None = None

    @classmethod
    def of(cls, database: Database, scene: Scene) -> "Truth":
        """The truth behind a scene."""
        if scene.photo and scene.head:
            person = _person(scene.photo.stem)
            namesakes = [name for name in database.subjects if _person(name) == person]
            return cls(*everyday.framed(scene.photo, scene.head), database.without(*namesakes))
        shown = portrait(database, scene.subject, scene.view, lighting=scene.lighting)
        return cls(shown.image, shown.mask, database.without(scene.subject), shown.fit)

    def measured(self, scene: Scene) -> np.ndarray:
        """The pixels that are scored: the hole if there is one, else the narrow face."""
        if scene.hole is None or self.fit is None:
            return self.mask
        points, hole = self.fit.landmarks[HOLES[scene.hole]], np.zeros_like(self.mask)
        left, top = np.rint(points.mean(axis=0) - HOLE_SIZE / 2).astype(int)
        hole[top : top + HOLE_SIZE, left : left + HOLE_SIZE] = True
        return hole

    def degraded(self, scene: Scene) -> np.ndarray:
        """The input that every method gets."""
        image, seed = self.image, crc32(ascii(scene.name).encode())
        if scene.hole:
            image = np.where(self.measured(scene)[..., None], np.float32(0.5), image)
        small = everyday.KERNELS[scene.kernel](image, scene.factor)
        return degrade(small, noise=scene.noise, jpeg=scene.jpeg, seed=seed)


def _person(name: str) -> str:
    """London's files are named by the person's number, then the view: 001_08 shows 001."""
    number = name.partition("_")[0]
    return number if number.isdecimal() else name
