"""What light, cameras and thumbnails do to a picture, drawn at random."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from facetex.networks.canvas import Canvas, Placement

KERNELS = {"bicubic": 0.35, "box": 0.25, "lanczos": 0.13, "bilinear": 0.07, "aliased": 0.2}
_ENLARGERS = (cv2.INTER_NEAREST_EXACT, cv2.INTER_LINEAR, cv2.INTER_CUBIC, cv2.INTER_LANCZOS4)


class Degraded(NamedTuple):
    """A small ``image`` of a ``head``, and the face width in pixels that it really resolves.

    ``noise`` is its RMS difference from the plain box average of the scene, and ``blur`` is in
    the pixels of the canvas.
    """

    image: np.ndarray
    head: Placement
    resolution: float
    noise: float
    blur: float


def log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """A number whose logarithm is uniform."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def relit(image: np.ndarray, canvas: Canvas, rng: np.random.Generator) -> np.ndarray:
    """With another gamma, exposure, ramp of light, saturation and white balance."""
    if rng.random() < 0.3:
        return image
    image = cv2.pow(np.maximum(image, 1e-4), log_uniform(rng, 0.75, 1.4))
    ramp = np.exp(np.tensordot(rng.normal(0, 0.22, 2).astype("f4"), canvas.coordinates(), 1))
    saturation = log_uniform(rng, 0.7, 1.25)
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    gains = log_uniform(rng, 0.55, 1.2) * np.exp(rng.normal(0, 0.06, (3, 1)))
    return np.minimum(cv2.transform(image, gains * mix) * ramp[..., None], 1)


def toned(images: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """The same pictures as one monochrome print: grey, or toned and faded."""
    sensitivity, black, white = rng.dirichlet((6, 10, 3)), np.zeros(3), np.ones(3)
    if rng.random() < 0.5:
        black = rng.uniform(0, 0.2) * np.exp(rng.normal((0.2, 0, -0.2), 0.15))
        white = 1 - rng.uniform(0, 0.3) * np.exp(rng.normal((-0.8, -0.2, 0.4), 0.2))
    matrix = np.column_stack([np.outer(white - black, sensitivity), black])
    return [cv2.transform(image, matrix) for image in images]


def resized(image: np.ndarray, factor: float, kernel: str) -> np.ndarray:
    """Shrunk by one of `KERNELS`, so that x goes to (x + 0.5) / factor − 0.5."""
    width, height = (max(1, int(size / factor)) for size in image.shape[1::-1])
    if kernel in ("box", "aliased"):
        how = cv2.INTER_AREA if kernel == "box" else cv2.INTER_CUBIC
        small = cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=how)
        return small[:height, :width]
    levels = Image.fromarray(cv2.convertScaleAbs(image, alpha=255))
    box = (0, 0, min(width * factor, levels.width), min(height * factor, levels.height))
    levels = levels.resize((width, height), Image.Resampling[kernel.upper()], box)
    return np.asarray(levels) / np.float32(255)


def photographed(
    scene: np.ndarray, canvas: Canvas, width: float, rng: np.random.Generator
) -> Degraded:
    """A scene on the canvas as a tilted, blurred, noisy or compressed photo of this face width."""
    tilt = rng.normal(0, 0.08) if rng.random() < 0.85 else rng.uniform(-np.pi / 4, np.pi / 4)
    factor, turn = canvas.face_width / width, np.exp(1j * tilt)
    head = Placement(canvas.middle, canvas.face_width)
    if factor > 1.3:
        rows, columns = canvas.shape
        cos, sin, pad = abs(turn.real), abs(turn.imag), factor * rng.uniform(2, 3, 2)
        shape = int(rows * cos + columns * sin + pad[0]), int(columns * cos + rows * sin + pad[1])
        middle = (canvas.middle - complex(columns, rows) / 2) * turn + complex(*shape[::-1]) / 2
        scene = Canvas(canvas.face_width, shape, middle).sample(scene, head.moved(0, 1 / turn))
        scene, head = scene.clip(0, 1), Placement(middle, canvas.face_width * turn)
    ideal = resized(scene, factor, "box")
    blur = rng.uniform(0.2, 1.0) * (1 + (width > 40) * rng.random()) * (rng.random() < 0.17)
    if blur:
        scene = _blurred(scene, blur * factor, rng)
    kernel = str(rng.choice(list(KERNELS), p=list(KERNELS.values())))
    if kernel == "aliased" and factor > 2:  # The scene had finer detail than the canvas holds.
        gain = rng.uniform(0, 1.2)
        scene = cv2.addWeighted(scene, 1 + gain, cv2.GaussianBlur(scene, (3, 3), 0), -gain, 0)
    image = resized(scene, factor, kernel)
    if rng.random() < 0.17:
        image = image + _noise(image.shape, log_uniform(rng, 0.006, 0.07), width > 40, rng)
    image = _stored(image, rng.integers(35, 96) if rng.random() < 0.28 else None)
    head, resolution = head.scaled(1 / factor), width / np.hypot(1, 1.5 * blur)
    top, left = (max(0, round(at - 0.4 * width)) for at in (head.centre.imag, head.centre.real))
    difference = (image - ideal)[top : top + int(width), left : left + int(width)]
    noise = np.hypot(0.002, np.sqrt(np.mean(difference**2)))
    if factor > 1.5 and rng.random() < 0.06:
        zoom = log_uniform(rng, 1.4, factor)
        how = int(rng.choice(_ENLARGERS))
        image = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=how)
        image = _stored(image, rng.integers(60, 96) if rng.random() < 0.4 else None)
        head = head.scaled(zoom)
    return Degraded(image, head, float(resolution), float(noise), float(blur * factor))


def _blurred(image: np.ndarray, sigma: float, rng: np.random.Generator) -> np.ndarray:
    """Gaussian blur, the disc of a defocused lens, or the line of a shaken camera."""
    if (kind := rng.random()) < 0.55:
        return cv2.GaussianBlur(image, (0, 0), sigma)
    reach = int(2 * sigma + 1)
    y, x = np.mgrid[-reach : reach + 1, -reach : reach + 1]
    z = (x + 1j * y) * np.exp(1j * rng.uniform(0, np.pi))
    kernel = np.clip(2 * sigma + 0.5 - abs(z), 0, 1)
    if kind > 0.85:
        kernel *= np.clip(1 - abs(z.imag), 0, 1)
    return cv2.filter2D(image, -1, (kernel / kernel.sum()).astype(np.float32))


def _noise(
    shape: tuple[int, ...], sigma: float, coarse: bool, rng: np.random.Generator
) -> np.ndarray:
    """Sensor noise, or the grey and perhaps ``coarse`` grain of film."""
    if rng.random() < 0.6:
        return sigma * rng.standard_normal(shape, np.float32)
    grain: np.ndarray = rng.standard_normal(shape[:2], np.float32)
    if coarse:
        grain = cv2.GaussianBlur(grain, (0, 0), rng.uniform(0.3, 0.9))
    return (sigma / grain.std() * grain)[..., None]


def _stored(image: np.ndarray, quality: np.integer | None) -> np.ndarray:
    """In 8 bits, and through JPEG at this quality."""
    levels = cv2.convertScaleAbs(np.maximum(image, 0), alpha=255)
    if quality is not None:
        data = cv2.imencode(".jpg", levels[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, int(quality)))[1]
        levels = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
    return levels / np.float32(255)
