"""`facetex super-resolve` on a 12 px face, from the start of a new process to its end, beside
`python -c "import numpy, scipy, numba, cv2"`. A second run must compile nothing and stay under
1.5 GB, and `--help` must import none of those four.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Cost, Row, python
from benchmarks.inputs import photo, saved

HEAVY = ("numpy", "scipy", "numba", "cv2")
MOST_BYTES = 1.5e9


def rows() -> Iterator[Row]:
    imports = min(python("-c", f"import {', '.join(HEAVY)}").seconds for _ in range(3))
    row = partial(Cost.row, beside="the imports", beside_seconds=imports)

    log = python("-X", "importtime", "-m", "facetex", "--help").output
    heavy = [name for name in HEAVY if re.search(rf"\| +{name}$", log, re.MULTILINE)]
    note = f"imports {', '.join(heavy) or 'none of them'}"
    helped = python("-m", "facetex", "--help")
    yield row(helped, "`facetex --help`", at_most=1, correct=not heavy, note=note)

    with TemporaryDirectory() as folder:
        (path,), _, options = saved(Path(folder), photo(12))
        for method in "default", "paper":
            own = "--scale", 16, "--method", method, "-o", f"{folder}/{method}.png"
            command = "-m", "facetex", "super-resolve", path, *options, *own
            first, second = (python(*command, NUMBA_DEBUG_CACHE="1") for _ in range(2))
            yield row(first, f"First run, {method}", note=f"{compiled(first)} kernels compiled")
            correct = not compiled(second) and second.peak_bytes < MOST_BYTES
            note = f"{compiled(second)} kernels compiled"
            yield row(second, f"Second run, {method}", at_most=4, correct=correct, note=note)


def compiled(run: Cost) -> int:
    """How many kernels Numba's log says that it added to its cache."""
    return run.output.count("[cache] data saved")
