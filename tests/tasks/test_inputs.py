"""What users bring, through the real tasks. tests/io has each reader's own tests."""

import json
import tracemalloc
from functools import cache

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image
from scipy.ndimage import binary_fill_holes

import facetex as ft
from facetex.errors import InputError, NoFaceError
from facetex.evaluation.baselines import bicubic, telea
from facetex.evaluation.metrics import psnr, rms, skin_difference
from facetex.head.tables import landmark_table
from facetex.imaging.resample import greyed
from facetex.io.images import read_photo, to_bytes, write_image
from facetex.io.landmarks import write_landmarks

TASKS = ("super_resolve", "complete", "reconstruct", "restore")


def features(fit, count=68):
    return (landmark_table(fit.model, count).points @ fit.points)[:, :2]


class Trial:
    """One task on a studio face that is placed by its landmarks, so that no network is needed."""

    def __init__(self, database, task):
        portrait = ft.portrait(database, "002", width=144 if task == "restore" else 24)
        self.image, self.fit = to_bytes(portrait.image), portrait.fit
        self.task, self.database = task, database.without("002")
        self.points = features(self.fit)
        self.mask = np.zeros(self.image.shape[:2], bool)
        (x, y), reach = self.points[30].astype(int), round(self.fit.width / 6)
        self.mask[y - reach : y + reach, x - reach : x + reach] = True
        self.plain = self(self.image).image

    def __call__(self, image, **options):
        usual = {
            "super_resolve": {"scale": 4},
            "complete": {"mask": self.mask},
            "reconstruct": {},
            "restore": {"mask": self.mask, "examples": 60},
        }[self.task] | {"landmarks": self.points}
        return getattr(ft, self.task)(image, self.database, **usual | options)

    def difference(self, image, **options):
        """In grey levels, from the result for the 8-bit array."""
        return 255 * np.abs(self(image, **options).image - self.plain).mean()


trial_of = cache(Trial)


@pytest.fixture(params=TASKS)
def trial(small, request):
    return trial_of(small, request.param)


@pytest.fixture
def enlarging(small):
    return trial_of(small, "super_resolve")


def test_a_phone_photo_on_its_side_gives_the_upright_result(trial, tmp_path):
    exif, path = Image.Exif(), tmp_path / "mon été 脸.JPG"
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(trial.image)).save(path, "JPEG", exif=exif, quality=100, subsampling=0)
    with Image.open(path) as stored:
        upright = np.rot90(stored, -1)
    np.testing.assert_array_equal(trial(path).image, trial(upright).image)


@pytest.mark.parametrize(
    ("name", "mode", "options", "levels"),
    [
        ("a.png", "P", {}, 2),
        ("a.tiff", "CMYK", {}, 0.5),
        ("a.WEBP", "RGB", {"lossless": True}, 0),
        ("a.bmp", "RGB", {}, 0),
        ("a.heic", "RGB", {"quality": 100}, 2),
    ],
)
def test_a_file_format_makes_no_difference(enlarging, tmp_path, name, mode, options, levels):
    picture = Image.fromarray(enlarging.image).convert(mode, palette=Image.Palette.ADAPTIVE)
    picture.save(tmp_path / name, **options)
    assert enlarging.difference(tmp_path / name) <= levels


def test_an_array_type_makes_no_difference(trial):
    assert trial.difference(trial.image * np.uint16(257)) < 0.1
    assert trial.difference(trial.image / 255) < 0.1
    for bad, message in ((trial.image * 1.0, r"\[0, 1\]"), (trial.image * np.nan, "NaN")):
        with pytest.raises(InputError, match=message):
            trial(bad)


def test_grey_gives_grey(trial):
    grey = to_bytes(greyed(trial.image / np.float32(255)))
    face = trial(grey[..., 0])
    assert np.ptp(face.image, axis=2).max() < 1e-4 and np.ptp(face.texture, axis=1).max() < 1e-4
    assert np.abs(face.image - greyed(trial.plain)).mean() < 0.02


def test_a_flat_image_divides_by_no_zero(enlarging):
    assert np.abs(enlarging(np.full_like(enlarging.image, 90)).image - 90 / 255).max() < 0.02


def test_what_lies_under_transparency_is_not_seen(trial, tmp_path):
    clear = np.zeros_like(trial.mask)
    clear[:, : int(trial.points[36, 0])] = True
    alpha = np.where(clear, 0, 255).astype(np.uint8)
    red, blue = (
        trial(np.dstack([np.where(clear[..., None], np.uint8(colour), trial.image), alpha]))
        for colour in ((255, 0, 0), (0, 0, 255))
    )
    shown = 1 if red.alpha is None else red.alpha[..., None] > 0
    assert np.abs((red.image - blue.image) * shown).max() < 0.01
    if trial.task != "reconstruct":
        red.save(tmp_path / "out.png")
        assert (read_photo(tmp_path / "out.png").alpha > 127).mean() == pytest.approx(
            1 - clear.mean()
        )


