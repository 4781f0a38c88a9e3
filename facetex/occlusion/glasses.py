"""Find a pair of glasses: two rims that mirror each other, a bridge between them, and the arms.

Wrinkles are thin lines too, but they do not close around both eyes and cross the nose.
"""

from functools import cache
from itertools import product

import cv2
import numpy as np

from facetex.imaging.inpaint import inpaint
from facetex.imaging.masks import around, closed, dilate, joined
from facetex.imaging.resample import blurred
from facetex.occlusion.lines import Line, along, ridges
from facetex.occlusion.misfit import Misfit, tones

POINTS = 64
WIDEST = 0.45
"""Centimetres from the middle of a frame to its edge, at most."""
WEIGHTS = np.array([1.0, 0.6, 1.0], np.float32)
BRIDGE, BRIDGE_AND_RIM, ARM = 0.42, 0.78, 0.35
"""The support that these parts need, from 0 to 1. Wrinkles give a line about 0.3."""


def find_glasses(misfit: Misfit, covers: np.ndarray) -> np.ndarray:
    """The pixels of a frame, with its shadows, pads and reflections; none if there is no frame.

    If the ``covers`` that were found hide both eyes, they are its lenses.
    """
    shape, scale, frame = covers.shape, misfit.scale, Frame(misfit, covers)
    if dark := (misfit.eyes & covers).sum() > 0.75 * misfit.eyes.sum():
        edge = covers & ~dilate(covers, -0.2 * scale - 1)
        outline = blurred(edge.astype(np.float32), 0.1 * scale)
        rims = frame.rims(np.broadcast_to(outline, frame.support.shape))
    else:
        rims = frame.rims(frame.support)
    bridge, clearest = frame.bridge(rims), 1 if dark else max(rim.strength for rim in rims)
    if bridge.strength < max(BRIDGE, BRIDGE_AND_RIM - clearest):
        return np.zeros(shape, bool)
    lines, rims = [bridge, *frame.arms(rims)], [] if dark else rims
    wire = np.any([line.stroke(shape) for line in (*lines, *rims)], axis=0)
    lenses = np.any([covers, *(rim.stroke(shape, solid=True) for rim in rims)], axis=0)
    eyes, near = dilate(frame.eyes, 0.35 * scale), dilate(wire, WIDEST * scale)
    # Faint frames cannot be measured, and come with shadows and refraction: they get more room.
    faint = np.interp(clearest, (0.55, 0.68), (1, 0))
    seen, expected = misfit.tones * WEIGHTS, tones(misfit.expected) * WEIGHTS
    beside = np.linalg.norm(seen - _bare(misfit, seen, expected, near | covers), axis=2)
    inside = lenses & ~covers & misfit.face & ~eyes
    error = misfit.error - misfit.mean(misfit.error, misfit.face & ~near & ~lenses, 1.5)
    glare = inside & (error[..., 0] > 0) & (np.linalg.norm(error * (0.25, 0.4, 1), axis=2) > 0.11)
    peak = cv2.dilate(beside * dilate(wire, 1), np.ones((2 * round(WIDEST * scale) + 1,) * 2))
    differs = near & (beside > np.maximum(2 * frame.grain, 0.25 * peak))
    differs &= ~(eyes | frame.brows) | dilate(wire, 0.2 * scale)
    core = joined(differs | wire, wire) | dilate(wire, 0.09 * scale)
    fringe = dilate(core, 1.5) & (beside > frame.grain)
    margin = dilate(core | glare, 0.16 * faint * scale) | dilate(wire, 0.3 * faint * scale)
    margin &= ~dilate(frame.eyes, 0.25 * scale) & ~frame.brows
    return closed(core | fringe | margin, 0.12 * scale)


