"""What a `Face` tells, for every method, and for an estimator of the user's own."""

import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import facetex as ft
from facetex.errors import InputError
from facetex.imaging.resample import shrink
from facetex.inference.estimators import ESTIMATORS
from facetex.inference.pca import pca_texture


@pytest.fixture(scope="module")
def shown(small):
    return ft.portrait(small, "005")


def enlarged(database, shown, **options):
    tiny = ft.degrade(shown.image, 16)
    return tiny, ft.super_resolve(tiny, database, scale=4, fit=shown.fit.scaled(1 / 16), **options)


@pytest.mark.parametrize("method", ["default", "paper", "paper-basic"])
def test_every_method_tells_its_patches(small, shown, method):
    patches = enlarged(small, shown, method=method)[1].patches
    assert patches.beliefs.shape == (small.layout.patch_count, len(small))
    assert np.isfinite(patches.beliefs[np.arange(len(patches.examples)), patches.examples]).all()
    assert patches.energy == pytest.approx(patches.energies.min())
    assert max(patches.subjects, key=patches.subjects.count) == "005"


def test_a_registered_estimator_is_reconciled_with_the_input(small, shown, monkeypatch):
    def solve(views, database, *, noise=0.1):
        texture = pca_texture([view.observation for view in views], database, noise=noise)
        return SimpleNamespace(texture=lambda view=0: 0.8 * texture)

    monkeypatch.setitem(ESTIMATORS, "dim", solve)
    tiny, face = enlarged(small.without("005"), shown, method="dim", noise=0.2)
    assert np.abs(shrink(face.image, 4) - tiny).mean() < 1 / 255
    for missing in ("patches", "confidence"):
        with pytest.raises(InputError):
            getattr(face, missing)


@pytest.mark.parametrize(("width", "symmetry"), [(60, None), (120, 0)])
def test_a_far_side_that_is_not_mirrored_is_kept(small, width, symmetry):
    turned = ft.portrait(small, "005", 30, width=width)
    nothing = np.zeros(turned.image.shape[:2], bool)
    nothing[0, 0] = True
    options = {"mask": nothing, "fit": turned.fit, "frontal": True, "symmetry": symmetry}
    assert ft.complete(turned.image, small, **options).views[0].usable.mean() > 0.999


def test_a_picture_alone_needs_no_numba():
    code = "import sys, facetex; facetex.super_resolve; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.fixture(scope="module")
def pair(small):
    """Two people side by side, and their fits."""
    left, right = (ft.portrait(small, name, width=64) for name in ("003", "005"))
    fits = [left.fit, right.fit.cropped(-left.image.shape[1], 0)]
    return np.hstack([left.image, right.image]), fits


def test_each_person_has_a_face_and_a_place_in_the_fit_file(small, pair, tmp_path):
    image, fits = pair
    group = ft.super_resolve(image, small, scale=1, fit=fits)
    group.save(tmp_path / "group.fit")
    again = ft.super_resolve(image, small, scale=1, fit=tmp_path / "group.fit")
    for result in (group, again):
        for person, fit, name in zip(result.people, fits, ("003", "005"), strict=True):
            np.testing.assert_allclose(person.with_detail(0).landmarks, fit.landmarks, atol=1e-3)
            assert max(person.patches.subjects, key=person.patches.subjects.count) == name


def test_nobodys_invented_pixels_are_certain(small, pair):
    image, fits = pair
    noses = [tuple(fit.landmarks[ft.Landmark.NOSE_TIP, ::-1].astype(int)) for fit in fits]
    mask = np.zeros(image.shape[:2], bool)
    for y, x in noses:
        mask[y - 12 : y + 12, x - 12 : x + 12] = True
    confidence = ft.complete(image, small.without("003", "005"), mask=mask, fit=fits).confidence
    assert all(confidence[nose] < 0.99 for nose in noses) and confidence[0, 0] == 1


def test_a_fit_has_named_values(small):
    fit = ft.portrait(small, "005", 30).fit
    points, at = fit.landmarks, ft.Landmark
    assert fit.pose.yaw == pytest.approx(30) and set(fit.expressions.values()) == {0}
    assert points[at.RIGHT_EYE_OUTER, 0] < points[at.NOSE_TIP, 0] < points[at.LEFT_EYE_OUTER, 0]
    assert points[at.NASION, 1] < points[at.NOSE_TIP, 1] < points[at.CHIN, 1]


def test_given_landmarks_stay_where_they_are(small, shown):
    points = shown.fit.scaled(1 / 4).cropped(-1.5, 0).landmarks
    fit = ft.super_resolve(ft.degrade(shown.image, 4), small, scale=1, landmarks=points).fit
    assert fit.source == "given" and abs((fit.landmarks - points)[17:, 0].mean()) < 0.1


@pytest.mark.parametrize("other", [{"box": (0, 0, 9, 9)}, {"face": 1}])
def test_a_fit_refuses_another_way_to_place_the_face(small, shown, other):
    with pytest.raises(InputError, match="without landmarks, box or face"):
        enlarged(small, shown, **other)
