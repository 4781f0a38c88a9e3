"""Time and memory may grow as fast as the pixels do. The faces are found and fitted in each call,
from given landmarks if the networks are absent. The ten views are rendered, from 45° to the left
to 45° to the right, and the two beside them are turned by the mean of that, 25°.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

import facetex as ft
from benchmarks.harness import Cost, Row, cost
from benchmarks.inputs import others, photo, placed
from facetex.datasets.portraits import FACE_WIDTH, Portrait
from facetex.io.images import to_bytes

YAWS = (25, 5, 15, 35, 45)
SMALL_PHOTO, LARGE_PHOTO = (1225, 1633), (6125, 8165)


def rows() -> Iterator[Row]:
    views = [photo(FACE_WIDTH, side * yaw) for yaw in YAWS for side in (1, -1)]
    two = reconstructed(views[:2], warm_up=True)
    work = f"`ft.reconstruct`, {len(views)} views at {FACE_WIDTH} px"
    yield reconstructed(views).dilate(work, "2 views", two, len(YAWS))

    small = enlarged(photo(250), 2, warm_up=True)
    work = "`ft.super_resolve` by 2, a 1,000 px face"
    yield enlarged(photo(1000), 2).dilate(work, "a 250 px face", small, 16)

    small, large = (enlarged(framed(photo(48), shape), 1) for shape in (SMALL_PHOTO, LARGE_PHOTO))
    yield large.dilate("`ft.super_resolve` by 1, a 48 px face in 50 megapixels", "in 2", small, 25)


def reconstructed(views: list[Portrait], warm_up: bool = False) -> Cost:
    images = [view.image for view in views]
    return cost(partial(ft.reconstruct, images, others(), **placed(*views)), warm_up=warm_up)


def enlarged(one: Portrait, scale: int, warm_up: bool = False) -> Cost:
    return cost(
        partial(ft.super_resolve, one.image, others(), scale=scale, **placed(one)), warm_up=warm_up
    )


def framed(small: Portrait, shape: tuple[int, int]) -> Portrait:
    """The portrait in the middle of a large 8-bit photo, into which its edges extend."""
    room = np.subtract(shape, small.image.shape[:2])
    top, left = (room // 2).tolist()
    margins = (top, room[0] - top), (left, room[1] - left), (0, 0)
    image = np.pad(to_bytes(small.image), margins, "edge")
    return Portrait(small.subject, image, small.fit.cropped(-left, -top))
