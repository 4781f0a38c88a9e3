"""A video clip's frames, upright and one at a time."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from facetex.errors import InputError, quiet_opencv
from facetex.io.files import PathLike
from facetex.io.images import Photo, read_photo, to_bytes

logger = logging.getLogger(__name__)
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # Read once, when FFmpeg is first used.

CLIP_SUFFIXES = frozenset(
    ".3gp .avi .flv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ogv .ts .webm .wmv".split()  # noqa: SIM905
)
Frames = str | slice | range | tuple[int | None, int | None] | None


@dataclass(frozen=True)
class Clip:
    """Some ``frames`` of a video file, which are read as they are iterated over."""

    path: PathLike
    frames: Frames = None

    def __iter__(self) -> Iterator[Photo]:
        return read_frames(self.path, self.frames)


def read_footage(images: Any, frames: Frames = None) -> tuple[Clip | list[Photo], Photo]:
    """One clip, or photos; and the first picture. Several arrays are named by their places."""
    sources = list(images) if isinstance(images, list | tuple) else [images]
    if len(sources) == 1 and is_clip(sources[0]):
        return (clip := Clip(sources[0], frames)), next(iter(clip))
    if any(map(is_clip, sources)):
        raise InputError("give one clip alone, or photos")
    if frames is not None:
        raise InputError("frames chooses part of a video clip; these are photos")
    if not (photos := list(map(read_photo, sources))):
        raise InputError("no images were given")
    for index, photo in enumerate(photos):
        if len(photos) > 1 and photo.name == Photo.name:
            photos[index] = replace(photo, name=f"image {index + 1}")
    return photos, photos[0]


def is_clip(source: object) -> bool:
    """Whether this is a path that is named like a video."""
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in CLIP_SUFFIXES


def parse_frames(frames: Frames) -> tuple[int, int | None]:
    """The first frame, counted from 0, and the one to stop before, if any.

    >>> parse_frames("10:40"), parse_frames(":8"), parse_frames((5, None))
    ((10, 40), (0, 8), (5, None))
    """
    ends = ":" if frames is None else frames
    if isinstance(ends, slice | range) and ends.step in (None, 1):
        ends = ends.start, ends.stop
    if isinstance(ends, tuple | list):
        ends = ":".join("" if end is None else str(end) for end in ends)
    if match := re.fullmatch(r"\s*(\d{0,9})\s*:\s*(\d{0,9})\s*", str(ends)):
        start, stop = int(match[1] or 0), int(match[2]) if match[2] else None
        if stop is None or start < stop:
            return start, stop
    raise InputError(f"frames must be A:B, with A before B, as in 0:30; not {frames!r}")


def read_frames(path: PathLike, frames: Frames = None) -> Iterator[Photo]:
    """The chosen frames. A clip that breaks off gives those before the break, and a warning."""
    start, stop = parse_frames(frames)
    quiet_opencv()
    try:
        file = Path(path).open("rb")  # noqa: SIM115 (FFmpeg would take a name for an address)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    with file:
        clip = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
        clip.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        stated = clip.get(cv2.CAP_PROP_FRAME_COUNT)
        try:
            for index in count():
                if index == stop:
                    return
                if not clip.grab():
                    break
                if index >= start and (frame := clip.retrieve()[1]) is not None:
                    yield read_photo(frame[..., ::-1], name=f"{path}, frame {index}")
        finally:
            clip.release()
    if not index:
        raise InputError(f"{path}: not a video, or a damaged one")
    if index <= start:
        raise InputError(f"{path}: frame {start} was asked for, but the last is {index - 1}")
    if index < 0.9 * stated - 1:  # Some containers only estimate their length.
        logger.warning("%s: the clip is damaged, and breaks off after frame %d", path, index - 1)


def write_clip(path: PathLike, frames: Sequence[np.ndarray], codec: str = "mp4v") -> None:
    """Encode frames, whose sides must be even."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 25, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(to_bytes(frame)[..., ::-1])
    writer.release()
