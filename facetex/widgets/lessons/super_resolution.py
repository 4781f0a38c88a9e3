"""Notebook 06: the paper's Fig. 5 for any subject and factor, and ridge regression."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from facetex.database.database import Database
from facetex.evaluation import baselines
from facetex.evaluation.metrics import scores
from facetex.fitting.people import fit_people
from facetex.head.fit import Fit
from facetex.io.images import read_photo
from facetex.widgets import Chart, Panel, Picture, controls
from facetex.widgets.lessons.trial import Trial, trial_panel
from facetex.widgets.paint import BLUE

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
        rows=2,
        alpha=controls.alpha_slider(alpha),
        kind=controls.choice("Fit", fit, list(FITS)),
        show=controls.choice("Show", "picture", ("picture", "error")),
    )

    @panel.stage
    def placed(trial: Trial, kind: str) -> Fit:
        """Fitting the head."""
        return trial.fit(kind) or fit_people([read_photo(trial.small)], trial.others)[0][0]

    def position_patches(trial: Trial, placed: Fit) -> np.ndarray | None:
        if trial.factor % 1:  # Its patches are whole pixels of the output too.
            return None
        return baselines.position_patches(trial.small, trial.others, placed, int(trial.factor))

    def published(method: str, trial: Trial, placed: Fit, alpha: float) -> np.ndarray:
        return trial.solved(placed, method, alpha=alpha).image

    def shown(name: str, trial: Trial, show: str, image: Any) -> list[Picture]:
        return [] if image is None else [trial.picture(image, METHODS[name], show)]

    panel.stage(lambda truth, others: baselines.pca_fit(truth.image, others, truth.fit), "pca")
    panel.stage(lambda trial: baselines.bicubic(trial.small, trial.factor), "bicubic")
    panel.stage(partial(published, "paper-basic"), "basic")
    panel.stage(partial(published, "paper"), "paper")
    panel.stage(lambda trial, placed: trial.solved(placed).image, "default")
    panel.stage(position_patches)
    panel.tile(lambda trial: [trial.truth_picture(), trial.input_picture()], "given")
    for name in METHODS:
        panel.tile(partial(shown, name), f"{name}_picture", needs=("trial", "show", name))

    @panel.note
    def protocol(kind: str) -> str:
        return FITS[kind]

    def metrics(trial: Trial, *images: Any) -> dict[str, Any]:
        return {"subject_used": trial.truth.subject} | {
            f"{name}_{key}": value
            for name, image in zip(METHODS, images, strict=True)
            if image is not None
            for key, value in scores(trial.whole(image), trial.truth.image, trial.mask).items()
        }

    panel.stage(metrics, needs=("trial", *METHODS))
    return panel


def ridge_panel(database: Database, ridge: Callable, subject: Any, factor: float) -> Panel:
    """The mix of whole examples that ``ridge`` finds, and its weights."""
    penalty = controls.steps("λ", 0.3, (0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100, 1000))
    panel = trial_panel(database, subject, factor, penalty=penalty)
    everywhere = sparse.csr_array(np.ones((database.model.mesh.sample_count, 1), np.float32))

    @panel.stage
    def system(trial: Trial) -> tuple[np.ndarray, np.ndarray]:
        colours, degraded, weights, _ = trial.evidence
        examples = np.concatenate(degraded[weights > 0]).astype(float)
        mean = examples.mean(axis=1)
        return examples - mean[:, None], colours[weights > 0].ravel() - mean

    panel.tile(lambda trial: [trial.truth_picture(), trial.input_picture()], "given")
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
