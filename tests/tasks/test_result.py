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
