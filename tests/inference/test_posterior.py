from dataclasses import replace

import numpy as np
import pytest

import facetex as ft
from facetex.fitting.alignment import align
from facetex.head.view import View
from facetex.inference import regression
from facetex.inference.evidence import gather_evidence
from facetex.inference.posterior import solve_posterior
from facetex.inference.prior import weight_covariance
from facetex.io.images import read_photo


@pytest.fixture(scope="module")
def shown(small):
    return ft.portrait(small, "005")


@pytest.fixture(scope="module")
def others(small):
    return small.without("005")


def view_of(shown, factor, **damage):
    photo = read_photo(ft.degrade(shown.image, factor, **damage))
    return View.of(photo, shown.fit.scaled(1 / factor))


@pytest.mark.parametrize("factor", [16, 9])
def test_the_weights_are_those_of_the_dense_gaussian_solve(shown, others, factor, monkeypatch):
    monkeypatch.setattr(regression, "TOLERANCE", 1e-3)
    evidence = gather_evidence(view_of(shown, factor), others)
    (weights,) = regression.solve_weights([evidence], others)

    prior = weight_covariance(others.model, evidence.view.fit.width)
    matrix = evidence.covariance(np.arange(len(evidence.dual)), prior).astype(float)
    matrix += np.diag(evidence.independent.T.ravel())
    dual = np.linalg.solve(matrix, evidence.residual.T.ravel()).reshape(3, -1).T
    expected = prior @ evidence.rmatvec(np.ascontiguousarray(dual, "f4"))
    assert np.std(weights - expected) < 0.03 * expected.std()


def test_matvec_and_rmatvec_are_transposes(shown, others):
    evidence, random = gather_evidence(view_of(shown, 12), others), np.random.default_rng(0)
    dual = random.standard_normal(evidence.dual.shape, "f4")
    weights = random.standard_normal(evidence.rmatvec(dual).shape, "f4")
    forward, backward = (
        np.vdot(evidence.matvec(weights), dual),
        np.vdot(evidence.rmatvec(dual), weights),
    )
    assert forward == pytest.approx(backward, rel=1e-3)


def test_what_no_example_explains_is_singled_out(shown, others):
    view = view_of(shown, 6)
    x, y = view.fit.camera.project(others.model.anchors[[36]])[0, :2].astype(int)
    image = view.image.copy()
    image[y + 4 : y + 7, x : x + 3] = (0, 1, 0)
    (evidence,) = solve_posterior([replace(view, image=image)], others).solution.evidence
    outlier_scale = evidence.on_grid(evidence.outlier_scale)
    assert outlier_scale[y + 5, x + 1] > 2 * np.median(evidence.outlier_scale)


@pytest.mark.parametrize("factor", [16, 8])
def test_alignment_pulls_a_misplaced_fit_back(shown, others, factor):
    view = view_of(shown, factor)
    step = np.zeros(6 + others.model.modes.shape[2])
    step[:6] = 0.03, -0.06, 0.03, 0.03, 0.4, -0.3
    start = replace(view.fit.stepped(step), landmark_sigma_cm=0.3)
    before, after = (
        np.linalg.norm((fit.points - view.fit.points)[others.model.face, :2], axis=1).mean()
        for fit in (start, align(replace(view, fit=start), others))
    )
    assert after < 0.4 * before


def test_draws_have_the_posteriors_variance(shown, others):
    """At the pixels it is K − K·(K + E)⁻¹·K; without a draw of the error it comes out smaller."""
    evidence = gather_evidence(view_of(shown, 24, noise=8), others)
    evidence.features[..., len(others) :] = 0  # The light is not drawn.
    prior, rows = (
        weight_covariance(others.model, evidence.view.fit.width),
        np.arange(len(evidence.dual)),
    )
    total = evidence.covariance(rows, prior).astype(float)
    signal = total - evidence.covariance(rows, 0 * prior)
    total += np.diag(evidence.independent.T.ravel())
    expected = np.trace(signal - signal @ np.linalg.solve(total, signal))

    (mean,) = regression.solve_weights([evidence], others)
    draws = [regression.sample_weights([evidence], others, seed)[0] for seed in range(30)]
    found = np.mean([np.square(evidence.matvec(draw - mean)).sum() for draw in draws])
    assert found == pytest.approx(expected, rel=0.15)
