from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetex.errors import InputError
from facetex.imaging.similarity import Similarity
from facetex.keypoints import store
from facetex.keypoints.linear import LinearModel
from facetex.keypoints.warp import FRAME, NODES, backward, forward, reference_places, selection

seeds = st.integers(0, 2**32 - 1)
quick = settings(max_examples=15, deadline=None, derandomize=True)


@quick
@given(seeds, st.floats(0.01, 100))
def test_completion_is_the_papers_svd_solution(seed, kappa):
    random = np.random.default_rng(seed)
    model = LinearModel.of(random.normal(size=(30, 2, 9)))
    chosen, values = random.permutation(30)[:3], random.normal(size=(3, 2))
    u, w, vt = np.linalg.svd(model.modes[chosen].reshape(6, -1), full_matrices=False)
    c = vt.T @ (w / (w**2 + kappa) * (u.T @ (values - model.mean[chosen]).ravel()))
    assert np.allclose(model.completed(chosen, values, kappa), model.mean + model.modes @ c)


def test_the_modes_carry_the_samples_covariance():
    samples = np.random.default_rng(0).normal(size=(12, 1, 7))
    modes = LinearModel.of(samples).modes[:, 0]
    assert modes.shape == (12, 6) and np.allclose(modes @ modes.T, np.cov(samples[:, 0]))


@quick
@given(seeds)
def test_a_similarity_is_recovered_and_interpolated_exactly(seed):
    random = np.random.default_rng(seed)
    motion = Similarity(random.uniform(0.3, 3) * np.exp(6j * random.random()), 40 - 9j)
    points = random.uniform(0, 255, (20, 2))
    assert np.allclose(Similarity.between(points, motion(points)).gain, motion.gain, atol=1e-4)
    assert np.allclose(selection(points) @ motion(NODES), motion(points), atol=1e-2)
    assert np.allclose(motion.inverse(motion(points)), points, atol=1e-2)


def test_backward_warping_undoes_forward_warping(trial, bank):
    texture = bank.model.grey.mean.reshape(FRAME)
    image = forward(texture, reference_places(trial.shape))
    mask = bank.model.reference.mask
    assert np.abs(image - texture)[mask].mean() > 0.01
    assert np.abs(backward(image, trial.shape) - texture)[mask].mean() < 0.003


def test_the_lookup_table_leads_back_to_each_keypoint(bank):
    normal = np.random.default_rng([bank.seed, 3]).standard_normal
    shape, part = bank.model.shape(normal(len(bank.model.shape))), slice(*bank.starts[3:5])
    assert np.abs(bank.lookup[part] - bank.points[part]).mean() > 0.3
    assert np.allclose(selection(bank.lookup[part]) @ shape, bank.points[part], atol=0.1)


def test_a_left_out_subject_is_in_neither_model_nor_cached_bank(small, tmp_path, monkeypatch):
    monkeypatch.setenv("FACETEX_CACHE", str(tmp_path))
    monkeypatch.setattr(store, "MOST_FILES", 2)
    names = small.subjects[:3]
    whole = store.load_bank(small.only(*names), 2)
    less = store.load_bank(small.only(*names).without(names[2]), 2)
    assert (whole.model.shapes.shape[2], less.model.shapes.shape[2]) == (6, 4)
    assert 3 * less.model.textures.shape[2] == 2 * whole.model.textures.shape[2]
    assert store.load_bank(small.only(*names), 2) is whole

    store.load_bank(small.only(names[0]), 2)
    assert len(list(tmp_path.glob("*.bank"))) == 2
    monkeypatch.setattr(store.Bank, "of", None)  # The one used last is still there.
    assert np.array_equal(store.load_bank(small.only(*names), 2).lookup, whole.lookup)


def test_a_users_database_leaves_no_faces_in_the_cache(small, tmp_path, monkeypatch):
    monkeypatch.setenv("FACETEX_CACHE", str(tmp_path))
    private = replace(small.only(*small.subjects[:3]), name="patients")
    assert store.load_bank(private, 2) is store.load_bank(private, 2)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("options", [{"examples": 0}, {"examples": 2.5}, {"seed": -1}])
def test_a_bad_bank_is_refused(small, options):
    with pytest.raises(InputError, match=next(iter(options))):
        store.load_bank(small, **options)
