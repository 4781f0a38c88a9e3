"""The upright canvas on which the network sees a head, and the coding of its inputs and outputs.

Training and use share this module. Changing it invalidates trained weights.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from types import ModuleType
from typing import Any, NamedTuple

import cv2
import numpy as np

from facetex.imaging.resample import pull_push

FACE_WIDTH, ZOOMED_FACE_WIDTH = 96, 160
"""The face's width on the canvas in pixels: for small photos, and for those that show more."""
STRIDE = 4
"""The network takes and gives cells of this many pixels a side, stacked as channels."""
CLASSES = ("face", "glasses", "lenses", "cover", "scratch", "beard")
POINTS = np.r_[
    [10, 297, 284, 389, 454, 361, 397, 379, 400, 152, 176, 150, 172, 132, 234, 162, 54, 67],
    [33, 160, 159, 158, 133, 153, 145, 144, 468, 263, 387, 386, 385, 362, 380, 374, 373, 473],
    [70, 63, 105, 66, 107, 46, 52, 55, 300, 293, 334, 296, 336, 276, 282, 285],
    [168, 197, 4, 1, 2, 129, 98, 115, 358, 327, 344, 50, 205, 280, 425, 199],
    [61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91, 78, 81, 13, 311, 308, 402, 14, 178],
]
"""Which of MediaPipe's 478 landmarks the network gives: outline, eyes, brows, nose, lips."""
OUTLINE = POINTS[:18]
MIRROR = np.array(json.loads(files(__package__).joinpath("mirror.json").read_bytes()))
"""Each of MediaPipe's landmarks' counterpart on the other side of the face."""
MIRRORED_POINTS = [POINTS.tolist().index(point) for point in MIRROR[POINTS]]
FOREHEAD, CHIN, LEFT_CHEEK, RIGHT_CHEEK = 10, 152, 234, 454
FACE_ASPECT = 1.17
"""A frontal face's height from `FOREHEAD` to `CHIN` over its width."""
INPUT_CHANNELS = 6 * STRIDE**2 + 8
OUTPUTS = ("picture", "maps", "votes")
_OPPONENT = np.array([[0.3, 0.59, 0.11], [1.2, -1.2, 0], [0.6, 0.6, -1.2]], np.float32)


@dataclass(frozen=True)
class Placement:
    """Where a head is in an image, as complex numbers x + iy in pixels.

    ``across`` runs from the image-left cheek to the other, were the face turned to the camera.
    """

    centre: complex
    across: complex

    @classmethod
    def of(cls, points: np.ndarray) -> Placement:
        """From MediaPipe's ``(478, 2)`` landmarks; those in `OUTLINE` are enough."""
        z = points @ (1, 1j)
        across = (z[CHIN] - z[FOREHEAD]) / FACE_ASPECT * -1j
        width = max(abs(across), abs(z[RIGHT_CHEEK] - z[LEFT_CHEEK]))
        return cls(complex(z[OUTLINE].mean()), complex(across / abs(across) * width))

    @classmethod
    def in_box(cls, x: float, y: float, width: float, height: float) -> Placement:
        """An upright face that fills a box from the forehead to the chin, as a detector's does."""
        centre = complex(x + 0.5 * width - 0.5, y + 0.53 * height - 0.5)
        return cls(centre, max(width, height) / 1.3)

    @property
    def width(self) -> float:
        """The face's width in pixels."""
        return abs(self.across)

    def moved(self, shift: complex = 0, factor: complex = 1) -> Placement:
        """Shifted in face widths along its own axes, then scaled and turned by ``factor``."""
        return Placement(self.centre + shift * self.across, self.across * factor)

    def cropped(self, left: float, top: float) -> Placement:
        """The same head in a crop whose first pixel is ``(left, top)``."""
        return Placement(self.centre - complex(left, top), self.across)

    def scaled(self, factor: float) -> Placement:
        """The same head in the image resized by ``factor``."""
        return Placement((self.centre + 0.5 + 0.5j) * factor - 0.5 - 0.5j, self.across * factor)


