"""The first filling of a hole: interpolation from its rim, then the network's proposal."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facetex.imaging.inpaint import inpaint
from facetex.imaging.masks import around, dilate, opened
from facetex.io.images import Photo, read_photo, white_of
from facetex.networks.canvas import Placement
from facetex.networks.restorer import Restoration
from facetex.occlusion.find import head_window

THIN, RIM = 0.025, 0.025
"""In face widths: half the thickness of what casts no shadow, and the fringe of anything else."""


def blanked(photo: Photo, hole: np.ndarray) -> Photo:
    """The photo with nothing left of what was erased from it or lay in the hole.

    The hole's colours and opacity are interpolated from its rim.
    """
    if photo.alpha is None and not hole.any():
        return photo
    planes = np.dstack([photo.samples] if photo.alpha is None else [photo.samples, photo.alpha])
    if photo.alpha is not None:
        planes[photo.alpha == 0, :3] = white_of(planes)
    window = around(hole, 2)
    planes[window] = _like(planes, inpaint(planes[window], hole[window]))
    return read_photo(planes, name=photo.name)


def solid(hole: np.ndarray, width: float) -> np.ndarray:
    """A hole in a face this wide, less its thin parts."""
    thick, window = np.zeros_like(hole), around(hole, 2)
    thick[window] = opened(hole[window], THIN * width) if hole.any() else False
    return thick


def distrusted(hole: np.ndarray, width: float) -> np.ndarray:
    """A hole with the rim that a cover's shadow, blur or JPEG may tint."""
    wider, window = hole.copy(), around(hole, 2 + round(RIM * width))
    wider[window] |= dilate(solid(hole[window], width), RIM * width)
    return wider


def sketched(blank: Photo, hole: np.ndarray, proposals: Sequence[Restoration]) -> Photo:
    """A `blanked` photo with the network's picture of each head Poisson-blended into the hole."""
    samples, heads = blank.samples.copy(), [proposal.head for proposal in proposals]
    for rank, proposal in enumerate(proposals):
        window, origin = head_window(proposal, blank.shape)
        image, own = Photo(samples[window]).pixels, hole[window] & territory(heads, rank, window)
        picture = proposal.onto(proposal.picture, own.shape, origin)
        change = picture + inpaint(image - picture, hole[window]) - image
        opacity = proposal.onto(np.minimum(4 * proposal.opacity, 1), own.shape, origin)
        write_pixels(samples[window], own, image + opacity[..., None] * change)
    return replace(blank, samples=samples)


def write_pixels(samples: np.ndarray, mask: np.ndarray, image: np.ndarray) -> None:
    """Copy a float image's masked pixels into samples of any depth."""
    samples[mask] = _like(samples, image[mask].clip(0, 1) * white_of(samples))


def proposal_sigma(hole: np.ndarray, proposals: Sequence[Restoration]) -> np.ndarray:
    """The deviation of the network's error at each pixel of the hole, and zero outside it."""
    sigma, heads = np.zeros(hole.shape, np.float32), [proposal.head for proposal in proposals]
    for rank, proposal in enumerate(proposals):
        window, origin = head_window(proposal, hole.shape)
        own = hole[window] & territory(heads, rank, window)
        sigma[window][own] = proposal.onto(proposal.sigma, own.shape, origin)[own]
    return sigma


def territory(heads: Sequence[Placement], rank: int, window: tuple[slice, slice]) -> np.ndarray:
    """The pixels of a window that are nearest to one of the heads, in that head's widths."""
    y, x = np.ogrid[window]
    distances = [
        np.hypot(x - head.centre.real, y - head.centre.imag) / head.width for head in heads
    ]
    return np.argmin(distances, axis=0) == rank


def _like(samples: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.rint(values) if samples.dtype.kind == "u" else values
