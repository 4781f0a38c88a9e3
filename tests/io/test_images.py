import io
import os
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

from facetex.errors import InputError
from facetex.io.images import (
    check_output_size,
    encode_png,
    photo_size,
    photos_in,
    read_mask,
    read_photo,
    write_image,
)

Y, X = np.mgrid[:32, :48]
RGB = np.dstack([40 + 4 * X, 30 + 6 * Y, 220 - 2 * X - 2 * Y]).astype(np.uint8)
GREY = RGB[..., 2]
MASK = (X >= 11) & (Y < 19)


def saved(path, image, **options):
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(path, **options)
    return path


def error(photo, truth):
    return np.abs(photo.pixels * 255 - truth).mean()


def png(width, height, depth, *chunks):
    """A grey PNG, written chunk by chunk."""
    header = (b"IHDR", struct.pack(">IIBBBBB", width, height, depth, 0, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))
        for name, data in [header, *chunks, (b"IEND", b"")]
    )


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "heic"])
def test_every_orientation_comes_upright(tmp_path, suffix, orientation):
    stored = Image.fromarray(RGB)
    stored.getexif()[0x0112] = {6: 8, 8: 6}.get(orientation, orientation)
    stored = Image.fromarray(np.asarray(ImageOps.exif_transpose(stored)))
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = saved(tmp_path / f"a.{suffix}", stored, exif=exif.tobytes())
    assert photo_size(path) == read_photo(path).shape == (32, 48)
    assert error(read_photo(path), RGB) < 3
    with Image.open(path) as image:
        assert error(read_photo(image), RGB) < 3


@pytest.mark.parametrize(
    ("name", "mode", "tolerance"),
    [
        ("a b é 脸.PNG", "RGB", 1e-4),
        ("a.bmp", "RGB", 1e-4),
        ("a.TIFF", "RGB", 1e-4),
        ("a.tif", "CMYK", 1e-4),
        ("a.png", "RGBA", 1e-4),
        ("a.JPG", "CMYK", 2),
        ("a.png", "P", 5),
        ("a.gif", "P", 5),
    ],
)
def test_formats_agree(tmp_path, name, mode, tolerance):
    image = Image.fromarray(RGB)
    path = saved(tmp_path / name, image.quantize() if mode == "P" else image.convert(mode))
    for source in (path, str(path), path.read_bytes(), memoryview(path.read_bytes())):
        photo = read_photo(source)
        assert error(photo, RGB) < tolerance
        assert photo.alpha is None and not photo.grey


@pytest.mark.parametrize(("suffix", "colour_error"), [(".png", 1e-4), (".tif", 1)])
def test_sixteen_bits(suffix, colour_error):
    deep = RGB.astype(np.uint16) * 257 + 100
    colour = read_photo(cv2.imencode(suffix, deep[..., ::-1])[1].tobytes())
    assert error(colour, deep / 257) < colour_error
    grey = read_photo(cv2.imencode(suffix, deep[..., 0])[1].tobytes())
    np.testing.assert_array_equal(grey.samples[..., 1], deep[..., 0])


def test_a_colour_profile_is_converted_to_srgb(tmp_path):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    for profile, truth in [(srgb, RGB), (swapped, RGB[..., ::-1]), (b"damaged", RGB)]:
        assert error(read_photo(saved(tmp_path / "a.png", RGB, icc_profile=profile)), truth) < 1


@pytest.mark.parametrize("suffix", ["png", "jpg", "webp", "heic"])
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_grey_is_recognised_however_it_is_stored(tmp_path, suffix, mode):
    photo = read_photo(saved(tmp_path / f"a.{suffix}", Image.fromarray(GREY).convert(mode)))
    assert photo.grey and error(photo, GREY[..., None]) < 2


def test_one_coloured_pixel_makes_a_colour_photo():
    image = np.full((200, 4, 3), 90, np.uint8)
    image[-1, -1, 0] = 120
    assert not read_photo(image).grey


@pytest.mark.parametrize("suffix", ["png", "webp", "tif"])
def test_alpha_is_written_and_read(tmp_path, suffix):
    write_image(tmp_path / f"a.{suffix}", RGB / 255, MASK)
    photo = read_photo(tmp_path / f"a.{suffix}")
    np.testing.assert_array_equal(photo.samples, RGB)
    np.testing.assert_array_equal(photo.opacity(0, 0, 48, 32), MASK)


@pytest.mark.parametrize("suffix", ["jpg", "bmp"])
def test_formats_without_alpha_drop_it(tmp_path, suffix):
    write_image(tmp_path / f"a.{suffix}", RGB, MASK)
    assert error(read_photo(tmp_path / f"a.{suffix}"), RGB) < 1


@pytest.mark.parametrize(("depth", "row"), [(4, b"\x53"), (8, b"\5\3"), (16, b"\0\5\0\3")])
def test_a_transparent_grey_level(depth, row):
    content = png(2, 1, depth, (b"tRNS", b"\0\5"), (b"IDAT", zlib.compress(b"\0" + row)))
    assert read_photo(content).opacity(0, 0, 2, 1).tolist() == [[0, 1]]


