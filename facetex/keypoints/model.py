"""Step 0-a: a 2D morphable model, shape and texture apart, from a database's 3D fits."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage

from facetex.database.database import Database
from facetex.head import ibug
from facetex.head.fit import Fit, SurfacePoints
from facetex.head.ibug import Landmark
from facetex.imaging.camera import Camera
from facetex.imaging.raster import Raster, rasterise
from facetex.imaging.resample import LUMINANCE
from facetex.imaging.similarity import Similarity
from facetex.io.images import to_bytes
from facetex.keypoints.linear import LinearModel
from facetex.keypoints.warp import (
    FRAME,
    NODES,
    SIDE,
    SIZE,
    SPACING,
    at,
    extend_offsets,
    forward,
    reference_places,
    selection,
)

FACE_WIDTH = 192
EVEN_LIGHTINGS = ("ambient", "front")
MASK_MARGIN = 1.0
"""Centimetres by which the internal face mask reaches past the brows and the mouth."""


@dataclass(frozen=True, eq=False)
class Reference:
    """The reference face: a symmetric head, seen from the front in the reference frame."""

    fit: Fit

    @classmethod
    def among(cls, fits: list[Fit]) -> Reference:
        """The symmetric mean of these heads, `FACE_WIDTH` pixels wide."""
        model = fits[0].model
        identity = np.mean([one.identity for one in fits], axis=0)
        expression = np.mean([one.expression for one in fits], axis=0)
        fit = Fit.of(model, Camera(1.0, np.zeros(2)), identity, expression)
        points = cls(fit).anchors
        scale = FACE_WIDTH / float(
            points[Landmark.LEFT_TEMPLE, 0] - points[Landmark.RIGHT_TEMPLE, 0]
        )
        offset = (SIZE - 1) / 2 - scale * np.array([0, points[Landmark.NOSE_TIP, 1]])
        return cls(replace(fit, camera=Camera(scale, offset)))

    @cached_property
    def points(self) -> np.ndarray:
        """The head's vertices in the frame."""
        vertices = self.fit.vertices
        return self.fit.camera.project(
            (vertices + vertices[self.fit.model.mirror] * (-1, 1, 1)) / 2
        )

    @cached_property
    def anchors(self) -> np.ndarray:
        """The 68 iBUG landmarks in the frame."""
        model = self.fit.model
        nearest = [np.square(model.rest - anchor).sum(axis=1).argmin() for anchor in model.anchors]
        return self.points[nearest, :2]

    @cached_property
    def mask(self) -> np.ndarray:
        """The internal face mask: brows, eyes, nose and mouth."""
        hull = np.zeros(FRAME, np.uint8)
        cv2.fillConvexPoly(
            hull, cv2.convexHull(np.rint(self.anchors[ibug.FEATURES]).astype(np.int32)), 1
        )
        mask = ndimage.distance_transform_edt(1 - hull) <= MASK_MARGIN * self.fit.camera.scale
        return mask & mask[:, ::-1] & self.face

    @cached_property
    def face(self) -> np.ndarray:
        """The narrow face."""
        return self.raster.paint(self.fit.model.face) > 0.5

    @cached_property
    def raster(self) -> Raster:
        """The head drawn into the frame."""
        return rasterise(self.points, self.fit.model.mesh.triangles, FRAME)

    def landmarks(self, shape: np.ndarray) -> np.ndarray:
        """The 68 landmarks of the face that has this shape."""
        return selection(self.anchors) @ shape

    @cached_property
    def inner_nodes(self) -> np.ndarray:
        """Which nodes lie in the internal face mask."""
        return at(self.mask, NODES)

    def shape_of(self, fit: Fit) -> np.ndarray:
        """The dense correspondence that a 3D fit gives: its shape in its own photo."""
        tied, probes = self._ties
        points = fit.camera.project(probes.positions(fit))[:, :2]
        placed = Similarity.between(NODES[tied], points)
        return placed(NODES) + extend_offsets(points - placed(NODES[tied]), tied)

    def placement(self, shape: np.ndarray) -> Similarity:
        """The translation, rotation and scale that take the reference face nearest to a shape."""
        return Similarity.between(NODES[self.inner_nodes], shape[self.inner_nodes])

    @cached_property
    def _ties(self) -> tuple[np.ndarray, SurfacePoints]:
        """The nodes that lie squarely on the narrow face, and their places on the head."""
        model, shift = self.fit.model, np.array([0.5, 0.5, 0], np.float32)
        nodes = rasterise((self.points + shift) / SPACING, model.mesh.triangles, (SIDE, SIDE))
        square = ndimage.binary_fill_holes(nodes.paint(model.face * model.normals[:, 2]) > 0.35)
        square &= nodes.mask
        places = nodes.matrix(len(model.mirror))[square[nodes.mask]]
        return square.ravel(), SurfacePoints.at(model, places)


