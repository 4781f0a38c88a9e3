"""How the studio's heads differ from one another, and how they move.

Each mode is a smooth field of offsets in centimetres on the control mesh.
"""

import numpy as np

from facetex.datasets.studio import anatomy
from facetex.datasets.studio.fields import Field, bell, ramp, unit
from facetex.datasets.studio.sculpt import Sculpture

BUILD, HAIR_VOLUME, NOSE_WIDTH, LIP_FULLNESS = range(4)
"""The identity modes that go together with a subject's appearance."""


def _offsets(weight: np.ndarray, x: Field = 0, y: Field = 0, z: Field = 0) -> np.ndarray:
    return np.stack([weight * x, weight * y, weight * z], axis=1, dtype=np.float32)


def identity_modes(head: Sculpture) -> dict[str, np.ndarray]:
    """Named offsets ``(B, 3)``, each of one standard deviation."""
    x, y, z = head.mesh.vertices.T
    a = np.abs(x)
    front, whole = ramp(z, 2, 8), np.ones_like(x)
    height = y - anatomy.lip_line(a)
    eye_x, eye_y = a - anatomy.PUPIL[0], y - 3.45
    eye = front * bell((eye_x / 2.1) ** 2, (eye_y / 1.5) ** 2)
    lids = front * bell((eye_x / 1.9) ** 2, eye_y / 1.1)
    brow = front * bell(((a - 3.2) / 3.2) ** 2, (y - 5.8) / 1.3)
    nose = front * bell((x / 2.3) ** 2, ((y - 0.3) / 2.2) ** 2)
    tip = ramp(z, 10.3, 12.8) * bell(x / 2, (y - 0.2) / 1.5)
    mouth = front * bell((x / 3.6) ** 2, height / 1.7)
    lips = front * bell((x / 2.5) ** 2, height / 1.3)
    chin = front * bell(x / 3.2, (y + 7.2) / 2.3)
    jaw = bell((y + 5) / 3.2, (z - 4) / 4.5)
    cheek = bell((a - 5.5) / 2.8, (y + 2.2) / 3.0, (z - 7.5) / 4)
    neck = ramp(y + 0.6 * z, -1, -6.5)
    ear = ramp(anatomy.ear_frame(y, z)[2], 2.2, 0) * (a > 4)
    flap = head.mesh.vertices[:, 0] - head.blank[:, 0]
    outward = unit(head.blank - [0, 3, 0]).T
    scalp = 1.4 * ramp(y - 0.62 * z, 2.6, 7.5) * ramp(y, 0, 12)
    return {
        "build": _offsets(whole, 0.012 * x, 0.014 * (y - 3.5))
        + _offsets(jaw, 0.025 * x)
        + _offsets(chin, 0.05 * x, -0.15, 0.12)
        + _offsets(neck, 0.06 * x, 0, 0.04 * z)
        + _offsets(brow, 0, -0.13, 0.17)
        + _offsets(nose, 0.04 * x, -0.03, 0.04 * (z - 10))
        + _offsets(lids, 0, -0.05 * eye_y),
        "hair volume": _offsets(0.28 * scalp, *outward),
        "nose width": _offsets(nose * ramp(y, 3.5, 0), 0.095 * x, 0, -0.06 * (z - 10.5)),
        "lip fullness": _offsets(lips, 0, 0.24 * height, 0.08),
        "size": _offsets(whole, 0.022 * x, 0.018 * (y - 3.5), 0.018 * (z - 9)),
        "width": _offsets(whole, 0.024 * x),
        "lower face length": _offsets(ramp(y, 0, -8), 0, -0.32),
        "middle face length": _offsets(ramp(y, 3, -1.5), 0, -0.23),
        "forehead height": _offsets(ramp(y, 5, 13), 0, 0.35),
        "forehead slope": _offsets(ramp(y, 3, 11) * ramp(z, -3, 8), 0, 0, 0.35),
        "depth": _offsets(ramp(z, 9, 0), 0, 0, -0.3),
        "profile": _offsets(front * bell(x / 3.2, (y - 2) / 6), 0, 0, 0.22),
        "fullness": _offsets(cheek, 0.04 * x, -0.05, 0.22)
        + _offsets(bell(x / 5, (y + 8.3) / 1.8, (z - 6) / 3), 0, -0.3, 0.15),
        "cheekbones": _offsets(bell((a - 5.6) / 2.2, (y - 1.2) / 1.7) * front, 0.03 * x, 0, 0.17),
        "jaw width": _offsets(jaw, 0.03 * x, -0.02 * a),
        "chin width": _offsets(chin, 0.1 * x),
        "chin projection": _offsets(chin, 0, -0.06, 0.3),
        "neck": _offsets(neck, 0.04 * x, 0, 0.25),
        "eye spacing": _offsets(front * bell((eye_x / 2.8) ** 2, eye_y / 3), 0.15 * np.tanh(x)),
        "eye size": _offsets(eye, 0.05 * eye_x * np.tanh(2 * x), 0.05 * eye_y),
        "eye opening": _offsets(lids, 0, 0.085 * (eye_y + 0.1)),
        "eye slant": _offsets(eye, 0, 0.055 * eye_x),
        "eye depth": _offsets(eye, 0, 0, 0.12),
        "brow height": _offsets(brow, 0, 0.16),
        "brow slant": _offsets(brow, 0, 0.04 * (a - 3)),
        "nose projection": _offsets(tip, 0, 0, 0.2),
        "nose tilt": _offsets(tip, 0, 0.16),
        "nose bridge": _offsets(front * bell(x / 1.2, (y - 2.6) / 1.6), 0, 0, 0.19),
        "nose tip": _offsets(tip, 0.12 * x, 0.06 * y),
        "mouth width": _offsets(mouth, 0.07 * x),
        "mouth height": _offsets(mouth, 0, 0.13),
        "mouth projection": _offsets(front * bell(x / 3.2, height / 2.5), 0, 0, 0.2),
        "lip balance": _offsets(lips, 0, 0.1 * np.abs(height)),
        "mouth corners": _offsets(mouth, 0, 0.015 * x * x),
        "ear size": _offsets(ear, 0, 0.06 * (y - 0.8), 0.06 * (z - 1.2)),
        "ear flare": _offsets(ear, 0.17 * flap),
        "crooked nose": _offsets(tip, 0.06) + _offsets(chin, -0.06),
        "uneven sides": _offsets(brow, 0, 0.014 * x) + _offsets(mouth, 0, -0.016 * x),
    }


