"""The statistical baseline: a PCA texture model of the same examples."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from facetex.database.database import Database
from facetex.imaging.formation import Observation
from facetex.inference.completion import regularised_coefficients
from facetex.inference.costs import degraded_examples


def pca_texture(
    views: Sequence[Observation], database: Database, *, noise: float = 0.1
) -> np.ndarray:
    """The most probable ``(F, 3)`` texture of the examples' Gaussian, given the observed colours.

    The centred examples over √(K − 1) span the principal components with the same prior, so the
    model needs no training and leaves a subject out as freely as the database does.
    """
    examples, count = database.examples, len(database)
    parts = [degraded_examples(view, examples).reshape(-1, count) for view in views]
    degraded = np.concatenate(parts) if len(parts) > 1 else parts[0]  # A copy costs 100 MB.
    mean = degraded.mean(axis=1)
    degraded -= mean[:, None]
    offsets = np.concatenate([view.colours for view in views]).ravel() - mean
    weights = regularised_coefficients(degraded, offsets, noise**2 * max(count - 1, 1))
    everywhere = sparse.csr_array(np.ones((len(examples.stored), 1), np.float32))
    return examples.combine(everywhere, (weights - weights.mean() + 1 / count)[None]).clip(0, 1)
