"""What each command does. Results go to standard output, progress to standard error."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import facetex as ft
from facetex.errors import FacetexError, InputError
from facetex.io.files import check_output


def photo(task: str, **options: Any) -> None:
    """One of the four photo commands."""
    from facetex.cli.photos import process

    process(task, **options)


def fetch() -> None:
    """Get and check the source data, and say where it is."""
    from facetex.io import sources

    for group, path in sources.fetch().items():
        print(f"{group}: {path}")


def build(folder: str, output: str, **options: Any) -> None:
    """Build or extend a database."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: no such folder")
    check_output(output, [folder])
    ft.build_database(folder, output, **options)
    print(output)


def evaluate(
    experiments: list[str], database: str = "london", output: str = "evaluation", **options: Any
) -> None:
    """Run the experiments that are named, or all of them."""
    ft.evaluate(experiments or None, database, output=output, **options)
    print(output)


def train(folders: list[str], output: str, **options: Any) -> None:
    """Train the network."""
    from facetex.training.train import train

    train(folders, output, **options)
    print(output)


def lab(**options: Any) -> None:
    """Open JupyterLab."""
    from facetex.batch import shipped

    shipped.lab(**options)


def run(
    notebooks: list[str], parameters: Sequence[list[str]] = (), output: str = "runs", **options: Any
) -> None:
    """Execute notebooks and say where the results are."""
    from facetex.batch.notebooks import Typed

    typed = {name: Typed(value) for name, value in parameters}
    outcomes = _run(notebooks, typed, Path(output), **options)
    print(Path(output, outcomes[0].run if len(outcomes) == 1 else "metrics.csv"))


def demo(output: str = "facetex-demo") -> None:
    """Rebuild two real portraits, run the super-resolution notebook, and say where they are."""
    from facetex.cli.photos import opened
    from facetex.io.images import write_image
    from facetex.widgets.demo import portraits_rebuilt

    check_output(picture := Path(output, "portraits.png").absolute())
    write_image(picture, portraits_rebuilt(opened("auto")).image)
    (outcome,) = _run(["06_super_resolution"], {}, Path(output))
    print(f"The notebook ran in {Path(output, outcome.run)}", file=sys.stderr)
    print(f"The picture is {picture}")


def _run(notebooks: list[str], parameters: dict[str, Any], output: Path, **options: Any) -> list:
    from facetex.batch import run_notebooks

    outcomes = run_notebooks(notebooks, parameters, output=output, **options)
    failed = [outcome for outcome in outcomes if outcome.error]
    if failed and len(outcomes) == 1:
        raise FacetexError(f"{failed[0].error} (see {output / failed[0].run})")
    if failed:
        raise FacetexError(
            f"{len(failed)} of {len(outcomes)} runs failed; see {output / 'metrics.csv'}"
        )
    return outcomes


COMMANDS: dict[str, Callable[..., None]] = {
    "super-resolve": partial(photo, "super_resolve"),
    "complete": partial(photo, "complete"),
    "reconstruct": partial(photo, "reconstruct"),
    "restore": partial(photo, "restore"),
    "fetch": fetch,
    "build": build,
    "evaluate": evaluate,
    "train": train,
    "demo": demo,
    "lab": lab,
    "run": run,
}
