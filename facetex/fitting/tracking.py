"""Find one person in several photos, or follow one through a clip."""

import heapq
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from facetex.errors import InputError, NoFaceError
from facetex.fitting.faces import Landmarks, UnfittedPhoto, landmarks_at, restoration_at
from facetex.head.view import OWN_PIXELS_WIDTH
from facetex.imaging.resample import blurred
from facetex.io.files import PathLike
from facetex.io.images import Photo
from facetex.io.video import Clip
from facetex.networks.canvas import OUTLINE, POINTS, Canvas, Placement
from facetex.networks.restorer import REACH, Restoration, restorer

logger = logging.getLogger(__name__)

NOSE_TIP = 4
"""Among MediaPipe's landmarks."""
NEAR, CLOSER = 0.17, 1.4
"""A frame is like the first until its nose is this many face widths off, about 22°, or its face
this many times as wide."""
CUT, CLEARLY = 0.9, 0.7
"""The `_likeness` that ends a track, and a match's largest `_mismatch` beside the next best's."""
THUMBNAIL = Canvas(10, (16, 12), 5.5 + 8.5j)
MOST_FRAMES, MOST_PIXELS = 32, 32 * 40**2
"""A clip gives at most this many frames like the first, with this many pixels of face in all."""
PATIENCE = 100
"""Frames for which a lost face is waited for."""

Find = Callable[..., list[Landmarks]]


@dataclass(frozen=True, eq=False)
class Shot:
    """The person's ``landmarks`` in a ``photo``. A ``tracked`` one needs only its pose fitted."""

    photo: Photo
    landmarks: Landmarks
    tracked: bool = False


def shots_in_photos(
    photos: Sequence[Photo],
    choices: Sequence[dict[str, Any]],
    find: Find,
    network: PathLike | None,
    *,
    first_needed: bool,
) -> list[Shot]:
    """The same person in each photo that has a face. The others are named and left out.

    ``choices`` holds each photo's options for ``find``. Where they leave several faces, the one
    that matches the other photos is taken.
    """
    faces: dict[Photo, list[Landmarks]] = {}
    first = last = None
    for index, (photo, choice) in enumerate(zip(photos, choices, strict=True)):
        photo = replace(photo)  # The same photo may be given twice.
        free = all(value is None for value in choice.values())
        found: Restoration | None = _followed(photo, last, network) if last and free else None
        if first and found and _is_like(found, first):
            faces[photo], last = [Landmarks.of(found)], found
            continue
        try:
            faces[photo] = find(photo, **choice | ({"face": "all"} if free else {}))
        except UnfittedPhoto as error:
            if not faces and (first_needed or index == len(photos) - 1):
                raise
            logger.warning("Skipped %s", error)
        if list(faces) == [photo] and len(faces[photo]) == 1:
            first = last = faces[photo][0].restoration

    sure = [(photo, seen[0]) for photo, seen in faces.items() if len(seen) == 1]
    if not sure:
        photo, seen = next(iter(faces.items()))
        logger.warning(
            "%s: %d faces; using the largest. Choose with --face N", photo.name, len(seen)
        )
        faces[photo], sure = seen[:1], [(photo, seen[0])]
    shots = [Shot(photo, _matching(photo, seen, sure, network)) for photo, seen in faces.items()]
    first = shots[0].landmarks.restoration
    for index, shot in enumerate(shots[1:], 1):
        if first and (found := shot.landmarks.restoration) and not shot.landmarks.profile:
            shots[index] = replace(shot, tracked=_is_like(found, first))
    return shots


def shots_in_clip(clip: Clip, find: Find, network: PathLike | None) -> list[Shot]:
    """The first frame with a face, the sharpest ones like it, and the sharpest of each other pose.

    Only those frames are held, and all but the first are cut to the head.
    """
    from tqdm.auto import tqdm

    frames = iter(tqdm(clip, "Tracking", unit=" frames", delay=2, disable=None))
    photo, seen = _first_face(clip, frames, find)
    first = last = seen.restoration or restoration_at(photo, seen, network)
    most = min(MOST_FRAMES, int(MOST_PIXELS / first.head.width**2)) - 1
    alike: list[tuple[float, int, Shot]] = []
    poses: dict[int, tuple[float, Shot | None]] = {0: (CLOSER * _usefulness(first), None)}
    lost, waited = [], 0
    for index, frame in enumerate(frames):
        if not (found := _followed(frame, last, network)):
            lost.append(frame.name.rpartition(", ")[2])
            if (waited := waited + 1) == PATIENCE:
                break
            continue
        last, waited, turn = found, 0, _turn(found) - _turn(first)
        if _is_like(found, first):
            score = _usefulness(found) * (1 - abs(turn) / (2 * NEAR))
            heapq.heappush(alike, (score, -index, _cropped(frame, found, tracked=True)))
            if len(alike) > most:
                heapq.heappop(alike)
        elif _usefulness(found) > poses.get(pose := int(turn.real / NEAR), (0, None))[0]:
            poses[pose] = _usefulness(found), _cropped(frame, found)
    if lost:
        span = lost[0] if len(lost) == 1 else f"{len(lost)} frames, from {lost[0]} to {lost[-1]}"
        logger.warning("%s: the face is hidden, gone or another's in %s", clip.path, span)
    shots = [Shot(photo, replace(seen, restoration=first))]
    shots += [shot for _, _, shot in sorted(alike, key=lambda entry: -entry[1])]
    for shot in filter(None, (shot for _, shot in poses.values())):
        head = Placement.of(shot.landmarks.points)
        shots.append(Shot(shot.photo, landmarks_at(shot.photo, head, network=network)))
    return shots


