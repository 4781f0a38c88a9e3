"""An image in the browser that can be clicked, marked with points, painted on or wiped."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import traitlets
from anywidget import AnyWidget

from facetex.widgets.paint import GOLD, dotted, tinted
from facetex.widgets.pictures import BLOCKY, Picture, encoded, resized, rgb

LARGEST = 1200
"""Wider images are reduced on their way to the browser; positions still refer to the original."""


class Canvas(AnyWidget):
    """Shows a `Picture`. The subclasses are also controls: their ``value`` follows the pointer,
    and their ``still`` adds to a picture what the browser draws over it."""

    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")
    mode = traitlets.Unicode("").tag(sync=True)
    value = traitlets.List().tag(sync=True)  # type: ignore[var-annotated]
    png = traitlets.Bytes().tag(sync=True)
    before = traitlets.Bytes().tag(sync=True)
    extent = traitlets.Tuple(default_value=(1, 1)).tag(sync=True)
    origin = traitlets.Tuple(default_value=(0, 0)).tag(sync=True)
    blocky = traitlets.Float(BLOCKY).tag(sync=True)

    def show(self, picture: Picture) -> None:
        """Replace the image in place."""
        with self.hold_sync():
            self.extent = picture.image.shape[1::-1]
            self.png = encoded(picture.image, LARGEST)
            self.before = b"" if picture.before is None else encoded(rgb(picture.before), LARGEST)


class Click(Canvas):
    """``value`` is the pixel ``[x, y]`` that was last clicked or dragged over; at first empty."""

    mode = traitlets.Unicode("click").tag(sync=True)


class Points(Canvas):
    """``value`` is a list of ``[x, y]``. A click adds one up to ``limit``, then moves one."""

    mode = traitlets.Unicode("points").tag(sync=True)
    limit = traitlets.Int(5).tag(sync=True)

    def still(self, picture: Picture) -> Picture:
        points = (np.reshape(self.value, (-1, 2)) + 0.5) * 600 / picture.image.shape[1]
        return replace(picture, content=dotted(resized(picture.image, 600), points, GOLD, 8))


class Brush(Canvas):
    """``value`` is a list of strokes, painted ``radius`` pixels of the image wide each way.

    A stroke made while ``erase`` is set takes paint off. The image's first pixel is at ``origin``.
    Without ``marks`` a stroke shows only while it is drawn, and the tile shows what it did.
    """

    mode = traitlets.Unicode("paint").tag(sync=True)
    radius = traitlets.Float(10).tag(sync=True)
    erase = traitlets.Bool(False).tag(sync=True)
    marks = traitlets.Bool(True).tag(sync=True)

    def still(self, picture: Picture) -> Picture:
        mask = painted(self.value * self.marks, picture.image.shape)
        return replace(picture, content=tinted(picture.image / 255, mask, GOLD, 0.5))


def painted(
    strokes: list[dict[str, Any]], shape: tuple[int, ...], start: Any = False
) -> np.ndarray:
    """The mask on an image of this (height, width) after a `Brush`'s strokes, in their order."""
    mask = np.full(shape[:2], start, np.uint8)
    for stroke in strokes:
        path = np.rint([stroke["points"][0], *stroke["points"]]).astype(np.int32)
        ink = 0 if stroke.get("erase") else 1
        cv2.polylines(mask, [path], False, (ink,), max(1, round(2 * stroke["radius"])))
    return mask.view(bool)
