"""Notebook 05: selection that ignores the camera's gain and offset (section 5)."""

import time
from dataclasses import replace
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.imaging.resample import shrink
from facetex.inference.selection import Selection, pairwise_costs, select_patches, unary_costs
from facetex.widgets import controls, paint
from facetex.widgets.lessons.database import example_name
from facetex.widgets.lessons.formation import lamp_light, lamp_shading
from facetex.widgets.lessons.trial import Trial, trial_panel
from facetex.widgets.panel import Panel
from facetex.widgets.pictures import BACKDROP, Picture, colour

COMPARED = 128
"""How many examples a side the direct computation of eq. 17 takes."""


def camera_panel(
    database: Database,
    subject: str | int | None = None,
    factor: float = 16,
    gain: float = 0.6,
    offset: float = 0.1,
    warmth: float = -0.2,
    lamp: float = 0.0,
    alpha: float = 0.1,
) -> Panel:
    """The basic and the normalised variant under another camera and another light."""
    panel = trial_panel(
        database,
        subject,
        factor,
        columns=4,
        size=232,
        alpha=controls.alpha_slider(alpha),
        gain=controls.slider("Gain", gain, 0.2, 1.2, 0.05),
        offset=controls.slider("Offset", offset, -0.1, 0.4, 0.02),
        warmth=controls.slider("Warmth", warmth, -0.4, 0.4, 0.05),
        lamp=controls.slider("Side lamp", lamp, 0, 0.95, 0.05),
    )

    def selected(trial: Trial, image: np.ndarray, alpha: float, normalised: bool) -> Selection:
        seen = trial.view.observation
        x, y = (seen.pixels + trial.view.origin).T
        # Neither rounded nor clipped, as eq. 14 has it: both would break the invariance a little.
        views = [replace(seen, colours=shrink(image, trial.factor)[y, x])]
        return select_patches(views, trial.others, normalised=normalised, alpha=alpha)

    @panel.stage
    def lit(trial: Trial, lamp: float) -> np.ndarray:
        light = trial.raster.paint(lamp_light(lamp_shading(trial.truth.fit, -55), lamp))
        return trial.truth.image * np.where(trial.raster.mask, light, 1)[..., None]

    @panel.stage
    def scene(trial: Trial, lit: np.ndarray, gain: float, offset: float, warmth: float) -> Trial:
        gains = gain * np.array([1 + warmth, 1, 1 - warmth], np.float32)
        return trial.with_truth(lit * gains + np.float32(offset))

    @panel.stage
    def basic(trial: Trial, scene: Trial, alpha: float) -> Selection:
        """Selecting patches."""
        return selected(trial, scene.truth.image, alpha, False)

    @panel.stage
    def normalised(trial: Trial, scene: Trial, alpha: float) -> Selection:
        """Selecting normalised patches."""
        return selected(trial, scene.truth.image, alpha, True)

    @panel.stage
    def usual(trial: Trial, alpha: float) -> list[np.ndarray]:
        """Selecting for the untouched photo."""
        return [selected(trial, trial.truth.image, alpha, flag).labels() for flag in (False, True)]

    @panel.tile
    def given(scene: Trial) -> list[Picture]:
        truth = Picture(scene.truth.image[scene.frame], "Truth", "as this camera sees it")
        return [truth, scene.input_picture()]

    panel.stage(lambda scene, basic: scene.wearing(basic.texture()), "plain")
    panel.stage(lambda scene, normalised: scene.wearing(normalised.texture()), "matched")
    panel.tile(lambda scene, plain: scene.picture(plain, "Basic"), "plain_picture")
    panel.tile(lambda scene, matched: scene.picture(matched, "Normalised"), "matched_picture")

    @panel.stage
    def metrics(
        scene: Trial, basic: Selection, normalised: Selection, plain: Any, matched: Any, usual: list
    ) -> dict[str, Any]:
        return {
            "basic_rms": scene.error(plain),
            "normalised_rms": scene.error(matched),
            "basic_unchanged": (basic.labels() == usual[0]).mean(),
            "normalised_unchanged": (normalised.labels() == usual[1]).mean(),
        }

    @panel.note
    def invariance(metrics: dict[str, Any]) -> str:
        return (
            "Patches that choose the same example as in the untouched photo: "
            f"{metrics['basic_unchanged']:.0%} basic, "
            f"{metrics['normalised_unchanged']:.0%} normalised."
        )

    return panel


