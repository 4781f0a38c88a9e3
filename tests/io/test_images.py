import io
import os
import struct
import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms, ImageOps

import facetex as ft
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
MASK = (X >= 11) & (X < 40) & (Y < 19)
DEEP = RGB.astype(np.uint16) * 257 + 100
D65, REC709 = [0.3127, 0.329, 1], [0.64, 0.33, 1, 0.3, 0.6, 1, 0.15, 0.06, 1]
P3 = [0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1]
P3_TO_SRGB = np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]])


def saved(path, image, **options):
    image = Image.fromarray(image) if isinstance(image, np.ndarray) else image
    if path.suffix == ".heic":  # without registering its opener, which would replace the package's
        pillow_heif.encode(image.mode, image.size, image.tobytes(), path, **options)
    else:
        image.save(path, **options)
    return path


def encoded(linear):
    """The sRGB curve, in grey levels."""
    linear = linear.clip(0, 1)
    return 255 * np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)


def linear_profile(primaries):
    return imagecodecs.cms_profile("rgb", whitepoint=D65, primaries=primaries, gamma=1.0)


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


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_sixteen_bits(suffix):
    colour = read_photo(cv2.imencode(suffix, DEEP[..., ::-1])[1].tobytes())
    np.testing.assert_array_equal(colour.samples, DEEP)
    grey = read_photo(cv2.imencode(suffix, DEEP[..., 0])[1].tobytes())
    np.testing.assert_array_equal(grey.samples[..., 1], DEEP[..., 0])


