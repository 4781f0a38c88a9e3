"""All the occlusion on one fitted face."""

import cv2
import numpy as np
from scipy import ndimage

from facetex.database.database import Database
from facetex.head.view import View
from facetex.imaging.resample import enlarge
from facetex.occlusion.covers import find_covers, find_outlined
from facetex.occlusion.facial_hair import find_facial_hair
from facetex.occlusion.glasses import find_glasses
from facetex.occlusion.hands import find_hands
from facetex.occlusion.misfit import Misfit, robust_misfit

WORKING_WIDTH = 200
"""Occlusion is looked for on a face of about this many pixels, if the photo has them."""
LEAST_WIDTH, FINE_WIDTH, OUTLINE_WIDTH = 16, 48, 96
"""The face widths from which covers show by their colour; frames and hair; and sharp outlines."""


def working_misfit(view: View, database: Database) -> Misfit:
    """The robust fit to a view, at the size at which occlusion is looked for."""
    ratio = view.fit.width / WORKING_WIDTH
    return robust_misfit(view.shrunk(ratio) if ratio > 1.25 else view, database)


def occlusion_parts(misfit: Misfit) -> dict[str, np.ndarray]:
    """A mask for each kind of occlusion that can be seen at this size."""
    width, covers = misfit.view.fit.width, find_covers(misfit)
    if width < FINE_WIDTH:
        return {
            "covers": covers,
            "glasses": np.zeros_like(covers),
            "facial hair": np.zeros_like(covers),
        }
    covers |= find_hands(misfit.without(covers))
    glasses = find_glasses(misfit, covers)
    if width >= OUTLINE_WIDTH:
        # A rim is an outline too, and must not take the eye inside it along.
        outlined = find_outlined(misfit, ndimage.binary_fill_holes(covers | glasses))
        covers |= outlined
        if outlined.any() and glasses.any():  # The cover's pattern may have passed for a bridge.
            glasses = find_glasses(misfit, covers)
    return {
        "covers": covers,
        "glasses": glasses,
        "facial hair": find_facial_hair(misfit.without(covers)),
    }


def find_occlusion(view: View, database: Database, *, shave: bool = True) -> np.ndarray:
    """The pixels of a view that show occlusion; facial hair counts if ``shave``.

    The ``database`` should hold no facial hair, or it will explain some of it.
    """
    mask = np.zeros_like(view.usable)
    if view.fit.width < LEAST_WIDTH:
        return mask
    misfit = working_misfit(view, database)
    parts = occlusion_parts(misfit)
    found = parts["covers"] | parts["glasses"] | (parts["facial hair"] & shave)
    zoom = view.fit.width / misfit.view.fit.width
    found = enlarge(found.astype("f4"), zoom, cv2.INTER_LINEAR)[: len(mask), : mask.shape[1]]
    mask[: len(found), : found.shape[1]] = found > 0.25
    return mask & view.usable
