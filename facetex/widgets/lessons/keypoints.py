"""Notebook 09: the keypoint paper, from its model to its error bars (Figs. 2 to 4)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import portrait
from facetex.evaluation import keypoints as protocol
from facetex.evaluation.keypoints import CASES, Trial, damage
from facetex.evaluation.protocol import split
from facetex.imaging.resample import enlarge
from facetex.io.files import PathLike
from facetex.io.images import read_photo
from facetex.keypoints import paper
from facetex.keypoints.bank import Bank
from facetex.keypoints.linear import LinearModel
from facetex.keypoints.matching import FARTHEST, Matches, match
from facetex.keypoints.model import MorphableModel
from facetex.keypoints.store import load_bank
from facetex.keypoints.warp import (
    FRAME,
    SIZE,
    Similarity,
    backward,
    forward,
    reference_places,
    selection,
)
from facetex.tasks.restore import restore
from facetex.widgets import controls
from facetex.widgets.canvas import Click
from facetex.widgets.charts import Chart
from facetex.widgets.choice import Choice
from facetex.widgets.files import Download
from facetex.widgets.paint import BLUE, GOLD, GREEN, GREY, ORANGE, close_up, dotted
from facetex.widgets.panel import Panel
from facetex.widgets.picker import PhotoPicker
from facetex.widgets.pictures import Figure, Picture, colour, rgb

ZOOM = 2
"""Marks are drawn on frames enlarged so many times."""
STOPS = (1, 3, 10, 30, 100, 300, 1000)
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

    def panel(self, columns: int, **others: Any) -> Panel:
        """A panel with a menu of the unseen subjects, and the chosen one's ``trial``."""
        menu = controls.choice("Subject", self.subject, self.unseen)
        panel = Panel(columns=columns, size=928 // columns, subject=menu, **others)
        panel.stage(lambda subject: Trial.of(self.database, subject, self.model), "trial")
        return panel


def modes_panel(model: MorphableModel) -> Panel:
    """The reference face, and one mode of shape and of texture to either side of it."""
    most = min(len(model.shape), len(model.grey), 20)
    panel = Panel(
        columns=5,
        size=184,
        mode=controls.slider("Mode", 1, 1, most),
        amount=controls.slider("Deviations", 3.0, 0, 4, 0.25),
    )
    mean = _mean(model)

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


def indirect_panel(lesson: Lesson) -> Panel:
    """Fig. 2 for one example."""
    bank, model = lesson.bank, lesson.model
    panel = lesson.panel(3, example=controls.slider("Example", 1, 1, len(bank)))
    panel.stage(lambda trial: match(trial.image[..., 0], bank), "matches")

    @panel.tile
    def indirect(trial: Trial, matches: Matches, example: int) -> Picture:
        partners = matches.partners[example - 1]
        used = matches.kept & _counted(bank, partners, matches.keypoints)
        starts, chosen = matches.keypoints[used], partners[used]
        via, ends = bank.points[chosen] + (SIZE, 0), bank.lookup[chosen] + (2 * SIZE, 0)
        faces = trial.image[..., 0], model.example(example - 1, bank.seed)[0], _mean(model)
        sheet = _sheet(np.hstack(faces))
        for points, others, ink in ((starts, via, GOLD), (via, ends, BLUE)):
            lines = np.rint(ZOOM * np.stack([points, others], axis=1)).astype(np.int32)
            cv2.polylines(sheet, list(lines), False, (255 * colour(ink)).tolist(), 1, cv2.LINE_AA)
            _dotted(sheet, np.r_[points, others], ink)
        note = f"{used.sum()} SIFT matches in yellow, and the lookup table in blue"
        return Picture(sheet, f"Input, example {example}, reference face", note, span=3)

    return panel


def votes_panel(lesson: Lesson, vote: Callable) -> Panel:
    """One keypoint's votes, and the matches that ``vote`` makes of them all."""
    bank, alone = lesson.bank, Bank.of_reference(lesson.model)
    case, rank = controls.choice("Input", "clean", CASES), controls.slider("Keypoint", 1, 1, 100)
    panel = lesson.panel(3, case=case, rank=rank)
    panel.stage(lambda trial, case: trial.damaged(case)[0][..., 0], "image")
    panel.stage(lambda image: match(image, bank), "matches")

    @panel.stage
    def ballots(matches: Matches) -> list[np.ndarray]:
        kept = zip(matches.partners.T[matches.kept], matches.pairs[0], strict=True)
        return [bank.lookup[partners[_counted(bank, partners, at)]] for partners, at in kept]

    @panel.tile
    def votes(ballots: list[np.ndarray], rank: int) -> Picture:
        places = sorted(ballots, key=lambda places: -vote(places)[2])[:rank][-1]
        winner, count, rival = vote(places)
        sheet = _dotted(_dotted(_sheet(_mean(lesson.model)), places, BLUE, 1), winner, GOLD)
        note = f"{len(places)} votes: {count} for the yellow place, {rival} for a rival"
        return Picture(sheet, "One keypoint's votes", note)

    @panel.tile
    def both(trial: Trial, image: np.ndarray, matches: Matches, ballots: list) -> list[Picture]:
        targets = matches.targets.copy()
        targets[matches.kept] = [vote(places)[0] for places in ballots]
        return [
            _matched(trial, image, match(image, alone), "The reference face alone"),
            _matched(trial, image, replace(matches, targets=targets), f"{len(bank)} examples"),
        ]

    return panel


def reconstruction_panel(
    lesson: Lesson, complete: Callable, noise: int, box: int, kappa: float, patch: int
) -> Panel:
    """Steps 1 to 6, with ``complete``, on a face that the reader damages (Fig. 3)."""
    model, count = lesson.model, len(lesson.bank)
    panel = lesson.panel(
        5,
        noise=controls.slider("Noise σ", noise, 0, 60),
        box=controls.slider("Box size", box, 0, 140),
        textured=controls.switch("Textured box", False),
        examples=controls.steps("Examples", count, [n for n in STOPS if n < count] + [count]),
        kappa=controls.steps("κ", kappa, (0, *STOPS), high=1e6),
        patch=controls.slider("Patch size n", patch, 1, 61),
        click=Click(),
    )

    def completed(linear: LinearModel, rows: Any, values: np.ndarray, kappa: float) -> np.ndarray:
        part = linear.part(rows)
        return linear(complete(np.vstack(part.modes), (values - part.mean).ravel(), kappa))

    @panel.stage
    def image(trial: Trial, noise: int, box: int, click: list, textured: bool) -> np.ndarray:
        centre = np.divide(click, ZOOM) if click else trial.place("eye")
        return damage(trial.image, noise=noise, box=box, centre=centre, textured=textured)[0]

    panel.stage(
        lambda image, examples: match(image[..., 0], lesson.bank.first(examples)), "matches"
    )

    @panel.tile_on("click")
    def given(trial: Trial, image: np.ndarray, matches: Matches) -> Picture:
        return _matched(trial, image[..., 0], matches, "Click to move the box")

    @panel.stage
    def built(image: np.ndarray, matches: Matches, kappa: float, patch: int) -> tuple:
        matches.require_enough()
        (points, targets), chosen = matches.pairs, selection(matches.pairs[1])
        placed = Similarity.between(chosen @ model.shape.mean, points)
        shape = placed(completed(model.loose_shape, chosen, placed.inverse(points), kappa))
        observed = backward(image, shape)
        known = paper.patches_at(targets, patch) & model.reference.mask
        texture = completed(model.grey, np.flatnonzero(known), observed[known], paper.TEXTURE_KAPPA)
        texture = texture.reshape(observed.shape)
        result = paper.overlaid(image, model, shape, texture)[0]
        return shape, texture, result, _masked(observed[..., 0], known)

    @panel.stage
    def metrics(trial: Trial, matches: Matches, built: tuple) -> dict[str, Any]:
        names = ("shape_x_error", "shape_y_error", "texture_error", "image_error")
        counts = {"matches": len(matches), "correct_matches": int(trial.correct(matches).sum())}
        return counts | dict(zip(names, trial.errors(*built[:3]).values(), strict=True))

    @panel.tile
    def steps(trial: Trial, built: tuple, metrics: dict) -> list[Picture]:
        (shape, texture, result, patches), sheet = built, _sheet(trial.image[..., 0])
        *_, x, y, levels, whole = metrics.values()
        for one, ink in ((trial.shape, GREEN), (shape, ORANGE)):
            _dotted(sheet, model.reference.landmarks(one)[17:], ink)
        return [
            Picture(sheet, "3: shape (green: true)", f"{x:.2f}, {y:.2f} px off"),
            Picture(patches, "4: patches"),
            Picture(texture[..., 0], "5: texture", f"{levels:.1f} grey levels off"),
            Picture(result[..., 0], "6: overlay", f"{whole:.1f} grey levels off"),
        ]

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


def photo_panel(lesson: Lesson, photo: PathLike | None = None) -> Panel:
    """Both methods of `restore` on a user's photo, or on a subject's with paint on it."""
    truth = portrait(lesson.database, lesson.subject)
    painted = truth.image.copy()
    painted[165:215, 125:180] = 0.1, 0.3, 0.8
    sample = Choice(read_photo(painted, name=truth.subject), lesson.training, base=truth.fit)
    panel = PhotoPicker(photo, lesson.training, samples=[sample]).panel()

    def restored(chosen: Any, method: str) -> Any:
        options = {"examples": len(lesson.bank)} if method == "paper" else {}
        return restore(chosen.photo, chosen.database, method=method, fit=chosen.fit, **options)

    def shown(chosen: Any, face: Any, title: str) -> Picture:
        return Picture(face.image[close_up(chosen.fit, face.image.shape)], title)

    panel.stage(lambda chosen: restored(chosen, "default"), "face")
    panel.tile(lambda chosen: shown(chosen, restored(chosen, "paper"), "As published"), "published")
    panel.tile(lambda chosen, face: shown(chosen, face, "The default method"), "default")
    Download(panel, "Download the default's", "restored.png", lambda path: panel["face"].save(path))
    return panel


def _counted(bank: Bank, partners: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which partners vote: those that matched, and lie near enough on the reference face."""
    return (partners >= 0) & (np.linalg.norm(bank.lookup[partners] - points, axis=1) <= FARTHEST)


def _mean(model: MorphableModel) -> np.ndarray:
    return model.grey.mean.reshape(FRAME)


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
    return dotted(sheet, (points + 0.5) * ZOOM - 0.5, ink, ZOOM * radius)
