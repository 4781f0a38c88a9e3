"""Several frames, or a clip, give more than one does."""

import tracemalloc
from functools import partial

import cv2
import numpy as np
import pytest

import facetex as ft
from facetex.cli import main
from facetex.errors import InputError, NoFaceError
from facetex.evaluation.baselines import back_projection
from facetex.evaluation.frames import burst, turning
from facetex.evaluation.metrics import psnr, rms
from facetex.fitting import tracking
from facetex.fitting.faces import Landmarks, find_landmarks
from facetex.head.view import View
from facetex.imaging.resample import blurred, enlarge
from facetex.inference.fusion import Fusion
from facetex.io.images import read_photo
from facetex.io.video import Clip, write_clip

BOX = 6, 5, 12, 16


@pytest.fixture(scope="module")
def truth(small):
    return ft.portrait(small, "002")


@pytest.fixture(scope="module")
def enlarged(small):
    return partial(ft.super_resolve, database=small.without("002"), scale=16, detail=0)


def fused(frames, truth):
    """From a prior that knows no face, and one fit for all the frames."""
    first, *others = (View.of(read_photo(frame), truth.fit.scaled(1 / 16)) for frame in frames)
    fusion, picture = Fusion([first, *others]), enlarge(first.image, 16)
    picture, sigma = fusion.sharpen(picture, np.full(picture.shape[:2], 0.03, "f4"), 5)
    window = tuple(slice(16 * side.start, 16 * side.stop) for side in first.window)
    return fusion, psnr(picture, truth.image[window], truth.mask[window]), sigma.mean()


def test_frames_are_registered_to_a_twentieth_of_a_pixel(truth):
    shifts = np.random.default_rng(0).integers(-12, 13, (6, 2)) * (np.arange(6) > 0)[:, None]
    frames = [ft.degrade(np.roll(truth.image, shift[::-1], (0, 1)), 16) for shift in shifts]
    for frame, shift in zip(fused(frames, truth)[0].frames, shifts, strict=True):
        misses = frame.warp.places - frame.warp.start + shift / 16
        assert np.abs(misses[frame.warp.face > 0.9]).mean() < 0.05


def test_error_and_sigma_fall_as_frames_add_up(truth):
    frames = burst(truth.image, 12, 16, noise=2)
    fusions, scores, sigmas = zip(*(fused(frames[:n], truth) for n in (2, 4, 12)), strict=True)
    assert [len(fusion.kept) for fusion in fusions] == [2, 4, 12]
    assert (np.diff(scores) > 0.3).all() and (np.diff(sigmas) < 0).all()


def test_frames_reveal_a_mole_that_no_example_has(truth, enlarged):
    image, (x, y) = truth.image.copy(), truth.fit.landmarks[[2, 31]].mean(axis=0).astype(int)
    cv2.circle(image, (x, y), 6, (0.2, 0.1, 0.05), -1)
    frames = burst(image, 8, 16)
    one, eight = (enlarged(frames[:n], box=[BOX] + [None] * (n - 1)) for n in (1, 8))
    mole = np.hypot(*(np.indices(truth.mask.shape) - np.reshape((y, x), (2, 1, 1)))) < 16
    assert rms(eight.image, image, mole) < 0.7 * rms(one.image, image, mole)
    rivals = one.image, back_projection(frames, 16)
    assert all(psnr(eight.image, image, truth.mask) > psnr(r, image, truth.mask) for r in rivals)
    assert eight.confidence[truth.mask].mean() > one.confidence[truth.mask].mean()
    assert len(eight.fits) == 8 and eight.render(size=32, view=7).shape == (32, 32, 3)


def test_views_that_do_not_belong_are_named_and_count_for_nothing(small, truth, enlarged, caplog):
    good, stranger = burst(truth.image, 5, 16), ft.portrait(small, "007").image
    bad = [ft.degrade(image, 16) for image in (stranger, blurred(truth.image, 16))]
    clean = enlarged(good, box=[BOX] + [None] * 4)
    mixed = enlarged([good[0], *bad, *good[1:]], box=[BOX] * 3 + [None] * 4)
    assert [photo.name for photo in mixed.photos] == [f"image {n}" for n in (1, 4, 5, 6, 7)]
    assert "image 2; image 3" in caplog.text
    scores = [psnr(face.image, truth.image, truth.mask) for face in (clean, mixed)]
    assert scores[1] > scores[0] - 0.5


