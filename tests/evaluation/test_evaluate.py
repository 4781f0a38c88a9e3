import csv
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import facetex as ft
from facetex.cli import main
from facetex.datasets.occluders import occluded
from facetex.errors import InputError, NoFaceError
from facetex.evaluation import baselines, experiments, occlusion, runner, sizes, tables
from facetex.evaluation import measure as measuring
from facetex.evaluation.measure import measure
from facetex.evaluation.metrics import METRICS
from facetex.evaluation.protocol import Case, Plan, Scene, Study, split
from facetex.io.images import read_photo, write_image

SHORT = {"quick": True, "subjects": 1, "jobs": 1}
SCENE = Scene("002", factor=16)


@pytest.fixture(scope="module")
def few(small):
    return small.only("001", "002", "003", "004")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("evaluation")


@pytest.fixture(scope="module")
def result(few, folder):
    return ft.evaluate(["table1", "oracle"], few, output=folder, **SHORT)


@pytest.fixture
def computed(monkeypatch):
    """The jobs that get run."""
    seen = []

    def spy(database, job):
        seen.append(job)
        return measure(database, job)

    monkeypatch.setattr(runner, "measure", spy)
    return seen


def test_a_row_is_what_the_protocol_gives_by_hand(few, result):
    truth = ft.portrait(few, "002")
    tiny, fit = ft.degrade(truth.image, 16), truth.fit.scaled(1 / 16)
    face = ft.super_resolve(tiny, few.without("002"), scale=16, method="paper", fit=fit)
    (row,) = tables.where(result.rows["oracle"], method="paper", alpha=1, width=12)
    error = 100 * np.sqrt(np.mean((face.image - truth.image)[truth.mask] ** 2))
    assert (row["subject"], row["rms"]) == ("002", pytest.approx(error, rel=1e-4))


def test_the_files_hold_the_rows_and_the_published_figures(result, folder):
    with (folder / "table1.csv").open(encoding="utf-8") as file:
        written = [float(row["rms"]) for row in csv.DictReader(file)]
    assert written == pytest.approx([row["rms"] for row in result.rows["table1"]], abs=1e-4)
    summary = (folder / "summary.md").read_text(encoding="utf-8")
    assert re.search(r"Paper, α = 1, oracle \| \S+ \(4.3\) \| \S+ \(4.7\)", summary)
    assert read_photo(folder / "oracle.png").pixels.std() > 0.02


def test_a_second_run_computes_only_what_changed(few, result, folder, computed):
    assert ft.evaluate(["table1", "oracle"], few, output=folder, **SHORT).rows == result.rows
    assert not computed
    ft.evaluate("oracle", few, output=folder, alpha=0.5, **SHORT)
    assert [case.alpha for case in computed] == [0.5] * 4


def test_rows_of_another_database_are_not_reused(few, tmp_path, computed):
    darker = ft.Database.of(
        few.name,
        few.model,
        few.entries,
        few.examples.stored // 2,
        few.layout.validity,
        mirrored=False,
    )
    others = [replace(darker, active=few.active), few.without("004"), few.resegmented(patches=20)]
    for database in [few, *others, few]:
        runner.run_jobs(database, [Case(SCENE, "bicubic")] * 2, tmp_path, 1)
    assert len(computed) == 4


def test_workers_give_the_same_rows(few, tmp_path):
    jobs = [Case(replace(SCENE, subject=s), "paper", "oracle", alpha=1.0) for s in ("002", "004")]
    database = few.resegmented(patches=30)
    study = Study(occlusion.left_alone, tmp_path / "wall.png")
    write_image(study.subject, np.zeros((40, 40)))
    here, there = (runner.run_jobs(database, [*jobs, study], None, count) for count in (1, 2))
    assert there[study] == here[study] and len(here[study]) == 2
    for job in jobs:
        for name in METRICS:
            assert there[job][0][name] == pytest.approx(here[job][0][name], rel=1e-4)


def test_a_failed_fit_counts_as_bicubic(few, monkeypatch):
    def blind(*_, **__):
        raise NoFaceError("no face")

    few = few.without("004")  # not the database of a remembered solve
    monkeypatch.setattr(measuring, "super_resolve", blind)
    (failed,), (plain,) = (
        measure(few, Case(SCENE, "default", "blind")),
        measure(few, Case(SCENE, "bicubic")),
    )
    assert (failed["rms"], failed["failed"], plain["failed"]) == (plain["rms"], 1, 0)


def test_sharing_a_solve_between_details_changes_nothing(few, result):
    truth = ft.portrait(few, "002")
    tiny, fit = ft.degrade(truth.image, 16), truth.fit.scaled(1 / 16)
    face = ft.super_resolve(tiny, few.without("002"), scale=16, detail=0, fit=fit)
    (row,) = tables.where(result.rows["oracle"], method="default", detail=0, width=12)
    for name, metric in METRICS.items():
        assert row[name] == pytest.approx(metric(face.image, truth.image, truth.mask), rel=1e-4)


def test_a_table_holds_means_and_marks_what_is_missed():
    rows = [{"case": "a", "error": 1.0}, {"case": "a", "error": 2.0}, {"case": "b", "error": 9.0}]
    values = tables.means([*rows, {"case": "b"}], "case", "error")
    lines = [tables.Line("All", values, high=2), tables.Line("One", values, {"a": 1}, {"a": 2})]
    table = tables.Table("Title", "Error", lines)
    assert [(line["Target"], line["Met"]) for line in table.targets] == [
        ("≤ 2", "no"),
        ("1 to 2 (a)", "yes"),
    ]
    assert "| All | 1.50 | **9.00** | ≤ 2 |" in table.markdown()
    assert not tables.Line("Undefined", {"a": np.nan}, high=2).meets("a")


