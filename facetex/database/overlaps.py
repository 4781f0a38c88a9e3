"""The sums over overlaps from which compatibilities follow, for any gain and offset."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from facetex.database.examples import Examples


@dataclass(frozen=True, eq=False)
class OverlapTerms:
    """For E edges and C labels a side, with each example centred on its mean over the overlap.

    ``products`` ``(E, 3, C, C)`` holds S_pq = Σ t_p·t_q; ``squares`` and ``means``
    ``(E, 2, 3, C)`` hold S_pp and the means at each end; ``sizes`` ``(E,)`` counts vertices.
    Centring keeps float32 from cancelling when the terms are combined.
    """

    products: np.ndarray
    squares: np.ndarray
    means: np.ndarray
    sizes: np.ndarray


def overlap_terms(
    examples: Examples,
    regions: sparse.csr_array,
    labels: np.ndarray | None = None,
    mirror: np.ndarray | None = None,
    step: int = 1,
) -> OverlapTerms:
    """Compare examples over each row of ``regions`` ``(E, N)``, by one matrix product a channel.

    ``labels`` ``(E, 2, C)`` names the examples at each end, by default all. With ``mirror``, the
    second end is read at the mirror images of the vertices. With a ``step``, only every so many
    vertices are read, and the sums are smaller by as much.
    """
    edges, count = regions.shape[0], len(examples) if labels is None else labels.shape[2]
    products = np.empty((edges, 3, count, count), np.float32)
    squares, means = np.empty((2, edges, 2, 3, count), np.float32)
    everyone = np.arange(len(examples))
    for e, (start, end) in enumerate(pairwise(regions.indptr)):
        vertices = regions.indices[start:end:step].astype(np.int32)
        ends = (everyone, everyone) if labels is None else labels[e]
        first = second = examples.centred(vertices, ends[0])
        if labels is not None or mirror is not None:
            second = examples.centred(vertices if mirror is None else mirror[vertices], ends[1])
        np.matmul(first[0].transpose(0, 2, 1), second[0], out=products[e])
        means[e, 0], squares[e, 0], means[e, 1], squares[e, 1] = *first[1:], *second[1:]
    return OverlapTerms(
        products, squares, means, np.ceil(np.diff(regions.indptr) / step, dtype="f4")
    )
