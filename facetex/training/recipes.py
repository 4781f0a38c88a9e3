"""What differs between training the restorer and the segmenter: samples, canvases and losses."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from facetex.networks.canvas import FACE_WIDTH, SEGMENTER_CANVAS, ZOOMED_FACE_WIDTH, Canvas


class Odds(NamedTuple):
    """The chances of a sample's traits. A pair is for a small face and for a ``large`` one."""

    no_face: float
    large: float
    cover: tuple[float, float]
    hole: tuple[float, float]


Plan = list[tuple[Canvas, Odds, int]]
"""A step's batches, each of so many samples."""


class Recipe(NamedTuple):
    """A ``plan`` from the step, the share of training that is done and a random source.

    ``weights`` are those of the losses, and ``repeats`` how often a face with a tag is drawn.
    """

    plan: Callable[[int, float, np.random.Generator], Plan]
    weights: dict[str, float]
    steps: int
    rate: float
    repeats: dict[str, int]


def _restoring(step: int, done: float, rng: np.random.Generator) -> Plan:
    plain, fine = (
        Odds(0.1, 0.2, (0.08, 0.35), (0.03, 0.85)),
        Odds(0, 0.45, (0.3, 0.35), (0.03, 0.85)),
    )
    whole = Canvas.whole_head(), plain
    part = Canvas(ZOOMED_FACE_WIDTH, (160, 160), complex(*rng.normal((79.5, 72), 14))), fine
    if done > 0.9:  # The last steps are on the canvases that are used afterwards.
        return [
            (*whole, 5),
            (*whole, 5),
            (Canvas.whole_head(ZOOMED_FACE_WIDTH), fine, 1),
            (*part, 3),
        ]
    # Most samples show only the face, which halves their cost.
    tight = Canvas(FACE_WIDTH, (128, 128), 63.5 + 65.5j), plain
    return [(*tight, 6), (*tight, 5), (*(whole, part)[step % 2], 3)]


def _segmenting(_step: int, done: float, rng: np.random.Generator) -> Plan:
    odds, width = Odds(0, 0.85, (0.75, 0.8), (0, 0)), SEGMENTER_CANVAS.face_width
    face = Canvas(width, (128, 128), complex(*rng.normal(63.5, 10, 2)))
    eyes = Canvas(width, (64, 128), complex(*rng.normal((63.5, 48), 4)))
    whole = (SEGMENTER_CANVAS, odds, 4 if done > 0.85 else 2)
    return [(face, odds, 7), (eyes, odds._replace(cover=(0.5, 0.5)), 4), whole]


RECIPES = {
    # The picture makes about three quarters of the gradient's variance.
    "restorer": Recipe(
        _restoring,
        {
            "picture": 1,
            "sigma": 0.005,
            "landmarks": 0.013,
            "classes": 0.04,
            "face": 0.005,
            "quality": 0.0025,
        },
        13_000,
        0.006,
        {},
    ),
    "segmenter": Recipe(
        _segmenting,
        {"classes": 1, "dice": 0.12, "rims": 0.08},
        2_300,
        0.004,
        {"sunglasses": 4, "glasses": 2, "beard": 2},
    ),
}
