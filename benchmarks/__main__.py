"""Run the benchmarks and print their tables. The exit status is 1 if one fails or is too slow."""

import argparse
import importlib
import sys
import time
import traceback
from collections.abc import Sequence
from inspect import signature
from pathlib import Path

from benchmarks.harness import Row, machine, table
from benchmarks.release import RELEASED, Release

TITLES = {
    "photos": "From photo to face",
    "startup": "Starting a command",
    "features": "Each feature as a function and as a command",
    "frames": "Frames and video",
    "sliders": "Sliders",
    "growth": "More views and more pixels",
    "solve": "One solve",
    "examples": "Ten times the examples",
    "building": "Building a database",
    "segmentation": "Segmentation",
    "visibility": "Visibility",
    "matching": "Keypoint matching",
    "belief": "Belief propagation",
}
INTRODUCTION = Path(__file__).with_name("introduction.md")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(TITLES)}")
    parser.add_argument("--page", type=Path, help="also write the tables here, as each one ends")
    parser.add_argument(
        "--beside",
        default=RELEASED,
        metavar="REVISION",
        help="the release to compare with: a git revision or a folder (default: %(default)s)",
    )
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if name not in TITLES]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(TITLES)}")

    parts, missed = [INTRODUCTION.read_text("utf-8").strip(), machine()], False
    print(parts[-1])
    for name in options.names or TITLES:
        start = time.perf_counter()
        method, rows = measured(name, Release(options.beside))
        parts.append(f"## {TITLES[name]}\n\n{method}\n\n{table(rows)}")
        missed |= any(row.met is False for row in rows)
        print(f"\n{parts[-1]}", flush=True)
        print(f"({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)
        if options.page:
            options.page.write_text("\n\n".join(parts) + "\n", "utf-8")
    return int(missed)


def measured(name: str, earlier: Release) -> tuple[str, list[Row]]:
    """One benchmark's method and rows. If it fails, its last row says so."""
    method, rows = "", []
    try:
        module = importlib.import_module(f"benchmarks.{name}")
        method = str(module.__doc__).strip()
        for row in module.rows(earlier) if signature(module.rows).parameters else module.rows():
            rows.append(row)
    except Exception as error:
        traceback.print_exc()
        note = f"failed with {type(error).__name__}"
        rows.append(Row("The rest of this table", None, correct=False, note=note))
    return method, rows


if __name__ == "__main__":
    raise SystemExit(main())
