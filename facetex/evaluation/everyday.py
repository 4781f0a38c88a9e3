"""Any folder of sharp photos as ground truth, and the ways in which thumbnails get made."""

import logging
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from skimage.morphology import disk

from facetex.errors import InputError, NoFaceError
from facetex.fitting.faces import find_landmarks
from facetex.imaging.resample import shrink
from facetex.io.files import composed, read_table
from facetex.io.images import photos_in, read_photo, to_bytes
from facetex.networks.canvas import Placement

logger = logging.getLogger(__name__)

FACE_WIDTH, FACTORS = 144, (3, 6, 12)
NARROWEST = 96
"""A face that is narrower than this in its photo is no truth to compare with."""
AGE_BANDS = {0: "Under 20", 20: "20 to 39", 40: "40 to 59", 60: "60 and over"}


def default_folder() -> Path | None:
    """``faces/test`` in ``FACETEX_DATA``, if it is there."""
    root = os.environ.get("FACETEX_DATA")
    return folder if root and (folder := Path(root, "faces", "test")).is_dir() else None


def sources(folder: Path) -> dict[str, list[Path]]:
    """The photos of each sub-folder, and the folder's own, by name."""
    found = {folder.resolve().name: photos_in(folder)}
    for inner in sorted(path for path in folder.glob("[!.]*") if path.is_dir()):
        found[inner.name + "/" * bool(found.get(inner.name))] = photos_in(inner)
    if not any(found.values()):
        raise InputError(f"{folder}: holds no photo, and no sub-folder with photos")
    return {name: paths for name, paths in found.items() if paths}


def groups(folder: Path) -> Callable[[Path], str]:
    """Gives a photo's race and age band, from a ``faces.csv`` in or beside the folder."""
    found = {}
    for table in filter(Path.is_file, (f / "faces.csv" for f in (folder.resolve().parent, folder))):
        for row in read_table(table, "file"):
            age = re.match(r"\d+", row.get("age", ""))
            band = age and AGE_BANDS[min(int(age[0]) // 20 * 20, max(AGE_BANDS))]
            path = composed((table.parent / row.get("file", "")).resolve())
            found[path] = "; ".join(filter(None, [row.get("race"), band]))
    return lambda photo: found.get(composed(photo.resolve()), "")


def placed(path: Path) -> Placement | None:
    """The face nearest a photo's centre. None, and a warning, if there is none to compare with."""
    try:
        photo = read_photo(path)
        faces = [seen.points for seen in find_landmarks(photo, face="all") if not seen.profile]
    except (InputError, NoFaceError) as error:
        logger.warning("Skipped %s", error)
        return None
    middle = complex(*photo.shape[::-1]) / 2
    head = min(map(Placement.of, faces), key=lambda head: abs(head.centre - middle), default=None)
    if head is None or head.width < NARROWEST:
        logger.warning("Skipped %s: the face is in profile or under %d px wide", path, NARROWEST)
        return None
    return Placement(*np.round([head.centre, head.across], 1).tolist())


def framed(path: Path, head: Placement) -> tuple[np.ndarray, np.ndarray]:
    """The photo around a head, with the face `FACE_WIDTH` wide; and the ellipse that is scored."""
    photo, zoom = read_photo(path), FACE_WIDTH / head.width
    centre, reach = np.array([head.centre.real, head.centre.imag]), head.width * np.array([1, 1.25])
    (left, top), end = np.clip([centre - reach, centre + reach], 0, photo.shape[::-1]).astype(int)
    image = _resized(Image.Resampling.LANCZOS, photo.region(left, top, *end), 1 / zoom)
    height, width = (side - side % max(FACTORS) for side in image.shape[:2])
    head, (y, x) = head.cropped(left, top).scaled(zoom), np.indices((height, width))
    offsets = (x + 1j * y - head.centre) / head.across
    return image[:height, :width], np.hypot(offsets.real / 0.5, offsets.imag / 0.6) <= 1


def _resized(kernel: Image.Resampling, image: np.ndarray, factor: float) -> np.ndarray:
    width, height = (round(side / factor) for side in image.shape[1::-1])
    picture = Image.fromarray(to_bytes(image)).resize((width, height), kernel)
    return np.asarray(picture) / np.float32(255)


def _defocused(image: np.ndarray, factor: float) -> np.ndarray:
    """Blurred by a disc three of the result's pixels across."""
    disc = disk(1.5 * factor, np.float32)
    return KERNELS["bicubic"](cv2.filter2D(image, -1, disc / disc.sum()), factor)


KERNELS: dict[str, Callable[[np.ndarray, float], np.ndarray]] = {
    "bicubic": partial(_resized, Image.Resampling.BICUBIC),
    "box": shrink,
    "Lanczos": partial(_resized, Image.Resampling.LANCZOS),
    "defocus": _defocused,
    "aliased": lambda image, factor: cv2.resize(image, None, fx=1 / factor, fy=1 / factor),
}
"""Each makes an image so many times smaller. "aliased" interpolates with no low-pass filter."""
