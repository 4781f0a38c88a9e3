"""From rows of single cases to tables of means."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import Any

from facetex.evaluation.experiments import STUDIES, SWEEPS, Plan, group_members
from facetex.evaluation.measure import Row
from facetex.evaluation.own import OWN

LIGHTINGS = ("ambient", "front", "left", "right", "top")
PUBLISHED_PCA = dict(zip(LIGHTINGS, (6.0, 16.9, 12.9, 13.7, 17.0), strict=True))
PUBLISHED = {
    ("oracle", 4): ((4.8, 4.0), (12.1, 9.9), (9.8, 8.4), (10.5, 8.6), (12.1, 10.0)),
    ("oracle", 8): ((5.1, 4.3), (12.5, 10.4), (10.2, 8.9), (10.9, 9.1), (12.5, 10.6)),
    ("oracle", 16): ((5.3, 4.7), (13.5, 11.7), (10.8, 10.0), (11.6, 10.1), (13.5, 12.0)),
    ("oracle", 32): ((5.9, 5.5), (15.5, 14.9), (12.6, 12.6), (13.7, 12.6), (16.0, 15.5)),
    ("mean shape", 4): ((5.9, 5.1), (13.1, 10.8), (9.8, 9.4), (11.6, 9.7), (13.2, 11.0)),
    ("mean shape", 8): ((6.2, 5.4), (13.5, 11.4), (11.2, 9.9), (12.0, 10.2), (13.6, 11.7)),
    ("mean shape", 16): ((6.5, 6.0), (14.7, 13.0), (12.1, 11.2), (12.8, 11.4), (14.8, 13.3)),
    ("mean shape", 32): ((7.2, 6.9), (16.9, 16.4), (14.0, 14.1), (14.8, 14.0), (17.3, 16.9)),
}
"""The patch paper's Table 1, measured on CMU PIE: basic and normalised, in each lighting."""
_METHODS = {"pca": "PCA fit to the sharp photo", "paper-basic": "Paper basic"}
_PARAMETERS = {"alpha": "α", "patches": "the number of patches", "overlap": "their overlap ρ"}
_SCENE = ("subject", "view", "lighting", "factor", "noise", "jpeg", "kernel")
_COVERED = "Percent of the face's values that lie within the stated 90% interval:"
_NOT_SHOWN = ("subject", "table")


@dataclass(frozen=True)
class Table:
    """A titled table; each line maps the columns' headings to text or numbers."""

    title: str
    lines: Sequence[Row]

    def markdown(self) -> str:
        """The title and the table. Whatever a cell holds stays text."""
        columns = list(dict.fromkeys(key for line in self.lines for key in line))
        body = [[_cell(line.get(column)) for column in columns] for line in self.lines]
        cells = [map(_cell, columns), ["---"] * len(columns), *body]
        return "\n".join([self.title, "", *(f"| {' | '.join(line)} |" for line in cells)])


def where(rows: Iterable[Row], **labels: Any) -> list[Row]:
    """The rows with these labels; a tuple allows any of its values."""
    allowed = {key: v if isinstance(v, tuple) else (v,) for key, v in labels.items()}
    return [row for row in rows if all(row.get(key) in v for key, v in allowed.items())]


def mean(rows: Iterable[Row], measure: str) -> float | None:
    """The mean over the rows that have this measure, if any has."""
    values = [row[measure] for row in rows if row.get(measure) is not None]
    return fmean(values) if values else None


def grouped(rows: Iterable[Row], key: Callable[[Row], Any]) -> dict[Any, list[Row]]:
    """The rows by a key, in order of first appearance."""
    groups: dict[Any, list[Row]] = {}
    for row in rows:
        groups.setdefault(key(row), []).append(row)
    return groups


def with_gains(rows: Sequence[Row]) -> list[Row]:
    """Add ``gain``: the PSNR less that of bicubic interpolation on the same input."""

    def scene(row: Row) -> tuple:
        return tuple(map(row.get, _SCENE))

    base = {scene(row): row["psnr"] for row in where(rows, method="bicubic", table=None, fit=None)}
    return [
        row | {"gain": row["psnr"] - base[scene(row)]} if scene(row) in base else row
        for row in rows
    ]


def method_name(row: Row) -> str:
    """A row's method and settings in words."""
    if row["fit"] == OWN:
        return f"{row['method']} (own)"
    parts = [_METHODS.get(row["method"], row["method"].capitalize())]
    parts += [] if row["alpha"] is None else [f"α = {row['alpha']:g}"]
    parts += [] if row["detail"] is None else [f"detail {row['detail']:g}"]
    return ", ".join(parts + ([row["fit"]] if row["fit"] else []))


def pose(row: Row) -> str:
    """The two three-quarter views count as one."""
    view: str = row["view"]
    return {"front": "frontal", "left": "three-quarter", "right": "three-quarter"}.get(view, view)


def damage(row: Row) -> str:
    """How a row's input was made, in a word."""
    return "noise" if row["noise"] else f"JPEG {row['jpeg']}" if row["jpeg"] else row["kernel"]


