"""Run the benchmarks and print one Markdown table. The exit status is 1 if a target is missed."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from benchmarks.harness import HEADER, machine


def main() -> int:
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    known = sorted({module.name for module in modules} - {"__main__", "harness"})
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: {' '.join(known)}")
    names = parser.parse_args().names or known
    if unknown := [name for name in names if name not in known]:
        parser.error(f"no benchmark is called {unknown[0]}; choose from {', '.join(known)}")

    print(machine(), HEADER, sep="\n\n")
    missed = False
    for name in names:
        for row in importlib.import_module(f"benchmarks.{name}").rows():
            print(row, flush=True)
            missed |= row.met is False
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
