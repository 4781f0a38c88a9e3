"""A script for PGMax's own environment: ten max-product iterations, with its default damping.

Its argument is an .npz file of costs, in whose place it puts the labels and the seconds.
"""

import sys
import time

import numpy as np

if __name__ == "__main__":
    import jax.extend
    from pgmax import fgraph, fgroup, infer, vgroup

    jax.lib.xla_bridge = jax.extend.backend  # PGMax asks for it by its former name.

    with np.load(sys.argv[1]) as problem:
        unary, edges, pairwise = problem.values()
    began = time.perf_counter()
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

    labels, first = run(), time.perf_counter()
    run()
    np.savez(sys.argv[1], labels=labels, whole=first - began, again=time.perf_counter() - first)
