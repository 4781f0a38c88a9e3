"""Several frames of one face, against one frame and against plain multi-frame super-resolution."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH, portrait
from facetex.datasets.scan import Scan
from facetex.errors import NoFaceError
from facetex.evaluation import everyday
from facetex.evaluation.baselines import back_projection, bicubic
from facetex.evaluation.measure import Row
from facetex.evaluation.metrics import psnr
from facetex.evaluation.tables import grouped
from facetex.evaluation.targets import target
from facetex.fitting.people import fit_people
from facetex.imaging.resample import blurred, degrade
from facetex.io.images import read_photo
from facetex.io.video import read_frames, write_clip
from facetex.tasks.super_resolve import super_resolve

WIDTH, ROLL, YAW = 12, 2, 15
"""The face's width; the most degrees by which a frame is turned in the plane, and a head aside."""
CODECS = {"MPEG-4": ("mp4v", "mp4"), "lossless": ("FFV1", "mkv")}
BURST, SPOILED, TURNING, SHARPER = (
    f"Eight {WIDTH} px frames, shifted and turned in the plane",
    "Two of those eight spoiled",
    f"Sixteen {WIDTH} px frames of a head that turns ±{YAW}°, with noise, in a video file",
    f"Two 48 px three-quarter photos added to a {WIDTH} px frontal one",
)


def rows(database: Database, subject: str) -> Iterator[Row]:
    """Gains in dB over bicubic. ``subject`` is the database's, or the path of a scan or a photo."""
    return (row | {"subject": Path(subject).name} for row in _rows(database, subject))


def _rows(database: Database, subject: str) -> Iterator[Row]:
    path = Path(subject)
    if subject in database.subjects:
        others, front = database.without(subject), portrait(database, subject, 0.0)
        yield from _clips(
            others, lambda y: portrait(database, subject, y).image, front.mask, "heads"
        )
        front = portrait(database, subject)
        yield _sharper(database, subject, front.image, front.mask, "neutral")
    elif path.is_dir():
        scan = Scan(path)
        ((fit,),) = fit_people([read_photo(scan.photo(0))], database)
        mask = fit.raster(scan.photo(0).shape).paint(fit.model.face) > 0.5
        yield from _clips(database, scan.photo, mask, "scan")
    elif head := everyday.placed(path):
        truth, mask = everyday.framed(path, head)
        if (source := path.parent.name) == "smiling":
            yield _sharper(database, path.name[:3], truth, mask, source)
        else:
            yield from _bursts(database, truth, mask, source)


def targets(rows: Sequence[Row]) -> Iterator[Row]:
    """Each case's mean, by source."""

    def gain(case: str, over: str | None, of: str = "All") -> dict[str, float]:
        groups = grouped(
            [row for row in rows if row["table"].startswith(case)], lambda r: r["Input"]
        )
        return {k: fmean(r[of] - r.get(over or "", 0) for r in some) for k, some in groups.items()}

    lines = [
        (BURST, "dB over bicubic", gain(BURST, None), 5, None),
        (BURST, "dB over the baseline", gain(BURST, "Baseline"), 1, None),
        (TURNING, "dB over one frame", gain(TURNING, "One"), 2, None),
        (TURNING, "dB over the baseline", gain(TURNING, "Baseline"), 1, None),
        (
            SHARPER,
            "Error over one photo's",
            {k: 10 ** (-v / 20) for k, v in gain(SHARPER, "One").items()},
            None,
            0.8,
        ),
        (SPOILED, "dB lost against the six good ones", gain(SPOILED, "All", "Six"), None, 0.5),
    ]
    return (target(*line) for line in lines if line[2])


def burst(
    image: np.ndarray, count: int, factor: float, *, noise: float = 0, seed: int = 0
) -> list[np.ndarray]:
    """Small frames of an image, as from a hand-held camera. The first has not moved.

    The others are shifted by up to one of their pixels, and turned by up to `ROLL` degrees. All are
    then degraded by ``factor``, with ``noise`` in grey levels.
    """
    return _shaken([image] * count, factor, noise, seed)


