"""Dichromatic shading under a soft ambient dome and one distant lamp that casts shadows."""

from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from facetex.errors import InputError
from facetex.imaging.raster import rasterise
from facetex.mesh.mesh import Mesh

_DOME = (0.0, 0.42, 0.91)  # The ambient light is brightest from here: in front and above.
_SCATTER = 0.3
_TAPS = 16


@dataclass(frozen=True, eq=False)
class Surface:
    """What shading needs at each of P points, all float32.

    Attributes
    ----------
    albedo : ``(P, 3)``, the body colour in linear RGB.
    normals : ``(P, 3)``, of unit length.
    gloss, sharpness : ``(P,)``, the height and the Blinn-Phong exponent of the white highlight.
    openness : ``(P,)``, the share of the ambient light that arrives; see `ambient_occlusion`.
    """

    albedo: np.ndarray
    normals: np.ndarray
    gloss: np.ndarray
    sharpness: np.ndarray
    openness: np.ndarray


def light_direction(direction: ArrayLike) -> np.ndarray:
    """The unit vector toward a lamp, from any three finite numbers that are not all zero."""
    try:
        vector = np.asarray(direction, np.float64)
    except TypeError, ValueError:
        vector = np.zeros(0)
    if vector.shape != (3,) or not 0 < np.linalg.norm(vector) < np.inf:
        raise InputError("a light direction is three finite numbers (x, y, z), not all zero")
    return vector / np.linalg.norm(vector)


def halfway_vector(toward: np.ndarray) -> np.ndarray:
    """The normal that mirrors a lamp in this unit direction to a viewer at +z."""
    between = np.add(toward, (0, 0, 1))
    return between / max(float(np.linalg.norm(between)), 1e-9)


def lamp_visibility(
    mesh: Mesh, normals: np.ndarray, direction: ArrayLike, *, softness: float = 0.1, size: int = 256
) -> np.ndarray:
    """The share of a distant lamp that each vertex sees, from 0 in shadow to 1. Shape ``(N,)``.

    The mesh is drawn from the lamp into a depth map ``size`` pixels wide. ``softness`` is the
    lamp's radius in radians: a shadow's edge blurs with the distance from what casts it.
    """
    toward = light_direction(direction)
    right = np.cross(np.eye(3)[np.abs(toward).argmin()], toward)
    right /= np.linalg.norm(right)
    frame = np.stack([right, np.cross(right, toward), toward]).astype(np.float32)
    turned = frame @ mesh.vertices.T
    turned -= turned.min(axis=1, keepdims=True)
    points = np.ascontiguousarray(turned.T * ((size - 1) / turned[:2].max()), np.float32)
    nearness = rasterise(points, mesh.triangles, (size, size), cull=False).nearness
    return _filter_shadow(nearness, points, (normals @ frame.T).astype(np.float32), softness)


def ambient_occlusion(mesh: Mesh, normals: np.ndarray, *, directions: int = 64) -> np.ndarray:
    """The share of the ambient dome's light that reaches each vertex: 1 in the open. ``(N,)``."""
    height = 1 - (2 * np.arange(directions) + 1) / directions
    turn, radius = np.arange(directions) * np.pi * (3 - np.sqrt(5)), np.sqrt(1 - height**2)
    seen, total = np.zeros((2, len(normals)))
    for toward in np.stack([radius * np.sin(turn), height, radius * np.cos(turn)], axis=1):
        weight = np.maximum(normals @ toward, 0) * (0.03 + (0.5 + 0.5 * toward @ _DOME) ** 3)
        seen += weight * lamp_visibility(mesh, normals, toward, softness=0, size=256)
        total += weight
    return (seen / total).astype(np.float32)


def shade(
    surface: Surface,
    *,
    ambient: float = 1.0,
    lamp: float = 0.0,
    direction: ArrayLike = (0, 0, 1),
    visibility: np.ndarray | None = None,
) -> np.ndarray:
    """The sRGB colour of each point, seen from +z. Shape ``(P, 3)``, float32 in [0, 1].

    Each light adds body reflection in the albedo's colour and a highlight in its own white.
    ``ambient`` and ``lamp`` are their strengths: at 1, a matte point that faces the light shows
    its albedo. ``visibility`` is the share of the lamp that each point sees.
    """
    toward = light_direction(direction)
    halfway = halfway_vector(toward)
    lit = np.ones_like(surface.gloss) if visibility is None else visibility
    material = surface.albedo, surface.normals, surface.gloss, surface.sharpness, surface.openness
    return to_srgb(_reflect(*material, float(ambient), lit * np.float32(lamp), toward, halfway))


