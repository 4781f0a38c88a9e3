"""Notebook 04: the costs, and min-sum belief propagation on three nodes and on a face."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from facetex.database.database import Database
from facetex.inference.belief import energy
from facetex.inference.costs import observation_costs
from facetex.inference.normalisation import Normalisation, normalise
from facetex.inference.selection import (
    FULL_TABLES,
    Selection,
    pairwise_costs,
    select_patches,
    unary_costs,
)
from facetex.widgets import Chart, Click, Figure, Panel, Picture, controls, paint
from facetex.widgets.lessons.database import example_name, patch_images
from facetex.widgets.lessons.trial import Trial, trial_panel
from facetex.widgets.paint import BLUE, GOLD, GREY, ORANGE
from facetex.widgets.pictures import BACKDROP, INK, colour

SHOWN, THUMBNAIL = 4, 92


@dataclass(frozen=True, eq=False)
class Problem:
    """A trial as the solver has it: every example in the photo's colours, in units of its σ."""

    trial: Trial

    @cached_property
    def normalisation(self) -> Normalisation:
        """The gains and offsets of notebook 05."""
        return normalise(*self.trial.evidence[:3])

    @cached_property
    def pixels(self) -> tuple[np.ndarray, np.ndarray, sparse.csr_array]:
        """The colours ``(n, 3)``, degraded examples ``(n, 3, K)`` and counts ``(M, n)``."""
        (colours, degraded, _, counts), unit = self.trial.evidence, self.normalisation.deviation
        degraded = self.normalisation.apply(degraded)[..., :FULL_TABLES]
        return colours / unit, degraded / unit[:, None], counts

    @cached_property
    def prior(self) -> np.ndarray:
        """What the package adds to eq. 11, so that a patch which no pixel shows avoids hair."""
        count = self.pixels[1].shape[2]
        whole = unary_costs([self.trial.view.observation], self.trial.others)[0][:, :count]
        colours, degraded, _, counts = self.trial.evidence
        return whole - observation_costs(colours, degraded, counts, self.normalisation)[:, :count]

    @cached_property
    def tables(self) -> np.ndarray:
        """The package's compatibilities, ``(E, K, K)``."""
        others, first = self.trial.others, None
        if len(others) > FULL_TABLES:
            first = np.tile(np.arange(FULL_TABLES), (len(others.patches.centres), 1))
        return pairwise_costs(others, [self.normalisation], shortlist=first)[1]

    def overlap(self, edge: int) -> np.ndarray:
        """Every example's colours on the vertices that two patches share, ``(V, 3, K)``."""
        colours = self.normalisation.apply(self.stored_overlap(edge))
        return colours[..., :FULL_TABLES] / self.normalisation.deviation[:, None]

    def stored_overlap(self, edge: int) -> np.ndarray:
        """The same, as they are stored."""
        others = self.trial.others
        rows = sparse.eye_array(others.model.mesh.sample_count, format="csr", dtype="f4")
        return others.examples.project(rows[others.patches.overlaps[[edge]].indices])

    @cached_property
    def owners(self) -> np.ndarray:
        """The patch at each pixel of the close-up; -1 off the head."""
        raster, owner = self.trial.raster, self.trial.others.patches.owner
        corner = raster.triangles[raster.triangle, raster.weights.argmax(axis=2)]
        return np.where(raster.mask, owner[corner], -1)[self.trial.frame]

    def face(self, labels: np.ndarray, title: str, blend: Any = None) -> Picture:
        """The face that one example for each patch makes."""
        others, colours = self.trial.others, self.normalisation
        blend = others.layout.averaging if blend is None else blend
        texture = others.examples.mosaic(
            blend, labels, colours.gain.T[labels], colours.offset.T[labels]
        )
        return self.trial.picture(self.trial.wearing(texture.clip(0, 1)), title)

    def sources(self, labels: np.ndarray) -> Picture:
        """One colour for each example."""
        light = self.trial.raster.paint(paint.shaded(self.trial.truth.fit.normals, np.ones(3)))
        image = paint.palette(labels)[self.owners] * light[self.trial.frame]
        image[self.owners < 0] = colour(BACKDROP)
        return Picture(image, "Sources", f"{len(np.unique(labels))} used, a colour each")


