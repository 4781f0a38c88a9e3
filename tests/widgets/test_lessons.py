"""What each lesson's text says must be what its panels show."""

import json

import numpy as np
import pytest

import facetex as ft
from facetex.errors import InputError
from facetex.io.images import read_photo
from facetex.widgets import Report
from facetex.widgets.display import face_pictures
from facetex.widgets.lessons import (
    belief,
    database,
    formation,
    multi_view,
    normalization,
    segmentation,
    super_resolution,
)
from facetex.widgets.lessons.trial import Trial

PANELS = [
    segmentation.front_panel,
    segmentation.sampling_panel,
    segmentation.patches_panel,
    database.views_panel,
    database.stitching_panel,
    database.examples_panel,
    formation.formation_panel,
    formation.visibility_panel,
    formation.back_projection_panel,
    belief.iterations_panel,
    belief.beliefs_panel,
    belief.alpha_panel,
    normalization.camera_panel,
    super_resolution.comparison_panel,
    super_resolution.detail_panel,
    multi_view.views_panel,
    multi_view.sharp_panel,
    multi_view.profile_panel,
]


def ends(control):
    """The first and last values that a control offers."""
    control = getattr(control, "slider", control)
    if hasattr(control, "options"):
        return control.options[0][1], control.options[-1][1]
    if hasattr(control, "max"):
        return control.min, control.max
    return (False, True) if isinstance(control.value, bool) else ()


@pytest.mark.slow
@pytest.mark.parametrize("make", PANELS, ids=lambda make: make.__name__)
def test_every_control_works_at_both_ends_and_changes_the_picture(small, make):
    panel = make(small)
    assert panel.widget and panel.error is None
    for name, control in panel.controls.items():
        start, pictures = control.value, set()
        for value in ends(control):
            assert panel.set(**{name: value}).error is None, (name, value)
            pictures.add(panel.image.tobytes())
        assert len(pictures) == len(ends(control)), name
        panel.set(**{name: start})


def test_overlap_grows_the_same_cells(small):
    panel = segmentation.patches_panel(small, patches=50, overlap=0)
    sampling = panel["sampling"]
    assert panel.metrics["patches_per_vertex"] == 1
    assert panel.set(overlap=0.5).metrics["patches_per_vertex"] > 2
    assert panel["sampling"] is sampling


def test_a_pixel_is_the_mean_of_its_vertices(small):
    panel = formation.formation_panel(small)
    assert panel.metrics["formation_rms"] < 0.5
    assert panel.set(noise=20).metrics["formation_rms"] == pytest.approx(100 * 20 / 255, rel=0.15)
    assert "backdrop" in panel.set(click=[0, 0])["check"]
    assert panel.set(click=[170, 200])["row"].pixels.tolist() == [[10, 12]]


def test_formation_finds_the_face_that_back_projection_misses(small):
    found = formation.back_projection_panel(small, factor=24).metrics
    assert found["found_by_formation"] > found["found_by_back_projection"] + 0.2


def test_the_three_nodes_come_out_as_worked_by_hand():
    panel = belief.small_graph_panel()
    assert panel["result"].labels.tolist() == [0, 0, 0] and panel["result"].energy == 2
    assert panel.set(alpha=0.25)["result"].labels.tolist() == [0, 1, 0]


def test_messages_lower_the_energy_and_alpha_lowers_the_number_of_donors(small):
    panel = belief.iterations_panel(small)
    usual, selection = panel.metrics, panel["selection"]
    assert usual["energy"] < usual["greedy_energy"]
    assert panel.set(iteration=2)["selection"] is selection
    assert panel.set(alpha=0).metrics["examples_used"] > usual["examples_used"]


def test_only_normalised_selection_ignores_the_camera(small):
    metrics = normalization.camera_panel(small, gain=0.4, offset=0.2).metrics
    assert metrics["normalised_unchanged"] > 0.98 and metrics["basic_unchanged"] < 0.5
    assert metrics["normalised_rms"] < metrics["basic_rms"]


def test_the_live_checks_of_eq_16_and_17_pass(small):
    trial = Trial.of(small, None, 16)
    assert normalization.coherence_panel(trial).set(label=7).metrics["eq16_difference"] < 1e-4
    assert normalization.update_panel(trial).set(edge=99).metrics["update_difference"] < 1e-4


def test_a_newcomer_is_found_again(small):
    before, after = (one.note for one in database.newcomer_panel(small)["compared"][2:])
    assert float(after.partition("%")[0]) < float(before.partition("%")[0])


def test_alpha_solves_only_the_paper_methods_again(small):
    panel = super_resolution.comparison_panel(small)
    before = {name: panel[name] for name in super_resolution.METHODS}
    panel.set(alpha=0.01)
    assert {name for name in before if panel[name] is not before[name]} == {"basic", "paper"}
    assert panel.metrics["default_rms"] < panel.metrics["bicubic_rms"]
    assert panel.metrics["position_patches_rms"] < panel.metrics["bicubic_rms"]


def test_an_unknown_subject_is_named(small):
    with pytest.raises(InputError, match="nobody"):
        super_resolution.comparison_panel(small, "nobody")


def test_results_and_databases_show_themselves_without_a_kernel(small):
    trial = Trial.of(small, None, 16)
    for shown in (small, trial.solved(trial.fit(), "paper")):
        bundle = shown._repr_mimebundle_()
        assert read_photo(bundle["image/png"]).pixels.std() > 0.05
        assert bundle["text/plain"] == repr(shown)


def test_only_a_picture_that_lies_over_its_photo_is_a_wipe(small):
    trial = Trial.of(small, None, 16)
    square, options = trial.small[:24], {"fit": trial.fit(), "method": "paper"}
    assert face_pictures(ft.super_resolve(square, small, **options))[0].before is not None
    assert face_pictures(ft.reconstruct(square, small, **options))[0].before is None


def test_a_report_keeps_pictures_and_plain_json(tmp_path):
    report = Report(tmp_path)
    report.keep("nodes", belief.small_graph_panel())
    report.record(error=np.float32(0.5), missing=float("nan"))
    assert json.loads((tmp_path / "metrics.json").read_text()) == {"error": 0.5, "missing": None}
    assert (tmp_path / "nodes.png").is_file()
