"""A fitted photo, cropped to the head: the bridge from pixels to the mesh."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from facetex.head.fit import Fit
from facetex.imaging import formation
from facetex.imaging.formation import Observation
from facetex.imaging.raster import Raster
from facetex.imaging.resample import blurred, greyed, pull_push, shrink
from facetex.io.images import Photo
from facetex.networks.restorer import Restoration

GRID_WIDTH = 190
"""A face of this width has about one pixel a texture sample."""
SHARP_WIDTH = 128
"""From this face width on, a pixel is no larger than a vertex, so back-projection is enough."""
OWN_PIXELS_WIDTH = 80
"""From this face width on, a photo holds more than an estimate can."""
CLEAR = 1.5
"""The backdrop is read this many times the sigma away from the outline, where no face can be."""
REMAINING_NOISE = 0.4
"""The share of a photo's noise that is left in the network's cleaned pixels."""
SAMPLING_WIDTH = 320
OPEN_MOUTH = 0.25
"""Centimetres between the lips from which the gap shows teeth, of which no example knows."""


@dataclass(frozen=True, eq=False)
class View:
    """``image`` with the ``fit`` on it. Pixels that are not ``usable`` are missing data.

    ``origin`` is where the crop's first pixel lies in the photo, and ``noise`` the deviation of
    each channel. If there is a ``restoration``, the image is as the network cleaned it.
    The depth buffer is refined until the face is ``grid_width`` wide.
    """

    image: np.ndarray
    fit: Fit
    usable: np.ndarray
    grey: bool = False
    origin: tuple[int, int] = (0, 0)
    noise: float = 0.0
    restoration: Restoration | None = None
    grid_width: int = GRID_WIDTH
    _rasters: dict[int, Raster] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(
        cls, photo: Photo, fit: Fit, *, hidden: np.ndarray | None = None, margin: float = 3
    ) -> View:
        """Crop a photo to the head. Transparent pixels and those marked ``hidden`` are unusable."""
        image, usable, origin = photo.crop(fit.window(margin), hidden)
        return cls(image, fit.cropped(*origin), usable, photo.grey, origin)

    @classmethod
    def restored(
        cls, photo: Photo, fit: Fit, found: Restoration, window: tuple[int, ...] = ()
    ) -> View:
        """The whole head, less the noise, blur and compression that the network takes out."""
        windows = np.array([fit.window(3), found.window])
        window = window or (*windows.min(axis=0)[:2], *windows.max(axis=0)[2:])
        image, usable, origin = photo.crop(found.grid.snapped(window) if found.grid else window)
        image = found.restored(image, usable, origin)
        noise = REMAINING_NOISE * found.noise * (1 - found.trust) * found.pixel
        image = greyed(image) if photo.grey else image
        return cls(image, fit.cropped(*origin), usable, photo.grey, origin, noise, found)

    def within(self, mask: np.ndarray) -> View:
        """With only these of its pixels usable."""
        view = replace(self, usable=self.usable & mask)
        view._rasters.update(self._rasters)
        return view

    def shrunk(self, factor: float) -> View:
        """The view box-averaged by ``factor``; itself if that is 1 or less."""
        if factor <= 1:
            return self
        factor = min(factor, *self.usable.shape)
        return replace(
            self,
            image=shrink(self.image, factor),
            fit=self.fit.scaled(1 / factor),
            usable=shrink(self.usable, factor) > 0.999,
            noise=self.noise / factor,
            restoration=None,
        )

    @property
    def pixel(self) -> float:
        """How many pixels across make one that the photo really resolves."""
        return self.restoration.pixel if self.restoration else 1.0

    @property
    def window(self) -> tuple[slice, slice]:
        """Where the crop lies in its photo."""
        (left, top), (height, width) = self.origin, self.usable.shape
        return np.s_[top : top + height, left : left + width]

    @property
    def box(self) -> tuple[int, int, int, int]:
        """The crop's left, top, right and bottom in its photo."""
        rows, columns = self.window
        return columns.start, rows.start, columns.stop, rows.stop

    def in_photo(self, fit: Fit) -> Fit:
        """A fit on the crop, as a fit on the whole photo."""
        return fit.cropped(-self.origin[0], -self.origin[1])

    def paint(self, values: np.ndarray) -> np.ndarray:
        """Per-vertex values as an image of the crop, zero beside the head."""
        return shrink(self.raster.paint(values), self.refinement)

    @property
    def refinement(self) -> int:
        """How many times finer than the image the depth buffer is."""
        return int(np.ceil(self.grid_width / self.fit.width - 0.2)) or 1

    @property
    def raster(self) -> Raster:
        """The depth buffer on the refined grid."""
        return self.raster_at(self.refinement)

    def raster_at(self, zoom: int) -> Raster:
        """The depth buffer on a grid ``zoom`` times finer than the image."""
        if zoom not in self._rasters:
            shape = tuple(np.multiply(self.usable.shape, zoom))
            self._rasters[zoom] = self.fit.scaled(zoom).raster(shape)
        return self._rasters[zoom]

    @cached_property
    def pooled(self) -> Observation:
        """Every usable pixel that the head touches, as a mean of texture samples (eq. 8)."""
        mesh = self.fit.model.mesh
        return formation.aggregate(self.image, self.usable, self.raster, mesh, grey=self.grey)

    @cached_property
    def observation(self) -> Observation:
        """What the paper observes: inner pixels if they are coarse, else visible vertices."""
        if self.fit.width < SHARP_WIDTH:
            seen = self.pooled.without_border()
        else:
            view = self.shrunk(self.fit.width / SHARP_WIDTH)
            mesh, points = view.fit.model.mesh, view.fit.points
            seen = formation.observe_sharp(view.image, view.usable, points, mesh, grey=self.grey)
        return seen.where(seen.operator @ self.fit.model.mesh.to_samples(self.gape) < 0.3)

    @cached_property
    def gape(self) -> np.ndarray:
        """Per vertex, from 0 to 1, how far it belongs to the inside of an open mouth."""
        model, points = self.fit.model, self.fit.vertices
        middle = points[model.mouth & (np.abs(model.rest[:, 0]) < 0.2), 1]
        gap = np.ptp(middle) if len(middle) else 0
        return model.mouth * np.float32(np.clip(gap / OPEN_MOUTH - 0.5, 0, 1))

    @cached_property
    def backdrop(self) -> tuple[np.ndarray, np.ndarray]:
        """What lies behind the head's outline, guessed from around it, and that guess's spread."""
        reach = CLEAR * self.fit.landmark_sigma_cm * self.fit.camera.scale
        clear = self.usable & (blurred(shrink(self.raster.mask, self.refinement), reach) < 0.03)
        moments = pull_push(np.dstack([self.image, (self.image**2).sum(axis=2)]), clear)
        variance = moments[..., 3] - (moments[..., :3] ** 2).sum(axis=2)
        return moments[..., :3], np.sqrt(variance.clip(0))

    def sample(self) -> tuple[np.ndarray, np.ndarray]:
        """The colour at each sample ``(F, 3)`` and its weight ``(F,)`` for stitching.

        The weight is visibility × max(0, normal·view), and fades to zero near the silhouette.
        """
        view = self.shrunk(self.fit.width / SAMPLING_WIDTH)
        fit, mesh = view.fit, view.fit.model.mesh
        raster, points = fit.raster(view.usable.shape), mesh.to_samples(fit.points)
        room = formation.clearance(raster) / fit.camera.scale
        values, seen = formation.back_project(
            np.dstack([view.image, room]), view.usable, points, raster
        )
        facing = mesh.to_samples(fit.camera.facing(fit.normals).clip(0))
        return values[:, :3], seen * facing * np.clip(values[:, 3] / 0.3 - 0.4, 0, 1)
