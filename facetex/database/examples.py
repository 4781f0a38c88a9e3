"""The example textures, and the few products that every estimator takes of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numba import njit
from numba.extending import register_jitable
from scipy import sparse

from facetex.lanes import prefetch
from facetex.mesh.mesh import kernel_arrays
from facetex.threads import in_parallel

_UNIT = np.float32(1 / 255)
_AHEAD, _CACHE_LINE = 6, 64


@dataclass(frozen=True, eq=False)
class Examples:
    """K textures on F samples.

    ``stored`` is ``(F, 3, columns)`` in 8 bits, and is never copied: the examples are the columns
    that are ``active``, followed, if there is a ``mirror`` permutation, by their mirror images.
    """

    stored: np.ndarray
    active: np.ndarray
    mirror: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.active) * len(self._rows)

    @cached_property
    def _rows(self) -> np.ndarray:
        """For the plain and the mirrored examples, the stored row of each sample."""
        plain = np.arange(len(self.stored), dtype=np.int32)
        return np.array([plain] if self.mirror is None else [plain, self.mirror])

    @cached_property
    def columns(self) -> np.ndarray:
        """Each example's stored column."""
        return np.tile(self.active, len(self._rows))

    @cached_property
    def flipped(self) -> np.ndarray:
        """1 for each example that is a mirror image, else 0."""
        return np.arange(len(self)) // len(self.active)

    def texture(self, label: int) -> np.ndarray:
        """One example as float32. Shape ``(F, 3)``."""
        return self.stored[:, :, self.columns[label]][self._rows[self.flipped[label]]] * _UNIT

    def project(self, operator: sparse.csr_array) -> np.ndarray:
        """``operator @ texture`` for every example (eq. 9). Shape ``(n, 3, K)``."""
        out = np.empty((operator.shape[0], 3, len(self)), np.float32)
        return in_parallel(
            _project, out, *kernel_arrays(operator), self.stored, self._rows, self.active
        )

    def centred(self, samples: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, ...]:
        """Some examples at some samples, less their means: ``(3, n, C)``.

        Then the ``(3, C)`` means, and the sums of squares.
        """
        which = self.flipped[labels], self.columns[labels]
        return _centred(self.stored, self._rows, samples, *which)

    def mosaic(
        self, blend: sparse.csr_array, labels: np.ndarray, gain: np.ndarray, offset: np.ndarray
    ) -> np.ndarray:
        """Σ_m blend[i, m]·(gain[m]·t + offset[m]), t being example ``labels[m]``. ``(F, 3)``."""
        which = self.flipped[labels], self.columns[labels]
        affine = np.asarray(gain * _UNIT, np.float32), np.asarray(offset, np.float32)
        out = np.zeros((len(self.stored), 3), np.float32)
        return in_parallel(
            _mosaic, out, *kernel_arrays(blend), self.stored, self._rows, *which, *affine
        )

    def combine(
        self, windows: sparse.csr_array, weights: np.ndarray, gain: np.ndarray | float = 1.0
    ) -> np.ndarray:
        """Σ_m windows[i, m]·Σ_k weights[m, k]·gain[:, k]·t_k(i) at the first n samples."""
        spread = np.zeros((len(weights) + 3, len(self._rows), self.stored.shape[2]), np.float32)
        rows = np.vstack([weights, np.broadcast_to(gain * _UNIT, (3, len(self)))])
        spread[:, :, self.active] = rows.reshape(*spread.shape[:2], -1)
        flat = spread[:-3].reshape(len(weights), -1)
        out, stored = np.zeros((windows.shape[0], 3), np.float32), (self.stored, self._rows)
        return in_parallel(_combine, out, *kernel_arrays(windows), *stored, flat, spread[-3:])


@register_jitable
def _expect(stored: np.ndarray, row: int) -> None:
    """Start fetching a stored row: waiting for scattered rows costs more than the arithmetic."""
    size = 3 * stored.shape[2]
    for offset in range(0, size + _CACHE_LINE, _CACHE_LINE):
        prefetch(stored, row * size + offset)


