"""What the default estimator believes before it sees a pixel.

The texture is t(i) = mean(i) + Σ_k w_k(i)·(t_k(i) − mean(i)) / √K + light(i). Each weight field
w_k is a Gaussian process over the surface, mostly shared between the two sides of the face, and
so is each of the fields that make up the light.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from facetex.head.model import HeadModel, per_model
from facetex.mesh.bumps import bumps
from facetex.mesh.stitch import smoothed

OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]], np.float32)
OPPONENT /= np.linalg.norm(OPPONENT, axis=1, keepdims=True)
"""An orthonormal change from RGB to brightness and two colour differences."""

GLOBAL, LOCAL, MIRRORED = 0.01, 0.06, 0.2
"""A weight field's variance: the same everywhere, smooth, and smooth and mirror-symmetric."""
LENGTH, LENGTH_POWER = 3.0, 0.55
"""Its correlation length in centimetres on a face 12 px wide. More pixels support a shorter one."""

LIGHTS = 12
OFFSET, TINT, BRIGHTNESS, SHADING, CONTRAST, MIXING = 0.04, 0.015, 0.16, 0.15, 0.1, 0.015
"""How far light and camera move a colour, in the order of `light_features`."""


@dataclass(frozen=True, eq=False)
class Lattice:
    """The weight fields, held at ``nodes`` ``(J, 3)`` and interpolated by ``windows`` ``(F, J)``.

    ``traits`` ``(F, 5)`` has each sample's normal, and whether it is on, and near, the narrow face.
    ``vertex_windows`` is the first N rows of ``windows``.
    """

    nodes: np.ndarray
    windows: sparse.csr_array
    traits: np.ndarray
    vertex_windows: sparse.csr_array


@per_model
def lattice(model: HeadModel) -> Lattice:
    """The model's nodes, about 1.3 cm apart."""
    heights, centres = bumps(model.rest, 1.3, 1.7)
    windows = sparse.diags_array(1 / heights.sum(axis=1)) @ heights.tocsr()
    traits = np.column_stack([model.normals, model.face, near_face(model)]).astype(np.float32)
    windows, traits = model.mesh.upsampling @ windows, model.mesh.upsampling @ traits
    return Lattice(model.rest[centres], windows, traits, windows[: len(model.rest)])


@per_model
def near_face(model: HeadModel) -> np.ndarray:
    """The narrow face's mask, blurred over about a centimetre. Shape ``(N,)``."""
    return smoothed(model.mesh, model.face, 60)


def weight_covariance(model: HeadModel, width: float) -> np.ndarray:
    """The ``(J, J)`` covariance of a weight field, for a face that is ``width`` pixels wide."""
    return _covariance(model, round(2 * np.log2(width)))


@lru_cache(maxsize=16)
def _covariance(model: HeadModel, half_octaves: int) -> np.ndarray:
    nodes = lattice(model).nodes / (LENGTH * (12 / 2 ** (half_octaves / 2)) ** LENGTH_POWER)
    folded = np.column_stack([np.abs(nodes[:, 0]), nodes[:, 1:]])
    squares = (np.square(at.T[:, :, None] - at.T[:, None]).sum(axis=0) for at in (nodes, folded))
    local, mirrored = (np.exp(-square.astype(float) / 2) for square in squares)
    return (GLOBAL + LOCAL * local + MIRRORED * mirrored).astype(np.float32)


def light_features(colours: np.ndarray, normals: np.ndarray, level: np.ndarray) -> np.ndarray:
    """How light and camera can change ``(n, 3)`` opponent colours whose mean is ``level``.

    Shape ``(n, 3, 12)``: offsets, brightness, shading by the normal, contrast and colour mixing.
    """
    colours, normals = np.asfortranarray(colours), np.asfortranarray(normals)  # Long inner loops
    features = np.zeros((len(colours), 3, LIGHTS), np.float32, order="F")
    features[:, 0, 0], features[:, 1, 1], features[:, 2, 2] = OFFSET, TINT, TINT
    features[:, :, 3] = BRIGHTNESS * colours
    features[:, :, 4:7] = SHADING * colours[:, :, None] * normals[:, None]
    features[:, :, 7] = CONTRAST * (centred := colours - level)
    features[:, 1, 8:10] = features[:, 2, 10:] = MIXING * centred[:, :2]
    return features
