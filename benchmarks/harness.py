"""What the benchmarks share: a row of the table, clocks, optional peers and common inputs."""

import importlib
import importlib.util
import os
import platform
import re
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
import numpy as np
import psutil

from facetex.head.model import HeadModel
from facetex.threads import THREADS

ROOT = Path(__file__).parents[1]
WORK = ROOT / "data" / "work"
COLUMNS = ("Work", "Time", "Peak memory", "Beside", "Its time", "Ratio", "Target", "Met", "Note")
PATCHES, EDGES, LABELS = 200, 583, 175
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""
"""A child inherits its parent's peak memory, so a small process starts the one that is measured."""


class Unavailable(Exception):
    """A reference cannot be had, for this reason."""


@dataclass(frozen=True)
class Row:
    """One piece of work beside a reference, whose time is None if it could not be had.

    The target is ``at_most`` so many times the reference's time, or ``faster`` by that factor.
    ``correct`` says whether the result was as good as the target asks. Work that cannot run has
    no ``seconds``, and its note says why.
    """

    work: str
    seconds: float | None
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
        if allowed is None or self.seconds is None or self.beside_seconds is None:
            return None
        return bool(self.seconds <= allowed * self.beside_seconds)

    @property
    def cells(self) -> tuple[str, ...]:
        """The text under each of the `COLUMNS`."""
        theirs, ratio, target = "not run" if self.beside else "", "", ""
        if self.seconds is not None and self.beside_seconds is not None:
            theirs, share = _duration(self.beside_seconds), self.seconds / self.beside_seconds
            ratio = f"{1 / share:,.1f}× faster" if self.faster else f"{share:.2f}× its time"
        if self.faster or self.at_most:
            target = f"≥ {self.faster:g}×" if self.faster else f"≤ {self.at_most:g}×"
        peak = "" if self.peak_bytes is None else megabytes(self.peak_bytes)
        met = {True: "yes", False: "**no**", None: ""}[self.met]
        seconds = _duration(self.seconds)
        return self.work, seconds, peak, self.beside, theirs, ratio, target, met, self.note


def table(rows: Sequence[Row]) -> str:
    """The rows in Markdown, less the columns that are empty."""
    rules = ["--:" if name in ("Time", "Peak memory", "Its time") else "---" for name in COLUMNS]
    columns = zip(COLUMNS, rules, *(row.cells for row in rows), strict=True)
    lines = zip(*(column for column in columns if any(column[2:])), strict=True)
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


@dataclass(frozen=True)
class Cost:
    """What one piece of work took; ``output`` is what it printed, if it was a process."""

    seconds: float
    peak_bytes: int
    output: str = ""

    def row(self, work: str, beside: str, beside_seconds: float | None, **fields: Any) -> Row:
        """This cost beside a reference."""
        return Row(work, self.seconds, beside, beside_seconds, peak_bytes=self.peak_bytes, **fields)

    def grown(
        self,
        work: str,
        beside: str,
        before: Cost,
        factor: float,
        *,
        correct: bool = True,
        note: str = "",
    ) -> Row:
        """This cost beside a smaller job's. Time and memory may each grow by ``factor``."""
        memory = self.peak_bytes / before.peak_bytes
        return self.row(
            work,
            beside,
            before.seconds,
            at_most=factor,
            correct=correct and memory <= factor,
            note="; ".join(filter(None, [f"{memory:.1f}× its memory", note])),
        )


def megabytes(count: float) -> str:
    """A number of bytes, for the table."""
    return f"{count / 1e6:,.0f} MB"


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "not run"
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.1f} ms"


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


def cost(work: Callable[[], object], *, warm_up: bool = False) -> Cost:
    """The time and peak memory of one and the same call, for work that is too slow to repeat."""
    if warm_up:
        work()
    start = time.perf_counter()
    peak = peak_memory(work)
    return Cost(time.perf_counter() - start, peak)


def python(*arguments: object, **environment: str) -> Cost:
    """Run a new Python from start to finish. Its peak is that of its largest process."""
    command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    if done.returncode:
        raise RuntimeError(f"{arguments} failed:\n{done.stderr}")
    seconds, peak = done.stdout.split()
    return Cost(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024), done.stderr)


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
    """Where the timings come from, and what R is there."""
    listing = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", listing.read_text()) if listing.exists() else None
    return (
        f"Measured on {named[1] if named else platform.machine()} ({os.cpu_count()} cores, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GB), with {platform.system()}, "
        f"Python {platform.python_version()}, NumPy {np.__version__} and Numba {numba.__version__} "
        f"(threads: {THREADS}). R is {_duration(side_by_side(read_tables)[0])}."
    )
