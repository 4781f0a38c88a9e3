"""Notebook 11: the examples' face and the network's, where each is wrong, and the two weighed."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import facetex as ft
from facetex.datasets.portraits import FACE_WIDTH, Portrait
from facetex.fitting.people import fit_people
from facetex.imaging.resample import blurred
from facetex.io.images import read_photo
from facetex.rendering.blend import estimate_share, misplacement
from facetex.rendering.compose import drawn
from facetex.rendering.layers import network_layer
from facetex.rendering.uncertainty import CLOSE
from facetex.widgets import Panel, Picture, controls, paint
from facetex.widgets.lessons.trial import PORTRAITS, Trial, public_portrait

WIDTHS = (12, 16, 24, 48)


def confidence_panel(database: ft.Database, confidence: Callable, photo: Any, width: int) -> Panel:
    """The network's sigma, its error, and the map that ``confidence`` makes of the first."""
    panel = photo_panel(database, photo, width)

    @panel.tile
    def pictures(trial: Trial, layer: Any, network: np.ndarray) -> list[Picture]:
        sigma = _placed(trial, layer, layer.sigma)[..., 0].clip(1e-3)
        chance, right = confidence(sigma), np.abs(network - trial.truth.image) <= CLOSE
        note = f"{chance[trial.mask].mean():.0%} expected right; {right[trial.mask].mean():.0%} are"
        shown = paint.heat_map((chance * trial.mask)[trial.frame], 1, "viridis")
        return [
            trial.picture(network, "The network's picture"),
            trial.error_map(sigma, "The error it expects, σ"),
            trial.picture(network, "The error it makes", "error"),
            Picture(shown, "Confidence", note),
        ]

    return panel


def weighing_panel(database: ft.Database, weigh: Callable, photo: str | None, width: int) -> Panel:
    """The picture that ``weigh`` makes of the two, beside where each one was nearer."""
    panel = photo_panel(database, photo, width)

    @panel.stage
    def parts(face: ft.Face, layer: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        view, estimate = face.views[0], face.head.estimate
        examples, opacity = drawn(view, estimate.mean_texture(), layer.zoom)
        share = estimate_share(layer, view, estimate, opacity).clip(1e-6)[..., None]
        examples = blurred(examples, misplacement(layer, view))
        return layer.colours, examples, 1 / share - 1, layer.zoom * view.pixel

    @panel.tile
    def pictures(trial: Trial, layer: Any, network: np.ndarray, parts: tuple) -> list[Picture]:
        share = _placed(trial, layer, 1 / (1 + parts[2]))[..., 0]
        errors = [
            blurred(np.square(image - trial.truth.image).sum(axis=2), trial.factor / 3) + 1e-9
            for image in (network, _placed(trial, layer, parts[1]))
        ]
        nearer = np.where(trial.mask, errors[0] / sum(errors), 0.5)[trial.frame]
        return [
            Picture(paint.heat_map(nearer, 1, "coolwarm", "network", "examples"), "The nearer one"),
            Picture(paint.heat_map((share * trial.mask)[trial.frame], 1), "The examples' share"),
            trial.picture(network, "The network alone"),
            trial.picture(_placed(trial, layer, weigh(*parts)), "The two, weighed"),
        ]

    return panel


def photo_panel(database: Any, photo: Any, width: int, columns: int = 5, **more: Any) -> Panel:
    """A panel with a ``trial``, the default method's ``face``, and the ``network``'s picture."""
    subjects = [f"Subject {name}" for name in database.subjects[1:6:2]]
    name = controls.choice("Photo", photo or PORTRAITS[0], [*PORTRAITS, *subjects])
    size = controls.steps("Face width, px", width, WIDTHS)
    panel = Panel(columns=columns, name=name, width=size, **more)

    @panel.stage
    def sharp(name: str) -> Trial:
        """Fitting the head."""
        if name not in PORTRAITS:
            return Trial.of(database, name.removeprefix("Subject "), 1)
        image, box = public_portrait(name)
        fit = fit_people([read_photo(image)], database, box=box)[0][0]
        return Trial(Portrait(name, image, fit), database, 1, width=FACE_WIDTH / 2)

    panel.stage(lambda sharp, width: replace(sharp, factor=round(sharp.width / width)), "trial")
    panel.tile(lambda trial: trial.given()[1], "given")

    @panel.stage
    def face(trial: Trial) -> ft.Face:
        """Running the network and the regression."""
        return trial.solved(detail=0)

    @panel.stage
    def layer(trial: Trial, face: Any) -> Any:
        view = face.views[0]
        return network_layer(face.photos[0], view.restoration, view.box, int(trial.factor))

    panel.stage(lambda trial, layer: trial.under(layer), "network")
    return panel


def _placed(trial: Trial, layer: Any, colours: np.ndarray) -> np.ndarray:
    """Colours or grey levels on the layer's crop, in the whole picture."""
    return trial.under(replace(layer, colours=np.float32(np.atleast_3d(colours) * np.ones(3))))
