"""Notebook 02: from photos to one texture, and the examples of each patch (section 6.1)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

import facetex as ft
from facetex.database.database import Entry
from facetex.database.sampling import backdrop_colours, subject_texture, weighted_layers
from facetex.datasets.gather import assemble_database
from facetex.datasets.portraits import FACE_WIDTH, Portrait
from facetex.fitting.people import fit_people
from facetex.head.view import View
from facetex.imaging.camera import Camera
from facetex.imaging.raster import rasterise
from facetex.io.images import read_photo, to_bytes
from facetex.widgets import Figure, Head, Panel, PhotoPicker, Picture, Viewer, controls, paint
from facetex.widgets.choice import Choice, joint_keywords
from facetex.widgets.lessons.trial import Trial, subject_panel
from facetex.widgets.pictures import INK

VIEWS = {"front": "Frontal", "left": "Turned left", "right": "Turned right"}
NEWCOMER, CLUB = "newcomer", 8
PAGE, PER_ROW, THUMBNAIL = 32, 8, 76


def views_panel(database: ft.Database, subject: Any) -> Panel:
    """One of a subject's photos, the fit on it, and what it shows of the texture."""
    views = {title: index for index, title in enumerate(VIEWS.values())}
    panel = _photos_panel(database, subject, view=controls.choice("View", 1, views))

    @panel.tile
    def fitted(photos: list[Portrait], view: int, sampled: tuple) -> list[Picture]:
        image, fit, seen = photos[view].image, photos[view].fit, sampled[1][view] > 0
        head = paint.head(fit, paint.tinted(sampled[0][view], ~seen, paint.GREY, 1), 0)
        return [
            Picture(image, "The photo"),
            Picture(paint.fitted(image, fit), "The fit", f"yaw {round(fit.pose.yaw)}°"),
            Picture(head, "Its colours", f"{seen.mean():.0%} of the head; grey is unseen"),
        ]

    return panel


def stitching_panel(
    database: ft.Database, stitcher: Callable, subject: Any, exposure: float
) -> Panel:
    """Copying each vertex from its best view, beside what ``stitcher(weights)`` makes."""
    slider = controls.slider("Side exposure", exposure, 0.5, 1.3, 0.05)
    panel, count = _photos_panel(database, subject, exposure=slider), len(database.model.mirror)
    panel.stage(lambda photos: photos[0].fit, "fit")
    panel.stage(lambda sampled: sampled[1][:, :count], "weights")
    panel.stage(stitcher, "stitch", ["weights"])

    @panel.stage
    def layers(sampled: tuple[np.ndarray, np.ndarray], exposure: float) -> np.ndarray:
        return sampled[0][:, :count] * np.array([1, exposure, exposure], "f4")[:, None, None]

    @panel.tile
    def best(fit: ft.Fit, weights: np.ndarray) -> Picture:
        inks = np.array([*map(paint.colour, (paint.BLUE, paint.ORANGE, paint.GREEN, paint.GREY))])
        source = np.where(weights.any(axis=0), weights.argmax(axis=0), 3)
        head = paint.head(fit, paint.shaded(fit.normals, 0.3 + 0.7 * inks[source]), 35)
        return Picture(head, "The best view", "blue: frontal; grey: none")

    @panel.tile
    def joined(layers: np.ndarray, weights: Any, stitch: Callable, fit: ft.Fit) -> list[Picture]:
        copied = layers[weights.argmax(axis=0), np.arange(count)]
        copied = paint.tinted(copied, ~weights.any(axis=0), paint.GREY, 1)
        return [
            Picture(paint.head(fit, copied, 35), "Its colours, copied", "seams and holes"),
            Picture(paint.head(fit, stitch(layers), 35), "Its gradients"),
        ]

    return panel


