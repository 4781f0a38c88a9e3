"""Find what covers a face, without being told.

Beards, glasses and teeth also differ from what the model expects, and must stay. So differing only
proposes a region; it counts as damage if the image also jumps along nearly all of its outline, or
is blank where a face has features.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy import ndimage

from facetex.imaging.masks import around, closed, dilate, opened

SMALLEST = 14
"""The side of the smallest cover that is looked for, in pixels of the reference frame."""
RECTANGLE_JUMP, OUTLINE_JUMP = 0.4, 0.95
"""The least jump, as a logarithm, along a rectangle's sides and along any other outline."""
BLANK = 5
"""How many times less than the model's face a blank region varies."""
GRAIN = 1.5 / 255
MOST_RECTANGLES, LINES, JPEG_BLOCK = 8, 32, 8
_SQUARE = np.ones((3, 3), np.uint8)


def find_damage(
    image: np.ndarray, expected: np.ndarray, face: np.ndarray, zoom: float
) -> np.ndarray:
    """The covered pixels of an image ``(H, W, C)``, whose face is ``zoom`` times the reference's.

    ``expected`` is the model's prediction, which holds where ``face`` is true.
    """
    least = max(SMALLEST * zoom, 5)
    swing = _size(np.atleast_3d(cv2.morphologyEx(image, cv2.MORPH_GRADIENT, _SQUARE)))
    damage = _rectangles(image, face, least)
    for calm in (swing <= GRAIN / 3, swing <= 2 * GRAIN):
        for region in _regions(calm, face & ~damage, least):
            if _is_blank(image[region], expected[region]):
                damage |= dilate(region, 1.5)
    for cue in _cues(image, expected, swing, face):
        for region in _regions(cue, face, least):
            fresh = (region & ~dilate(damage, 2)).sum() > 0.1 * region.sum()
            if fresh and _outline_jump(image, region, damage) > OUTLINE_JUMP:
                damage |= region
    return damage


def _is_blank(colours: np.ndarray, expected: np.ndarray) -> bool:
    """Whether pixels lack the features that are expected, and not from being over- or underlit."""
    spread, wanted = _size(colours.std(axis=0)), _size(expected.std(axis=0))
    return bool(wanted > BLANK * (spread + GRAIN / 4) and 0.02 < colours.mean() < 0.98)


def _jumps(inside: np.ndarray, outside: np.ndarray, beyond: np.ndarray) -> np.ndarray:
    """How much larger the step across an edge is than the next step outward, as a logarithm."""
    across, along = (_size(a - b) + GRAIN for a, b in ((inside, outside), (outside, beyond)))
    return np.log(across / along).clip(-1, 2)


def _size(colours: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("...c,...c->...", colours, colours) / colours.shape[-1])


def _rectangles(image: np.ndarray, face: np.ndarray, least: float) -> np.ndarray:
    """Upright rectangles on the face whose four sides all jump, whatever they hold."""
    columns, rows = _sides(image, face), _sides(image.swapaxes(0, 1), face.T)
    found = np.zeros(face.shape, bool)
    for _ in range(MOST_RECTANGLES):
        score, (left, top, right, bottom) = _best_rectangle(columns, rows, face, round(least))
        if score < RECTANGLE_JUMP:
            break
        found[top:bottom, left:right] = True
        # Its sides are spent: they must not lend themselves to a neighbour.
        columns[:, top:bottom, max(left - 2, 0) : right + 3] = 0
        rows[:, left:right, max(top - 2, 0) : bottom + 3] = 0
    return found


def _best_rectangle(
    columns: np.ndarray, rows: np.ndarray, face: np.ndarray, least: int
) -> tuple[float, tuple[int, int, int, int]]:
    """The best score, and that rectangle's left, top, right and bottom."""
    columns, rows = (np.pad(j.cumsum(axis=1), ((0, 0), (1, 0), (0, 0))) for j in (columns, rows))
    left, right = _pairs(columns, face.max(axis=0), least)
    top, bottom = (lines[:, None] for lines in _pairs(rows, face.max(axis=1), least))
    if not len(left) * len(top):
        return 0, (0, 0, 0, 0)
    height, width = bottom - top, right - left
    means = [
        (j[bottom, x] - j[top, x]) / height for j, x in zip(columns, (left, right), strict=True)
    ]
    means += [(j[right, y] - j[left, y]) / width for j, y in zip(rows, (top, bottom), strict=True)]
    area = cv2.integral(face.astype(np.uint8))
    covered = area[bottom, right] - area[top, right] - area[bottom, left] + area[top, left]
    # The weakest side counts most. Chance sooner gives a short side, and the head's own outline
    # a large rectangle.
    scores = (np.mean(means, axis=0) + np.min(means, axis=0)) / 2
    scores -= max(0.55 * least, 6) / np.minimum(height, width) + 0.6 * height * width / face.sum()
    scores[covered < 0.5 * height * width] = 0
    i, j = np.unravel_index(scores.argmax(), scores.shape)
    return float(scores[i, j]), (left[j], top[i, 0], right[j], bottom[i, 0])


