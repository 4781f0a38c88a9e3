"""Notebook 06: the paper's Fig. 5 for any subject and factor, and the error across factors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH, Portrait, portrait
from facetex.evaluation import baselines
from facetex.evaluation.metrics import scores
from facetex.fitting.people import fit_people
from facetex.head.fit import Fit
from facetex.inference.posterior import DETAIL
from facetex.io.images import read_photo
from facetex.tasks.result import Face
from facetex.widgets import controls
from facetex.widgets.charts import Chart
from facetex.widgets.lessons.trial import Trial, trial_panel
from facetex.widgets.paint import BLUE, GREY, ORANGE
from facetex.widgets.panel import Panel
from facetex.widgets.pictures import Picture

FITS = {
    "oracle": "The head was fitted to the sharp photo, as in the paper.",
    "mean shape": "The pose is from the sharp photo, and the shape is the model's mean.",
    "blind": "The head was fitted to the input alone.",
}
METHODS = {
    "pca": "PCA of the truth",
    "bicubic": "Bicubic",
    "basic": "Paper, basic",
    "paper": "Paper, normalised",
    "default": "Default method",
    "position_patches": "Position patches",
}


def comparison_panel(
    database: Database,
    subject: str | int | None = None,
    factor: float = 16,
    alpha: float = 1.0,
    fit: str = "oracle",
) -> Panel:
    """The truth, the input and six reconstructions, each with its error."""
    panel = trial_panel(
        database,
        subject,
        factor,
        columns=4,
        rows=2,
        size=250,
        alpha=controls.alpha_slider(alpha),
        kind=controls.choice("Fit", fit, list(FITS)),
        show=controls.choice("Show", "picture", ("picture", "error")),
    )

    @panel.stage
    def pca(truth: Portrait, others: Database) -> np.ndarray:
        """Fitting the PCA model."""
        return baselines.pca_fit(truth.image, others, truth.fit)

    @panel.stage
    def placed(trial: Trial, kind: str) -> Fit:
        """Fitting the head."""
        return trial.fit(kind) or fit_people([read_photo(trial.small)], trial.others)[0][0]

    @panel.stage
    def default(trial: Trial, placed: Fit) -> np.ndarray:
        """Running the default method."""
        return trial.solved(placed).image

    panel.stage(lambda trial: baselines.bicubic(trial.small, trial.factor), "bicubic")

    @panel.stage
    def position_patches(trial: Trial, placed: Fit) -> np.ndarray | None:
        """Running position patches."""
        if trial.factor % 1:  # Its patches are whole pixels of the output too.
            return None
        return baselines.position_patches(trial.small, trial.others, placed, int(trial.factor))

    @panel.stage
    def basic(trial: Trial, placed: Fit, alpha: float) -> np.ndarray:
        """Selecting patches."""
        return trial.solved(placed, "paper-basic", alpha=alpha).image

    @panel.stage
    def paper(trial: Trial, placed: Fit, alpha: float) -> np.ndarray:
        """Selecting normalised patches."""
        return trial.solved(placed, "paper", alpha=alpha).image

    def shown(name: str, trial: Trial, show: str, image: Any) -> list[Picture]:
        return [] if image is None else [trial.picture(image, METHODS[name], show)]

    @panel.tile
    def truth_picture(trial: Trial) -> Picture:
        note = f"subject {trial.truth.subject}, left out"
        return Picture(trial.truth.image[trial.frame], "Truth", note)

    for name in METHODS:
        panel.tile(partial(shown, name), f"{name}_picture", needs=("trial", "show", name))
        if name == "pca":
            panel.tile(lambda trial: trial.input_picture(), "input_picture")

    @panel.note
    def protocol(kind: str) -> str:
        return FITS[kind]

    def measured(trial: Trial, *images: Any) -> dict[str, dict[str, float]]:
        return {
            name: scores(trial.whole(image), trial.truth.image, trial.mask)
            for name, image in zip(METHODS, images, strict=True)
            if image is not None
        }

    panel.stage(measured, "scores", needs=("trial", *METHODS))

    @panel.stage
    def metrics(subject: str, scores: dict[str, dict[str, float]]) -> dict[str, Any]:
        flat = {f"{name}_{key}": row[key] for name, row in scores.items() for key in row}
        return {"subject_used": subject, **flat}

    return panel


def ridge_panel(database: Database, ridge: Callable, subject: Any, factor: float) -> Panel:
    """The mix of whole examples that ``ridge`` finds, and its weights."""
    penalty = controls.steps("λ", 0.3, (0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100, 1000))
    panel = trial_panel(database, subject, factor, columns=4, size=250, penalty=penalty)
    everywhere = sparse.csr_array(np.ones((database.model.mesh.sample_count, 1), np.float32))

    @panel.stage
    def system(trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        colours, degraded, weights, _ = trial.evidence
        examples = np.vstack(degraded[weights > 0]).astype(float)
        mean = examples.mean(axis=1)
        return examples - mean[:, None], colours[weights > 0].ravel() - mean

    @panel.tile
    def given(trial: Trial) -> list[Picture]:
        return [Picture(trial.truth.image[trial.frame], "Truth"), trial.input_picture()]

    panel.stage(lambda system, penalty: ridge(*system, penalty), "weights")

    @panel.tile
    def mixed(trial: Trial, weights: np.ndarray) -> Picture:
        shares = weights - weights.mean() + 1 / len(weights)
        texture = trial.others.examples.combine(everywhere, shares[None]).clip(0, 1)
        return trial.picture(trial.wearing(texture), "The mix")

    @panel.tile
    def bars(weights: np.ndarray) -> Picture:
        chart = Chart("Examples, sorted", "Weight w", (250, 292))
        chart.axes.stairs(np.sort(weights), fill=True, color=BLUE)
        return Picture(chart.image, "The weights", f"their norm is {np.linalg.norm(weights):.2f}")

    return panel


def detail_panel(database: Database, subject: Any, factor: float) -> Panel:
    """The default method's two steps, and the error that it expects beside the error it makes."""
    detail = controls.slider("Detail", DETAIL, 0, 1, 0.05)
    panel = trial_panel(database, subject, factor, columns=4, size=250, detail=detail)

    @panel.stage
    def smooth(trial: Trial) -> Face:
        """Running the default method."""
        return trial.solved(trial.fit()).with_detail(0)

    panel.tile(lambda trial, smooth: trial.picture(smooth.image, "With no detail"), "plain")

    @panel.tile
    def detailed(trial: Trial, smooth: Face, detail: float) -> Picture:
        title = "Default method" if detail == DETAIL else f"With detail {detail:g}"
        return trial.picture(smooth.with_detail(detail).image, title)

    @panel.tile
    def errors(trial: Trial, smooth: Face) -> list[Picture]:
        """Working out its own error."""
        expected = trial.whole(np.dstack([smooth.deviation] * 3))[..., 0]
        made = trial.picture(smooth.image, "The error it makes", "error")
        return [trial.error_map(expected, "The error it expects"), made]

    return panel


