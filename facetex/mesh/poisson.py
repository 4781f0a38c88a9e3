"""The Poisson solver, for any graph: a mesh's edges or a grid of pixels."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu


def solve_poisson(
    edges: np.ndarray,
    values: np.ndarray,
    screening: np.ndarray,
    differences: np.ndarray | None = None,
    *,
    stiffness: np.ndarray | None = None,
) -> np.ndarray:
    """Minimise Σ stiffness·‖x_j − x_i − difference‖² over edges + Σ screening·‖x_i − value_i‖².

    ``edges`` is ``(E, 2)``, ``values`` ``(N, C)``, ``screening`` ``(N,)`` and ``differences``
    ``(E, C)``, zero by default. Infinite screening fixes a node, and only the rest is solved for.

    >>> line, ends = np.array([[0, 1], [1, 2]]), np.array([[0.0], [9.0], [1.0]])
    >>> solve_poisson(line, ends, np.array([np.inf, 0, np.inf])).round(3).ravel().tolist()
    [0.0, 0.5, 1.0]
    """
    free = np.isfinite(screening)
    result = values.astype(np.float32)
    if not free.any():
        return result
    used = free[edges].any(axis=1)
    edges = edges[used]
    wanted = values[edges[:, 0]].astype(float) - values[edges[:, 1]]
    if differences is not None:
        wanted += differences[used]
    rows = np.arange(0, edges.size + 1, 2)
    signs = np.tile([-1.0, 1.0], len(edges))
    gradient = sparse.csr_array((signs, edges.ravel(), rows), (len(edges), len(free)))[:, free]
    divergence = gradient.T if stiffness is None else gradient.T * stiffness[used]
    # The trace of screening keeps a part with no anchor at its given mean.
    system = divergence @ gradient + sparse.diags_array(screening[free].astype(float) + 1e-10)
    factors = splu(
        system.tocsc(),
        permc_spec="MMD_AT_PLUS_A",
        diag_pivot_thresh=0,
        options={"SymmetricMode": True},
    )
    result[free] += factors.solve(divergence @ wanted)
    return result


def edge_differences(edges: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The discrete gradient x_j − x_i on each edge."""
    return values.take(edges[:, 1], axis=0) - values.take(edges[:, 0], axis=0)


def grid_edges(shape: tuple[int, ...]) -> np.ndarray:
    """The edges between neighbouring pixels of an image, by flat index."""
    index = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape[:2])
    pairs = [(index[:, :-1], index[:, 1:]), (index[:-1], index[1:])]
    return np.concatenate([np.stack(pair, axis=-1).reshape(-1, 2) for pair in pairs])
