"""How a result and a database show themselves in a cell."""

from typing import Any

from IPython.display import display

from facetex.database.database import Database
from facetex.tasks.result import Face
from facetex.widgets.panel import Panel
from facetex.widgets.pictures import Figure, Head, Picture
from facetex.widgets.saved import watched

GALLERY = 8


def face_bundle(face: Face) -> dict[str, Any]:
    """A wipe from the input to the result, beside the head in 3D."""
    panel = Panel(columns=2)
    panel.tile(lambda: face_pictures(face), "face")
    if watched():
        display(panel)
        return {"text/plain": repr(face)}
    return {"image/png": panel.figure()._repr_png_(), "text/plain": repr(face)}


def face_pictures(face: Face) -> list[Picture]:
    """The picture, as a wipe if it is the photo redone, and the head."""
    photo, (height, width) = face.photos[0], face.image.shape[:2]
    sizes = f"{photo.shape[1]}×{photo.shape[0]} to {width}×{height}" * (width != photo.shape[1])
    picture = Picture(face.image, "Before and after", sizes, before=photo.samples)
    if face.textured is None:
        return [picture]
    mesh = face.database.model.mesh
    head = Picture(Head(mesh, face.texture, face.vertices), "The head", "drag to turn it")
    return [Picture(face.image, "From the front") if face.frontal else picture, head]


def database_bundle(database: Database) -> dict[str, Any]:
    """Some of the subjects, each on their own shape."""
    pictures = []
    for name in database.subjects[:: -(-len(database.subjects) // GALLERY)]:
        texture = database.examples.texture(database.label(name))
        shape = next(iter(database.fits(name).values())).vertices
        pictures.append(Picture(Head(database.model.mesh, texture, shape, 0).render(150), "", name))
    figure = Figure(pictures, columns=GALLERY, size=112, notes=[repr(database)])
    return {"image/png": figure._repr_png_(), "text/plain": repr(database)}
