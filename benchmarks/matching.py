"""Matching a face with 1,000 examples, beside a loop of OpenCV's brute-force matcher."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from benchmarks.harness import Row, peak_memory, side_by_side
from facetex.datasets.load import load_database
from facetex.evaluation.keypoints import Trial
from facetex.evaluation.protocol import split
from facetex.keypoints.bank import sift
from facetex.keypoints.matching import LOWE_RATIO, nearest_in_each
from facetex.keypoints.store import load_bank


def rows() -> Iterator[Row]:
    database = load_database("auto")
    bank = load_bank(database)
    trial = Trial.of(database, split(database)[1][0], bank.model)
    queries = sift(trial.image[..., 0], trial.mask)[1]
    # OpenCV is faster on floats, so it gets them, converted beforehand.
    floats = queries.astype(np.float32), bank.descriptors.astype(np.float32)

    def ours() -> np.ndarray:
        return nearest_in_each(queries, bank.descriptors, bank.starts)

    def theirs() -> np.ndarray:
        return brute_force(*floats, bank.starts)

    same = np.mean(ours() == theirs())
    seconds, beside = side_by_side(ours, theirs, repeats=3)
    yield Row(
        f"Matching {len(queries)} keypoints with {len(bank):,} examples ({database.name})",
        seconds,
        "cv2.BFMatcher in a loop",
        beside,
        faster=3,
        peak_bytes=peak_memory(ours),
        correct=same == 1,
        note=f"the same match in {same:.2%} of pairs",
    )


def brute_force(queries: np.ndarray, stored: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """What `nearest_in_each` returns, from one call of the matcher for each example."""
    matcher, partners = cv2.BFMatcher(cv2.NORM_L2), []
    for start, stop in pairwise(starts.tolist()):
        pairs = matcher.knnMatch(queries, stored[start:stop], k=2)
        partners.append(
            [start + a.trainIdx if a.distance < LOWE_RATIO * b.distance else -1 for a, b in pairs]
        )
    return np.array(partners)
