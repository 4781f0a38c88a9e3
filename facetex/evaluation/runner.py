"""Spread jobs over processes, and keep what is finished so that a stopped evaluation resumes."""

import hashlib
import json
import logging
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import as_completed
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import cv2
from tqdm.auto import tqdm

import facetex
from facetex.database.database import Database
from facetex.database.store import open_database, save_database
from facetex.evaluation.measure import measure
from facetex.evaluation.protocol import Job, Study
from facetex.evaluation.tables import Row
from facetex.io.files import write_file
from facetex.threads import THREAD_VARIABLES

MOST_WORKERS = 8
"""Each holds its own overlap terms: about a gigabyte on London."""
_ONE_THREAD = dict.fromkeys(THREAD_VARIABLES, "1")
_NO_EFFECT_ON_ROWS = ("batch/", "cli/", "training/", "widgets/")


def run_jobs(
    database: Database, jobs: Iterable[Job], folder: Path | None, workers: int | None
) -> dict[Job, list[Row]]:
    """The rows of each job, computed once. Those that ``folder`` holds are not computed again."""
    keys = {job: _key(job) for job in jobs}
    store = folder and folder / fingerprint(database)
    done: dict[str, list[Row]] = {}
    for path in store.glob("[!.]*.json") if store else ():
        with suppress(ValueError):
            done |= json.loads(path.read_bytes())
    batches: dict[Any, list[Job]] = {}
    for job in (job for job, key in keys.items() if key not in done):
        batches.setdefault(_batch(job), []).append(job)

    total = sum(map(len, batches.values()))
    with tqdm(desc="Evaluating", total=total, unit="case", delay=2) as progress:
        for batch, results in _finished(database, list(batches.values()), workers):
            new = dict(zip(map(keys.__getitem__, batch), results, strict=True))
            if store:
                write_file(store / f"{uuid.uuid4().hex}.json", json.dumps(new).encode())
            done |= new
            progress.update(len(batch))
    return {job: done[key] for job, key in keys.items()}


def fingerprint(database: Database) -> str:
    """Changes with whatever could change a result: the examples, their patches, and the code."""
    layout, package = database.layout, Path(facetex.__file__).parent
    settings = database.name, layout.patch_count, layout.overlap, layout.symmetric, len(database)
    digest = hashlib.sha256(ascii((settings, database.model.fingerprint)).encode())
    for array in (database.examples.stored, layout.validity, database.active):
        digest.update(array.ravel().data)
    for entry in database.entries:
        digest.update(ascii((entry.subject, entry.lighting, entry.facial_hair)).encode())
        digest.update(b"".join(shot.packed_fit.tobytes() for shot in entry.shots))
    for path in sorted(package.rglob("*")):
        name = path.relative_to(package).as_posix()
        if path.suffix in (".py", ".json", ".onnx") and not name.startswith(_NO_EFFECT_ON_ROWS):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def _key(job: Job) -> str:
    """What a job is, and the content of its photo."""
    if isinstance(job, Study):
        name = ascii((job.rows.__module__, job.rows.__name__, job.subject, job.arguments))
    else:
        name = ascii(job)
    photo = job.subject if isinstance(job, Study) else job.scene.photo
    content = photo.read_bytes() if isinstance(photo, Path) and photo.is_file() else b""
    return name + hashlib.sha256(content).hexdigest()


def _batch(job: Job) -> Any:
    """Jobs that share costly preparation go to one worker together."""
    if isinstance(job, Study):
        return job
    if job.patches is not None or job.overlap is not None:
        return job.patches, job.overlap
    return job.scene.subject, job.scene.view, job.scene.lighting


def _finished(
    database: Database, batches: Sequence[list[Job]], workers: int | None
) -> Iterator[tuple[list[Job], list[list[Row]]]]:
    import loky

    workers = min(workers or min(loky.cpu_count(), MOST_WORKERS), len(batches))
    if workers <= 1:
        yield from ((batch, [measure(database, job) for job in batch]) for batch in batches)
        return
    layout = database.layout
    patches = {"patches": layout.patch_count, "overlap": layout.overlap}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        save_database(path := Path(folder, "database"), database)
        shared = path, tuple((patches | {"symmetric": layout.symmetric}).items())
        # The timeout ends idle workers, should this process be killed.
        pool = loky.ProcessPoolExecutor(workers, timeout=60, env=_ONE_THREAD)
        try:
            futures = {pool.submit(_work, *shared, batch): batch for batch in batches}
            for future in as_completed(futures):
                yield futures[future], future.result()
        finally:
            pool.shutdown(kill_workers=True)


def _work(path: Path, segmentation: tuple, batch: list[Job]) -> list[list[Row]]:
    return [measure(_opened(path, segmentation), job) for job in batch]


@cache
def _opened(path: Path, segmentation: tuple) -> Database:
    cv2.setNumThreads(1)
    logging.getLogger("facetex").setLevel(logging.ERROR)
    return open_database(path).resegmented(**dict(segmentation))
