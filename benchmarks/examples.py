"""One solve at 12 px. Two subjects are left out, and nine in ten of the larger database's examples
are seeded blends of two of the others, which keep the examples' mean and covariance but show no new
person. The memory includes the examples themselves. The error is the RMS over the narrow face, with
the oracle fit, averaged over two views of each of the two.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

import facetex as ft
from benchmarks.harness import Cost, Row, cost
from benchmarks.inputs import database, photo
from benchmarks.solve import METHODS, WIDTHS, solve
from facetex.database.database import Database, Entry
from facetex.datasets.portraits import FACE_WIDTH
from facetex.evaluation.metrics import rms
from facetex.evaluation.protocol import split

TIMES, BLOCK = 10, 4096
VIEWS = ("front", "left")


def rows() -> Iterator[Row]:
    tested = split(database())[1][:2]
    few = database().without(*tested)
    many = multiplied(few, TIMES)
    for method in METHODS:
        errors = [error(one, method, tested) for one in (many, few)]
        yield held(many, method).grown(
            f"{len(many):,} examples, {method}",
            f"{len(few)} examples",
            held(few, method),
            TIMES,
            correct=errors[0] <= errors[1],
            note="error {:.2f}% against {:.2f}%".format(*errors),
        )


def multiplied(database: Database, times: int, seed: int = 0) -> Database:
    """The active examples, then blends mean + cos θ·(one − mean) + sin θ·(other − mean) of them."""
    rng, active = np.random.default_rng(seed), database.active
    count, added = len(active), len(active) * (times - 1)
    one = np.arange(added) % count
    other, angle = (
        (one + rng.integers(1, count, added)) % count,
        rng.uniform(-1, 1, added) * np.pi / 4,
    )
    identity = np.eye(count)
    blends = identity[:, one] * np.cos(angle) + identity[:, other] * np.sin(angle)
    mix = np.hstack([identity, blends + (1 - blends.sum(axis=0)) / count]).astype(np.float32)

    stored = database.examples.stored
    textures = np.empty((len(stored), 3, count * times), np.uint8)
    for start in range(0, len(stored), BLOCK):
        mixed = stored[start : start + BLOCK][..., active].reshape(-1, count).astype("f4") @ mix
        textures[start : start + BLOCK] = (mixed + 0.5).clip(0, 255).reshape(-1, 3, count * times)
    valid = database.layout.validity[:, active]
    entries = [database.entries[column] for column in active]
    entries += [Entry(f"blend {index}") for index in range(added)]
    return Database.of(
        "blends",
        database.model,
        tuple(entries),
        textures,
        np.hstack([valid, valid[:, one] & valid[:, other]]),
        mirrored=database.examples.mirror is not None,
    )


def held(database: Database, method: str) -> Cost:
    """One solve, with the active textures counted in its memory."""
    spent = cost(partial(solve, photo(WIDTHS[0]), database, method))
    textures = database.examples.stored[..., 0].nbytes * len(database.active)
    return replace(spent, peak_bytes=spent.peak_bytes + textures)


def error(database: Database, method: str, subjects: list[str]) -> float:
    errors = []
    for view, who in product(VIEWS, subjects):
        truth, tiny = photo(FACE_WIDTH, view, who), photo(WIDTHS[0], view, who)
        scale = FACE_WIDTH / WIDTHS[0]
        face = ft.super_resolve(tiny.image, database, scale=scale, method=method, fit=tiny.fit)
        errors.append(rms(face.image, truth.image, truth.mask))
    return float(np.mean(errors))
