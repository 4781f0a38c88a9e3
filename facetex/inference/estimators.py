"""The one solver behind every task: views and a database in, a texture out."""

from collections.abc import Callable, Sequence
from functools import partial
from inspect import signature
from typing import Any, Protocol

import numpy as np

from facetex.database.database import Database
from facetex.errors import InputError
from facetex.head.view import View
from facetex.inference.posterior import solve_posterior
from facetex.inference.selection import Selection, select_patches


class Estimate(Protocol):
    """What an estimator returns."""

    def texture(self, view: int = 0) -> np.ndarray:
        """The whole ``(F, 3)`` texture, in the colours of one of the views."""


class Overlay:
    """An estimate that changes the texture of another, its ``base``, and has its attributes."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "base":
            raise AttributeError(name)
        return getattr(self.base, name)


def _published(
    normalised: bool,
    views: Sequence[View],
    database: Database,
    *,
    alpha: float = 1.0,
    iterations: int = 10,
    symmetry: float = 0.0,
    discrepancy: Any = "squared",
) -> Selection:
    return select_patches(
        [view.observation for view in views],
        database,
        normalised=normalised,
        alpha=alpha,
        iterations=iterations,
        symmetry=symmetry,
        discrepancy=discrepancy,
    )


ESTIMATORS: dict[str, Callable[..., Estimate]] = {
    "default": solve_posterior,
    "paper": partial(_published, True),
    "paper-basic": partial(_published, False),
}


def checked_options(method: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options that are not None, once the method is known to exist and to take them."""
    if method not in ESTIMATORS:
        raise InputError(f"method must be one of {', '.join(ESTIMATORS)}, not {method!r}")
    given = {name: value for name, value in options.items() if value is not None}
    known = list(signature(ESTIMATORS[method]).parameters)[2:]
    if unknown := [name for name in given if name not in known]:
        raise InputError(f"method {method} has no option {unknown[0]}; it has {', '.join(known)}")
    return given


def estimate(
    views: Sequence[View], database: Database, method: str = "default", **options: Any
) -> Estimate:
    """One texture that explains all the views. Options that are None keep their defaults."""
    options = checked_options(method, options)
    if any(view.fit.model.fingerprint != database.model.fingerprint for view in views):
        raise InputError(f"the fit is on another head model than the {database.name} database")
    return ESTIMATORS[method](views, database, **options)
