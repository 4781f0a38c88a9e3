"""Hair: on the scalp, the brows and the chin."""

import numpy as np

from facetex.datasets.studio import anatomy
from facetex.datasets.studio.coat import Coat
from facetex.datasets.studio.fields import bell, curve, ramp
from facetex.datasets.studio.noise import noise
from facetex.datasets.studio.traits import Traits

_GREY = np.array([0.34, 0.33, 0.32], np.float32)


def paint_brows(coat: Coat, who: Traits, rng: np.random.Generator) -> None:
    """Draw each brow hair by hair: upright by the nose, lying outward along the arch."""
    start, end = rng.uniform(0.85, 1.35), rng.uniform(5.4, 5.9)
    thickness = rng.uniform(0.34, 0.5) if who.masculine else rng.uniform(0.25, 0.38)
    arch = rng.uniform(-0.2, 0.08) if who.masculine else rng.uniform(-0.08, 0.2)

    def outline(a: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        along = (a - start) / (end - start)
        width = thickness * curve(along, [0, 0.15, 0.6, 1], [0.8, 1, 0.85, 0.25])
        return anatomy.brow_line(a) + arch * bell((a - 4.2) / 1.4) - 0.1, width

    count = int(thickness * rng.uniform(900, 1500))
    root = start + (end - start - 0.2) * rng.beta(1.25, 1.3, (count, 1))
    middle, width = outline(root)
    across = np.clip(rng.normal(0, 0.5, root.shape), -1, 1)
    angle = curve(root - start, [0, 0.7, 2.5, 4.5], [1.4, 0.6, 0.15, -0.55]) - 0.3 * across
    angle = angle + rng.normal(0, 0.14, root.shape) - np.linspace(0, 0.3, 3)
    reach = rng.uniform(0.25, 0.55, root.shape) * np.linspace(-0.4, 0.6, 3)
    xs = (root + reach * np.cos(angle)) * np.resize([[-1], [1]], root.shape)
    paths = np.stack([xs, middle + across * width + reach * np.sin(angle)], axis=-1)

    x, y, z = coat.place
    with coat.within((np.abs(x) < 6.8) & (np.abs(y - 5.5) < 1.6) & (z > 5)) as brows:
        a, y = np.abs(brows.place[0]), brows.place[1]
        middle, width = outline(a)
        body = (
            bell((y - middle) / width)
            * ramp(a, start - 0.2, start + 0.8)
            * ramp(a, end + 0.2, end - 0.8)
        )
        opacity = 1 - (1 - (0.45 + 0.3 * who.makeup) * body) * (1 - 0.9 * brows.strokes(paths))
        brows.cover(np.minimum(0.45 * who.hair, 0.16 * who.skin), opacity)
        brows.gloss *= 1 - opacity


def paint_facial_hair(coat: Coat, who: Traits, rng: np.random.Generator) -> None:
    """Anything from the shadow of a shave to a short beard."""
    if who.facial_hair == "none":
        return
    with coat.within((coat.place[1] < 2.5) & (coat.place[2] > 1.5)) as chin:
        x, y, z = chin.place
        a = np.abs(x)
        top = curve(a, [0, 1.4, 2.6, 3.6, 5.5, 6.7, 7.3], [-1.45, -1.3, -1.9, -2.5, -1.7, 0, 2])
        area = ramp(y - top, 0.3 + 0.15 * a, -0.4 - 0.2 * a)
        area *= ramp(y + 0.9 * z, -4.2, -1.5) * ramp(y, -10, -8.3) * ramp(z, 1.8, 3.2)
        lips = ramp(y - anatomy.upper_lip(a), 0.25, 0) * ramp(anatomy.lower_lip(a) - y, 0.3, 0)
        area *= 1 - lips * ramp(a, 2.9, 2.5)
        area *= (
            1 - 0.75 * bell((a - 1.6) / 0.9, (y + 4.85) / 0.6) - 0.3 * bell(x / 0.3, (y + 2) / 0.8)
        )
        chin.stain((1.15, 1, 0.8), rng.uniform(0.06, 0.26) * area)
        if who.facial_hair == "goatee":
            area *= 0.2 + 0.8 * ramp(a + 0.08 * (y + 4) ** 2, 3.9, 2.9)
        density = {"shaved": rng.uniform(0.03, 0.14), "stubble": 0.58}.get(who.facial_hair, 0.95)
        length = 0.055 + 0.16 * density**2
        hairs = noise(rng, (x + 0.06 * x * y) / 0.04, y / length, z / length)
        opacity = 1 - np.exp(-(density + 2 * density**3) * area**1.5 * np.exp(0.5 * hairs))
        colour = np.minimum(0.8 * who.hair, 0.3 * who.skin)[:, None] * np.exp(-0.2 * hairs)
        chin.cover(colour, opacity)
        chin.relief += 0.004 * opacity * hairs
        chin.gloss *= 1 - 0.8 * opacity


def _past_hairline(head: Coat, who: Traits, rng: np.random.Generator) -> np.ndarray:
    """About the distance in centimetres from the hairline, positive in the hair."""
    x, y, z = head.place
    top = rng.uniform(9.7, 10.6) + 0.8 * who.age * who.masculine
    temples = rng.uniform(-0.2, 0.4) + who.age if who.masculine else rng.uniform(-1.6, -0.9)
    burn = rng.uniform(-0.2, 1.2) if who.masculine else rng.uniform(1.6, 2.4)
    turn = [0, 0.25, 0.58, 0.76, 0.9, 1.05, 1.2, 1.32, 1.42, 1.58, 1.8, 2.0]
    height = [
        top,
        top + 0.15 * temples,
        top + temples,
        7.9 + temples,
        5.9,
        4.4,
        burn,
        burn,
        3.2,
        3.6,
        3.0,
        -1.5,
    ]
    around = np.arctan2(np.abs(x), z)
    line = curve(around, turn, height)
    slope = (curve(around + 0.05, turn, height) - curve(around - 0.05, turn, height)) / 0.8
    return (y - line) / np.sqrt(1 + np.minimum(slope * slope, 4)) + 0.07 * head.grain(rng, 0.9)


def _flow(head: Coat, who: Traits, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Centimetres across and along the strands, and how much scalp the parting shows."""
    x, y, z = head.place
    if who.hairstyle == "parted":
        side = x - rng.choice([-1, 0, 1]) * rng.uniform(2, 3.4)
        along = np.hypot(side, np.maximum(12 - y, 0))
        across = 0.7 * (y - z) + 0.12 * np.abs(side) + 40 * (side > 0)
        return (
            across + 0.12 * head.grain(rng, 3),
            along,
            bell(side / 0.09 + 0.4 * head.grain(rng, 0.25)) * ramp(y, 8, 9) * ramp(y, 18, 9),
        )
    across = 8 * np.arctan2(x + rng.normal(0, 0.25) * (z - 9) * ramp(y, 5, 12), y + 0.45 * z - 3)
    return across + 0.08 * head.grain(rng, 2.6), z - 0.5 * y, np.zeros_like(x)


def paint_scalp(coat: Coat, who: Traits, rng: np.random.Generator, ears: np.ndarray) -> np.ndarray:
    """Paint the head's hair, and return how much of each sample it covers."""
    x, y, z = coat.place
    covered = np.zeros_like(x)
    with coat.within((y > -2) & (y > 1.5 * z - 7) & (ears < 0.5)) as head:
        inside = _past_hairline(head, who, rng)
        across, along, parting = _flow(head, who, rng)
        if who.hairstyle == "curly":
            strands, locks = head.grain(rng, 0.09), head.grain(rng, 0.26)
        else:
            length = 0.3 if who.hairstyle == "cropped" else 2.2
            strands = noise(rng, across / 0.075, along / length)
            locks = noise(rng, across / (0.2 + 0.06 * length), along / (2 * length))
        opacity = ramp(inside + 0.13 * strands + 0.05 * locks, -0.5, 0.6) * (1 - 0.6 * parting)
        if who.hairstyle == "cropped":
            opacity *= np.minimum(0.8 + 0.17 * ramp(head.place[1], 3, 10) + 0.06 * strands, 1)
        greying = ramp(who.age + 0.06 * strands - 0.012 * head.place[1], 0.5, 1.2) * opacity
        colour = who.hair[:, None] + greying * (_GREY - who.hair)[:, None]
        head.stain((1, 1.05, 1.05), 0.3 * ramp(inside, -0.9, 0.3))
        head.cover(
            colour * np.exp(0.24 * strands + 0.18 * locks - 0.45 * ramp(inside, 2.5, 0)), opacity
        )
        head.relief += opacity * (0.008 * strands + 0.03 * locks)
        sleek = who.hairstyle in ("parted", "swept")
        head.polish((0.04 if sleek else 0.02) * np.exp(0.6 * strands), 18, opacity)
        covered[head.index] = np.maximum(opacity, ramp(inside, 0, 0.5))
    return covered
