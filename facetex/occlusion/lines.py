"""Thin lines in an image: how strong they are in each direction, and the path of one."""

from dataclasses import dataclass

import cv2
import numpy as np

from facetex.imaging.resample import blurred

DIRECTIONS = 8
HALF_WIDTHS = (0.13, 0.25, 0.42)
"""Centimetres from the middle of a line to where its two sides are compared with it."""


def ridges(image: np.ndarray, scale: float) -> np.ndarray:
    """``(8, H, W)``: how far a line in each direction differs, in one way, from both its sides.

    ``image`` is ``(H, W, C)`` at ``scale`` pixels a centimetre.
    """
    strengths = np.zeros((DIRECTIONS, *image.shape[:2]), np.float32)
    for index, strength in enumerate(strengths):
        along = np.exp(1j * np.pi * index / DIRECTIONS) * scale
        middle = np.mean([_shifted(image, along * t) for t in np.linspace(-0.22, 0.22, 5)], axis=0)
        for half in HALF_WIDTHS:
            smooth = blurred(middle, 0.25 * half * scale)
            left, right = (smooth - _shifted(smooth, along * half * side) for side in (1j, -1j))
            sizes = [
                np.einsum("ijc,ijc->ij", a, b)
                for a, b in ((left, right), (left, left), (right, right))
            ]
            np.maximum(strength, np.minimum.reduce(sizes), out=strength)
    return np.sqrt(strengths)


def along(maps: np.ndarray, points: np.ndarray, tangents: np.ndarray) -> np.ndarray:
    """The ``(8, H, W)`` maps at complex ``points``, each in the direction of its tangent."""
    direction = np.rint(np.angle(tangents) * (DIRECTIONS / np.pi)).astype(int) % DIRECTIONS
    rows = np.rint(points.imag).astype(int).clip(0, maps.shape[1] - 1)
    return maps[direction, rows, np.rint(points.real).astype(int).clip(0, maps.shape[2] - 1)]


@dataclass(frozen=True, eq=False)
class Line:
    """Complex ``points`` in an image, and their mean support there: its ``strength``."""

    points: np.ndarray
    strength: float

    @classmethod
    def traced(cls, maps: np.ndarray, guess: np.ndarray, reach: float) -> "Line":
        """The best smooth path within ``reach`` pixels of a guess, by dynamic programming."""
        tangents = np.gradient(guess)[:, None]
        offsets = np.linspace(-reach, reach, 15)
        places = guess[:, None] + 1j * tangents / (np.abs(tangents) + 1e-6) * offsets
        gains = along(maps, places, tangents)
        steps = np.arange(len(offsets))
        turns, total, origins = 0.06 * (steps[:, None] - steps) ** 2, np.zeros(len(steps)), []
        for gain in gains - 0.1 * (offsets / reach) ** 2:
            origins.append((total - turns).argmax(axis=1))
            total = (total - turns).max(axis=1) + gain
        path = [total.argmax()]
        for origin in origins[:0:-1]:
            path.append(origin[path[-1]])
        chosen = np.arange(len(guess)), np.array(path[::-1])
        shift = np.convolve(np.pad(places[chosen] - guess, 1, "edge"), [1 / 3] * 3, "valid")
        return cls(guess + shift, float(gains[chosen].mean()))

    def stroke(self, shape: tuple[int, ...], *, solid: bool = False) -> np.ndarray:
        """The pixels on the line, or if ``solid`` those that it encloses."""
        corners = [np.rint(np.column_stack([self.points.real, self.points.imag])).astype("i4")]
        canvas = np.zeros(shape[:2], np.uint8)
        if solid:
            return cv2.fillPoly(canvas, corners, (1,)) > 0
        return cv2.polylines(canvas, corners, False, (1,)) > 0


def _shifted(image: np.ndarray, offset: complex) -> np.ndarray:
    matrix = np.array([[1, 0, offset.real], [0, 1, offset.imag]])
    return cv2.warpAffine(image, matrix, image.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
