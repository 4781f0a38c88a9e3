"""Planning runs, keeping each in its own folder, and gathering their metrics in one table."""

import hashlib
import json
import logging
import os
import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass
from functools import cache, partial
from glob import glob
from importlib.metadata import version
from pathlib import Path
from typing import Any

from facetex.batch.execute import Product
from facetex.batch.grid import read_grid
from facetex.batch.notebooks import Notebook, read_notebook
from facetex.batch.pools import Job, run_here, run_on_cluster
from facetex.errors import InputError, check_whole
from facetex.io.files import PathLike, check_output, write_csv, write_file

logger = logging.getLogger(__name__)

RECORD = "run.json"
TABLE = "metrics.csv"
FAILED = "failed-rerun"
_RECORD_VERSION = 1


@dataclass(frozen=True)
class Outcome:
    """A run that has ended. `run` is the name of its folder; `error` is None if it finished."""

    run: str
    notebook: str
    parameters: dict[str, Any]
    metrics: dict[str, Any]
    error: str | None
    seconds: float
    files: list[str]
    fingerprint: str
    version: int = _RECORD_VERSION


def run_notebooks(
    notebooks: Sequence[PathLike],
    parameters: Mapping[str, Any] | None = None,
    *,
    output: PathLike = "runs",
    grid: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Outcome]:
    """Run each notebook at each point of `grid`, with `parameters` overriding the grid.

    Everything is checked before anything runs. A failed run is returned, not raised. With a grid,
    runs that finished before are skipped unless their notebook or input files have changed.
    """
    if jobs is not None:
        check_whole("jobs", jobs, 1)
    output = Path(output)
    check_output(output / TABLE, [grid])
    plan = _plan(notebooks, read_grid(grid) if grid else [{}], parameters or {})
    stamps = cache(partial(_stamps, output.resolve()))
    fingerprints = {name: _fingerprint(*job, stamps) for name, job in plan.items()}
    outcomes = {name: _recorded(output / name) for name in plan}
    pending = [
        name
        for name, old in outcomes.items()
        if not (grid and old and _still_good(old, output / name, fingerprints[name]))
    ]
    if len(pending) < len(plan):
        logger.info("Skipping %d of %d runs: finished before", len(plan) - len(pending), len(plan))
    if pending:
        work = [plan[name] for name in pending]
        logger.info("Running %s", pending[0] if len(pending) == 1 else f"{len(pending)} notebooks")
        with closing(
            run_on_cluster(work, scheduler) if scheduler else run_here(work, jobs)
        ) as ends:
            for count, (index, product) in enumerate(ends, 1):
                name = pending[index]
                outcomes[name] = new = _keep(output / name, plan[name], product, fingerprints[name])
                if len(pending) > 1:
                    state = f"failed: {new.error}" if new.error else f"{new.seconds:.1f} s"
                    logger.info("[%d/%d] %s: %s", count, len(pending), name, state)
    planned = [outcome for outcome in outcomes.values() if outcome]
    earlier = (_recorded(folder) for folder in sorted(output.iterdir()) if folder.name not in plan)
    write_csv(output / TABLE, _rows([*planned, *filter(None, earlier)]))
    return planned


def _plan(
    references: Sequence[PathLike], points: list[dict[str, Any]], fixed: Mapping[str, Any]
) -> dict[str, Job]:
    plan: dict[str, Job] = {}
    for notebook in map(read_notebook, references):
        for point in points:
            values = notebook.values({**point, **fixed})
            values = json.loads(json.dumps(values, default=str))  # as they are recorded
            name = _folder_name(notebook.name, values)
            if plan.setdefault(name, (notebook, values))[0] != notebook:
                raise InputError(f"two notebooks are called {notebook.name}; rename one")
    return plan


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _folder_name(notebook: str, values: dict[str, Any]) -> str:
    """Readable, safe on any file system, and different for different values."""
    if not values:
        return notebook
    words = "-".join([notebook, *(f"{name}_{values[name]}" for name in sorted(values))])
    return f"{re.sub(r'[^A-Za-z0-9_.-]+', '_', words)[:80]}-{_digest([notebook, values])[:10]}"


