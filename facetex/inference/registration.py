"""Tie a view's pixels to a picture of the first view, through a warp that can be refined."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import sparse

from facetex.head.view import View
from facetex.imaging.formation import DEPTH_TOLERANCE
from facetex.imaging.resample import enlarge, pull_push, shrink

PARALLAX, FLOW = 3, 6
"""Places among the motion's fields: shift, x, y, parallax, two of expression, and then the flow."""
STEP_CM = 0.5
"""How far a unit coefficient moves the face."""
WAVES = 5, 8
"""The fewest and the most cosines of the flow along each side of the crop."""
SQUARELY = 0.6
"""The cosine from which a view sees the surface well."""


@dataclass(eq=False)
class Warp:
    """Where each of a view's n pixels lies in the first view: ``start + basis @ motion``.

    It is plane plus parallax, with the fitted head's depth carried on over the hair; then what else
    the two fits say, which is mostly expression; then a smooth flow.

    Attributes
    ----------
    shape : the view's height and width.
    start : ``(n, 2)``, the places according to the fits, in the first view's pixels.
    basis, motion : ``(n, P)`` fields, and their ``(P, 2)`` coefficients for x and y.
    tilt, tilt_step : the tangents of the head's turn in ``start``, and in a unit of parallax.
    light : ``(n, 6)``, a plane and the normals: the fields by which the light may differ.
    face, doubtful : ``(n,)``, each pixel's share of the face, and of all that is not mesh which
        both views see well.
    """

    shape: tuple[int, ...]
    start: np.ndarray
    basis: np.ndarray
    motion: np.ndarray
    tilt: np.ndarray
    tilt_step: float
    light: np.ndarray
    face: np.ndarray
    doubtful: np.ndarray

    @classmethod
    def between(cls, view: View, first: View) -> Warp:
        """The warp that the two views' fits induce."""
        fit, model, shape = view.fit, view.fit.model, view.usable.shape
        own, places = fit.points, first.fit.points[:, :2]
        some = np.flatnonzero(model.face)[::16]
        centre, units = (
            own[some].mean(axis=0),
            np.array([fit.width, fit.width, model.width], "f4") / 2,
        )
        terms = np.column_stack([np.ones(len(own), "f4"), (own - centre) / units])
        rigid = np.linalg.lstsq(terms[some], places[some])[0]
        seen = first.raster.sees(first.fit.scaled(first.refinement).points, DEPTH_TOLERANCE)
        seen = seen * (fit.camera.facing(model.normals) / SQUARELY).clip(0, 1)
        values = np.column_stack(
            [terms[:, 3], places - terms @ rigid, model.normals, model.face, seen]
        )

        fine = int(np.ceil(48 / fit.width))
        raster = fit.scaled(fine).raster(tuple(np.multiply(shape, fine)))
        maps, cover = shrink(raster.paint(values), fine), shrink(raster.mask, fine)[..., None]
        maps[..., :6] = pull_push(maps[..., :6] / cover.clip(1e-3), cover[..., 0])
        depth, rest, normals, face, seen = np.split(maps.reshape(cover.size, -1), [1, 3, 6, 7], 1)

        pixels = (np.indices(shape)[::-1].reshape(2, -1).T - centre[:2]) / units[:2]
        plane = np.column_stack([np.ones(cover.size), pixels, depth]).astype("f4")
        step, waves = STEP_CM * first.fit.camera.scale, int(np.clip(fit.width / 2.5, *WAVES))
        basis = np.hstack([step * plane, rest, step * _cosines(shape, waves)], dtype="f4")
        return cls(
            shape,
            start=plane @ rigid + rest,
            basis=basis,
            motion=np.zeros((basis.shape[1], 2), "f4"),
            tilt=rigid[PARALLAX] / (first.fit.width / 2),
            tilt_step=step / (first.fit.width / 2),
            light=np.hstack([plane[:, :1], plane[:, 1:3] / 10, normals / 10]),
            face=face[:, 0],
            doubtful=1 - seen[:, 0],
        )

    @property
    def places(self) -> np.ndarray:
        """The x and y of each pixel's centre in the first view. Shape ``(n, 2)``."""
        return self.start + self.basis @ self.motion

    @property
    def turn(self) -> float:
        """The radians by which the head has turned out of the image plane, by its parallax."""
        return float(np.arctan(np.linalg.norm(self.tilt + self.tilt_step * self.motion[PARALLAX])))

    def formation(self, shape: tuple[int, ...], zoom: int, samples: int) -> sparse.csr_array:
        """The ``(n, height·width)`` matrix that makes the view of a picture of the first view.

        The picture is ``zoom`` times as large. Each pixel is the mean of ``samples`` × ``samples``
        points in it, interpolated bilinearly.
        """
        (height, width), (rows, columns) = shape, self.shape
        places = (self.places.reshape(rows, columns, 2) + 0.5) * zoom - 0.5
        places = np.pad(places, ((1, 1), (1, 1), (0, 0)), "reflect", reflect_type="odd")
        places = enlarge(places, samples, cv2.INTER_LINEAR)[samples:-samples, samples:-samples]
        x, y = places.reshape(rows, samples, columns, samples, 2).transpose(4, 0, 2, 1, 3)
        s, left = np.modf(x.ravel().clip(0, width - 1.001))
        t, top = np.modf(y.ravel().clip(0, height - 1.001))
        weights = np.column_stack([(1 - s) * (1 - t), s * (1 - t), (1 - s) * t, s * t]) / samples**2
        corners = (top * width + left).astype("i4")[:, None] + np.array(
            [0, 1, width, width + 1], "i4"
        )
        starts = np.arange(0, corners.size + 1, 4 * samples**2, dtype=np.int32)
        # A pixel's points share most of their corners, which the product sums.
        points = sparse.csr_array(
            (weights.ravel(), corners.ravel(), starts), (x[..., 0, 0].size, height * width)
        )
        return sparse.eye_array(rows * columns, format="csr", dtype="f4") @ points


def _cosines(shape: tuple[int, ...], count: int) -> np.ndarray:
    """The lowest waves of the cosine transform, scaled so that N(0, 1) weights sum smoothly."""
    down, across = (np.cos(np.pi * np.outer(np.arange(n) + 0.5, range(count)) / n) for n in shape)
    waves = np.hypot(*np.indices((count, count))).ravel()
    fields = np.kron(down, across) / (1 + (waves / 2) ** 2) ** 0.75
    return fields[:, (waves > 0) & (waves < count)]