@njit(cache=True, nogil=True, fastmath=True)
def _project(
    start: int,
    stop: int,
    out: np.ndarray,
    starts: np.ndarray,
    samples: np.ndarray,
    shares: np.ndarray,
    stored: np.ndarray,
    rows: np.ndarray,
    active: np.ndarray,
) -> None:
    width, count = stored.shape[2], len(active)
    flat = stored.reshape(len(stored), -1)
    for r in range(start, stop):
        total = np.empty(3 * width, np.float32)
        for side in range(len(rows)):
            total.fill(0)
            for entry in range(starts[r], starts[r + 1]):
                _expect(stored, rows[side, samples[min(entry + _AHEAD, len(samples) - 1)]])
                share, row = shares[entry] * _UNIT, flat[rows[side, samples[entry]]]
                for k in range(len(row)):
                    total[k] += share * np.float32(row[k])
            for channel in range(3):
                for k in range(count):
                    out[r, channel, side * count + k] = total[channel * width + active[k]]


@njit(cache=True, nogil=True, fastmath=True)
def _centred(
    stored: np.ndarray,
    rows: np.ndarray,
    samples: np.ndarray,
    flipped: np.ndarray,
    columns: np.ndarray,
) -> tuple[np.ndarray, ...]:
    count = len(columns)
    values = np.empty((3, len(samples), count), np.float32)
    means, squares = np.zeros((3, count), np.float32), np.zeros((3, count), np.float32)
    flat, width = stored.reshape(-1), stored.shape[2]
    for i in range(len(samples)):
        for side in range(len(rows)):
            _expect(stored, rows[side, samples[min(i + _AHEAD, len(samples) - 1)]])
        plain, mirrored = rows[0, samples[i]] * 3 * width, rows[-1, samples[i]] * 3 * width
        for k in range(count):
            at = (mirrored if flipped[k] else plain) + columns[k]
            for channel in range(3):
                values[channel, i, k] = flat[np.uint64(at + channel * width)]
    for channel in range(3):
        mean = means[channel]
        for i in range(len(samples)):
            for k in range(count):
                mean[k] += values[channel, i, k]
        for k in range(count):
            mean[k] *= _UNIT / np.float32(len(samples))
        for i in range(len(samples)):
            for k in range(count):
                values[channel, i, k] = values[channel, i, k] * _UNIT - mean[k]
                squares[channel, k] += values[channel, i, k] * values[channel, i, k]
    return values, means, squares


@njit(cache=True, nogil=True, fastmath=True)
def _mosaic(
    start: int,
    stop: int,
    out: np.ndarray,
    starts: np.ndarray,
    patches: np.ndarray,
    shares: np.ndarray,
    stored: np.ndarray,
    rows: np.ndarray,
    flipped: np.ndarray,
    columns: np.ndarray,
    gain: np.ndarray,
    offset: np.ndarray,
) -> None:
    for i in range(start, stop):
        for entry in range(starts[i], starts[i + 1]):
            m = patches[entry]
            row, column = rows[flipped[m], i], columns[m]
            for c in range(3):
                out[i, c] += shares[entry] * (gain[m, c] * stored[row, c, column] + offset[m, c])


@njit(cache=True, nogil=True, fastmath=True)
def _combine(
    start: int,
    stop: int,
    out: np.ndarray,
    starts: np.ndarray,
    windows: np.ndarray,
    shares: np.ndarray,
    stored: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    gain: np.ndarray,
) -> None:
    width, local = stored.shape[2], np.empty(weights.shape[1], np.float32)
    for i in range(start, stop):
        local.fill(0)
        _expect(stored, rows[-1, min(i + _AHEAD, stop - 1)])
        for entry in range(starts[i], starts[i + 1]):
            share, row = shares[entry], weights[windows[entry]]
            for k in range(len(row)):
                local[k] += share * row[k]
        for side in range(len(rows)):
            colours, part = stored[rows[side, i]], local[side * width : (side + 1) * width]
            red = green = blue = np.float32(0)
            for k in range(width):
                red += part[k] * gain[0, side, k] * np.float32(colours[0, k])
                green += part[k] * gain[1, side, k] * np.float32(colours[1, k])
                blue += part[k] * gain[2, side, k] * np.float32(colours[2, k])
            out[i, 0] += red
            out[i, 1] += green
            out[i, 2] += blue
