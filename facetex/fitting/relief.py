"""Template matching: find an ear, an eye, a nostril or the mouth by its light and shade.

The template is the model's own: dark in its hollows, and at the eyes, the brows and the lips.
"""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
import scipy

from facetex.fitting.correspondences import Correspondences, LabCrop
from facetex.head import ibug, regions
from facetex.head.fit import Fit
from facetex.head.ibug import Landmark
from facetex.head.model import HeadModel
from facetex.imaging.raster import Raster
from facetex.imaging.resample import blurred
from facetex.mesh.stitch import smoothed

LEAST_SCORE = 0.25
COARSEST_GRAIN = 0.7


@dataclass(frozen=True)
class Part:
    """What lies within ``radius`` centimetres of some landmarks, or else the ear."""

    landmarks: tuple[int, ...]
    radius: float
    spread: float


EAR = Part((), 3.4, 0.3)
FEATURES = (
    Part(tuple(ibug.LEFT_EYE[1:-1]), 2.0, 0.15),
    Part((Landmark.LEFT_NOSTRIL,), 1.2, 0.25),
    Part((Landmark.LEFT_MOUTH_CORNER, ibug.LEFT_LIP_LINE[1]), 1.4, 0.2),
)


@lru_cache(maxsize=4)
def relief(model: HeadModel) -> np.ndarray:
    """Per vertex, the logarithm of how bright any face is there."""
    vertices, edge = model.mesh.vertices, (52_000 / len(model.rest)) ** 0.5
    sunk = smoothed(model.mesh, vertices, round(30 / edge**2)) - vertices
    shade = -np.tanh(5 * (sunk * model.normals).sum(axis=1)) * 0.6
    for line, width, depth in (
        (ibug.LEFT_EYE[:4], 0.3, 0.9),
        (ibug.LEFT_LIDS, 0.3, 0.5),
        (ibug.LEFT_BROW, 0.45, 0.5),
        (ibug.LEFT_LIP_LINE, 0.2, 0.6),
    ):
        ends = model.anchors[list(line)]
        stroke = scipy.spatial.KDTree(np.linspace(ends[:-1], ends[1:], 6).reshape(-1, 3))
        distance = stroke.query(model.rest, distance_upper_bound=1.5)[0]
        shade -= depth * np.exp(-((np.minimum(distance, distance[model.mirror]) / width) ** 2))
    return shade.astype(np.float32)


def find_parts(
    canvas: LabCrop, fit: Fit, raster: Raster, parts: tuple[Part, ...], reach: float
) -> list[Correspondences]:
    """Match these parts on the side toward the camera, up to ``reach`` centimetres from the fit."""
    if canvas.grain > COARSEST_GRAIN:
        return []
    model, scale = fit.model, fit.camera.scale
    drawn, room = _drawing(fit, raster), round(reach * scale)
    found = []
    for part in parts:
        window = _window(fit, raster, part)
        if window.sum() < scale**2:
            continue
        box = np.array(cv2.boundingRect((window > 0).view(np.uint8)))
        corner, size = box[:2] - round(0.4 * scale), box[2:] + 2 * round(0.4 * scale)
        lab = _cut(canvas.lab, corner - room, size + 2 * room)
        seen = _pattern(np.log(lab[..., 0] + 10), scale) * (lab[..., 3:] > 0.5)
        template = _template(_pattern(_cut(drawn, corner, size), scale), _cut(window, corner, size))
        score, warp = _best_place(seen, template, part is EAR)
        if score < LEAST_SCORE:
            continue
        ys, xs = np.nonzero((window > 0.7 * window.max()) & raster.mask)
        picks = np.linspace(0, len(ys) - 1, 12 if part is EAR else 5).astype(int)[1:-1]
        x, y = xs[picks], ys[picks]
        points = raster.matrix(len(model.rest), y * raster.mask.shape[1] + x)
        targets = (np.stack([x, y], axis=1) - corner) @ warp[:, :2].T + warp[:, 2] + corner - room
        error = np.hypot(0.1, 0.5 * canvas.grain)
        found.append(
            Correspondences.pinned(model, points, canvas.in_photo(targets), part.spread, error)
        )
    return found


