"""A real head scan, rendered from three sides and degraded, must come back."""

import numpy as np
import pytest
from scipy.spatial import KDTree

import facetex as ft
from facetex.datasets.portraits import FRAME
from facetex.datasets.scan import Scan
from facetex.evaluation.metrics import rms, skin_difference
from facetex.imaging.resample import degrade
from facetex.mesh.mesh import vertex_normals


class MeasuredScan(Scan):
    def __init__(self, folder):
        super().__init__(folder)
        shares = np.random.default_rng(0).dirichlet(np.ones(3), 12)
        self.surface = KDTree((shares @ self.vertices[self.triangles]).reshape(-1, 3))
        normals = vertex_normals(self.vertices, self.triangles)
        self.normals = (shares @ normals[self.triangles]).reshape(-1, 3)

    def distance(self, points):
        """The mean millimetres from a face to the surface, after the best similarity."""
        points = (
            points - points[points[:, 2].argmax()] + self.vertices[self.vertices[:, 2].argmax()]
        )
        for _ in range(20):
            nearest = self.surface.query(points)[1]
            normals, centred = self.normals[nearest], points - points.mean(axis=0)
            misses = ((self.surface.data[nearest] - points) * normals).sum(axis=1)
            rows = np.c_[np.cross(centred, normals), normals, (centred * normals).sum(axis=1)]
            step = np.linalg.lstsq(rows, misses)[0]
            points = points + np.cross(step[:3], centred) + step[3:6] + step[6] * centred
        return 10 * np.abs(misses).mean()


@pytest.fixture(scope="module")
def scan(samples):
    return MeasuredScan(samples / "scan")


@pytest.mark.parametrize(("turn", "factor"), [(40, 8), (80, 4)])
def test_the_scan_comes_back(london, scan, turn, factor):
    yaws, model = (0, -turn, turn), london.model
    photos = [scan.photo(yaw) for yaw in yaws]
    face = ft.reconstruct([degrade(photo, factor, noise=2) for photo in photos], london)
    ours, mean = (scan.distance(v[model.face][::20]) for v in (face.vertices, model.mesh.vertices))
    assert ours < min(1.4, 0.85 * mean)
    for yaw, photo, fit in zip(yaws, photos, face.fits, strict=True):
        assert fit.camera.angles[0] == pytest.approx(yaw, abs=6)
        raster = fit.scaled(factor).raster(FRAME)
        image, mask = raster.finer(model.mesh).paint(face.texture), raster.paint(model.face) > 0.5
        assert rms(image, photo, mask) < 5 and skin_difference(image, photo, mask) < 3
