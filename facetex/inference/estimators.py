"""The one solver behind every task: views and a database in, a texture out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.errors import InputError
from facetex.head.view import View
from facetex.inference.estimate import Estimate
from facetex.inference.posterior import solve_posterior
from facetex.inference.selection import Selection, select_patches

PUBLISHED = ("paper", "paper-basic")
"""The methods that tasks run as the paper has them: unreconciled, and with no mirroring added."""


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


ESTIMATORS: dict[str, Callable[..., Any]] = {
    "default": solve_posterior,
    "paper": partial(_published, True),
    "paper-basic": partial(_published, False),
}
"""By name, functions from views, a database and keyword options to an `Estimate`, or to any other
object with ``texture(view)``. Add your own."""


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
    solved = ESTIMATORS[method](views, database, **options)
    return solved if isinstance(solved, Estimate) else _Plain(solved)


@dataclass(frozen=True, eq=False)
class _Plain(Estimate):
    """What an estimator returned that has a texture and nothing more."""

    solved: Any

    def texture(self, view: int = 0) -> np.ndarray:
        return np.asarray(self.solved.texture(view), np.float32)
