"""The 3D viewer: drag to orbit, scroll to zoom, click to pick a vertex."""

from typing import Any

import numpy as np
import traitlets
from ipywidgets import Box

from facetex.io.images import to_bytes
from facetex.mesh.mesh import Mesh
from facetex.widgets.pictures import BACKDROP, Head, Picture

SIZE = 640
_DISTANCE = 80.0


class Viewer(Box):
    """Shows a `Picture` of a `Head`. As a control, its ``value`` is the vertex last clicked.

    Only what has changed goes to the browser, and the camera stays where the user left it.
    """

    value = traitlets.Int(0)

    def __init__(self, value: int | None = None) -> None:
        super().__init__(value=int(value or 0), _dom_classes=["facetex-viewer"])
        self._picks = value is not None
        self._head: Head | None = None
        self.surface: Any = None

    def show(self, picture: Picture) -> None:
        """Replace the head's colours, and its shape if that is another."""
        head, last = picture.content, self._head
        assert isinstance(head, Head)
        if last is None or head.mesh is not last.mesh or head.fine != last.fine:
            self._build(head)
        else:
            attributes = self.surface.geometry.attributes
            attributes["color"].array = to_bytes(head.colours)
            if head.shape is not last.shape:
                attributes["position"].array = _drawn(head).vertices
        self._head = head

    def still(self, picture: Picture) -> Picture:
        """The picture as it is: it renders its own head."""
        return picture

    def pick(self, point: Any) -> None:
        """Set ``value`` to the vertex nearest to a point in the model's frame."""
        assert self._head is not None
        self.value = int(np.linalg.norm(self._head.shape - point, axis=1).argmin())

    def _build(self, head: Head) -> None:
        import pythreejs as three

        mesh = _drawn(head)
        geometry = three.BufferGeometry(
            index=three.BufferAttribute(mesh.triangles.astype(np.uint32).ravel(), normalized=False),
            attributes={
                "position": three.BufferAttribute(mesh.vertices, normalized=False),
                "color": three.BufferAttribute(to_bytes(head.colours), normalized=True),
            },
        )
        if self.surface is not None:
            self.surface.geometry = geometry
            return
        material = three.MeshBasicMaterial(vertexColors="VertexColors", side="DoubleSide")
        self.surface = three.Mesh(geometry, material)
        low, high, turn = head.shape.min(axis=0), head.shape.max(axis=0), np.radians(head.yaw)
        centre = (low + high).astype(float) / 2
        camera = three.PerspectiveCamera(
            position=(centre + _DISTANCE * np.array([-np.sin(turn), 0, np.cos(turn)])).tolist(),
            fov=float(np.degrees(2 * np.arctan(0.57 * (high - low).max() / _DISTANCE))),
            near=1,
        )
        controls = [
            three.OrbitControls(
                camera, target=tuple(centre.tolist()), minDistance=25, maxDistance=160
            )
        ]
        if self._picks:
            picker = three.Picker(controlling=self.surface, event="click")
            picker.observe(lambda _: picker.point != (0, 0, 0) and self.pick(picker.point), "point")
            controls.append(picker)
        scene = three.Scene(children=[self.surface, camera], background=BACKDROP)
        renderer = three.Renderer(scene, camera, controls, width=SIZE, height=SIZE, antialias=True)
        self.children = (renderer,)


def _drawn(head: Head) -> Mesh:
    """The mesh that has a vertex for each of the head's colours."""
    if head.fine:
        return Mesh(head.mesh.to_samples(head.shape).astype("f4"), head.mesh.finer.triangles)
    return Mesh(head.shape.astype("f4"), head.mesh.triangles)
