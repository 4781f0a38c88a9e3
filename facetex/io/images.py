"""The one image reader and writer. Whatever comes in becomes an upright sRGB `Photo`."""

import io
import math
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, ImageFile, UnidentifiedImageError
from pillow_heif import register_heif_opener

from facetex.errors import InputError
from facetex.io.files import PathLike, atomic, check_suffix

MAX_PIXELS = 200_000_000
"""The largest image that is read or made."""

PHOTO_SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .jfif .jp2 .jpe .jpeg .jpg .pbm .pgm .png .ppm .tif .tiff .webp".split()  # noqa: E501, SIM905
)
_READ_FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "JPEG2000", "AVIF", "HEIF")
_JPEG = {"quality": 95, "subsampling": 0}
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    ".png": {"compress_level": 3},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"lossless": True, "exact": True},
    ".tif": {},
    ".tiff": {},
    ".bmp": {},
}
IMAGE_SUFFIXES = tuple(_SAVE_OPTIONS)
"""What `write_image` writes."""

_FLOAT_SLACK = 0.5  # ringing and noise overshoot [0, 1] by less; another scale overshoots by more
_GREY_SPREAD = 2.5 / 255  # lossy formats leave this much between the channels of a grey pixel
_DECODER_ERRORS = (OSError, EOFError, SyntaxError, ValueError, RuntimeError)

register_heif_opener()
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


@dataclass(frozen=True, eq=False)
class Photo:
    """An upright sRGB image, kept at its own depth so that a large one stays small.

    `samples` is ``(H, W, 3)`` in uint8, uint16 or float32. `alpha` is ``(H, W)`` in the same type,
    or None when every pixel is opaque. `grey` also holds for grey that was stored as RGB.
    """

    samples: np.ndarray
    alpha: np.ndarray | None = None
    grey: bool = False
    name: str = "the image"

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

    def opacity(self, x0: int, y0: int, x1: int, y1: int) -> np.ndarray:
        """Float32 alpha of shape ``(y1 - y0, x1 - x0)``. Beyond the frame it is zero."""
        opacity = np.zeros((y1 - y0, x1 - x0), np.float32)
        top, left = max(y0, 0), max(x0, 0)
        bottom, right = min(y1, self.shape[0]), min(x1, self.shape[1])
        if top < bottom and left < right:
            inside = 1 if self.alpha is None else _to_float(self.alpha[top:bottom, left:right])
            opacity[top - y0 : bottom - y0, left - x0 : right - x0] = inside
        return opacity


Encoded = PathLike | bytes | bytearray | memoryview
_ENCODED = (str, os.PathLike, bytes, bytearray, memoryview)
ImageSource = Encoded | np.ndarray | Image.Image | Photo


def read_photo(source: ImageSource, *, name: str | None = None) -> Photo:
    """Read a path, a file's bytes, an array or a PIL image. `name` stands for it in messages.

    An array is ``(H, W)`` or ``(H, W, 1 to 4)``: uint8, uint16, or float in [0, 1].

    >>> read_photo(np.full((2, 3), 255, np.uint8)).pixels.shape
    (2, 3, 3)
    """
    if isinstance(source, Photo):
        return source
    name = name or _name_of(source)
    if isinstance(source, Image.Image):
        with _decoding(name):
            array = _upright(_to_array(source), source)
    elif isinstance(source, _ENCODED):
        with _opened(source, name) as image:
            array = _decode(image, source)
    else:
        array = np.asarray(source)
    return _from_array(array, name)


def read_photos(images: ImageSource | Sequence[ImageSource]) -> list[Photo]:
    """One photo, or a list of them."""
    if not isinstance(images, list | tuple):
        return [read_photo(images)]  # type: ignore[arg-type]
    if not images:
        raise InputError("no images were given")
    return [read_photo(image) for image in images]


