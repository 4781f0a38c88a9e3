"""The 3D viewer: drag to orbit, pinch or Ctrl-scroll to zoom, click to pick a vertex."""

from pathlib import Path
from typing import Any

import numpy as np
import traitlets
from anywidget import AnyWidget
from ipywidgets import Box

from facetex.imaging.camera import rotation_matrix
from facetex.io.images import to_bytes
from facetex.mesh.mesh import Mesh
from facetex.widgets.pictures import BACKDROP, Head, Picture

WIDTH, HEIGHT = 540, 630
_DISTANCE = 110.0


class _Guard(AnyWidget):
    _esm = Path(__file__).with_suffix(".js").read_text(encoding="utf-8")


class Viewer(Box):
    """Shows a `Picture` of a `Head`. As a control, its ``value`` is the vertex last clicked.

    Only what has changed goes to the browser, and the camera stays where the user left it.
    Viewers that share the dictionary ``cameras`` turn together.
    """

    value = traitlets.Int(0)

    def __init__(self, value: int | None = None) -> None:
        super().__init__(value=int(value or 0), _dom_classes=["facetex-viewer"])
        self._picks = value is not None
        self._head: Head | None = None
        self.surface: Any = None
        self.cameras: dict[float, Any] = {}

    def show(self, picture: Picture) -> None:
        """Replace the head's colours, and its shape if that is another."""
        head, last = picture.content, self._head
        assert isinstance(head, Head)
        if last is None or head.mesh is not last.mesh or head.fine != last.fine:
            self._build(head)
        else:
            attributes = self.surface.geometry.attributes
            attributes["color"].array = to_bytes(head.colours)
            if not np.array_equal(head.shape, last.shape):
                attributes["position"].array = _drawn(head).vertices
        self._head = head

    def pick(self, point: Any) -> None:
        """Set ``value`` to the vertex nearest to a point of the model. The origin is a miss."""
        if self._head and any(point):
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
        camera, target = self.cameras.get(head.yaw) or _camera(head)
        self.cameras[head.yaw] = camera, target
        controls = [three.OrbitControls(camera, target=target, minDistance=25, maxDistance=200)]
        if self._picks:
            picker = three.Picker(controlling=self.surface, event="click")
            picker.observe(lambda change: self.pick(change.new), "point")
            controls.append(picker)
        scene = three.Scene(children=[self.surface], background=BACKDROP)
        renderer = three.Renderer(
            scene, camera, controls, width=WIDTH, height=HEIGHT, antialias=True
        )
        self.children = renderer, _Guard()


def _camera(head: Head) -> tuple[Any, tuple[float, ...]]:
    """A camera that frames the head as its static picture does, and the point that it looks at."""
    from pythreejs import PerspectiveCamera

    turn = rotation_matrix(head.yaw)
    turned = head.shape @ turn.T
    low, high = turned.min(axis=0), turned.max(axis=0)
    centre, reach = (low + high) / 2 @ turn, (high - low)[:2] * (HEIGHT / WIDTH, 1)
    camera = PerspectiveCamera(
        position=(centre + _DISTANCE * turn[2]).tolist(),
        fov=float(np.degrees(2 * np.arctan(0.56 * reach.max() / _DISTANCE))),
        aspect=WIDTH / HEIGHT,
        near=1,
    )
    return camera, tuple(centre.tolist())


def _drawn(head: Head) -> Mesh:
    """The mesh that has a vertex for each of the head's colours."""
    if head.fine:
        return Mesh(head.mesh.to_samples(head.shape).astype("f4"), head.mesh.finer.triangles)
    return Mesh(head.shape.astype("f4"), head.mesh.triangles)
