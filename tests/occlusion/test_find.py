"""The segmenter, on covers that it was not trained on and on real photos."""

import numpy as np
import pytest
from skimage import data

import facetex as ft
from facetex.datasets.occluders import occluded
from facetex.evaluation.metrics import intersection_over_union, rms
from facetex.fitting.faces import find_landmarks
from facetex.head.view import View
from facetex.imaging.masks import dilate
from facetex.io.images import read_photo
from facetex.networks.canvas import Placement
from facetex.occlusion.find import KINDS, find_occlusion, foreign
from facetex.occlusion.misfit import outliers


@pytest.fixture(scope="module")
def truth(small):
    return ft.portrait(small, small.clean_shaven().subjects[1])


def found(image, fit):
    return find_occlusion(read_photo(image), fit.placement)


@pytest.mark.parametrize("kind", ["sunglasses", "mask", "box", "cutout", "paint"])
def test_solid_covers_are_found_and_named(truth, kind):
    image, covered = occluded(truth.image, truth.fit, kind, seed=4)
    assert np.abs(image - truth.image)[~covered].max() < 0.51 / 255
    mask = found(image, truth.fit)["glasses" if kind == "sunglasses" else "covers"]
    assert intersection_over_union(mask, covered) > (0.6 if kind == "cutout" else 0.7)


@pytest.mark.parametrize(("kind", "name"), [("glasses", "glasses"), ("scratches", "covers")])
def test_thin_covers_are_found_closely(truth, kind, name):
    image, covered = occluded(truth.image, truth.fit, kind, seed=4)
    mask = found(image, truth.fit)[name]
    assert mask[covered & truth.mask].mean() > 0.85 and dilate(covered, 5)[mask].mean() > 0.85


@pytest.mark.parametrize("lighting", ["ambient", "left", "top"])
def test_shadows_are_no_cover(small, truth, lighting):
    lit = ft.portrait(small, truth.subject, lighting=lighting)
    assert not found(lit.image, lit.fit)


@pytest.mark.parametrize("width", [60, 500])
def test_the_mask_fits_a_photo_of_any_size(small, truth, width):
    truth = ft.portrait(small, truth.subject, width=width)
    image, covered = occluded(truth.image, truth.fit, "mask")
    assert intersection_over_union(found(image, truth.fit)["covers"], covered) > 0.85


def test_a_smile_is_no_cover_nor_is_a_border():
    photo, head = data.astronaut(), Placement.in_box(178, 66, 92, 116)
    assert not find_occlusion(read_photo(photo), head, KINDS)
    framed = np.pad(photo[75:175, 180:268], ((30, 30), (30, 30), (0, 0)))
    assert not find_occlusion(read_photo(framed), head.cropped(150, 45), KINDS)


def test_a_cover_stays_out_of_a_head(small, truth):
    image, covered = occluded(truth.image, truth.fit, "box", seed=1)
    assert foreign(read_photo(image), truth.fit)[covered].mean() > 0.97
    clean, boxed = (ft.reconstruct(one, small, fit=truth.fit).image for one in (truth.image, image))
    assert rms(clean, boxed, np.abs(clean - boxed).max(axis=2) > 0.02) < 10


def test_a_mask_over_half_the_face_does_not_drag_the_papers_robust_fit(small, truth):
    image, covered = occluded(truth.image, truth.fit, "mask")
    view = View.of(read_photo(image), truth.fit)
    mask = outliers(view, small.without(truth.subject))
    assert intersection_over_union(mask, (covered & truth.mask)[view.window]) > 0.8


@pytest.mark.parametrize(
    ("number", "kinds"),
    [
        (1, {"glasses", "beard"}),
        (2, {"glasses"}),
        (3, set()),
        (4, {"glasses", "beard"}),
        (5, set()),
        (6, {"glasses", "beard"}),
        (7, {"beard"}),
    ],
)
def test_real_glasses_and_beards_are_told_apart(samples, number, kinds):
    photo = read_photo(samples / "portraits" / f"portrait_{number}.jpg")
    assert set(find_occlusion(photo, Placement.of(find_landmarks(photo)[0].points), KINDS)) == kinds


def test_a_beard_stays_unless_it_is_asked_for(london, samples):
    path = samples / "portraits" / "portrait_1.jpg"
    kept, shaved = (ft.complete(path, london, remove=kinds) for kinds in (None, "beard"))
    nose = int(kept.landmarks[ft.Landmark.NOSE_BASE, 1])
    assert kept.mask.any() and not kept.mask[nose:].any()
    x, y = kept.landmarks.astype(int).T
    assert shaved.mask[y[5:12].mean().astype(int), x[8]] and not shaved.mask[y, x][36:48].any()
    assert shaved.mask[nose:].sum() > 2 * shaved.mask[:nose].sum()
