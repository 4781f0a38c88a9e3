"""`super_resolve` by 8 on shaken, noisy frames of a 24 px face, with nothing given. The time is
what each frame after the first adds. The clip is an MP4 file, and its time includes decoding.
"""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import facetex as ft
from benchmarks.harness import Row, side_by_side
from benchmarks.inputs import database, everyday
from facetex.evaluation.frames import burst
from facetex.io.video import write_clip

COUNTS, CLIP, AIM = (2, 8, 64), 16, 0.15


def rows() -> Iterator[Row]:
    sharp = everyday(144)
    height, width = (side - side % 12 for side in sharp.shape[:2])  # A clip's sides must be even.
    frames = burst(sharp[:height, :width], max(*COUNTS, CLIP), 6, noise=2)
    used: list[int] = []

    def seconds(images: Any, repeats: int) -> float:
        def enlarge() -> object:
            face = ft.super_resolve(images, database(), scale=8)
            used.append(len(face.photos))
            return face.image

        return side_by_side(enlarge, repeats=repeats)[0]

    def row(work: str, images: Any, count: int) -> Row:
        whole = seconds(images, 3 if count == min(COUNTS) else 1)
        note = f"{whole:.1f} s in all; {used[-1]} frames used"
        return Row(work, (whole - alone) / (count - 1), "the aim", AIM, at_most=1, note=note)

    alone = seconds(frames[0], 3)
    for count in COUNTS:
        yield row(f"{count} frames", frames[:count], count)
    with TemporaryDirectory() as folder:
        write_clip(clip := Path(folder, "clip.mp4"), frames[:CLIP])
        yield row(f"A clip of {CLIP} frames", clip, CLIP)
