"""Draw a completed head into the hidden pixels of its photo, by Poisson blending (section 6.4)."""

from functools import lru_cache

import numpy as np

from facetex.head import regions
from facetex.head.model import HeadModel
from facetex.head.view import View
from facetex.imaging.inpaint import grown, inpaint
from facetex.imaging.resample import blurred, greyed, shrink
from facetex.tasks.compose import rendered

REACH = 1.5
"""Centimetres over which a difference between photo and head at the rim is carried inward."""


def window_of(view: View) -> tuple[slice, slice]:
    """Where a view's crop lies in its photo."""
    (left, top), (height, width) = view.origin, view.usable.shape
    return np.s_[top : top + height, left : left + width]


def head_opacity(view: View) -> np.ndarray:
    """How much of each pixel of the crop the head covers; it fades toward the mesh's open edge."""
    return shrink(view.raster.paint(_solidity(view.fit.model)), view.refinement)


def filled(view: View, texture: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """The view's crop with its ``hole`` replaced: by the head, and beside it by the surroundings."""
    if not hole.any():
        return view.image
    scale = view.fit.camera.scale
    opacity = blurred(head_opacity(view), 0.03 * scale)[..., None]
    guide = rendered(view, texture, 1).colours
    if (opacity[grown(hole, 1)] < 0.99).any():
        behind = inpaint(view.image, ~view.usable | grown(opacity[..., 0] > 0.5, 0.25 * scale))
        guide = behind + opacity * (guide - behind)
    patch = (guide + inpaint(view.image - guide, ~view.usable, REACH * scale)).clip(0, 1)
    return np.where(hole[..., None], greyed(patch) if view.grey else patch, view.image)


@lru_cache(maxsize=4)
def _solidity(model: HeadModel) -> np.ndarray:
    return np.maximum(regions.rim_distance(model) / 2, model.face)
