"""A pinhole camera that looks at the model's origin."""

from dataclasses import dataclass, field, replace

import numpy as np

DISTANCE = 150.0
"""Centimetres from camera to subject: a portrait distance. One photo cannot tell it from shape."""


def rotation_matrix(yaw: float = 0, pitch: float = 0, roll: float = 0) -> np.ndarray:
    """Turn by degrees: +z goes right with yaw, up with pitch; roll is anticlockwise."""
    (cy, cp, cr), (sy, sp, sr) = (f(np.radians([yaw, pitch, roll])) for f in (np.cos, np.sin))
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    about_x = np.array([[1, 0, 0], [0, cp, sp], [0, -sp, cp]])
    about_z = np.array([[cr, -sr, 0], [sr, cr, 0], [0, 0, 1]])
    return about_z @ about_x @ about_y


@dataclass(frozen=True, eq=False)
class Camera:
    """Maps model centimetres (y up, z toward the viewer) to pixels (y down, centres at integers).

    ``scale`` is pixels per centimetre at the origin, and ``offset`` is where the origin lands.
    """

    scale: float
    offset: np.ndarray
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    distance: float = DISTANCE

    @classmethod
    def framing(
        cls,
        vertices: np.ndarray,
        shape: tuple[int, int],
        *,
        yaw: float = 0,
        pitch: float = 0,
        roll: float = 0,
        margin: float = 0.04,
    ) -> Camera:
        """The camera that centres the turned vertices in an image of this (height, width)."""
        unit = cls(1.0, np.zeros(2), rotation_matrix(yaw, pitch, roll))
        points = unit.project(vertices)[:, :2]
        low, high, size = points.min(axis=0), points.max(axis=0), np.array(shape[::-1])
        scale = float((size * (1 - 2 * margin) / (high - low)).min())
        return replace(unit, scale=scale, offset=(size - 1) / 2 - scale * (low + high) / 2)

    def project(self, vertices: np.ndarray) -> np.ndarray:
        """Pixel x, pixel y and nearness (centimetres toward the viewer). Shape ``(N, 3)``."""
        x, y, z = self.rotation.astype(vertices.dtype) @ vertices.T
        zoom = float(self.scale) / (1 - z / float(self.distance))
        return np.stack([float(self.offset[0]) + zoom * x, float(self.offset[1]) - zoom * y, z], 1)

    def facing(self, normals: np.ndarray) -> np.ndarray:
        """The cosine between each normal and the direction to the camera."""
        return normals @ self.rotation[2].astype(normals.dtype)

    def scaled(self, factor: float) -> Camera:
        """The same camera for the image resized by ``factor``."""
        return replace(self, scale=self.scale * factor, offset=(self.offset + 0.5) * factor - 0.5)

    def cropped(self, left: float, top: float) -> Camera:
        """The same camera for a crop whose first pixel is ``(left, top)``."""
        return replace(self, offset=self.offset - (left, top))

    @property
    def frontality(self) -> float:
        """The cosine between the model's +z and the camera: 1 from the front, 0 in profile."""
        return self.rotation[2, 2]

    @property
    def squareness(self) -> float:
        """1 for a view from the front, falling to 0 between 18° and 32° off it."""
        return float(np.clip((self.frontality - 0.85) / 0.1, 0, 1))

    @property
    def side(self) -> float:
        """The same for the model's +x: 1 if that side faces the camera, −1 if the other does."""
        return self.rotation[2, 0]

    @property
    def angles(self) -> tuple[float, float, float]:
        """Yaw, pitch and roll in degrees, as `rotation_matrix` takes them."""
        r = self.rotation
        yaw, pitch = np.arctan2(-r[2, 0], r[2, 2]), np.arcsin(np.clip(-r[2, 1], -1, 1))
        yaw, pitch, roll = np.degrees([yaw, pitch, np.arctan2(-r[0, 1], r[1, 1])]).tolist()
        return yaw, pitch, roll