def coherence_panel(trial: Trial) -> Panel:
    """Eq. 16 on any example: normalising and degrading, in either order."""
    database, seen = trial.others, trial.view.observation
    colours = unary_costs([seen], database)[1][0]
    panel = Panel(columns=4, size=232, label=controls.slider("Example", 0, 0, len(database) - 1))
    panel.stage(lambda label: database.examples.texture(label), "stored")
    panel.stage(lambda label: (colours.gain[:, label], colours.offset[:, label]), "affine")
    panel.stage(lambda stored, affine: stored * affine[0] + affine[1], "matched")
    panel.stage(lambda matched: seen.operator @ matched, "late")
    panel.stage(lambda stored, affine: seen.operator @ stored * affine[0] + affine[1], "early")
    raster = trial.raster.finer(database.model.mesh)

    def worn(texture: np.ndarray) -> np.ndarray:
        image = np.where(raster.mask[..., None], raster.paint(texture), colour(BACKDROP))
        return image[trial.frame]

    def pixels(values: np.ndarray) -> np.ndarray:
        image = np.broadcast_to(colour(BACKDROP), trial.small.shape).copy()
        x, y = np.rint(seen.pixels + trial.view.origin).astype(int).T
        image[y, x] = values
        return trial.whole(paint.blocks(image, trial.factor))[trial.frame]

    @panel.tile
    def sharp(label: int, stored: np.ndarray, matched: np.ndarray, affine: Any) -> list[Picture]:
        gains = "gains " + ", ".join(f"{gain:.2f}" for gain in affine[0])
        return [
            Picture(worn(stored), f"Example {example_name(database, label)}", "as it is stored"),
            Picture(worn(matched), "In the input's colours", gains),
        ]

    @panel.tile
    def coarse(late: np.ndarray, early: np.ndarray) -> list[Picture]:
        return [
            Picture(pixels(late), "Then degraded", "the right side of eq. 16"),
            Picture(pixels(early), "Degraded first", "the left side"),
        ]

    panel.stage(lambda late, early: {"eq16_difference": np.abs(late - early).max()}, "metrics")

    @panel.note
    def verdict(metrics: dict[str, Any]) -> str:
        return f"The two sides differ by at most {metrics['eq16_difference']:.1e} of the range."

    return panel


def update_panel(trial: Trial) -> Panel:
    """One edge's table by eq. 17 as written, beside the update from stored sums."""
    from scipy.spatial.distance import cdist

    database, patches = trial.others, trial.others.patches
    normalisations = unary_costs([trial.view.observation], database)[1]
    colours, count = normalisations[0], min(len(database), COMPARED)
    pairwise_costs(database, normalisations)  # The sums are stored on first use; do not time that.
    start = time.perf_counter()
    tables = pairwise_costs(database, normalisations)[1]
    fast_seconds, tables = time.perf_counter() - start, tables[:, :count, :count].copy()
    panel = Panel(size=270, edge=controls.slider("Edge", 0, 0, len(tables) - 1))

    @panel.stage
    def direct(edge: int) -> tuple[np.ndarray, float]:
        start = time.perf_counter()
        centred, means = database.examples.centred(
            patches.overlaps[[edge]].indices, np.arange(count)
        )
        textures = (centred + means[:, None]).transpose(1, 0, 2)
        textures = textures * colours.gain[:, :count] + colours.offset[:, :count]
        flat = np.ascontiguousarray((textures / colours.deviation[:, None]).reshape(-1, count).T)
        return cdist(flat, flat, "sqeuclidean"), time.perf_counter() - start

    @panel.tile
    def compared(edge: int, direct: tuple[np.ndarray, float]) -> list[Picture]:
        table, high = direct[0], np.percentile(direct[0], 98) + 1e-30
        ends = "patches {} and {}".format(*patches.edges[edge])
        gap = paint.heat(1000 * np.abs(table - tables[edge]), high)
        return [
            Picture(paint.heat(table, high), "Eq. 17, summed directly", f"examples p, q at {ends}"),
            Picture(
                paint.heat(tables[edge], high),
                "Updated from the sums",
                "dark: the two examples fit together",
            ),
            Picture(gap, "The difference × 1000", "black: the tables are the same"),
        ]

    @panel.stage
    def metrics(edge: int, direct: tuple[np.ndarray, float]) -> dict[str, Any]:
        return {"update_difference": np.abs(direct[0] - tables[edge]).max() / direct[0].max()}

    @panel.note
    def verdict(metrics: dict[str, Any], direct: tuple[np.ndarray, float]) -> str:
        slow_seconds = direct[1] * len(tables) * (len(database) / count) ** 2
        return (
            f"The tables differ by at most {metrics['update_difference']:.1e} of the largest. "
            f"The update took {fast_seconds:.2f} s for all {len(tables)} edges; at this edge's "
            f"rate the direct sums would take {slow_seconds:.1f} s."
        )

    return panel
