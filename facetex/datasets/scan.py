"""A textured head scan, which gives ground truth in any pose."""

from pathlib import Path

import cv2
import numpy as np
import trimesh

from facetex.datasets.portraits import FRAME
from facetex.imaging.camera import Camera, rotation_matrix
from facetex.imaging.raster import rasterise
from facetex.imaging.resample import shrink
from facetex.io.images import read_photo

PIXELS_PER_CM = 13.0


class Scan:
    """Lee Perry-Smith's "Infinite" from a folder, in about centimetres, lit from the front."""

    def __init__(self, folder: Path) -> None:
        mesh = trimesh.load_mesh(folder / "LeePerrySmith.glb", process=False)
        self.vertices = np.asarray(4.6 * (mesh.vertices - (0, 1.2, 0)), np.float32)
        self.triangles, self.uv = mesh.faces, mesh.visual.uv  # type: ignore[union-attr]
        self.colours = read_photo(folder / "Map-COL.jpg").pixels
        self.light = 0.6 + 0.4 * (mesh.vertex_normals @ (0, 0.45, 0.89)).clip(0)

    def photo(self, yaw: float) -> np.ndarray:
        """The head turned by these degrees, framed like a portrait."""
        camera = Camera(PIXELS_PER_CM, (np.array(FRAME[::-1]) - 1) / 2, rotation_matrix(yaw))
        points = camera.scaled(2).project(self.vertices)
        raster = rasterise(points, self.triangles, (2 * FRAME[0], 2 * FRAME[1]))
        places = raster.paint(self.uv * len(self.colours) - 0.5)
        image = cv2.remap(self.colours, places[..., 0], places[..., 1], cv2.INTER_LINEAR)
        image *= raster.paint(self.light)[..., None]
        image[~raster.mask] = 0.62, 0.65, 0.69
        return shrink(image, 2)
