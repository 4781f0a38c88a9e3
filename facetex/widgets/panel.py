"""Controls above a grid of pictures that follow them."""

import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from html import escape
from inspect import isfunction
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import numpy as np
from IPython.display import display

from facetex.errors import FacetexError, logged_warnings
from facetex.widgets.canvas import Canvas
from facetex.widgets.controls import setting
from facetex.widgets.pictures import Figure, Head, Picture, data_url
from facetex.widgets.saved import Still, watched
from facetex.widgets.stages import Stages
from facetex.widgets.viewer import Viewer

Screen = Canvas | Viewer
WORKING = threading.RLock()
"""JupyterLab runs widget callbacks on a thread of their own; one solve at a time holds this."""
SETTLED = 0.4
"""Seconds without a change after which the saved picture is drawn again."""
_STYLE = f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>"


class Panel:
    """Controls, stages that compute from them, and tiles and notes that show the results.

    A function's parameters name the controls and earlier stages that it needs, and it runs again
    only when one of them has changed. The first line of its docstring is shown while it runs.
    The ``columns`` share the page, or are ``size`` pixels wide; less if the ``rows`` need that to
    fit in the window.

    >>> from facetex.widgets.controls import slider
    >>> panel = Panel(level=slider("Level", 0.5, 0, 1, 0.1))
    >>> @panel.tile
    ... def swatch(level):
    ...     return Picture(np.full((8, 8), level), "Grey", f"level {level}")
    >>> panel.set(level=0.2)["swatch"].note
    'level 0.2'
    """

    def __init__(self, *, columns: int = 3, rows: int = 1, size: int = 0, **controls: Any) -> None:
        self.columns, self.rows, self.controls = columns, rows, controls
        self.size = size or min(400, 1000 // columns)
        self.error: Exception | None = None
        self.actions: list[widgets.Widget] = []
        self._stages = Stages(self._progress)
        self._tiles: dict[str, _Tile] = {}
        self._notes: list[str] = []
        self._live = self._holding = self._changed = False
        self._bar = widgets.HTML(_dom_classes=["facetex-status"])
        self._message, self._text = widgets.HTML(), widgets.HTML()
        self._grid = widgets.GridBox(_dom_classes=["facetex-grid"])
        self._work = 1
        self._still: Still | None = None
        self._timer = threading.Timer(SETTLED, self._save)
        self._cameras: dict[float, Any] = {}
        for name, control in controls.items():
            self._stages.put(name, control.value)
            control.observe(partial(self._change, name), "value")

    def stage(self, function: Callable, name: str = "", needs: tuple[str, ...] = ()) -> Callable:
        """Add a step whose result later functions ask for by its name."""
        return self._stages.add(function, name, needs)

    def tile(
        self, function: Callable, name: str = "", needs: tuple[str, ...] = (), screen: Any = None
    ) -> Callable:
        """Add a stage that returns a `Picture`, or a list of them, to the grid."""
        self._tiles[name or function.__name__] = _Tile(screen, self._cameras)
        return self.stage(function, name, needs)

    def tile_on(self, control: str) -> Callable[[Callable], Callable]:
        """Like `tile`, shown on the control that is a `Click`, `Points`, `Brush` or `Viewer`."""
        return partial(self.tile, screen=self.controls[control])

    def note(self, function: Callable) -> Callable:
        """Add a stage that returns plain text, shown under the grid."""
        self._notes.append(function.__name__)
        return self.stage(function)

    def __getitem__(self, name: str) -> Any:
        """A control's value or a stage's result."""
        with WORKING:
            return self._stages[name]

    def set(self, **values: Any) -> "Panel":
        """Move several controls, and update once."""
        with self.holding():
            for name, value in values.items():
                self.controls[name].value = value
        return self

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Put off the update to the end of a block, and show in the panel what the block raises."""
        with WORKING:
            outer, self._holding = self._holding, True
            try:
                yield
                while self._live and self._changed and not outer:
                    with logged_warnings() as warnings:
                        self._update(warnings)
            except Exception as error:
                if outer or not self._live:
                    raise
                self._report(error)
            finally:
                self._holding = outer
                if self._still and not outer:
                    self._timer.cancel()
                    self._timer = threading.Timer(SETTLED, self._save)
                    self._timer.start()

    @property
    def metrics(self) -> dict[str, Any]:
        """The result of the stage called ``metrics``, if there is one."""
        return self["metrics"] if "metrics" in self._stages else {}

    def pictures(self) -> list[Picture]:
        """What the tiles show."""
        return [one for name, tile in self._tiles.items() for one in tile.stills(self[name])]

    def figure(self) -> Figure:
        """The panel as it stands, as one static picture that says how its controls were set."""
        settings = " · ".join(filter(None, map(setting, self.controls.values())))
        notes = [*(self[name] for name in self._notes), settings]
        return Figure(self.pictures(), columns=self.columns, size=self.size, notes=notes)

    @property
    def image(self) -> np.ndarray:
        """The static picture's pixels."""
        return self.figure().image

    @cached_property
    def widget(self) -> widgets.VBox:
        """The live panel. From its first use on, every change is drawn."""
        with self.holding():
            self._live = self._changed = True
        return self._frame

    @cached_property
    def _frame(self) -> widgets.VBox:
        fitting = f"((100vh - 280px) / {self.rows} - 50px) * 6 / 7" if self.columns > 1 else "100%"
        self._grid.layout.grid_template_columns = (
            f"repeat({self.columns}, minmax(0, clamp(130px, {fitting}, {self.size}px)))"
        )
        inputs = [one for one in self.controls.values() if not isinstance(one, Screen)]
        row = widgets.Box(inputs, _dom_classes=["facetex-controls"])
        actions = widgets.Box(self.actions, _dom_classes=["facetex-actions"])
        parts = [widgets.HTML(_STYLE), row, self._bar, self._grid, self._message, self._text]
        return widgets.VBox([*parts, actions], _dom_classes=["facetex-panel"])

    def bundle(self) -> dict[str, Any]:
        """The static picture as an output. If a browser is watching, the panel is shown first."""
        if not watched():
            figure = self.figure()
            return {"image/png": figure._repr_png_(), "text/plain": repr(figure)}
        return self._started().bundle(*self._saved())

    def _ipython_display_(self) -> None:
        if not watched():
            display(self.bundle(), raw=True)
            return
        self._still = self._started()
        self._save()

    def _started(self) -> Still:
        """Show the frame first, so that its progress bar is seen while the tiles are drawn."""
        still = Still(self._frame)
        _ = self.widget
        return still

    def _saved(self) -> tuple[str, dict[str, Any]]:
        try:
            figure = self.figure()
        except Exception as error:
            return f"<p>{escape(described(error))}</p>", {"text/plain": described(error)}
        html = f'<img src="{data_url(figure.image)}" alt="{escape(", ".join(figure.titles))}">'
        return html, {"image/png": figure._repr_png_(), "text/plain": repr(figure)}

    def _save(self) -> None:
        with WORKING:
            if self._still:
                self._still.show(*self._saved())

    def _change(self, name: str, change: Any) -> None:
        with self.holding():
            self._stages.put(name, change.new)
            self._changed = True

    def _update(self, warnings: list[logging.LogRecord]) -> None:
        """Draw each tile as soon as it is ready. One that fails does not hold up the others."""
        waiting, errors, notes = set(self._stages.pending()), [], []
        self._changed, self._work = False, max(1, len(waiting))
        for name in waiting.intersection(self._tiles):
            self._tiles[name].fade()
        if waiting.intersection(self._notes):
            self._text.add_class("facetex-stale")
        for name in [*self._tiles, *self._notes]:
            try:
                if name in self._tiles:
                    self._tiles[name].show(self[name])
                else:
                    notes.append(self[name])
            except Exception as error:
                errors.append(error)
            self._grid.children = [cell for tile in self._tiles.values() for cell in tile.cells]
        notes += dict.fromkeys(described(record.getMessage()) for record in warnings)
        self._text.remove_class("facetex-stale")
        self._text.value = "".join(f"<p>{escape(note)}</p>" for note in notes if note)
        self._report(errors[0] if errors else None)

    def _progress(self, function: Callable) -> None:
        if self._live and self._holding and isfunction(function) and (doing := function.__doc__):
            done = max(0.05, 1 - len(list(self._stages.pending())) / self._work)
            doing = escape(doing.splitlines()[0].rstrip("."))
            bar = f'<progress value="{done:.2f}"></progress>'
            self._bar.value = f'<div class="facetex-busy">{bar}{doing}…</div>'

    def _report(self, error: Exception | None) -> None:
        self.error, self._bar.value = error, ""
        text = escape(described(error)) if error else ""
        self._message.value = text and f'<div class="facetex-error" role="alert">{text}</div>'


class _Tile:
    """The cells of the grid that show one stage's pictures. The first may be on a given screen."""

    def __init__(self, screen: Screen | None, cameras: dict[float, Any]) -> None:
        self.screen, self._cameras = screen, cameras
        self.cells: list[widgets.VBox] = []
        self._shown: Any = None

    def show(self, result: Picture | list[Picture]) -> None:
        if result is self._shown:
            return
        pictures = _listed(result)
        del self.cells[len(pictures) :]
        for index, picture in enumerate(pictures):
            if index == len(self.cells):
                self.cells.append(self._cell(picture))
            screen, caption = self.cells[index].children
            screen.show(picture)
            caption.value = f"<b>{escape(picture.title)}</b>{escape(picture.note)}"
            self.cells[index].layout.grid_area = f"auto / span {picture.span}"
            self.cells[index].remove_class("facetex-stale")
        self._shown = result

    def fade(self) -> None:
        self._shown = None
        for cell in self.cells:
            cell.add_class("facetex-stale")

    def stills(self, result: Picture | list[Picture]) -> list[Picture]:
        return [self.screen.still(one) if self.screen else one for one in _listed(result)]

    def _cell(self, picture: Picture) -> widgets.VBox:
        screen = None if self.cells else self.screen
        screen = screen or (Viewer() if isinstance(picture.content, Head) else Canvas())
        if isinstance(screen, Viewer):
            screen.cameras = self._cameras
        return widgets.VBox([screen, widgets.HTML()], _dom_classes=["facetex-tile"])


def _listed(result: Picture | list[Picture]) -> list[Picture]:
    return [result] if isinstance(result, Picture) else result


def described(problem: Exception | str) -> str:
    """A message without its advice about the command line, which is of no use in a panel.

    >>> described("a.png: no face found; place it with --landmarks or --box")
    'a.png: no face found'
    """
    if not isinstance(problem, FacetexError | str):
        return f"{type(problem).__name__}: {problem}"
    return re.sub(r"[;:.] [^;:.]*(?: --[a-z]|`facetex ).*", "", str(problem))
