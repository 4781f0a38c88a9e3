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


def distrusted(hole: np.ndarray, width: float) -> np.ndarray:
    """A hole in a face this wide, with the rim that a cover's shadow, blur or JPEG may tint."""
    wider, window = hole.copy(), around(hole, 2 + round(RIM * width))
    wider[window] |= dilate(opened(hole[window], THIN * width), RIM * width)
    return wider


def sketched(blank: Photo, hole: np.ndarray, proposals: Sequence[Restoration]) -> Photo:
    """A `blanked` photo with the network's picture of each head in the hole."""
    samples, heads = blank.samples.copy(), [proposal.head for proposal in proposals]
    for rank, proposal in enumerate(proposals):
        window, origin = head_window(proposal, blank.shape)
        part, own = samples[window], hole[window] & territory(heads, rank, window)
        layer = proposal.onto(np.dstack([proposal.picture, proposal.opacity]), own.shape, origin)
        colours, opacity = np.split(layer[own].clip(0, 1), [3], axis=1)
        part[own] = _like(part, part[own] * (1 - opacity) + white_of(part) * colours * opacity)
    return replace(blank, samples=samples)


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
