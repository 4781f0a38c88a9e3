"""Random spectacles and sunglasses, modelled in 3D about the canonical face."""

import cv2
import numpy as np

from facetex.training.easel import Easel, heading, mix, shade, soften

_METALS = np.array(
    [(0.75, 0.6, 0.35), (0.7, 0.7, 0.72), (0.3, 0.27, 0.25), (0.4, 0.25, 0.17)], np.float32
)


def draw_spectacles(easel: Easel) -> None:
    """Glasses with clear lenses, which shift, tint and reflect a little."""
    rng = easel.rng
    rims, bars = _design(easel, rng.uniform(2.3, 2.95), rng.uniform(1.25, 2.4))
    glass = easel.fill(*rims)
    centre = tuple(np.mean(rims, axis=(0, 1)))
    warp = cv2.getRotationMatrix2D(centre, 0, rng.uniform(0.94, 1.02))
    seen = cv2.warpAffine(easel.image, warp, glass.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    # Only the lens's edge refracts, so that the eyes stay where the landmarks say.
    edge = glass * np.clip(3 - 3 * soften(glass, 0.4 * easel.cm), 0, 1)
    easel.paint(edge, seen)
    easel.paint(glass, easel.flat(easel.colour()), rng.uniform(0, 0.12))
    if easel.chance(0.4):
        glare = glass * np.clip(
            (easel.noise(int(rng.integers(8, 26))) - 0.75) * rng.uniform(2, 9), 0, 1
        )
        glare *= np.float32(rng.uniform(0.3, 0.95))
        easel.paint(glare, easel.flat(rng.uniform((0.5, 0.7, 0.7), 1)))
        easel.label("glasses", 2 * glare - 0.2)
    _draw_frame(easel, rims, bars, thick=easel.chance(0.45))


def draw_sunglasses(easel: Easel) -> None:
    """Glasses with dark, graded or mirrored lenses."""
    rng = easel.rng
    rims, bars = _design(easel, rng.uniform(2.55, 3.3), rng.uniform(1.8, 3.0))
    if easel.chance(0.08):  # a one-piece visor
        rims = [cv2.convexHull(np.concatenate(rims).astype(np.float32), clockwise=True)[:, 0]]
        rims = [np.concatenate([rims[0], rims[0][:1]])]
    glass = easel.fill(*rims)
    easel.shadow(glass, rng.uniform(0.2, 0.9) * easel.cm, rng.uniform(0.05, 0.55))
    top, bottom = rims[0][:, 1].min(), rims[0][:, 1].max()
    down = np.clip((np.arange(easel.height) - top) / (bottom - top + 1), 0, 1)[:, None]
    clear = (
        rng.uniform(0, 0.45) * easel.chance(0.6) + rng.uniform(0, 0.4) * easel.chance(0.4) * down
    )
    tint = rng.uniform(0.3, 1, 3) if easel.chance(0.4) else np.array([1, 0.8, 0.7])
    lens = easel.image * easel.stretch((clear * np.ones_like(down) * tint)[:, None])
    lens += easel.flat(rng.uniform(0, 0.12) * rng.uniform(0.6, 1, 3))
    if easel.chance(0.3):
        coat = easel.stretch(rng.random((1, 1, 3)) * 0.7 + rng.random((7, 5, 3)) * 0.5)
        lens = 0.4 * lens + coat * (0.25 + easel.texture()) * np.float32(rng.uniform(0.5, 1))
    elif easel.chance(0.75):
        lens += easel.texture() ** 2 * np.float32(rng.uniform(0.05, 0.5))
    if easel.chance(0.5):
        glint = np.clip((easel.noise(int(rng.integers(8, 30))) - 0.8) * rng.uniform(2, 12), 0, 1)
        lens = mix(lens, easel.flat([easel.exposure] * 3), glint)
    easel.paint(glass, lens)
    easel.label("lenses", glass)
    _draw_frame(easel, rims, bars, thick=easel.chance(0.65))


def _design(easel: Easel, half_width: float, half_height: float) -> tuple[list, list]:
    """The outlines of two lenses, and the bridge, hinges and arms, in pixels."""
    rng = easel.rng
    circle = heading(np.linspace(0, 2 * np.pi, 41))
    squareness = np.where(circle[:, 1:] > 0, rng.uniform(0.35, 1), rng.uniform(0.5, 1))
    u, v = (np.sign(circle) * np.abs(circle) ** squareness).T
    gap, level = rng.uniform(0.55, 1.0), 2.75 - rng.uniform(0, 0.35) * half_height
    level -= rng.uniform(0, 1) * easel.chance(0.15)  # slipped down the nose
    x = gap + half_width * (1 + u + rng.uniform(0, 0.2) * np.minimum(v, 0) * np.minimum(u, 0))
    y = level + half_height * (
        v + u * (rng.uniform(-0.2, 0.1) * (v < 0) * -v + rng.normal(0.03, 0.05))
    )
    depth, wrap, tilt = rng.uniform(5.6, 6.4), rng.uniform(0.005, 0.035), rng.normal(0, 0.015)

    def placed(x: np.ndarray, y: np.ndarray, back: np.ndarray | float = 0.0) -> np.ndarray:
        return easel.project(np.stack([x, y + tilt * x, depth - wrap * x**2 - back], -1))

    high, outer = level + half_height * rng.uniform(0.15, 0.7), gap + 2 * half_width
    span = np.linspace(-1, 1, 7)
    bars = [placed(span * (gap + 0.15), high + rng.uniform(0, 0.4) * (1 - span**2))]
    if easel.chance(0.2):
        bars.append(placed(span * (gap + half_width * 0.7), level + half_height + 0 * span))
    for side in (-1, 1):
        across = side * np.array([outer - 0.1, max(outer + 0.4, 6.9), 7.9])
        arm = placed(across, np.array([high, high, 2.9]), np.array([0, 0.3, 8.5 - 40 * wrap]))
        away = side * easel.camera[2, 0] > 0.12 * easel.cm  # the head hides the far arm
        bars.append(arm[:2] if away else arm)
    return [placed(-x, y), placed(x, y)], bars


def _draw_frame(easel: Easel, rims: list, bars: list, *, thick: bool) -> None:
    rng, cm = easel.rng, easel.cm
    width = cm * (rng.uniform(0.22, 0.7) if thick else rng.uniform(0.08, 0.22))
    style = rng.choice(["full", "half", "rimless"], p=(0.8, 0.2, 0) if thick else (0.55, 0.2, 0.25))
    brows = [rim[:21] for rim in rims]
    frame = easel.stroke(bars + brows * (style != "rimless"), width * rng.uniform(1, 1.3))
    outline = easel.stroke(rims, width * rng.uniform(0.6, 1) if style == "full" else 0.1 * cm)
    whole = np.maximum(frame, outline)
    if style != "full":
        outline *= easel.noise(12) * np.float32(rng.uniform(0.3, 1))
    frame = np.maximum(frame, outline)
    if not thick and len(rims) == 2:  # nose pads
        pads = easel.stroke(
            [(5 * rim[21:24] + rims[0][22] + rims[1][22]) / 7 for rim in rims], 0.3 * cm
        )
        frame = np.maximum(frame, pads * np.float32(rng.uniform(0.1, 0.6)))
        whole = np.maximum(whole, pads)
    dark = easel.shadow(frame, rng.uniform(0.15, 0.7) * cm, rng.uniform(0.05, 0.6))
    kind = rng.random()
    if kind < (0.5 if thick else 0.25):
        material = easel.flat(rng.uniform(0.02, 0.18) * rng.uniform(0.7, 1, 3))
    elif not thick and kind < 0.9:
        material = shade(easel.flat(_METALS[rng.integers(4)]), 0.2 + 1.2 * easel.noise(16))
    elif kind < 0.7:  # tortoiseshell
        material = shade(
            easel.flat(rng.uniform((0.3, 0.15, 0.03), (0.7, 0.3, 0.15))), easel.noise(40) ** 2
        )
    else:
        material = easel.material()
    shine = np.clip(easel.relief(4 * frame) - 1, 0, 1) * easel.noise(14) ** 2
    material = (material + cv2.merge([shine * np.float32(rng.uniform(0, 2))] * 3)) * easel.exposure
    easel.paint(frame, material, rng.uniform(0.4, 0.9) if easel.chance(0.15) else 1)
    easel.label("glasses", np.maximum(whole, 4 * dark - 0.35 - 2 * easel.labels.get("lenses", 0)))
