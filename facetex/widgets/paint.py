"""Colours that explain: patches, distances and errors on a head or over a photo."""

from functools import lru_cache
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageDraw

from facetex.head.fit import Fit
from facetex.head.model import HeadModel
from facetex.imaging.resample import enlarge, shrink
from facetex.mesh.segmentation import Patches
from facetex.widgets.pictures import INK, Head, colour, font, resized, rgb

BLUE, ORANGE, GREEN, GOLD, GREY = "#2563eb", "#ea6a1f", "#12936a", "#ffc400", "#9aa5b1"
CLAY = colour("#dcd8d2")


def palette(indices: np.ndarray) -> np.ndarray:
    """A distinct colour for each whole number, the same on every call. Shape ``(..., 3)``."""
    turns = np.arange(np.max(indices) + 1)[:, None] * (0.618034, 0.754878, 0.56984) % 1
    hsv = (turns * (360, 0.4, 0.22) + (0, 0.3, 0.78)).astype(np.float32)
    return cv2.cvtColor(hsv[None], cv2.COLOR_HSV2RGB)[0][indices]


def heat(values: np.ndarray, high: float = 1.0, name: str = "magma") -> np.ndarray:
    """Values from 0 to ``high`` through a Matplotlib colour map. Shape ``(..., 3)``."""
    return _ramp(name)[(np.nan_to_num(values / high).clip(0, 1) * 255).astype(np.uint8)]


def heat_map(values: np.ndarray, high: float = 1, name: str = "magma", *ends: str) -> np.ndarray:
    """An image in `heat` with its scale along the bottom: in percent, or with these two ends."""
    sheet = Image.fromarray(resized(rgb(heat(values, high, name)), 360))
    draw, top = ImageDraw.Draw(sheet), sheet.height - 34
    first, last = ends or ("0", f"{high:.0%}")
    left, right = round(font(22).getlength(first)) + 16, 344 - round(font(22).getlength(last))
    draw.rectangle((0, top, *sheet.size), INK)
    ramp = Image.fromarray(rgb(_ramp(name)[None])).resize((right - left, 14))
    sheet.paste(ramp, (left, top + 10))
    draw.text((8, top + 17), first, "white", font(22), "lm")
    draw.text((352, top + 17), last, "white", font(22), "rm")
    return np.array(sheet)


def dotted(image: np.ndarray, points: np.ndarray, ink: str, radius: float) -> np.ndarray:
    """An 8-bit image with a dot drawn, in place, at each point."""
    code = (255 * colour(ink)).tolist()
    for centre in np.rint(16 * np.reshape(points, (-1, 2))).astype(int).tolist():
        cv2.circle(image, centre, round(16 * radius), code, -1, cv2.LINE_AA, 4)
    return image


def shaded(normals: np.ndarray, colours: np.ndarray = CLAY) -> np.ndarray:
    """Flat colours under a key light and two fills, so that the shape shows from every side."""
    lamps = np.array([[-0.3, 0.45, 0.84], [0.9, 0.1, 0.2], [-0.9, -0.1, 0.1]], np.float32)
    light = 0.36 + (normals @ lamps.T).clip(0) @ np.array([0.62, 0.22, 0.1], np.float32)
    return (colours * light[:, None]).clip(0, 1)


def head(fit: Fit, colours: np.ndarray, yaw: float) -> Head:
    """A fit's shape in these colours, for a 3D view."""
    return Head(fit.model.mesh, colours, fit.vertices, yaw)


def members(patches: Patches, patch: int) -> np.ndarray:
    """The mask of one grown patch's vertices."""
    return patches.members[[patch]].toarray()[0] > 0


def borders(model: HeadModel, owner: np.ndarray) -> np.ndarray:
    """The vertices on one side of each boundary between values of ``owner``."""
    first, second = model.mesh.edges.T
    cut, marked = owner[first] != owner[second], np.zeros(len(owner), bool)
    marked[np.where(owner[first[cut]] < owner[second[cut]], first[cut], second[cut])] = True
    return marked


def tinted(colours: np.ndarray, where: np.ndarray, code: str, amount: float = 0.6) -> np.ndarray:
    """Colours moved toward one such as "#ffc400", by a mask or a weight."""
    return colours + (np.float32(amount) * where)[..., None] * (colour(code) - colours)


def drawn(fit: Fit, shape: tuple[int, ...], colours: np.ndarray, over: Any) -> np.ndarray:
    """A fitted head in colours at its vertices or samples, ``over`` an image or a colour."""
    raster, mesh = fit.raster(shape), fit.model.mesh
    image = (raster.finer(mesh) if len(colours) > len(mesh.vertices) else raster).paint(colours)
    return np.where(raster.mask[..., None], np.atleast_3d(image), over)


def fitted(image: np.ndarray, fit: Fit, width: int = 480) -> np.ndarray:
    """The image at about this width, with the fitted face laid over it in clay."""
    zoom = width / image.shape[1]
    image = enlarge(image, zoom).clip(0, 1) if zoom > 1 else shrink(image, 1 / zoom)
    clay = drawn(fit.scaled(zoom), image.shape, shaded(fit.normals, colour("#b9d2ff")), image)
    return image + 0.62 * (clay - image)


def blocks(image: np.ndarray, factor: float) -> np.ndarray:
    """An image enlarged so that its pixels show as squares."""
    return enlarge(image, factor, cv2.INTER_NEAREST_EXACT)


def close_up(fit: Fit, shape: tuple[int, ...], multiple: int = 1) -> tuple[slice, slice]:
    """The rows and columns of a 6:7 frame around the face, cut at multiples of ``multiple``."""
    points = fit.camera.project(fit.vertices[fit.model.face][::10])[:, :2]
    centre = (points.min(axis=0) + points.max(axis=0)) / 2
    size = np.rint(fit.width * np.array([4 / 3, 14 / 9]) / multiple).clip(1) * multiple
    room = np.maximum(np.array(shape[1::-1]) - size, 0)
    left, top = (np.rint((centre - size / 2).clip(0, room) / multiple) * multiple).astype(int)
    return slice(top, top + int(size[1])), slice(left, left + int(size[0]))


@lru_cache
def _ramp(name: str) -> np.ndarray:
    from matplotlib import colormaps

    return colormaps[name](np.linspace(0, 1, 256))[:, :3].astype(np.float32)
