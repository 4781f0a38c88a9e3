"""Training samples: a face is placed, lit, covered, degraded and masked, all from one seed."""

from typing import NamedTuple

import cv2
import numpy as np

from facetex.networks.canvas import FACE_WIDTH, POINTS, Canvas, Placement, encode
from facetex.training.covers import draw_covers
from facetex.training.degradations import log_uniform, photographed, relit, toned
from facetex.training.easel import Stock
from facetex.training.labels import (
    BEARD,
    CLASSES,
    FACE,
    random_hole,
    region,
    rim_rays,
    weak_labels,
)
from facetex.training.morphs import TrainingFace, morphed
from facetex.training.recipes import Odds


class Sample(NamedTuple):
    """The network's input, and each target with its weight."""

    cells: np.ndarray
    base: np.ndarray
    contrast: np.ndarray
    places: np.ndarray
    picture: np.ndarray
    picture_weight: np.ndarray
    importance: np.float32
    labels: np.ndarray
    label_weights: np.ndarray
    rays: np.ndarray
    ray_weights: np.ndarray
    points: np.ndarray
    point_weights: np.ndarray
    is_face: np.float32
    resolution: np.float32
    noise: np.float32


def draw_sample(
    face: TrainingFace,
    partner: TrainingFace | None,
    stock: Stock,
    canvas: Canvas,
    odds: Odds,
    rng: np.random.Generator,
) -> Sample:
    """One sample on this canvas."""
    zoomed = canvas.face_width > FACE_WIDTH
    is_face, large = not odds.no_face or rng.random() > odds.no_face, rng.random() < odds.large
    clean, points = _placed(face, partner, stock, canvas, is_face, rng)
    clean = scene = relit(clean, canvas, rng)
    labels, weights, zone = weak_labels(clean, points, face.tags)
    if not face.trusted:
        weights[..., FACE] = 0
    drawn = np.zeros(canvas.shape, np.float32)
    if rng.random() < (odds.cover[large] if is_face else 0.25):
        scene, covers = draw_covers(clean.copy(), points, stock, rng, eyewear=not zone.any())
        # Away from the face, nothing tells a cover from the backdrop.
        near = region(canvas.shape, points[:468:4], 0.2 * canvas.face_width)
        for kind, cover in covers.items():
            channel = CLASSES.index(kind)
            labels[..., channel] = np.maximum(labels[..., channel], cover)
            weights[..., channel] = np.where(cover > 0.1, near, weights[..., channel])
            drawn = np.maximum(drawn, cover)
        labels[..., FACE] *= 1 - drawn
        labels[..., BEARD] *= 1 - drawn
    if rng.random() < 0.06:  # A border, which is no cover.
        across, down = canvas.coordinates()
        beyond = ~_rectangle(across, down, rng)
        colour = rng.choice([np.zeros(3), np.ones(3), rng.random(3)])
        clean[beyond] = scene[beyond] = colour
        labels[beyond] = 0
    if rng.random() < (0.2 if large else 0.1):
        clean, scene = toned([clean, scene], rng)

    if large:
        width = min(log_uniform(rng, 0.5, 2) * canvas.face_width, canvas.face_width)
    else:
        least = canvas.face_width / 5
        width = log_uniform(rng, least, 90) if zoomed else np.exp(rng.triangular(1.65, 2.95, 3.95))
    photo = photographed(scene, canvas, width, rng)
    to_canvas = canvas.matrix(photo.head)
    known = np.ones(photo.image.shape[:2], bool)
    if rng.random() < 0.15:  # A tight crop.
        x, y = np.indices(known.shape)[::-1]
        z = (x + 1j * y - photo.head.centre) / photo.head.width
        known = _rectangle(z.real, z.imag, rng)
    weight = (0.25 + 0.75 * canvas.oval) * canvas.sample(
        known.astype("f4"), photo.head, cv2.INTER_LINEAR
    )
    weights *= weight[..., None] > 0.1
    importance = 1.0 if is_face else 0.4
    if is_face and rng.random() < odds.hole[large]:
        hole = random_hole(canvas.shape, points, rng)
        if drawn.any() and rng.random() < 0.5:
            reach = np.ones((rng.choice([1, 3, 3, 7]),) * 2, np.uint8)
            hole = cv2.dilate((drawn > 0.2).view(np.uint8), reach).view(bool)
        known &= cv2.warpAffine(hole.astype("f4"), to_canvas, known.shape[::-1]) < 0.3
        weights[hole, 1:] = 0
        # What is hidden is the bare face, so what a photo really wears must not be its target.
        scene, importance = np.where(hole[..., None], clean, scene), 0.4
        weight *= ~(hole & (zone | ("covered" in face.tags)))
    if not is_face:
        labels[:], weights[:] = 0, 0
    rays, shown = rim_rays(points, (drawn < 0.1) & (weight > 0.1))
    inside = ((points[POINTS] > 0) & (points[POINTS] < canvas.shape[::-1])).all(axis=1)
    middle = canvas.middle.real, canvas.middle.imag
    return Sample(
        *encode(photo.image, known, photo.head, canvas),
        picture=scene,
        picture_weight=weight,
        importance=np.float32(importance),
        labels=labels,
        label_weights=weights,
        rays=rays,
        ray_weights=(shown & ("glasses" in face.tags)).astype(np.float32),
        points=((points[POINTS] - middle) / canvas.face_width).astype(np.float32),
        point_weights=(inside * (is_face and face.trusted and not zoomed)).astype(np.float32),
        is_face=np.float32(is_face),
        resolution=np.float32(photo.resolution),
        noise=np.float32(photo.noise),
    )


