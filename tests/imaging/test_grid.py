import cv2
import numpy as np
import pytest
from skimage import data

import facetex as ft
from facetex.imaging.grid import find_grid

SHARP = data.astronaut()[:256, 96:352]
SMALL = cv2.resize(SHARP, (64, 64), interpolation=cv2.INTER_AREA)


@pytest.mark.parametrize("kernel", [cv2.INTER_NEAREST, cv2.INTER_LINEAR, cv2.INTER_CUBIC])
@pytest.mark.parametrize("period", [5, 8])
def test_a_thumbnail_is_recovered_from_a_crop_of_its_enlargement(kernel, period):
    crop = cv2.resize(SMALL, None, fx=period, fy=period, interpolation=kernel)[
        2 * period :, period:
    ]
    grid = find_grid(crop, 20, (period, 2 * period))
    assert grid.period == pytest.approx(period, abs=0.01)
    found = grid.thumbnail(crop.astype("f4"))
    assert np.abs(found[:60, :60] - SMALL[2:62, 1:61]).mean() < 1.5


@pytest.mark.parametrize("damage", [{}, {"jpeg": 20}, {"noise": 10}, {"factor": 4}], ids=str)
def test_a_photo_that_was_not_enlarged_has_no_grid(damage):
    assert find_grid(ft.degrade(SHARP / np.float32(255), **damage), 20) is None
