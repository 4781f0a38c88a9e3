"""Find a moustache or a beard: where hair can grow, rougher than the cheeks and unlike skin."""

from functools import lru_cache

import cv2
import numpy as np

from facetex.head import regions
from facetex.head.model import HeadModel
from facetex.imaging.masks import closed, dilate, joined, opened
from facetex.imaging.resample import blurred
from facetex.occlusion.misfit import Misfit, tones

HAIRY, DOWNY = 0.3, 0.1
"""The `hairiness` that half of the upper lip or of the chin must have, and that joins on to it."""


@lru_cache(maxsize=4)
def beard_zone(model: HeadModel) -> np.ndarray:
    """The vertices below a line from the base of the nose to the ears."""
    x, y, _ = model.rest.T
    base, wing, ear = model.anchors[[33, 35, 15]]
    top = np.interp(np.abs(x), (wing[0], 4.5, ear[0]), (base[1] - 0.1, base[1] + 1, ear[1] + 1))
    return (y < top) & (regions.ear_distance(model) > 1.1)


def roughness(misfit: Misfit) -> np.ndarray:
    """The strength of the fine grain in lightness. Clean edges, as of lips, add little to it."""
    lightness = np.ascontiguousarray(misfit.tones[..., 0])
    grain = np.abs(lightness - cv2.medianBlur(lightness, 5 if misfit.scale > 9 else 3))
    return blurred(np.sqrt(grain + 0.002), 0.22 * misfit.scale) ** 2


def hairiness(misfit: Misfit) -> np.ndarray:
    """Per pixel, the excess of roughness times the loss of colour or light: near 0 on skin."""
    anchors, (x, y, _) = misfit.view.fit.model.anchors, np.moveaxis(misfit.place, 2, 0)
    cheeks = misfit.face & (y < anchors[40, 1] - 1.2) & (y > anchors[33, 1] + 0.5) & (np.abs(x) < 5)
    if not cheeks.any():
        return np.zeros(cheeks.shape, np.float32)
    rough, error = roughness(misfit), misfit.tones - tones(misfit.expected)
    rough = np.log2(rough / np.median(rough[cheeks]))
    error = misfit.mean(error - np.median(error[cheeks], axis=0), misfit.head, 0.15)
    warmth = max(np.median(misfit.tones[cheeks, 1]), 0.25)
    unlike = 1.5 * (-error[..., 1] / warmth).clip(0) + 1.2 * (-error[..., 0]).clip(0)
    return (rough + 0.6 * unlike - 0.2).clip(0, 1.5) * (unlike + 0.1).clip(0, 1)


def find_facial_hair(misfit: Misfit) -> np.ndarray:
    """The pixels of facial hair, with a margin; none on a shaven face."""
    model, scale, (x, y, _) = misfit.view.fit.model, misfit.scale, np.moveaxis(misfit.place, 2, 0)
    anchors, hair = model.anchors, hairiness(misfit)
    zone = misfit.region(beard_zone(model)) & misfit.face
    skin = zone & ~dilate(misfit.lips, 0.1 * scale)
    lip = skin & (np.abs(x) < anchors[54, 0]) & (y > anchors[54, 1]) & (y < anchors[33, 1] - 0.3)
    chin = skin & (np.abs(x) < 2) & (y < anchors[57, 1] - 1.2) & (y > anchors[8, 1] + 0.3)
    moustache, beard = (
        part.sum() > scale**2 and np.median(hair[part]) > HAIRY for part in (lip, chin)
    )
    if not (moustache or beard):
        return np.zeros_like(zone)
    if not (beard or (chin.any() and np.median(hair[chin]) > 1.5 * DOWNY)):
        zone &= (np.abs(x) < anchors[54, 0] + 2.2) & (y > anchors[57, 1] - 1)
    lips = _bare_lips(misfit, hair)
    hairy = opened(zone & ~lips & ((hair > DOWNY) | misfit.lips), 0.15 * scale)
    found = closed(joined(hairy, (lip | chin) & (hair > HAIRY)), 0.8 * scale)
    room = dilate(zone, 0.1 * scale + 1) | (dilate(zone, 0.35 * scale) & (hair > HAIRY))
    if beard:
        below = _beyond_the_jaw(misfit, found & (hair > HAIRY) & ~misfit.lips)
        found, room = (
            closed(found | dilate(below & ~misfit.face, 0.3 * scale), 0.8 * scale),
            room | ~misfit.face,
        )
    return dilate(found, 0.4 * scale) & ~opened(lips, 0.1 * scale) & room


def _bare_lips(misfit: Misfit, hair: np.ndarray) -> np.ndarray:
    """The mouth, less what a moustache hangs over. Teeth are as rough and grey, but light."""
    upper, inside = (
        misfit.polygon([*range(48, 55), 64, 63, 62, 61, 60]),
        misfit.polygon(range(60, 68)),
    )
    overhung = (hair[upper] > 2 * HAIRY).sum() > 0.5 * upper.sum()
    teeth = (misfit.error[inside, 0] > 0.3).sum() > 0.3 * misfit.scale**2
    if overhung and not teeth:
        return np.zeros_like(upper)
    return misfit.lips & ~(upper & (hair > 2 * HAIRY) & ~dilate(inside, 0.15 * misfit.scale))


def _beyond_the_jaw(misfit: Misfit, beard: np.ndarray) -> np.ndarray:
    """What continues a beard off the face, as rough as it is and of about its colour."""
    if not beard.any():
        return beard
    scale, rough, colour = (
        misfit.scale,
        roughness(misfit),
        blurred(misfit.tones, 0.1 * misfit.scale),
    )
    low, high = np.quantile(colour[beard], (0.05, 0.95), axis=0)
    alike = (np.abs(colour - colour.clip(low, high)) < (0.55, 0.1, 0.04)).all(axis=2)
    above = misfit.region(~beard_zone(misfit.view.fit.model))
    alike &= (rough > 0.55 * np.median(rough[beard])) & dilate(beard, 4 * scale)
    return joined(opened((alike & ~dilate(above, scale)) | beard, 0.5 * scale), beard)
