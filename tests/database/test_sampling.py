"""Photos of a known texture must give it back, with no backdrop and no clothing."""

from dataclasses import replace

import numpy as np
import pytest

import facetex as ft
from facetex.database.sampling import backdrop_colours, subject_texture
from facetex.evaluation.metrics import rms
from facetex.head import regions
from facetex.head.view import View
from facetex.io.images import read_photo


@pytest.fixture(scope="module")
def portraits(small):
    return [ft.portrait(small, "002", yaw) for yaw in (0, -35, 35, -80, 80)]


def stitched(portraits):
    views = [View.of(read_photo(one.image), one.fit) for one in portraits]
    return subject_texture(views, [backdrop_colours(one.image) for one in portraits])


def test_five_views_at_other_exposures_give_the_texture_in_the_firsts_colours(small, portraits):
    gains = np.float32([1, 0.8, 1.15, 0.9, 0.75])
    exposed = [replace(p, image=p.image * gain) for p, gain in zip(portraits, gains, strict=True)]
    (texture, valid), model = stitched(exposed), small.model
    truth = small.examples.texture(small.label("002"))
    assert rms(texture, truth, model.mesh.to_samples(valid)) < 1.5
    ears = (regions.ear_distance(model) < 0.8) & (np.abs(model.rest[:, 0]) > model.width / 2 + 0.5)
    ears &= model.normals[:, 0] * np.sign(model.rest[:, 0]) > 0.5
    assert valid[ears].mean() > 0.8
    hair = truth[: len(valid)].max(axis=1) < 0.15
    assert valid[hair & ~model.face].mean() < 0.1


def test_a_fit_that_overhangs_samples_no_backdrop(small, portraits):
    turned = portraits[1]
    green = np.where(turned.fit.raster(turned.image.shape).mask[..., None], turned.image, (0, 1, 0))
    texture, _ = stitched([replace(turned, image=np.float32(green), fit=turned.fit.cropped(6, 0))])
    assert (texture[:, 1] > texture[:, 0] + 0.05).mean() < 0.005
