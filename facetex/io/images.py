"""The one image reader and writer. Whatever comes in becomes an upright sRGB `Photo`."""

import logging
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from facetex.errors import InputError
from facetex.imaging.strips import Picture, strips
from facetex.io import colour, formats
from facetex.io.files import PathLike, check_suffix, write_file
from facetex.io.formats import IMAGE_SUFFIXES, PHOTO_SUFFIXES, Encoded, check_size

logger = logging.getLogger(__name__)

_FLOAT_SLACK = 0.5  # ringing and noise overshoot [0, 1] by less; another scale overshoots by more
_GREY_SPREAD = 2.5 / 255  # lossy formats leave this much between the channels of a grey pixel
_MOST_LABELS = 20  # a mask with more levels than this is soft or lossy


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright sRGB image, kept at its own depth so that a large one stays small.

    `samples` is ``(H, W, 3)`` in uint8, uint16 or float32. `alpha` is ``(H, W)`` in the same type,
    or None when every pixel is opaque. `grey` also holds for grey that was stored as RGB. Of a file
    in another RGB space, `native` holds the samples as they were stored, and `profile` that space.
    """

    samples: np.ndarray
    alpha: np.ndarray | None = None
    grey: bool = False
    name: str = "the image"
    native: np.ndarray | None = None
    profile: bytes | None = None

    @property
    def shape(self) -> tuple[int, int]:
        """Height and width."""
        return self.samples.shape[0], self.samples.shape[1]

    @property
    def pixels(self) -> np.ndarray:
        """The whole image as a new float32 RGB array in [0, 1]."""
        return _to_float(self.samples)

    @property
    def opacities(self) -> np.ndarray:
        """The whole image's alpha as a new float32 array in [0, 1]."""
        return self.opacity(0, 0, *self.shape[::-1])

    def region(self, x0: int, y0: int, x1: int, y1: int) -> np.ndarray:
        """Float32 RGB of shape ``(y1 - y0, x1 - x0, 3)``. Beyond the frame, the edge repeats."""
        rows = np.arange(y0, y1).clip(0, self.shape[0] - 1)
        columns = np.arange(x0, x1).clip(0, self.shape[1] - 1)
        return _to_float(self.samples.take(rows, axis=0).take(columns, axis=1))

    def crop(
        self, window: Sequence[int], hidden: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, tuple[int, int]]:
        """The part of a window that is in the photo: pixels, which are usable, and its corner."""
        last = np.array(self.shape[::-1]) - 1
        left, top = np.clip(window[:2], 0, last).tolist()
        right, bottom = np.clip(window[2:], (left + 1, top + 1), last + 1).tolist()
        usable = self.opacity(left, top, right, bottom) > 0.5
        if hidden is not None:
            usable &= ~hidden[top:bottom, left:right]
        return self.region(left, top, right, bottom), usable, (left, top)

    def opacity(self, x0: int, y0: int, x1: int, y1: int) -> np.ndarray:
        """Float32 alpha of shape ``(y1 - y0, x1 - x0)``. Beyond the frame it is zero."""
        opacity = np.zeros((y1 - y0, x1 - x0), np.float32)
        top, left = max(y0, 0), max(x0, 0)
        bottom, right = min(y1, self.shape[0]), min(x1, self.shape[1])
        if top < bottom and left < right:
            inside = 1 if self.alpha is None else _to_float(self.alpha[top:bottom, left:right])
            opacity[top - y0 : bottom - y0, left - x0 : right - x0] = inside
        return opacity


ImageSource = Encoded | np.ndarray | Image.Image | Photo


def read_image(source: ImageSource) -> np.ndarray:
    """Read a photo as every task does: upright, in sRGB, whatever its format, depth and profile.

    Parameters
    ----------
    source : a path, a file's bytes, a PIL image, or an array ``(H, W)`` or ``(H, W, 1 to 4)`` in
        uint8, uint16 or float in [0, 1].

    Returns
    -------
    Float32 RGB in [0, 1], ``(H, W, 3)``. Transparency is left out; `read_photo` keeps it.

    Examples
    --------
    >>> read_image(np.full((2, 3), 255, np.uint8)).shape
    (2, 3, 3)
    """
    return read_photo(source).pixels


