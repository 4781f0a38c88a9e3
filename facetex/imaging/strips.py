"""Pictures that are drawn a strip of rows at a time, so that a large one need not be held."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

_PIXELS_A_STRIP = 1 << 22


def strips(shape: tuple[int, ...]) -> Iterator[slice]:
    """Runs of rows that cover an image of this shape, of a few megapixels each."""
    step = max(1, _PIXELS_A_STRIP // shape[1])
    return (slice(top, min(top + step, shape[0])) for top in range(0, shape[0], step))


@dataclass(frozen=True, eq=False)
class Lazy:
    """A float32 picture whose ``picture[top:bottom]`` is ``draw(top, bottom)``."""

    shape: tuple[int, ...]
    draw: Callable[[int, int], np.ndarray]

    def __getitem__(self, rows: slice) -> np.ndarray:
        return self.whole[rows] if "whole" in vars(self) else self.draw(rows.start, rows.stop)

    @cached_property
    def whole(self) -> np.ndarray:
        """All of it, drawn once."""
        image = np.empty(self.shape, np.float32)
        for rows in strips(self.shape):
            image[rows] = self[rows]
        return image


Picture = np.ndarray | Lazy


def whole(picture: Picture) -> np.ndarray:
    """A picture as an array."""
    return picture.whole if isinstance(picture, Lazy) else picture
