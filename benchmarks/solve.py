"""A solve starts from a portrait and its fit, and ends with the whole texture: visibility, costs
and inference are all in it.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from benchmarks.harness import Row, peak_memory, read_tables, side_by_side
from benchmarks.inputs import others, photo
from facetex.database.database import Database
from facetex.datasets.portraits import Portrait
from facetex.head.view import View
from facetex.inference.estimators import estimate
from facetex.io.images import read_photo

METHODS, WIDTHS = ("paper", "default"), (12, 48)


def rows() -> Iterator[Row]:
    for method, width in product(METHODS, WIDTHS):
        call = partial(solve, photo(width), others(), method)
        ours, reading = side_by_side(call, read_tables, repeats=4)
        work = f"{width} px, {method}, {len(others())} examples"
        yield Row(work, ours, "R", reading, at_most=5, peak_bytes=peak_memory(call))


def solve(small: Portrait, database: Database, method: str) -> np.ndarray:
    """The whole texture. The fit is copied, so that nothing that it computed before is reused."""
    view = View.of(read_photo(small.image), replace(small.fit))
    return estimate([view], database, method).texture()