def read_photo(source: ImageSource, *, name: str | None = None) -> Photo:
    """What `read_image` reads, at its own depth. `name` stands for it in messages."""
    if isinstance(source, Photo):
        return source
    name = name or _name_of(source)
    if isinstance(source, Encoded | Image.Image):
        array, profile = formats.decode(source, name)
    else:
        array, profile = np.asarray(source), None
    native, alpha = _split_alpha(array, name)
    samples = colour.to_srgb(native, profile)
    if native.shape[2] != 3 or samples is native:
        profile = None
    if samples.shape[2] == 1:
        return Photo(samples.repeat(3, axis=2), alpha, True, name)
    return Photo(
        samples, alpha, _is_grey(samples, alpha), name, native if profile else None, profile
    )


def photo_size(source: ImageSource) -> tuple[int, int]:
    """Upright ``(height, width)``. Of a file, only the header is read."""
    if isinstance(source, Encoded):
        return formats.upright_size(source, _name_of(source))
    return read_photo(source).shape


def check_output_size(shape: tuple[int, ...], scale: float) -> tuple[int, int]:
    """The ``(height, width)`` of an image `scale` times as large, refused beyond `MAX_PIXELS`."""
    if not (isinstance(scale, int | float | np.number) and 0 < float(scale) < math.inf):
        raise InputError(f"scale must be a positive number, not {scale!r}")
    height, width = shape[0] * float(scale), shape[1] * float(scale)
    check_size(height, width, f"the output at scale {scale:g}")
    if min(height, width) < 1:
        raise InputError(f"scale {scale:g} leaves less than a pixel; 2 gives twice the size")
    return round(height), round(width)


def read_mask(source: ImageSource, shape: tuple[int, ...]) -> np.ndarray:
    """A boolean ``(H, W)`` mask from a bright, dim, soft or labelled drawing, or erased pixels."""
    if isinstance(source, np.ndarray) and source.dtype.kind in "bi":
        source = (source > 0).astype(np.uint8)
    mask = read_photo(source, name=_name_of(source, "the mask"))
    if mask.shape != tuple(shape[:2]):
        raise InputError(
            f"{mask.name}: the mask is {mask.shape[1]}×{mask.shape[0]} pixels, "
            f"but the photo is {shape[1]}×{shape[0]}"
        )
    level = _brightest(mask.samples)
    opaque = np.ones(mask.shape, bool) if mask.alpha is None else to_bytes(mask.alpha) > 127
    shown = np.unique(level[opaque]).tolist() or [0]
    labelled = 1 < len(shown) <= _MOST_LABELS
    marked = opaque & (level > (shown[0] if labelled else shown[-1] / 2))
    on_black = marked.any() and np.median(level[opaque]) <= shown[-1] / 16
    if mask.alpha is not None and not on_black:  # a painted layer, or a picture with erased holes
        border = np.r_[opaque[0], opaque[-1], opaque[:, 0], opaque[:, -1]]
        marked = opaque != (border.mean() > 0.5)
    if not marked.any():
        logger.warning("%s: the mask is empty; paint what is to be replaced in white", mask.name)
    return marked


def write_image(
    path: PathLike,
    image: Picture,
    alpha: Picture | None = None,
    *,
    source: Photo | None = None,
) -> None:
    """Write grey, RGB or RGBA atomically, in 8-bit sRGB.

    An `image` that redoes a `source` of its size is written at that photo's depth and in its colour
    space if the format has both. Pixels that it left alone then keep their stored values exactly.
    """
    suffix, dtype, profile = check_suffix(path, IMAGE_SUFFIXES), np.dtype(np.uint8), None
    if (
        source
        and image.shape == source.samples.shape
        and formats.holds(suffix, source.samples.dtype)
    ):
        dtype = source.samples.dtype
        profile = source.profile if getattr(source.native, "shape", None) == image.shape else None
    colours = math.prod(image.shape[2:])
    samples = np.empty((*image.shape[:2], colours + (alpha is not None)), dtype)
    for rows in strips(image.shape):
        strip = np.atleast_3d(_quantised(image[rows], dtype))
        if profile and source and source.native is not None:
            changed = (strip != source.samples[rows]).any(axis=2)
            strip = colour.patched(source.native[rows], changed, strip[changed], profile)
        samples[rows, :, :colours] = strip
        if alpha is not None:
            samples[rows, :, colours] = _quantised(alpha[rows], dtype)
    samples = samples[..., 0] if samples.shape[2] == 1 else samples
    try:
        write_file(path, formats.encode(samples, suffix, profile))
    except formats.Unwritable as error:
        raise InputError(f"{path}: {error}; write a PNG instead") from error


