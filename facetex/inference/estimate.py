"""What every estimator returns."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from facetex.errors import InputError

if TYPE_CHECKING:
    from facetex.inference.selection import Selection

ONLY_DEFAULT = (
    "detail, variations and confidence come with the default method of "
    "super_resolve, complete and reconstruct"
)


class Estimate(ABC):
    """A texture that explains the views, and all that later stages may ask about it.

    Only `texture` is required. The rest describe an estimate of clean pixels with no alternatives.
    """

    @abstractmethod
    def texture(self, view: int = 0) -> np.ndarray:
        """The whole ``(F, 3)`` texture, in the colours of one of the views."""

    def mean_texture(self) -> np.ndarray:
        """The first view's texture of least error: with no borrowed detail, and not a draw."""
        return self.texture()

    @property
    def selection(self) -> Selection | None:
        """The patches that belief propagation chose, if it ran."""
        return None

    @property
    def detail(self) -> float:
        """From 0 to 1, how much fine detail is borrowed from real patches."""
        return 0.0

    @property
    def misfit(self) -> np.ndarray | None:
        """A coarse image of the first view: how badly the texture explains it, if that is known."""
        return None

    def vertex_colours(self, view: int = 0, *, lit: bool = True) -> np.ndarray | None:
        """``(N, 3)`` with or without a view's own light; None if light is not estimated."""
        return None

    def with_detail(self, detail: float) -> Estimate:
        """The same solution with more or less detail."""
        raise InputError(ONLY_DEFAULT)

    def sample(self, seed: int) -> Estimate:
        """A draw from the posterior: another texture that explains the pixels as well."""
        raise InputError(ONLY_DEFAULT)
