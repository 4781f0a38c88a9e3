"""Notebook 06: the paper's Fig. 5 for any subject and factor, and ridge regression."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import facetex as ft
from facetex.evaluation import baselines
from facetex.evaluation.metrics import scores
from facetex.inference.estimators import estimate
from facetex.widgets import Chart, Panel, Picture, controls, paint
from facetex.widgets.lessons.database import mixture
from facetex.widgets.lessons.trial import Trial, trial_panel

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
    database: ft.Database, subject: Any, factor: float, alpha: float, fit: str
) -> Panel:
    """The truth, the input and six reconstructions, each with its error."""
    panel = trial_panel(
        database,
        subject,
        factor,
        rows=2,
        alpha=controls.alpha_slider(alpha),
        kind=controls.choice("Fit", fit, list(FITS)),
        show=controls.choice("Show", "picture", ("picture", "error")),
    )

    @panel.stage
    def pca(truth: Any, others: ft.Database) -> np.ndarray:
        """Fitting the PCA model."""
        return baselines.pca_fit(truth.image, others, truth.fit)

    def published(method: str, trial: Trial, alpha: float) -> np.ndarray:
        """Selecting patches."""
        return trial.wearing(estimate([trial.view], trial.others, method, alpha=alpha).texture())

    @panel.stage
    def default(trial: Trial) -> np.ndarray:
        """Running the network and the regression."""
        return trial.solved().image

    @panel.stage
    def position_patches(trial: Trial) -> np.ndarray | None:
        """Mixing position patches."""
        if trial.factor % 1:  # Its patches are whole pixels of the output too.
            return None
        return baselines.position_patches(trial.small, trial.others, trial.fit, int(trial.factor))

    def shown(name: str, trial: Trial, show: str, image: Any) -> list[Picture]:
        return [] if image is None else [trial.picture(image, METHODS[name], show)]

    panel.stage(lambda trial: baselines.bicubic(trial.small, trial.factor), "bicubic")
    panel.stage(partial(published, "paper-basic"), "basic")
    panel.stage(partial(published, "paper"), "paper")
    panel.tile(lambda trial: trial.given(), "given")
    for name in METHODS:
        panel.tile(partial(shown, name), f"{name} picture", ("trial", "show", name))
    panel.note(lambda kind: FITS[kind])

    def metrics(trial: Trial, *images: Any) -> dict[str, Any]:
        return {"subject_used": trial.truth.subject} | {
            f"{name}_{key}": value
            for name, image in zip(METHODS, images, strict=True)
            if image is not None
            for key, value in scores(trial.whole(image), trial.truth.image, trial.mask).items()
        }

    panel.stage(metrics, needs=("trial", *METHODS))
    return panel


def ridge_panel(database: ft.Database, ridge: Callable, subject: Any, factor: float) -> Panel:
    """The mix of whole examples that ``ridge`` finds, and its weights."""
    penalty = controls.steps("λ", 0.3, (0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100, 1000))
    panel = trial_panel(database, subject, factor, penalty=penalty)

    @panel.stage
    def system(trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        colours, degraded, weights, _ = trial.evidence
        examples = np.concatenate(degraded[weights > 0]).astype(float)
        mean = examples.mean(axis=1)
        return examples - mean[:, None], colours[weights > 0].ravel() - mean

    panel.tile(lambda trial: trial.given(), "given")
    panel.stage(lambda system, penalty: ridge(*system, penalty), "weights")

    @panel.tile
    def bars(weights: np.ndarray) -> Picture:
        chart = Chart("Examples, sorted", "Weight w", (250, 292))
        chart.axes.stairs(np.sort(weights), fill=True, color=paint.BLUE)
        return Picture(chart.image, "The weights", f"their norm is {np.linalg.norm(weights):.2f}")

    @panel.tile
    def mixed(trial: Trial, weights: np.ndarray) -> Picture:
        """Mixing the sharp examples."""
        return trial.picture(trial.wearing(mixture(trial.others, weights)), "The mix")

    return panel
