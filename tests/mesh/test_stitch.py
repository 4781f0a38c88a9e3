import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetex.mesh.stitch import shares, smoothed, stitch


@pytest.fixture(scope="module")
def scene(sheet):
    """A mesh, its samples' x, and a texture with detail at the finest level."""
    mesh = sheet(10)[0]
    x = mesh.to_samples(mesh.vertices)[:, 0]
    texture = np.random.default_rng(0).uniform(0.3, 0.6, (len(x), 3)).astype(np.float32)
    return mesh, x, texture


@settings(max_examples=10, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), count=st.integers(1, 4))
def test_layers_that_agree_come_back_whatever_their_weights(scene, seed, count):
    mesh, x, texture = scene
    weights = np.random.default_rng(seed).uniform(0.01, 1, (count, len(x)))
    np.testing.assert_allclose(stitch(mesh, np.array([texture] * count), weights), texture, 0, 1e-4)


def test_a_brighter_layer_joins_without_a_step_and_the_first_is_kept(scene):
    mesh, x, texture = scene
    weights = np.array([np.clip(0.5 - x / 6, 0, 1), np.clip(0.5 + x / 6, 0, 1)])
    change = stitch(mesh, np.array([texture, texture + 0.2]), weights) - texture
    assert np.abs(change[x < -3]).max() < 1e-5
    assert np.abs(np.diff(change[mesh.finer.edges], axis=1)).max() < 0.01


def test_a_hole_is_filled_from_its_rim_and_not_from_what_the_layer_holds(scene):
    mesh, x, _ = scene
    ramp, seen = np.tile(0.5 + x[:, None] / 40, 3), np.abs(x) > 4
    results = [
        stitch(mesh, np.where(seen[:, None], ramp, junk)[None], 1.0 * seen[None]) for junk in (0, 1)
    ]
    np.testing.assert_allclose(*results, atol=1e-5)
    assert np.abs(results[0] - ramp).max() < 0.03


def test_the_base_shows_its_detail_where_no_layer_does(scene):
    mesh, x, texture = scene
    result = stitch(mesh, np.full((1, len(x), 3), 0.45), 1.0 * (x < 0)[None], base=texture)
    assert np.abs(result[x < -2] - 0.45).max() < 1e-5
    assert np.abs(result - texture)[x > 4].mean() < 0.02


def test_a_faded_rim_leaves_no_mark_and_the_base_takes_the_layers_tone(scene):
    mesh, x, texture = scene
    layer, seen = np.where(x[:, None] > -1, 0, texture + 0.2), 1.0 * (x < 0)
    opacity = np.clip(-2 - x, 0, 1)
    change = stitch(mesh, layer[None], seen[None], base=texture, opacity=opacity) - texture
    assert change[np.abs(x) < 2].min() > 0.15


def test_the_best_layer_takes_nearly_all_and_none_takes_the_unseen():
    parts = shares(np.array([[0.9, 0.5, 0], [0.4, 0.5, 0]]))
    np.testing.assert_allclose(parts, [[1, 0.5, 0], [0, 0.5, 0]], atol=0.01)


def test_smoothing_keeps_a_constant_and_calms_noise(scene):
    mesh, _, texture = scene
    noise = texture[: len(mesh.vertices)]
    np.testing.assert_allclose(smoothed(mesh, np.ones_like(noise), 5), 1, atol=1e-5)
    assert smoothed(mesh, noise, 5).std() < noise.std() / 4
