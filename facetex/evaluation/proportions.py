"""Whether a filled lower face keeps the proportions of each group's people."""

from collections.abc import Iterator, Sequence

import numpy as np

from facetex.database.database import Database
from facetex.datasets import london
from facetex.datasets.portraits import portrait
from facetex.evaluation.measure import Row
from facetex.evaluation.tables import grouped, mean
from facetex.evaluation.targets import target
from facetex.head.ibug import Landmark
from facetex.networks.landmarker import landmarker
from facetex.tasks.complete import complete

SPANS = {"Lip height": (0, 17), "Nose width": (129, 358)}
"""Between MediaPipe's landmarks, and relative to the span of the eyes' outer corners."""
OUTER_CORNERS = 33, 263
TOLERANCES = {"Lip height": 0.1, "Nose width": 0.03}


def rows(database: Database, subject: str) -> Iterator[Row]:
    """A London subject's `SPANS`, before and after everything below the eyes is filled."""
    truth = portrait(database, subject)
    points, hole = truth.fit.landmarks.astype(int), np.zeros(truth.image.shape[:2], bool)
    rows = slice(points[Landmark.NOSE_DORSUM, 1], points[Landmark.CHIN, 1] + 10)
    hole[rows, points[Landmark.RIGHT_CHEEK, 0] : points[Landmark.LEFT_CHEEK, 0]] = True
    filled = complete(truth.image, database.without(subject), mask=hole).image
    row: Row = {
        "table": "Over the span of the eyes",
        "Group": london.people()[subject]["ethnicity"],
    }
    for name, image in ("true", truth.image), ("filled", filled):
        marks = landmarker().landmarks(image, truth.fit.placement)[0] @ (1, 1j)
        *spans, eyes = (abs(marks[a] - marks[b]) for a, b in (*SPANS.values(), OUTER_CORNERS))
        row |= {f"{part}, {name}": span / eyes for part, span in zip(SPANS, spans, strict=True)}
    yield row


def targets(rows: Sequence[Row]) -> Iterator[Row]:
    """Each group's mean stays near its truth."""
    for part, most in TOLERANCES.items():
        ratios = {
            group: (mean(some, f"{part}, filled") or 0) / (mean(some, f"{part}, true") or 1)
            for group, some in grouped(rows, lambda row: row["Group"]).items()
        }
        yield target("A filled lower face", f"{part} over the truth", ratios, 1 - most, 1 + most)