def expression_modes(head: Sculpture) -> dict[str, np.ndarray]:
    """Named offsets ``(B, 3)`` at full strength. As in ICT, ``_L`` is the side with x > 0."""
    x, y, z = head.mesh.vertices.T
    a, front = np.abs(x), ramp(z, 3, 8)
    height = y - anatomy.lip_line(a)
    spread = 1.5 + 2 * ramp(a, 2.5, 6)
    on_lips = np.maximum(1 - (a / anatomy.MOUTH_CORNER) ** 2.5, 0) ** 0.8
    below = on_lips * (1 - head.lip_side) / 2 + (1 - on_lips) * ramp(height, spread, -spread)
    jaw = below * ramp(z + 0.45 * y, -1.5, 4.5)
    mouth = front * bell(x / 3.3, height / 1.8)
    lips = front * bell((x / 2.4) ** 2, height / 1.5)
    modes = {
        "jawOpen": _offsets(jaw, 0, -0.25 * (z - 1), 0.22 * (y - 1)),
        "mouthPucker": _offsets(mouth, -0.45 * x, 0, 0.8),
        "mouthUpperUp": _offsets(lips * (1 - below), 0, 0.5, 0.1),
        "mouthLowerDown": _offsets(lips * below, 0, -0.55, 0.1),
    }
    upper, lower = anatomy.upper_lid(a), anatomy.lower_lid(a)
    opening = np.clip(y, lower, upper) - lower
    lid = front * opening * ramp(y - upper, 1.4, 0)
    under = front * (upper - lower - opening) * ramp(lower - y, 1.6, 0)
    for name, sign in (("L", 1), ("R", -1)):
        own, across = ramp(sign * x, -1, 1), sign * x
        corner = front * own * bell((across - 2.8) / 2.2, (y + 3.1) / 2.1)
        cheek = front * own * bell((across - 4) / 2, (y + 0.3) / 2)
        brow = front * own * ramp(y, 3.9, 5.4) * ramp(y, 11, 6)
        modes |= {
            f"mouthSmile_{name}": _offsets(corner, 0.7 * sign, 0.95, -0.7)
            + _offsets(cheek, 0.1 * sign, 0.3, 0.4),
            f"mouthFrown_{name}": _offsets(corner, 0.1 * sign, -0.55),
            f"eyeBlink_{name}": _offsets(own * lid, 0, -0.94, 0.12),
            f"eyeSquint_{name}": _offsets(own * under, 0, 0.35),
            f"browInnerUp_{name}": _offsets(brow * bell((across - 1.4) / 2.2), 0, 0.55),
            f"browOuterUp_{name}": _offsets(brow * bell((across - 4.8) / 2.2), 0, 0.55),
            f"browDown_{name}": _offsets(brow * bell((across - 2.2) / 3), -0.2 * sign, -0.45),
        }
    return modes
