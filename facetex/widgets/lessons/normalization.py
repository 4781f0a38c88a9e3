"""Notebook 05: selection that ignores the camera's gain and offset (section 5)."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

import facetex as ft
from facetex.imaging.resample import shrink
from facetex.inference.costs import observation_costs
from facetex.inference.normalisation import Normalisation
from facetex.inference.selection import CANDIDATES, FULL_TABLES, Selection, choose
from facetex.widgets import Panel, Picture, controls, paint
from facetex.widgets.lessons.formation import lamp_lit, lamp_shading
from facetex.widgets.lessons.trial import Trial, trial_panel

VARIANTS = ("basic", "normalised")
INVARIANCE = (
    "Patches that choose the same example as in the untouched photo: "
    "{:.0%} basic, {:.0%} normalised."
)


def camera_panel(
    database: ft.Database, normalise: Callable, subject: Any, factor: float, **camera: float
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

    @panel.stage
    def shade(truth: Any) -> np.ndarray:
        return paint.drawn(truth.fit, truth.image.shape, lamp_shading(truth.fit), 1)

    @panel.stage
    def lit(truth: Any, shade: Any, lamp: float, gain: float, offset: float, warmth: float) -> Any:
        gains = gain * np.array([1 + warmth, 1, 1 - warmth])
        image = lamp_lit(truth.image, shade, lamp) * gains + offset
        return replace(truth, image=image.clip(0, 1).astype(np.float32))

    panel.stage(lambda trial, lit: replace(trial, truth=lit), "scene")

    @panel.tile
    def given(scene: Trial) -> list[Picture]:
        clipped = np.isin(scene.truth.image[scene.mask], (0, 1)).any(axis=1).mean()
        truth, small = scene.given()
        return [replace(truth, note=f"{clipped:.0%} of the face is clipped"), small]

    def selected(name: str, trial: Trial, photo: Any, alpha: float) -> Selection:
        """Selecting patches."""
        _, degraded, weights, counts = trial.evidence
        x, y = (trial.view.observation.pixels + trial.view.origin).T
        colours = shrink(photo.image, trial.factor)[y, x]  # Rounding would hide the invariance.
        camera = Normalisation.none(len(trial.others))
        if name == "normalised":
            parts = normalise(colours, degraded, weights)
            camera = Normalisation(*(np.asarray(part, "f4") for part in parts))
        costs = observation_costs(colours, degraded, counts, camera)
        most = CANDIDATES if len(database) > FULL_TABLES else None
        return choose(trial.others, costs, [camera], alpha, 10, 0, most)

    def shown(title: str, scene: Trial, chosen: Selection) -> Picture:
        return scene.picture(scene.wearing(chosen.texture()), title)

    for name in VARIANTS:
        panel.stage(partial(selected, name), name, ("trial", "lit", "alpha"))
        panel.tile(partial(shown, name.capitalize()), f"{name} picture", ("scene", name))

    @panel.stage
    def usual(trial: Trial, truth: Any, alpha: float) -> list[np.ndarray]:
        """Selecting patches for the untouched photo."""
        return [selected(name, trial, truth, alpha).labels() for name in VARIANTS]

    @panel.stage
    def same(usual: list[np.ndarray], basic: Selection, normalised: Selection) -> np.ndarray:
        return np.equal(usual, [basic.labels(), normalised.labels()]).mean(axis=1)

    @panel.stage
    def metrics(scene: Trial, same: np.ndarray, basic: Any, normalised: Any) -> dict[str, Any]:
        errors = [scene.error(scene.wearing(one.texture())) for one in (basic, normalised)]
        names = ("basic_rms", "normalised_rms", "basic_unchanged", "normalised_unchanged")
        return dict(zip(names, [*errors, *same], strict=True))

    panel.note(lambda same: INVARIANCE.format(*same))
    return panel
