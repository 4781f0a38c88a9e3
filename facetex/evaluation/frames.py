"""Several frames of one face, against one frame and against plain multi-frame super-resolution."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH, portrait
from facetex.datasets.scan import Scan
from facetex.evaluation import everyday
from facetex.evaluation.baselines import back_projection, bicubic
from facetex.evaluation.measure import tried
from facetex.evaluation.metrics import psnr
from facetex.evaluation.protocol import Job, Plan, Study
from facetex.evaluation.tables import Line, Row, Table, counted, grouped, means
from facetex.fitting.people import fit_people
from facetex.imaging.resample import blurred, degrade
from facetex.io.images import read_photo
from facetex.io.video import read_frames, write_clip
from facetex.tasks.super_resolve import super_resolve

WIDTH, ROLL, YAW = 12, 2, 15
"""The face's width; the most degrees by which a frame is turned in the plane, and a head aside."""
CODECS = {"MPEG-4": ("mp4v", "mp4"), "lossless": ("FFV1", "mkv")}
ONE, ALL, OVER_ONE, OVER_PLAIN = "One frame", "All", "Over one frame", "Over the baseline"
OVER_SIX = "Over the six good ones"
BURST, SPOILED = "Eight, shifted and rolled", "Two of eight spoiled"
TURNING = f"Sixteen, noisy, turning ±{YAW}°"
SHARPER = "Two 48 px three-quarter photos added"
LEAST: dict[str, dict[str, float]] = {
    BURST: {ALL: 5, OVER_PLAIN: 1},
    SPOILED: {OVER_SIX: -0.5},
    TURNING: {OVER_ONE: 2, OVER_PLAIN: 1},
    SHARPER: {OVER_ONE: 1.94},  # 0.8 of the error
}


def jobs(plan: Plan) -> Iterator[Job]:
    """Everyday photos and the database's heads; the scan and London's smiles if they are there."""
    for source, paths in (everyday.sources(plan.photos) if plan.photos else {}).items():
        yield from (Study(_bursts, path, (source,)) for path in plan.some(paths, 4))
    for subject in plan.subjects(4):
        yield from (Study(_turning_head, subject), Study(_sharper, subject))
    if (data := everyday.default_folder()) and plan.database.name == "london":
        samples = data.parents[1] / "samples"
        yield from (Study(_turning_scan, folder) for folder in samples.glob("scan"))
        smiles = plan.some(sorted(samples.glob("smiling/??[02468]*")), 4)
        yield from (Study(_sharper, path.name[:3], (path,)) for path in smiles)


def tables(rows: Sequence[Row]) -> Iterator[Table]:
    """Blind, at detail 0."""
    lines = []
    for case, least in LEAST.items():
        for name, some in grouped((row for row in rows if row["case"] == case), "input").items():
            columns = [key for key in (ONE, ALL, OVER_ONE, OVER_PLAIN, OVER_SIX) if key in some[0]]
            gains = {column: means(some, "case", column)[case] for column in columns}
            lines.append(Line(counted(f"{case}: {name}", some), gains, least))
    yield Table(f"Several {WIDTH} px frames, at detail 0", "Gain over bicubic, dB", lines)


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


def _bursts(database: Database, path: Path, source: str) -> Iterator[Row]:
    """A sensor averages over a box, as the solver assumes; a resized clip has another kernel."""
    if (head := everyday.placed(path)) is None:
        return
    (truth, mask), factor = everyday.framed(path, head), everyday.FACE_WIDTH // WIDTH
    for kernel in ("bicubic", "box"):
        frames = _shaken([truth] * 8, factor, 0, 0, kernel)
        gain, plain = _gain(database, frames[0], truth, mask), back_projection(frames, factor)
        yield _row(BURST, f"{source}, {kernel}", gain(frames[:1]), gain(frames), gain(plain))
    y, x = (round(each.mean()) for each in np.nonzero(mask))
    skin = np.median(truth[mask], axis=0).tolist()
    covered = cv2.circle(truth.copy(), (x + 15, y + 35), 45, skin, -1)
    stranger = portrait(database, database.subjects[1], width=everyday.FACE_WIDTH)
    shift = np.column_stack([np.eye(2), (x, y) - np.argwhere(stranger.mask).mean(axis=0)[::-1]])
    other = cv2.warpAffine(stranger.image, shift, mask.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    spoiled = {"a hand, a blur": [covered, blurred(truth, factor)], "someone else": [other, other]}
    six = gain(frames[:6])
    for name, pair in spoiled.items():
        first, second = _shaken([truth, *pair], factor, 0, 1)[1:]
        eight = gain([*frames[:2], first, *frames[2:6], second])
        yield {"case": SPOILED, "input": name, ALL: eight, OVER_SIX: eight - six}


def _turning_head(database: Database, subject: str) -> Iterator[Row]:
    def photo(yaw: float) -> np.ndarray:
        return portrait(database, subject, yaw).image

    return _clips(database.without(subject), photo, portrait(database, subject, 0.0).mask, "heads")


def _turning_scan(database: Database, folder: Path) -> Iterator[Row]:
    scan = Scan(folder)
    ((fit,),) = fit_people([read_photo(scan.photo(0))], database)
    mask = fit.raster(scan.photo(0).shape).paint(fit.model.face) > 0.5
    return _clips(database, scan.photo, mask, "scan")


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
            gains = gain(stored[:1]), gain(path), gain(back_projection(stored, factor))
        yield _row(TURNING, f"{source}, {name}", *gains)


def _sharper(database: Database, subject: str, smile: Path | None = None) -> Iterator[Row]:
    front = portrait(database, subject)
    truth, mask, width = front.image, front.mask, FACE_WIDTH
    if smile:
        if (head := everyday.placed(smile)) is None:
            return
        (truth, mask), width = everyday.framed(smile, head), everyday.FACE_WIDTH
    photos = [degrade(truth, width / WIDTH)]
    photos += [degrade(portrait(database, subject, side).image, 4) for side in ("left", "right")]
    gain = _gain(database.without(subject), photos[0], truth, mask)
    yield _row(SHARPER, "smiling" if smile else "neutral", gain(photos[:1]), gain(photos))


def _gain(
    database: Database, first: np.ndarray, truth: np.ndarray, mask: np.ndarray
) -> Callable[[Any], float]:
    """Scores a picture, or the blind result of some footage. A failure counts as bicubic."""
    scale = len(truth) // len(first)

    def gain(given: Any) -> float:
        if not isinstance(given, np.ndarray):
            if (face := tried(super_resolve, given, database, scale=scale, detail=0)) is None:
                return 0.0
            given = face.image
        return psnr(given, truth, mask) - psnr(bicubic(first, scale), truth, mask)

    return gain


def _row(case: str, source: str, one: float, joint: float, plain: float | None = None) -> Row:
    row = {"case": case, "input": source, ONE: one, ALL: joint, OVER_ONE: joint - one}
    return row if plain is None else row | {OVER_PLAIN: joint - plain}


def _shaken(
    images: Sequence[np.ndarray], factor: float, noise: float, seed: int, kernel: str = "box"
) -> list[np.ndarray]:
    rng, size = np.random.default_rng(seed), images[0].shape[1::-1]
    frames = []
    for index, image in enumerate(images):
        *shift, roll = rng.uniform(-1, 1, 3) * (factor, factor, ROLL) * bool(index)
        matrix = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), roll, 1)
        matrix[:, 2] += shift
        moved = cv2.warpAffine(image, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
        small = everyday.KERNELS[kernel](moved, factor)
        frames.append(degrade(small, noise=noise, seed=int(rng.integers(1 << 31))))
    return frames
