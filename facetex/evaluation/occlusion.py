"""`complete` and `restore` on everyday photos: clean faces, real eyewear, and drawn covers."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from zlib import crc32

import numpy as np

from facetex.database.database import Database
from facetex.datasets.occluders import KINDS, occluded
from facetex.errors import NoFaceError
from facetex.evaluation.baselines import telea
from facetex.evaluation.completion import intersection_over_union
from facetex.evaluation.measure import Row
from facetex.evaluation.metrics import rms
from facetex.evaluation.protocol import HOLES
from facetex.evaluation.tables import grouped, mean, where
from facetex.evaluation.targets import target
from facetex.head.fit import Fit
from facetex.head.ibug import Landmark
from facetex.imaging.masks import dilate
from facetex.io.images import read_image, read_photo
from facetex.occlusion.find import REACH, find_occlusion
from facetex.tasks.complete import complete
from facetex.tasks.restore import restore
from facetex.tasks.result import Face
from facetex.training.faces import read_tags

BARE = "Faces with nothing on them, beards and fringes included"
WORN = "Real eyewear, by model-made tags; found means that something was replaced at both eyes"
FOUND = "Test covers that the training did not draw, on the head"
FILLED = "RMS error in percent in a hole of 0.3 face widths, and under damage that is not marked"
SAME, BOTH, IOU = "Identical, %", "Found, with the lower face unchanged, %", "IoU"
FILLED_EVERY = 6
"""Holes are filled in one bare photo of so many."""
TAGS = "face_tags.csv"


def rows(database: Database, path: str) -> Iterator[Row]:
    """One photo's rows. What it wears comes from `TAGS`, in its folder or the checkout's data."""
    files = Path(path).with_name(TAGS), Path(__file__).parents[2] / "data" / TAGS
    tags = next((read_tags(f) for f in files if f.is_file()), {}).get(Path(path).name, frozenset())
    if tags & {"covered", "unsure"}:
        return
    image, face = read_image(path), _tried(complete, path, database)
    if worn := sorted(tags & {"glasses", "sunglasses"}):
        yield {"table": WORN, "Eyewear": worn[-1], BOTH: 100.0 * _eyes_alone(face)}
        return
    for task, result in ("complete", face), ("restore", _tried(restore, path, database)):
        same = result is not None and np.array_equal(result.image, image)
        yield {"table": BARE, "Task": task, SAME: 100.0 * same}
    if face is not None and (seed := crc32(Path(path).name.encode())) % (FILLED_EVERY // 2) == 0:
        yield from _found(image, face.fit, seed)
        yield from _filled(image, face.fit, database, seed) if seed % FILLED_EVERY == 0 else ()


def targets(rows: Sequence[Row]) -> Iterator[Row]:
    """Clean faces are left alone, covers are found, and fills beat Telea's."""

    def means(table: str, label: str, column: str) -> dict[str, float]:
        some = grouped(where(rows, table=table), lambda row: row[label])
        return {name: mean(same, column) or 0.0 for name, same in some.items()}

    yield target("Nothing on the face", SAME, means(BARE, "Task", SAME), low=97)
    yield target("Real eyewear", BOTH, means(WORN, "Eyewear", BOTH), low=85)
    yield target("Drawn covers", "Intersection over union", means(FOUND, "Cover", IOU), low=0.85)
    ours, rival = (means(FILLED, "Damage", column) for column in ("Default", "Telea"))
    for names, high in ((HOLES, 0.6), (["paint"], 0.7), (["scratches"], 1.0)):
        if ratios := {name: ours[name] / rival[name] for name in names if name in ours}:
            yield target("Everyday fills", "RMS error over Telea's", ratios, high=high)


def _tried(task: Callable[..., Face], *arguments: object, **options: object) -> Face | None:
    try:
        return task(*arguments, **options)
    except NoFaceError:
        return None


def _eyes_alone(face: Face | None) -> bool:
    if face is None or face.mask is None or not face.mask.any():
        return False
    points, (y, x) = face.landmarks, np.nonzero(face.mask)
    offsets = (x + 1j * y - points[:, None] @ (1, 1j)) / face.fit.placement.across
    eyes = np.abs(offsets[[Landmark.RIGHT_LOWER_LID, Landmark.LEFT_LOWER_LID]]).min(axis=1)
    return bool(eyes.max() < 0.15 and offsets[Landmark.UPPER_LIP].imag.max() < 0)


def _found(image: np.ndarray, fit: Fit, seed: int) -> Iterator[Row]:
    head = dilate(fit.raster(image.shape).paint(fit.model.face) > 0.5, REACH / 2 * fit.width)
    for kind in KINDS:
        drawn, covered = occluded(image, fit, kind, seed=seed)
        found = np.any([*find_occlusion(read_photo(drawn), fit.placement).values()], axis=0)
        yield {
            "table": FOUND,
            "Cover": kind,
            IOU: intersection_over_union(found & head, covered & head),
        }


def _filled(image: np.ndarray, fit: Fit, database: Database, seed: int) -> Iterator[Row]:
    """Telea is always told where the damage is. Errors count wherever either method worked."""
    for name in (*HOLES, "paint", "scratches"):
        if name in HOLES:
            offsets = np.moveaxis(np.indices(image.shape[:2])[::-1], 0, 2)
            hole = (
                np.abs(offsets - fit.landmarks[list(HOLES[name])].mean(axis=0)).max(axis=2)
                < 0.15 * fit.width
            )
            damaged = image * ~hole[..., None]
            face = _tried(complete, damaged, database, mask=hole)
        else:
            damaged, hole = occluded(image, fit, name, seed=seed)
            face = _tried(restore, damaged, database)
        scored = hole if face is None or face.mask is None else hole | face.mask
        results = {
            "Telea": telea(damaged, hole),
            "Default": damaged if face is None else face.image,
        }
        errors = {method: rms(result, image, scored) for method, result in results.items()}
        yield {"table": FILLED, "Damage": name} | errors
