"""How near a fitted head's outline comes to the real one, on photos with a plain backdrop."""

import cv2
import numpy as np

from facetex.head.fit import Fit
from facetex.imaging.resample import blurred


def silhouette_distance(image: np.ndarray, fit: Fit) -> float:
    """The mean millimetres from a turned face's leading outline to the edge of the backdrop.

    The outline runs from the eyes to the chin. The backdrop is whatever is light and grey, as
    London's is; the fit knows nothing of that rule.
    """
    model, lab = fit.model, cv2.cvtColor(blurred(image, 0.7), cv2.COLOR_RGB2Lab)
    backdrop = ((lab[..., 0] > 65) & (np.hypot(lab[..., 1], lab[..., 2]) < 6)).view(np.uint8)
    outside, inside = (cv2.distanceTransform(m, cv2.DIST_L2, 5) for m in (backdrop, 1 - backdrop))
    raster, side = fit.raster(image.shape), np.sign(fit.camera.rotation[0, 2])
    rows = np.flatnonzero(raster.mask.any(axis=1))
    columns = (raster.mask[rows] * (side * np.arange(image.shape[1]) + image.shape[1])).argmax(1)
    vertices = raster.triangles[raster.triangle[rows, columns], 0]
    height = model.rest[vertices, 1]
    leading = (
        model.face[vertices] & (height < model.anchors[27, 1]) & (height > model.anchors[8, 1])
    )
    distances = np.abs(outside - inside + 1)[rows[leading], columns[leading]]
    return 10 * float(distances.mean()) / fit.camera.scale
