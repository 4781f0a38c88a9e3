"""The textured head: an estimate under sharp views' own pixels, Poisson-blended (section 6.4)."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from facetex.database.database import Database
from facetex.database.sampling import backdrop_colours, weighted_layers
from facetex.head.regions import interior
from facetex.head.view import OWN_PIXELS_WIDTH, View
from facetex.imaging.camera import Camera
from facetex.imaging.denoise import without_grain
from facetex.imaging.raster import rasterise
from facetex.imaging.resample import greyed, shrink
from facetex.inference.estimate import Estimate
from facetex.inference.estimators import estimate
from facetex.io.images import Photo
from facetex.mesh.stitch import BASE_WEIGHT, stitch
from facetex.rendering.compose import face_opacity
from facetex.rendering.layers import Layer

SLANTED = 0.3
"""Below this cosine a rebuilt picture may show the backdrop, and the estimate is better."""


@dataclass(frozen=True, eq=False)
class TexturedHead:
    """One person's shape and texture. Nothing is computed before it is asked for.

    Attributes
    ----------
    photos, views : the pixels, and each photo's crop with the fit on it.
    solved : the solver's output; by default the views are solved on first use.
    finish : from a view's number to the estimated texture, if a task adds to the solver's.
    """

    database: Database
    photos: tuple[Photo, ...]
    views: tuple[View, ...]
    solved: Estimate | None = None
    finish: Callable[[int], np.ndarray] | None = None
    _estimated: dict[int, np.ndarray] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def estimate(self) -> Estimate:
        """The solver's output."""
        return self.solved or estimate(self.views, self.database)

    @cached_property
    def vertices(self) -> np.ndarray:
        """The shape in centimetres, as fitted to the most frontal view. ``(N, 3)``."""
        fit = max((view.fit for view in self.views), key=lambda fit: fit.camera.frontality)
        # The residual is right for its own camera alone; from the front that is near enough.
        return replace(fit, residual=fit.residual * fit.camera.squareness).vertices

    @cached_property
    def texture(self) -> np.ndarray:
        """The ``(F, 3)`` texture in the first view's colours."""
        return self.texture_as_in(0)

    @cached_property
    def sharp(self) -> dict[int, View]:
        """The views that keep their pixels, by number, denoised; the most frontal first."""
        ordered = sorted(enumerate(self.views), key=lambda pair: -pair[1].fit.camera.frontality)
        return {i: _denoised(view) for i, view in ordered if view.fit.width >= OWN_PIXELS_WIDTH}

    @cached_property
    def layers(self) -> tuple[np.ndarray, np.ndarray]:
        """Each sharp view's ``(F, 3)`` samples and their ``(F,)`` weights, zero where unseen."""
        backdrops = [backdrop_colours(self.photos[index].samples) for index in self.sharp]
        return weighted_layers(list(self.sharp.values()), backdrops)

    @cached_property
    def opacity(self) -> np.ndarray:
        """``(F,)``: the own pixels fade into the estimate toward the edge of what they show.

        A fit errs there, and fringes of backdrop and collar get in. The paper does not fade.
        """
        model = self.database.model
        if self.estimate.misfit is None:
            return np.ones(model.mesh.sample_count, np.float32)
        return interior(model, self.layers[1].max(axis=0) > BASE_WEIGHT)

    def estimated(self, view: int = 0) -> np.ndarray:
        """The texture without any own pixels, in one view's colours."""
        if view not in self._estimated:
            self._estimated[view] = self._toned((self.finish or self.estimate.texture)(view), view)
        return self._estimated[view]

    def texture_as_in(self, view: int) -> np.ndarray:
        """The ``(F, 3)`` texture in one view's colours."""
        base = self.estimated(view)
        if not self.sharp:
            return base
        layers, weights = self.layers[0].copy(), self.layers[1]
        for layer, index in zip(layers, self.sharp, strict=True):
            if index != view:  # What it shows beyond the estimate, added to the estimate.
                layer[:] = base + self.gain(index, view) * (layer - self.estimated(index))
        mesh = self.database.model.mesh
        return self._toned(stitch(mesh, layers, weights, base=base, opacity=self.opacity), view)

    def gain(self, source: int, view: int) -> np.ndarray:
        """Per channel, the contrast in one ``view`` over that in the ``source`` view."""
        return _contrast(self.estimated(view), self.estimated(source))

    def render(
        self,
        yaw: float = 0,
        pitch: float = 0,
        roll: float = 0,
        *,
        size: int = 512,
        view: int = 0,
        background: float | tuple[float, float, float] = 1.0,
    ) -> np.ndarray:
        """The head turned by these degrees, ``size`` pixels square, in one view's colours."""
        mesh, shape = self.database.model.mesh, (2 * size, 2 * size)
        camera = Camera.framing(self.vertices, shape, yaw=yaw, pitch=pitch, roll=roll)
        raster = rasterise(camera.project(self.vertices), mesh.triangles, shape).finer(mesh)
        image = raster.paint(self.texture_as_in(view) if view else self.texture)
        image[~raster.mask] = background
        return shrink(image, 2)

    def _toned(self, texture: np.ndarray, view: int) -> np.ndarray:
        return greyed(texture) if self.views[view].grey else texture


def pictured(texture: np.ndarray, solved: Estimate, view: View, layer: Layer) -> np.ndarray:
    """A texture with the face of a small view's rebuilt picture: its teeth, glasses and wrinkles.

    The ``view`` is the first that was ``solved``, and the texture may be in another's colours.
    """
    if layer.share is None or view.fit.width >= OWN_PIXELS_WIDTH:
        return texture
    model, usable = view.fit.model, view.usable.repeat(layer.zoom, 0).repeat(layer.zoom, 1)
    own, weight = View(layer.colours, view.fit.scaled(layer.zoom), usable).sample()
    opacity = model.mesh.to_samples(face_opacity(model)) * interior(model, weight > SLANTED)
    first = solved.texture()
    change = (opacity * (weight > 0))[:, None] * (own - first)
    return (texture + _contrast(texture, first) * change).clip(0, 1)


def _contrast(texture: np.ndarray, other: np.ndarray) -> np.ndarray:
    return (texture[::16].std(axis=0) + 1e-3) / (other[::16].std(axis=0) + 1e-3)


def _denoised(view: View) -> View:
    image, noise = without_grain(view.image * view.usable[..., None], view.usable)
    return replace(view, image=image) if noise else view