def greedy_panel(database: Database, costs: Callable, subject: Any, factor: float) -> Panel:
    """The face on which each patch takes the example that ``costs`` makes cheapest."""
    panel = _problem_panel(database, subject, factor)

    @panel.tile
    def greedy(trial: Trial, problem: Problem) -> list[Picture]:
        labels = (costs(*problem.pixels) + problem.prior).argmin(axis=1)
        chosen = [problem.face(labels, "The greedy choice"), problem.sources(labels)]
        return [trial.truth_picture(), trial.input_picture(), *chosen]

    return panel


def small_graph_panel(propagate: Callable, unary: Any) -> Panel:
    """Three nodes with two labels: the beliefs, beside the energy of all eight labellings."""
    alpha, loop = controls.slider("α", 1.0, 0, 3, 0.25), controls.switch("Join A and C", False)
    panel = Panel(columns=2, alpha=alpha, loop=loop)
    panel.stage(lambda loop: np.array([(0, 1), (1, 2), (0, 2)][: 2 + loop]), "edges")
    panel.stage(lambda edges, alpha: np.array([alpha * (1 - np.eye(2))] * len(edges)), "pairwise")
    panel.stage(lambda edges, pairwise: [*propagate(unary, edges, pairwise)][-1], "beliefs")

    @panel.tile
    def graph(edges: np.ndarray, beliefs: np.ndarray, alpha: float) -> Picture:
        axes = (chart := Chart(size=(400, 240), margins=(0, 0))).axes
        places = np.array([(0.0, 0.0), (1, 0.7), (2, 0)])
        for ends in edges:
            axes.plot(*places[ends].T, c=GREY, lw=1 + 2 * alpha, zorder=0)
        axes.scatter(*places.T, s=1100, c=[(BLUE, ORANGE)[one.argmin()] for one in beliefs])
        for name, (x, y), costs, belief in zip("ABC", places, unary, beliefs, strict=True):
            text = "costs {:g}, {:g}\nbeliefs {:.3g}, {:.3g}".format(*costs, *belief.round(2))
            axes.text(x, y, name, c="white", size=14, weight="bold", ha="center", va="center")
            axes.text(x, y + (0.36 if y else -0.38), text, c=INK, size=9, ha="center", va="center")
        axes.set(xlim=(-0.6, 2.6), ylim=(-0.62, 1.25))
        axes.set_axis_off()
        return Picture(chart.image, "The graph", "blue: label 0; orange: label 1")

    @panel.tile
    def labellings(edges: np.ndarray, pairwise: np.ndarray, beliefs: np.ndarray) -> Picture:
        chart, found = Chart("Labels of A, B, C", "Energy", (400, 240)), tuple(beliefs.argmin(1))
        energies = {one: energy(unary, edges, pairwise, one) for one in product((0, 1), repeat=3)}
        inks = [BLUE if labels == found else "#cbd2d9" for labels in energies]
        chart.axes.bar(["".join(map(str, one)) for one in energies], energies.values(), color=inks)
        note = f"least {min(energies.values()):g}; the beliefs choose {energies[found]:g}"
        return Picture(chart.image, "Every labelling, by brute force", note)

    return panel


