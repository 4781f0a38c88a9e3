"""Eyes: the lids and their lashes, the whites, the irises and the lights they mirror."""

from dataclasses import dataclass

import numpy as np

from facetex.datasets.studio import anatomy
from facetex.datasets.studio.coat import Coat
from facetex.datasets.studio.fields import bell, ramp
from facetex.datasets.studio.noise import noise
from facetex.datasets.studio.skin import BLOOD, SHADOW
from facetex.datasets.studio.traits import Traits
from facetex.imaging.lighting import halfway_vector

_LASH = (0.012, 0.009, 0.008)


@dataclass(frozen=True, eq=False)
class Corneas:
    """The samples around the eyes, each with its offset from the pupil and its share of eye."""

    index: np.ndarray
    offset: np.ndarray
    exposed: np.ndarray

    def catchlight(self, direction: np.ndarray, radius: float) -> np.ndarray:
        """The mirror image of a lamp, from 0 to 1 at each sample of ``index``."""
        centre = 0.7 * halfway_vector(direction)[:2]
        distance = np.hypot(*(self.offset - centre[:, None]))
        return self.exposed * ramp(distance, radius + 0.05, radius - 0.05)


def paint_eyes(coat: Coat, who: Traits, rng: np.random.Generator, shape: np.ndarray) -> Corneas:
    """Paint both eyes. The irises are round on the subject's own samples, ``shape`` (F, 3)."""
    x, y, z = coat.place
    with coat.within((np.abs(np.abs(x) - 3.2) < 2.3) & (np.abs(y - 3.7) < 1.7) & (z > 6)) as eyes:
        x, y, _ = eyes.place
        exposed = ramp(anatomy.eye_distance(np.abs(x), y), 0.04, -0.04)
        offset = _from_pupil(eyes, shape[eyes.index, :2].T)
        _lids(eyes, who, rng)
        _eyeballs(eyes, who, rng, offset, exposed)
        _lashes(eyes, who, rng)
    return Corneas(eyes.index, offset, exposed)


def _from_pupil(eyes: Coat, own: np.ndarray) -> np.ndarray:
    x, y, _ = eyes.place
    from_pupil = np.stack([np.abs(x) - anatomy.PUPIL[0], y - anatomy.PUPIL[1]])
    offset = np.empty_like(own)
    for side in (x < 0, x >= 0):
        weight = bell(*from_pupil[:, side] / max(0.3, 2 * eyes.spacing))
        moved = (own - eyes.place[:2])[:, side] @ weight / weight.sum()
        offset[:, side] = own[:, side] - moved[:, None]
    return offset - np.stack([np.sign(x) * anatomy.PUPIL[0], np.full_like(y, anatomy.PUPIL[1])])


def _lids(eyes: Coat, who: Traits, rng: np.random.Generator) -> None:
    x, y, _ = eyes.place
    a = np.abs(x)
    distance, span = anatomy.eye_distance(a, y), bell(((a - 3.2) / 1.55) ** 3)
    above = y - 0.8 * anatomy.upper_lid(a) - 0.2 * (3.98 - 0.3 * (a - 3.1) ** 2)
    fold = rng.uniform(0.22, 0.45)
    crease = span * bell((above - fold) / 0.075) * rng.uniform(0.5, 1)
    under = span * bell((anatomy.lower_lid(a) - y - 0.36) / 0.08) * (0.25 + 0.5 * who.age)
    eyes.stain(SHADOW, 0.9 * crease + 0.25 * under)
    eyes.relief -= 0.03 * crease + 0.02 * under
    eyes.stain(SHADOW, (0.12 + 0.5 * who.makeup) * span * bell((above - 0.2) / 0.45))
    eyes.stain(BLOOD, 0.3 * bell(distance / 0.16))
    eyes.gloss *= 1 - 0.7 * bell(distance / 0.6)


def _eyeballs(
    eyes: Coat, who: Traits, rng: np.random.Generator, offset: np.ndarray, exposed: np.ndarray
) -> None:
    x, y, _ = eyes.place
    a = np.abs(x)
    white = np.array([0.56, 0.52, 0.5]) * (0.62 + 0.38 * who.fairness)
    eyes.cover(white, exposed)
    veins = 1 + 0.3 * noise(rng, x / 0.3, y / 0.07)
    eyes.stain((0.7, 1.1, 1.1), 0.45 * exposed * veins * ramp(np.abs(a - 3.15), 0.55, 1.4))
    eyes.cover(0.8 * who.lips * (1.1, 0.85, 0.8), exposed * ramp(a, 2.12, 1.95))

    radius = np.hypot(*offset) / rng.uniform(0.58, 0.63)
    around = offset / (np.hypot(*offset) + 1e-6)
    fibres = noise(rng, 4 * around[0], 4 * around[1], 1.5 * radius + 9 * np.sign(x))
    ruff = rng.uniform(0.1, 0.8) * ramp(radius, 0.7, 0.35)
    iris = who.iris[:, None] ** (1 + 0.3 * ruff * np.array([[0], [0.5], [1.6]], np.float32))
    iris *= np.exp(0.22 * fibres - 0.55 * offset[1] - 1.2 * ramp(radius, 0.72, 1))
    eyes.cover(iris, exposed * ramp(radius, 1.09, 0.93))
    pupil = rng.uniform(0.28, 0.4)
    eyes.cover((0.004, 0.004, 0.005), exposed * ramp(radius, pupil + 0.08, pupil - 0.08))
    eyes.stain(SHADOW, exposed * 1.0 * ramp(anatomy.upper_lid(a) - y, 0.42, 0))
    eyes.polish(0.008, 60, exposed)
    eyes.relief *= 1 - exposed


def _lashes(eyes: Coat, who: Traits, rng: np.random.Generator) -> None:
    x, y, _ = eyes.place
    a, steps = np.abs(x), np.linspace(0, 1, 4)
    length = rng.uniform(0.16, 0.24) + 0.12 * who.makeup
    for lid, way, count, strength in (
        (anatomy.upper_lid, 1, 110, 1),
        (anatomy.lower_lid, -1, 60, 0.5),
    ):
        root = rng.uniform(2.15, anatomy.OUTER_CORNER, (count, 1))
        reach = length * strength**0.5 * rng.uniform(0.5, 1, root.shape) * (0.3 * root - 0.1)
        sweep = 0.8 * (root - 2.9) + rng.normal(0, 0.2, root.shape)
        across = (root + reach * sweep * steps) * rng.choice([-1, 1], root.shape)
        paths = np.stack([across, lid(root) + way * (0.05 + reach * steps**1.5)], axis=-1)
        eyes.cover(_LASH, strength * (0.75 + 0.4 * who.makeup) * eyes.strokes(paths))
        width = (0.065 + 0.035 * who.makeup) * ramp(a, 0.6, 3.2) + 0.01
        line = (
            bell((y - lid(a) - way * 0.04 / strength) / width)
            * ramp(a, 1.7, 2.3)
            * ramp(a, 4.85, 4.45)
        )
        eyes.cover(_LASH, strength**1.7 * (0.95 + 0.3 * who.makeup) * line)
