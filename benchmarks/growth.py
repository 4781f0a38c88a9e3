"""Time and memory may grow as fast as the pixels do. The faces are found and fitted in each call.
The six views are rendered, from 40° to the left to 40° to the right, and the two beside them are
turned by the mean of that, 25°.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

import facetex as ft
from benchmarks.harness import Cost, Row, cost
from benchmarks.inputs import NEEDS_DATA, everyday, others, photo, real
from facetex.datasets.portraits import FACE_WIDTH
from facetex.evaluation.frames import burst
from facetex.io.images import to_bytes

YAWS = (25, 10, 40)
SMALL_PHOTO, LARGE_PHOTO = (1225, 1633), (6125, 8165)
SMALL_FACE, LARGE_FACE = 250, 1000


def rows() -> Iterator[Row]:
    views = [photo(FACE_WIDTH, side * yaw).image for yaw in YAWS for side in (1, -1)]
    two, work = reconstructed(views[:2], warm_up=True), f"`reconstruct`, {len(views)} views"
    yield reconstructed(views).grown(f"{work} at {FACE_WIDTH} px", "2 views", two, len(YAWS))

    frames = burst(photo(FACE_WIDTH).image, 64, 16, noise=2)
    calls = (partial(ft.super_resolve, frames[:count], others()) for count in (2, 64))
    two, many = cost(next(calls), warm_up=True), cost(next(calls))
    yield many.grown("`super_resolve`, 64 frames at 12 px", "2 frames", two, 32)

    small, large = (enlarged(photo(width).image, 2) for width in (SMALL_FACE, LARGE_FACE))
    work, beside = f"`super_resolve` by 2, a {LARGE_FACE:,} px face", f"a {SMALL_FACE} px face"
    yield large.grown(work, beside, small, (LARGE_FACE / SMALL_FACE) ** 2)

    work = "`super_resolve` by 1, a 48 px face in 50 megapixels"
    if not real():
        yield Row(work, None, note=NEEDS_DATA)
        return
    small, large = (enlarged(framed(everyday(48), s), 1) for s in (SMALL_PHOTO, LARGE_PHOTO))
    yield large.grown(work, "in 2", small, 25)


def reconstructed(images: list[np.ndarray], warm_up: bool = False) -> Cost:
    return cost(lambda: ft.reconstruct(images, others()).texture, warm_up=warm_up)


def enlarged(image: np.ndarray, scale: int) -> Cost:
    return cost(lambda: ft.super_resolve(image, others(), scale=scale).image)


def framed(small: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """An image in the middle of a large 8-bit photo, into which its edges extend."""
    room = np.subtract(shape, small.shape[:2])
    return np.pad(to_bytes(small), [*zip(room // 2, room - room // 2, strict=True), (0, 0)], "edge")
