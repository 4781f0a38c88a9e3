"""The default method's picture: the network's, the examples' estimate, and real patches' detail."""

from dataclasses import replace

import cv2
import numpy as np

from facetex.head.view import View
from facetex.imaging.reconcile import unobserved
from facetex.imaging.resample import blurred
from facetex.inference.estimate import Estimate
from facetex.rendering.compose import drawn
from facetex.rendering.layers import Layer

EVEN, MISPLACED_CM = 5.0, 0.2
"""The misfit at which the estimate's variance equals the network's, and the landmarks' sigma that
doubles it."""
BORROWED, UNBLURRED = 0.7, 0.5
"""At full detail: the share that is added of the patches' detail, and of what the estimate lost by
averaging over where it may be."""
CRISP, CRISP_CM = {12: 2.0, 24: 3.3, 36: 1.0, 48: 0.25}, 0.13
"""By the face's width, the gain of an unsharp mask on the network's share, and its radius. A
smaller face's edges are often misplaced, and a larger one's are near their true strength."""
FULL_DETAIL = 20
"""Up to this face width all the borrowed detail is added; a larger face shows more of its own."""
UNDERRATED, IMPROVED = 1.15, 0.25
"""The picture's error over the network's sigma, and its share that goes with the estimate."""


def weighed(layer: Layer, view: View, estimate: Estimate) -> Layer:
    """The least-error picture: the network's and the estimate's, by their inverse variances.

    What changes is invisible at the photo's resolution, so it agrees with the input as before.
    """
    sharp, opacity = drawn(view, estimate.mean_texture(), layer.zoom)
    weight = estimate_share(layer, view, estimate, opacity)
    # The least error comes from averaging over where the features may really be.
    mean = sharp if estimate.misfit is None else blurred(sharp, misplacement(layer, view))
    share, pixel = weight[..., None], layer.zoom * view.pixel
    colours = layer.colours + unobserved(share * (mean - layer.colours), pixel)
    edges = colours - blurred(colours, CRISP_CM * layer.zoom * view.fit.camera.scale)
    gain = float(np.interp(view.fit.width / view.pixel, list(CRISP), list(CRISP.values())))
    crisp = gain * layer.face * (1 - weight * opacity)
    return replace(
        layer,
        colours=colours,
        sigma=UNDERRATED * layer.sigma * (1 - IMPROVED * weight),
        understated=UNBLURRED * share * (sharp - mean) + crisp[..., None] * edges,
        share=weight * opacity,
    )


def detailed(layer: Layer, view: View, estimate: Estimate) -> Layer:
    """With what a mean lacks: real patches' detail, and its own at nearer its true strength.

    Patches are left out as far as the examples fail to explain the face, as at teeth and glasses.
    """
    if layer.share is None:
        return layer
    room = min(1.0, FULL_DETAIL * view.pixel / view.fit.width)
    less = estimate.with_detail(BORROWED * room * estimate.detail) if estimate.detail else estimate
    if not (added := less.texture() - estimate.mean_texture()).any():
        return layer
    change = layer.share[..., None] ** 0.5 * drawn(view, added, layer.zoom)[0]
    change += np.float32(estimate.detail) * layer.understated
    return replace(layer, colours=layer.colours + unobserved(change, layer.zoom * view.pixel))


def estimate_share(layer: Layer, view: View, estimate: Estimate, opacity: np.ndarray) -> np.ndarray:
    """The estimate's share of each pixel. One that cannot tell its misfit takes the whole face."""
    sigma_cm = view.fit.landmark_sigma_cm
    weight = blurred(opacity, misplacement(layer, view))
    if (misfit := estimate.misfit) is None:
        return weight
    variance = misfit * np.float32((1 + (sigma_cm / MISPLACED_CM) ** 2) / EVEN)
    if found := view.restoration:  # The examples would put eyes on dark lenses.
        hidden = np.maximum(found.masks["lenses"], found.masks["cover"])
        weight *= 1 - found.onto(hidden, weight.shape, layer.origin, layer.zoom).clip(0, 1)
    # The two err alike in part, so a near-perfect estimate takes more than its variance says.
    return (
        weight
        * (1 + layer.face)
        / 2
        / np.maximum(1, 0.8 + cv2.resize(variance, weight.shape[::-1]))
    )


def misplacement(layer: Layer, view: View) -> float:
    """By how many of the layer's pixels the fit may miss a feature; even a good one does."""
    return 0.45 * np.hypot(view.fit.landmark_sigma_cm, 0.1) * layer.zoom * view.fit.camera.scale
