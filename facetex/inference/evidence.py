"""One view's pixels as a linear function of the prior's weights: y = A·t + e.

e is what no example explains: short-range misfit, sensor noise, and the backdrop in border pixels.
"""

from dataclasses import dataclass, field

import numpy as np
from numba import njit
from scipy import sparse

from facetex.database.database import Database
from facetex.errors import NoFaceError
from facetex.head.view import View
from facetex.imaging.formation import Observation
from facetex.imaging.resample import blurred
from facetex.inference.costs import degraded_examples
from facetex.inference.normalisation import Normalisation, normalise
from facetex.inference.prior import LIGHTS, OPPONENT, lattice, light_features
from facetex.mesh.mesh import dense_rows, kernel_arrays

WORKING_WIDTH = 64
"""Larger faces are averaged down to this width or less: the examples predict nothing finer."""
MISFIT, MISFIT_REACH, GRAIN = 0.016, 0.8, 0.004
"""At the usual contrast: the misfit's size, its reach in pixels, and the part that has none."""
CHANNELS = np.array([1, 0.4, 0.4], np.float32)
"""The misfit in brightness and in the two colour differences."""
BACKDROP, BACKDROP_CHANNELS = (0.1, 0.4), np.array([1, 0.15, 0.15], np.float32)
"""The least sigma about what lies behind the outline: turned, and frontal, when hair does."""
OFF_FACE = 1.0, 5.0
"""How much more misfit the ears, neck and hairline have: in a lone view, and among others, whose
fits put them in other places."""
OUTLYING = 4.0
"""A misfit with this many times the usual variance is taken for something alien."""


