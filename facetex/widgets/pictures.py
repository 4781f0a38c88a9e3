"""Labelled pictures, and a grid of them as one image."""

import io
import textwrap
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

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
        blocks = [_cell(one, one.span * (size + _GAP) - _GAP) for one in pictures]
        blocks += [_lettered([(note, font(14), INK)], width) for note in notes if note]
        corners, left, top, bottom = [], _GAP, _GAP, _GAP
        for block in blocks:
            if left + block.width > width + _GAP:
                left, top = _GAP, bottom
            corners.append((left, top))
            left, bottom = left + block.width + _GAP, max(bottom, top + block.height + _GAP)
        sheet = Image.new("RGB", (width + 2 * _GAP, bottom), "white")
        for block, corner in zip(blocks, corners, strict=True):
            sheet.paste(block, corner)
        self.image = np.array(sheet)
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


def _cell(picture: Picture, width: int) -> Image.Image:
    image = resized(picture.image, width)
    if picture.before is not None:
        before = Image.fromarray(resized(rgb(picture.before), width)).resize(image.shape[1::-1])
        image[:, : width // 2] = np.asarray(before)[:, : width // 2]
        image[:, width // 2 - 1 : width // 2 + 1] = 255
    caption = [(picture.title, font(14, "-Bold"), INK), (picture.note, font(13), FAINT)]
    cell = _lettered(caption, width, len(image) + 5)
    cell.paste(Image.fromarray(image))
    return cell


def _lettered(paragraphs: Sequence[tuple[str, Any, str]], width: int, top: int = 0) -> Image.Image:
    """Paragraphs of (text, font, colour), wrapped to a width, under ``top`` blank rows."""
    lines = []
    for text, face, ink in paragraphs:
        room = max(1, int(len(text) * width / (face.getlength(text) + 1)))
        room = room if room >= len(text) else max(1, int(0.94 * room))
        lines += [(line, ink, face) for line in textwrap.wrap(text, room)]
    block = Image.new("RGB", (width, top + _LINE * len(lines)), "white")
    for row, line in enumerate(lines):
        ImageDraw.Draw(block).text((0, top + _LINE * row), *line)
    return block


@cache
def font(size: int, weight: str = "") -> ImageFont.FreeTypeFont:
    """The typeface that comes with Matplotlib."""
    from matplotlib import get_data_path

    return ImageFont.truetype(f"{get_data_path()}/fonts/ttf/DejaVuSans{weight}.ttf", size)
