import numpy as np
import pytest
from scipy import sparse

from facetex.database.database import Database
from facetex.database.store import open_database, save_database
from facetex.errors import InputError


@pytest.fixture(scope="module")
def mirrored(small):
    """Three subjects and their mirror images, of four that are stored."""
    columns = [small.label(subject, "left") for subject in small.subjects[:4]]
    stored = small.examples.stored[:, :, columns], small.layout.validity[:, columns]
    entries = tuple(small.entries[column] for column in columns)
    return Database.of("four", small.model, entries, *stored).without("002")


def test_leaving_a_subject_out_drops_every_copy_and_copies_nothing(small, mirrored):
    others = small.without(2)
    assert len(others) == len(small) - 5
    assert "002" not in others.subjects
    assert others.layout is small.layout
    assert [mirrored.entry(k).subject for k in range(len(mirrored))] == ["001", "003", "004"] * 2


def test_the_products_equal_their_dense_forms(mirrored):
    examples, random = mirrored.examples, np.random.default_rng(0)
    textures = np.stack([examples.texture(k) for k in range(6)], axis=2)
    np.testing.assert_array_equal(textures[mirrored.model.sample_mirror, :, 1], textures[:, :, 4])

    operator = sparse.random_array((9, len(textures)), density=0.001, format="csr", rng=random)
    projected = (operator @ textures.reshape(len(textures), -1)).reshape(9, 3, 6)
    np.testing.assert_allclose(examples.project(operator), projected, rtol=1e-4)

    blend = sparse.random_array((len(textures), 5), density=0.5, format="csr", rng=random)
    weights, gain = random.random((5, 6), "f4"), random.random((3, 6), "f4")
    combined = np.einsum("ik,ck,ick->ic", blend @ weights, gain, textures)
    np.testing.assert_allclose(examples.combine(blend, weights, gain), combined, atol=1e-4)

    labels, (gain, offset) = np.array([5, 0, 3, 3, 1]), random.random((2, 5, 3), "f4")
    mosaic = np.einsum("im,icm->ic", blend.toarray(), textures[..., labels] * gain.T + offset.T)
    np.testing.assert_allclose(examples.mosaic(blend, labels, gain, offset), mosaic, atol=1e-4)


def test_a_subset_is_saved_and_opened_whole(mirrored, tmp_path):
    save_database(tmp_path / "three.facetex", mirrored)
    opened = open_database(tmp_path / "three.facetex")
    assert opened.subjects == mirrored.subjects
    assert opened.model.fingerprint == mirrored.model.fingerprint
    for label in range(6):
        assert (opened.examples.texture(label) == mirrored.examples.texture(label)).all()
    assert (opened.fits(3)["front"].identity == mirrored.fits(3)["front"].identity).all()


def test_resegmenting_changes_the_patches_alone(small):
    coarse = small.resegmented(patches=40, overlap=0.2)
    assert (len(coarse.patches.centres), len(small.patches.centres)) == (40, 200)
    assert coarse.examples.stored is small.examples.stored
    for blend in (coarse.layout.averaging, coarse.layout.feathering):
        np.testing.assert_allclose(blend.sum(axis=1), 1, atol=1e-5)


def test_an_unknown_subject_and_an_empty_database_are_refused(small):
    with pytest.raises(InputError, match="no subject 'nobody'"):
        small.without("nobody")
    with pytest.raises(InputError, match="no example"):
        small.without(*small.subjects)
