"""The compatibility terms of every pair of neighbouring patches stand beside matrix products of the
same sizes, whose inputs are ready. A build goes from the photos' files to the database's file; its
reference only decodes them and finds their landmarks, in as many threads.
"""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Cost, Row, cost, peak_memory, side_by_side
from benchmarks.inputs import NEEDS_DATA, database, real
from facetex.database.overlaps import overlap_terms
from facetex.datasets import london
from facetex.datasets.gather import build_from_files
from facetex.evaluation.protocol import split
from facetex.fitting.faces import find_landmarks
from facetex.io.images import read_photo
from facetex.threads import THREADS

SUBJECTS = 2


def rows() -> Iterator[Row]:
    yield terms_row()
    work = f"Building from {SUBJECTS} London subjects, {len(london.VIEWS)} photos each"
    yield build_row(work) if real() else Row(work, None, at_most=15, note=NEEDS_DATA)


def terms_row() -> Row:
    examples, regions = database().examples, database().patches.overlaps
    sizes, count = np.diff(regions.indptr), len(examples)
    values = np.random.default_rng(0).random((3, sizes.max(), count), np.float32)

    def bare() -> None:
        products = np.empty((len(sizes), 3, count, count), np.float32)
        for size, product in zip(sizes, products, strict=True):
            np.matmul(values[:, :size].transpose(0, 2, 1), values[:, :size], out=product)

    terms = partial(overlap_terms, examples, regions)
    ours, theirs = side_by_side(terms, bare, repeats=2)
    work = f"Compatibility terms, {len(sizes)} overlaps of {count} examples"
    return Cost(ours, peak_memory(terms)).row(work, "the bare products", theirs, at_most=2)


def build_row(work: str) -> Row:
    model, names = database().model, split(database())[1][:SUBJECTS]
    photos = {name: [london.photo(name, view) for view in london.VIEWS] for name in names}

    def build() -> None:
        with TemporaryDirectory() as folder:
            build_from_files("some", model, photos, Path(folder, "some"), landmark_files=False)

    def sight() -> None:
        with ThreadPoolExecutor(THREADS) as pool:
            paths = chain(*photos.values())
            list(pool.map(lambda path: find_landmarks(read_photo(path), face=1), paths))

    (theirs,) = side_by_side(sight, repeats=2)
    return cost(build).row(work, "decoding and the networks", theirs, at_most=15)
