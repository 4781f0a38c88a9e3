"""Join several views into a sharper first one, for the stages that are made for a single photo."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import cv2
import numpy as np

from facetex.database.database import Database
from facetex.fitting.people import aligned
from facetex.head.view import OWN_PIXELS_WIDTH, View
from facetex.imaging.resample import shrink
from facetex.inference.estimate import Estimate
from facetex.inference.estimators import estimate
from facetex.inference.fusion import Fusion
from facetex.io.files import PathLike
from facetex.io.images import Photo
from facetex.networks.restorer import restorer
from facetex.rendering.blend import weighed
from facetex.rendering.compose import rendered
from facetex.rendering.layers import Layer, network_layer, zoom_for

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Joined:
    """The ``photos`` and ``views`` that belong together, and what the solver is to see of them.

    Attributes
    ----------
    keys : the solver's views. The first is of ``photo``, and tracked frames have gone into it.
    photo : the first photo; or its crop as frames have sharpened it, ``factor`` times as large.
    sigma : the error of a ``photo`` that frames have sharpened, which the network would underrate.
    """

    photos: tuple[Photo, ...]
    views: tuple[View, ...]
    keys: tuple[View, ...]
    photo: Photo
    fusion: Fusion | None = None
    factor: int = 1
    sigma: np.ndarray | None = None

    @classmethod
    def apart(cls, photos: Sequence[Photo], views: Sequence[View]) -> Joined:
        """Every view as it is."""
        return cls(tuple(photos), tuple(views), tuple(views), photos[0])

    def key(self, view: int) -> int:
        """Which of the `keys` has this view's colours."""
        own = [not (self.fusion and each.fit.source == "tracked") for each in self.views]
        return list(accumulate(own))[view] - 1 if own[view] else 0

    def least_error(self, solved: Estimate, scale: float) -> Layer:
        """A layer over the first key that agrees with every view, for the photo at ``scale``.

        The network's is fine enough to be `pictured` on the head too.
        """
        view, width = self.keys[0], self.keys[0].fit.width
        if view.restoration is None:
            return rendered(view, solved.texture(), zoom_for(width, scale))
        scale = max(scale, self.fusion.zoom if self.fusion else 0) / self.factor
        zoom = zoom_for(width, max(scale, OWN_PIXELS_WIDTH / width))
        layer = weighed(network_layer(self.photo, view.restoration, view.box, zoom), view, solved)
        if self.fusion is None:
            return layer
        colours, sigma = self.fusion.sharpen(layer.colours, layer.sigma, rounds=2)
        sigma = sigma if self.sigma is None else cv2.resize(self.sigma, sigma.shape[::-1])
        return replace(layer, colours=colours, sigma=sigma)

    def placed(self, layer: Layer) -> Layer:
        """A layer over the first key, as one over the first photo."""
        if self.fusion is None:
            return layer
        return replace(layer, origin=self.views[0].origin, zoom=layer.zoom * self.factor)


def join(
    photos: Sequence[Photo], views: Sequence[View], database: Database, network: PathLike | None
) -> Joined:
    """Fuse the views over the picture of the first alone, and restore the result in its turn.

    The network, the fit and the examples then start from what all the views show. Views that do not
    belong are named in a warning and left out. A large first face has nothing to gain.
    """
    first = views[0]
    if len(views) == 1 or first.restoration is None or first.fit.width >= OWN_PIXELS_WIDTH:
        return Joined.apart(photos, views)
    raw = replace(first, image=photos[0].crop(first.box)[0])
    others = [View.of(p, v.in_photo(v.fit)) for p, v in zip(photos[1:], views[1:], strict=True)]
    fusion = Fusion([raw, *others])
    layer = network_layer(photos[0], first.restoration, first.box, fusion.zoom)
    if refit := len(fusion.alike) > 1:
        layer = weighed(layer, first, estimate([first], database))
    picture, sigma = fusion.sharpen(layer.colours, layer.sigma, rounds=5)
    if strays := [photo.name for index, photo in enumerate(photos) if index not in fusion.kept]:
        logger.warning("Skipped, as unlike the first view: %s", _listed(strays))
    photos, views = [photos[i] for i in fusion.kept], [views[i] for i in fusion.kept]
    if len(views) == 1:
        return Joined.apart(photos, views)
    keys = [view for view in views[1:] if view.fit.source != "tracked"]
    if len(keys) == len(views) - 1 and not refit:
        return replace(Joined.apart(photos, views), fusion=fusion)

    factor, net = min(2, fusion.zoom), restorer(network)
    pixels = shrink(picture, fusion.zoom / factor).clip(0, 1)
    opacity = first.usable.repeat(factor, 0).repeat(factor, 1).astype("f4")
    photo = Photo(pixels, opacity, first.grey, photos[0].name)
    found = net.run(photo, first.restoration.head.cropped(*first.origin).scaled(factor))
    whole = 0, 0, *photo.shape[::-1]
    sharper = View.restored(photo, first.fit.scaled(factor), net.finest(photo, found), whole)
    if first.fit.source not in ("given", ""):
        sharper = aligned(sharper, database, shared=bool(keys))
        views[0] = replace(first, fit=sharper.fit.scaled(1 / factor))
    return Joined(tuple(photos), tuple(views), (sharper, *keys), photo, fusion, factor, sigma)


def _listed(names: Sequence[str]) -> str:
    """The names in a line, with a clip's own only once."""
    clip = names[0].partition(", frame ")[0] + ", "
    return "; ".join([names[0], *(name.removeprefix(clip) for name in names[1:])])
