"""The time from moving a slider until its panel is up to date, for every notebook's panels.

It is the kernel's time, encoding included; the browser's drawing is not. Each slider moves to three
stops that it has not been at, and the median counts. A notebook's row gives its slowest slider.
"""

import contextlib
import io
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median
from unittest import mock

import ipywidgets as widgets

from benchmarks.harness import Row, timed
from facetex.batch.notebooks import read_notebook
from facetex.batch.shipped import shipped_notebooks
from facetex.widgets import Panel, Report

AIM = 0.25
MOVES = 3
SLIDERS = widgets.IntSlider, widgets.FloatSlider, widgets.SelectionSlider


def rows() -> Iterator[Row]:
    for notebook in shipped_notebooks():
        yield from notebook_rows(notebook)


def notebook_rows(notebook: Path) -> Iterator[Row]:
    """A row for the sliders that a notebook keeps, at its default parameters, if it has any."""
    with (
        mock.patch.object(Report, "keep", side_effect=lambda name, shown: shown) as keep,
        contextlib.redirect_stdout(io.StringIO()),
    ):
        seconds = timed(partial(exec, "\n".join(read_notebook(notebook).code), {}))
    times = [
        (response(panel, slider), slider.description)
        for _, panel in (call.args for call in keep.call_args_list)
        if isinstance(panel, Panel)
        for slider in sliders_of(panel)
    ]
    if times:
        (slowest, name), quick = max(times), sum(time <= AIM for time, _ in times)
        note = f"{quick} of {len(times)} in time; all the cells run in {seconds:.1f} s"
        yield Row(f"{notebook.stem}: {name}", slowest, "the aim", AIM, at_most=1, note=note)


def sliders_of(panel: Panel) -> list[widgets.Widget]:
    """Those that can move, with the one inside each player."""
    controls = (getattr(one, "slider", one) for one in panel.controls.values())
    return [one for one in controls if isinstance(one, SLIDERS) and other_stops(one)]


def other_stops(slider: widgets.Widget) -> list[float]:
    """The values that a slider can take but has not, the nearest first."""
    if isinstance(slider, widgets.SelectionSlider):
        stops = [one[1] if isinstance(one, tuple) else one for one in slider.options]
        here = slider.index
    else:
        count = round((slider.max - slider.min) / slider.step) + 1
        stops = [slider.min + slider.step * index for index in range(count)]
        here = round((slider.value - slider.min) / slider.step)
    return [stops[index] for index in sorted(range(len(stops)), key=lambda i: abs(i - here))[1:]]


def response(panel: Panel, slider: widgets.Widget) -> float:
    """The median seconds that the live panel takes to follow the slider."""
    assert panel.widget
    start, times = slider.value, []
    for stop in other_stops(slider)[:MOVES]:
        times.append(timed(partial(setattr, slider, "value", stop)))
        if panel.error:
            raise panel.error
    slider.value = start
    return median(times)
