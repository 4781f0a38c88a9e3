"""Landmark files and face boxes. Inside, points are ``(x, y)`` with pixel centres at integers."""

import csv
import json
import math
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from facetex.errors import InputError
from facetex.io.files import PathLike, atomic, check_suffix, read_text

LANDMARK_COUNTS = (5, 68, 189, 478)
"""Five points (eyes, nose tip, mouth corners; image-left first), iBUG, WebMorph and MediaPipe."""

LANDMARK_SUFFIXES = (".pts", ".tem", ".csv", ".json")

LandmarkSource = PathLike | np.ndarray | Sequence[Sequence[float]]

_MAX_FILE_BYTES = 1 << 20


class _Row(NamedTuple):
    line: int
    cells: list[str]
    values: list[float | None]

    @property
    def numbers(self) -> list[float]:
        return [value for value in self.values if value is not None]


def read_landmarks(source: LandmarkSource) -> np.ndarray:
    """Points ``(L, 2)`` in pixels of the upright photo, from a file or an array.

    ``.pts`` counts pixels from 1; ``.tem``, ``.json``, tables (any other suffix) and arrays
    count from 0.
    """
    is_file = isinstance(source, str | os.PathLike)
    try:
        return _checked(_read(Path(source)) if isinstance(source, str | os.PathLike) else source)
    except _Unreadable as error:
        raise InputError(f"{source if is_file else 'landmarks'}: {error}") from None


def landmarks_beside(photo: PathLike) -> Path | None:
    """The landmark file of ``face.jpg``, such as ``face.pts`` or ``face.jpg.csv``, if any."""
    photo = Path(photo)
    candidates = (
        photo.with_name(stem + spelling)
        for stem in (photo.name, photo.stem)
        for suffix in LANDMARK_SUFFIXES
        for spelling in (suffix, suffix.upper())
    )
    return next((path for path in candidates if path.is_file()), None)


def write_landmarks(path: PathLike, points: LandmarkSource) -> None:
    """Write points in the format that the suffix names, so that `read_landmarks` returns them."""
    suffix = check_suffix(path, LANDMARK_SUFFIXES)
    pairs = (read_landmarks(points) + (suffix == ".pts")).round(4).tolist()
    separator = {".pts": " ", ".tem": "\t"}.get(suffix, ",")
    body = "".join(f"{x}{separator}{y}\n" for x, y in pairs)
    text = {
        ".pts": f"version: 1\nn_points: {len(pairs)}\n{{\n{body}}}\n",
        ".tem": f"{len(pairs)}\n{body}0\n",
        ".csv": f"x,y\n{body}",
        ".json": f"{json.dumps(pairs)}\n",
    }[suffix]
    with atomic(path) as temporary:
        temporary.write_text(text, encoding="utf-8")


def parse_box(box: str | Sequence[float] | np.ndarray) -> tuple[float, float, float, float]:
    """Left, top, width and height from ``"X,Y,W,H"`` or four numbers.

    >>> parse_box("(10, 20, 64, 80)")
    (10.0, 20.0, 64.0, 80.0)
    """
    parts = re.split(r"[,;\s]+", box.strip("()[] \t\r\n")) if isinstance(box, str) else box
    try:
        x, y, width, height = map(float, parts)
    except (TypeError, ValueError):
        raise InputError(f"box must be four numbers X,Y,W,H, not {_one_line(box)}") from None
    if not (math.isfinite(x + y + width + height) and width > 0 and height > 0):
        raise InputError(f"box must be finite, with a positive W and H, not {_one_line(box)}")
    return x, y, width, height


class _Unreadable(Exception):
    """Why points cannot be used; `read_landmarks` adds the file's name."""


def _one_line(value: object) -> str:
    return " ".join(repr(value).split())[:80]


def _checked(source: Any) -> np.ndarray:
    try:
        points = np.array(source, dtype=float)
    except (TypeError, ValueError):
        raise _Unreadable("expected a list of [x, y] points") from None
    if points.size == 0:
        raise _Unreadable("found no points")
    if points.ndim == 3 and len(points) == 1:
        points = points[0]
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise _Unreadable(f"expected one face's [x, y] points, but the shape is {points.shape}")
    if len(points) not in LANDMARK_COUNTS:
        raise _Unreadable(f"found {len(points)} points, but there must be 5, 68, 189 or 478")
    points = points[:, :2].copy()
    if not np.isfinite(points).all():
        raise _Unreadable("a coordinate is missing or not finite")
    if np.ptp(points, axis=0).max() < 1.5:
        raise _Unreadable("the points span about one pixel; give pixels, not fractions of the size")
    return points


