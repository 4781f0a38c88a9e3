"""From rows of single cases to tables of means, with each target beside its figures."""

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from statistics import fmean
from typing import Any

Row = dict[str, Any]
Key = str | Callable[[Row], str]
"""A column of the rows, or a function that labels a row."""
Values = dict[str, float]


@dataclass(frozen=True)
class Line:
    """A table's ``values`` by column, and ``notes`` to stand beside them in brackets.

    ``low`` and ``high`` are the target: a bound for every column, or one for each of some.
    """

    label: str
    values: Values
    low: float | Mapping[str, float] = -math.inf
    high: float | Mapping[str, float] = math.inf
    notes: Mapping[str, str] = field(default_factory=dict)

    def bounds(self, column: str) -> tuple[float, float]:
        """The least and the most that are wanted in a column."""
        return (
            self.low.get(column, -math.inf) if isinstance(self.low, Mapping) else self.low,
            self.high.get(column, math.inf) if isinstance(self.high, Mapping) else self.high,
        )

    def meets(self, column: str) -> bool:
        """Whether a value is within its bounds."""
        low, high = self.bounds(column)
        return low <= self.values[column] <= high

    @property
    def target(self) -> str:
        """The bounds in words; empty if no value has any."""
        alike: dict[str, list[str]] = {}
        for column in self.values:
            low, high = self.bounds(column)
            words = [f"≥ {low:g}"] * (low > -math.inf) + [f"≤ {high:g}"] * (high < math.inf)
            text = f"{low:g} to {high:g}" if len(words) > 1 else "".join(words)
            alike.setdefault(text, []).append(column)
        named = (f"{words} ({', '.join(columns)})" for words, columns in alike.items() if words)
        return next(iter(alike)) if len(alike) == 1 else "; ".join(named)

    def cell(self, column: str) -> str:
        """A value in Markdown, bold if it misses the target."""
        if column not in self.values:
            return "–"
        text, note = number(self.values[column]), self.notes.get(column)
        text = text if self.meets(column) else f"**{text}**"
        return f"{text} ({plain_text(note)})" if note else text


@dataclass(frozen=True)
class Table:
    """The ``lines`` all hold the ``measure``, and are charted. ``further`` ones name their own."""

    title: str
    measure: str
    lines: Sequence[Line]
    further: Sequence[Line] = ()

    @property
    def columns(self) -> list[str]:
        """The headings, in order of first appearance."""
        return list(dict.fromkeys(c for line in (*self.lines, *self.further) for c in line.values))

    @property
    def targets(self) -> list[Row]:
        """The lines that have a target. It is met if it holds in every column."""
        return [
            {
                "Case": self.title,
                "Measure": line.label if line in self.further else f"{self.measure}: {line.label}",
                "Target": line.target,
                "Measured": "; ".join(f"{k}: {number(v)}" for k, v in line.values.items()),
                "Met": "yes" if all(map(line.meets, line.values)) else "no",
            }
            for line in (*self.lines, *self.further)
            if line.target
        ]

    def markdown(self) -> str:
        """The table alone. Whatever a label holds stays text."""
        headings = [self.measure, *self.columns] + ["Target"] * bool(self.targets)
        cells = [list(map(plain_text, headings)), ["---"] * len(headings)]
        for line in (line for line in (*self.lines, *self.further) if line.values):
            texts = [plain_text(line.label), *map(line.cell, self.columns), plain_text(line.target)]
            cells.append(texts[: len(headings)])
        return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def where(rows: Iterable[Row], **labels: Any) -> list[Row]:
    """The rows with these labels; a tuple allows any of its values."""
    allowed = {key: v if isinstance(v, tuple) else (v,) for key, v in labels.items()}
    return [row for row in rows if all(row.get(key) in v for key, v in allowed.items())]


def grouped(rows: Iterable[Row], key: Key) -> dict[str, list[Row]]:
    """The rows by a key, in order of first appearance."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        groups.setdefault((key if callable(key) else itemgetter(key))(row), []).append(row)
    return groups


def means(rows: Iterable[Row], key: Key, measure: str) -> Values:
    """For each value of the key, the mean over the rows that have this measure."""
    groups = grouped((row for row in rows if measure in row), key)
    return {label: fmean(row[measure] for row in some) for label, some in groups.items()}


def combined(operation: Callable[[float, float], float], first: Values, second: Values) -> Values:
    """The differences or the ratios of two lines, where both have a value."""
    return {key: operation(value, second[key]) for key, value in first.items() if key in second}


def noted(*lines: Values) -> dict[str, str]:
    """The values of some lines as the notes of another."""
    return {key: " / ".join(number(line[key]) for line in lines) for key in lines[0]}


def counted(name: str, rows: Iterable[Row]) -> str:
    """A name, and the number of faces behind it."""
    return f"{name} ({len({row['subject'] for row in rows})})"


def number(value: float) -> str:
    """Two decimals, or fewer from 10 up.

    >>> [number(value) for value in (-0.001, 12.34, 106.0)]
    ['0.00', '12.3', '106']
    """
    return f"{value:z.{2 - (abs(value) >= 10) - (abs(value) >= 100)}f}"


def plain_text(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", " ".join(text.split()))
