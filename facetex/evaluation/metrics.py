"""How close an image is to the truth. Each metric takes ``(image, truth, mask)``."""

import numpy as np

from facetex.imaging.masks import around
from facetex.imaging.resample import LUMINANCE, blurred

FILTER_REACH = 10
OCTAVES_SIGMA = 2.0
"""An image less this blur passes half the power at 1/8 cycle a pixel: two octaves from the top."""
NINETY_PERCENT = 1.645


def rms(image: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> float:
    """The root mean square error over RGB, in percent of the range."""
    return float(100 * np.sqrt(np.mean(np.square(image[mask] - truth[mask]), dtype=float)))


def psnr(image: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> float:
    """The peak signal-to-noise ratio in decibels, at most 100."""
    return float(-20 * np.log10(max(rms(image, truth, mask) / 100, 1e-5)))


def ssim(image: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> float:
    """The mean structural similarity of the luminance, in Gaussian windows of σ = 1.5."""
    from skimage.metrics import structural_similarity

    window = around(mask, FILTER_REACH)
    pair = (np.pad(each[window] @ LUMINANCE, 5, "symmetric") for each in (image, truth))
    _, local = structural_similarity(
        *pair, data_range=1, gaussian_weights=True, use_sample_covariance=False, full=True
    )
    return float(local[5:-5, 5:-5][mask[window]].mean())


def sharpness(image: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> float:
    """The luminance's energy in the finest two octaves, over the truth's: 1 is as sharp."""
    window = around(mask, FILTER_REACH)
    ours, theirs = (
        np.square(grey - blurred(grey, OCTAVES_SIGMA))[mask[window]].sum(dtype=float)
        for grey in (image[window] @ LUMINANCE, truth[window] @ LUMINANCE)
    )
    return float((ours + 1e-12) / (theirs + 1e-12))


def skin_difference(image: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> float:
    """ΔE (CIE 1976) between the two mean colours."""
    from skimage.color import rgb2lab

    ours, theirs = (rgb2lab(each[mask].mean(axis=0, dtype=float)) for each in (image, truth))
    return float(np.linalg.norm(ours - theirs))


def coverage(
    image: np.ndarray, truth: np.ndarray, mask: np.ndarray, deviation: np.ndarray
) -> float:
    """The percentage of values within the stated 90% interval, ``image ± 1.645·deviation``."""
    reach = NINETY_PERCENT * np.atleast_3d(deviation)[mask]
    return float(100 * np.mean(np.abs(image[mask] - truth[mask]) <= reach))


def intersection_over_union(found: np.ndarray, truth: np.ndarray) -> float:
    """The share of the pixels in either of two masks that are in both; 1 if both are empty."""
    return float((found & truth).sum() / union) if (union := (found | truth).sum()) else 1.0


METRICS = {"rms": rms, "psnr": psnr, "ssim": ssim, "sharpness": sharpness}


def scores(image: np.ndarray, truth: np.ndarray, mask: np.ndarray) -> dict[str, float]:
    """Every one of `METRICS`, by name."""
    return {name: metric(image, truth, mask) for name, metric in METRICS.items()}
