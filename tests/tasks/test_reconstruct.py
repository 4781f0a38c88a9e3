"""Several views, one head."""

import logging

import numpy as np
import pytest

import facetex as ft
from facetex.errors import InputError, NoFaceError
from facetex.evaluation import views
from facetex.evaluation.completion import from_the_front
from facetex.evaluation.metrics import rms, skin_difference
from facetex.evaluation.views import CASTS, Sitting, uncast
from facetex.head import regions
from facetex.head.tables import landmark_table
from facetex.imaging.resample import greyed

TINY = dict.fromkeys(CASTS, 16)


@pytest.fixture(scope="module")
def sitting(small):
    return Sitting(small, "002")


@pytest.fixture(scope="module")
def others(small):
    return small.without("002")


def seen_by(portrait):
    """The samples of the face that look toward the camera."""
    fit = portrait.fit
    return fit.model.mesh.to_samples(fit.model.face & (fit.camera.facing(fit.normals) > 0.7))


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("cast", [0, 1])
def test_three_tiny_views_beat_each_alone(sitting, method, cast):
    def error(names):
        face = sitting.rebuilt(dict.fromkeys(names, 16), cast, method=method)
        return sitting.error(face.texture, names[0], cast)

    assert error(list(CASTS)) < min(error([name]) for name in CASTS)


@pytest.mark.parametrize("factor", [16, 2])
def test_the_head_takes_any_views_colours(sitting, factor):
    face = sitting.rebuilt(dict.fromkeys(CASTS, factor), cast=1)
    for index, name in enumerate(CASTS):
        texture = uncast(face.head.texture_as_in(index), name, 1)
        assert skin_difference(texture, sitting.truth, sitting.skin) < 2
    red, _, blue = (face.render(40, size=64, view=1) - face.render(40, size=64)).mean(axis=(0, 1))
    assert red < -0.02 and blue > 0.02


def test_the_order_of_the_views_changes_only_whose_colours_come_first(sitting):
    forward, backward = (sitting.rebuilt(dict(list(TINY.items())[::s]), 1) for s in (1, -1))
    assert rms(backward.head.texture_as_in(2), forward.texture, sitting.skin) < 1


def test_a_sharp_view_keeps_its_own_pixels_among_tiny_ones(sitting):
    face, near = sitting.rebuilt(TINY | {"left": 1}), seen_by(sitting.portraits["left"])
    own, estimated = face.head.texture_as_in(1), face.head.estimated(1)
    assert rms(own, sitting.truth, near) < min(1.0, rms(estimated, sitting.truth, near) / 2)


def test_one_profile_gives_both_sides_unless_symmetry_is_off(sitting, others):
    profile = ft.portrait(sitting.database, "002", -80)
    far = seen_by(profile)[others.model.sample_mirror]
    mirrored, plain = (
        rms(
            ft.reconstruct(profile.image, others, fit=profile.fit, symmetry=s).texture,
            sitting.truth,
            far,
        )
        for s in (None, 0)
    )
    assert mirrored < min(2.5, plain)


@pytest.mark.parametrize("subject", ["030", "012"])
def test_one_profile_leaves_no_dark_streak_down_the_middle(london, samples, subject):
    face = ft.reconstruct(samples.parent / f"cases/f9_{subject}.png", london, exclude=subject)
    (x, y, z), heights = london.model.rest.T, london.model.anchors[:, 1]
    brightness = face.texture[: len(x)].mean(axis=1)
    for height in (heights[19] + 2, heights[29], heights[[57, 8]].mean()):
        band = (np.abs(y - height) < 0.5) & (z > 3)
        middle, beside = (brightness[band & (np.abs(np.abs(x) - at) < 0.5)] for at in (0, 2))
        assert middle.mean() > 0.9 * beside.mean()


