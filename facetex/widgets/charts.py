"""Small charts as images, to sit in a grid beside pictures, and tables."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from facetex.evaluation.tables import number, plain_text
from facetex.widgets.paint import BLUE, ORANGE, dotted
from facetex.widgets.pictures import FAINT, INK


class Chart:
    """Matplotlib ``axes`` in the workbench's style; read ``image`` once they are drawn on.

    ``size`` is the width and height in screen pixels, and ``margins`` are left and bottom.
    """

    def __init__(
        self,
        x: str = "",
        y: str = "",
        size: tuple[int, int] = (300, 350),
        margins: tuple[int, int] = (52, 40),
    ) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        self._canvas = FigureCanvasAgg(Figure((size[0] / 100, size[1] / 100), dpi=150))
        left, bottom = np.divide(margins, size)
        self.axes: Any = self._canvas.figure.add_axes((left, bottom, 0.97 - left, 0.96 - bottom))
        self.axes.spines[["top", "right"]].set_visible(False)
        self.axes.spines[["left", "bottom"]].set_color("#cbd2d9")
        self.axes.tick_params(colors=FAINT, labelsize=8, length=2)
        self.axes.locator_params("y", nbins=5)
        self.axes.set_xlabel(x, color=INK, size=9)
        self.axes.set_ylabel(y, color=INK, size=9)

    def plot(self, x: Any, y: Any, style: str = "-") -> Chart:
        """Draw a curve above zero."""
        self.axes.plot(x, y, style, c=BLUE)
        self.axes.set_ylim(0)
        return self

    @cached_property
    def image(self) -> np.ndarray:
        """The chart as 8-bit RGB, with a legend if anything on it has a label."""
        if self.axes.get_legend_handles_labels()[0] and not self.axes.get_legend():
            self.axes.legend(frameon=False, fontsize=8, labelcolor=INK)
        self._canvas.draw()
        return np.array(self._canvas.buffer_rgba())[..., :3]

    def marked(self, index: int) -> np.ndarray:
        """The finished chart with a dot on one point of its curve. Far quicker than drawing it."""
        image = self.image.copy()
        across, up = self.axes.transData.transform(self.axes.lines[0].get_xydata()[index])
        return dotted(image, np.array([across, len(image) - up]), ORANGE, 8)


class Table:
    """Rows with the same keys, which show themselves in a notebook. Every cell stays text."""

    def __init__(self, rows: Sequence[dict[str, Any]]) -> None:
        self.rows = rows

    def __repr__(self) -> str:
        rows = [self.rows[0], *(row.values() for row in self.rows)] if self.rows else [[]]
        cells = [[_cell(value) for value in row] for row in rows]
        cells.insert(1, ["--:"] * len(cells[0]))
        return "\n".join(f"| {' | '.join(line)} |" for line in cells)

    _repr_markdown_ = __repr__


def _cell(value: Any) -> str:
    return number(value) if isinstance(value, float) else plain_text(str(value))
