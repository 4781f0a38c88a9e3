"""Notebook 04: the costs, and min-sum belief propagation on three nodes and on a face."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

import facetex as ft
from facetex.inference.belief import energy
from facetex.inference.costs import observation_costs
from facetex.inference.normalisation import Normalisation, normalise
from facetex.inference.selection import FULL_TABLES, pairwise_costs, select_patches, unary_costs
from facetex.widgets import Chart, Click, Figure, Panel, Picture, controls, paint
from facetex.widgets.lessons.database import example_name, patch_images
from facetex.widgets.lessons.trial import Trial, trial_panel
from facetex.widgets.pictures import BACKDROP, INK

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

    def unary(self, costs: Callable) -> np.ndarray:
        """The ``costs``, and what the package adds so that unseen patches avoid hair. ``(M, K)``"""
        whole = unary_costs([self.trial.view.observation], self.trial.others)[0]
        colours, degraded, _, counts = self.trial.evidence
        prior = whole - observation_costs(colours, degraded, counts, self.normalisation)
        return costs(*self.pixels) + prior[:, :FULL_TABLES]

    def tables(self, alpha: float = 1) -> np.ndarray:
        """The package's compatibilities times α, ``(E, K, K)``."""
        others, first = self.trial.others, None
        if len(others) > FULL_TABLES:
            first = np.tile(np.arange(FULL_TABLES), (len(others.patches.centres), 1))
        return pairwise_costs(others, [self.normalisation], alpha, shortlist=first)[1]

    def overlap(self, edge: int) -> np.ndarray:
        """Every example's colours on the vertices that two patches share, ``(V, 3, K)``."""
        colours = self.normalisation.apply(self.stored_overlap(edge))
        return colours[..., :FULL_TABLES] / self.normalisation.deviation[:, None]

    def stored_overlap(self, edge: int) -> np.ndarray:
        """The same, as they are stored."""
        examples, shared = self.trial.others.examples, self.trial.others.patches.overlaps[[edge]]
        return examples.project(_picking(shared.indices, len(examples.stored)))

    @cached_property
    def surface(self) -> tuple[np.ndarray, np.ndarray]:
        """At each pixel of the close-up, the patch (-1 off the head) and the light on the shape."""
        fit, frame = self.trial.truth.fit, self.trial.frame
        raster, owner = fit.raster(self.trial.mask.shape), self.trial.others.patches.owner
        corner = raster.triangles[raster.triangle, raster.weights.argmax(axis=2)]
        light = raster.paint(paint.shaded(fit.normals, np.ones(3)))
        return np.where(raster.mask, owner[corner], -1)[frame], light[frame]

    def face(self, labels: np.ndarray, title: str, blend: Any = None) -> Picture:
        """The face that one example for each patch makes."""
        others, colours = self.trial.others, self.normalisation
        blend = others.layout.averaging if blend is None else blend
        affine = colours.gain.T[labels], colours.offset.T[labels]
        texture = others.examples.mosaic(blend, labels, *affine)
        return self.trial.picture(self.trial.wearing(texture.clip(0, 1)), title)

    def sources(self, labels: np.ndarray, title: str = "Sources") -> Picture:
        """One colour for each example."""
        owners, light = self.surface
        image = paint.tinted(paint.palette(labels)[owners] * light, owners < 0, BACKDROP, 1)
        return Picture(image, title, f"{len(np.unique(labels))} used, a colour each")


def greedy_panel(database: ft.Database, costs: Callable, subject: Any, factor: float) -> Panel:
    """The face on which each patch takes the example that ``costs`` makes cheapest."""
    panel = _problem_panel(database, subject, factor)

    @panel.stage
    def labels(problem: Problem) -> np.ndarray:
        """Comparing the examples with the pixels."""
        return problem.unary(costs).argmin(axis=1)

    panel.tile(lambda problem, labels: problem.sources(labels), "sources")
    panel.tile(lambda problem, labels: problem.face(labels, "The greedy choice"), "face")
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
            axes.plot(*places[ends].T, c=paint.GREY, lw=1 + 2 * alpha, zorder=0)
        inks = np.array([paint.BLUE, paint.ORANGE])[beliefs.argmin(axis=1)]
        axes.scatter(*places.T, s=1100, c=inks)
        centred = {"ha": "center", "va": "center"}
        for name, (x, y), costs, belief in zip("ABC", places, unary, beliefs, strict=True):
            text = "costs {:g}, {:g}\nbeliefs {:.3g}, {:.3g}".format(*costs, *belief.round(2))
            axes.text(x, y, name, c="white", size=14, weight="bold", **centred)
            axes.text(x, y + (0.36 if y else -0.38), text, c=INK, size=9, **centred)
        axes.set(xlim=(-0.6, 2.6), ylim=(-0.62, 1.25))
        axes.set_axis_off()
        return Picture(chart.image, "The graph", "blue: label 0; orange: label 1")

    @panel.tile
    def labellings(edges: np.ndarray, pairwise: np.ndarray, beliefs: np.ndarray) -> Picture:
        chart, found = Chart("Labels of A, B, C", "Energy", (400, 240)), tuple(beliefs.argmin(1))
        energies = {one: energy(unary, edges, pairwise, one) for one in product((0, 1), repeat=3)}
        inks = [paint.BLUE if labels == found else "#cbd2d9" for labels in energies]
        chart.axes.bar(["".join(map(str, one)) for one in energies], energies.values(), color=inks)
        note = f"least {min(energies.values()):g}; the beliefs choose {energies[found]:g}"
        return Picture(chart.image, "Every labelling, by brute force", note)

    return panel


