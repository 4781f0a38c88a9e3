"""Things that are built once and kept in the cache folder."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from facetex.errors import DamagedError
from facetex.io import sources

logger = logging.getLogger(__name__)


def built[T](name: str, build: Callable[[Path], object], read: Callable[[Path], T]) -> T:
    """Read the cached file of this name. If it is missing or damaged, it is built first.

    One process builds it, and others wait.
    """
    path = sources.cache_folder() / name
    if path.exists():
        with suppress(DamagedError):
            return read(path)
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{name}.lock")):
        if path.exists():
            with suppress(DamagedError):
                return read(path)
            logger.warning("%s is damaged; building it again", path)
        else:
            logger.info("Building %s, once", path)
        build(path)
    return read(path)