@dataclass(eq=False)
class Evidence:
    """``residual ≈ Σ_k features[..., k]·(windows @ weights)[:, k]``, in opponent colours.

    Attributes
    ----------
    inner : ``(n,)``, how wholly each pixel shows the narrow face.
    misfit, outlier_scale : ``(n,)``, the usual size of e's short-range part, and its factor.
    variance : ``(n, 3)``, that of the independent part of e, noise aside.
    dual : ``(n, 3)``, the last solution, from which the next one starts.
    """

    view: View
    seen: Observation
    inner: np.ndarray
    normalisation: Normalisation
    level: np.ndarray
    residual: np.ndarray
    features: np.ndarray
    windows: sparse.csr_array
    misfit: np.ndarray
    variance: np.ndarray
    outlier_scale: np.ndarray
    dual: np.ndarray = field(init=False)

    def __post_init__(self) -> None:
        self.dual = np.zeros_like(self.residual)

    @property
    def index(self) -> tuple[np.ndarray, np.ndarray]:
        """The pixels, as an index into the view's image."""
        return self.seen.pixels[:, 1], self.seen.pixels[:, 0]

    def on_grid(self, values: np.ndarray) -> np.ndarray:
        """Per-pixel values as an image of the view, zero elsewhere."""
        image = np.zeros(self.view.usable.shape + values.shape[1:], np.float32)
        image[self.index] = values
        return image

    def rmatvec(self, dual: np.ndarray) -> np.ndarray:
        """The transposed model: from pixels to ``(J, K + L)`` weights."""
        return _rmatvec(*kernel_arrays(self.windows), self.features, dual, self.windows.shape[1])

    def matvec(self, weights: np.ndarray) -> np.ndarray:
        """The model: from weights to pixels."""
        return _matvec(*kernel_arrays(self.windows), self.features, np.ascontiguousarray(weights))

    @property
    def independent(self) -> np.ndarray:
        """The variance of each value's own error. ``(n, 3)``."""
        return self.variance + np.float32(self.view.noise**2)

    def draw_error(self, random: np.random.Generator) -> np.ndarray:
        """A draw of e. White noise blurred by σ is correlated over σ·√2. ``(n, 3)``."""
        white, own = random.standard_normal((2, *self.view.image.shape), "f4")
        smooth = blurred(white, MISFIT_REACH / 2**0.5) * (2 * np.pi) ** 0.5 * MISFIT_REACH
        return self._misfit_size * smooth[self.index] + self.independent**0.5 * own[self.index]

    def unexplained(self, dual: np.ndarray) -> np.ndarray:
        """The covariance of e, times ``dual``."""
        return self._misfit_of(dual) + self.independent * dual

    def covariance(self, rows: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """The covariance of a few pixels, less `independent`, a channel after the other."""
        (windows, nodes), count = dense_rows(self.windows, rows), len(rows)
        features = self.features[rows].swapaxes(0, 1).reshape(3 * count, -1)
        matrix = (features @ features.T).reshape(3, count, 3, count)
        matrix *= (windows @ prior[nodes][:, nodes] @ windows.T)[:, None]
        x, y = self.seen.pixels[rows].T.astype(np.float32) / np.float32(MISFIT_REACH)
        misfit = np.exp(-((x[:, None] - x) ** 2 + (y[:, None] - y) ** 2).clip(0, 30) / 2)
        for channel, size in enumerate(self._misfit_size[rows].T):
            matrix[channel, :, channel] += misfit * np.outer(size, size)
        return matrix.reshape(len(features), -1)

    @property
    def excess(self) -> np.ndarray:
        """The squared misfit that the last solution left, over the usual. ``(n,)``."""
        return ((self._misfit_of(self.dual) / CHANNELS) ** 2).sum(axis=1) / self.misfit**2

    @property
    def mean_excess(self) -> float:
        """The `excess` over the narrow face."""
        return float(np.average(self.excess, weights=self.inner))

    def reweigh(self) -> bool:
        """A step of iteratively reweighted least squares; True if it changed the weights much."""
        before, local = self.outlier_scale, blurred(self.on_grid(self.excess), 1.0)[self.index]
        self.outlier_scale = np.sqrt(np.maximum(local / np.float32(OUTLYING), 1))
        self.dual = self.dual * (before / self.outlier_scale)[:, None] ** 2
        return bool((np.abs(self.outlier_scale - before) > 0.3 * before).mean() > 0.01)

    @property
    def _misfit_size(self) -> np.ndarray:
        return (self.misfit * self.outlier_scale)[:, None] * CHANNELS

    def _misfit_of(self, dual: np.ndarray) -> np.ndarray:
        size = self._misfit_size
        spread = blurred(self.on_grid(size * dual), MISFIT_REACH)[self.index]
        return size * spread * np.float32(2 * np.pi * MISFIT_REACH**2)


def working_view(view: View) -> View:
    """The view at its true resolution, or at most `WORKING_WIDTH` wide."""
    return view.shrunk(view.pixel * np.ceil(view.fit.width / view.pixel / WORKING_WIDTH))


def gather_evidence(view: View, database: Database, *, lone: bool = True) -> Evidence:
    """Degrade and normalise the examples for one view."""
    grid, count, seen = lattice(database.model), len(database), view.pooled
    traits = seen.operator @ grid.traits
    seen, traits = seen.where(near := traits[:, 4] > 0.003), traits[near]
    normals, on_face, cover = traits[:, :3], traits[:, 3], seen.coverage[:, None]
    gape = seen.operator @ database.model.mesh.to_samples(view.gape)
    inner = on_face * seen.coverage**8 * (1 - gape)
    if inner.sum() < 1:
        raise NoFaceError("no whole pixel shows the face: it is too small, hidden or outside")

    degraded = degraded_examples(seen, database.examples)
    colours = normalise(seen.colours, degraded, inner)
    level = (inner @ seen.colours / inner.sum()) @ OPPONENT.T
    features = np.empty((len(cover), 3, count + LIGHTS), np.float32)
    mean = _standardise(degraded, colours.gain, colours.offset, OPPONENT, seen.coverage, features)
    features[:, :, count:] = light_features(mean, normals, level) * cover[:, None]

    backdrop, sigma = (part[seen.pixels[:, 1], seen.pixels[:, 0]] for part in view.backdrop)
    residual = (seen.colours - (1 - cover) * backdrop) @ OPPONENT.T - cover * mean
    contrast = max(float(np.linalg.norm(colours.deviation)) / 0.2, 0.1) ** 0.5
    misfit = MISFIT * contrast * (1 + OFF_FACE[not lone] * (1 - on_face))
    least = np.interp(view.fit.camera.frontality, (0.85, 1), BACKDROP)
    border = (1 - cover) * np.hypot(least, 2 * sigma[:, None]) * BACKDROP_CHANNELS
    variance = (GRAIN * contrast * CHANNELS) ** 2 + border**2 + (gape[:, None] / 2) ** 2 + 2e-6
    windows = seen.operator @ grid.windows
    residual, misfit, variance = (part.astype(np.float32) for part in (residual, misfit, variance))
    model = colours, level, residual, features, windows
    return Evidence(view, seen, inner, *model, misfit, variance, np.ones_like(misfit))


@njit(cache=True, nogil=True, fastmath=True)
def _standardise(
    degraded: np.ndarray,
    gain: np.ndarray,
    offset: np.ndarray,
    axes: np.ndarray,
    cover: np.ndarray,
    out: np.ndarray,
) -> np.ndarray:
    """Write the normalised examples' deviations, on ``axes``, into ``out``; return their mean."""
    count = degraded.shape[2]
    means = np.empty((len(degraded), 3), np.float32)
    for r in range(len(degraded)):
        for d in range(3):
            row, total = out[r, d], np.float32(0)
            for k in range(count):
                row[k] = (
                    axes[d, 0] * (degraded[r, 0, k] * gain[0, k] + offset[0, k])
                    + axes[d, 1] * (degraded[r, 1, k] * gain[1, k] + offset[1, k])
                    + axes[d, 2] * (degraded[r, 2, k] * gain[2, k] + offset[2, k])
                )
                total += row[k]
            mean, size = total / np.float32(count), cover[r] / np.float32(count**0.5)
            means[r, d] = mean
            for k in range(count):
                row[k] = (row[k] - mean) * size
    return means


@njit(cache=True, nogil=True, fastmath=True)
def _rmatvec(
    starts: np.ndarray,
    nodes: np.ndarray,
    shares: np.ndarray,
    features: np.ndarray,
    dual: np.ndarray,
    count: int,
) -> np.ndarray:
    width = features.shape[2]
    out, local = np.zeros((count, width), np.float32), np.empty(width, np.float32)
    for r in range(len(dual)):
        a, b, c = dual[r, 0], dual[r, 1], dual[r, 2]
        for k in range(width):
            local[k] = a * features[r, 0, k] + b * features[r, 1, k] + c * features[r, 2, k]
        for entry in range(starts[r], starts[r + 1]):
            share, row = shares[entry], out[nodes[entry]]
            for k in range(width):
                row[k] += share * local[k]
    return out


@njit(cache=True, nogil=True, fastmath=True)
def _matvec(
    starts: np.ndarray,
    nodes: np.ndarray,
    shares: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    width = features.shape[2]
    out, local = np.empty((len(features), 3), np.float32), np.empty(width, np.float32)
    for r in range(len(features)):
        local.fill(0)
        for entry in range(starts[r], starts[r + 1]):
            share, row = shares[entry], weights[nodes[entry]]
            for k in range(width):
                local[k] += share * row[k]
        a = b = c = np.float32(0)
        for k in range(width):
            a += local[k] * features[r, 0, k]
            b += local[k] * features[r, 1, k]
            c += local[k] * features[r, 2, k]
        out[r, 0], out[r, 1], out[r, 2] = a, b, c
    return out
