"""What every task returns."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from operator import methodcaller
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.errors import InputError, check_whole
from facetex.fitting.store import FIT_SUFFIX, save_fits
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.imaging.camera import Camera
from facetex.imaging.raster import rasterise
from facetex.imaging.resample import greyed, shrink
from facetex.inference.estimators import Estimate
from facetex.inference.posterior import Posterior
from facetex.io.export import MESH_SUFFIXES
from facetex.io.files import PathLike, check_output, check_suffix
from facetex.io.images import IMAGE_SUFFIXES, Photo, write_image
from facetex.rendering import uncertainty

MOST_VARIATIONS = 64


@dataclass(frozen=True, eq=False)
class Face:
    """A rebuilt face: a picture, and the textured head behind it.

    Attributes
    ----------
    image : the result, float32 RGB; ``alpha`` goes with it if the input had transparency.
    photos, views : the inputs, and each one's crop with the fit on it.
    estimate : the solver's output, from which textures are made.
    mask : in the first photo, the pixels that were replaced, if the task replaces any.
    draw : makes the picture again from another estimate.
    frontal : whether the picture is the head from the front, and not the first photo redone.
    """

    image: np.ndarray
    photos: tuple[Photo, ...]
    views: tuple[View, ...]
    database: Database
    estimate: Estimate
    method: str = "default"
    alpha: np.ndarray | None = None
    mask: np.ndarray | None = None
    draw: Callable[[Estimate], np.ndarray] | None = None
    frontal: bool = False

    def __repr__(self) -> str:
        height, width = self.image.shape[:2]
        return f"Face({width}×{height}, method {self.method}, from {self.fit!r})"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from facetex.widgets.display import face_bundle

        return face_bundle(self)

    @cached_property
    def texture(self) -> np.ndarray:
        """The colour at each of the mesh's samples, as in the first view. Shape ``(F, 3)``."""
        return self.texture_as_in(0)

    def texture_as_in(self, view: int) -> np.ndarray:
        """The texture in one view's colours."""
        texture = self.estimate.texture(view)
        return greyed(texture) if self.views[view].grey else texture

    @property
    def fits(self) -> list[Fit]:
        """The fit on each photo."""
        return [view.in_photo(view.fit) for view in self.views]

    @property
    def fit(self) -> Fit:
        """The fit on the first photo."""
        return self.fits[0]

    @cached_property
    def vertices(self) -> np.ndarray:
        """The head's shape in centimetres, as fitted to the most frontal view."""
        fit = max((view.fit for view in self.views), key=lambda fit: fit.camera.frontality)
        # The residual is right for its own camera alone; from the front that is near enough.
        weight = np.clip((fit.camera.frontality - 0.85) / 0.1, 0, 1)
        return replace(fit, residual=fit.residual * weight).vertices

    def with_detail(self, detail: float) -> "Face":
        """The same solution drawn with more or less fine detail, from 0 to 1."""
        return self._varied(lambda posterior: posterior.with_detail(detail))

    def variations(self, count: int = 4, *, seed: int = 0) -> list[np.ndarray]:
        """Pictures of other faces that explain the input as well as this one does."""
        check_whole("count", count, 1, MOST_VARIATIONS)
        draws = (methodcaller("sample", seed + index) for index in range(count))
        return [self._varied(draw).image for draw in draws]

    @cached_property
    def deviation(self) -> np.ndarray:
        """The error's standard deviation ``(H, W)``: ``image ± 1.645·deviation`` is a 90% range."""
        smooth, pixel = self.with_detail(0), len(self.image) / self.photos[0].shape[0]
        centimetre = pixel * self.fit.camera.scale
        if self.frontal:
            centimetre, pixel = len(self.image) / np.ptp(self.vertices[:, 1]), 1
        changes = (other - smooth.image for other in smooth.variations(uncertainty.DRAWS))
        return uncertainty.deviation_of(self.image, changes, centimetre, pixel)

    @property
    def confidence(self) -> np.ndarray:
        """Per pixel, the chance that a colour is within 8 grey levels of the truth. ``(H, W)``."""
        return uncertainty.confidence_of(self.deviation)

    def _varied(self, change: Callable[[Posterior], Posterior]) -> "Face":
        other = _changed(self.estimate, change)
        if self.draw is None or other is None:
            raise InputError(
                "detail, variations and confidence come with the default method of "
                "super_resolve, complete and reconstruct"
            )
        return replace(self, estimate=other, image=self.draw(other))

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

    def save(self, path: PathLike) -> None:
        """Write the picture, for .glb, .obj and .ply the textured head, or for .fit the fits."""
        check_output(path, [photo.name for photo in self.photos])
        suffix = check_suffix(path, (*IMAGE_SUFFIXES, *MESH_SUFFIXES, FIT_SUFFIX))
        if suffix in IMAGE_SUFFIXES:
            write_image(path, self.image, self.alpha)
        elif suffix == FIT_SUFFIX:
            save_fits(path, self.fits, self.photos)
        else:
            from facetex.rendering.export import export_head

            export_head(self, path)

    def save_texture(self, path: PathLike, size: int | None = None) -> None:
        """Write the UV texture as a picture, by default as large as in an exported head."""
        from facetex.rendering.export import uv_texture

        check_output(path, [photo.name for photo in self.photos])
        check_suffix(path, IMAGE_SUFFIXES)
        write_image(path, uv_texture(self, size))


def _changed(estimate: Any, change: Callable[[Posterior], Posterior]) -> Estimate | None:
    """An estimate with the posterior under it changed, or None if it rests on none."""
    if isinstance(estimate, Posterior):
        return change(estimate)
    base = _changed(estimate.base, change) if hasattr(estimate, "base") else None
    return None if base is None else replace(estimate, base=base)
