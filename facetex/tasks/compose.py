"""Put a textured head back into its photo."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from facetex.head.model import HeadModel
from facetex.head.view import View
from facetex.imaging.resample import blurred, shrink
from facetex.mesh.stitch import smoothed


@dataclass(frozen=True, eq=False)
class Layer:
    """``colours`` and their ``opacity`` over a view's crop, ``zoom`` times as large."""

    colours: np.ndarray
    opacity: np.ndarray
    zoom: int


def rendered(view: View, texture: np.ndarray, zoom: int) -> Layer:
    """The face in its observed pose, fading out beyond the narrow face and in an open mouth."""
    model, finer = view.fit.model, -(-view.refinement // zoom)
    fit = view.fit.scaled(zoom * finer)
    raster = fit.raster(tuple(np.multiply(view.usable.shape, zoom * finer)))
    colours = raster.finer(model.mesh).paint(texture)
    inside = cv2.distanceTransform(raster.mask.view(np.uint8), cv2.DIST_L2, 3) / fit.camera.scale
    opacity = raster.paint(face_opacity(model) * (1 - view.gape)) * np.minimum(inside / 0.25, 1)
    opacity = np.minimum(opacity, blurred(opacity, 0.1 * fit.camera.scale))
    weighted, opacity = shrink(colours * opacity[..., None], finer), shrink(opacity, finer)
    return Layer(weighted / np.maximum(opacity, 1e-6)[..., None], opacity, zoom)


def paste(canvas: np.ndarray, layer: Layer, origin: tuple[int, int], scale: float) -> None:
    """Blend a layer into the photo enlarged by ``scale``, in place."""
    stack = np.dstack([layer.colours * layer.opacity[..., None], layer.opacity])
    corner = np.multiply(origin, scale)
    left, top = corner.astype(int)
    if layer.zoom != scale:
        stack = shrink(stack, layer.zoom / scale)
        shift = np.column_stack([np.eye(2), corner - (left, top)])
        size = stack.shape[1] + 1, stack.shape[0] + 1
        flags = {"flags": cv2.INTER_CUBIC, "borderMode": cv2.BORDER_REPLICATE}
        stack = cv2.warpAffine(stack, shift, size, **flags)  # type: ignore[call-overload]
    part = canvas[top : top + stack.shape[0], left : left + stack.shape[1]]
    stack = stack[: part.shape[0], : part.shape[1]]
    part[:] = (part * (1 - stack[..., 3:]) + stack[..., :3]).clip(0, 1)


@lru_cache(maxsize=4)
def face_opacity(model: HeadModel) -> np.ndarray:
    """Per vertex: 1 on the narrow face, falling to 0 over about a centimetre beyond it."""
    return np.minimum(2 * smoothed(model.mesh, model.face, 60), 1) ** 2
