"""Derive the landmark tables: ``python tools/derive_tables.py``.

The ICT head is fitted to London's odd-numbered subjects through the points of the authors'
templates that match its own 68. Every landmark is then back-projected to the surface, averaged
over the views that face it, and made symmetric. Later rounds fit with the tables so far.
"""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree

from facetex.datasets import london
from facetex.fitting.landmarks import fit_landmarks
from facetex.head import tables
from facetex.head.fit import Fit
from facetex.head.model import HeadModel
from facetex.io.images import read_photo
from facetex.io.landmarks import read_landmarks
from facetex.networks.canvas import MIRROR
from facetex.networks.detector import detector
from facetex.networks.landmarker import landmarker

# iBUG point: template point.
SAME = {0: 109, 2: 111, 3: 125, 5: 126, 6: 127, 7: 128, 8: 129, 9: 130, 10: 131, 11: 132}
SAME |= {13: 133, 14: 114, 16: 112, 31: 64, 33: 55, 35: 69}
# Curves from the image's left to its right, as iBUG points and as template points.
CURVES = (
    ([36, 37, 38, 39], [18, 19, 20, 21, 22]),
    ([36, 41, 40, 39], [18, 28, 29, 30, 22]),
    ([42, 43, 44, 45], [23, 24, 25, 26, 27]),
    ([42, 47, 46, 45], [23, 31, 32, 33, 27]),
    ([48, 49, 50, 51, 52, 53, 54], [87, 88, 89, 90, 91, 92, 93]),
    ([48, 59, 58, 57, 56, 55, 54], [87, 104, 105, 106, 107, 108, 93]),
    ([48, 61, 62, 63, 54], [87, 94, 95, 96, 97, 98, 93]),
    ([48, 67, 66, 65, 54], [87, 99, 100, 101, 102, 103, 93]),
)
# Closed lips hide which lip a point is on, so these go to the lips' edges by name.
LIP_EDGES = {
    189: ([94, 95, 96, 97, 98], [99, 100, 101, 102, 103]),
    478: ([191, 80, 81, 82, 13, 312, 311, 310, 415], [95, 88, 178, 87, 14, 317, 402, 318, 324]),
}
# The hairline, the hair's outline and the neck are not fixed places on a head.
UNTIED = {189: [*range(134, 158), 183, 184], 478: []}


def ibug_from_template(model: HeadModel, template: np.ndarray) -> np.ndarray:
    """The iBUG points that a WebMorph template determines; NaN for the others."""
    points = np.full((68, 2), np.nan)
    points[list(SAME)] = template[list(SAME.values())]
    # ICT's points lie on the lip below the nose, the template's on the nose's lower edge.
    points[31:36] += 1.4 * (template[[170, 172]].mean(axis=0) - template[55])
    for ibug, drawn in CURVES:
        x, curve = model.anchors[ibug, 0], template[drawn]
        along = PchipInterpolator((curve[:, 0] - curve[0, 0]) / np.ptp(curve[:, 0]), curve)
        points[ibug] = along((x - x[0]) / np.ptp(x))
    return points


