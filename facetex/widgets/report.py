"""A notebook's start, and the pictures and metrics that it leaves in its output folder."""

import ast
import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from IPython import get_ipython

from facetex.database.database import Database
from facetex.datasets.load import load_database
from facetex.errors import InputError
from facetex.io.files import PathLike, atomic, check_output
from facetex.io.images import write_image
from facetex.widgets.files import MEGABYTES, Fetch
from facetex.widgets.saved import Still, watched


class Report:
    """Keeps pictures as PNG files and numbers in ``metrics.json``; with no folder, nothing."""

    def __init__(self, output: PathLike | None = None) -> None:
        self.folder = None if output is None else Path(str(output))
        self.metrics: dict[str, Any] = {}
        if self.folder:
            check_output(self.folder / "metrics.json")

    def keep[Shown](self, name: str, shown: Shown) -> Shown:
        """Save the ``image`` and ``metrics`` of a panel, figure or face, and return it."""
        if self.folder:
            write_image(self.folder / f"{name}.png", shown.image)  # type: ignore[attr-defined]
            self.record(**getattr(shown, "metrics", {}))
        return shown

    def check(self, mine: Any, theirs: Any, by: Callable, tolerance: float = 1e-4) -> None:
        """Say whether a cell's result is the one that the package's function ``by`` gives.

        The difference is the root mean square, over that of the package's values. A difference is
        no error, since readers are meant to change the cells; ``metrics.json`` counts them.
        """
        mine, theirs = (np.hstack([*map(np.ravel, _parts(one))]) * 1.0 for one in (mine, theirs))
        gap, name = np.inf, f"{by.__module__}.{by.__qualname__}"
        if mine.shape == theirs.shape:
            gap = float(np.linalg.norm(mine - theirs) / (np.linalg.norm(theirs) or 1))
        if agrees := gap <= tolerance:
            print(f"✓ The same as {name}" + f", to {gap:.1g}" * bool(gap))
        else:
            print(f"✗ No longer the same as {name}: it differs by {gap:.2g}")
        self.record(failed_checks=self.metrics.get("failed_checks", 0) + (not agrees))

    def record(self, **metrics: Any) -> None:
        """Add numbers or words to ``metrics.json``."""
        self.metrics |= {name: _plain(value) for name, value in metrics.items()}
        if self.folder:
            with atomic(self.folder / "metrics.json") as temporary:
                temporary.write_text(json.dumps(self.metrics, indent=1), encoding="utf-8")


def begin(database: PathLike = "auto", output: PathLike | None = None) -> tuple[Database, Report]:
    """Check a notebook's parameters, open its database and say which that is.

    Call it in the cell after the parameters.
    """
    if shell := get_ipython():
        check_parameters(shell.history_manager.input_hist_raw[-3:-1])
    report, opened = Report(output), load_database(database)
    print(f"Using the {opened.name} database: {len(opened.subjects)} subjects.")
    if watched():
        offer = database == "auto" and opened.name == "studio"
        Still(Fetch("real faces", list(MEGABYTES), _built) if offer else None).show("")
    report.record(database_used=opened.name)
    return opened, report


def _built() -> str:
    return f"{len(load_database('london').subjects)} real faces are ready. Run all cells again."


def check_parameters(cells: list[str]) -> None:
    """Refuse a name in papermill's injected cell that the cell before it does not set.

    papermill itself only warns, and a mistyped parameter would run with its default.
    """
    if len(cells) == 2 and cells[1].startswith("# Parameters\n"):
        known, given = map(_assigned, cells)
        if unknown := [name for name in given if name not in known]:
            raise InputError(f"there is no parameter {unknown[0]!r}; there are {', '.join(known)}")


def _parts(result: Any) -> tuple:
    return result if isinstance(result, tuple) else (result,)


def _assigned(source: str) -> list[str]:
    names = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value
