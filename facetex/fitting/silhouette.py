"""Find the head's outline in a photo, along short lines that cross the fit's own outline."""

from dataclasses import dataclass

import cv2
import numpy as np

from facetex.fitting.correspondences import Correspondences, LabCrop
from facetex.head import regions
from facetex.head.fit import Fit
from facetex.head.ibug import Landmark
from facetex.imaging.raster import Raster
from facetex.imaging.resample import blurred

SPACING, STEP = 0.3, 0.08
"""Centimetres between the lines, and between the colours read along each."""
STRETCH = 2
"""The neck, and the ears from the front, are looked for this many times as far away."""
SKIN_TOLERANCE = np.array([11, 5, 5], np.float32)
BACKGROUND_TOLERANCE = np.array([6, 3, 3], np.float32)
SHADOW = np.array([0.6, 0.85, 0.85], np.float32)


@dataclass(frozen=True, eq=False)
class Outline:
    """The ``matches`` where the outline is clear, and how every line across the face fared.

    ``offsets`` are centimetres from the fit outward to the edge; NaN where no edge is clear.
    ``nose`` marks those that are level with the nose.
    """

    matches: Correspondences
    offsets: np.ndarray
    nose: np.ndarray


def find_outline(
    canvas: LabCrop, fit: Fit, raster: Raster, reach: float, *, face: bool = True
) -> Outline:
    """Look ``reach`` centimetres to each side of a fit's outline for where the skin ends.

    An edge is clear if the colours before it are the face's, and those after it are not. Hair over
    the outline or a skin-coloured background therefore gives no match, not a wrong one.
    Without ``face``, only the ears and the neck are matched.
    """
    model, scale = fit.model, fit.camera.scale
    pixels, outward, vertices = _lines(fit, raster)
    run = round(max(0.4, 1.2 * canvas.grain) / STEP)
    half = round(reach / STEP) + run
    along = np.arange(-half, half + 1) * STEP
    kept = face | ~model.face[vertices]
    pixels, outward, vertices = pixels[kept], outward[kept], vertices[kept]
    offsets, clarity = np.zeros((2, len(pixels)))
    throat = (model.rest[vertices, 1:] < model.anchors[Landmark.RIGHT_OF_CHIN, 1:] + (0.5, -1)).all(
        axis=1
    )
    stretch = np.where(throat | regions.neck(model)[vertices] | (not face), STRETCH, 1)
    if len(pixels):
        steps = outward * stretch[:, None] * scale
        colours = canvas.at(pixels[:, None] + steps[:, None] * along[:, None])
        bearded = model.face[vertices] & (
            model.rest[vertices, 1] < model.anchors[Landmark.NOSE_TIP, 1]
        )
        skin = _skin_likeness(colours[..., :3], _skin_colours(canvas, fit, raster), bearded)
        offsets, clarity = _edges(colours, skin, run)
        offsets *= stretch

    clear, on_face = clarity > 0.05, model.face[vertices]
    x, y = pixels[clear].T
    # The last covered pixel's centre lies half a pixel inside the true outline.
    targets = pixels + outward * (offsets * scale - 0.45)[:, None]
    spread = np.where(regions.neck(model)[vertices], 0.9, np.where(on_face, 0.2, 0.35))
    error = np.hypot(np.where(on_face, 0.05, 0.08), 0.5 * canvas.grain)
    matches = Correspondences(
        model,
        raster.matrix(len(model.rest), y * raster.mask.shape[1] + x),
        canvas.in_photo(targets[clear]),
        outward[clear],
        spread[clear] / clarity[clear] ** 0.5,
        error[clear] / clarity[clear],
    )
    height = model.rest[vertices, 1]
    front = on_face & (height < model.anchors[Landmark.LEFT_BROW, 1])
    nose = (height < model.anchors[Landmark.NOSE_BRIDGE, 1]) & (
        height > model.anchors[Landmark.NOSE_BASE, 1]
    )
    return Outline(matches, np.where(clear, offsets - 0.45 / scale, np.nan)[front], nose[front])