def plainly_shrunk(rows: Iterable[Row]) -> list[Row]:
    """The rows of everyday photos that were shrunk bicubically, and nothing more."""
    return [row for row in rows if damage(row) == "bicubic"]


def labelled_groups(rows: Sequence[Row]) -> dict[str, list[Row]]:
    """The default method's rows at 12 px for everyone with a label, and then for each label."""
    rows = [r for r in where(rows, method="default", detail=None, width=12) if r["groups"]]
    names = sorted({name for row in rows for name in row["groups"].split("; ")})
    each = {name: [row for row in rows if name in row["groups"].split("; ")] for name in names}
    return {"Everyone": rows} | each if rows else {}


def across(
    title: str, lines: dict[str, list[Row]], column: Callable[[Row], str], cell: Callable
) -> Table:
    """A line for each named set of rows, whose cells sum up the rows in each ``column``."""
    cells = {name: grouped(some, column).items() for name, some in lines.items()}
    return Table(title, [{"": name} | {k: cell(v) for k, v in cells[name]} for name in cells])


def size(row: Row) -> str:
    """The face's width in a row's input."""
    return f"{row['width']} px"


def everyday(rows: Sequence[Row], plan: Plan) -> list[Table]:
    """By size with the worst photo, by the way of shrinking, by group; and the interval."""

    def kinds(some: Iterable[Row]) -> dict[str, list[Row]]:
        ours = (row for row in some if row["fit"])
        return grouped(ours, lambda row: f"{row['view']}: {method_name(row)}")

    def worst(some: list[Row]) -> str:
        return "{gain:+.2f} ({subject})".format(**min(some, key=lambda row: row["gain"]))

    plain, usual = plainly_shrunk(rows), where(rows, width=24, detail=None)
    varied = tuple(row["subject"] for row in usual if row["noise"])
    usual = [row for row in where(usual, subject=varied) if row["method"] != "network"]
    covered = kinds(row for row in rows if "coverage" in row and row["kernel"] == "bicubic")
    tables = [
        *by_size(plain, plan),
        across("The worst photo's gain in dB:", kinds(plain), size, worst),
        across("Gain in dB at 24 px, on every third photo:", kinds(usual), damage, _GAIN),
        across(_COVERED, covered, condition, _COVERAGE),
        _by_group("At 12 px, by the labels in faces.csv:", labelled_groups(plain)),
    ]
    return [table for table in tables if table.lines]


def table1(rows: Sequence[Row], plan: Plan) -> list[Table]:
    """Laid out as in the paper, with its figures in brackets."""
    lit = grouped(rows, lambda row: row["lighting"])

    def line(name: str, factor: int, cell: Callable[[str, list[Row]], str]) -> Row:
        cells = {key.capitalize(): cell(key, where(lit[key], factor=factor)) for key in lit}
        return {"Fit": name, "δ": factor} | cells

    def pca(lighting: str, some: list[Row]) -> str:
        return f"{mean(some, 'rms'):.1f} ({PUBLISHED_PCA.get(lighting, '–')})"

    def bicubic(_: str, some: list[Row]) -> str:
        return f"{mean(where(some, method='bicubic'), 'rms'):.1f}"

    lines = [line("PCA", 1, pca)]
    for (fit, factor), published in PUBLISHED.items():

        def pair(lighting: str, some: list[Row], fit: str = fit, theirs: tuple = published) -> str:
            ours: list[Any] = [
                mean(where(some, fit=fit, method=m), "rms") for m in ("paper-basic", "paper")
            ]
            printed = dict(zip(LIGHTINGS, theirs, strict=True)).get(lighting, "––")
            return "{:.1f} / {:.1f} ({} / {})".format(*ours, *printed)

        lines += [line(fit.capitalize(), factor, pair)] if factor in plan.factors else []
    lines += [line("Bicubic", factor, bicubic) for factor in plan.factors]
    count = len({row["subject"] for row in rows})
    title = f"RMS error in % on {count} faces, basic / normalised (the paper's on CMU PIE):"
    return [Table(title, lines)]


def by_size(rows: Sequence[Row], _: Plan) -> list[Table]:
    """For each kind of face, the methods against the face's width in the input."""
    widths = sorted({row["width"] for row in rows if row["factor"] > 1}, reverse=True)
    kinds = grouped(rows, lambda row: (pose(row), method_name(row)))

    def table(title: str, cell: Callable[[list[Row]], str], *, failures: bool) -> Table:
        lines = []
        for (faces, method), some in kinds.items():
            line: Row = {"Faces": f"{faces.capitalize()} ({len({row['subject'] for row in some})})"}
            line |= {"Method": method}
            line |= {f"{width} px": cell(where(some, width=width) or some) for width in widths}
            lines.append(line | ({"Failed": sum(r["failed"] for r in some)} if failures else {}))
        return Table(title, lines)

    def error(some: list[Row]) -> str:
        gain = mean(some, "gain")
        return f"{mean(some, 'rms'):.2f}" + (f" ({gain:+.1f})" if gain else "")

    def others(some: list[Row]) -> str:
        return "{:.1f} / {:.2f} / {:.2f}".format(
            *(mean(some, m) for m in ("psnr", "ssim", "sharpness"))
        )

    failures = any(row["fit"] in ("blind", OWN) for row in rows)
    return [
        table("RMS error in percent (gain over bicubic in dB):", error, failures=failures),
        table("PSNR in dB / SSIM / sharpness:", others, failures=False),
    ]


