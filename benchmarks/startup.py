"""`facetex super-resolve` on a 12 px face, from the start of a new process to its end. The imports
are `python -c "import numpy, scipy, numba, cv2"`. A very first run has its database, but nothing
compiled, and must say what it is doing. Later runs must compile nothing and stay under 1.5 GB.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from benchmarks.harness import ROOT, Cost, Row, Unavailable, python
from benchmarks.inputs import NEEDS_DATA, database, everyday, real, saved
from benchmarks.release import Release

HEAVY = ("numpy", "scipy", "numba", "cv2")
MOST_BYTES = 1.5e9


def rows(earlier: Release) -> Iterator[Row]:
    imports = min(python("-c", f"import {', '.join(HEAVY)}").seconds for _ in range(3))
    row = partial(Cost.row, beside="the imports", beside_seconds=imports)

    log = python("-X", "importtime", "-m", "facetex", "--help").output
    heavy = [name for name in HEAVY if re.search(rf"\| +{name}$", log, re.MULTILINE)]
    note = f"imports {', '.join(heavy) or 'none of them'}"
    helped = python("-m", "facetex", "--help")
    yield row(helped, "`facetex --help`", at_most=1, correct=not heavy, note=note)

    with TemporaryDirectory() as folder:
        (path,) = saved(Path(folder), everyday(12))
        options = "--database", database().name, "--scale", 16, "-o", f"{folder}/result.png"

        def run(method: str, cache: str, package: Path = ROOT) -> Cost:
            command = "-P", "-m", "facetex", "super-resolve", path, *options, "--method", method
            numba = {"NUMBA_CACHE_DIR": cache, "NUMBA_DEBUG_CACHE": "1"}
            return python(*command, PYTHONPATH=str(package), **numba)

        def later(method: str, cache: str, at_most: float) -> Row:
            runs = [run(method, cache) for _ in range(2)]
            best, kernels = min(runs, key=lambda one: one.seconds), sum(map(compiled, runs))
            correct = not kernels and best.peak_bytes < MOST_BYTES
            note = f"{kernels} kernels compiled" if kernels else ""
            return row(best, f"Second run, {method}", at_most=at_most, correct=correct, note=note)

        cache = mkdtemp(dir=folder)
        yield later("network", cache, 2)
        first = run("default", cache)
        yield later("default", cache, 4)
        before, note = None, f"{compiled(first)} kernels compiled"
        try:
            if not real():
                raise Unavailable(NEEDS_DATA)
            before = run("default", mkdtemp(dir=folder), earlier.folder()).seconds
        except Unavailable as error:
            note += f"; {error}"
        told = "Compiling" in first.output
        yield first.row(
            "Very first run, default", earlier.name, before, faster=2, correct=told, note=note
        )


def compiled(run: Cost) -> int:
    """How many kernels Numba's log says that it added to its cache."""
    return run.output.count("[cache] data saved")