def factors_panel(
    database: Database, subject: str | int | None = None, alpha: float = 1.0
) -> Panel:
    """One subject at the paper's four factors, and the errors as a chart (Table 1)."""
    factors = (4, 8, 16, 32)
    panel = Panel(columns=5, size=210, subject=controls.subject_menu(database, subject))

    @panel.stage
    def trials(subject: str) -> list[Trial]:
        truth = portrait(database, subject)
        return [Trial(truth, database.without(subject), factor) for factor in factors]

    @panel.stage
    def outputs(trials: list[Trial]) -> dict[str, list[np.ndarray]]:
        """Solving at four factors."""
        return {
            "bicubic": [baselines.bicubic(one.small, one.factor) for one in trials],
            "paper": [one.solved(one.fit(), "paper", alpha=alpha).image for one in trials],
            "default": [one.solved(one.fit()).image for one in trials],
        }

    @panel.tile
    def wipes(trials: list[Trial], outputs: dict) -> list[Picture]:
        return [
            Picture(
                image[trial.frame],
                f"δ = {trial.factor}, {FACE_WIDTH // trial.factor} px wide",
                "input and default",
                before=trial.input_picture().image,
            )
            for trial, image in zip(trials, outputs["default"], strict=True)
        ]

    @panel.tile
    def errors(trials: list[Trial], outputs: dict) -> Picture:
        chart = Chart("Factor δ", "RMS error, %", (210, 245), (42, 40))
        for (name, images), ink in zip(outputs.items(), (GREY, ORANGE, BLUE), strict=True):
            values = [trial.error(image) for trial, image in zip(trials, images, strict=True)]
            chart.axes.plot(list(map(str, factors)), values, "o-", c=ink, label=METHODS[name])
        chart.axes.set_ylim(0)
        return Picture(chart.image, "Errors")

    return panel
