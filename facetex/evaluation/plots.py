"""An experiment's rows as a picture."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from facetex.evaluation import tables
from facetex.evaluation.experiments import Plan
from facetex.evaluation.measure import Row
from facetex.evaluation.tables import grouped, mean, method_name, where

Panels = Callable[..., Sequence[Any]]
ERROR = "RMS error, %"


def plot(experiment: str, rows: Sequence[Row], plan: Plan) -> np.ndarray:
    """The experiment's chart as 8-bit RGB."""
    figure = Figure(dpi=100, layout="constrained")

    def panels(count: int, columns: int | None = None) -> Sequence[Any]:
        columns = columns or (2 if count == 4 else min(count, 3))
        lines = -(-count // columns)
        figure.set_size_inches(3.6 * columns + 2.6, 3.4 * lines)
        return [figure.add_subplot(lines, columns, index + 1) for index in range(count)]

    if experiment == "sweeps":
        _sweeps(rows, plan, panels)
    elif experiment in ("table1", "oracle", "blind", "everyday", "confidence"):
        clean = tables.plainly_shrunk(rows) or where(rows, noise=0)
        _by_size(clean, panels, experiment)
    else:
        _bars(_numeric(experiment, rows, plan), panels)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    handles, labels = figure.axes[0].get_legend_handles_labels()
    if handles:
        figure.legend(handles, map(_literal, labels), loc="outside right upper", fontsize=8)
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.array(canvas.buffer_rgba())[..., :3]


def _by_size(rows: Sequence[Row], panels: Panels, experiment: str) -> None:
    measures = {"table1": {"rms": ERROR}, "confidence": {"coverage": "Within the 90% interval, %"}}
    shown = measures.get(experiment, {"rms": ERROR, "sharpness": "Sharpness"})
    parts = grouped(rows, (lambda row: row["lighting"]) if experiment == "table1" else tables.pose)
    widths = sorted({row["width"] for row in rows if row["factor"] > 1})
    cells = [(measure, part) for measure in shown for part in parts]
    for axes, (measure, part) in zip(panels(len(cells)), cells, strict=True):
        for name, some in grouped(parts[part], method_name).items():
            values = [mean(where(some, width=width) or some, measure) for width in widths]
            axes.plot(widths, values, "--" if some[0]["fit"] is None else "o-", label=f" {name}")
        axes.set(xscale="log", xlabel="Face width, px", ylabel=shown[measure])
        axes.set_title(_literal(part))
        axes.set_xticks(widths, map(str, widths))
        axes.minorticks_off()
        axes.invert_xaxis()
        if measure == "coverage":
            axes.axhspan(85, 95, color="0.92", zorder=0)


def _sweeps(rows: Sequence[Row], plan: Plan, panels: Panels) -> None:
    curves = tables.sweep_curves(rows, plan)
    for axes, (parameter, curve) in zip(panels(len(curves)), curves.items(), strict=True):
        axes.plot(list(curve), [mean(some, "rms") for some in curve.values()], "o-")
        axes.set(
            xscale="linear" if parameter == "overlap" else "log", xlabel=parameter, ylabel=ERROR
        )
        axes.set_xticks(list(curve), [f"{value:g}" for value in curve])
        axes.minorticks_off()


def _numeric(experiment: str, rows: Sequence[Row], plan: Plan) -> dict[str, dict[str, float]]:
    """For each numeric column of the experiment's first table, its value on each line."""
    lines = tables.TABLES[experiment](rows, plan)[0].lines
    if experiment == "noise":
        named = grouped(rows, method_name).items()
        lines = [{"": name, ERROR: mean(some, "rms")} for name, some in named]
    columns: dict[str, dict[str, float]] = {}
    for line in lines:
        words = [v for key, v in line.items() if key not in ("Failed", "People")]
        name = ", ".join(str(v) for v in words if isinstance(v, str | int))
        for key, value in line.items():
            if isinstance(value, float):
                columns.setdefault(key, {})[name] = value
    return dict(list(columns.items())[:4])


def _bars(columns: dict[str, dict[str, float]], panels: Panels) -> None:
    side_by_side = panels(len(columns), len(columns))
    for index, (axes, (title, bars)) in enumerate(zip(side_by_side, columns.items(), strict=True)):
        axes.bar_label(
            axes.barh(range(len(bars)), list(bars.values())), fmt="%.2f", size=8, padding=2
        )
        axes.set_yticks(range(len(bars)), [_literal(name) * (not index) for name in bars], size=8)
        axes.set(xlabel=title, xmargin=0.15)
        axes.invert_yaxis()
        axes.figure.set_figheight(max(2.4, 0.22 * len(bars) + 1))


def _literal(text: str) -> str:
    return text.replace("$", r"\$")