@pytest.mark.parametrize("subject", ["001", "009"])
def test_a_three_quarter_photo_is_neither_washed_out_nor_striped_from_the_front(london, subject):
    front, turned = (ft.portrait(london, subject, view) for view in ("front", "right"))
    face, model = (
        ft.reconstruct(turned.image, london, exclude=subject, fit=turned.fit),
        london.model,
    )
    drawn = from_the_front(face.texture, front)
    assert -0.04 < (drawn - front.image)[front.mask].mean() < 0.02
    x, y, z = model.rest.T
    throat = (np.abs(y - model.anchors[8, 1] + 5) < 1) & (z > 2)
    across = [face.texture[: len(x)][throat & (np.abs(x - at) < 0.5)].mean() for at in range(-2, 3)]
    assert np.ptp(across) < 0.03


def test_a_gap_in_a_collar_leaves_no_spot_on_the_neck(sitting, others):
    front, model = sitting.portraits["front"], others.model
    collar = regions.neck(model) & (model.rest[:, 1] < model.anchors[8, 1])
    gap = np.hypot(model.rest[:, 0], model.rest[:, 1] - model.anchors[8, 1] + 3) < 1.6
    paint = front.fit.raster(front.image.shape).paint
    plain = np.where(paint(collar)[..., None] > 0.5, np.float32((0.2, 0.3, 0.9)), front.image)
    spotted = np.where(paint(gap)[..., None] > 0.5, 0.6 * front.image, plain)
    one, other = (ft.reconstruct(i, others, fit=front.fit).texture for i in (plain, spotted))
    assert rms(one, other, model.mesh.to_samples(gap & collar)) < 5


def test_a_grey_view_does_not_drain_the_others_colour(sitting, others):
    images = [sitting.small("front", 8), greyed(sitting.small("left", 2))]
    fits = [sitting.portraits[name].fit.scaled(1 / k) for name, k in (("front", 8), ("left", 2))]
    face = ft.reconstruct(images, others, fit=fits)
    assert skin_difference(face.texture, sitting.truth, seen_by(sitting.portraits["left"])) < 3
    assert np.ptp(face.head.texture_as_in(1), axis=1).max() < 1e-6


@pytest.mark.parametrize("factor", [1, 8])
def test_a_collar_stays_off_the_neck(sitting, others, factor):
    front, model = sitting.portraits["front"], others.model
    collar = regions.neck(model) & (model.rest[:, 1] < model.anchors[8, 1])
    dressed = front.fit.raster(front.image.shape).paint(collar)[..., None] > 0.5
    image = ft.degrade(np.where(dressed, np.float32((0.2, 0.3, 0.9)), front.image), factor)
    neck = ft.reconstruct(image, others, fit=front.fit.scaled(1 / factor)).texture
    red, _, blue = neck[model.mesh.to_samples(collar)].T
    assert (blue > red).mean() < 0.02


def test_fitted_views_of_any_size_share_one_identity(sitting, others):
    factors = {"front": 8, "left": 4, "right": 12}
    table = landmark_table(others.model, 478).points
    points = [
        (table @ sitting.portraits[v].fit.scaled(1 / k).points)[:, :2] + 0.5
        for v, k in factors.items()
    ]
    face = ft.reconstruct(
        [sitting.small(*view) for view in factors.items()], others, landmarks=points
    )
    assert np.ptp([fit.identity for fit in face.fits], axis=0).max() < 0.01
    np.testing.assert_allclose([f.camera.angles[0] for f in face.fits], (0, -35, 35), atol=4)
    assert sitting.error(face.texture) < 3


def test_detail_and_variations_keep_the_own_pixels(sitting):
    face, near = sitting.rebuilt(TINY | {"front": 1}), seen_by(sitting.portraits["front"])
    smooth = face.with_detail(0)
    assert rms(smooth.texture, face.texture, near) < 0.2 and (smooth.texture != face.texture).any()
    assert 0 < np.abs(face.variations(1)[0] - face.image).mean() < 0.01


