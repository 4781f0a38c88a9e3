import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facetex.errors import InputError
from facetex.inference.belief import energy, min_sum

seeded = settings(max_examples=150, deadline=None, derandomize=True)


def all_energies(unary, edges, pairwise):
    """Every labelling's energy, with one axis per node."""
    labels = np.indices((unary.shape[1],) * len(unary))
    total = sum(costs[x] for costs, x in zip(unary, labels, strict=True))
    return total + sum(t[labels[m], labels[n]] for (m, n), t in zip(edges, pairwise, strict=True))


def random_tree(rng, nodes):
    edges = np.array([(n, rng.integers(n)) for n in range(1, nodes)], int).reshape(-1, 2)
    return rng.permutation(rng.permuted(rng.permutation(nodes)[edges], axis=1))


def grid(side):
    nodes = np.arange(side * side).reshape(side, side)
    pairs = (nodes[1:], nodes[:-1]), (nodes[:, :-1], nodes[:, 1:])
    return np.concatenate([np.stack(pair, axis=-1).reshape(-1, 2) for pair in pairs])


@seeded
@given(st.integers(0, 2**32), st.integers(1, 7), st.integers(1, 4), st.sampled_from([2, 3, 1000]))
def test_one_iteration_is_exact_on_forests_with_ties_repeats_and_loops_on_a_node(
    seed, nodes, labels, levels
):
    rng = np.random.default_rng(seed)
    edges = np.repeat(random_tree(rng, nodes), rng.integers(0, 4, nodes - 1), axis=0)
    edges = rng.permuted(np.r_[edges, [[0, 0]]], axis=1)
    unary = rng.integers(-levels, 0, (nodes, labels))
    pairwise = rng.integers(0, levels, (len(edges), labels, labels))
    exact = all_energies(unary, edges, pairwise)
    result = min_sum(unary, edges, pairwise, iterations=1)
    assert result.energy == exact.min() == exact[tuple(result.labels)]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("labels", [1, 7, 8, 9, 16, 23])
def test_beliefs_on_a_tree_are_the_min_marginals(labels, dtype):
    rng = np.random.default_rng(labels)
    edges = random_tree(rng, 4)
    unary, pairwise = rng.random((4, labels), dtype), rng.random((3, labels, labels), dtype) * 5
    exact = all_energies(unary, edges, pairwise)
    marginals = [np.moveaxis(exact, m, 0).reshape(labels, -1).min(axis=1) for m in range(4)]
    beliefs = min_sum(unary, edges, pairwise, iterations=2).beliefs
    np.testing.assert_allclose(beliefs, marginals - exact.min(), atol=1e-5)


def test_a_chain_far_longer_than_the_iteration_count_is_solved():
    rng = np.random.default_rng(0)
    unary, pairwise = rng.random((500, 11)), rng.random((499, 11, 11)) * 4
    best = unary[0]
    for costs, table in zip(unary[1:], pairwise, strict=True):
        best = (best[:, None] + table).min(axis=0) + costs
    edges = np.c_[np.arange(499), np.arange(1, 500)]
    assert min_sum(unary, edges, pairwise).energy == pytest.approx(best.min())


@seeded
@given(st.integers(0, 2**32), st.sampled_from([3, 9]), st.booleans())
def test_infinite_costs_are_avoided_and_never_become_nan(seed, labels, loop):
    rng = np.random.default_rng(seed)
    edges = np.array([[0, 1], [2, 1], [2, 3], [3, 0]])[: 3 + loop]
    unary, pairwise = rng.random((4, labels)), rng.random((len(edges), labels, labels))
    unary[:, 1:][rng.random((4, labels - 1)) < 0.5] = np.inf
    unary = rng.permuted(unary, axis=1)
    pairwise[rng.random(pairwise.shape) < 0.4] = np.inf
    result = min_sum(unary, edges, pairwise)
    assert not np.isnan(result.beliefs).any()
    assert np.isfinite(unary[np.arange(4), result.history]).all()
    if not loop:
        assert result.energy == pytest.approx(all_energies(unary, edges, pairwise).min())


