"""Image files to arrays and back. Pillow does all that it can; it has no colour beyond 8 bits."""

import io
import os
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, BinaryIO

import imagecodecs
import numpy as np
import tifffile
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError

from facetex.errors import InputError
from facetex.io.colour import nclx_profile

try:
    import pi_heif as heif
except ImportError:  # It has no wheels for Python 3.15.
    try:
        import pillow_heif as heif  # type: ignore[no-redef]
    except ImportError:
        heif = None  # type: ignore[assignment]

MAX_PIXELS = 200_000_000
"""The largest image that is read or made."""
_BEYOND_PILLOW = {("PNG", *kind) for kind in ((16, 2), (16, 4), (16, 6), (2, 0), (4, 0))}
"""The bit depths and colour types that Pillow does not read whole."""

PHOTO_SUFFIXES = frozenset(
    ".avif .bmp .gif .heic .heif .jfif .jp2 .jpe .jpeg .jpg .pbm .pgm .png .ppm .tif .tiff .webp".split()  # noqa: E501, SIM905
)
IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".bmp")
"""What `encode` writes."""

Encoded = str | os.PathLike | bytes | bytearray | memoryview

_READ_FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "PPM", "JPEG2000", "AVIF"]
_JPEG = {"format": "JPEG", "quality": 95, "subsampling": 0}
_SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"format": "WEBP", "lossless": True, "exact": True},
    ".bmp": {"format": "BMP"},
}
_TIFF = tifffile.PHOTOMETRIC
_PNG_HEADER_BYTES, _PNG_FILTER = 33, imagecodecs.PNG.FILTER.UP
_DECODER_ERRORS = (OSError, EOFError, SyntaxError, ValueError, RuntimeError, struct.error)

if heif:
    heif.register_heif_opener()
    _READ_FORMATS.append("HEIF")
if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


class Unwritable(Exception):
    """The format cannot hold this image."""


def decode(source: Encoded | Image.Image, name: str) -> tuple[np.ndarray, bytes | None]:
    """The upright grey or RGB samples, followed by alpha if there is any, and their ICC profile."""
    if isinstance(source, Image.Image):
        with _decoding(name):
            return _upright(_pillow_samples(source), _orientation(source)), _profile(source)
    with _opened(source, name) as (file, image):
        if isinstance(image, tifffile.TiffPage):
            return _upright(_tiff_samples(image), _orientation(image)), image.iccprofile
        image.load()
        file.seek(24)
        kind = image.format, *file.read(2)
        file.seek(0)
        if kind in _BEYOND_PILLOW:
            samples = imagecodecs.png_decode(file.read())
        elif image.format == "HEIF" and image.info.get("bit_depth", 8) > 8:
            deep = heif.open_heif(file, convert_hdr_to_8bit=False)  # owns the memory until copied
            samples = np.array(deep)
        else:
            samples = _pillow_samples(image)
        return _upright(samples, _orientation(image)), _profile(image)


def upright_size(source: Encoded, name: str) -> tuple[int, int]:
    """Height and width from the header."""
    with _opened(source, name) as (_, image):
        if isinstance(image, tifffile.TiffPage):
            width, height, turned = image.imagewidth, image.imagelength, _orientation(image) >= 5
        else:  # Pillow reports a TIFF's size upright, and would decode a PNG to find late EXIF.
            width, height = image.size
            turned = image.format != "TIFF" and "exif" in image.info and _orientation(image) >= 5
        return (width, height) if turned else (height, width)


def check_size(height: float, width: float, name: str) -> None:
    """Refuse an image beyond `MAX_PIXELS`."""
    if height * width > MAX_PIXELS:
        raise _too_large(name, f"{width:.8g}×{height:.8g} pixels is ")


def holds(suffix: str, dtype: np.dtype) -> bool:
    """Whether this format stores samples of this type together with a profile."""
    return (
        suffix != ".bmp"
        if dtype == np.uint8
        else dtype == np.uint16 and suffix not in _SAVE_OPTIONS
    )


def encode(samples: np.ndarray, suffix: str, profile: bytes | None = None) -> bytes:
    """Grey or RGB, perhaps with alpha, as a file. JPEG and BMP have no alpha, and show white."""
    file, channels = io.BytesIO(), np.atleast_3d(samples).shape[2]
    if suffix == ".png":
        png = memoryview(
            imagecodecs.png_encode(np.ascontiguousarray(samples), 2, filter=_PNG_FILTER)
        )
        chunk = _png_chunk(b"iCCP", b"ICC\0\0" + zlib.compress(profile)) if profile else b""
        return b"".join([png[:_PNG_HEADER_BYTES], chunk, png[_PNG_HEADER_BYTES:]])
    if suffix in (".tif", ".tiff"):
        tifffile.imwrite(
            file,
            samples,
            photometric="rgb" if channels > 2 else "minisblack",
            extrasamples=None if channels % 2 else ["unassalpha"],
            iccprofile=profile,
            metadata=None,
        )
        return file.getvalue()
    picture = Image.fromarray(samples)
    if suffix != ".webp" and picture.has_transparency_data:
        layer, picture = picture, Image.new(picture.mode[:-1], picture.size, "white")
        picture.paste(layer, mask=layer)
    try:
        picture.save(file, icc_profile=profile, **_SAVE_OPTIONS[suffix])
    except (ValueError, OSError) as error:
        raise Unwritable(error) from error
    return file.getvalue()


