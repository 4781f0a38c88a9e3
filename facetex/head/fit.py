"""A head model placed on one photo, and how its points move with the parameters."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy import sparse

from facetex.head import ibug
from facetex.head.model import HeadModel, per_model
from facetex.head.tables import landmark_table
from facetex.imaging.camera import Camera
from facetex.imaging.raster import Raster, rasterise
from facetex.mesh.bumps import bumps, nearest_distance
from facetex.mesh.mesh import vertex_normals
from facetex.networks.canvas import Placement

POSE = 6
"""Pose parameters: three of rotation, the logarithm of scale, two of shift in centimetres."""


class Pose(NamedTuple):
    """Degrees: the nose goes right with yaw and up with pitch, and roll is anticlockwise."""

    yaw: float
    pitch: float
    roll: float


@dataclass(frozen=True, eq=False)
class Fit:
    """Pose, identity and expression, plus a smooth residual that the linear model cannot make.

    Attributes
    ----------
    identity, expression : the model's coefficients: standard normal, and from 0 to 1.
    residual : ``(C, 2)``, coefficients of `residual_basis`, along the camera's x and y.
    error : the landmarks' median distance from the linear model, as a share of face width.
    landmark_sigma_cm : how far the features may be from where the fit has them.
    source : whence the landmarks came: "given", "mediapipe", "network" or "detector"; else "".
    """

    model: HeadModel
    camera: Camera
    identity: np.ndarray
    expression: np.ndarray
    residual: np.ndarray
    error: float = 0.0
    landmark_sigma_cm: float = 0.0
    source: str = ""

    @classmethod
    def of(cls, model: HeadModel, camera: Camera, identity: Any = (), expression: Any = ()) -> Fit:
        """A head with these coefficients (the rest zero) and no residual."""
        return cls(
            model,
            camera,
            np.pad(np.asarray(identity, float), (0, model.identity_count - len(identity))),
            np.pad(np.asarray(expression, float), (0, model.expression_count - len(expression))),
            np.zeros((residual_basis(model).shape[1], 2)),
        )

    def __repr__(self) -> str:
        yaw, pitch, roll = self.pose
        return (
            f"Fit({self.width:.0f} px wide, yaw {yaw:.0f}°, pitch {pitch:.0f}°, roll {roll:.0f}°)"
        )

    @cached_property
    def vertices(self) -> np.ndarray:
        """The fitted shape in the model's frame. Shape ``(N, 3)``."""
        parts = np.r_[self.identity, self.expression], self.residual.T, self.camera.rotation[:2]
        return _shaped(self.model, *(part.astype(np.float32).tobytes() for part in parts))

    @cached_property
    def normals(self) -> np.ndarray:
        """The fitted shape's vertex normals."""
        return vertex_normals(self.vertices, self.model.mesh.triangles)

    @property
    def points(self) -> np.ndarray:
        """The vertices in the photo: x, y and nearness."""
        return self.camera.project(self.vertices)

    @property
    def pose(self) -> Pose:
        """Yaw, pitch and roll."""
        return Pose(*map(float, self.camera.angles))

    @property
    def expressions(self) -> dict[str, float]:
        """Each expression's weight, by its name in the model."""
        return dict(zip(self.model.expression_names, self.expression.tolist(), strict=True))

    @property
    def landmarks(self) -> np.ndarray:
        """The 68 iBUG landmarks in the photo, indexed by `Landmark`. Shape ``(68, 2)``."""
        return self.camera.project(landmark_table(self.model, 68).points @ self.vertices)[:, :2]

    @property
    def width(self) -> float:
        """How many pixels wide the face would be if it faced the camera."""
        return self.camera.scale * self.model.width

    @property
    def placement(self) -> Placement:
        """Where the head is in the photo, as the networks take it."""
        points = landmark_table(self.model, 478).points @ self.vertices
        return Placement.of(self.camera.project(points)[:, :2])

    def raster(self, shape: tuple[int, ...]) -> Raster:
        """The head drawn into an image of this (height, width)."""
        return rasterise(self.points, self.model.mesh.triangles, shape)

    def scaled(self, factor: float) -> Fit:
        """The same fit on the photo resized by ``factor``."""
        return self.seen_by(self.camera.scaled(factor))

    def cropped(self, left: float, top: float) -> Fit:
        """The same fit on a crop whose first pixel is ``(left, top)``."""
        return self.seen_by(self.camera.cropped(left, top))

    def window(self, margin: float = 0.0) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the pixels around the head; they may leave the photo."""
        x, y, _ = self.camera.project(self.vertices[::7]).T
        reach = 1 + margin + 0.5 * self.camera.scale
        low, high = np.floor([x.min() - reach, y.min() - reach]), np.ceil([x.max(), y.max()])
        return int(low[0]), int(low[1]), int(high[0] + reach) + 1, int(high[1] + reach) + 1

    def mean_shape(self) -> Fit:
        """The same pose with the model's mean shape."""
        return Fit.of(self.model, self.camera)

    def stepped(self, step: np.ndarray) -> Fit:
        """Add a step in pose, identity and expression, ordered as in `SurfacePoints.linearise`."""
        camera = replace(
            self.camera,
            rotation=cv2.Rodrigues(step[:3].astype(float))[0] @ self.camera.rotation,
            scale=self.camera.scale * float(np.exp(step[3])),
            offset=self.camera.offset + self.camera.scale * step[4:POSE],
        )
        identity, expression = np.split(step[POSE:], [len(self.identity)])
        return replace(
            self,
            camera=camera,
            identity=self.identity + identity,
            expression=self.expression + expression,
        )

    def seen_by(self, camera: Camera) -> Fit:
        """The same coefficients under another camera."""
        return replace(self, camera=camera)

    def pack(self) -> np.ndarray:
        """Error, scale, distance, offset, rotation, identity, expression, residual: one vector."""
        camera = self.camera
        head = [self.error, camera.scale, camera.distance, *camera.offset, *camera.rotation.ravel()]
        return np.concatenate([head, self.identity, self.expression, self.residual.ravel()])

    @classmethod
    def unpack(cls, model: HeadModel, vector: np.ndarray) -> Fit:
        """The inverse of `pack`."""
        ends = np.cumsum([3, 2, 9, model.identity_count, model.expression_count])
        numbers, offset, rotation, identity, expression, residual = np.split(vector.copy(), ends)
        error, scale, distance = numbers.tolist()
        camera = Camera(scale, offset, rotation.reshape(3, 3), distance)
        return cls(model, camera, identity, expression, residual.reshape(-1, 2), error)