def test_super_resolve_takes_several_views(sitting, others):
    front, fits = sitting.portraits["front"], [p.fit for p in sitting.portraits.values()]
    images = [sitting.small(view, k) for view, k in zip(CASTS, (32, 4, 4), strict=True)]
    fits = [fit.scaled(1 / k) for fit, k in zip(fits, (32, 4, 4), strict=True)]
    one, three = (
        ft.super_resolve(images[:n], others, scale=32, fit=fits[:n], detail=0) for n in (1, 3)
    )
    assert rms(three.image, front.image, front.mask) < 0.95 * rms(
        one.image, front.image, front.mask
    )


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (0, {}, "no images"),
        (1, {"face": "all"}, "one head"),
        (2, {"box": [(0, 0, 9, 9)]}, "one item for each of the 2"),
    ],
)
def test_bad_requests_are_refused(others, count, options, message):
    with pytest.raises(InputError, match=message):
        ft.reconstruct([np.zeros((9, 9, 3))] * count, others, **options)


def test_a_photo_without_a_face_is_named_and_left_out(london, caplog):
    blank, others = np.full((60, 60, 3), 0.5), london.without("002")
    photos = [ft.degrade(ft.portrait(london, "002", v).image, 2) for v in ("front", "left_profile")]
    with caplog.at_level(logging.WARNING):
        face = ft.reconstruct([photos[0], blank, photos[1]], others)
    assert "no face found" in caplog.text
    np.testing.assert_allclose([fit.camera.angles[0] for fit in face.fits], (0, -82), atol=8)
    with pytest.raises(NoFaceError):
        ft.reconstruct([blank, blank], others)


def test_on_london_three_tiny_views_with_casts_beat_the_front(london):
    sittings = [Sitting(london, subject) for subject in ("002", "004", "006", "008")]
    one, three = (
        np.mean([s.error(s.rebuilt(factors, cast=1).texture, cast=1) for s in sittings])
        for factors in ({"front": 16}, TINY)
    )
    assert three < one


@pytest.mark.parametrize("subject", ["007", "027", "043"])
def test_blind_three_quarter_views_do_not_spoil_the_front(london, subject):
    sitting = Sitting(london, subject)
    one, three = (
        sitting.error(sitting.rebuilt(factors, cast=1, blind=True).texture, cast=1)
        for factors in ({"front": 16}, TINY)
    )
    assert three < 1.02 * one


def test_sharper_three_quarter_photos_do_not_spoil_an_enlargement(london):
    errors = np.zeros(2)
    for sitting in (Sitting(london, subject) for subject in ("007", "027", "037")):
        front = sitting.portraits["front"]
        images = [sitting.small(view, k) for view, k in zip(CASTS, (16, 4, 4), strict=True)]
        for index, given in enumerate((images[:1], images)):
            face = ft.super_resolve(given, london, exclude=sitting.subject, scale=16, detail=0)
            errors[index] += rms(face.image, front.image, front.mask)
    assert errors[1] < errors[0]


def test_the_target_compares_with_the_best_single_view():
    row = {"subject": "002", "case": "Default", "front": 5.0, "left": 4.0, "right": 9.0}
    for joint, met in ((3.9, "yes"), (4.1, "no")):
        (table,) = views.tables([row | {"joint": joint}])
        assert [line["Met"] for line in table.targets] == [met]


def test_without_the_networks_a_loose_box_is_drawn_onto_the_features(small, monkeypatch):
    monkeypatch.setattr("facetex.io.sources.at_hand", lambda _: False)
    truth = ft.portrait(small, "007")
    face = ft.reconstruct(ft.degrade(truth.image, 4), small, exclude="007", box=(24, 25, 48, 62))
    misses = (face.fit.scaled(4).points - truth.fit.points)[small.model.face, :2]
    assert np.linalg.norm(misses, axis=1).mean() < 0.4 * truth.fit.camera.scale
    assert "007" not in face.database.subjects
