"""Occlusion drawn onto a fitted photo, so that what it hides and where it lies are both known.

These are the test covers. They share no code, outline or picture with the segmenter's training.
"""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from skimage import data

from facetex.errors import InputError
from facetex.head.fit import Fit
from facetex.head.tables import landmark_table
from facetex.imaging.resample import blurred, degrade, shrink

FINE = 4
"""Shapes are drawn this many times too large, for smooth edges."""
TOUCHED = 0.1
"""A pixel counts as covered from this share of its area on."""
FRAME_COLOURS = (0.05, 0.05, 0.06), (0.2, 0.1, 0.05), (0.45, 0.06, 0.08), (0.08, 0.12, 0.35)
CLOTH_COLOURS = (0.55, 0.75, 0.88), (0.92, 0.92, 0.93), (0.08, 0.08, 0.09), (0.45, 0.7, 0.6)


class Sketch:
    """A stencil over a photo, drawn in the head's own centimetres."""

    def __init__(self, image: np.ndarray, fit: Fit, seed: int) -> None:
        self.image, self.fit, self.random = image, fit, np.random.default_rng(seed)
        self.marks = landmark_table(fit.model, 68).points @ fit.vertices
        self.stencil = np.zeros(np.multiply(image.shape[:2], FINE), np.uint8)

    def line(self, points: np.ndarray | list, thickness: float) -> None:
        """A stroke through ``(n, 3)`` points."""
        width = max(1, round(thickness * self.fit.camera.scale * FINE))
        cv2.polylines(self.stencil, [self._projected(points)], False, (1,), width)

    def area(self, points: np.ndarray | list) -> None:
        """A filled outline."""
        cv2.fillPoly(self.stencil, [self._projected(points)], (1,))

    def pattern(self, size: float) -> np.ndarray:
        """Smooth noise ``(H, W, 1)`` of unit deviation, with a grain of ``size`` centimetres."""
        noise = self.random.standard_normal(self.image.shape[:2])
        noise = blurred(noise, size * self.fit.camera.scale)
        return noise[..., None] / noise.std()

    def _projected(self, points: np.ndarray | list) -> np.ndarray:
        return np.rint(self.fit.camera.scaled(FINE).project(np.array(points))[:, :2]).astype("i4")


def _glasses(sketch: Sketch, dark: bool = False) -> np.ndarray:
    uniform, marks = sketch.random.uniform, sketch.marks
    width, height, thickness = uniform(2.2, 2.6), uniform(1.5, 2.1), uniform(0.15, 0.45)
    turn = np.linspace(0, 2 * np.pi, 65)
    ring = np.array([np.cos(turn), np.sin(turn), 0 * turn]).T
    ring = np.sign(ring) * np.abs(ring) ** uniform(0.5, 1) * (width, height, 0)
    level, front = marks[36:48, 1].mean() - uniform(0, 0.5), marks[27, 2] + uniform(0.5, 0.9)
    gap, rise = uniform(0.7, 1.0), uniform(0.2, 0.5) * height
    for side, ear in ((-1, marks[0]), (1, marks[16])):
        rim = ring + np.array([side * (gap + width), level, front])
        beside = rim[np.abs(rim[:, 1] - level - rise) < 0.25]
        inner, hinge = (beside[pick(side * beside[:, 0])] for pick in (np.argmin, np.argmax))
        sketch.line(rim, thickness)
        sketch.line([inner, (0, level + rise + 0.15, front)], thickness)
        if side * sketch.fit.camera.side > -0.1:
            sketch.line([hinge, hinge + np.array([side * 0.6, 0, -0.4]), ear], thickness)
        if dark:
            sketch.area(rim)
    colour = FRAME_COLOURS[0 if dark else sketch.random.integers(len(FRAME_COLOURS))]
    return colour + 0.02 * sketch.pattern(0.5)


def _mask(sketch: Sketch) -> np.ndarray:
    marks = sketch.marks
    top = marks[28] + (marks[29] - marks[28]) * sketch.random.uniform(0, 1)
    hem = marks[2:15] * (1.02, 1, 1) - (0, 0.4, 0)
    sketch.area(
        [*hem, (top + marks[14]) / 2 + (0, 0.3, 1), top, (top + marks[2]) / 2 + (0, 0.3, 1)]
    )
    rows = np.arange(len(sketch.image))[:, None, None] / sketch.fit.camera.scale
    pleats = 0.12 * ((rows / 1.6 + 0.1 * sketch.pattern(2)) % 1)
    colour = CLOTH_COLOURS[sketch.random.integers(len(CLOTH_COLOURS))]
    return colour * (1 - pleats + 0.04 * sketch.pattern(1.5))