def test_a_hole_hides_the_truth_and_a_refusal_is_scored(few, monkeypatch):
    def refuse(image, database, mask):
        assert mask.sum() == 60 * 60 and np.ptp(image[mask]) == 0
        assert "002" not in database.subjects
        holes.append(mask)
        raise NoFaceError("no face")

    holes, truth = [], ft.portrait(few, "002")
    monkeypatch.setattr(occlusion, "complete", refuse)
    eye, *_ = measure(few, next(occlusion.hole_jobs(Plan(few))))
    x, y = truth.fit.points[few.model.eyes[0], :2].astype(int)
    assert holes[0][y, x]
    assert eye["default"] == pytest.approx(
        100 * np.sqrt(np.mean((truth.image[holes[0]] - 0.5) ** 2))
    )


@pytest.mark.parametrize(
    ("lenses", "chin", "again", "steps"),
    [
        (True, False, False, [100, 100, 100, 100]),
        (False, False, False, [0, 100, 100, 0]),
        (True, True, False, [100, 0, 100, 0]),
        (True, False, True, [100, 100, 0, 0]),
    ],
)
def test_sunglasses_count_only_if_removed_whole(few, monkeypatch, lenses, chin, again, steps):
    truth = ft.portrait(few, "002")
    image, mask = occluded(truth.image, truth.fit, "sunglasses" if lenses else "glasses")
    x, y = truth.fit.landmarks[ft.Landmark.CHIN].astype(int)
    mask[y, x] = chin
    shared = {"image": image, "fit": truth.fit, "landmarks": truth.fit.landmarks}
    faces = iter(SimpleNamespace(mask=found, **shared) for found in (mask, mask & again))
    monkeypatch.setattr(occlusion, "complete", lambda *_: next(faces))
    (row,) = measure(few, Study(occlusion.removed, "photo", ("sunglasses",)))
    assert [row[step] for step in occlusion.STEPS] == steps
    (table,) = occlusion.tables([row, {"subject": "bare", "case": "Bare", occlusion.STEPS[-1]: 96}])
    assert [line["Met"] for line in table.targets] == ["no", "yes" if all(steps) else "no"]


def test_a_function_and_its_folder_of_outputs_score_alike(few, result, folder, tmp_path, caplog):
    def bicubic(image, scale, database):
        assert "002" not in database.subjects
        return baselines.bicubic(image, scale) * 0.9

    ft.evaluate("oracle", few, output=tmp_path, export=True, **SHORT)
    with (tmp_path / "inputs" / "inputs.csv").open(encoding="utf-8") as file:
        first, _ = csv.DictReader(file)
    image = read_photo(tmp_path / "inputs" / first["file"]).pixels
    outputs = tmp_path / "a|<b>"
    write_image(outputs / first["file"], bicubic(image, int(first["scale"]), few.only("001")))

    scored = ft.evaluate("oracle", few, output=folder, method=[bicubic, outputs], **SHORT)
    function, files = (
        tables.where(scored.rows["oracle"], fit="own", method=m) for m in ("bicubic", outputs.name)
    )
    assert [row["failed"] for row in files] == [1, 0] and "1 of 2 outputs" in caplog.text
    assert files[0]["gain"] == 0 and function[1]["gain"] < -0.5
    assert files[1]["rms"] == pytest.approx(function[1]["rms"], abs=0.02)
    assert r"a\|\<b\>" in scored.markdown()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"experiments": "table2"}, "no experiment 'table2'"),
        ({"experiments": "groups"}, "only london"),
        ({"jobs": 0}, "jobs must be"),
        ({"export": True}, "output folder"),
        ({"method": lambda image, scale: image}, "must be 384×448"),
        ({"method": "nowhere"}, "no such folder"),
    ],
)
def test_a_bad_request_is_refused_before_the_work(few, computed, options, message):
    with pytest.raises(InputError, match=message):
        ft.evaluate(**{"experiments": "oracle", "database": few} | SHORT | options)
    assert not computed


def test_the_command_exports(small_path, tmp_path):
    line = ["evaluate", "oracle", "--quick", "--export", "--database", str(small_path)]
    assert main([*line, "-o", str(tmp_path)]) == 0
    assert read_photo(tmp_path / "inputs" / "002_front_ambient_x16.png").shape == (28, 24)


def test_tuning_and_reporting_use_different_subjects(small):
    plan = Plan(small)
    assert all(int(case.scene.subject) % 2 for case in sizes.sweeps(plan))
    assert not any(int(case.scene.subject) % 2 for case in sizes.table1(plan))
    assert len(set(sizes.table1(plan))) == 6 * 5 * 4 * 6
    named = tuple(replace(entry, subject=f"p{entry.subject}") for entry in small.entries)
    assert split(replace(small, entries=named).only("p002", "p004")) == (["p002"], ["p004"])


@pytest.mark.parametrize(("error", "met"), [(0.7, "yes"), (0.72, "no")])
def test_a_target_is_met_only_at_every_size(result, error, met):
    errors = {("default", 24): 0.5, ("default", 12): error}
    rows = [
        row | {"rms": 9.0 if row["alpha"] == 1 else errors.get((row["method"], row["width"]), 1.0)}
        for row in result.rows["oracle"]
    ]
    (table,) = sizes.oracle_tables(rows)
    assert table.targets[-1]["Met"] == met


def test_every_experiment_runs_on_london(london, tmp_path):
    result = ft.evaluate(None, london, output=tmp_path, **SHORT)
    assert {*result.rows, *result.skipped} == {*experiments.EXPERIMENTS}
    assert all((tmp_path / f"{name}.png").exists() for name in result.rows)
    assert all(row["gain"] > 0 for row in tables.where(result.rows["blind"], method="default"))
