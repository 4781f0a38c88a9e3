"""One head from several small views, against the same person's texture from the sharp photos."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from operator import truediv

import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH, Portrait, portrait
from facetex.evaluation.measure import tried
from facetex.evaluation.metrics import rms
from facetex.evaluation.protocol import TUNED_ALPHA, Job, Plan, Study
from facetex.evaluation.tables import Line, Row, Table, combined, counted, means
from facetex.imaging.resample import degrade
from facetex.tasks.reconstruct import reconstruct
from facetex.tasks.result import Face

WIDTH = 12
CASTS = {
    "front": ((1.0, 0.85, 0.6), (0.05, 0.02, 0.0)),
    "left": ((0.65, 0.85, 1.0), (0.0, 0.02, 0.08)),
    "right": ((0.55, 0.7, 0.55), (0.02, 0.05, 0.02)),
}
"""Each view's gain and offset per channel: warm, cold, and dim green."""
TRIALS = ("paper", False), ("default", False), ("default", True)
"""Methods, and whether they run blind."""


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


def jobs(plan: Plan) -> Iterator[Job]:
    """The patch paper's section 6.2."""
    return (Study(rows, subject) for subject in plan.subjects(6))


def rows(database: Database, subject: str) -> Iterator[Row]:
    """Each view alone and all three together. A user who gets no head has a stranger's."""
    sitting = Sitting(database, subject)
    for (method, blind), cast in product(TRIALS, (0, 1)):
        row: Row = {"case": method.capitalize() + ", blind" * blind + ", colour casts" * cast}
        for views in (*([view] for view in CASTS), list(CASTS)):
            factors = dict.fromkeys(views, FACE_WIDTH / WIDTH)
            if face := tried(sitting.rebuilt, factors, cast, blind=blind, method=method):
                error = sitting.error(face.texture, views[0], cast)
            else:
                error = sitting.error(database.without(subject).examples.texture(0))
            row[views[0] if len(views) == 1 else "joint"] = error
        yield row


def tables(rows: Sequence[Row]) -> Iterator[Table]:
    """Three views beat the best single one."""
    *singles, joint = (means(rows, "case", views) for views in (*CASTS, "joint"))
    best = {case: min(single[case] for single in singles) for case in joint}
    yield Table(
        counted(f"One head from {WIDTH} px views", rows),
        "RMS error from ear to ear, %",
        [Line("The best single view", best), Line("All three", joint)],
        [Line("Their ratio", combined(truediv, joint, best), high=1)],
    )


def _cast(view: str, share: float) -> tuple[np.ndarray, np.ndarray]:
    gain, offset = np.array(CASTS[view], np.float32)
    return 1 + share * (gain - 1), share * offset
