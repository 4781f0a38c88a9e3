"""Notebook 03: how a textured head becomes a few pixels (section 4.1)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

import facetex as ft
from facetex.datasets.portraits import FACE_WIDTH
from facetex.head.view import View
from facetex.imaging import lighting
from facetex.imaging.camera import Camera, rotation_matrix
from facetex.imaging.formation import Observation
from facetex.widgets import Click, Panel, Picture, controls, paint
from facetex.widgets.lessons.trial import subject_panel
from facetex.widgets.paint import GOLD, GREEN, GREY, ORANGE, colour

SHAPE = 384, 320
CENTRE = np.array(SHAPE[::-1]) / 2
WALL = "#7fb2d9"
"""The backdrop is unlike any skin, so that it is plain where it leaks into a texture."""


def photographed(fit: ft.Fit, texture: np.ndarray) -> np.ndarray:
    """The sharp picture of a texture on a head, before the wall."""
    return paint.drawn(fit, SHAPE, texture, colour(WALL))


def lamp_shading(fit: ft.Fit) -> np.ndarray:
    """Per vertex, the light from a lamp on the left, with its shadows; 1 is the even light."""
    toward, mesh = rotation_matrix(-55, 15)[:, 2], replace(fit.model.mesh, vertices=fit.vertices)
    facing = (fit.normals @ toward.astype(np.float32)).clip(0)
    return 1.25 * facing * lighting.lamp_visibility(mesh, fit.normals, toward)


def lamp_lit(colours: np.ndarray, shading: np.ndarray, share: float) -> np.ndarray:
    """sRGB colours when a lamp that gives this ``shading`` replaces a share of the even light."""
    return (colours * (1 - share + share * shading) ** np.float32(1 / 2.2)).clip(0, 1)


def formation_panel(
    database: ft.Database, form: Callable, subject: Any, yaw: float, factor: float, **camera: float
) -> Panel:
    """A scene, its few pixels, the vertices in a clicked one, and the image that ``form`` makes."""
    noise = controls.slider("Noise", camera["noise"], 0, 40)
    lamp, count = controls.slider("Lamp", camera["lamp"], 0, 0.95, 0.05), len(database.model.mirror)
    panel = scene_panel(database, subject, yaw, factor, 4, noise=noise, lamp=lamp, click=Click())
    panel.stage(lambda fit: fit.raster(SHAPE).matrix(count).sum(axis=0), "areas")
    panel.tile(lambda sharp: Picture(sharp, "The scene", "a texture on a posed head"), "posed")

    @panel.stage
    def pixel(click: list[int], factor: float, view: View) -> np.ndarray:
        middle = np.array(click or CENTRE) // factor
        return np.minimum(middle, np.subtract(view.usable.shape[::-1], 1)).astype(int)

    @panel.tile_on("click")
    def pixels(view: View, pixel: np.ndarray, factor: float) -> Picture:
        box, image = np.r_[pixel, 1, 1] * factor, paint.blocks(view.image, factor)
        cv2.rectangle(image, box.astype(int).tolist(), colour(GOLD).tolist(), 2)
        return Picture(image, "The photo (click a pixel)", f"a face {view.fit.width:.3g} px wide")

    @panel.stage
    def formed(view: View, lit: np.ndarray, areas: np.ndarray) -> np.ndarray:
        points, shape = view.fit.points[:, :2], view.usable.shape
        seen = (areas > 0) & ((points > -0.5) & (points + 0.5 < shape[::-1])).all(axis=1)
        return form(points[seen], lit[:count][seen], areas[seen], shape)

    @panel.stage
    def metrics(inner: Observation, formed: np.ndarray) -> dict[str, Any]:
        gap = formed[inner.pixels[:, 1], inner.pixels[:, 0]] - inner.colours
        return {"inner_pixels": len(gap), "formation_rms": 100 * np.sqrt((gap**2).mean())}

    @panel.tile
    def predicted(formed: np.ndarray, factor: float, metrics: dict) -> Picture:
        note = f"{metrics['formation_rms']:.2f}% from the photo's inner pixels"
        return Picture(paint.blocks(formed.astype("f4"), factor), "By eq. 8", note)

    @panel.tile
    def footprint(view: View, pixel: np.ndarray, lit: np.ndarray, areas: Any) -> Picture:
        inside = (np.rint(view.fit.points[:, :2]) == pixel).all(axis=1) & (areas > 0)
        head = paint.head(view.fit, paint.tinted(lit[:count], inside, GOLD, 0.85), 0)
        return Picture(head, "The vertices in that pixel", f"{inside.sum():,}; drag to turn")

    return panel


def visibility_panel(database: ft.Database, subject: Any, yaw: float, factor: float) -> Panel:
    """Which pixels and vertices count, and what the outline's pixels would do to a texture."""
    exclude, count = controls.switch("Exclude the border", True), len(database.model.mirror)
    panel = scene_panel(database, subject, yaw, factor, exclude=exclude)

    @panel.tile
    def pixels(view: View, inner: Observation, factor: float) -> Picture:
        image = view.image.copy()
        for seen, ink in ((view.pooled, ORANGE), (inner, GREEN)):
            image[seen.pixels[:, 1], seen.pixels[:, 0]] = 0.5 * (seen.colours + colour(ink))
        note = f"{len(inner.pixels)} inner (green), {(view.pooled.coverage < 0.999).sum()} border"
        return Picture(paint.blocks(image, factor), "Pixels", note)

    @panel.tile
    def vertices(view: View, inner: Observation, shaped: ft.Fit) -> Picture:
        touched, used = (one.shares(count).sum(axis=0) > 0 for one in (view.pooled, inner))
        colours = paint.tinted(paint.tinted(paint.CLAY, touched & ~used, ORANGE), used, GREEN)
        head = paint.head(shaped, paint.shaded(shaped.normals, colours), 0)
        return Picture(head, "Vertices", f"{used.mean():.0%} observed; grey is hidden")

    @panel.tile
    def sampled(view: View, inner: Observation, exclude: bool, shaped: ft.Fit) -> Picture:
        shares = (seen := inner if exclude else view.pooled).shares(count)
        colours = paint.tinted(shares.T @ seen.colours, shares.sum(axis=0) == 0, GREY, 1)
        note = "each vertex takes its pixel's colour"
        return Picture(paint.head(shaped, colours, 0), "The observed texture", note)

    return panel