def _rectangle(x: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Which points, in face widths from the centre, a tight crop keeps."""
    left, right, top, bottom = rng.uniform(0.35, 0.9, 4)
    return (-left < x) & (x < right) & (-1.2 * top < y) & (y < 1.2 * bottom)


def _placed(
    face: TrainingFace,
    partner: TrainingFace | None,
    stock: Stock,
    canvas: Canvas,
    is_face: bool,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The face on the canvas as roughly as a detector places it, or else something that is none."""
    if canvas.face_width == FACE_WIDTH:
        face, partner = face.small, partner and partner.small
    if rng.random() < 0.5:
        face, partner = face.mirrored(), partner and partner.mirrored()
    shift, scale, turn = (0.02, 0.04, 0.05) if rng.random() < 0.78 else (0.09, 0.15, 0.22)
    head = Placement.of(face.points).moved(
        complex(*rng.normal(0, shift, 2)), np.exp(complex(*rng.normal(0, (scale, turn))))
    )
    picture, points = morphed(face, partner, head, canvas, rng)
    if is_face:
        return picture, points
    # A face far from upright, a part of a head, or a texture; often a collage of several.
    for piece in range(1 if rng.random() < 0.45 else rng.integers(4, 12)):
        source, anywhere = face.image, np.exp(2j * np.pi * rng.random())
        if (kind := rng.random()) < 0.25:
            where = head.moved(0.3 * anywhere, np.exp(1j * rng.uniform(1.2, 2 * np.pi - 1.2)))
        elif kind < 0.6:
            where = head.moved(rng.uniform(0.5, 0.85) * anywhere, log_uniform(rng, 0.25, 0.7))
        else:
            source = stock.textures[int(rng.integers(len(stock.textures)))]
            centre = complex(*rng.uniform(0.4, 0.6, 2) * source.shape[1::-1])
            where = Placement(centre, rng.uniform(0.3, 0.7) * min(source.shape[:2]) * anywhere)
        corners = rng.normal(rng.uniform(0, canvas.shape[::-1]), rng.uniform(6, 30, 2), (7, 2))
        shown = region(canvas.shape, corners) | (piece == 0)
        np.copyto(picture, canvas.sample(source, where) / np.float32(255), where=shown[..., None])
    return picture, points
