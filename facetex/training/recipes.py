"""What differs between training the restorer and the segmenter: samples, canvases and losses."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from facetex.networks.canvas import FACE_CANVAS, SEGMENTER_CANVAS, ZOOMED_FACE_WIDTH, Canvas


class Odds(NamedTuple):
    """The chances of a sample's traits. A pair is for a small face and for a ``large`` one."""

    no_face: float
    large: float
    cover: tuple[float, float]
    hole: tuple[float, float]


class Recipe(NamedTuple):
    """A ``plan`` gives a batch's canvas, odds and relative size, from the share that is done.

    ``weights`` are those of the losses, and ``repeats`` how often a face with a tag is drawn.
    """

    plan: Callable[[float, np.random.Generator], tuple[Canvas, Odds, float]]
    weights: dict[str, float]
    steps: int
    repeats: dict[str, int]


def _restoring(done: float, rng: np.random.Generator) -> tuple[Canvas, Odds, float]:
    """Most samples show only the face, which halves their cost; at the end, fewer do."""
    plain = Odds(0.07, 0.2, (0.07, 0.3), (0.03, 0.9))
    fine = Odds(0, 0.4, (0.1, 0.2), (0.03, 0.85))
    part = Canvas(ZOOMED_FACE_WIDTH, (160, 160), complex(*rng.normal((79.5, 72), 14)))
    kinds = [
        (FACE_CANVAS, plain, 1.0),
        (Canvas.whole_head(), plain, 0.75),
        (part, fine, 0.6),
        (Canvas.whole_head(ZOOMED_FACE_WIDTH), fine, 0.25),
    ]
    return kinds[rng.choice(4, p=(0.7, 0.15, 0.15, 0) if done < 0.8 else (0.3, 0.5, 0.1, 0.1))]


def _segmenting(done: float, rng: np.random.Generator) -> tuple[Canvas, Odds, float]:
    """Most samples show a part of the face, which costs less; at the end, fewer do."""
    odds = Odds(0, 0.85, (0.7, 0.8), (0, 0))
    if rng.random() < (0.1 if done < 0.8 else 0.5):
        return SEGMENTER_CANVAS, odds, 0.6
    middle = complex(*rng.normal((63.5, 64), (9, 11)))
    return replace(SEGMENTER_CANVAS, shape=(128, 128), middle=middle), odds, 1.0


RECIPES = {
    "restorer": Recipe(
        _restoring,
        {
            "picture": 1,
            "sigma": 0.01,
            "landmarks": 0.02,
            "classes": 0.04,
            "face": 0.008,
            "quality": 0.004,
        },
        12_000,
        {},
    ),
    "segmenter": Recipe(
        _segmenting,
        {"classes": 1, "dice": 0.24, "rims": 0.12},
        6_000,
        {"sunglasses": 3, "glasses": 2},
    ),
}
