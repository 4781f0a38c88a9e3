"""How well a build went: a table of the fits, and contact sheets to look through."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from facetex.database.database import Database
from facetex.errors import InputError
from facetex.head.fit import Fit
from facetex.head.view import SHARP_WIDTH, View
from facetex.imaging.camera import Camera
from facetex.imaging.raster import Raster
from facetex.io.files import write_csv
from facetex.io.images import Photo, read_photo, to_bytes, write_image
from facetex.networks.canvas import FACE_WIDTH
from facetex.networks.restorer import restorer
from facetex.occlusion.find import find_occlusion

logger = logging.getLogger(__name__)

POOR_ERROR, LEAST_VALID = 1.5, 50
"""In percent: of the face's width, and of the narrow face's vertices."""
COVERED, SOFT = 0.03, 0.45
"""A cover's area in squared face widths, and the share of its pixels that a face resolves."""
TILE, CAPTION, COLUMNS, PER_SHEET = 200, 22, 4, 40


def write_report(
    folder: Path, database: Database, photos: Mapping[str, Sequence[Path]], skipped: Sequence[dict]
) -> None:
    """Write ``fits.csv`` and the contact sheets, and log the fits on the given photos."""
    rows = list(fit_rows(database, photos))
    write_csv(folder / "fits.csv", [*rows, *skipped])
    for row in rows:
        if row["subject"] in photos:
            line = "{subject}, {photo}: {width_px} px wide, landmarks off by {error_percent}%"
            note = row["note"] and f"; check it: {row['note']}"
            logger.log(logging.WARNING if note else logging.INFO, "%s%s", line.format(**row), note)

    unusable = {(row["subject"], row["photo"]) for row in skipped}
    photos = {s: [p for p in paths if (s, p.name) not in unusable] for s, paths in photos.items()}
    for old in folder.glob("contact-sheet-*.png"):
        old.unlink()
    model, doubtful = database.model, {row["subject"] for row in rows if row["note"]}
    front = Fit.of(model, Camera.framing(model.mesh.vertices, (TILE, TILE))).raster((TILE, TILE))
    for number, start in enumerate(range(0, len(database.subjects), PER_SHEET), 1):
        subjects = database.subjects[start : start + PER_SHEET]
        size = COLUMNS * 2 * TILE, -(-len(subjects) // COLUMNS) * (TILE + CAPTION)
        sheet = Image.new("RGB", size, "white")
        for place, subject in enumerate(subjects):
            tile = _tile(database, subject, photos.get(subject, ()), front, subject in doubtful)
            sheet.paste(tile, (place % COLUMNS * tile.width, place // COLUMNS * tile.height))
        write_image(folder / f"contact-sheet-{number}.png", np.asarray(sheet) / np.float32(255))
    logger.info("The fits and the contact sheet are in %s", folder)


def fit_rows(database: Database, photos: Mapping[str, Sequence[Path]]) -> Iterator[dict[str, Any]]:
    """A row for each photo, with a note if it deserves a second look."""
    for subject in database.subjects:
        valid = 100 * float(_validity(database, subject)[database.model.face].mean())
        for name, fit in database.fits(subject).items():
            doubts = {
                "poor fit": 100 * fit.error > POOR_ERROR,
                "small face": fit.width < SHARP_WIDTH,
                "little skin seen": valid < LEAST_VALID,
            }
            for path in (path for path in photos.get(subject, ()) if path.name == name):
                with suppress(InputError):  # The photo may have been damaged since it was used.
                    doubts |= _flaws(read_photo(path), fit)
            yield {
                "subject": subject,
                "photo": name,
                "width_px": round(fit.width),
                "yaw_degrees": round(fit.camera.angles[0]),
                "error_percent": round(100 * fit.error, 2),
                "valid_percent": round(valid),
                "note": ", ".join(doubt for doubt, holds in doubts.items() if holds),
            }


def _flaws(photo: Photo, fit: Fit) -> dict[str, bool]:
    """What the networks see wrong with a face as an example."""
    worn = find_occlusion(photo, fit.placement)
    resolution = restorer().run(photo, fit.placement, mirrored=False).resolution
    return {
        "covered face": int(np.sum(worn.get("covers", 0))) > COVERED * fit.width**2,
        "glasses or sunglasses": "glasses" in worn,
        "very soft": resolution < SOFT * min(fit.width, FACE_WIDTH),
    }


def _validity(database: Database, subject: str) -> np.ndarray:
    return database.layout.validity[:, database.examples.columns[database.label(subject)]]


def _tile(
    database: Database, subject: str, photos: Sequence[Path], front: Raster, doubtful: bool
) -> Image.Image:
    """The most frontal photo with the fit's points, and the texture on the mean head."""
    model, tile = database.model, Image.new("RGB", (2 * TILE, TILE + CAPTION), "white")
    draw, (name, fit) = ImageDraw.Draw(tile), next(iter(database.fits(subject).items()))
    if path := next((path for path in photos if path.name == name), None):
        view = View.of(read_photo(path), fit)
        zoom = TILE / max(view.usable.shape)
        size = [max(1, round(side * zoom)) for side in view.usable.shape[::-1]]
        tile.paste(Image.fromarray(to_bytes(view.image)).resize((size[0], size[1])))
        for x, y in view.fit.scaled(zoom).landmarks.clip(0, TILE).tolist():
            draw.circle((x, y), 1, "lime")
    image = front.finer(model.mesh).paint(database.examples.texture(database.label(subject)))
    image += (0.5 * front.paint(~_validity(database, subject)))[..., None] * ((0.3, 0.5, 1) - image)
    image[~front.mask] = 1
    tile.paste(Image.fromarray(to_bytes(image)), (TILE, 0))
    caption = f"{subject[:40]}   {fit.error:.1%}".encode(errors="replace").decode()
    draw.text((4, TILE + 2), caption, "red" if doubtful else "black", ImageFont.load_default(14))
    return tile
