import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import Delaunay

from facetex.imaging.camera import Camera, rotation_matrix
from facetex.imaging.raster import rasterise
from facetex.mesh.mesh import Mesh

seeded = settings(max_examples=25, deadline=None, derandomize=True)


def shattered_square(seed):
    """Random triangles that tile a little more than a 20 × 20 image; some corners on pixels."""
    inner = np.random.default_rng(seed).uniform(0, 19, (30, 2))
    points = np.vstack([[[-1, -1], [-1, 20], [20, -1], [20, 20]], inner[:20], inner[20:].round()])
    return points.astype("f4"), Delaunay(points).simplices


@seeded
@given(st.integers(0, 10_000))
def test_a_tiling_leaves_no_crack_and_interpolates_a_plane_exactly(seed):
    points, triangles = shattered_square(seed)
    raster = rasterise(points, triangles, (20, 20), cull=False)
    assert raster.mask.all()
    np.testing.assert_allclose(raster.paint(points), np.indices((20, 20)).T, atol=1e-3)


@seeded
@given(st.integers(0, 10_000))
def test_painting_equals_the_matrix_and_the_finer_level(seed):
    points, triangles = shattered_square(seed)
    mesh, values = Mesh(points, triangles), np.random.default_rng(seed).random(len(points), "f4")
    raster = rasterise(points, triangles, (20, 20), cull=False)
    painted = raster.paint(values)
    np.testing.assert_allclose(raster.matrix(len(points)) @ values, painted.ravel(), atol=1e-5)
    finer = raster.finer(mesh).paint(mesh.to_samples(values))
    np.testing.assert_allclose(finer, painted, atol=1e-5)


def test_the_nearer_triangle_wins_in_either_order_and_hides_what_is_behind():
    corners = np.array([[0, 0], [0, 9], [9, 0]])
    points = np.vstack([np.c_[corners, [0, 0, 0]], np.c_[corners, [2, 2, 2]]])
    for triangles in ([[0, 1, 2], [3, 4, 5]], [[3, 4, 5], [0, 1, 2]]):
        raster = rasterise(points, np.array(triangles), (10, 10))
        assert raster.triangles[raster.triangle[2, 2], 0] == 3
    probes = np.array([[2, 2, 0], [2, 2, 2], [30, 2, 2]])
    assert raster.sees(probes, 0.1).tolist() == [False, True, False]


def test_a_triangle_seen_from_behind_is_not_drawn():
    corners = np.array([[0, 0], [0, 9], [9, 0]])
    assert not rasterise(corners, np.array([[0, 2, 1]]), (10, 10)).mask.any()


@seeded
@given(st.floats(-80, 80), st.floats(-60, 60), st.floats(-170, 170), st.floats(0.1, 16))
def test_a_camera_gives_back_its_angles_and_scales_about_pixel_corners(yaw, pitch, roll, factor):
    camera = Camera(3.0, np.array([5.0, 7.0]), rotation_matrix(yaw, pitch, roll))
    np.testing.assert_allclose(camera.angles, (yaw, pitch, roll), atol=1e-6)
    points = np.random.default_rng(0).normal(0, 5, (9, 3))
    scaled = (camera.project(points)[:, :2] + 0.5) * factor - 0.5
    np.testing.assert_allclose(camera.scaled(factor).project(points)[:, :2], scaled, atol=1e-6)
