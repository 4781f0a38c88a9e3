"""Notebook 08: a face from several frames, and one head from several views (Fig. 4)."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH
from facetex.evaluation.frames import burst
from facetex.evaluation.metrics import rms
from facetex.evaluation.views import CASTS, Sitting, uncast
from facetex.io.files import PathLike
from facetex.rendering.export import uv_texture
from facetex.tasks.reconstruct import reconstruct
from facetex.tasks.result import Face
from facetex.tasks.super_resolve import super_resolve
from facetex.widgets import controls, paint
from facetex.widgets.choice import Choice, joint_keywords
from facetex.widgets.files import Download
from facetex.widgets.lessons.database import portraits_of, sample_views
from facetex.widgets.lessons.trial import PORTRAITS, public_portrait
from facetex.widgets.panel import Panel
from facetex.widgets.picker import PhotoPicker
from facetex.widgets.pictures import Head, Picture

YAW, SCALE = -40, 8
COUNTS = (1, 2, 4, 8, 16)


def frames_panel(database: Database, combine: Callable, frames: int) -> Panel:
    """A real face 12 px wide from more and more frames: by ``combine``, and by the package."""
    panel = Panel(
        columns=4,
        size=250,
        name=controls.choice("Photo", PORTRAITS[0], PORTRAITS),
        count=controls.steps("Frames", frames, COUNTS, high=64),
        noise=controls.steps("Noise", 0, (0, 2, 5, 10)),
    )
    panel.stage(public_portrait, "truth")
    panel.stage(lambda truth, count, noise: burst(truth[0], count, SCALE, noise=noise), "frames")

    def scored(image: np.ndarray, truth: tuple, title: str) -> Picture:
        (left, top, width, height), face = truth[1].astype(int), np.zeros(image.shape[:2], bool)
        face[top : top + height, left : left + width] = True
        return Picture(image, title, f"{rms(image, truth[0], face):.2f}% error on the face")

    @panel.tile
    def given(frames: list[np.ndarray]) -> Picture:
        return Picture(frames[-1], f"Frame {len(frames)}", "a face 12 px wide")

    panel.tile(lambda frames, truth: scored(combine(frames, SCALE), truth, "No prior"), "plain")

    @cache
    def solved(name: str, count: int, noise: float) -> np.ndarray:
        boxes = [panel["truth"][1] / SCALE] * count
        return super_resolve(panel["frames"], database, scale=SCALE, box=boxes, detail=0).image

    @panel.tile
    def fused(truth: tuple, name: str, count: int, noise: float) -> Picture:
        """Registering the frames, and solving."""
        return scored(solved(name, count, noise), truth, f"facetex, from {count}")

    panel.tile(lambda truth: Picture(truth[0], "Truth"), "sharp")
    return panel


def views_panel(database: Database, subject: Any, factor: float, casts: bool, method: str) -> Panel:
    """Three small views, and the head from the frontal one alone and from all three."""
    panel = Panel(
        columns=4,
        size=250,
        subject=controls.subject_menu(database, subject),
        factor=controls.choice("Factor δ", factor, sorted({4, 8, 16, 32, factor})),
        casts=controls.switch("A colour cast on each view", casts),
        method=controls.choice("Method", method, ("default", "paper")),
    )
    controls.factor_slider(factor)  # Refuses a bad one.
    panel.stage(lambda subject: Sitting(database, subject), "sitting")

    @panel.tile
    def inputs(sitting: Sitting, factor: float, casts: bool) -> Picture:
        front, *sides = (sitting.small(view, factor, casts) for view in CASTS)
        margin = front.shape[1] // 2
        top = np.pad(front, ((0, 0), (margin, front.shape[1] - margin), (0, 0)), "edge")
        note = f"faces {FACE_WIDTH / factor:.0f} px wide"
        return Picture(np.vstack([top, np.hstack(sides)]), "The views", note)

    @panel.stage
    def faces(sitting: Sitting, factor: float, casts: bool, method: str) -> list[Face]:
        """Solving for one view, and for three."""
        views = {"front": factor}, dict.fromkeys(CASTS, factor)
        return [sitting.rebuilt(factors, casts, method=method) for factors in views]

    @panel.stage
    def metrics(sitting: Sitting, faces: list[Face], casts: bool) -> dict[str, Any]:
        one, three = (sitting.error(face.texture, "front", casts) for face in faces)
        return {"subject_used": sitting.subject, "one_view_rms": one, "three_views_rms": three}

    @panel.tile
    def heads(sitting: Sitting, faces: list[Face], casts: bool) -> list[Picture]:
        pictures = []
        for title, face in zip(("From the front alone", "From all three"), faces, strict=True):
            texture = uncast(face.texture, "front", casts)
            note = f"{sitting.error(texture):.2f}% error" + ", its cast undone" * casts
            pictures.append(Picture(_head(face, texture.clip(0, 1)), title, note))
        return [*pictures, Picture(_head(faces[1], sitting.truth), "Truth", "left out")]

    return panel


def sharp_panel(database: Database, subject: str | int | None = None) -> Panel:
    """One view is sharp and two are 12 px wide: the estimate, and the own pixels over it."""
    panel = Panel(
        subject=controls.subject_menu(database, subject),
        sharp=controls.choice("Sharp view", "left", list(CASTS)),
    )

    @panel.stage
    def face(subject: str, sharp: str) -> Face:
        """Solving."""
        return Sitting(database, subject).rebuilt(dict.fromkeys(CASTS, 16) | {sharp: 1})

    @panel.tile
    def heads(face: Face) -> list[Picture]:
        own = face.head
        kept = paint.tinted(face.texture, own.layers[1][0] > 0, paint.ORANGE, 0.45)
        return [
            Picture(_head(face, own.estimated(), 20), "The estimate", "made of other people"),
            Picture(_head(face, kept, 20), "What the sharp view sees"),
            Picture(_head(face, yaw=20), "With its own pixels", "blended in the gradient domain"),
        ]

    return panel


def export_panel(database: Database, subject: Any, photos: Sequence[PathLike] | PathLike) -> Panel:
    """A head from the user's photos, or else from a subject's, with its files to download."""
    name = controls.subject_name(database, subject)
    samples = sample_views(database.without(name), portraits_of(database, name))
    panel = PhotoPicker(photos, database, samples=samples, together=True).panel()

    @panel.stage
    def face(chosen: tuple[Choice, ...]) -> Face:
        """Fitting, solving and blending."""
        return reconstruct(
            [one.photo for one in chosen], chosen[0].database, **joint_keywords(chosen)
        )

    @panel.tile
    def pictures(face: Face) -> list[Picture]:
        return [
            Picture(_head(face), "The head", f"from {len(face.photos)} photos; drag to turn it"),
            Picture(uv_texture(face.head, 512), "Its texture", "one chart, padded to the border"),
        ]

    for suffix in ("glb", "ply", "fit"):
        Download(panel, suffix.upper(), f"head.{suffix}", lambda path: panel["face"].save(path))
    Download(panel, "Texture", "texture.png", lambda path: panel["face"].save_texture(path))
    return panel


def _head(face: Face, colours: np.ndarray | None = None, yaw: float = YAW) -> Head:
    colours = face.texture if colours is None else colours
    return Head(face.database.model.mesh, colours, face.vertices, yaw)
