import cv2
import numpy as np
import pytest

import facetex as ft
from facetex.errors import DataError, InputError, NoFaceError
from facetex.evaluation import keypoints as protocol
from facetex.evaluation.keypoints import CASES, damage, remedy
from facetex.evaluation.protocol import split
from facetex.imaging.denoise import denoised
from facetex.imaging.masks import dilate
from facetex.io.images import read_photo
from facetex.keypoints.matching import match
from facetex.tasks import restore as task


@pytest.fixture
def restore(training, bank, no_networks):
    return lambda image, **options: ft.restore(image, training, examples=len(bank), **options)


@pytest.fixture(scope="module")
def photo(small, bank):
    """A colour portrait whose face is 300 px wide, its landmarks, and a box over one eye."""
    truth, reference = ft.portrait(small, split(small)[1][0], width=300), bank.model.reference
    points = reference.landmarks(reference.shape_of(truth.fit))
    covered, hole = damage(truth.image, box=80, centre=points[37], textured=True)
    return ft.degrade(truth.image), points, covered, hole


@pytest.mark.parametrize("case", CASES[1:])
def test_the_default_beats_the_paper_and_opencv_untold(restore, trial, bank, case):
    image, covered = trial.damaged(case)
    error = trial.squared_error(restore(image).image)
    published = trial.published(image, match(image[..., 0], bank))[2]
    assert error < trial.squared_error(published) / 2
    assert error < trial.squared_error(*remedy(image, covered).values())


def test_an_undamaged_photo_comes_back_as_it_is(restore, photo, caplog):
    face = restore(photo[0], landmarks=photo[1])
    assert np.array_equal(face.image, photo[0]) and not face.mask.any()
    assert "no noise or cover was found" in caplog.text


@pytest.mark.parametrize("where", ["landmarks", "box"])
def test_only_the_cover_changes_in_a_colour_photo(restore, photo, where):
    truth, points, covered, hole = photo
    places = {"landmarks": points, "box": (*(points[30] - (150, 215)), 310, 390)}
    face = restore(covered, **{where: places[where]})
    assert face.mask[hole].all() and not face.mask[~dilate(hole, 4)].any()
    assert np.array_equal(face.image[~face.mask], covered[~face.mask])
    assert np.abs(face.image - truth)[hole].mean() < 0.05
    assert np.abs(face.image - truth)[face.mask & ~hole].mean() < 0.02


def test_an_oval_is_found_too(restore, photo):
    truth, points = photo[:2]
    oval = cv2.ellipse(np.zeros(truth.shape[:2]), (points[62].tolist(), (130, 70), 20), 1, -1) > 0
    face = restore(np.where(oval[..., None], np.float32([0.2, 0.5, 0.9]), truth), landmarks=points)
    assert face.mask[oval].all() and face.mask.sum() < 1.2 * oval.sum()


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
    assert face.mask[hole[:, :right]].all() and face.mask.sum() < 1.3 * hole.sum()


def test_the_result_saves_and_has_a_head(restore, photo, tmp_path):
    face = restore(photo[2], landmarks=photo[1])
    face.save(tmp_path / "out.png")
    assert np.abs(read_photo(tmp_path / "out.png").pixels - face.image).max() < 1 / 255
    skin = face.render(yaw=10, size=64)[36:40, 30:36].mean(axis=(0, 1))
    x, y = photo[1][30].astype(int)
    assert np.abs(skin - photo[0][y - 20 : y + 20, x - 20 : x + 20].mean(axis=(0, 1))).max() < 0.15


@pytest.mark.parametrize("method", ["default", "paper"])
def test_a_hidden_face_is_an_error_and_not_the_mean_face(restore, photo, method):
    hidden = damage(photo[0], box=330, centre=photo[1][30])[0]
    with pytest.raises(NoFaceError, match="the image: too few keypoints"):
        restore(hidden, landmarks=photo[1], method=method)
    with pytest.raises(DataError, match="--landmarks"):
        restore(hidden, method=method)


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
def test_a_bad_option_is_named(restore, trial, options):
    with pytest.raises(InputError, match=next(iter(options))):
        restore(trial.image, **options)


def test_denoising_in_strips_leaves_no_seam():
    smooth = np.linspace(0.2, 0.8, 600, dtype=np.float32)[:, None, None].repeat(24, axis=1)
    noisy = smooth + np.random.default_rng(0).normal(0, 0.08, smooth.shape).astype(np.float32)
    result = denoised(noisy, 0.08)
    assert np.std(result - smooth) < 0.015
    assert np.allclose(result[440:520], denoised(noisy[240:], 0.08)[200:280], atol=1e-3)


def test_the_experiment_judges_its_targets(small, bank, no_networks, monkeypatch):
    for module in (protocol, task):
        monkeypatch.setattr(module, "load_bank", lambda *_: bank)
    lines = list(protocol.targets(list(protocol.rows(small, split(small)[1][0]))))
    assert [line["Met"] for line in lines if line["Case"].endswith("default")] == ["yes"] * 3


@pytest.fixture(scope="module")
def london_training(london):
    return london.only(*split(london)[0])


def test_real_faces_are_found_and_restored_together(london, london_training):
    truths = [ft.portrait(london, subject).image for subject in ("002", "004")]
    boxes = [damage(image, box=60, centre=(192, 255), textured=True) for image in truths]
    covered, hole = (np.hstack(parts) for parts in zip(*boxes, strict=True))
    face = ft.restore(covered, london_training, face="all", examples=300)
    assert face.mask[hole].all() and face.mask.sum() < 1.2 * hole.sum()
    assert np.abs(face.image - np.hstack(truths))[hole].mean() < 0.06


@pytest.mark.parametrize("name", ["portrait_1.jpg", "portrait_6.jpg"])
def test_beards_glasses_and_backdrop_are_not_damage(london_training, london, samples, name):
    path = samples / "portraits" / name
    face = ft.restore(path, london_training, examples=300)
    assert np.array_equal(face.image, read_photo(path).pixels)


def test_a_face_under_heavy_noise_is_found(london, london_training):
    truth = ft.portrait(london, "003").image
    face = ft.restore(ft.degrade(truth, noise=45), london_training, examples=300)
    assert face.noise == pytest.approx(45 / 255, rel=0.2)
    assert np.abs(face.image - truth).mean() < 8 / 255


def test_a_box_is_found_on_a_tilted_head(restore, photo):
    _, points, covered, hole = photo
    turn, size = cv2.getRotationMatrix2D(points[30].tolist(), 45, 1), hole.shape[::-1]
    image, hole = (cv2.warpAffine(x.astype(np.float32), turn, size) for x in (covered, hole))
    face = restore(image, landmarks=points @ turn[:, :2].T + turn[:, 2])
    assert face.mask[hole > 0.5].all() and face.mask.sum() < 1.3 * hole.sum()