def _first_face(clip: Clip, frames: Iterator[Photo], find: Find) -> tuple[Photo, Landmarks]:
    """A search costs most where there is no face, so the frames that are tried grow ever fewer."""
    due = 0
    for index, frame in enumerate(frames):
        if index == due:
            try:
                return frame, find(frame)[0]
            except UnfittedPhoto:
                due += 1 + index // 3
    raise NoFaceError(f"{clip.path}: no face found; choose --frames, and place it there with --box")


def _followed(photo: Photo, last: Restoration, network: PathLike | None) -> Restoration | None:
    """The face near its last place, if it is there and looks as it did."""
    head = last.centred
    if not (0 <= head.centre.real < photo.shape[1] and 0 <= head.centre.imag < photo.shape[0]):
        return None
    found = restorer(network).run(photo, head, mirrored=False)
    if abs((moved := found.centred).centre - head.centre) > NEAR * head.width:
        found = restorer(network).locate(photo, [moved])
    if found.face_logit < 0:
        return None
    least = min(CUT, 1 - 6 / head.width)  # A small head is aligned less well.
    return found if last.face_logit < 0 or _likeness(found, last) > least else None


def _matching(
    photo: Photo,
    faces: Sequence[Landmarks],
    sure: Sequence[tuple[Photo, Landmarks]],
    network: PathLike | None,
) -> Landmarks:
    """Of a photo's faces, the one that is clearly most like a face in the other photos."""
    if len(faces) == 1:
        return faces[0]
    known = [seen.restoration or restoration_at(other, seen, network) for other, seen in sure]
    looks = [seen.restoration or restoration_at(photo, seen, network) for seen in faces]
    misses = [min(_mismatch(look, other) for other in known) for look in looks]
    best, second = np.argsort(misses)[:2]
    if misses[best] > CLEARLY * misses[second]:
        raise InputError(
            f"{photo.name}: none of its {len(faces)} faces clearly matches the other photos; "
            "choose with --face N, or with a --box for each photo"
        )
    return faces[best]


def _likeness(one: Restoration, other: Restoration) -> float:
    """The correlation of two heads' aligned thumbnails, with their hair and surroundings."""
    heads = (THUMBNAIL.sample(each.base, Placement.of(_on_canvas(each))) for each in (one, other))
    return float(np.corrcoef([head.ravel() for head in heads])[0, 1])


def _mismatch(one: Restoration, other: Restoration) -> float:
    """The RMS log ratio of two faces' smoothed colours at their landmarks, whatever their poses."""
    colours = []
    for found in (one, other):
        x, y = _on_canvas(found)[POINTS[len(OUTLINE) :], None].T.astype("f4", order="C")
        smooth = blurred(found.picture, found.canvas.face_width / 24)
        colours.append(np.log(cv2.remap(smooth, x, y, cv2.INTER_LINEAR) + 0.05))
    return float(np.sqrt(np.mean((colours[0] - colours[1]) ** 2)))


def _on_canvas(found: Restoration) -> np.ndarray:
    matrix = cv2.invertAffineTransform(found.canvas.matrix(found.head))
    return found.points @ matrix[:, :2].T + matrix[:, 2]


def _turn(found: Restoration) -> complex:
    """The nose's place in face widths from the face's centre, which tells the yaw and the pitch."""
    head = found.centred
    return complex((found.points[NOSE_TIP] @ (1, 1j) - head.centre) / head.across)


def _is_like(found: Restoration, first: Restoration) -> bool:
    """Whether a face has about the first's size and pose, and both are small enough to be fused."""
    widths = sorted(each.head.width for each in (found, first))
    near = abs(_turn(found) - _turn(first)) < NEAR
    return near and widths[1] < min(CLOSER * widths[0], OWN_PIXELS_WIDTH)


def _usefulness(found: Restoration) -> float:
    """The width that a face resolves, less for what covers it."""
    return found.resolution * float(np.average(found.masks["face"], weights=found.canvas.oval))


def _cropped(frame: Photo, found: Restoration, *, tracked: bool = False) -> Shot:
    centre, reach = (
        np.array([found.head.centre.real, found.head.centre.imag]),
        REACH * found.head.width,
    )
    (left, top), (right, bottom) = (
        np.maximum(centre + side, 0).astype(int) for side in (-reach, reach)
    )
    photo = replace(frame, samples=frame.samples[top:bottom, left:right].copy())
    seen = replace(Landmarks.of(found), points=found.points - (left, top), restoration=None)
    return Shot(photo, seen, tracked)
