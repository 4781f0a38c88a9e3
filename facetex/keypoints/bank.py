"""Step 0-b: the synthetic examples' SIFT descriptors, and the keypoint lookup table."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage
from tqdm.auto import tqdm

from facetex.imaging.masks import around
from facetex.io.images import to_bytes
from facetex.keypoints.model import MorphableModel
from facetex.keypoints.warp import FRAME, at
from facetex.threads import THREADS, serial_blas

EXAMPLES = 1000
CONTRAST = 0.01
"""A quarter of SIFT's usual threshold, since skin has little contrast and dark skin still less."""
LAYERS, EDGE, SIGMA = 4, 30, 1.6
"""SIFT's layers an octave, limit on elongation (lips and lids are long) and first blur."""
CONTEXT = 12
"""Pixels around a mask that its descriptors see."""


def sift(grey: np.ndarray, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The ``(n, 2)`` keypoints of an image within a mask, and their ``(n, 128)`` descriptors."""
    rows, columns = window = around(mask, CONTEXT)
    detector = cv2.SIFT.create(0, LAYERS, CONTRAST, EDGE, SIGMA, cv2.CV_8U, True)
    found, descriptors = detector.detectAndCompute(
        to_bytes(grey[window]), mask[window].astype(np.uint8)
    )
    points = np.add(
        np.reshape([keypoint.pt for keypoint in found], (-1, 2)), (columns.start, rows.start)
    )
    return points.astype(np.float32), descriptors if found else np.zeros((0, 128), np.uint8)


@dataclass(frozen=True, eq=False)
class Bank:
    """Every example's keypoints, one after another: example e has ``starts[e]:starts[e + 1]``.

    ``points`` lie on their example, and ``lookup`` holds the same places on the reference face.
    """

    model: MorphableModel
    seed: int
    starts: np.ndarray
    points: np.ndarray
    descriptors: np.ndarray
    lookup: np.ndarray

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __repr__(self) -> str:
        return f"Bank({len(self):,} examples, {len(self.points):,} keypoints)"

    @classmethod
    def of(cls, model: MorphableModel, examples: int = EXAMPLES, seed: int = 0) -> Bank:
        """Synthesise and describe so many examples."""
        model.example(0)  # The threads share what this computes.
        with serial_blas(), ThreadPoolExecutor(THREADS) as pool:
            work = pool.map(lambda n: _described(model, *model.example(n, seed)), range(examples))
            parts = list(tqdm(work, "Describing example faces", examples, unit="face", delay=3))
        return cls._joined(model, seed, parts)

    @classmethod
    def of_reference(cls, model: MorphableModel) -> Bank:
        """The reference face as the only example: the single matching that the paper improves."""
        places = np.indices(FRAME, np.float32)[::-1].transpose(1, 2, 0)
        return cls._joined(model, 0, [_described(model, model.grey.mean.reshape(FRAME), places)])

    def first(self, examples: int) -> Bank:
        """The bank of the first so many examples."""
        starts = self.starts[: examples + 1]
        arrays = (array[: starts[-1]] for array in (self.points, self.descriptors, self.lookup))
        return Bank(self.model, self.seed, starts, *arrays)

    @classmethod
    def _joined(cls, model: MorphableModel, seed: int, parts: list[tuple]) -> Bank:
        starts = np.cumsum([0] + [len(part[0]) for part in parts])
        return cls(model, seed, starts, *map(np.concatenate, zip(*parts, strict=True)))


def _described(model: MorphableModel, image: np.ndarray, places: np.ndarray) -> tuple:
    points, descriptors = sift(image, at(model.reference.mask, places))
    lookup = [ndimage.map_coordinates(places[..., i], points.T[::-1], order=1) for i in (0, 1)]
    return points, descriptors, np.stack(lookup, axis=1)