def iterations_panel(
    database: Database,
    costs: Callable,
    propagate: Callable,
    subject: Any,
    factor: float,
    alpha: float,
    iterations: int,
) -> Panel:
    """The face, the energy and a clicked patch's beliefs after each iteration of ``propagate``."""
    player = controls.Player("Iteration", iterations, 0, iterations, 700)
    more = {"alpha": controls.alpha_slider(alpha), "iteration": player, "click": Click()}
    panel = _problem_panel(database, subject, factor, columns=5, **more)

    @panel.stage
    def history(problem: Problem, alpha: float) -> list[tuple[np.ndarray, float]]:
        """Passing messages."""
        unary = costs(*problem.pixels) + problem.prior
        graph = unary, database.patches.edges, np.float32(alpha) * problem.tables
        return [(one, energy(*graph, one.argmin(axis=1))) for one in propagate(*graph, iterations)]

    panel.stage(lambda history, iteration: history[iteration][0], "beliefs")
    panel.stage(lambda problem, beliefs: problem.face(beliefs.argmin(axis=1), ""), "drawn")

    @panel.stage
    def patch(problem: Problem, click: list[int]) -> int:
        if not click:
            return database.patches.owner[database.model.eyes[0]]
        y, x = np.nonzero(problem.owners >= 0)
        return problem.owners[y, x][np.hypot(x - click[0], y - click[1]).argmin()]

    @panel.tile_on("click")
    def face(drawn: Picture, problem: Problem, patch: int) -> Picture:
        marked = paint.tinted(drawn.image / 255, problem.owners == patch, GOLD, 0.3)
        return Picture(marked, "Click a patch", drawn.note)

    panel.tile(lambda problem, beliefs: problem.sources(beliefs.argmin(axis=1)), "sources")

    @panel.stage
    def chart(history: list) -> Chart:
        curve = Chart("Iteration", "Energy, in thousands", (220, 256))
        curve.axes.plot([total / 1000 for _, total in history], ".-", c=BLUE)
        curve.axes.set_ylim(0)
        return curve

    @panel.tile
    def progress(history: list, chart: Chart, iteration: int) -> Picture:
        (before, _), (now, total) = history[max(iteration - 1, 0)], history[iteration]
        changed = (before.argmin(axis=1) != now.argmin(axis=1)).sum()
        return Picture(
            chart.marked(iteration, total / 1000), "Energy", f"{changed} patches changed"
        )

    @panel.tile
    def ranking(others: Database, problem: Problem, history: Any, beliefs: Any, patch: int) -> Any:
        rows, colours = (history[0][0][patch], beliefs[patch]), problem.normalisation
        labels = np.concatenate([np.argsort(row, kind="stable")[:SHOWN] for row in rows])
        gain, offset = (part.T[labels, None, None] for part in (colours.gain, colours.offset))
        plain = patch_images(others, patch, THUMBNAIL, labels)
        images = np.where((plain == 1).all(axis=3, keepdims=True), 1, plain * gain + offset)
        excess = np.concatenate([np.sort(row)[:SHOWN] - row.min() for row in rows])
        pictures = [
            Picture(one, example_name(others, label), f"+{cost:,.0f}")
            for one, label, cost in zip(images, labels, excess, strict=True)
        ]
        title = f"Patch {patch} is taken from {example_name(others, rows[1].argmin())}"
        sheet = Figure(pictures, columns=SHOWN, size=THUMBNAIL).image
        return Picture(sheet, title, "above: best by its own pixels; below: by its beliefs", 2)

    @panel.stage
    def metrics(history: list) -> dict[str, Any]:
        (_, greedy), (beliefs, total) = history[0], history[-1]
        used = len(np.unique(beliefs.argmin(axis=1)))
        return {"energy": total, "greedy_energy": greedy, "examples_used": used}

    return panel


def alpha_panel(
    database: Database, subject: Any, factor: float, alpha: float, symmetry: float
) -> Panel:
    """The package's solver at any α."""
    panel = _problem_panel(
        database,
        subject,
        factor,
        columns=3,
        alpha=controls.alpha_slider(alpha),
        symmetry=controls.steps("Symmetry", symmetry, (0, 0.01, 0.1, 1, 10), high=1e6),
        average=controls.switch("Average in overlaps", True),
    )

    @panel.stage
    def selection(trial: Trial, alpha: float, symmetry: float) -> Selection:
        """Passing messages."""
        return select_patches(
            [trial.view.observation], trial.others, alpha=alpha, symmetry=symmetry
        )

    @panel.tile
    def pictures(problem: Problem, selection: Selection, average: bool) -> list[Picture]:
        labels, cells = selection.labels(), sparse.eye_array(len(selection.unary), format="csr")
        blend = None if average else database.model.mesh.upsampling @ cells[database.patches.owner]
        face = problem.face(labels, "The paper method", blend)
        return [problem.trial.truth_picture(), face, problem.sources(labels)]

    return panel


def _problem_panel(database: Database, subject: Any, factor: float, **more: Any) -> Panel:
    panel = trial_panel(database, subject, factor, **more)
    panel.stage(Problem, "problem")
    return panel
