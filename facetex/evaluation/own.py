"""Other people's methods: export the degraded inputs, and score a function or a folder."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from inspect import signature
from pathlib import Path
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.errors import InputError
from facetex.evaluation.measure import score, tried, truth_of
from facetex.evaluation.protocol import Case, Scene
from facetex.evaluation.tables import Row
from facetex.inference.estimators import ESTIMATORS
from facetex.io.files import PathLike, write_csv
from facetex.io.images import photos_in, read_photo, write_image
from facetex.tasks.super_resolve import super_resolve

logger = logging.getLogger(__name__)

Method = Callable[..., Any] | PathLike
Methods = Method | Sequence[Method] | Mapping[str, Method]
OWN = "own"
"""Stands in the ``fit`` column, and keeps a user's method apart from a built-in namesake."""


def named_methods(methods: Methods | None) -> dict[str, Method]:
    """The methods by name: a function's own, an estimator's or a folder's."""
    if methods is None or isinstance(methods, Mapping):
        return {name: _resolved(method) for name, method in (methods or {}).items()}
    named: dict[str, Method] = {}
    listed: Any = methods if isinstance(methods, list | tuple) else [methods]
    for method in listed:
        if callable(method):
            name = getattr(method, "__name__", type(method).__name__).strip("<>")
        else:
            name = Path(method).resolve().name
        named[f"{name} {len(named) + 1}" if name in named else name] = _resolved(method)
    return named


def _resolved(method: Method) -> Method:
    """A registered estimator's name as a function; anything else as it is."""
    if not isinstance(method, str) or method not in ESTIMATORS or Path(method).is_dir():
        return method
    return lambda image, scale, database: tried(
        super_resolve, image, database, scale=scale, method=method
    )


def export_inputs(database: Database, scenes: Iterable[Scene], folder: Path) -> None:
    """Write each degraded input as a PNG, and list them in ``inputs.csv``."""
    rows = []
    for scene in _in_order(scenes):
        truth = truth_of(database, scene)
        write_image(folder / f"{scene.name}.png", truth.degraded(scene))
        size = {"output_width": truth.image.shape[1], "output_height": truth.image.shape[0]}
        rows.append({"file": f"{scene.name}.png", "subject": scene.subject, "scale": scene.factor})
        rows[-1] |= size
    write_csv(folder / "inputs.csv", rows)


def score_method(
    database: Database, name: str, method: Method, scenes: Iterable[Scene]
) -> dict[Case, list[Row]]:
    """The method's row on each scene. A missing output counts with bicubic's error."""
    files = {} if callable(method) else {path.stem: path for path in photos_in(method)}
    scenes, results = _in_order(scenes), {}
    if not callable(method) and not any(scene.name in files for scene in scenes):
        raise InputError(f"{method}: no file is named like an input, such as {scenes[0].name}.png")
    for scene in scenes:
        truth, source = truth_of(database, scene), f"{name}'s output for {scene.name}"
        output: np.ndarray | Path | None = files.get(scene.name)
        if callable(method):
            extra = {"database": truth.others} if "database" in signature(method).parameters else {}
            output = method(truth.degraded(scene), scene.factor, **extra)
            output = getattr(output, "image", output)
        image = None if output is None else read_photo(output, name=source).pixels
        if image is not None and image.shape != truth.image.shape:
            size = "{1}×{0}".format
            raise InputError(
                f"{source} is {size(*image.shape)}, but must be {size(*truth.image.shape)}"
            )
        case = Case(scene, name, OWN)
        results[case] = [score(case, image, truth)]
    if missing := sum(row["failed"] for (row,) in results.values()):
        logger.warning(
            "%s: %d of %d outputs are missing, and count as bicubic", name, missing, len(scenes)
        )
    return results


def _in_order(scenes: Iterable[Scene]) -> list[Scene]:
    return sorted(set(scenes), key=lambda scene: scene.name)