def _png_chunk(kind: bytes, data: bytes) -> bytes:
    return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)


def _too_large(name: str, size: str = "") -> InputError:
    return InputError(f"{name}: {size}over the limit of {MAX_PIXELS // 10**6} megapixels")


@contextmanager
def _decoding(name: str) -> Iterator[None]:
    """Turn a decoder's failures into one line."""
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(name) from error
    except UnidentifiedImageError as error:
        advice = "" if heif else "; HEIC needs `pip install pillow-heif` on this Python"
        raise InputError(f"{name}: not an image, or a damaged one{advice}") from error
    except _DECODER_ERRORS as error:
        reason = getattr(error, "strerror", None) or "the image is truncated or damaged"
        raise InputError(f"{name}: {reason}") from error


@contextmanager
def _opened(source: Encoded, name: str) -> Iterator[tuple[BinaryIO, Any]]:
    """The file and its header: tifffile's for a deep TIFF, else Pillow's."""
    with (
        _decoding(name),
        open(source, "rb") if isinstance(source, str | os.PathLike) else io.BytesIO(source) as file,
    ):
        if page := _deep_tiff(file, name):
            check_size(page.imagelength, page.imagewidth, name)
            yield file, page
        else:
            image = Image.open(file, formats=_READ_FORMATS)
            check_size(image.height, image.width, name)
            yield file, image


def _deep_tiff(file: BinaryIO, name: str) -> tifffile.TiffPage | None:
    is_tiff = file.read(2) in (b"II", b"MM")
    file.seek(0)
    with suppress(tifffile.TiffFileError, IndexError):
        if is_tiff and (page := tifffile.TiffFile(file).pages.first):
            if page.is_reduced or page.is_dng:  # Its first picture is a thumbnail.
                raise InputError(f"{name}: a camera's raw file; export it as TIFF or JPEG")
            plain = page.photometric in (_TIFF.MINISWHITE, _TIFF.MINISBLACK, _TIFF.RGB)
            return page if plain and page.dtype in ("u2", "f2", "f4", "f8") else None
    return None


def _tiff_samples(page: tifffile.TiffPage) -> np.ndarray:
    samples = np.moveaxis(page.asarray(squeeze=False)[:, 0], 0, -1)
    samples = samples.reshape(page.imagelength, page.imagewidth, -1)
    white = 65535 if samples.dtype.kind == "u" else 1
    if white > 1 and page.bitspersample < 16:
        samples = np.rint(samples * np.float32(white / (2**page.bitspersample - 1))).astype("u2")
    colours = 3 if page.photometric == _TIFF.RGB else 1
    extra = page.extrasamples[0] if page.extrasamples else tifffile.EXTRASAMPLE.UNSPECIFIED
    if extra == tifffile.EXTRASAMPLE.ASSOCALPHA:
        opacity = (samples[..., colours, None] / np.float32(white)).clip(1e-6)
        samples[..., :colours] = (samples[..., :colours] / opacity).clip(max=white)
    if page.photometric == _TIFF.MINISWHITE:
        samples[..., 0] = white - samples[..., 0]
    return samples[..., : colours + (extra != tifffile.EXTRASAMPLE.UNSPECIFIED)]


def _pillow_samples(image: Image.Image) -> np.ndarray:
    """Any PIL mode as grey or RGB, followed by alpha if there is any."""
    if image.mode.startswith("I"):
        grey = np.asarray(image).clip(0, 65535).astype(np.uint16)
        if "transparency" not in image.info:
            return grey
        return np.dstack([grey, (grey != image.info["transparency"]) * np.uint16(65535)])
    if image.mode == "CMYK" and (profile := _profile(image)):
        with suppress(ImageCms.PyCMSError):
            spaces = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            return np.asarray(ImageCms.profileToProfile(image, *spaces, outputMode="RGB"))
    mode = ("L" if image.mode in ("1", "L", "LA") else "RGB") + "A" * image.has_transparency_data
    return np.asarray(image if image.mode in (mode, "F") else image.convert(mode))


def _profile(image: Image.Image) -> bytes | None:
    return image.info.get("icc_profile") or nclx_profile(image.info.get("nclx_profile") or {})


def _orientation(image: Image.Image | tifffile.TiffPage) -> int:
    tag = ExifTags.Base.Orientation
    value = image.getexif().get(tag) if isinstance(image, Image.Image) else image.tags.valueof(tag)
    return int(value) if value and value in range(1, 9) else 1


def _upright(array: np.ndarray, orientation: int) -> np.ndarray:
    """Undo an EXIF orientation."""
    if orientation >= 5:
        array = array.swapaxes(0, 1)
    if orientation in (3, 4, 7, 8):
        array = array[::-1]
    return array[:, ::-1] if orientation in (2, 3, 6, 7) else array
