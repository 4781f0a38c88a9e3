"""Random covers and damage drawn over faces, with labels, to train the segmenter."""

import string

import cv2
import numpy as np

from facetex.training.easel import Easel, Stock, heading, mix, rounded, shade, soften
from facetex.training.eyewear import draw_spectacles, draw_sunglasses

_JAW = [132, 58, 172, 136, 150, 149, 176, 148, 152, 377, 400, 378, 379, 365, 397, 288, 361]
_MASK_COLOURS = np.array(
    [(0.55, 0.75, 0.9), (0.95, 0.95, 0.95), (0.1, 0.1, 0.12), (0.6, 0.8, 0.8)], np.float32
)


def draw_covers(
    image: np.ndarray,
    marks: np.ndarray,
    stock: Stock,
    rng: np.random.Generator,
    *,
    eyewear: bool,
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Draw one thing, or sometimes two or three, over a face.

    Parameters
    ----------
    image : (H, W, 3) float32
        RGB in [0, 1]: a window on a roughly upright face about 100 to 170 pixels wide.
    marks : (478, 2)
        MediaPipe's landmarks in that window.
    stock : Stock
    rng : numpy.random.Generator
    eyewear : bool
        Whether glasses may be drawn.

    Returns
    -------
    image : (H, W, 3) float32
    labels : dict of (H, W) float32
        Soft maps of those that were drawn of "glasses" (frames, their shadows and glare),
        "lenses" (dark ones), "cover" and "scratch".
    """
    easel = Easel(image, marks, stock, rng)
    shares = {  # from the face outwards
        _draw_face_mask: 8,
        draw_spectacles: 22 * eyewear,
        draw_sunglasses: 13 * eyewear,
        _draw_hand: 9,
        _paste_hand: 10 * bool(stock.hands),
        _draw_microphone: 2,
        _draw_object: 14,
        _draw_writing: 3,
        _draw_paint: 12,
        _draw_scratches: 14,
        _draw_spots: 4,
    }
    odds = np.array(list(shares.values())) / sum(shares.values())
    picks = rng.choice(len(odds), rng.choice([1, 2, 3], p=[0.75, 0.2, 0.05]), p=odds)
    chosen = [draw for index, draw in enumerate(shares) if index in picks]
    if draw_sunglasses in chosen and draw_spectacles in chosen:
        chosen.remove(draw_spectacles)
    for draw in chosen:
        draw(easel)
    return np.clip(easel.image, 0, 1), easel.labels


def _draw_face_mask(easel: Easel) -> None:
    """A pleated, cloth or moulded mask with its loops; or a scarf, which hangs lower."""
    rng, marks, cm = easel.rng, easel.marks, easel.cm
    peak = marks[rng.choice([6, 197, 195, 5, 2], p=[0.25, 0.35, 0.25, 0.1, 0.05])]
    inset, drop = rng.uniform(0, 0.2), rng.uniform(-0.7, 0.9) * cm
    ears = marks[[234, 454]]
    corners = ears + inset * (peak - ears) + (0, drop + 0.6 * cm)
    cheeks = (corners + peak) / 2 + (0, rng.uniform(-0.3, 0.6) * cm)
    top = rounded(np.array([corners[0], cheeks[0], peak - (0, 0.3 * cm), cheeks[1], corners[1]]))
    jaw = marks[_JAW] + (marks[_JAW] - marks[4]) * (
        rng.uniform(0, 0.08) - inset,
        rng.uniform(0, 0.15),
    )
    if easel.chance(0.12):
        jaw[2:-2, 1] += rng.uniform(2, 8) * cm
    snout = easel.project(np.array([(0, -1.2, 8.2), (0, -5.5, rng.uniform(6.5, 9))]))
    parts = [[*snout, marks[4], *jaw[4:-4]], [corners[0], *jaw[:9]], [corners[1], *jaw[8:]]]
    shape = easel.fill(
        *(cv2.convexHull(np.array([peak, *part], np.float32))[:, 0] for part in parts)
    )
    shape *= 1 - easel.fill(np.concatenate([top, top[::-1] - (0, 2 * cm)]))
    loops = [
        np.array([corners[i], marks[ear] + (ears[i] - peak) * 0.08])
        for i, ear in enumerate((127, 356))
    ]
    loops += [
        np.array([jaw[i], marks[ear] + (marks[ear] - peak) * 0.1])
        for i, ear in ((3, 132), (-4, 361))
    ]
    colour = _MASK_COLOURS[rng.integers(4)] + rng.normal(0, 0.03, 3)
    cloth = easel.flat(colour) if easel.chance(0.6) else easel.material()
    heights = soften(shape, 1.2 * cm) * (rng.uniform(1, 4) * cm) + easel.noise(9, 5) * rng.uniform(
        0, cm
    )
    if easel.chance(0.6):
        sag = (1 - np.linspace(-1, 1, len(top)) ** 2)[:, None] * (0, cm)
        steps = np.cumsum(rng.uniform(0.7, 1.4, 4))
        folds = [top + (0, step * cm) + sag * step * rng.uniform(0.7, 1.1) for step in steps]
    else:
        folds = [rounded(np.array([peak, *snout, jaw[8]]))]
    creases = soften(easel.stroke(folds, rng.uniform(0.1, 0.5) * cm), 1.0)
    light = easel.relief(heights + creases * rng.uniform(0, 4)) - creases * rng.uniform(0, 0.2)
    light *= (0.75 + 0.3 * easel.noise(3)) * easel.exposure
    easel.shadow(shape, 0.4 * cm, rng.uniform(0, 0.5))
    strap = easel.flat((colour if easel.chance(0.4) else np.ones(3)) * 0.9 * easel.exposure)
    easel.cover(easel.stroke(loops, rng.uniform(0.15, 0.45) * cm), strap)
    easel.cover(shape, shade(cloth + 0.03, light))


def _draw_hand(easel: Easel) -> None:
    """A hand in the face's own skin: a palm and jointed fingers, each shaded as a cylinder."""
    rng, cm = easel.rng, easel.cm * easel.rng.uniform(0.9, 1.3)
    angle = rng.normal(-np.pi / 2, 1.1)
    along, across = heading(angle), heading(angle + np.pi / 2) * rng.choice([-1, 1])
    knuckles = easel.spot() - along * rng.uniform(1, 6) * cm
    spread, curl = rng.uniform(0, 0.2) * easel.chance(0.6), rng.normal(0, 0.12)
    reach = np.array([7.2, 8, 7.4, 5.9]) * rng.uniform(0.75, 1.1)
    if easel.chance(0.3):  # a fist, perhaps with a finger or two out
        reach[rng.integers(3) :] *= 0.4
    turn = np.sign(along[0] * across[1] - along[1] * across[0])
    fingers = []
    for place, length in zip(np.arange(4) - 1.5, reach, strict=True):
        root = knuckles + (1.85 * place * across - 0.25 * place**2 * along) * cm
        angles = angle + turn * spread * place + curl * np.arange(3) + rng.normal(0, 0.03)
        bones = heading(angles) * np.array([[0.45], [0.3], [0.25]]) * length * cm
        fingers.append(np.cumsum([root, *bones], axis=0))
    thumb = np.array([(-7, -2), (-4.5, -4.5), (-2, -5.3), (0, -rng.uniform(4.5, 7.5))])
    fingers.append(knuckles + thumb @ [along, across] * cm)
    palm = np.array(
        [
            (0.3, -3.6),
            (0.3, 3.6),
            (-6, 3.8),
            (-9, 2.7),
            (-25, 3.5),
            (-25, -3.5),
            (-9, -2.8),
            (-5, -4),
        ]
    )
    width = rng.uniform(1.55, 1.95) * cm
    shape = np.maximum(
        easel.stroke(fingers, width), easel.fill(knuckles + palm @ [along, across] * cm)
    )
    gaps = easel.stroke([(fingers[i] + fingers[i + 1]) / 2 for i in range(3)], 0.1 * cm)
    inside = ((shape > 0.5) & (gaps < 0.3)).astype(np.uint8)
    depth = np.minimum(cv2.distanceTransform(inside, cv2.DIST_L2, 3) / (0.55 * width), 1)
    dome = soften(np.sqrt(depth * (2 - depth)), rng.uniform(0.6, 1.4))
    wrinkles = [
        rounded(joint + rng.normal(0, 0.12 * cm, (3, 2)) + np.outer([-0.5, 0, 0.5], across * cm), 1)
        for finger in fingers
        for joint in finger[[1, 1, 2]]
    ]
    light = easel.relief(dome * (0.45 * width) + easel.noise(10) * (0.6 * cm))
    light *= (
        1 - (1 - dome) * rng.uniform(0.15, 0.7) - easel.stroke(wrinkles, 0.5) * rng.uniform(0, 0.2)
    )
    light *= 0.8 + 0.35 * easel.noise(4) + rng.uniform(0, 0.08) * easel.noise(60)
    tone = easel.skin[rng.integers(len(easel.skin), size=3)].mean(0) * rng.uniform(0.85, 1.15)
    tone = easel.colour() if easel.chance(0.07) else tone * rng.normal(1, 0.025, 3)
    skin = easel.flat(tone)
    if easel.chance(0.6):
        nails = easel.stroke(
            [np.array([f[3], f[3] + 0.2 * (f[2] - f[3])]) for f in fingers], 0.6 * width
        )
        varnish = easel.colour() if easel.chance(0.2) else tone * (1.05, 1.05, 1.15) + 0.04
        skin = mix(skin, easel.flat(varnish), nails)
    light = np.maximum(light, 0.1)
    easel.shadow(shape, rng.uniform(0.2, 1) * cm, rng.uniform(0.15, 0.7))
    # Light scatters under skin, so its shadows are red.
    easel.cover(
        soften(shape, rng.uniform(0.3, 1)), skin * cv2.merge([0.15 + 0.85 * light, light, light])
    )


def _paste_hand(easel: Easel) -> None:
    """A real hand, turned, stretched and given the face's own skin."""
    rng, cm = easel.rng, easel.cm
    hand = easel.stock.hands[int(rng.integers(len(easel.stock.hands)))]
    axes = heading(rng.normal(0, 0.8) + np.array([0, np.pi / 2])) * (rng.choice([-1, 1]), 1)
    matrix = (
        axes @ (np.eye(2) + rng.normal(0, 0.1, (2, 2))) * rng.uniform(10, 22) * cm / max(hand.shape)
    )
    shift = easel.spot() - matrix @ (np.array(hand.shape[1::-1]) * (0.5, 0.35))
    size = easel.width, easel.height
    placed = cv2.warpAffine(hand, np.c_[matrix, shift], size, flags=cv2.INTER_CUBIC) / np.float32(
        255
    )
    shape, skin = placed[..., 3].copy(), placed[..., :3]
    own = np.array(cv2.mean(hand, hand[..., 3].copy())[:3], np.float32) / 255
    tone = np.median(easel.skin, axis=0) * rng.uniform(0.75, 1.2) * rng.normal(1, 0.025, 3)
    skin = cv2.pow(skin / own, rng.uniform(0.6, 1.3)) * tone.astype(np.float32)
    easel.shadow(shape, rng.uniform(0.2, 1) * cm, rng.uniform(0.05, 0.6))
    easel.cover(soften(shape, rng.uniform(0.5, 1.4)), skin)


def _draw_microphone(easel: Easel) -> None:
    """A ball on a stick near the mouth; with a small ball, a straw, a cigarette or a spoon."""
    rng, cm = easel.rng, easel.cm
    head = easel.marks[14] + rng.normal((0, cm), 1.5 * cm)
    stick = np.array([head, head + heading(rng.normal(np.pi / 2, 0.8)) * rng.uniform(6, 20) * cm])
    size = rng.uniform(0.7, 6) * cm
    for shape in (
        easel.stroke([stick], 0.6 * size),
        easel.stroke([np.array([head, head + 1])], size),
    ):
        light = easel.relief(soften(shape, size / 4) * size) * (
            1 - rng.random() * 0.6 * easel.noise(90)
        )
        easel.shadow(shape, 0.6 * cm, rng.uniform(0, 0.4))
        easel.cover(shape, shade(easel.flat(easel.colour() * 0.8 + 0.06), light))


def _draw_object(easel: Easel) -> None:
    """A box, a bar, a disc, a star or a blob, stuck on the picture or held before the face."""
    rng, cm = easel.rng, easel.cm
    centre, radii = easel.spot(), np.exp(rng.uniform(0, 1.7) + rng.normal(0, 0.25, 2)) * cm
    angle = rng.uniform(0, np.pi) * easel.chance(0.6)
    kind = rng.choice(["box", "bar", "disc", "star", "blob"], p=[0.27, 0.1, 0.2, 0.08, 0.35])
    if kind == "bar":
        centre = easel.marks[rng.choice([168, 168, 13])] + rng.normal(0, 0.4 * cm, 2)
        radii, angle = rng.uniform((4, 0.9), (9, 2.5)) * cm, rng.normal(0, 0.08) * easel.chance(0.5)
    corners = {
        "disc": 40,
        "star": 2 * int(rng.integers(4, 9)),
        "blob": int(rng.integers(4, 14)),
    }.get(str(kind), 4)
    outline = heading((np.arange(corners) + 0.5) * 2 * np.pi / corners) * (
        1.41 if corners == 4 else 1
    )
    if kind == "star":
        outline[::2] *= rng.uniform(0.4, 0.8)
    if kind == "blob":
        outline *= rng.uniform(0.5, 1.4, (corners, 1))
        outline = rounded(np.concatenate([outline, outline[:1]]), int(rng.integers(3)))
    axes = heading(np.array([angle, angle + np.pi / 2])) * radii[:, None]
    shape, material = easel.fill(centre + outline @ axes), easel.material()
    if kind == "disc" and easel.chance(0.5):  # an emoji
        material = easel.flat((1, 0.8, 0.2)) if easel.chance(0.7) else material
        smile = heading(np.linspace(0.5, 2.6, 8)) * 0.55
        eyes = [np.array([(x, -0.35), (x, -0.2)]) for x in (-0.35, 0.35)]
        features = easel.stroke([centre + line * radii for line in (smile, *eyes)], radii[0] / 6)
        material = shade(material, 1 - 0.8 * features)
    elif easel.chance(0.2):
        material = mix(material, easel.flat(easel.colour()), _lettering(easel, centre))
    elif easel.chance(0.3):
        inner = easel.fill(centre + outline @ axes * rng.uniform(0.4, 0.9))
        material = mix(easel.flat(easel.colour()), material, inner)
    if easel.chance(0.4):
        material = shade(material, easel.relief(soften(shape, cm) * (2 * cm)) * easel.exposure)
        easel.shadow(shape, rng.uniform(0.2, 1) * cm, rng.uniform(0.1, 0.6))
    _apply(easel, shape, material)


def _lettering(easel: Easel, centre: np.ndarray) -> np.ndarray:
    rng = easel.rng
    text = "".join(
        rng.choice(list(string.ascii_letters + string.digits + "  "), rng.integers(3, 14))
    )
    page, size = np.zeros((easel.height, easel.width), np.uint8), rng.uniform(0.04, 0.16) * easel.cm
    origin = (int(centre[0] - 9 * size * len(text)), int(centre[1] + 10 * size))
    weight = 1 + int(size * rng.uniform(0, 3))
    cv2.putText(page, text, origin, int(rng.integers(8)), size, 255, weight, cv2.LINE_AA)
    turn = cv2.getRotationMatrix2D(tuple(centre), rng.normal(0, 25) * easel.chance(0.5), 1)
    return cv2.warpAffine(page, turn, page.shape[::-1]) * np.float32(1 / 255)


def _draw_writing(easel: Easel) -> None:
    _apply(easel, _lettering(easel, easel.spot()), easel.flat(easel.colour()))


def _draw_paint(easel: Easel) -> None:
    """Brush strokes and scribbles; some go over both eyes."""
    rng, cm = easel.rng, easel.cm
    strokes = []
    for _ in range(rng.integers(1, 4)):
        if easel.chance(0.2):
            path = easel.marks[[33, 133, 362, 263]] + rng.normal(0, 0.5 * cm, (4, 2))
            strokes += [path[:2], path[2:]] if easel.chance(0.5) else [path]
        else:
            steps = rng.normal(0, rng.uniform(1, 4) * cm, (rng.integers(2, 8), 2))
            strokes.append(rounded(easel.spot() + steps.cumsum(0) - steps[0], int(rng.integers(3))))
    colour = [np.ones(3), np.zeros(3), easel.colour()][rng.choice(3, p=[0.35, 0.2, 0.45])]
    _apply(easel, easel.stroke(strokes, np.exp(rng.uniform(-1, 1.1)) * cm), easel.flat(colour))


def _apply(easel: Easel, shape: np.ndarray, material: np.ndarray) -> None:
    """Cover with a hard, soft or ragged edge, and now and then let the face show through."""
    rng = easel.rng
    if easel.chance(0.2):
        shape = soften(shape, rng.uniform(0.5, 2))
        if easel.chance(0.4):
            shape = np.clip(6 * shape - 4 * easel.noise(50) - 0.5, 0, 1)
    easel.cover(shape, material, rng.uniform(0.55, 0.95) if easel.chance(0.12) else 1)


def _draw_scratches(easel: Easel) -> None:
    """Straight scratches, curved hairs, and cracks and creases that wander and branch."""
    rng, cm = easel.rng, easel.cm
    for _ in range(rng.integers(1, 3)):
        lines: list[np.ndarray] = []
        bend, jitter = (
            rng.uniform(0, 0.15) * easel.chance(0.5),
            rng.uniform(0, 0.6) * easel.chance(0.5),
        )
        for _ in range(rng.integers(1, 5)):
            angle = rng.uniform(0, np.pi) if easel.chance(0.7) else rng.integers(2) * np.pi / 2
            angles = angle + rng.normal(0, bend, 24).cumsum() + rng.normal(0, jitter, 24)
            path = (heading(angles) * rng.uniform(0.15, 1.3) * cm).cumsum(0)
            branch = lines and easel.chance(0.3)
            lines.append(
                path - path[0] + lines[-1][12] if branch else path - path[12] + easel.spot()
            )
        shape = easel.stroke(lines, np.exp(rng.uniform(-0.7, 1.25)))
        if easel.chance(0.3):  # flaked emulsion
            shape = np.maximum(
                shape, np.clip(9 * soften(shape, 1.6) * easel.noise(45) ** 2 - 1, 0, 1)
            )
        if easel.chance(0.2):
            easel.shadow(shape, 1.5, rng.uniform(0.2, 0.5))
        _damage(easel, shape)


def _draw_spots(easel: Easel) -> None:
    """Dust, and blots where the emulsion is gone."""
    rng = easel.rng
    shape = np.zeros((easel.height, easel.width), np.float32)
    for count, size in (rng.integers(5, 50), 1.0), (rng.integers(1, 9), rng.uniform(1.5, 5)):
        centres = rng.random((count, 1, 2)) * (easel.width, easel.height)
        specks = centres + rng.normal(0, 0.5 * size, (count, 3, 2))
        shape = np.maximum(shape, easel.stroke(list(specks), size))
    _damage(easel, shape, darkest=0.12)


def _damage(easel: Easel, shape: np.ndarray, darkest: float = 0.25) -> None:
    rng = easel.rng
    level = rng.uniform(0.8, 1) if easel.chance(0.72) else rng.uniform(0, darkest)
    colour = level * (1 - rng.uniform(0, 0.15) * np.array([0, 0.4, 1]))
    wear = 1 - easel.noise(int(rng.integers(6, 50))) * np.float32(
        rng.uniform(0, 0.7) * easel.chance(0.6)
    )
    easel.paint(shape * wear, easel.flat(colour), min(1, rng.uniform(0.45, 1.4)))
    easel.label("scratch", shape)
