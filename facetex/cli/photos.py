"""The photo commands, for one result or for a folder. Every check comes before the database."""

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import facetex as ft
from facetex.cli import report
from facetex.errors import (
    FacetexError,
    InputError,
    NoFaceError,
    logged_warnings,
    opencv_memory_errors,
)
from facetex.io.export import MESH_SUFFIXES, files_written
from facetex.io.files import check_output, check_suffix, write_csv
from facetex.io.images import (
    IMAGE_SUFFIXES,
    PHOTO_SUFFIXES,
    check_output_size,
    photo_size,
    photos_in,
    read_mask,
)
from facetex.io.landmarks import LANDMARK_SUFFIXES, landmarks_beside, parse_box, read_landmarks
from facetex.io.video import is_clip, read_footage

logger = logging.getLogger(__name__)

_SUFFIXES = (*IMAGE_SUFFIXES, *MESH_SUFFIXES, ".fit")
_SEVERAL = ("super_resolve", "reconstruct")


def process(
    task: str,
    images: list[str],
    output: str,
    *,
    database: str = "london",
    exclude: Sequence[str] = (),
    format: str | None = None,
    **options: Any,
) -> None:
    """Apply the package's function `task` to views of one person, or to each photo of a folder."""
    if "detail" in options and options.get("method", "default") != "default":
        raise InputError("--detail applies to the default method only")
    if options.get("method") == "network" and task != "super_resolve":
        raise InputError("--method network is for super-resolve")
    load = cache(lambda: None if options.get("method") == "network" else opened(database, exclude))
    is_folder = len(images) == 1 and Path(images[0]).is_dir()
    names_a_file = Path(output).suffix.lower() in _SUFFIXES and not Path(output).is_dir()
    if is_folder and not names_a_file:
        suffix = format or ("glb" if task == "reconstruct" else "png")
        _process_folder(task, Path(images[0]), Path(output), suffix, load, options)
        return
    if is_folder and task != "reconstruct":
        raise InputError(f"{output}: the input is a folder, so the output must be a folder")
    if format:
        raise InputError("--format is for folders; the suffix of the output decides its format")
    if is_folder:
        images = [str(path) for path in _photos(Path(images[0]))]
        if not options.keys() & {"landmarks", "box", "face", "fit"}:
            beside = list(map(landmarks_beside, images))
            options |= {"landmarks": beside} if any(beside) else {}
    _check_target(output, [*images, *options.get("landmarks", ()), *options.values(), database])
    if Path(options.get("save_mask", "")).resolve() == Path(output).resolve():
        raise InputError(f"{output}: the result and the mask need different names")
    _apply(task, images, output, load, _checked(task, images, options))


def opened(database: str, exclude: Sequence[str] = ()) -> ft.Database:
    """The database. If Numba then has to compile, which takes a while, that is said once."""
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, _: event.Event) -> None:
            logger.info("Compiling for this processor, once; later runs start sooner")
            event.unregister("numba:compile", self)

        on_end = on_start

    event.register("numba:compile", Announcer())
    return ft.load_database(database, exclude)


def _check_target(output: str | Path, inputs: Sequence[object]) -> None:
    check_suffix(output, _SUFFIXES)
    for path in files_written(output):
        check_output(path, inputs)


def _checked(task: str, images: list[str], options: dict[str, Any]) -> dict[str, Any]:
    """The options as the function takes them, once every file has proved readable."""
    if task in _SEVERAL and ("frames" in options or any(map(is_clip, images))):
        shapes = [read_footage(images, options.get("frames"))[1].shape]
    else:
        shapes = [photo_size(image) for image in images]
    if "scale" in options:
        check_output_size(shapes[0], options["scale"])
    if "mask" in options:
        read_mask(options["mask"], shapes[0])
    options = dict(options)
    readers: dict[str, Callable[[Any], Any]] = {"landmarks": read_landmarks, "box": parse_box}
    for name in readers.keys() & options.keys():
        given = [item and readers[name](item) for item in options[name]]
        if len(given) != len(images):
            raise InputError(f"give --{name} once per image: {len(given)} for {len(images)}")
        options[name] = options[name] if len(images) > 1 else options[name][0]
    return options


