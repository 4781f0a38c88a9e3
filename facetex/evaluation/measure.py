"""Run jobs and score them."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.errors import InputError, NoFaceError
from facetex.evaluation import baselines, metrics
from facetex.evaluation.protocol import Case, Job, Scene, Study, Truth
from facetex.evaluation.tables import Row
from facetex.tasks.result import Face
from facetex.tasks.super_resolve import super_resolve

_truth = lru_cache(maxsize=1)(Truth.of)


def measure(database: Database, job: Job) -> list[Row]:
    """A job's rows. Cases in a row share their portrait and, but for ``detail``, a solve."""
    if isinstance(job, Study):
        name = job.subject.name if isinstance(job.subject, Path) else job.subject
        return [{"subject": name} | row for row in job.rows(database, job.subject, *job.arguments)]
    truth = truth_of(_segmented(database, job.patches, job.overlap), job.scene)
    result = _result(replace(job, detail=None), truth)
    if not isinstance(result, Face):
        return [score(job, result, truth)]
    face = result if job.detail is None else result.with_detail(job.detail)
    row = score(job, face.image, truth)
    if (job.method, job.fit, job.detail) == ("default", "blind", None):
        row["coverage"] = metrics.coverage(face.image, truth.image, truth.mask, face.deviation)
    return [row]


def truth_of(database: Database, scene: Scene) -> Truth:
    """`Truth.of`, remembered for the scenes that differ only in how they are degraded."""
    return _truth(database, replace(scene, factor=1, noise=0, jpeg=None, kernel="box"))


def score(case: Case, image: np.ndarray | None, truth: Truth) -> Row:
    """An output's metrics, and its gain over bicubic. With no output, the user has only that."""
    plain = baselines.bicubic(truth.degraded(case.scene), case.scene.factor)
    scores = metrics.scores(plain if image is None else image, truth.image, truth.mask)
    gain = scores["psnr"] - metrics.psnr(plain, truth.image, truth.mask)
    return case.labels() | scores | {"gain": gain, "failed": int(image is None)}


def tried(task: Callable[..., Face], *arguments: Any, **options: Any) -> Face | None:
    """What a user's call returns, or None if it refuses the photo."""
    try:
        return task(*arguments, **options)
    except NoFaceError, InputError:
        return None


@lru_cache(maxsize=1)
def _result(case: Case, truth: Truth) -> Face | np.ndarray | None:
    small, factor = truth.degraded(case.scene), case.scene.factor
    options: dict[str, Any] = {"scale": factor, "method": case.method, "alpha": case.alpha}
    if case.method == "bicubic":
        return baselines.bicubic(small, factor)
    if case.fit == "blind" or truth.fit is None:
        return tried(super_resolve, small, truth.others, **options)
    if case.method == "pca":
        return _pca_fit(truth)
    fit = (truth.fit.mean_shape() if case.fit == "mean shape" else truth.fit).scaled(1 / factor)
    if case.method == "position patches":
        return baselines.position_patches(small, truth.others, fit, factor)
    return super_resolve(small, truth.others, fit=fit, **options)


@lru_cache(maxsize=1)
def _pca_fit(truth: Truth) -> np.ndarray:
    assert truth.fit is not None
    return baselines.pca_fit(truth.image, truth.others, truth.fit)


@lru_cache(maxsize=1)
def _segmented(database: Database, patches: int | None, overlap: float | None) -> Database:
    if patches is None and overlap is None:
        return database
    layout = database.layout
    return database.resegmented(
        patches=patches or layout.patch_count, overlap=overlap or layout.overlap
    )
