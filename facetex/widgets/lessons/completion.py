"""Notebook 07: clutter found and removed (Fig. 7), a mask to paint, a face turned (Fig. 6)."""

from dataclasses import dataclass

import ipywidgets as widgets
import numpy as np

from facetex.database.database import Database
from facetex.datasets.occluders import KINDS, occluded
from facetex.datasets.portraits import Portrait, portrait
from facetex.evaluation import completion
from facetex.evaluation.metrics import rms
from facetex.head.fit import Fit
from facetex.inference.estimators import ESTIMATORS
from facetex.io.files import PathLike
from facetex.io.images import ImageSource, write_image
from facetex.occlusion.fill import wide_view
from facetex.occlusion.find import working_misfit
from facetex.occlusion.misfit import SPREAD
from facetex.tasks.complete import complete
from facetex.tasks.result import Face
from facetex.widgets import controls, paint
from facetex.widgets.canvas import Brush, painted
from facetex.widgets.files import Download, File, PhotoPicker
from facetex.widgets.panel import Panel
from facetex.widgets.pictures import Head, Picture, colour

WORST = 12
"""The error, in units of what skin shows, at the bright end of the map."""


@dataclass(frozen=True, eq=False)
class Job:
    """A photo, the database to use on it, and a fit if there are no networks to make one."""

    image: ImageSource
    database: Database
    fit: Fit | None = None

    def completed(self, **options: object) -> Face:
        """The photo without its clutter."""
        return complete(self.image, self.database, **({"fit": self.fit} | options))  # type: ignore[arg-type]


def clutter_panel(
    database: Database, subject: str | int | None = None, kind: str = "glasses"
) -> Panel:
    """Every step from a cluttered photo to a clean one, on a face whose truth is known."""
    panel = Panel(
        columns=4,
        size=232,
        subject=controls.subject_menu(database, _shaven(database, subject)),
        kind=controls.choice("Clutter", kind, list(KINDS)),
        seed=controls.choice("Style", 0, range(6)),
    )
    panel.stage(lambda subject: portrait(database, subject), "truth")
    panel.stage(
        lambda truth, kind, seed: occluded(truth.image, truth.fit, kind, seed=seed), "drawn"
    )

    @panel.stage
    def face(truth: Portrait, drawn: tuple) -> Face:
        """Finding the clutter and filling it."""
        return _job(database, truth, drawn[0]).completed()

    @panel.stage
    def metrics(truth: Portrait, drawn: tuple, face: Face) -> dict[str, float]:
        return {
            "iou": completion.intersection_over_union(np.asarray(face.mask), drawn[1]),
            "error_before": rms(drawn[0], truth.image, truth.mask),
            "error_after": rms(face.image, truth.image, truth.mask),
        }

    @panel.tile
    def steps(truth: Portrait, drawn: tuple, face: Face, metrics: dict) -> list[Picture]:
        frame, image = paint.close_up(truth.fit, truth.image.shape), drawn[0]
        misfit = working_misfit(wide_view(face.photos[0], face.fit), face.database.clean_shaven())
        near = paint.close_up(misfit.view.fit, misfit.face.shape)
        error = np.linalg.norm(misfit.error / SPREAD, axis=2) * misfit.face
        expected = np.where(misfit.head[..., None], misfit.expected, misfit.view.image)
        found = paint.tinted(image, np.asarray(face.mask), paint.GOLD)
        return [
            Picture(image[frame], "Input", f"{metrics['error_before']:.2f}% error"),
            Picture(expected[near], "Robust fit", "one mix of the examples"),
            Picture(paint.heat(error, WORST)[near], "Its error"),
            Picture(found[frame], "Found mask", f"IoU {metrics['iou']:.2f}"),
            Picture(_head(face, _sampled(face)), "Sampled texture", "blue is missing"),
            Picture(_head(face, face.texture), "Completed texture"),
            Picture(face.image[frame], "Output", f"{metrics['error_after']:.2f}% error"),
            Picture(truth.image[frame], "Truth"),
        ]

    return panel


