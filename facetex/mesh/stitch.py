"""Join partial textures into one, in the gradient domain."""

import numpy as np

from facetex.mesh.mesh import Mesh
from facetex.mesh.poisson import edge_differences, solve_poisson

BASE_WEIGHT = 0.03
"""A layer with less weight than this gives way to the base."""


def stitch(
    mesh: Mesh,
    layers: np.ndarray,
    weights: np.ndarray,
    *,
    base: np.ndarray | None = None,
    opacity: np.ndarray | float = 1.0,
) -> np.ndarray:
    """One ``(F, 3)`` texture from ``(V, F, 3)`` layers with ``(V, F)`` weights, zero where unseen.

    Each edge takes the gradient of its best layer, and an unseen edge none. The first layer gives
    the colours, and is kept exactly where it is clearly the best. The Poisson system is solved on
    the vertices; each midpoint then keeps its layer's offset from the mean of its edge's ends.

    A whole ``base`` texture lies under all the layers, and shows where none of them does. Their
    gradients fade into its own by the ``(F,)`` ``opacity``, so it takes their tone with no crease.
    """
    count, edges = len(mesh.vertices), mesh.edges
    if base is not None:
        layers = np.concatenate([layers, base[None]])
        weights = np.pad(weights, ((0, 1), (0, 0)), constant_values=BASE_WEIGHT)
    ends = np.minimum(weights[:, edges[:, 0]], weights[:, edges[:, 1]])
    quality = np.minimum(ends, weights[:, count:])
    parts, opacity = shares(quality), np.broadcast_to(np.float32(opacity), weights.shape[1])
    parts *= opacity[count:]
    parts[-1] += 1 - opacity[count:]
    differences, bulges = np.zeros((2, len(edges), 3), np.float32)
    for layer, share in zip(layers, parts[..., None], strict=True):
        differences += share * edge_differences(edges, layer)
        bulges += share * (layer - mesh.to_samples(layer[:count]))[count:]

    # Far from the first layer, the colours return to those of whichever layer is there.
    pulls = weights[:, :count] * np.r_[0.02, np.full(len(layers) - 1, 0.004)][:, None]
    pulls[:-1] *= opacity[:count]
    screening = pulls.sum(axis=0)
    colours = np.einsum("vn,vnc->nc", pulls / np.maximum(screening, 1e-20), layers[:, :count])
    kept = weights[0, :count] > np.maximum(2 * weights[1:, :count].max(axis=0, initial=0), 0.1)
    kept &= opacity[:count] > 0.99
    colours[kept], screening[kept] = layers[0, :count][kept], np.inf
    stiffness = np.where(quality.any(axis=0), 1, 0.1)
    texture = solve_poisson(edges, colours, screening, differences, stiffness=stiffness)
    texture = mesh.to_samples(texture)
    texture[count:] += bulges
    return texture.clip(0, 1)


def shares(weights: np.ndarray) -> np.ndarray:
    """Each layer's part in the result: nearly all for the best one, with a soft change-over."""
    parts = (weights / np.maximum(weights.max(axis=0), 1e-20)) ** 6
    return parts / np.maximum(parts.sum(axis=0), 1e-20)


def smoothed(mesh: Mesh, values: np.ndarray, rounds: int) -> np.ndarray:
    """Average each vertex with its neighbours; the blur's radius is about √(rounds / 2) edges."""
    graph = mesh.adjacency
    degree = (np.diff(graph.indptr) + 1).astype(np.float32).reshape(-1, *[1] * (values.ndim - 1))
    values = values.astype(np.float32)
    for _ in range(rounds):
        values = (graph @ values + values) / degree
    return values
