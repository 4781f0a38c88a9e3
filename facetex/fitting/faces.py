"""Choose a photo's face and find its landmarks. Nothing here needs the head model, or Numba."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from facetex.errors import InputError, NoFaceError
from facetex.io import sources
from facetex.io.files import PathLike
from facetex.io.images import Photo
from facetex.io.landmarks import parse_box, read_landmarks
from facetex.networks.canvas import FACE_ASPECT, Placement
from facetex.networks.detector import Detection, detector, profile_side
from facetex.networks.landmarker import landmarker
from facetex.networks.restorer import Restoration, Restorer, restorer

logger = logging.getLogger(__name__)

FACE_WIDTH_CM = 14.5
SMALLEST_WIDTH = 4
SURE = 0.85
"""The detector passes this score on most faces, and next to never on anything else."""
UNAIDED, VAGUE = 4.0, 0.05
"""The network's face logit from which it is believed without the detector's word, and the
landmarks' sigma, in face widths, at which it is not."""
SHARP = 40
"""From this resolution in pixels on, MediaPipe's landmarks are better than the network's."""
TILTS = np.exp(1j * np.radians([45, -45, 90, -90, 135, -135, 180]))
PROFILE_SIGMA_CM = 0.4


@dataclass(frozen=True, eq=False)
class Landmarks:
    """One face's ``(L, 2)`` landmarks, their extra uncertainty in centimetres, and their source.

    The pixels do not overrule given landmarks. ``restoration`` is the network's look at the face.
    """

    points: np.ndarray
    sigma_cm: float | np.ndarray = 0.0
    source: Literal["given", "mediapipe", "network", "detector"] = "network"
    restoration: Restoration | None = None

    @classmethod
    def of(cls, found: Restoration) -> Landmarks:
        """The network's own."""
        sigma_cm = found.point_sigma * FACE_WIDTH_CM / found.head.width
        return cls(found.points, sigma_cm, "network", found)

    @property
    def given(self) -> bool:
        """Whether the user gave them."""
        return self.source == "given"

    @property
    def profile(self) -> bool:
        """Whether these are the five points of a face seen from the side."""
        return len(self.points) == 5 and profile_side(self.points) != 0


class UnfittedPhoto(NoFaceError):
    """One ``photo`` has no face that can be fitted; others of the same person still may."""

    photo: Photo

    @classmethod
    def because(cls, photo: Photo, reason: str) -> UnfittedPhoto:
        """The error that names this photo and the reason."""
        error = cls(f"{photo.name}: {reason}")
        error.photo = photo
        return error


def find_landmarks(
    photo: Photo,
    *,
    landmarks: Any = None,
    box: Any = None,
    face: int | str | None = None,
    hidden: np.ndarray | None = None,
    network: PathLike | None = None,
    download: bool = True,
) -> list[Landmarks]:
    """The chosen face: by ``landmarks``, by ``box``, by its rank in size from 1, or "all".

    Parameters
    ----------
    hidden : pixels that say nothing of the face.
    network : other weights than the shipped ones.
    download : whether the detector may be fetched. A head crop, or a box, needs none.
    """
    if sum(choice is not None for choice in (landmarks, box, face)) > 1:
        raise InputError("give only one of landmarks, box and face")
    if isinstance(landmarks, Landmarks):
        return [landmarks]
    if landmarks is not None:
        return [Landmarks(read_landmarks(landmarks), source="given")]
    if face not in (None, "all") and not (str(face).isdecimal() and int(str(face)) > 0):
        raise InputError(f"face must be a rank from 1 or 'all', not {face!r}")
    finder = _Finder(photo, hidden, restorer(network))
    if box is not None:
        return [finder.landmarks(finder.in_box(*parse_box(box)))]
    # Unless smaller faces are asked for, they are only counted, and only the next smaller ones.
    thorough = 1 if face is None else 0 if str(face) == "1" else 2
    faces = finder.faces(download=download, thorough=thorough)
    if face is None and len(faces) > 1:
        logger.warning(
            "%s: %d faces; using the largest. Choose with --face N or --face all",
            photo.name,
            len(faces),
        )
    if face != "all":
        if (rank := int(face or 1)) > len(faces):
            raise InputError(f"{photo.name}: face {rank} was asked for, but there are {len(faces)}")
        faces = [faces[rank - 1]]
    return list(map(finder.landmarks, faces))


def landmarks_at(photo: Photo, head: Placement, network: PathLike | None = None) -> Landmarks:
    """The landmarks of the face that is at about this place."""
    finder = _Finder(photo, None, restorer(network))
    return finder.landmarks(finder.near(head))