@opencv_memory_errors()
def _apply(
    task: str,
    images: list[str],
    output: str | Path,
    load: Callable[[], Any],
    options: dict[str, Any],
) -> ft.Face:
    face = getattr(ft, task)(images if len(images) > 1 else images[0], load(), **options)
    face.save(output)
    print(output)
    return face


def _photos(folder: Path) -> list[Path]:
    """The folder's photos. Other visible files are named, except landmarks."""
    photos = photos_in(folder)
    if not photos:
        raise InputError(f"{folder}: no photos in this folder")
    expected = PHOTO_SUFFIXES.union(LANDMARK_SUFFIXES)
    for path in sorted(folder.iterdir()):
        if path.name[0] != "." and (path.is_dir() or path.suffix.lower() not in expected):
            logger.warning("Skipped %s: %s", path, "a folder" if path.is_dir() else "not a photo")
    return photos


def _targets(photos: list[Path], folder: Path, suffix: str) -> list[Path]:
    """``a.jpg`` gives ``a.png``. Photos that would then share a name keep their whole name."""
    uses = Counter(name.casefold() for photo in photos for name in (photo.stem, photo.name))
    names = [photo.stem if uses[photo.stem.casefold()] == 1 else photo.name for photo in photos]
    return [folder / f"{name}.{suffix.lstrip('.')}" for name in names]


def _process_folder(
    task: str,
    folder: Path,
    output: Path,
    suffix: str,
    load: Callable[[], Any],
    options: dict[str, Any],
) -> None:
    if "landmarks" in options:
        raise InputError("--landmarks is for one photo; in a folder, put each file by its photo")
    if "frames" in options:
        raise InputError("--frames is for a video clip, not for a folder")
    if "fit" in options:
        raise InputError("--fit is for the photos that it was made from, not for a folder")
    for box in options.get("box", ()):
        parse_box(box)
    check_output(output, [folder])
    if (masks := options.get("save_mask")) and (
        Path(masks).suffix.lower() in _SUFFIXES
        or Path(masks).resolve() in (folder.resolve(), output.resolve())
    ):
        raise InputError(f"{masks}: for a folder, --save-mask takes a folder of its own")
    photos = _photos(folder)
    rows: list[dict[str, Any]] = []
    check_output(output / "report.csv", options.values())
    try:
        for photo, target in zip(photos, _targets(photos, output, suffix), strict=True):
            _check_target(target, [photo, options.get("mask")])
            rows += _process_photo(task, photo, target, load, options)
    finally:
        if rows:
            write_csv(output / "report.csv", rows)
    if failed := sum(bool(row["error"]) for row in rows):
        raise FacetexError(f"{failed} of {len(photos)} photos failed; see {output / 'report.csv'}")
    logger.info("Processed %d photos; see %s", len(photos), output / "report.csv")


def _process_photo(
    task: str, photo: Path, target: Path, load: Callable[[], Any], options: dict[str, Any]
) -> list[dict[str, Any]]:
    """One photo of a folder, and its rows of the report. Its failure does not end the run."""
    beside = None if options.keys() & {"box", "face"} else landmarks_beside(photo)
    load()  # a database that cannot be loaded is no fault of this photo
    reason = ""
    with logged_warnings() as records:
        try:
            own = _checked(
                task, [str(photo)], options | ({"landmarks": [beside]} if beside else {})
            )
            if "save_mask" in own:
                own["save_mask"] = Path(own["save_mask"]) / f"{target.stem}.png"
            face = _apply(task, [str(photo)], target, load, own)
            rows = list(report.face_rows(face, photo=photo.name, output=target.name))
        except (InputError, NoFaceError, MemoryError) as error:
            memory = isinstance(error, MemoryError)
            reason = "out of memory" if memory else str(error).removeprefix(f"{photo}: ")
            rows = [report.row(photo=photo.name, error=reason)]
    if reason:
        logger.warning("Skipped %s: %s", photo, reason)
    warning = "; ".join(record.getMessage().removeprefix(f"{photo}: ") for record in records)
    return [row | {"warning": warning} for row in rows]