@pytest.mark.parametrize(
    ("name", "count"), [("a.pts", 68), ("a.tem", 189), ("a.json", 478), ("a.csv", 5)]
)
def test_every_landmark_scheme_places_the_face(enlarging, tmp_path, name, count):
    points, path = features(enlarging.fit, count), tmp_path / name
    lines = "".join(f"{x};{y}\r\n" for x, y in points)
    if name == "a.pts":
        write_landmarks(path, points)
    else:
        texts = {"a.tem": f"189\n{lines.replace(';', ' ')}", "a.csv": f"\ufeffx;y\r\n\r\n{lines}"}
        path.write_bytes(texts.get(name, json.dumps((points + 0.5).tolist())).encode())
    fit = enlarging(enlarging.image, landmarks=path).fit
    assert np.linalg.norm(features(fit) - enlarging.points, axis=1)[17:].mean() < 0.5


@pytest.mark.parametrize("task", ["complete", "restore"])
def test_a_mask_may_be_any_file_of_the_right_size(small, tmp_path, task):
    trial = trial_of(small, task)
    for name, mode in (("m.png", "1"), ("m.jpg", "RGB")):
        Image.fromarray(trial.mask).convert(mode).save(tmp_path / name)
        assert trial.difference(trial.image, mask=tmp_path / name) == 0
    height, width = trial.mask.shape
    with pytest.raises(InputError, match=f"9×5 pixels, but the photo is {width}×{height}"):
        trial(trial.image, mask=np.zeros((5, 9), bool))


def test_a_result_never_overwrites_its_input(trial, tmp_path):
    write_image(path := tmp_path / "a.png", trial.image)
    before = path.read_bytes()
    with pytest.raises(InputError, match="overwrite an input"):
        trial(path).save(path)
    assert path.read_bytes() == before


# Finding and fitting, on real photos and with no help.


@pytest.fixture(scope="module")
def truth(london):
    return ft.portrait(london, "004")


@pytest.fixture(scope="module")
def others(london):
    return london.without("004", "006")


def misplacement(fit, points, factor=1):
    """The features' mean distance from points in the sharp photo, in percent of face width."""
    distances = np.linalg.norm(features(fit.scaled(factor)) - points, axis=1)
    return 100 * distances[17:].mean() / 192