def encode_png(image: np.ndarray) -> bytes:
    """Grey, RGB or RGBA as an 8-bit PNG."""
    return formats.encode(to_bytes(image), ".png")


def to_bytes(image: np.ndarray) -> np.ndarray:
    """Round float in [0, 1], bool or uint16 to uint8."""
    return _quantised(image, np.dtype(np.uint8))


def white_of(array: np.ndarray) -> int:
    """The value of white, and of full opacity, in an array of this type."""
    return int(np.iinfo(array.dtype).max) if array.dtype.kind == "u" else 1


def photos_in(folder: PathLike) -> list[Path]:
    """The files in `folder` that are named like photos, sorted, without hidden ones."""
    if not Path(folder).is_dir():
        raise InputError(f"{folder}: no such folder")
    return sorted(
        path
        for path in Path(folder).iterdir()
        if path.suffix.lower() in PHOTO_SUFFIXES and path.name[0] != "." and not path.is_dir()
    )


def _name_of(source: object, otherwise: str = "the image") -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else otherwise


def _split_alpha(array: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray | None]:
    """Copies of the one or three colour channels, and of alpha unless all is opaque."""
    channels = array[..., None] if array.ndim == 2 else array
    if channels.ndim != 3 or channels.shape[2] > 4 or channels.size == 0:
        raise InputError(
            f"{name}: expected a path or an array of shape (height, width) or "
            f"(height, width, 1 to 4), not shape {array.shape}"
        )
    check_size(channels.shape[0], channels.shape[1], name)
    channels = _checked_values(channels, name)
    colours = 3 if channels.shape[2] >= 3 else 1
    opaque = channels.shape[2] == colours or channels[..., -1].min() == white_of(channels)
    return channels[..., :colours].copy(), None if opaque else channels[..., -1].copy()


def _checked_values(array: np.ndarray, name: str) -> np.ndarray:
    if array.dtype.kind == "u" and array.itemsize <= 2:
        return array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.dtype.kind != "f":
        raise InputError(f"{name}: pixels must be uint8, uint16 or float, not {array.dtype}")
    low, high = array.min(), array.max()
    if np.isnan(low):
        raise InputError(f"{name}: the pixels hold NaN")
    if low < -_FLOAT_SLACK or high > 1 + _FLOAT_SLACK:
        raise InputError(
            f"{name}: float pixels must lie in [0, 1], but these run from {low:g} to {high:g}"
        )
    return array.clip(0, 1).astype(np.float32, copy=False)


def _is_grey(samples: np.ndarray, alpha: np.ndarray | None) -> bool:
    """Whether no visible pixel has colour. Goes in strips, so a colour photo ends it at once."""
    for top in range(0, len(samples), 64):
        strip = samples[top : top + 64]
        darkest = np.minimum(np.minimum(strip[..., 0], strip[..., 1]), strip[..., 2])
        coloured = _brightest(strip) - darkest > _GREY_SPREAD * white_of(samples)
        if (coloured if alpha is None else coloured & (alpha[top : top + 64] > 0)).any():
            return False
    return True


def _brightest(samples: np.ndarray) -> np.ndarray:
    return np.maximum(np.maximum(samples[..., 0], samples[..., 1]), samples[..., 2])


def _quantised(image: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if image.dtype == dtype:
        return image
    white = np.iinfo(dtype).max
    scaled = np.multiply(image, white / white_of(image), dtype=np.float32)
    return np.rint(scaled.clip(0, white, out=scaled), out=scaled).astype(dtype)


def _to_float(array: np.ndarray) -> np.ndarray:
    return np.divide(array, white_of(array), dtype=np.float32)
