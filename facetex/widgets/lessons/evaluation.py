"""Notebook 10: the charts of a whole evaluation."""

from facetex.evaluation.summary import Evaluation
from facetex.evaluation.tables import grouped, mean, method_name
from facetex.widgets import Panel, Picture, controls


def charts_panel(result: Evaluation) -> Panel:
    """The chart of each experiment in a result."""
    charts = {name: result.plot(name) for name in result.rows}
    first = "oracle" if "oracle" in charts else next(iter(charts))
    panel = Panel(columns=1, size=900, experiment=controls.choice("Experiment", first, [*charts]))
    panel.tile(lambda experiment: Picture(charts[experiment]), "chart")
    panel.stage(lambda: mean_errors(result), "metrics")
    return panel


def mean_errors(result: Evaluation) -> dict[str, float | None]:
    """The mean RMS error of each method at each size, by a flat name."""
    return {
        f"{name}: {method}, {width} px": mean(some, "rms")
        for name in ("table1", "oracle", "blind")
        for (method, width), some in grouped(
            result.rows.get(name, []), lambda row: (method_name(row), row["width"])
        ).items()
    }