def _lines(fit: Fit, raster: Raster) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Evenly spaced pixels on the outline, the outward direction and the vertex at each."""
    model, mask = fit.model, raster.mask.view(np.uint8)
    contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    ring = max(contours, key=len, default=np.zeros((0, 1, 2), int))[:, 0]
    places = np.arange(0, len(ring), SPACING * fit.camera.scale).astype(int)
    x, y = ring[places].T
    vertices = raster.triangles[raster.triangle[y, x], 0]
    soft = blurred(mask.astype(np.float32), 0.2 * fit.camera.scale)
    outward = -np.stack([cv2.Sobel(soft, -1, *order)[y, x] for order in ((1, 0), (0, 1))], axis=1)
    outward /= np.maximum(np.linalg.norm(outward, axis=1, keepdims=True), 1e-9)

    height, ears = model.rest[vertices, 1], regions.ear_distance(model)[vertices] < 1.2
    below_hair = height < model.anchors[Landmark.LEFT_BROW, 1] + np.where(
        model.face[vertices], 2.5, -3 * ~ears
    )
    above_collar = height > model.anchors[Landmark.CHIN, 1] - 3.5
    kept = below_hair & above_collar & (regions.rim_distance(model)[vertices] > 0.6)
    return ring[places[kept]], outward[kept], vertices[kept]


def _skin_colours(canvas: LabCrop, fit: Fit, raster: Raster) -> np.ndarray:
    """Colours from well inside the face, and the same in shadow."""
    model = fit.model
    inside = cv2.distanceTransform(raster.mask.view(np.uint8), cv2.DIST_L2, 3)[::3, ::3]
    corners = raster.triangles[raster.triangle[::3, ::3], 0]
    y = model.rest[corners, 1]
    cheeks = (
        model.face[corners]
        & (y < model.anchors[Landmark.RIGHT_LOWER_LID, 1] - 0.7)
        & (y > model.anchors[Landmark.LOWER_LIP, 1])
    )
    colours = canvas.lab[::3, ::3][cheeks & (inside > 1.5 * fit.camera.scale)]
    colours = colours[colours[:, 3] > 0.5, :3]
    colours = colours[:: len(colours) // 64 + 1]
    return np.concatenate([colours, colours[::2] * SHADOW])


def _skin_likeness(colours: np.ndarray, skin: np.ndarray, bearded: np.ndarray) -> np.ndarray:
    """From -1 to 1, whether each colour is rather the face's than that at its line's outer end."""
    a, b = (colours / SKIN_TOLERANCE).reshape(-1, 3), skin / SKIN_TOLERANCE
    squared = (a * a).sum(axis=1)[:, None] - 2 * a @ b.T + (b * b).sum(axis=1)
    near = np.exp(-0.5 * np.minimum(squared, 40)).sum(axis=1).reshape(colours.shape[:2])
    face = np.minimum(5 * near / max(len(skin), 1), 1)
    face = np.maximum(face, 0.6 * bearded[:, None] * _likeness(colours, 0, SKIN_TOLERANCE))
    background = 2 * _likeness(colours, -1, BACKGROUND_TOLERANCE) + 0.08
    return (face - background) / (face + background)


def _likeness(colours: np.ndarray, end: int, tolerance: np.ndarray) -> np.ndarray:
    """How like each colour is to one end of its own line or of a line near it."""
    lines = (np.arange(len(colours))[:, None] + (-2, 0, 2)).clip(0, len(colours) - 1)
    differences = (colours[:, :, None] - colours[lines, end][:, None]) / tolerance
    return np.exp(-0.5 * np.einsum("lsnc,lsnc->lsn", differences, differences).min(axis=2))


def _edges(colours: np.ndarray, skin: np.ndarray, run: int) -> tuple[np.ndarray, np.ndarray]:
    """Each line's best edge from its middle, and from 0 to 1 how clear that is."""
    means = np.lib.stride_tricks.sliding_window_view(skin, run, axis=1).mean(axis=2)
    before, after = means[:, : -run - 1], means[:, run + 1 :]
    change = np.linalg.norm(np.gradient(colours[..., :3], axis=1) * (1, 2, 2), axis=2)[:, run:-run]
    change /= change.max(axis=1, keepdims=True) + 0.5
    offsets = (np.arange(before.shape[1]) - before.shape[1] // 2) * STEP
    best = (before - after + 1.2 * change - 0.4 * (offsets / offsets[-1]) ** 2).argmax(axis=1)
    lines = np.arange(len(best))
    clarity = np.clip(2 * before[lines, best], 0, 1) * np.clip(-2 * after[lines, best], 0, 1)
    found = (best > 0) & (best < len(offsets) - 1) & (colours[..., 3].min(axis=1) > 0.5)
    return offsets[best], clarity * found
