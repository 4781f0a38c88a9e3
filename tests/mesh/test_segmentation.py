import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from facetex.errors import InputError
from facetex.mesh.mesh import Mesh
from facetex.mesh.segmentation import segment


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("overlap", [0.2, 0.5, 1.5])
def test_growth_on_a_plane_follows_the_equations(sheet, overlap, symmetric):
    mesh, mirror = sheet(22)
    patches = segment(mesh, 600, patches=21, overlap=overlap, mirror=mirror if symmetric else None)
    cells = patches.owner == np.arange(21)[:, None]
    if symmetric:
        cells |= cells[patches.mirror][:, mirror]
    touching = np.triu(cells @ mesh.adjacency @ cells.T, 1)
    to_cell = [cdist(mesh.vertices[cell], mesh.vertices).min(axis=0) for cell in cells]
    reach = overlap * cdist(*[mesh.vertices[patches.centres]] * 2)
    found = dict(
        zip(map(tuple, patches.edges.tolist()), patches.overlaps.toarray() > 0, strict=True)
    )
    grown = cells.copy()
    members = patches.members.toarray() > 0
    for m, n in np.argwhere(touching):
        slack = np.select([cells[m], cells[n]], [to_cell[n], to_cell[m]], np.inf) - reach[m, n]
        both = found.pop((m, n), np.zeros(len(slack), bool))
        assert both[slack < -0.5].all() and not both[slack > 0.5].any()
        grown[[m, n]] |= both
    assert not found
    np.testing.assert_array_equal(members, grown)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(count=st.integers(2, 81), seed=st.integers(0, 80), overlap=st.sampled_from([0, 0.5, 2]))
def test_every_patch_equals_its_mirror_patch_on_a_lopsided_shape(sheet, count, seed, overlap):
    mesh, mirror = sheet(4)
    noise = np.random.default_rng(seed).normal(0, 0.15, mesh.vertices.shape)
    lopsided = Mesh(mesh.vertices + noise, mesh.triangles)
    patches = segment(lopsided, seed, patches=count, overlap=overlap, mirror=mirror)
    twin, members = patches.mirror, patches.members.toarray()
    assert len(set(patches.centres)) == len(patches.centres) == count
    np.testing.assert_array_equal(patches.centres[twin], mirror[patches.centres])
    np.testing.assert_array_equal(patches.owner[patches.centres], np.arange(count))
    np.testing.assert_array_equal(members[twin][:, mirror], members)
    assert members[patches.owner, np.arange(81)].all()
    overlaps = dict(zip(map(tuple, patches.edges), patches.overlaps.toarray(), strict=True))
    for (m, n), row in overlaps.items():
        assert m < n and row.any() and (row <= members[m] * members[n]).all()
        np.testing.assert_array_equal(overlaps[tuple(sorted(twin[[m, n]]))], row[mirror])


def test_the_matrices_are_sorted_float32_ones(sheet):
    mesh, mirror = sheet(10)
    patches = segment(mesh, 100, patches=12, mirror=mirror)
    assert patches.edges.dtype == np.int32
    for matrix in patches.members, patches.overlaps:
        assert matrix.dtype == np.float32 and (matrix.data == 1).all()
        assert all((np.diff(row) > 0).all() for row in np.split(matrix.indices, matrix.indptr))


@pytest.mark.parametrize("options", [{"patches": 9, "overlap": 0}, {"patches": 1}])
def test_patches_that_do_not_overlap_have_no_edges(sheet, options):
    patches = segment(sheet(5)[0], 0, **options)
    assert patches.edges.shape == (0, 2) and patches.overlaps.shape == (0, 121)
    assert (patches.members.sum(axis=0) == 1).all() and patches.mirror is None


def test_the_unit_of_length_makes_no_difference(sheet):
    mesh, _ = sheet(10)
    small = Mesh(mesh.vertices / 1024, mesh.triangles)
    assert (segment(mesh, 7, patches=9).members != segment(small, 7, patches=9).members).nnz == 0


def test_separate_pieces_each_need_a_patch(sheet):
    mesh, _ = sheet(2)
    two = Mesh(np.r_[mesh.vertices, mesh.vertices + 9], np.r_[mesh.triangles, mesh.triangles + 25])
    assert segment(two, 0, patches=2).owner.tolist() == [0] * 25 + [1] * 25
    with pytest.raises(InputError, match="separate piece"):
        segment(two, 0, patches=1)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("patches", value) for value in (1, 26, 4.5, "4")),
        *(("overlap", value) for value in (-0.1, np.nan, np.inf, "half")),
        *(("seeds", value) for value in ([], [25], [0.5])),
        *(("mirror", value) for value in ([0, 1], np.roll(np.arange(25), 1))),
    ],
)
def test_bad_input_is_named(sheet, name, value):
    with pytest.raises(InputError, match=name):
        segment(sheet(2)[0], **{"seeds": [0, 1], "patches": 4, name: value})