def turning(
    photo: Callable[[float], np.ndarray], count: int, factor: float, *, noise: float, seed: int = 0
) -> list[np.ndarray]:
    """A `burst` of a head that turns by `YAW` to each side. ``photo`` draws it at a yaw."""
    yaws = np.round(YAW * np.sin(2 * np.pi * np.arange(count) / count), 3).tolist()
    return _shaken(list(map(cache(photo), yaws)), factor, noise, seed)


def _bursts(database: Database, truth: np.ndarray, mask: np.ndarray, source: str) -> Iterator[Row]:
    factor = everyday.FACE_WIDTH // WIDTH
    frames, covered = burst(truth, 8, factor), truth.copy()
    gain = _gain(database, frames[0], truth, mask)
    yield _row(
        BURST,
        source,
        One=gain(frames[:1]),
        All=gain(frames),
        Baseline=gain(back_projection(frames, factor)),
    )
    y, x = (round(each.mean()) for each in np.nonzero(mask))
    cv2.circle(covered, (x + 15, y + 35), 45, np.median(truth[mask], axis=0).tolist(), -1)
    stranger = portrait(database, database.subjects[1], width=everyday.FACE_WIDTH)
    shift = np.column_stack([np.eye(2), (x, y) - np.argwhere(stranger.mask).mean(axis=0)[::-1]])
    other = cv2.warpAffine(stranger.image, shift, mask.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    six = gain(frames[:6])
    for name, pair in (
        ("a hand, a blur", (covered, blurred(truth, factor))),
        ("someone else", (other, other)),
    ):
        first, second = _shaken([truth, *pair], factor, 0, 1)[1:]
        yield _row(SPOILED, name, Six=six, All=gain([*frames[:2], first, *frames[2:6], second]))


def _clips(
    database: Database, photo: Callable[[float], np.ndarray], mask: np.ndarray, source: str
) -> Iterator[Row]:
    factor = FACE_WIDTH // WIDTH
    frames = turning(photo, 16, factor, noise=2)
    for name, (codec, suffix) in CODECS.items():
        with TemporaryDirectory() as folder:
            write_clip(path := Path(folder, f"clip.{suffix}"), frames, codec)
            stored = [frame.pixels for frame in read_frames(path)]
            gain = _gain(database, stored[0], photo(0.0), mask)
            gains = {"One": gain(stored[:1]), "All": gain(path)}
        yield _row(
            TURNING, f"{source}, {name}", **gains, Baseline=gain(back_projection(stored, factor))
        )


def _sharper(
    database: Database, subject: str, truth: np.ndarray, mask: np.ndarray, source: str
) -> Row:
    photos = [degrade(truth, (everyday.FACE_WIDTH if source == "smiling" else FACE_WIDTH) / WIDTH)]
    photos += [degrade(portrait(database, subject, side).image, 4) for side in ("left", "right")]
    gain = _gain(database.without(subject), photos[0], truth, mask)
    return _row(SHARPER, source, One=gain(photos[:1]), All=gain(photos))


def _gain(
    database: Database, first: np.ndarray, truth: np.ndarray, mask: np.ndarray
) -> Callable[[Any], float]:
    """Scores a picture, or the blind result of some footage. A failure counts as bicubic."""
    scale = len(truth) // len(first)

    def gain(given: Any) -> float:
        if not isinstance(given, np.ndarray):
            try:
                given = super_resolve(given, database, scale=scale, detail=0).image
            except NoFaceError:
                return 0.0
        return psnr(given, truth, mask) - psnr(bicubic(first, scale), truth, mask)

    return gain


def _row(case: str, source: str, **gains: float) -> Row:
    return {"table": f"{case}: dB over bicubic", "Input": source} | gains


def _shaken(
    images: Sequence[np.ndarray], factor: float, noise: float, seed: int
) -> list[np.ndarray]:
    rng, size = np.random.default_rng(seed), images[0].shape[1::-1]
    frames = []
    for index, image in enumerate(images):
        *shift, roll = rng.uniform(-1, 1, 3) * (factor, factor, ROLL) * bool(index)
        matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), roll, 1)
        matrix[:, 2] += shift
        moved = cv2.warpAffine(image, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
        frames.append(degrade(moved, factor, noise=noise, seed=int(rng.integers(1 << 31))))
    return frames
