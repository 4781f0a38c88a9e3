"""Skin: its two pigments, pores, freckles, moles and lines."""

import numpy as np

from facetex.datasets.studio import anatomy
from facetex.datasets.studio.coat import Coat
from facetex.datasets.studio.fields import bell, ramp
from facetex.datasets.studio.noise import noise
from facetex.datasets.studio.traits import Traits

MELANIN = (0.72, 1.0, 1.25)
BLOOD = (0.22, 1.0, 0.85)
SHADOW = (0.8, 1.0, 1.02)
"""How much red, green and blue each absorbs. A shadow is a crease too fine for the mesh."""


def paint_skin(coat: Coat, who: Traits, rng: np.random.Generator, ears: np.ndarray) -> None:
    """Lay the skin over everything. ``ears`` is 1 on the ears and 0 elsewhere."""
    coat.colour[:] = who.skin[:, None]
    coat.gloss[:], coat.sharpness[:] = 0.05, 18
    pores, mottle = coat.grain(rng, 0.075), coat.grain(rng, 0.27)
    coat.stain(MELANIN, 0.026 * coat.grain(rng, 1.9) + 0.024 * pores + 0.016 * mottle)
    coat.stain(BLOOD, 0.026 * coat.grain(rng, 0.8) + 0.014 * mottle + 0.2 * ears - 0.03)
    coat.relief += (0.0017 + 0.001 * who.age) * pores + 0.0014 * mottle
    with coat.within(coat.place[2] > 3.5) as face:
        _complexion(face, who, rng)
        _spots(face, who, rng)
        _lines(face, who, rng)
        _nostrils(face)


def _complexion(face: Coat, who: Traits, rng: np.random.Generator) -> None:
    x, y, _ = face.place
    a = np.abs(x)
    cheeks, nose = bell((a - 4.3) / 1.9, (y - 0.1) / 1.7), bell(x / 1.6, (y - 0.1) / 1.4)
    flush = (rng.uniform(0.06, 0.24) + 0.1 * who.makeup) * (0.4 + 0.6 * who.fairness)
    blotches = 1 + 0.15 * face.grain(rng, 0.4)
    face.stain(BLOOD, flush * blotches * (cheeks + 0.8 * nose + 0.4 * bell(x / 2, (y + 6.3) / 1.2)))
    sockets = bell((a - 2.8) / 1.75, (y - 3.5) / 1.15) + 0.5 * bell((a - 1.8) / 0.6, (y - 3) / 0.9)
    face.stain((0.9, 1.12, 1.05), (rng.uniform(0.12, 0.3) + 0.2 * (1 - who.fairness)) * sockets)
    face.stain(MELANIN, 0.22 * (1 - who.fairness) * (bell(x / 3.3, (y + 3.7) / 2) - 0.6 * cheeks))
    shiny = bell((a - 3.4) / 1.8, (y - 1.1) / 1.2) + 0.7 * bell(x / 1.4, (y + 6.1) / 0.9)
    oily = np.minimum(
        bell(x / 4, (y - 7.5) / 2.5) + bell(x / 1.3, (y - 1.3) / 2.4) + 0.8 * shiny, 1
    )
    face.polish(rng.uniform(0.12, 0.2), rng.uniform(36, 56), oily)
    pits = ramp(face.grain(rng, 0.06), 0.6, 2.2) * (cheeks + nose + 0.2)
    face.stain(SHADOW, rng.uniform(0.04, 0.12) * pits)
    face.relief -= 0.003 * pits


def _spots(face: Coat, who: Traits, rng: np.random.Generator) -> None:
    x, y, z = face.place
    freckled = rng.uniform(0.5, 1) if rng.random() < 0.5 * who.fairness else 0.12
    sunned = bell(x / 5.5, (y - 1.4) / 2.4) + 0.45 * bell(x / 5, (y - 7.5) / 2.5)
    threshold = 2.5 - 1.9 * freckled * sunned
    freckles = ramp(face.grain(rng, 0.12) + 0.3 * face.grain(rng, 0.3), threshold, threshold + 1.2)
    face.stain(MELANIN, (0.2 + 0.25 * freckled) * freckles * ramp(z, 3.5, 5))
    for across, up in rng.uniform((-6.5, -7), (6.5, 8), (rng.poisson(3), 2)).tolist():
        radius = rng.uniform(0.06, 0.13)
        mole = bell(((x - across) ** 2 + (y - up) ** 2) / radius**2)
        face.stain(MELANIN, rng.uniform(0.4, 1.2) * mole)


def _lines(face: Coat, who: Traits, rng: np.random.Generator) -> None:
    x, y, _ = face.place
    a, wobble = np.abs(x), noise(rng, x / 1.6, y / 0.8)
    rows = np.sin((y + 0.012 * x * x + 0.07 * wobble) * rng.uniform(5.5, 7.5))
    forehead = ramp(rows, 0.6, 1) * bell((x / 4.2) ** 2, (y - 7.9) / 1.2) * ramp(wobble, -2, 1)
    fan = np.sin(13 * np.arctan2(y - 3.45, a - 3.7) + wobble)
    crows_feet = ramp(fan, 0.3, 1) * bell((a - 5.3) / 0.55, (y - 3.3) / 0.8)
    frown = bell((a - 0.5) / 0.09, (y - 5.3) / 0.6) * rng.uniform(0, 1)
    bags = bell((y - 2.0 - 0.2 * (a - 3.3) ** 2) / 0.16, (a - 2.7) / 1.0)
    fold, strength = anatomy.smile_fold(a, y)
    lines = who.age**1.5 * (0.7 * forehead + 0.7 * crows_feet + frown)
    lines += (0.1 + who.age) * (0.9 * bags + 1.3 * strength * bell(fold / 0.2))
    face.relief -= 0.022 * lines
    face.stain(SHADOW, 0.15 * lines + 0.14 * bell(x / 1.5, (y + 4.8) / 0.35))


def _nostrils(face: Coat) -> None:
    x, y, z = face.place
    across = np.abs(x) - anatomy.NOSTRIL[0]
    hole = bell(
        across / 0.36, (y - anatomy.NOSTRIL[1] - 0.12) / 0.26, (z - 11.4 + 0.4 * across) / 0.5
    )
    face.stain((0.8, 1.05, 1.1), 3.2 * ramp(hole, 0.08, 0.8))
    face.gloss *= 1 - ramp(hole, 0.05, 0.4)
    wing = np.hypot((np.abs(x) - 1.1) / 0.82, (y + 0.2) / 0.88)
    face.stain((0.6, 1.05, 1.05), 0.22 * bell((wing - 1) / 0.17) * ramp(np.abs(x), 0.9, 1.7))
