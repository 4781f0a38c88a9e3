"""Holes filled from their rims, and masks changed by distances."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetex.imaging.inpaint import inpaint
from facetex.imaging.masks import closed, dilate, joined, opened


@pytest.mark.parametrize("side", [20, 301])
def test_a_membrane_continues_a_harmonic_function(side):
    y, x = np.mgrid[: side + 20, : side + 25] / side
    image, hole = np.dstack([x, x * y]), np.pad(np.ones((side, side), bool), ((10, 10), (10, 15)))
    assert np.abs(inpaint(image, hole) - image).max() < (1e-4 if side == 20 else 0.02)


def test_a_membrane_fades_over_its_reach():
    hole = np.tile(np.arange(60) > 0, (3, 1))
    assert inpaint(np.ones((3, 60, 1)), hole, 8)[1, 8, 0] == pytest.approx(np.exp(-1), abs=0.01)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(2, 30), st.integers(2, 30), st.floats(0, 1))
def test_a_hole_is_never_read_and_the_rest_is_kept(seed, height, width, share):
    random = np.random.default_rng(seed)
    image, hole = random.random((height, width, 3), "f4"), random.random((height, width)) < share
    result = inpaint(image, hole)
    assert np.array_equal(result[~hole], image[~hole])
    assert np.array_equal(result, inpaint(np.where(hole[..., None], 1 - image, image), hole))
    assert result.min() >= -1e-4 and result.max() <= 1 + 1e-4


def test_masks_change_by_distances():
    mask = np.zeros((60, 60), bool)
    mask[10:30, 10:30] = mask[10:30, 33:50] = mask[45, :] = True
    assert dilate(mask, 3)[7, 20] and not dilate(mask, 3)[6, 20]
    assert closed(mask, 2)[20, 31] and not closed(mask, 2)[38, 20]
    assert opened(mask, 2)[20, 20] and not opened(mask, 2)[45].any()
    assert joined(mask, np.eye(60, dtype=bool) & opened(mask, 2)).sum() == 400
