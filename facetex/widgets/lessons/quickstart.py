"""Notebook 00: from a user's photo to a sharp face and a 3D head."""

from typing import Any

import numpy as np

import facetex as ft
from facetex.inference.posterior import DETAIL
from facetex.io.images import read_photo
from facetex.widgets import Download, Panel, PhotoPicker, Picture, controls, paint
from facetex.widgets.choice import Choice, box_around
from facetex.widgets.display import face_pictures
from facetex.widgets.lessons.trial import PORTRAITS, public_portrait

SCALES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32)
GOAL_WIDTH, MOST_PIXELS = 256, 16e6
"""An automatic scale makes the face about this wide, unless the picture would pass this size."""
WIDTHS = {"its own size": 0} | {f"{width} px": width for width in (48, 32, 24, 16, 12)}
SAMPLE_FACTOR, MOST_FACES = 4, 1000
BESIDE = ("the head", "the fit", "another plausible face")


def photo_panel(
    database: ft.Database,
    photo: Any = None,
    *,
    landmarks: Any = None,
    face: int = 1,
    scale: float | None = None,
    method: str = "default",
    detail: float | None = None,
) -> Panel:
    """Choose a photo, place or correct its fit, and get the result. Its stage ``face`` is that."""
    controls.slider("Face", face, 1, MOST_FACES)  # These refuse bad values.
    controls.steps("Scale", 1 if scale is None else scale, SCALES, high=256)
    scales = {"automatic": 0} | {f"{one:g}×": one for one in sorted({*SCALES, scale or 1})}
    where: dict[str, Any] = {"face": face} if face > 1 else {}
    where = where if landmarks is None else {"landmarks": landmarks}
    image, box = public_portrait(PORTRAITS[0])
    small = read_photo(ft.degrade(image, SAMPLE_FACTOR), name=PORTRAITS[0])
    sample = Choice(small, database, {"box": box / SAMPLE_FACTOR})
    panel = PhotoPicker(photo, database, samples=[sample], **where).panel(
        columns=4,
        zoom=controls.switch("Crop to it", True),
        width=controls.choice("Shrink it to", 0, WIDTHS),
        scale=controls.choice("Scale", scale or 0, scales),
        method=controls.choice("Method", method, [*ft.ESTIMATORS, "network"]),
        detail=controls.slider("Detail", DETAIL if detail is None else detail, 0, 1, 0.05),
        beside=controls.choice("Also show", BESIDE[0], BESIDE, menu=True),
    )

    @panel.stage
    def placed(chosen: Any, zoom: bool, width: int) -> Any:
        """Fitting the head."""
        small = _shrunk(_cropped(chosen) if zoom else chosen, width)
        if chosen.points or not 0 < width < chosen.fit.width:
            return small
        again = small.at(box=box_around(small.fit.landmarks))  # From its own pixels alone.
        return again if again.fit else small

    @panel.stage
    def times(placed: Any, scale: float) -> float:
        room = (MOST_PIXELS / np.prod(placed.photo.shape)) ** 0.5
        return scale or max(1, int(min(GOAL_WIDTH / placed.fit.width + 0.5, room)))

    @panel.stage
    def solved(placed: Any, times: float, method: str) -> ft.Face:
        """Rebuilding the face."""
        panel.controls["detail"].disabled = method != "default"
        where = {"landmarks": placed.fit.landmarks} if method == "network" else {"fit": placed.fit}
        return ft.super_resolve(placed.photo, database, scale=times, method=method, **where)

    def detailed(solved: ft.Face, detail: float) -> ft.Face:
        as_solved = solved.method != "default" or detail == DETAIL
        return solved if as_solved else solved.with_detail(detail)

    @panel.stage
    def frame(placed: Any, times: float, solved: ft.Face) -> tuple[slice, slice]:
        return paint.close_up(placed.fit.scaled(times), solved.image.shape)

    panel.stage(detailed, "face")
    panel.stage(lambda face: face_pictures(face), "pictures")
    panel.tile(lambda pictures: pictures[0], "result")

    @panel.tile
    def confidence(solved: ft.Face, frame: tuple) -> list[Picture]:
        """Working out how sure it is."""
        if solved.method.startswith("paper"):
            return []
        image = paint.heat_map(solved.confidence[frame], 1, "viridis")
        return [Picture(image, "Confidence", "of being within 8 grey levels")]

    @panel.tile
    def extra(beside: str, placed: Any, solved: ft.Face, pictures: list, frame: tuple) -> list:
        if beside == BESIDE[0]:
            return pictures[1:]
        if beside == BESIDE[2]:
            return [Picture(solved.variations(1)[0][frame], "Also plausible", "it fits the pixels")]
        near = _cropped(placed)
        note = f"{placed.fit.width:.0f} px wide, turned {abs(placed.fit.camera.angles[0]):.0f}°"
        return [Picture(paint.fitted(near.photo.pixels, near.fit), "The fit", note)]

    @panel.note
    def large(placed: Any) -> str:
        advice = "This face is large already, so little changes. Shrink it to see it rebuilt."
        return advice * (placed.fit.width >= GOAL_WIDTH / 2)

    @panel.stage
    def metrics(chosen: Choice, placed: Any, times: float) -> dict[str, Any]:
        faces = len(chosen.found) or 1
        return {"faces": faces, "face_width": placed.fit.width, "scale_used": times}

    Download(panel, "Download the picture", "face.png", lambda path: panel["face"].save(path))
    Download(panel, "Download the 3D head", "head.glb", lambda path: panel["face"].save(path))
    return panel


def _cropped(choice: Any) -> Any:
    """The head and its surroundings."""
    photo, fit = choice.photo, choice.fit
    left, top, right, bottom = fit.window(margin=0.2 * fit.width)
    part = slice(top := max(top, 0), bottom), slice(left := max(left, 0), right)
    planes = [plane[part] for plane in (photo.samples, photo.alpha) if plane is not None]
    cut = read_photo(np.dstack(planes), name=photo.name)
    return Choice(cut, choice.database, base=fit.cropped(left, top))


def _shrunk(choice: Any, width: float) -> Any:
    """The face made this wide; 0 keeps it."""
    if not 0 < width < choice.fit.width:
        return choice
    factor = choice.fit.width / width
    photo = read_photo(ft.degrade(choice.photo.pixels, factor), name=f"{choice.photo.name}, shrunk")
    return Choice(photo, choice.database, base=choice.fit.scaled(1 / factor))
