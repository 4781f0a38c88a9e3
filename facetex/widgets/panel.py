"""Controls above a grid of pictures that follow them."""

import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property, partial
from html import escape
from pathlib import Path
from threading import Event, RLock
from typing import Any

import ipywidgets as widgets
import numpy as np
from IPython.display import display

from facetex.errors import FacetexError
from facetex.widgets.canvas import Canvas
from facetex.widgets.controls import setting
from facetex.widgets.pictures import Figure, Head, Picture
from facetex.widgets.saved import Still, watched
from facetex.widgets.stages import Stage, Stages
from facetex.widgets.viewer import Viewer

SETTLED = 0.4
"""Seconds without a change after which the saved picture is drawn again."""
_STYLE = f"<style>{Path(__file__).with_suffix('.css').read_text(encoding='utf-8')}</style>"


class Panel:
    """Controls, stages that compute from them, and tiles and notes that show the results.

    A function's parameters name the controls and earlier stages that it needs, and it runs again
    only when one of them has changed. One with a docstring is slow: it runs on another thread, so
    that the controls stay free, and the tiles that need it are marked as pending meanwhile.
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
        self._stages, self._lock = Stages(), RLock()
        self._tiles: dict[str, _Tile] = {}
        self._notes: list[str] = []
        self._cameras: dict[float, Any] = {}
        self._still: Still | None = None
        self._live = self._holding = False
        self._worker, self._moved = ThreadPoolExecutor(1), Event()
        self._bar = widgets.HTML(_dom_classes=["facetex-status"])
        self._grid = widgets.GridBox(_dom_classes=["facetex-grid"])
        self._message, self._text = widgets.HTML(), widgets.HTML()
        for name, control in controls.items():
            self._stages.put(name, control.value)
            control.observe(partial(self._change, name), "value")

    def stage(self, function: Callable, name: str = "", needs: Sequence[str] = ()) -> Callable:
        """Add a step whose result later functions ask for by its name."""
        self._stages.add(name or function.__name__, function, needs)
        return function

    def tile(
        self, function: Callable, name: str = "", needs: Sequence[str] = (), screen: Any = None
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
        return self._stages[name]()

    def set(self, **values: Any) -> Panel:
        """Move several controls, and update once."""
        with self.holding():
            for name, value in values.items():
                self.controls[name].value = value
        return self

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Put off the update to the end of a block. The quick tiles are then drawn at once."""
        with self._lock:
            outer, self._holding = self._holding, True
            try:
                yield
            finally:
                self._holding = outer
            if self._live and not outer:
                self._moved.set()
                self._moved = Event()
                self._advance(slow=False)
                self._worker.submit(self._follow, self._moved)

    def wait(self) -> Panel:
        """Return when the slow tiles are drawn too."""
        self._worker.submit(self._advance).result()
        return self

    def report(self, error: Exception | None) -> None:
        """Show an error under the pictures until they next change."""
        self.error, self._message.value = error, alert(error) if error else ""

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

    @property
    def widget(self) -> widgets.VBox:
        """The live panel. From its first use on, every change is drawn."""
        self._live = True
        self._advance()
        return self._frame

    @cached_property
    def _frame(self) -> widgets.VBox:
        fitting = f"((100vh - 280px) / {self.rows} - 50px) * 6 / 7" if self.columns > 1 else "100%"
        self._grid.layout.grid_template_columns = (
            f"repeat({self.columns}, minmax(0, clamp(130px, {fitting}, {self.size}px)))"
        )
        inputs = [one for one in self.controls.values() if not isinstance(one, Canvas | Viewer)]
        row = widgets.Box(inputs, _dom_classes=["facetex-controls"])
        actions = widgets.Box(self.actions, _dom_classes=["facetex-actions"])
        parts = [widgets.HTML(_STYLE), row, self._bar, self._grid, self._message, self._text]
        return widgets.VBox([*parts, actions], _dom_classes=["facetex-panel"])

    def _ipython_display_(self) -> None:
        if not watched():
            display(self.figure())
            return
        self._still, self._live = Still(self._frame), True
        self._advance()
        self._save()

    def _change(self, name: str, change: Any) -> None:
        with self.holding():
            self._stages.put(name, change.new)

    def _follow(self, moved: Event) -> None:
        self._advance()
        if self._still and not moved.wait(SETTLED):
            self._save()

    def _save(self) -> None:
        assert self._still
        try:
            self._still.show(self.figure())
        except Exception as error:
            self._still.show(described(error))

    def _advance(self, slow: bool = True) -> None:
        """Run the stages of the controls as they are now; unless ``slow``, of quick tiles only."""
        while True:
            with self._lock:
                chains = [self._stages[name].pending() for name in [*self._tiles, *self._notes]]
                self._draw([stage.doing for chain in chains for stage in chain if stage.doing])
            ready = [one for one in chains if one and (slow or not any(s.doing for s in one))]
            if not ready:
                return
            ready[0][0].run()

    def _draw(self, awaited: list[str]) -> None:
        """Show what is ready and fade the rest. A tile that fails does not hold up the others."""
        errors, notes = [], []
        for name in [*self._tiles, *self._notes]:
            try:
                if name in self._tiles:
                    self._tiles[name].show(self._stages[name])
                else:
                    notes.append(self[name] if self._stages[name].done() else "…")
            except Exception as error:
                errors.append(error)
        self._grid.children = [cell for tile in self._tiles.values() for cell in tile.cells]
        notes += dict.fromkeys(described(w) for one in self._stages.values() for w in one.warnings)
        self._text.value = "".join(f"<p>{escape(note)}</p>" for note in notes if note)
        doing = escape(awaited[0].splitlines()[0].rstrip(".")) if awaited else ""
        self._bar.value = doing and f'<div class="facetex-busy"><progress></progress>{doing}…</div>'
        self.report(errors[0] if errors else None)


