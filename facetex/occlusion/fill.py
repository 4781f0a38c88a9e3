"""Draw a completed head into the hidden pixels of its photo, by Poisson blending (section 6.4)."""

import cv2
import numpy as np

from facetex.head import regions
from facetex.head.view import View
from facetex.imaging.inpaint import inpaint
from facetex.imaging.masks import dilate
from facetex.imaging.resample import LUMINANCE, blurred, pull_push, shrink
from facetex.networks.restorer import Restoration

BLACK = np.float32(0.06)
"""Added before taking ratios, so that dark pixels' noise does not count."""
SMALL, REACH, SEAM = 0.18, 1.5, 0.35
"""A `SMALL` log ratio at the rim is carried `REACH` centimetres inward, and the rest `SEAM`."""
RESOLVED = 80
"""The resolution from which the network cannot tell a photo from a sharp one."""
OUTLINE = 0.3
"""Centimetres by which a fit may miss the head's outline."""
FINE = 0.4
"""Centimetres. What is finer than this the network blurs, and real patches have."""
EYE_SHARE, SKIN_SHARE, BROAD = 0.65, 0.35, 0.6
"""How much of one side's detail under `BROAD` centimetres the other has: lashes, then freckles."""
MISFIT_GAIN = 3.5
"""How many times worse the examples do in a hole than on the pixels that they were fitted to."""
MONOCHROME, COLOURED = 1.5 / 255, 3 / 255
"""How far a toned print's pixels stray from one tone curve, and a colour photo's at least."""


def inpaint_face(
    view: View, colours: np.ndarray, opacity: np.ndarray, proposal: Restoration | None
) -> np.ndarray:
    """A view's crop, with a drawn head in the pixels that are not usable.

    Parameters
    ----------
    view : its unusable pixels hold a first filling.
    colours, opacity : the head that the examples give, drawn over the crop.
    proposal : the network's answer that made that filling. The two are weighed by their
        variances; without one, the drawn head replaces the filling.
    """
    scale, hole = view.fit.camera.scale, ~view.usable
    if proposal is not None:  # A fill must be as soft as the photo around it.
        lacking = max(proposal.resolution**-2 - RESOLVED**-2, 0) ** 0.5
        colours = blurred(colours, lacking * view.fit.width / 1.5)
    difference = np.log((view.image + BLACK) / (colours.clip(0) + BLACK))
    # A large difference is a lip, a nostril or a stray hair, and says nothing of nearby skin.
    small = difference.clip(-SMALL, SMALL) * opacity[..., None]
    drawn = (colours + BLACK) * np.exp(inpaint(small, hole, REACH * scale)) - BLACK
    change = drawn - view.image
    if proposal is not None:
        sigma = proposal.onto(proposal.sigma, hole.shape, view.origin)
        skin = view.usable & (opacity > 0.9)
        misfit = np.square(view.image - colours)[skin].mean() if skin.any() else np.inf
        share = sigma**2 / (sigma**2 + MISFIT_GAIN**2 * misfit)
        broad = blurred(change, FINE * scale)
        change = share[..., None] * broad + np.minimum(3 * share, 1)[..., None] * (change - broad)
    change += (1 - opacity[..., None]) * (_outlined(view) - view.image - change)
    return view.image + hole[..., None] * change.astype(np.float32)


def _outlined(view: View) -> np.ndarray:
    """The crop, with the head and what lies beside it carried apart into the depths of the hole.

    The first filling blurs the two into each other, but near the rim it knows best.
    """
    reach, head = OUTLINE * view.fit.camera.scale, shrink(view.raster.mask, view.refinement)
    sides = [view.usable & dilate(side, -reach) for side in (head > 0.5, head <= 0.5)]
    if not all(side.any() for side in sides):
        return view.image
    inside, outside = (pull_push(view.image, side) for side in sides)
    inner = dilate(view.paint(view.fit.model.face | view.fit.model.mouth) > 0.5, -3 * reach)
    deep = blurred((dilate(~view.usable, -reach) & ~inner).astype(np.float32), reach / 2)
    apart = outside + blurred(head, reach / 4)[..., None] * (inside - outside)
    return view.image + deep[..., None] * (apart - view.image)


def with_mirrored_detail(view: View, colours: np.ndarray) -> np.ndarray:
    """A drawn head, plus what it misses on the other side of the face, where that is usable.

    Only detail is borrowed, so each side keeps its own light.
    """
    fit, scale = view.fit, view.fit.camera.scale
    facing = np.clip(3 * fit.camera.facing(fit.normals) - 0.6, 0, 1)
    share = np.maximum(
        SKIN_SHARE * regions.features(fit.model), EYE_SHARE * regions.near_eyes(fit.model)
    )
    maps = view.paint(np.column_stack([fit.points[:, :2], facing * share])[fit.model.mirror])
    missed = view.image - colours
    missed = (missed - blurred(pull_push(missed, view.usable), BROAD * scale)) * view.usable[
        ..., None
    ]
    opposite = cv2.remap(missed, maps[..., :2].astype(np.float32), None, cv2.INTER_LINEAR)
    return colours + blurred(maps[..., 2], 1.0)[..., None] * opposite


def blended(
    image: np.ndarray, guide: np.ndarray, known: np.ndarray, skin: np.ndarray, scale: float
) -> np.ndarray:
    """The guide, made to meet the ``known`` pixels of an image and to have their tone and grain.

    The grain is that of the ``skin``, since hair would pass for it. ``scale`` is in pixels a
    centimetre.
    """
    seam = inpaint((image - guide) @ LUMINANCE[:, None], ~known, SEAM * scale)
    grain = _missing_grain(image, guide, known & skin, ~known, scale)
    return toned_like((guide + seam + BLACK) * (1 + grain) - BLACK, image[known]).clip(0, 1)


def toned_like(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The image on the tone curve of ``(n, 3)`` pixels, if they are from a monochrome print."""
    pixels = pixels[:: len(pixels) // 5000 + 1]
    if len(pixels) < 50:
        return image
    level = pixels @ LUMINANCE
    curve = np.linalg.lstsq(np.vander(level, 4), pixels - level[:, None])[0]
    stray = np.sqrt(np.square(pixels - level[:, None] - np.vander(level, 4) @ curve).mean())
    if (monochrome := np.interp(stray, (MONOCHROME, COLOURED), (1, 0))) == 0:
        return image
    wanted = image @ LUMINANCE
    tint = np.vander(wanted.clip(level.min(), level.max()).ravel(), 4) @ curve
    toned = wanted[..., None] + tint.reshape(image.shape)
    return (image + monochrome * (toned - image)).astype(np.float32)


def _missing_grain(
    image: np.ndarray, guide: np.ndarray, known: np.ndarray, hole: np.ndarray, scale: float
) -> np.ndarray:
    """Relative noise ``(H, W, 1)`` that makes the guide as grainy as the known pixels."""
    noise = np.random.default_rng(0).standard_normal(known.shape, np.float32)
    noise = blurred(noise, max(0.5, 0.02 * scale))
    if not (known.any() and hole.any()):
        return 0 * noise[..., None]

    def power(plane: np.ndarray, where: np.ndarray) -> float:  # The median ignores edges.
        return float(np.median(np.abs(plane - blurred(plane, 1.0))[where]) ** 2)

    real, drawn = (np.log(one[..., 1].clip(0) + BLACK) for one in (image, guide))
    lacking = max(power(real, known) / 2 - power(drawn, hole), 0)
    return noise[..., None] * np.float32((lacking / power(noise, known)) ** 0.5)
