"""New people from those at hand, so that a few thousand faces cannot be learned by heart.

A face is warped smoothly, and above or below some line it may take a similar face's features.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from facetex.networks.canvas import FACE_WIDTH, MIRROR, MIRRORED_POINTS, POINTS, Canvas, Placement
from facetex.training.easel import mix, soften
from facetex.training.labels import OVAL, region

PARTNERS = 20
STRETCH, BUMP, BUMP_SIZE = 0.035, 0.006, 0.13
"""The deviation of a warp's strain; and in face widths, that of its bumps, and their radius."""


@dataclass(frozen=True, eq=False)
class TrainingFace:
    """A sharp 8-bit head crop, MediaPipe's ``(478, 2)`` landmarks on it, and what it wears.

    ``trusted`` is false where the landmarks are only good enough to place the head.
    """

    name: str
    image: np.ndarray
    points: np.ndarray
    trusted: bool = True
    tags: frozenset[str] = frozenset()

    def sized_for(self, face_width: float) -> TrainingFace:
        """No larger than a canvas with this face width can sample without aliasing."""
        if (factor := 1.1 * face_width / Placement.of(self.points).width) > 0.85:
            return self
        image = cv2.resize(self.image, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        return replace(self, image=image, points=(self.points + 0.5) * factor - 0.5)

    @cached_property
    def small(self) -> TrainingFace:
        """Sized for the usual canvas."""
        return self.sized_for(FACE_WIDTH)

    def mirrored(self) -> TrainingFace:
        """Its mirror image."""
        points = self.points[MIRROR] * (-1, 1) + (self.image.shape[1] - 1, 0)
        return replace(self, image=cv2.flip(self.image, 1), points=points)


def partners_of(faces: Sequence[TrainingFace]) -> list[list[TrainingFace]]:
    """For each face, the nearest in pose, expression, skin and light that wear the same."""
    traits = np.array([_traits(face.small) for face in faces])
    kinds = np.unique([" ".join(sorted(face.tags)) for face in faces], return_inverse=True)[1]
    whole = np.array([face.trusted and face.tags <= {"beard", "moustache"} for face in faces])
    nearest, distances = [], []
    for i, own in enumerate(traits):
        (alike,) = np.nonzero((kinds == kinds[i]) & whole & whole[i])
        distance = cdist([own], traits[alike])[0]
        order = distance.argsort()[1 : 1 + PARTNERS]
        nearest.append(alike[order])
        distances.append(distance[order])
    # A face that is like no other, such as a profile, would mix into a monster.
    farthest = np.quantile(np.concatenate([[0], *distances]), 0.7)
    return [
        [faces[j] for j in some[distance < farthest]]
        for some, distance in zip(nearest, distances, strict=True)
    ]


def morphed(
    face: TrainingFace,
    partner: TrainingFace | None,
    head: Placement,
    canvas: Canvas,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """A warped face on the canvas, with some of a partner's features; and its landmarks there."""
    width, own = canvas.face_width, _on_canvas(face.points, head, canvas)
    bumps = rng.normal(0, BUMP * width, (len(POINTS), 2))
    bumps = (bumps + 0.8 * bumps[MIRRORED_POINTS] * (-1, 1)) / _crowding(own[POINTS], width)
    flow = _flow(own[POINTS], bumps, BUMP_SIZE * width, canvas.shape)
    strain = np.float32(rng.normal(0, STRETCH * width) * np.r_[1, -1])
    flow += canvas.coordinates().transpose(1, 2, 0) * strain
    points = own
    for _ in range(3):  # The flow says where a pixel comes from, so it is inverted.
        where = points[None].astype(np.float32)
        points = own - cv2.remap(flow, where, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)[0]
    image = _warped(face, head, canvas, flow)
    if partner is None:
        return image, points
    y = canvas.coordinates()[1]
    centres, sigma = points[POINTS], 0.8 * BUMP_SIZE * width
    theirs = _aligned(partner.points[POINTS], centres, canvas)
    offsets = _on_canvas(partner.points[POINTS], theirs, canvas) - centres
    weights = np.linalg.solve(_kernel(centres, sigma) + 0.3 * np.eye(len(centres)), offsets)
    other = _warped(partner, theirs, canvas, _flow(centres, weights, sigma, canvas.shape))
    inner = points[OVAL] + 0.22 * (points[4] - points[OVAL])
    side = np.clip(rng.choice([-10, 10]) * (y - rng.uniform(-0.5, 0.5)) + 0.5, 0, 1)
    share = soften(region(canvas.shape, inner).astype(np.float32), 0.04 * width)
    light, their_light = (
        soften(one * share[..., None], 0.12 * width) + np.float32(1e-3) for one in (image, other)
    )
    return mix(image, np.minimum(other * light / their_light, 1), share * side.astype("f4")), points


def _traits(face: TrainingFace) -> np.ndarray:
    head = Placement.of(face.points)
    shape = (face.points[POINTS] @ (1, 1j) - head.centre) / head.across
    inner = Canvas(FACE_WIDTH, (72, 64), 31.5 + 34.5j)
    picture = np.log(inner.sample(face.image, head) + np.float32(20))
    grey = picture.mean(axis=2)
    shading = cv2.resize(grey - grey.mean(), (8, 9), interpolation=cv2.INTER_AREA).ravel()
    contrasts = np.log([np.std(grey - soften(grey, sigma)) + 1e-3 for sigma in (1, 4)])
    tone = np.median(picture, axis=(0, 1))
    return np.r_[shape.real, shape.imag, 0.15 * shading, 0.5 * contrasts, 0.5 * tone]


def _on_canvas(points: np.ndarray, head: Placement, canvas: Canvas) -> np.ndarray:
    matrix = cv2.invertAffineTransform(canvas.matrix(head))
    return points @ matrix[:, :2].T + matrix[:, 2]


def _aligned(points: np.ndarray, targets: np.ndarray, canvas: Canvas) -> Placement:
    """The placement that takes points of a photo nearest to their targets on the canvas."""
    across, centre = np.polyfit(
        (targets @ (1, 1j) - canvas.middle) / canvas.face_width, points @ (1, 1j), 1
    )
    return Placement(complex(centre), complex(across))


def _kernel(centres: np.ndarray, sigma: float) -> np.ndarray:
    return np.exp(-cdist(centres, centres, "sqeuclidean") / (2 * sigma**2))


def _crowding(centres: np.ndarray, width: float) -> np.ndarray:
    """What evens out random bumps, though the landmarks crowd at the eyes and lips."""
    return np.sqrt(
        _kernel(centres, BUMP_SIZE * width).mean(axis=1, keepdims=True) * len(centres) / 4
    )


def _flow(centres: np.ndarray, weights: np.ndarray, sigma: float, shape: tuple) -> np.ndarray:
    """The ``(H, W, 2)`` sum of Gaussian radial basis functions, which are separable."""
    down, across = (
        np.exp(-np.square(np.arange(size)[:, None] - at) / (2 * sigma**2)).clip(1e-8).astype("f4")
        for size, at in zip(shape, centres.T[::-1], strict=True)
    )
    return cv2.merge([(down * part) @ across.T for part in weights.T.astype(np.float32)])


def _warped(face: TrainingFace, head: Placement, canvas: Canvas, flow: np.ndarray) -> np.ndarray:
    grid = cv2.merge(list(np.indices(canvas.shape, np.float32)[::-1]))
    source = cv2.transform(grid + flow, canvas.matrix(head))
    image = cv2.remap(face.image, source, None, cv2.INTER_CUBIC, None, cv2.BORDER_REPLICATE)
    return image / np.float32(255)
