"""The notebooks in a real JupyterLab, on a machine that has no landmark networks."""

import base64

import nbformat
import numpy as np
import pytest

import facetex as ft
from facetex.evaluation.metrics import rms
from facetex.io.images import read_photo, write_image
from facetex.widgets.choice import FIVE, landmarks_of
from facetex.widgets.pictures import BACKDROP, colour

pytestmark = pytest.mark.slow


def seen(element):
    return read_photo(element.screenshot()).pixels


def differing(first, second):
    """The share of the pixels that differ plainly."""
    return (np.abs(first - second).max(axis=2) > 0.1).mean()


def drawn_head(lab, panel):
    """A panel's first 3D view, once a head covers a good part of it."""
    viewer = panel.locator(".facetex-viewer").first
    lab.until(lambda: 0.2 < differing(seen(viewer), colour(BACKDROP)) < 0.7)
    return viewer


def enter(readout, value):
    readout.fill(str(value))
    readout.press("Enter")


def drag(lab, start, end):
    lab.page.mouse.move(*start)
    lab.page.mouse.down()
    lab.page.mouse.move(*end, steps=2)
    lab.page.mouse.up()


def on_screen(view, point):
    """Where a point of the photo lies in the window, on the picker or the brush."""
    view.scroll_into_view_if_needed()
    code = "(svg, [x, y]) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM()).toJSON()"
    found = view.locator("svg").evaluate(code, list(map(float, point)))
    return found["x"], found["y"]


def upload(panel, image, path, name):
    write_image(path, image)
    file = {"name": name, "mimeType": "image/png", "buffer": path.read_bytes()}
    panel.locator("input[type=file]").set_input_files(file)
    panel.locator(".facetex-tile").first.get_by_text(name).wait_for()


def settled(lab, panel):
    lab.until(lambda: not panel.locator(".facetex-stale, progress, [role=alert]").count())


def downloaded(lab, panel, label):
    with lab.page.expect_download() as download:
        panel.get_by_text(label).click()
    return read_photo(download.value.path()).pixels


def test_the_head_is_drawn_and_follows_a_slider_a_click_and_a_drag(lab, small_path):
    panel = lab.run("01", "def fronts", database=str(small_path))
    viewer = drawn_head(lab, panel)
    viewer.scroll_into_view_if_needed()
    box, mouse = viewer.bounding_box(), lab.page.mouse
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 4

    def changes(act):
        before = seen(viewer)
        act()
        lab.until(lambda: differing(seen(viewer), before) > 0.03)

    changes(lambda: enter(panel.locator(".widget-readout"), 9))
    viewer.hover()  # pythreejs shows a still until the pointer comes.
    viewer.locator("canvas").wait_for()
    changes(lambda: mouse.click(x, y))
    changes(lambda: drag(lab, (x, y), (x + 70, y)))


def test_a_saved_notebook_reopens_with_the_picture_last_chosen(lab, small_path):
    panel = lab.run("05", "camera_panel", database=str(small_path))
    still = lab.page.locator(".facetex-still img")
    first = still.get_attribute("src")
    assert not still.is_visible() and panel.bounding_box()["height"] < 560
    enter(panel.locator(".widget-slider", has_text="Gain").locator(".widget-readout"), 1)
    lab.until(lambda: still.get_attribute("src") != first)
    lab.command("docmanager:save")
    lab.page.evaluate("() => jupyterapp.serviceManager.sessions.shutdownAll()")

    lab.load()
    lab.open(lab.path.name)
    still.scroll_into_view_if_needed()
    complaint = lab.page.get_by_text("model not found")
    complaint.wait_for(state="attached")
    assert still.is_visible() and not complaint.is_visible() and not panel.count()
    stored = nbformat.read(lab.path, 4).cells[-1].outputs[-1].data["image/png"]
    dim, *bright = (
        read_photo(base64.b64decode(text.split(",")[-1])).pixels[50:250, 50:200].mean()
        for text in (first, still.get_attribute("src"), stored)
    )
    assert min(bright) > dim + 0.1


