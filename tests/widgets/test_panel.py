import io
import logging
from collections import Counter
from threading import Event

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from facetex.errors import DataError, InputError
from facetex.io import sources
from facetex.widgets import Download, Head, Panel, Picture, Table, Upload, Viewer, controls, painted
from facetex.widgets.files import Fetch
from facetex.widgets.stages import Stages

MARKUP = """<img src=x onerror="alert('=1')">"""


def cells(panel):
    """The screen and the caption in each cell of a live panel."""
    (grid,) = (part for part in panel.widget.children if "facetex-grid" in part._dom_classes)
    return [cell.children for cell in grid.children]


def level(canvas):
    return np.array(Image.open(io.BytesIO(canvas.png))).mean() / 255


def markup(widget):
    """All the HTML under a widget."""
    own = widget.value if type(widget).__name__ == "HTML" else ""
    return own + "".join(map(markup, getattr(widget, "children", ())))


@pytest.fixture
def panel():
    """Two swatches. The left one takes two stages, and fails at level 1."""
    panel = Panel(**{name: controls.slider(name, 0.2, 0, 1, 0.1) for name in ("left", "right")})
    panel.calls = Counter()

    @panel.stage
    def grey(left):
        """Mixing."""
        panel.calls["grey"] += 1
        if left == 1:
            raise InputError(f"{MARKUP} is too bright")
        return np.full((4, 4), left)

    @panel.tile
    def second(right):
        panel.calls["second"] += 1
        return Picture(np.full((4, 4), right), MARKUP, MARKUP, span=2)

    panel.tile(lambda grey: Picture(grey), "first")
    assert panel.widget
    return panel


def test_a_change_runs_only_its_stages_and_updates_in_place(panel):
    (right, _), (left, _) = before = cells(panel)
    panel.controls["left"].value = 0.8
    panel.wait()
    assert panel.calls == {"grey": 2, "second": 1}
    assert cells(panel) == before
    assert (level(left), level(right)) == pytest.approx((0.8, 0.2))


def test_several_changes_are_drawn_once(panel):
    with panel.holding():
        panel.set(left=0.4).set(left=0.6, right=0.4)
    assert panel.wait().calls == {"grey": 2, "second": 2}


def test_an_error_shows_in_the_panel_and_the_rest_goes_on(panel):
    panel.set(left=1, right=0.6).wait()
    assert 'role="alert"' in markup(panel.widget) and "is too bright" in markup(panel.widget)
    assert level(cells(panel)[0][0]) == pytest.approx(0.6)
    panel.set(left=0.4).wait()
    assert panel.error is None and "too bright" not in markup(panel.widget)
    assert level(cells(panel)[1][0]) == pytest.approx(0.4)


def test_a_warning_shows_in_the_panel(panel):
    warn = logging.getLogger("facetex.tasks").warning
    panel.note(lambda left: warn("Skipped %s", MARKUP) if left > 0.5 else None)
    assert "Skipped &lt;img" in markup(panel.set(left=0.6).widget)
    assert "Skipped" not in markup(panel.set(left=0.4).widget)


def test_without_a_browser_an_error_is_raised():
    panel = Panel(left=controls.slider("Left", 0, 0, 1))
    panel.tile(lambda left: Picture(np.zeros((4, 4)), f"{1 / left}"), "first")
    with pytest.raises(ZeroDivisionError):
        panel._ipython_display_()
    assert panel.set(left=1).figure().titles == ["1.0"]


def test_long_work_says_what_it_is_doing(panel):
    seen = []
    (bar,) = (part for part in panel.widget.children if "facetex-status" in part._dom_classes)
    bar.observe(lambda change: seen.append(change.new), "value")
    panel.set(left=0.6).wait()
    assert "<progress" in seen[0] and "Mixing" in seen[0] and seen[-1] == ""


def test_text_stays_text(panel):
    panel.note(lambda: MARKUP)
    panel.set(left=1).wait()
    assert markup(panel.widget).count("&lt;img") == 4 and "<img" not in markup(panel.widget)
    assert Table([{MARKUP: MARKUP}])._repr_markdown_().count("\\<img") == 2


@settings(derandomize=True, deadline=None)
@given(st.data())
def test_stages_agree_with_computing_afresh_and_run_no_more_than_needed(data):
    stages, inputs, sources, ran = Stages(), {"a": 1, "b": 2, "c": 3}, {}, []
    for name, value in inputs.items():
        stages.put(name, value)
        sources[name] = [name]
    for name in "uvwxyz":
        needs = data.draw(st.lists(st.sampled_from(list(sources)), min_size=1, max_size=3))
        stages.add(name, lambda *parts, name=name: ran.append(name) or sum(parts), needs)
        sources[name] = [source for need in needs for source in sources[need]]
        stages[name]()
    for changed, value in data.draw(st.lists(st.tuples(st.sampled_from("abc"), st.integers()))):
        ran.clear()
        inputs[changed] = value
        stages.put(changed, value)
        for name in "zyxwvu":
            assert stages[name]() == sum(inputs[source] for source in sources[name])
        assert sorted(ran) == [name for name in "uvwxyz" if changed in sources[name]]