def _bare(misfit: Misfit, seen: np.ndarray, expected: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """What would show in the hole with no frame: the model's tones, blended into the photo's."""
    expected = inpaint(expected, ~misfit.face)
    return expected + inpaint(seen - expected, hole)


class Frame:
    """The surface in which glasses lie, just before the eyes, and the photo's lines on it."""

    def __init__(self, misfit: Misfit, covers: np.ndarray) -> None:
        self.misfit, marks, scale = misfit, misfit.marks, misfit.scale
        self.origin = np.array([marks[27, 0], marks[36:48, 1].mean(), marks[27, 2] + 0.6])
        self.eyes, arches = misfit.eyes, (range(17, 22), range(22, 27))
        self.brows = dilate(np.any([misfit.polygon(arch) for arch in arches], axis=0), 0.25 * scale)
        height = misfit.place[..., 1] - misfit.view.fit.model.anchors[36, 1]
        zone = misfit.face & (np.abs(height + 0.5) < 3.5)
        window = around(zone, round(2.5 * scale))
        seen, expected = (
            ridges(image[window] * WEIGHTS, scale)
            for image in (misfit.tones, tones(inpaint(misfit.expected, ~misfit.head)))
        )
        near = np.ones((2 * round(0.15 * scale) + 1,) * 2, np.uint8)
        expected = np.array([cv2.dilate(each, near) for each in expected])
        self.grain = 0.015 + np.quantile(seen[:, zone[window]], 0.75) if zone.any() else 1
        self.support = np.zeros((len(seen), *zone.shape), np.float32)
        self.support[:, *window] = seen / (seen + 3 * self.grain + 2 * expected)
        self.support *= misfit.view.usable & ~covers
        lids = dilate(self.eyes, 0.3 * scale)
        self.support[:, lids] = np.maximum(2 * self.support[:, lids] - 1, 0)
        self.support[:, self.brows] **= 1.5

    def project(self, points: np.ndarray) -> np.ndarray:
        """Complex points, in centimetres from the bridge, as complex points in the image."""
        depth = -0.012 * points.real**2
        places = np.stack([points.real, points.imag, depth], axis=-1) + self.origin
        x, y, _ = self.misfit.view.fit.camera.project(places.reshape(-1, 3).astype("f4")).T
        return (x + 1j * y).reshape(points.shape)

    def score(self, curves: np.ndarray, maps: np.ndarray) -> np.ndarray:
        """The mean support of each of many curves in the image."""
        return along(maps, curves, np.gradient(curves, axis=-1)).mean(axis=-1)

    def rims(self, support: np.ndarray) -> list[Line]:
        """The best pair of rims, image-left first. Each runs from its top, outward."""
        scale, shapes = self.misfit.scale, _lens_shapes()
        near = np.ones((2 * round(0.12 * scale) + 1,) * 2, np.uint8)
        maps = np.array([cv2.dilate(each, near) for each in support])
        pairs = np.stack([-shapes.conj(), shapes], axis=1)
        coarse = self.project(pairs[..., :-1:2])
        # Frames stand off the face by more or less, and sit askew.
        step = np.diff(self.project(np.array([0, 1 + 0j])))[0]
        shifts = step * np.array([-0.6, -0.3, 0, 0.3, 0.6])
        scores = np.array([self.score(coarse + shift, maps).mean(axis=1) for shift in shifts])
        best = np.unravel_index(np.argsort(-scores, axis=None)[:40:4], scores.shape)
        trials = [
            [Line.traced(support, rim + shifts[i], 0.45 * scale) for rim in self.project(pairs[j])]
            for i, j in zip(*best, strict=True)
        ]
        return max(trials, key=lambda pair: sum(rim.strength for rim in pair))

    def bridge(self, rims: list[Line]) -> Line:
        """The best arch from rim to rim."""
        inner = np.arange(POINTS * 11 // 16, POINTS * 15 // 16)
        ends = [(i, j) for i in inner for j in inner if abs(i - j) <= 2]
        left, right = (
            rim.points[i][:, None, None] for rim, i in zip(rims, np.transpose(ends), strict=True)
        )
        share, rise = np.linspace(0, 1, 14), np.linspace(0, 0.6, 5)[:, None]
        arches = left + (right - left) * (share - 1j * rise * share * (1 - share) * 2)
        return self._best(arches.reshape(-1, len(share)))

    def arms(self, rims: list[Line]) -> list[Line]:
        """Those of the two arms that show."""
        turn, ears = self.misfit.view.fit.camera.side, self.misfit.marks[[0, 16]]
        sides = zip(rims, ears, (-turn, turn), strict=True)
        arms = [self._arm(rim, ear) for rim, ear, toward in sides if toward > -0.35]
        return [arm for arm in arms if arm.strength > ARM]

    def _arm(self, rim: Line, ear: np.ndarray) -> Line:
        """The best path from the outer side of a rim, by a hinge, to about the top of the ear."""
        ends = ear + np.array(
            [(0.3 * np.sign(ear[0]), y, z) for y in np.arange(-1, 2.1, 0.25) for z in (-2, 0)]
        )
        x, y, _ = self.misfit.view.fit.camera.project(ends).T
        starts = rim.points[POINTS // 10 : POINTS * 3 // 10, None, None, None]
        outward = np.diff(self.project(np.array([0, np.sign(ear[0]) + 0j])))[0]
        hinges = starts + outward * np.array([0.1, 0.6, 1.1])[:, None, None]
        legs = hinges + ((x + 1j * y)[:, None] - hinges) * np.linspace(0, 1, 16)
        first = starts + (hinges - starts) * np.linspace(0, 1, 3, endpoint=False)
        paths = np.concatenate([np.broadcast_to(first, (*legs.shape[:-1], 3)), legs], axis=-1)
        return self._best(paths.reshape(-1, paths.shape[-1]))

    def _best(self, curves: np.ndarray) -> Line:
        guess = curves[self.score(curves, self.support).argmax()]
        return Line.traced(self.support, guess, 0.25 * self.misfit.scale)


@cache
def _lens_shapes() -> np.ndarray:
    """Outlines of the lens at positive x, from round to square, as complex centimetres."""
    turn = np.linspace(0, 2 * np.pi, POINTS + 1)
    ring = np.sin(turn) + 1j * np.cos(turn)
    shapes = []
    for power, taper in product((2, 3, 4.5), (0, 0.15)):
        unit = ring / (np.abs(ring.real) ** power + np.abs(ring.imag) ** power) ** (1 / power)
        x, y = (unit.real + 1) / 2, (unit.imag + 1) / 2
        x = x + taper * (1 - y) * (0.6 - x) * 2
        sizes = (
            (0.5, 0.85, 1.2),
            np.arange(5, 6.9, 0.35),
            np.arange(0.6, 2.5, 0.35),
            np.arange(-3.3, -1.1, 0.35),
        )
        shapes += [
            inner + (outer - inner) * x + 1j * (bottom + (top - bottom) * y)
            for inner, outer, top, bottom in product(*sizes)
            if 0.42 < (top - bottom) / (outer - inner) < 1.05
        ]
    return np.array(shapes, np.complex64)
