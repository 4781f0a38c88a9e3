"""Keep BLAS to one thread where its products are small and alternate with other work.

NumPy and SciPy each bring a BLAS whose idle threads spin, and so starve each other and Numba:
a blind solve on two cores takes twice as long as on one.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def serial_blas() -> Iterator[None]:
    """One BLAS thread inside a ``with`` block, or a function that this decorates."""
    with _controller().limit(limits=1, user_api="blas"):
        yield
