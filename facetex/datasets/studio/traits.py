"""Who a studio subject is: the random choices that the painters share."""

from dataclasses import dataclass

import numpy as np

from facetex.datasets.studio.modes import BUILD, HAIR_VOLUME
from facetex.imaging.lighting import to_linear

# Cheek and lower-lip colours in sRGB, darkest to lightest: group means measured on the London Set.
_CHEEKS = [(88, 68, 58), (124, 93, 78), (178, 130, 114), (198, 161, 147), (217, 192, 179)]
_LIPS = [(102, 82, 81), (143, 104, 103), (168, 111, 116), (179, 123, 126), (190, 134, 144)]
_TONES = [0, 0.2, 0.46, 0.74, 1]
_DARK_HAIR = [(24, 21, 21), (34, 27, 24), (52, 38, 30)]
_FAIR_HAIR = [(62, 44, 33), (92, 66, 45), (128, 98, 66), (172, 140, 96), (134, 72, 40)]
_DARK_EYES = [(52, 33, 24), (72, 45, 28), (94, 62, 36)]
_FAIR_EYES = [(92, 118, 140), (110, 128, 136), (98, 112, 78), (116, 98, 56), (84, 56, 34)]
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
    whiskers: str  # "none", "shaved", "stubble", "goatee" or "beard"
    makeup: float


def _at_tone(colours: list[tuple[int, int, int]], fairness: float) -> np.ndarray:
    """The albedo that shows this colour under the ambient light, once its sheen is added."""
    seen = [np.interp(fairness, _TONES, channel) / 255 for channel in np.transpose(colours)]
    return (to_linear(seen) - 0.012) / 0.92


def _pick(rng: np.random.Generator, colours: list[tuple[int, int, int]]) -> np.ndarray:
    return to_linear(rng.choice(colours) / 255) * float(rng.uniform(0.85, 1.15))


def draw_traits(rng: np.random.Generator, number: int, mode_count: int) -> Traits:
    """Choose a subject. Skin tones follow the number, so that any run of subjects spans them."""
    fairness = float(np.clip((number * _GOLDEN + 0.1) % 1 + rng.normal(0, 0.02), 0, 1))
    identity = np.clip(rng.standard_normal(mode_count, np.float32), -2.2, 2.2)
    masculine = number % 4 in (2, 3)
    identity[BUILD] = 0.5 * identity[BUILD] + (0.85 if masculine else -0.85)
    if masculine:
        hairstyle = rng.choice(["parted", "swept", "cropped", "curly"], p=[0.35, 0.2, 0.3, 0.15])
        whiskers = rng.choice(["shaved", "stubble", "goatee", "beard"], p=[0.72, 0.1, 0.07, 0.11])
    else:
        hairstyle, whiskers = rng.choice(["parted", "swept"], p=[0.65, 0.35]), "none"
    if fairness < 0.25 and hairstyle == "parted":
        hairstyle = "curly"
    identity[HAIR_VOLUME] = 0.45 * identity[HAIR_VOLUME] + (-1.4 if hairstyle == "cropped" else 0.5)
    fair = rng.random() < 2.4 * (fairness - 0.45)
    undertone = np.exp(rng.normal(0.6, 0.7) * np.array([0.01, -0.015, -0.13], np.float32))
    return Traits(
        identity=identity,
        masculine=masculine,
        age=float(rng.beta(1.1, 2.2)),
        fairness=fairness,
        skin=_at_tone(_CHEEKS, fairness) * undertone,
        lips=_at_tone(_LIPS, fairness) * undertone,
        hair=_pick(rng, _FAIR_HAIR if fair else _DARK_HAIR),
        iris=_pick(rng, _FAIR_EYES if fair else _DARK_EYES),
        hairstyle=str(hairstyle),
        whiskers=str(whiskers),
        makeup=0.0 if masculine else float(rng.beta(0.9, 1.4)),
    )
