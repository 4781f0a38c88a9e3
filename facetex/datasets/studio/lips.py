"""Lips, and the dark of the mouth between them."""

import numpy as np

from facetex.datasets.studio import anatomy
from facetex.datasets.studio.coat import Coat
from facetex.datasets.studio.fields import bell, ramp
from facetex.datasets.studio.noise import noise
from facetex.datasets.studio.skin import BLOOD, MELANIN, SHADOW
from facetex.datasets.studio.traits import Traits


def paint_lips(coat: Coat, who: Traits, rng: np.random.Generator) -> None:
    """Paint the lips with their fine upright grooves."""
    x, y, z = coat.place
    with coat.within((np.abs(x) < 3.4) & (np.abs(y + 3.5) < 1.5) & (z > 8)) as mouth:
        x, y, _ = mouth.place
        a = np.abs(x)
        height = y - anatomy.lip_line(a)
        soft = 0.13 - 0.05 * who.makeup
        upper = ramp(y - anatomy.upper_lip(a), soft, -soft)
        lips = upper * ramp(anatomy.lower_lip(a) - y, soft, -2 * soft) * ramp(a, 2.65, 2.25)
        colour = (
            0.62 * who.lips + 0.22 * who.skin if who.masculine else 0.8 * who.lips + 0.1 * who.skin
        )
        mouth.cover(colour, 0.92 * lips)
        mouth.stain(BLOOD, lips * (rng.uniform(0, 0.15) + rng.uniform(0.1, 0.6) * who.makeup**2))
        mouth.stain(BLOOD, 0.22 * lips * bell(height / 0.35))
        mouth.stain(MELANIN, lips * (0.36 - 0.26 * who.fairness) * ramp(height, -0.1, 0.1))
        grooves = lips * noise(rng, x * (1 - 0.15 * np.abs(height)) / 0.075, y / 0.55)
        mouth.stain(SHADOW, -0.045 * grooves)
        mouth.relief += 0.005 * grooves
        mouth.gloss *= 1 - 0.6 * lips
        mouth.polish(0.1 + 0.12 * who.makeup, 70, lips * ramp(height, 0.3, -0.1))
        seam = bell(height / (0.06 + 0.015 * a)) * ramp(a, 2.8, 2.45)
        mouth.stain((0.85, 1.15, 1.15), 2.1 * seam + 0.4 * bell((a - 2.55) / 0.25, height / 0.2))
        mouth.gloss *= 1 - seam
