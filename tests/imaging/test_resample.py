import numpy as np
import pytest
from facetex.imaging.jpeg import quantisation_step, rounding_covariance
from hypothesis import given, settings
from hypothesis import strategies as st

from facetex.imaging.noise import noise_level
from facetex.imaging.reconcile import reconcile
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


@pytest.mark.parametrize("sigma", [4, 10, 25])
def test_noise_is_measured_to_within_a_fifth(sigma):
    level = noise_level(degrade(cloudy(), noise=sigma), EVERYWHERE)
    assert level * 255 == pytest.approx(sigma, rel=0.2)


def test_a_clean_image_has_no_noise_and_no_compression():
    clean = degrade(cloudy())
    assert noise_level(clean, EVERYWHERE) < 1.5 / 255
    assert quantisation_step(clean, EVERYWHERE, (0, 0)) == 0


def test_a_thumbnails_few_blocks_are_not_taken_for_compression():
    halves = [degrade(cloudy(24, 2, seed))[:, :12] for seed in range(200)]
    mirrored = [np.hstack([half, half[:, ::-1]]) for half in halves]
    assert not any(quantisation_step(image, EVERYWHERE[:24, :24], (0, 0)) for image in mirrored)


@pytest.mark.parametrize(("quality", "step"), [(30, 20), (50, 12), (75, 6)])
def test_compression_is_read_from_the_pixels_of_any_crop(quality, step):
    crop = degrade(cloudy(sigma=3), jpeg=quality)[5:, 3:]
    assert 255 * quantisation_step(crop, EVERYWHERE[5:, 3:], (3, 5)) == pytest.approx(step, abs=1)


def test_the_rounding_covariance_predicts_a_real_encoders_error():
    image = np.random.default_rng(0).random((96, 96, 1), "f4").repeat(3, axis=2) * 0.6 + 0.2
    error = (degrade(image, jpeg=50) - image).sum(axis=2) / 3**0.5
    impulse = np.zeros((8, 8, 3), np.float32)
    impulse[3, 4, 0] = 1
    predicted = rounding_covariance(impulse, 12 / 255, (0, 0))[3, 4, 0]
    assert error[3::8, 4::8].var() == pytest.approx(predicted, rel=0.3)


def test_a_reconciled_picture_degrades_to_its_input_and_keeps_its_detail():
    truth = (cloudy() + 0.3 * (cloudy(sigma=0.7, seed=1) - 0.5)).clip(0, 1)
    small, guess = shrink(truth, 8), truth + 0.5 * (cloudy(sigma=12, seed=2) - 0.5)
    image = reconcile(small, EVERYWHERE[:12, :12], guess, EVERYWHERE.astype("f4"))
    assert np.abs(shrink(image, 8) - small).max() < 1 / 255
    assert (image - truth).std() < 0.2 * (enlarge(small, 8) - truth).std()


def test_an_edge_in_the_background_gets_no_bright_rim():
    truth = np.full((96, 96, 3), 0.8, np.float32)
    truth[:, :43] = 0.1
    nothing = np.zeros_like(truth)
    image = reconcile(shrink(truth, 8), EVERYWHERE[:12, :12], nothing, nothing[..., 0])
    assert 0.09 < image.min() < image.max() < 0.81 < enlarge(shrink(truth, 8), 8).max()
