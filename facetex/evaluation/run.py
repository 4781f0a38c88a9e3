"""The evaluation's front door."""

import logging
import math
from collections.abc import Sequence
from pathlib import Path

from facetex.database.database import Database
from facetex.datasets.load import load_database
from facetex.errors import InputError, check_whole
from facetex.evaluation import everyday
from facetex.evaluation.experiments import EXPERIMENTS, ON_PHOTOS, OPEN
from facetex.evaluation.own import OWN, Methods, export_inputs, named_methods, score_method
from facetex.evaluation.protocol import TUNED_ALPHA, Case, Job, Plan, Scene, Unavailable
from facetex.evaluation.runner import run_jobs
from facetex.evaluation.summary import Evaluation
from facetex.io.files import PathLike, check_output

logger = logging.getLogger(__name__)

_NO_FACE = "no photo has a face to compare with"


def evaluate(
    experiments: str | Sequence[str] | None = None,
    database: Database | PathLike = "london",
    *,
    output: PathLike | None = None,
    photos: PathLike | None = None,
    quick: bool = False,
    subjects: int | None = None,
    method: Methods | None = None,
    export: bool = False,
    alpha: float = TUNED_ALPHA,
    jobs: int | None = None,
) -> Evaluation:
    """Measure the methods against ground truth, each subject left out of the database.

    Parameters
    ----------
    experiments : names from `EXPERIMENTS`, or "all". The default is all of them; or, with
        ``method`` or ``export``, those that take other methods; or, with ``photos``, "everyday".
    photos : a folder of sharp photos, or of sub-folders that are scored apart; see `ON_PHOTOS`.
    output : a folder for the summary, CSV files and charts. A stopped run resumes from it.
    quick : two subjects at two sizes.
    subjects : this many test subjects in every experiment. By default all, but fewer in the
        costly ones.
    method : your own, to be scored too: a function ``(image, scale) -> image``, a folder of its
        outputs on the exported inputs, a name in `ESTIMATORS`, or a list or dictionary of these.
    export : measure nothing, but write the degraded inputs into ``output/inputs``.
    alpha : the paper method's tuned α.
    jobs : worker processes; by default one a core, up to 8.

    Returns
    -------
    Evaluation
        Its ``rows``, ``targets``, ``markdown()`` and ``plot(name)``.
    """
    methods, folder = named_methods(method), None if output is None else Path(output)
    usual = ["everyday"] if photos else OPEN if methods or export else list(EXPERIMENTS)
    names, sharp = _chosen(experiments, usual), None if photos is None else Path(photos)
    if sharp and not {*names} & {*ON_PHOTOS}:
        raise InputError(f"photos are for {', '.join(ON_PHOTOS)}; name one, or none")
    if sharp:
        everyday.sources(sharp)
    for name, count in (("subjects", subjects), ("jobs", jobs)):
        if count is not None:
            check_whole(name, count, 1)
    if not (isinstance(alpha, int | float) and 0 < alpha < math.inf):
        raise InputError(f"alpha must be a positive number, not {alpha!r}")
    if folder:
        check_output(folder / "summary.md")
    elif export:
        raise InputError("export needs an output folder")

    examples, limit = load_database(database), subjects or (2 if quick else None)
    if len(examples.subjects) < 2:
        raise InputError("an evaluation leaves each subject out, so it needs at least two")
    plan = Plan(examples, quick, limit, float(alpha), sharp or everyday.default_folder())
    planned, skipped = _planned(names, plan)
    inputs = {name: _inputs(planned[name]) for name in OPEN if name in planned}
    scenes = [scene for some in inputs.values() for scene in some]
    if export and not scenes:
        raise InputError(f"only {', '.join(OPEN)} have inputs to export; choose one of those")
    if methods and not scenes:
        logger.warning("Your method is not scored: only %s take one", ", ".join(OPEN))
        methods = {}
    if export and folder:
        export_inputs(plan.database, scenes, folder / "inputs")
        return Evaluation(plan, {}, skipped)

    own = [score_method(plan.database, *each, scenes) for each in methods.items()]
    everything = (job for some in planned.values() for job in some)
    results = run_jobs(plan.database, everything, folder and folder / ".progress", jobs)
    for scored in own:
        results.update(scored.items())
    for name, some in inputs.items():
        planned[name] += [Case(scene, label, OWN) for label in methods for scene in some]
    rows = {name: [row for job in some for row in results[job]] for name, some in planned.items()}
    skipped |= {name: _NO_FACE for name, some in rows.items() if not some}
    result = Evaluation(plan, {name: some for name, some in rows.items() if some}, skipped)
    if folder:
        result.save(folder)
    logger.info("%s", result.markdown())
    return result


def _chosen(experiments: str | Sequence[str] | None, default: Sequence[str]) -> list[str]:
    names = [experiments] if isinstance(experiments, str) else list(experiments or default)
    names = list(EXPERIMENTS) if names == ["all"] else names
    if unknown := [name for name in names if name not in EXPERIMENTS]:
        raise InputError(f"no experiment {unknown[0]!r}; there are {', '.join(EXPERIMENTS)}")
    return names


def _planned(names: Sequence[str], plan: Plan) -> tuple[dict[str, list[Job]], dict[str, str]]:
    """Each experiment's jobs, or the reason why it cannot run."""
    planned, skipped = {}, {}
    for name in names:
        try:
            if not (jobs := list(dict.fromkeys(EXPERIMENTS[name].jobs(plan)))):
                raise Unavailable(_NO_FACE)
            planned[name] = jobs
        except Unavailable as reason:
            skipped[name] = str(reason)
    if not planned:
        raise InputError("; ".join(f"{name}: {reason}" for name, reason in skipped.items()))
    for name, why in skipped.items():
        logger.warning("Not run: %s (%s)", name, why)
    return planned, skipped


def _inputs(jobs: Sequence[Job]) -> list[Scene]:
    return [job.scene for job in jobs if isinstance(job, Case) and job.method == "bicubic"]
