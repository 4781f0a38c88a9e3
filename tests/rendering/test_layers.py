import tracemalloc

import cv2
import numpy as np
import pytest

import facetex as ft
from facetex.errors import opencv_memory_errors
from facetex.imaging.resample import blurred, enlarge
from facetex.io.images import read_photo
from facetex.rendering.layers import Layer, composed, composed_alpha

IMAGE = 0.2 + blurred(np.random.default_rng(0).random((150, 60, 3), np.float32), 1) / 2


def layer(origin, zoom=2):
    opacity = np.outer(np.hanning(40 * zoom), np.hanning(30 * zoom)).astype(np.float32)
    return Layer(np.ones((*opacity.shape, 3), np.float32), opacity, opacity, opacity, origin, zoom)


@pytest.mark.parametrize("scale", [1, 1.7, 4])
def test_the_photo_and_its_alpha_are_bicubic_and_a_layer_lies_in_its_place(scale):
    photo = read_photo(np.dstack([IMAGE, IMAGE[..., 0]]))
    plain = composed(photo, [], scale).whole
    np.testing.assert_allclose(plain, enlarge(IMAGE, scale), atol=0.002)
    np.testing.assert_allclose(composed_alpha(photo, scale).whole, plain[..., 0], atol=1e-6)
    opacity = ((composed(photo, [layer((7, 51))], scale).whole - plain) / (1 - plain))[..., 0]
    centre = [np.average(at, weights=opacity) for at in np.indices(opacity.shape)[::-1]]
    np.testing.assert_allclose(centre, np.multiply((7 + 15, 51 + 20), scale) - 0.5, atol=0.1)


@pytest.mark.parametrize(("scale", "noise"), [(1, 0.02), (1.7, 0), (4, 0.02)])
def test_strips_leave_no_seam(scale, noise):
    picture = composed(read_photo(IMAGE), [layer((7, 51)), layer((30, 70))], scale, noise)
    height = picture.shape[0]
    parts = [picture[top : min(top + 67, height)] for top in range(0, height, 67)]
    np.testing.assert_allclose(np.vstack(parts), picture.whole, atol=0.002)


def test_saving_needs_the_output_at_8_bits_and_not_in_floats(tmp_path, monkeypatch):
    monkeypatch.setattr("facetex.imaging.strips._PIXELS_A_STRIP", 20_000)
    photo = read_photo(IMAGE)
    tracemalloc.start()
    face = ft.Face(composed(photo, [layer((7, 51))], 16), (photo,))
    face.save(tmp_path / "large.jpg")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * face.image.size  # a float has 4 bytes
    assert np.abs(ft.read_image(tmp_path / "large.jpg") - face.image).mean() < 1 / 255


def test_opencv_out_of_memory_is_a_memory_error():
    with pytest.raises(MemoryError), opencv_memory_errors():
        error = cv2.error("Failed to allocate")
        error.code = cv2.Error.StsNoMem
        raise error
