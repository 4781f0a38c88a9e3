"""Find faces with YuNet, through OpenCV."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from facetex.errors import quiet_opencv
from facetex.io import sources
from facetex.networks.canvas import Placement

TILE, TILE_OVERLAP = 1280, 160
SMALLEST_FACE = 10
SEARCHES = (((0,), np.inf, 0.6), ((45, -45, 90, -90, 180), 700, 0.85))
"""The tilts in degrees, the longest side to which the photo is zoomed, and the least score."""
NARROWEST_EYES = 0.43
"""Eyes that are closer than this share of their height above the mouth mean a profile."""
SURROUND = (40, 40, 40)
"""What the networks see beyond the photo. Repeating the edge would hide a tightly cropped face."""


@dataclass(frozen=True, eq=False)
class Detection:
    """A face: its ``centre`` and ``size`` in pixels, five ``points``, the detector's score."""

    centre: np.ndarray
    size: float
    points: np.ndarray
    score: float

    @property
    def head(self) -> Placement:
        """Where the head is, tilted as the line from the eyes to the mouth."""
        down = (self.points[3:].mean(axis=0) - self.points[:2].mean(axis=0)) @ (1, 1j)
        left, top = self.centre - (self.size - 1) / 2
        upright = Placement.in_box(left, top, self.size, self.size)
        return upright.moved(0, np.exp(1j * np.angle(down / 1j)))


class Detector:
    """The network, loaded from a folder. Images are RGB: uint8, uint16, or float in [0, 1]."""

    def __init__(self, folder: Path) -> None:
        quiet_opencv()
        weights = np.fromfile(folder / "face_detection_yunet_2023mar.onnx", np.uint8)
        self._detector = cv2.FaceDetectorYN.create(
            "onnx", weights, np.empty(0, np.uint8), (320, 320), 0.5
        )
        self._lock = Lock()

    def detect(
        self,
        image: np.ndarray,
        confirm: Callable[[Detection], bool] = lambda face: True,
        *,
        thorough: int = 2,
    ) -> list[Detection]:
        """The faces that ``confirm`` accepts, largest first.

        The search goes from coarse to fine, and tries tilted copies if it finds nothing upright.
        It goes ``thorough`` levels past the first find, for smaller faces; each costs four times
        the last.
        """
        longest = max(image.shape[:2])
        for tilts, limit, least in SEARCHES:
            faces: list[Detection] = []
            patience, zoom = thorough, min(160 / longest, 5)
            while patience >= 0 and zoom * longest < limit:
                refused: list[Detection] = []
                found = [face for tilt in tilts for face in self._scan(image, zoom, tilt)]
                for face in sorted(found, key=lambda face: -face.score):
                    if face.score > least and _is_new(face, faces + refused):
                        (faces if confirm(face) else refused).append(face)
                patience -= bool(faces)
                if zoom * SMALLEST_FACE > (60 if longest < 400 and not faces else 14):
                    break
                zoom *= 2
            if faces:
                return sorted(faces, key=lambda face: -face.size)
        return []

    def steadied(self, image: np.ndarray, face: Detection) -> Detection | None:
        """A face detected again in a close crop and in its mirror image, which places it better."""
        found, step = [], face.size / 90
        for flip, order in ((1, [0, 1, 2, 3, 4]), (-1, [1, 0, 2, 4, 3])):
            axes = np.diag([flip * step, step])
            origin = face.centre - axes @ np.full(2, 63.5)
            near = self._scan(warped(image, axes, origin, (128, 128)), 1, 0)
            for seen in sorted(near, key=lambda seen: np.linalg.norm(seen.centre - 64))[:1]:
                found.append((seen.points[order] @ axes + origin, seen.score))
        if not found:
            return None
        points, scores = zip(*found, strict=True)
        return Detection(face.centre, face.size, np.mean(points, axis=0), min(scores))

    def _scan(self, image: np.ndarray, zoom: float, tilt: float) -> Iterator[Detection]:
        """Run the detector over the zoomed and tilted image, with a margin, a tile at a time."""
        cos, sin = np.cos(np.radians(tilt)), np.sin(np.radians(tilt))
        axes, size = np.array([[cos, -sin], [sin, cos]]) / zoom, np.array(image.shape[1::-1])
        canvas = np.abs(np.linalg.inv(axes)) @ size + 64
        corner = (size - 1) / 2 - axes @ (canvas - 1) / 2
        for top in range(0, max(1, int(canvas[1]) - TILE_OVERLAP), TILE - TILE_OVERLAP):
            for left in range(0, max(1, int(canvas[0]) - TILE_OVERLAP), TILE - TILE_OVERLAP):
                width, height = (np.minimum(canvas - (left, top) + 31, TILE) // 32 * 32).astype(int)
                origin = corner + axes @ (left, top)
                tile = cv2.cvtColor(warped(image, axes, origin, (width, height)), cv2.COLOR_RGB2BGR)
                with self._lock:
                    self._detector.setInputSize((width, height))
                    rows = self._detector.detect(tile)[1]
                for row in () if rows is None else rows:
                    spots = np.vstack([row[:2] + row[2:4] / 2, row[4:14].reshape(5, 2)])
                    spots = (spots - 0.5) @ axes.T + origin
                    if ((spots[0] > -1) & (spots[0] < size)).all():
                        yield Detection(spots[0], row[2:4].max() / zoom, spots[1:], float(row[14]))


@cache
def detector() -> Detector:
    """The detector, which is downloaded on first use."""
    return Detector(sources.locate("models"))


def _is_new(face: Detection, known: list[Detection]) -> bool:
    return all(
        np.linalg.norm(face.centre - other.centre) > 0.4 * max(face.size, other.size)
        for other in known
    )


def profile_side(points: np.ndarray) -> int:
    """From the detector's five points: 1 for a profile that looks right, -1 left, else 0."""
    eye, other, nose, *mouth = points @ (1, 1j)
    across = (np.mean(mouth) - (eye + other) / 2) / 1j
    if abs(across) == 0 or ((other - eye) / across).real > NARROWEST_EYES:
        return 0
    return int(np.sign(((nose - eye) / across + (nose - other) / across).real))


def warped(
    image: np.ndarray, axes: np.ndarray, origin: np.ndarray, size: tuple[int, int]
) -> np.ndarray:
    """The 8-bit image whose pixel p shows ``origin + axes @ p``, reading only what it needs."""
    corners = origin + np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * size @ axes.T
    last = np.array(image.shape[1::-1]) - 1
    low = np.clip(corners.min(axis=0) - 3, 0, last).astype(int)
    high = np.clip(corners.max(axis=0) + 3, 0, last).astype(int) + 1
    part = image[low[1] : high[1], low[0] : high[0]]
    shrink = max(1, min(int(np.linalg.norm(axes[0]) + 0.3), *part.shape[:2]))
    if shrink > 1:
        height, width = part.shape[0] // shrink, part.shape[1] // shrink
        part = part[: height * shrink, : width * shrink]
        part = cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA)
    if part.dtype != np.uint8:
        part = cv2.convertScaleAbs(part, alpha=255 / 65535 if part.dtype == np.uint16 else 255)
    matrix = np.column_stack([axes, origin - low - (shrink - 1) / 2]) / shrink
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(part, matrix, size, flags=flags, borderValue=SURROUND)
