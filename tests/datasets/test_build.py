import csv
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import facetex as ft
from facetex.datasets import gather
from facetex.errors import DataError, InputError, NoFaceError
from facetex.evaluation.metrics import rms
from facetex.head.tables import landmark_table
from facetex.io.images import write_image
from facetex.io.landmarks import read_landmarks, write_landmarks


@pytest.fixture(scope="module")
def originals(small, tmp_path_factory):
    """Two subjects with two views, and one with a loose photo; each photo has its landmarks."""
    folder = tmp_path_factory.mktemp("photos")
    shots = [
        ("ann/a", 0, 0),
        ("ann/b", 0, 30),
        ("=José/a", 1, 0),
        ("=José/b", 1, -30),
        ("cy", 2, 0),
    ]
    for name, subject, yaw in shots:
        portrait = ft.portrait(small, small.subjects[subject], yaw, width=140)
        write_image(folder / f"{name}.png", portrait.image)
        points = landmark_table(small.model, 68).points @ portrait.fit.points
        write_landmarks(folder / f"{name}.pts", points[:, :2])
    return folder


@pytest.fixture(scope="module")
def whole(small, originals, tmp_path_factory):
    path = tmp_path_factory.mktemp("whole") / "db.facetex"
    ft.build_database(originals, path, model=small.model)
    return path


@pytest.fixture
def photos(originals, tmp_path):
    return shutil.copytree(originals, tmp_path / "photos")


@pytest.fixture
def output(tmp_path):
    return tmp_path / "db.facetex"


@pytest.fixture
def computed(monkeypatch):
    """The subjects that get built."""
    subjects, build = [], gather.build_subject

    def spy(model, subject, *arguments, **options):
        subjects.append(subject)
        return build(model, subject, *arguments, **options)

    monkeypatch.setattr(gather, "build_subject", spy)
    return subjects


