"""Put sharp views' own pixels back into an estimated texture, by Poisson blending (section 6.4)."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from facetex.database.sampling import backdrop_colours, weighted_layers
from facetex.head.view import View
from facetex.imaging.denoise import denoised
from facetex.imaging.resample import greyed
from facetex.inference.estimators import Estimate, Overlay
from facetex.io.images import Photo
from facetex.mesh.stitch import stitch

NARROWEST = 80
"""From this face width in pixels on, a photo holds more than an estimate can."""
VISIBLE_NOISE = 4 / 255


def with_own_pixels(
    estimate: Estimate, views: Sequence[View], photos: Sequence[Photo] = ()
) -> Estimate:
    """The estimate under the usable pixels of those views that are sharp; itself if none is.

    The views' whole ``photos`` show better than their crops what colour the backdrop has.
    """
    sharp = [index for index, view in enumerate(views) if view.fit.width >= NARROWEST]
    sharp.sort(key=lambda index: -views[index].fit.camera.frontality)
    return OwnPixels(estimate, tuple(views), tuple(sharp), tuple(photos)) if sharp else estimate


def without_own_pixels(estimate: Estimate) -> Estimate:
    """The estimate that was given to `with_own_pixels`."""
    return estimate.base if isinstance(estimate, OwnPixels) else estimate


@dataclass(frozen=True, eq=False)
class OwnPixels(Overlay):
    """An estimate that shows only where no sharp view does.

    ``sharp`` numbers the views that keep their pixels, the most frontal first.
    """

    base: Estimate
    views: tuple[View, ...]
    sharp: tuple[int, ...]
    photos: tuple[Photo, ...] = ()
    _bases: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)
    _stitched: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def sources(self) -> list[View]:
        """The sharp views, less any noise that would show."""
        return [_cleaned(self.views[index]) for index in self.sharp]

    @cached_property
    def layers(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sharp view's ``(F, 3)`` samples and their ``(F,)`` weights, zero where unseen."""
        images = [photo.samples for photo in self.photos] or list(map(_visible, self.views))
        return weighted_layers(self.sources, [backdrop_colours(images[i]) for i in self.sharp])

    def texture(self, view: int = 0) -> np.ndarray:
        """The whole ``(F, 3)`` texture, in the colours of one of the views."""
        if view not in self._stitched:
            layers, weights = self.layers
            base, layers = self._estimated(view), layers.copy()
            for layer, index in zip(layers, self.sharp, strict=True):
                if index != view:  # What it shows beyond the estimate, added to the estimate.
                    layer[:] = base + self.gain(index, view) * (layer - self._estimated(index))
            self._stitched[view] = stitch(self.views[0].fit.model.mesh, layers, weights, base=base)
        return self._stitched[view]

    def gain(self, source: int, view: int) -> np.ndarray:
        """Per channel, the contrast in one ``view`` over that in the ``source`` view."""
        wanted, own = (self._estimated(index)[::16].std(axis=0) for index in (view, source))
        return (wanted + 1e-3) / (own + 1e-3)

    def _estimated(self, view: int) -> np.ndarray:
        if view not in self._bases:
            texture = self.base.texture(view)
            self._bases[view] = greyed(texture) if self.views[view].grey else texture
        return self._bases[view]


def _visible(view: View) -> np.ndarray:
    return view.image if view.usable.all() else view.image * view.usable[..., None]


def _cleaned(view: View) -> View:
    if view.noise < VISIBLE_NOISE:
        return view
    return replace(view, image=denoised(_visible(view), view.noise).clip(0, 1), noise=0.0)