@dataclass(frozen=True)
class Canvas:
    """A grid of ``shape`` pixels, with the face ``face_width`` wide and centred at ``middle``."""

    face_width: float
    shape: tuple[int, int]
    middle: complex

    @classmethod
    def whole_head(cls, face_width: float = FACE_WIDTH) -> Canvas:
        """With room for hair, ears and neck."""
        height, width = (32 * round(span * face_width / 32) for span in (2, 1.6))
        return cls(face_width, (height, width), complex(width - 1, 1.16 * height) / 2)

    def matrix(self, head: Placement) -> np.ndarray:
        """The ``(2, 3)`` similarity from canvas pixels to the image's."""
        step = head.across / self.face_width
        origin = head.centre - step * self.middle
        return np.array([[step.real, -step.imag, origin.real], [step.imag, step.real, origin.imag]])

    def coordinates(self, stride: int = 1) -> np.ndarray:
        """The x and y of each cell from the face's centre, in face widths. Shape ``(2, h, w)``."""
        y, x = np.indices([side // stride for side in self.shape], np.float32) * stride
        offset = np.array([self.middle.real, self.middle.imag], np.float32) - (stride - 1) / 2
        return (np.stack([x, y]) - offset[:, None, None]) / np.float32(self.face_width)

    @cached_property
    def oval(self) -> np.ndarray:
        """Where the face is expected, as 1 and 0."""
        x, y = self.coordinates()
        return (x**2 + (y / 1.2) ** 2 < 0.25).astype(np.float32)

    def sample(self, image: np.ndarray, head: Placement, kernel: int = cv2.INTER_CUBIC) -> Any:
        """A float32 image on the canvas, without aliasing or ripple. Its edge repeats."""
        zoom = self.face_width / head.width
        if zoom < 0.8 or (zoom > 3 and kernel == cv2.INTER_CUBIC):
            factor, how = (zoom, cv2.INTER_AREA) if zoom < 1 else (3, cv2.INTER_LANCZOS4)
            image = cv2.resize(image, None, fx=factor, fy=factor, interpolation=how)
            head = head.scaled(factor)
        flags, border = kernel | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        return cv2.warpAffine(image, self.matrix(head), self.shape[::-1], None, flags, border)


FACE_CANVAS = Canvas(FACE_WIDTH, (128, 128), 63.5 + 65.5j)
"""The face alone, which is enough to find its landmarks, at half the cost of the whole head."""
SEGMENTER_CANVAS = Canvas(128, (192, 192), 95.5 + 95.5j)
"""The segmenter sees every face at one size, with little around it."""


class Encoded(NamedTuple):
    """The network's input, what scales its pictures, and the ``(2, n)`` places of its voters."""

    cells: Any
    base: Any
    contrast: Any
    places: Any


def encode(image: np.ndarray, known: np.ndarray, head: Placement, canvas: Canvas) -> Encoded:
    """An image and its ``known`` pixels as the network's input, channels last.

    The face must be no larger than on the canvas.
    Each pixel has its standardised, pre-emphasised opponent colours, whether it is known, and its
    phase on the image's grid. Each cell has its place, the input's size and the colours' moments.
    """
    image = pull_push(image, known)
    base = canvas.sample(image, head)
    crisp = canvas.sample(3 * image - 2 * cv2.GaussianBlur(image, (5, 5), 0.8), head)
    framed = np.pad(known.astype(np.float32), 2)
    seen = canvas.sample(framed, head.cropped(-2, -2), cv2.INTER_LINEAR)
    mean, spread = cv2.meanStdDev(base, mask=(canvas.oval * seen > 0.5).view(np.uint8))
    mean, contrast = mean.ravel(), np.float32(spread.mean() + 0.02)
    colours = cv2.transform(crisp, np.column_stack([_OPPONENT, -_OPPONENT @ mean]) / contrast / 2)

    fineness = head.width / canvas.face_width
    y, x = (np.arange(size, dtype=np.float32) for size in canvas.shape)
    phases = [
        max(0, 0.5 - fineness) * np.cos(2 * np.pi * (a * x + (b * y + c)[:, None]))
        for a, b, c in canvas.matrix(head).tolist()
    ]
    pixels = np.dstack([colours, 1 - seen, *phases])
    height, width = np.floor_divide(canvas.shape, STRIDE)
    cells = np.empty((height, width, INPUT_CHANNELS), np.float32)
    blocks = pixels.reshape(height, STRIDE, width, -1).swapaxes(1, 2)
    cells[..., :-8] = blocks.reshape(height, width, -1)
    cells[..., -8:-6] = 3 * canvas.coordinates(STRIDE).transpose(1, 2, 0)
    zoomed = np.log2(canvas.face_width / FACE_WIDTH)
    cells[..., -6:] = np.log2(4 * fineness), zoomed, np.log(contrast / 0.15), *(3 * mean - 1.5)
    return Encoded(cells, base, np.asarray(contrast), canvas.coordinates(2 * STRIDE).reshape(2, -1))


class Outputs(NamedTuple):
    """The network's answer for a batch, on the canvas. Lengths are in face widths."""

    picture: Any
    log_sigma: Any
    logits: Any
    points: Any
    log_point_sigma: Any
    face_logit: Any
    log_resolution: Any
    log_noise: Any


def decode(raw: Any, given: Encoded, xp: ModuleType = np) -> Outputs:
    """Unstack the pixels, and pool the cells' votes by soft-argmax. ``xp`` is NumPy or torch.

    ``raw`` holds the network's `OUTPUTS` for a batch, channels last.
    """
    _, base, contrast, places = given
    residual, maps = (
        part.reshape(*part.shape[:3], STRIDE, -1).swapaxes(2, 3).reshape(*base.shape[:3], -1)
        for part in raw[:2]
    )
    votes = raw[2].reshape(len(base), -1, 4, len(POINTS) + 1)
    scores = votes[:, :, 0] - 4 * (places**2).sum(1)[..., None]
    weights = xp.exp(scores - xp.amax(scores, 1)[:, None])
    weights = weights / weights.sum(1)[:, None]
    pooled = (weights[:, :, None] * votes[:, :, 1:]).sum(1)
    points = (places @ weights + 0.1 * pooled[:, :2]).swapaxes(1, 2)[:, :-1]
    log_contrast, (logit, resolution, noise) = xp.log(contrast), pooled[..., -1].T
    return Outputs(
        picture=base + 0.25 * contrast[:, None, None, None] * residual,
        log_sigma=maps[..., 0] + log_contrast[:, None, None] - 1.3,
        logits=2 * maps[..., 1:] - 3,
        points=points,
        log_point_sigma=pooled[:, 2, :-1] - 3,
        face_logit=2 * logit,
        log_resolution=resolution + 3,
        log_noise=noise + log_contrast - 2,
    )
