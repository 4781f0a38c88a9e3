"""The time from moving a slider to its panel's first answer, and to its last tile.

A panel has answered when the slider is free again, a tile shows the new value, and every other is
either redrawn or marked as pending. It is the kernel's time, encoding included; the browser's
drawing is not. Each slider moves to three stops that it has not been at, and the median counts.
A notebook's row gives its slowest answer, and the note the slowest last tile.
"""

import contextlib
import io
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from unittest import mock

import ipywidgets as widgets
import numpy as np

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
        (*response(panel, slider), slider.description)
        for _, panel in (call.args for call in keep.call_args_list)
        if isinstance(panel, Panel)
        for slider in sliders_of(panel)
    ]
    if times:
        (first, _, name), (_, last, slowest) = max(times), max(times, key=lambda one: one[1])
        answered, finished = (sum(one[part] <= AIM for one in times) for part in (0, 1))
        note = (
            f"{answered} of {len(times)} answer in time, {finished} finish; "
            f"last tile after {last:.2f} s ({slowest}); all the cells run in {seconds:.1f} s"
        )
        yield Row(f"{notebook.stem}: {name}", first, "the aim", AIM, at_most=1, note=note)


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


def response(panel: Panel, slider: widgets.Widget) -> list[float]:
    """The median seconds until the live panel's first answer, and until its last tile."""
    (grid,) = (part for part in panel.widget.children if isinstance(part, widgets.GridBox))
    usual, times, drawn = slider.value, [], []
    for cell in grid.children:
        cell.observe(
            lambda change: "facetex-stale" in change.new or drawn.append(time.perf_counter()),
            "_dom_classes",
        )
    for stop in other_stops(slider)[:MOVES]:
        drawn.clear()
        start, slider.value = time.perf_counter(), stop
        free = time.perf_counter()
        if panel.wait().error:
            raise panel.error
        times.append((max(free, drawn[0]) - start, time.perf_counter() - start))
    slider.value = usual
    panel.wait()
    return np.median(times, axis=0).tolist()
