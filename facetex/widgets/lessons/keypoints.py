"""Notebook 09: the keypoint paper, from its model to its error bars (Figs. 2 to 4)."""

from typing import Any

import cv2
import numpy as np

from facetex.database.database import Database
from facetex.evaluation import keypoints as protocol
from facetex.evaluation.keypoints import CASES, Trial, damage
from facetex.evaluation.protocol import split
from facetex.imaging.resample import enlarge
from facetex.keypoints import paper
from facetex.keypoints.bank import Bank
from facetex.keypoints.matching import FARTHEST, Matches, match
from facetex.keypoints.model import MorphableModel
from facetex.keypoints.store import load_bank
from facetex.keypoints.warp import FRAME, SIZE, forward, reference_places
from facetex.tasks.restore import restore
from facetex.widgets import controls
from facetex.widgets.charts import Chart
from facetex.widgets.paint import BLUE, GOLD, GREEN, GREY, ORANGE, tinted
from facetex.widgets.panel import Panel
from facetex.widgets.pictures import Figure, Picture, colour, rgb

ZOOM = 2
"""Marks are drawn on frames enlarged so many times."""
KAPPAS = (0, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)
CHARTED_SUBJECTS = 4


class Lesson:
    """A database split as in the protocol: a ``bank`` from some subjects, trials on the others."""

    def __init__(self, database: Database, subject: str | int | None, examples: int) -> None:
        self.database, self.subject = database, controls.subject_name(database, subject)
        training = [name for name in split(database)[0] if name != self.subject]
        self.training = database.only(*training)
        self.unseen = [name for name in database.subjects if name not in training]
        self.bank = load_bank(self.training, examples)
        self.model = self.bank.model

    def __repr__(self) -> str:
        return f"{self.bank!r} from {len(self.training.subjects)} subjects"

    def panel(self, columns: int, **others: Any) -> Panel:
        """A panel with a menu of the unseen subjects, and the chosen one's ``trial``."""
        menu = controls.choice("Subject", self.subject, self.unseen)
        panel = Panel(columns=columns, size=928 // columns, subject=menu, **others)
        panel.stage(lambda subject: Trial.of(self.database, subject, self.model), "trial")
        return panel

    def examples_slider(self) -> Any:
        """How many of the bank's examples are matched."""
        stops = [stop for stop in (1, 3, 10, 30, 100, 300, 1000) if stop < len(self.bank)]
        return controls.steps("Examples", len(self.bank), [*stops, len(self.bank)])


def modes_panel(model: MorphableModel) -> Panel:
    """The reference face, and one mode of shape and of texture to either side of it."""
    most = min(len(model.shape), len(model.grey), 20)
    panel = Panel(
        columns=5,
        size=184,
        mode=controls.slider("Mode", 1, 1, most),
        amount=controls.slider("Deviations", 3.0, 0, 4, 0.25),
    )
    mean = model.grey.mean.reshape(FRAME)

    @panel.tile
    def faces(mode: int, amount: float) -> list[Picture]:
        pictures = [Picture(_masked(mean, model.reference.mask), "Reference", "and its inner mask")]
        for step in (-amount, amount):
            shape = model.shape(step * np.eye(len(model.shape))[mode - 1])
            pictures.append(Picture(forward(mean, reference_places(shape)), f"Shape {step:+g}σ"))
        for step in (-amount, amount):
            texture = model.grey(step * np.eye(len(model.grey))[mode - 1])
            pictures.append(Picture(texture.reshape(FRAME), f"Texture {step:+g}σ"))
        return pictures

    return panel


def examples_figure(bank: Bank, count: int = 5) -> Figure:
    """The first synthetic faces, and under each its keypoints."""
    faces = [bank.model.example(n, bank.seed)[0] for n in range(min(count, len(bank)))]
    pictures = [Picture(face, f"Example {n + 1}") for n, face in enumerate(faces)]
    for n, face in enumerate(faces):
        points = bank.points[bank.starts[n] : bank.starts[n + 1]]
        pictures.append(Picture(_dotted(_sheet(face), points, BLUE), note=f"{len(points)} points"))
    return Figure(pictures, columns=len(faces), size=184)


def matches_panel(lesson: Lesson) -> Panel:
    """Fig. 2 for one example, and the votes of them all for one keypoint."""
    bank, model = lesson.bank, lesson.model
    panel = lesson.panel(
        3,
        case=controls.choice("Input", "clean", CASES),
        example=controls.slider("Example", 1, 1, len(bank)),
        rank=controls.slider("Keypoint, by votes", 5, 1, 100),
    )
    mean, alone = model.grey.mean.reshape(FRAME), Bank.of_reference(model)
    panel.stage(lambda trial, case: trial.damaged(case)[0][..., 0], "image")
    panel.stage(lambda image: match(image, bank), "matches")
    panel.stage(lambda image: match(image, alone), "single")

    @panel.tile
    def indirect(image: np.ndarray, matches: Matches, example: int) -> Picture:
        partners = matches.partners[example - 1]
        close = np.linalg.norm(bank.lookup[partners] - matches.keypoints, axis=1) <= FARTHEST
        used = matches.kept & (partners >= 0) & close
        starts, chosen = matches.keypoints[used], partners[used]
        via, ends = bank.points[chosen] + (SIZE, 0), bank.lookup[chosen] + (2 * SIZE, 0)
        sheet = _sheet(np.hstack([image, model.example(example - 1, bank.seed)[0], mean]))
        _dotted(_joined(sheet, starts, via, ORANGE), starts, ORANGE)
        _dotted(_joined(sheet, via, ends, BLUE), np.r_[via, ends], BLUE)
        note = f"{used.sum()} SIFT matches in orange, and the lookup table in blue"
        return Picture(sheet, f"Input, example {example}, reference face (Fig. 2)", note, span=3)

    @panel.tile
    def votes(matches: Matches, rank: int) -> list[Picture]:
        pictures = []
        for index in np.argsort(-matches.votes, kind="stable")[rank - 1 : rank]:
            partners = matches.partners[:, index]
            sheet = _dotted(_sheet(mean), bank.lookup[partners[partners >= 0]], BLUE, 1.5)
            _dotted(sheet, matches.targets[[index]], GOLD, 3)
            verdict = "kept" if matches.kept[index] else "rejected"
            note = f"{matches.votes[index]} agree, {matches.rivals[index]} for a rival: {verdict}"
            pictures.append(Picture(sheet, "One keypoint's votes", note))
        return pictures

    @panel.tile
    def both(trial: Trial, image: np.ndarray, single: Matches, matches: Matches) -> list[Picture]:
        titles = {"Reference face alone": single, f"{len(bank)} examples": matches}
        return [_matched(trial, image, found, title) for title, found in titles.items()]

    return panel


def reconstruction_panel(
    lesson: Lesson,
    noise: int = 0,
    box: int = protocol.BOX,
    kappa: float = paper.KAPPA,
    patch: int = paper.PATCH,
) -> Panel:
    """Steps 1 to 6 on a face that the reader damages (Fig. 3)."""
    panel = lesson.panel(
        3,
        noise=controls.slider("Noise σ", noise, 0, 60),
        box=controls.slider("Box size", box, 0, 140),
        x=controls.slider("Box x", 90, 40, SIZE - 40),
        y=controls.slider("Box y", 90, 40, SIZE - 40),
        textured=controls.switch("Textured box", False),
        examples=lesson.examples_slider(),
        kappa=controls.steps("κ", kappa, KAPPAS, high=1e6),
        patch=controls.slider("Patch size n", patch, 1, 61),
    )

    @panel.stage
    def image(trial: Trial, noise: int, box: int, x: int, y: int, textured: bool) -> np.ndarray:
        return damage(trial.image, noise=noise, box=box, centre=(x, y), textured=textured)[0]

    @panel.stage
    def matches(image: np.ndarray, examples: int) -> Matches:
        """Matching."""
        return match(image[..., 0], lesson.bank.first(examples))

    @panel.stage
    def built(image: np.ndarray, matches: Matches, kappa: float, patch: int) -> Any:
        return paper.reconstruct(image, lesson.model, matches, kappa=kappa, patch=patch)

    @panel.tile
    def inputs(trial: Trial, image: np.ndarray, matches: Matches) -> list[Picture]:
        found = _matched(trial, image[..., 0], matches, "Steps 1 and 2: matches")
        return [Picture(trial.image[..., 0], "Truth"), found]

    @panel.stage
    def result(image: np.ndarray, built: paper.Reconstruction) -> np.ndarray:
        return paper.overlaid(image, lesson.model, built.shape, built.texture)[0]

    panel.stage(
        lambda trial, built, result: trial.errors(built.shape, built.texture, result), "errors"
    )

    @panel.tile
    def steps(trial: Trial, built: Any, result: np.ndarray, errors: dict) -> list[Picture]:
        x, y, texture, whole = errors.values()
        sheet = _sheet(trial.image[..., 0])
        for shape, ink in ((trial.shape, GREEN), (built.shape, ORANGE)):
            _dotted(sheet, lesson.model.reference.landmarks(shape)[17:], ink)
        return [
            Picture(sheet, "Step 3: shape", f"{x:.2f}, {y:.2f} px from the truth (green)"),
            Picture(_masked(built.observed[..., 0], built.known), "Step 4: patches"),
            Picture(built.texture[..., 0], "Step 5: texture", f"{texture:.1f} grey levels off"),
            Picture(result[..., 0], "Step 6: overlay", f"{whole:.1f} grey levels off"),
        ]

    @panel.stage
    def metrics(trial: Trial, matches: Matches, errors: dict) -> dict[str, Any]:
        names = ("shape_x_error", "shape_y_error", "texture_error", "image_error")
        counts = {"matches": len(matches), "correct_matches": int(trial.correct(matches).sum())}
        return counts | dict(zip(names, errors.values(), strict=True))

    return panel


def errors_figure(lesson: Lesson) -> Figure:
    """Fig. 4 on the first few unseen subjects."""
    subjects = lesson.unseen[:CHARTED_SUBJECTS]
    trials = [Trial.of(lesson.database, subject, lesson.model) for subject in subjects]
    errors = np.mean([_published_errors(trial, lesson.bank) for trial in trials], axis=0)
    labels, pictures = ["PCA", *(case.replace(" ", "\n") for case in CASES)], []
    for first, title, unit in ((0, "Shape", "Pixels"), (2, "Texture and image", "Grey levels")):
        chart = Chart("", unit, (460, 260))
        for side, ink in enumerate((GREY, BLUE)):
            places, name = np.arange(len(labels)) + 0.4 * side - 0.2, protocol.ERRORS[first + side]
            chart.axes.bar(places, errors[:, first + side], 0.38, color=ink, label=name)
        chart.axes.set_xticks(range(len(labels)), labels)
        chart.axes.margins(y=0.25)
        pictures.append(Picture(chart.image, title, f"mean error over {len(trials)} faces"))
    return Figure(pictures, size=464)


def default_panel(lesson: Lesson) -> Panel:
    """Both methods and OpenCV's remedy on one input."""
    panel = lesson.panel(4, case=controls.choice("Input", CASES[-1], CASES[1:]))

    @panel.tile
    def methods(trial: Trial, case: str) -> list[Picture]:
        """Restoring."""
        image, covered = trial.damaged(case)
        face = restore(image, lesson.training, examples=len(lesson.bank))
        published = trial.published(image, match(image[..., 0], lesson.bank))[2]
        results = {"Paper": published, **protocol.remedy(image, covered), "Default": face.image}
        found = tinted(image.repeat(3, axis=2), np.asarray(face.mask), GOLD, 0.4)
        return [Picture(found, "Input", "gold: found to be covered")] + [
            Picture(one[..., 0], name, f"squared error {trial.squared_error(one):.0f}")
            for name, one in results.items()
        ]

    return panel


def _published_errors(trial: Trial, bank: Bank) -> list[list[float]]:
    images = [trial.damaged(case)[0] for case in CASES]
    results = [trial.published(image, match(image[..., 0], bank)) for image in images]
    return [list(trial.errors(*result).values()) for result in (trial.projected(), *results)]


def _matched(trial: Trial, image: np.ndarray, matches: Matches, title: str) -> Picture:
    points, correct = matches.pairs[0], trial.correct(matches)
    sheet = _dotted(_dotted(_sheet(image), points[~correct], ORANGE), points[correct], GREEN)
    return Picture(sheet, title, f"{correct.sum()} of {len(matches)} within {protocol.NEAR} px")


def _masked(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.where(mask, grey, 0.75 + grey / 4)


def _sheet(grey: np.ndarray) -> np.ndarray:
    return rgb(enlarge(grey, ZOOM))


def _dotted(sheet: np.ndarray, points: np.ndarray, ink: str, radius: float = 2) -> np.ndarray:
    for centre in _fixed(points):
        cv2.circle(sheet, centre, round(16 * ZOOM * radius), _ink(ink), -1, cv2.LINE_AA, 4)
    return sheet


def _joined(sheet: np.ndarray, starts: np.ndarray, ends: np.ndarray, ink: str) -> np.ndarray:
    for start, end in zip(_fixed(starts), _fixed(ends), strict=True):
        cv2.line(sheet, start, end, _ink(ink), 1, cv2.LINE_AA, 4)
    return sheet


def _fixed(points: np.ndarray) -> list[list[int]]:
    """Points on a sheet in sixteenths of a pixel, as OpenCV draws them."""
    return np.rint(16 * ((points + 0.5) * ZOOM - 0.5)).astype(int).tolist()


def _ink(code: str) -> list[float]:
    return (255 * colour(code)).tolist()
