"""One head from several small views, against the same person's texture from the sharp photos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from statistics import fmean

import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH, Portrait, portrait
from facetex.errors import InputError, NoFaceError
from facetex.evaluation.measure import Row
from facetex.evaluation.metrics import rms
from facetex.evaluation.protocol import TUNED_ALPHA
from facetex.evaluation.tables import grouped
from facetex.evaluation.targets import target
from facetex.imaging.resample import degrade
from facetex.io import sources
from facetex.tasks.reconstruct import reconstruct
from facetex.tasks.result import Face

WIDTH = 12
CASTS = {
    "front": ((1.0, 0.85, 0.6), (0.05, 0.02, 0.0)),
    "left": ((0.65, 0.85, 1.0), (0.0, 0.02, 0.08)),
    "right": ((0.55, 0.7, 0.55), (0.02, 0.05, 0.02)),
}
"""Each view's gain and offset per channel: warm, cold, and dim green."""
SINGLE, JOINT = [view.capitalize() for view in CASTS], "All three"


@dataclass(frozen=True, eq=False)
class Sitting:
    """A subject's frontal and three-quarter portraits, and the texture that they should give."""

    database: Database
    subject: str

    @cached_property
    def portraits(self) -> dict[str, Portrait]:
        """The undegraded views."""
        return {view: portrait(self.database, self.subject, view) for view in CASTS}

    @cached_property
    def truth(self) -> np.ndarray:
        """The subject's stored texture. Shape ``(F, 3)``."""
        return self.database.examples.texture(self.database.label(self.subject))

    @cached_property
    def skin(self) -> np.ndarray:
        """The samples, from ear to ear, that the sharp photos show and that are not hair."""
        column = self.database.examples.columns[self.database.label(self.subject)]
        return self.database.model.mesh.to_samples(self.database.layout.validity[:, column])

    def small(self, view: str, factor: float, cast: float = 0) -> np.ndarray:
        """One input, with a share from 0 to 1 of its colour cast."""
        gain, offset = _cast(view, cast)
        return degrade(self.portraits[view].image * gain + offset, factor)

    def rebuilt(
        self,
        factors: dict[str, float],
        cast: float = 0,
        *,
        blind: bool = False,
        method: str = "default",
    ) -> Face:
        """The head from these views, each degraded by its factor, with the subject left out."""
        fits = [self.portraits[view].fit.scaled(1 / factor) for view, factor in factors.items()]
        return reconstruct(
            [self.small(view, factor, cast) for view, factor in factors.items()],
            self.database.without(self.subject),
            fit=None if blind else fits,
            method=method,
            alpha=None if method == "default" else TUNED_ALPHA,
        )

    def error(self, texture: np.ndarray, view: str = "front", cast: float = 0) -> float:
        """The RMS error in percent of a texture in one view's colours, with its cast undone."""
        return rms(uncast(texture, view, cast), self.truth, self.skin)


def uncast(colours: np.ndarray, view: str, cast: float) -> np.ndarray:
    """Colours as they were before a view's cast."""
    gain, offset = _cast(view, cast)
    return (colours - offset) / gain


def rows(database: Database, subject: str) -> Iterator[Row]:
    """Each 12 px view alone and all three together, as photographed and with colour casts."""
    sitting = Sitting(database, subject)
    trials = [("paper", False), ("default", False)] + [("default", True)] * sources.at_hand(
        "models"
    )
    choices = dict(zip(SINGLE, ([view] for view in CASTS), strict=True)) | {JOINT: list(CASTS)}
    for (method, blind), cast in product(trials, (0, 1)):
        yield {
            "table": f"One head from {WIDTH} px views: RMS error in percent from ear to ear",
            "Method": f"{method.capitalize()}, {'blind' if blind else 'oracle fit'}",
            "Colours": "a cast on each" if cast else "as photographed",
        } | {name: _error(sitting, views, cast, blind, method) for name, views in choices.items()}


def targets(rows: Sequence[Row]) -> Iterator[Row]:
    """With the default method, three views beat the best single one."""
    for method, some in grouped(rows, lambda row: row["Method"]).items():
        ratios = {}
        for colours, alike in grouped(some, lambda row: row["Colours"]).items():
            *singles, joint = (fmean(row[name] for row in alike) for name in (*SINGLE, JOINT))
            ratios[colours] = joint / min(singles)
        if method.startswith("Default"):
            case = f"Three {WIDTH} px views, {method.lower()}"
            yield target(case, "Error over the best single view's", ratios, high=1)


def _error(sitting: Sitting, views: list[str], cast: float, blind: bool, method: str) -> float:
    """A user who gets no head is left with an average of the examples."""
    try:
        factors = dict.fromkeys(views, FACE_WIDTH / WIDTH)
        face = sitting.rebuilt(factors, cast, blind=blind, method=method)
    except (NoFaceError, InputError):
        others = sitting.database.without(sitting.subject).examples
        return sitting.error(np.mean([others.texture(k) for k in range(0, len(others), 8)], axis=0))
    return sitting.error(face.texture, views[0], cast)


def _cast(view: str, share: float) -> tuple[np.ndarray, np.ndarray]:
    gain, offset = np.array(CASTS[view], np.float32)
    return 1 + share * (gain - 1), share * offset
