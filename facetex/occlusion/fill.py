"""Draw a completed head into the hidden pixels of its photo, by Poisson blending (section 6.4)."""

from functools import lru_cache

import numpy as np

from facetex.head import regions
from facetex.head.fit import Fit
from facetex.head.model import HeadModel
from facetex.head.view import View
from facetex.imaging.inpaint import extended, inpaint
from facetex.imaging.masks import around, dilate
from facetex.imaging.resample import blurred, greyed
from facetex.io.images import Photo
from facetex.occlusion.facial_hair import beard_zone
from facetex.occlusion.misfit import BLACK, tones
from facetex.rendering.compose import rendered

MARGIN = 3.0
"""Centimetres around the head to which occlusion may reach."""
SMALL, REACH, SEAM = 0.18, 1.5, 0.12
"""Centimetres over which a `SMALL` log ratio at the rim is carried inward, and a large one."""
UNLIKE_SKIN = np.array([0.55, 0.25, 0.12], np.float32)
"""Differences in `tones` from which a pixel shows hair, clothes or backdrop instead of the head."""


def wide_view(photo: Photo, fit: Fit, hidden: np.ndarray | None = None) -> View:
    """A view with room for what stands out from the head."""
    return View.of(photo, fit, hidden=hidden, margin=3 + MARGIN * fit.camera.scale)


def inpaint_face(view: View, texture: np.ndarray, hole: np.ndarray) -> np.ndarray:
    """The view's crop with its ``hole`` replaced: by the head, or else by its surroundings."""
    result = view.image.copy()
    if hole.any():
        rows, columns = near = around(hole, 3 + round(REACH * view.fit.camera.scale))
        fit = view.fit.cropped(columns.start, rows.start)
        patch = _blended(View(view.image[near], fit, view.usable[near]), texture)
        np.copyto(result[near], greyed(patch) if view.grey else patch, where=hole[near][..., None])
    return result


def _blended(view: View, texture: np.ndarray) -> np.ndarray:
    """The drawn head, made to meet the usable pixels. Blending ratios keeps a pupil black."""
    scale, guide = view.fit.camera.scale, rendered(view, texture, 1).colours.clip(0)
    skin = _skin(view, guide)
    grain = skin * _missing_grain(view, guide, view.usable & (skin > 0.9))
    if (skin[dilate(~view.usable, 1)] < 0.99).any():
        behind = extended(view.image, ~view.usable | dilate(skin > 0.5, 0.15 * scale), 0.15 * scale)
        guide = behind + skin[..., None] * (guide - behind)
    # A large difference is a lip, a nostril or a stray hair, and says nothing of nearby skin.
    difference = np.log((view.image + BLACK) / (guide + BLACK))
    small = difference.clip(-SMALL, SMALL)
    parts = (small, REACH), (difference - small, SEAM)
    change = sum(inpaint(part, ~view.usable, reach * scale) for part, reach in parts)
    return ((guide + BLACK) * np.exp(change) * (1 + grain[..., None]) - BLACK).clip(0, 1)


def _skin(view: View, head: np.ndarray) -> np.ndarray:
    """How much of each pixel is bare head. A hairline or a collar is continued through a hole."""
    model, scale = view.fit.model, view.fit.camera.scale
    solid, certain = (view.paint(values) for values in _solidity(model))
    error = np.linalg.norm((tones(view.image) - tones(head)) / UNLIKE_SKIN, axis=2)
    bare = np.maximum(error < 1, certain)[..., None]
    bare = inpaint(bare, (~view.usable | (solid == 0)) & (certain < 0.5))[..., 0]
    bare = np.clip(6 * blurred(bare, 0.06 * scale) - 3, 0, 1)
    return blurred(solid * np.maximum(bare, certain), 0.03 * scale)


def _missing_grain(view: View, head: np.ndarray, skin: np.ndarray) -> np.ndarray:
    """Relative noise that makes the drawn head as grainy as the photo's own skin."""
    noise = np.random.default_rng(0).standard_normal(skin.shape, np.float32)
    noise = blurred(noise, max(0.5, 0.02 * view.fit.camera.scale))
    if not skin.any():
        return 0 * noise
    real, drawn, unit = (
        np.median(np.abs(plane - blurred(plane, 1.0))[skin]) ** 2
        for plane in (*(np.log(image[..., 1] + BLACK) for image in (view.image, head)), noise)
    )
    return noise * np.float32((max(real - 2 * drawn, 0) / (unit + 1e-9)) ** 0.5)


@lru_cache(maxsize=4)
def _solidity(model: HeadModel) -> tuple[np.ndarray, np.ndarray]:
    """Per vertex: 1, fading toward the mesh's open edge; and whether it is bare in any photo."""
    certain = model.face & (regions.features(model) | beard_zone(model))
    return np.maximum(regions.rim_distance(model) / 2, model.face), certain
