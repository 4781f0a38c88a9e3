"""Put sharp views' own pixels back into an estimated texture, by Poisson blending (section 6.4)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from facetex.database.sampling import backdrop_colours, weighted_layers
from facetex.head.view import SHARP_WIDTH, View
from facetex.imaging.resample import greyed
from facetex.inference.estimators import Estimate
from facetex.mesh.stitch import stitch


def with_own_pixels(estimate: Estimate, views: Sequence[View]) -> Estimate:
    """The estimate under the usable pixels of those views that are sharp; itself if none is."""
    sharp = [index for index, view in enumerate(views) if view.fit.width >= SHARP_WIDTH]
    sharp.sort(key=lambda index: -views[index].fit.camera.rotation[2, 2])
    return OwnPixels(estimate, tuple(views), tuple(sharp)) if sharp else estimate


@dataclass(frozen=True, eq=False)
class OwnPixels:
    """An estimate that shows only where no sharp view does. Its other attributes are ``base``'s.

    ``sharp`` numbers the views that keep their pixels, the most frontal first.
    """

    base: Estimate
    views: tuple[View, ...]
    sharp: tuple[int, ...]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "base":
            raise AttributeError(name)
        return getattr(self.base, name)

    @cached_property
    def layers(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sharp view's ``(F, 3)`` samples and their ``(F,)`` weights, zero where unseen."""
        views = [self.views[index] for index in self.sharp]
        return weighted_layers(views, [backdrop_colours(view.image) for view in views])

    def texture(self, view: int = 0) -> np.ndarray:
        """The whole ``(F, 3)`` texture, in the colours of one of the views."""
        return self.over(self.base.texture(view), view)

    def over(self, texture: np.ndarray, view: int = 0) -> np.ndarray:
        """The own pixels blended over any texture that is in the colours of ``view``."""
        layers, weights = self.layers
        recoloured = [
            layer if index == view else self._recoloured(layer, index, self.base.texture(view))
            for index, layer in zip(self.sharp, layers, strict=True)
        ]
        return stitch(self.views[0].fit.model.mesh, np.array(recoloured), weights, base=texture)

    def _recoloured(self, layer: np.ndarray, index: int, target: np.ndarray) -> np.ndarray:
        """What a view shows beyond the estimate, added to the estimate in other colours."""
        own = self.base.texture(index)
        own = greyed(own) if self.views[index].grey else own
        gain = target[::16].std(axis=0) / np.maximum(own[::16].std(axis=0), 1e-3)
        return target + gain * (layer - own)