def scene_panel(
    database: ft.Database, subject: Any, yaw: float, factor: float, columns: int = 3, **more: Any
) -> Panel:
    """A panel with a subject's head, posed as ``fit``, its ``sharp`` picture, the poor camera's
    ``view`` of it, and that view's ``inner`` pixels. ``more`` may hold a lamp and noise."""
    turn, model = controls.slider("Yaw", yaw, -90, 90, 5), database.model
    more = {"yaw": turn, "factor": controls.factor_slider(factor)} | more
    panel = subject_panel(database, subject, columns, **more)
    for name in {"lamp", "noise"} - more.keys():
        panel.stage(lambda: 0, name)

    @panel.stage
    def shaped(subject: str) -> ft.Fit:
        stored = next(iter(database.fits(subject).values()))
        return ft.Fit.of(model, stored.camera, stored.identity, stored.expression)

    @panel.stage
    def fit(shaped: ft.Fit, yaw: float) -> ft.Fit:
        camera = Camera(FACE_WIDTH / model.width, np.zeros(2), rotation_matrix(yaw))
        centre = camera.project(np.array([[0.0, -0.5, 4.0]]))[0, :2]
        return shaped.seen_by(camera.cropped(*(centre - CENTRE)))

    panel.stage(lambda subject: database.examples.texture(database.label(subject)), "texture")
    panel.stage(lambda shaped: model.mesh.to_samples(lamp_shading(shaped))[:, None], "shading")
    panel.stage(lambda texture, shading, lamp: lamp_lit(texture, shading, lamp), "lit")
    panel.stage(lambda fit, lit: photographed(fit, lit), "sharp")

    @panel.stage
    def view(sharp: np.ndarray, fit: ft.Fit, factor: float, noise: float) -> View:
        small = ft.degrade(sharp, factor, noise=noise)
        return View(small, fit.scaled(1 / factor), np.ones(small.shape[:2], bool))

    panel.stage(lambda view: view.pooled.without_border(), "inner")
    return panel
