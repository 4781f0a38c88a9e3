"""Things that are built once and kept in the cache folder."""

import logging
from collections.abc import Callable
from pathlib import Path

from facetex.io import sources

logger = logging.getLogger(__name__)


def built(name: str, build: Callable[[Path], object]) -> Path:
    """The cached file of this name. If it is missing, one process builds it and others wait."""
    path = sources.cache_folder() / name
    if not path.exists():
        from filelock import FileLock

        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_name(f".{name}.lock")):
            if not path.exists():
                logger.info("Building %s, once", path)
                build(path)
    return path
