"""Notebook 09: the keypoint paper, from its model to its error bars (Figs. 2 to 4)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

import facetex as ft
from facetex.evaluation.keypoints import CASES, NEAR, Trial, damage
from facetex.evaluation.protocol import split
from facetex.imaging.resample import enlarge
from facetex.imaging.similarity import Similarity
from facetex.io.images import read_photo
from facetex.keypoints import paper
from facetex.keypoints.bank import Bank
from facetex.keypoints.linear import LinearModel
from facetex.keypoints.matching import FARTHEST, Matches, match
from facetex.keypoints.store import load_bank
from facetex.keypoints.warp import FRAME, SIZE, backward, selection
from facetex.widgets import Click, Download, Panel, PhotoPicker, Picture, controls
from facetex.widgets.choice import Choice
from facetex.widgets.paint import BLUE, GOLD, GREEN, ORANGE, close_up, dotted
from facetex.widgets.pictures import colour, rgb

ZOOM = 2
"""Marks are drawn on frames enlarged so many times."""
STOPS = (1, 3, 10, 30, 100, 300, 1000)


class Lesson:
    """A database split as in the protocol: a ``bank`` from some subjects, trials on the others."""

    def __init__(self, database: ft.Database, subject: Any, examples: int) -> None:
        self.database, self.subject = database, controls.subject_name(database, subject)
        training = [name for name in split(database)[0] if name != self.subject]
        self.training = database.only(*training)
        self.unseen = [name for name in database.subjects if name not in training]
        self.bank = load_bank(self.training, examples)
        self.model, self.mean = self.bank.model, self.bank.model.grey.mean.reshape(FRAME)

    def panel(self, columns: int, **others: Any) -> Panel:
        """A panel with a menu of the unseen subjects, and the chosen one's ``trial``."""
        menu = controls.choice("Subject", self.subject, self.unseen)
        panel = Panel(columns=columns, subject=menu, **others)
        panel.stage(lambda subject: Trial.of(self.database, subject, self.model), "trial")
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
        faces = trial.image[..., 0], model.example(example - 1, bank.seed)[0], lesson.mean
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
        sheet = _dotted(_dotted(_sheet(lesson.mean), places, BLUE, 1), winner, GOLD)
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
    model, bank, count = lesson.model, lesson.bank, len(lesson.bank)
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
        return linear(complete(np.concatenate(part.modes), (values - part.mean).ravel(), kappa))

    @panel.stage
    def image(trial: Trial, noise: int, box: int, click: list, textured: bool) -> np.ndarray:
        centre = np.divide(click, ZOOM) if click else trial.place("eye")
        return damage(trial.image, noise=noise, box=box, centre=centre, textured=textured)[0]

    panel.stage(lambda image, examples: match(image[..., 0], bank.first(examples)), "matches")

    @panel.tile_on("click")
    def given(trial: Trial, image: np.ndarray, matches: Matches) -> Picture:
        return _matched(trial, image[..., 0], matches, "Click to move the box")

    @panel.stage
    def built(image: np.ndarray, matches: Matches, kappa: float, patch: int) -> tuple:
        """Completing the shape and the texture."""
        matches.require_enough()
        (points, targets), chosen = matches.pairs, selection(matches.pairs[1])
        placed = Similarity.between(chosen @ model.shape.mean, points)
        shape = placed(completed(model.loose_shape, chosen, placed.inverse(points), kappa))
        observed = backward(image, shape)
        known = paper.patches_at(targets, patch) & model.reference.mask
        texture = completed(model.grey, np.flatnonzero(known), observed[known], paper.TEXTURE_KAPPA)
        texture = texture.reshape(observed.shape)
        result = paper.overlaid(image, model, shape, texture)[0]
        return (
            shape,
            texture,
            result,
            np.where(known, observed[..., 0], 0.75 + observed[..., 0] / 4),
        )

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


def photo_panel(lesson: Lesson, photo: Any) -> Panel:
    """Both methods of `restore` on a user's photo, or on a subject's with paint on it."""
    truth = ft.portrait(lesson.database, lesson.subject)
    painted = truth.image.copy()
    painted[165:215, 125:180] = 0.1, 0.3, 0.8
    sample = Choice(read_photo(painted, name=truth.subject), lesson.training, base=truth.fit)
    panel = PhotoPicker(photo, lesson.training, samples=[sample]).panel()

    @panel.tile
    def published(chosen: Any) -> Picture:
        """Matching and completing."""
        options: dict = {"method": "paper", "fit": chosen.fit, "examples": len(lesson.bank)}
        return shown(ft.restore(chosen.photo, chosen.database, **options), chosen, "As published")

    @panel.stage
    def face(chosen: Any) -> ft.Face:
        """Finding and filling the damage."""
        return ft.restore(chosen.photo, chosen.database, fit=chosen.fit)

    def shown(face: ft.Face, chosen: Any, title: str = "The default method") -> Picture:
        return Picture(face.image[close_up(chosen.fit, face.image.shape)], title)

    panel.tile(shown, "default", ("face", "chosen"))
    Download(panel, "Download the default's", "restored.png", lambda path: panel["face"].save(path))
    return panel


def _counted(bank: Bank, partners: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Which partners vote: those that matched, and lie near enough on the reference face."""
    return (partners >= 0) & (np.linalg.norm(bank.lookup[partners] - points, axis=1) <= FARTHEST)


def _matched(trial: Trial, image: np.ndarray, matches: Matches, title: str) -> Picture:
    points, correct = matches.pairs[0], trial.correct(matches)
    sheet = _dotted(_dotted(_sheet(image), points[~correct], ORANGE), points[correct], GREEN)
    return Picture(sheet, title, f"{correct.sum()} of {len(matches)} within {NEAR} px")


def _sheet(grey: np.ndarray) -> np.ndarray:
    return rgb(enlarge(grey, ZOOM))


def _dotted(sheet: np.ndarray, points: np.ndarray, ink: str, radius: float = 2) -> np.ndarray:
    return dotted(sheet, (points + 0.5) * ZOOM - 0.5, ink, ZOOM * radius)
