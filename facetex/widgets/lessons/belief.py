"""Notebook 04: min-sum belief propagation on three nodes, then on a face (section 4.4)."""

from dataclasses import dataclass
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
from scipy import sparse

from facetex.database.database import Database
from facetex.inference.belief import energy, min_sum
from facetex.inference.selection import Selection, select_patches
from facetex.widgets import controls, paint
from facetex.widgets.canvas import Click
from facetex.widgets.charts import Chart
from facetex.widgets.lessons.database import example_name, patch_images
from facetex.widgets.lessons.trial import Trial, trial_panel
from facetex.widgets.paint import BLUE, GOLD, GREY, ORANGE
from facetex.widgets.panel import Panel
from facetex.widgets.pictures import BACKDROP, INK, Figure, Picture, colour

UNARY = ((0, 3), (2, 1), (0, 2))
SHOWN, THUMBNAIL = 6, 92


def small_graph_panel(unary: Any = UNARY, alpha: float = 1.0) -> Panel:
    """Three nodes with two labels: the beliefs, beside the energy of all eight labellings."""
    panel = Panel(
        columns=2,
        size=400,
        alpha=controls.slider("α", alpha, 0, 3, 0.25),
        loop=controls.switch("Join A and C", False),
    )
    panel.stage(lambda loop: [(0, 1), (1, 2), (0, 2)][: 2 + loop], "edges")
    panel.stage(lambda edges, alpha: [alpha * (1 - np.eye(2))] * len(edges), "pairwise")
    panel.stage(lambda edges, pairwise: min_sum(unary, edges, pairwise), "result")

    @panel.tile
    def graph(edges: list, result: Any, alpha: float) -> Picture:
        axes = (chart := Chart(size=(400, 240), margins=(0, 0))).axes
        places = np.array([(0.0, 0.0), (1, 0.7), (2, 0)])
        for ends in edges:
            axes.plot(*places[list(ends)].T, c=GREY, lw=1 + 2 * alpha, zorder=0)
        axes.scatter(*places.T, s=1100, c=[(BLUE, ORANGE)[label] for label in result.labels])
        for name, (x, y), costs, belief in zip("ABC", places, unary, result.beliefs, strict=True):
            text = "costs {:g}, {:g}\nbeliefs {:.3g}, {:.3g}".format(*costs, *belief)
            axes.text(x, y, name, c="white", size=14, weight="bold", ha="center", va="center")
            axes.text(x, y + (0.36 if y else -0.38), text, c=INK, size=9, ha="center", va="center")
        axes.set(xlim=(-0.6, 2.6), ylim=(-0.62, 1.25))
        axes.set_axis_off()
        return Picture(chart.image, "The graph", "blue: label 0; orange: label 1")

    @panel.tile
    def labellings(edges: list, pairwise: list, result: Any) -> Picture:
        chart = Chart("Labels of A, B, C", "Energy", (400, 240))
        every = list(product((0, 1), repeat=3))
        energies = [energy(unary, edges, pairwise, labels) for labels in every]
        inks = [BLUE if labels == tuple(result.labels) else "#cbd2d9" for labels in every]
        chart.axes.bar(["".join(map(str, labels)) for labels in every], energies, color=inks)
        note = f"least {min(energies):g}; min-sum {result.energy:g}; greedy {result.energies[0]:g}"
        return Picture(chart.image, "Every labelling, by brute force", note)

    return panel


@dataclass(frozen=True, eq=False)
class PatchMap:
    """Which patch each pixel of a trial's close-up shows."""

    trial: Trial

    @cached_property
    def owners(self) -> np.ndarray:
        """The patch at each pixel; -1 off the head."""
        raster, owner = self.trial.raster, self.trial.others.patches.owner
        corner = raster.triangles[raster.triangle, raster.weights.argmax(axis=2)]
        return np.where(raster.mask, owner[corner], -1)[self.trial.frame]

    @cached_property
    def _shading(self) -> np.ndarray:
        light = paint.shaded(self.trial.truth.fit.normals, np.ones(3, np.float32))
        return self.trial.raster.paint(light)[self.trial.frame]

    def sources(self, labels: np.ndarray, title: str = "Where each patch came from") -> Picture:
        """One colour for each example."""
        image = paint.palette(labels)[self.owners] * self._shading
        image[self.owners < 0] = colour(BACKDROP)
        count = len(np.unique(labels))
        return Picture(image, title, f"{count} example{'s' * (count > 1)}, a colour each")

    def at(self, click: list[int]) -> int:
        """The patch at a pixel or nearest to it; at first, an eye."""
        if not click:
            return int(self.trial.others.patches.owner[self.trial.others.model.eyes[0]])
        y, x = np.nonzero(self.owners >= 0)
        nearest = np.hypot(x - click[0], y - click[1]).argmin()
        return int(self.owners[y[nearest], x[nearest]])


def solve(trial: Trial, **options: Any) -> Selection:
    """The paper's normalised selection on a trial."""
    return select_patches([trial.view.observation], trial.others, **options)


