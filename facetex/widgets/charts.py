"""Small charts as images, to sit in a grid beside pictures, and tables."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from html import escape
from typing import Any

import cv2
import numpy as np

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

    @cached_property
    def image(self) -> np.ndarray:
        """The chart as 8-bit RGB, with a legend if anything on it has a label."""
        if self.axes.get_legend_handles_labels()[0] and not self.axes.get_legend():
            self.axes.legend(frameon=False, fontsize=8, labelcolor=INK)
        self._canvas.draw()
        return np.array(self._canvas.buffer_rgba())[..., :3]

    def marked(self, x: float, y: float) -> np.ndarray:
        """The finished chart with a dot at one point. Far quicker than drawing it again."""
        image = self.image.copy()
        across, up = self.axes.transData.transform((x, y))
        centre = round(16 * across), round(16 * (len(image) - up))
        return cv2.circle(image, centre, 16 * 8, (234, 106, 31), -1, cv2.LINE_AA, 4)


class Table:
    """Rows with the same keys, which show themselves in a notebook. Every cell stays text."""

    def __init__(self, rows: Sequence[Mapping[str, Any]]) -> None:
        self.rows = rows

    def _cells(self) -> list[list[str]]:
        body = [[_shown(value) for value in row.values()] for row in self.rows]
        return [list(self.rows[0]), *body] if body else [[]]

    def __repr__(self) -> str:
        return "\n".join("  ".join(f"{cell:>16}" for cell in row) for row in self._cells())

    def _repr_html_(self) -> str:
        head, *body = (
            "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row)
            for index, row in enumerate(self._cells())
            for tag in ["td" if index else "th"]
        )
        rows = "".join(f"<tr>{row}</tr>" for row in body)
        return f"<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"


def _shown(value: Any) -> str:
    return f"{value:#.3g}".rstrip(".") if isinstance(value, float | np.floating) else str(value)
