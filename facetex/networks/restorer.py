"""facetex's own network: a sharper picture of a head, its landmarks, and what covers it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from threading import Lock

import cv2
import numpy as np
from scipy.special import expit

from facetex.errors import DataError, quiet_opencv
from facetex.imaging.grid import Grid, find_grid
from facetex.imaging.reconcile import reconcile, unobserved
from facetex.imaging.resample import enlarge, pull_push, shrink
from facetex.io.files import PathLike
from facetex.io.images import Photo
from facetex.networks.canvas import (
    CLASSES,
    FACE_CANVAS,
    MIRROR,
    MIRRORED_POINTS,
    OUTPUTS,
    POINTS,
    SEGMENTER_CANVAS,
    ZOOMED_FACE_WIDTH,
    Canvas,
    Encoded,
    Outputs,
    Placement,
    decode,
    encode,
)

WEIGHTS = Path(__file__).with_name("restorer.onnx")
REACH = 1.5
"""Face widths from a head's centre to the corners of its canvas."""
SETTLED = 0.07
"""A head is placed well enough once a pass moves it by less than this many face widths."""
ZOOM_FROM = 38
"""The resolution in pixels from which the zoomed canvas is better."""
CLEAN = 5 / 255
"""At this noise the pixels and the network's picture of them are trusted alike."""


@dataclass(frozen=True, eq=False)
class Restoration:
    """What the network makes of one head. The maps are on the ``canvas``; see `onto`.

    Attributes
    ----------
    head : where the canvas lies in the photo.
    picture, base : ``(H, W, 3)``, the restored head, and the interpolation that it started from.
    sigma : ``(H, W)``, the standard deviation of the picture's error.
    masks : for each of `CLASSES`, its ``(H, W)`` probability.
    points, point_sigma : ``(478, 2)`` and ``(478,)`` in the photo's pixels, in MediaPipe's order.
        Only those in `POINTS` are given; the other points are NaN.
    face_logit : positive if this is a face, about upright on the canvas.
    resolution : the face width in pixels that the photo really resolves, up to the canvas's.
    noise : how far the pixels are from box averages of the scene: noise, blur and JPEG, as an RMS.
    grid : if the photo is an enlarged thumbnail, where its pixels lie.
    """

    head: Placement
    canvas: Canvas
    picture: np.ndarray
    base: np.ndarray
    sigma: np.ndarray
    masks: dict[str, np.ndarray]
    points: np.ndarray
    point_sigma: np.ndarray
    face_logit: float
    resolution: float
    noise: float
    grid: Grid | None = None

    def onto(
        self,
        values: np.ndarray,
        shape: tuple[int, ...],
        origin: tuple[float, float] = (0, 0),
        scale: float = 1,
    ) -> np.ndarray:
        """A map on the canvas, on the photo's crop from ``origin``, enlarged to ``shape``.

        Beyond the canvas its edge repeats; `opacity` tells where that is.
        """
        head, width = self.head.cropped(*origin).scaled(scale), self.canvas.face_width
        turned = Placement(self.canvas.middle, width * head.width / head.across)
        return Canvas(head.width, (shape[0], shape[1]), head.centre).sample(values, turned)

    @property
    def window(self) -> tuple[int, int, int, int]:
        """Left, top, right and bottom of the pixels under the canvas; they may leave the photo."""
        height, width = self.canvas.shape
        corners = self.canvas.matrix(self.head) @ [[0, width] * 2, [0, 0, height, height], [1] * 4]
        (left, top), (right, bottom) = corners.min(axis=1), corners.max(axis=1) + 2
        window = int(left), int(top), int(right), int(bottom)
        return self.grid.snapped(window) if self.grid else window

    @property
    def pixel(self) -> float:
        """How many of the photo's pixels across make one that it really resolves."""
        return self.grid.period if self.grid else 1.0

    @property
    def centred(self) -> Placement:
        """Where the landmarks put the head; as before if they have collapsed, as on no face."""
        head = Placement.of(self.points)
        return head if head.width > max(self.head.width / 3, 2) else self.head

    @property
    def vagueness(self) -> float:
        """The landmarks' mean sigma in face widths."""
        return float(self.point_sigma[POINTS].mean()) / self.head.width

    @property
    def trust(self) -> float:
        """From 0 to 1, the weight of the photo's pixels beside the picture's box averages."""
        return 1 / (1 + (self.noise / CLEAN) ** 4)

    def restored(
        self, image: np.ndarray, usable: np.ndarray, origin: tuple[int, int], zoom: int = 1
    ) -> np.ndarray:
        """The photo's crop from ``origin``, ``zoom`` times as large, with this head restored.

        It agrees with the pixels that are ``usable``, as far as they are clean.
        """
        grid = self.grid and self.grid.cropped(*origin)
        plain = enlarge(pull_push(grid.smoothed(image) if grid else image, usable), zoom)
        onto = partial(self.onto, shape=plain.shape, origin=origin, scale=zoom)
        # A face that shows more than the canvas holds keeps its own finest detail.
        finer = self.head.width / self.pixel > self.canvas.face_width
        change = onto(self.picture - self.base) if finer else onto(self.picture) - plain
        picture = plain + onto(self.opacity)[..., None] * change
        averages = shrink(picture, zoom)
        miss = image - averages
        if grid:  # Only the thumbnail's own pixels were observed.
            blocks = replace(grid, kernel=cv2.INTER_NEAREST)
            miss = blocks.enlarged(grid.thumbnail(image), image.shape) - averages
            miss -= unobserved(miss, grid.period)
        return reconcile(picture, averages + np.float32(self.trust) * miss, usable)

    @property
    def opacity(self) -> np.ndarray:
        """1 over the head, falling to 0 at the canvas's edge."""
        ramps = (np.minimum(at, at[::-1]) for at in map(np.arange, self.canvas.shape))
        fade = 0.12 * self.canvas.face_width
        return np.outer(*(np.clip(ramp / fade - 0.1, 0, 1) for ramp in ramps)).astype(np.float32)