def back_project(fit: Fit, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where on the rest shape each image point lies, and how squarely that is seen."""
    model, mesh, half = fit.model, fit.model.mesh, fit.scaled(0.5)
    facing = mesh.to_samples(fit.camera.facing(fit.normals))
    # The network's mesh stops short of the ears and the neck.
    allowed = mesh.to_samples(~model.mouth & (model.face | (len(points) != 478)))
    allowed &= half.raster((675, 675)).sees(mesh.to_samples(half.points), 0.1) & (facing > 0)
    samples = np.flatnonzero(allowed)
    tree = KDTree(mesh.to_samples(fit.points)[samples, :2], balanced_tree=False)
    nearest = samples[tree.query(points)[1]]
    return mesh.to_samples(model.rest)[nearest], np.clip(facing[nearest], 0.05, 1)


def mirror_pairs(points: np.ndarray) -> np.ndarray:
    """Each landmark's mirror image, from mean positions that are centred in x."""
    return linear_sum_assignment(((points[:, None] * (-1, 1, 1) - points) ** 2).sum(axis=2))[1]


def average(
    model: HeadModel, seen: list[tuple[Fit, np.ndarray]], normals: np.ndarray | None = None
) -> np.ndarray:
    """Rows of x, y, z and spread for one scheme; ``normals`` tell which views see a point."""
    count = len(seen[0][1])
    places, facing = map(np.array, zip(*(back_project(*view) for view in seen), strict=True))
    if normals is not None:
        facing *= np.clip([fit.camera.facing(normals) - 0.2 for fit, _ in seen], 1e-3, 1)
    weights = facing[..., None] ** 2
    for _ in range(6):
        mean = (weights * places).sum(axis=0) / weights.sum(axis=0)
        weights = facing[..., None] ** 2 / (0.05 + np.linalg.norm(places - mean, axis=2))[..., None]
    graph, parted = model.mesh.adjacency, (model.rest - model.mesh.vertices)[:, 1]
    edge = np.flatnonzero((graph @ model.mouth > 0) & ~model.mouth)
    upper = parted[edge] > np.median(parted[edge])
    for lip, vertices in zip(LIP_EDGES[count], (edge[upper], edge[~upper]), strict=True):
        curve = model.rest[vertices[np.argsort(model.rest[vertices, 0])]]
        mean[lip, 1:] = np.transpose([np.interp(mean[lip, 0], curve[:, 0], c) for c in curve.T[1:]])
    mirror = MIRROR if count == 478 else mirror_pairs(mean)
    paired = np.linalg.norm(mean[mirror] * (-1, 1, 1) - mean, axis=1) < 1
    mean[paired] = ((mean + mean[mirror] * (-1, 1, 1)) / 2)[paired]

    table = tables.bind(model, mean, np.ones(count))
    misses = []
    for fit, points in seen:
        linear = replace(fit, residual=0 * fit.residual)
        miss = np.linalg.norm((table.points @ linear.points)[:, :2] - points, axis=1)
        hidden = fit.camera.facing(table.points @ fit.normals) < 0.1
        misses.append(np.where(hidden & (abs(fit.camera.angles[0]) > 15), np.nan, miss))
        misses[-1] /= fit.camera.scale
    spread = np.sqrt(np.nanmean(np.square(misses), axis=0) / 2)
    spread = np.maximum((spread + spread[mirror]) / 2, 0.05)
    spread[UNTIED[count]] = 9
    return np.column_stack([mean, spread])


def _found(image: np.ndarray) -> np.ndarray:
    """MediaPipe's landmarks on the largest face."""
    return landmarker().landmarks(image, detector().detect(image, thorough=False)[0].head)[0]


def derive(model: HeadModel) -> dict[str, list]:
    """The contents of the tables file."""
    subjects = []
    for subject in london.subjects():
        if int(subject) % 2:
            images = [read_photo(london.photo(subject, v)).samples for v in london.VIEWS[:3]]
            found = [_found(image) for image in images]
            subjects.append((read_landmarks(london.template(subject)), found))

    ibug = [ibug_from_template(model, template) for template, _ in subjects]
    fronts = [fit_landmarks(model, [points])[0] for points in ibug]
    drawn = average(model, [(f, s[0]) for f, s in zip(fronts, subjects, strict=True)])
    dense = average(model, [(f, s[1][0]) for f, s in zip(fronts, subjects, strict=True)])
    for _ in range(2):
        table = tables.bind(model, dense[:, :3], dense[:, 3])
        seen: list[tuple[Fit, np.ndarray]] = []
        for _, found in subjects:
            seen += zip(fit_landmarks(model, found, tables=[table] * 3), found, strict=True)
        # Turned views fix the depth that a frontal view cannot see at the edge of the face.
        seen = [(replace(fit, residual=0 * fit.residual), points) for fit, points in seen]
        normals = table.points @ model.normals
        update, edge = average(model, seen, normals), normals[:, 2] < 0.45
        edge &= np.linalg.norm(dense[:, None, :2] - model.anchors[27:, :2], axis=2).min(1) > 1.5
        dense[edge], dense[:, 3] = update[edge], update[:, 3]
    rows = {"anchors": model.anchors.astype(float), "189": drawn, "478": dense}
    return {name: value.round(3).tolist() for name, value in rows.items()}


if __name__ == "__main__":
    text = json.dumps(derive(london.head()), separators=(",", ":")).replace(',"', ',\n"')
    Path(tables.__file__).with_name("landmark_tables.json").write_text(text + "\n")
