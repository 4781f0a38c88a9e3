"""Labelled pictures, and a grid of them as one image."""

import io
import textwrap
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from facetex.imaging.camera import Camera
from facetex.imaging.raster import rasterise
from facetex.imaging.resample import shrink
from facetex.io.images import encode_png, to_bytes
from facetex.mesh.mesh import Mesh

INK, FAINT, BACKDROP = "#1f2933", "#616e7c", "#eef1f4"
BLOCKY = 2.5
"""A picture that is enlarged this many times or more shows its pixels as squares."""
_GAP, _LINE = 12, 19


@dataclass(frozen=True, eq=False)
class Head:
    """A mesh in 3D, with ``colours`` at its vertices or at its samples, first seen at ``yaw``."""

    mesh: Mesh
    colours: np.ndarray
    vertices: np.ndarray | None = None
    yaw: float = 20

    @property
    def shape(self) -> np.ndarray:
        """The vertices: those given, or else the mesh's own."""
        return self.mesh.vertices if self.vertices is None else self.vertices

    @property
    def fine(self) -> bool:
        """Whether the colours are at the samples."""
        return len(self.colours) > len(self.shape)

    def render(self, size: int = 390) -> np.ndarray:
        """The head as an image, ``size`` pixels wide and 7/6 of that high."""
        frame = 2 * (7 * size // 6), 2 * size
        camera = Camera.framing(self.shape, frame, yaw=self.yaw)
        raster = rasterise(camera.project(self.shape), self.mesh.triangles, frame)
        image = (raster.finer(self.mesh) if self.fine else raster).paint(self.colours)
        image[~raster.mask] = colour(BACKDROP)
        return shrink(image, 2)


@dataclass(frozen=True, eq=False)
class Picture:
    """An image (grey or RGB) or a `Head`, with a ``title`` and a ``note`` under it.

    It takes ``span`` columns of a grid. With ``before``, it is a wipe from that image to this one.
    """

    content: np.ndarray | Head
    title: str = ""
    note: str = ""
    span: int = 1
    before: np.ndarray | None = None

    @cached_property
    def image(self) -> np.ndarray:
        """The picture as 8-bit RGB."""
        return rgb(self.content.render() if isinstance(self.content, Head) else self.content)


class Figure:
    """A grid of pictures as one ``image``, which shows itself in a notebook.

    A column is ``size`` pixels wide, and ``notes`` go under the grid.
    """

    def __init__(
        self,
        pictures: Sequence[Picture],
        *,
        columns: int | None = None,
        size: int = 300,
        notes: Sequence[str] = (),
    ) -> None:
        columns = columns or sum(picture.span for picture in pictures)
        width = columns * (size + _GAP) - _GAP
        rows = [_beside([_cell(one, size) for one in row]) for row in _rows(pictures, columns)]
        rows += [_lettered([(note, _font(14), INK)], width) for note in notes if note]
        sheet = Image.new("RGB", (width, sum(row.height + _GAP for row in rows) - _GAP), "white")
        top = 0
        for row in rows:
            sheet.paste(row, (0, top))
            top += row.height + _GAP
        self.image = np.array(ImageOps.expand(sheet, _GAP, "white"))
        self.titles = [picture.title for picture in pictures if picture.title]

    def __repr__(self) -> str:
        return f"Figure({', '.join(self.titles)})"

    def _repr_png_(self) -> bytes:
        return encode_png(self.image)


def colour(code: str) -> np.ndarray:
    """A colour such as "#1f2933" as RGB in [0, 1]."""
    return np.frombuffer(bytes.fromhex(code[1:]), np.uint8) / np.float32(255)


def rgb(image: np.ndarray) -> np.ndarray:
    """A grey or colour image as 8-bit RGB."""
    image = to_bytes(image)
    return np.dstack([image] * 3) if image.ndim == 2 else np.ascontiguousarray(image[..., :3])


def resized(image: np.ndarray, width: int) -> np.ndarray:
    """An 8-bit image at this width for display."""
    zoom = width / image.shape[1]
    kernel = Image.Resampling.NEAREST if zoom >= BLOCKY else Image.Resampling.LANCZOS
    return np.array(Image.fromarray(image).resize((width, round(len(image) * zoom) or 1), kernel))


def encoded(image: np.ndarray, largest: int) -> bytes:
    """An 8-bit image for the browser, at most so wide: a PNG, or if that is large a fine JPEG."""
    image = resized(image, largest) if image.shape[1] > largest else image
    if image.size < 1e6:
        return encode_png(image)
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=92, subsampling=0)
    return file.getvalue()