class Restorer:
    """The network, run through OpenCV. `restorer` loads one."""

    def __init__(self, path: Path, canvas: Canvas) -> None:
        quiet_opencv()
        self._lock, self._canvas = Lock(), canvas
        try:
            self._net = cv2.dnn.readNetFromONNX(np.fromfile(path, np.uint8))
        except cv2.error as error:
            raise DataError(f"{path}: not a network from `facetex train`") from error

    def run(
        self,
        photo: Photo,
        head: Placement,
        hidden: np.ndarray | None = None,
        *,
        canvas: Canvas | None = None,
        mirrored: bool = True,
    ) -> Restoration:
        """Restore the head at this place, and inpaint what is ``hidden`` or transparent.

        If ``mirrored``, the answer is the mean of that for the photo and for its mirror image.
        """
        canvas = canvas or self._canvas
        image, known, inner = _around(photo, head, hidden, canvas.face_width)
        base, out = self._forward(image, known, inner, canvas)
        if mirrored:
            flipped = Placement(image.shape[1] - 1 - np.conj(inner.centre), np.conj(inner.across))
            _, other = self._forward(cv2.flip(image, 1), known[:, ::-1], flipped, canvas)
            other = other._replace(
                **{name: getattr(other, name)[:, ::-1] for name in Outputs._fields[:3]},
                points=other.points[MIRRORED_POINTS] * (-1, 1),
                log_point_sigma=other.log_point_sigma[MIRRORED_POINTS],
            )
            out = Outputs(*((one + two) / 2 for one, two in zip(out, other, strict=True)))
        points, point_sigma = np.full((len(MIRROR), 2), np.nan), np.full(len(MIRROR), head.width)
        z = head.centre + head.across * (out.points @ (1, 1j))
        points[POINTS] = np.column_stack([z.real, z.imag])
        point_sigma[POINTS] *= np.exp(out.log_point_sigma)
        return Restoration(
            head,
            canvas,
            out.picture.clip(0, 1),
            base,
            np.exp(out.log_sigma),
            dict(zip(CLASSES, expit(np.moveaxis(out.logits, 2, 0).copy()), strict=True)),
            points,
            point_sigma,
            float(out.face_logit),
            float(np.exp(out.log_resolution)),
            float(np.exp(out.log_noise)),
        )

    def locate(
        self, photo: Photo, guesses: Iterable[Placement], hidden: np.ndarray | None = None
    ) -> Restoration:
        """Start from the guess that looks most like a face, and centre on its own landmarks."""
        look = partial(self.run, photo, hidden=hidden, canvas=FACE_CANVAS, mirrored=False)
        found = max(map(look, guesses), key=lambda found: found.face_logit)
        for _ in range(3):
            head = found.centred
            moved = abs(head.centre - found.head.centre) + abs(head.across - found.head.across) / 2
            if moved < SETTLED * head.width:
                break
            found = look(head)
        return found

    def refine(
        self, photo: Photo, found: Restoration, hidden: np.ndarray | None = None
    ) -> Restoration:
        """A located head again, with its mirror image, and from its thumbnail if it has one."""
        head = found.centred
        left, top, right, bottom = _window(photo, head)
        crop = photo.samples[top:bottom, left:right]
        if hidden is not None or not (grid := find_grid(crop, head.width / 5, (left, top))):
            return self.run(photo, head, hidden)
        origin, period = complex(left, top) + grid.first, grid.period
        pixels = Photo(grid.thumbnail(Photo(crop).pixels).clip(0, 1))
        inner = self.locate(
            pixels, [Placement((head.centre - origin) / period, head.across / period)]
        )
        inner = self.finest(pixels, self.run(pixels, inner.centred))
        return replace(
            inner,
            head=Placement(origin + period * inner.head.centre, period * inner.head.across),
            points=period * inner.points + (origin.real, origin.imag),
            point_sigma=period * inner.point_sigma,
            grid=grid.cropped(-left, -top),
        )

    def finest(self, photo: Photo, found: Restoration) -> Restoration:
        """With its maps from the zoomed canvas, if the photo shows enough for that to help.

        That canvas gives no trustworthy landmarks, logit or resolution.
        """
        if found.resolution < ZOOM_FROM or found.grid:
            return found
        zoomed = self.run(photo, found.head, canvas=Canvas.whole_head(ZOOMED_FACE_WIDTH))
        maps = ("canvas", "picture", "base", "sigma", "masks")
        return replace(found, **{name: getattr(zoomed, name) for name in maps})

    def _forward(
        self, image: np.ndarray, known: np.ndarray, head: Placement, canvas: Canvas
    ) -> tuple[np.ndarray, Outputs]:
        given = encode(image, known, head, canvas)
        with self._lock:
            self._net.setInput(np.ascontiguousarray(given.cells.transpose(2, 0, 1)[None]))
            raw = self._net.forward(OUTPUTS)
            raw = [part.transpose(0, 2, 3, 1).copy() for part in raw]
        out = decode(raw, Encoded(*(part[None] for part in given)))
        return given.base, Outputs(*(part[0] for part in out))


