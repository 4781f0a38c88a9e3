"""`complete` and `restore` as a user runs them: bare faces, real eyewear, covers and holes."""

from collections.abc import Iterator, Mapping, Sequence
from operator import truediv
from pathlib import Path
from zlib import crc32

import numpy as np

from facetex.database.database import Database
from facetex.datasets.occluders import KINDS, occluded
from facetex.datasets.portraits import portrait
from facetex.evaluation.baselines import telea
from facetex.evaluation.everyday import sources
from facetex.evaluation.measure import tried
from facetex.evaluation.metrics import intersection_over_union, rms
from facetex.evaluation.protocol import Job, Plan, Study, without_namesakes
from facetex.evaluation.tables import Line, Row, Table, combined, counted, grouped, means
from facetex.head.fit import Fit
from facetex.head.ibug import Landmark
from facetex.imaging.masks import dilate
from facetex.io.files import composed
from facetex.io.images import read_image
from facetex.tasks.complete import complete
from facetex.tasks.restore import restore
from facetex.tasks.result import Face
from facetex.training.faces import read_tags

TAGS = "face_tags.csv"
HOLES = {
    "eye": [Landmark.RIGHT_EYE_OUTER, Landmark.RIGHT_EYE_INNER],
    "nose": [Landmark.NOSE_DORSUM, Landmark.NOSE_BASE],
    "mouth": [Landmark.UPPER_LIP, Landmark.LOWER_LIP],
}
"""Each hole is centred between two of the 68 landmarks."""
HOLE, HEAD_MARGIN, EYE, RIM = 0.3, 0.11, 0.08, 0.15
"""In face widths: a hole's side; the head beyond the face; an eye's radius; a rim's distance."""
DAMAGE = {"paint": 0.7, "scratches": 1.0}
"""The covers that go to `restore`, and the most that their error should be of Telea's."""
STEPS = ("Found", "Lower face unchanged", "Nothing found again", "As it should be")


def jobs(plan: Plan) -> Iterator[Job]:
    """Every photo as it is, by its tags; then some of the bare ones under covers."""
    for paths in sources(plan.folder).values():
        files = paths[0].with_name(TAGS), Path(__file__).parents[2] / "data" / TAGS
        tags, bare = next((read_tags(file) for file in files if file.is_file()), {}), []
        for path in plan.some(paths):
            if (worn := tags.get(composed(path.name), frozenset())) & {"covered", "unsure"}:
                continue
            if eyewear := sorted(worn & {"glasses", "sunglasses"}):
                yield Study(removed, path, (eyewear[-1],))
            else:
                bare.append(path)
                yield Study(left_alone, path)
        yield from (Study(covered, path) for path in plan.some(bare, 10))


def left_alone(database: Database, path: Path) -> Iterator[Row]:
    """Whether a bare face comes back identical."""
    for task in complete, restore:
        face = tried(task, path, database)
        same = face is not None and np.array_equal(face.image, read_image(path))
        yield {"case": f"Bare faces, identical from {task.__name__}", STEPS[-1]: 100.0 * same}


def removed(database: Database, path: Path, eyewear: str) -> Iterator[Row]:
    """Whether real eyewear is removed whole, which takes the first three `STEPS`."""
    face, steps = tried(complete, path, database), [False] * 3
    if face is not None and face.mask is not None and face.mask.any():
        y, x = np.indices(face.mask.shape)
        marks, across = face.landmarks @ (1, 1j), face.fit.placement.across
        eyes = [abs((x + 1j * y - eye) / across) for eye in marks[36:48].reshape(2, 6).mean(axis=1)]
        dark = eyewear == "sunglasses"
        found = all(face.mask[d < EYE].all() if dark else face.mask[d < RIM].any() for d in eyes)
        lower = ((x + 1j * y - marks[Landmark.UPPER_LIP]) / across).imag > 0
        again = tried(complete, face.image, database)
        steps = [found, not face.mask[lower].any(), again is not None and not np.any(again.mask)]
    shares = {name: 100.0 * step for name, step in zip(STEPS, [*steps, all(steps)], strict=True)}
    yield {"case": f"Real {eyewear}, removed whole"} | shares


