"""A coat of paint on the head's samples, and the brushes that work on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields

import cv2
import numpy as np
from numpy.typing import ArrayLike

from facetex.datasets.studio.fields import Field
from facetex.datasets.studio.noise import noise

_PIXELS_PER_CM, _SHEET_CM = 48, 16
_LAYERS = ("colour", "relief", "gloss", "sharpness")
# Turns the noise's lattice away from the head's axes.
_SKEW = np.array([[2, -1, 2], [2, 2, -1], [-1, 2, 2]], np.float32) / 3


@dataclass(eq=False)
class Coat:
    """Layers over P samples, painted in place by where the samples lie on the mean head."""

    place: np.ndarray  # (3, P) x, y and z
    colour: np.ndarray  # (3, P) linear RGB
    relief: np.ndarray  # (P,) centimetres of detail too fine for the mesh
    gloss: np.ndarray
    sharpness: np.ndarray
    index: np.ndarray  # (P,) which of the model's samples these are
    spacing: float  # centimetres between samples

    @classmethod
    def blank(cls, place: np.ndarray, spacing: float) -> Coat:
        """A black, smooth, matte coat."""
        count = place.shape[1]
        relief, gloss, sharpness = np.zeros((3, count), np.float32)
        return cls(place, np.zeros_like(place), relief, gloss, sharpness, np.arange(count), spacing)

    @contextmanager
    def within(self, mask: np.ndarray) -> Iterator[Coat]:
        """Work on some of the samples only."""
        at = np.flatnonzero(mask)
        arrays = (getattr(self, field.name).take(at, axis=-1) for field in fields(self)[:-1])
        part = Coat(*arrays, spacing=self.spacing)  # type: ignore[misc]
        yield part
        for name in _LAYERS:
            getattr(self, name)[..., at] = getattr(part, name)

    def cover(self, colour: ArrayLike, opacity: np.ndarray) -> None:
        """Lay one colour ``(3,)``, or one for each sample ``(3, P)``, over what is there."""
        paint = np.asarray(colour, np.float32).reshape(3, -1)
        self.colour += np.clip(opacity, 0, 1) * (paint - self.colour)

    def stain(self, absorption: ArrayLike, amount: np.ndarray) -> None:
        """Add a pigment that absorbs this much red, green and blue."""
        self.colour *= np.exp(-np.asarray(absorption, np.float32)[:, None] * amount)

    def polish(self, gloss: Field, sharpness: Field, opacity: np.ndarray) -> None:
        """Change the highlight."""
        self.gloss += opacity * (gloss - self.gloss)
        self.sharpness += opacity * (sharpness - self.sharpness)

    def grain(self, rng: np.random.Generator, size: float) -> np.ndarray:
        """Noise with features this many centimetres wide."""
        return noise(rng, *(_SKEW / size) @ self.place)

    def strokes(self, paths: np.ndarray) -> np.ndarray:
        """How much of each sample is covered by hairs along ``(H, K, 2)`` paths in x and y."""
        size = _PIXELS_PER_CM * _SHEET_CM
        sheet = np.zeros((size, size), np.uint8)
        sixteenths = np.rint((paths * _PIXELS_PER_CM + size / 2) * 16).astype(np.int32)
        cv2.polylines(sheet, list(sixteenths), False, 255, 1, cv2.LINE_AA, 4)
        blurred = cv2.GaussianBlur(sheet, (0, 0), 0.36 * self.spacing * _PIXELS_PER_CM)
        column, row = np.rint(self.place[:2] * _PIXELS_PER_CM + size / 2).astype(int)
        return blurred[row, column] / np.float32(255)