def to_linear(colour: ArrayLike) -> np.ndarray:
    """Decode sRGB values in [0, 1] to linear light."""
    value = np.asarray(colour, np.float32)
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def to_srgb(light: np.ndarray) -> np.ndarray:
    """Encode linear light as sRGB, clipped to [0, 1]."""
    value = np.clip(light, 0, 1)
    return np.where(value <= 0.0031308, value * 12.92, 1.055 * value ** (1 / 2.4) - 0.055)


@njit(cache=True, nogil=True, error_model="numpy")
def _filter_shadow(
    nearness: np.ndarray, points: np.ndarray, normals: np.ndarray, softness: float
) -> np.ndarray:
    """Percentage-closer soft shadows: find how far the blockers are, then filter that widely."""
    last = len(nearness) - 1
    turn = np.arange(_TAPS) * np.pi * (3 - np.sqrt(5))
    reach = np.sqrt((np.arange(_TAPS) + 0.5) / _TAPS)
    across, down = reach * np.cos(turn), reach * np.sin(turn)
    seen = np.ones(len(points), np.float32)
    for i in range(len(points)):
        nx, ny, nz = normals[i, 0], normals[i, 1], normals[i, 2]
        x, y, z = points[i, 0] + nx, points[i, 1] + ny, points[i, 2] + nz
        slope_x, slope_y = -nx / max(nz, 0.2), -ny / max(nz, 0.2)
        radius = 1 + softness * last / 6
        for _ in range(2 if softness > 0 else 1):
            blocked, gap = 0.0, 0.0
            for tap in range(_TAPS):
                column = min(max(int(x + radius * across[tap] + 0.5), 0), last)
                row = min(max(int(y + radius * down[tap] + 0.5), 0), last)
                tangent = max(slope_x * (column - x) + slope_y * (row - y), 0.0)
                above = nearness[row, column] - z - tangent
                if above > 0:
                    share = min(above / (0.5 + 0.5 * radius), 1.0)
                    blocked, gap = blocked + share, gap + share * above
            seen[i] = 1 - blocked / _TAPS
            if blocked == 0:
                break
            radius = 1.5 + softness * gap / blocked
    return seen


@njit(cache=True, nogil=True, error_model="numpy")
def _reflect(
    albedo: np.ndarray,
    normals: np.ndarray,
    gloss: np.ndarray,
    sharpness: np.ndarray,
    openness: np.ndarray,
    ambient: float,
    lamp: np.ndarray,
    toward: np.ndarray,
    halfway: np.ndarray,
) -> np.ndarray:
    light = np.empty_like(albedo)
    for i in range(len(albedo)):
        x, y, z = normals[i, 0], normals[i, 1], normals[i, 2]
        sky = 0.5 + 0.5 * (x * _DOME[0] + y * _DOME[1] + z * _DOME[2])
        dome = ambient * (0.24 + 0.8 * sky**3)
        cosine = x * toward[0] + y * toward[1] + z * toward[2]
        # Light that scatters under the surface rounds off the edge of the lit side.
        direct = lamp[i] * (cosine if cosine > 0.2 else max(cosine + 0.2, 0.0) ** 2 / 0.8)
        # exp(s (c - 1)) is the Blinn-Phong lobe c ** s; the dome's is the broader one.
        sheen = np.exp(np.float32(0.6 * sharpness[i] * (0.215 * y + 0.977 * z - 1)))
        aligned = x * halfway[0] + y * halfway[1] + z * halfway[2]
        glint = np.exp(np.float32(sharpness[i] * (aligned - 1)))
        white = gloss[i] * (0.6 * ambient * openness[i] ** 2 * sheen + direct * glint)
        mean = (albedo[i, 0] + albedo[i, 1] + albedo[i, 2]) / 3 + 1e-9
        for k in range(3):
            # What is occluded is mostly more of the same surface, which passes its colour on.
            arriving = openness[i] / (1 - 0.7 * albedo[i, k] * (1 - openness[i]))
            received = dome * arriving + direct
            # The least absorbed colour travels farthest under the surface into the shade.
            scattered = _SCATTER * received * max(1 - received, 0.0) * (albedo[i, k] / mean - 1)
            light[i, k] = albedo[i, k] * (received + scattered) + white
    return light
