"""The depth buffer at 512², beside embreex building its scene and casting the same rays."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.harness import Row, head, peak_memory, peer, side_by_side
from facetex.imaging.camera import Camera
from facetex.imaging.raster import rasterise

SIZE = 512


def rows() -> Iterator[Row]:
    mesh = head().mesh
    camera = Camera.framing(mesh.vertices, (SIZE, SIZE), yaw=20)

    def draw() -> np.ndarray:
        points = camera.project(mesh.vertices)
        return rasterise(points, mesh.triangles, (SIZE, SIZE), cull=False).triangle.ravel()

    work = f"Visibility at {SIZE}², {len(mesh.triangles):,} triangles"
    row = Row(work, side_by_side(draw)[0], "embreex", faster=10, peak_bytes=peak_memory(draw))
    if peer("embreex") is None:
        yield row
        return
    from embreex.mesh_construction import TriangleMesh
    from embreex.rtcore_scene import EmbreeScene

    origins, directions = pixel_rays(camera)
    vertices, triangles = mesh.vertices.astype(np.float32), mesh.triangles.astype(np.int32)

    def cast() -> np.ndarray:
        scene = EmbreeScene()
        TriangleMesh(scene, vertices, triangles)
        return scene.run(origins, directions)

    ours, theirs = side_by_side(draw, cast)
    same = np.mean(draw() == cast())
    note = f"the same triangle at {same:.2%} of pixels"
    yield replace(row, seconds=ours, beside_seconds=theirs, correct=same > 0.999, note=note)


def pixel_rays(camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """The origin and direction of the ray through each pixel centre, in the model's frame."""
    y, x = np.indices((SIZE, SIZE)).reshape(2, -1)
    eye = np.array([0, 0, camera.distance])
    through = np.c_[x - camera.offset[0], camera.offset[1] - y, 0 * x] / camera.scale
    origins = np.tile(eye @ camera.rotation, (len(x), 1))
    return origins.astype(np.float32), ((through - eye) @ camera.rotation).astype(np.float32)
