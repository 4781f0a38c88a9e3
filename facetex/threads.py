"""Using the cores in a way that survives callers' own threads and forks.

Numba's parallel loops do not: its OpenMP layer hangs a forked child, and its workqueue layer
aborts when two threads enter it. So kernels release the GIL, and plain threads run them.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import pairwise
from threading import Lock
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = min(int(os.environ.get("NUMBA_NUM_THREADS") or CORES), 8)
"""One a core, or ``NUMBA_NUM_THREADS``. Beyond eight, memory is the limit."""
THREAD_VARIABLES = [
    *(f"{library}_NUM_THREADS" for library in ("MKL", "NUMBA", "OMP", "OPENBLAS")),
    *("OPENCV_FOR_THREADS_NUM", "VECLIB_MAXIMUM_THREADS"),
]
"""What limits a child process's threads."""

_controller = cache(ThreadpoolController)
_lock, _limit, _users = Lock(), ExitStack(), set[object]()


def in_parallel(kernel: Callable[..., None], out: np.ndarray, *arguments: Any) -> np.ndarray:
    """Fill ``out`` by ``kernel(start, stop, out, *arguments)``, a range of rows a thread."""
    first, *others = pairwise(len(out) * part // THREADS for part in range(THREADS + 1))
    with ThreadPoolExecutor(THREADS) as pool:
        futures = [pool.submit(kernel, *rows, out, *arguments) for rows in others]
        kernel(*first, out, *arguments)
        for future in futures:
            future.result()
    return out


@contextmanager
def serial_blas() -> Iterator[None]:
    """One BLAS thread inside a ``with`` block, or a function that this decorates.

    NumPy and SciPy each bring a BLAS whose idle threads spin, and so starve each other and the
    kernels: a blind solve on two cores takes twice as long as on one. The limit is the whole
    process's, so the first thread to enter sets it and the last to leave lifts it.
    """
    with _lock:
        if not _users:
            _limit.enter_context(_controller().limit(limits=1, user_api="blas"))
        _users.add(user := object())
    try:
        yield
    finally:
        with _lock:
            _users.remove(user)
            if not _users:
                _limit.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )
