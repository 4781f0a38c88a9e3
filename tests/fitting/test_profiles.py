"""Profiles are fitted from five rough points and the outline, or else refused."""

import numpy as np
import pytest

import facetex as ft
from facetex.datasets import london as london_set
from facetex.evaluation import profiles
from facetex.fitting.faces import Landmarks, UnfittedPhoto
from facetex.fitting.head import fit_head
from facetex.fitting.profile import ProfileTerm
from facetex.head.tables import landmark_table
from facetex.io.images import read_photo
from facetex.networks.detector import profile_side


def five(fit, error=0.0):
    points = (landmark_table(fit.model, 5).points @ fit.points)[:, :2]
    return points + np.random.default_rng(1).normal(0, error * fit.camera.scale, points.shape)


def outline_gap(fit, truth):
    """The mean millimetres between the two leading outlines, from the eyes to the chin."""
    side = int(np.sign(truth.fit.camera.angles[0]))
    top, bottom = (landmark_table(fit.model, 68).points @ truth.fit.points)[[27, 8], 1].astype(int)
    ours, theirs = (
        each.raster(truth.image.shape).mask[top : bottom - 5, ::-side].argmax(axis=1)
        for each in (fit, truth.fit)
    )
    return 10 * np.abs(ours - theirs).mean() / truth.fit.camera.scale


@pytest.mark.parametrize(("yaw", "side"), [(-80, -1), (-35, 0), (0, 0), (40, 0), (88, 1)])
def test_five_points_tell_a_profile_at_any_tilt(small, yaw, side):
    points = five(ft.portrait(small, "002", yaw, width=24).fit)
    assert profile_side(points) == profile_side(points @ [[0.6, 0.8], [-0.8, 0.6]]) == side


@pytest.mark.parametrize(("subject", "yaw"), [("002", -80), ("004", 86), ("006", -76)])
def test_the_outline_is_found_from_rough_points(small, subject, yaw):
    truth = ft.portrait(small, subject, yaw)
    points = five(truth.fit, error=0.4)
    (fit,) = fit_head([read_photo(truth.image)], small.model, [Landmarks(points, 0.4)])
    assert (
        outline_gap(fit, truth)
        < 1.2
        < outline_gap(ProfileTerm(small.model, points).first_guess(), truth)
    )
    assert fit.camera.angles[0] == pytest.approx(yaw, abs=7)


@pytest.mark.parametrize("hidden", ["all", "nose"])
def test_a_profile_whose_outline_does_not_show_is_refused(small, hidden):
    truth = ft.portrait(small, "002", 80)
    image, points = truth.image.copy(), five(truth.fit)
    x, y = points[2].astype(int)
    rows = slice(None) if hidden == "all" else slice(y - 45, y + 25)
    image[rows, x - 60 :] = image[y, x - 70]
    with pytest.raises(UnfittedPhoto, match=r"side\.png: the head does not fit"):
        fit_head([read_photo(image, name="side.png")], small.model, [Landmarks(points, 0.4)])


def test_the_silhouette_distance_measures_a_known_shift(small):
    fit = ft.portrait(small, "002", 80).fit
    image = np.where(fit.raster((448, 384)).mask[..., None], (0.7, 0.5, 0.4), 0.85).astype("f4")
    shifted = fit.cropped(0.5 * fit.camera.scale, 0)
    assert profiles.silhouette_distance(image, fit) < 0.7
    assert 3 < profiles.silhouette_distance(image, shifted) < 5.5


def test_londons_profiles_are_stored_and_lie_on_the_silhouette(london):
    assert len(london.subjects) == 102
    assert sum(len(entry.shots) - 3 for entry in london.entries) >= 0.95 * 204
    for subject in london.subjects[1::8]:
        path = london_set.photo(subject, "left_profile")
        image, fit = ft.degrade(read_photo(path).pixels, 3), london.fits(subject)[path.name]
        assert profiles.silhouette_distance(image, fit.scaled(1 / 3)) < profiles.NEAR


def test_a_real_profile_fits_alone(london):
    rows = list(profiles.rows(london, "002"))
    assert [row["good"] for row in rows] == [100] * 4