def data_url(image: np.ndarray, largest: int = 2000) -> str:
    """An 8-bit image as the source of an HTML image."""
    content = encoded(image, largest)
    kind = "png" if content.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{b64encode(content).decode()}"


def keyed(image: np.ndarray, ramp: np.ndarray, low: str, high: str) -> np.ndarray:
    """A map with its scale along the bottom: the ``ramp`` of colours, and what its ends mean."""
    sheet = Image.fromarray(resized(rgb(image), 360))
    draw, top, font = ImageDraw.Draw(sheet), sheet.height - 34, _font(22)
    left, right = round(font.getlength(low)) + 16, 344 - round(font.getlength(high))
    draw.rectangle((0, top, *sheet.size), INK)
    sheet.paste(Image.fromarray(rgb(ramp[None])).resize((right - left, 14)), (left, top + 10))
    draw.text((8, top + 17), low, "white", font, "lm")
    draw.text((352, top + 17), high, "white", font, "rm")
    return np.array(sheet)


def _rows(pictures: Sequence[Picture], columns: int) -> list[list[Picture]]:
    rows: list[list[Picture]] = []
    for picture in pictures:
        if not rows or sum(one.span for one in rows[-1]) + picture.span > columns:
            rows.append([])
        rows[-1].append(picture)
    return rows


def _cell(picture: Picture, size: int) -> Image.Image:
    width = picture.span * (size + _GAP) - _GAP
    image = resized(picture.image, width)
    if picture.before is not None:
        before = Image.fromarray(resized(rgb(picture.before), width)).resize(image.shape[1::-1])
        image[:, : width // 2] = np.asarray(before)[:, : width // 2]
        image[:, width // 2 - 1 : width // 2 + 1] = 255
    lines = [(picture.title, _font(14, "-Bold"), INK), (picture.note, _font(13), FAINT)]
    caption = _lettered(lines, width)
    cell = Image.new("RGB", (width, len(image) + caption.height + 5), "white")
    cell.paste(Image.fromarray(image))
    cell.paste(caption, (0, len(image) + 5))
    return cell


def _beside(cells: list[Image.Image]) -> Image.Image:
    lefts = np.cumsum([0, *(cell.width + _GAP for cell in cells)]).tolist()
    row = Image.new("RGB", (lefts[-1], max(cell.height for cell in cells)), "white")
    for cell, left in zip(cells, lefts, strict=False):
        row.paste(cell, (left, 0))
    return row


def _lettered(paragraphs: Sequence[tuple[str, Any, str]], width: int) -> Image.Image:
    """Paragraphs of (text, font, colour), wrapped to a width."""
    lines = []
    for text, font, ink in paragraphs:
        room = max(1, int(len(text) * width / (font.getlength(text) + 1)))
        room = room if room >= len(text) else max(1, int(0.94 * room))
        lines += [(line, font, ink) for line in textwrap.wrap(text, room)]
    block = Image.new("RGB", (width, _LINE * len(lines)), "white")
    for row, (line, font, ink) in enumerate(lines):
        ImageDraw.Draw(block).text((0, _LINE * row), line, ink, font)
    return block


@cache
def _font(size: int, weight: str = "") -> ImageFont.FreeTypeFont:
    from matplotlib import get_data_path

    return ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans{weight}.ttf", size)
