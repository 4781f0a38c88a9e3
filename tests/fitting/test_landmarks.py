"""The landmarks of a known head must give back its pose, identity and expression."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetex.errors import InputError
from facetex.fitting.landmarks import fit_landmarks
from facetex.head.fit import Fit, SurfacePoints
from facetex.head.tables import landmark_table
from facetex.imaging.camera import Camera, rotation_matrix
from facetex.io.landmarks import read_landmarks


def head(small, angles=(0, 0, 0), scale=12.0, expression=(), subject="004"):
    camera = Camera(scale, np.array([150.0, 170.0]), rotation_matrix(*angles))
    return Fit.of(small.model, camera, small.fits(subject)["front"].identity, expression)


def marks(fit, count=478):
    return (landmark_table(fit.model, count).points @ fit.points)[:, :2]


def shape_error(fit, truth):
    """Centimetres between two identities' faces, after the best shift and scale."""
    ours, theirs = (f.model.shape(f.identity)[f.model.face] for f in (fit, truth))
    ours, theirs = ours - ours.mean(axis=0), theirs - theirs.mean(axis=0)
    return np.linalg.norm(ours * theirs.std() / ours.std() - theirs, axis=1).mean()


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.floats(-50, 50), st.floats(-20, 20), st.floats(-170, 170), st.floats(0.8, 60))
def test_any_pose_and_size_is_recovered(small, yaw, pitch, roll, scale):
    truth = head(small, (yaw, pitch, roll), scale)
    (fit,) = fit_landmarks(small.model, [marks(truth)])
    np.testing.assert_allclose(fit.camera.angles, (yaw, pitch, roll), atol=3)
    assert fit.camera.scale == pytest.approx(scale, rel=0.05)
    assert np.median(np.linalg.norm(marks(fit) - marks(truth), axis=1)) < 0.04 * scale


@pytest.mark.parametrize(("count", "degrees"), [(5, 8), (68, 3), (189, 3)])
def test_every_scheme_gives_the_turn(small, count, degrees):
    (fit,) = fit_landmarks(small.model, [marks(head(small, (20, 0, 10)), count)])
    np.testing.assert_allclose(fit.camera.angles[::2], (20, 10), atol=degrees)


@pytest.mark.parametrize("yaw", [-30, 0, 30])
def test_the_shorter_schemes_of_other_programs_give_the_turn(small, yaw):
    truth = head(small, (yaw, 0, 10))
    dlib = marks(truth, 68)[[45, 42, 36, 39, 33]]
    for points, degrees in [(dlib, 8), (marks(truth, 189)[:179], 4), (marks(truth)[:468] + 0.5, 3)]:
        (fit,) = fit_landmarks(small.model, [read_landmarks(points)])
        np.testing.assert_allclose(fit.camera.angles[::2], (yaw, 10), atol=degrees)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.floats(-90, 90), st.floats(-35, 35), st.floats(-180, 180))
def test_true_landmarks_are_never_refused_or_taken_for_another_scheme(small, yaw, pitch, roll):
    truth = head(small, (yaw, pitch, roll))
    for count in (5, 68, 189, 478):
        assert len(read_landmarks(marks(truth, count))) == count


def test_views_share_one_identity_and_know_it_better_than_one_does(small):
    truths = [head(small, (yaw, 0, 0), scale) for yaw, scale in ((0, 12), (-45, 5), (45, 30))]
    fits = fit_landmarks(small.model, list(map(marks, truths)))
    (alone,) = fit_landmarks(small.model, [marks(truths[0])])
    assert all((fit.identity == fits[0].identity).all() for fit in fits)
    joint, single, mean = (shape_error(f, truths[0]) for f in (fits[0], alone, alone.mean_shape()))
    assert joint < single < mean and joint < 0.5 * mean


def test_each_view_keeps_its_own_expression(small):
    weights = np.array([0.8 * (name == "jawOpen") for name in small.model.expression_names])
    shut, gaping = fit_landmarks(
        small.model, [marks(head(small, expression=w)) for w in (0 * weights, weights)]
    )
    assert gaping.expression[weights.argmax()] > 0.55 and shut.expression.max() < 0.15
    assert gaping.expression.min() > -1e-9


def test_missing_and_wild_landmarks_do_not_drag_the_pose(small):
    points = marks(head(small, (15, 0, 0)))
    points[::3], points[1::40] = np.nan, points[1::40] + 80
    (fit,) = fit_landmarks(small.model, [points])
    np.testing.assert_allclose(fit.camera.angles, (15, 0, 0), atol=3)


def test_the_residual_lands_a_mouth_that_the_model_cannot_make(small):
    points = marks(head(small), 68)
    points[[48, 60], 1] -= 5
    (fit,) = fit_landmarks(small.model, [points])
    linear = replace(fit, residual=0 * fit.residual)
    ours, plain = (np.abs(marks(each, 68) - points)[48, 1] for each in (fit, linear))
    assert ours < 1.5 and ours < plain / 2


def test_the_derivatives_match_finite_differences(small):
    fit = head(small, (30, 10, -20))
    probes = SurfacePoints.at(small.model, landmark_table(small.model, 68).points)
    points, jacobian = probes.linearise(fit)
    step = np.random.default_rng(0).normal(0, 1e-3, jacobian.shape[2])
    change = probes.linearise(fit.stepped(step))[0] - points
    np.testing.assert_allclose(jacobian @ step, change, atol=0.01 * np.abs(change).max())


@pytest.mark.parametrize("points", [np.ones((68, 2)), np.full((68, 2), np.nan)])
def test_landmarks_without_an_area_are_refused(small, points):
    with pytest.raises(InputError, match="span an area"):
        fit_landmarks(small.model, [points])
