"""All the clutter on one fitted face."""

from dataclasses import replace

import cv2
import numpy as np

from facetex.clutter.covers import find_covers
from facetex.clutter.glasses import find_glasses
from facetex.clutter.misfit import Misfit, robust_misfit
from facetex.clutter.whiskers import find_whiskers
from facetex.database.database import Database
from facetex.head.view import View
from facetex.imaging.masks import grown

WORKING_WIDTH = 200
"""Clutter is looked for on a face of about this many pixels, if the photo has them."""
FINE_WIDTH, LEAST_WIDTH = 48, 16
"""On a narrower face, frames and hair cannot be told from skin; and then nothing can."""


def working_misfit(view: View, database: Database) -> Misfit:
    """The robust fit to a view, at the size at which clutter is looked for."""
    ratio = view.fit.width / WORKING_WIDTH
    return robust_misfit(view.shrunk(ratio) if ratio > 1.25 else view, database)


def clutter_parts(misfit: Misfit) -> dict[str, np.ndarray]:
    """A mask for each kind of clutter that can be seen at this size."""
    parts = {"covers": find_covers(misfit)}
    if misfit.view.fit.width >= FINE_WIDTH:
        bare = replace(misfit.view, usable=misfit.view.usable & ~grown(parts["covers"], 2))
        parts["glasses"] = find_glasses(replace(misfit, view=bare))
        parts["facial hair"] = find_whiskers(replace(misfit, view=bare))
    return parts


def find_clutter(view: View, database: Database) -> np.ndarray:
    """The pixels of a view that show clutter. ``database`` should hold no facial hair."""
    mask = np.zeros_like(view.usable)
    if view.fit.width < LEAST_WIDTH:
        return mask
    misfit = working_misfit(view, database)
    found = np.any(list(clutter_parts(misfit).values()), axis=0).astype(np.float32)
    zoom = view.fit.width / misfit.view.fit.width
    found = cv2.resize(found, None, fx=zoom, fy=zoom)[: len(mask), : mask.shape[1]]
    mask[: len(found), : found.shape[1]] = found > 0.25
    return mask & view.usable