@dataclass(frozen=True, eq=False)
class SurfacePoints:
    """A few points on the surface, with the rows of the model that move them."""

    mean: np.ndarray
    modes: np.ndarray
    basis: sparse.csr_array

    @classmethod
    def at(cls, model: HeadModel, points: sparse.csr_array) -> SurfacePoints:
        """The points given by a ``(P, N)`` interpolation from the vertices."""
        mean = points @ model.mesh.vertices
        return cls(mean, model.modes_at(points), points @ residual_basis(model))

    def positions(self, fit: Fit) -> np.ndarray:
        """The points on the fitted shape. Shape ``(P, 3)``."""
        weights = np.r_[fit.identity, fit.expression].astype(np.float32)
        offsets = (self.modes.reshape(-1, len(weights)) @ weights).reshape(-1, 3)
        return self.mean + offsets + self.basis @ fit.residual @ fit.camera.rotation[:2]

    def linearise(self, fit: Fit) -> tuple[np.ndarray, np.ndarray]:
        """The points in the photo ``(P, 2)`` and their derivatives ``(P, 2, 6 + S + E)``."""
        camera, positions = fit.camera, self.positions(fit)
        projected = camera.project(positions)[:, :2]
        turned, centred = positions @ camera.rotation.T, projected - camera.offset
        depth = camera.distance - turned[:, 2:]
        lens = np.zeros((len(turned), 2, 3))
        lens[:, [0, 1], [0, 1]] = camera.scale * camera.distance / depth * (1, -1)
        lens[:, :, 2] = centred / depth
        shift = np.broadcast_to(camera.scale * np.eye(2), (len(turned), 2, 2))
        shape = (lens @ camera.rotation).astype(np.float32) @ self.modes
        parts = [np.cross(turned[:, None], lens), centred[:, :, None], shift, shape]
        return projected, np.concatenate(parts, axis=2, dtype=np.float32)


@lru_cache(maxsize=8)
def _shaped(model: HeadModel, *parts: bytes) -> np.ndarray:
    """A fit's vertices, remembered because its crops and scalings have the same."""
    coefficients, residual, axes = (np.frombuffer(part, np.float32) for part in parts)
    shift = np.stack([residual_basis(model) @ along for along in residual.reshape(2, -1)], axis=1)
    return model.shape(*np.split(coefficients, [model.identity_count])) + shift @ axes.reshape(2, 3)


@per_model
def residual_basis(model: HeadModel) -> sparse.csr_array:
    """Smooth bumps ``(N, C)`` for N(0, 1) coefficients: broad everywhere, fine at the features.

    Stored fits hold coefficients of these bumps, so their layout is part of the file format.
    """
    rest = model.rest.copy()
    # Part the lips further, so that each can move without the other.
    rest[:, 1] += 1.5 * (rest - model.mesh.vertices)[:, 1]
    near = nearest_distance(model.rest, model.anchors[ibug.FEATURES]) < 0.7
    levels = ((2.5, 0.12, np.ones_like(near)), (1.1, 0.06, model.face), (0.45, 0.04, near))
    blocks = [
        bumps(rest, radius, 2.5 * radius, region)[0] * np.float32(height)
        for radius, height, region in levels
    ]
    return sparse.hstack(blocks, format="csc").tocsr()