@pytest.mark.parametrize(
    ("stored", "options"),
    [
        (~DEEP[..., 0], {"photometric": "miniswhite"}),
        (~DEEP[..., 0], {"photometric": "miniswhite", "byteorder": ">", "compression": "lzw"}),
        (~RGB[..., 0], {"photometric": "miniswhite"}),
        (DEEP[..., 0] >> 4, {"bitspersample": 12}),
        (DEEP[None, ..., 0].repeat(3, 0), {"photometric": "rgb", "planarconfig": "separate"}),
        (np.float32(DEEP[..., [0, 0, 0]] / 65535), {"photometric": "rgb"}),
        (np.dstack([DEEP[..., 0] // 2, 0 * DEEP[..., 0] + 32768]), {"extrasamples": [1]}),
        (np.rot90(DEEP[..., 0]), {"extratags": [(274, "H", 1, 6, False)]}),
    ],
)
def test_tiffs_of_every_layout(tmp_path, stored, options):
    tifffile.imwrite(tmp_path / "a.tif", stored, **options)
    assert photo_size(tmp_path / "a.tif") == (32, 48)
    assert error(read_photo(tmp_path / "a.tif"), RGB[..., :1]) < 0.5


def test_the_thumbnail_of_a_raw_file_is_not_taken_for_the_photo(tmp_path):
    tifffile.imwrite(tmp_path / "a.dng", RGB, subfiletype=1)
    with pytest.raises(InputError, match=r"a\.dng: .*raw file"):
        read_photo(tmp_path / "a.dng")


def test_a_profile_counts_by_its_content_and_not_by_its_name(tmp_path):
    profile = linear_profile(REC709).replace(
        "RGB b".encode("utf-16-be"), "sRGB-".encode("utf-16-be")
    )
    assert ImageCms.getProfileDescription(io.BytesIO(profile)).startswith("sRGB")
    image = ft.read_image(saved(tmp_path / "a.png", RGB, icc_profile=profile))
    assert image.dtype == np.float32 and np.abs(image * 255 - encoded(RGB / 255)).max() < 1
    shadows = DEEP // 64
    tifffile.imwrite(tmp_path / "a.tif", shadows, iccprofile=profile)
    assert np.abs(ft.read_image(tmp_path / "a.tif") * 255 - encoded(shadows / 65535)).max() < 0.1


@pytest.mark.parametrize("stored", [GREY, DEEP[..., 2], np.dstack([GREY, GREY])])
def test_a_grey_profile(tmp_path, stored):
    profile = imagecodecs.cms_profile("gray", whitepoint=D65, gamma=1.0)
    photo = read_photo(saved(tmp_path / "a.png", stored, icc_profile=profile))
    assert photo.grey and error(photo, encoded(GREY[..., None] / 255)) < 0.5
    assert (photo.alpha is not None) == (stored.ndim == 3)


@pytest.mark.parametrize(
    ("primaries", "curve", "truth"),
    [(12, 8, encoded(RGB / 255 @ P3_TO_SRGB.T)), (1, 13, RGB), (2, 2, RGB)],
)
@pytest.mark.parametrize(("mode", "stored"), [("RGB", RGB), ("RGB;16", DEEP)])
def test_heic_nclx(tmp_path, mode, stored, primaries, curve, truth):
    colours = {"color_primaries": primaries, "transfer_characteristics": curve}
    heic = pillow_heif.from_bytes(mode, (48, 32), stored.tobytes())
    heic.save(tmp_path / "a.heic", quality=-1, chroma=444, save_nclx_profile=True, **colours)
    photo = read_photo(tmp_path / "a.heic")
    assert photo.samples.dtype == stored.dtype and error(photo, truth) < 1


@pytest.mark.parametrize(
    ("stored", "suffix"), [(DEEP, "png"), (DEEP, "tif"), (RGB, "png"), (RGB, "webp")]
)
@pytest.mark.parametrize("profile", [None, linear_profile(P3)], ids=["sRGB", "P3"])
def test_untouched_pixels_keep_their_depth_and_gamut(tmp_path, stored, suffix, profile):
    tifffile.imwrite(tmp_path / "in.tif", stored, iccprofile=profile)
    photo, path = read_photo(tmp_path / "in.tif"), tmp_path / f"out.{suffix}"
    image = np.where(MASK[..., None], np.float32([0.8, 0.6, 0.5]), photo.pixels)
    write_image(path, image, source=photo)
    np.testing.assert_array_equal(imagecodecs.imread(path)[~MASK], stored[~MASK])
    assert Image.open(path).info.get("icc_profile") == profile
    assert np.abs(ft.read_image(path) - image).max() < 1.5 / 255
    for other in ("jpg", "bmp"):  # what cannot hold the source still shows the right colours
        write_image(tmp_path / f"out.{other}", image, source=photo)
        assert error(read_photo(tmp_path / f"out.{other}"), image * 255) < 3


@pytest.mark.skipif(os.name != "posix", reason="POSIX limits")
def test_a_full_disk_leaves_every_format_whole(tmp_path):
    paths = [tmp_path / f"a.{suffix}" for suffix in ("jpg", "bmp", "tif", "png", "webp")]
    for path in paths:
        path.write_text("old")
    code = """if True:
        import resource, sys, numpy
        from facetex.io.images import write_image
        image = numpy.random.default_rng(0).random((80, 80, 3))
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        for path in sys.argv[1:]:
            try:
                write_image(path, image)
            except OSError as error:
                print(error.filename)"""
    said = subprocess.check_output([sys.executable, "-Bc", code, *paths], text=True)
    assert said.splitlines() == list(map(str, paths))
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "old")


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
def test_formats_without_alpha_do_not_reveal_what_was_erased(tmp_path, suffix):
    write_image(tmp_path / f"a.{suffix}", RGB, MASK)
    assert error(read_photo(tmp_path / f"a.{suffix}"), np.where(MASK[..., None], RGB, 255)) < 2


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


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_the_size_limit_is_applied_to_the_header():
    assert photo_size(png(20_000, 10_000, 8, (b"IDAT", b""))) == (10_000, 20_000)
    for width in (20_001, 2_000_000):
        with pytest.raises(InputError, match="limit of 200 megapixels"):
            read_photo(png(width, 10_000, 8, (b"IDAT", b"")))


def test_output_size():
    assert check_output_size((10, 15), 2.4) == (24, 36)
    for scale, message in [
        (1e4, "200 megapixels"),
        (1e308, "200 mega"),
        (0, "positive"),
        (0.01, "less than a pixel"),
    ]:
        with pytest.raises(InputError, match=message):
            check_output_size((10, 15), scale)
    with pytest.raises(InputError, match="positive"):
        check_output_size((10, 15), float("nan"))


@pytest.mark.parametrize("name", ["1.png", "L.png", "RGB.png", "P.png", "L.jpg", "RGB.jpg"])
def test_masks_agree_however_they_are_saved(tmp_path, name):
    path = saved(tmp_path / name, Image.fromarray(MASK).convert(name.split(".")[0]))
    np.testing.assert_array_equal(read_mask(path, (32, 48, 3)), MASK)


def test_masks_in_every_convention(tmp_path):
    drawn, soft = np.uint8(MASK) * 255, cv2.GaussianBlur(np.float32(MASK), (0, 0), 1.5)
    exact = {
        "boolean": MASK,
        "integers": MASK * 1,
        "float": MASK * 1.0,
        "dim": encode_png(drawn // 3),
        "labels": encode_png(np.uint8(MASK * (1 + X % 5))),
        "white layer": encode_png(np.dstack([np.full_like(RGB, 255), drawn])),
        "black layer": encode_png(np.dstack([0 * RGB, drawn])),
        "erased": encode_png(np.dstack([RGB, ~drawn])),
        "erased from black": encode_png(np.dstack([0 * RGB, ~drawn])),
        "on black, with a clear corner": np.dstack([drawn, np.uint8(X + Y > 3) * 255]),
        "dim JPEG": saved(tmp_path / "dim.jpg", drawn // 3),
    }
    for name, source in exact.items():
        np.testing.assert_array_equal(read_mask(source, MASK.shape), MASK, name)
    assert (read_mask(soft * 0.4, MASK.shape) != MASK).sum() <= 6  # two rounded corners


def test_an_unusable_mask_is_named(caplog):
    assert not read_mask(0 * GREY, MASK.shape).any() and "mask is empty" in caplog.text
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