def photo_size(source: ImageSource) -> tuple[int, int]:
    """Upright ``(height, width)``. Of a file, only the header is read."""
    if not isinstance(source, _ENCODED):
        return read_photo(source).shape
    with _opened(source, _name_of(source)) as image:
        # Pillow reports a TIFF's size upright, and would decode a PNG in search of late EXIF.
        turned = image.format != "TIFF" and "exif" in image.info and _orientation(image) >= 5
        return image.size if turned else (image.height, image.width)


def check_output_size(shape: tuple[int, ...], scale: float) -> tuple[int, int]:
    """The ``(height, width)`` of an image `scale` times as large, refused beyond `MAX_PIXELS`."""
    if not (isinstance(scale, int | float | np.number) and 0 < float(scale) < math.inf):
        raise InputError(f"scale must be a positive number, not {scale!r}")
    height, width = shape[0] * float(scale), shape[1] * float(scale)
    _check_size(height, width, f"the output at scale {scale:g}")
    return max(1, round(height)), max(1, round(width))


def read_mask(source: ImageSource, shape: tuple[int, ...]) -> np.ndarray:
    """A boolean ``(H, W)`` mask: true where the source is white, a bright colour or the label 1."""
    if isinstance(source, np.ndarray) and source.dtype.kind in "bi":
        source = (source > 0).astype(np.uint8)
    mask = read_photo(source, name=_name_of(source, "the mask"))
    if mask.shape != tuple(shape[:2]):
        raise InputError(
            f"{mask.name}: the mask is {mask.shape[1]}×{mask.shape[0]} pixels, "
            f"but the photo is {shape[1]}×{shape[0]}"
        )
    level = _brightest(mask.samples)
    white = level > (0.5 if level.max() == 1 else white_of(level) / 2)
    if mask.alpha is None:
        return white
    opaque = mask.alpha > white_of(mask.alpha) / 2
    if opaque.any() and not (white & opaque).any():
        raise InputError(f"{mask.name}: the mask has transparency but no white; paint it in white")
    return white & opaque


def write_image(path: PathLike, image: np.ndarray, alpha: np.ndarray | None = None) -> None:
    """Write grey, RGB or RGBA atomically at 8 bits. JPEG and BMP have no place for `alpha`."""
    suffix = check_suffix(path, IMAGE_SUFFIXES)
    picture = Image.fromarray(to_bytes(image))
    if suffix in (".jpg", ".jpeg", ".bmp"):
        picture = picture.convert("L" if picture.mode == "L" else "RGB")
    elif alpha is not None:
        picture = picture.copy()
        picture.putalpha(Image.fromarray(to_bytes(alpha)))
    with atomic(path) as temporary:
        try:
            picture.save(temporary, **_SAVE_OPTIONS[suffix])
        except ValueError as error:
            raise InputError(f"{path}: {error}; write a PNG instead") from error


def encode_png(image: np.ndarray) -> bytes:
    """Grey, RGB or RGBA as a PNG, compressed lightly because a widget is waiting for it."""
    buffer = io.BytesIO()
    Image.fromarray(to_bytes(image)).save(buffer, "PNG", compress_level=1)
    return buffer.getvalue()


def to_bytes(image: np.ndarray) -> np.ndarray:
    """Round float in [0, 1], bool or uint16 to uint8."""
    if image.dtype == np.uint8:
        return image
    scaled = np.multiply(image, 255 / white_of(image), dtype=np.float32)
    return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)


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


def _too_large(name: str, size: str = "") -> InputError:
    return InputError(f"{name}: {size}over the limit of {MAX_PIXELS // 10**6} megapixels")