@pytest.mark.parametrize(
    "make",
    [
        lambda: controls.slider("Yaw", 91, -90, 90),
        lambda: controls.slider("Yaw", 0.5, -90, 90),
        lambda: controls.slider("Yaw", "left", -90, 90),
        lambda: controls.steps("Yaw", float("nan"), (0, 45)),
        lambda: controls.choice("Yaw", "up", ("left", "right")),
        lambda: controls.switch("Yaw", "no"),
    ],
)
def test_a_bad_parameter_is_refused_not_bent(make):
    with pytest.raises(InputError, match="Yaw must be"):
        make()


def test_a_parameter_between_the_stops_is_kept():
    assert controls.alpha_slider(0.37).value == 0.37


def test_uploads_are_put_together_from_their_pieces():
    upload = Upload(multiple=True)
    upload._handle_custom_msg({"names": ["a.png", MARKUP]}, [])
    for index, piece in ((0, b"one"), (1, b"tw"), (1, b"o")):
        upload._handle_custom_msg({"index": index}, [memoryview(piece)])
    assert upload.value == ()
    upload._handle_custom_msg({"done": True}, [])
    assert [(one.name, one.content) for one in upload.value] == [
        ("a.png", b"one"),
        (MARKUP, b"two"),
    ]


def test_a_download_sends_the_file_or_shows_why_not(panel):
    sent = []
    button = Download(
        panel, "Save", "a.txt", lambda path: path.write_text(str(panel["grey"].max()))
    )
    button.send = lambda message, buffers: sent.append((message["name"], *buffers))
    button._handle_custom_msg({}, [])
    panel.set(left=1).wait()
    panel.report(None)
    button._handle_custom_msg({}, [])
    assert sent == [("a.txt", b"0.2")] and "too bright" in markup(panel.widget)


def test_a_stroke_paints_its_width():
    mask = painted([{"radius": 3, "points": [[5, 10], [25, 10]]}], (20, 40))
    assert np.flatnonzero(mask[:, 15]).tolist() == list(range(7, 14)) and not mask[:, 30:].any()


def test_a_later_stroke_wins():
    keep, replace = ({"radius": 1, "points": [[2, 2]], "erase": flag} for flag in (True, False))
    assert painted([keep, replace], (5, 5))[2, 2] and not painted([replace, keep], (5, 5))[2, 2]
    assert painted([keep], (5, 5), True).sum() == 20


def test_a_slow_tile_follows_a_quick_one_and_is_never_stale():
    panel, solved = Panel(level=controls.slider("Level", 0, 0, 9)), []
    started, release = Event(), Event()

    @panel.tile
    def slow(level):
        """Solving."""
        solved.append(level)
        if level:
            started.set()
            assert release.wait(60)
        return Picture(np.eye(2), f"slow {level}")

    panel.tile(lambda level: Picture(np.eye(2), f"quick {level}"), "quick")
    panel.note(lambda slow: slow.title)
    _, _, _, grid, _, note, _ = panel.widget.children
    (_, late), (_, early) = cells(panel)
    shown = []
    late.observe(lambda change: shown.append(change.new), "value")

    panel.set(level=1)
    assert started.wait(60)
    panel.set(level=2).set(level=3)
    assert "quick 3" in early.value and "slow" not in note.value and not shown
    assert ["facetex-stale" in cell._dom_classes for cell in grid.children] == [True, False]
    release.set()
    panel.wait()
    assert solved == [0, 1, 3] and shown == ["<b>slow 3</b>"] and "slow 3" in note.value
    assert "facetex-stale" not in grid.children[0]._dom_classes


def test_the_source_data_is_offered_with_its_size_and_a_failure_can_be_retried(monkeypatch):
    asked = []

    def locate(group):
        asked.append(group)
        if len(asked) == 1:
            raise DataError("cannot download it (no connection): use --database studio")

    monkeypatch.setattr(sources, "at_hand", lambda group: group == "ict")
    monkeypatch.setattr(sources, "locate", locate)
    fetch = Fetch("faces", ["models", "ict", "london"], lambda: "Ready")
    assert "138 MB" in fetch.button.description and not asked
    fetch.button.click()
    assert fetch.outcome.value == "cannot download it (no connection)" and not fetch.button.disabled
    fetch.button.click()
    assert asked == ["models", "models", "london"] and fetch.outcome.value == "Ready"


def test_the_viewer_recolours_in_place_and_picks_the_nearest_vertex(small):
    mesh, viewer = small.model.mesh, Viewer(0)
    viewer.show(Picture(Head(mesh, np.zeros_like(mesh.vertices))))
    attributes = viewer.surface.geometry.attributes
    positions = attributes["position"].array
    viewer.show(Picture(Head(mesh, np.ones_like(mesh.vertices), mesh.vertices.copy())))
    assert attributes["color"].array.min() == 255 and attributes["position"].array is positions
    viewer.pick(mesh.vertices[1234] + 0.001)
    assert viewer.value == 1234
