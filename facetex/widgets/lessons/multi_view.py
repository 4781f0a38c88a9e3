"""Notebook 08: one head from several views (the paper's Fig. 4), profiles, and export."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from facetex.database.database import Database
from facetex.datasets.portraits import FACE_WIDTH, Portrait, portrait
from facetex.evaluation.views import CASTS, Sitting, uncast
from facetex.fitting.faces import Landmarks, find_landmarks
from facetex.fitting.head import fit_head
from facetex.fitting.profile import ProfileTerm
from facetex.head.fit import Fit
from facetex.head.tables import landmark_table
from facetex.io.files import PathLike
from facetex.io.images import read_photo
from facetex.rendering.export import uv_texture
from facetex.tasks.reconstruct import reconstruct
from facetex.tasks.result import Face
from facetex.widgets import controls, paint
from facetex.widgets.files import Download, File, Upload
from facetex.widgets.panel import Panel
from facetex.widgets.pictures import Head, Picture, colour

YAW = -40
INKS = np.array([colour(code) for code in (paint.BLUE, paint.ORANGE, paint.GREEN, paint.GREY)])
DETECTOR_ERROR = 0.3
"""About how many centimetres the detector's points are off on a profile."""


def views_panel(
    database: Database,
    subject: str | int | None = None,
    factor: float = 16,
    casts: bool = True,
    method: str = "default",
) -> Panel:
    """Three small views, and the head from the frontal one alone and from all three."""
    factors = sorted({4, 8, 16, 32, controls.factor_slider(factor).value})
    panel = Panel(
        columns=4,
        size=232,
        subject=controls.subject_menu(database, subject),
        factor=controls.choice("Factor δ", factor, factors),
        casts=controls.switch("A colour cast on each view", casts),
        method=controls.choice("Method", method, ("default", "paper")),
        colours=controls.choice("Colours of", "left", list(CASTS)),
    )
    panel.stage(lambda subject: Sitting(database, subject), "sitting")

    @panel.tile
    def inputs(sitting: Sitting, factor: float, casts: bool) -> list[Picture]:
        return [_input(sitting, view, factor, casts) for view in CASTS]

    @panel.stage
    def alone(sitting: Sitting, factor: float, casts: bool, method: str) -> Face:
        """Solving for the frontal view."""
        return sitting.rebuilt({"front": factor}, casts, method=method)

    @panel.stage
    def joint(sitting: Sitting, factor: float, casts: bool, method: str) -> Face:
        """Solving for all three views."""
        return sitting.rebuilt(dict.fromkeys(CASTS, factor), casts, method=method)

    @panel.stage
    def metrics(sitting: Sitting, alone: Face, joint: Face, casts: bool) -> dict[str, Any]:
        one, three = (sitting.error(face.texture, "front", casts) for face in (alone, joint))
        return {"subject_used": sitting.subject, "one_view_rms": one, "three_views_rms": three}

    @panel.tile
    def sight(joint: Face) -> Picture:
        weights = np.array([view.fit.camera.facing(view.fit.normals) for view in joint.views])
        best = np.where(weights.max(axis=0) > 0, weights.argmax(axis=0), len(CASTS))
        colours = paint.shaded(joint.fit.normals, INKS[best] / 2 + 0.5)
        return Picture(_head(joint, colours), "Who faces what", "blue front, orange left")

    @panel.tile
    def heads(sitting: Sitting, alone: Face, joint: Face, casts: bool) -> list[Picture]:
        note = f"subject {sitting.subject}, left out"
        pictures = [Picture(_head(joint, sitting.truth), "Truth", note)]
        for title, face in (("From the front alone", alone), ("From all three", joint)):
            texture = uncast(face.texture, "front", casts).clip(0, 1)
            note = f"{sitting.error(texture):.2f}% error" + ", its cast undone" * casts
            pictures.append(Picture(_head(face, texture), title, note))
        return pictures

    @panel.tile
    def recoloured(joint: Face, colours: str) -> Picture:
        texture = joint.head.texture_as_in(list(CASTS).index(colours))
        return Picture(_head(joint, texture), "The same head", f"in the {colours} view's colours")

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


def profile_panel(database: Database, subject: str | int | None = None) -> Panel:
    """A profile's five points, the mean head placed on them, and the fit to the outline."""
    sides = {"left": "left_profile", "right": "right_profile"}
    panel = Panel(
        subject=controls.subject_menu(database, subject),
        side=controls.choice("Looking", "left_profile", sides),
    )
    model = database.model
    panel.stage(lambda subject, side: portrait(database, subject, side), "truth")

    @panel.stage
    def seen(truth: Portrait) -> Landmarks:
        """Finding the face."""
        if database.name == "london":
            return find_landmarks(read_photo(truth.image), face=1)[0]
        points = (landmark_table(model, 5).points @ truth.fit.points)[:, :2]
        errors = np.random.default_rng(0).normal(0, DETECTOR_ERROR, points.shape)
        return Landmarks(points + errors * truth.fit.camera.scale, sigma_cm=0.4)

    @panel.tile
    def start(truth: Portrait, seen: Landmarks) -> list[Picture]:
        dotted = truth.image
        for point in seen.points:
            dotted = paint.outlined(dotted, point - 1, 3)
        guess = paint.fitted(truth.image, ProfileTerm(model, seen.points).first_guess())
        return [
            Picture(dotted, "Five points", "the far two are guesses"),
            Picture(guess, "First guess", "the mean head, placed on them"),
        ]

    @panel.stage
    def fit(truth: Portrait, seen: Landmarks) -> Fit:
        """Following the outline."""
        return fit_head([read_photo(truth.image)], model, [seen])[0]

    panel.stage(lambda fit: {"outline_mm": 10 * fit.error * model.width}, "metrics")

    @panel.tile
    def result(truth: Portrait, fit: Fit, metrics: dict) -> Picture:
        note = f"{metrics['outline_mm']:.1f} mm from the outline that it found"
        return Picture(paint.fitted(truth.image, fit), "Fit", note)

    return panel


def export_panel(
    database: Database, subject: str | int | None = None, photos: Sequence[PathLike] | PathLike = ()
) -> Panel:
    """A head from the user's photos, or else from a subject's, with its files to download."""
    paths = photos if isinstance(photos, list | tuple) else [photos]
    upload = Upload("Upload photos of one person", multiple=True)
    upload.value = tuple(File(str(path)) for path in paths)
    panel = Panel(columns=2, size=400, files=upload)

    @panel.stage
    def face(files: tuple[File, ...]) -> Face:
        """Fitting, solving and blending."""
        if files:
            return reconstruct([file.read() for file in files], database)
        name = controls.subject_name(database, subject)
        return Sitting(database, name).rebuilt(dict.fromkeys(CASTS, 1))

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


def _input(sitting: Sitting, view: str, factor: float, casts: bool) -> Picture:
    fit, small = sitting.portraits[view].fit, sitting.small(view, factor, casts)
    image = paint.blocks(small, factor)
    note = f"a face {FACE_WIDTH / factor:.0f} px wide, turned {round(fit.camera.angles[0])}°"
    return Picture(image, view.capitalize(), note)


def _head(face: Face, colours: np.ndarray | None = None, yaw: float = YAW) -> Head:
    colours = face.texture if colours is None else colours
    return Head(face.database.model.mesh, colours, face.vertices, yaw)
