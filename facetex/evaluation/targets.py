"""What the default method is meant to reach on London, beside what was measured."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from facetex.evaluation.experiments import STUDIES, Plan, group_members
from facetex.evaluation.measure import Row, study_module
from facetex.evaluation.tables import grouped, number, pose, where

Measured = dict[str, float]


def judged(experiment: str, rows: Sequence[Row], plan: Plan) -> Iterable[Row]:
    """The lines of the targets that an experiment bears on."""
    if experiment in STUDIES:
        return getattr(study_module(experiment), "targets", lambda _: ())(rows)
    return _TARGETS[experiment](rows, plan) if experiment in _TARGETS else ()


def target(
    case: str, measure: str, measured: Measured, low: float | None = None, high: float | None = None
) -> Row:
    """One line of the table. It is met if every one of the ``measured`` values is within bounds."""
    bounds = f"≥ {low:g}" if high is None else f"≤ {high:g}" if low is None else f"{low} to {high}"
    met = all((low is None or v >= low) and (high is None or v <= high) for v in measured.values())
    # A near miss gets another digit, or it would read as the bound itself.
    shown = {
        k: f"{v:.3f}" if float(number(v)) in (low, high) and not met else number(v)
        for k, v in measured.items()
    }
    return {
        "Case": case,
        "Measure": measure,
        "Target": bounds,
        "Measured": "; ".join(f"{label}: {value}" for label, value in shown.items()),
        "Met": "yes" if met else "no",
    }


def oracle(rows: Sequence[Row], plan: Plan) -> Iterator[Row]:
    """The tuned paper method's error at 12 px, and half its squared error for the default."""
    at_12 = where(rows, width=12, alpha=(plan.alpha, None))
    case = "Oracle fit, tuned paper method, 12 px"
    paper = _mean(where(at_12, method="paper"), "rms")
    rivals = {m: paper / _mean(where(at_12, method=m), "rms") for m in ("paper-basic", "bicubic")}
    yield target(case, "RMS error, %", {"normalised": paper}, high=5)
    yield target(case, "RMS error over another method's", rivals, high=1)
    rows = [row | {"square": row["rms"] ** 2} for row in where(rows, fit="oracle")]
    ours = _by_width(where(rows, method="default", detail=0), "square")
    theirs = _by_width(where(rows, method="paper", alpha=plan.alpha), "square")
    ratios = {width: ours[width] / theirs[width] for width in ours}
    measure = f"Squared error over the paper method's at α = {plan.alpha:g}"
    yield target("Oracle fit, detail 0", measure, ratios, high=0.5)


def blind(rows: Sequence[Row], _: Plan) -> Iterator[Row]:
    """Gains over bicubic, and the price and the effect of fine detail."""
    for name, some in grouped(where(rows, method="default", fit="blind"), pose).items():
        smooth, detailed = where(some, detail=0), where(some, detail=None)
        case = f"Blind, {name}, detail 0"
        yield target(case, _GAIN, _by_width(where(smooth, width=(24, 12)), "gain"), low=3)
        yield target(case, _GAIN, _by_width(where(smooth, width=48), "gain"), low=1.5)
        case, best, gains = f"Blind, {name}", _by_width(smooth, "gain"), _by_width(detailed, "gain")
        losses = {width: best[width] - gains[width] for width in gains}
        yield target(case, "dB below detail 0", losses, high=1)
        yield target(case, _GAIN, gains, low=0)
        yield target(case, "Sharpness", _by_width(detailed, "sharpness"), low=0.5)


def noise(rows: Sequence[Row], _: Plan) -> Iterator[Row]:
    """The gain under noise and compression."""
    rows = where(rows, method="default", fit="blind")
    gains = {
        label: _mean(where(rows, detail=detail), "gain")
        for label, detail in (("default", None), ("detail 0", 0))
    }
    yield target("Blind, noise σ = 10, JPEG 60, 24 px", _GAIN, gains, low=3)


def samples(rows: Sequence[Row], _: Plan) -> Iterator[Row]:
    """Photos from outside the database."""
    rows, case = where(rows, method="default", fit="blind"), "Sample photos, blind"
    sized = grouped(rows, lambda row: f"{row['width']} px")
    worst = {width: min(row["gain"] for row in some) for width, some in sized.items()}
    yield target(case, "The worst photo's gain, dB", worst, low=0)
    yield target(case, _GAIN, _by_width(where(rows, width=(24, 12)), "gain"), low=1.5)


def holes(rows: Sequence[Row], _: Plan) -> Iterator[Row]:
    """Half the error of Telea's inpainting."""
    ratios = {
        hole: _mean(where(some, method="default"), "rms")
        / _mean(where(some, method="telea"), "rms")
        for hole, some in grouped(rows, lambda row: row["hole"]).items()
    }
    yield target("60×60 hole, blind", "RMS error over Telea's", ratios, high=0.5)


def groups(rows: Sequence[Row], _: Plan) -> Iterator[Row]:
    """No group is served much worse, or shifted in colour."""
    rows, case = where(rows, method="default"), "Groups, blind, 24 px"
    members = group_members([row["subject"] for row in rows])
    each = {group: where(rows, subject=tuple(names)) for group, names in members.items()}
    gaps = {group: _mean(some, "gain") - _mean(rows, "gain") for group, some in each.items()}
    yield target(case, "Gain less the overall gain, dB", gaps, low=-1, high=1)
    yield target(case, "Skin ΔE", {group: _mean(v, "skin") for group, v in each.items()}, high=1)


def confidence(rows: Sequence[Row], _: Plan) -> Iterator[Row]:
    """The stated interval is honest."""
    for fit, some in grouped(rows, lambda row: row["fit"]).items():
        covered = _by_width([row for row in some if "coverage" in row], "coverage")
        yield target(f"Confidence, {fit}", "Within the 90% interval, %", covered, low=85, high=95)


_TARGETS = {f.__name__: f for f in (oracle, blind, noise, samples, holes, groups, confidence)}
_GAIN = "Gain over bicubic, dB"


def _mean(rows: Sequence[Row], measure: str) -> float:
    return fmean(row[measure] for row in rows)


def _by_width(rows: Sequence[Row], measure: str) -> Measured:
    sized = grouped(rows, lambda row: f"{row['width']} px")
    return {width: _mean(some, measure) for width, some in sized.items()}