def gain(face, tiny, sharp, mask):
    """In decibels, over bicubic interpolation."""
    plain = bicubic(tiny, len(sharp) // len(tiny))
    return psnr(face.image, sharp, mask) - psnr(plain, sharp, mask)


@pytest.mark.parametrize(("subject", "width"), [("004", 10), ("042", 10), ("006", 32)])
def test_a_tight_crop_is_found_and_fitted(london, subject, width):
    portrait, factor = ft.portrait(london, subject), 192 / width
    x, y, across, down = cv2.boundingRect(portrait.mask.astype(np.uint8))
    tiny = ft.degrade(portrait.image[y : y + down, x : x + across], factor)
    fit = ft.super_resolve(tiny, london.without(subject), scale=2).fit
    assert misplacement(fit, features(portrait.fit) - (x, y), factor) < 100 / width  # a pixel


@pytest.mark.parametrize(("degrees", "factor"), [(45, 8), (-45, 16), (90, 8)])
def test_a_tilted_head_is_rebuilt_like_an_upright_one(truth, others, degrees, factor):
    turn = cv2.getRotationMatrix2D((192, 224), degrees, 1)
    sharp, mask = (
        cv2.warpAffine(plane, turn, (384, 448), borderMode=cv2.BORDER_REPLICATE)
        for plane in (truth.image, truth.mask.astype(np.uint8))
    )
    tiny = ft.degrade(sharp, factor)
    face = ft.super_resolve(tiny, others, scale=factor)
    points = features(truth.fit) @ turn[:, :2].T + turn[:, 2]
    assert misplacement(face.fit, points, factor) < factor / 5
    assert gain(face, tiny, sharp, mask > 0) > 1


def test_a_face_partly_outside_the_frame(truth, others):
    sharp, mask = truth.image[:, 160:], truth.mask[:, 160:]
    tiny = ft.degrade(sharp, 8)
    face = ft.super_resolve(tiny, others, scale=8)
    assert gain(face, tiny, sharp, mask) > 1
    front = face.render(size=128)[48:96]
    assert np.abs(front - front[:, ::-1]).mean() < 0.07


def test_a_small_face_in_fifty_megapixels_costs_little_memory(truth, others):
    huge = np.full((6124, 8166, 3), 220, np.uint8)
    huge[4000:4112, 5000:5096] = to_bytes(ft.degrade(truth.image, 4))
    photo = read_photo(huge)
    tracemalloc.start()
    try:
        fit = ft.reconstruct(photo, others, face=1).fit
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert misplacement(fit.cropped(5000, 4000), features(truth.fit), 4) < 1
    assert peak < 2 * huge.nbytes  # The photo as floats would be four times that.


def test_of_several_faces_the_largest_is_used_unless_told(london, truth, others, caplog):
    lesser = ft.degrade(ft.portrait(london, "006").image, 8)
    pair = np.hstack(
        [np.pad(lesser, ((0, 56), (0, 0), (0, 0)), "edge"), ft.degrade(truth.image, 4)]
    )

    def redrawn(**options):
        change = ft.super_resolve(pair, others, scale=4, **options).image - bicubic(pair, 4)
        return [np.abs(part).max() > 0.05 for part in np.hsplit(change, [192])]

    assert redrawn() == [False, True]
    assert "2 faces" in caplog.text and "--face" in caplog.text
    assert redrawn(face=2) == [True, False] and redrawn(face="all") == [True, True]
    with pytest.raises(InputError, match="face 3 was asked for, but there are 2"):
        redrawn(face=3)


@pytest.mark.parametrize("task", TASKS)
def test_no_face_is_ever_invented(truth, others, task):
    grain = ft.degrade(np.random.default_rng(0).random((96, 96, 3), np.float32), blur=2)
    for image in (grain, ft.degrade(truth.image[360:], 4)):
        with pytest.raises(NoFaceError, match="--landmarks"):
            getattr(ft, task)(image, others, **{"examples": 60} if task == "restore" else {})


@pytest.mark.parametrize("light", [(1, 0.6, 0.3), (0.4, 0.6, 1), (0.25, 0.25, 0.25), None], ids=str)
def test_coloured_light_and_grey_are_kept(truth, others, light):
    sharp = greyed(truth.image) if light is None else truth.image * np.float32(light)
    tiny = ft.degrade(sharp, 8)
    face = ft.super_resolve(tiny, others, scale=8)
    assert skin_difference(face.image, sharp, truth.mask) < 1
    assert gain(face, tiny, sharp, truth.mask) > 1


def test_an_eye_colour_that_no_example_has_is_kept(truth, others):
    irises = np.zeros(truth.mask.shape, np.uint8)
    for x, y in truth.fit.points[others.model.eyes, :2].astype(int).tolist():
        cv2.circle(irises, (x, y), 7, 1, -1)
    sharp = np.where(irises[..., None], np.float32([0.1, 0.6, 0.2]), truth.image)
    image = ft.super_resolve(ft.degrade(sharp, 4), others, scale=4).image
    assert np.abs(image[irises > 0].mean(axis=0) - (0.1, 0.6, 0.2)).max() < 0.12


def test_closed_eyes_stay_closed(truth, others):
    eyes, corners = np.zeros(truth.mask.shape, np.uint8), features(truth.fit).astype(np.int32)
    cv2.fillPoly(eyes, [corners[36:42], corners[42:48]], 1)
    eyes = cv2.dilate(eyes, np.ones((7, 7), np.uint8)) > 0
    sharp = telea(truth.image, eyes)
    cv2.polylines(
        sharp, [corners[[36, 41, 40, 39]], corners[[42, 47, 46, 45]]], False, (0.1,) * 3, 2
    )
    image = ft.super_resolve(ft.degrade(sharp, 4), others, scale=4).image
    assert rms(image, sharp, eyes) < 0.7 * rms(image, truth.image, eyes)


def test_a_smile_keeps_its_teeth(london, samples):
    sharp = ft.degrade(read_photo(samples / "smiling" / "014_08.jpg").pixels, 2)
    others = london.without("014")
    fit = ft.reconstruct(sharp, others).fit
    factor = round(fit.width / 24)
    sharp = sharp[: len(sharp) // factor * factor, : sharp.shape[1] // factor * factor]
    mouth = np.zeros(sharp.shape[:2], np.uint8)
    cv2.fillPoly(mouth, [features(fit)[48:60].astype(np.int32)], 1)
    tiny = ft.degrade(sharp, factor)
    assert gain(ft.super_resolve(tiny, others, scale=factor), tiny, sharp, mouth > 0) > -0.5


@pytest.mark.parametrize("damage", [{"noise": 15}, {"jpeg": 25}, {"blur": 1.2}], ids=str)
def test_noise_compression_and_blur_are_not_taken_for_detail(truth, others, damage):
    tiny = ft.degrade(truth.image, 8, **damage)
    face = ft.super_resolve(tiny, others, scale=8)
    assert gain(face, tiny, truth.image, truth.mask) > 1
    clean = ft.degrade(truth.image, 8)
    inner = ft.degrade(truth.mask[..., None].repeat(3, axis=2), 8)[..., 0] == 1
    assert rms(ft.degrade(face.image, 8), clean, inner) < rms(tiny, clean, inner)


@pytest.mark.parametrize("view", ["left", "right_profile"])
def test_a_strong_turn_samples_no_backdrop(london, others, view):
    portrait = ft.portrait(london, "004", view)
    pale = (np.ptp(portrait.image, axis=2) < 0.06) & (portrait.image.min(axis=2) > 0.6)
    pale[380:, :150] = False  # a white shirt
    head = binary_fill_holes(~pale)[..., None]
    texture = ft.reconstruct(
        np.where(head, portrait.image, np.float32([0, 0.9, 0])), others
    ).texture
    green = texture[:, 1] > texture[:, 0] + 0.1
    assert green.mean() < 0.001 and not green[others.model.mesh.to_samples(others.model.face)].any()
