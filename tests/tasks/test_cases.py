"""Photos that once went wrong, from the folder `cases` of the source data."""

import numpy as np
import pytest

import facetex as ft
from facetex.errors import NoFaceError
from facetex.evaluation.baselines import bicubic
from facetex.evaluation.metrics import rms


@pytest.fixture(scope="module")
def case(real_data):
    if not (real_data / "cases").is_dir():
        pytest.skip("needs FACETEX_DATA/cases")
    return lambda name: ft.read_image(real_data / "cases" / f"{name}.png")


def middle(image):
    mask = np.zeros(image.shape[:2], bool)
    mask[len(mask) // 4 : -len(mask) // 4, len(mask) // 4 : -len(mask) // 4] = True
    return mask


def test_a_clean_thumbnail_is_not_taken_for_a_noisy_one(london, case):
    results = []
    for name in ("f1_p2_a", "f1_p2_b", "f1_p5"):
        small, truth = case(name), case(f"{name}_truth")
        results.append(ft.super_resolve(small, london, scale=16).image)
        assert rms(results[-1], truth, middle(truth)) < rms(
            bicubic(small, 16), truth, middle(truth)
        )
    assert rms(*results[:2], np.ones(results[0].shape[:2], bool)) < 3


@pytest.mark.parametrize(
    ("name", "scale", "size"),
    [("nearest4", 2, 48), ("bicubic16", 1, 24), ("nearest16", 1, 24), ("nearest24", 1, 16)],
)
def test_an_enlarged_thumbnail_gives_what_the_thumbnail_does(london, case, name, scale, size):
    truth, others = case("f3_122_truth"), london.without("122")
    again = ft.super_resolve(case(f"f3_122_{name}"), others, scale=scale).image
    native = ft.super_resolve(case(f"f3_122_native{size}"), others, scale=384 // size).image
    for mask in (middle(truth), np.ones((384, 384), bool)):
        assert rms(again, truth, mask) < 1.15 * rms(native, truth, mask)


def test_the_front_head_is_untouched_by_the_one_behind(london, case):
    small, truth = case("f6_042_122"), case("f6_042_122_truth")
    front = np.zeros(truth.shape[:2], bool)
    front[150:290, 150:270] = True
    both, first, second = (
        rms(ft.super_resolve(small, london.without(42, 122), scale=8, face=n).image, truth, front)
        for n in ("all", 1, 2)
    )
    assert both < 1.05 * min(first, second)


@pytest.mark.parametrize("task", [ft.super_resolve, ft.reconstruct])
@pytest.mark.parametrize("name", ["f8_hands", "f8_021_ear"])
def test_hands_and_ears_are_no_faces(london, case, task, name):
    with pytest.raises(NoFaceError):
        task(case(name), london)
