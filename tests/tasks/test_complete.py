"""`complete`: holes, found clutter, and frontal views."""

import numpy as np
import pytest
from PIL import Image

import facetex as ft
from facetex.cli import main
from facetex.datasets.gather import flagged
from facetex.datasets.occluders import occluded
from facetex.evaluation import completion
from facetex.evaluation.baselines import telea
from facetex.evaluation.metrics import intersection_over_union, rms, skin_difference
from facetex.head.tables import landmark_table
from facetex.imaging.masks import dilate
from facetex.imaging.resample import LUMINANCE
from facetex.io.images import read_photo, to_bytes, write_image
from facetex.io.landmarks import write_landmarks


def marks(fit):
    return (landmark_table(fit.model, 68).points @ fit.points)[:, :2]


def hole_at(truth, landmarks):
    x, y = marks(truth.fit)[landmarks].mean(axis=0).astype(int)
    hole, half = np.zeros(truth.image.shape[:2], bool), round(truth.fit.width / 6.4)
    hole[y - half : y + half, x - half : x + half] = True
    return hole


def scribbled(image, hole):
    return np.where(hole[..., None], np.random.default_rng(0).random(image.shape, "f4"), image)


@pytest.fixture(scope="module")
def case(small):
    truth = ft.portrait(small, small.clean_shaven().subjects[1], width=128)
    return truth, small.without(truth.subject), hole_at(truth, [36, 39])


@pytest.mark.parametrize("method", ["default", "paper", "paper-basic"])
def test_only_the_hole_changes_and_it_is_never_read(case, method):
    truth, others, hole = case
    first, second = (
        ft.complete(image, others, mask=hole, landmarks=marks(truth.fit), method=method)
        for image in (truth.image, scribbled(truth.image, hole))
    )
    assert np.array_equal(first.image[~hole], truth.image.clip(0, 1)[~hole])
    assert np.array_equal(first.image, second.image)
    assert np.array_equal(first.texture, second.texture)
    assert np.array_equal(first.mask, hole)
    assert rms(first.image, truth.image, hole) < rms(telea(truth.image, hole), truth.image, hole)


def test_a_clean_face_comes_back_as_it_was_and_that_is_said(case, caplog):
    truth, others, _ = case
    face = ft.complete(to_bytes(truth.image), others, fit=truth.fit)
    assert np.array_equal(to_bytes(face.image), to_bytes(truth.image))
    assert "found no glasses or covers" in caplog.text


def test_the_paper_finds_a_cover_by_its_misfit(case):
    truth, others, _ = case
    image, covered = occluded(truth.image, truth.fit, "box", seed=1)
    face = ft.complete(image, others, fit=truth.fit, method="paper")
    assert intersection_over_union(face.mask, covered) > 0.7


def test_the_command_saves_what_it_replaced(small_path, case, tmp_path):
    truth = case[0]
    image, covered = occluded(truth.image, truth.fit, "mask")
    write_image(photo := tmp_path / "a.png", image)
    write_landmarks(points := tmp_path / "a.pts", marks(truth.fit))
    command = [
        "complete",
        photo,
        "--database",
        small_path,
        "--landmarks",
        points,
        "-o",
        tmp_path / "b.png",
    ]
    for remove, wanted in (("covers", covered), ("Glasses", np.zeros_like(covered))):
        assert (
            main([*map(str, [*command, "--remove", remove, "--save-mask", tmp_path / "m.png"])])
            == 0
        )
        saved = ft.read_image(tmp_path / "m.png")[..., 0] > 0.5
        assert intersection_over_union(saved, wanted) > 0.8
        assert np.array_equal(ft.read_image(tmp_path / "b.png")[~saved], image[~saved])
    for taken in (photo, tmp_path / "b.png"):
        assert main([*map(str, [*command, "--save-mask", taken])]) != 0
    assert np.array_equal(ft.read_image(photo), image)


def test_erased_pixels_are_not_given_back(case):
    truth, others, hole = case
    first, second = (
        ft.complete(np.dstack([image, ~hole]), others, fit=truth.fit)
        for image in (truth.image, scribbled(truth.image, hole))
    )
    assert np.array_equal(first.image, second.image)
    assert not first.alpha[hole & ~first.mask].any()


def test_a_toned_print_keeps_its_tone(case):
    truth, others, _ = case
    level, hole = truth.image @ LUMINANCE, hole_at(truth, [51, 57])
    tint = np.multiply.outer(level * (1 - level), (0.3, -0.075, -0.4))
    result = ft.complete(level[..., None] + tint, others, mask=hole, fit=truth.fit).image[hole]
    level = result @ LUMINANCE
    tint = np.outer(level * (1 - level), (0.3, -0.075, -0.4))
    assert np.abs(result - level[:, None] - tint).max() < 3 / 255


def test_a_covers_fringe_does_not_tint_the_fill(case):
    truth, others, hole = case
    fringed = np.where(
        dilate(hole, 2)[..., None], (truth.image + np.array([0, 1, 0])) / 2, truth.image
    )
    result = ft.complete(fringed, others, mask=hole, fit=truth.fit).image
    assert abs(((result - truth.image)[hole] @ (1, -1, 0)).mean()) < 5 / 255


def test_a_wholly_hidden_face_is_not_invented(case):
    truth, others, _ = case
    with pytest.raises(ft.NoFaceError, match="hidden"):
        ft.complete(truth.image, others, mask=dilate(truth.mask, 12), fit=truth.fit)