def _box(sketch: Sketch) -> np.ndarray:
    random, marks = sketch.random, sketch.marks
    centre = marks[random.choice([37, 44, 30, 62])] + (*random.uniform(-0.8, 0.8, 2), 0)
    middle = sketch.fit.camera.scaled(FINE).project(centre[None])[0, :2]
    half = random.uniform(1.8, 2.8, 2) * sketch.fit.camera.scale * FINE
    (left, top), (right, bottom) = np.array([middle - half, middle + half]).astype(int).clip(0)
    sketch.stencil[top:bottom, left:right] = 1
    return random.uniform(0.1, 0.9, 3) + random.choice([0, 0.15]) * sketch.pattern(0.15)


def _hand(sketch: Sketch) -> np.ndarray:
    random, marks = sketch.random, sketch.marks
    side, slope = random.choice([-1, 1]), random.uniform(0.2, 0.7)
    along = np.array([side * np.cos(slope), -np.sin(slope), 0])
    across = np.array([side * np.sin(slope), np.cos(slope), 0])
    for finger, length in enumerate((1.5, 2.5, 2, 0.5)):
        middle = marks[51] + (0, 0, 2) - 1.75 * finger * across
        sketch.line([middle - length * along, middle + 16 * along], 1.8)
    depth = cv2.distanceTransform(sketch.stencil, cv2.DIST_L2, 5) / FINE / sketch.fit.camera.scale
    shade = 0.6 + 0.4 * np.tanh(3 * shrink(depth, FINE))[..., None]
    x, y = sketch.fit.camera.project(marks[28:30]).mean(axis=0)[:2].astype(int)
    skin = np.median(sketch.image[y - 3 : y + 4, x - 30 : x + 30].reshape(-1, 3), axis=0)
    return skin * random.uniform(1, 1.2) * (shade + 0.02 * sketch.pattern(0.3))


def _cutout(sketch: Sketch) -> np.ndarray:
    """A horse's silhouette, cut from a photo of a motorcycle."""
    random, horse = sketch.random, (~data.horse()).astype(np.uint8)
    zoom = random.uniform(8, 12) * sketch.fit.camera.scale * FINE / horse.shape[1]
    place = cv2.getRotationMatrix2D((0, 0), random.uniform(0, 360), zoom)
    centre = sketch.fit.camera.scaled(FINE).project(sketch.marks[[random.integers(27, 68)]])[0, :2]
    place[:, 2] = centre - place[:, :2] @ horse.shape[::-1] / 2
    sketch.stencil[:] = cv2.warpAffine(horse, place, sketch.stencil.shape[::-1])
    photo = np.roll(data.stereo_motorcycle()[0], random.integers(400, size=2), (0, 1))
    return cv2.resize(photo, sketch.image.shape[1::-1], interpolation=cv2.INTER_AREA) / 255


def _waves(sketch: Sketch, count: int, length: float, thickness: float) -> None:
    """Sine waves through some of the features."""
    random, along = sketch.random, np.linspace(-0.5, 0.5, 50)
    for centre in sketch.marks[random.integers(17, 68, count)]:
        wave = length * along + 1j * random.uniform(0, 0.8) * np.sin(random.uniform(2, 9) * along)
        wave *= np.exp(1j * random.uniform(0, np.pi))
        sketch.line(centre + np.column_stack([wave.real, wave.imag, 0 * along]), thickness)


def _paint(sketch: Sketch) -> np.ndarray:
    _waves(sketch, 2, 8, sketch.random.uniform(0.8, 1.6))
    colours = (0.97, 0.97, 0.95), *FRAME_COLOURS, *CLOTH_COLOURS
    return colours[sketch.random.integers(len(colours))] + 0.02 * sketch.pattern(0.1)


def _scratches(sketch: Sketch) -> np.ndarray:
    """Lines 3 px wide on a face of 192."""
    _waves(sketch, 4, 13, sketch.fit.model.width / 64)
    return sketch.random.choice([0.08, 0.85, 0.95]) + 0.04 * sketch.pattern(0.2)


KINDS: dict[str, Callable[[Sketch], np.ndarray]] = {
    "glasses": _glasses,
    "sunglasses": partial(_glasses, dark=True),
    "mask": _mask,
    "box": _box,
    "hand": _hand,
    "cutout": _cutout,
    "paint": _paint,
    "scratches": _scratches,
}
"""Each kind draws its stencil, and returns the colours that show through it."""


def occluded(
    image: np.ndarray, fit: Fit, kind: str, *, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """An 8-bit photo with one of `KINDS` on the face, of random form; and the pixels it covers."""
    if kind not in KINDS:
        raise InputError(f"occlusion must be one of {', '.join(KINDS)}, not {kind!r}")
    sketch = Sketch(image, fit, seed)
    colours, cover = KINDS[kind](sketch), shrink(sketch.stencil, FINE)
    covered = cover > TOUCHED
    return degrade(image + (cover * covered)[..., None] * (colours.clip(0, 1) - image)), covered
