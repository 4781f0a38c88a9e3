"""Where runs execute: side by side on this machine, or on a Dask cluster."""

import logging
import os
import uuid
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from typing import Any

from facetex.batch.execute import Product, execute, kill
from facetex.batch.notebooks import Notebook
from facetex.errors import FacetexError
from facetex.threads import CORES

logger = logging.getLogger(__name__)

Job = tuple[Notebook, dict[str, Any]]
Finished = Generator[tuple[int, Product]]

_DEFAULT_JOBS = 4  # each run holds a database and a solve in memory


def run_here(jobs: Sequence[Job], width: int | None) -> Finished:
    """Yield each job's index and product as it ends. `width` runs share the cores."""
    width = min(width or min(CORES, _DEFAULT_JOBS), len(jobs))
    threads = max(1, CORES // width) if width > 1 else None
    kernels: list[Any] = []
    run = partial(execute, folder=os.getcwd(), threads=threads, echo=len(jobs) == 1)
    with ThreadPoolExecutor(width) as pool:
        try:
            futures = {pool.submit(run, *job, kernels=kernels): i for i, job in enumerate(jobs)}
            for future in as_completed(futures):
                yield futures.pop(future), _product(future)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            kill(kernels)


def run_on_cluster(jobs: Sequence[Job], scheduler: str) -> Finished:
    """The same on Dask. A run takes one of a worker's threads, and so uses one itself."""
    try:
        import distributed
    except ImportError as error:
        raise FacetexError("--scheduler needs Dask: pip install distributed") from error
    try:
        client = distributed.Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FacetexError(f"no Dask scheduler answers at {scheduler}") from error
    with client:
        if not client.nthreads():
            logger.info("The scheduler has no workers yet; waiting for one")
        run = partial(execute, folder=os.getcwd(), threads=1)
        futures = {
            client.submit(partial(run, *job), key=f"facetex-{uuid.uuid4().hex}"): index
            for index, job in enumerate(jobs)
        }
        for future in distributed.as_completed(futures, loop=client.loop):
            yield futures.pop(future), _product(future)


def _product(future: Any) -> Product:
    try:
        return future.result()
    except Exception as error:  # whatever ended one run, the others go on
        return Product(error=" ".join(f"{type(error).__name__}: {error}".split()))
