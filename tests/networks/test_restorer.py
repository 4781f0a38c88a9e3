import numpy as np
import pytest
from PIL import Image
from skimage import data

import facetex as ft
from facetex.errors import DataError
from facetex.evaluation.baselines import bicubic
from facetex.evaluation.metrics import coverage, psnr
from facetex.io.images import read_photo
from facetex.networks.canvas import MIRROR, POINTS, Placement
from facetex.networks.restorer import restorer

HEAD = Placement(128 + 122j, 90)
FACE = np.zeros((256, 256), bool)
FACE[80:170, 88:168] = True


@pytest.fixture(scope="module")
def sharp():
    return read_photo(data.astronaut()[:256, 96:352]).pixels


def restored(small, factor, hidden=None):
    photo, net = read_photo(small), restorer()
    found = net.refine(photo, net.locate(photo, [HEAD.scaled(1 / factor)], hidden), hidden)
    return found, found.restored(photo.pixels, np.ones(photo.shape, bool), (0, 0), factor)


@pytest.mark.parametrize("kernel", ["BICUBIC", "BOX", "LANCZOS", "BILINEAR"])
@pytest.mark.parametrize("factor", [4, 8])
def test_a_real_face_beats_bicubic_under_any_kernel(sharp, kernel, factor):
    levels = Image.fromarray(np.uint8(255 * sharp))
    small = read_photo(levels.resize((256 // factor,) * 2, Image.Resampling[kernel])).pixels
    found, picture = restored(small, factor)
    assert psnr(picture, sharp, FACE) > psnr(bicubic(small, factor), sharp, FACE) + 0.7
    assert (
        78 < coverage(picture, sharp, FACE, found.onto(found.sigma, FACE.shape, scale=factor)) < 97
    )


def test_noise_is_measured_and_taken_out(sharp):
    clean, noisy = (ft.degrade(sharp, 4, noise=noise) for noise in (0, 12))
    found, picture = restored(noisy, 4)
    assert 2 * restored(clean, 4)[0].noise < found.noise < 16 / 255
    assert psnr(picture, sharp, FACE) > psnr(bicubic(noisy, 4), sharp, FACE) + 1.5


def test_a_small_faces_landmarks_are_the_sharp_ones_within_their_sigma(sharp):
    truth, found = restored(sharp, 1)[0], restored(ft.degrade(sharp, 8), 8)[0]
    misses = np.linalg.norm((found.points + 0.5) * 8 - 0.5 - truth.points, axis=1)[POINTS]
    assert misses.mean() < 0.035 * HEAD.width
    assert (
        truth.point_sigma[POINTS].mean() < 8 * found.point_sigma[POINTS].mean() < 4 * misses.mean()
    )


def test_the_mirror_image_gives_the_mirrored_answer(sharp):
    small, net = ft.degrade(sharp, 4), restorer()
    one = net.run(read_photo(small), Placement(32 + 30j, 22 + 2j))
    other = net.run(read_photo(small[:, ::-1]), Placement(31 + 30j, 22 - 2j))
    np.testing.assert_allclose(one.picture, other.picture[:, ::-1], atol=2e-3)
    np.testing.assert_allclose(one.points, other.points[MIRROR] * (-1, 1) + (63, 0), atol=0.02)


def test_a_file_that_is_no_network_is_named(tmp_path):
    with pytest.raises(DataError, match="no such network"):
        restorer(tmp_path / "a.onnx")
    (tmp_path / "a.onnx").write_text("hello")
    with pytest.raises(DataError, match=r"a\.onnx: not a network"):
        restorer(tmp_path / "a.onnx")
