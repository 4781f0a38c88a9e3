"""One call from a photo's file to the result's file, with nothing given: the face is found, fitted
and solved. Each row is the median over three photos, after a call that warms up, in a process of
its own for each release. `super_resolve` enlarges the face to 192 px, `complete` removes drawn
glasses, and `restore` a box. The group is thirty 24 px faces side by side, enlarged four times.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import facetex as ft
from benchmarks.harness import ROOT, Row, Unavailable, python, read_tables, side_by_side
from benchmarks.inputs import NEEDS_DATA, everyday, real, saved
from benchmarks.release import Release

PHOTOS = 3
GROUP, GROUP_SECONDS = (5, 6), 2


@dataclass(frozen=True)
class Job:
    """A task on faces of one width, and how many times faster it should have become."""

    task: str
    width: int
    faster: float
    cover: str | None = None

    def calls(self, folder: Path) -> Iterator[tuple[str, str, dict[str, Any], str]]:
        options = {} if self.cover else {"scale": 192 // self.width}
        for index in 0, *range(PHOTOS):
            (path,) = saved(folder, everyday(self.width, index, self.cover))
            yield self.task, path, options, str(folder / "result.png")


JOBS = (
    *(Job("super_resolve", width, 3) for width in (12, 24, 48)),
    Job("complete", 200, 2, "glasses"),
    Job("restore", 200, 2, "box"),
)


def rows(earlier: Release) -> Iterator[Row]:
    yield from (
        release_rows(earlier) if real() else [Row("The default method", None, note=NEEDS_DATA)]
    )

    enlarge = partial(ft.super_resolve, method="network")
    crop = everyday(24)
    ours, reading = side_by_side(lambda: enlarge(crop).image, read_tables)
    yield Row("The network alone, a 24 px head crop", ours, "R", reading, at_most=1)
    yield group_row() if real() else Row("The network alone, a group", None, note=NEEDS_DATA)


def release_rows(earlier: Release) -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        calls = [call for job in JOBS for call in job.calls(Path(folder))]

        def results(package: Path) -> list[list[Any]]:
            listing = Path(folder, "calls.json")
            listing.write_text(json.dumps(calls))
            python("-P", Path(__file__).with_name("calls.py"), listing, PYTHONPATH=str(package))
            done = json.loads(listing.read_text())
            return [
                done[start + 1 : start + 1 + PHOTOS] for start in range(0, len(done), PHOTOS + 1)
            ]

        ours, reason = results(ROOT), ""
        try:
            theirs = results(earlier.folder())
        except Unavailable as error:
            theirs, reason = [[]] * len(JOBS), str(error)
    for job, new, old in zip(JOBS, ours, theirs, strict=True):
        # Finding no face, or nothing to replace, is quick and does not count.
        done, before = (
            [one[0] for one in new if one and (one[1] or not job.cover)],
            filter(None, old),
        )
        seconds = [one[0] for one in before]
        idle = f"nothing found in {PHOTOS - len(done)} of {PHOTOS}" if len(done) < PHOTOS else ""
        yield Row(
            f"`{job.task}`, {job.width} px",
            median(done) if done else None,
            earlier.name,
            median(seconds) if seconds else None,
            faster=job.faster,
            correct=bool(done),
            note="; ".join(filter(None, [idle, reason])),
        )


def group_row() -> Row:
    count = GROUP[0] * GROUP[1]
    heads = [everyday(24, index % PHOTOS) for index in range(count)]
    height, width = np.max([head.shape[:2] for head in heads], axis=0)
    room = [((0, height - head.shape[0]), (0, width - head.shape[1]), (0, 0)) for head in heads]
    tiles = np.reshape(
        list(map(partial(np.pad, mode="edge"), heads, room, strict=True)), (*GROUP, height, -1, 3)
    )
    group, found = np.vstack(list(map(np.hstack, tiles))), []

    def enlarge() -> np.ndarray:
        result = ft.super_resolve(group, scale=4, method="network", face="all")
        found.append(len(result.people))
        return result.image

    (seconds,) = side_by_side(enlarge, repeats=2)
    work, note = f"The network alone, {count} faces in a photo", f"{found[0]} found"
    return Row(work, seconds, "the aim", GROUP_SECONDS, 1, correct=found[0] == count, note=note)