@pytest.mark.parametrize("edges", [grid(3), np.array(list(itertools.combinations(range(5), 2)))])
def test_small_loopy_graphs_come_near_the_minimum(edges):
    rng = np.random.default_rng(0)
    excess = []
    for _ in range(40):
        unary, pairwise = rng.random((edges.max() + 1, 3)), rng.random((len(edges), 3, 3))
        least = all_energies(unary, edges, pairwise).min()
        excess.append(min_sum(unary, edges, pairwise).energy / least - 1)
    assert np.median(excess) < 1e-12 and np.mean(excess) < 0.005 and max(excess) < 0.08


def test_the_result_is_the_best_of_its_history_and_the_inputs_are_untouched():
    rng = np.random.default_rng(1)
    problem = rng.random((64, 20), "f4"), grid(8), rng.random((112, 20, 20), "f4") * 5
    copies = [array.copy() for array in problem]
    result = min_sum(*problem, iterations=12)
    assert result.history.shape == (13, 64)
    assert result.energies.tolist() == [energy(*problem, labels) for labels in result.history]
    assert result.energy == energy(*problem, result.labels) == result.energies.min()
    assert result.energy < result.energies[-1] < result.energies[0]
    assert all(map(np.array_equal, problem, copies, strict=True))


def test_without_iterations_or_edges_each_node_takes_its_cheapest_label():
    unary = [[0, 3], [1, 0]]
    greedy = min_sum(unary, [(0, 1)], [[[0, 2], [2, 0]]], iterations=0)
    assert (greedy.labels.tolist(), greedy.energy) == ([0, 1], 2)
    assert min_sum(unary, [], []).labels.tolist() == [0, 1]


def test_memory_layout_and_a_large_offset_make_no_difference():
    rng = np.random.default_rng(2)
    unary, edges, pairwise = rng.integers(0, 9, (9, 10)), grid(3), rng.random((12, 10, 10), "f4")
    expected = min_sum(unary, edges, pairwise).history
    flipped = min_sum(np.asfortranarray(unary + 1e12), edges[:, ::-1], pairwise.swapaxes(1, 2))
    np.testing.assert_array_equal(flipped.history, expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"unary": [1, 2]}, "unary must have shape"),
        ({"unary": [[1, 2], [3]]}, "different lengths"),
        ({"unary": [["a", "b"], ["c", "d"]]}, "real numbers"),
        ({"unary": [[0, np.nan], [0, 0]]}, "unary must not hold NaN"),
        ({"unary": [[0, 0], [np.inf, np.inf]]}, "node 1"),
        ({"edges": [[0, 2]]}, "from 0 to 1"),
        ({"edges": [[-1, 0]]}, "from 0 to 1"),
        ({"edges": [[0, 0.5]]}, "whole numbers"),
        ({"edges": [0, 1]}, "edges must have shape"),
        ({"pairwise": np.zeros((1, 2, 3))}, r"shape \(1, 2, 2\)"),
        ({"pairwise": [[[0, -np.inf], [0, 0]]]}, "minus infinity"),
        ({"iterations": -1}, "iterations"),
        ({"iterations": 2.5}, "iterations"),
    ],
)
def test_bad_input_is_named(change, message):
    good = {"unary": np.zeros((2, 2)), "edges": [[0, 1]], "pairwise": np.zeros((1, 2, 2))}
    with pytest.raises(InputError, match=message):
        min_sum(**good | change)


@pytest.mark.parametrize("labels", [[0], [0, 2], [0, -1]])
def test_energy_refuses_labels_that_do_not_fit(labels):
    with pytest.raises(InputError, match="labels"):
        energy(np.zeros((2, 2)), [], [], labels)
