"""Steps 1 and 2: match a face with every example, and let the examples vote (section 2.3)."""

from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from facetex.errors import NoFaceError
from facetex.imaging.masks import dilate
from facetex.imaging.resample import LUMINANCE
from facetex.imaging.similarity import Similarity
from facetex.keypoints.bank import Bank, sift
from facetex.keypoints.warp import NODES, at, backward

LOWE_RATIO = 0.9
VOTE_RADIUS = 4.0
"""Pixels on the reference face within which votes count for the same point."""
RIVAL_RATIO = 0.8
"""A keypoint is dropped if its second-best count is over this share of its best."""
FARTHEST = 12.0
"""Pixels that a keypoint of a roughly aligned face may lie from its reference point."""
SUPPORT, FIRM_SUPPORT = 0.015, 0.05
"""The share of the examples that must vote for a match, and for one that chance seldom gives."""
FEWEST = 10
_EXAMPLES_AT_ONCE = 8


@dataclass(frozen=True, eq=False)
class Matches:
    """The input's ``keypoints`` ``(n, 2)`` and what became of each.

    ``partners`` ``(examples, n)`` is the bank's keypoint that matched in each example, or -1.
    ``targets`` ``(n, 2)`` is the reference point with the most ``votes``, and ``rivals`` the
    second-best count. Those that are ``kept`` passed every test.
    """

    keypoints: np.ndarray
    partners: np.ndarray
    targets: np.ndarray
    votes: np.ndarray
    rivals: np.ndarray
    kept: np.ndarray

    def __len__(self) -> int:
        return int(self.kept.sum())

    def __repr__(self) -> str:
        return f"Matches({len(self)} of {len(self.keypoints)} keypoints)"

    @property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The kept points on the input, and on the reference face."""
        return self.keypoints[self.kept], self.targets[self.kept]

    def moved(self, motion: Similarity) -> Matches:
        """The same matches on the input after a similarity."""
        return replace(self, keypoints=motion(self.keypoints))

    def require_enough(self) -> None:
        """Refuse to go on from so few matches that the result would be the mean face."""
        if (
            count := int((self.votes[self.kept] >= FIRM_SUPPORT * len(self.partners)).sum())
        ) < FEWEST:
            raise NoFaceError(
                f"too few keypoints match a face ({count}, and {FEWEST} are needed): "
                "it is too small, too damaged, turned too far or not a face"
            )


def match_placed(
    image: np.ndarray, usable: np.ndarray, bank: Bank, placement: Similarity
) -> Matches:
    """`match` for an image ``(H, W, 1 or 3)`` in which the reference face has this placement."""
    grey = image[..., 0] if image.shape[2] == 1 else image @ LUMINANCE
    frame, seen = (backward(plane, placement(NODES)) for plane in (grey, usable))
    return match(frame, bank, usable=seen > 0.5).moved(placement)


def match(grey: np.ndarray, bank: Bank, *, usable: np.ndarray | bool = True) -> Matches:
    """Correspondences between a roughly aligned grey frame and the reference face."""
    mask = bank.model.reference.mask
    points, descriptors = sift(grey, dilate(mask, FARTHEST) & usable)
    partners = nearest_in_each(descriptors, bank.descriptors, bank.starts)
    close = np.linalg.norm(bank.lookup[partners] - points, axis=2) <= FARTHEST
    targets, votes, rivals = _count(np.where(close, partners, -1), bank.lookup, VOTE_RADIUS)
    kept = (votes >= max(1, SUPPORT * len(bank))) & (rivals <= RIVAL_RATIO * votes)
    kept &= at(mask, targets)

    # Of the keypoints that claim one reference point, the strongest wins if it wins clearly.
    # Those at its own place are SIFT's repeats in other orientations, and no rivals.
    claims = np.where(_within(targets, VOTE_RADIUS / 2) & kept, votes, 0)
    rivals = np.maximum(rivals, (claims * ~_within(points, VOTE_RADIUS)).max(axis=1, initial=0))
    if len(points):
        kept &= (claims.argmax(axis=1) == np.arange(len(points))) & (rivals <= RIVAL_RATIO * votes)
    return Matches(points, partners, targets, votes, rivals, kept)


def nearest_in_each(queries: np.ndarray, stored: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each example and query, the nearest descriptor if it passes Lowe's test, else -1.

    The distances come from one matrix product, a few examples at a time so that it stays in the
    cache. They are exact: sums of products of 8-bit descriptors fit in float32.
    """
    partners = np.empty((len(starts) - 1, len(queries)), np.int32)
    across = np.ascontiguousarray(queries.T, np.float32)
    lengths, across = np.square(across).sum(axis=0), -2 * across
    for first in range(0, len(partners), _EXAMPLES_AT_ONCE):
        some = slice(first, first + _EXAMPLES_AT_ONCE)
        bounds = np.array(starts[first : some.stop + 1], np.int32)
        block = stored[bounds[0] : bounds[-1]].astype(np.float32)
        _two_nearest(block @ across, block, lengths, bounds, LOWE_RATIO, partners[some])
    return partners


@njit(cache=True, nogil=True, fastmath={"reassoc"})
def _two_nearest(
    products: np.ndarray,
    block: np.ndarray,
    lengths: np.ndarray,
    bounds: np.ndarray,
    ratio: float,
    partners: np.ndarray,
) -> None:
    count = len(lengths)
    best, second = np.empty(count, np.float32), np.empty(count, np.float32)
    for example in range(len(partners)):
        best[:], second[:], winner = np.inf, np.inf, partners[example]
        for j in range(bounds[example], bounds[example + 1]):
            row, descriptor, length = products[j - bounds[0]], block[j - bounds[0]], np.float32(0)
            for i in range(len(descriptor)):
                length += descriptor[i] * descriptor[i]
            for i in range(count):
                squared, least = row[i] + length, best[i]
                winner[i] = np.int32(j) if squared < least else winner[i]
                second[i], best[i] = min(second[i], max(squared, least)), min(squared, least)
        for i in range(count):
            nearest, runner_up = np.sqrt(best[i] + lengths[i]), np.sqrt(second[i] + lengths[i])
            if not nearest < ratio * runner_up < np.inf:
                winner[i] = -1


@njit(cache=True, nogil=True, fastmath=True)
def _count(
    partners: np.ndarray, lookup: np.ndarray, radius: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each keypoint's best reference point, its count, and the best count away from it."""
    count = partners.shape[1]
    targets = np.zeros((count, 2), np.float32)
    votes, rivals = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for i in range(count):
        voters = partners[:, i][partners[:, i] >= 0]
        x, y, counters = lookup[voters, 0], lookup[voters, 1], np.zeros(len(voters), np.int32)
        if not len(voters):
            continue
        for a in range(len(x)):
            for b in range(len(x)):
                counters[b] += (x[a] - x[b]) ** 2 + (y[a] - y[b]) ** 2 <= np.float32(radius**2)
        best = counters.argmax()
        away = np.hypot(x - x[best], y - y[best])
        targets[i, 0], targets[i, 1] = x[away <= radius].mean(), y[away <= radius].mean()
        votes[i], rivals[i] = counters[best], (counters * (away > 2 * radius)).max()
    return targets, votes, rivals


def _within(points: np.ndarray, radius: float) -> np.ndarray:
    return np.linalg.norm(points[:, None] - points, axis=2) <= radius