def examples_panel(database: ft.Database) -> Panel:
    """Click a patch on the head to see what every example has there."""
    model, patches, count = database.model, database.patches, len(database)
    pages = -(-count // PAGE)
    panel = Panel(page=controls.slider("Page", 1, 1, pages), vertex=Viewer(int(model.eyes[0])))
    mean = mixture(database, np.zeros(count))[: len(model.mirror)]
    outlined = paint.tinted(mean, paint.borders(model, patches.owner), INK, 0.3)
    panel.stage(lambda vertex: int(patches.owner[vertex]), "patch")
    panel.stage(lambda patch: patch_images(database, patch, THUMBNAIL), "images")

    @panel.tile_on("vertex")
    def head(patch: int) -> Picture:
        colours = paint.tinted(outlined, paint.members(patches, patch), paint.GOLD, 0.45)
        return Picture(Head(model.mesh, colours), f"Patch {patch}", "the mean face; click another")

    @panel.tile
    def sheet(images: np.ndarray, page: int) -> Picture:
        labels = range(count)[(page - 1) * PAGE : page * PAGE]
        pictures = [Picture(images[label], note=example_name(database, label)) for label in labels]
        image = Figure(pictures, columns=PER_ROW, size=THUMBNAIL).image
        note = "↔ marks a mirror image" * bool(database.examples.flipped[labels[-1]])
        return Picture(image, f"Examples {labels[0] + 1} to {labels[-1] + 1} of {count}", note, 2)

    return panel


def newcomer_panel(database: ft.Database, subject: Any) -> Panel:
    """Add a person to a few of the subjects, and rebuild their photo before and after."""
    subject = controls.subject_name(database, subject)
    panel = views_picker(database, subject, None, database).panel(columns=4)
    few = [database.label(name) for name in database.subjects if name != subject][:CLUB]
    stored, validity = database.examples.stored, database.layout.validity
    columns = database.examples.columns[few]
    members = [(database.entries[at], stored[..., at], validity[:, at]) for at in columns]

    @panel.tile
    def compared(chosen: tuple[Choice, ...]) -> list[Picture]:
        """Fitting, stitching and extending the database."""
        photos = [one.photo for one in chosen]
        fits = fit_people(photos, database, **joint_keywords(chosen))[0]
        shots = sorted(zip(photos, fits, strict=True), key=lambda shot: -shot[1].camera.frontality)
        views = [View.of(*shot) for shot in shots]
        texture, valid = subject_texture(views, [backdrop_colours(one.samples) for one, _ in shots])
        newcomer = Entry(NEWCOMER), to_bytes(texture), valid
        extended = assemble_database("extended", database.model, [*members, newcomer])
        view = views[0].shrunk(views[0].fit.width / FACE_WIDTH)
        truth, factor = Portrait(NEWCOMER, view.image, view.fit), max(1, round(view.fit.width / 16))
        before, after = (Trial(truth, db, factor) for db in (extended.without(NEWCOMER), extended))
        return [
            after.given()[1],
            before.picture(before.solved(method="paper").image, f"From {len(few)} others"),
            after.picture(after.solved(method="paper").image, "After they join"),
        ]

    return panel


def views_picker(database: ft.Database, subject: str, paths: Any, used: ft.Database) -> PhotoPicker:
    """A picker of one person's photos. A subject's stand in, with the database to be ``used``."""
    shots = {view: ft.portrait(database, subject, view) for view in VIEWS}
    samples = [
        Choice(read_photo(one.image, name=f"{subject} {view}"), used, base=one.fit)
        for view, one in shots.items()
    ]
    return PhotoPicker(paths, database, samples=samples, together=True)


def mixture(database: ft.Database, weights: np.ndarray) -> np.ndarray:
    """The mean texture, plus each example's difference from it times its weight."""
    everywhere = sparse.csr_array(np.ones((database.model.mesh.sample_count, 1), np.float32))
    shares = weights - weights.mean() + 1 / len(weights)
    return database.examples.combine(everywhere, shares[None]).clip(0, 1)


def example_name(database: ft.Database, label: int) -> str:
    """The subject, with the lighting if it is directed, or a mark for a mirror image."""
    entry = database.entry(label)
    lighting = "" if entry.lighting == "ambient" else f" {entry.lighting}"
    return entry.subject + lighting + " ↔" * int(database.examples.flipped[label])


def patch_images(database: ft.Database, patch: int, size: int, labels: Any = None) -> np.ndarray:
    """A patch of some examples, or of all, seen face on. Shape ``(K, size, size, 3)``."""
    mesh, inside = database.model.mesh, paint.members(database.patches, patch)
    x, y, z = database.model.normals[inside].mean(axis=0)
    yaw, pitch = -np.degrees([np.arctan2(x, z), 0.5 * np.arctan2(y, np.hypot(x, z))])
    camera = Camera.framing(mesh.vertices[inside], (size, size), yaw=yaw, pitch=pitch, margin=0)
    # Triangles outside the patch shrink to a point, so the numbering stays the mesh's own.
    triangles = mesh.triangles * inside[mesh.triangles].all(axis=1, keepdims=True)
    raster = rasterise(camera.project(mesh.vertices), triangles, (size, size))
    raster = replace(raster, triangles=mesh.triangles).finer(mesh)
    colours = database.examples.project(raster.matrix(mesh.sample_count))
    colours = colours if labels is None else colours[:, :, labels]
    images = np.ones((colours.shape[2], size, size, 3), np.float32)
    images[:, raster.mask] = colours.transpose(2, 0, 1)
    return images


def _photos_panel(database: ft.Database, subject: Any, **more: Any) -> Panel:
    """A panel with a subject's ``photos``, and their ``sampled`` colours and weights."""
    panel = subject_panel(database, subject, 3, **more)
    panel.stage(lambda subject: [ft.portrait(database, subject, v) for v in VIEWS], "photos")

    @panel.stage
    def sampled(photos: list[Portrait]) -> tuple[np.ndarray, np.ndarray]:
        """Sampling the photos."""
        views = [View.of(read_photo(one.image), one.fit) for one in photos]
        return weighted_layers(views, [backdrop_colours(one.image) for one in photos])

    return panel
