"""The people of a photo that is partly covered, and the heads that fit them."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.errors import NoFaceError
from facetex.fitting.faces import Landmarks, UnfittedPhoto, find_landmarks, landmarks_at
from facetex.fitting.head import fit_head
from facetex.fitting.people import fit_people
from facetex.fitting.shapes import usual_shapes
from facetex.head.fit import Fit
from facetex.io.files import PathLike
from facetex.io.images import Photo
from facetex.networks.canvas import FACE_WIDTH, POINTS
from facetex.networks.restorer import Restoration, restorer

MOST_HIDDEN = 0.93
"""The share of its landmarks from which a face is not completed, since it would be invented."""


@dataclass(frozen=True, eq=False)
class Person:
    """What the network has ``seen`` of one head, and its landmarks or the fit that was given."""

    seen: Restoration
    place: Landmarks | Fit
    database: Database
    network: PathLike | None

    def proposal(self, photo: Photo, unknown: np.ndarray) -> Restoration:
        """The network's picture of the head, with the ``unknown`` pixels inpainted."""
        x, y = np.rint(self.seen.points[POINTS]).astype(int).T
        if (
            unknown[y.clip(0, len(unknown) - 1), x.clip(0, unknown.shape[1] - 1)].mean()
            > MOST_HIDDEN
        ):
            raise NoFaceError(
                f"{photo.name}: the whole face is hidden, so none is left to complete"
            )
        head = self.seen.head
        zoomed = head.width > FACE_WIDTH
        return restorer(self.network).run(photo, head, unknown, zoomed=zoomed, mirrored=False)

    def fitted(
        self, photo: Photo, hole: np.ndarray | None = None, *, sketched: bool = False
    ) -> Fit:
        """The head's fit. A cover misleads the landmarks, so with a ``hole`` they are found again.

        If the photo has a face ``sketched`` into the hole, they follow that face.
        """
        if isinstance(place := self.place, Fit):
            return place
        if hole is not None and not place.profile:
            place = landmarks_at(photo, self.seen.head, None if sketched else hole, self.network)
        fit = partial(
            fit_head,
            [photo],
            self.database.model,
            usual=partial(usual_shapes, database=self.database),
        )
        try:
            return fit([place])[0]
        except UnfittedPhoto:  # A cover breaks a profile's outline.
            return fit([Landmarks.of(self.seen)])[0]


def find_people(
    photo: Photo,
    database: Database,
    hidden: np.ndarray | None,
    network: PathLike | None,
    *,
    fit: Any = None,
    **where: Any,
) -> list[Person]:
    """The people that ``landmarks``, ``box``, ``face`` or ``fit`` choose, largest first."""
    if fit is not None or where.get("landmarks") is not None:
        fits = [one for (one,) in fit_people([photo], database, fit=fit, network=network, **where)]
        look = restorer(network).run
        return [Person(look(photo, f.placement, hidden), f, database, network) for f in fits]
    download = database.model.name != "studio"
    try:
        found = find_landmarks(photo, hidden=hidden, network=network, download=download, **where)
    except UnfittedPhoto as error:
        if hidden is None:
            raise
        raise NoFaceError(f"{error}, unless the mask hides the whole face") from None
    return [Person(one.restoration, one, database, network) for one in found if one.restoration]
