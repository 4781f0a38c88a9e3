from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import facetex as ft
from facetex.errors import InputError
from facetex.head.view import View
from facetex.imaging.resample import shrink
from facetex.inference import costs
from facetex.inference.completion import regularised_coefficients
from facetex.inference.pca import pca_texture
from facetex.inference.selection import pairwise_costs, select_patches, unary_costs
from facetex.io.images import read_photo


def observed(database, subject, factor=8, yaw=0):
    shown = ft.portrait(database, subject, yaw)
    photo = read_photo(shrink(shown.image, factor))
    return View.of(photo, shown.fit.scaled(1 / factor)).observation


@pytest.fixture(scope="module")
def seen(small):
    return observed(small, "004")


@pytest.fixture(scope="module")
def others(small):
    return small.without("004")


def normalised_textures(database, colours):
    textures = np.stack([database.examples.texture(k) for k in range(len(database))], axis=2)
    return colours.apply(textures).astype(float)


def test_normalising_commutes_with_degrading_and_matches_the_moments(seen, others):
    """Eq. 16."""
    _, (colours,) = unary_costs([seen], others)
    textures = normalised_textures(others, colours)
    before = (seen.operator @ textures.reshape(len(textures), -1)).reshape(-1, 3, len(others))
    after = colours.apply(costs.degraded_examples(seen, others.examples))
    np.testing.assert_allclose(after, before, atol=1e-4)
    weights = seen.shares(len(others.model.face)) @ others.model.face
    means = np.average(after, axis=0, weights=weights)
    assert np.abs(means - np.average(seen.colours, axis=0, weights=weights)[:, None]).max() < 1e-4
    spreads = np.sqrt(np.average((after - means) ** 2, axis=0, weights=weights))
    assert np.abs(spreads / colours.deviation[:, None] - 1).max() < 1e-3


def test_the_observation_cost_sums_over_each_patchs_vertices(seen, others):
    """Eq. 11, for the patches that are wholly in view."""
    unary, _ = unary_costs([seen], others, normalised=False)
    shares, members = seen.shares(len(others.model.face)), others.patches.members
    errors = ((seen.operator @ others.examples.texture(7) - seen.colours) ** 2).sum(axis=1)
    in_view = members @ (shares.sum(axis=0) == 0) == 0
    assert in_view.sum() > 20
    expected = members @ (errors @ shares)
    np.testing.assert_allclose(unary[in_view, 7], expected[in_view], rtol=1e-3)


@pytest.mark.parametrize("on_demand", [False, True])
def test_the_fast_update_equals_the_direct_sum(small, seen, others, on_demand):
    """Eq. 17, over two views, with a subject left out and the mirror edges."""
    _, views = unary_costs([seen, observed(small, "005", 12, 30)], others)
    patches, count = others.patches, len(others)
    labels = np.tile(np.arange(count), (len(patches.centres), 1))
    if on_demand:
        labels = np.random.default_rng(0).permuted(labels, axis=1)[:, :9]
    edges, tables = pairwise_costs(others, views, 0.7, 0.2, labels if on_demand else None)
    textures = [normalised_textures(others, view) / view.deviation[:, None] for view in views]
    for e in range(0, len(edges), 97):
        (m, n), near = edges[e], e < len(patches.edges)
        region = (patches.overlaps[[e]] if near else patches.members[[m]]).indices
        across = region if near else others.model.mirror[region]
        gaps = [t[region][..., labels[m], None] - t[across][..., None, labels[n]] for t in textures]
        direct = (0.7 if near else 0.2) * np.square(gaps).sum(axis=(0, 1, 2))
        np.testing.assert_allclose(tables[e], direct, rtol=2e-3, atol=1e-4 * direct.mean())
    assert not near


@settings(max_examples=6, deadline=None, derandomize=True)
@given(st.tuples(*[st.floats(0.2, 3)] * 3), st.tuples(*[st.floats(-0.5, 0.5)] * 3))
def test_selection_ignores_any_gain_and_offset(seen, others, gain, offset):
    tinted = replace(seen, colours=(seen.colours * gain + offset).astype("f4"))
    plain, changed = (select_patches([view], others, alpha=0.05) for view in (seen, tinted))
    assert len(set(plain.labels())) > 5
    np.testing.assert_array_equal(changed.labels(), plain.labels())


def test_the_basic_variant_is_misled_by_a_dimmer_light(seen, small):
    dim = replace(seen, colours=seen.colours * np.float32(0.5))
    assert (select_patches([dim], small).labels() == small.label("004")).all()
    basic = select_patches([dim], small, normalised=False).labels()
    assert (basic == small.label("004")).mean() < 0.1


@pytest.mark.parametrize("discrepancy", ["squared", "absolute", "poisson"])
@pytest.mark.parametrize("normalised", [False, True])
def test_a_face_in_the_database_is_recovered(small, normalised, discrepancy):
    view, face = observed(small, "007", 16), small.model.mesh.to_samples(small.model.face)
    selection = select_patches([view], small, normalised=normalised, discrepancy=discrepancy)
    in_view = small.patches.members @ (view.shares(len(small.model.face)).sum(axis=0) == 0) == 0
    assert in_view.sum() > 20
    assert (selection.labels()[in_view] == small.label("007")).all()
    truth = small.examples.texture(small.label("007"))
    assert np.abs(selection.texture() - truth)[face].mean() < 0.002


def test_alpha_trades_the_pixels_for_smoothness_and_beats_the_greedy_choice(seen, others):
    greedy, smooth = (select_patches([seen], others, alpha=alpha) for alpha in (0, 1))
    np.testing.assert_array_equal(greedy.labels(), greedy.unary.argmin(axis=1))
    first, second = others.patches.edges.T
    seams = [(found.labels()[first] != found.labels()[second]).sum() for found in (greedy, smooth)]
    assert seams[1] < seams[0] / 2


def test_symmetry_makes_the_two_sides_alike(small, others):
    view, mirror = observed(small, "004", 8, 60), small.model.sample_mirror
    free, tied = (select_patches([view], others, alpha=0.01, symmetry=s).texture() for s in (0, 1))
    assert np.std(tied - tied[mirror]) < 0.7 * np.std(free - free[mirror])


def test_a_shortlist_finds_nearly_what_the_full_tables_find(seen, others):
    full, short = (select_patches([seen], others, alpha=0.02, candidates=c) for c in (None, 24))
    assert short.beliefs.energy < 1.02 * full.beliefs.energy


def test_pca_recovers_one_of_its_examples(small):
    texture = pca_texture([observed(small, "007", 4)], small, noise=0.01)
    assert np.abs(texture - small.examples.texture(small.label("007"))).mean() < 0.003


def test_completion_is_ridge_regression():
    random = np.random.default_rng(0)
    basis, offsets = random.normal(size=(7, 12)), random.normal(size=7)
    ridge = np.linalg.solve(basis.T @ basis + 0.3 * np.eye(12), basis.T @ offsets)
    np.testing.assert_allclose(regularised_coefficients(basis, offsets, 0.3), ridge, atol=1e-9)


@pytest.mark.parametrize("bad", [{"alpha": -1}, {"symmetry": np.nan}, {"discrepancy": "cubic"}])
def test_a_bad_option_is_named(seen, others, bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        select_patches([seen], others, **bad)
