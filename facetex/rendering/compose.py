"""Put a textured head back into its photo."""

from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

from facetex.head.model import HeadModel
from facetex.head.view import View
from facetex.imaging.denoise import denoised
from facetex.imaging.reconcile import reconcile
from facetex.imaging.resample import blurred, enlarge, shrink, spread_inward
from facetex.inference.estimate import Estimate
from facetex.inference.prior import near_face
from facetex.io.images import Photo

FULL_DETAIL = 20
"""Up to this face width all the borrowed detail is added; a larger face shows more of its own."""
LEAST_SIGMA_CM = 0.05
"""Centimetres by which even a good fit misplaces the features and the outline."""


@dataclass(frozen=True, eq=False)
class Layer:
    """``colours`` and their ``opacity`` over a view's crop, ``zoom`` times as large."""

    colours: np.ndarray
    opacity: np.ndarray
    zoom: int


def background(photo: Photo, scale: float, noise: float) -> np.ndarray:
    """The photo interpolated bicubically, less its noise and whatever lies under transparency."""
    pixels = photo.pixels
    if photo.alpha is not None:
        opacity = photo.opacities
        pixels = np.where(opacity[..., None] > 0, pixels, spread_inward(pixels, opacity))
    image = enlarge(denoised(pixels, noise), scale)
    return image.clip(0, 1, out=image)


def rendered(view: View, texture: np.ndarray, zoom: int) -> Layer:
    """The face in its observed pose, fading out at its outline, beyond the narrow face and in an
    open mouth."""
    colours, opacity = _drawn(view, texture, zoom)
    inward = blurred(opacity, 0.15 * zoom * view.fit.camera.scale)
    return Layer(colours, np.minimum(opacity, np.clip(2.2 * inward - 1.1, 0, 1)), zoom)


def reconciled(view: View, estimate: Estimate, zoom: int) -> Layer:
    """The whole crop: the face where the examples explain it, a smooth interpolation elsewhere."""
    (noise, blur), detail = estimate.degradation, estimate.detail
    per_centimetre = zoom * view.fit.camera.scale
    room = min(1.0, FULL_DETAIL * (1 + 2 * blur) / view.fit.width)
    texture = (estimate.with_detail(room * detail) if detail else estimate).texture()
    colours, opacity = _drawn(view, texture, zoom)
    # The least error comes from averaging over where the features may really be.
    sigma, caution = view.fit.landmark_sigma_cm * per_centimetre, (1 - detail) ** 2
    colours = blurred(colours, caution * np.hypot(sigma, LEAST_SIGMA_CM * per_centimetre))
    outline = (0.4 + 0.3 * caution) * sigma
    opacity = blurred(opacity, np.hypot(outline, LEAST_SIGMA_CM * per_centimetre))
    opacity *= 1 - cv2.resize(estimate.outliers, opacity.shape[::-1])
    image = reconcile(view.image, view.usable, colours, opacity, noise=noise, blur=blur)
    # The crop reaches at least two pixels beyond the head, except where the photo ends.
    near = blurred(shrink(opacity, zoom), 1.0 + 0.02 * view.fit.width)
    return Layer(image, enlarge(np.minimum(30 * near, 1), zoom, cv2.INTER_LINEAR), zoom)


def _drawn(view: View, texture: np.ndarray, zoom: int) -> tuple[np.ndarray, np.ndarray]:
    """The head's colours, carried a little past its outline, and the opacity of its face."""
    model, finer = view.fit.model, max(1, round(view.refinement / zoom))
    raster = view.raster
    if zoom * finer != view.refinement:
        shape = tuple(np.multiply(view.usable.shape, zoom * finer))
        raster = view.fit.scaled(zoom * finer).raster(shape)
    colours = shrink(raster.finer(model.mesh).paint(texture), finer)
    cover = shrink(raster.mask, finer)
    step = max(1, round(0.2 * zoom * view.fit.camera.scale))
    small = [shrink(part, step) for part in (colours, cover)]
    around = spread_inward(small[0] / np.maximum(small[1], 1e-3)[..., None], small[1])
    colours += (1 - cover[..., None]) * cv2.resize(around, cover.shape[::-1])
    return colours, shrink(raster.paint(face_opacity(model) * (1 - view.gape)), finer)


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
    return np.minimum(2 * near_face(model), 1) ** 2
