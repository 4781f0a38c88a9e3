"""Notebook 07: a hole to move, and a mask to paint."""

from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets as widgets
import numpy as np

import facetex as ft
from facetex.datasets.occluders import occluded
from facetex.datasets.portraits import Portrait
from facetex.evaluation.metrics import rms
from facetex.imaging.masks import around
from facetex.io.images import read_photo, write_image
from facetex.widgets import Brush, Click, Download, Panel, PhotoPicker, Picture, controls, paint
from facetex.widgets.canvas import painted
from facetex.widgets.choice import Choice
from facetex.widgets.lessons.trial import subject_panel


def hole_panel(database: ft.Database, blend: Callable, subject: Any) -> Panel:
    """A square hole: the paper method's head pasted into it, and blended in by ``blend``."""
    side = controls.slider("Hole, px", 56, 8, 72, 8)
    light = controls.slider("Light on the head", 0.85, 0.6, 1.2, 0.05)
    panel = subject_panel(database, subject, side=side, light=light, click=Click())

    @panel.stage
    def hole(truth: Portrait, frame: tuple, side: int, click: list) -> np.ndarray:
        corner = frame[1].start, frame[0].start
        x, y = np.add(click, corner) if click else truth.fit.points[database.model.eyes[0], :2]
        rows, columns = np.indices(truth.mask.shape)
        return (np.maximum(abs(rows - y), abs(columns - x)) < side / 2) & truth.mask

    @panel.tile_on("click")
    def given(truth: Portrait, frame: tuple, hole: np.ndarray) -> Picture:
        return Picture((truth.image * ~hole[..., None])[frame], "Click to move the hole")

    @panel.stage
    def unlit(truth: Portrait, others: ft.Database, hole: np.ndarray) -> tuple[np.ndarray, ...]:
        """Selecting patches."""
        face = ft.complete(truth.image, others, fit=truth.fit, mask=hole, method="paper")
        guide = paint.drawn(truth.fit, hole.shape, face.head.estimated(), truth.image)
        window = around(hole, 2)
        return (truth.image * ~hole[..., None])[window], guide[window], hole[window]

    panel.stage(lambda unlit, light: (unlit[0], light * unlit[1], unlit[2]), "parts")

    def filled(title: str, truth: Portrait, frame: tuple, hole: Any, fill: Any) -> Picture:
        image = truth.image.copy()
        image[hole] = fill[hole[around(hole, 2)]]
        note = f"{rms(image, truth.image, hole):.1f}% error in the hole"
        return Picture(image[frame], title, note)

    @panel.stage
    def blended(parts: tuple) -> np.ndarray:
        """Blending."""
        return blend(*parts)

    panel.stage(lambda parts: parts[1], "pasted")
    for title in ("Pasted", "Blended"):
        panel.tile(partial(filled, title), title, ("truth", "frame", "hole", title.lower()))
    panel.tile(lambda truth, frame: Picture(truth.image[frame], "Truth", "left out"), "sharp")
    return panel


def painting_panel(database: ft.Database, photo: Any, subject: Any) -> Panel:
    """Correct the found mask with a brush. The fit is the picker's, whatever is painted."""
    truth, brush = ft.portrait(database, subject), Brush(marks=False)
    image = read_photo(occluded(truth.image, truth.fit, "glasses", seed=1)[0], name=truth.subject)
    sample = Choice(image, database.without(truth.subject), base=truth.fit)
    picker = PhotoPicker(photo, database, samples=[sample])
    panel = picker.panel(
        automatic=controls.switch("Start from the found mask", True),
        erase=controls.choice("Paint to", False, {"replace": False, "keep": True}),
        radius=controls.slider("Brush, mm", 6, 1, 25),
        method=controls.choice("Method", "default", list(ft.ESTIMATORS)),
        strokes=brush,
    )
    panel.stage(lambda chosen: paint.close_up(chosen.fit, chosen.photo.shape), "frame")
    picker.stage.observe(lambda _: panel.set(strokes=[]), "png")  # They were for another photo.

    @panel.stage
    def found(chosen: Choice, method: str) -> ft.Face:
        """Looking for what covers the face."""
        return ft.complete(chosen.photo, chosen.database, fit=chosen.fit, method=method)

    @panel.stage
    def mask(found: Any, frame: tuple, automatic: bool, strokes: list) -> np.ndarray:
        whole = found.mask & automatic
        whole[frame] = painted(strokes, whole.shape, whole)[frame]
        return whole

    @panel.tile_on("strokes")
    def canvas(chosen: Any, frame: tuple, mask: np.ndarray, erase: bool, radius: int) -> Picture:
        brush.origin, brush.erase = (int(frame[1].start), int(frame[0].start)), erase
        brush.radius = radius / 10 * chosen.fit.camera.scale
        image = paint.tinted(ft.read_image(chosen.photo.samples[frame]), mask[frame], paint.BLUE)
        return Picture(image, "Paint here", "blue is replaced")

    @panel.stage
    def face(chosen: Choice, found: ft.Face, mask: np.ndarray, method: str) -> ft.Face:
        """Filling the mask."""
        if (mask == found.mask).all():
            return found
        return ft.complete(chosen.photo, chosen.database, fit=chosen.fit, method=method, mask=mask)

    panel.tile(lambda face, frame: Picture(face.image[frame], "Result"), "result")
    for label, kept in (("Undo", -1), ("Clear the strokes", 0)):
        panel.actions.append(button := widgets.Button(description=label))
        button.on_click(lambda _, kept=kept: panel.set(strokes=brush.value[:kept]))
    Download(panel, "Download the picture", "clean.png", lambda path: panel["face"].save(path))
    Download(panel, "Download the mask", "mask.png", lambda path: write_image(path, panel["mask"]))
    return panel