def _read(path: Path) -> Any:
    if path.is_file() and path.stat().st_size > _MAX_FILE_BYTES:
        raise _Unreadable("over 1 MB, which is too large for the landmarks of one face")
    text, suffix = read_text(path), path.suffix.lower()
    if suffix == ".json":
        try:
            return _json_points(json.loads(text))
        except json.JSONDecodeError as error:
            raise _Unreadable(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    rows = _rows(text)
    if suffix == ".tem":
        return _template_points(rows)
    return np.array(_table_points(rows)) - (suffix == ".pts")


def _json_points(value: Any) -> Any:
    """Lists of pairs or of ``{"x": ..., "y": ...}``, bare or under "landmarks" or "points"."""
    if isinstance(value, list):
        return [_json_points(item) for item in value]
    if not isinstance(value, dict):
        return value
    fields = {key.lower(): item for key, item in value.items()}
    if "x" in fields and "y" in fields:
        x, y = fields["x"], fields["y"]
        return list(zip(x, y, strict=False)) if type(x) is type(y) is list else [x, y]
    for key in ("landmarks", "points"):
        if key in fields:
            return _json_points(fields[key])
    raise _Unreadable('expected a list of points, bare or under "landmarks" or "points"')


def _rows(text: str) -> list[_Row]:
    """Split each line at semicolons or tabs (then a comma is a decimal mark), commas or spaces."""
    rows = []
    for number, line in enumerate(text.splitlines(), 1):
        line = re.sub("^# +", "#", line)  # NumPy's header is a comment, not one more column
        delimiter = next((mark for mark in ";\t," if mark in line.strip()), " ")
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
        cells = [cell.strip() for cell in cells]
        if any(cells):
            rows.append(_Row(number, cells, [_number(cell) for cell in cells]))
    return rows


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def _template_points(rows: list[_Row]) -> list[list[float]]:
    """WebMorph: a count, that many points, then curves."""
    for index, row in enumerate(rows):
        if len(row.numbers) == 1 == sum(map(bool, row.cells)) and row.numbers[0].is_integer():
            return _plain_points(rows[index + 1 :][: int(row.numbers[0])])
    raise _Unreadable("a .tem file starts with the number of points")


def _table_points(rows: list[_Row]) -> list[list[float]]:
    """Points from the columns that a header names, or else from the rows of numbers."""
    for index, row in enumerate(rows):
        if columns := _named_columns(row.cells):
            body = [point for point in rows[index + 1 :] if _is_data(point, row)]
            return [_pair(point, row, x, y) for point in body for x, y in columns]
    rows = [row for row in rows if row.cells[0][:1] != "#"]
    numeric = [index for index, row in enumerate(rows) if len(row.numbers) >= 2]
    if not numeric:
        raise _Unreadable("found no line with an x and a y")
    return _plain_points(rows[numeric[0] : numeric[-1] + 1])


def _is_data(row: _Row, header: _Row) -> bool:
    """Whether a row under a header is meant as a point, not as a note or the header again."""
    if row.cells == header.cells or re.match(r"#(?![A-Z/0]+[!?A]$)", row.cells[0]):  # not #REF!
        return False
    return bool(row.numbers) or (len(row.cells) == len(header.cells) and all(row.cells))


def _named_columns(header: list[str]) -> list[tuple[int, int]]:
    """Where x and y are: one pair for ``x, y``, or many for ``x_0, x_1, ..., y_0, ...``."""
    found: dict[str, dict[int, int]] = {"x": {}, "y": {}}
    for column, cell in enumerate(header):
        if match := re.fullmatch(r"#?([xy])[ _]?(\d*)(?:[ _]?\(?px\)?)?", cell.lower()):
            found[match[1]].setdefault(int(match[2] or 0), column)
    return [(found["x"][key], found["y"][key]) for key in sorted(found["x"]) if key in found["y"]]


def _pair(row: _Row, header: _Row, x: int, y: int) -> list[float]:
    if any(value is not None for value in row.values[len(header.cells) :]):
        raise _Unreadable(f"line {row.line} has more columns than the header; decimal commas?")
    pair = [row.values[column] if column < len(row.values) else None for column in (x, y)]
    if None in pair:
        raise _Unreadable(f"line {row.line} has no number for x or y: {_one_line(row.cells)}")
    return [value for value in pair if value is not None]


def _plain_points(rows: list[_Row]) -> list[list[float]]:
    """Rows of x and y, perhaps after a name or a running index, or before MediaPipe's z."""
    for row in rows:
        filled = [value for cell, value in zip(row.cells, row.values, strict=True) if cell]
        if len(row.numbers) != len(rows[0].numbers) or None in filled[1:]:
            raise _Unreadable(f"line {row.line} is not a point: {_one_line(row.cells)}")
    table = np.array([row.numbers for row in rows], ndmin=2)
    if table.shape[1] > 2 and table[0, 0] in (0, 1) and (np.diff(table[:, 0]) == 1).all():
        table = table[:, 1:]
    if table.shape[1] != 2 and table.shape != (478, 3):
        raise _Unreadable(
            f"found {table.shape[1]} numbers a line; give two, or a header that names x and y"
        )
    return table.tolist()