def report(path):
    with open(f"{path}.report/fits.csv", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_the_textures_are_the_subjects_own(small, whole):
    built = ft.load_database(whole)
    assert built.subjects == ["=José", "ann", "cy"]
    face = small.model.mesh.to_samples(small.model.face)
    truths = [small.examples.texture(small.label(name)) for name in small.subjects[:3]]
    errors = [rms(built.examples.texture(built.label("ann")), truth, face) for truth in truths]
    assert errors[0] < 6 and errors[0] < min(errors[1:])


def test_the_report_has_every_fit(whole):
    rows = report(whole)
    assert [row["subject"] for row in rows] == ["'=José", "'=José", "ann", "ann", "cy"]
    assert [abs(int(row["yaw_degrees"])) > 20 for row in rows] == [False, True, False, True, False]
    assert (whole.parent / "db.facetex.report" / "contact-sheet-1.png").stat().st_size > 5000


def test_adding_computes_only_the_new_and_equals_a_rebuild(small, photos, output, whole, computed):
    later = photos.parent / "later"
    later.mkdir()
    (photos / "ann").rename(later / "ann")
    ft.build_database(photos, output, model=small.model)
    computed.clear()
    ft.build_database(later, output, add=True)
    ft.build_database(photos, output, add=True)
    assert computed == ["ann"]
    assert output.read_bytes() == whole.read_bytes()


def test_a_changed_subject_is_built_again_but_a_namesake_is_refused(
    photos, output, whole, computed
):
    shutil.copy(whole, output)
    (photos / "ann" / "b.png").unlink()
    assert list(ft.build_database(photos, output, add=True).fits("ann")) == ["a.png"]
    assert computed == ["ann"]
    shutil.copy(photos / "ann" / "a.png", photos / "cy.png")
    with pytest.raises(InputError, match="cy is already stored"):
        ft.build_database(photos, output, add=True)


@pytest.mark.parametrize("add", [False, True])
def test_another_file_is_never_overwritten(small, photos, output, add):
    output.write_text("my thesis")
    with pytest.raises(DataError, match="left as it is"):
        ft.build_database(photos, output, add=add, model=small.model)
    assert output.read_text() == "my thesis"


def test_stored_subjects_are_never_dropped(small, photos, output, whole):
    shutil.copy(whole, output)
    shutil.rmtree(photos / "ann")
    with pytest.raises(InputError, match=r"ann.*--add"):
        ft.build_database(photos, output, model=small.model)
    assert output.read_bytes() == whole.read_bytes()


def test_a_subject_whose_photo_went_bad_is_not_dropped(small, photos, output, whole):
    shutil.copy(whole, output)
    (photos / "cy.png").write_bytes(b"")
    with pytest.raises(InputError, match=r"cy no longer has a usable photo.*--add"):
        ft.build_database(photos, output, model=small.model)
    assert output.read_bytes() == whole.read_bytes()
    assert "cy" in ft.build_database(photos, output, add=True).subjects


def test_another_model_is_refused(small, photos, output, whole):
    from dataclasses import replace

    shutil.copy(whole, output)
    other = replace(small.model, name="other", modes=small.model.modes * 2)
    with pytest.raises(InputError, match="not on other"):
        ft.build_database(photos, output, add=True, model=other)


def test_bad_files_are_named_and_cost_nothing_else(small, photos, output, whole, caplog):
    for name in (
        ".DS_Store",
        "ann/._a.png",
        "ann/notes.txt",
        "ann/broken.jpg",
        "gone.jpg",
        "raw.dng",
    ):
        (photos / name).write_text("not a photo")
    shutil.copy(photos / "cy.png", photos / "ann" / "astray.png")
    write_landmarks(photos / "ann" / "astray.pts", read_landmarks(photos / "cy.pts") + 5000)
    (photos / "cy.png.json").write_text('{"title": "cy.png"}')
    built = ft.build_database(photos, output, model=small.model)
    np.testing.assert_array_equal(built.examples.stored, ft.load_database(whole).examples.stored)
    notes = {row["photo"]: row["note"] for row in report(output)}
    assert "outside the photo" in notes["astray.png"]
    for name in ("broken.jpg", "gone.jpg"):
        assert name in notes[name] and name in caplog.text
    assert "raw.dng" in caplog.text and "notes.txt" in caplog.text and ".pts" not in caplog.text


def test_a_folder_with_no_usable_photo_leaves_no_database(small, tmp_path, output):
    (tmp_path / "a.jpg").write_text("")
    with pytest.raises(NoFaceError, match="no subject has a usable photo"):
        ft.build_database(tmp_path, output, model=small.model)
    assert not output.exists()


def test_a_stopped_build_resumes(small, photos, output, whole, computed, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("facetex.datasets.build.save_database", stop)
        ft.build_database(photos, output, model=small.model)
    assert not output.exists()
    next((output.parent / ".db.facetex.parts").iterdir()).write_text("cut short")
    computed.clear()
    ft.build_database(photos, output, model=small.model)
    assert len(computed) == 1
    assert output.read_bytes() == whole.read_bytes()


def test_two_runs_both_add_their_subjects(small, photos, output):
    start = threading.Barrier(2)

    def add(name):
        folder = photos.parent / f"only {name}"
        shutil.copytree(photos / name, folder / name)
        start.wait()
        ft.build_database(folder, output, add=True, model=small.model)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(add, ["ann", "=José"]))
    assert ft.load_database(output).subjects == ["=José", "ann"]


def test_facial_hair_is_flagged_without_a_rebuild(photos, output, whole, computed):
    shutil.copy(whole, output)
    (photos / "facial_hair.txt").write_bytes("\ufeff=Jose\u0301\r\n\r\n cy.png\r\n".encode())
    assert ft.build_database(photos, output, add=True).clean_shaven().subjects == ["ann"]
    (photos / "facial_hair.txt").unlink()
    assert ft.build_database(photos, output, add=True).clean_shaven().subjects == ["ann"]
    assert not computed
    (photos / "facial_hair.txt").write_text("bob")
    with pytest.raises(InputError, match="no subject 'bob'"):
        ft.build_database(photos, output, add=True)


def test_a_database_called_london_is_not_the_built_in_one(photos, whole, monkeypatch):
    monkeypatch.chdir(photos)
    shutil.copy(whole, "london")
    for _ in range(2):  # The second time, the report lies among the photos.
        built = ft.build_database(".", "london", add=True)
    assert built.name != "london" and len(built.subjects) == 3
    assert ft.portrait(ft.load_database("./london"), "ann").mask.any()
    with pytest.raises(DataError, match=r"\./london"):
        ft.load_database("london")
