"""A robust fit of a stiff texture model, and what it leaves unexplained.

The estimator that fills holes is too supple for this: it would explain the occlusion too. Here one
mix of the examples, under smooth light, must serve the whole face.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np
from scipy import ndimage, sparse

from facetex.database.database import Database
from facetex.head.tables import landmark_table
from facetex.head.view import View
from facetex.imaging.masks import dilate
from facetex.imaging.raster import Raster
from facetex.imaging.resample import blurred, greyed

AXES = np.array([[1 / 3, 1 / 3, 1 / 3], [1, 0, -1], [0.5, -1, 0.5]], np.float32)
"""From logarithms of RGB to lightness, warmth and tint."""
SPREAD = np.array([0.14, 0.07, 0.03], np.float32)
"""How far bare skin of the usual warmth strays from the model along those axes."""
USUAL_WARMTH = 0.45
CAST = (0.15, 0.05)
"""How far the light's colour may change warmth and tint."""
BLACK = 0.06
PROBES, MODES, ROUNDS = 1500, 16, 6
OUTLIER = 12.0
"""The squared error, in units of `SPREAD`, at which a pixel is as likely occlusion as skin."""


def tones(colours: np.ndarray) -> np.ndarray:
    """RGB as lightness, warmth and tint, whose differences mean the same on every skin."""
    return np.log(np.maximum(colours, 0) + np.float32(BLACK)) @ AXES.T


@dataclass(frozen=True, eq=False)
class Misfit:
    """A view, and the image that the model ``expected`` where the head is."""

    view: View
    expected: np.ndarray

    @property
    def scale(self) -> float:
        """Pixels per centimetre."""
        return self.view.fit.camera.scale

    @cached_property
    def tones(self) -> np.ndarray:
        """The view's `tones`."""
        return tones(self.view.image)

    @cached_property
    def place(self) -> np.ndarray:
        """Where each pixel lies on the mean head. Shape ``(H, W, 3)``; zero beside the head."""
        return self.paint(self.view.fit.model.rest)

    @cached_property
    def head(self) -> np.ndarray:
        """The usable pixels on the head."""
        return self.region(np.ones_like(self.view.fit.model.face))

    @cached_property
    def face(self) -> np.ndarray:
        """The usable pixels on the narrow face."""
        return self.region(self.view.fit.model.face)

    @cached_property
    def marks(self) -> np.ndarray:
        """The 68 landmarks on the fitted shape. Shape ``(68, 3)``."""
        return landmark_table(self.view.fit.model, 68).points @ self.view.fit.vertices

    @cached_property
    def error(self) -> np.ndarray:
        """The signed error in `tones` that a slip of two millimetres does not account for."""
        near = np.ones((2 * round(0.17 * self.scale) + 1,) * 2, np.uint8)
        expected = tones(self.expected)
        return self.tones - self.tones.clip(cv2.erode(expected, near), cv2.dilate(expected, near))

    @cached_property
    def greyness(self) -> np.ndarray:
        """The share of the skin's warmth that a pixel lacks: 0 on skin, 1 on anything grey."""
        return -self.error[..., 1] / np.maximum(tones(self.expected)[..., 1], 0.13)

    @cached_property
    def eyes(self) -> np.ndarray:
        """What lies between the lids."""
        return self.polygon(range(36, 42)) | self.polygon(range(42, 48))

    @cached_property
    def lips(self) -> np.ndarray:
        """The lips and what lies between them."""
        return self.polygon(range(48, 60))

    @cached_property
    def _raster(self) -> Raster:
        return self.view.fit.raster(self.view.usable.shape)

    def without(self, mask: np.ndarray) -> "Misfit":
        """The same, with these pixels and their neighbours no longer usable."""
        if not mask.any():
            return self
        return replace(self, view=replace(self.view, usable=self.view.usable & ~dilate(mask, 2)))

    def paint(self, values: np.ndarray) -> np.ndarray:
        """Per-vertex values as an image."""
        return self._raster.paint(values)

    def region(self, vertices: np.ndarray) -> np.ndarray:
        """The usable pixels that show these vertices."""
        return (self.paint(vertices) > 0.5) & self.view.usable

    def polygon(self, marks: Sequence[int]) -> np.ndarray:
        """The pixels inside some of the 68 landmarks."""
        points = self.view.fit.camera.project(self.marks[list(marks)])[:, :2]
        corners = np.rint(8 * points).astype("i4")
        return cv2.fillPoly(np.zeros(self.face.shape, np.uint8), [corners], (1,), shift=3) > 0

    def alike(self, part: np.ndarray, reach: float) -> np.ndarray:
        """The pixels within ``reach`` centimetres that have colours peculiar to a part."""
        near, bins = dilate(part, reach * self.scale), (18, 65, 65)
        lab = cv2.cvtColor(self.view.image.clip(0, 1), cv2.COLOR_RGB2Lab)
        cells = np.rint(lab / (6, 4, 4) + (0, 32, 32)).astype(int)
        cells = np.ravel_multi_index(tuple(np.moveaxis(cells, 2, 0)), bins)
        others = (self.face & ~dilate(part, 0.5 * self.scale)) | (~near & dilate(near, self.scale))

        def density(some: np.ndarray) -> np.ndarray:
            counts = np.bincount(cells[some], minlength=np.prod(bins)).reshape(bins)
            return ndimage.gaussian_filter(counts / max(some.sum(), 1), 0.8).ravel()[cells]

        return near & (density(dilate(part, -0.2 * self.scale)) > 10 * density(others) + 1e-4)

    def mean(self, values: np.ndarray, among: np.ndarray, radius: float) -> np.ndarray:
        """Local means of an image over about ``radius`` centimetres, ``among`` some pixels."""
        weight, sigma = among.astype(np.float32), radius * self.scale
        total = blurred(np.atleast_3d(values) * weight[..., None], sigma)
        return (total.T / (blurred(weight, sigma).T + 1e-4)).T


