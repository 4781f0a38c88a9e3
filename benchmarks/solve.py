"""A solve starts from a photo and its fit, and ends with the whole texture: visibility, costs and
inference are all in it. `ft.super_resolve` draws the enlarged picture instead, and a blind run also
finds and fits the face.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

import facetex as ft
from benchmarks.harness import Row, peak_memory, read_tables, side_by_side
from benchmarks.inputs import NEEDS_DATA, others, photo, real
from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH, Portrait
from facetex.head.view import View
from facetex.inference.estimators import estimate
from facetex.io.images import read_photo

METHODS, WIDTHS = ("paper", "default"), (12, 24, 48)


def rows() -> Iterator[Row]:
    database, tiny = others(), photo(WIDTHS[0])
    for method in METHODS:
        for width in WIDTHS:
            work = f"Solve at {width} px, {method} ({database.name}, {len(database)} examples)"
            yield beside_r(work, partial(solve, photo(width), database, method), 5)
    for method in METHODS:
        work = f"`ft.super_resolve` at {WIDTHS[0]} px with the fit given, {method}"
        yield beside_r(work, partial(enlarged, tiny, database, method), 10)
    work = f"`ft.super_resolve` at {WIDTHS[0]} px, blind, default"
    blind = partial(ft.super_resolve, tiny.image, database, scale=FACE_WIDTH / WIDTHS[0])
    yield beside_r(work, blind, 25) if real() else Row(work, None, at_most=25, note=NEEDS_DATA)


def solve(small: Portrait, database: Database, method: str) -> np.ndarray:
    """The whole texture. The fit is copied, so that nothing that it computed before is reused."""
    view = View.of(read_photo(small.image), replace(small.fit))
    return estimate([view], database, method).texture()


def enlarged(tiny: Portrait, database: Database, method: str) -> np.ndarray:
    """The picture at the usual face width."""
    scale = FACE_WIDTH / WIDTHS[0]
    return ft.super_resolve(
        tiny.image, database, scale=scale, method=method, fit=replace(tiny.fit)
    ).image


def beside_r(work: str, call: Callable[[], object], at_most: float) -> Row:
    ours, reading = side_by_side(call, read_tables, repeats=4)
    return Row(work, ours, "R", reading, at_most=at_most, peak_bytes=peak_memory(call))
