import io

import numpy as np
import pytest
from PIL import ExifTags, Image

import facetex as ft
from facetex.errors import InputError
from facetex.evaluation.metrics import rms
from facetex.io import sources
from facetex.io.images import encode_png, read_photo, to_bytes
from facetex.widgets.choice import FIVE, joint_keywords, landmarks_of
from facetex.widgets.files import File
from facetex.widgets.lessons.quickstart import photo_panel
from facetex.widgets.picker import PhotoPicker

FACTOR = 8


@pytest.fixture(scope="module")
def truth(small):
    return ft.portrait(small, small.subjects[3])


@pytest.fixture(scope="module")
def tiny(truth):
    return to_bytes(ft.degrade(truth.image, FACTOR))


@pytest.fixture
def clicks(truth, monkeypatch):
    """The five points on the tiny photo, on a machine without the face finder."""
    monkeypatch.setattr(sources, "at_hand", lambda group: False)
    return landmarks_of(truth.fit.scaled(1 / FACTOR)).tolist()


def file_of(image, name="photo.png"):
    return File(name, bytearray(encode_png(image)))


def live(database, *files, **options):
    """A picker with these photos, and its live panel."""
    picker = PhotoPicker(None, database, **options)
    picker.add(*files)
    panel = picker.panel()
    panel.note(lambda chosen: "")
    assert panel.widget
    return picker, panel


def test_five_clicks_give_a_result_and_outlast_a_crop(small, truth, tiny, clicks):
    panel = photo_panel(small.without(truth.subject), scale=FACTOR, method="paper")
    picker = panel.controls["photos"]
    picker.add(file_of(tiny))
    picker.act(points=clicks[:3])
    assert panel.widget and FIVE[3] in str(panel.error)
    picker.act(points=clicks)
    assert panel.set(width=12).set(zoom=False, width=0).wait().error is None
    assert picker.stage.points == clicks
    assert rms(panel["face"].image, truth.image, truth.mask) < 6


@pytest.mark.parametrize("kind", ["JPEG", "HEIF"])
def test_a_sideways_phone_photo_is_shown_upright(small, tiny, clicks, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    Image.fromarray(np.rot90(tiny)).save(
        file := io.BytesIO(), kind, exif=exif.tobytes(), quality=95
    )
    picker, _ = live(small, File(f"IMG_1.{kind}", bytearray(file.getvalue())))
    shown = read_photo(picker.stage.png).samples
    assert shown.shape == tiny.shape and np.abs(shown - tiny.astype(int)).mean() < 4


def test_photos_come_and_go_one_at_a_time_and_a_broken_one_is_named(small, tiny, clicks):
    picker, _ = live(small, file_of(tiny, "a.png"), together=True)
    broken = File("""<b>"it's"=1.png""", bytearray(encode_png(tiny)[:200]))
    picker.upload.value = broken, file_of(tiny, "b.png"), file_of(tiny, "c.png")
    assert "&lt;b&gt;" in picker.problems.value and "<b>" not in picker.problems.value
    picker.act(points=clicks)
    picker.act(remove=0)
    assert [one.photo.name for one in picker.value] == ["b.png", "c.png"]
    assert picker.stage.value == 0 and picker.value[0].points == clicks


def test_a_dragged_point_moves_its_feature_alone(small, truth, tmp_path):
    (path := tmp_path / "sharp one.png").write_bytes(encode_png(truth.image))
    picker = PhotoPicker(path, small, landmarks=landmarks_of(truth.fit, 68))
    before = landmarks_of(picker.value[0].fit)
    picker.act(points=[(before[0] + (0, 6)).tolist(), *before[1:].tolist()])
    moves = landmarks_of(picker.value[0].fit) - before
    assert moves[0] == pytest.approx((0, 6), abs=0.7) and np.abs(moves[1:]).max() < 0.3


def test_a_box_off_the_photo_gets_advice_for_the_picker(small, tiny, clicks):
    picker, panel = live(small, file_of(tiny))
    picker.act(box=[5, 5, 0.5, 0.5])
    panel.wait()
    assert "Drag a box" in str(panel.error) and "--" not in str(panel.error)


@pytest.mark.parametrize("options", [{"scale": 0}, {"detail": 2}, {"face": 0}, {"method": "best"}])
def test_a_bad_parameter_is_refused(small, options):
    with pytest.raises(InputError, match=f"(?i){next(iter(options))}"):
        photo_panel(small, **options)


def test_a_missing_photo_stops_a_run_without_a_browser(small):
    with pytest.raises(InputError, match="nowhere"):
        photo_panel(small, "nowhere.png")


def test_a_face_is_chosen_by_a_click_and_never_guessed_for_a_head(small, truth, real_data):
    group = np.full((112, 170, 3), 0.5, np.float32)
    group[:, :96], group[20:94, 100:164] = (ft.degrade(truth.image, by)[:112] for by in (4, 6))
    picker, panel = live(small, file_of(group))
    assert panel["chosen"].fit.width == pytest.approx(48, rel=0.15)
    ((rank, left, *_),) = picker.stage.faces
    picker.act(face=rank)
    assert left > 96 and panel["chosen"].fit.width == pytest.approx(32, rel=0.15)

    picker, panel = live(small, file_of(group), file_of(group[:, :96]), together=True)
    assert "2 faces" in str(panel.error)
    picker.act(face=2)
    smaller, only = joint_keywords(panel["chosen"])["landmarks"]
    assert np.nanmin(smaller.points[:, 0]) > 96 > np.nanmax(only.points[:, 0])
