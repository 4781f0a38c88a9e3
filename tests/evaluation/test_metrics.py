import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import facetex as ft
from facetex.evaluation import baselines, metrics

TRUTH = np.random.default_rng(0).uniform(0.3, 0.7, (64, 64, 3)).astype(np.float32)
MASK = np.pad(np.ones((24, 24), bool), 20)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.floats(0.01, 0.25))
def test_an_offset_has_its_closed_form_error_and_no_effect_on_sharpness(offset):
    scores = metrics.scores(TRUTH + offset, TRUTH, MASK)
    assert scores["rms"] == pytest.approx(100 * offset, rel=1e-3)
    assert scores["psnr"] == pytest.approx(-20 * np.log10(offset), rel=1e-3)
    assert scores["sharpness"] == pytest.approx(1, rel=1e-3)


def test_only_the_mask_counts():
    image = TRUTH.copy()
    image[:8] = 0
    expected = {"rms": 0, "psnr": 100, "ssim": 1, "sharpness": 1}
    assert metrics.scores(image, TRUTH, MASK) == pytest.approx(expected)


@pytest.mark.parametrize(("period", "kept"), [(3, 1), (8, 0.5), (64, 0)])
def test_sharpness_counts_the_finest_two_octaves(period, kept):
    def stripes(length):
        return np.tile(0.2 * np.sin(np.arange(192) * 2 * np.pi / length)[:, None], (16, 1, 3))

    whole = np.ones((16, 192), bool)
    assert metrics.sharpness(stripes(period), stripes(4), whole) == pytest.approx(kept, abs=0.04)


def test_black_and_white_are_a_hundred_apart():
    assert metrics.skin_difference(0 * TRUTH, 0 * TRUTH + 1, MASK) == pytest.approx(100, abs=0.1)


def test_an_honest_deviation_covers_ninety_percent():
    noisy = TRUTH + np.random.default_rng(1).normal(0, 0.05, TRUTH.shape)
    for deviation in (np.full(TRUTH.shape, 0.05), np.full(MASK.shape, 0.05)):
        assert metrics.coverage(noisy, TRUTH, MASK, deviation) == pytest.approx(90, abs=2)


def test_the_baselines_learn_from_the_database(small):
    truth, others = ft.portrait(small, "002"), small.without("002")
    tiny, fit = ft.degrade(truth.image, 16), truth.fit.scaled(1 / 16)

    def error(image):
        return metrics.rms(image, truth.image, truth.mask)

    fair = error(baselines.position_patches(tiny, others, fit, 16))
    assert error(baselines.position_patches(tiny, small, fit, 16)) < fair
    assert fair < 0.9 * error(baselines.bicubic(tiny, 16))
    seen, unseen = (error(baselines.pca_fit(truth.image, db, truth.fit)) for db in (small, others))
    assert seen < 0.6 * unseen
