"""What the benchmarks share: a row of the table, clocks, optional peers and common inputs."""

import importlib
import importlib.util
import os
import platform
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from types import ModuleType

import numpy as np

from facetex.head.model import HeadModel

HEADER = (
    "| Work | Time | Peak memory | Beside | Its time | Ratio | Target | Met | Note |\n"
    "|---|--:|--:|---|--:|---|---|---|---|"
)
PATCHES, EDGES, LABELS = 200, 583, 175


@dataclass(frozen=True)
class Row:
    """One piece of work beside a reference, whose time is None if it is not installed.

    The target is ``at_most`` so many times the reference's time, or ``faster`` by that factor.
    ``correct`` says whether the result was as good as the target asks.
    """

    work: str
    seconds: float
    beside: str = ""
    beside_seconds: float | None = None
    at_most: float | None = None
    faster: float | None = None
    peak_bytes: int | None = None
    correct: bool = True
    note: str = ""

    @property
    def met(self) -> bool | None:
        """Whether the target is met; None if there is none or nothing to compare with."""
        if not self.correct:
            return False
        allowed = 1 / self.faster if self.faster else self.at_most
        if allowed is None or self.beside_seconds is None:
            return None
        return bool(self.seconds <= allowed * self.beside_seconds)

    def __str__(self) -> str:
        theirs, ratio, target = "not installed" if self.beside else "", "", ""
        if self.beside_seconds is not None:
            theirs, share = _duration(self.beside_seconds), self.seconds / self.beside_seconds
            ratio = f"{1 / share:,.1f}× faster" if self.faster else f"{share:.2f}× its time"
        if self.faster or self.at_most:
            target = f"≥ {self.faster:g}×" if self.faster else f"≤ {self.at_most:g}×"
        peak = "" if self.peak_bytes is None else f"{self.peak_bytes / 1e6:,.0f} MB"
        met = {True: "yes", False: "**no**", None: ""}[self.met]
        cells = self.work, _duration(self.seconds), peak, self.beside, theirs, ratio, target, met
        return f"| {' | '.join([*cells, self.note])} |"


def _duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1000:.1f} ms"


def timed(work: Callable[[], object]) -> float:
    """The seconds that one call takes."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def side_by_side(*works: Callable[[], object], repeats: int = 7) -> list[float]:
    """Each call's best time. They take turns, so that a busy machine slows them alike."""
    return np.min([[timed(work) for work in works] for _ in range(repeats)], axis=0).tolist()


def peak_memory(work: Callable[[], object]) -> int:
    """The most bytes that Python, NumPy and Numba hold at once for one call, inputs aside."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def peer(name: str) -> ModuleType | None:
    """An optional library's module, or None if the library is not installed."""
    installed = importlib.util.find_spec(name.partition(".")[0])
    return importlib.import_module(name) if installed else None


@cache
def _tables() -> np.ndarray:
    return np.random.default_rng(0).random((EDGES, LABELS, LABELS), np.float32)


def read_tables() -> None:
    """The work whose time is R: NumPy sums the paper's pairwise tables ten times."""
    for _ in range(10):
        _tables().sum()


@cache
def head() -> HeadModel:
    """The studio's head, which needs no download."""
    from facetex.datasets.studio import studio_head

    return studio_head()


def machine() -> str:
    """One line on where the timings come from."""
    system = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    return f"{system}, Python {platform.python_version()}, NumPy {np.__version__}"
