"""Put a textured head back into its photo."""

import numpy as np

from facetex.head.model import HeadModel, per_model
from facetex.head.view import View
from facetex.imaging.resample import blurred, pull_push, shrink
from facetex.inference.prior import near_face
from facetex.rendering.layers import Layer


def rendered(view: View, texture: np.ndarray, zoom: int) -> Layer:
    """The face in its observed pose, fading out at its outline, beyond the narrow face and in an
    open mouth."""
    colours, opacity = drawn(view, texture, zoom)
    inward = blurred(opacity, 0.15 * zoom * view.fit.camera.scale)
    opacity = np.minimum(opacity, np.clip(2.2 * inward - 1.1, 0, 1))
    return Layer(colours, opacity, opacity, 0 * opacity, view.origin, zoom)


def drawn(view: View, texture: np.ndarray, zoom: int) -> tuple[np.ndarray, np.ndarray]:
    """The head's colours, carried a little past its outline, and the opacity of its face."""
    model, finer = view.fit.model, max(1, round(view.refinement / zoom))
    raster = view.raster_at(zoom * finer)
    colours = shrink(raster.finer(model.mesh).paint(texture), finer)
    cover = shrink(raster.mask, finer)
    colours = pull_push(colours / np.maximum(cover, 1e-3)[..., None], cover)
    return colours, shrink(raster.paint(face_opacity(model) * (1 - view.gape)), finer)


@per_model
def face_opacity(model: HeadModel) -> np.ndarray:
    """Per vertex: 1 on the narrow face, falling to 0 over about a centimetre beyond it."""
    return np.minimum(2 * near_face(model), 1) ** 2
