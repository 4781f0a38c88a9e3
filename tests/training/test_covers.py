"""The segmenter's training covers and weak labels."""

import numpy as np
import pytest
from skimage import data

import facetex as ft
from facetex.head.tables import landmark_table
from facetex.training.covers import draw_covers
from facetex.training.easel import Stock
from facetex.training.labels import rim_rays


@pytest.fixture(scope="module")
def face(small):
    truth = ft.portrait(small, "005", width=110)
    return truth.image, (landmark_table(small.model, 478).points @ truth.fit.points)[:, :2]


def test_what_is_drawn_is_labelled_and_eyewear_only_if_allowed(face):
    (image, points), drawn, before = face, set(), face[0].copy()
    hand = np.dstack([data.chelsea(), np.pad(np.full((200, 351), 255, "u1"), 50)])
    stock = Stock([data.coffee()], [hand])
    for seed in range(120):
        rng = np.random.default_rng(seed)
        result, labels = draw_covers(image, points, stock, rng, eyewear=seed % 2 == 0)
        assert result.dtype == np.float32 and 0 <= result.min() <= result.max() <= 1
        assert seed % 2 == 0 or labels.keys() <= {"cover", "scratch"}
        unlabelled = np.max(list(labels.values()), axis=0) < 0.1
        assert (np.abs(result - image).max(axis=2)[unlabelled] > 0.35).mean() < 0.005
        drawn |= labels.keys()
    assert drawn == {"glasses", "lenses", "cover", "scratch"} and np.array_equal(image, before)


def test_every_ray_from_an_eye_crosses_a_usual_rim(face):
    image, points = face
    rays, shown = rim_rays(points, np.ones(image.shape[:2], bool))
    y, x = np.indices(image.shape[:2])
    radii = [np.hypot((x - a) / 20, (y - b) / 14) for a, b in points[[468, 473]]]
    assert (
        shown.all() and (np.abs(np.array(radii) - 1) < 0.08).any(axis=0).ravel()[rays].any(1).all()
    )
    assert not rim_rays(points + 500, np.ones(image.shape[:2], bool))[1].any()
