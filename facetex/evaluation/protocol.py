"""What is measured: the subjects, the degraded inputs, and one case of one method on one input."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH, portrait
from facetex.evaluation import everyday
from facetex.evaluation.tables import Row
from facetex.head.fit import Fit
from facetex.imaging.resample import degrade
from facetex.networks.canvas import Placement

TUNED_ALPHA = 0.003
"""From the sweep on London's odd-numbered subjects: below this α the error stops falling."""


class Unavailable(Exception):
    """An experiment cannot run on this database or without some file; the message says why."""


@dataclass(frozen=True)
class Scene:
    """One degraded input, of a subject or of the ``head`` in a ``photo`` from elsewhere.

    A photo's ``subject`` is its name, and its ``view`` its source. ``groups`` are the person's.
    """

    subject: str
    view: str = "front"
    lighting: str | None = None
    factor: int = 1
    noise: int = 0
    jpeg: int | None = None
    kernel: str = "box"
    groups: str = ""
    photo: Path | None = None
    head: Placement | None = None

    @property
    def name(self) -> str:
        """The stem of the input's exported file.

        >>> Scene("002", factor=8, noise=10, jpeg=60).name
        '002_front_x8_noise10_jpeg60'
        """
        parts: list[object] = [self.subject, self.view, self.lighting, f"x{self.factor}"]
        parts += [self.noise and f"noise{self.noise}", self.jpeg and f"jpeg{self.jpeg}"]
        return "_".join(str(part) for part in (*parts, self.photo and self.kernel) if part)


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

    def labels(self) -> Row:
        """The case as the first columns of a table; ``width`` is the face's in the input."""
        width = (everyday.FACE_WIDTH if self.scene.photo else FACE_WIDTH) // self.scene.factor
        labels = vars(self.scene) | {"width": width} | vars(self)
        return {key: v for key, v in labels.items() if key not in ("scene", "photo", "head")}


@dataclass(frozen=True)
class Study:
    """A job with a protocol of its own: ``rows(database, subject, *arguments)``."""

    rows: Callable[..., Iterable[Row]]
    subject: str | Path
    arguments: tuple[Any, ...] = ()


Job = Case | Study


@dataclass(frozen=True)
class Plan:
    """What to measure on. ``limit`` is a number of subjects in place of each experiment's own."""

    database: Database
    quick: bool = False
    limit: int | None = None
    alpha: float = TUNED_ALPHA
    photos: Path | None = None

    @property
    def factors(self) -> Sequence[int]:
        """The degradation factors."""
        return (8, 16) if self.quick else (4, 8, 16, 32)

    def some[Item](self, items: Sequence[Item], most: int | None = None) -> list[Item]:
        """The ``limit``, or else ``most``, or else all of them; evenly spread."""
        count = min(self.limit or most or len(items), len(items))
        return [items[index * len(items) // count] for index in range(count)]

    def subjects(self, most: int | None = None) -> list[str]:
        """`some` of the subjects that are kept for testing."""
        return self.some(split(self.database)[1], most)

    @property
    def folder(self) -> Path:
        """The everyday photos, for an experiment that cannot do without."""
        if self.photos is None:
            raise Unavailable("needs --photos FOLDER")
        return self.photos

    def lightings(self, subject: str) -> list[str]:
        """The lightings that a subject is stored in; the first serves where only one is needed."""
        entries = (self.database.entries[column] for column in self.database.active)
        return [entry.lighting for entry in entries if entry.subject == subject]

    def scenes(self, subjects: Sequence[str], factors: Sequence[int]) -> list[Scene]:
        """Frontal inputs."""
        pairs = product(subjects, factors)
        return [Scene(name, "front", self.lightings(name)[0], factor) for name, factor in pairs]


def split(database: Database) -> tuple[list[str], list[str]]:
    """The subjects for tuning and those for reporting: odd and even, by number or else by rank."""
    names = sorted(database.subjects)
    numbers = [int(name) if name.isdecimal() else 0 for name in names]
    if not all(numbers) or len({number % 2 for number in numbers}) < 2:
        numbers = list(range(1, len(names) + 1))
    odd = [name for name, number in zip(names, numbers, strict=True) if number % 2]
    return odd, [name for name in names if name not in odd]


def without_namesakes(database: Database, photo: Path) -> Database:
    """Less the subject whom a photo shows. London's are named by number and view: 001_08 is 001."""

    def person(name: str) -> str:
        return number if (number := name.partition("_")[0]).isdecimal() else name

    return database.without(*(s for s in database.subjects if person(s) == person(photo.stem)))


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
    def of(cls, database: Database, scene: Scene) -> Truth:
        """The truth behind a scene."""
        if scene.photo and scene.head:
            others = without_namesakes(database, scene.photo)
            return cls(*everyday.framed(scene.photo, scene.head), others)
        shown = portrait(database, scene.subject, scene.view, lighting=scene.lighting)
        return cls(shown.image, shown.mask, database.without(scene.subject), shown.fit)

    def degraded(self, scene: Scene) -> np.ndarray:
        """The input that every method gets."""
        small = everyday.KERNELS[scene.kernel](self.image, scene.factor)
        seed = crc32(ascii(scene.name).encode())
        return degrade(small, noise=scene.noise, jpeg=scene.jpeg, seed=seed)
