import runpy
from pathlib import Path

import numpy as np
import pytest

harness = runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "harness.py"))


@pytest.mark.parametrize(
    ("fields", "met", "text"),
    [
        ({"beside_seconds": 40, "faster": 10}, True, "20.0× faster"),
        ({"beside_seconds": 10, "faster": 10}, False, "**no**"),
        ({"beside_seconds": 40, "faster": 10, "correct": False}, False, "**no**"),
        ({"beside_seconds": 4, "at_most": 1.5}, True, "0.50× its time"),
        ({"beside_seconds": 1, "at_most": 1.5}, False, "≤ 1.5×"),
        ({"faster": 10}, None, "not installed"),
    ],
)
def test_a_row_judges_its_target(fields, met, text):
    row = harness["Row"]("Work", 2, "Peer", **fields)
    assert row.met is met and text in str(row)
    assert str(row).count("|") == harness["HEADER"].splitlines()[0].count("|")


def test_peak_memory_counts_arrays_that_are_gone_by_the_end():
    assert harness["peak_memory"](lambda: np.ones(10**6).sum()) == pytest.approx(8e6, rel=0.05)


def test_a_missing_peer_is_none():
    assert harness["peer"]("no_such_library.part") is None and harness["peer"]("numpy") is np