def test_the_png_suite_agrees_with_libpng():
    paths = sorted(Path(os.environ.get("FACETEX_DATA", "absent"), "samples/pngsuite").glob("*.png"))
    if not paths:
        pytest.skip("FACETEX_DATA has no samples/pngsuite")
    for path in paths:
        photo, truth = read_photo(path), np.atleast_3d(cv2.imread(path, cv2.IMREAD_UNCHANGED))
        truth = truth / np.iinfo(truth.dtype).max
        assert np.abs(photo.pixels - truth[..., :3][..., ::-1]).max() < 1e-6, path.name
        if truth.shape[2] == 4:
            assert np.abs(photo.opacity(0, 0, 32, 32) - truth[..., 3]).max() < 1e-6, path.name
        assert photo.alpha is not None or not path.name.startswith("tb")


@pytest.mark.parametrize("array", [RGB, RGB.astype(">u2") * 257, RGB / 255, np.float32(RGB / 255)])
def test_arrays_of_any_type_agree_and_are_copied(array):
    photo = read_photo(array)
    assert photo.pixels.dtype == np.float32 and error(photo, RGB) < 1e-4
    assert not np.shares_memory(photo.samples, array)
    assert read_photo(photo) is photo


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (RGB.astype(float), r"\[0, 1\].*30 to 228"),
        (np.where(MASK, np.nan, 0.5), "NaN"),
        (np.where(MASK, np.inf, 0.5), "inf"),
        (RGB.astype(np.int64), "int64"),
        (RGB.transpose(2, 0, 1), "shape"),
        (RGB[:0], "shape"),
        (None, "expected a path"),
    ],
)
def test_bad_arrays_are_refused(array, message):
    with pytest.raises(InputError, match=message):
        read_photo(array)


def test_a_region_beyond_the_frame_is_padded_and_unobserved():
    photo = read_photo(RGB)
    padded = np.pad(photo.pixels, [(3, 0), (0, 2), (0, 0)], mode="edge")
    np.testing.assert_array_equal(photo.region(40, -3, 50, 5), padded[:8, 40:])
    np.testing.assert_array_equal(
        photo.opacity(40, -3, 50, 5), np.pad(np.ones((5, 8)), [(3, 0), (0, 2)])
    )
    assert not photo.opacity(-9, -9, -2, -2).any()


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "bmp", "heic"])
@pytest.mark.parametrize("fraction", [0, 0.1, 0.8])
def test_a_truncated_file_is_named(tmp_path, suffix, fraction):
    path = saved(tmp_path / f"cut.{suffix}", RGB)
    path.write_bytes(path.read_bytes()[: int(fraction * path.stat().st_size)])
    with pytest.raises(InputError, match=rf"cut\.{suffix}: [^\n]*damaged[^\n]*$"):
        read_photo(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.png: No such file"):
        read_photo(tmp_path / "absent.png")


def test_the_size_limit_is_applied_to_the_header():
    assert photo_size(png(20_000, 10_000, 8, (b"IDAT", b""))) == (10_000, 20_000)
    for width in (20_001, 2_000_000):
        with pytest.raises(InputError, match="limit of 200 megapixels"):
            read_photo(png(width, 10_000, 8, (b"IDAT", b"")))


def test_output_size():
    assert check_output_size((10, 15), 2.4) == (24, 36)
    for scale, message in [(1e4, "200 megapixels"), (1e308, "200 mega"), (0, "positive")]:
        with pytest.raises(InputError, match=message):
            check_output_size((10, 15), scale)
    with pytest.raises(InputError, match="positive"):
        check_output_size((10, 15), float("nan"))


@pytest.mark.parametrize("name", ["1.png", "L.png", "RGB.png", "P.png", "L.jpg", "RGB.jpg"])
def test_masks_agree_however_they_are_saved(tmp_path, name):
    path = saved(tmp_path / name, Image.fromarray(MASK).convert(name.split(".")[0]))
    np.testing.assert_array_equal(read_mask(path, (32, 48, 3)), MASK)


def test_masks_as_arrays_labels_and_layers():
    layer = np.dstack([np.full_like(RGB, 255), np.uint8(MASK) * 255])
    for source in (MASK, MASK * 1, MASK * 1.0, encode_png(np.uint8(MASK)), encode_png(layer)):
        np.testing.assert_array_equal(read_mask(source, MASK.shape), MASK)
    layer[..., :3] = 0
    with pytest.raises(InputError, match="paint it in white"):
        read_mask(layer, MASK.shape)
    with pytest.raises(InputError, match=r"48×32.*40×30"):
        read_mask(MASK, (30, 40))


def test_encoding_rounds_and_clips():
    decoded = Image.open(io.BytesIO(encode_png(np.array([[-1, 0.499, 0.501, 2]]))))
    assert np.asarray(decoded).tolist() == [[0, 127, 128, 255]]


def test_a_folder_lists_only_visible_photos(tmp_path):
    for name in ("b.JPG", "a.heic", "._a.heic", ".DS_Store", "notes.txt", "b.pts"):
        (tmp_path / name).touch()
    (tmp_path / "folder.png").mkdir()
    assert [path.name for path in photos_in(tmp_path)] == ["a.heic", "b.JPG"]
