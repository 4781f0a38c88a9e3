"""Run cases and score them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from importlib import import_module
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


def measure(database: Database, jobs: Sequence[Job]) -> Iterator[list[Row]]:
    """Each job's rows. Jobs on one portrait share it, and those on one input share a blind fit."""
    fits: dict[Scene, Fit] = {}
    for job in jobs:
        if isinstance(job, Study):
            module = import_module(f"facetex.evaluation.{job.module}")
            rows = module.rows(database, job.subject)
            yield [{"subject": job.subject} | _plain(row) for row in rows]
        else:
            truth = truth_of(_segmented(database, job.patches, job.overlap), job.scene)
            yield [job.labels() | _outcome(job, truth, fits)]


def truth_of(database: Database, scene: Scene) -> Truth:
    """`Truth.of`, remembered for the scenes that differ only in how they are degraded."""
    return _truth(database, Scene(scene.subject, scene.view, scene.lighting, photo=scene.photo))


def score(image: np.ndarray | None, truth: Truth, scene: Scene) -> Row:
    """The metrics of an output. With none, the user is left with the interpolated input."""
    failed = image is None
    if image is None:
        image = baselines.bicubic(truth.degraded(scene), scene.factor)
    return metrics.scores(image, truth.portrait.image, truth.measured(scene)) | {"failed": +failed}


def _outcome(case: Case, truth: Truth, fits: dict[Scene, Fit]) -> Row:
    scene, oracle = case.scene, truth.portrait.fit
    small = truth.degraded(scene)
    if case.method == "bicubic":
        return score(baselines.bicubic(small, scene.factor), truth, scene)
    if case.method == "telea":
        return score(baselines.telea(small, truth.measured(scene)), truth, scene)
    if case.method == "pca":
        return score(baselines.pca_fit(truth.portrait.image, truth.others, oracle), truth, scene)
    known = (oracle.mean_shape() if case.fit == "mean shape" else oracle).scaled(1 / scene.factor)
    if case.method == "position patches":
        image = baselines.position_patches(small, truth.others, known, scene.factor)
        return score(image, truth, scene)
    try:
        face = _rebuilt(case, truth, small, fits.get(scene) if case.fit == "blind" else known)
    except (NoFaceError, InputError):
        if case.fit != "blind":
            raise
        return score(None, truth, scene)
    if case.fit == "blind":
        fits.setdefault(scene, face.fit)
    row = score(face.image, truth, scene)
    if case.method == "default" and case.detail is None and not scene.hole:
        deviation = getattr(face, "deviation", None)
        if deviation is not None:
            row["coverage"] = metrics.coverage(
                face.image, truth.portrait.image, truth.mask, deviation
            )
    return row


def _rebuilt(case: Case, truth: Truth, small: np.ndarray, fit: Fit | None) -> Face:
    options = {"method": case.method, "fit": fit, "detail": case.detail, "alpha": case.alpha}
    if case.scene.hole:
        return ft.complete(small, truth.others, mask=truth.measured(case.scene), **options)
    return ft.super_resolve(small, truth.others, scale=case.scene.factor, **options)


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


def _plain(row: Row) -> Row:
    return {key: v.item() if isinstance(v, np.generic) else v for key, v in row.items()}
