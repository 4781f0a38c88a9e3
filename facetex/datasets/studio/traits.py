"""Who a studio subject is: the random choices that the painters share."""

from dataclasses import dataclass

import numpy as np

from facetex.datasets.studio.modes import BUILD, HAIR_VOLUME, LIP_FULLNESS, NOSE_WIDTH
from facetex.imaging.lighting import to_linear

# Cheek and lower-lip colours in sRGB, darkest to lightest: group means measured on the London Set.
_CHEEKS = [(88, 68, 58), (124, 93, 78), (188, 148, 132), (206, 172, 160), (217, 192, 179)]
_LIPS = [(102, 82, 81), (157, 121, 120), (176, 121, 125), (187, 125, 134), (190, 134, 144)]
_TONES = [0, 0.22, 0.56, 0.82, 1]
_DARK_HAIR = [(36, 32, 32), (44, 36, 32), (58, 44, 36)]
_FAIR_HAIR = [(62, 44, 33), (92, 66, 45), (128, 98, 66), (158, 130, 96), (112, 66, 42)]
_DARK_EYES = [(46, 33, 28), (58, 40, 30), (74, 52, 37)]
_FAIR_EYES = [(88, 106, 122), (100, 112, 118), (88, 96, 76), (98, 84, 56), (72, 50, 35)]
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Traits:
    """Colours are linear RGB; the other numbers run from 0 to 1."""

    identity: np.ndarray
    masculine: bool
    age: float
    fairness: float
    skin: np.ndarray
    lips: np.ndarray
    hair: np.ndarray
    iris: np.ndarray
    hairstyle: str
    facial_hair: str  # "none", "shaved", "stubble", "goatee" or "beard"
    makeup: float


def _at_tone(colours: list[tuple[int, int, int]], fairness: float) -> np.ndarray:
    """The albedo that shows this colour on a cheek under the ambient light, sheen included."""
    seen = [np.interp(fairness, _TONES, channel) / 255 for channel in np.transpose(colours)]
    return (to_linear(seen) - 0.008) / 0.79


def _pick(rng: np.random.Generator, colours: list[tuple[int, int, int]]) -> np.ndarray:
    return to_linear(rng.choice(colours) / 255) * float(rng.uniform(0.85, 1.15))


def draw_traits(rng: np.random.Generator, number: int, mode_count: int) -> Traits:
    """Choose a subject. Skin tones follow the number, so that any run of subjects spans them."""
    fairness = float(np.clip((number * _GOLDEN + 0.1) % 1 + rng.normal(0, 0.02), 0, 1))
    identity = np.clip(rng.standard_normal(mode_count, np.float32), -2.2, 2.2)
    masculine = number % 4 in (2, 3)
    identity[BUILD] = 0.5 * identity[BUILD] + (0.85 if masculine else -0.85)
    if masculine:
        styles, beards = (
            ["parted", "swept", "cropped", "curly"],
            ["shaved", "stubble", "goatee", "beard"],
        )
        hairstyle = str(rng.choice(styles, p=[0.35, 0.2, 0.3, 0.15]))
        facial_hair = str(rng.choice(beards, p=[0.72, 0.1, 0.07, 0.11]))
    else:
        hairstyle, facial_hair = str(rng.choice(["parted", "swept"], p=[0.65, 0.35])), "none"
    if fairness < 0.25 and hairstyle == "parted":
        hairstyle = "curly"
    identity[HAIR_VOLUME] = 0.45 * identity[HAIR_VOLUME] + (-1.7 if hairstyle == "cropped" else 0.5)
    identity[[NOSE_WIDTH, LIP_FULLNESS]] *= 0.75
    identity[[NOSE_WIDTH, LIP_FULLNESS]] += 2.2 * (0.5 - fairness)
    fair = rng.random() < 2.4 * (fairness - 0.45)
    undertone = np.exp(rng.normal(0.7, 0.45) * np.array([0.025, 0.0, -0.13], np.float32))
    return Traits(
        identity=identity,
        masculine=masculine,
        age=float(rng.beta(1.1, 2.2)),
        fairness=fairness,
        skin=_at_tone(_CHEEKS, fairness) * undertone,
        lips=_at_tone(_LIPS, fairness) * undertone * (0.7 + 0.2 * fairness),
        hair=_pick(rng, _FAIR_HAIR if fair else _DARK_HAIR),
        iris=_pick(rng, _FAIR_EYES if fair else _DARK_EYES),
        hairstyle=str(hairstyle),
        facial_hair=str(facial_hair),
        makeup=0.0 if masculine else float(rng.beta(1.4, 1.4)),
    )