def test_found_glasses_go(case):
    truth, others, _ = case
    image, covered = occluded(truth.image, truth.fit, "glasses")
    face = ft.complete(image, others, fit=truth.fit)
    assert rms(face.image, truth.image, covered) < rms(image, truth.image, covered) / 4


def test_only_a_hole_where_beards_grow_is_filled_clean_shaven(case):
    truth, others, eye = case
    others = flagged(others, others.subjects[:3])
    for hole, wanted in ((eye, others), (hole_at(truth, [51]), others.clean_shaven())):
        face = ft.complete(truth.image, others, mask=hole, fit=truth.fit)
        assert face.head.estimate.solution.database.subjects == wanted.subjects
    assert len(others.clean_shaven()) < len(others)


def test_a_grey_photo_stays_grey_whatever_is_under_the_mask(case, tmp_path):
    truth, others, hole = case
    Image.fromarray(hole).save(tmp_path / "mask.png")
    grey = truth.image[..., [1, 1, 1]]
    face = ft.complete(scribbled(grey, hole), others, mask=tmp_path / "mask.png", fit=truth.fit)
    assert np.ptp(face.image, axis=2).max() < 1e-6
    assert rms(face.image, grey, hole) < 8


def test_transparency_is_kept_except_in_the_hole(case):
    truth, others, hole = case
    image = np.dstack([scribbled(truth.image, hole | ~truth.mask), truth.mask & ~hole])
    face = ft.complete(image, others, mask=hole, fit=truth.fit)
    assert np.array_equal(face.alpha[~hole], truth.mask[~hole])
    assert face.alpha[hole].mean() > 0.95
    assert rms(face.image, truth.image, hole & truth.mask) < 8


@pytest.mark.parametrize("width", [24, 600])
def test_any_size_of_face(small, case, width):
    truth = ft.portrait(small, case[0].subject, width=width)
    hole = hole_at(truth, [42, 45])
    hole[:4, :4] = True
    face = ft.complete(scribbled(truth.image, hole), case[1], mask=hole, fit=truth.fit)
    assert rms(face.image, truth.image, hole) < 7


def test_variations_differ_in_the_hole_alone(case):
    truth, others, hole = case
    first, second = ft.complete(truth.image, others, mask=hole, fit=truth.fit).variations(2)
    assert np.array_equal(first[~hole], second[~hole])
    assert rms(first, second, hole) > 0.3


def test_a_turned_face_is_completed_with_matching_eyes(small, case):
    truth, others, _ = case
    turned = ft.portrait(small, truth.subject, 60, width=128)
    face = ft.complete(turned.image, others, frontal=True, fit=turned.fit)
    assert np.array_equal(face.image, face.render())
    assert rms(completion.from_the_front(face.texture, truth), truth.image, truth.mask) < 4
    model = small.model
    offsets = (model.rest - model.rest[model.eyes[0]]) @ (1, 1j, 0)
    iris = (abs(abs(offsets) - 0.35) < 0.15) & (offsets.imag < 0.1) & model.face
    assert skin_difference(face.texture[: len(iris)], face.texture[model.mirror], iris) < 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mask": np.zeros((5, 7), bool)}, "7×5"),
        ({"mask": np.ones((8, 8), bool)}, "whole photo"),
        ({"mask": ~np.pad(np.ones((2, 2), bool), 3)}, "invert"),
        ({"remove": "hat"}, "some of glasses, covers, beard"),
        ({"remove": "beard", "method": "paper"}, "no mask or paper method"),
        ({"save_mask": "mask.glb"}, "mask.glb"),
        ({"frontal": True, "face": "all"}, "one head"),
        ({"method": "paper", "detail": 1}, "no option detail"),
    ],
)
def test_bad_options_are_refused_before_any_work(options, message):
    with pytest.raises(ft.FacetexError, match=message):
        ft.complete(np.zeros((8, 8, 3)), "no such database", **options)


@pytest.mark.slow
def test_the_evaluation_reports_each_method(small):
    rows = list(completion.rows(small, small.clean_shaven().subjects[1]))
    assert [row["method"] for row in rows] == list(completion.METHODS)


@pytest.mark.parametrize("kind", ["mask", "sunglasses"])
def test_blind_detection_and_fit_ignore_what_is_covered(london, kind):
    truth, others = ft.portrait(london, "002"), london.without("002")
    image, covered = occluded(truth.image, truth.fit, kind)
    first, second = (
        ft.complete(one, others, mask=covered) for one in (image, scribbled(image, covered))
    )
    assert np.array_equal(first.image, second.image)
    for face in (first, ft.complete(image, others)):
        misses = np.linalg.norm(marks(face.fit) - marks(truth.fit), axis=1)[17:]
        assert misses.mean() < 0.02 * truth.fit.width


def test_every_face_is_cleared(london):
    pair = [ft.portrait(london, subject) for subject in ("002", "006")]
    drawn = [occluded(truth.image, truth.fit, "box", seed=1) for truth in pair]
    image, covered = (np.hstack(parts) for parts in zip(*drawn, strict=True))
    face = ft.complete(read_photo(image), london.without("002", "006"), face="all")
    assert intersection_over_union(face.mask, covered) > 0.7
    assert rms(face.image, np.hstack([truth.image for truth in pair]), covered) < 10
