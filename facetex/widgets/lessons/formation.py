"""Notebook 03: how a textured head becomes a few pixels (section 4.1)."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.imaging import lighting
from facetex.imaging.camera import Camera, rotation_matrix
from facetex.imaging.formation import Observation
from facetex.imaging.raster import Raster
from facetex.imaging.resample import degrade
from facetex.widgets import Click, Head, Panel, Picture, controls, paint
from facetex.widgets.paint import GOLD, GREEN, GREY, ORANGE
from facetex.widgets.pictures import colour

SHAPE = 384, 320
CENTRE = np.array(SHAPE[::-1]) / 2
WALL = "#7fb2d9"
"""The backdrop is unlike any skin, so that it is plain where it leaks into a texture."""


@dataclass(frozen=True, eq=False)
class Scene:
    """A subject's stored shape, turned by ``yaw`` in a frame of `SHAPE`."""

    shaped: Fit
    yaw: float

    @cached_property
    def fit(self) -> Fit:
        """The exact fit on the sharp image."""
        turn = rotation_matrix(self.yaw)
        camera = Camera(FACE_WIDTH / self.shaped.model.width, np.zeros(2), turn)
        centre = camera.project(np.array([[0.0, -0.5, 4.0]]))[0, :2]
        return replace(self.shaped, camera=camera.cropped(*(centre - CENTRE)))

    @cached_property
    def raster(self) -> Raster:
        """The head on the sharp grid, in terms of samples."""
        return self.fit.raster(SHAPE).finer(self.fit.model.mesh)

    def image(self, texture: np.ndarray) -> np.ndarray:
        """The sharp picture of a texture."""
        return np.where(self.raster.mask[..., None], self.raster.paint(texture), colour(WALL))

    def view(self, image: np.ndarray, factor: float, noise: float = 0) -> View:
        """That picture as a poor camera records it."""
        small = degrade(image, factor, noise=noise)
        return View(small, self.fit.scaled(1 / factor), np.ones(small.shape[:2], bool))


def lamp_shading(fit: Fit) -> np.ndarray:
    """Per vertex, the light from a lamp on the left, with its shadows."""
    toward, mesh = rotation_matrix(-55, 15)[:, 2], replace(fit.model.mesh, vertices=fit.vertices)
    facing = (fit.normals @ toward.astype(np.float32)).clip(0)
    return facing * lighting.lamp_visibility(mesh, fit.normals, toward)


def lamp_lit(colours: np.ndarray, shading: np.ndarray, share: float) -> np.ndarray:
    """sRGB colours when a lamp that gives this ``shading`` replaces a share of the even light."""
    return (colours * (1 - share + 1.25 * share * shading) ** np.float32(1 / 2.2)).clip(0, 1)


def formation_panel(
    database: Database,
    form: Callable,
    subject: str | int | None,
    yaw: float,
    factor: float,
    noise: float,
    lamp: float,
) -> Panel:
    """A scene, its few pixels, the vertices in a clicked one, and the image that ``form`` makes."""
    mesh, count = database.model.mesh, len(database.model.mirror)
    panel = scene_panel(
        database,
        subject,
        yaw,
        factor,
        columns=4,
        noise=controls.slider("Noise", noise, 0, 40),
        lamp=controls.slider("Lamp", lamp, 0, 0.95, 0.05),
        click=Click(),
    )
    panel.stage(lambda shaped: mesh.to_samples(lamp_shading(shaped))[:, None], "shading")
    panel.stage(lambda texture, shading, lamp: lamp_lit(texture, shading, lamp), "lit")
    panel.stage(lambda scene, lit: scene.image(lit), "sharp")
    panel.stage(lambda scene, sharp, factor, noise: scene.view(sharp, factor, noise), "view")
    panel.stage(lambda view: view.pooled.without_border(), "inner")
    panel.stage(lambda scene: scene.fit.raster(SHAPE).matrix(count).sum(axis=0), "areas")
    panel.tile(lambda sharp: Picture(sharp, "The scene", "a texture on a posed head"), "posed")

    @panel.stage
    def pixel(click: list[int], factor: float, view: View) -> np.ndarray:
        middle = np.array(click or CENTRE) // factor
        return np.minimum(middle, np.subtract(view.usable.shape[::-1], 1)).astype(int)

    @panel.tile_on("click")
    def pixels(view: View, pixel: np.ndarray, factor: float) -> Picture:
        image = paint.outlined(paint.blocks(view.image, factor), pixel * factor, factor)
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
        head = Head(mesh, paint.tinted(lit[:count], inside, GOLD, 0.85), view.fit.vertices, 0)
        return Picture(head, "The vertices in that pixel", f"{inside.sum():,}; drag to turn")

    return panel


def visibility_panel(
    database: Database, subject: str | int | None = None, yaw: float = 25, factor: float = 16
) -> Panel:
    """Which pixels and vertices count, and what the outline's pixels would do to a texture."""
    mesh, count = database.model.mesh, len(database.model.mirror)
    exclude = controls.switch("Exclude the border", True)
    panel = scene_panel(database, subject, yaw, factor, exclude=exclude)
    panel.stage(lambda scene, texture, factor: scene.view(scene.image(texture), factor), "view")
    panel.stage(lambda view: view.pooled.without_border(), "inner")

    @panel.tile
    def pixels(view: View, inner: Observation, factor: float) -> Picture:
        image = view.image.copy()
        for seen, ink in ((view.pooled, ORANGE), (inner, GREEN)):
            image[seen.pixels[:, 1], seen.pixels[:, 0]] = 0.5 * (seen.colours + colour(ink))
        note = f"{len(inner.pixels)} inner (green), {(view.pooled.coverage < 0.999).sum()} border"
        return Picture(paint.blocks(image, factor), "Pixels", note)

    @panel.tile
    def vertices(view: View, inner: Observation, shaped: Fit) -> Picture:
        touched, used = (one.shares(count).sum(axis=0) > 0 for one in (view.pooled, inner))
        colours = paint.tinted(paint.tinted(paint.CLAY, touched & ~used, ORANGE), used, GREEN)
        head = Head(mesh, paint.shaded(shaped.normals, colours), shaped.vertices, 0)
        return Picture(head, "Vertices", f"{used.mean():.0%} observed; grey is hidden")

    @panel.tile
    def sampled(view: View, inner: Observation, exclude: bool, shaped: Fit) -> Picture:
        shares = (seen := inner if exclude else view.pooled).shares(count)
        colours = paint.tinted(shares.T @ seen.colours, shares.sum(axis=0) == 0, GREY, 1)
        note = "each vertex takes its pixel's colour"
        return Picture(Head(mesh, colours, shaped.vertices, 0), "The observed texture", note)

    return panel


def scene_panel(database: Database, subject: Any, yaw: float, factor: float, **more: Any) -> Panel:
    """A panel with a subject's ``texture``, ``shaped`` head and ``scene``."""
    menu, turn = controls.subject_menu(database, subject), controls.slider("Yaw", yaw, -90, 90, 5)
    panel = Panel(subject=menu, yaw=turn, factor=controls.factor_slider(factor), **more)
    panel.stage(lambda subject: database.examples.texture(database.label(subject)), "texture")
    panel.stage(lambda subject: next(iter(database.fits(subject).values())), "stored")
    panel.stage(
        lambda stored: Fit.of(stored.model, stored.camera, stored.identity, stored.expression),
        "shaped",
    )
    panel.stage(Scene, "scene")
    return panel
