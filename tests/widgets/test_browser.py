"""The notebooks in a real JupyterLab, on a machine that has no landmark networks."""

import numpy as np
import pytest

import facetex as ft
from facetex.io.images import read_photo, write_image
from facetex.widgets.lessons.quickstart import FIVE, landmarks_of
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


def test_the_head_is_drawn_and_follows_a_slider_a_click_and_a_drag(lab, small_path):
    panel = lab.run("01", database=str(small_path), patches=20).filter(has_text="Radius")
    viewer = drawn_head(lab, panel)
    box, mouse = viewer.bounding_box(), lab.page.mouse
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 4

    def changes(act):
        before = seen(viewer)
        act()
        lab.until(lambda: differing(seen(viewer), before) > 0.03)

    def slide():
        panel.locator(".widget-readout").fill("9")
        panel.locator(".widget-readout").press("Enter")

    def drag():
        mouse.move(x, y)
        mouse.down()
        mouse.move(x + 70, y, steps=2)
        mouse.up()

    changes(slide)
    viewer.hover()  # pythreejs shows a still until the pointer comes.
    viewer.locator("canvas").wait_for()
    changes(lambda: mouse.click(x, y))
    changes(drag)


def test_an_upload_and_five_clicks_give_a_face_to_download(lab, small, small_path, tmp_path):
    truth, path = ft.portrait(small, small.subjects[4]), tmp_path / "tiny.png"
    write_image(path, tiny := ft.degrade(truth.image, 8))
    panel = lab.run("00", database=str(small_path), scale=8).filter(has_text="Upload a photo")
    panel.get_by_label("Crop to it").uncheck()
    name = """<i>"me" & 'you'.png"""
    file = {"name": name, "mimeType": "image/png", "buffer": path.read_bytes()}
    panel.locator("input[type=file]").set_input_files(file)
    panel.get_by_text(name).wait_for()

    photo, alert = panel.locator(".facetex-canvas").first, panel.get_by_role("alert")
    for hint, point in zip(FIVE, landmarks_of(truth.fit.scaled(1 / 8)), strict=True):
        alert.filter(has_text=hint).wait_for()
        x, y = (point + 0.5) * photo.bounding_box()["width"] / tiny.shape[1]
        photo.click(position={"x": float(x), "y": float(y)})
    alert.wait_for(state="detached")
    panel.get_by_text("48×56 to 384×448").wait_for()
    drawn_head(lab, panel)

    with lab.page.expect_download() as download:
        panel.get_by_text("Download the picture").click()
    errors = read_photo(download.value.path()).pixels - truth.image
    blocks = tiny.repeat(8, axis=0).repeat(8, axis=1) - truth.image
    assert np.abs(errors[truth.mask]).mean() < 0.9 * np.abs(blocks[truth.mask]).mean()
