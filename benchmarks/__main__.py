"""Run the benchmarks and print their tables. The exit status is 1 if a target is missed."""

import argparse
import importlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.harness import HEADER, Row, machine

TITLES = {
    "solve": "One solve",
    "belief": "Belief propagation",
    "segmentation": "Segmentation",
    "visibility": "Visibility",
    "matching": "Keypoint matching",
    "building": "Building a database",
    "examples": "Ten times the examples",
    "growth": "More views and more pixels",
    "startup": "Starting a command",
    "features": "Each feature through each interface",
    "sliders": "Sliders",
}
INTRODUCTION = Path(__file__).with_name("introduction.md")


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(TITLES)}")
    parser.add_argument("--page", type=Path, help="also write the tables here, once all have run")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if name not in TITLES]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(TITLES)}")

    lines = []
    for line in report(options.names or list(TITLES)):
        print(line, flush=True)
        lines.append(line)
    if options.page:
        parts = [INTRODUCTION.read_text("utf-8"), *map(str, lines), ""]
        options.page.write_text("\n".join(parts), "utf-8")
    return int(any(isinstance(line, Row) and line.met is False for line in lines))


def report(names: Sequence[str]) -> Iterator[str | Row]:
    """The machine, then each benchmark's title, method and rows."""
    yield machine()
    for name in names:
        module = importlib.import_module(f"benchmarks.{name}")
        yield f"\n## {TITLES[name]}\n\n{str(module.__doc__).strip()}\n\n{HEADER}"
        yield from module.rows()


if __name__ == "__main__":
    raise SystemExit(main())