def _drawing(fit: Fit, raster: Raster) -> np.ndarray:
    """The logarithm of the head's brightness when it is lit from the camera."""
    facing = fit.camera.facing(fit.model.normals).clip(0)
    return np.where(raster.mask, raster.paint(0.5 * (facing - 1) + 0.4 * relief(fit.model)), -0.3)


def _window(fit: Fit, raster: Raster, part: Part) -> np.ndarray:
    """How much each pixel belongs to the part."""
    model, side = fit.model, np.sign(fit.camera.side)
    if part is EAR:
        ear = np.clip(6 * (1.12 - regions.ear_distance(model)), 0, 1) * (
            side * model.rest[:, 0] > 0
        )
        return cv2.dilate(raster.paint(ear), np.ones((5, 5), np.uint8))
    centre = (model.anchors[list(part.landmarks)].mean(axis=0) * (side, 1, 1)).astype(np.float32)
    distance = np.sqrt(np.square(model.rest - centre) @ np.ones(3, np.float32)) / part.radius
    inner = cv2.distanceTransform(raster.mask.view(np.uint8), cv2.DIST_L2, 3) / fit.camera.scale
    return raster.paint(np.clip(3 - 3 * distance, 0, 1)) * np.clip(inner / 0.3 - 1, 0, 1)


def _cut(image: np.ndarray, corner: np.ndarray, size: np.ndarray) -> np.ndarray:
    x, y = (start + np.arange(length) for start, length in zip(corner, size, strict=True))
    return image.take(y, axis=0, mode="clip").take(x, axis=1, mode="clip").astype(np.float32)


def _pattern(brightness: np.ndarray, scale: float) -> np.ndarray:
    """Channels that hardly depend on skin tone or light: the structure tensor's angle, ridges."""
    fine = blurred(brightness, 0.09 * scale)
    dx, dy = (cv2.Sobel(fine, -1, *order, scale=scale / 8) for order in ((1, 0), (0, 1)))
    energy = dx * dx + dy * dy
    energy += blurred(energy, 0.6 * scale) + 0.01
    edges = blurred(np.dstack([dx * dx - dy * dy, 2 * dx * dy]) / energy[..., None], 0.17 * scale)
    lines = fine - blurred(brightness, 0.3 * scale)
    lines = np.tanh(lines / (np.sqrt(blurred(lines**2, 0.8 * scale)) + 0.01))
    return np.dstack([edges, blurred(lines, 0.1 * scale)])


def _template(pattern: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The pattern with zero mean and a fixed strength in each channel, under its window."""
    share = weights[..., None] / weights.sum()
    pattern = pattern - (share * pattern).sum(axis=(0, 1))
    power = (share * pattern**2).sum(axis=(0, 1))
    power[:2] = power[:2].sum()
    return (share * pattern * (2, 2, 1) / np.sqrt(power + 1e-9)).astype(np.float32)


def _best_place(seen: np.ndarray, template: np.ndarray, turning: bool) -> tuple[float, np.ndarray]:
    """The best correlation, and the affine map of the template that gives it."""
    size, room = template.shape[1::-1], (len(seen) - len(template)) // 2
    distance = np.hypot(*np.mgrid[-room : room + 1, -room : room + 1]) / room

    def tried(tilt: float, zoom: float) -> tuple[float, np.ndarray]:
        warp = cv2.getRotationMatrix2D(((size[0] - 1) / 2, (size[1] - 1) / 2), tilt, zoom)
        turned = cv2.warpAffine(template, warp, size) / np.float32(zoom**2)
        scores = cv2.matchTemplate(seen, turned, cv2.TM_CCORR) - 0.12 * distance**2
        _, score, _, (x, y) = cv2.minMaxLoc(scores)
        warp[:, 2] += x, y
        return (score - 0.001 * abs(tilt)) * (distance[y, x] < 1), warp

    if not turning:
        return tried(0, 1)
    sized = {zoom: tried(0, zoom) for zoom in (1, 0.9, 1.1)}
    zoom = max(sized, key=lambda zoom: sized[zoom][0])
    return max([sized[zoom], tried(-8, zoom), tried(8, zoom)], key=lambda found: found[0])
