"""The people of a photo that is partly covered, and the heads that fit them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.errors import NoFaceError
from facetex.fitting.faces import SHARP, Landmarks, UnfittedPhoto, find_landmarks
from facetex.fitting.head import fit_head
from facetex.fitting.landmarks import fit_landmarks
from facetex.fitting.people import fit_people
from facetex.fitting.shapes import usual_shapes
from facetex.head.fit import Fit
from facetex.io import sources
from facetex.io.files import PathLike
from facetex.io.images import Photo
from facetex.networks.canvas import POINTS, Placement
from facetex.networks.landmarker import landmarker
from facetex.networks.restorer import Restoration, restorer
from facetex.occlusion.shape import completed_landmarks
from facetex.occlusion.sketch import solid

GUESS_CM = 0.5
MOST_HIDDEN = 0.93
"""The share of its landmarks from which a face is not completed, since it would be invented."""


@dataclass(frozen=True, eq=False)
class Person:
    """What the network has ``seen`` of one head, and its landmarks or the fit that was given."""

    seen: Restoration
    place: Landmarks | Fit
    database: Database
    network: PathLike | None

    @property
    def head(self) -> Placement:
        """Where the head is."""
        return (
            self.place.placement if isinstance(self.place, Fit) else Placement.of(self.seen.points)
        )

    def proposal(self, photo: Photo, unknown: np.ndarray) -> Restoration:
        """The network's picture and landmarks, with the ``unknown`` pixels inpainted."""
        if _under(unknown, self.seen.points[POINTS]).mean() > MOST_HIDDEN:
            raise NoFaceError(f"{photo.name}: the whole face is hidden; none is left to complete")
        return restorer(self.network).run(photo, self.head, unknown)

    def fitted(self, photo: Photo) -> Fit:
        """The head's fit to the landmarks that were first found."""
        if isinstance(self.place, Fit):
            return self.place
        usual = partial(usual_shapes, database=self.database)
        try:
            return fit_head([photo], self.database.model, [self.place], usual)[0]
        except UnfittedPhoto:  # A cover breaks a profile's outline.
            return fit_head([photo], self.database.model, [Landmarks.of(self.seen)], usual)[0]

    def fitted_around(self, sketch: Photo, hole: np.ndarray, proposal: Restoration) -> Fit:
        """The fit once the hole is sketched in, since a cover misleads the landmarks near it."""
        if isinstance(self.place, Fit) or self.place.profile:
            return self.fitted(sketch)
        points, presence = proposal.points, -1.0
        if sources.at_hand("models") and proposal.head.width > SHARP:
            points, presence = landmarker().landmarks(sketch.samples, proposal.head)
        if presence < 0:
            return replace(self, place=Landmarks.of(proposal)).fitted(sketch)
        model, hidden = self.database.model, _under(solid(hole, proposal.head.width), points)
        if hidden.any() and not hidden.all():
            points[hidden] = np.nanmean([points, proposal.points], axis=0)[hidden]
            (first,) = fit_landmarks(model, [points], noise=[GUESS_CM * hidden])
            points = completed_landmarks(sketch, points, hidden, first, self.database)
        return fit_landmarks(model, [points])[0]


def _under(mask: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y = np.rint(points).astype(int).clip(0, np.array(mask.shape[::-1]) - 1).T
    return mask[y, x]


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
    find = partial(find_landmarks, photo, network=network, download=database.model.name != "studio")
    try:
        found = find(**where)
    except UnfittedPhoto:
        if hidden is None:
            raise
        try:  # The network may still know a face if it is told what is hidden.
            found = find(hidden=hidden, **where)
        except UnfittedPhoto as error:
            raise NoFaceError(f"{error}, unless the mask hides the whole face") from None
    return [Person(one.restoration, one, database, network) for one in found if one.restoration]
