"""Notebook 08: a face from several frames, and one head from several views."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

import facetex as ft
from facetex.evaluation.frames import burst
from facetex.evaluation.metrics import rms
from facetex.rendering.export import uv_texture
from facetex.widgets import Download, Head, Panel, Picture, controls
from facetex.widgets.choice import Choice, joint_keywords
from facetex.widgets.lessons.database import views_picker
from facetex.widgets.lessons.trial import PORTRAITS, public_portrait

SCALE = 8
COUNTS = (1, 2, 4, 8, 16)


def frames_panel(database: ft.Database, combine: Callable, frames: int) -> Panel:
    """A real face 12 px wide from more and more frames: by ``combine``, and by the package."""
    panel = Panel(
        columns=4,
        name=controls.choice("Photo", PORTRAITS[0], PORTRAITS),
        count=controls.steps("Frames", frames, COUNTS, high=64),
        noise=controls.steps("Noise", 0, (0, 2, 5, 10)),
    )
    panel.stage(lambda name: public_portrait(name), "truth")
    panel.stage(lambda truth, count, noise: burst(truth[0], count, SCALE, noise=noise), "frames")

    def scored(image: np.ndarray, truth: tuple, title: str) -> Picture:
        (left, top, width, height), face = truth[1].astype(int), np.zeros(image.shape[:2], bool)
        face[top : top + height, left : left + width] = True
        return Picture(image, title, f"{rms(image, truth[0], face):.2f}% error on the face")

    @cache  # A teacher goes back and forth.
    def solved(name: str, count: int, noise: float) -> np.ndarray:
        image, box = public_portrait(name)
        frames, boxes = burst(image, count, SCALE, noise=noise), [box / SCALE] * count
        return ft.super_resolve(frames, database, scale=SCALE, box=boxes, detail=0).image

    panel.tile(lambda frames: Picture(frames[-1], f"Frame {len(frames)}", "a 12 px face"), "given")
    panel.tile(lambda frames, truth: scored(combine(frames, SCALE), truth, "No prior"), "plain")

    @panel.tile
    def fused(truth: tuple, name: str, count: int, noise: float) -> Picture:
        """Registering the frames, and solving."""
        return scored(solved(name, count, noise), truth, f"facetex, from {count}")

    panel.tile(lambda truth: Picture(truth[0], "Truth"), "sharp")
    return panel


def export_panel(database: ft.Database, subject: Any, photos: Any) -> Panel:
    """A head from the user's photos, or else from a subject's, with its files to download."""
    name = controls.subject_name(database, subject)
    panel = views_picker(database, name, photos, database.without(name)).panel()

    @panel.stage
    def face(chosen: tuple[Choice, ...]) -> ft.Face:
        """Fitting, solving and blending."""
        photos = [one.photo for one in chosen]
        return ft.reconstruct(photos, chosen[0].database, **joint_keywords(chosen))

    @panel.tile
    def pictures(face: ft.Face) -> list[Picture]:
        head = Head(database.model.mesh, face.texture, face.vertices, -40)
        return [
            Picture(head, "The head", f"from {len(face.photos)} photos; drag to turn it"),
            Picture(uv_texture(face.head, 512), "Its texture", "one chart, padded to the border"),
        ]

    for suffix in ("glb", "ply", "fit"):
        Download(panel, suffix.upper(), f"head.{suffix}", lambda path: panel["face"].save(path))
    Download(panel, "Texture", "texture.png", lambda path: panel["face"].save_texture(path))
    return panel
