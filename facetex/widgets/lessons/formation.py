"""Notebook 03: how a textured head becomes a few pixels, and the way back (section 4.1)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH
from facetex.head.fit import Fit
from facetex.head.view import View
from facetex.imaging import lighting
from facetex.imaging.camera import Camera, rotation_matrix
from facetex.imaging.formation import Observation, back_project
from facetex.imaging.raster import Raster
from facetex.imaging.resample import degrade
from facetex.inference.selection import select_patches
from facetex.widgets import controls, paint
from facetex.widgets.canvas import Click
from facetex.widgets.paint import GOLD, GREEN, GREY, ORANGE
from facetex.widgets.panel import Panel
from facetex.widgets.pictures import Head, Picture, colour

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


def subject_shape(database: Database, subject: str) -> Fit:
    """A subject's shape, without the residual that belongs to one camera."""
    fit = next(iter(database.fits(subject).values()))
    return Fit.of(fit.model, fit.camera, fit.identity, fit.expression)


def lamp_shading(fit: Fit, angle: float) -> np.ndarray:
    """Per vertex, the light from a lamp at this angle, with its shadows."""
    toward, mesh = rotation_matrix(angle, 15)[:, 2], replace(fit.model.mesh, vertices=fit.vertices)
    facing = (fit.normals @ toward.astype(np.float32)).clip(0)
    return facing * lighting.lamp_visibility(mesh, fit.normals, toward)


def lamp_light(shading: np.ndarray, strength: float) -> np.ndarray:
    """Per vertex, the factor on sRGB colours when a lamp replaces this share of the even light."""
    return (1 - strength + 1.25 * strength * shading) ** np.float32(1 / 2.2)