def _sides(image: np.ndarray, face: np.ndarray) -> np.ndarray:
    """The jumps along each line between columns, as a left and as a right side. ``(2, H, W+1)``."""
    step = [image[:, i : image.shape[1] - 5 + i] for i in range(6)]
    left = _jumps(step[4], step[2], step[0]) + _jumps(step[3], step[2], step[1])
    right = _jumps(step[1], step[3], step[5]) + _jumps(step[2], step[3], step[4])
    sides = np.pad([left, right], ((0, 0), (0, 0), (3, 3))) / 2
    for phase in range(JPEG_BLOCK):  # Compression makes every eighth line jump.
        lines = sides[..., phase:-1:JPEG_BLOCK]
        on_face = face[:, phase::JPEG_BLOCK]
        lines -= np.sum(lines * on_face) / max(2 * on_face.sum(), 1)
    return sides


def _pairs(sides: np.ndarray, spanned: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The lines with the best runs of jumps, paired as opposite sides at least so far apart."""
    runs = sides - 0.4 * np.arange(sides.shape[1])[:, None]
    best = (runs - np.minimum.accumulate(runs, axis=1)).max(axis=1)
    best *= ndimage.maximum_filter(np.r_[spanned, False], 4 * least)
    first, second = np.argsort(-best, axis=1, kind="stable")[:, :LINES]
    i, j = np.nonzero(second - first[:, None] >= least)
    return first[i], second[j]


def _cues(
    image: np.ndarray, expected: np.ndarray, swing: np.ndarray, face: np.ndarray
) -> list[np.ndarray]:
    """Where the image is blank, busier than a face, or more or less off in tint or level."""
    image, expected = image + 0.05, expected.clip(0) + 0.05
    miss = _size(np.log(image / expected))
    tint = _size(np.subtract(*(c / c.mean(axis=2, keepdims=True) for c in (image, expected))))
    usual = np.median(swing[face]) if face.any() else 0
    blank, busy = dilate(opened(swing <= usual / 4, 1.5), 1.5), dilate(swing > 3 * usual, -1.5)
    return [blank, busy, tint > 0.08, tint > 0.2, miss > 0.15, miss > 0.3, miss > 0.6]


def _regions(cue: np.ndarray, face: np.ndarray, least: float) -> Iterator[np.ndarray]:
    """The solid parts of a cue that lie mostly on the face, and are neither tiny nor most of it."""
    solid = closed(opened(closed(cue & face, 1.5), least / 4), least / 4).astype(np.uint8)
    for contour in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if 2 * max(least, SMALLEST) ** 2 < cv2.contourArea(contour) < 0.6 * face.sum():
            yield cv2.drawContours(np.zeros_like(solid), [contour], 0, (1,), cv2.FILLED) > 0


def _outline_jump(image: np.ndarray, region: np.ndarray, known: np.ndarray) -> float:
    """The jump that most of a region's outline reaches, away from ``known`` damage."""
    window = around(region, 8)
    image, region = image[window], region[window]
    distance, nearest = ndimage.distance_transform_edt(~region, return_indices=True)
    ring = (distance > 1.5) & (distance <= 2.5) & ~dilate(known[window], 4)
    if ring.sum() < SMALLEST:
        return 0.0
    start, limit = nearest[:, ring], np.array(region.shape)[:, None] - 1
    outward = (np.nonzero(ring) - start) / distance[ring]
    places = (np.rint(start + t * outward).astype(int).clip(0, limit) for t in (-1, 2, 5))
    return float(np.quantile(_jumps(*(image[tuple(place)] for place in places)), 0.3))