def covered(database: Database, path: Path) -> Iterator[Row]:
    """Holes in a bare face, and each kind of cover on it, of which the head's part counts."""
    others, image = without_namesakes(database, path), read_image(path)
    if (bare := tried(complete, image, others)) is None:
        return
    fit = bare.fit
    yield from _holes(others, image, fit, round(HOLE * fit.width))
    head = dilate(fit.raster(image.shape).paint(fit.model.face) > 0.5, HEAD_MARGIN * fit.width)
    for kind in KINDS:
        drawn, cover = occluded(image, fit, kind, seed=crc32(ascii(path.name).encode()))
        face = tried(restore if kind in DAMAGE else complete, drawn, others)
        found = np.zeros_like(cover) if face is None else np.asarray(face.mask)
        overlap = intersection_over_union(found & head, cover & head)
        errors = _errors(image, drawn, cover, face, (cover & head) | found)
        yield {"damage": kind, "overlap": overlap} | errors


def tables(rows: Sequence[Row]) -> Iterator[Table]:
    """Bare faces are left alone, covers are found, and fills beat Telea's."""
    lines = []
    for case, some in sorted(grouped((row for row in rows if "case" in row), "case").items()):
        shares = {step: means(some, "case", step)[case] for step in STEPS if step in some[0]}
        least = {STEPS[-1]: 85 if len(shares) > 1 else 97}
        lines.append(Line(counted(case, some), dict(reversed(shares.items())), least))
    yield Table("Everyday photos as they are, by model-made tags", "Photos, %", lines)
    if drawn := [row for row in rows if "damage" in row]:
        title = "Holes, and covers that the training did not draw, on everyday photos"
        yield _fills(title, drawn, dict.fromkeys(HOLES, 0.6) | DAMAGE)


def hole_jobs(plan: Plan) -> Iterator[Job]:
    """A 60 × 60 hole over an eye, the nose or the mouth of a subject."""
    return (Study(_portrait_holes, subject) for subject in plan.subjects(16))


def hole_tables(rows: Sequence[Row]) -> Iterator[Table]:
    """Half the error of Telea's inpainting."""
    yield _fills("Holes of 60 × 60 px", rows, 0.5)


def _portrait_holes(database: Database, subject: str) -> Iterator[Row]:
    truth = portrait(database, subject)
    return _holes(database.without(subject), truth.image, truth.fit, 60)


def _holes(database: Database, image: np.ndarray, fit: Fit, side: int) -> Iterator[Row]:
    for name, between in HOLES.items():
        left, top = np.rint(fit.landmarks[between].mean(axis=0) - side / 2).astype(int).clip(0)
        hole = np.zeros(image.shape[:2], bool)
        hole[top : top + side, left : left + side] = True
        damaged = np.where(hole[..., None], np.float32(0.5), image)
        face = tried(complete, damaged, database, mask=hole)
        yield {"damage": name} | _errors(image, damaged, hole, face, hole)


def _errors(
    truth: np.ndarray, damaged: np.ndarray, hole: np.ndarray, face: Face | None, scored: np.ndarray
) -> Row:
    results = {"telea": telea(damaged, hole), "default": face.image if face else damaged}
    return {method: rms(result, truth, scored) for method, result in results.items()}


def _fills(title: str, rows: Sequence[Row], most: float | Mapping[str, float]) -> Table:
    ours, rival = (means(rows, "damage", method) for method in ("default", "telea"))
    further = [
        Line("The default's over Telea's", combined(truediv, ours, rival), high=most),
        Line("The mask's intersection over union", means(rows, "damage", "overlap"), 0.85),
    ]
    lines = [Line("Telea, given the true mask", rival), Line("Default", ours)]
    return Table(counted(title, rows), "RMS error, %", lines, further)
