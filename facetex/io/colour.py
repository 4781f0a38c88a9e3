"""Colour management: ICC profiles and HEIC's ``nclx`` to and from sRGB, through Little CMS."""

from collections.abc import Mapping
from functools import lru_cache

import imagecodecs
import numpy as np

_SRGB = imagecodecs.cms_profile("srgb")
_SPACES = {1: "gray", 3: "rgb"}
_LEVELS = np.linspace(0, 1, 4096)
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0}  # by their codes in ITU-T H.273
_PQ, _PQ_WHITE = 16, 203 / 10_000  # HDR's reference white (ITU-R BT.2408)


def to_srgb(samples: np.ndarray, profile: bytes | None) -> np.ndarray:
    """Grey ``(H, W, 1)`` or RGB in sRGB, at the same depth.

    These are the `samples` themselves if the profile is sRGB in effect, whatever its name. As in
    a viewer, so they are if it is damaged or is for other channels.
    """
    if not profile or not _differs_from_srgb(profile, samples.shape[2]):
        return samples
    converted = _transform(samples, profile, _SRGB)[..., : samples.shape[2]]
    return converted.clip(0, 1) if converted.dtype.kind == "f" else converted


def patched(native: np.ndarray, where: np.ndarray, srgb: np.ndarray, profile: bytes) -> np.ndarray:
    """A copy of an image in the space of `profile`, with ``(n, 3)`` sRGB colours put `where`."""
    result = native.copy()
    if len(srgb):
        result[where] = _transform(srgb[None], _SRGB, profile)[0]
    return result


def nclx_profile(nclx: Mapping[str, float]) -> bytes | None:
    """The ICC profile of a HEIC's primaries and curve, if given. Video's curves count as sRGB's."""
    if not nclx.get("color_primary_white_y"):
        return None
    code = int(nclx["transfer_characteristics"])
    linear = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)
    if code in _GAMMAS:
        linear = _LEVELS ** _GAMMAS[code]
    elif code == _PQ:  # SMPTE ST 2084
        power = _LEVELS ** (32 / 2523)
        linear = ((128 * power - 107).clip(0) / (2413 - 2392 * power)) ** (8192 / 1305) / _PQ_WHITE
    white, *primaries = (
        [nclx[f"color_primary_{name}_x"], nclx[f"color_primary_{name}_y"], 1.0]
        for name in ("white", "red", "green", "blue")
    )
    return imagecodecs.cms_profile(
        "rgb",
        whitepoint=white,
        primaries=np.ravel(primaries).tolist(),
        transferfunction=linear.clip(0, 1).astype(np.float32),
    )


@lru_cache(maxsize=16)
def _differs_from_srgb(profile: bytes, channels: int) -> bool:
    lattice = np.indices((16,) * channels, np.uint8).reshape(channels, 1, -1).T * np.uint8(17)
    try:
        return np.abs(_transform(lattice, profile, _SRGB) - lattice.astype(int)).max() > 1
    except imagecodecs.CmsError:
        return False


def _transform(samples: np.ndarray, source: bytes, target: bytes) -> np.ndarray:
    space = _SPACES[samples.shape[2]]
    data = np.ascontiguousarray(samples[..., 0] if space == "gray" else samples)
    # Little CMS's 16-bit shortcut is a coarse table, which is several levels off in the shadows.
    flags = imagecodecs.CMS.FLAGS.NOOPTIMIZE if data.itemsize > 1 or space == "gray" else None
    return imagecodecs.cms_transform(
        data, source, target, colorspace=space, outcolorspace="rgb", flags=flags
    )
