"""Notebook 10: how one case is scored, and the charts of a whole evaluation."""

from collections.abc import Callable
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.evaluation import metrics
from facetex.evaluation.baselines import bicubic
from facetex.evaluation.run import evaluate
from facetex.evaluation.summary import Evaluation
from facetex.evaluation.tables import grouped, mean, method_name
from facetex.imaging.resample import blurred
from facetex.widgets import controls
from facetex.widgets.lessons.trial import Trial
from facetex.widgets.panel import Panel
from facetex.widgets.pictures import Picture


def measures_panel(
    database: Database, error: Callable, subject: Any = None, factor: float = 8
) -> Panel:
    """The measured pixels, and what ``error`` makes of a blur, a shift and interpolation."""
    panel = Panel(
        columns=4,
        size=250,
        subject=controls.subject_menu(database, subject),
        factor=controls.factor_slider(factor),
        blur=controls.slider("Blur, px", 2.0, 0, 8, 0.25),
        shift=controls.slider("Shift, px", 2, 0, 8),
    )
    panel.stage(lambda subject, factor: Trial.of(database, subject, factor), "trial")

    def scored(trial: Trial, image: np.ndarray, title: str) -> Picture:
        arguments = trial.whole(image), trial.truth.image, trial.mask
        note = f"{error(*arguments):.2f}% error, sharpness {metrics.sharpness(*arguments):.2f}"
        return Picture(arguments[0][trial.frame], title, note)

    @panel.tile
    def measured(trial: Trial) -> Picture:
        dimmed = trial.truth.image * np.where(trial.mask, 1, 0.35)[..., None]
        return Picture(dimmed[trial.frame], "Truth", "only the bright pixels count")

    @panel.tile
    def interpolated(trial: Trial) -> Picture:
        return scored(trial, bicubic(trial.small, trial.factor), "Bicubic")

    @panel.tile
    def softened(trial: Trial, blur: float) -> Picture:
        return scored(trial, blurred(trial.truth.image, blur), "The truth, blurred")

    @panel.tile
    def shifted(trial: Trial, shift: int) -> Picture:
        return scored(trial, np.roll(trial.truth.image, shift, axis=0), "The truth, shifted")

    return panel


def charts_panel(database: Database, result: Evaluation | None = None) -> Panel:
    """The chart of each experiment in a result; by default, of a very short one."""
    result = result or evaluate("table1", database, quick=True, subjects=1, jobs=1)
    charts = {name: result.plot(name) for name in result.rows}
    first = "oracle" if "oracle" in charts else next(iter(charts))
    panel = Panel(columns=1, size=900, experiment=controls.choice("Experiment", first, [*charts]))
    panel.tile(lambda experiment: Picture(charts[experiment]), "chart")
    panel.stage(lambda: mean_errors(result), "metrics")
    return panel


def mean_errors(result: Evaluation) -> dict[str, float | None]:
    """The mean RMS error of each method at each size, by a flat name."""
    return {
        f"{name}: {method}, {width} px": mean(some, "rms")
        for name in ("table1", "oracle", "blind")
        for (method, width), some in grouped(
            result.rows.get(name, []), lambda row: (method_name(row), row["width"])
        ).items()
    }
