from itertools import pairwise

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from facetex.mesh.sampling import farthest_point_steps


def test_each_centre_is_the_farthest_vertex_and_each_vertex_joins_the_nearest(sheet):
    mesh, _ = sheet(20)
    steps = list(farthest_point_steps(mesh, [500, 520], patches=30))
    assert [len(step.centres) for step in steps] == list(range(1, 31))
    assert steps[-1].centres[:2].tolist() == [500, 520]
    for step, following in pairwise(steps[1:]):
        exact = cdist(mesh.vertices[step.centres], mesh.vertices)
        nearest = exact.min(axis=0)
        np.testing.assert_allclose(step.distance, nearest, atol=0.02)
        np.testing.assert_allclose(exact[step.owner, np.arange(len(nearest))], nearest, atol=0.02)
        assert nearest[following.centres[-1]] == pytest.approx(nearest.max(), abs=0.02)


@pytest.mark.parametrize("patches", [20, 41, 60])
def test_mirror_pairs_do_not_crowd_the_midline(sheet, patches):
    mesh, mirror = sheet(20)
    *_, last = farthest_point_steps(mesh, 500, patches=patches, mirror=mirror)
    assert last.centres[:2].tolist() == [500, mirror[500]]
    assert pdist(mesh.vertices[last.centres]).min() > 0.55 * last.distance.max()
    exact = cdist(mesh.vertices[last.centres], mesh.vertices).min(axis=0)
    np.testing.assert_allclose(last.distance, exact, atol=0.05)