def robust_misfit(view: View, database: Database) -> Misfit:
    """Fit the examples' main modes and the light to those pixels that they can explain.

    Occlusion may hide half of the face, so the fit starts from each half in turn.
    """
    fit, model = view.fit, database.model
    raster = fit.raster(view.usable.shape)
    below_hair = model.face & (model.rest[:, 1] < model.anchors[19, 1] + 3) & ~model.mouth
    pixels = np.flatnonzero((raster.paint(below_hair) > 0.99) & view.usable)
    pixels = pixels[:: len(pixels) // PROBES + 1]
    probes = raster.matrix(len(model.face), pixels)
    seen = tones(view.image.reshape(-1, 3)[pixels])
    colourful = np.clip(np.quantile(seen[:, 1], 0.85) / USUAL_WARMTH, 0.4, 1.6)
    spread = SPREAD * np.array([1, colourful, colourful**0.5], np.float32)
    examples = database.examples.project(probes)
    gain = 1 / (examples.mean(axis=0) + 1e-3)
    examples = np.moveaxis(examples * gain, 2, 0)
    examples = greyed(examples) if view.grey else examples
    mean = examples.mean(axis=0)
    changes = ((examples - mean) / (mean + 0.15) @ AXES.T / spread).reshape(len(examples), -1)
    mixes = np.linalg.eigh(changes @ changes.T)[1][:, -MODES:] / len(examples) ** 0.5
    light = _light(fit.normals, model.rest)
    lit = np.zeros((len(pixels), 3, light.shape[1] + 2), np.float32)
    lit[:, 0, :-2], lit[:, [1, 2], [-2, -1]] = probes @ light, CAST
    basis = np.hstack([changes.T @ mixes, (lit / spread[:, None]).reshape(3 * len(pixels), -1)])

    usual = np.median(1 / gain, axis=1)
    usual = greyed(usual) if view.grey else usual
    seen -= tones(mean * usual)
    x, y, _ = (probes @ model.rest).T
    upper = y > model.anchors[29, 1]
    starts = upper, ~upper, x < 0, x > 0
    trials = [_reweighted(basis, seen / spread, start, 1.0 + upper) for start in starts]
    mix, shade, colour = np.split(min(trials, key=lambda trial: trial[0])[1], [mixes.shape[1], -2])

    weights = mixes @ mix
    everywhere = sparse.csr_array(np.ones((len(model.face), 1), np.float32))
    weights = (weights - weights.mean() + 1 / len(weights))[None]
    texture = database.examples.combine(everywhere, weights, gain)
    texture = (greyed(texture) if view.grey else texture) * usual
    change = np.column_stack([light @ shade, np.tile(colour * CAST, (len(light), 1))])
    texture = (texture.clip(0) + BLACK) * np.exp(change @ np.linalg.inv(AXES).T) - BLACK
    return Misfit(view, raster.paint(texture.clip(0, 1)))


def _light(normals: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Per vertex, the changes of lightness that exposure and distant lamps can make."""
    x, y, z = normals.T
    turning = np.column_stack([x, 0.6 * y, z, x * x, 0.5 * x * y, x * z, places[:, 0] / 10])
    return np.column_stack([np.ones_like(x), 0.2 * turning]).astype(np.float32)


def _reweighted(
    basis: np.ndarray, seen: np.ndarray, start: np.ndarray, worth: np.ndarray
) -> tuple[float, np.ndarray]:
    """The cost and coefficients under a mixture of skin and outliers, from a ``start`` of skin."""
    worth = worth * (150 / worth.sum())  # Neighbouring pixels are not independent.
    share = start.astype(float)
    for round_ in range(ROUNDS):
        weighted = basis.T * np.repeat(share * worth, 3).astype(np.float32)
        solution = np.linalg.solve(
            weighted @ basis + np.eye(len(weighted)), weighted @ seen.ravel()
        )
        squares = np.minimum(((seen - (basis @ solution).reshape(-1, 3)) ** 2).sum(axis=1), 100)
        share = start / (1 + squares) if round_ < 2 else 1 / (1 + np.exp((squares - OUTLIER) / 2))
    return float(worth @ np.minimum(squares, OUTLIER) + solution @ solution), solution
