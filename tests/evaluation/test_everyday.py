"""A user's folder of sharp photos as the truth."""

import numpy as np
import pytest
from PIL import Image

import facetex as ft
from facetex.evaluation import everyday, tables
from facetex.evaluation.baselines import bicubic
from facetex.io.images import to_bytes, write_image


@pytest.fixture(scope="module")
def shown(small):
    return ft.portrait(small, "002")


@pytest.fixture(scope="module")
def folder(shown, tmp_path_factory):
    folder = tmp_path_factory.mktemp("everyday") / "photos"
    write_image(folder / "lab" / "002.png", shown.image)
    write_image(folder / "wall.png", np.zeros((40, 40)))
    (folder.parent / "faces.csv").write_text("file,age,race\nphotos/lab/002.png,70+,Green\n")
    return folder


def test_a_folder_is_scored_by_the_protocol(small, folder, caplog):
    def perfect(image, scale, database):
        assert "002" not in database.subjects
        return truth

    path = folder / "lab" / "002.png"
    truth, mask = everyday.framed(path, everyday.placed(path))
    result = ft.evaluate(None, small, photos=folder, method=perfect, quick=True, jobs=1)
    rows = result.rows["everyday"]
    assert "wall.png" in caplog.text and {row["view"] for row in rows} == {"lab"}
    assert {row["rms"] for row in tables.where(rows, method="perfect")} == {0}

    size = truth.shape[1] // 12, truth.shape[0] // 12
    tiny = np.asarray(Image.fromarray(to_bytes(truth)).resize(size, Image.Resampling.BICUBIC))
    error = 100 * np.sqrt(np.mean((bicubic(tiny / np.float32(255), 12) - truth)[mask] ** 2))
    (row,) = tables.where(rows, method="bicubic", width=12)
    assert row["rms"] == pytest.approx(error, rel=1e-4)
    assert len({row["rms"] for row in tables.where(rows, method="bicubic", width=24)}) == 7
    assert all(name in result.markdown() for name in ("| Green |", "| 60 and over |", "002.png"))


def test_the_ellipse_lies_on_the_face(shown, folder):
    head = shown.fit.placement
    image, mask = everyday.framed(folder / "lab" / "002.png", head)
    assert mask.sum() == pytest.approx(np.pi * 0.3 * 144**2, rel=0.01)
    skin = np.median(shown.image[shown.mask], axis=0)
    assert np.abs(np.median(image[mask], axis=0) - skin).max() < 0.03


@pytest.mark.parametrize("kernel", everyday.KERNELS)
def test_no_kernel_shifts_the_picture(kernel):
    ramp = np.broadcast_to(np.linspace(0, 1, 60, dtype="f4")[None, :, None], (36, 60, 3)).copy()
    expected = ft.degrade(ramp, 6)
    assert np.abs(everyday.KERNELS[kernel](ramp, 6) - expected)[:, 3:-3].max() < 1.5 / 255


@pytest.mark.parametrize(
    "text",
    [
        "file,age,race\né.png,70+,Green\n",
        "My photos\n\nRace; File ;Age\r\nGreen;é.png;65\r\n;;\r\n",
        "\ufefffile\tage\trace\ne\u0301.png\t60–69\tGreen",
    ],
)
def test_labels_are_read_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "faces.csv").write_text(text, encoding="utf-8")
    assert everyday.groups(tmp_path)(tmp_path / "é.png") == "Green; 60 and over"


def test_labels_without_a_header_are_refused(tmp_path):
    (tmp_path / "faces.csv").write_text("a.png,70+,Green\n")
    with pytest.raises(ft.InputError, match=r"faces\.csv: no line is a header with the column"):
        everyday.groups(tmp_path)


def test_a_folder_with_no_face_is_an_error(small, tmp_path):
    write_image(tmp_path / "wall.png", np.zeros((40, 40)))
    with pytest.raises(ft.InputError, match="no photo has a face"):
        ft.evaluate(None, small, photos=tmp_path)
