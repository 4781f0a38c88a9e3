"""Rebuild faces from deficient photos: tiny, noisy, turned away or covered."""

from importlib import import_module
from typing import Any

# Each name loads on first use, so that `facetex --help` imports nothing heavy.
_HOMES = {
    "Database": "database.database",
    "Face": "tasks.result",
    "FacetexError": "errors",
    "Fit": "head.fit",
    "build_database": "datasets.build",
    "complete": "tasks.complete",
    "degrade": "imaging.resample",
    "evaluate": "evaluation.run",
    "load_database": "datasets.load",
    "min_sum": "inference.belief",
    "portrait": "datasets.portraits",
    "read_image": "io.images",
    "reconstruct": "tasks.reconstruct",
    "restore": "tasks.restore",
    "super_resolve": "tasks.super_resolve",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'facetex' has no attribute {name!r}")
    return getattr(import_module(f"facetex.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
