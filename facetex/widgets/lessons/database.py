"""Notebook 02: from photos to one texture, and the examples of each patch (section 6.1)."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from facetex.database.database import Database, Entry
from facetex.database.sampling import backdrop_colours, subject_texture, weighted_layers
from facetex.datasets.gather import assemble_database
from facetex.datasets.portraits import FACE_WIDTH, Portrait, portrait
from facetex.fitting.people import fit_people
from facetex.head.view import View
from facetex.imaging.camera import Camera
from facetex.imaging.raster import rasterise
from facetex.io.images import read_photo, to_bytes
from facetex.widgets import Figure, Head, Panel, PhotoPicker, Picture, Viewer, controls, paint
from facetex.widgets.choice import Choice, joint_keywords
from facetex.widgets.lessons.trial import Trial
from facetex.widgets.paint import BLUE, GOLD, GREEN, GREY, ORANGE
from facetex.widgets.pictures import INK, colour

VIEWS = {"front": "Frontal", "left": "Turned left", "right": "Turned right"}
NEWCOMER, CLUB = "newcomer", 8
PAGE, PER_ROW, THUMBNAIL = 32, 8, 76


def views_panel(database: Database, subject: Any) -> Panel:
    """One of a subject's photos, the fit on it, and what it shows of the texture."""
    views = {title: index for index, title in enumerate(VIEWS.values())}
    panel = _photos_panel(database, subject, view=controls.choice("View", 1, views))

    @panel.tile
    def fitted(photos: list[Portrait], view: int, sampled: tuple) -> list[Picture]:
        photo, colours, weight = photos[view], sampled[0][view], sampled[1][view]
        colours = paint.tinted(colours, weight == 0, GREY, 1)
        head = Head(database.model.mesh, colours, photo.fit.vertices, 0)
        return [
            Picture(photo.image, "The photo"),
            Picture(
                paint.fitted(photo.image, photo.fit), "The fit", f"yaw {round(photo.fit.pose.yaw)}°"
            ),
            Picture(head, "Its colours", f"{(weight > 0).mean():.0%} of the head; grey is unseen"),
        ]

    return panel


def stitching_panel(
    database: Database, stitch: Callable, subject: str | int | None, exposure: float
) -> Panel:
    """Copying each vertex from its best view, beside what ``stitch`` makes of the views."""
    mesh, slider = database.model.mesh, controls.slider("Side exposure", exposure, 0.5, 1.3, 0.05)
    panel, count = _photos_panel(database, subject, exposure=slider), len(mesh.vertices)
    panel.stage(lambda photos: photos[0].fit, "fit")
    panel.stage(lambda sampled: sampled[1][:, :count], "weights")

    @panel.stage
    def layers(sampled: tuple[np.ndarray, np.ndarray], exposure: float) -> np.ndarray:
        return sampled[0][:, :count] * np.array([1, exposure, exposure], "f4")[:, None, None]

    @panel.tile
    def best(fit: Any, weights: np.ndarray) -> Picture:
        inks = np.array([*map(colour, (BLUE, ORANGE, GREEN, GREY))])
        source = np.where(weights.any(axis=0), weights.argmax(axis=0), 3)
        head = Head(mesh, paint.shaded(fit.normals, 0.3 + 0.7 * inks[source]), fit.vertices, 35)
        return Picture(head, "The best view", "blue: frontal; grey: none")

    @panel.tile
    def copied(layers: np.ndarray, weights: np.ndarray, fit: Any) -> Picture:
        colours = layers[weights.argmax(axis=0), np.arange(count)]
        head = Head(
            mesh, paint.tinted(colours, weights.max(axis=0) == 0, GREY, 1), fit.vertices, 35
        )
        return Picture(head, "Its colours, copied", "seams and holes")

    @panel.tile
    def blended(layers: np.ndarray, weights: np.ndarray, fit: Any) -> Picture:
        """Solving the Poisson system."""
        return Picture(Head(mesh, stitch(layers, weights), fit.vertices, 35), "Its gradients")

    return panel