def iterations_panel(
    database: ft.Database,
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
    panel = _problem_panel(database, subject, factor, rows=2, **more)
    edges = database.patches.edges
    panel.stage(lambda problem: problem.unary(costs), "unary")
    panel.stage(lambda problem, alpha: problem.tables(alpha), "pairwise")

    @panel.tile
    def first(problem: Problem, unary: np.ndarray, pairwise: np.ndarray) -> Picture:
        """Passing the first messages."""
        *_, beliefs = propagate(unary, edges, pairwise, 1)
        return problem.sources(beliefs.argmin(axis=1), "After one iteration")

    @panel.stage
    def history(unary: np.ndarray, pairwise: np.ndarray) -> list[np.ndarray]:
        """Passing messages."""
        return list(propagate(unary, edges, pairwise, iterations))

    @panel.stage
    def energies(unary: np.ndarray, pairwise: np.ndarray, history: list) -> list[float]:
        return [energy(unary, edges, pairwise, one.argmin(axis=1)) for one in history]

    @panel.stage
    def patch(problem: Problem, click: list[int]) -> int:
        if not click:
            return database.patches.owner[database.model.eyes[0]]
        y, x = np.nonzero(problem.surface[0] >= 0)
        return problem.surface[0][y, x][np.hypot(x - click[0], y - click[1]).argmin()]

    panel.stage(lambda history, iteration: history[iteration], "beliefs")
    panel.stage(lambda problem, beliefs: problem.face(beliefs.argmin(axis=1), ""), "drawn")
    panel.tile(lambda problem, beliefs: problem.sources(beliefs.argmin(axis=1)), "sources")

    @panel.tile_on("click")
    def face(drawn: Picture, problem: Problem, patch: int) -> Picture:
        marked = paint.tinted(drawn.image / 255, problem.surface[0] == patch, paint.GOLD, 0.3)
        return Picture(marked, "Click a patch", drawn.note)

    @panel.stage
    def chart(energies: list[float]) -> Chart:
        curve = Chart("Iteration", "Energy, in thousands", (200, 233))
        return curve.plot(range(len(energies)), np.divide(energies, 1000), ".-")

    @panel.tile
    def progress(history: list, beliefs: np.ndarray, chart: Chart, iteration: int) -> Picture:
        changed = history[max(iteration - 1, 0)].argmin(axis=1) != beliefs.argmin(axis=1)
        return Picture(chart.marked(iteration), "Energy", f"{changed.sum()} patches changed")

    @panel.tile
    def ranking(others: Any, problem: Problem, unary: Any, beliefs: Any, patch: int) -> Picture:
        rows, colours = (unary[patch], beliefs[patch]), problem.normalisation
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
        return Picture(sheet, title, "above: best by its pixels; below: by its beliefs", 2)

    @panel.stage
    def metrics(history: list, energies: list[float]) -> dict[str, Any]:
        used = len(np.unique(history[-1].argmin(axis=1)))
        return {"energy": energies[-1], "greedy_energy": energies[0], "examples_used": used}

    return panel


def alpha_panel(
    database: ft.Database, subject: Any, factor: float, alpha: float, symmetry: float
) -> Panel:
    """The package's solver at any α."""
    panel = _problem_panel(
        database,
        subject,
        factor,
        alpha=controls.alpha_slider(alpha),
        symmetry=controls.steps("Symmetry", symmetry, (0, 0.01, 0.1, 1, 10), high=1e6),
        average=controls.switch("Average in overlaps", True),
    )
    patches = database.patches
    cells = database.model.mesh.upsampling @ _picking(patches.owner, len(patches.centres))

    @panel.stage
    def labels(trial: Trial, alpha: float, symmetry: float) -> np.ndarray:
        """Passing messages."""
        seen = [trial.view.observation]
        return select_patches(seen, trial.others, alpha=alpha, symmetry=symmetry).labels()

    panel.tile(lambda problem, labels: problem.sources(labels), "sources")

    @panel.tile
    def face(problem: Problem, labels: np.ndarray, average: bool) -> Picture:
        return problem.face(labels, "The paper method", None if average else cells)

    return panel


def _picking(indices: np.ndarray, count: int) -> sparse.csr_array:
    return sparse.eye_array(count, format="csr", dtype="f4")[indices]


def _problem_panel(database: ft.Database, subject: Any, factor: float, **more: Any) -> Panel:
    panel = trial_panel(database, subject, factor, **more)
    panel.stage(Problem, "problem")
    panel.tile(lambda trial: trial.given(), "given")
    return panel
