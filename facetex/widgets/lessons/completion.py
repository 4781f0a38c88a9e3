"""Notebook 07: a hole to move, and a mask to paint."""

from collections.abc import Callable
from typing import Any

import ipywidgets as widgets
import numpy as np

from facetex.database.database import Database
from facetex.datasets.occluders import occluded
from facetex.datasets.portraits import Portrait, portrait
from facetex.evaluation.metrics import rms
from facetex.imaging.masks import around
from facetex.inference.estimators import ESTIMATORS
from facetex.io.files import PathLike
from facetex.io.images import read_photo, write_image
from facetex.tasks.complete import complete
from facetex.tasks.result import Face
from facetex.widgets import (
    Brush,
    Click,
    Download,
    Panel,
    PhotoPicker,
    Picture,
    controls,
    paint,
    painted,
)
from facetex.widgets.choice import Choice


def hole_panel(database: Database, blend: Callable, subject: Any) -> Panel:
    """A square hole: the paper method's head pasted into it, and blended in by ``blend``."""
    panel = subject_panel(
        database,
        subject,
        side=controls.slider("Hole, px", 56, 8, 72, 8),
        light=controls.slider("Light on the head", 0.85, 0.6, 1.2, 0.05),
        click=Click(),
    )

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
    def unlit(truth: Portrait, others: Database, hole: np.ndarray) -> tuple[np.ndarray, ...]:
        """Selecting patches."""
        face = complete(truth.image, others, fit=truth.fit, mask=hole, method="paper")
        guide = paint.drawn(truth.fit, hole.shape, face.head.estimated(), truth.image)
        return tuple(
            part[around(hole, 2)] for part in (truth.image * ~hole[..., None], guide, hole)
        )

    panel.stage(lambda unlit, light: (unlit[0], light * unlit[1], unlit[2]), "parts")

    @panel.tile
    def filled(truth: Portrait, frame: tuple, hole: np.ndarray, parts: tuple) -> list[Picture]:
        pictures = []
        for title, fill in (("Pasted", parts[1]), ("Blended", blend(*parts))):
            image = truth.image.copy()
            image[hole] = fill[parts[2]]
            note = f"{rms(image, truth.image, hole):.1f}% error in the hole"
            pictures.append(Picture(image[frame], title, note))
        return [*pictures, Picture(truth.image[frame], "Truth", "left out")]

    return panel


def painting_panel(database: Database, photo: PathLike | None = None, subject: Any = None) -> Panel:
    """Correct the found mask with a brush. The fit is the picker's, whatever is painted."""
    truth, brush = portrait(database, _shaven(database, subject)), Brush(marks=False)
    image = read_photo(occluded(truth.image, truth.fit, "glasses", seed=1)[0], name=truth.subject)
    sample = Choice(image, database.without(truth.subject), base=truth.fit)
    panel = PhotoPicker(photo, database, samples=[sample]).panel(
        automatic=controls.switch("Start from the found mask", True),
        erase=controls.choice("Paint to", False, {"replace": False, "keep": True}),
        radius=controls.slider("Brush, mm", 6, 1, 25),
        method=controls.choice("Method", "default", list(ESTIMATORS)),
        strokes=brush,
    )
    panel.stage(lambda chosen: paint.close_up(chosen.fit, chosen.photo.shape), "frame")
    painted_on = None

    @panel.stage
    def found(chosen: Choice, method: str) -> Face:
        """Looking for what covers the face."""
        nonlocal painted_on
        if painted_on not in (None, chosen.photo):
            panel.set(strokes=[])
        painted_on = chosen.photo
        return complete(chosen.photo, chosen.database, fit=chosen.fit, method=method)

    @panel.stage
    def mask(found: Any, frame: tuple, automatic: bool, strokes: list) -> np.ndarray:
        whole = found.mask & automatic
        whole[frame] = painted(strokes, whole.shape, whole)[frame]
        return whole

    @panel.tile_on("strokes")
    def canvas(chosen: Any, frame: tuple, mask: np.ndarray, erase: bool, radius: int) -> Picture:
        (top, bottom), (left, right) = (
            part.indices(size)[:2] for part, size in zip(frame, mask.shape, strict=True)
        )
        brush.origin, brush.erase = (left, top), erase
        brush.radius = radius / 10 * chosen.fit.camera.scale
        image = paint.tinted(
            chosen.photo.region(left, top, right, bottom), mask[frame], paint.BLUE, 0.5
        )
        return Picture(image, "Paint here", "blue is replaced")

    @panel.stage
    def face(chosen: Choice, found: Face, mask: np.ndarray, method: str) -> Face:
        """Filling the mask."""
        if (mask == found.mask).all():
            return found
        return complete(chosen.photo, chosen.database, fit=chosen.fit, method=method, mask=mask)

    panel.tile(lambda face, frame: Picture(face.image[frame], "Result"), "result")
    for label, kept in (("Undo", -1), ("Clear the strokes", 0)):
        panel.actions.append(button := widgets.Button(description=label))
        button.on_click(lambda _, kept=kept: panel.set(strokes=brush.value[:kept]))
    Download(panel, "Download the picture", "clean.png", lambda path: panel["face"].save(path))
    Download(panel, "Download the mask", "mask.png", lambda path: write_image(path, panel["mask"]))
    return panel


def subject_panel(database: Database, subject: Any, **more: Any) -> Panel:
    """A panel with a subject's portrait as ``truth``, its ``frame``, and the ``others``."""
    menu = controls.subject_menu(database, _shaven(database, subject))
    panel = Panel(columns=4, subject=menu, **more)
    panel.stage(lambda subject: portrait(database, subject), "truth")
    panel.stage(lambda subject: database.without(subject), "others")
    panel.stage(lambda truth: paint.close_up(truth.fit, truth.image.shape), "frame")
    return panel


def _shaven(database: Database, subject: str | int | None) -> str:
    """The subject's name; by default one with no beard."""
    return controls.subject_name(database.clean_shaven() if subject is None else database, subject)
