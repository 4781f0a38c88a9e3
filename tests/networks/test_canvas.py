import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetex.imaging.resample import pull_push
from facetex.networks.canvas import MIRROR, POINTS, Canvas, Placement, encode

quickly = settings(max_examples=25, deadline=None, derandomize=True)


def test_the_mirror_pairs_the_networks_points_among_themselves():
    assert (MIRROR[MIRROR] == np.arange(478)).all()
    assert sorted(MIRROR[POINTS]) == sorted(POINTS)


@quickly
@given(st.floats(8, 300), st.floats(-np.pi, np.pi))
def test_a_spot_lands_on_the_canvas_where_the_matrix_says(width, tilt):
    head, canvas = Placement(200.3 + 190.6j, width * np.exp(1j * tilt)), Canvas.whole_head()
    x, y = canvas.matrix(head) @ (70, 120, 1)
    rows, columns = np.indices((400, 400))
    spot = np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (width / 6) ** 2).astype("f4")
    moments = cv2.moments(canvas.sample(spot, head))
    centroid = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    assert centroid == pytest.approx((70, 120), abs=0.3)


@quickly
@given(st.integers(0, 1000))
def test_what_is_unknown_never_reaches_the_network(seed):
    rng, head = np.random.default_rng(seed), Placement(20 + 20j, 22 + 3j)
    image, other = rng.random((2, 40, 40, 3), "f4")
    known = cv2.resize(rng.random((5, 5)), (40, 40)) > 0.4
    mixed = np.where(known[..., None], image, other)
    first, second = (encode(each, known, head, Canvas.whole_head()) for each in (image, mixed))
    np.testing.assert_allclose(first.cells, second.cells, atol=1e-3)
    filled = pull_push(image, known)
    np.testing.assert_allclose(filled[known], image[known], atol=1e-6)
    assert image[known].min() - 1e-3 <= filled.min() <= filled.max() <= image[known].max() + 1e-3