def restorer(path: PathLike | None = None) -> Restorer:
    """The network in this ONNX file, by default the one that facetex ships."""
    return _opened(Path(path or WEIGHTS), Canvas.whole_head())


def segmenter(path: PathLike | None = None) -> Restorer:
    """The same network trained to tell what covers a face. Only its ``masks`` mean anything."""
    return _opened(Path(path or WEIGHTS.with_stem("segmenter")), SEGMENTER_CANVAS)


def _opened(file: Path, canvas: Canvas) -> Restorer:
    if not file.is_file():
        raise DataError(f"{file}: no such network file")
    return _loaded(file.resolve(), canvas, file.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _loaded(path: Path, canvas: Canvas, _modified: int) -> Restorer:
    return Restorer(path, canvas)


def _window(photo: Photo, head: Placement) -> list[int]:
    """Left, top, right and bottom of the photo's part that a canvas on this head can show."""
    centre, last = np.array([head.centre.real, head.centre.imag]), np.array(photo.shape[::-1]) - 1
    low, high = (np.clip(centre + side * (REACH * head.width + 2), 0, last) for side in (-1, 1))
    return np.r_[low, high + 1].astype(int).tolist()


def _around(
    photo: Photo, head: Placement, hidden: np.ndarray | None, most: float
) -> tuple[np.ndarray, np.ndarray, Placement]:
    """The crop that a canvas needs, its known pixels and the head in it, ``most`` wide at most."""
    left, top, right, bottom = _window(photo, head)
    image, known = photo.samples[top:bottom, left:right], photo.opacity(left, top, right, bottom)
    if hidden is not None:
        known *= ~hidden[top:bottom, left:right]
    head, known = head.cropped(left, top), (known > 0.5).astype(np.float32)
    if (factor := max(most / head.width, 1 / min(known.shape))) < 1:
        image, known = (
            cv2.resize(part, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
            for part in (image, known)
        )
        head = head.scaled(factor)
    return Photo(image).pixels, known > 0.999, head