def examples_panel(database: Database) -> Panel:
    """Click a patch on the head to see what every example has there."""
    model, patches, count = database.model, database.patches, len(database)
    pages = -(-count // PAGE)
    panel = Panel(page=controls.slider("Page", 1, 1, pages), vertex=Viewer(int(model.eyes[0])))
    everywhere = sparse.csr_array(np.ones((model.mesh.sample_count, 1), np.float32))
    mean = database.examples.combine(everywhere, np.full((1, count), 1 / count))
    outlined = paint.tinted(
        mean[: len(model.mirror)], paint.borders(model, patches.owner), INK, 0.3
    )
    panel.stage(lambda vertex: int(patches.owner[vertex]), "patch")
    panel.stage(lambda patch: patch_images(database, patch, THUMBNAIL), "images")

    @panel.tile_on("vertex")
    def head(patch: int) -> Picture:
        colours = paint.tinted(outlined, paint.members(patches, patch), GOLD, 0.45)
        return Picture(
            Head(model.mesh, colours), f"Patch {patch}", "click another on the mean face"
        )

    @panel.tile
    def sheet(images: np.ndarray, page: int) -> Picture:
        labels = range(count)[(page - 1) * PAGE : page * PAGE]
        pictures = [Picture(images[label], note=example_name(database, label)) for label in labels]
        image = Figure(pictures, columns=PER_ROW, size=THUMBNAIL).image
        note = "↔ marks a mirror image" * bool(database.examples.flipped[labels[-1]])
        return Picture(image, f"Examples {labels[0] + 1} to {labels[-1] + 1} of {count}", note, 2)

    return panel


def newcomer_panel(database: Database, subject: str | int | None = None) -> Panel:
    """Add a person to a few of the subjects, and rebuild their photo before and after."""
    subject = controls.subject_name(database, subject)
    samples = sample_views(database, portraits_of(database, subject))
    panel = PhotoPicker(None, database, samples=samples, together=True).panel(columns=4)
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
            replace(after.input_picture(), note=f"{factor} times smaller"),
            before.picture(before.solved(before.fit(), "paper").image, f"From {len(few)} others"),
            after.picture(after.solved(after.fit(), "paper").image, "After they join"),
        ]

    return panel


def portraits_of(database: Database, subject: str) -> list[Portrait]:
    """A subject's frontal and three-quarter photos."""
    return [portrait(database, subject, view) for view in VIEWS]


def sample_views(database: Database, shots: list[Portrait]) -> list[Choice]:
    """Those photos with their fits, for a picker that has none of the user's."""
    return [
        Choice(read_photo(one.image, name=f"{one.subject} {view}"), database, base=one.fit)
        for view, one in zip(VIEWS, shots, strict=True)
    ]


def example_name(database: Database, label: int) -> str:
    """The subject, with the lighting if it is directed, or a mark for a mirror image."""
    entry = database.entry(label)
    lighting = "" if entry.lighting == "ambient" else f" {entry.lighting}"
    return entry.subject + lighting + " ↔" * int(database.examples.flipped[label])


def patch_images(database: Database, patch: int, size: int, labels: Any = None) -> np.ndarray:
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


def _photos_panel(database: Database, subject: str | int | None, **more: Any) -> Panel:
    """A panel with a subject's ``photos``, and their ``sampled`` colours and weights."""
    panel = Panel(subject=controls.subject_menu(database, subject), **more)
    panel.stage(lambda subject: portraits_of(database, subject), "photos")

    @panel.stage
    def sampled(photos: list[Portrait]) -> tuple[np.ndarray, np.ndarray]:
        """Sampling the photos."""
        views = [View.of(read_photo(one.image), one.fit) for one in photos]
        return weighted_layers(views, [backdrop_colours(one.image) for one in photos])

    return panel