@dataclass(frozen=True, eq=False)
class MorphableModel:
    """Faces in dense correspondence with the reference face, and their Gaussians.

    ``shapes`` is ``(N, 2, K)``, each placed on the reference; ``textures`` is ``(SIZE², 3, K)`` in
    8 bits. The second half of each holds the mirror images of the first.
    """

    reference: Reference
    shapes: np.ndarray
    textures: np.ndarray

    @classmethod
    def of(cls, database: Database) -> MorphableModel:
        """The model of a database's active subjects, in their most even lighting."""
        entries, active = database.entries, database.active
        even = [column for column in active if entries[column].lighting in EVEN_LIGHTINGS]
        examples = replace(database.examples, active=np.array(even or active), mirror=None)
        fits = [next(iter(database.fits(subject).values())) for subject in database.subjects]
        reference, mesh = Reference.among(fits), database.model.mesh

        placed = [reference.placement(s).inverse(s) for s in map(reference.shape_of, fits)]
        shapes = np.stack(placed, axis=-1).reshape(SIDE, SIDE, 2, -1)
        flipped = shapes[:, ::-1].copy()
        flipped[:, :, 0] = SIZE - 1 - flipped[:, :, 0]

        raster = reference.raster
        head = to_bytes(examples.project(raster.finer(mesh).matrix(mesh.sample_count)))
        textures = np.empty((*FRAME, *head.shape[1:]), np.uint8)
        # The backdrop is the face's mean colour, which adds no mode and little edge.
        textures[:], textures[raster.mask] = head[::16].mean(axis=0), head
        return cls(
            reference,
            np.concatenate([shapes, flipped], axis=3).reshape(len(NODES), 2, -1),
            np.concatenate([textures, textures[:, ::-1]], axis=3).reshape(SIZE * SIZE, 3, -1),
        )

    @cached_property
    def shape(self) -> LinearModel:
        """The shapes' Gaussian, in pixels."""
        return LinearModel.of(self.shapes)

    @cached_property
    def loose_shape(self) -> LinearModel:
        """`shape` with four more modes, for what normalising by a few points leaves over."""
        spokes = (self.shape.mean - (SIZE - 1) / 2) * 0.03
        shifts = [np.broadcast_to(shift, spokes.shape) for shift in 3 * np.eye(2)]
        motions = np.stack([spokes, spokes[:, ::-1] * (1, -1), *shifts], axis=2, dtype=np.float32)
        return LinearModel(self.shape.mean, np.concatenate([self.shape.modes, motions], axis=2))

    @cached_property
    def grey(self) -> LinearModel:
        """The Gaussian of the textures' luminance, in [0, 1]."""
        return LinearModel.of(np.einsum("c,pck->pk", LUMINANCE / 255, self.textures)[:, None])

    @cached_property
    def colour(self) -> LinearModel:
        """The Gaussian of the RGB textures, in [0, 1]."""
        return LinearModel.of(self.textures / np.float32(255))

    def texture(self, channels: int) -> LinearModel:
        """`grey` or `colour`, for an image with 1 or 3 channels."""
        return self.grey if channels == 1 else self.colour

    def example(self, number: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
        """A synthetic grey face from Gaussian coefficients, and its `reference_places`."""
        normal = np.random.default_rng([seed, number]).standard_normal
        places = reference_places(self.shape(normal(len(self.shape))))
        texture = self.grey(normal(len(self.grey))).reshape(FRAME)
        return forward(texture, places).clip(0, 1), places
