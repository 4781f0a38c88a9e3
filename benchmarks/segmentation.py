"""The whole segmentation, beside one potpourri3d fast-marching solve for each patch. A tenth
of those solves are timed.
"""

from collections.abc import Iterator
from functools import partial

from benchmarks.harness import PATCHES, Row, head, peak_memory, peer, side_by_side, timed
from facetex.mesh.mesh import Mesh
from facetex.mesh.segmentation import Patches, segment


def rows() -> Iterator[Row]:
    model = head()
    vertices, triangles = model.mesh.vertices, model.mesh.triangles

    def run(symmetric: bool) -> Patches:
        mirror = model.mirror if symmetric else None
        return segment(Mesh(vertices, triangles), model.eyes, patches=PATCHES, mirror=mirror)

    theirs = None
    if potpourri3d := peer("potpourri3d"):
        solver = potpourri3d.MeshFastMarchingDistanceSolver(vertices, triangles)
        centres = run(False).centres[::10].tolist()
        theirs = (
            PATCHES
            / len(centres)
            * sum(timed(partial(solver.compute_distance, [[(c, [])]])) for c in centres)
        )
    for name, symmetric in ("Segmentation", False), ("Symmetric segmentation", True):
        work = partial(run, symmetric)
        yield Row(
            f"{name}, {len(vertices):,} vertices",
            side_by_side(work)[0],
            f"potpourri3d, {PATCHES} solves",
            theirs,
            faster=10,
            peak_bytes=peak_memory(work),
        )