def _check_size(height: float, width: float, name: str) -> None:
    if height * width > MAX_PIXELS:
        raise _too_large(name, f"{width:.8g}×{height:.8g} pixels is ")


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    """Turn a decoder's failures into one line, and silence its remarks on metadata."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(name) from error
    except UnidentifiedImageError as error:
        raise InputError(f"{name}: not an image, or a damaged one") from error
    except _DECODER_ERRORS as error:
        reason = getattr(error, "strerror", None) or "the image is truncated or damaged"
        raise InputError(f"{name}: {reason}") from error


@contextmanager
def _opened(source: Encoded, name: str) -> Iterator[ImageFile.ImageFile]:
    file = source if isinstance(source, str | os.PathLike) else io.BytesIO(source)
    with _decoding(name), Image.open(file, formats=_READ_FORMATS) as image:
        _check_size(image.height, image.width, name)
        yield image


def _decode(image: ImageFile.ImageFile, source: Encoded) -> np.ndarray:
    stored = str(image.tile[0].args) if image.format == "PNG" and image.tile else ""
    image.load()
    if stored in ("L;2", "L;4") and 0 < image.info.get("transparency", 0) < 16:
        image.info["transparency"] *= 255 // (2 ** int(stored[-1]) - 1)  # as the pixels were
    if stored in ("RGB;16B", "RGBA;16B", "LA;16B") and _foreign_profile(image) is None:
        import cv2  # Pillow keeps only 8 bits of a colour PNG

        content = Path(source).read_bytes() if isinstance(source, str | os.PathLike) else source
        array = cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)
        if array is None:
            raise ValueError("damaged PNG")
        return _upright(array[..., [2, 1, 0, 3][: array.shape[2]]], image)
    return _upright(_to_array(image), image)


def _to_array(image: Image.Image) -> np.ndarray:
    """Any PIL mode as sRGB grey or colour, followed by alpha if there is any."""
    if image.mode == "F":
        return np.asarray(image)
    if image.mode.startswith("I"):
        grey = np.asarray(image).clip(0, 65535).astype(np.uint16)
        if "transparency" not in image.info:
            return grey
        return np.dstack([grey, (grey != image.info["transparency"]) * np.uint16(65535)])
    profile = _foreign_profile(image)
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
    if image.mode not in ("L", "RGB", "CMYK"):
        image = image.convert("RGB")
    if profile is not None:
        with suppress(ImageCms.PyCMSError):  # as in a viewer, a profile that does not fit is unused
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, profile, srgb, outputMode="RGB") or image
    colour = np.asarray(image.convert("RGB") if image.mode == "CMYK" else image)
    return colour if alpha is None else np.dstack([colour, np.asarray(alpha)])


def _foreign_profile(image: Image.Image) -> ImageCms.ImageCmsProfile | None:
    """The embedded colour profile, if it is readable and is not sRGB."""
    with suppress(KeyError, OSError, TypeError):
        profile = ImageCms.ImageCmsProfile(io.BytesIO(image.info["icc_profile"]))
        if not (profile.profile.profile_description or "").startswith("sRGB"):
            return profile
    return None


def _orientation(image: Image.Image) -> int:
    orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    return orientation if orientation in range(1, 9) else 1


def _upright(array: np.ndarray, image: Image.Image) -> np.ndarray:
    """Undo the EXIF orientation of a loaded image."""
    orientation = _orientation(image)
    if orientation >= 5:
        array = array.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        array = array[::-1]
    return array[:, ::-1] if orientation in (2, 3, 6, 7) else array


def _from_array(array: np.ndarray, name: str) -> Photo:
    channels = array[..., None] if array.ndim == 2 else array
    if channels.ndim != 3 or channels.shape[2] > 4 or channels.size == 0:
        raise InputError(
            f"{name}: expected a path or an array of shape (height, width) or "
            f"(height, width, 1 to 4), not shape {array.shape}"
        )
    _check_size(channels.shape[0], channels.shape[1], name)
    channels = _checked_values(channels, name)
    colours = 3 if channels.shape[2] >= 3 else 1
    alpha = channels[..., colours].copy() if channels.shape[2] > colours else None
    if alpha is not None and alpha.min() == white_of(alpha):
        alpha = None
    if colours == 1:
        return Photo(channels[..., :1].repeat(3, axis=2), alpha, True, name)
    samples = np.array(channels[..., :3], order="C")
    return Photo(samples, alpha, _is_grey(samples, alpha), name)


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


def _to_float(array: np.ndarray) -> np.ndarray:
    return np.divide(array, white_of(array), dtype=np.float32)
