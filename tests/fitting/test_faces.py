"""Finding a face with no detector, as on a machine that has downloaded nothing."""

import cv2
import numpy as np
import pytest
from skimage import data

import facetex as ft
from facetex.errors import InputError, NoFaceError
from facetex.fitting.faces import find_landmarks
from facetex.io import sources
from facetex.io.images import read_photo
from facetex.networks.canvas import POINTS

CROP = cv2.resize(data.astronaut()[20:220, 124:324], (50, 50), interpolation=cv2.INTER_AREA)


@pytest.fixture(autouse=True)
def no_downloads(monkeypatch):
    monkeypatch.setattr(sources, "at_hand", lambda *_: False)
    monkeypatch.setattr(sources, "locate", lambda *_, **__: pytest.fail("a download began"))


def points(image, **where):
    (seen,) = find_landmarks(read_photo(image), download=False, **where)
    return seen.points[POINTS]


@pytest.mark.parametrize("degrees", [30, -45, 90, 180])
def test_a_head_crop_is_found_at_any_tilt(degrees):
    turn = cv2.getRotationMatrix2D((24.5, 24.5), degrees, 1)
    turned = cv2.warpAffine(CROP, turn, (50, 50), None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    expected = points(CROP) @ turn[:, :2].T + turn[:, 2]
    assert np.linalg.norm(points(turned) - expected, axis=1).mean() < 0.7


@pytest.mark.parametrize("box", [(13, 11, 24, 29), (6, 0, 38, 44), (16, 15, 22, 22)])
def test_a_rough_box_gives_the_same_landmarks(box):
    assert np.linalg.norm(points(CROP, box=box) - points(CROP), axis=1).mean() < 0.4


@pytest.mark.parametrize("name", ["rocket", "moon", "immunohistochemistry"])
def test_no_face_is_seen_in_other_things(name):
    with pytest.raises(NoFaceError, match="--box"):
        points(getattr(data, name)())


def test_a_box_beside_the_photo_or_not_in_pixels_is_refused():
    for box, reason in (((80, 0, 20, 20), "outside"), ((0.2, 0.2, 0.5, 0.6), "pixels")):
        with pytest.raises(InputError, match=reason):
            points(CROP, box=box)


def test_the_network_method_and_the_studio_need_nothing_downloaded(small):
    alone = ft.super_resolve(CROP, "no such database", scale=4, method="network")
    full = ft.super_resolve(CROP, small, scale=4)
    assert alone.image.shape == (200, 200, 3) and np.abs(alone.image - full.image).mean() < 0.01
    assert np.abs(np.subtract(alone.box, full.box)).max() < 5
    with pytest.raises(InputError, match="no head"):
        alone.render()