def formation_panel(
    database: Database,
    subject: str | int | None = None,
    yaw: float = 25,
    factor: float = 16,
    noise: float = 0,
    lamp: float = 0.3,
) -> Panel:
    """A scene, its few pixels, and the vertices that fall in a clicked one."""
    mesh = database.model.mesh
    panel = _scene_panel(
        database,
        subject,
        yaw,
        factor,
        noise=controls.slider("Noise", noise, 0, 40),
        lamp=controls.slider("Lamp", lamp, 0, 0.95, 0.05),
        angle=controls.slider("Lamp angle", -50, -90, 90, 5),
        click=Click(),
    )

    panel.stage(lambda shaped, angle: lamp_shading(shaped, angle), "shading")

    @panel.stage
    def lit(texture: np.ndarray, shading: np.ndarray, lamp: float) -> np.ndarray:
        return (texture * mesh.to_samples(lamp_light(shading, lamp))[:, None]).clip(0, 1)

    panel.stage(lambda scene, lit: scene.image(lit), "sharp")
    panel.stage(lambda scene, sharp, factor, noise: scene.view(sharp, factor, noise), "view")
    panel.tile(lambda sharp: Picture(sharp, "The scene", "a texture on a posed head"), "posed")

    @panel.stage
    def pixel(click: list[int], factor: float, view: View) -> tuple[int, int]:
        x, y = np.minimum(np.array(click or CENTRE) // factor + 1, view.image.shape[1::-1]) - 1
        return int(x), int(y)

    @panel.stage
    def row(view: View, pixel: tuple[int, int]) -> Observation:
        return view.pooled.where((view.pooled.pixels == pixel).all(axis=1))

    @panel.tile_on("click")
    def pixels(view: View, pixel: tuple[int, int], factor: float) -> Picture:
        image = paint.outlined(paint.blocks(view.image, factor), np.multiply(pixel, factor), factor)
        return Picture(image, "The image (click a pixel)", f"a face {view.fit.width:.3g} px wide")

    @panel.tile
    def footprint(row: Observation, lit: np.ndarray, shaped: Fit) -> Picture:
        inside = row.operator.sum(axis=0)[: len(mesh.vertices)] > 0
        head = Head(mesh, paint.tinted(lit[: len(inside)], inside, GOLD, 0.85), shaped.vertices, 0)
        return Picture(
            head, "The vertices in that pixel", f"{inside.sum():,} of them; drag to turn"
        )

    @panel.note
    def check(row: Observation, lit: np.ndarray) -> str:
        if not len(row.colours):
            return "No vertex falls in this pixel: it shows the backdrop."
        seen, mean = (
            ", ".join(f"{255 * level:.0f}" for level in colours[0])
            for colours in (row.colours, row.operator @ lit)
        )
        border = " It lies on the outline, so the backdrop is mixed in." * bool(row.coverage[0] < 1)
        return f"The pixel is ({seen}), and the mean of its vertices is ({mean}).{border}"

    @panel.stage
    def metrics(view: View, lit: np.ndarray) -> dict[str, Any]:
        inner = view.pooled.without_border()
        gap = inner.operator @ lit - inner.colours
        return {"inner_pixels": len(gap), "formation_rms": 100 * np.sqrt((gap**2).mean())}

    return panel


def visibility_panel(
    database: Database, subject: str | int | None = None, yaw: float = 25, factor: float = 16
) -> Panel:
    """Which pixels and vertices count, and what the outline's pixels would do to a texture."""
    mesh, count = database.model.mesh, len(database.model.mirror)
    exclude = controls.switch("Exclude the border", True)
    panel = _scene_panel(database, subject, yaw, factor, exclude=exclude)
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


def back_projection_panel(
    database: Database, subject: str | int | None = None, factor: float = 16
) -> Panel:
    """Look for a face that is in the database, by back-projection and by image formation."""
    patches = database.patches
    panel = _scene_panel(database, subject, None, factor, columns=3, size=270)
    panel.stage(lambda scene, texture: scene.image(texture), "sharp")
    panel.stage(lambda scene, sharp, factor: scene.view(sharp, factor), "view")

    @panel.stage
    def models(view: View) -> dict[str, Observation]:
        pooled, points = view.pooled.without_border(), view.fit.points
        seen = np.flatnonzero(pooled.operator.sum(axis=0)[: len(points)])[::4]
        flat = replace(view.fit.raster(view.usable.shape), nearness=0 * view.image[..., 0])
        colours = back_project(view.image, view.usable, points[seen], flat)[0]
        operator = sparse.eye_array(pooled.operator.shape[1], format="csr", dtype="f4")[seen]
        direct = Observation(colours, operator, points[seen, :2], np.ones(len(seen), "f4"))
        return {"Back-projection": direct, "Image formation": pooled}

    @panel.stage
    def outcomes(models: dict[str, Observation], subject: str, texture: np.ndarray) -> list[Any]:
        """Finding the nearest example of each patch."""
        results = []
        for name, seen in models.items():
            chosen = select_patches([seen], database, normalised=False, iterations=0, candidates=1)
            covered = patches.members @ (seen.operator.sum(axis=0)[: len(patches.owner)] > 0)
            judged = covered > 0.5 * np.median(covered[covered > 0])
            right = (chosen.labels() == database.label(subject))[judged].mean()
            error = 100 * np.sqrt(((seen.operator @ texture - seen.colours) ** 2).mean())
            results.append((name, chosen.texture(), right, error))
        return results

    panel.tile(lambda sharp: Picture(sharp, "The truth", "which is in the database"), "truth")

    @panel.tile
    def found(scene: Scene, outcomes: list[Any]) -> list[Picture]:
        return [
            Picture(scene.image(texture), name, f"finds it in {right:.0%} of the seen patches")
            for name, texture, right, _ in outcomes
        ]

    @panel.note
    def residuals(outcomes: list[Any]) -> str:
        direct, formed = (error for *_, error in outcomes)
        return (
            f"The true texture misses the observed colours by {direct:.2f}% under back-projection, "
            f"and by {formed:.2f}% under image formation."
        )

    @panel.stage
    def metrics(outcomes: list[Any]) -> dict[str, Any]:
        return {"found_by_back_projection": outcomes[0][2], "found_by_formation": outcomes[1][2]}

    return panel


def _scene_panel(
    database: Database, subject: str | int | None, yaw: float | None, factor: float, **more: Any
) -> Panel:
    """A panel with a subject's ``texture``, ``shaped`` head and ``scene``; frontal if no yaw."""
    turn = {} if yaw is None else {"yaw": controls.slider("Yaw", yaw, -90, 90, 5)}
    menu = controls.subject_menu(database, subject)
    panel = Panel(subject=menu, **turn, factor=controls.factor_slider(factor), **more)
    panel.stage(lambda subject: database.examples.texture(database.label(subject)), "texture")
    panel.stage(lambda subject: subject_shape(database, subject), "shaped")
    panel.stage(lambda shaped, yaw=0: Scene(shaped, yaw), "scene", ("shaped", *turn))
    return panel
