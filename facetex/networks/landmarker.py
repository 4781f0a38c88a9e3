"""The 478 landmarks of a sharp face, by MediaPipe's network through OpenCV."""

import zipfile
from functools import cache
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from facetex.io import sources
from facetex.networks.canvas import MIRROR, Placement
from facetex.networks.detector import warped

CROP = 256
LEFT_EYE_CORNER, RIGHT_EYE_CORNER = 33, 263


class Landmarker:
    """The network, loaded from a folder. Images are RGB: uint8, uint16, or float in [0, 1]."""

    def __init__(self, folder: Path) -> None:
        with zipfile.ZipFile(folder / "face_landmarker.task") as task:
            weights = np.frombuffer(task.read("face_landmarks_detector.tflite"), np.uint8)
        self._mesh = cv2.dnn.readNetFromTFLite(weights)
        self._lock = Lock()

    def landmarks(self, image: np.ndarray, head: Placement) -> tuple[np.ndarray, float]:
        """The ``(478, 2)`` landmarks and the network's logit that a face is there.

        A first pass centres the crop; the result is the mean of that crop's and its mirror's.
        """
        points, _ = self._run(image, head.centre, 1.9 * head.across)
        across = (points[RIGHT_EYE_CORNER] - points[LEFT_EYE_CORNER]) @ (1, 1j)
        across /= abs(across)
        level = (points @ (1, 1j)) / across
        low, high = (complex(f(level.real), f(level.imag)) for f in (np.min, np.max))
        side = 1.5 * max((high - low).real, (high - low).imag)
        crop = image, (low + high) / 2 * across, side * across
        (plain, first), (flipped, second) = self._run(*crop), self._run(*crop, flip=True)
        return (plain + flipped[MIRROR]) / 2, (first + second) / 2

    def _run(
        self, image: np.ndarray, centre: complex, side: complex, *, flip: bool = False
    ) -> tuple[np.ndarray, float]:
        """One pass over a square crop."""
        axes = np.array([[side.real, -side.imag], [side.imag, side.real]]) / CROP
        axes *= (-1 if flip else 1, 1)
        origin = (centre.real, centre.imag) - axes @ np.full(2, (CROP - 1) / 2)
        blob = warped(image, axes, origin, (CROP, CROP)).transpose(2, 0, 1)[None]
        with self._lock:
            self._mesh.setInput(blob.astype(np.float32, order="C") / 255)
            points, presence = self._mesh.forward(["Identity", "Identity_1"])
        return (points.reshape(-1, 3)[:, :2] - 0.5) @ axes.T + origin, float(presence.item())


@cache
def landmarker() -> Landmarker:
    """The landmarker, which is downloaded on first use."""
    return Landmarker(sources.locate("models"))