def holes(rows: Sequence[Row], _: Plan) -> list[Table]:
    """The methods against the place of the hole."""
    count = len({row["subject"] for row in rows})
    title = f"RMS error in percent inside the hole, on {count} faces:"
    return [across(title, grouped(rows, method_name), lambda row: row["hole"], _RMS)]


def groups(rows: Sequence[Row], _: Plan) -> list[Table]:
    """Error and gain by self-reported group."""
    rows = where(rows, method="default")
    members = group_members([row["subject"] for row in rows]).items()
    each = {group.capitalize(): where(rows, subject=tuple(names)) for group, names in members}
    return [_by_group("At 6 px:", {"Everyone": rows} | each)]


def confidence(rows: Sequence[Row], _: Plan) -> list[Table]:
    """Coverage against the face's width."""
    return [across(_COVERED, grouped(rows, method_name), condition, _COVERAGE)]


def _by_group(title: str, each: dict[str, list[Row]]) -> Table:
    lines = [
        {"Group": name, "People": len(some), "RMS %": _RMS(some), "Gain, dB": _GAIN(some)}
        | {"Failed": sum(row["failed"] for row in some)}
        for name, some in each.items()
    ]
    return Table(title, lines)


def condition(row: Row) -> str:
    """A row's size, and its noise or compression."""
    return size(row) + f", {damage(row)}" * bool(row["noise"] or row["jpeg"])


_RMS, _GAIN, _COVERAGE = (partial(mean, measure=name) for name in ("rms", "gain", "coverage"))


def sweep_curves(rows: Sequence[Row], plan: Plan) -> dict[str, dict[float, list[Row]]]:
    """For each parameter, the rows at each of its values, the other two being as usual."""
    layout = plan.database.layout
    usual = {"alpha": plan.alpha, "patches": layout.patch_count, "overlap": layout.overlap}
    rows = [row | {key: v for key, v in usual.items() if row[key] is None} for row in rows]
    curves = {}
    for parameter in SWEEPS:
        some = where(rows, **{key: v for key, v in usual.items() if key != parameter})
        values = sorted({row[parameter] for row in some})
        curves[parameter] = {value: where(some, **{parameter: value}) for value in values}
    return curves


def sweeps(rows: Sequence[Row], plan: Plan) -> list[Table]:
    """One table a parameter."""
    measures, count = {"RMS %": "rms", "Sharpness": "sharpness"}, len({r["subject"] for r in rows})
    return [
        Table(
            f"By {_PARAMETERS[parameter]}, on {count} faces:",
            [
                {parameter: name} | {f"{v:g}": mean(some, measure) for v, some in curve.items()}
                for name, measure in measures.items()
            ],
        )
        for parameter, curve in sweep_curves(rows, plan).items()
    ]


def study(rows: Sequence[Row], _: Plan) -> list[Table]:
    """A table for each ``table`` caption. Floats are averaged over rows with the same labels."""
    tables = []
    for caption, some in grouped(rows, lambda row: row["table"]).items():
        columns = [k for k in dict.fromkeys(k for r in some for k in r) if k not in _NOT_SHOWN]
        labels = [k for k in columns if any(isinstance(row.get(k), str | int) for row in some)]
        alike = grouped(some, lambda row, labels=labels: tuple(map(row.get, labels)))  # type: ignore[misc]
        lines = [
            {key: same[0].get(key) if key in labels else mean(same, key) for key in columns}
            for same in alike.values()
        ]
        count = len({row["subject"] for row in some})
        tables.append(Table(f"{caption.rstrip('.:')} (means over {count} subjects):", lines))
    return tables


TABLES: dict[str, Callable[[Sequence[Row], Plan], list[Table]]] = {
    **{layout.__name__: layout for layout in (everyday, table1, holes, groups, confidence, sweeps)},
    **dict.fromkeys(("oracle", "blind", "noise"), by_size),
    **dict.fromkeys(STUDIES, study),
}


def _cell(value: Any) -> str:
    if value is None or isinstance(value, float):
        return "–" if value is None else number(value)
    return plain_text(str(value))


def number(value: float) -> str:
    """Two decimals, or fewer from 10 up.

    >>> [number(value) for value in (-0.001, 12.34, 106.0)]
    ['0.00', '12.3', '106']
    """
    return f"{value:z.{2 - (abs(value) >= 10) - (abs(value) >= 100)}f}"


def plain_text(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))
