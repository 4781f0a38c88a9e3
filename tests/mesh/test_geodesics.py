import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from facetex.errors import InputError
from facetex.mesh.geodesics import geodesic_distance
from facetex.mesh.mesh import Mesh


def sphere(count):
    z = np.linspace(-1, 1, 2 * count + 1)[1::2]
    around = np.sqrt(1 - z * z) * np.exp(1j * np.pi * (3 - 5**0.5) * np.arange(count))
    vertices = np.c_[around.real, around.imag, z]
    return Mesh(vertices, ConvexHull(vertices).simplices)


def hills(mesh):
    x, y, _ = mesh.vertices.T
    return Mesh(np.c_[x, y, 4 * np.cos(x / 6) * np.sin(y / 7)], mesh.triangles)


@pytest.mark.parametrize(
    ("stretch", "shear", "tolerance"), [(1, 0, 1e-4), (4, 0, 0.1), (1, 1.3, 0.05)]
)
def test_a_flat_mesh_gives_straight_lines_even_with_obtuse_triangles(
    sheet, stretch, shear, tolerance
):
    mesh, _ = sheet(20)
    mesh = Mesh(mesh.vertices @ [[1, 0, 0], [shear, stretch, 0], [0, 0, 1]], mesh.triangles)
    exact = cdist(mesh.vertices[[700]], mesh.vertices)[0]
    error = np.abs(geodesic_distance(mesh, 700) - exact)
    assert error.mean() < tolerance


def test_the_error_on_a_sphere_falls_with_the_edge_length():
    errors = []
    for count in 500, 2000, 8000:
        mesh = sphere(count)
        exact = np.arccos(np.clip(mesh.vertices @ mesh.vertices[count // 3], -1, 1))
        errors.append(np.abs(geodesic_distance(mesh, count // 3) - exact).mean())
    assert errors[0] > 1.8 * errors[1] > 1.8**2 * errors[2] and errors[2] < 0.003


def test_it_agrees_with_potpourri3d(sheet):
    peer = pytest.importorskip("potpourri3d")
    mesh = hills(sheet(30)[0])
    ours = geodesic_distance(mesh, 1500)
    marched = peer.MeshFastMarchingDistanceSolver(mesh.vertices, mesh.triangles)
    theirs = marched.compute_distance([[(1500, [])]])  # straight fronts only: a little too long
    assert np.abs(theirs - ours).mean() < 0.06 * ours.mean()
    paths = peer.EdgeFlipGeodesicSolver(mesh.vertices, mesh.triangles)
    for target in np.flatnonzero((ours > 3) & (ours < 15))[::20]:
        steps = np.diff(paths.find_geodesic_path(1500, target), axis=0)
        assert ours[target] == pytest.approx(np.linalg.norm(steps, axis=1).sum(), rel=0.01)


def test_several_sources_give_the_distance_to_the_nearest(sheet):
    mesh, mirror = sheet(20)
    for sources in [100, 900, 900, 1500], np.flatnonzero(mirror == np.arange(len(mirror))):
        exact = cdist(mesh.vertices[sources], mesh.vertices).min(axis=0)
        error = np.abs(geodesic_distance(mesh, sources) - exact)
        assert error.mean() < 0.03 and error.max() < 0.45


@settings(max_examples=40, deadline=None, derandomize=True)
@given(source=st.integers(0, 960), other=st.integers(0, 960), limit=st.integers(0, 30))
def test_stopping_early_changes_nothing_that_is_asked_for(sheet, source, other, limit):
    mesh = hills(sheet(15)[0])
    full, existing = geodesic_distance(mesh, source), geodesic_distance(mesh, other)
    limited = geodesic_distance(mesh, source, limit=limit)
    np.testing.assert_array_equal(limited, np.where(full <= limit, full, np.inf))
    stopped = geodesic_distance(mesh, source, until=[other])
    assert stopped[other] == full[other] and np.isinf(stopped[full > full[other]]).all()
    pruned = geodesic_distance(mesh, source, within=existing)
    np.testing.assert_allclose(np.minimum(pruned, existing), np.minimum(full, existing), atol=0.05)


def test_an_existing_map_confines_the_front(sheet):
    mesh, _ = sheet(20)
    pruned = geodesic_distance(mesh, 840, within=np.full(len(mesh.vertices), 5))
    assert 5 < pruned[np.isfinite(pruned)].max() < 12


def test_flat_and_collapsed_triangles_are_crossed_and_a_separate_piece_is_not(sheet):
    mesh, _ = sheet(6, jitter=0)
    vertices = mesh.vertices.copy()
    vertices[vertices[:, 1] == 1, 1] = 0
    vertices[vertices[:, 1] == 4, 1] = 3 + 1e-6
    distance = geodesic_distance(Mesh(np.r_[vertices, [[0, 0, 9]]], mesh.triangles), 3)
    np.testing.assert_allclose(distance[:-1], cdist(vertices[[3]], vertices)[0], rtol=0.05)
    assert distance[-1] == np.inf


@pytest.mark.parametrize(
    "change",
    [
        {"sources": 25},
        {"sources": -1},
        {"sources": 0.5},
        {"limit": np.nan},
        {"until": 25},
        {"within": [1]},
    ],
)
def test_bad_input_is_named(sheet, change):
    with pytest.raises(InputError, match=next(iter(change))):
        geodesic_distance(sheet(2)[0], **{"sources": 0} | change)
