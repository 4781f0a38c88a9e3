"""Targets drawn from a face's landmarks: weak labels for what it wears, and holes to fill."""

import cv2
import numpy as np

from facetex.networks.canvas import CLASSES, Placement
from facetex.training.easel import SKIN

OVAL = np.r_[
    [10, 338, 297, 332, 284, 251, 389, 356, 454, 323, 361, 288, 397, 365, 379, 378, 400, 377],
    [152, 148, 176, 149, 150, 136, 172, 58, 132, 93, 234, 127, 162, 21, 54, 103, 67, 109],
]
EYES = ([33, 160, 158, 133, 153, 144], [263, 387, 385, 362, 380, 373])
EYEWEAR_ZONE = [162, 71, 105, 334, 301, 389, 323, 425, 205, 93, 4]
LIPS = [61, 40, 37, 267, 270, 291, 321, 314, 84, 91]
MOUSTACHE = [98, 2, 327, 423, 410, 287, 270, 267, 37, 40, 57, 186, 203]
CHIN_ZONE = [172, 202, 83, 313, 422, 397, 379, 400, 152, 176, 150]
BEARD_ZONE = [234, 205, 2, 425, 454, 361, 397, 400, 176, 172, 132]
FEATURES = [468, 473, 4, 13]
FACE, GLASSES, LENSES, COVER, SCRATCH, BEARD = range(len(CLASSES))


def region(
    shape: tuple[int, int], points: np.ndarray, margin: float = 0, hull: bool = True
) -> np.ndarray:
    """The mask of a polygon or of its convex hull, dilated by ``margin`` pixels."""
    mask, corners = np.zeros(shape, np.uint8), np.rint(8 * points).astype(np.int32)
    outline = [cv2.convexHull(corners) if hull else corners]
    cv2.fillPoly(mask, outline, 1, shift=3)
    if margin >= 0.5:
        cv2.polylines(mask, outline, True, 1, round(2 * margin), shift=3)
    return mask.view(bool)


def weak_labels(
    image: np.ndarray, points: np.ndarray, tags: frozenset[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Per class, the label and its weight ``(H, W, 6)``; and the zone where real eyewear lies.

    A tag says that something is there but not its outline. So only its core is labelled, and the
    zone around has no weight.
    """
    shape = image.shape[0], image.shape[1]
    labels = np.zeros((*shape, len(CLASSES)), np.float32)
    weights, zone, width = np.ones_like(labels), np.zeros(shape, bool), Placement.of(points).width
    labels[..., FACE] = region(shape, points[:468:2] if len(points) > 468 else points)
    if tags & {"glasses", "sunglasses", "unsure"}:
        zone = region(shape, points[EYEWEAR_ZONE], 0.09 * width)
        weights[zone, GLASSES] = 0.06 * ("glasses" in tags)  # Most of the zone is not frame.
        eyes = [region(shape, points[eye], 0.05 * width * ("sunglasses" in tags)) for eye in EYES]
        if "sunglasses" in tags:
            weights[zone, LENSES] = weights[zone, FACE] = 0
            labels[eyes[0] | eyes[1], LENSES], weights[eyes[0] | eyes[1], LENSES] = 1, 3
        else:
            weights[eyes[0] | eyes[1], GLASSES] = 1
    if tags & {"beard", "moustache"}:
        lips = region(shape, points[LIPS])
        weights[region(shape, points[BEARD_ZONE], 0.2 * width) & ~lips, BEARD] = 0
        for tag, core in (("beard", CHIN_ZONE), ("moustache", MOUSTACHE)):
            if tag in tags:
                inside = region(shape, points[core], hull=False) & ~lips
                if tag == "beard" and inside.any():
                    jaw = region(shape, points[BEARD_ZONE], hull=False) & ~lips
                    inside |= jaw & _coloured_like(image, inside, points)
                labels[inside, BEARD] = weights[inside, BEARD] = 1
    if "covered" in tags:
        weights[..., [FACE, COVER, SCRATCH]] = 0
    return labels, weights, zone


def _coloured_like(image: np.ndarray, core: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The pixels that are much nearer in colour to a beard's core than to the skin."""
    smooth = cv2.blur(image, (5, 5))
    x, y = points[SKIN].clip(0, np.array(core.shape[::-1]) - 1).astype(int).T
    to_hair, to_skin = (
        np.square(smooth - np.median(known, axis=0)) @ np.ones(3, np.float32)
        for known in (smooth[core][::7], smooth[y, x])
    )
    return to_hair < 0.5 * to_skin


def rim_rays(points: np.ndarray, shown: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rays from around both eyes, each of which a rim of glasses must cross, wherever that lies.

    Returns the ``(rays, steps)`` pixels, as indices into the flat canvas, and which rays run
    wholly over ``shown`` pixels of a face that is frontal enough.
    """
    head, eyes = Placement.of(points), points[FEATURES[:2]] @ (1, 1j)
    turn, reach = np.exp(2j * np.pi * np.arange(20) / 20)[:, None], np.linspace(0, 1, 24)
    ray = turn.real * (0.1 + 0.13 * reach) + 1j * turn.imag * (0.035 + 0.19 * reach)
    z = (eyes[:, None, None] + head.across * ray).reshape(-1, len(reach))
    y, x = np.rint([z.imag, z.real]).astype(int)
    pixels = np.asarray(np.ravel_multi_index((y, x), shown.shape, mode="clip"))
    seen = shown.ravel()[pixels] & (pixels == y * shown.shape[1] + x)
    return pixels, seen.all(axis=1) & (abs(eyes[1] - eyes[0]) > 0.37 * head.width)


def random_hole(shape: tuple[int, int], points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """What might be masked: boxes, discs, strokes, both eyes or the lower face."""
    width, hole = Placement.of(points).width, np.zeros(shape, np.uint8)
    if (kind := rng.random()) < 0.14:
        return region(shape, points[[*BEARD_ZONE, int(rng.choice([2, 195, 6]))]], 0.06 * width)
    if kind < 0.28:
        return region(shape, points[EYES[0] + EYES[1]], rng.uniform(0.08, 0.17) * width)
    for _ in range(rng.integers(1, 4)):
        centre = points[rng.choice(FEATURES) if rng.random() < 0.7 else rng.integers(468)]
        centre, size = centre + rng.normal(0, 0.04 * width, 2), rng.uniform(0.15, 0.5, 2) * width
        box = centre.tolist(), size.tolist(), rng.normal(0, 15)
        if (kind := rng.random()) < 0.45:
            hole |= region(shape, cv2.boxPoints(box))
        elif kind < 0.7:
            cv2.ellipse(hole, box, 1, -1)
        else:
            path = centre + rng.normal(0, 0.2 * width, (4, 2))
            cv2.polylines(
                hole, [path.astype(np.int32)], False, 1, int(rng.uniform(1, 0.14 * width))
            )
    return hole.view(bool)
