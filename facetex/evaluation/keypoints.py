"""The keypoint paper's experiment (Fig. 4): clean, noisy and covered faces in grey frames."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from facetex.database.database import Database
from facetex.datasets import london
from facetex.datasets.portraits import Portrait, portrait
from facetex.errors import NoFaceError
from facetex.evaluation.baselines import telea
from facetex.evaluation.measure import Row
from facetex.evaluation.protocol import split
from facetex.evaluation.tables import mean, where
from facetex.evaluation.targets import target
from facetex.head.tables import landmark_table
from facetex.imaging.masks import dilate
from facetex.imaging.resample import LUMINANCE, blurred, degrade
from facetex.io.images import read_photo, to_bytes
from facetex.io.landmarks import read_landmarks
from facetex.keypoints.bank import Bank
from facetex.keypoints.matching import Matches, match
from facetex.keypoints.model import MorphableModel, Reference
from facetex.keypoints.paper import overlaid, reconstruct
from facetex.keypoints.store import load_bank
from facetex.keypoints.warp import NODES, SIZE, at, backward, forward, reference_places, selection
from facetex.tasks.restore import restore

NOISE, BOX, NEAR = 20, 60, 4
CASES = ("clean", "noise", "flat box", "textured box")
FEATURES = {"eye": [36, 39], "other eye": [42, 45], "nose": [30, 33], "mouth": [48, 54]}
MEANS_STRENGTH = 18
"""Non-local means' h with the least error on London's odd-numbered subjects."""
ERRORS = SHAPE_X, SHAPE_Y, TEXTURE, IMAGE = "Shape x, px", "Shape y, px", "Texture", "Image"
Result = tuple[np.ndarray, np.ndarray, np.ndarray]
"""A shape, a texture and an image."""
_MATCHES = f"Keypoints matched to within {NEAR} px of the truth"
_FIG_4 = "Fig. 4: mean absolute errors over the internal face, in pixels and grey levels"
_SQUARED = "Mean squared image error in grey levels; Telea alone is told where the box is"


@dataclass(frozen=True, eq=False)
class Trial:
    """A subject's undamaged grey frame ``(256, 256, 1)``, and its true ``shape`` there."""

    model: MorphableModel
    image: np.ndarray
    shape: np.ndarray
    seed: int

    @classmethod
    def of(cls, database: Database, subject: str | int, model: MorphableModel) -> "Trial":
        """The frontal portrait, cropped by whole pixels: its tilt and size are left as they are."""
        truth = portrait(database, subject)
        shape, middle = _true_shape(database, truth, model.reference), np.full(2, SIZE / 2)
        corner = np.rint(model.reference.placement(shape)(middle) - middle).astype(int)
        image = read_photo(truth.image).region(*corner, *(corner + SIZE)) @ LUMINANCE[:, None]
        seed = zlib.crc32(truth.subject.encode())
        return cls(model, degrade(image)[..., None], (shape - corner).astype(np.float32), seed)

    @cached_property
    def mask(self) -> np.ndarray:
        """The internal face, over which errors are measured."""
        return forward(self.model.reference.mask, reference_places(self.shape)) > 0.5

    @cached_property
    def texture(self) -> np.ndarray:
        """The true texture."""
        return backward(self.image, self.shape)

    def projected(self) -> Result:
        """The nearest to the truth that the model can make."""
        reference = self.model.reference
        placed, nodes = reference.placement(self.shape), np.flatnonzero(reference.inner_nodes)
        shape = placed(self.model.shape.completed(nodes, placed.inverse(self.shape)[nodes], 0))
        pixels = np.flatnonzero(reference.mask), self.texture[reference.mask]
        texture = self.model.grey.completed(*pixels, 0).reshape(self.texture.shape)
        return shape, texture, overlaid(self.image, self.model, shape, texture)[0]

    def published(self, image: np.ndarray, matches: Matches) -> Result:
        """What the paper's method makes of an input."""
        try:
            built = reconstruct(image, self.model, matches)
        except NoFaceError:
            return self.refused(image)
        drawn, _ = overlaid(image, self.model, built.shape, built.texture)
        return built.shape, built.texture, drawn

    def refused(self, image: np.ndarray) -> Result:
        """What a failure is scored as: the input as it is, with the mean shape."""
        return self.model.shape.mean, backward(image, self.model.shape.mean), image

    def correct(self, matches: Matches) -> np.ndarray:
        """Which of the kept matches lie within `NEAR` pixels of the truth."""
        points, targets = matches.pairs
        return np.linalg.norm(selection(targets) @ self.shape - points, axis=1) <= NEAR

    def shape_errors(self, shape: np.ndarray) -> Row:
        """The mean displacement in x and in y."""
        x, y = np.abs(shape - self.shape)[self.model.reference.inner_nodes].mean(axis=0).tolist()
        return {SHAPE_X: x, SHAPE_Y: y}

    def errors(self, shape: np.ndarray, texture: np.ndarray, image: np.ndarray) -> Row:
        """Fig. 4's four `ERRORS`."""
        texture = np.abs(texture.clip(0, 1) - self.texture)[self.model.reference.mask]
        image = np.abs(image[..., :1] - self.image)[self.mask]
        levels = {TEXTURE: 255 * float(texture.mean()), IMAGE: 255 * float(image.mean())}
        return self.shape_errors(shape) | levels

    def squared_error(self, image: np.ndarray) -> float:
        """An image's mean squared error, in grey levels."""
        return float(np.square(255 * (image[..., :1] - self.image)[self.mask]).mean())

    def place(self, feature: str) -> np.ndarray:
        """Where one of the `FEATURES` is."""
        return self.model.reference.landmarks(self.shape)[FEATURES[feature]].mean(axis=0)

    def damaged(self, case: str) -> tuple[np.ndarray, np.ndarray]:
        """One of `CASES`, and the covered pixels. A box lies on an eye, the nose or the mouth."""
        random = np.random.default_rng(self.seed)
        centre = self.place(list(FEATURES)[random.integers(4)]) + random.uniform(-10, 10, 2)
        return damage(
            self.image,
            noise=NOISE * (case == "noise"),
            box=BOX * case.endswith("box"),
            centre=centre,
            textured=case == "textured box",
            seed=self.seed,
        )


