import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.color import rgb2xyz

from facetex.errors import InputError
from facetex.imaging.lighting import (
    Surface,
    ambient_occlusion,
    lamp_visibility,
    light_direction,
    shade,
    to_linear,
    to_srgb,
)
from facetex.mesh.mesh import Mesh, vertex_normals

directions = st.tuples(*[st.floats(-1, 1)] * 3).filter(lambda d: np.linalg.norm(d) > 0.1)


def terrain(height, size=81):
    x, y = np.meshgrid(*[np.linspace(-4, 4, size)] * 2)
    vertices = np.stack([x, y, height(x, y)], axis=-1).reshape(-1, 3).astype("f4")
    corner = np.arange(size * size).reshape(size, size)[:-1, :-1].reshape(-1, 1)
    triangles = np.vstack([np.add(corner, [0, 1, size + 1]), np.add(corner, [0, size + 1, size])])
    return Mesh(vertices, triangles), vertex_normals(vertices, triangles)


def surface(normals, albedo=(0.5, 0.3, 0.2), gloss=0.0, openness=1.0):
    normals = np.array(normals, "f4")
    one = np.ones(len(normals), "f4")
    return Surface(
        np.outer(one, albedo).astype("f4"), normals, gloss * one, 50 * one, openness * one
    )


def test_srgb_agrees_with_scikit_image_and_inverts():
    greys = np.linspace(0, 1, 256)
    assert np.allclose(to_linear(greys), rgb2xyz(np.outer(greys, [1, 1, 1]))[:, 1], atol=1e-5)
    assert np.allclose(to_srgb(to_linear(greys)), greys, atol=1e-5)


def test_a_matte_grey_follows_the_cosine_law():
    angles = np.radians([0, 30, 60, 75, 110])
    normals = np.stack([np.sin(angles), 0 * angles, np.cos(angles)], axis=1)
    light = to_linear(shade(surface(normals, (0.5,) * 3), ambient=0, lamp=1))
    assert np.allclose(light, 0.5 * np.maximum(np.cos(angles), 0)[:, None], atol=1e-4)


def test_the_highlight_is_white_and_peaks_at_the_mirror_angle():
    angles = np.radians(np.arange(0, 61))
    normals = np.stack([np.sin(angles), 0 * angles, np.cos(angles)], axis=1)
    lamp = {"ambient": 0, "lamp": 1, "direction": (3**0.5, 0, 1)}
    shiny, matte = (to_linear(shade(surface(normals, gloss=g), **lamp)) for g in (0.3, 0.0))
    highlight = shiny - matte
    assert abs(highlight[:, 0].argmax() - 30) <= 1
    assert highlight.max() > 0.2
    assert np.ptp(highlight, axis=1).max() < 1e-4


def test_a_shadow_leaves_only_the_ambient_light():
    points = surface([[0, 0, 1]], gloss=0.2)
    shadowed = shade(points, ambient=0.4, lamp=1, visibility=np.zeros(1, "f4"))
    assert np.array_equal(shadowed, shade(points, ambient=0.4))
    assert (shade(surface([[0, 0, 1]], gloss=0.2, openness=0.5), ambient=0.4) < shadowed).all()


@pytest.mark.parametrize("slope", [0.5, 1, 2])
def test_a_wall_casts_a_shadow_of_the_right_length(slope):
    mesh, normals = terrain(lambda x, y: 1.0 * (x < -0.95))
    seen = lamp_visibility(mesh, normals, (-slope, 0, 1), softness=0)
    x, y, _ = mesh.vertices.T
    shadow = x[(np.abs(y) < 1) & (seen < 0.5)]
    assert shadow.max() == pytest.approx(-1 + slope, abs=0.2)
    assert shadow.min() > -1.05


def test_a_larger_lamp_has_a_wider_penumbra():
    mesh, normals = terrain(lambda x, y: 2.0 * (x < -0.95))
    hard, soft = (lamp_visibility(mesh, normals, (-1, 0, 1), softness=s) for s in (0, 0.15))
    assert (np.abs(soft - 0.5) < 0.4).sum() > 2 * (np.abs(hard - 0.5) < 0.4).sum()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(directions)
def test_a_convex_surface_does_not_shadow_its_lit_side(direction):
    mesh, normals = terrain(lambda x, y: -0.1 * (x * x + y * y), 41)
    seen = lamp_visibility(mesh, normals, direction)
    assert (seen[normals @ light_direction(direction) > 0.25] > 0.95).all()
    colours = shade(surface(normals, gloss=0.5), lamp=2, direction=direction, visibility=seen)
    assert colours.dtype == np.float32
    assert ((colours >= 0) & (colours <= 1)).all()


def test_a_pit_is_occluded_and_the_plain_around_it_is_open():
    mesh, normals = terrain(lambda x, y: -2 * np.exp(-(x * x + y * y)), 41)
    openness = ambient_occlusion(mesh, normals)
    radius = np.hypot(*mesh.vertices.T[:2])
    assert openness[radius.argmin()] < 0.6
    assert openness[radius > 3].min() > 0.97


@pytest.mark.parametrize(
    "direction", [(0, 0, 0), (1, 2), (np.nan, 0, 1), (np.inf, 0, 1), "up", None]
)
def test_a_bad_direction_is_refused(direction):
    with pytest.raises(InputError, match="three finite numbers"):
        light_direction(direction)
