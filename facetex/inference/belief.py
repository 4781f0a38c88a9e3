"""Min-sum loopy belief propagation on a pairwise Markov random field (the paper's section 4.4).

An iteration visits each edge once and sends both of its messages in a single pass over its table,
since reading the tables is the cost. Edges are visited in breadth-first order, inwards and outwards
in turn, each using the newest messages: one iteration solves a tree of any depth. On a graph with
loops the first iterations are damped, or the first nodes visited would talk the rest into a label.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import ArrayLike

from facetex.errors import InputError
from facetex.lanes import WIDTH, least, load, min_plus, prefetch, spread, store
from facetex.mesh.mesh import edge_graph

_DAMPING, _DAMPED = 0.6, 4  # the share of a message that is kept, and for how many iterations
_LOOK_AHEAD = 768  # table entries


@dataclass(frozen=True, eq=False)
class Beliefs:
    """What belief propagation found for M nodes with K labels.

    Attributes
    ----------
    labels
        The labelling of least energy in ``history``, ``(M,)``.
    energy
        Its energy.
    beliefs
        After the last iteration, each label's cost above its node's best, ``(M, K)``.
    energies
        The energy of each row of ``history``, ``(iterations + 1,)``.
    history
        Each node's cheapest label, then the labelling after each iteration,
        ``(iterations + 1, M)``.
    """

    labels: np.ndarray
    energy: float
    beliefs: np.ndarray
    energies: np.ndarray
    history: np.ndarray


class _Graph(NamedTuple):
    """Each linked pair of nodes once. Message 2·e + s arrives at node ``ends[e, s]``."""

    order: np.ndarray  # the nodes, breadth first
    ends: np.ndarray  # the links, in the order of their later node
    tables: np.ndarray  # each link's index in the pairwise tables followed by `summed`
    summed: np.ndarray  # the tables of the pairs that several edges join
    arrivals: np.ndarray  # the messages, grouped by the node they arrive at
    starts: np.ndarray  # where each node's group starts
    has_loops: bool


def min_sum(
    unary: ArrayLike, edges: ArrayLike, pairwise: ArrayLike, *, iterations: int = 10
) -> Beliefs:
    """Look for the labels x that minimise Σ unary[m, x_m] + Σ pairwise[e, x_m, x_n].

    The minimum is exact on a tree, and approximate on a graph with loops.

    Parameters
    ----------
    unary
        The cost of each label at each node, ``(M, K)``. Infinity forbids a label.
    edges
        Pairs of nodes (m, n), ``(E, 2)``, in either order. Repeated pairs add up.
    pairwise
        The cost of label p at m with label q at n, ``(E, K, K)``. Contiguous float32 is fastest.
    iterations
        With none, each node takes its cheapest label.

    Returns
    -------
    Beliefs
        The best ``labels`` and their ``energy``, with the beliefs and each iteration's labels.

    References
    ----------
    Dessein et al., "Example-Based Modeling of Facial Texture from Deficient Data", ICCV 2015.

    Examples
    --------
    >>> result = min_sum([[0, 3], [1, 0]], [[0, 1]], [[[0, 2], [2, 0]]])
    >>> result.labels.tolist(), result.energy
    ([0, 0], 1.0)
    """
    unary, edges, pairwise = _checked(unary, edges, pairwise)
    if not isinstance(iterations, int | np.integer) or iterations < 0:
        raise InputError(f"iterations must be a whole number, zero or more, not {iterations!r}.")
    own, loops = unary.astype(np.float64), edges[:, 0] == edges[:, 1]
    np.add.at(own, edges[loops, 0], pairwise.diagonal(axis1=1, axis2=2)[loops])
    cheapest = own.min(axis=1, keepdims=True)
    if np.isinf(cheapest).any():
        raise InputError(f"Every label of node {cheapest.argmax()} has an infinite cost.")
    own = (own - cheapest).astype(pairwise.dtype)

    graph = _link(len(unary), edges, pairwise)
    messages = np.zeros((2 * len(graph.ends), unary.shape[1]), pairwise.dtype)
    stale = np.ones(len(graph.ends), bool)
    history = np.empty((iterations + 1, len(unary)), np.intp)
    history[0] = own.argmin(axis=1)
    for iteration in range(1, iterations + 1):
        damping = (
            _DAMPING if graph.has_loops and iteration <= min(_DAMPED, iterations // 2) else 0.0
        )
        _sweep(own, pairwise, graph, messages, stale, iteration % 2 == 1, damping)
        _decode(own, pairwise, graph, messages, history[iteration])

    energies = np.array([_energy(unary, edges, pairwise, labels) for labels in history])
    best = energies.argmin()
    beliefs = own + [messages[m].sum(axis=0) for m in np.split(graph.arrivals, graph.starts[1:-1])]
    beliefs -= np.nan_to_num(beliefs.min(axis=1, keepdims=True), posinf=0)
    return Beliefs(history[best].copy(), float(energies[best]), beliefs, energies, history)


def energy(unary: ArrayLike, edges: ArrayLike, pairwise: ArrayLike, labels: ArrayLike) -> float:
    """The sum that `min_sum` minimises, for the given labels ``(M,)``."""
    unary, edges, pairwise = _checked(unary, edges, pairwise)
    labels = _indices(labels, unary.shape[1], "labels")
    if labels.shape != (len(unary),):
        raise InputError(f"labels must have shape ({len(unary)},), not {labels.shape}.")
    return _energy(unary, edges, pairwise, labels)


def _energy(
    unary: np.ndarray, edges: np.ndarray, pairwise: np.ndarray, labels: np.ndarray
) -> float:
    nodes = unary[np.arange(len(unary)), labels]
    pairs = pairwise[np.arange(len(edges)), labels[edges[:, 0]], labels[edges[:, 1]]]
    return float(nodes.sum(dtype=np.float64) + pairs.sum(dtype=np.float64))


def _checked(
    unary: ArrayLike, edges: ArrayLike, pairwise: ArrayLike
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    unary, pairwise = _costs(unary, "unary"), _costs(pairwise, "pairwise")
    if unary.ndim != 2 or not unary.size:
        raise InputError(f"unary must have shape (nodes, labels), not {unary.shape}.")
    nodes, labels = unary.shape
    edges = _indices(edges, nodes, "edges")
    if not edges.size and not pairwise.size:
        return unary, edges.reshape(0, 2), pairwise.reshape(0, labels, labels)
    if edges.ndim != 2 or edges.shape[1] != 2:
        raise InputError(f"edges must have shape (edges, 2), not {edges.shape}.")
    if pairwise.shape != (shape := (len(edges), labels, labels)):
        raise InputError(f"pairwise must have shape {shape}, not {pairwise.shape}.")
    return unary, edges, pairwise


def _numbers(values: ArrayLike, name: str) -> np.ndarray:
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} has rows of different lengths.") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers.")
    return array


def _costs(values: ArrayLike, name: str) -> np.ndarray:
    array = _numbers(values, name)
    array = np.ascontiguousarray(array, np.float32 if array.dtype == np.float32 else np.float64)
    if not array.min(initial=0) > -np.inf:
        raise InputError(f"{name} must not hold NaN or minus infinity.")
    return array


def _indices(values: ArrayLike, count: int, name: str) -> np.ndarray:
    array = _numbers(values, name)
    if not ((array >= 0) & (array < count) & (array == array.round())).all():
        raise InputError(f"{name} must hold whole numbers from 0 to {count - 1}.")
    return array.astype(np.intp)


def _link(count: int, edges: np.ndarray, pairwise: np.ndarray) -> _Graph:
    """Order the graph, and merge repeated edges, which would otherwise act as loops."""
    from scipy.sparse.csgraph import reverse_cuthill_mckee

    proper = np.flatnonzero(edges[:, 0] != edges[:, 1])
    order = reverse_cuthill_mckee(edge_graph(edges[proper], count), True)[::-1].astype(np.intp)
    keys = np.sort(np.argsort(order)[edges[proper]], axis=1) @ [1, count]
    pairs, first, link, copies = np.unique(keys, True, True, True)
    tables = proper[first]
    ends = edges[tables]

    repeated = np.flatnonzero(copies > 1)
    summed = np.zeros((len(repeated), *pairwise.shape[1:]), pairwise.dtype)
    tables[repeated] = len(pairwise) + np.arange(len(repeated))
    for edge, pair in zip(proper[copies[link] > 1], link[copies[link] > 1], strict=True):
        aligned = edges[edge, 0] == ends[pair, 0]
        summed[tables[pair] - len(pairwise)] += pairwise[edge] if aligned else pairwise[edge].T

    arrivals = np.argsort(ends.ravel(), kind="stable")
    starts = np.searchsorted(ends.ravel()[arrivals], np.arange(count + 1))
    has_loops = bool((np.diff(pairs // count) == 0).any())  # a node with two earlier neighbours
    return _Graph(order, ends, tables, summed, arrivals, starts, has_loops)


@njit(cache=True, inline="always")
def _table(pairwise: np.ndarray, graph: _Graph, link: int) -> np.ndarray:
    index = graph.tables[link]
    return pairwise[index] if index < len(pairwise) else graph.summed[index - len(pairwise)]


@njit(cache=True, inline="always")
def _arrivals(graph: _Graph, node: int) -> np.ndarray:
    return graph.arrivals[graph.starts[node] : graph.starts[node + 1]]


@register_jitable
def _add(total: np.ndarray, costs: np.ndarray) -> None:
    for label in range(len(total)):
        total[label] += costs[label]


@register_jitable
def _replace(message: np.ndarray, new: np.ndarray, damping: float) -> bool:
    """Move a message to its new value, but for the share ``damping``. Tell if it differed."""
    _lower_to_zero(new)
    kept, taken = new.dtype.type(damping), new.dtype.type(1 - damping)
    differed = False
    for label in range(len(new)):
        old = message[label]
        differed |= old != new[label]
        message[label] = kept * old + taken * new[label] if damping else new[label]
    return differed


@register_jitable
def _lower_to_zero(costs: np.ndarray) -> None:
    if len(costs) < WIDTH:
        lowest = costs[costs.argmin()]
    else:
        best, zero = load(costs, len(costs) - WIDTH), spread(costs.dtype.type(0))
        for block in range(0, len(costs) - WIDTH, WIDTH):
            best = min_plus(best, load(costs, block), zero)
        lowest = least(best)
    if lowest < np.inf:
        for label in range(len(costs)):
            costs[label] -= lowest


@register_jitable
def _gather(
    own: np.ndarray, messages: np.ndarray, arrivals: np.ndarray, excluded: int
) -> np.ndarray:
    """A node's own costs plus all of its messages but one."""
    total = np.empty_like(own)
    for label in range(len(own)):
        total[label] = own[label]
    for message in arrivals:
        if message != excluded:
            _add(total, messages[message])
    _lower_to_zero(total)
    return total


