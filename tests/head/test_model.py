import numpy as np
import pytest

from facetex.mesh.mesh import area_vectors


@pytest.fixture(scope="module")
def ict(london):
    return london.model


def check_mesh(model):
    mesh = model.mesh
    assert len(mesh.boundary_loops()) == 1
    assert len(mesh.vertices) - len(mesh.edges) + len(mesh.triangles) == 1
    np.testing.assert_allclose(mesh.vertices[model.mirror] * (-1, 1, 1), mesh.vertices, atol=0.02)
    lengths = np.linalg.norm(np.subtract(*model.rest[mesh.edges.T]), axis=1)
    shortest, longest = np.percentile(lengths, [1, 99])
    assert longest < 3.5 * shortest
    assert 0 <= model.uv.min() < model.uv.max() <= 1
    flat = area_vectors(np.pad(model.uv, ((0, 0), (0, 1))), mesh.triangles)
    assert (flat[:, 2] > 0).mean() > 0.999


def test_the_studio_head_is_an_even_symmetric_disc(small):
    check_mesh(small.model)


def test_the_ict_head_is_an_even_symmetric_disc_of_the_papers_size(ict):
    check_mesh(ict)
    assert len(ict.mesh.vertices) >= 50_000
    assert ict.mesh.sample_count >= 200_000
    assert (ict.identity_count, ict.expression_count) == (100, 53)
