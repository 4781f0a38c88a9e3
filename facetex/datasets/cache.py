"""Things that are built once and kept in the cache folder."""

import logging
from collections.abc import Callable
from pathlib import Path

from facetex.datasets import sources
from facetex.head.model import HeadModel
from facetex.io.archive import read_archive, write_archive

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


def cached_head(name: str, make: Callable[[], HeadModel]) -> HeadModel:
    """A head model, assembled on first use."""
    path = built(f"{name}.head", lambda path: write_archive(path, "head model", 1, *make().pack()))
    return HeadModel.unpack(*read_archive(path, "head model", 1))
