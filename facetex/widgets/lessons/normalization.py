"""Notebook 05: selection that ignores the camera's gain and offset (section 5)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.imaging.resample import shrink
from facetex.inference.costs import observation_costs
from facetex.inference.normalisation import Normalisation
from facetex.inference.selection import CANDIDATES, FULL_TABLES, Selection, choose
from facetex.widgets import Panel, Picture, controls
from facetex.widgets.lessons.formation import lamp_lit, lamp_shading
from facetex.widgets.lessons.trial import Trial, trial_panel


def camera_panel(
    database: Database, normalise: Callable, subject: Any, factor: float, **camera: float
) -> Panel:
    """The basic variant and the one that ``normalise`` makes, under another camera and light."""
    panel = trial_panel(
        database,
        subject,
        factor,
        alpha=controls.alpha_slider(camera["alpha"]),
        gain=controls.slider("Gain", camera["gain"], 0.2, 1.2, 0.05),
        offset=controls.slider("Offset", camera["offset"], -0.1, 0.4, 0.02),
        warmth=controls.slider("Warmth", camera["warmth"], -0.4, 0.4, 0.05),
        lamp=controls.slider("Side lamp", camera["lamp"], 0, 0.95, 0.05),
    )

    def selected(trial: Trial, image: np.ndarray, alpha: float) -> list[Selection]:
        """Both variants, on pixels that are not rounded, which would hide the exact invariance."""
        _, degraded, weights, counts = trial.evidence
        x, y = (trial.view.observation.pixels + trial.view.origin).T
        colours, others = shrink(image, trial.factor)[y, x], trial.others
        parts = (np.asarray(part, "f4") for part in normalise(colours, degraded, weights))
        most = CANDIDATES if len(database) > FULL_TABLES else None
        return [
            choose(
                others, observation_costs(colours, degraded, counts, one), [one], alpha, 10, 0, most
            )
            for one in (Normalisation.none(len(others)), Normalisation(*parts))
        ]

    panel.stage(lambda trial: trial.raster.paint(lamp_shading(trial.truth.fit))[..., None], "shade")

    @panel.stage
    def scene(
        trial: Trial, shade: Any, lamp: float, gain: float, offset: float, warmth: float
    ) -> Any:
        lit = lamp_lit(trial.truth.image, shade, lamp * trial.raster.mask[..., None])
        gains = gain * np.array([1 + warmth, 1, 1 - warmth])
        image = (lit * gains + offset).clip(0, 1).astype(np.float32)
        return replace(trial, truth=replace(trial.truth, image=image))

    @panel.tile
    def given(scene: Trial) -> list[Picture]:
        clipped = np.isin(scene.truth.image[scene.mask], (0, 1)).any(axis=1).mean()
        note = f"{clipped:.0%} of the face is clipped"
        return [Picture(scene.truth.image[scene.frame], "Truth", note), scene.input_picture()]

    @panel.stage
    def selections(trial: Trial, scene: Trial, alpha: float) -> list[Selection]:
        """Selecting patches."""
        return selected(trial, scene.truth.image, alpha)

    panel.stage(lambda trial, alpha: selected(trial, trial.truth.image, alpha), "usual")
    panel.stage(
        lambda scene, selections: [scene.wearing(s.texture()) for s in selections], "images"
    )

    @panel.tile
    def results(scene: Trial, images: list[np.ndarray]) -> list[Picture]:
        return list(map(scene.picture, images, ("Basic", "Normalised")))

    @panel.stage
    def metrics(scene: Trial, images: list, selections: list, usual: list) -> dict[str, Any]:
        same = [(a.labels() == b.labels()).mean() for a, b in zip(selections, usual, strict=True)]
        names = ("basic_rms", "normalised_rms", "basic_unchanged", "normalised_unchanged")
        return dict(zip(names, [*map(scene.error, images), *same], strict=True))

    @panel.note
    def invariance(metrics: dict[str, Any]) -> str:
        return (
            "Patches that choose the same example as in the untouched photo: "
            "{basic_unchanged:.0%} basic, {normalised_unchanged:.0%} normalised.".format(**metrics)
        )

    return panel
