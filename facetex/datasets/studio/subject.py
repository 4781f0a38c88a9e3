"""A studio subject: a shape, a painted surface, and its appearance under each light."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from facetex.datasets.studio.canvas import canvas_of
from facetex.datasets.studio.coat import Coat
from facetex.datasets.studio.eyes import Corneas, paint_eyes
from facetex.datasets.studio.fields import unit
from facetex.datasets.studio.hair import paint_brows, paint_facial_hair, paint_scalp
from facetex.datasets.studio.lips import paint_lips
from facetex.datasets.studio.skin import paint_skin
from facetex.datasets.studio.traits import draw_traits
from facetex.errors import InputError
from facetex.head.model import HeadModel
from facetex.imaging.lighting import Surface, lamp_visibility, light_direction, shade, to_srgb
from facetex.mesh.mesh import Mesh, vertex_normals

LAMPS = {
    "front": (0.0, 0.2, 1.0),
    "left": (-0.8, 0.2, 0.65),
    "right": (0.8, 0.2, 0.65),
    "top": (0.0, 0.85, 0.6),
}
"""The direction toward each named lamp. Left is the left of a frontal picture."""

LIGHTINGS = ("ambient", *LAMPS)
_FILL, _KEY = 0.34, 0.72  # The strengths of the ambient light and the lamp when both are on.
_WINDOW = np.array([-0.3, 0.42, 0.86])  # What the eyes mirror when no lamp is on.


@dataclass(frozen=True, eq=False)
class StudioSubject:
    """One generated person.

    Attributes
    ----------
    identity : ``(S,)``, the coefficients for `HeadModel.shape`.
    facial_hair : whether there is a beard, a moustache or heavy stubble.
    skin : ``(N,)``, false under the hair of the scalp.
    """

    name: str
    identity: np.ndarray = field(repr=False)
    facial_hair: bool
    skin: np.ndarray = field(repr=False)
    _model: HeadModel = field(repr=False)
    _shape: Mesh = field(repr=False)
    _normals: np.ndarray = field(repr=False)
    _surface: Surface = field(repr=False)
    _corneas: Corneas = field(repr=False)

    @property
    def albedo(self) -> np.ndarray:
        """The unlit colour of each sample in sRGB. Shape ``(F, 3)``."""
        return to_srgb(self._surface.albedo)

    def texture(self, lighting: str | ArrayLike = "ambient") -> np.ndarray:
        """The sRGB appearance of each sample. Shape ``(F, 3)``, float32.

        ``lighting`` is one of `LIGHTINGS`, or the direction ``(x, y, z)`` toward a lamp.
        """
        if isinstance(lighting, str) and lighting not in LIGHTINGS:
            raise InputError(f"unknown lighting {lighting!r}: choose from {', '.join(LIGHTINGS)}")
        if isinstance(lighting, str) and lighting == "ambient":
            toward, texture = _WINDOW, shade(self._surface)
        else:
            toward = light_direction(LAMPS[lighting] if isinstance(lighting, str) else lighting)
            lit = self._model.mesh.to_samples(lamp_visibility(self._shape, self._normals, toward))
            texture = shade(
                self._surface, ambient=_FILL, lamp=_KEY, direction=toward, visibility=lit
            )
        eyes, catchlight = self._corneas.index, self._corneas.catchlight(toward, 0.085)
        texture[eyes] += 0.9 * catchlight[:, None] * (1 - texture[eyes])
        return texture


def studio_subject(model: HeadModel, subject: str, *, seed: int = 0) -> StudioSubject:
    """Generate the subject with this number, such as ``"007"``, on a model from `studio_head`."""
    if not str(subject).isdecimal():
        raise InputError(f"a studio subject is a number such as '007', not {subject!r}")
    if seed < 0:
        raise InputError(f"the seed must be 0 or more, not {seed}")
    number, canvas, mesh = int(subject), canvas_of(model), model.mesh
    choices, skin, lips, eyes, brows, chin, scalp = np.random.default_rng([seed, number]).spawn(7)
    who = draw_traits(choices, number, model.identity_count)
    shape = Mesh(model.shape(who.identity), mesh.triangles)

    coat = Coat.blank(canvas.place, canvas.spacing)
    paint_skin(coat, who, skin, canvas.ears)
    paint_facial_hair(coat, who, chin)
    paint_lips(coat, who, lips)
    corneas = paint_eyes(coat, who, eyes, mesh.to_samples(shape.vertices))
    paint_brows(coat, who, brows)
    hair = paint_scalp(coat, who, scalp, canvas.ears)

    normals = vertex_normals(shape.vertices, mesh.triangles)
    bumped = unit(mesh.to_samples(normals) - (canvas.gradient @ coat.relief).reshape(3, -1).T)
    albedo = np.ascontiguousarray(np.minimum(coat.colour, 0.95).T)
    return StudioSubject(
        name=f"{number:03d}",
        identity=who.identity,
        facial_hair=who.facial_hair not in ("none", "shaved"),
        skin=hair[: len(normals)] < 0.3,
        _model=model,
        _shape=shape,
        _normals=normals,
        _surface=Surface(albedo, bumped, coat.gloss, coat.sharpness, canvas.openness),
        _corneas=corneas,
    )
