import importlib
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from benchmarks import examples, harness, release, solve
from benchmarks.__main__ import TITLES, main


@pytest.mark.parametrize(
    ("fields", "met", "text"),
    [
        ({"beside_seconds": 40, "faster": 10}, True, "20.0× faster"),
        ({"beside_seconds": 10, "faster": 10}, False, "**no**"),
        ({"beside_seconds": 40, "faster": 10, "correct": False}, False, "**no**"),
        ({"beside_seconds": 4, "at_most": 1.5}, True, "0.50× its time"),
        ({"beside_seconds": 1, "at_most": 1.5}, False, "≤ 1.5×"),
        ({"faster": 10}, None, "not run"),
    ],
)
def test_a_row_judges_its_target(fields, met, text):
    row = harness.Row("Work", 2, "Peer", **fields)
    assert row.met is met and text in harness.table([row])


def test_a_table_has_no_empty_column():
    lines = harness.table([harness.Row("One", 2), harness.Row("Two", 3, note="slow")]).splitlines()
    assert lines[0] == "| Work | Time | Note |" and lines[-1] == "| Two | 3.00 s | slow |"


def test_peak_memory_counts_arrays_that_are_gone_by_the_end():
    assert harness.peak_memory(lambda: np.ones(10**6).sum()) == pytest.approx(8e6, rel=0.05)


def test_a_missing_peer_is_none():
    assert harness.peer("no_such_library.part") is None and harness.peer("numpy") is np


def test_work_that_cannot_run_says_so():
    row = harness.Row("Work", None, at_most=5, note="needs data")
    assert row.met is None and "| not run |" in harness.table([row])


@pytest.mark.parametrize(
    ("seconds", "peak", "correct", "met"),
    [(9, 900, True, True), (11, 900, True, False), (9, 1100, True, False), (9, 900, False, False)],
)
def test_growth_bounds_both_time_and_memory(seconds, peak, correct, met):
    row = harness.Cost(seconds, peak).grown(
        "Many", "few", harness.Cost(1, 100), 10, correct=correct
    )
    assert row.met is met


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no getrusage")
def test_a_process_reports_its_own_peak_and_its_failure():
    ballast = np.ones(100_000_000, np.uint8)
    idle = harness.python("-c", "import os; print(os.environ['WORD'])", WORD="hello")
    busy = harness.python("-c", "b'x' * 100_000_000")
    assert idle.peak_bytes < ballast.nbytes < busy.peak_bytes and idle.output == "hello\n"
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        harness.python("-c", "1 / 0")


def test_blends_keep_the_examples_and_their_spread(small):
    few = small.without(small.subjects[0])
    many = examples.multiplied(few, 3)
    own, count = few.examples.stored[::97][..., few.active], len(few.active)
    kept, blends = np.split(many.examples.stored[::97], [count], axis=2)
    assert len(many) == 3 * len(few) and small.subjects[0] not in many.subjects
    assert np.array_equal(kept, own) and not np.array_equal(blends[..., :count], own)
    assert blends.std(axis=2).mean() == pytest.approx(own.std(axis=2).mean(), rel=0.1)


@pytest.mark.parametrize(("seconds", "status"), [(1, 0), (3, 1)])
def test_the_page_is_written_even_if_a_target_is_missed(tmp_path, monkeypatch, seconds, status):
    row = harness.Row("Work", seconds, "Peer", 1, at_most=2)
    monkeypatch.setattr(examples, "rows", lambda: [row])
    assert main(["examples", "--page", str(tmp_path / "speed.md")]) == status
    page = (tmp_path / "speed.md").read_text("utf-8")
    assert page.startswith("# Speed\n") and page.endswith(f"{harness.table([row])}\n")


def test_a_failing_table_keeps_its_rows_and_the_other_tables(tmp_path, monkeypatch):
    def failing():
        yield harness.Row("Before", 1)
        raise ZeroDivisionError

    monkeypatch.setattr(examples, "rows", failing)
    monkeypatch.setattr(solve, "rows", lambda: [harness.Row("After", 1)])
    assert main(["examples", "solve", "--page", str(tmp_path / "speed.md")]) == 1
    page = (tmp_path / "speed.md").read_text("utf-8")
    assert page.index("| Before") < page.index("ZeroDivisionError") < page.index("| After")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_release_is_exported_from_git_or_says_why_not(tmp_path, monkeypatch):
    monkeypatch.setattr(release, "ROOT", tmp_path)
    monkeypatch.setattr(release, "WORK", tmp_path / "work")
    module = tmp_path / "facetex" / "__init__.py"
    module.parent.mkdir()
    module.write_text("old")
    for command in "init", "add .", "-c user.name=A -c user.email=a@example.com commit -m Old":
        subprocess.run(["git", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    module.write_text("new")

    exported = release.Release("HEAD").folder()
    assert (exported / "facetex" / "__init__.py").read_text() == "old"
    assert release.Release(str(exported)).folder() == exported
    with pytest.raises(harness.Unavailable, match="not in this checkout"):
        release.Release("no-such-revision").folder()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(harness.Unavailable, match="not installed"):
        release.Release("HEAD").folder()


def test_every_benchmark_imports_and_has_a_title():
    assert all(importlib.import_module(f"benchmarks.{name}").__doc__ for name in TITLES)
    modules = Path(harness.__file__).parent.glob("*.py")
    assert {path.stem for path in modules if "def rows(" in path.read_text("utf-8")} == set(TITLES)
