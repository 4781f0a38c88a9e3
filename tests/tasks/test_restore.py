import numpy as np
import pytest

import facetex as ft
from facetex.errors import InputError, NoFaceError
from facetex.evaluation.keypoints import damage
from facetex.evaluation.protocol import split
from facetex.imaging.denoise import denoised
from facetex.imaging.masks import dilate
from facetex.imaging.resample import blurred
from facetex.io.images import read_photo


@pytest.fixture(scope="module")
def training(small):
    return small.only(*split(small)[0])


@pytest.fixture(scope="module")
def restore(training):
    return lambda image, **options: ft.restore(image, training, examples=100, **options)


@pytest.fixture(scope="module")
def photo(small):
    """A colour portrait whose face is 200 px wide, its landmarks, and a box over one eye."""
    truth = ft.portrait(small, split(small)[1][0], width=200)
    points = truth.fit.landmarks
    covered, hole = damage(truth.image, box=54, centre=points[37], textured=True)
    return ft.degrade(truth.image), points, covered, hole


def test_an_undamaged_photo_comes_back_as_it_is(restore, photo, caplog):
    face = restore(photo[0], landmarks=photo[1])
    assert np.array_equal(face.image, photo[0]) and not face.mask.any()
    assert "found no grain, damage or cover" in caplog.text


def test_only_the_cover_changes_in_a_colour_photo(restore, photo):
    truth, points, covered, hole = photo
    face = restore(covered, landmarks=points)
    assert face.mask[hole].mean() > 0.95 and not face.mask[~dilate(hole, 8)].any()
    assert np.array_equal(face.image[~face.mask], covered[~face.mask])
    assert np.abs(face.image - truth)[hole].mean() < 0.06
    x, y = face.matches.pairs[0].astype(int).T
    assert len(face.matches) > 10 and dilate(hole, 150)[y, x].all()


@pytest.mark.parametrize("size", [0, 1])
def test_noise_and_coarse_grain_go(restore, photo, size):
    truth, points = photo[0][..., [1, 1, 1]] if size else photo[0], photo[1]
    grain = blurred(np.random.default_rng(0).standard_normal(truth.shape[:2], "f4"), size)
    face = restore((truth + 0.04 * grain[..., None] / grain.std()).clip(0, 1), landmarks=points)
    assert face.noise == pytest.approx(0.04, rel=0.3)
    assert np.std(face.image - truth) < 0.022


def test_the_paper_method_redraws_the_inner_face_alone(restore, photo):
    truth, points, covered, hole = photo
    face = restore(covered, landmarks=points, method="paper", kappa=20, patch=15)
    assert 0.08 < face.mask.mean() < 0.2
    assert np.array_equal(face.image[~face.mask], covered[~face.mask])
    assert np.abs(face.image - truth)[hole & face.mask].mean() < 0.1


def test_a_mask_and_transparency_hide_what_lies_under_them(restore, photo):
    truth, points, covered, hole = photo
    alpha = np.ones(hole.shape, np.float32)
    alpha[hole] = 0
    for dress, options in ((lambda x: x, {"mask": hole}), (lambda x: np.dstack([x, alpha]), {})):
        a, b = (restore(dress(x), landmarks=points, **options) for x in (truth, covered))
        assert np.abs(a.image - b.image).max() < 0.02
    assert np.array_equal(a.alpha, alpha)


def test_a_grey_face_cut_by_the_frame_stays_grey(restore, photo):
    _, points, covered, hole = photo
    right = int(points[45, 0])
    face = restore(covered[:, :right].mean(axis=2), landmarks=points)
    assert face.image.shape == (len(hole), right, 3) and np.ptp(face.image, axis=2).max() == 0
    assert face.mask[hole[:, :right]].mean() > 0.97 and face.mask.sum() < 1.4 * hole.sum()


def test_the_result_saves_and_has_a_head(restore, photo, tmp_path):
    face = restore(photo[2], landmarks=photo[1])
    face.save(tmp_path / "out.png")
    assert np.abs(read_photo(tmp_path / "out.png").pixels - face.image).max() < 1 / 255
    skin = face.render(yaw=10, size=64)[36:40, 30:36].mean(axis=(0, 1))
    x, y = photo[1][30].astype(int)
    assert np.abs(skin - photo[0][y - 14 : y + 14, x - 14 : x + 14].mean(axis=(0, 1))).max() < 0.15


def test_the_paper_refuses_a_hidden_face_and_does_not_draw_the_mean(restore, photo):
    hidden = damage(photo[0], box=220, centre=photo[1][30])[0]
    with pytest.raises(NoFaceError, match="the image: too few keypoints"):
        restore(hidden, landmarks=photo[1], method="paper")


@pytest.mark.parametrize(
    "options",
    [
        {"method": "paper-basic"},
        {"kappa": 1},
        {"kappa": float("nan"), "method": "paper"},
        {"patch": 0, "method": "paper"},
        {"mask": np.ones((4, 4), bool)},
    ],
)
def test_a_bad_option_is_named(restore, photo, options):
    with pytest.raises(InputError, match=next(iter(options))):
        restore(photo[0], **options)


def test_denoising_in_strips_leaves_no_seam():
    smooth = np.linspace(0.2, 0.8, 600, dtype=np.float32)[:, None, None].repeat(24, axis=1)
    noisy = smooth + np.random.default_rng(0).normal(0, 0.08, smooth.shape).astype(np.float32)
    result = denoised(noisy, 0.08)
    assert np.std(result - smooth) < 0.015
    assert np.allclose(result[440:520], denoised(noisy[240:], 0.08)[200:280], atol=1e-3)


def test_real_faces_are_found_and_restored_together(london):
    truths = [ft.portrait(london, subject).image for subject in ("002", "004")]
    boxes = [damage(image, box=60, centre=(192, 255)) for image in truths]
    covered, hole = (np.hstack(parts) for parts in zip(*boxes, strict=True))
    face = ft.restore(covered, london.without("002", "004"), face="all")
    assert face.mask[hole].mean() > 0.95 and face.mask.sum() < 1.5 * hole.sum()
    assert np.abs(face.image - np.hstack(truths))[hole].mean() < 0.12


@pytest.mark.parametrize("name", ["portrait_1.jpg", "portrait_6.jpg"])
def test_beards_glasses_and_backdrop_are_not_damage(london, samples, name):
    path = samples / "portraits" / name
    face = ft.restore(path, london)
    assert np.array_equal(face.image, read_photo(path).pixels)


def test_a_face_under_heavy_noise_is_found(london):
    truth = ft.portrait(london, "003").image
    face = ft.restore(ft.degrade(truth, noise=45), london.without("003"))
    assert face.noise == pytest.approx(45 / 255, rel=0.2)
    assert np.abs(face.image - truth).mean() < 8 / 255