def test_a_tiny_face_in_a_huge_photo_is_placed_by_a_box_and_by_clicks(
    lab, small, small_path, tmp_path
):
    truth, corner, factor = ft.portrait(small, small.subjects[4]), np.array([2900, 700]), 9.6
    tiny, fit = ft.degrade(truth.image, factor), truth.fit.scaled(1 / factor).cropped(*-corner)
    photo = np.full((3000, 4000, 3), 0.5, np.float32)
    photo[corner[1] :, corner[0] :][: len(tiny), : tiny.shape[1]] = tiny
    panel = lab.run("00", "photo_panel", database=str(small_path), method="paper")
    upload(panel, photo, tmp_path / "huge.png", """<i>"me" & 'you'.png""")
    stage, alert, five = (
        panel.locator(".facetex-stage"),
        panel.get_by_role("alert"),
        landmarks_of(fit),
    )
    assert "drag a box" in alert.inner_text() and "--" not in alert.inner_text()

    def dots():
        code = "all => all.map(dot => [dot.cx.baseVal.value, dot.cy.baseVal.value])"
        return np.array(stage.locator("circle").evaluate_all(code))

    for _ in range(4):
        lab.page.mouse.click(*on_screen(stage, five[2]))
    drag(lab, on_screen(stage, five[2] - (10, 13)), on_screen(stage, five[2] + (10, 9)))
    settled(lab, panel)
    assert np.abs(dots() - five).max() < 2

    stage.get_by_title("Zoom out").click()  # Until the points are closer than a pointer is wide.
    stage.get_by_title("Zoom out").click()
    stage.get_by_title("Click the five points").click()
    for hint, point in zip(FIVE, five, strict=True):
        alert.filter(has_text=hint).wait_for()
        lab.page.mouse.click(*on_screen(stage, point))
    settled(lab, panel)
    clicked, cropped = dots(), downloaded(lab, panel, "Download the picture")
    assert np.abs(clicked - five).max() < 2 and 300 < len(cropped) < 900 and cropped.std() > 0.05
    panel.get_by_label("Shrink it to").select_option("12 px")
    lab.until(lambda: downloaded(lab, panel, "Download the picture").shape != cropped.shape)
    assert (dots() == clicked).all() and panel.bounding_box()["height"] < 560


def test_painting_on_the_smaller_of_two_faces_leaves_the_other(lab, small, small_path, tmp_path):
    large, other = (ft.portrait(small, name) for name in small.subjects[3:5])
    photo = np.pad(large.image, ((0, 0), (0, 192), (0, 0)), "edge")
    photo[100:324, 384:] = ft.degrade(other.image, 2)
    five = landmarks_of(other.fit.scaled(0.5).cropped(-384, -100))
    panel = lab.run("07", "painting_panel", database=str(small_path))
    panel.get_by_label("Start from the found mask").uncheck()
    upload(panel, photo, tmp_path / "two.png", "two.png")
    stage, canvas = panel.locator(".facetex-stage"), panel.locator(".facetex-canvas").first
    stage.get_by_title("Show the whole photo").click()
    drag(lab, on_screen(stage, five[2] - (48, 60)), on_screen(stage, five[2] + (48, 46)))
    lab.until(lambda: canvas.locator("svg").evaluate("svg => svg.viewBox.baseVal.x") > 384)
    settled(lab, panel)

    def eyes_masked(wanted):
        x, y = np.rint(five[:2]).astype(int).T
        lab.until(lambda: downloaded(lab, panel, "Download the mask")[y, x, 0].tolist() == wanted)

    panel.get_by_role("button", name="keep").click()
    drag(lab, on_screen(canvas, five[0]), on_screen(canvas, five[1]))
    panel.get_by_role("button", name="replace").click()
    eyes_masked([0, 0])
    drag(lab, on_screen(canvas, five[0]), on_screen(canvas, five[1]))
    eyes_masked([1, 1])
    result, given = (
        downloaded(lab, panel, "Download the picture"),
        read_photo(tmp_path / "two.png").pixels,
    )
    changed = (result != given).any(axis=2)
    assert not changed[:, :384].any() and changed.sum() > 100
    assert rms(result, given, changed) < 20
    panel.get_by_text("Undo").click()
    eyes_masked([0, 0])