def test_a_majority_of_strangers_does_not_win(small, truth):
    strangers = burst(ft.portrait(small, "003").image, 4, 16)
    assert fused(burst(truth.image, 2, 16) + strangers, truth)[0].kept == [0, 1]


def test_of_several_people_the_matching_one_is_taken_or_asked_for(small):
    def seen(subject, yaw):
        photo = read_photo(ft.degrade(ft.portrait(small, subject, yaw).image, 8))
        return photo, find_landmarks(photo, box=np.multiply(BOX, 2))[0]

    def chosen(*faces: Landmarks):
        found = iter([list(faces), [own]])
        options = {"first_needed": True, "network": None}
        return tracking.shots_in_photos(
            [photo] * 2, [{}] * 2, lambda *_, **__: next(found), **options
        )

    (photo, own), (_, turned), (_, bystander) = seen("002", 0), seen("002", 30), seen("003", 0)
    assert chosen(bystander, turned)[0].landmarks is turned
    with pytest.raises(InputError, match="none of its 2 faces clearly matches"):
        chosen(bystander, bystander)


def test_a_clip_gives_its_first_chosen_frame_or_a_head(small, small_path, truth, tmp_path, caplog):
    frames = turning(lambda yaw: ft.portrait(small, "002", yaw).image, 8, 16, noise=1)
    cut = burst(ft.portrait(small, "007").image, 2, 16)
    write_clip(path := tmp_path / "clip.mkv", [*cut, *frames, *cut], "FFV1")
    options = ["--database", str(small_path), "--exclude", "002", "--box", "6,5,12,16"]
    options += ["--frames", "2:", "--detail", "0", "-o", str(tmp_path / "out.png")]
    assert main(["super-resolve", str(path), "--scale", "16", *options]) == 0
    assert "frame 10" in caplog.text and "frame 11" in caplog.text and "frame 6" not in caplog.text
    many, plain = read_photo(tmp_path / "out.png").pixels, enlarge(frames[0], 16)
    assert psnr(many, truth.image, truth.mask) > psnr(plain, truth.image, truth.mask) + 2
    head = ft.reconstruct(path, small, exclude="002", frames=(2, 10), box=BOX)
    assert len(head.photos) > 4 and head.photos[0].name.endswith("frame 2")


def test_memory_does_not_grow_with_a_clips_length(truth, tmp_path, monkeypatch):
    monkeypatch.setattr(tracking, "MOST_FRAMES", 3)
    frame, peaks = np.pad(ft.degrade(truth.image, 16), ((0, 452), (0, 616), (0, 0)), "edge"), []
    write_clip(tmp_path / "clip.avi", [frame] * 24, "MJPG")
    for count in (6, 6, 24):
        tracemalloc.start()
        clip = Clip(tmp_path / "clip.avi", (0, count))
        assert len(tracking.shots_in_clip(clip, partial(find_landmarks, box=BOX), None)) == 3
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.1 * peaks[1]


def test_bad_footage_gets_one_line(small, tmp_path):
    write_clip(path := tmp_path / "wall.mp4", [np.full((32, 32, 3), 0.5)] * 2)
    with pytest.raises(NoFaceError, match=r"wall\.mp4: no face found"):
        ft.reconstruct(path, small)
    for images, options, message in [
        ([path, path], {}, "one clip alone"),
        (path, {"face": "all"}, "one face of a clip"),
        (path, {"method": "network"}, "takes one photo"),
        (np.zeros((9, 9, 3)), {"frames": "0:5"}, "these are photos"),
    ]:
        with pytest.raises(InputError, match=message):
            ft.super_resolve(images, small, **options)
