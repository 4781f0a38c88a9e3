"""What every task returns. Nothing here imports the mesh, so a picture alone needs no Numba."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np

from facetex.errors import InputError, check_whole
from facetex.imaging.strips import Picture, whole
from facetex.inference.estimate import ONLY_DEFAULT, Estimate
from facetex.io.export import MESH_SUFFIXES
from facetex.io.files import PathLike, check_output, check_suffix
from facetex.io.images import IMAGE_SUFFIXES, Photo, write_image
from facetex.rendering import uncertainty

if TYPE_CHECKING:
    from facetex.database.database import Database
    from facetex.head.fit import Fit
    from facetex.head.view import View
    from facetex.inference.selection import PatchChoice
    from facetex.rendering.head import TexturedHead

MOST_VARIATIONS = 64
Change = Callable[[Estimate], Estimate]


@dataclass(frozen=True, eq=False)
class Face:
    """A rebuilt face: a picture, and the textured head behind it.

    Attributes
    ----------
    picture, opacity : `image` and `alpha`, perhaps not yet drawn. `save` draws them by strips.
    photos : the inputs.
    mask : in the first photo, the pixels that were replaced, if the task replaces any.
    frontal : whether the picture is the head from the front, and not the first photo redone.
    textured : the head, if the method makes one.
    points, sigma : `landmarks`, and what computes `deviation`, where the method gives them itself.
    others : the further people in the picture; see `people`.
    redraw : makes the result again, with a change to every person's estimate.
    """

    picture: Picture
    photos: tuple[Photo, ...]
    method: str = "default"
    opacity: Picture | None = None
    mask: np.ndarray | None = None
    frontal: bool = False
    textured: TexturedHead | None = None
    points: np.ndarray | None = None
    sigma: Callable[[], np.ndarray] | None = None
    others: tuple[Face, ...] = ()
    redraw: Callable[[Change], Face] | None = None

    @staticmethod
    def drawn(
        draw: Callable[[Sequence[Estimate]], Sequence[Face]], estimates: Sequence[Estimate]
    ) -> Face:
        """The result of ``draw``, which turns each person's estimate into that person's face."""

        def redraw(change: Change) -> Face:
            return Face.drawn(draw, list(map(change, estimates)))

        first, *others = draw(estimates)
        return replace(first, others=tuple(others), redraw=redraw)

    def __repr__(self) -> str:
        height, width = self.picture.shape[:2]
        source = f", from {self.fit!r}" if self.textured else ""
        people = f", {len(self.people)} people" if self.others else ""
        return f"Face({width}×{height}, method {self.method}{source}{people})"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        from facetex.widgets.display import face_bundle

        return face_bundle(self)

    @property
    def image(self) -> np.ndarray:
        """The result, float32 RGB. ``(H, W, 3)``."""
        return whole(self.picture)

    @property
    def alpha(self) -> np.ndarray | None:
        """The result's opacity, if the input had transparency. ``(H, W)``."""
        return None if self.opacity is None else whole(self.opacity)

    @cached_property
    def people(self) -> list[Face]:
        """A `Face` for each person, largest first. They share the picture; each has its head."""

        def redraw(rank: int, change: Change) -> Face:
            return self._changed(change).people[rank]

        return [
            replace(one, others=(), redraw=partial(redraw, rank))
            for rank, one in enumerate([self, *self.others])
        ]

    @property
    def landmarks(self) -> np.ndarray:
        """The face's landmarks in the first photo: the 68 iBUG points, if there is a head."""
        return self.fit.landmarks if self.points is None else self.points

    @property
    def box(self) -> tuple[float, ...]:
        """The x, y, width and height of the face in the first photo, from forehead to chin."""
        points = self.fit.points[self.fit.model.face, :2] if self.points is None else self.points
        low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
        return tuple(np.r_[low + 0.5, high - low].tolist())

    @property
    def head(self) -> TexturedHead:
        """The textured head."""
        if self.textured is None:
            raise InputError(f"method {self.method} makes a picture, and no head; use the default")
        return self.textured

    @property
    def database(self) -> Database:
        """The examples that the head was made from."""
        return self.head.database

    @property
    def views(self) -> tuple[View, ...]:
        """Each photo's crop, with the fit on it."""
        return self.head.views

    @property
    def fits(self) -> list[Fit]:
        """The fit on each photo."""
        return [view.in_photo(view.fit) for view in self.views]

    @property
    def fit(self) -> Fit:
        """The fit on the first photo."""
        return self.fits[0]

    @property
    def vertices(self) -> np.ndarray:
        """The head's shape in centimetres. ``(N, 3)``."""
        return self.head.vertices

    @property
    def texture(self) -> np.ndarray:
        """The colour at each of the mesh's samples, as in the first view. ``(F, 3)``."""
        return self.head.texture

    @property
    def patches(self) -> PatchChoice:
        """Each patch's chosen example, its beliefs, and the energy."""
        if (selection := self.head.estimate.selection) is None:
            raise InputError(f"method {self.method} chooses no patches")
        return selection.choice

    def with_detail(self, detail: float) -> Face:
        """The same solution drawn with more or less fine detail, from 0 to 1."""
        return self._changed(methodcaller("with_detail", detail))

    def variations(self, count: int = 4, *, seed: int = 0) -> list[np.ndarray]:
        """Pictures of other faces that explain the input as well as this one does."""
        check_whole("count", count, 1, MOST_VARIATIONS)
        return [self._changed(methodcaller("sample", seed + i)).image for i in range(count)]

    @cached_property
    def deviation(self) -> np.ndarray:
        """The error's standard deviation ``(H, W)``: ``image ± 1.645·deviation`` is a 90% range."""
        if self.sigma is not None:
            return self.sigma()
        smooth, centimetre = self.with_detail(0), self.fit.camera.scale
        if self.frontal:
            centimetre = len(self.image) / np.ptp(self.vertices[:, 1])
        changes = (other - smooth.image for other in smooth.variations(uncertainty.DRAWS))
        return uncertainty.deviation_of(changes, centimetre)

    @property
    def confidence(self) -> np.ndarray:
        """Per pixel, the chance that a colour is within 8 grey levels of the truth. ``(H, W)``."""
        return uncertainty.confidence_of(self.deviation)

    def render(
        self, yaw: float = 0, pitch: float = 0, roll: float = 0, **options: Any
    ) -> np.ndarray:
        """The head turned by these degrees.

        Parameters
        ----------
        size : the side of the picture in pixels; 512 by default.
        view : the number of the view whose colours are taken.
        background : a grey level or an RGB colour; white by default.
        """
        return self.head.render(yaw, pitch, roll, **options)

    def save(self, path: PathLike) -> None:
        """Write the picture, for .glb, .obj and .ply the textured head, or for .fit the fits.

        Of several people, the fits are everybody's, and the head is the first's.
        """
        check_output(path, [photo.name for photo in self.photos])
        suffix = check_suffix(path, (*IMAGE_SUFFIXES, *MESH_SUFFIXES, ".fit"))
        if suffix in IMAGE_SUFFIXES:
            write_image(path, self.picture, self.opacity, source=self.photos[0])
        elif suffix in MESH_SUFFIXES:
            from facetex.rendering.export import export_head

            export_head(self.head, path)
        else:
            from facetex.fitting.store import save_fits

            save_fits(path, [fit for one in self.people for fit in one.fits], self.photos)

    def save_texture(self, path: PathLike, size: int | None = None) -> None:
        """Write the UV texture as a picture, by default as large as in an exported head."""
        from facetex.rendering.export import uv_texture

        check_output(path, [photo.name for photo in self.photos])
        check_suffix(path, IMAGE_SUFFIXES)
        write_image(path, uv_texture(self.head, size))

    def _changed(self, change: Change) -> Face:
        if self.redraw is None:
            raise InputError(ONLY_DEFAULT)
        return self.redraw(change)
