"""Notebook 08: a face from several frames, and one head from several views."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.evaluation.frames import burst
from facetex.evaluation.metrics import rms
from facetex.io.files import PathLike
from facetex.rendering.export import uv_texture
from facetex.tasks.reconstruct import reconstruct
from facetex.tasks.result import Face
from facetex.tasks.super_resolve import super_resolve
from facetex.widgets import Download, Head, Panel, PhotoPicker, Picture, controls
from facetex.widgets.choice import Choice, joint_keywords
from facetex.widgets.lessons.database import portraits_of, sample_views
from facetex.widgets.lessons.trial import PORTRAITS, public_portrait

SCALE = 8
COUNTS = (1, 2, 4, 8, 16)


def frames_panel(database: Database, combine: Callable, frames: int) -> Panel:
    """A real face 12 px wide from more and more frames: by ``combine``, and by the package."""
    panel = Panel(
        columns=4,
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
            Picture(
                Head(database.model.mesh, face.texture, face.vertices, -40),
                "The head",
                f"from {len(face.photos)} photos; drag to turn it",
            ),
            Picture(uv_texture(face.head, 512), "Its texture", "one chart, padded to the border"),
        ]

    for suffix in ("glb", "ply", "fit"):
        Download(panel, suffix.upper(), f"head.{suffix}", lambda path: panel["face"].save(path))
    Download(panel, "Texture", "texture.png", lambda path: panel["face"].save_texture(path))
    return panel
