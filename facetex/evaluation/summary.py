"""The outcome of an evaluation, and the files that it leaves."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facetex.evaluation.experiments import EXPERIMENTS
from facetex.evaluation.protocol import Plan
from facetex.evaluation.tables import Row, Table, plain_text
from facetex.io.files import write_csv, write_file
from facetex.io.images import write_image

_LEGEND = (
    "Sizes are the face's width in the input. A title or label ends with its number of faces, each "
    "left out of the database. Beside a gain stand RMS error in percent / PSNR / SSIM / sharpness."
)


@dataclass(frozen=True)
class Evaluation:
    """``rows`` has each experiment's single cases; ``skipped`` says why the others did not run."""

    plan: Plan
    rows: Mapping[str, list[Row]]
    skipped: Mapping[str, str]

    def __repr__(self) -> str:
        return f"Evaluation({self.plan.database.name!r}: {', '.join(self.rows)})"

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def tables(self, experiment: str) -> list[Table]:
        """An experiment's means."""
        return list(EXPERIMENTS[experiment].tables(self.rows[experiment]))

    @property
    def targets(self) -> list[Row]:
        """Each target that these experiments bear on, with its measure."""
        return [row for name in self.rows for table in self.tables(name) for row in table.targets]

    def markdown(self) -> str:
        """Every table."""
        met, name = [row["Met"] == "yes" for row in self.targets], self.plan.database.name
        verdict = f"{sum(met)} of {len(met)} targets are met; **a figure in bold** misses its own."
        verdict += " They are set for london." * (name != "london")
        legend = _LEGEND + f" {verdict}" * bool(met)
        parts = [f"# Evaluation on {plain_text(name)}", legend]
        parts[-1] += " This is a short run, not for quoting." * self.plan.quick
        for name in self.rows:
            for table in self.tables(name):
                parts += [f"## `{name}` · {plain_text(table.title)}", table.markdown()]
        if self.skipped:
            parts += ["## Not run", "\n".join(f"- {k}: {v}" for k, v in self.skipped.items())]
        return "\n\n".join(parts) + "\n"

    def plot(self, experiment: str) -> np.ndarray:
        """An experiment's tables as bar charts, in 8-bit RGB."""
        from matplotlib import rc_context
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        tables = self.tables(experiment)
        with rc_context({"text.parse_math": False, "font.size": 8}):
            figure = Figure((10, 3.2 * len(tables)), dpi=100, layout="constrained")
            for axes, table in zip(
                figure.subplots(len(tables), squeeze=False).flat, tables, strict=True
            ):
                places = np.arange(len(table.columns)) * (len(table.lines) + 1)
                for offset, line in enumerate(table.lines):
                    heights = [line.values.get(column, np.nan) for column in table.columns]
                    axes.bar(places + offset, heights, 1, label=f" {line.label}")
                labels = [column.replace(" ", "\n", len(places) > 5) for column in table.columns]
                axes.set_xticks(places + (len(table.lines) - 1) / 2, labels)
                axes.set(title=table.title, ylabel=table.measure, axisbelow=True)
                axes.grid(axis="y", color="0.9")
                axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
            (canvas := FigureCanvasAgg(figure)).draw()
        return np.array(canvas.buffer_rgba())[..., :3]

    def save(self, folder: Path) -> None:
        """Write ``summary.md``, ``targets.csv``, and each experiment's CSV and chart."""
        for name, rows in self.rows.items():
            write_csv(folder / f"{name}.csv", map(_rounded, rows))
            write_image(folder / f"{name}.png", self.plot(name))
        write_csv(folder / "targets.csv", self.targets)
        write_file(folder / "summary.md", self.markdown().encode(errors="backslashreplace"))


def _rounded(row: Row) -> Row:
    return {key: round(v, 5) if isinstance(v, float) else v for key, v in row.items()}