def restoration_at(photo: Photo, seen: Landmarks, network: PathLike | None = None) -> Restoration:
    """The network's best picture of the face that has these landmarks, of any scheme."""
    net, found = restorer(network), seen.restoration
    if found is None:
        known = seen.points[np.isfinite(seen.points[:, 0])]
        head = Placement.in_box(*known.min(axis=0), *np.ptp(known, axis=0))
        guess = head.moved(0, 3 if len(known) <= 5 else 1.1)  # Five points span a third of it.
        found = net.refine(photo, _Finder(photo, None, net).upright_or_tilted([guess]))
    return net.finest(photo, found)


@dataclass(frozen=True, eq=False)
class _Finder:
    """The three networks at work on one photo."""

    photo: Photo
    hidden: np.ndarray | None
    network: Restorer
    looks: dict[Detection, Restoration] = field(default_factory=dict)

    def look(self, face: Detection) -> Restoration:
        if face not in self.looks:
            # The detector finds tilted faces, but calls them upright.
            self.looks[face] = self.upright_or_tilted([face.head])
        return self.looks[face]

    def near(self, *guesses: Placement) -> Restoration:
        return self.network.locate(self.photo, guesses, self.hidden)

    def upright_or_tilted(self, guesses: list[Placement]) -> Restoration:
        if (found := self.near(*guesses)).face_logit > UNAIDED:
            return found
        tilted = self.near(*(guess.moved(0, tilt) for guess in guesses for tilt in TILTS))
        return tilted if _is_sure(tilted) else found

    def in_box(self, x: float, y: float, width: float, height: float) -> Restoration:
        """The face in a box that was drawn round the face, or round the whole head."""
        head, (rows, columns) = Placement.in_box(x, y, width, height), self.photo.shape
        if not (-width < x < columns and -height < y < rows and head.width < 20 * rows):
            raise InputError(f"{self.photo.name}: the box puts the face outside the photo")
        if head.width < SMALLEST_WIDTH:
            raise InputError(f"{self.photo.name}: the box is too small; it must be in pixels")
        return self.upright_or_tilted([head, head.moved(0, 0.7)])

    def head_crop(self) -> list[Restoration]:
        """The face of a photo that shows little else."""
        rows, columns = self.photo.shape
        middle = Placement(complex(columns - 1, rows - 1) / 2, min(columns, rows / FACE_ASPECT))
        found = self.upright_or_tilted([middle.moved(0, share) for share in (0.4, 0.6, 0.9)])
        return [found] if _is_sure(found) and self._shows(found.head) else []

    def faces(self, *, download: bool, thorough: int) -> Sequence[Detection | Restoration]:
        """The faces, largest first. The network confirms those that the detector doubts."""
        at_hand = sources.at_hand("models")
        if not at_hand and (alone := self.head_crop()):
            return alone
        if not (at_hand or download):
            reason = (
                "no head fills the picture; give --box, or run `facetex fetch` for the detector"
            )
            raise UnfittedPhoto.because(self.photo, reason)

        def confirm(face: Detection) -> bool:
            return self._shows(face.head) and (
                face.score > SURE or self.look(face).face_logit > UNAIDED
            )

        detected = detector().detect(self.photo.samples, confirm, thorough=thorough)
        if not (faces := detected or self.head_crop()):
            reason = "no face found; place it with --landmarks or --box"
            raise UnfittedPhoto.because(self.photo, reason)
        return faces

    def landmarks(self, face: Detection | Restoration) -> Landmarks:
        """MediaPipe's if the face is sharp, the detector's if it is a profile, else our own."""
        found = self.look(face) if isinstance(face, Detection) else face
        found = self.network.refine(self.photo, found, self.hidden)
        if not sources.at_hand("models") or self.hidden is not None:
            return Landmarks.of(found)
        # MediaPipe accepts a few profiles, and misplaces them.
        if isinstance(face, Detection) and profile_side(face.points):
            again = detector().steadied(self.photo.samples, face)
            if again and profile_side(again.points):
                return Landmarks(again.points, PROFILE_SIGMA_CM, "detector", found)
        if found.resolution > SHARP:
            points, presence = landmarker().landmarks(self.photo.samples, found.head)
            if presence > 0:
                return Landmarks(points, 0.0, "mediapipe", found)
        return Landmarks.of(found)

    def _shows(self, head: Placement) -> bool:
        """Whether enough of a face shows; what lies under transparency is not part of the photo."""
        low, high = (head.centre + side * 0.4 * head.width for side in (-1 - 1j, 1 + 1j))
        corners = int(low.real), int(low.imag), int(high.real) + 1, int(high.imag) + 1
        return bool(self.photo.opacity(*corners).mean() > 0.2)


def _is_sure(found: Restoration) -> bool:
    """Whether the best of many guesses is a face: one of them often has a high logit by chance."""
    return found.face_logit > UNAIDED and found.vagueness < VAGUE
