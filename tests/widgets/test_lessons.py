"""What each lesson's text says must be what its panels show."""

import json

import numpy as np
import pytest

import facetex as ft
from facetex.batch.shipped import shipped_notebooks
from facetex.errors import InputError
from facetex.io import sources
from facetex.io.images import read_photo
from facetex.widgets import Figure, Panel, Picture, Report
from facetex.widgets.display import face_pictures
from facetex.widgets.lessons import super_resolution
from facetex.widgets.lessons.trial import Trial

BRUSH = ("erase", "radius")
QUICK = [path.stem[:2] for path in shipped_notebooks() if path.stem[:2] not in ("09", "10")]


def ends(control):
    """The first and last values that a control offers."""
    control = getattr(control, "slider", control)
    if hasattr(control, "options"):
        return control.options[0][1], control.options[-1][1]
    if hasattr(control, "max"):
        return control.min, control.max
    return (False, True) if isinstance(control.value, bool) else ()


@pytest.mark.slow
@pytest.mark.parametrize("name", QUICK)
def test_every_control_works_at_both_ends_with_no_data(book, name, monkeypatch):
    monkeypatch.setattr(sources, "at_hand", lambda group: False)
    for key, panel in book(name, output=None).items():
        for label, control in panel.controls.items() if isinstance(panel, Panel) else ():
            start, pictures = control.value, set()
            for value in ends(control):
                panel.set(**{label: value})
                pictures.add(tuple(one.image.tobytes() for one in panel.pictures()))
            if pictures:
                panel.set(**{label: start})
            assert len(pictures) == len(ends(control)) or label in BRUSH, (key, label)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "key", "before", "after"),
    [
        ("01", "patches", "overlap * geodesic", "3 * overlap * geodesic"),
        ("03", "formation", "areas[:, None] * colours", "areas[:, None] * colours**2"),
        ("04", "iterations", "(belief - reply)", "belief"),
        ("05", "camera", "a = deviation[:, None] / deviations", "a = np.ones_like(deviations)"),
    ],
)
def test_changing_a_cell_changes_its_picture_and_fails_its_check(book, name, key, before, after):
    usual, changed = book(name), book(name, before, after)
    assert (
        usual["report"].metrics["failed_checks"] == 0 < changed["report"].metrics["failed_checks"]
    )
    assert usual[key].image.tobytes() != changed[key].image.tobytes()


def test_a_pixel_is_the_mean_of_its_vertices_and_back_projection_misses(book):
    panel, (_, *found) = book("03")["formation"], book("03")["back_projection"].pictures()
    assert panel.metrics["formation_rms"] < 1
    assert panel.set(noise=20).metrics["formation_rms"] == pytest.approx(100 * 20 / 255, rel=0.15)
    panel.set(noise=0)
    sampled, formed = (float(one.note.partition("%")[0]) for one in found)
    assert formed > sampled + 20


def test_the_three_nodes_come_out_as_worked_by_hand(book):
    panel = book("04")["three_nodes"]
    assert panel["beliefs"][1].tolist() == [2, 3]
    assert panel.set(alpha=0.25)["beliefs"].argmin(axis=1).tolist() == [0, 1, 0]


def test_messages_lower_the_energy_and_one_result_has_one_error(book):
    kept = book("04")
    assert kept["iterations"].metrics["energy"] < kept["iterations"].metrics["greedy_energy"] / 2
    panel, trial = kept["alpha"], kept["alpha"]["trial"]
    published = trial.picture(trial.solved(method="paper").image, "")
    assert panel["face"].note == published.note
    assert panel.set(alpha=0)["face"].note == kept["greedy"]["face"].note


def test_only_normalised_selection_ignores_the_camera(book):
    metrics = book("05")["camera"].metrics
    assert metrics["normalised_unchanged"] > 0.98 and metrics["basic_unchanged"] < 0.5
    assert metrics["normalised_rms"] < metrics["basic_rms"]


@pytest.mark.slow
def test_a_newcomer_is_found_again(book):
    before, after = (one.note for one in book("02")["newcomer"]["compared"][1:])
    assert float(after.partition("%")[0]) < float(before.partition("%")[0])


def test_alpha_solves_only_the_paper_methods_again(small):
    panel = super_resolution.comparison_panel(small, None, 16, 1, "oracle")
    before = {name: panel[name] for name in super_resolution.METHODS}
    published = panel["trial"].solved(method="paper-basic").image
    assert np.abs(panel["basic"] - published).max() < 1 / 255
    panel.set(alpha=0.01)
    assert {name for name in before if panel[name] is not before[name]} == {"basic", "paper"}
    assert panel.metrics["default_rms"] < panel.metrics["bicubic_rms"]
    assert panel.metrics["position_patches_rms"] < panel.metrics["bicubic_rms"]


def test_an_unknown_subject_is_named(small):
    with pytest.raises(InputError, match="nobody"):
        super_resolution.comparison_panel(small, "nobody", 16, 1, "oracle")


def test_results_and_databases_show_themselves_without_a_kernel(small):
    trial = Trial.of(small, None, 16)
    for shown in (small, trial.solved(method="paper")):
        bundle = shown._repr_mimebundle_()
        assert read_photo(bundle["image/png"]).pixels.std() > 0.05
        assert bundle["text/plain"] == repr(shown)


def test_only_a_picture_that_lies_over_its_photo_is_a_wipe(small):
    trial = Trial.of(small, None, 16)
    square, options = trial.small[:24], {"fit": trial.fit, "method": "paper"}
    assert face_pictures(ft.super_resolve(square, small, **options))[0].before is not None
    assert face_pictures(ft.reconstruct(square, small, **options))[0].before is None


def test_a_report_keeps_pictures_and_plain_json(tmp_path):
    report = Report(tmp_path)
    report.keep("nodes", Figure([Picture(np.eye(4))]))
    report.record(error=np.float32(0.5), missing=float("nan"))
    assert json.loads((tmp_path / "metrics.json").read_text()) == {"error": 0.5, "missing": None}
    assert (tmp_path / "nodes.png").is_file()
