"""Run cases and score them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

import facetex as ft
from facetex.database.database import Database
from facetex.errors import InputError, NoFaceError
from facetex.evaluation import baselines, metrics
from facetex.evaluation.protocol import Case, Scene, Study, Truth
from facetex.head.fit import Fit
from facetex.tasks.result import Face

Row = dict[str, Any]
Job = Case | Study
BASELINES = ("bicubic", "telea", "pca", "position patches")


def measure(database: Database, jobs: Sequence[Job]) -> Iterator[list[Row]]:
    """Each job's rows. Neighbouring jobs share their portrait and, but for ``detail``, a solve."""
    for job in jobs:
        if isinstance(job, Study):
            rows = study_module(job.module).rows(database, job.subject)
            yield [{"subject": job.subject} | {k: _plain(v) for k, v in r.items()} for r in rows]
        else:
            truth = truth_of(_segmented(database, job.patches, job.overlap), job.scene)
            yield [job.labels() | _outcome(job, truth)]


def study_module(name: str) -> ModuleType:
    """A study's module: ``rows(database, subject)``, and perhaps ``targets(rows)``."""
    return import_module(f"facetex.evaluation.{name}")


def truth_of(database: Database, scene: Scene) -> Truth:
    """`Truth.of`, remembered for the scenes that differ only in how they are degraded."""
    return _truth(database, replace(scene, factor=1, noise=0, jpeg=None, hole=None, kernel="box"))


def score(image: np.ndarray | None, truth: Truth, scene: Scene) -> Row:
    """The metrics of an output. With none, the user is left with the interpolated input."""
    failed = image is None
    if image is None:
        image = baselines.bicubic(truth.degraded(scene), scene.factor)
    return metrics.scores(image, truth.image, truth.measured(scene)) | {"failed": +failed}


def _outcome(case: Case, truth: Truth) -> Row:
    scene = case.scene
    if case.method in BASELINES:
        return score(_baseline(case, truth), truth, scene)
    face = _rebuilt(replace(case, detail=None), truth)
    if face is None:
        return score(None, truth, scene)
    if case.detail is not None:
        face = face.with_detail(case.detail)
    row = score(face.image, truth, scene)
    if case.method == "default" and case.detail is None and not scene.hole:
        row["coverage"] = metrics.coverage(face.image, truth.image, truth.mask, face.deviation)
    return row


def _baseline(case: Case, truth: Truth) -> np.ndarray:
    scene, small = case.scene, truth.degraded(case.scene)
    if case.method == "bicubic":
        return baselines.bicubic(small, scene.factor)
    if case.method == "telea":
        return baselines.telea(small, truth.measured(scene))
    if case.method == "pca":
        return baselines.pca_fit(truth.image, truth.others, _known_fit(case, truth))
    return baselines.position_patches(small, truth.others, _known_fit(case, truth), scene.factor)


@lru_cache(maxsize=1)
def _rebuilt(case: Case, truth: Truth) -> Face | None:
    """What a user's call returns, or None if it finds no face."""
    scene, small = case.scene, truth.degraded(case.scene)
    options: dict[str, Any] = {"method": case.method, "alpha": case.alpha}
    options["fit"] = None if case.fit == "blind" else _known_fit(case, truth)
    try:
        if scene.hole:
            return ft.complete(small, truth.others, mask=truth.measured(scene), **options)
        return ft.super_resolve(small, truth.others, scale=scene.factor, **options)
    except (NoFaceError, InputError):
        if case.fit != "blind":
            raise
        return None


def _known_fit(case: Case, truth: Truth) -> Fit:
    oracle = truth.fit
    assert oracle is not None
    return (oracle.mean_shape() if case.fit == "mean shape" else oracle).scaled(
        1 / case.scene.factor
    )


@lru_cache(maxsize=2)
def _truth(database: Database, scene: Scene) -> Truth:
    return Truth.of(database, scene)


@lru_cache(maxsize=1)
def _segmented(database: Database, patches: int | None, overlap: float | None) -> Database:
    if patches is None and overlap is None:
        return database
    return database.resegmented(
        patches=patches or database.layout.patch_count,
        overlap=database.layout.overlap if overlap is None else overlap,
    )


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and math.isnan(value) else value