def _true_shape(database: Database, truth: Portrait, reference: Reference) -> np.ndarray:
    """On London, the thin-plate spline through its authors' template; else the rendered shape."""
    if database.name != "london":
        return reference.shape_of(truth.fit)
    points = read_landmarks(london.template(truth.subject))
    photo = database.fits(truth.subject)[london.photo(truth.subject, "front").name].camera
    points = (points - photo.offset) * truth.fit.camera.scale / photo.scale
    table = landmark_table(database.model, len(points))
    targets = (table.points @ reference.points)[:, :2]
    on_face = at(dilate(reference.face, NEAR), targets)
    # Points on folds and cheekbones are vague, so the spline keeps less closely to them.
    smoothing = np.square(10 * table.spread * reference.fit.camera.scale)[on_face]
    spline = RBFInterpolator(targets[on_face], points[on_face], smoothing=smoothing)
    return spline(NODES) + truth.fit.camera.offset


def damage(
    image: np.ndarray,
    *,
    noise: float = 0,
    box: int = 0,
    centre: np.ndarray | tuple[float, float] = (0, 0),
    textured: bool = False,
    seed: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """An image ``(H, W, C)`` under a square of random shade, then noise; and the square's mask."""
    random, covered = np.random.default_rng([seed, 1]), np.zeros(image.shape[:2], bool)
    left, top = np.rint(np.subtract(centre, box / 2)).astype(int)
    covered[max(top, 0) : max(top + box, 0), max(left, 0) : max(left + box, 0)] = True
    shade = random.uniform(0.1, 0.9, image.shape[2])
    pattern = blurred(random.standard_normal(covered.shape), random.uniform(0.7, 3))
    cover = shade + textured * 0.2 * pattern[..., None] / pattern.std()
    result = degrade(np.where(covered[..., None], cover, image), noise=noise, seed=seed)
    return result.reshape(image.shape), covered


def remedy(image: np.ndarray, covered: np.ndarray) -> dict[str, np.ndarray]:
    """What OpenCV offers for a grey image, by name: inpainting if it is covered, else denoising."""
    if covered.any():
        return {"Telea": telea(image.repeat(3, axis=2), covered)}
    smooth = cv2.fastNlMeansDenoising(to_bytes(image), None, MEANS_STRENGTH)
    return {"Non-local means": smooth[..., None] / 255}


def rows(database: Database, subject: str) -> Iterator[Row]:
    """One test subject under each of the `CASES`, by a model of the tuning subjects alone."""
    training = database.only(*split(database)[0]).without(subject)
    bank = load_bank(training)
    trial = Trial.of(database, subject, bank.model)
    projection = trial.errors(*trial.projected())
    yield {"table": _FIG_4, "Input": "clean", "Method": "PCA projection"} | projection
    for case in CASES:
        for row in _case(trial, case, training, bank):
            yield {"Input": case} | row


def _case(trial: Trial, case: str, training: Database, bank: Bank) -> Iterator[Row]:
    (image, covered), model = trial.damaged(case), bank.model
    matches = match(image[..., 0], bank)
    single = match(image[..., 0], _single(model))
    many, one = (float(trial.correct(found).sum()) for found in (matches, single))
    counts = {"Reference face alone": one, "All examples": many, "Out of": float(len(matches))}
    yield {"table": _MATCHES, **counts, "Faces with over 30, %": 100.0 * (many > 30)}

    paper = trial.published(image, matches)
    yield {"table": _FIG_4, "Method": "Paper"} | trial.errors(*paper)
    images = {"Untouched": image, "Paper": paper[2], "Default": image}
    with suppress(NoFaceError):
        images["Default"] = restore(image, training).image
    images |= {} if case == "clean" else remedy(image, covered)
    yield {"table": _SQUARED} | {name: trial.squared_error(one) for name, one in images.items()}


@lru_cache(maxsize=1)
def _single(model: MorphableModel) -> Bank:
    return Bank.of_reference(model)


def targets(rows: Sequence[Row]) -> Iterator[Row]:
    """The paper's own figures for its method, and the default's margins."""

    def value(table: str, case: str, column: str, method: str | None = None) -> float:
        return mean(where(rows, table=table, Input=case, Method=method), column) or 0.0

    def rises(column: str, cases: Sequence[str]) -> dict[str, float]:
        clean = value(_FIG_4, "clean", column, "Paper")
        return {case: value(_FIG_4, case, column, "Paper") - clean for case in cases}

    def ratios(rival: str, cases: Sequence[str]) -> dict[str, float]:
        return {c: value(_SQUARED, c, "Default") / value(_SQUARED, c, rival) for c in cases}

    case, rise, boxes = "Keypoint paper", "Rise over the clean face's", CASES[2:]
    yield target(case, _MATCHES, {c: value(_MATCHES, c, "All examples") for c in CASES}, low=30)
    yield target(case, f"{rise} image error", rises(IMAGE, ["noise"]), high=1.48)
    yield target(case, f"{rise} image error", rises(IMAGE, boxes), high=3.6)
    for axis, column in (("x", SHAPE_X), ("y", SHAPE_Y)):
        yield target(case, f"{rise} shape error in {axis}, px", rises(column, CASES[1:]), high=0.08)
    ours, best = (value(_FIG_4, "clean", IMAGE, method) for method in ("Paper", "PCA projection"))
    yield target(case, "Image error over the PCA projection's", {"clean": ours / best}, high=1.5)
    case, squared = "Restoring, default", "Squared image error over"
    yield target(case, f"{squared} the paper method's", ratios("Paper", CASES), high=0.5)
    yield target(case, f"{squared} non-local means'", ratios("Non-local means", ["noise"]), high=1)
    yield target(case, f"{squared} Telea's", ratios("Telea", boxes), high=1)
