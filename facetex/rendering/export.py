"""A result as a file for other programs: the textured head, and its texture as a picture."""

import cv2
import numpy as np

from facetex.errors import check_whole
from facetex.head.view import View
from facetex.imaging.raster import Raster, rasterise
from facetex.imaging.resample import greyed
from facetex.io.export import MESH_SUFFIXES, files_written, write_ply, write_textured
from facetex.io.files import PathLike, check_output, check_suffix
from facetex.mesh.stitch import BASE_WEIGHT, shares
from facetex.rendering.head import TexturedHead

SIZES = (1024, 2048, 4096)
CHART_WIDTH = 38
"""About how many centimetres of skin lie across the texture."""
BAND = 256


def export_head(head: TexturedHead, path: PathLike) -> None:
    """Write GLB or OBJ with a texture, or PLY with a colour at each of the mesh's samples."""
    suffix, model = check_suffix(path, MESH_SUFFIXES), head.database.model
    for written in files_written(path):
        check_output(written, [photo.name for photo in head.photos])
    if suffix == ".ply":
        vertices = model.mesh.to_samples(head.vertices)
        write_ply(path, vertices, model.mesh.finer.triangles, head.texture)
    else:
        write_textured(path, head.vertices, model.mesh.triangles, model.uv, uv_texture(head))


def uv_texture(head: TexturedHead, size: int | None = None) -> np.ndarray:
    """The texture as a square picture for the model's ``uv``; row 0 is v = 1.

    The chart is one piece, and its edge colours run on to the border. Where a sharp photo supplies
    the texture, its pixels are read at full resolution; by default the size is enough for them.
    """
    model = head.database.model
    if size is None:
        scales = [view.fit.camera.scale for view in head.sharp.values()]
        needed = CHART_WIDTH * max(scales, default=0)
        size = next((size for size in SIZES if size >= needed), SIZES[-1])
    check_whole("size", size, 16, 2 * SIZES[-1])

    sources = _sources(head, size) if head.sharp else []
    places = (model.uv * (1, -1) + (0, 1)) * size - 0.5
    image, inside = np.empty((size, size, 3), np.float32), np.empty((size, size), bool)
    for top in range(0, size, BAND):
        shape = min(BAND, size - top), size
        raster = rasterise(places - (0, top), model.mesh.triangles, shape, cull=False)
        raster = raster.finer(model.mesh)
        band = raster.paint(head.texture)
        for source in sources:
            band += _finest_detail(raster, *source)
        image[top : top + BAND], inside[top : top + BAND] = band, raster.mask
    _fill_gutter(image, inside)
    return (greyed(image) if head.views[0].grey else image).clip(0, 1)


def _sources(head: TexturedHead, size: int) -> list[tuple[View, np.ndarray, np.ndarray]]:
    """For each sharp view: itself, its gain, and per sample its place, share, sight and colour."""
    layers, weights = head.layers
    parts = shares(np.pad(weights, ((0, 1), (0, 0)), constant_values=BASE_WEIGHT)) * head.opacity
    sources = []
    for rank, (index, view) in enumerate(head.sharp.items()):
        view = view.shrunk(int(CHART_WIDTH * view.fit.camera.scale / size))
        places = view.fit.model.mesh.to_samples(view.fit.points[:, :2])
        table = np.column_stack([places, parts[rank], weights[rank] > 0, layers[rank]])
        sources.append((view, head.gain(index, 0), table.astype(np.float32)))
    return sources


def _finest_detail(raster: Raster, view: View, gain: np.ndarray, table: np.ndarray) -> np.ndarray:
    """What a photo shows between the mesh's samples, in proportion to its share of the texture."""
    x, y, share, seen, colours = np.split(raster.paint(table), [1, 2, 3, 4], axis=2)
    places = np.dstack([x, y])
    pixels = cv2.remap(view.image, places, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
    clear = cv2.erode(view.usable.view(np.uint8), np.ones((5, 5), np.uint8))
    clear = cv2.remap(clear, places, None, cv2.INTER_NEAREST)[..., None]  # type: ignore[call-overload]
    return share * (seen > 0.999) * clear * gain * (pixels - colours)


def _fill_gutter(image: np.ndarray, inside: np.ndarray) -> None:
    """Give each texel outside the chart the colour of the nearest inside, in place."""
    _, nearest = cv2.distanceTransformWithLabels(
        (~inside).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    image[~inside] = image.reshape(-1, 3)[np.flatnonzero(inside)[nearest[~inside] - 1]]
