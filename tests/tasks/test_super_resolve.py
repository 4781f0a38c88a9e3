import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import facetex as ft
from facetex.errors import InputError
from facetex.evaluation import metrics
from facetex.evaluation.baselines import bicubic
from facetex.evaluation.protocol import TUNED_ALPHA
from facetex.imaging.resample import shrink


@pytest.fixture(scope="module")
def shown(small):
    return ft.portrait(small, "005")


def enlarged(database, shown, factor, **options):
    tiny, fit = ft.degrade(shown.image, factor), shown.fit.scaled(1 / factor)
    return ft.super_resolve(tiny, database.without(shown.subject), scale=factor, fit=fit, **options)


def error(image, shown):
    return metrics.rms(image, shown.image, shown.mask)


@pytest.fixture(scope="module")
def face(small, shown):
    return enlarged(small, shown, 16)


def test_the_default_beats_the_paper_and_bicubic(small, shown, face):
    paper = enlarged(small, shown, 16, method="paper", alpha=TUNED_ALPHA).image
    interpolated = bicubic(ft.degrade(shown.image, 16), 16)
    assert error(face.image, shown) < error(paper, shown) < error(interpolated, shown)


def test_degrading_the_result_gives_the_input(shown, face):
    misses = np.abs(shrink(face.image, 16) - ft.degrade(shown.image, 16))
    assert misses[shrink(shown.mask, 16) > 0.99].max() < 2 / 255


def test_detail_trades_error_for_sharpness(small):
    shown = ft.portrait(small, "001")
    blind = partial(ft.super_resolve, ft.degrade(shown.image, 16), small.without("001"), scale=16)
    face = blind()
    smooth, sharp = (face.with_detail(detail).image for detail in (0, 1))
    assert error(smooth, shown) < error(sharp, shown)
    low, high = (metrics.sharpness(image, shown.image, shown.mask) for image in (smooth, sharp))
    assert high > 1.1 * low
    np.testing.assert_allclose(smooth, blind(detail=0).image, atol=1e-6)


def test_variations_differ_but_explain_the_same_pixels(shown, face):
    first, second = face.variations(2)
    assert error(first, shown) < 1.6 * error(face.image, shown)
    assert metrics.rms(first, second, shown.mask) > 0.4
    inside = shrink(shown.mask, 16) > 0.99
    assert np.abs(shrink(first - second, 16))[inside].max() < 2 / 255
    np.testing.assert_allclose(face.variations(1, seed=1)[0], second, atol=1e-6)


def test_confidence_is_low_where_the_error_is_large(small, shown, face):
    errors = np.abs(face.image - shown.image).mean(axis=2)[shown.mask]
    sure = face.confidence[shown.mask] > np.median(face.confidence[shown.mask])
    assert errors[~sure].mean() > 1.5 * errors[sure].mean()
    finer = enlarged(small, shown, 4).confidence
    assert finer[shown.mask].mean() > face.confidence[shown.mask].mean()


def test_a_fractional_scale_gives_the_same_picture(small, shown, face):
    tiny, fit = ft.degrade(shown.image, 16), shown.fit.scaled(1 / 16)
    image = ft.super_resolve(tiny, small.without("005"), scale=6.5, fit=fit).image
    assert image.shape == (182, 156, 3)
    assert np.abs(image - shrink(face.image, 16 / 6.5)).mean() < 0.005


def test_a_sharp_photo_keeps_its_own_pixels_in_the_texture(small, shown):
    head = ft.super_resolve(shown.image, small.without("005"), scale=1, fit=shown.fit)
    seen = head.views[0].sample()[1] > 0.5
    truth = small.examples.texture(small.label("005"))
    own, guessed = (np.std((t - truth)[seen]) for t in (head.texture, head.head.estimated()))
    assert own < 0.6 * guessed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"detail": 2}, "detail must be"),
        ({"method": "paper", "detail": 0.5}, "has no option detail"),
        ({"method": "best"}, "method must be"),
        ({"alfa": 1}, "no option alfa"),
        ({"iterations": -1}, "iterations"),
    ],
)
def test_a_bad_option_is_named(small, shown, options, message):
    with pytest.raises(InputError, match=message):
        enlarged(small, shown, 16, **options)


def test_the_paper_method_has_no_confidence(small, shown):
    with pytest.raises(InputError, match="default method"):
        _ = enlarged(small, shown, 16, method="paper").confidence


@pytest.mark.slow
def test_the_result_does_not_depend_on_the_threads(small_path, tmp_path, face):
    script = (
        "import sys, numpy, facetex as ft; db = ft.load_database(sys.argv[1]);"
        "p = ft.portrait(db, '005'); tiny, fit = ft.degrade(p.image, 16), p.fit.scaled(1 / 16);"
        "numpy.save(sys.argv[2], ft.super_resolve(tiny, db.without(5), scale=16, fit=fit).image)"
    )
    threads = {f"{name}_NUM_THREADS": "3" for name in ("NUMBA", "OMP", "OPENBLAS")}
    command = [sys.executable, "-c", script, small_path, tmp_path / "three.npy"]
    subprocess.run(command, env=os.environ | threads, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "three.npy"), face.image, atol=0.2 / 255)


def test_on_london_at_12_px_each_method_beats_the_one_before(london):
    errors = []
    for subject in [name for name in london.subjects if int(name) % 2 == 0][::5]:
        shown = ft.portrait(london, subject)
        tiny = ft.degrade(shown.image, 16)
        basic, paper = (
            enlarged(london, shown, 16, method=method, alpha=TUNED_ALPHA).image
            for method in ("paper-basic", "paper")
        )
        blind = ft.super_resolve(tiny, london.without(subject), scale=16, detail=0).image
        errors.append([error(image, shown) for image in (bicubic(tiny, 16), basic, paper, blind)])
    interpolated, basic, paper, blind = np.mean(errors, axis=0)
    assert blind < paper < min(basic, interpolated, 5.0)
