"""Head models from users' files: an ``.npz`` of arrays, or the Basel Face Model's own files."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from facetex.errors import DataError, FacetexError, InputError
from facetex.head.adopt import RawModel, adopt_head
from facetex.head.assemble import VERTEX_COUNT, cached_head
from facetex.head.ibug import Landmark
from facetex.head.model import HeadModel
from facetex.io.files import PathLike

VERSION = 2
BASEL_IDENTITY_MODES, BASEL_EXPRESSION_MODES, BASEL_EXPRESSION_REACH = 100, 20, 4
BASEL_NAMES = {
    "center.chin.tip": Landmark.CHIN,
    "center.nose.tip": Landmark.NOSE_TIP,
    "center.nose.attachement_to_philtrum": Landmark.NOSE_BASE,
    "right.eye.corner_outer": Landmark.RIGHT_EYE_OUTER,
    "right.eye.corner_inner": Landmark.RIGHT_EYE_INNER,
    "left.eye.corner_inner": Landmark.LEFT_EYE_INNER,
    "left.eye.corner_outer": Landmark.LEFT_EYE_OUTER,
    "right.lips.corner": Landmark.RIGHT_MOUTH_CORNER,
    "center.lips.upper.outer": Landmark.UPPER_LIP,
    "left.lips.corner": Landmark.LEFT_MOUTH_CORNER,
    "center.lips.lower.outer": Landmark.LOWER_LIP,
}
"""The iBUG numbers of the points that the ``.h5`` files name."""
BASEL_2009_VERTICES = 53_490
BASEL_2009 = {17: 38792, 19: 40087, 21: 40514, 22: 41091, 24: 41511, 26: 42825, 30: 8319}
BASEL_2009 |= {33: 8334, 36: 2088, 39: 5959, 42: 10603, 45: 14472, 48: 5006, 51: 8344}
BASEL_2009 |= {54: 11714, 57: 8374, 62: 8354, 66: 8366}
"""The 2009 file names no points. These vertices are from the eos library's iBUG mapping."""
_REFERENCE = "shape/representer/points"
_DAMAGE = (OSError, ValueError, TypeError, EOFError, IndexError, zipfile.BadZipFile, zlib.error)


def read_head(
    path: PathLike, *, landmarks: Sequence[int] | None = None, vertex_count: int = VERTEX_COUNT
) -> HeadModel:
    """The head model in an ``.npz``, or in a Basel ``.h5`` or ``.mat``; prepared once, then cached.

    ``landmarks`` are the 68 iBUG points' vertices, -1 where unknown, in place of the file's own.
    """
    path = Path(path)
    if not path.is_file():
        raise DataError(f"{path}: no such head model; give ict, studio or a model file")
    if (reader := _READERS.get(path.suffix.lower())) is None:
        raise InputError(f"{path}: a head model's name must end in one of {', '.join(_READERS)}")

    def make() -> HeadModel:
        try:
            raw = reader(path)
        except KeyError as error:
            raise DataError(f"{path}: not a head model, as it lacks {error.args[0]}") from error
        except _DAMAGE as error:
            raise DataError(f"{path}: damaged, or not a head model ({error})") from error
        if landmarks is not None:
            raw = replace(raw, landmarks=np.asarray(landmarks))
        elif not raw.landmarks.size:
            raise InputError(f"{path}: names no landmarks; give them to read_head(landmarks=...)")
        return adopt_head(path.name, raw, vertex_count)

    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256")
    digest.update(ascii((path.name, np.asarray(landmarks).tolist(), vertex_count)).encode())
    return cached_head(f"custom-{VERSION}-{digest.hexdigest()[:16]}", make)


def _read_npz(path: Path) -> RawModel:
    with path.open("rb") as file, np.load(file) as stored:
        arrays = dict(stored)
    optional = (arrays.get(key, np.empty(0)) for key in ("landmarks", "expressions"))
    return RawModel(arrays["mean"], arrays["triangles"], arrays["modes"], *optional)


def _read_basel_2009(path: Path) -> RawModel:
    from scipy.io.matlab import MatReadError, loadmat

    try:
        arrays = loadmat(path, variable_names=("shapeMU", "shapePC", "shapeEV", "tl"))
    except (MatReadError, NotImplementedError) as error:
        raise ValueError(error) from error
    mean = arrays["shapeMU"].reshape(-1, 3)
    modes = _modes(arrays["shapePC"], arrays["shapeEV"].ravel(), BASEL_IDENTITY_MODES)
    landmarks = _spread(BASEL_2009 if len(mean) == BASEL_2009_VERTICES else {})
    return RawModel(mean, arrays["tl"].astype(int) - 1, modes, landmarks)


def _read_basel_h5(path: Path) -> RawModel:
    try:
        import h5py
    except ImportError as error:
        raise FacetexError(f"{path}: reading .h5 files needs h5py: pip install h5py") from error

    with h5py.File(path, "r") as file:

        def read(key: str) -> np.ndarray:
            if key not in file:
                raise KeyError(key)
            return np.asarray(file[key][()])

        def modes(part: str, count: int) -> np.ndarray:
            variances = read(f"{part}/model/pcaVariance").ravel()
            return _modes(read(f"{part}/model/pcaBasis"), np.sqrt(variances), count)

        mean, expressions = read("shape/model/mean").reshape(-1, 3), np.empty(0)
        named = {}
        if "metadata/landmarks/json" in file:
            points = json.loads(read("metadata/landmarks/json").item())
            # They are places on the reference mesh, which need not be where the mean is.
            shape = read(_REFERENCE).T if _REFERENCE in file else mean
            named = {
                BASEL_NAMES[point["id"]]: np.square(shape - point["coordinates"]).sum(1).argmin()
                for point in points
                if point["id"] in BASEL_NAMES
            }
        if "expression/model" in file:
            mean = mean + read("expression/model/mean").reshape(-1, 3)
            # Expression weights run from 0 to 1, so each component is needed in both directions.
            reach = BASEL_EXPRESSION_REACH * modes("expression", BASEL_EXPRESSION_MODES)
            expressions = np.concatenate([reach, -reach])
        identity, triangles = (
            modes("shape", BASEL_IDENTITY_MODES),
            read("shape/representer/cells").T,
        )
    return RawModel(mean, triangles, identity, _spread(named), expressions)


def _modes(basis: np.ndarray, deviations: np.ndarray, count: int) -> np.ndarray:
    """The first columns of an orthonormal ``(3B, S)`` basis, as offsets for N(0, 1) weights."""
    return (basis[:, :count] * deviations[:count]).T.reshape(-1, len(basis) // 3, 3)


def _spread(vertices: dict[Any, Any]) -> np.ndarray:
    return np.array([vertices.get(number, -1) for number in range(68)] if vertices else [])


_READERS = {".npz": _read_npz, ".h5": _read_basel_h5, ".mat": _read_basel_2009}
