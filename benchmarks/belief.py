"""Ten iterations of belief propagation, beside R and PGMax.

PGMax needs JAX, so the benchmark makes it an environment of its own, in `data/work/pgmax`.
"""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.distance import pdist

from benchmarks.harness import (
    EDGES,
    LABELS,
    PATCHES,
    WORK,
    Row,
    Unavailable,
    peak_memory,
    read_tables,
    side_by_side,
)
from facetex.inference.belief import energy, min_sum

Problem = tuple[np.ndarray, np.ndarray, np.ndarray]
PACKAGES = (
    ("jax==0.12.2", "numba", "typing-extensions"),
    ("--no-deps", "pgmax==0.6.1"),  # It asks for TensorFlow, which it does not use.
)


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    edges = patch_graph(rng)
    for name, costs in ("random", random_costs), ("texture", texture_costs):
        problem = costs(rng, edges)
        work, solve = f"{name.capitalize()} costs", partial(min_sum, *problem)
        ours, reading = side_by_side(solve, read_tables)
        yield Row(work, ours, "R", reading, at_most=1.5, peak_bytes=peak_memory(solve))
    try:
        labels, whole, again = by_pgmax(problem)
    except Unavailable as error:
        yield Row(work, ours, "PGMax", faster=300, note=str(error))
        return
    found, theirs = solve().energy, energy(*problem, labels)
    note = f"energy {found:.1f} against {theirs:.1f}"
    for beside, seconds in ("PGMax, with its set-up", whole), ("PGMax, iterations only", again):
        yield Row(work, ours, beside, seconds, faster=300, correct=found <= theirs, note=note)


def patch_graph(rng: np.random.Generator) -> np.ndarray:
    """The closest pairs of a shaken honeycomb of patch centres."""
    y, x = np.divmod(np.arange(PATCHES), 14)
    centres = np.c_[x + y % 2 / 2, y * 0.87] + rng.normal(0, 0.1, (PATCHES, 2))
    return np.transpose(np.triu_indices(PATCHES, 1))[np.sort(pdist(centres).argsort()[:EDGES])]


def random_costs(rng: np.random.Generator, edges: np.ndarray) -> Problem:
    """The slowest case: the messages never settle."""
    return rng.random((PATCHES, LABELS), "f4"), edges, rng.random((EDGES, LABELS, LABELS), "f4")


def texture_costs(rng: np.random.Generator, edges: np.ndarray) -> Problem:
    """Squared distances between looks that have a part per example and a part per patch."""
    looks = rng.standard_normal((PATCHES, LABELS + 1, 12), "f4")
    looks[:, :, :4] = looks[0, :, :4]
    unary = np.square(looks[:, 1:] - looks[:, :1]).sum(axis=2)
    shared = looks[edges, 1:].mean(axis=1)
    pairwise = np.array([np.square(look[:, None] - look).sum(axis=2) for look in shared])
    return unary, edges, pairwise / 2


def by_pgmax(problem: Problem) -> tuple[np.ndarray, float, float]:
    """PGMax's labels, and its seconds with its set-up and without."""
    with TemporaryDirectory() as folder:
        np.savez(path := Path(folder, "problem.npz"), *problem)
        script = Path(__file__).with_name("max_product.py")
        subprocess.run([environment(WORK / "pgmax"), "-I", script, path], check=True)
        with np.load(path) as answer:
            return answer["labels"], float(answer["whole"]), float(answer["again"])


def environment(folder: Path) -> Path:
    """The Python of an environment with PGMax, which is made on first use."""
    python = folder / "bin" / "python"
    if not any(folder.glob("lib/*/site-packages/pgmax")):
        installs = ([python, "-m", "pip", "install", "--quiet", *names] for names in PACKAGES)
        for command in [sys.executable, "-m", "venv", folder], *installs:
            if subprocess.call(command, stdout=subprocess.DEVNULL):
                raise Unavailable("PGMax could not be installed")
    return python
