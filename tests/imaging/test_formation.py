import numpy as np
import pytest

import facetex as ft
from facetex.head.view import View
from facetex.imaging.resample import shrink
from facetex.io.images import read_photo


def view_of(shown, factor):
    return View.of(read_photo(shrink(shown.image, factor)), shown.fit.scaled(1 / factor))


@pytest.mark.parametrize("factor", [4, 6.5, 16])
@pytest.mark.parametrize("yaw", [0, 50])
def test_the_operator_predicts_the_degraded_photo_at_any_factor(small, factor, yaw):
    seen = view_of(ft.portrait(small, "003", yaw), factor).observation
    predicted = seen.operator @ small.examples.texture(small.label("003"))
    np.testing.assert_allclose(seen.operator.sum(axis=1), 1, atol=1e-4)
    assert len(predicted) > 100
    assert np.sqrt(np.mean((predicted - seen.colours) ** 2)) < 0.003


def test_border_pixels_and_the_hidden_side_are_not_observed(small):
    shown = ft.portrait(small, "003", 70)
    view = view_of(shown, 8)
    assert (view.pooled.coverage < 0.9).any()
    assert (view.observation.coverage > 0.999).all()
    observed = view.observation.operator.sum(axis=0)[: len(shown.fit.vertices)] > 0
    assert (shown.fit.camera.facing(shown.fit.normals)[observed] > -0.2).mean() > 0.999
    assert not observed[shown.fit.vertices[:, 0] > 6.5].any()


def test_rendering_then_sampling_returns_the_texture(small):
    colours, weights = view_of(ft.portrait(small, "003", 20, width=320), 1).sample()
    errors = np.abs(colours - small.examples.texture(small.label("003")))[weights > 0.3]
    assert len(errors) > 0.3 * len(weights)
    assert errors.mean() < 0.01


def test_hidden_pixels_are_missing_data(small):
    shown = ft.portrait(small, "003")
    image, fit = shrink(shown.image, 8), shown.fit.scaled(1 / 8)
    hidden = np.zeros(image.shape[:2], bool)
    hidden[:, :24] = True
    view = View.of(read_photo(image), fit, hidden=hidden)
    assert (view.observation.pixels[:, 0] + view.origin[0]).min() == 24