@register_jitable
def _exchange(table: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Both messages of an edge: min over q of table[p, q] + second[q], for the first node, and
    min over p of table[p, q] + first[p], for the second."""
    count = len(first)
    sent = np.full((2, count), np.inf, first.dtype)
    if count < WIDTH:
        for p in range(count):
            for q in range(count):
                sent[0, p] = min(sent[0, p], table[p, q] + second[q])
                sent[1, q] = min(sent[1, q], table[p, q] + first[p])
        return sent
    # A minimum may see an entry twice, so the last rows and lanes overlap those before them.
    nothing = spread(sent[0, 0])
    for pair in range(0, count, 2):
        p = min(pair, count - 2)
        upper_cost, lower_cost = spread(first[p]), spread(first[p + 1])
        upper_best = lower_best = nothing
        for block in range(0, count, WIDTH):
            q = min(block, count - WIDTH)
            prefetch(table, p * count + 2 * block + _LOOK_AHEAD)
            upper, lower = load(table, p * count + q), load(table, (p + 1) * count + q)
            costs = load(second, q)
            upper_best = min_plus(upper_best, upper, costs)
            lower_best = min_plus(lower_best, lower, costs)
            best = min_plus(load(sent, count + q), upper, upper_cost)
            store(sent, count + q, min_plus(best, lower, lower_cost))
        sent[0, p], sent[0, p + 1] = least(upper_best), least(lower_best)
    return sent


@njit(cache=True, nogil=True)
def _sweep(
    unary: np.ndarray,
    pairwise: np.ndarray,
    graph: _Graph,
    messages: np.ndarray,
    stale: np.ndarray,
    inwards: bool,
    damping: float,
) -> None:
    """One iteration. A link whose nodes have heard nothing new would repeat itself, so it rests."""
    for step in range(len(stale)):
        link = len(stale) - 1 - step if inwards else step
        if not stale[link]:
            continue
        m, n = graph.ends[link, 0], graph.ends[link, 1]
        first = _gather(unary[m], messages, _arrivals(graph, m), 2 * link)
        second = _gather(unary[n], messages, _arrivals(graph, n), 2 * link + 1)
        sent = _exchange(_table(pairwise, graph, link), first, second)
        stale[link] = False
        for side in range(2):
            if _replace(messages[2 * link + side], sent[side], damping):
                for message in _arrivals(graph, graph.ends[link, side]):
                    stale[message // 2] |= message // 2 != link or damping > 0


@njit(cache=True, nogil=True)
def _decode(
    unary: np.ndarray, pairwise: np.ndarray, graph: _Graph, messages: np.ndarray, labels: np.ndarray
) -> None:
    """Choose labels outwards, each given those already chosen, so that ties break consistently."""
    labels[:] = -1
    for node in graph.order:
        total = unary[node].copy()
        for message in _arrivals(graph, node):
            link, side = divmod(message, 2)
            chosen = labels[graph.ends[link, 1 - side]]
            if chosen < 0:
                _add(total, messages[message])
            elif side == 0:
                _add(total, _table(pairwise, graph, link)[:, chosen])
            else:
                _add(total, _table(pairwise, graph, link)[chosen])
        best = total.argmin()
        labels[node] = best if total[best] < np.inf else unary[node].argmin()
