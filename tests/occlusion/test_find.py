"""The finder, on rendered occlusion and on real photos."""

import numpy as np
import pytest

import facetex as ft
from facetex.datasets.occluders import occluded
from facetex.evaluation.completion import intersection_over_union
from facetex.evaluation.metrics import rms
from facetex.io.images import read_photo
from facetex.occlusion.fill import wide_view
from facetex.occlusion.find import find_occlusion, occlusion_parts, working_misfit


def found(image, fit, database):
    view, mask = wide_view(read_photo(image), fit), np.zeros(image.shape[:2], bool)
    mask[view.window] = find_occlusion(view, database)
    return mask


@pytest.fixture(scope="module")
def bare(small):
    truth = ft.portrait(small, small.clean_shaven().subjects[1])
    return truth, small.clean_shaven().without(truth.subject)


@pytest.mark.parametrize("kind", ["glasses", "sunglasses", "mask", "box", "hand"])
def test_rendered_clutter_is_found(bare, kind):
    truth, others = bare
    image, covered = occluded(truth.image, truth.fit, kind, seed=4)
    assert np.abs(image - truth.image)[~covered].max() < 0.51 / 255
    assert intersection_over_union(found(image, truth.fit, others), covered) > 0.7


@pytest.mark.parametrize("lighting", ["ambient", "left", "top"])
def test_shadows_are_not_clutter(small, bare, lighting):
    truth = ft.portrait(small, bare[0].subject, lighting=lighting)
    assert not found(truth.image, truth.fit, bare[1]).any()


@pytest.mark.parametrize("width", [60, 500])
def test_the_mask_fits_a_photo_of_any_size(small, bare, width):
    truth = ft.portrait(small, bare[0].subject, width=width)
    image, covered = occluded(truth.image, truth.fit, "mask")
    assert intersection_over_union(found(image, truth.fit, bare[1]), covered) > 0.85


def test_a_mask_over_half_the_face_does_not_drag_the_robust_fit(bare):
    truth, others = bare
    image, covered = occluded(truth.image, truth.fit, "mask")
    view = wide_view(read_photo(image), truth.fit)
    under, true = (covered & truth.mask)[view.window], truth.image[view.window]
    assert (
        rms(working_misfit(view, others).expected, true, under) < rms(view.image, true, under) / 3
    )


@pytest.mark.parametrize(
    ("number", "kinds"),
    [
        (1, {"glasses", "facial hair"}),
        (2, {"glasses"}),
        (3, set()),
        (4, {"glasses", "facial hair"}),
        (5, set()),
        (6, {"glasses", "facial hair"}),
        (7, {"facial hair"}),
    ],
)
def test_real_glasses_and_hair_are_found_and_then_gone(london, samples, number, kinds):
    def kinds_in(image):
        misfit = working_misfit(wide_view(read_photo(image), face.fit), london.clean_shaven())
        return {kind for kind, part in occlusion_parts(misfit).items() if part.any()}

    face = ft.complete(samples / "portraits" / f"portrait_{number}.jpg", london)
    assert kinds_in(face.photos[0]) == kinds
    assert face.mask.any() == bool(kinds)
    assert not kinds_in(face.image)
