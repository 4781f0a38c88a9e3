"""Notebook 01: farthest-point sampling, and patches that overlap (section 3)."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

import facetex as ft
from facetex.head.model import HeadModel
from facetex.mesh.sampling import Sampling, farthest_point_steps
from facetex.mesh.segmentation import Patches, grow_patches
from facetex.widgets import Chart, Head, Panel, Picture, Viewer, controls, paint
from facetex.widgets.pictures import INK

COUNTS = (10, 20, 50, 100, 150, 200, 300, 400)


def clay_head(model: HeadModel, colours: np.ndarray = paint.CLAY) -> Head:
    """The mean head in flat colours, lit."""
    return Head(model.mesh, paint.shaded(model.normals, colours))


def reached(model: HeadModel, distance: np.ndarray, radius: float, title: str) -> Picture:
    """Rings of a distance on the head, up to ``radius``."""
    rings = paint.heat(distance, radius, "viridis_r") * (1 - 0.22 * (distance % 1))[:, None]
    head = clay_head(model, np.where(distance[:, None] <= radius, rings, paint.CLAY))
    return Picture(head, title, f"{(distance <= radius).sum():,} vertices; a ring is 1 cm")


def sampling_panel(database: ft.Database, steps: list[tuple[int, np.ndarray, np.ndarray]]) -> Panel:
    """Each step's centre, distance map and owners, one centre at a time."""
    model, gaps = database.model, [float(distance.max()) for _, distance, _ in steps]
    panel = Panel(count=controls.Player("Centres", min(12, len(steps)), 1, len(steps)))

    @panel.tile
    def heads(count: int) -> list[Picture]:
        (_, distance, owner), points = steps[count - 1], model.mesh.vertices
        colours = paint.heat(0.15 + 0.85 * distance / distance.max(), name="viridis")
        colours = paint.tinted(colours, distance < 0.22, "#ffffff", 1)
        if count < len(steps):
            spot = np.linalg.norm(points - points[steps[count][0]], axis=1) < 0.5
            colours = paint.tinted(colours, spot, "#e11d48", 1)
        return [
            Picture(clay_head(model, colours), "Distance to a centre", "red: the next centre"),
            Picture(_cells(model, owner), "Voronoi cells (eq. 4)", f"{count} centres"),
        ]

    chart = Chart("Centres", "Largest distance, cm").plot(np.arange(len(gaps)) + 1, gaps)

    @panel.tile
    def progress(count: int) -> Picture:
        note = f"no vertex is over {gaps[count - 1]:.1f} cm from a centre"
        return Picture(chart.marked(count - 1), "The largest gap", note)

    return panel


def patches_panel(
    database: ft.Database, grow: Callable, patches: int, overlap: float, symmetric: bool
) -> Panel:
    """One clicked patch as ``grow`` makes it, and the paper's Fig. 2."""
    model = database.model
    panel = Panel(
        count=controls.steps("Patches M", patches, COUNTS, low=2, high=2000),
        overlap=controls.slider("Overlap ρ", overlap, 0, 1, 0.05),
        symmetric=controls.switch("Symmetric", symmetric),
        vertex=Viewer(int(model.eyes[0])),
    )
    panel.stage(lambda symmetric: model.mirror if symmetric else None, "mirror")

    @panel.stage
    def sampling(count: int, mirror: Any) -> Sampling:
        steps = farthest_point_steps(model.mesh, model.eyes, patches=count, mirror=mirror)
        return deque(steps, maxlen=1).pop()

    @panel.stage
    def grown(sampling: Sampling, overlap: float, mirror: Any) -> Patches:
        """Growing the patches."""
        return grow_patches(model.mesh, sampling, overlap=overlap, mirror=mirror)

    @panel.tile_on("vertex")
    def one(sampling: Sampling, vertex: int, overlap: float, mirror: Any) -> Picture:
        patch, owner = sampling.owner[vertex], sampling.owner
        inside = grow(patch, sampling.centres, owner, overlap)
        colours = paint.tinted(paint.CLAY, paint.borders(model, owner), INK, 0.35)
        if mirror is not None:
            colours = paint.tinted(colours, inside[mirror] & ~inside, paint.GREEN)
        colours = paint.tinted(colours, inside, paint.ORANGE)
        colours = paint.tinted(colours, owner == patch, paint.BLUE, 0.9)
        note = "blue: its cell; orange: overlaps" + "; green: mirror" * (mirror is not None)
        return Picture(clay_head(model, colours), f"Patch {patch} (click another)", note)

    panel.tile(lambda sampling: Picture(_cells(model, sampling.owner), "All the cells"), "cells")

    @panel.tile
    def blended(grown: Patches) -> Picture:
        inks = paint.palette(np.arange(len(grown.centres)))
        colours = (grown.members.T @ inks) / grown.members.sum(axis=0)[:, None]
        note = f"a vertex lies in {grown.members.nnz / len(colours):.1f} patches on average"
        return Picture(clay_head(model, colours), "Grown, and averaged in overlaps", note)

    @panel.stage
    def metrics(grown: Patches) -> dict[str, Any]:
        sizes = np.bincount(grown.owner)
        return {"edges": len(grown.edges), "size_spread": sizes.std() / sizes.mean()}

    summary = "The graph has {edges} edges. The cells' sizes vary by {size_spread:.0%}."
    panel.note(lambda metrics: summary.format(**metrics))
    return panel


def _cells(model: HeadModel, owner: np.ndarray) -> Head:
    lines = paint.borders(model, owner)
    return clay_head(model, paint.tinted(paint.palette(owner), lines, INK, 0.35))
