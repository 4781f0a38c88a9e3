"""Ten iterations of belief propagation, beside R and PGMax.

PGMax needs an environment with an old JAX: ``pip install jax==0.4.30 jaxlib==0.4.30``, then
``pip install --no-deps pgmax``.
"""

import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.spatial.distance import pdist

from benchmarks.harness import (
    EDGES,
    LABELS,
    PATCHES,
    Row,
    peak_memory,
    peer,
    read_tables,
    side_by_side,
    timed,
)
from facetex.inference.belief import energy, min_sum

Problem = tuple[np.ndarray, np.ndarray, np.ndarray]


def rows() -> Iterator[Row]:
    rng = np.random.default_rng(0)
    edges = patch_graph(rng)
    for name, costs in ("random", random_costs), ("texture", texture_costs):
        problem = costs(rng, edges)
        work, solve = f"Belief propagation, {name} costs", partial(min_sum, *problem)
        ours, reading = side_by_side(solve, read_tables)
        yield Row(work, ours, "R", reading, at_most=1.5, peak_bytes=peak_memory(solve))
    if peer("pgmax") is None:
        yield Row(work, ours, "PGMax", faster=300)
        return
    found, start = solve().energy, time.perf_counter()
    run = pgmax_solver(*problem)
    theirs = energy(*problem, run())
    whole, note = time.perf_counter() - start, f"energy {found:.1f} against {theirs:.1f}"
    for beside, seconds in (
        ("PGMax, with its set-up", whole),
        ("PGMax, iterations only", timed(run)),
    ):
        yield Row(work, ours, beside, seconds, faster=300, correct=found <= theirs, note=note)


def patch_graph(rng: np.random.Generator) -> np.ndarray:
    """The closest pairs of a shaken honeycomb of patch centres."""
    y, x = np.divmod(np.arange(PATCHES), 14)
    centres = np.c_[x + y % 2 / 2, y * 0.87] + rng.normal(0, 0.1, (PATCHES, 2))
    return np.transpose(np.triu_indices(PATCHES, 1))[np.sort(pdist(centres).argsort()[:EDGES])]


def random_costs(rng: np.random.Generator, edges: np.ndarray) -> Problem:
    """The slowest case: the messages never settle."""
    return rng.random((PATCHES, LABELS), "f4"), edges, rng.random((EDGES, LABELS, LABELS), "f4")


def texture_costs(rng: np.random.Generator, edges: np.ndarray) -> Problem:
    """Squared distances between looks that have a part per example and a part per patch."""
    looks = rng.standard_normal((PATCHES, LABELS + 1, 12), "f4")
    looks[:, :, :4] = looks[0, :, :4]
    unary = np.square(looks[:, 1:] - looks[:, :1]).sum(axis=2)
    shared = looks[edges, 1:].mean(axis=1)
    pairwise = np.array([np.square(look[:, None] - look).sum(axis=2) for look in shared])
    return unary, edges, pairwise / 2


def pgmax_solver(
    unary: np.ndarray, edges: np.ndarray, pairwise: np.ndarray
) -> Callable[[], np.ndarray]:
    """Ten max-product iterations with PGMax's default damping, on a graph built beforehand."""
    from pgmax import fgraph, fgroup, infer, vgroup

    nodes = vgroup.NDVarArray(num_states=unary.shape[1], shape=(len(unary),))
    graph = fgraph.FactorGraph(variable_groups=nodes)
    pairs = [[nodes[m], nodes[n]] for m, n in edges.tolist()]
    graph.add_factors(
        fgroup.PairwiseFactorGroup(variables_for_factors=pairs, log_potential_matrix=-pairwise)
    )
    solver = infer.build_inferer(graph.bp_state, backend="bp")
    start = solver.init(evidence_updates={nodes: -unary})

    def run() -> np.ndarray:
        beliefs = solver.get_beliefs(solver.run(start, num_iters=10, temperature=0.0))
        return np.asarray(infer.decode_map_states(beliefs)[nodes])

    return run
