"""The keypoint paper's experiment (Fig. 4): clean, noisy and covered faces in grey frames."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from operator import truediv

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator

from facetex.database.database import Database
from facetex.datasets import london
from facetex.datasets.portraits import Portrait, portrait
from facetex.errors import NoFaceError
from facetex.evaluation.baselines import telea
from facetex.evaluation.measure import tried
from facetex.evaluation.protocol import Job, Plan, Study, split
from facetex.evaluation.tables import Line, Row, Table, combined, counted, means, noted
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
RISES: dict[str, float | dict[str, float]] = {SHAPE_X: 0.08, SHAPE_Y: 0.08, TEXTURE: {}}
RISES[IMAGE] = {"noise": 1.48, "flat box": 3.6, "textured box": 3.6}
"""The most by which the paper's own errors rise over the clean face's."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A subject's undamaged grey frame ``(256, 256, 1)``, and its true ``shape`` there."""

    model: MorphableModel
    image: np.ndarray
    shape: np.ndarray
    seed: int

    @classmethod
    def of(cls, database: Database, subject: str | int, model: MorphableModel) -> Trial:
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
        """What the paper's method makes of an input. A failure leaves it, with the mean shape."""
        try:
            built = reconstruct(image, self.model, matches)
        except NoFaceError:
            return self.model.shape.mean, backward(image, self.model.shape.mean), image
        drawn, _ = overlaid(image, self.model, built.shape, built.texture)
        return built.shape, built.texture, drawn

    def correct(self, matches: Matches) -> np.ndarray:
        """Which of the kept matches lie within `NEAR` pixels of the truth."""
        points, targets = matches.pairs
        return np.linalg.norm(selection(targets) @ self.shape - points, axis=1) <= NEAR

    def errors(self, shape: np.ndarray, texture: np.ndarray, image: np.ndarray) -> Row:
        """Fig. 4's four `ERRORS`."""
        x, y = np.abs(shape - self.shape)[self.model.reference.inner_nodes].mean(axis=0).tolist()
        texture = np.abs(texture.clip(0, 1) - self.texture)[self.model.reference.mask]
        image = np.abs(image[..., :1] - self.image)[self.mask]
        levels = {TEXTURE: 255 * float(texture.mean()), IMAGE: 255 * float(image.mean())}
        return {SHAPE_X: x, SHAPE_Y: y} | levels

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


def jobs(plan: Plan) -> Iterator[Job]:
    """A job a test subject."""
    return (Study(rows, subject) for subject in plan.subjects(16))


def rows(database: Database, subject: str) -> Iterator[Row]:
    """One test subject under each of the `CASES`, by a model of the tuning subjects alone."""
    training = database.only(*split(database)[0]).without(subject)
    bank = load_bank(training)
    trial, banks = Trial.of(database, subject, bank.model), (bank, _single(bank.model))
    projection = trial.errors(*trial.projected())[IMAGE]
    for case in CASES:
        image, covered = trial.damaged(case)
        many, one = (match(image[..., 0], each) for each in banks)
        paper, face = trial.published(image, many), tried(restore, image, training)
        images = {"Paper": paper[2], "Default": face.image if face else image}
        if covered.any():
            images["OpenCV"] = telea(image.repeat(3, axis=2), covered)
        elif case == "noise":
            smooth = cv2.fastNlMeansDenoising(to_bytes(image), None, MEANS_STRENGTH)
            images["OpenCV"] = smooth[..., None] / 255
        row: Row = {"case": case, "projection": projection} | trial.errors(*paper)
        row |= {"matches": int(trial.correct(many).sum()), "single": int(trial.correct(one).sum())}
        yield row | {name: trial.squared_error(result) for name, result in images.items()}


def tables(rows: Sequence[Row]) -> Iterator[Table]:
    """The default's margins, and the paper's own figures for its method."""

    def line(measure: str) -> dict[str, float]:
        return means(rows, "case", measure)

    def over(first: str, second: str) -> dict[str, float]:
        return combined(truediv, line(first), line(second))

    rival, matched = "non-local means', or Telea's given the box", f"Matches within {NEAR} px"
    further = [
        Line("The default's over the paper method's", over("Default", "Paper"), high=0.5),
        Line(f"The default's over {rival}", over("Default", "OpenCV"), high=1),
        Line(f"{matched} (with one example)", line("matches"), 30, notes=noted(line("single"))),
        Line(
            "Fig. 4, Image, over the PCA projection's",
            over(IMAGE, "projection"),
            high={"clean": 1.5},
        ),
    ]
    for name, most in RISES.items():
        rises = {case: error - line(name)["clean"] for case, error in line(name).items()}
        label = f"Fig. 4, {name}: the rise (the error)"
        further.append(Line(label, rises, high=most, notes=noted(line(name))))
    lines = [Line(method, line(method)) for method in ("Paper", "Default")]
    yield Table(counted("The keypoint paper", rows), "Squared error, grey levels", lines, further)


_single = lru_cache(maxsize=1)(Bank.of_reference)
