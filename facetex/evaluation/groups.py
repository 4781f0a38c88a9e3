"""London's self-reported groups, measured where the input does not force the answer."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import truediv

import numpy as np

from facetex.database.database import Database
from facetex.datasets import london
from facetex.datasets.portraits import portrait
from facetex.evaluation.measure import tried
from facetex.evaluation.protocol import Case, Job, Plan, Study, Unavailable
from facetex.evaluation.sizes import by_group
from facetex.evaluation.tables import Line, Row, Table, combined, means, where
from facetex.head.ibug import Landmark
from facetex.networks.landmarker import landmarker
from facetex.tasks.complete import complete

SMALLEST_GROUP = 9
SPANS = {"lip height": ((0, 17), 0.1), "nose width": ((129, 358), 0.03)}
"""Two of MediaPipe's landmarks, and the share by which a group's mean distance may be off."""
OUTER_CORNERS = 33, 263


def jobs(plan: Plan) -> Iterator[Job]:
    """Blind at 6 px, and with the lower face filled. Even subjects alone would be too few."""
    if plan.database.name != "london":
        raise Unavailable("only london has self-reported groups")
    people = {
        subject: [person[trait].replace("_", " ") for trait in ("ethnicity", "gender")]
        for subject, person in london.people().items()
        if subject in plan.database.subjects
    }
    sizes = Counter(group for groups in people.values() for group in groups)
    large = [group for group, size in sizes.items() if size >= SMALLEST_GROUP]
    for scene in plan.scenes(plan.some(list(people)), [32]):
        groups = "; ".join(group for group in people[scene.subject] if group in large)
        yield Case(replace(scene, groups=groups), "default", "blind")
    for group in large:
        members = [subject for subject, (ethnicity, _) in people.items() if ethnicity == group]
        yield from (Study(proportions, subject, (group,)) for subject in plan.some(members, 13))


def proportions(database: Database, subject: str, group: str) -> Iterator[Row]:
    """A subject's `SPANS` over that of the eyes, before and after all below them is filled."""
    truth = portrait(database, subject)
    points, hole = truth.fit.landmarks.astype(int), np.zeros(truth.image.shape[:2], bool)
    rows = slice(points[Landmark.NOSE_DORSUM, 1], points[Landmark.CHIN, 1] + 10)
    hole[rows, points[Landmark.RIGHT_CHEEK, 0] : points[Landmark.LEFT_CHEEK, 0]] = True
    blank = truth.image * ~hole[..., None]
    face = tried(complete, blank, database.without(subject), mask=hole)
    for name, image in ("true", truth.image), ("filled", face.image if face else blank):
        marks = landmarker().landmarks(image, truth.fit.placement)[0] @ (1, 1j)
        eyes = abs(marks[OUTER_CORNERS[0]] - marks[OUTER_CORNERS[1]])
        spans = {
            part: float(abs(marks[a] - marks[b]) / eyes) for part, ((a, b), _) in SPANS.items()
        }
        yield {"group": group, "face": name} | spans


def tables(rows: Sequence[Row]) -> Iterator[Table]:
    """No group is served much worse, and each keeps its proportions."""
    lines = []
    for part, (_, most) in SPANS.items():
        both = (means(where(rows, face=face), "group", part) for face in ("filled", "true"))
        label = f"A filled lower face's {part} over the truth"
        lines.append(Line(label, combined(truediv, *both), 1 - most, 1 + most))
    yield by_group("Self-reported groups at 6 px", where(rows, method="default"), 1, *lines)
