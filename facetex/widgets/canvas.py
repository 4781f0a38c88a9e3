"""An image in the browser that can be clicked, marked with points, painted on or wiped."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import traitlets
from anywidget import AnyWidget

from facetex.io.images import encode_png
from facetex.widgets.pictures import BLOCKY, Picture, resized, rgb

LARGEST = 1200
"""Wider images are reduced on their way to the browser; positions still refer to the original."""
MARK = (255, 196, 0)


class Canvas(AnyWidget):
    """Shows a `Picture`. The subclasses are also controls: their ``value`` follows the pointer."""

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    mode = traitlets.Unicode("").tag(sync=True)
    value = traitlets.List().tag(sync=True)  # type: ignore[var-annotated]
    png = traitlets.Bytes().tag(sync=True)
    before = traitlets.Bytes().tag(sync=True)
    extent = traitlets.Tuple(default_value=(1, 1)).tag(sync=True)
    blocky = traitlets.Float(BLOCKY).tag(sync=True)

    def show(self, picture: Picture) -> None:
        """Replace the image in place."""
        with self.hold_sync():
            self.extent = picture.image.shape[1::-1]
            self.png = _encoded(picture.image)
            self.before = b"" if picture.before is None else _encoded(rgb(picture.before))

    def still(self, picture: Picture) -> Picture:
        """The picture with what the browser draws over it."""
        return picture


class Click(Canvas):
    """``value`` is the pixel ``[x, y]`` that was last clicked or dragged over; at first empty."""

    mode = traitlets.Unicode("click").tag(sync=True)


class Points(Canvas):
    """``value`` is a list of ``[x, y]``. A click adds one, up to ``limit``; a drag moves one."""

    mode = traitlets.Unicode("points").tag(sync=True)
    limit = traitlets.Int(5).tag(sync=True)

    def still(self, picture: Picture) -> Picture:
        image = resized(picture.image, 600)
        for point in self.value:
            x, y = ((np.add(point, 0.5) * 600 / picture.image.shape[1]).astype(int)).tolist()
            cv2.circle(image, (x, y), 10, (30, 30, 30), -1, cv2.LINE_AA)
            cv2.circle(image, (x, y), 8, MARK, -1, cv2.LINE_AA)
        return Picture(image, picture.title, picture.note, picture.span)


class Brush(Canvas):
    """``value`` is a list of strokes, painted ``radius`` pixels of the image wide each way."""

    mode = traitlets.Unicode("paint").tag(sync=True)
    radius = traitlets.Float(10).tag(sync=True)

    def still(self, picture: Picture) -> Picture:
        image = picture.image.copy()
        mask = painted(self.value, image.shape)
        image[mask] = (image[mask] + np.array(MARK)) // 2
        return Picture(image, picture.title, picture.note, picture.span)


def painted(strokes: list[dict[str, Any]], shape: tuple[int, ...]) -> np.ndarray:
    """The boolean mask of a `Brush`'s strokes on an image of this (height, width)."""
    mask = np.zeros(shape[:2], np.uint8)
    for stroke in strokes:
        path = np.rint([stroke["points"][0], *stroke["points"]]).astype(np.int32)
        cv2.polylines(mask, [path], False, (1,), max(1, round(2 * stroke["radius"])))
    return mask.view(bool)


def _encoded(image: np.ndarray) -> bytes:
    return encode_png(resized(image, LARGEST) if image.shape[1] > LARGEST else image)