def iterations_panel(
    database: Database,
    subject: str | int | None = None,
    factor: float = 16,
    alpha: float = 1.0,
    iterations: int = 10,
) -> Panel:
    """The face, its sources and the energy after each iteration."""
    player = controls.Player("Iteration", iterations, 0, iterations, 700)
    panel = _selection_panel(database, subject, factor, alpha, iterations, iteration=player)

    @panel.stage
    def energies(selection: Selection) -> np.ndarray:
        return selection.beliefs.energies / max(selection.beliefs.energies[0], 1e-30)

    @panel.stage
    def chart(energies: np.ndarray) -> Chart:
        curve = Chart("Iteration", "Energy over the greedy choice's")
        curve.axes.plot(energies, ".-", c=BLUE)
        curve.axes.set_ylim(0)
        return curve

    @panel.tile
    def face(trial: Trial, patches: PatchMap, selection: Selection, iteration: int) -> list:
        title = f"After iteration {iteration}" if iteration else "The greedy choice"
        image = trial.wearing(selection.texture(iteration=iteration))
        return [trial.picture(image, title), patches.sources(selection.labels(iteration))]

    @panel.tile
    def progress(selection: Selection, chart: Chart, energies: Any, iteration: int) -> Picture:
        changed = (selection.labels(iteration) != selection.labels(max(iteration - 1, 0))).sum()
        image = chart.marked(iteration, energies[iteration])
        return Picture(image, "Energy", f"{changed} patches changed in this iteration")

    @panel.stage
    def metrics(trial: Trial, selection: Selection) -> dict[str, Any]:
        return {
            "energy": selection.beliefs.energy,
            "greedy_energy": selection.beliefs.energies[0],
            "examples_used": len(np.unique(selection.labels())),
            "rms": trial.error(trial.wearing(selection.texture())),
        }

    return panel


def beliefs_panel(
    database: Database,
    subject: str | int | None = None,
    factor: float = 16,
    alpha: float = 1.0,
    iterations: int = 10,
) -> Panel:
    """Click a patch: its best examples by its own pixels alone, and after the messages."""
    panel = _selection_panel(database, subject, factor, alpha, iterations, click=Click())
    panel.stage(lambda trial, selection: trial.wearing(selection.texture())[trial.frame], "image")
    panel.stage(lambda patches, click: patches.at(click), "patch")

    @panel.tile_on("click")
    def face(image: np.ndarray, patches: PatchMap, selection: Selection, patch: int) -> Picture:
        source = example_name(selection.database, selection.labels()[patch])
        marked = paint.tinted(image, patches.owners == patch, GOLD, 0.4)
        return Picture(marked, f"Patch {patch} (click another)", f"taken from example {source}")

    @panel.tile
    def ranking(others: Database, selection: Selection, patch: int) -> Picture:
        candidates, colours = selection.candidates[patch], selection.normalisations[0]
        own, beliefs = selection.unary[patch, candidates], selection.beliefs.beliefs[patch]
        orders = [np.argsort(costs, kind="stable")[:SHOWN] for costs in (own, beliefs)]
        labels = candidates[np.concatenate(orders)]
        gain, offset = (part.T[labels, None, None] for part in (colours.gain, colours.offset))
        plain = patch_images(others, patch, THUMBNAIL, labels)
        images = np.where((plain == 1).all(axis=3, keepdims=True), 1, plain * gain + offset)
        costs = np.r_[own[orders[0]] - own.min(), beliefs[orders[1]]]
        pictures = [
            Picture(one, example_name(others, label), f"+{cost:,.0f}")
            for one, label, cost in zip(images, labels, costs, strict=True)
        ]
        note = "above: by its own pixels; below: by its beliefs. Costs are above the best."
        sheet = Figure(pictures, columns=SHOWN, size=THUMBNAIL).image
        return Picture(sheet, "The six best examples", note, span=2)

    return panel


def alpha_panel(
    database: Database,
    subject: str | int | None = None,
    factor: float = 16,
    alpha: float = 1.0,
    symmetry: float = 0.0,
) -> Panel:
    """The greedy choice beside belief propagation at any α."""
    panel = trial_panel(
        database,
        subject,
        factor,
        columns=4,
        size=232,
        alpha=controls.alpha_slider(alpha),
        symmetry=controls.steps("Symmetry", symmetry, (0, 0.01, 0.1, 1, 10), high=1e6),
        average=controls.switch("Average in overlaps", True),
    )
    panel.stage(PatchMap, "patches")
    panel.stage(lambda trial: solve(trial, alpha=0, iterations=0), "greedy")

    @panel.stage
    def blend(average: bool) -> sparse.csr_array | None:
        owner = database.patches.owner
        cells = sparse.eye_array(owner.max() + 1, format="csr", dtype="f4")[owner]
        return None if average else database.model.mesh.upsampling @ cells

    @panel.stage
    def selection(trial: Trial, alpha: float, symmetry: float) -> Selection:
        """Passing messages."""
        return solve(trial, alpha=alpha, symmetry=symmetry)

    def shown(title: str, patches: PatchMap, chosen: Selection, blend: Any) -> list[Picture]:
        image = patches.trial.wearing(chosen.texture(blend=blend))
        return [patches.trial.picture(image, title), patches.sources(chosen.labels(), "Sources")]

    for title, chosen in (("Greedy", "greedy"), ("Belief propagation", "selection")):
        panel.tile(partial(shown, title), f"{chosen}_pictures", ("patches", chosen, "blend"))
    return panel


def _selection_panel(
    database: Database,
    subject: str | int | None,
    factor: float,
    alpha: float,
    iterations: int,
    **more: Any,
) -> Panel:
    """A trial's panel with its ``selection``, and the map of its ``patches``."""
    panel = trial_panel(database, subject, factor, alpha=controls.alpha_slider(alpha), **more)
    panel.stage(PatchMap, "patches")

    @panel.stage
    def selection(trial: Trial, alpha: float) -> Selection:
        """Passing messages."""
        return solve(trial, alpha=alpha, iterations=iterations)

    return panel