def _fingerprint(notebook: Notebook, values: dict[str, Any], stamps: Callable[[str], list]) -> str:
    """What a result depends on: the code, the parameters and the files that they name."""
    files = [
        stamp
        for text in _texts([*{**notebook.defaults, **values}.values()])
        for stamp in stamps(text)
    ]
    return _digest([version("facetex"), notebook.code, values, files])


def _texts(value: object) -> list[str]:
    if isinstance(value, list | tuple):
        return [text for item in value for text in _texts(item)]
    return [value] if value and isinstance(value, str) else []


def _stamps(output: Path, text: str) -> list[tuple]:
    """The size and time of the file that a text names, or of each input in such a folder."""
    path = os.path.expanduser(text)
    if os.path.isfile(path):
        return [(os.stat(path).st_size, os.stat(path).st_mtime_ns)]
    names = sorted(glob("**", root_dir=path, recursive=True)) if os.path.isdir(path) else []
    files = [(name, Path(path, name).resolve()) for name in names]
    return [
        (name, *_stamps(output, str(file)))
        for name, file in files
        if file.is_file() and not _is_result(file, output)
    ]


def _is_result(file: Path, output: Path) -> bool:
    return file == output / TABLE or any((folder / RECORD).is_file() for folder in file.parents)


def _recorded(folder: Path) -> Outcome | None:
    with suppress(OSError, ValueError, TypeError):
        return Outcome(**json.loads((folder / RECORD).read_bytes()))
    return None


def _still_good(old: Outcome, folder: Path, fingerprint: str) -> bool:
    whole = all((folder / name).is_file() for name in old.files)
    return whole and not old.error and old.fingerprint == fingerprint


def _keep(folder: Path, job: Job, product: Product, fingerprint: str) -> Outcome:
    """Replace the files of the folder's last run. The record goes last: it marks the end.

    A failure leaves a finished run's files as they are, and puts its own in a folder among them.
    """
    metrics, error = {}, product.error
    try:
        metrics = {**json.loads(product.files.get("metrics.json", b"{}"))}
    except ValueError, TypeError:
        error = error or "metrics.json is not a JSON object"
    notebook, values = job
    files, seconds = list(product.files), round(product.seconds, 2)
    outcome = Outcome(
        folder.name, notebook.name, values, metrics, error, seconds, files, fingerprint
    )
    shutil.rmtree(folder / FAILED, ignore_errors=True)
    old = _recorded(folder)
    if error and old and not old.error:
        folder, old = folder / FAILED, None
    (folder / RECORD).unlink(missing_ok=True)
    for name, content in product.files.items():
        write_file(folder / name, content)
    for name in {*(old.files if old else ())} - {*files}:
        (folder / name).unlink(missing_ok=True)
    write_file(folder / RECORD, json.dumps(asdict(outcome), indent=1).encode())
    return outcome


def _rows(outcomes: list[Outcome]) -> list[dict[str, Any]]:
    """A row a run. A name that would hide another column's value gets a prefix."""
    own = ("run", "notebook", "status", "run_seconds", "failure")
    clashes = set(own) | {
        name
        for outcome in outcomes
        for name, value in outcome.metrics.items()
        if outcome.parameters.get(name, value) != value
    }
    return [
        {
            "run": outcome.run,
            "notebook": outcome.notebook,
            "status": "failed" if outcome.error else "finished",
            "failure": outcome.error,
            "run_seconds": outcome.seconds,
            **{f"parameter_{k}" if k in own else k: v for k, v in outcome.parameters.items()},
            **{f"metric_{k}" if k in clashes else k: v for k, v in outcome.metrics.items()},
        }
        for outcome in outcomes
    ]
