"""A training picture being drawn on, with its labels: shapes, materials, light and shadow."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

# Landmarks of MediaPipe's canonical face, in cm: x to the picture's right, y up, z to the camera.
_CANONICAL = {
    33: (-4.45, 2.66, 3.17),
    263: (4.45, 2.66, 3.17),
    133: (-1.86, 2.59, 3.76),
    362: (1.86, 2.59, 3.76),
    127: (-7.74, 2.37, -2.01),
    356: (7.74, 2.37, -2.01),
    168: (0.0, 3.27, 5.24),
    6: (0.0, 2.47, 5.79),
    4: (0.0, -0.46, 7.59),
    10: (0.0, 8.26, 4.48),
    152: (0.0, -9.40, 4.26),
}
_RESECTION = np.linalg.pinv(np.c_[list(_CANONICAL.values()), np.ones(len(_CANONICAL))])
SKIN = [50, 280, 151, 205, 425, 108, 337, 195]
_SHIFT = 3  # bits of sub-pixel position


class Stock(NamedTuple):
    """8-bit pictures to make covers of: RGB ``textures``, and RGBA cutouts of real ``hands``."""

    textures: Sequence[np.ndarray]
    hands: Sequence[np.ndarray] = ()


class Easel:
    """An RGB picture of a face, the labels of what has been drawn on it, and a random source.

    Shapes are coverage maps (H, W) in [0, 1]; materials are pictures (H, W, 3); both float32.
    """

    def __init__(
        self,
        image: np.ndarray,
        marks: np.ndarray,
        stock: Stock,
        rng: np.random.Generator,
    ) -> None:
        self.image, self.marks, self.stock, self.rng = image, marks, stock, rng
        self.labels: dict[str, np.ndarray] = {}
        self.height, self.width = image.shape[:2]
        self.camera = _RESECTION @ marks[list(_CANONICAL)]
        self.cm = float(np.hypot(*self.camera[1]))
        x, y = np.clip(marks[SKIN], 0, (self.width - 1, self.height - 1)).astype(int).T
        self.skin = image[y, x]
        self.exposure = float(np.clip(self.skin.max() * rng.uniform(0.9, 1.5), 0.35, 1))

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def project(self, points_cm: np.ndarray) -> np.ndarray:
        """Points about the canonical face, through the affine camera that fits the landmarks."""
        return points_cm @ self.camera[:3] + self.camera[3]

    def spot(self) -> np.ndarray:
        """A point on or near the face, most often one that is in the picture."""
        point = self.marks[self.rng.integers(468)] + self.rng.normal(0, 1.5 * self.cm, 2)
        return np.clip(point, 0, (self.width, self.height))

    def fill(self, *outlines: np.ndarray) -> np.ndarray:
        """The union of polygons."""
        fine = np.zeros((2 * self.height, 2 * self.width), np.uint8)
        for outline in outlines:
            cv2.fillPoly(fine, [_fixed_point(outline)], 255, cv2.LINE_8, _SHIFT)
        return _halved(fine)

    def stroke(self, lines: Sequence[np.ndarray], width_px: float) -> np.ndarray:
        """The union of polylines with round ends."""
        fine = np.zeros((2 * self.height, 2 * self.width), np.uint8)
        thickness = max(1, round(2 * width_px - 1))
        kind = cv2.LINE_AA if thickness < 4 else cv2.LINE_8
        cv2.polylines(fine, [_fixed_point(p) for p in lines], False, 255, thickness, kind, _SHIFT)
        return _halved(fine)

    def stretch(self, small: np.ndarray) -> np.ndarray:
        return cv2.resize(np.asarray(small, np.float32), (self.width, self.height))

    def noise(self, rows: int, columns: int | None = None) -> np.ndarray:
        """Value noise in [0, 1], with so many cells down and across."""
        return self.stretch(self.rng.random((rows, columns or rows), np.float32))

    def colour(self) -> np.ndarray:
        """Black, white, a muted colour or a vivid one."""
        rng = self.rng
        grey, vivid = rng.random(), rng.random(3)
        options = [vivid * 0.04 + grey * 0.12, 1 - vivid * 0.04 - grey * 0.12]
        options += [0.7 * grey + 0.3 * vivid, vivid, vivid.round()]
        return options[rng.integers(5)].astype(np.float32)

    def flat(self, colour: np.ndarray | Sequence[float]) -> np.ndarray:
        return cv2.merge([np.full((self.height, self.width), c, np.float32) for c in colour])

    def texture(self) -> np.ndarray:
        """A turned and zoomed piece of a real photo."""
        photo = self.stock.textures[int(self.rng.integers(len(self.stock.textures)))]
        angle, zoom = self.rng.uniform(0, 360), np.exp(self.rng.uniform(-1.2, 0.4))
        warp = cv2.getRotationMatrix2D((0, 0), angle, zoom)
        warp[:, 2] = self.rng.random(2) * photo.shape[1::-1]
        warp[:, 2] -= warp[:, :2] @ (self.width / 2, self.height / 2)
        piece = cv2.warpAffine(
            photo,
            warp,
            (self.width, self.height),
            flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
            borderMode=cv2.BORDER_REFLECT,
        )
        return piece * np.float32(1 / 255)

    def material(self) -> np.ndarray:
        """A real texture, a gradient, a print, noise or a flat colour."""
        rng, kind = self.rng, self.rng.random()
        if kind < 0.3:
            return self.texture()
        if kind < 0.38:  # Fractal noise of any slope, in one colour or in all three.
            slope, channels = rng.uniform(-0.5, 1), rng.choice([1, 3])
            octaves = [
                self.stretch(rng.standard_normal((cells, cells, channels))) * cells**-slope
                for cells in (5, 10, 20, 40, 80, 160)
            ]
            noise = np.atleast_3d(sum(octaves))
            noise *= rng.uniform(0.03, 0.3) / noise.std()
            return np.clip(self.flat(0.2 + 0.6 * self.colour()) + noise, 0, 1)
        if kind < 0.47:
            return 0.5 * self.texture() + self.flat(0.5 * self.colour())
        if kind < 0.6:
            return self.stretch(np.reshape([self.colour() for _ in range(4)], (2, 2, 3)))
        if kind < 0.72:
            cells = rng.choice([1, 10, 20, 40]), rng.integers(8, 50)
            pattern = np.clip(
                (self.noise(*rng.permutation(cells)) - rng.uniform(0.4, 0.7)) * 9, 0, 1
            )
            return mix(self.flat(self.colour()), self.flat(self.colour()), pattern)
        if kind < 0.78:
            grain = self.stretch(rng.random((*rng.integers(10, 120, 2), 3), np.float32))
            return grain * np.float32(share := rng.random()) + self.flat(
                (1 - share) * self.colour()
            )
        return self.flat(self.colour())

    def relief(self, heights: np.ndarray) -> np.ndarray:
        """The brightness, about 1, of a height field in pixels under a random light from above."""
        across = cv2.Sobel(heights, -1, 1, 0, scale=self.rng.normal(0, 0.03))
        return 1 + across + cv2.Sobel(heights, -1, 0, 1, scale=self.rng.uniform(0.005, 0.045))

    def shadow(self, shape: np.ndarray, reach_px: float, depth: float) -> np.ndarray:
        """Cast the soft shadow of a shape, mostly downwards; return how much it darkens."""
        offset = self.rng.normal((0, 0.7), 0.5) * reach_px
        moved = cv2.warpAffine(
            shape, np.c_[np.eye(2), offset], (self.width, self.height), flags=cv2.INTER_NEAREST
        )
        dark = soften(moved, reach_px * self.rng.uniform(0.3, 0.8)) * np.float32(depth)
        self.image = self.image * cv2.merge([1 - 0.85 * dark, 1 - dark, 1 - dark])
        return dark

    def paint(self, shape: np.ndarray, material: np.ndarray, opacity: float = 1.0) -> None:
        self.image = mix(self.image, material, shape * np.float32(opacity))

    def label(self, name: str, shape: np.ndarray) -> None:
        """Add a shape to a label. A pixel half covered is spoilt, so it counts in full."""
        self.labels[name] = np.maximum(self.labels.get(name, 0), np.clip(2 * shape, 0, 1))

    def cover(self, shape: np.ndarray, material: np.ndarray, opacity: float = 1.0) -> None:
        """Paint a cover, which hides what was drawn before it."""
        self.paint(shape, material, opacity)
        for name in self.labels.keys() - {"cover"}:
            self.labels[name] *= 1 - shape
        self.label("cover", shape)


def mix(under: np.ndarray, over: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return cv2.blendLinear(under, over, 1 - alpha, alpha)


def shade(material: np.ndarray, brightness: np.ndarray) -> np.ndarray:
    return material * cv2.merge([brightness] * 3)


def soften(shape: np.ndarray, sigma_px: float) -> np.ndarray:
    if sigma_px < 1.5:
        return cv2.GaussianBlur(shape, (5, 5), sigma_px)
    box = (int(1.2 * sigma_px) * 2 + 1,) * 2
    return cv2.blur(cv2.blur(shape, box), box)


def rounded(points: np.ndarray, times: int = 2) -> np.ndarray:
    """A polyline with its corners cut (Chaikin's scheme); its ends stay."""
    for _ in range(times):
        start, step = points[:-1], np.diff(points, axis=0)
        cuts = np.stack([start + step / 4, start + 3 * step / 4], 1).reshape(-1, points.shape[1])
        points = np.concatenate([points[:1], cuts, points[-1:]])
    return points


def heading(angle: float | np.ndarray) -> np.ndarray:
    return np.stack([np.cos(angle), np.sin(angle)], -1)


def _fixed_point(points: np.ndarray) -> np.ndarray:
    return np.rint((2 * points + 0.5) * 2**_SHIFT).astype(np.int32)


def _halved(fine: np.ndarray) -> np.ndarray:
    return cv2.resize(fine, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) * np.float32(
        1 / 255
    )
