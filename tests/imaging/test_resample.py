import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetex.imaging.denoise import without_grain
from facetex.imaging.reconcile import reconcile, unobserved
from facetex.imaging.resample import blurred, degrade, enlarge, shrink

EVERYWHERE = np.ones((96, 96), bool)


def cloudy(size=96, sigma=6, seed=0):
    image = blurred(np.random.default_rng(seed).normal(0, 1, (size, size, 3)).astype("f4"), sigma)
    return (0.5 + 0.1 * image / image.std()).clip(0, 1)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(4, 40))
def test_shrinking_by_quarters_equals_averaging_repeated_pixels(quarters):
    image = cloudy(23, 1)
    repeated, count = image.repeat(4, axis=0).repeat(4, axis=1), 92 // quarters
    blocks = repeated[: count * quarters, : count * quarters]
    expected = blocks.reshape(count, quarters, count, quarters, 3).mean(axis=(1, 3))
    np.testing.assert_allclose(shrink(image, quarters / 4), expected, atol=1e-5)


@pytest.mark.parametrize("sigma", [6, 10, 25])
def test_noise_is_measured_to_within_a_fifth(sigma):
    level = without_grain(degrade(cloudy(), noise=sigma), EVERYWHERE)[1]
    assert level * 255 == pytest.approx(sigma, rel=0.2)


def test_a_clean_image_has_no_noise():
    assert without_grain(degrade(cloudy()), EVERYWHERE)[1] == 0


def test_a_reconciled_picture_degrades_to_its_input_and_keeps_its_detail():
    truth = (cloudy() + 0.3 * (cloudy(sigma=0.7, seed=1) - 0.5)).clip(0, 1)
    small, guess = shrink(truth, 8), truth + 0.5 * (cloudy(sigma=12, seed=2) - 0.5)
    image = reconcile(guess, small)
    assert np.abs(shrink(image, 8) - small).max() < 1 / 255
    assert (image - truth).std() < 0.2 * (enlarge(small, 8) - truth).std()


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.sampled_from([1, 2, 3, 4, 8, 12]), st.integers(0, 99))
def test_an_unobserved_change_does_not_show_in_the_pixels(pixel, seed):
    change = cloudy(sigma=1, seed=seed)
    assert shrink(unobserved(change, pixel), pixel).std() < 0.1 * shrink(change, pixel).std()
