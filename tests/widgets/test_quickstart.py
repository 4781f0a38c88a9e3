import io

import numpy as np
import pytest
from PIL import ExifTags, Image

import facetex as ft
from facetex.errors import InputError
from facetex.evaluation.metrics import rms
from facetex.io import sources
from facetex.io.images import encode_png, read_photo, to_bytes
from facetex.widgets.files import File
from facetex.widgets.lessons.quickstart import FIVE, landmarks_of, photo_panel

FACTOR = 8


@pytest.fixture(scope="module")
def truth(small):
    return ft.portrait(small, small.subjects[3])


@pytest.fixture(scope="module")
def tiny(truth):
    return to_bytes(ft.degrade(truth.image, FACTOR))


@pytest.fixture
def clicks(truth, monkeypatch):
    """The five points on the tiny photo, on a machine without the landmark networks."""
    monkeypatch.setattr(sources, "at_hand", lambda group: False)
    return landmarks_of(truth.fit.scaled(1 / FACTOR)).tolist()


def uploaded(database, content, name="photo.png", **options):
    panel = photo_panel(database, **options)
    panel.controls["file"].upload.value = (File(name, bytearray(content)),)
    assert panel.widget
    return panel


def encoded(image, kind, **options):
    Image.fromarray(image).save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def test_without_networks_five_clicks_give_a_result(small, truth, tiny, clicks):
    panel = uploaded(small.without(truth.subject), encode_png(tiny), scale=FACTOR)
    assert "facetex fetch" in str(panel.error) and FIVE[0] in str(panel.error)
    assert FIVE[3] in str(panel.set(points=clicks[:3]).error)
    assert panel.set(points=clicks).error is None
    panel.set(zoom=False).set(points=clicks)
    assert panel.error is None and rms(panel["face"].image, truth.image, truth.mask) < 5


@pytest.mark.parametrize("kind", ["JPEG", "HEIF"])
def test_a_sideways_phone_photo_is_shown_upright(small, tiny, clicks, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    content = encoded(np.rot90(tiny), kind, exif=exif.tobytes(), quality=95)
    panel = uploaded(small, content, f"IMG_1.{kind}")
    shown = read_photo(panel.controls["points"].png).samples
    assert shown.shape == tiny.shape and np.abs(shown - tiny.astype(int)).mean() < 4


def test_a_broken_file_is_named_as_text_and_the_next_one_works(small, tiny, clicks):
    name = """<b>"it's"=1.png"""
    panel = uploaded(small, encode_png(tiny)[:200], name, method="paper")
    (message,) = (p.value for p in panel.widget.children if "alert" in getattr(p, "value", ""))
    assert str(panel.error).startswith(name) and "&lt;b&gt;" in message and "<b>" not in message
    panel.controls["file"].upload.value = (File(name, bytearray(encode_png(tiny))),)
    assert panel.set(points=clicks).error is None and panel["given"].title == name


def test_detail_redraws_without_solving_and_the_other_faces_differ(small, clicks):
    panel = photo_panel(small, detail=0)
    solved, smooth, (_, *others) = panel["solved"], panel["face"].image, panel["doubts"]
    sharp = panel.set(detail=1)["face"].image
    assert panel["solved"] is solved
    assert np.abs(np.diff(sharp, axis=0)).mean() > np.abs(np.diff(smooth, axis=0)).mean()
    assert len({one.image.tobytes() for one in others}) == 3
    assert panel.set(method="paper")["doubts"] == [] and panel.controls["detail"].disabled


def test_a_dragged_point_moves_the_fit(small, truth, tmp_path):
    path = tmp_path / "sharp one.png"
    path.write_bytes(encode_png(truth.image))
    panel = photo_panel(small, path, landmarks=landmarks_of(truth.fit, 68))
    before = landmarks_of(panel["placed"].fit)
    points = [(before[0] + (0, 6)).tolist(), *before[1:].tolist()]
    moves = landmarks_of(panel.set(points=points)["placed"].fit) - before
    assert moves[0] == pytest.approx((0, 6), abs=0.7) and np.abs(moves[1:]).max() < 0.3
    assert panel.set(width=16)["placed"].fit.width == pytest.approx(16, rel=0.2)


@pytest.mark.parametrize("options", [{"scale": 0}, {"detail": 2}, {"face": 0}, {"method": "best"}])
def test_a_bad_parameter_is_refused(small, options):
    with pytest.raises(InputError, match=f"(?i){next(iter(options))}"):
        photo_panel(small, **options)


def test_a_photo_with_no_face_gives_none(small, real_data):
    panel = uploaded(small, encode_png(np.random.default_rng(0).random((60, 80, 3))))
    assert "No face" in str(panel.error) and "landmarks" in str(panel.error)


def test_several_faces_are_counted_and_can_be_chosen(small, truth, real_data):
    group = np.full((112, 170, 3), 0.5, np.float32)
    group[:, :96], group[20:94, 100:164] = (ft.degrade(truth.image, by)[:112] for by in (4, 6))
    panel = uploaded(small, encode_png(group), method="paper")
    assert "2 faces" in panel["others"] and "largest" in panel["others"]
    assert panel["found"].fit.width == pytest.approx(48, rel=0.15)
    assert panel.set(rank=2)["found"].fit.width == pytest.approx(32, rel=0.15)
    panel.controls["file"].upload.value = (File("one.png", bytearray(encode_png(group[:, :96]))),)
    assert panel.error is None and panel["rank"] == 1 and not panel["others"]
