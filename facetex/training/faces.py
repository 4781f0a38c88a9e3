"""The faces to train on: folders of sharp photos labelled by MediaPipe, and studio renders."""

import hashlib
import json
import logging
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from skimage import data
from tqdm.auto import tqdm

from facetex.datasets.load import studio_model
from facetex.datasets.studio import studio_subject
from facetex.errors import InputError
from facetex.head.fit import Fit
from facetex.head.tables import landmark_table
from facetex.imaging.camera import Camera, rotation_matrix
from facetex.imaging.masks import around
from facetex.io.files import PathLike, atomic, composed, read_table, read_text
from facetex.io.images import photos_in, read_photo, to_bytes
from facetex.networks.canvas import ZOOMED_FACE_WIDTH, Placement
from facetex.networks.detector import detector
from facetex.networks.landmarker import landmarker
from facetex.training.easel import rounded
from facetex.training.labels import region
from facetex.training.morphs import TrainingFace

logger = logging.getLogger(__name__)

TAGS = frozenset({"glasses", "sunglasses", "beard", "moustache", "covered", "unsure"})
STUDIO_SEED = 1
"""The studio database's people come from seed 0, so none of them is trained on."""


def held_out(name: str) -> bool:
    """Whether a photo is in the twentieth that is kept for validation, by its file's name."""
    return zlib.crc32(name.encode()) % 20 == 0


def read_tags(path: PathLike) -> dict[str, frozenset[str]]:
    """What each photo's face wears, from a CSV file with the columns file and tags."""
    tags = {}
    for row in read_table(path, "tags"):
        name, words = row.get("file"), frozenset(re.findall(r"\w+", row.get("tags", "").lower()))
        if not words <= TAGS or (words and not name):
            known = ", ".join(sorted(TAGS))
            raise InputError(
                f"{path}: {name or 'a row'} must have a file and only the tags {known}"
            )
        tags[name or ""] = words
    return tags


def photo_faces(
    folders: Sequence[PathLike], tags: dict[str, frozenset[str]], work: Path
) -> Iterator[TrainingFace]:
    """The face nearest the centre of each photo, at any depth. Landmarks are kept in ``work``."""
    for path in tqdm(_photos(folders), "Reading", delay=3):
        try:
            image = to_bytes(read_photo(path).samples)
        except InputError as error:
            logger.warning("Skipped %s", error)
            continue
        kept = work / "landmarks" / f"{hashlib.sha256(path.read_bytes()).hexdigest()[:24]}.npy"
        if not kept.exists():
            with atomic(kept) as temporary:
                np.save(temporary, _labelled(image))
        if not len(rows := np.load(kept)):
            logger.warning("Skipped %s: no face found", path)
            continue
        worn = tags.get(composed(path.name), frozenset())
        yield _cropped(TrainingFace(path.name, image, rows[:, :2], bool(rows[0, 2] > 0), worn))


def studio_faces(count: int) -> Iterator[TrainingFace]:
    """Two views each of ``count`` generated people, with their exact landmarks."""
    model, size = studio_model(), 640
    table = landmark_table(model, 478).points
    for number in tqdm(range(1, count + 1), "Rendering", delay=3):
        subject = studio_subject(model, str(number), seed=STUDIO_SEED)
        rng = np.random.default_rng([STUDIO_SEED, number])
        for spread in (8, 35):
            rotation = rotation_matrix(*rng.normal(0, (spread, 6)).clip(-70, 70))
            camera = Camera(270 / model.width, np.full(2, size / 2), rotation)
            fit = Fit.of(model, camera, subject.identity)
            lamp = rng.normal((0, 0.3, 0.8), (0.6, 0.3, 0.1))
            texture = subject.texture("ambient" if rng.random() < 0.4 else lamp)
            raster = fit.raster((size, size)).finer(model.mesh)
            top, bottom = rng.uniform(0.15, 0.85, (2, 1)) + rng.normal(0, 0.04, 3)
            backdrop = np.linspace(top, bottom, size)
            image = np.where(raster.mask[..., None], raster.paint(texture), backdrop[:, None])
            points = camera.project(table @ fit.vertices)[:, :2]
            tags = frozenset({"beard"} if subject.facial_hair else ())
            yield _cropped(TrainingFace(f"studio-{number}", to_bytes(image), points, tags=tags))


def textures_of(faces: Sequence[TrainingFace]) -> list[np.ndarray]:
    """Pictures with no face, to cut covers from: the photos' corners, and scikit-image's."""
    names = ("brick", "grass", "gravel", "coffee", "chelsea", "page", "coins")
    stock = [to_bytes(read_photo(getattr(data, name)()).samples) for name in names]
    corners = [
        np.ascontiguousarray(face.image[rows, columns])
        for face in faces[::4]
        for rows, columns in ((np.s_[:80], np.s_[:80]), (np.s_[-80:], np.s_[-80:]))
    ]
    return corners + stock * (1 + len(corners) // 50)


def hands_of(folders: Sequence[PathLike], outlines: PathLike) -> list[np.ndarray]:
    """RGBA cutouts, from a JSON file that gives a photo's name the ``[x, y]`` corners of a hand."""
    paths, hands = {path.name: path for path in _photos(folders)}, []
    try:
        for name, corners in json.loads(read_text(outlines)).items():
            if name in paths and not held_out(name):
                image = to_bytes(read_photo(paths[name]).samples)
                inside = region(
                    image.shape[:2], rounded(np.array([*corners, corners[0]])), hull=False
                )
                hands.append(np.dstack([image, np.uint8(255) * inside])[around(inside, 2)].copy())
    except (ValueError, TypeError, AttributeError, LookupError, cv2.error) as error:
        raise InputError(f"{outlines}: give each photo's name a list of [x, y] corners") from error
    return hands


def _photos(folders: Sequence[PathLike]) -> list[Path]:
    inner = [p for top in map(Path, folders) for p in (top, *sorted(top.rglob("*/")))]
    return [path for each in inner for path in photos_in(each)]


def _labelled(image: np.ndarray) -> np.ndarray:
    """Rows of x, y and MediaPipe's logit that it saw a face; no rows if none is detected."""
    middle = np.array(image.shape[1::-1]) / 2
    if not (found := detector().detect(image, thorough=False)):
        return np.zeros((0, 3))
    nearest = min(found, key=lambda face: float(np.linalg.norm(face.centre - middle)))
    points, presence = landmarker().landmarks(image, nearest.head)
    return np.column_stack([points, np.full(len(points), presence)])


def _cropped(face: TrainingFace) -> TrainingFace:
    """The head alone, at no more than the size that training can use."""
    head = Placement.of(face.points)
    centre = np.array([head.centre.real, head.centre.imag])
    low, high = (np.maximum(centre + side * 1.4 * head.width, 0).astype(int) for side in (-1, 1))
    image = face.image[low[1] : high[1], low[0] : high[0]].copy()
    return replace(face, image=image, points=face.points - low).sized_for(ZOOMED_FACE_WIDTH)