class _Tile:
    """The cells of the grid that show one stage's pictures. The first may be on a given screen."""

    def __init__(self, screen: Canvas | Viewer | None, cameras: dict[float, Any]) -> None:
        self.screen, self._cameras = screen, cameras
        self.cells: list[widgets.VBox] = []
        self._shown: Stage | None = None

    def show(self, stage: Stage) -> None:
        if stage is self._shown:
            return
        for cell in self.cells:
            cell.add_class("facetex-stale")
        if not stage.done():
            return
        pictures = _listed(stage())
        self.cells[len(pictures) :] = []
        for index, picture in enumerate(pictures):
            if index == len(self.cells):
                self.cells.append(self._cell(picture))
            screen, caption = self.cells[index].children
            screen.show(picture)
            caption.value = f"<b>{escape(picture.title)}</b>{escape(picture.note)}"
            self.cells[index].layout.grid_area = f"auto / span {picture.span}"
            self.cells[index].remove_class("facetex-stale")
        self._shown = stage

    def stills(self, result: Picture | list[Picture]) -> list[Picture]:
        still = getattr(self.screen, "still", lambda picture: picture)
        return list(map(still, _listed(result)))

    def _cell(self, picture: Picture) -> widgets.VBox:
        screen = None if self.cells else self.screen
        screen = screen or (Viewer() if isinstance(picture.content, Head) else Canvas())
        if isinstance(screen, Viewer):
            screen.cameras = self._cameras
        return widgets.VBox([screen, widgets.HTML()], _dom_classes=["facetex-tile"])


def _listed(result: Picture | list[Picture]) -> list[Picture]:
    return [result] if isinstance(result, Picture) else result


def alert(error: Exception) -> str:
    """An error as HTML."""
    return f'<div class="facetex-error" role="alert">{escape(described(error))}</div>'


def described(problem: Exception | str) -> str:
    """A message without its advice about the command line, which is of no use in a panel.

    >>> described("a.png: no face found; place it with --landmarks or --box")
    'a.png: no face found'
    """
    if not isinstance(problem, FacetexError | str):
        return f"{type(problem).__name__}: {problem}"
    return re.sub(r"[;:.] [^;:.]*(?: --[a-z]|`facetex ).*", "", str(problem))