def painting_panel(
    database: Database, photo: PathLike | None = None, subject: str | int | None = None
) -> Panel:
    """Correct the found mask with two brushes. Its stage ``face`` is the result."""
    panel = Panel(
        file=PhotoPicker(photo),
        automatic=controls.switch("Start from the found mask", True),
        radius=controls.slider("Brush, mm", 6, 1, 25),
        method=controls.choice("Method", "default", list(ESTIMATORS)),
        added=Brush(),
        erased=Brush(),
    )
    _add_masks(panel, database, subject)

    @panel.stage
    def face(job: Job, found: Face, mask: np.ndarray, method: str) -> Face:
        """Filling the mask."""
        if method == found.method and (mask == found.mask).all():
            return found
        return job.completed(mask=mask, method=method)

    @panel.tile
    def result(found: Face, face: Face, frame: tuple) -> Picture:
        return Picture(
            face.image[frame], "Result", "drag to wipe", before=found.photos[0].pixels[frame]
        )

    def clear(_: object) -> None:
        panel.set(added=[], erased=[])

    Download(panel, "Download the picture", "clean.png", lambda path: panel["face"].save(path))
    Download(panel, "Download the mask", "mask.png", lambda path: write_image(path, panel["mask"]))
    again = widgets.Button(description="Clear the strokes")
    again.on_click(clear)
    panel.actions.append(again)
    panel.controls["file"].observe(clear, "value")
    return panel


def _add_masks(panel: Panel, database: Database, subject: str | int | None) -> None:
    """The stages from the chosen file to ``mask``, and the two pictures to paint on."""

    @panel.stage
    def job(file: File | None) -> Job:
        if file is not None:
            return Job(file.read(), database)
        truth = portrait(database, _shaven(database, subject))
        return _job(database, truth, occluded(truth.image, truth.fit, "glasses", seed=1)[0])

    @panel.stage
    def found(job: Job) -> Face:
        """Looking for clutter."""
        return job.completed()

    panel.stage(lambda found: found.views[0].window, "frame")

    @panel.stage
    def mask(found: Face, frame: tuple, automatic: bool, added: list, erased: list) -> np.ndarray:
        whole = np.asarray(found.mask) & automatic
        shape = whole[frame].shape
        whole[frame] = (whole[frame] | painted(added, shape)) & ~painted(erased, shape)
        return whole

    @panel.stage
    def canvas(found: Face, frame: tuple, mask: np.ndarray, radius: int) -> np.ndarray:
        for name in ("added", "erased"):
            panel.controls[name].radius = radius / 10 * found.fit.camera.scale
        return paint.tinted(found.photos[0].pixels[frame], mask[frame], paint.BLUE, 0.5)

    @panel.tile_on("added")
    def adding(canvas: np.ndarray) -> Picture:
        return Picture(canvas, "Paint here to replace", "blue is the mask")

    @panel.tile_on("erased")
    def erasing(canvas: np.ndarray) -> Picture:
        return Picture(canvas, "Paint here to keep")


def pose_panel(database: Database, subject: str | int | None = None, view: str = "left") -> Panel:
    """A frontal view from one turned photo by four methods, beside the real one."""
    panel = Panel(
        columns=4,
        size=232,
        subject=controls.subject_menu(database, subject),
        view=controls.choice("View", view, ("left", "right")),
    )
    panel.stage(lambda subject: portrait(database, subject), "front")
    panel.stage(lambda subject, view: portrait(database, subject, view), "turned")

    @panel.stage
    def face(turned: Portrait) -> Face:
        """Completing the hidden side."""
        return _job(database, turned, turned.image).completed(frontal=True)

    @panel.stage
    def images(face: Face, front: Portrait) -> dict[str, np.ndarray]:
        """Running the other methods."""
        textures = completion.pose_textures(face).items()
        return {name: completion.from_the_front(texture, front) for name, texture in textures}

    @panel.stage
    def metrics(images: dict, front: Portrait) -> dict[str, float]:
        return {name: rms(image, front.image, front.mask) for name, image in images.items()}

    @panel.tile
    def pictures(
        turned: Portrait, front: Portrait, face: Face, images: dict, metrics: dict
    ) -> list:
        frame = paint.close_up(front.fit, front.image.shape)
        return [
            Picture(turned.image[paint.close_up(turned.fit, turned.image.shape)], "Input"),
            Picture(_head(face, _sampled(face)), "Sampled texture", "blue is missing"),
            Picture(_head(face, face.texture), "Completed texture"),
            Picture(front.image[frame], "The real frontal photo"),
            *(Picture(images[name][frame], name, f"{metrics[name]:.2f}% error") for name in images),
        ]

    return panel


def _shaven(database: Database, subject: str | int | None) -> str:
    """The subject's name; by default one with no beard to remove."""
    return controls.subject_name(database.clean_shaven() if subject is None else database, subject)


def _job(database: Database, truth: Portrait, image: np.ndarray) -> Job:
    return Job(image, database.without(truth.subject), completion.given_fit(truth))


def _head(face: Face, colours: np.ndarray) -> Head:
    return Head(face.database.model.mesh, colours, face.vertices, yaw=0)


def _sampled(face: Face) -> np.ndarray:
    colours, weight = face.views[0].sample()
    return np.where(weight[:, None] > 0, colours, colour(paint.BLUE))
