"""Changing an image's size, and the degradations that make a photo deficient."""

import cv2
import numpy as np
from scipy import sparse

LUMINANCE = np.array([0.299, 0.587, 0.114], np.float32)


def box_weights(size: int, factor: float, count: int | None = None) -> sparse.csr_array:
    """The ``(count, size)`` matrix that averages runs of ``factor`` pixels, whole or not."""
    count = int(size / factor + 1e-9) if count is None else count
    starts = np.arange(count)[:, None] * factor
    columns = np.floor(starts).astype(int) + np.arange(int(np.ceil(factor)) + 1)
    shares = np.minimum(columns + 1, starts + factor) - np.maximum(columns, starts)
    shares = np.where(shares > 1e-9, shares, 0).astype(np.float32) / np.float32(factor)
    rows = np.repeat(np.arange(count), columns.shape[1])
    matrix = sparse.csr_array(
        (shares.ravel(), (rows, columns.clip(0, size - 1).ravel())), shape=(count, size)
    )
    matrix.eliminate_zeros()
    return matrix


def shrink(image: np.ndarray, factor: float) -> np.ndarray:
    """Box-average by any factor, so that x goes to (x + 0.5) / factor − 0.5. Drops a part pixel."""
    height, width = (int(size / factor + 1e-9) for size in image.shape[:2])
    image = np.asarray(image, np.float32)
    if factor == int(factor):
        whole = image[: height * int(factor), : width * int(factor)]
        return cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA)
    for _ in range(2):
        rows = box_weights(len(image), factor) @ image.reshape(len(image), -1)
        image = rows.reshape(-1, *image.shape[1:]).swapaxes(0, 1)
    return np.ascontiguousarray(image)


def enlarge(image: np.ndarray, scale: float, kernel: int = cv2.INTER_CUBIC) -> np.ndarray:
    """Interpolate, bicubically by default, so that x goes to (x + 0.5)·scale − 0.5."""
    return cv2.resize(image, None, fx=scale, fy=scale, interpolation=kernel)


def blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur of ``sigma`` pixels; none if it is too small to show."""
    if sigma < 0.2:
        return image
    return cv2.GaussianBlur(image, (0, 0), sigma, borderType=cv2.BORDER_REFLECT)


def pull_push(image: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Normalised convolution over a pyramid: each unknown pixel becomes a mean of those near."""
    weight = known.astype(np.float32)
    if weight.min() >= 1 or max(weight.shape) == 1:
        return image
    share = cv2.pyrDown(weight)
    coarse = cv2.pyrDown(image * weight[..., None]) / np.maximum(share, 1e-6)[..., None]
    around = cv2.resize(pull_push(coarse, np.minimum(3 * share, 1)), weight.shape[::-1])
    return around + weight[..., None] * (image - around)


def greyed(image: np.ndarray) -> np.ndarray:
    """The luminance in all three channels."""
    return np.repeat(image @ LUMINANCE[:, None], 3, axis=-1)


def degrade(
    image: np.ndarray,
    factor: float = 1,
    *,
    blur: float = 0,
    noise: float = 0,
    jpeg: int | None = None,
    seed: int = 0,
) -> np.ndarray:
    """Blur, box-average, add Gaussian noise, round to 8 bits and compress, in that order.

    Parameters
    ----------
    factor : how many times smaller the result is.
    blur, noise : Gaussian deviations, in pixels of the result and in grey levels of 255.
    jpeg : a quality from 1 to 100.

    Returns
    -------
    ndarray
        Float32 RGB in [0, 1].

    Examples
    --------
    >>> degrade(np.full((32, 48, 3), 0.2, np.float32), 16).shape
    (2, 3, 3)
    """
    small = shrink(blurred(image, blur * factor), factor) * 255
    if noise:
        small = small + np.random.default_rng(seed).normal(0, noise, small.shape)
    levels = np.rint(small.clip(0, 255)).astype(np.uint8)
    if jpeg is not None:
        data = cv2.imencode(".jpg", levels[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, jpeg))[1]
        levels = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR_RGB))
    return levels / np.float32(255)
