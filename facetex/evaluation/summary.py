"""The outcome of an evaluation, and the files that it leaves."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from facetex.evaluation.experiments import EXPERIMENTS, Plan
from facetex.evaluation.measure import Row
from facetex.evaluation.tables import TABLES, Table, plain_text
from facetex.evaluation.targets import judged
from facetex.io.files import atomic, write_csv
from facetex.io.images import write_image

TITLES = {
    "everyday": "Everyday photos",
    "table1": "The patch paper's Table 1",
    "oracle": "With a known fit",
    "blind": "From the small image alone",
    "noise": "Noise and compression",
    "holes": "Filling holes",
    "groups": "Self-reported groups",
    "confidence": "Confidence",
    "sweeps": "The patch paper's parameters",
    "views": "Several views",
    "frames": "Several frames, and video",
    "profiles": "Profiles",
    "completion": "Completion",
    "occlusion": "Covers and damage",
    "proportions": "Proportions of a filled face",
    "keypoints": "The keypoint paper",
}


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
        return TABLES[experiment](self.rows[experiment], self.plan)

    def plot(self, experiment: str) -> np.ndarray:
        """An experiment's chart, as an image."""
        from facetex.evaluation.plots import plot

        return plot(experiment, self.rows[experiment], self.plan)

    @property
    def targets(self) -> list[Row]:
        """Each target that these experiments bear on, with its measure."""
        lines = (line for name, rows in self.rows.items() for line in judged(name, rows, self.plan))
        return [line for line in lines if line["Measured"]]

    def markdown(self) -> str:
        """Every table, the targets first."""
        database, count = self.plan.database, len(self.plan.test)
        parts = [
            f"# Evaluation on {plain_text(database.name)}",
            "Sizes are the face's width in the input."
            + f" Up to {count} of {len(database.subjects)} subjects are tested, each left out."
            * ({*self.rows} != {"everyday"})
            + " This is a short run, not for quoting." * self.plan.quick,
        ]
        if targets := self.targets:
            met = sum(line["Met"] == "yes" for line in targets)
            title = f"{met} of {len(targets)} are met."
            title += " They are set for london." * (database.name != "london")
            parts += ["## Targets", Table(title, targets).markdown()]
        for name in self.rows:
            parts += [f"## {TITLES[name]} (`{name}`)", EXPERIMENTS[name].__doc__ or ""]
            parts += [table.markdown() for table in self.tables(name)]
        if self.skipped:
            parts += ["## Not run", "\n".join(f"- {k}: {v}" for k, v in self.skipped.items())]
        return "\n\n".join(parts) + "\n"

    def save(self, folder: Path) -> None:
        """Write ``summary.md``, ``targets.csv``, and each experiment's CSV and chart."""
        for name, rows in self.rows.items():
            write_csv(folder / f"{name}.csv", map(_rounded, rows))
            write_image(folder / f"{name}.png", self.plot(name))
        write_csv(folder / "targets.csv", self.targets)
        with atomic(folder / "summary.md") as temporary:
            temporary.write_text(self.markdown(), encoding="utf-8", errors="backslashreplace")


def _rounded(row: Row) -> Row:
    return {key: round(v, 5) if isinstance(v, float) else v for key, v in row.items()}
