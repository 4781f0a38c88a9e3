"""What the default method is meant to reach, beside what was measured."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from facetex.evaluation.experiments import STUDIES, Plan, group_members
from facetex.evaluation.measure import Row, study_module
from facetex.evaluation.tables import (
    condition,
    damage,
    grouped,
    labelled_groups,
    number,
    plainly_shrunk,
    pose,
    size,
    where,
)

Measured = dict[str, float]
LEAST_GAINS: dict[str, dict[tuple[int, ...], float]] = {
    "frontal": {(96,): 0.8, (48,): 2.03, (24, 12): 3.3, (6,): 2.7},
    "three-quarter": {(48,): 1.5, (24, 12): 3},
}
"""On London in dB, by face width."""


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


def everyday(rows: Sequence[Row], _: Plan) -> Iterator[Row]:
    """Each source on its own."""
    ours = where(rows, method="default", fit="blind")
    for source, some in grouped(ours, lambda row: row["view"]).items():
        case, plain = f"Everyday, {source}", where(plainly_shrunk(some), width=(24, 12))
        usual, best = where(plain, detail=None), _by_width(where(plain, detail=0), "gain")
        losses = {width: best[width] - gain for width, gain in _by_width(usual, "gain").items()}
        worst = {width: min(row["gain"] for row in v) for width, v in grouped(usual, size).items()}
        ways = grouped(where(some, width=24, detail=None), damage)
        noisy = ways.pop("noise")
        yield target(f"{case}, detail 0", _GAIN, best, low=2)
        yield target(case, "dB below detail 0", losses, high=0.3)
        yield target(case, "The worst photo's gain, dB", worst, low=-0.2)
        if source == "congress":  # The others' photos are soft themselves.
            yield target(case, "Sharpness", _by_width(ways["bicubic"], "sharpness"), low=0.4)
        yield target(f"{case}, 24 px", _GAIN, {k: _mean(v, "gain") for k, v in ways.items()}, low=1)
        yield _honest(case, [*usual, *noisy])
    if each := labelled_groups(plainly_shrunk(ours)):
        yield _fair("Everyday, 12 px", each.pop("Everyone"), each, 0.5)


def blind(rows: Sequence[Row], _: Plan) -> Iterator[Row]:
    """Gains over bicubic, and the price and the effect of fine detail."""
    for name, some in grouped(where(rows, method="default", fit="blind"), pose).items():
        case, smooth, detailed = f"Blind, {name}", where(some, detail=0), where(some, detail=None)
        for widths, least in LEAST_GAINS[name].items():
            gains = _by_width(where(smooth, width=widths), "gain")
            yield target(f"{case}, detail 0", _GAIN, gains, low=least)
        best, gains = _by_width(smooth, "gain"), _by_width(detailed, "gain")
        yield target(case, "dB below detail 0", {w: best[w] - gains[w] for w in gains}, high=1)
        yield target(case, "Sharpness", _by_width(detailed, "sharpness"), low=0.5)


def noise(rows: Sequence[Row], _: Plan) -> Iterator[Row]:
    """The gain under noise and compression."""
    rows = where(rows, method="default", fit="blind")
    gains = {
        label: _mean(where(rows, detail=detail), "gain")
        for label, detail in (("default", None), ("detail 0", 0))
    }
    yield target("Blind, noise σ = 10, JPEG 60, 24 px", _GAIN, gains, low=3)


def holes(rows: Sequence[Row], _: Plan) -> Iterator[Row]:
    """Half the error of Telea's inpainting."""
    ratios = {
        hole: _mean(where(some, method="default"), "rms")
        / _mean(where(some, method="telea"), "rms")
        for hole, some in grouped(rows, lambda row: row["hole"]).items()
    }
    yield target("60×60 hole, blind", "RMS error over Telea's", ratios, high=0.5)


def groups(rows: Sequence[Row], _: Plan) -> Iterator[Row]:
    """No group is served much worse."""
    rows = where(rows, method="default")
    members = group_members([row["subject"] for row in rows])
    each = {group: where(rows, subject=tuple(names)) for group, names in members.items()}
    yield _fair("Groups, blind, 6 px", rows, each, 1)


def confidence(rows: Sequence[Row], _: Plan) -> Iterator[Row]:
    """The stated interval is honest."""
    yield _honest("Confidence, blind", rows)


def _fair(case: str, everyone: Sequence[Row], each: dict[str, list[Row]], limit: float) -> Row:
    gaps = {group: _mean(some, "gain") - _mean(everyone, "gain") for group, some in each.items()}
    return target(case, "A group's gain less everyone's, dB", gaps, low=-limit, high=limit)


def _honest(case: str, rows: Sequence[Row]) -> Row:
    stated = grouped((row for row in rows if "coverage" in row), condition)
    covered = {name: _mean(some, "coverage") for name, some in stated.items()}
    return target(case, "Within the 90% interval, %", covered, low=85, high=95)


_TARGETS = {f.__name__: f for f in (everyday, oracle, blind, noise, holes, groups, confidence)}
_GAIN = "Gain over bicubic, dB"


def _mean(rows: Sequence[Row], measure: str) -> float:
    return fmean(row[measure] for row in rows)


def _by_width(rows: Sequence[Row], measure: str) -> Measured:
    return {width: _mean(some, measure) for width, some in grouped(rows, size).items()}
